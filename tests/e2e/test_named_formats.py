"""Byte 35 of a native header, and spectra of every layout in the clients."""

import re

import numpy as np
import pytest

import spectrad
from arithmetic import random_frames
from programs import ROOT, ctl, run
from protocol import COMMIT, TIMEOUT, native

FRAME = random_frames(1)[0]
MANUAL = (ROOT / "docs/protocol.md").read_text().split("## Sample formats")[1].split("\n## ")[0]
CODES = {name: int(code) for code, name in re.findall(r"\| (\d+) \| `(\w+)`", MANUAL)}
MISMATCH = "samples are i16le .* frame.format is u16le"


def named(frame, code):
    data = native(frame)
    return data[:35] + bytes([code]) + data[36:]


def test_the_daemon_and_python_use_the_manuals_codes(finish, folder):
    assert sorted(CODES.values()) == list(range(1, 34))
    (folder / "in.raw").write_bytes(bytes(4096))
    for name, code in CODES.items():
        publish = [{"url": "file:out", "data": "spectra", "overwrite": True}]
        finish(source={"url": "file:in.raw", "frames": 1}, frame={"format": name}, publish=publish)
        data = (folder / "out").read_bytes()
        assert data[35] == code
        assert spectrad.unpack([data[:160], data[160:]]).header.format == name


@pytest.mark.parametrize("name", ["i16le", "u16le", None])
def test_a_native_file_of_another_format_is_refused(finish, folder, name):
    (folder / "in").write_bytes(named(FRAME, CODES.get(name, 0)) * 3)
    result = finish(source={"url": "file:in", "framing": "native"}, publish=[{"url": "file:out"}])
    if name == "i16le":
        assert result.returncode == 78 and re.search(MISMATCH, result.stderr)
        return
    assert result.returncode == 0 and "frame.format" not in result.stderr
    assert (folder / "out").read_bytes()[35] == 0  # a result has no format


@pytest.mark.parametrize("url", ["tcp://127.0.0.1:0", "shm:in"])
def test_a_sender_of_another_format_is_refused(start, url):
    daemon = start(source={"url": url, "framing": "native"})
    sender = spectrad.Sender(daemon.url("source.url"))
    with pytest.raises((ValueError, spectrad.Disconnected), match="format"), sender:
        sender.send(FRAME.astype("<i2"))
    daemon.wait_for_metric("frames_dropped_total", 1, "malformed")
    assert daemon.metric("frames_received_total") == 0 and daemon.wait_for_log(MISMATCH)


@pytest.mark.parametrize("url", ["tcp://127.0.0.1:0", "unix:in", "shm:in"])
def test_a_header_of_another_format_is_malformed(start, url):
    daemon = start(source={"url": url})
    sender, data = daemon.sender(), named(FRAME, CODES["i16le"])
    if url == "shm:in":
        sender.tell(COMMIT, sender.lease()[0], data[:160])
    else:
        sender.send(data)
    daemon.wait_for_metric("frames_dropped_total", 1, "malformed")
    daemon.wait_for_log(MISMATCH)
    assert daemon.metric("frames_received_total") == 0


def test_a_zeromq_sender_of_another_format(start, zeromq):
    daemon = start(source={"url": "zmq+tcp://127.0.0.1:0", "framing": "native"})
    with zeromq.socket(pytest.importorskip("zmq").PUSH) as push:
        push.connect("tcp://" + daemon.address("source.url"))
        push.send_multipart(spectrad.pack(FRAME.astype("<i2"), 0))
        daemon.wait_for_log(MISMATCH)
    assert daemon.metric("frames_received_total") == 0


@pytest.mark.parametrize("from_file", [False, True])
def test_send_names_the_format(start, folder, from_file):
    daemon = start(source={"framing": "native"})
    (folder / "in").write_bytes(named(FRAME, CODES["i16le"]))
    flags = ["-f", folder / "in", "--file-framing", "native"]
    flags = flags if from_file else ["-n", 1, "-s", "frame.format=i16le"]
    result = run("spectractl", "send", daemon.url("source.url"), "-c", daemon.settings, *flags)
    assert result.returncode == (78 if from_file else 70)
    assert re.search(MISMATCH, result.stderr) if from_file else daemon.wait_for_log(MISMATCH)


@pytest.mark.parametrize(
    ("frame", "dtype", "shape", "arguments"),
    [
        ({"format": "i8", "channels": 2}, "i1", (4, 128), {}),
        ({"format": "u32le"}, "<u4", (4, 64), {}),
        ({"format": "cu16le"}, "<u2", (4, 64, 2), {}),
        ({"format": "cf32le"}, "<c8", (4, 64), {}),
        ({"format": "ci16le_iiqq"}, "<i2", (4, 128), {"samples": 64}),
        ({"format": "mono10p"}, "u1", (4, 80), {"samples": 64, "format": "mono10p"}),
        ({"line_footer": 16}, "<u2", (4, 72), {"samples": 64}),
        ({"header": 5}, "u1", (517,), {"lines": 4, "samples": 64}),
    ],
)
def test_python_sends_and_receives_any_layout(start, frame, dtype, shape, arguments):
    daemon = start(frame=frame, source={"framing": "native"}, publish=[{"data": "spectra"}])
    spectra = (np.arange(np.prod(shape)) % 100).astype(dtype).reshape(shape)
    with spectrad.connect(daemon.url("publish[0].url"), timeout=TIMEOUT) as frames:
        daemon.wait_for_metric("clients", 1)
        with spectrad.Sender(daemon.url("source.url"), framing="native", **arguments) as sender:
            sender.send(spectra)
        received = frames.receive().array
    expected = spectra if "format" in frame else spectra.view("u1").ravel()
    assert received.dtype == expected.dtype and np.array_equal(received, expected)
    assert "frame.format" not in daemon.log


@pytest.mark.parametrize(
    ("name", "dtype", "shape"),
    [
        ("u16be", ">u2", (4, 64)),
        ("i16le", "<i2", (4, 64)),
        ("f32le", "<f4", (4, 64)),
        ("ci16le", "<i2", (4, 64, 2)),
    ],
)
@pytest.mark.parametrize("options", [{}, {"spectra_dtype": "auto"}])
def test_python_types_spectra_by_their_header(name, dtype, shape, options):
    spectra = (np.arange(np.prod(shape)) - 9).astype(dtype).reshape(shape)
    frame = spectrad.unpack(spectrad.pack(spectra, 0), **options)
    assert frame.header.format == name
    assert frame.array.dtype == dtype and np.array_equal(frame.array, spectra)


def test_python_guesses_no_type_for_spectra_that_name_none():
    parts = [native(FRAME)[:160], FRAME.tobytes()]
    assert np.array_equal(spectrad.unpack(parts).array, FRAME.view("u1"))
    assert np.array_equal(spectrad.unpack(parts, spectra_dtype="<u2").array, FRAME)
    assert spectrad.unpack(spectrad.pack(b"abc", 0)).array.tobytes() == b"abc"


def test_send_and_record_carry_headers_and_footers(start, folder):
    spectra = np.arange(2 * 263, dtype="<u2").reshape(2, 263)
    np.save(folder / "in.npy", spectra)
    frame = {"header": 6, "line_footer": 2}
    publish = [{"url": "file:sent.npy", "data": "spectra"}]
    daemon = start(frame=frame, source={"url": "shm:in"}, publish=publish)
    ctl("send", "-c", daemon.settings, "--file", folder / "in.npy")
    daemon.stop()
    publish = [{"url": "unix:out", "data": "spectra"}]
    daemon = start(frame=frame, source={"url": "file:sent.npy"}, publish=publish)
    ctl("record", "-c", daemon.settings, "--spectra", "-o", folder / "recorded.npy")
    assert np.array_equal(np.load(folder / "recorded.npy"), spectra)
