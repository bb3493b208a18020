"""calibrate on several channels, and what it says of the peaks that its background removes."""

import re

import numpy as np
import pytest
import yaml

from instrument_family import Instrument
from programs import run
from test_calibration import dispersion_in, seeds
from test_mirror import record, table_of
from test_pictures import mirror

pytestmark = pytest.mark.native

A2 = 3e-4
DARK = mirror(np.zeros(64), 512, amplitude=0).astype(float)
SAMPLE = mirror(np.linspace(120, 200, 64), 512, A2).astype(float)
GLASS = mirror(np.full(64, 60), 512, A2, jitter=0.05) - DARK


@pytest.fixture
def spectractl(folder):
    def run_there(*arguments):
        result = run("spectractl", *arguments, "--overwrite", cwd=folder)
        assert result.returncode == 0, result.stderr
        return result

    return run_there


@pytest.fixture
def calibrate(spectractl, folder):
    """Runs calibrate on the lines of each channel."""

    def run_on(channels, *arguments):
        np.stack(channels, axis=-1).astype("<f4").tofile(folder / "in.raw")
        lines, samples = channels[0].shape
        frame = {"lines": lines, "samples": samples, "channels": len(channels), "format": "f32le"}
        return spectractl("calibrate", "in.raw", "--set", f"frame={frame}", *arguments)

    return run_on


@pytest.fixture
def power_db(spectractl, folder):
    """Each channel's mean power in each bin, under the settings that calibrate wrote."""

    def process(*arguments):
        spectractl("process", "in.raw", "out.npy", "-c", "new.yaml", *arguments)
        [decibels] = np.load(folder / "out.npy")
        power = 10 ** (decibels.reshape(-1, 64, decibels.shape[1]) / 10)
        return 10 * np.log10(power.mean(axis=1))

    return process


def removed_peaks(result):
    """The bin, the channel and the loss of each."""
    pattern = r"background removes: bin (\d+)(?: of channel (\d+))?, by (\d+) dB"
    return [tuple(int(x or 0) for x in peak) for peak in re.findall(pattern, result.stderr)]


@pytest.mark.parametrize("padding", [1, 2])
def test_the_report_names_a_cover_glass_and_its_loss(calibrate, power_db, padding):
    size = f"pipeline.fft_size={512 * padding}"
    result = calibrate([SAMPLE + GLASS], "-s", size, "-o", "new.yaml")
    [(at, _, loss)] = removed_peaks(result)
    assert at == 60 * padding and "--background-only" in result.stderr
    lost = power_db("-s", "pipeline.background=none") - power_db()
    assert 25 < loss == pytest.approx(lost[0, at], abs=1)


def test_a_background_taken_with_no_sample_keeps_the_glass(calibrate, folder):
    assert not removed_peaks(calibrate([DARK], "--background-only", "-o", "dark.yaml"))
    result = calibrate([SAMPLE + GLASS], "-c", "dark.yaml")
    assert dispersion_in(result) and "background" not in result.stdout
    assert not removed_peaks(result) and "would remove a peak" in result.stderr


def test_reference_lines_stay_the_background(calibrate):
    steps = ["-s", "pipeline.background={lines: [64, 128]}", "-s", "frame.keep_lines=[0, 64]"]
    result = calibrate([np.vstack([SAMPLE, DARK])], *steps)
    assert dispersion_in(result)[0] == pytest.approx(A2, rel=0.03)
    assert "background" not in result.stdout


@pytest.mark.parametrize("depth", [14, 60, 240])
def test_background_only_names_a_blurred_peak_once(calibrate, depth):
    lines = mirror(np.full(64, depth), 512, A2 / 3, amplitude=30)
    [(at, _, loss)] = removed_peaks(calibrate([lines], "--background-only"))
    assert abs(at - depth) <= 1 and loss > 25


def test_neither_a_moving_sample_nor_a_fixed_pattern_is_named(calibrate):
    pattern = np.random.default_rng(0).normal(1, 0.02, 512)
    assert not removed_peaks(calibrate([SAMPLE * pattern]))


@pytest.mark.parametrize("seed", seeds(8, 9))
def test_only_an_instruments_stray_reflection_is_named(calibrate, folder, seed):
    instrument = Instrument(seed)
    np.savetxt(folder / "pixels.txt", instrument.wavelengths)
    steps = "pipeline.resample={wavelengths: pixels.txt}"
    lines = instrument.record(sample=False).reshape(-1, instrument.samples)
    peaks = removed_peaks(calibrate([lines], "--background-only", "-s", steps))
    # A source with two humps gives the reflection side lobes, which the background removes too.
    distances = [abs(at - instrument.stray_depth) for at, _, _ in peaks] or [0]
    assert min(distances) < 5 and max(distances) < 12, peaks
    if instrument.stray_unrest != "drift":
        assert bool(peaks) == bool(instrument.stray_amplitude)


def test_each_channel_gets_its_background_and_all_one_dispersion(calibrate, power_db, folder):
    channels = [DARK[:, ::-1] + 300, SAMPLE, 5000 - SAMPLE / 2 + GLASS]
    result = calibrate(channels, "-o", "new.yaml")
    settings = yaml.safe_load((folder / "new.yaml").read_text())
    assert settings["pipeline"]["dispersion"]["a2"] == pytest.approx(A2, rel=0.03)
    assert re.search("sharpest sample: [12]", result.stderr)
    assert [peak[:2] for peak in removed_peaks(result)] == [(60, 2)]
    assert np.allclose(np.loadtxt(folder / "new.background.txt"), np.mean(channels, axis=1).T)
    assert (power_db()[:, 0] < power_db("-s", "pipeline.background=none")[:, 0] - 50).all()

    again = calibrate(channels, "-c", "new.yaml")
    assert "pipeline" not in again.stdout


def test_a_mirror_calibrates_from_all_channels(calibrate, folder):
    instrument, depths = Instrument(2), np.linspace(70, 220, 12)
    stray = 0.02 * instrument.light * np.cos(instrument.phase(np.array([35.0])))
    channels = [record(instrument, depths), record(instrument, depths) / 2 + 700 + stray]
    result = calibrate(channels, "--mirror")
    _, lines, before, after, _, _ = table_of(result).T
    assert lines.tolist() == [2] * 12 and after.max() < 3 < np.nanmedian(before)
    [(at, channel, _)] = removed_peaks(result)
    assert abs(at - 35) < 3 and channel == 1
    levels = np.loadtxt(folder / "background.txt").mean(axis=0)
    assert levels == pytest.approx(np.mean(channels, axis=(1, 2)), rel=0.01)


@pytest.mark.parametrize("setting", ["frame.channels=33", "pipeline.taps=2"])
def test_what_calibrate_cannot_take_is_refused(folder, setting):
    (folder / "in.raw").write_bytes(bytes(2 * 64 * 33))
    flags = ["-s", "frame={lines: 1, samples: 64}", "-s", setting]
    result = run("spectractl", "calibrate", "in.raw", *flags, cwd=folder)
    assert result.returncode == 78 and "calibrate takes" in result.stderr
    assert setting.split("=")[0] in result.stderr
