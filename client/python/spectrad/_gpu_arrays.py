"""CuPy's and PyTorch's arrays behind one interface.

Each is read through its own attributes, since __cuda_array_interface__ is slow to build.
Neither package is imported here: whoever has such an array has imported it.
"""

from __future__ import annotations

import sys
from typing import Any, Protocol, Sequence


class GpuArrays(Protocol):
    def dtype(self, name: str) -> Any:
        """The type that NumPy calls `name`, or None if there is none."""

    def device(self, array: Any) -> int | None:
        """None for host memory."""

    def address(self, array: Any) -> int: ...

    def pitch(self, array: Any) -> int | None:
        """The bytes from row to row, 0 if packed, or None if the array is not laid out in rows."""

    def packed(self, array: Any) -> Any: ...

    def empty(self, shape: tuple[int, ...], dtype: Any, like: Any) -> Any: ...

    def stream(self, device: int) -> int: ...


def _pitch(shape: Sequence[int], strides: Sequence[int], itemsize: int) -> int | None:
    row_bytes = itemsize
    for length, stride in zip(shape[:0:-1], strides[:0:-1]):
        if stride != row_bytes and length > 1:
            return None
        row_bytes *= length
    return strides[0] if strides[0] >= row_bytes else None


class CuPyArrays:
    def __init__(self, cupy: Any) -> None:
        self._cupy = cupy

    def dtype(self, name: str) -> Any:
        dtype = self._cupy.dtype(name)
        return dtype if dtype.isnative else None

    def device(self, array: Any) -> int | None:
        return int(array.data.device_id)

    def address(self, array: Any) -> int:
        return int(array.data.ptr)

    def pitch(self, array: Any) -> int | None:
        return 0 if array.flags.c_contiguous else _pitch(array.shape, array.strides, array.itemsize)

    def packed(self, array: Any) -> Any:
        with array.device:
            return self._cupy.ascontiguousarray(array)

    def empty(self, shape: tuple[int, ...], dtype: Any, like: Any) -> Any:
        with like.device:
            return self._cupy.empty(shape, dtype)

    def stream(self, device: int) -> int:
        with self._cupy.cuda.Device(device):
            return int(self._cupy.cuda.get_current_stream().ptr)


class TorchArrays:
    def __init__(self, torch: Any) -> None:
        self._torch = torch

    def dtype(self, name: str) -> Any:
        return getattr(self._torch, name, None)

    def device(self, array: Any) -> int | None:
        return int(array.get_device()) if array.is_cuda else None

    def address(self, array: Any) -> int:
        return int(array.data_ptr())

    def pitch(self, array: Any) -> int | None:
        if array.is_contiguous():
            return 0
        size = array.element_size()
        return _pitch(array.shape, [stride * size for stride in array.stride()], size)

    def packed(self, array: Any) -> Any:
        return array.contiguous()

    def empty(self, shape: tuple[int, ...], dtype: Any, like: Any) -> Any:
        return like.new_empty(shape, dtype=dtype)

    def stream(self, device: int) -> int:
        return int(self._torch.cuda.current_stream(device).cuda_stream)


def interface_of(array: object) -> tuple[GpuArrays, type] | None:
    """How to handle this array, and the class of all its kind."""
    cupy, torch = sys.modules.get("cupy"), sys.modules.get("torch")
    if cupy and isinstance(array, cupy.ndarray):
        return CuPyArrays(cupy), cupy.ndarray
    if torch and isinstance(array, torch.Tensor):
        return TorchArrays(torch), torch.Tensor
    return None
