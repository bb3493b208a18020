from __future__ import annotations

import struct
from typing import NamedTuple

from ._errors import ProtocolError

MAGIC = b"SPCT"
MAX_FRAME_BYTES = 1 << 30
LAYOUT = struct.Struct("<4sHHQQIIBBBxIIIQQQQQQQffIIIIQQ16x")


class Header(NamedTuple):
    """The native header's fields, as docs/protocol.md explains them."""

    magic: bytes = MAGIC
    version: int = 1
    header_bytes: int = LAYOUT.size
    payload_bytes: int = 0
    sequence: int = 0
    rows: int = 0
    columns: int = 0
    type: int = 0
    scale: int = 0
    engine: int = 0
    first_bin: int = 0
    generation: int = 0
    dropped: int = 0
    source_ns: int = 0
    first_byte_ns: int = 0
    received_ns: int = 0
    started_ns: int = 0
    done_ns: int = 0
    published_ns: int = 0
    wall_ns: int = 0
    range_low: float = 0
    range_high: float = 0
    upload_ns: int = 0
    compute_ns: int = 0
    download_ns: int = 0
    fft_size: int = 0
    tag: int = 0
    stream_id: int = 0


def encode(header: Header) -> bytes:
    try:
        return LAYOUT.pack(*header)
    except struct.error:
        raise ValueError("sequence, tag and source_ns are integers from 0 to 2**64 - 1") from None


def decode(data: bytes | bytearray | memoryview) -> Header:
    if data[:4] != MAGIC or len(data) < LAYOUT.size:
        hint = "use shm: for it" if data[:4] == b"SPCM" else "does it have framing: native?"
        raise ProtocolError(
            f"expected a header that begins {MAGIC!r}, got {bytes(data[:4])!r}; {hint}"
        )
    header = Header._make(LAYOUT.unpack_from(data))
    if header.version != 1 or header.header_bytes < LAYOUT.size:
        raise ProtocolError(
            f"cannot read a version {header.version} header of {header.header_bytes} bytes"
        )
    size, values = header.payload_bytes, header.rows * header.columns
    wanted = {0: size, 1: values, 2: 2 * values, 3: 4 * values}.get(header.type)
    if not (values and 0 < size <= MAX_FRAME_BYTES and size == wanted and size % header.rows == 0):
        raise ProtocolError(
            f"{header.rows} x {header.columns} values of type {header.type} cannot be {size} bytes"
        )
    return header
