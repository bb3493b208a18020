"""calibrate on instruments whose truth is known: what it finds, and what it leaves alone."""

import os
import pty
import re
import subprocess

import numpy as np
import pytest

from arithmetic import sharpness
from array_files import save_mat, save_tiff
from instrument_family import Instrument
from manual import blocks_under
from programs import BIN, run, values_by_key, write_settings
from test_pictures import mirror
from test_tiff import pages

pytestmark = pytest.mark.native


def seeds(*quick):
    slow = [seed for seed in range(24) if seed not in quick]
    return [*quick, *(pytest.param(seed, marks=pytest.mark.slow) for seed in slow)]


@pytest.fixture
def calibrate(folder):
    """Runs calibrate on these lines, with these keys of `pipeline`."""

    def run_on(lines, *arguments, **pipeline):
        np.save(folder / "in.npy", lines)
        shape = dict(zip(("lines", "samples"), lines.shape[-2:]))
        settings = write_settings(folder, frame=shape, pipeline=pipeline)
        return run("spectractl", "calibrate", "in.npy", "-c", settings, *arguments, cwd=folder)

    return run_on


def resample_of(instrument, folder):
    np.savetxt(folder / "pixels.txt", instrument.wavelengths)
    return {"wavelengths": "pixels.txt"}


def dispersion_in(result):
    assert result.returncode == 0, result.stderr
    found = re.search(r"dispersion: {a2: (\S+), a3: (\S+)}", result.stdout)
    return found and tuple(map(float, found.groups()))


def ranges_after(label, result):
    return [(int(a), int(b)) for a, b in re.findall(rf"{label}: (\d+):(\d+)", result.stderr)]


@pytest.mark.parametrize("seed", seeds(5, 8, 18))
def test_calibrate_finds_the_dispersion_of_the_sample(calibrate, folder, seed):
    instrument = Instrument(seed)
    result = calibrate(instrument.record(), resample=resample_of(instrument, folder))
    assert instrument.blur(*dispersion_in(result)) < 0.1 < instrument.blur(0, 0) / 5
    keys = ["pipeline.background", "pipeline.dispersion", "output.scale", "output.range"]
    assert list(values_by_key(result.stdout)) == keys and result.stdout.count("\n") == 6


@pytest.mark.parametrize("seed", seeds(14))
def test_calibrate_leaves_the_right_dispersion_alone(calibrate, folder, seed):
    instrument = Instrument(seed)
    truth = {"a2": instrument.a2, "a3": instrument.a3}
    resample = resample_of(instrument, folder)
    result = calibrate(instrument.record(), resample=resample, dispersion=truth)
    assert not dispersion_in(result) and "no real gain" in result.stderr
    gain, error = map(float, re.search(r"(\S+)% ± (\S+)%", result.stderr).groups())
    assert gain <= max(1, 4 * error)


@pytest.mark.parametrize("seed", seeds(8))
def test_calibrate_proposes_nothing_without_a_sample(calibrate, folder, seed):
    instrument = Instrument(seed)
    result = calibrate(instrument.record(sample=False), resample=resample_of(instrument, folder))
    assert (result.returncode, result.stdout) == (78, "") and "--background-only" in result.stderr
    assert not (folder / "background.txt").exists()


def test_calibrate_names_the_drift_and_the_reflection_that_it_left_out(calibrate, folder):
    instrument = Instrument(9)
    assert instrument.drift and instrument.stray_amplitude
    result = calibrate(instrument.record(), resample=resample_of(instrument, folder))
    [(first, end)] = ranges_after("depths judged", result)
    assert 10 < first < 30 and end == 256
    [(first, end)] = ranges_after("fixed reflection left out", result)
    assert first < instrument.stray_depth < end < first + 20


@pytest.mark.parametrize(("depth", "a2"), [("20:120", 3e-4), ("130:256", -2e-4)])
def test_depth_chooses_between_two_samples(calibrate, depth, a2):
    near, far = np.linspace(50, 90, 32), np.linspace(210, 170, 32)
    lines = mirror(near, 512, 3e-4) + mirror(far, 512, -2e-4)
    result = calibrate(lines, "--depth", depth)
    assert dispersion_in(result)[0] == pytest.approx(a2, rel=0.03)
    assert f"depths judged: {depth}\n" in result.stderr


def test_a_faint_still_mirror_counts_as_a_sample_only_with_depth(calibrate):
    lines = mirror(np.full(16, 60.3), 256, 1e-3, amplitude=40)
    assert calibrate(lines).returncode == 78
    assert dispersion_in(calibrate(lines, "--depth", "30:90"))[0] == pytest.approx(1e-3, rel=0.03)


@pytest.mark.parametrize("depth", ["40", "60:40", "0:129", "a:b", "40:44"])
def test_a_bad_depth_is_refused(calibrate, depth):
    result = calibrate(mirror(np.arange(8), 256), "--depth", depth)
    assert result.returncode == 64 and "--depth: " in result.stderr


def test_a_better_background_stays(calibrate, folder):
    np.savetxt(folder / "dark.txt", mirror(np.zeros(256), 256, amplitude=0).mean(axis=0))
    result = calibrate(mirror(np.linspace(40, 90, 24), 256, 1e-3), background={"file": "dark.txt"})
    assert dispersion_in(result) and "background" not in result.stdout
    assert not (folder / "background.txt").exists()


def test_a_few_lines_leave_no_ghosts_in_the_background(calibrate, folder):
    assert dispersion_in(calibrate(mirror(np.linspace(40, 90, 6), 256, 1e-3)))
    ghosts = np.abs(np.fft.rfft(np.loadtxt(folder / "background.txt") * np.hanning(256)))[30:]
    assert ghosts.max() < 50  # The plain mean has over 1000.


def test_background_only_writes_the_plain_mean(calibrate, folder):
    lines = Instrument(8).record(sample=False).reshape(3, 32, 512)
    lines[1, 5, 100:300] = 4095
    result = calibrate(lines, "--background-only")
    assert result.stdout == f"pipeline:\n  background: {{file: '{folder}/background.txt'}}\n"
    assert np.allclose(np.loadtxt(folder / "background.txt"), lines.mean(axis=(0, 1)), rtol=1e-8)


def test_progress_goes_to_a_terminal_and_yaml_does_not(folder):
    np.save(folder / "in.npy", mirror(np.linspace(20, 50, 16), 128, 2e-3))
    screen, terminal = pty.openpty()
    with open(screen, "rb", 0), open(terminal, "wb", 0):
        command = [BIN / "spectractl", "calibrate", "in.npy"]
        printed = subprocess.check_output(command, stderr=terminal, cwd=folder)
        shown = b""
        while b"sharpness" not in shown:
            shown += os.read(screen, 4096)
    assert re.search(rb"\d+ of \d+ steps", shown) and printed.startswith(b"pipeline:\n")


def run_three_commands(folder, mirrors, volume):
    """Follows the manual, and returns the pages of the stack."""
    save_mat(folder / "mirrors.mat", mirrors)
    save_tiff(folder / "sample.tif", volume)
    [commands] = blocks_under("oct.md", "In three commands", "sh")
    assert len(re.findall(r"^spectra", commands, re.M)) == 3
    environment = {**os.environ, "PATH": f"{BIN}:{os.environ['PATH']}"}
    subprocess.run(["sh", "-c", commands], cwd=folder, env=environment, check=True)
    return pages(folder / "volume.tif")


def sharpness_of_pages(stack):
    return sharpness(10 ** (np.hstack(stack).T / 20))


@pytest.mark.slow
def test_three_commands_make_the_measured_scan_sharp(folder, measured):
    mirrors = np.load(measured / "oct/mirrors.npy")
    scan = np.fromfile(measured / "oct/LP01_shift.raw", "<u2", 1024 * 1024, offset=51752)
    assert sharpness_of_pages(run_three_commands(folder, mirrors, scan.reshape(1024, -1))) > 0.13


def test_three_commands_make_a_sharp_volume(offline, folder):
    instrument = Instrument(2, lines=48)
    fringes = 0.2 * np.cos(instrument.phase(np.array([45.0, 90, 140, 190])))
    noise = instrument.random.normal(0, 3, fringes.shape)
    mirrors = instrument.light * (1 + fringes) + 200 + noise
    volume = instrument.record().reshape(3, 16, 512)
    volume.tofile(folder / "volume.raw")

    stack = run_three_commands(folder, mirrors, volume)
    assert stack.shape == (3, 256, 16)

    def sharpness_with(**steps):
        result = offline(
            frame={"lines": 16, "samples": 512},
            source={"url": "file:volume.raw"},
            pipeline={"background": {"recording": "volume.raw"}, **steps},
        )
        return sharpness(result.reshape(-1, 512)[:, :256])

    truth = {"a2": instrument.a2, "a3": instrument.a3}
    best = sharpness_with(resample=resample_of(instrument, folder), dispersion=truth)
    assert sharpness_of_pages(stack) > 0.95 * best > 2 * sharpness_with()
