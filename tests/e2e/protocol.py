"""The wire format, written from docs/protocol.md."""

import array
import collections
import contextlib
import mmap
import os
import socket
import struct

import numpy as np

TIMEOUT = 60
HEADER = struct.Struct("<4sHHQQIIBBBxIIIQQQQQQQffIIIIQQQIB3x")
Header = collections.namedtuple(
    "Header",
    "magic version header_bytes payload_bytes sequence rows columns type scale engine first_bin "
    "generation dropped source_ns first_byte_ns received_ns started_ns done_ns published_ns "
    "wall_ns low high upload_ns compute_ns download_ns fft_size tag stream_id "
    "volume place value",
)
DTYPES = {0: "<u2", 1: "u1", 2: "<u2", 3: "<f4", 4: "<c8"}


class CutShort(ConnectionError):
    """The stream ended in the middle of a frame."""


def whole(data, size):
    if len(data) < size:
        raise CutShort(f"{len(data)} of {size} bytes")
    return data


def native(frame, **fields):
    """A frame of spectra behind its header."""
    header = Header(b"SPCT", 1, 160, frame.nbytes, 0, *frame.shape, *[0] * 24)._replace(**fields)
    return HEADER.pack(*header).ljust(header.header_bytes, b"x") + frame.tobytes()


def parse(stream):
    """The next (header, array) of a file-like stream, or None at its end."""
    start = stream.read(HEADER.size)
    if not start:
        return None
    header = Header(*HEADER.unpack(whole(start, HEADER.size)))
    assert (header.magic, header.version, header.header_bytes) == (b"SPCT", 1, 160)
    payload = whole(stream.read(header.payload_bytes), header.payload_bytes)
    values = np.frombuffer(payload, DTYPES[header.type])
    pairs = (2,) if header.type == 0 and values.size == 2 * header.rows * header.columns else ()
    return header, values.reshape(header.rows, header.columns, *pairs)


def parse_all(stream):
    return list(iter(lambda: parse(stream), None))


class Connection(contextlib.AbstractContextManager):
    """To a path or to HOST:PORT."""

    def __init__(self, address, source=None):
        if address.startswith("/"):
            self.socket = socket.socket(socket.AF_UNIX)
            self.socket.settimeout(TIMEOUT)
            self.socket.connect(address)
        else:
            host, port = address.rsplit(":", 1)
            self.socket = socket.create_connection((host, int(port)), TIMEOUT, source)
            self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.stream = self.socket.makefile("rb")

    def send(self, data):
        self.socket.sendall(data if isinstance(data, bytes) else data.tobytes())

    def send_frame(self, frame, **fields):
        self.send(native(frame, **fields))

    def receive(self):
        return parse(self.stream)

    def receive_all(self):
        return list(iter(self.receive, None))

    def is_closed_by_peer(self):
        with contextlib.suppress(ConnectionResetError):
            return self.stream.read(1) == b""
        return True

    def close(self):
        self.stream.close()
        self.socket.close()

    def __exit__(self, *_):
        self.close()


DATAGRAM = struct.Struct("<4sHHQIIQQ")
MESSAGE = struct.Struct("<4sHHIIQ8x")
TO_SENDER, TO_CLIENT, GRANT, COMMIT, FRAME, RELEASE = range(1, 7)


def datagrams(frame, sequence=0, size=100, source_ns=0, tag=0):
    data = frame.tobytes()
    return [
        DATAGRAM.pack(b"SPCU", 1, 40, sequence, at, len(data), source_ns, tag)
        + data[at : at + size]
        for at in range(0, len(data), size)
    ]


def cut(frames, size):
    """The frames as one stream of bytes, in pieces of `size`."""
    data = frames.tobytes()
    return [data[at : at + size] for at in range(0, len(data), size)]


class UdpSender(Connection):
    def __init__(self, address, source=None):
        host, port = address.rsplit(":", 1)
        self.socket = socket.socket(type=socket.SOCK_DGRAM)
        self.socket.bind(source or ("127.0.0.1", 0))
        self.socket.connect((host, int(port)))

    def send_each(self, pieces):
        for piece in pieces:
            self.socket.send(piece)

    def send_frame(self, frame, **fields):
        self.send_each(datagrams(frame, **fields))

    def close(self):
        self.socket.close()


class ShmPeer(Connection):
    """A sender or a client, as the daemon's greeting decides."""

    memory = None

    def tell(self, kind, slot, header=bytes(160)):
        self.send(MESSAGE.pack(b"SPCM", 1, kind, slot, 0, 0) + header)

    def greet(self):
        room = socket.CMSG_LEN(4)
        data, [(_, _, rights)], *_ = self.socket.recvmsg(192, room, socket.MSG_WAITALL)
        _, _, kind, slots, self.leases, self.stride = MESSAGE.unpack(data[:32])
        [self.fd] = array.array("i", rights)
        access = {TO_SENDER: mmap.ACCESS_WRITE, TO_CLIENT: mmap.ACCESS_READ}[kind]
        self.memory = memoryview(mmap.mmap(self.fd, slots * self.stride, access=access))

    def lease(self):
        """The next (slot, header, memory), or None at the end."""
        if self.memory is None:
            self.greet()
        with contextlib.suppress(ConnectionResetError):
            if data := self.stream.read(192):
                slot = MESSAGE.unpack(data[:32])[3]
                memory = self.memory[slot * self.stride : (slot + 1) * self.stride]
                return slot, Header(*HEADER.unpack(data[32:])), memory
        return None

    def send_frame(self, frame, **fields):
        slot, _, memory = self.lease()
        memory[: frame.nbytes] = frame.tobytes()
        self.tell(COMMIT, slot, native(frame, **fields)[:160])

    def hold(self):
        """The next (slot, header, array), without a copy or a release."""
        if not (lease := self.lease()):
            return None
        slot, header, memory = lease
        values = np.frombuffer(memory[: header.payload_bytes], DTYPES[header.type])
        return slot, header, values.reshape(header.rows, header.columns)

    def receive(self):
        if not (held := self.hold()):
            return None
        slot, header, values = held
        values = values.copy()
        with contextlib.suppress(ConnectionError):
            self.tell(RELEASE, slot)
        return header, values

    def close(self):
        super().close()
        if self.memory is not None:
            self.memory = None
            os.close(self.fd)
