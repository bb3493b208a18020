"""Motion between repeats, slabs under a surface and reference lines, against NumPy."""

import json

import numpy as np
import pytest
import scipy.signal

import spectrad
from arithmetic import assert_close
from programs import run

LINES, SAMPLES = 24, 256
FRAME = {"lines": LINES, "samples": SAMPLES, "format": "f32le"}
ANGIOGRAM = {"bins": "half", "repeats": "decorrelation"}
REGISTERED = {"repeats": 4, "register": {"max_shift": 8}}
VESSEL = np.s_[10:16, 53:58]
STILL = np.s_[:8, 35:75]


def transform(lines):
    return np.fft.fft(lines * scipy.signal.get_window("hann", lines.shape[-1]))


def tissue(shifts, noise=1.0):
    """I/Q frames of scatterers from bin 30 to 80. Those of a vessel are new in each frame."""
    random = np.random.default_rng(0)
    depths = random.uniform(30, 80, (LINES, 120))
    phases = random.uniform(0, 1, depths.shape)
    flows = (abs(depths - 55) < 5) & (abs(np.arange(LINES)[:, None] - 12.5) < 3)
    frames = []
    for shift in shifts:
        turns = (depths + shift)[..., None] * np.arange(SAMPLES) / SAMPLES
        turns += np.where(flows, random.uniform(0, 1, depths.shape), phases)[..., None]
        frames.append(60 * np.exp(2j * np.pi * turns).sum(axis=1))
    return np.array(frames) + random.normal(0, noise, (len(shifts), LINES, SAMPLES))


def real(frames):
    return frames.real.astype("<f4")


@pytest.mark.parametrize(
    "steps", [{}, {"window": "none", "background": "line_mean"}, {"dispersion": {"a2": 1e-4}}]
)
def test_moving_tissue_is_still_and_its_vessel_flows(results_of, engine, steps):
    frames = real(tissue([0, 0.5, -1.3, 6.2, 3, 2.5, 3.1, -4])) + 2000
    sections = {"frame": FRAME, "pipeline": {**engine, **steps}, "output": ANGIOGRAM}
    for place in results_of(frames, scan={"repeats": 4}, **sections):
        assert np.median(place[STILL]) > 0.05
    for place in results_of(frames, scan=REGISTERED, **sections):
        assert np.median(place[STILL]) < 0.002 and place[VESSEL].mean() > 0.1


@pytest.mark.parametrize("bins", ["centred", [-90, -20], [160, 240]])
@pytest.mark.parametrize("is_iq", [False, True])
def test_the_upper_half_is_registered_too(results_of, is_iq, bins):
    frames = tissue([0, 0.5, -1.3, 6.2]).conj()
    [place] = results_of(
        frames.astype("<c8") if is_iq else real(frames),
        frame={**FRAME, "format": "cf32le" if is_iq else "f32le"},
        scan=REGISTERED,
        output={**ANGIOGRAM, "bins": bins},
    )
    first = -128 if bins == "centred" else bins[0]
    assert np.median(place[:8, (np.arange(-75, -35) - first) % SAMPLES]) < 0.002


def test_padding_and_channels_share_one_shift(results_of, engine):
    frames = real(tissue([0, 0.5, -1.3, 3.2]))
    dark = np.zeros_like(frames)
    [place] = results_of(
        np.stack([dark, frames], axis=-1),
        frame={**FRAME, "channels": 2},
        pipeline={**engine, "fft_size": 512},
        scan=REGISTERED,
        output=ANGIOGRAM,
    )
    assert np.median(place[LINES : LINES + 8, 70:150]) < 0.002


@pytest.mark.parametrize("sample", ["still", "noise", "nothing", "blink", "nan"])
def test_what_does_not_move_is_left_alone(results_of, engine, sample):
    frames = real(tissue([0] * 4))
    if sample == "noise":
        frames = real(np.random.default_rng(1).normal(0, 9, frames.shape))
    frames[{"nothing": np.s_[:], "blink": np.s_[0]}.get(sample, np.s_[:0])] = 0
    if sample == "nan":
        frames[1, 20, 5] = np.nan
    sections = {"frame": FRAME, "pipeline": engine, "output": {"bins": "half", "repeats": "mean"}}
    plain = results_of(frames, scan={"repeats": 4}, **sections)
    registered = results_of(frames, scan=REGISTERED, **sections)
    assert np.array_equal(np.isnan(plain), np.isnan(registered))
    error = np.linalg.norm(np.nan_to_num(registered - plain))
    assert error <= 0.01 * np.linalg.norm(np.nan_to_num(plain))


@pytest.mark.parametrize("max_shift", [60, 104, 112, 120, 256])
@pytest.mark.parametrize("shifts", [[0, 0, 0, 0], [0, 0.5, -1.3, 31.4]])
def test_a_wide_search_finds_the_same_shift(results_of, engine, max_shift, shifts):
    scan = {"repeats": 4, "register": {"max_shift": max_shift}}
    frames = real(tissue(shifts))
    [place] = results_of(frames, frame=FRAME, pipeline=engine, scan=scan, output=ANGIOGRAM)
    assert np.median(place[STILL]) < 0.002 and place[VESSEL].mean() > 0.1


@pytest.mark.parametrize("background", ["line_mean", "frame_mean"])
def test_a_background_keeps_the_level_out_of_the_first_bins(results_of, engine, background):
    frames = (tissue([0, 0.5, -1.3, -2.5]).real + 32768).round().astype("<u2")
    [place] = results_of(
        frames,
        frame={**FRAME, "format": "u16le"},
        pipeline={**engine, "background": background},
        scan=REGISTERED,
        output={"bins": [8, 20], "repeats": "mean", "scale": "db"},
    )
    assert place.max() < 40  # With no background, it is 73 dB.


@pytest.mark.parametrize(
    ("change", "warns"),
    [
        ("frame.format=u16le", True),
        ("frame.format=i16le", False),
        ("pipeline.background=line_mean", False),
    ],
)
def test_registering_unsigned_samples_asks_for_a_background(change, warns):
    settings = [f"scan={json.dumps(REGISTERED)}", "output.repeats=mean", change]
    result = run("spectrad", "--check", *(f"--set={setting}" for setting in settings))
    assert result.returncode == 0
    assert ("with no pipeline.background" in result.stderr) == warns, result.stderr


def slab_means(values, magnitudes, surface, first, end):
    reaches = np.c_[magnitudes >= 10 ** (surface / 20), np.ones(len(values))]
    edges = np.pad(reaches.argmax(axis=1), 2, "edge")
    tops = [int(np.median(edges[row : row + 5])) for row in range(len(values))]
    slabs = [row[max(top + first, 0) : max(top + end, 0)] for row, top in zip(values, tops)]
    return [slab.mean() if slab.size else np.nan for slab in slabs]


@pytest.mark.parametrize("repeats", ["mean", "deviation"])
def test_a_slab_follows_each_channels_own_surface(results_of, engine, repeats):
    frames = real(np.stack([tissue([0, 0.2, 9, 9.1]), tissue([20, 20.3, -9, -9])], axis=-1))
    frames[:, -4:, :, 0] = 0
    [picture] = results_of(
        frames,
        frame={**FRAME, "channels": 2},
        pipeline=engine,
        scan={"repeats": 2, "places": 2},
        output={
            "bins": [4, 100],
            "repeats": repeats,
            "project": "mean",
            "surface": 70,
            "slab": [2, 9],
        },
    )
    levels = abs(transform(np.moveaxis(frames, -1, 0)))[..., 4:100].reshape(4, 2, LINES, -1)
    rms = np.sqrt((levels**2).mean(axis=1))
    values = rms if repeats == "mean" else levels.std(axis=1)
    expected = [slab_means(*place, 70, 2, 9) for place in zip(values, rms)]
    assert np.isnan(expected).any()
    np.testing.assert_allclose(picture, expected, rtol=1e-3)


@pytest.mark.native
def test_slab_surface_and_reference_lines_are_tuned_between_frames(library, engine):
    [frame] = real(tissue([0]))

    def settings(background="none", **output):
        return {
            "frame": {**FRAME, "keep_lines": [2, LINES]},
            "pipeline": {**engine, "background": background},
            "output": {"bins": [10, 100], "project": "mean", **output},
        }

    levels = abs(transform(frame[2:]))[:, 10:100]
    with spectrad.Pipeline(settings()) as pipeline:
        assert_close(pipeline(frame)[0], levels.mean(axis=1))
        pipeline.retune(settings(slab=[40, 50]))
        assert_close(pipeline(frame)[0], levels[:, 30:40].mean(axis=1))
        pipeline.retune(settings(surface=70))
        assert_close(pipeline(frame)[0], np.array(slab_means(levels, levels, 70, 0, 90)))
        pipeline.retune(settings({"lines": [0, 2]}))
        less = abs(transform(frame[2:] - frame[:2].mean(axis=0)))
        assert_close(pipeline(frame)[0], less[:, 10:100].mean(axis=1))


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"output.slab": [2, 9]}, ["output.slab", "output.project is none"]),
        ({"output.surface": 40}, ["output.surface", "output.project is none"]),
        ({"output": {"project": "max", "slab": [9, 9]}}, ["output.slab", "`end` over `first`"]),
        ({"scan.register": {"max_shift": 0}}, ["scan.register.max_shift", "1 to 256"]),
        ({"scan": REGISTERED, "pipeline.hop": 512}, ["scan.register", "pipeline.hop"]),
        ({"pipeline.background.lines": [0, 1001]}, ["background.lines", "frame.lines (1000)"]),
        ({"pipeline.background": {"lines": [0, 1], "file": "x"}}, ["exactly one"]),
    ],
)
def test_settings_that_cannot_work_are_refused(changes, words):
    arguments = [f"--set={key}={json.dumps(value)}" for key, value in changes.items()]
    result = run("spectrad", "--check", *arguments)
    assert result.returncode == 78 and all(word in result.stderr for word in words), result.stderr
