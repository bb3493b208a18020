"""The sample formats of spectra, and the arrays that hold them."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np


class Format(NamedTuple):
    dtype: str
    bits: int  # of a whole sample, with both parts of I/Q
    has_pairs: bool = False  # whether an array has a last axis of I and Q

    @property
    def is_item(self) -> bool:
        """Whether a sample is one item of the array."""
        return self.bits == 8 * np.dtype(self.dtype).itemsize


# The order is that of the codes in a header, from 1.
FORMATS = {
    "u8": Format("|u1", 8),
    "i8": Format("|i1", 8),
    "u16le": Format("<u2", 16),
    "u16be": Format(">u2", 16),
    "i16le": Format("<i2", 16),
    "i16be": Format(">i2", 16),
    "u32le": Format("<u4", 32),
    "i32le": Format("<i4", 32),
    "f32le": Format("<f4", 32),
    "mono10p": Format("|u1", 10),
    "mono12p": Format("|u1", 12),
    "mono12packed": Format("|u1", 12),
    "cu8": Format("|u1", 16, has_pairs=True),
    "ci8": Format("|i1", 16, has_pairs=True),
    "cu16le": Format("<u2", 32, has_pairs=True),
    "ci16le": Format("<i2", 32, has_pairs=True),
    "ci16be": Format(">i2", 32, has_pairs=True),
    "cf32le": Format("<c8", 64),
    "ci16le_iiqq": Format("<i2", 32),
    "ci16le_iiiiqqqq": Format("<i2", 32),
    "u32be": Format(">u4", 32),
    "i32be": Format(">i4", 32),
    "f32be": Format(">f4", 32),
    "f64le": Format("<f8", 64),
    "f64be": Format(">f8", 64),
    "cu16be": Format(">u2", 32, has_pairs=True),
    "cu32le": Format("<u4", 64, has_pairs=True),
    "cu32be": Format(">u4", 64, has_pairs=True),
    "ci32le": Format("<i4", 64, has_pairs=True),
    "ci32be": Format(">i4", 64, has_pairs=True),
    "cf32be": Format(">c8", 64),
    "cf64le": Format("<c16", 128),
    "cf64be": Format(">c16", 128),
}
# Doubles are NumPy's default, so they are seldom meant as a format unless the caller names it.
DTYPES = {format.dtype for name, format in FORMATS.items() if "f64" not in name}
_NAMES = dict(enumerate(FORMATS, 1))
_CODES = {name: code for code, name in _NAMES.items()}
_OF_ARRAYS = {
    (format.dtype, (2,) if format.has_pairs else ()): name
    for name, format in FORMATS.items()
    if format.has_pairs or format.is_item
}
_OF_ARRAYS.update(
    {(format.dtype, (2,)): f"c{name}" for name, format in FORMATS.items() if name[0] == "f"}
)


def name_of_code(code: int) -> str | None:
    return _NAMES.get(code)


def code_of_name(name: str | None) -> int:
    if name is not None and name not in _CODES:
        raise ValueError(f"format is one of {', '.join(FORMATS)}, not {name!r}")
    return 0 if name is None else _CODES[name]


def format_of_array(array: np.ndarray[Any, Any]) -> str | None:
    """The format in which an array is lines x samples, or None if there is none."""
    return _OF_ARRAYS.get((array.dtype.str, array.shape[2:])) if array.ndim >= 2 else None
