"""Arrays to and from the parts of a message, for ZeroMQ above all."""

from __future__ import annotations

import time
from typing import TYPE_CHECKING, Any, Sequence

import numpy as np

from ._errors import ProtocolError
from ._frame import Frame, shaped
from ._header import MAX_FRAME_BYTES, Header, as_complex, decode, encode

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, DTypeLike


def describe(
    spectra: ArrayLike, sequence: int, tag: int, source_ns: int | None, samples: int | None
) -> tuple[Header, memoryview]:
    """A sender's header for these spectra, and their bytes."""
    array = np.ascontiguousarray(spectra)
    if array.dtype.str not in ("|u1", "<u2", ">u2", "<i2", ">i2", "<f4"):
        raise TypeError(f"spectra are uint8, uint16, int16 or float32, not {array.dtype}")
    is_iq = array.shape[2:] == (2,) and array.dtype.str in ("<i2", "|u1")
    if array.ndim != 2 and not is_iq:
        raise ValueError(
            f"a frame is lines x samples, or x 2 for int16 or uint8 I/Q, not {array.shape}"
        )
    if not 0 < array.nbytes <= MAX_FRAME_BYTES:
        raise ValueError(f"a frame has 1 byte to 1 GiB, not {array.nbytes} bytes")
    header = Header(
        payload_bytes=array.nbytes,
        sequence=sequence,
        rows=array.shape[0],
        columns=samples or array.shape[1],
        source_ns=time.monotonic_ns() if source_ns is None else source_ns,
        tag=tag,
    )
    return header, array.reshape(-1).view(np.uint8).data


def pack(
    spectra: ArrayLike,
    sequence: int,
    *,
    tag: int = 0,
    source_ns: int | None = None,
    samples: int | None = None,
) -> list[bytes | memoryview]:
    """The two parts of a native frame, for `send_multipart`. See `Sender` for the arguments.

    It also packs complex64, as a complex result for `unpack`. No source takes that as spectra.
    """
    array = np.ascontiguousarray(spectra)
    if array.dtype.str == "<c8" and array.ndim == 2:
        header, payload = describe(array.view("<f4"), sequence, tag, source_ns, array.shape[1])
        header = as_complex(header)
    else:
        header, payload = describe(array, sequence, tag, source_ns, samples)
    return [encode(header), payload]


def unpack(parts: Sequence[Any], *, spectra_dtype: DTypeLike | None = None) -> Frame:
    """The frame in what `recv_multipart` gave, with no copy."""
    if len(parts) != 2:
        raise ProtocolError(f"expected two parts, got {len(parts)}; does it have framing: native?")
    header = decode(memoryview(parts[0]))
    payload = np.frombuffer(parts[1], np.uint8)
    if payload.size != header.payload_bytes:
        raise ProtocolError(f"expected {header.payload_bytes} bytes, got {payload.size}")
    return Frame(header, shaped(header, payload, spectra_dtype))
