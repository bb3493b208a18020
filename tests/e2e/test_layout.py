"""Frames as instruments lay them out, through the daemon, its tools and the Python pipeline."""

import json

import numpy as np
import pytest

import spectrad
from arithmetic import assert_close, expected, polynomial, random_frames
from programs import run, until

FRAMES = random_frames(3, 6, 2 * 40).reshape(3, 6, 2, 40)  # frame, line, channel, sample
LAYOUT = {
    "lines": 6,
    "samples": 40,
    "channels": 2,
    "header": 3,
    "footer": 6,
    "line_header": 5,
    "line_footer": 2,
    "keep_lines": [1, 5],
    "keep_samples": [8, 40],
}
KEPT = FRAMES[:, 1:5, :, 8:].transpose(0, 2, 1, 3)  # frame, channel, line, sample


def stored(frames, interleave):
    """Each frame's bytes in LAYOUT."""
    lines = frames.swapaxes(2, 3) if interleave == "samples" else frames
    lines = np.ascontiguousarray(lines).reshape(len(frames), 6, -1).view("u1")
    lines = np.pad(lines, [(0, 0), (0, 0), (5, 2)], constant_values=0xEE)
    return np.pad(lines.reshape(len(frames), -1), [(0, 0), (3, 6)], constant_values=0xDD)


def stacked(frame, backgrounds, **steps):
    return np.vstack([expected(c, background=b, **steps) for c, b in zip(frame, backgrounds)])


@pytest.mark.parametrize("interleave", ["samples", "lines"])
def test_each_channel_is_a_frame_of_its_own(offline, folder, engine, interleave):
    stored(FRAMES, interleave).tofile(folder / "in.raw")
    results = offline(
        frame={**LAYOUT, "interleave": interleave},
        pipeline={**engine, "background": "frame_mean", "fft_size": 512},
    )
    reference = [stacked(frame, frame.mean(axis=1), size=512) for frame in KEPT]
    assert_close(results, np.stack(reference), 1e-5)


@pytest.mark.parametrize("length", [20, 50])
def test_a_line_is_resampled_to_another_length(offline, folder, length):
    stored(FRAMES, "lines").tofile(folder / "in.raw")
    results = offline(
        frame={**LAYOUT, "interleave": "lines", "channel": 1},
        pipeline={"resample": {"polynomial": [0, 25, 6], "samples": length}},
    )
    steps = {"positions": polynomial([0, 25, 6], length), "window": np.hanning(length + 1)[:-1]}
    assert_close(results[0], expected(KEPT[0, 1], **steps), 1e-5)


@pytest.mark.parametrize("name", ["dark.raw", "dark.npy", "dark.spct"])
def test_a_recording_gives_each_channel_its_background(offline, finish, folder, name):
    stored(FRAMES, "samples").tofile(folder / "in.raw")
    recorder = {"url": f"file:{name}", "data": "spectra"}
    if name == "dark.raw":
        recorder["framing"] = "raw"
    assert finish(frame=LAYOUT, source={"url": "file:in.raw"}, publish=[recorder]).returncode == 0
    results = offline(frame=LAYOUT, pipeline={"background": {"recording": name}})
    assert_close(results[2], stacked(KEPT[2], KEPT.mean(axis=(0, 2))), 1e-5)


def test_a_recording_of_iq_samples_has_a_complex_background(offline, folder):
    pairs = random_frames(2, 4, 64).view("<i2")
    pairs.tofile(folder / "in.raw")
    results = offline(
        frame={"lines": 4, "samples": 32, "format": "ci16le", "swap_iq": True},
        pipeline={"background": {"recording": "in.raw"}},
    )
    lines = pairs[..., 1::2] + 1j * pairs[..., 0::2]
    assert_close(results[0], expected(lines[0] - lines.mean(axis=(0, 1))), 1e-5)


@pytest.mark.parametrize(
    ("background", "words"),
    [
        ({"recording": "short"}, ["background.recording", "short", "100 bytes"]),
        ({"recording": {"offset": 1}}, ["background.recording.path"]),
        ({"recording": "absent"}, ["background.recording", "absent"]),
        ({"recording": "nan"}, ["background.recording", "NaN", "sample 5"]),
        ({"recording": "huge"}, ["background.recording", "the limit is 4 GiB"]),
        ({"recording": "/dev/zero"}, ["background.recording", "pipe or a device"]),
        ({"recording": "nan", "file": "nan"}, ["file", "recording"]),
    ],
)
def test_a_bad_recording_is_refused_with_its_cause(finish, folder, background, words):
    (folder / "short").write_bytes(bytes(100))
    np.where(np.arange(64) == 37, np.nan, 1).astype("<f4").tofile(folder / "nan")
    with open(folder / "huge", "wb") as sparse:
        sparse.truncate(5 << 30)
    frame = {"lines": 2, "samples": 32, "format": "f32le"}
    result = finish("--check", frame=frame, pipeline={"background": background})
    assert result.returncode == 78
    assert all(word in result.stderr for word in words), result.stderr


def test_a_recording_in_another_layout_is_refused(finish, folder):
    (folder / "dark").write_bytes(bytes(128 + 40))
    frame = {"lines": 2, "samples": 32}
    result = finish("--check", frame=frame, pipeline={"background": {"recording": "dark"}})
    assert result.returncode == 78
    assert "set pipeline.background.recording.offset: 40" in result.stderr


def test_a_recording_may_have_a_header_and_a_trailer(offline, folder):
    frames = random_frames(3)
    (folder / "in.raw").write_bytes(frames.tobytes())
    (folder / "dark").write_bytes(b"odd" + frames[1:].tobytes() + bytes(1000))
    recording = {"path": "dark", "offset": 3, "frames": 2}
    results = offline(pipeline={"background": {"recording": recording}})
    assert_close(results[0], expected(frames[0] - frames[1:].mean(axis=(0, 1))), 1e-5)


@pytest.mark.parametrize(
    ("frame", "scale"),
    [
        ({"format": "u32le", "shift": 20, "header": 1}, 1),
        ({"format": "mono10p", "line_header": 3}, 4),
        ({"format": "i8", "channels": 3, "channel": 0}, 32),
        ({"samples": 300, "keep_samples": [20, 276], "lines": 9, "keep_lines": [1, 9]}, 1),
        ({"format": "ci16le_iiqq", "swap_iq": True, "line_footer": 1}, 1),
        ({"format": "cu16le", "channels": 2, "interleave": "lines", "channel": 1}, 1),
        ({"format": "cf32le"}, 1),
    ],
)
def test_the_simulator_speaks_any_layout(start, frame, scale):
    def first_frame(**keys):
        daemon = start(
            frame={"lines": 8, "samples": 256, **keys},
            source={"url": "sim:", "rate": 1e-3},
            publish=[{"url": "file:{time}.npy"}],
            control="control",
        )
        daemon.wait_for_metric("client_frames_sent_total", 1)
        path = daemon.order("status")["publishers"][0]["path"]
        daemon.stop()
        return np.load(path)

    is_iq = frame.get("format", "u").startswith("c")
    # Channels differ in their noise.
    bound = 1e-6 if scale == 1 and "channels" not in frame else 0.06
    assert_close(
        first_frame(**frame) * scale, first_frame(format="ci16le" if is_iq else "u16le"), bound
    )


def test_the_live_view_shows_the_kept_line_that_clips(start, folder):
    frames = FRAMES[:1] // 32
    frames[0, 0] = frames[0, :, :, :8] = 65535  # The layout crops these samples away.
    frames[0, 3, 1, 10:14] = 4095
    stored(frames, "samples").tofile(folder / "in.raw")
    source = {"url": "file:in.raw", "loop": True, "rate": 50}
    daemon = start(frame=LAYOUT, source=source, publish=[])
    raw = json.loads(until(lambda: daemon.fetch("/view/frame")).split(b"\n")[1])["raw"]
    assert (raw["line"], raw["clipped"], raw["limit"]) == (4 + 2, 4, 4095)
    assert raw["most"] == frames[0, 3, 1, 8:].tolist()


def test_calibrate_finds_each_channel_in_the_layout(folder):
    frames = np.tile(FRAMES, 2)
    stored(frames, "samples").tofile(folder / "in.raw")
    frame = {**LAYOUT, "samples": 80, "keep_samples": [8, 80]}
    flags = ["--background-only", "-b", folder / "dark.npy", "-s", f"frame={json.dumps(frame)}"]
    result = run("spectractl", "calibrate", folder / "in.raw", *flags)
    assert result.returncode == 0, result.stderr
    assert np.allclose(np.load(folder / "dark.npy"), frames[:, 1:5, :, 8:].mean(axis=(0, 1)).T)


@pytest.mark.native
def test_the_python_pipeline_takes_a_frames_bytes(library, engine):
    steps = {**engine, "fft_size": 512}
    frame = stored(FRAMES, "samples")[0]
    pipeline = spectrad.Pipeline({"frame": LAYOUT, "pipeline": steps})
    reference = stacked(KEPT[0], [0, 0], size=512)
    assert_close(pipeline(frame), reference)
    assert_close(pipeline(frame.repeat(1000)[::1000]), reference)
    with pytest.raises(ValueError, match=str(len(frame))):
        pipeline(frame[:-1])

    records = np.pad(FRAMES[0, :, 0], [(0, 0), (0, 8)], constant_values=9)
    footers = {"lines": 6, "samples": 40, "line_footer": 16}
    pipeline = spectrad.Pipeline({"frame": footers, "pipeline": steps})
    for form in (records, records.view("u1"), records.view("u1").ravel()):
        assert_close(pipeline(form), expected(FRAMES[0, :, 0], size=512))
