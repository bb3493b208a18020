"""Arrays to and from the parts of a message, for ZeroMQ above all."""

from __future__ import annotations

import time
from typing import TYPE_CHECKING, Any, NamedTuple, Sequence

import numpy as np

from ._errors import ProtocolError
from ._formats import DTYPES, format_of_array
from ._frame import Frame, shaped
from ._header import COMPLEX64, MAX_FRAME_BYTES, Header, Value, decode, encode

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, DTypeLike, NDArray


class Layout(NamedTuple):
    """The shape and format of frames, where the array cannot show them. See `Sender`."""

    lines: int | None = None
    samples: int | None = None
    format: str | None = None


def header_for(array: NDArray[Any], layout: Layout) -> Header:
    """What a sender's header says of spectra of this shape and type."""
    format = format_of_array(array)
    if array.dtype.str not in DTYPES and (format is None or format != layout.format):
        raise TypeError(
            "spectra are 8, 16 or 32-bit integers, float32 or complex64, or doubles whose format= "
            f"is given, so not {array.dtype}"
        )
    has_only_bytes = array.ndim == 1 and array.dtype == np.uint8 and layout[:2] == (None, None)
    is_flat = has_only_bytes or (array.ndim == 1 and layout.lines and layout.samples)
    if format is None and not is_flat:
        raise ValueError(
            "a frame is lines x samples, or x 2 for I/Q, or bytes, or flat with lines= and "
            f"samples=, not {array.shape}"
        )
    if not 0 < array.nbytes <= MAX_FRAME_BYTES:
        raise ValueError(f"a frame has 1 byte to 1 GiB, not {array.nbytes} bytes")
    if has_only_bytes:
        return Header(payload_bytes=array.nbytes, format=layout.format)
    header = Header(
        payload_bytes=array.nbytes,
        rows=layout.lines or array.shape[0],
        columns=layout.samples or array.shape[1],
    )
    # An array of another shape holds packed samples, headers or footers, which its type hides.
    is_plain = array.shape[:2] == (header.rows, header.columns)
    return header._replace(format=layout.format or (format if is_plain else None))


def describe(
    spectra: ArrayLike, sequence: int, tag: int, source_ns: int | None, layout: Layout
) -> tuple[Header, memoryview]:
    """A sender's header for these spectra, and their bytes."""
    array = np.ascontiguousarray(memoryview(spectra) if isinstance(spectra, bytes) else spectra)
    source_ns = time.monotonic_ns() if source_ns is None else source_ns
    header = header_for(array, layout)._replace(sequence=sequence, tag=tag, source_ns=source_ns)
    return header, array.reshape(-1).view(np.uint8).data


def pack(
    spectra: ArrayLike,
    sequence: int,
    *,
    tag: int = 0,
    source_ns: int | None = None,
    samples: int | None = None,
    lines: int | None = None,
    format: str | None = None,
) -> list[bytes | memoryview]:
    """The two parts of a native frame, for `send_multipart`. See `Sender` for the arguments.

    `unpack` gives complex64 back as a complex result. A source takes it as spectra in cf32le.
    """
    header, payload = describe(spectra, sequence, tag, source_ns, Layout(lines, samples, format))
    if header.format == "cf32le" and np.iscomplexobj(spectra) and samples is None:
        header = header._replace(type=COMPLEX64, value=Value.COMPLEX)
    return [encode(header), payload]


def unpack(parts: Sequence[Any], *, spectra_dtype: DTypeLike | None = None) -> Frame:
    """The frame in what `recv_multipart` gave, with no copy. Its header gives its type."""
    if len(parts) != 2:
        raise ProtocolError(f"expected two parts, got {len(parts)}; does it have framing: native?")
    header = decode(memoryview(parts[0]))
    payload = np.frombuffer(parts[1], np.uint8)
    if payload.size != header.payload_bytes:
        raise ProtocolError(f"expected {header.payload_bytes} bytes, got {payload.size}")
    return Frame(header, shaped(header, payload, spectra_dtype))
