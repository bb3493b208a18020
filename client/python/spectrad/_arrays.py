"""NumPy's, CuPy's and PyTorch's arrays behind one interface.

A kernel takes a few microseconds, and so can each call of these packages. So an array is read
through its cheapest attributes, not __cuda_array_interface__. CuPy and PyTorch are not imported
here: whoever has such an array has imported them.
"""

from __future__ import annotations

import sys
from typing import Any, Protocol, Sequence

import numpy as np


class Package(Protocol):
    array_class: type

    def dtype(self, dtype: np.dtype[Any]) -> Any:
        """The package's own type for NumPy's, or None if it has none."""

    def numpy_dtype(self, dtype: Any) -> np.dtype[Any]:
        """NumPy's type for the package's own."""

    def locate(self, array: Any) -> tuple[int | None, int, int | None]:
        """Returns its GPU, address and pitch. A pitch is 0 if packed, and None if unusable."""

    def packed(self, array: Any) -> Any: ...

    def converted(self, array: Any, dtype: Any) -> Any: ...

    def stacked(self, arrays: Sequence[Any]) -> Any: ...

    def host_copy(self, array: Any) -> np.ndarray[Any, Any]: ...

    def empty(self, shape: tuple[int, ...], dtype: Any, like: Any) -> Any: ...

    def stream(self, device: int) -> int: ...


def _pitch(shape: Sequence[int], strides: Sequence[int], itemsize: int) -> int | None:
    """Returns the pitch of an array that is not contiguous, if it has one."""
    if len(shape) == 1:
        return None
    row_bytes = itemsize
    for length, stride in zip(shape[:0:-1], strides[:0:-1]):
        if stride != row_bytes and length > 1:
            return None
        row_bytes *= length
    return strides[0] if strides[0] >= row_bytes else None


class NumPy:
    array_class: type = np.ndarray

    def dtype(self, dtype: np.dtype[Any]) -> Any:
        return dtype

    def numpy_dtype(self, dtype: np.dtype[Any]) -> np.dtype[Any]:
        return dtype

    def locate(self, array: Any) -> tuple[int | None, int, int | None]:
        pitch = (
            0 if array.flags.c_contiguous else _pitch(array.shape, array.strides, array.itemsize)
        )
        return None, array.ctypes.data, pitch

    def packed(self, array: Any) -> Any:
        return np.ascontiguousarray(array)

    def converted(self, array: Any, dtype: Any) -> Any:
        return array.astype(dtype, order="C")

    def stacked(self, arrays: Sequence[Any]) -> Any:
        return np.stack(arrays)

    def host_copy(self, array: Any) -> np.ndarray[Any, Any]:
        return np.array(array)

    def empty(self, shape: tuple[int, ...], dtype: Any, like: Any) -> Any:
        return np.empty(shape, dtype)

    def stream(self, device: int) -> int:
        raise TypeError("a NumPy array is on no GPU")


class CuPy:
    def __init__(self, cupy: Any) -> None:
        self.array_class: type = cupy.ndarray
        self._cupy = cupy
        self._current_device = cupy.cuda.runtime.getDevice
        self._current_stream = cupy.cuda.get_current_stream

    def dtype(self, dtype: np.dtype[Any]) -> Any:
        return dtype if dtype.isnative else None

    def numpy_dtype(self, dtype: np.dtype[Any]) -> np.dtype[Any]:
        return dtype

    def locate(self, array: Any) -> tuple[int | None, int, int | None]:
        pitch = (
            0 if array.flags.c_contiguous else _pitch(array.shape, array.strides, array.itemsize)
        )
        memory = array.data
        return memory.device_id, memory.ptr, pitch

    def packed(self, array: Any) -> Any:
        with array.device:
            return self._cupy.ascontiguousarray(array)

    def converted(self, array: Any, dtype: Any) -> Any:
        with array.device:
            return array.astype(dtype, order="C")

    def stacked(self, arrays: Sequence[Any]) -> Any:
        with arrays[0].device:
            return self._cupy.stack(arrays)

    def host_copy(self, array: Any) -> np.ndarray[Any, Any]:
        return np.asarray(array.get())

    def empty(self, shape: tuple[int, ...], dtype: Any, like: Any) -> Any:
        if like.data.device_id == self._current_device():
            return self.array_class(shape, dtype)
        with like.device:
            return self.array_class(shape, dtype)

    def stream(self, device: int) -> int:
        # CuPy 12, the last for JetPack 5's Python, tells only of the current GPU's stream.
        if device == self._current_device():
            return int(self._current_stream().ptr)
        with self._cupy.cuda.Device(device):
            return int(self._current_stream().ptr)


class Torch:
    def __init__(self, torch: Any) -> None:
        self.array_class: type = torch.Tensor
        self._torch = torch

    def dtype(self, dtype: np.dtype[Any]) -> Any:
        return getattr(self._torch, str(dtype), None)

    def numpy_dtype(self, dtype: Any) -> np.dtype[Any]:
        return np.dtype(str(dtype).replace("torch.", ""))

    def locate(self, array: Any) -> tuple[int | None, int, int | None]:
        if not array.is_cuda:
            raise ValueError(f"a tensor is on {array.device}: pass its .cuda() or its .numpy()")
        # conj() only sets a bit, and leaves the memory as it was. So does .imag of its result.
        if array.is_conj() or array.is_neg():
            return array.get_device(), array.data_ptr(), None
        if array.is_contiguous():
            return array.get_device(), array.data_ptr(), 0
        size = array.element_size()
        pitch = _pitch(array.shape, [stride * size for stride in array.stride()], size)
        return array.get_device(), array.data_ptr(), pitch

    def packed(self, array: Any) -> Any:
        return array.resolve_conj().resolve_neg().contiguous()

    def converted(self, array: Any, dtype: Any) -> Any:
        return array.to(dtype)

    def stacked(self, arrays: Sequence[Any]) -> Any:
        return self._torch.stack(arrays)

    def host_copy(self, array: Any) -> np.ndarray[Any, Any]:
        return np.array(self.packed(array.detach()).cpu().numpy())

    def empty(self, shape: tuple[int, ...], dtype: Any, like: Any) -> Any:
        return like.new_empty(shape, dtype=dtype)

    def stream(self, device: int) -> int:
        # Triton uses this call too. The public one builds an object, which takes far longer.
        stream: int = self._torch._C._cuda_getCurrentRawStream(device)
        return stream


def find_package(array: object) -> Package | None:
    cupy, torch = sys.modules.get("cupy"), sys.modules.get("torch")
    if isinstance(array, np.ndarray):
        return NumPy()
    if cupy and isinstance(array, cupy.ndarray):
        return CuPy(cupy)
    if torch and isinstance(array, torch.Tensor):
        return Torch(torch)
    return None


def package_of(spectra: object) -> Package:
    package = find_package(spectra)
    if package is None:
        raise TypeError(f"spectra must be a NumPy, CuPy or PyTorch array, not {type(spectra)}")
    return package
