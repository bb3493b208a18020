"""What the daemon sends the live view. test_page.py has the page itself."""

import json
import urllib.error

import numpy as np
import pytest

from arithmetic import expected, random_frames
from programs import until
from protocol import native


def parse(reply):
    """The facts and the values of one reply."""
    _, facts, counts = reply.split(b"\n", 2)
    facts = json.loads(facts)
    counts = np.frombuffer(counts, "u1").reshape(facts["width"], facts["height"])
    return facts, facts["low"] + counts / 255 * (facts["high"] - facts["low"])


def watch(daemon, path):
    """Asks for a picture, and does not wait for it."""
    daemon.connect("http").send(f"GET {path} HTTP/1.0\r\nHost: localhost\r\n\r\n".encode())


def look(daemon, frames, path="/view/frame"):
    """What the view is sent of these frames."""
    sender = daemon.sender()

    def poll():
        watch(daemon, path)
        sender.send(frames)
        return daemon.fetch(path)

    return parse(until(poll))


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


@pytest.mark.parametrize("code", [0, 255])
def test_the_raw_line_of_cu8_is_centred_and_clips_at_both_ends(start, code):
    frame = (random_frames(1, samples=128)[0] % 100 + 80).astype("u1")
    frame[3, 4] = code
    raw = look(start(frame={"format": "cu8"}), frame)[0]["raw"]
    assert (raw["clipped"], raw["line"]) == (1, 3)
    assert raw["most"] == (frame[3, ::2] - 127.5).tolist()


def test_each_output_has_its_own_pictures_in_its_own_quantity(start):
    frames = random_frames(2, samples=1030)
    outputs = {
        "complex": {"value": "complex", "bins": "centred"},
        "phase": {"value": "phase", "type": "u16"},
        "flow": {"repeats": "decorrelation"},
        "trace": {"average": "all"},
    }

    def peaks(values, step=3):
        return np.maximum.reduceat(values, range(0, 1030, step), axis=1)

    def seen(name, frames):
        daemon = start(frame={"samples": 1030}, scan={"repeats": 2}, outputs=outputs)
        return look(daemon, frames, f"/view/frame/{name}")

    a, b = expected(frames)
    facts, values = seen("complex", frames[[0, 0]])
    assert (facts["quantity"], facts["firstBin"]) == ("decibels", -515)
    assert np.abs(values - 20 * np.log10(peaks(np.fft.fftshift(a, 1)))).max() < 0.5

    facts, values = seen("phase", frames[[0, 0]])
    angles = np.angle(np.fft.fft(frames[0] * np.hanning(1031)[:-1]))[:, ::3]
    assert facts["quantity"] == "angle"
    assert np.abs(np.angle(np.exp(1j * (values - angles)))).max() < 0.03

    facts, values = seen("flow", frames)
    assert facts["quantity"] == "ratio"
    assert np.abs(values - peaks(1 - 2 * a * b / (a**2 + b**2))).max() < 0.005

    _, values = seen("trace", frames[[0, 0]])
    assert np.abs(values - 10 * np.log10(peaks((a**2).mean(0)[None], 2))).max() < 0.5


def test_the_last_volume_of_a_burst_is_shown_with_its_lost_place(start):
    daemon = start(source={"framing": "native"}, scan={"places": 3}, output={"project": "mean"})
    frames = random_frames(12)
    sender = daemon.sender()
    watch(daemon, "/view/frame")
    daemon.fetch("/view/status")  # requests are read in turn, so the first has taken effect
    sender.send(b"".join(native(frames[i], sequence=i) for i in range(12) if i != 10))

    def last_volume():
        reply = daemon.fetch("/view/frame")
        return reply and parse(reply)[0]["volume"] == "3" and parse(reply)

    facts, values = until(last_volume)
    right = 20 * np.log10(expected(frames[9:]).mean(axis=2))
    assert facts["missing"] == [1] and np.abs(values - right)[::2].max() < 0.5
    assert json.loads(daemon.fetch("/view/status"))["lostPlaces"]["missing"] == 1


def test_values_that_are_no_numbers_do_no_harm(start):
    frame = np.full((4, 64), np.nan, "<f4")
    frame[0] = np.inf
    facts, _ = look(start(frame={"format": "f32le"}), frame)
    assert facts["low"] < facts["high"]


def test_every_output_can_be_watched_at_once(start):
    outputs = {f"bin{first}": {"bins": [first, 32]} for first in range(1, 9)}
    daemon = start(source={"url": "sim:"}, pipeline={"slots": 2}, outputs=outputs)
    pictures = {name: set() for name in outputs}

    def each_has_moved():
        for name, seen in pictures.items():
            if reply := daemon.fetch(f"/view/frame/{name}"):
                facts, _ = parse(reply)
                assert facts["firstBin"] == outputs[name]["bins"][0]
                seen.add(facts["sequence"])
        return all(len(seen) > 2 for seen in pictures.values())

    until(each_has_moved)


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


@pytest.mark.parametrize("path", ["/view/frame", "/view/frame/default", "/view/status"])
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
