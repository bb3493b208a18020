"""snapshot on every kind of result, and calibrate on settings that have scans and outputs."""

import re

import numpy as np
import pytest

from programs import ctl, run, write_settings
from protocol import native
from test_pictures import calibrate, mirror, read_grey_png

LINES, SAMPLES, DEPTH = 12, 64, 16


def tones(amplitudes=1000, phases=0):
    """A frame with a tone at DEPTH in each line, over faint noise."""
    angles = 2 * np.pi * DEPTH * np.arange(SAMPLES) / SAMPLES + np.reshape(phases, (-1, 1))
    noise = np.random.default_rng(0).normal(0, 0.01, (LINES, SAMPLES))
    return (np.reshape(amplitudes, (-1, 1)) * np.cos(angles) + noise).astype("<f4")


@pytest.fixture
def snapshot(start, folder):
    """Gives the first picture of these frames and its note, by URL alone. None is a lost frame."""

    def take(frames, scan=None, **output):
        kept = [native(each, sequence=n) for n, each in enumerate(frames) if each is not None]
        (folder / "in").write_bytes(b"".join(kept))
        daemon = start(
            frame={"lines": len(frames[0]), "samples": SAMPLES, "format": "f32le"},
            source={"url": "file:in", "framing": "native"},
            scan=scan or {},
            output={"bins": "half", **output},
        )
        note = ctl("snapshot", daemon.url("publish[0].url"), "-o", folder / "a.png", "--overwrite")
        return read_grey_png(folder / "a.png"), note.stdout

    return take


def test_complex_values_show_as_their_magnitudes(snapshot):
    frames = [tones(np.geomspace(1, 1000, LINES), np.arange(LINES))]
    picture, _ = snapshot(frames, value="complex")
    assert np.abs(picture - snapshot(frames)[0]).max() <= 1
    assert set(picture.argmax(axis=0)) == {DEPTH}


@pytest.mark.parametrize("kind", ["f32", "u8", "u16"])
@pytest.mark.parametrize("value", ["phase", "doppler"])
def test_angles_run_from_black_to_white(snapshot, value, kind):
    angles = np.linspace(-3, 3, LINES)
    phases = angles if value == "phase" else np.cumsum(angles)
    picture, note = snapshot([tones(phases=phases)], value=value, type=kind, mask=40)
    assert np.abs(picture[DEPTH] - 255 * (0.5 + angles / 2 / np.pi))[1:].max() <= 1
    assert set(picture[2]) <= {127, 128} and "-3.14 to 3.14 rad" in note


@pytest.mark.parametrize("kind", ["f32", "u8"])
def test_decorrelation_is_linear(snapshot, kind):
    ratios = np.linspace(1, 0.2, LINES)
    flow = 1 - 2 * ratios / (1 + ratios**2)
    picture, note = snapshot(
        [tones(), tones(1000 * ratios)], {"repeats": 2}, repeats="decorrelation", mask=40, type=kind
    )
    assert np.abs(picture[DEPTH] - 255 * flow / flow.max()).max() <= 2
    assert not picture[2].any() and "decorrelation 0 to 0.61" in note


@pytest.mark.parametrize(
    "output", [{}, {"scale": "db"}, {"scale": "db", "reference": 1000}], ids=str
)
def test_a_mask_does_not_wash_out_the_levels(snapshot, output):
    picture, _ = snapshot([tones(np.geomspace(100, 1000, LINES))], mask=40, **output)
    assert not picture[2].any() and 80 < picture[DEPTH, 0] < 140 and picture[DEPTH, -1] > 240


@pytest.mark.parametrize(
    "output",
    [{}, {"scale": "db"}, {"scale": "db", "type": "u8"}, {"type": "u16", "range": [0, 1e5]}],
    ids=str,
)
def test_an_en_face_picture_has_places_downward(snapshot, output):
    frames = [tones(np.where(np.arange(LINES) == 2 * place, 2000, 1000)) for place in range(5)]
    frames[3] = None
    picture, note = snapshot(frames, {"places": 5}, project="max", **output)
    assert picture.shape == (5, LINES) and not picture[3].any()
    assert picture[[0, 1, 2, 4]].argmax(axis=1).tolist() == [0, 2, 4, 8]
    assert picture[0, 0] > 200 and picture[0, 0] - picture[0, 1] > 80
    assert "volume 0 en face" in note and ("1 of its places lost" in note) == ("type" not in output)


def test_faint_flow_shows_en_face(snapshot):
    weaker = tones(np.where(np.arange(LINES) == 7, 500, 1000))
    picture, _ = snapshot(
        [tones(), tones(), tones(), weaker],
        {"repeats": 2, "places": 2},
        repeats="decorrelation",
        mask=40,
        project="mean",
    )
    assert np.argwhere(picture).tolist() == [[1, 7]] and picture[1, 7] > 200


def test_one_row_becomes_a_trace(snapshot):
    picture, note = snapshot([tones()], average="all")
    heights = np.count_nonzero(picture, axis=0)
    assert picture.shape == (256, 32) and picture[-1].all() and "a trace" in note
    assert heights.argmax() == DEPTH and heights[DEPTH] > 250 and np.median(heights) < 20

    picture, _ = snapshot([tones(np.geomspace(10, 1000, LINES))], project="max")
    assert picture.shape == (256, LINES) and (np.diff(np.count_nonzero(picture, axis=0)) > 15).all()


def test_a_plain_line_is_still_a_cross_section(snapshot):
    assert snapshot([tones()[:1]])[0].shape == (32, 1)


@pytest.mark.native
def test_calibrate_judges_plain_magnitudes(folder):
    mirror(np.full(16, 30.3), 128, 2e-3).tofile(folder / "in.raw")

    def printed(**sections):
        settings = write_settings(folder, frame={"lines": 8, "samples": 128}, **sections)
        result, *found = calibrate(folder, settings, folder / "in.raw", "--overwrite")
        return result.stdout, found

    plain, found = printed()
    low, high = map(float, re.search(r"range: \[(\S+), (\S+)\]", plain).groups())
    busy = {
        "scan": {"repeats": 2, "places": 4, "offset": 1, "bidirectional": True},
        "pipeline": {"fixed_pattern": {"segments": 4}},
        "output": {"value": "doppler", "mask": 200},
    }
    text, found_again = printed(**busy)
    assert found_again == found and "\noutput" not in text and f"[{low:g}, {high:g}]" in text

    # This window sums to 64, so the reference is 60 dB.
    outputs = {"flow": {"repeats": "decorrelation"}, "structure": {"reference": 31.25}}
    text, found_again = printed(**busy, outputs=outputs)
    levels = f"outputs:\n  structure:\n    scale: db\n    range: [{low - 60:g}, {high - 60:g}]\n"
    assert found_again == found and text.endswith(levels)
    (folder / "pasted.yaml").write_text(text)
    pasted = run("spectrad", "--check", "-c", folder / "pasted.yaml", "-s", "frame.samples=128")
    assert pasted.returncode == 0, pasted.stderr


def test_calibrate_refuses_cu8(folder):
    settings = write_settings(folder, frame={"format": "cu8"})
    result = run("spectractl", "calibrate", "in.raw", "-c", settings, cwd=folder)
    assert result.returncode == 78 and "takes real spectra" in result.stderr
