"""The shapes and types of the arrays that a Pipeline takes and gives."""

from __future__ import annotations

import math
from typing import Any, NamedTuple, Sequence, Tuple

import numpy as np

from ._arrays import Package

Form = Tuple[Tuple[int, ...], Any]  # A shape, and a package's own type.


class ArraySpec(NamedTuple):
    """The shape and the NumPy type of an array that a Pipeline takes or gives."""

    shape: tuple[int, ...]
    dtype: np.dtype[Any]


def _mismatch(name: str, array: Any, form: Form) -> ValueError:
    return ValueError(f"{name} has shape {tuple(array.shape)}, but must have {form[0]}")


class Forms:
    """A pipeline's shapes and types in one package's terms, worked out once."""

    def __init__(self, package: Package, spectra: ArraySpec, results: Sequence[ArraySpec]) -> None:
        self.package = package
        # A frame with a header or a footer has a single axis.
        rows = spectra.shape[:1] if len(spectra.shape) > 1 else ()
        row_bytes = math.prod(spectra.shape[len(rows) :]) * spectra.dtype.itemsize
        self.as_bytes: Form = ((*rows, row_bytes), package.dtype(np.dtype("u1")))
        dtype = package.dtype(spectra.dtype)
        # Samples of a type that the package lacks can only come as bytes.
        self.spectra: Form = self.as_bytes if dtype is None else (spectra.shape, dtype)
        self.results: list[Form] = [(spec.shape, package.dtype(spec.dtype)) for spec in results]
        if any(dtype is None for _, dtype in self.results):
            raise TypeError(f"{package.array_class} lacks the type of an output")

    def of_frames_in(self, spectra: Any) -> Form:
        """Returns the form that each frame of an array has, or gets by a cast or a reshape."""
        is_bytes = spectra.dtype == self.as_bytes[1]
        if not is_bytes and not self._converts(spectra.dtype):
            raise TypeError(
                f"spectra holds {spectra.dtype}, but must hold {self.spectra[1]}, as frame.format "
                "says or the first array did, or uint8 for each line's bytes"
            )
        given = tuple(spectra.shape)
        for shape, dtype in (self.spectra, self.as_bytes):
            is_flat = given == (math.prod(shape),) or (1, *given) == shape
            has_type = is_bytes == (dtype == self.as_bytes[1])
            if has_type and (is_flat or given[-len(shape) :] == shape):
                return shape, dtype
        if is_bytes and self.spectra[1] != self.as_bytes[1]:
            raise _mismatch("spectra, given as bytes,", spectra, self.as_bytes)
        raise _mismatch("spectra", spectra, self.spectra)

    def check_out(self, out: Any, form: Form) -> None:
        array: Any = out
        if not isinstance(out, self.package.array_class):
            raise TypeError(f"out must be the same kind of array as spectra, not {type(out)}")
        if array.dtype != form[1]:
            raise TypeError(f"out holds {array.dtype}, but must hold {form[1]}")
        if array.shape != form[0]:
            raise _mismatch("out", array, form)

    def _converts(self, dtype: Any) -> bool:
        """Floats take any real numbers, and I/Q floats any complex. Integers only change order."""
        given, wanted = map(self.package.numpy_dtype, (dtype, self.spectra[1]))
        kinds = {"f": "iuf", "c": "c"}.get(wanted.kind, "")
        return given.kind in kinds or bool(np.can_cast(given, wanted, "equiv"))
