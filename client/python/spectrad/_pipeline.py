from __future__ import annotations

import ctypes
import json
import math
import os
import threading
import weakref
from typing import TYPE_CHECKING, Any, Mapping, NamedTuple, TypeVar

import numpy as np

from . import _library
from ._gpu_arrays import GpuArrays, interface_of

if TYPE_CHECKING:
    from numpy.typing import NDArray

Array = TypeVar("Array")


class ArraySpec(NamedTuple):
    """The shape and the NumPy type of an array that a Pipeline takes or gives."""

    shape: tuple[int, ...]
    dtype: np.dtype[Any]


def _spec(description: Mapping[str, Any]) -> ArraySpec:
    return ArraySpec(tuple(description["shape"]), np.dtype(description["dtype"]))


def _view(address: int, spec: ArraySpec) -> NDArray[Any]:
    memory = (ctypes.c_char * (math.prod(spec.shape) * spec.dtype.itemsize)).from_address(address)
    return np.frombuffer(memoryview(memory), spec.dtype).reshape(spec.shape)


def _as_bytes(spec: ArraySpec) -> ArraySpec:
    row_bytes = math.prod(spec.shape[1:]) * spec.dtype.itemsize
    return ArraySpec((spec.shape[0], row_bytes), np.dtype("u1"))


def _plain_value(value: object) -> object:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, (np.ndarray, np.generic)):
        return value.tolist()
    raise TypeError(f"a setting cannot be a {type(value).__name__}")


def _yaml(settings: Mapping[str, Any] | str) -> bytes:
    if isinstance(settings, Mapping):  # JSON is YAML.
        settings = json.dumps(dict(settings), ensure_ascii=False, indent=1, default=_plain_value)
    if not isinstance(settings, str):
        raise TypeError(f"settings must be a dict or YAML text, not a {type(settings).__name__}")
    return settings.encode(errors="surrogateescape")


def _mismatch(name: str, array: Any, spec: ArraySpec, dtype_is_right: bool) -> Exception:
    if dtype_is_right:
        return ValueError(f"{name} has shape {tuple(array.shape)}, but must have {spec.shape}")
    hint = ", as frame.format says, or uint8 for each line's bytes" if name == "spectra" else ""
    return TypeError(f"{name} holds {array.dtype}, but must hold {spec.dtype}{hint}")


class Pipeline:
    """The daemon's arithmetic and engines inside this process.

    `settings` is a dict or YAML text, as the daemon reads it. Any thread may call a Pipeline.
    """

    def __init__(self, settings: Mapping[str, Any] | str = "") -> None:
        text = _yaml(settings)
        self._library = library = _library.load()
        self._handle = ctypes.c_void_p()
        self._check(library.spectrad_pipeline_create(text, len(text), ctypes.byref(self._handle)))
        self._free = weakref.finalize(self, library.spectrad_pipeline_free, self._handle)
        self._free.atexit = False  # A daemon thread may still be inside a call then.
        self._lock = threading.Lock()

        description = json.loads(library.spectrad_pipeline_describe(self._handle))
        #: The engine and what it runs on, in words.
        self.engine: str = description["engine"]
        #: Its GPU, as CUDA counts them, or None on the CPU.
        self.device: int | None = description["device"]
        self.spectra_spec = _spec(description["spectra"])
        self.result_spec = _spec(description["result"])
        self._bytes_spec = _as_bytes(self.spectra_spec)
        spectra = library.spectrad_pipeline_spectra(self._handle)
        self._spectra = _view(spectra, self.spectra_spec)
        self._spectra_bytes = _view(spectra, self._bytes_spec)
        self._result = _view(library.spectrad_pipeline_results(self._handle), self.result_spec)
        self._gpu_kinds: dict[type, _GpuKind] = {}

    def __call__(self, spectra: Array, out: Array | None = None) -> Array:
        """One frame's result, in the same kind of array, or in `out`.

        A CuPy or PyTorch array stays on its GPU: the work joins that package's current stream, and
        this returns at once.
        """
        with self._lock:
            self._check_open()
            run = self._on_host if isinstance(spectra, np.ndarray) else self._on_gpu
            result: Array = run(spectra, out)
            return result

    def retune(self, settings: Mapping[str, Any] | str) -> None:
        """Takes whole settings again, which may differ as a reload's may."""
        text = _yaml(settings)
        with self._lock:
            self._check_open()
            self._check(self._library.spectrad_pipeline_retune(self._handle, text, len(text)))

    def close(self) -> None:
        """Waits for work on the GPU, and frees the memory now instead of at garbage collection."""
        with self._lock:
            self._free()

    def __enter__(self) -> Pipeline:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        shapes = f"{self.spectra_spec.shape} to {self.result_spec.shape}"
        return f"<spectrad.Pipeline {shapes}, {self.engine}>"

    def _check(self, failure: int | None) -> None:
        if failure:
            _library.raise_failure(self._library, failure)

    def _check_open(self) -> None:
        if not self._free.alive:
            raise ValueError("the pipeline is closed")

    def _on_host(self, spectra: Any, out: Any) -> Any:
        is_bytes = spectra.dtype == np.uint8 and spectra.shape == self._bytes_spec.shape
        target = self._spectra_bytes if is_bytes else self._spectra
        same_values = np.can_cast(spectra.dtype, target.dtype, "equiv")
        if not same_values or spectra.shape != target.shape:
            raise _mismatch("spectra", spectra, self.spectra_spec, same_values)
        if out is None:
            out = np.empty_like(self._result)
        elif not isinstance(out, np.ndarray):
            raise TypeError(f"out must be a NumPy array, as spectra is, not a {type(out).__name__}")
        elif (out.shape, out.dtype) != self.result_spec:
            raise _mismatch("out", out, self.result_spec, out.dtype == self.result_spec.dtype)
        np.copyto(target, spectra)
        self._check(self._library.spectrad_pipeline_process(self._handle))
        np.copyto(out, self._result)
        return out

    def _on_gpu(self, spectra: Any, out: Any) -> Any:
        kind = self._gpu_kinds.get(type(spectra)) or self._learn_kind(spectra)
        arrays = kind.arrays
        device = self._check_device("spectra", arrays.device(spectra))
        form = (spectra.shape, spectra.dtype)
        if form != kind.spectra and form != kind.spectra_bytes:
            raise _mismatch("spectra", spectra, self.spectra_spec, form[1] == kind.spectra[1])
        spectra_pitch = arrays.pitch(spectra)
        if spectra_pitch is None:
            spectra, spectra_pitch = arrays.packed(spectra), 0
        if out is None:
            out, out_pitch = arrays.empty(*kind.result, like=spectra), 0
        else:
            out_pitch = self._pitch_of_out(kind, out)
        failure = self._library.spectrad_pipeline_enqueue(
            self._handle,
            arrays.address(spectra),
            spectra_pitch,
            arrays.address(out),
            out_pitch,
            arrays.stream(device),
        )
        self._check(failure)
        return out

    def _pitch_of_out(self, kind: _GpuKind, out: Any) -> int:
        if not isinstance(out, kind.array_class):
            raise TypeError(f"out must be the same kind of array as spectra, not {type(out)}")
        array: Any = out
        self._check_device("out", kind.arrays.device(array))
        if (array.shape, array.dtype) != kind.result:
            raise _mismatch("out", array, self.result_spec, array.dtype == kind.result[1])
        pitch = kind.arrays.pitch(array)
        if pitch is None:
            raise ValueError("out must have each row's values side by side, and its rows in order")
        return pitch

    def _check_device(self, name: str, device: int | None) -> int:
        if device is None:
            raise ValueError(f"{name} is a tensor in host memory: pass its .numpy() or its .cuda()")
        if device != self.device:
            raise ValueError(f"{name} is on GPU {device}, but this pipeline runs " + self._place())
        return device

    def _place(self) -> str:
        return "on the CPU" if self.device is None else f"on GPU {self.device} (pipeline.device)"

    def _learn_kind(self, array: object) -> _GpuKind:
        found = interface_of(array)
        if found is None:
            raise TypeError(f"spectra must be a NumPy, CuPy or PyTorch array, not {type(array)}")
        arrays, array_class = found
        specs = (self.spectra_spec, self._bytes_spec, self.result_spec)
        spectra, as_bytes, result = ((spec.shape, arrays.dtype(str(spec.dtype))) for spec in specs)
        if spectra[1] is None:  # A type that the package lacks comes as bytes.
            spectra = as_bytes
        if result[1] is None:
            raise TypeError(f"{array_class} cannot hold {self.result_spec.dtype}; see output.type")
        kind = self._gpu_kinds[type(array)] = _GpuKind(
            arrays, array_class, spectra, as_bytes, result
        )
        return kind


class _GpuKind(NamedTuple):
    """A pipeline's shapes and types in one GPU package's terms, worked out once."""

    arrays: GpuArrays
    array_class: type
    spectra: tuple[tuple[int, ...], Any]
    spectra_bytes: tuple[tuple[int, ...], Any]
    result: tuple[tuple[int, ...], Any]
