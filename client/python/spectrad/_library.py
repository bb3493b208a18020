"""The C interface of the pipeline library."""

from __future__ import annotations

import ctypes
import os
import pathlib

from ._errors import EngineError

_NAME = "libspectrad-pipeline.so.0"
_VERSION = "0.2.0"
_CALLERS_FAULTS = (64, 78)  # A wrong argument, and bad settings.

_POINTER, _SIZE, _TEXT = ctypes.c_void_p, ctypes.c_size_t, ctypes.c_char_p
_SIGNATURES = {
    "spectrad_failure_cause": (ctypes.c_int, [_POINTER]),
    "spectrad_failure_message": (_TEXT, [_POINTER]),
    "spectrad_failure_free": (None, [_POINTER]),
    "spectrad_pipeline_version": (_TEXT, []),
    "spectrad_pipeline_takes_file": (ctypes.c_bool, [_TEXT]),
    "spectrad_pipeline_read_frame": (_POINTER, [_POINTER, _POINTER]),
    "spectrad_pipeline_create": (_POINTER, [_POINTER, _POINTER]),
    "spectrad_pipeline_free": (None, [_POINTER]),
    "spectrad_pipeline_describe": (_TEXT, [_POINTER]),
    "spectrad_pipeline_process": (_POINTER, [_POINTER, _POINTER]),
    "spectrad_pipeline_enqueue": (_POINTER, [_POINTER, _POINTER]),
    "spectrad_pipeline_set_frame_number": (None, [_POINTER, ctypes.c_uint64]),
    "spectrad_pipeline_retune": (_POINTER, [_POINTER, _POINTER]),
    "spectrad_pipeline_warnings": (_TEXT, [_POINTER]),
}

# A call's arguments are a block of words: these, then an address and a pitch for each output.
WRITTEN, STREAM, SPECTRA, SPECTRA_PITCH, RESULTS = range(5)


class SettingsText(ctypes.Structure):
    _fields_ = (("yaml", _TEXT), ("bytes", _SIZE), ("folder", _TEXT), ("frame", _TEXT))


class FrameSection(ctypes.Structure):
    """What the section `frame` says, with the defaults for what it leaves out."""

    _fields_ = (
        ("has_lines", ctypes.c_bool),
        ("has_samples", ctypes.c_bool),
        ("has_format", ctypes.c_bool),
        ("format", _TEXT),
        ("lines", ctypes.c_int),
        ("samples", ctypes.c_int),
        ("channels", ctypes.c_int),
        ("line_padding", _SIZE),
        ("frame_padding", _SIZE),
    )


def load() -> ctypes.CDLL:
    """A wheel has its own library. The client alone uses the system's."""
    own = pathlib.Path(__file__).with_name(_NAME)
    name = os.environ.get("SPECTRAD_LIBRARY") or (str(own) if own.exists() else _NAME)
    try:
        library = ctypes.CDLL(name)
        for function_name, (result, arguments) in _SIGNATURES.items():
            function = getattr(library, function_name)
            function.restype, function.argtypes = result, arguments
        if (version := library.spectrad_pipeline_version().decode()) != _VERSION:
            raise OSError(f"{name} is of version {version}")
    except (OSError, AttributeError) as error:
        raise EngineError(
            f"cannot use the pipeline library: {error}. Run `pip install .` at the root of "
            f"spectrad {_VERSION}, or set SPECTRAD_LIBRARY to the path of its {_NAME}"
        ) from None
    return library


def check(library: ctypes.CDLL, failure: int | None) -> None:
    """Frees what a call returned if it failed, and raises it."""
    if not failure:
        return
    cause = library.spectrad_failure_cause(failure)
    message = library.spectrad_failure_message(failure).decode(errors="replace")
    library.spectrad_failure_free(failure)
    raise (ValueError if cause in _CALLERS_FAULTS else EngineError)(message)
