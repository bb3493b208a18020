"""A Pipeline's first array gives the keys of `frame` that the settings leave out."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from ._formats import FORMATS, format_of_array
from ._library import FrameSection


def _format_of(dtype: np.dtype[Any]) -> str:
    """Integers keep their type if it is a format. Other numbers become single floats."""
    if dtype.kind not in "iufc":
        raise TypeError(f"spectra holds {dtype}, but must hold numbers")
    if dtype.kind == "c":
        return "cf32le"
    exact = format_of_array(np.empty((0, 0), dtype.newbyteorder("<")))
    return exact if exact and dtype.kind != "f" else "f32le"


def _line_bytes(section: FrameSection, name: str) -> int:
    return int(section.samples * section.channels * FORMATS[name].bits // 8 + section.line_padding)


def _is_bytes_of_a_frame(section: FrameSection, shape: tuple[int, ...], dtype: Any) -> bool:
    line = _line_bytes(section, section.format.decode())
    flat = (section.lines * line + section.frame_padding,)
    return bool(dtype == np.uint8) and shape in ((section.lines, line), flat)


def frame_of_array(
    section: FrameSection, shape: tuple[int, ...], dtype: np.dtype[Any]
) -> dict[str, Any]:
    """Returns the keys that an array gives another value than the default.

    They need not fit the array: the pipeline that they make says what is wrong with it.
    """
    if _is_bytes_of_a_frame(section, shape, dtype):
        return {}
    name = section.format.decode() if section.has_format else _format_of(dtype)
    found = {"format": name}
    if not section.frame_padding:  # With it a frame has one axis, which says too little.
        found.update(_lines_and_samples(section, name, shape, dtype))
    default = {
        "format": section.format.decode(),
        "lines": section.lines,
        "samples": section.samples,
    }
    return {
        key: value
        for key, value in found.items()
        if not getattr(section, f"has_{key}") and value != default[key]
    }


def _lines_and_samples(
    section: FrameSection, name: str, shape: tuple[int, ...], dtype: np.dtype[Any]
) -> dict[str, int]:
    format = FORMATS[name]
    if not shape:
        raise ValueError("spectra has no axis")
    if shape[-1] == 2 and dtype.kind != "c" and not (section.has_format or section.has_samples):
        raise ValueError(
            f"spectra has shape {shape}. If its last axis is I and Q, say so in frame.format; if "
            "a line has two samples, give frame.samples"
        )
    line_axes = 2 if format.has_pairs and len(shape) > 1 and shape[-1] == 2 else 1
    is_beside_samples = shape[-line_axes - 1 : -line_axes] == (section.channels,)
    if section.channels > 1 and is_beside_samples and not section.has_samples:
        raise ValueError(
            f"spectra has shape {shape}, where {section.channels} could be lines or "
            "frame.channels. Put all channels of a line in one row, as frame.interleave says, and "
            "give frame.samples"
        )
    # Doubles count as the floats that they will become.
    item_bytes = 1 if dtype == np.uint8 else np.dtype(format.dtype).itemsize
    row_bytes = math.prod(shape[-line_axes:]) * item_bytes
    samples = (row_bytes - section.line_padding) * 8 // (format.bits * section.channels)
    if len(shape) > line_axes:
        lines = shape[-line_axes - 1]
    elif len(shape) == 1 and section.has_samples:
        lines = max(row_bytes // max(_line_bytes(section, name), 1), 1)
    else:
        lines = 1
    return {"lines": lines, "samples": samples}
