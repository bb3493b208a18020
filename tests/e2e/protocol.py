"""The wire format, written from docs/protocol.md."""

import collections
import contextlib
import socket
import struct

import numpy as np

TIMEOUT = 60
HEADER = struct.Struct("<4sHHQQIIBBBxIIIQQQQQQQffIIIIQQ16x")
Header = collections.namedtuple(
    "Header",
    "magic version header_bytes payload_bytes sequence rows columns type scale engine first_bin "
    "generation dropped source_ns first_byte_ns received_ns started_ns done_ns published_ns "
    "wall_ns low high upload_ns compute_ns download_ns fft_size tag stream_id",
)
DTYPES = {0: "<u2", 1: "u1", 2: "<u2", 3: "<f4"}


def native(frame, **fields):
    """A frame of spectra behind its header."""
    header = Header(b"SPCT", 1, 160, frame.nbytes, 0, *frame.shape, *[0] * 21)._replace(**fields)
    return HEADER.pack(*header).ljust(header.header_bytes, b"x") + frame.tobytes()


def parse(stream):
    """The next (header, array) of a file-like stream, or None at its end."""
    start = stream.read(HEADER.size)
    if not start:
        return None
    header = Header(*HEADER.unpack(start))
    assert (header.magic, header.version, header.header_bytes) == (b"SPCT", 1, 160)
    values = np.frombuffer(stream.read(header.payload_bytes), DTYPES[header.type])
    return header, values.reshape(header.rows, header.columns)


def parse_all(stream):
    return list(iter(lambda: parse(stream), None))


class Connection(contextlib.AbstractContextManager):
    """To a path or to HOST:PORT."""

    def __init__(self, address):
        if address.startswith("/"):
            self.socket = socket.socket(socket.AF_UNIX)
            self.socket.settimeout(TIMEOUT)
            self.socket.connect(address)
        else:
            host, port = address.rsplit(":", 1)
            self.socket = socket.create_connection((host, int(port)), TIMEOUT)
            self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.stream = self.socket.makefile("rb")

    def send(self, data):
        self.socket.sendall(data if isinstance(data, bytes) else data.tobytes())

    def receive(self):
        return parse(self.stream)

    def receive_all(self):
        return parse_all(self.stream)

    def is_closed_by_peer(self):
        with contextlib.suppress(ConnectionResetError):
            return self.stream.read(1) == b""
        return True

    def close(self):
        self.stream.close()
        self.socket.close()

    def __exit__(self, *_):
        self.close()
