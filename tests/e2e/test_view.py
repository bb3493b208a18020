"""What the daemon sends the live view. test_page.py has the page itself."""

import json
import urllib.error

import numpy as np
import pytest

from arithmetic import expected, random_frames
from programs import until


def look(daemon, frame):
    """The facts and the picture in dB that the view is sent of this frame."""
    sender = daemon.sender()

    def poll():
        daemon.connect("http").send(b"GET /view/frame HTTP/1.0\r\nHost: localhost\r\n\r\n")
        sender.send(frame)
        return daemon.fetch("/view/frame")

    _, facts, counts = until(poll).split(b"\n", 2)
    facts = json.loads(facts)
    counts = np.frombuffer(counts, "u1").reshape(facts["width"], facts["height"])
    return facts, facts["low"] + counts / 255 * (facts["high"] - facts["low"])


@pytest.mark.parametrize(
    ("lines", "bins", "output"),
    [
        (4, 64, {}),
        (513, 1024, {"scale": "db"}),
        (3, 1030, {"type": "u16", "scale": "db", "range": [0, 160]}),
        (3, 2048, {"type": "u8", "scale": "db", "range": [60, 160]}),
    ],
)
def test_the_picture_is_the_frame_with_its_peaks_kept(start, lines, bins, output):
    frame = random_frames(1, lines, bins)[0]
    facts, picture = look(start(frame={"lines": lines, "samples": bins}, output=output), frame)
    right = 20 * np.log10(expected(frame)[:: facts["lineStep"]])
    right = np.maximum.reduceat(right, range(0, bins, facts["binStep"]), axis=1)
    assert max(picture.shape) <= 512 and np.abs(picture - right).max() < 0.5
    assert facts["raw"]["most"] == frame[facts["raw"]["line"]].tolist()


@pytest.mark.parametrize(
    ("format", "dtype", "code", "count", "clipped"),
    [
        ("u16le", "<u2", 4095, 3, 3),
        ("u16le", "<u2", 4095, 1, 0),
        ("u16le", "<u2", 4094, 9, 0),
        ("u16be", ">u2", 0xFFF0, 5, 5),
        ("u16le", "<u2", 65535, 1, 1),
        ("u8", "u1", 255, 1, 1),
        ("i16le", "<i2", -2048, 4, 4),
        ("f32le", "<f4", 4095, 9, 0),
    ],
)
def test_clipping_is_found_without_knowing_the_converter(
    start, format, dtype, code, count, clipped
):
    frame = (random_frames(1)[0] % 100).astype(dtype)
    frame[3, :count] = code
    raw = look(start(frame={"format": format}), frame)[0]["raw"]
    assert (raw["clipped"], raw["line"]) == (clipped, 3 if clipped else 2)


def test_values_that_are_no_numbers_do_no_harm(start):
    frame = np.full((4, 64), np.nan, "<f4")
    frame[0] = np.inf
    facts, _ = look(start(frame={"format": "f32le"}), frame)
    assert facts["low"] < facts["high"]


@pytest.mark.parametrize("loop", [True, False])
def test_a_page_starts_only_a_file_that_loops(start, folder, loop):
    random_frames(2).tofile(folder / "in.raw")
    daemon = start(source={"url": "file:in.raw", "loop": loop, "rate": 100})
    assert (
        until(lambda: daemon.fetch("/view/frame")) if loop else daemon.fetch("/view/frame") == b""
    )
    assert json.loads(daemon.fetch("/view/status"))["waitsForClient"] != loop


def test_nothing_is_made_while_nobody_looks(start):
    daemon = start()
    daemon.sender().send(random_frames(3))
    daemon.wait_for_metric("frames_processed_total", 3)
    until(daemon.is_asleep)  # a frame is counted before it is handed on
    assert daemon.fetch("/view/frame") == b""


@pytest.mark.parametrize("path", ["/view/frame", "/view/status"])
def test_other_origins_and_names_are_refused(start, path):
    daemon = start(source={"url": "sim:", "rate": 100}, http_hosts=["Scanner.example"])
    own = {"Host": "scanner.example:80", "Origin": "http://scanner.example:80"}
    for headers in ({}, own, {"Host": "[::1]:5552"}, {"Sec-Fetch-Site": "same-origin"}):
        daemon.fetch(path, **headers)
    for headers in (
        {"Origin": "http://elsewhere.example"},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
        {"Sec-Fetch-Site": "same-site"},
        {"Host": "rebound.example", "Origin": "http://rebound.example"},
        {"Host": "127.0.0.1.rebound.example"},
    ):
        with pytest.raises(urllib.error.HTTPError, match="403"):
            daemon.fetch(path, **headers)
    assert daemon.fetch("/healthz", Host="any.example") == b"ok\n"
