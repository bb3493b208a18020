"""The manual's page for radios and radars, run as a reader would."""

import os
import shlex
import shutil
import subprocess

import numpy as np
import pytest
import scipy.signal
from PIL import Image

from manual import blocks_under
from programs import BIN, FREE_PORT, ROOT, ctl
from protocol import TIMEOUT

PAGE = "radio-and-radar.md"
SPECTRUM, MAP = "A spectrum from a recording", "A range-Doppler map from a recording"


@pytest.fixture
def follow(folder, monkeypatch):
    """Saves a section's settings and runs its commands. Gives its Python program's variables."""
    monkeypatch.chdir(folder)
    monkeypatch.setenv("PATH", str(BIN), prepend=os.pathsep)

    def follow_section(heading):
        (folder / "mine.yaml").write_text(blocks_under(PAGE, heading, "yaml")[0])
        [commands] = blocks_under(PAGE, heading, "sh")
        subprocess.run(["sh", "-ec", commands], check=True, timeout=4 * TIMEOUT)
        variables = {}
        for program in blocks_under(PAGE, heading, "python"):
            exec(program, variables)
        return variables

    return follow_section


def test_a_spectrum_from_a_recording(follow, folder):
    tone = 20 * np.exp(-2j * np.pi * 250e3 / 2e6 * np.arange(128 * 1024))
    noise = np.random.default_rng(0).uniform(-9, 9, (len(tone), 2))
    codes = np.rint(127.5 + np.c_[tone.real, tone.imag] + noise).astype("u1")
    codes.tofile(folder / "capture.cu8")
    found = follow(SPECTRUM)
    signal = (codes - 127.5) @ [1, 1j] / 127.5
    _, density = scipy.signal.welch(signal, 2e6, nperseg=1024, detrend=False, return_onesided=False)
    assert found["spectra"][0, 0] == pytest.approx(
        10 * np.log10(np.fft.fftshift(density)), abs=1e-3
    )
    assert found["peak"] == 1090e6 - 250e3
    assert f"# {found['spectra']!r}\n" in blocks_under(PAGE, SPECTRUM, "python")[0]
    assert Image.open(folder / "first.png").size == (1000, 300)


@pytest.mark.parametrize(
    ("changes", "shape"),
    [
        (["output.average=4"], (2, 64, 1024)),
        (["output.density=false", "pipeline.taps=4", "output.statistic=max"], (2, 1, 1024)),
        (["scan.repeats=3", "scan.min_repeats=2", "output.repeats=mean"], (1, 1, 1024)),
        (["frame.channels=2", "output.channels=combined"], (1, 1, 1024)),
    ],
)
def test_the_spectrums_variations(folder, changes, shape):
    (folder / "mine.yaml").write_text(blocks_under(PAGE, SPECTRUM, "yaml")[0])
    # A capture ends wherever it was stopped.
    np.random.default_rng(0).integers(0, 256, 2**19 + 100, "u1").tofile(folder / "capture.cu8")
    files = folder / "capture.cu8", folder / "out.npy", "--config", folder / "mine.yaml"
    ctl("process", *files, *(f"--set={change}" for change in changes))
    spectra = np.load(folder / "out.npy")
    assert spectra.shape == shape and np.isfinite(spectra).all()


def test_a_measured_capture(follow, folder, measured):
    shutil.copy(measured / "radio/modes1.cu8", folder / "capture.cu8")
    found = follow(SPECTRUM)
    spectrum = found["spectra"][0, 0]
    assert found["peak"] == 1090e6 - 34 * 2e6 / 1024
    assert [spectrum.max(), np.median(spectrum)] == pytest.approx([-54.974, -79.096], abs=0.001)


def test_a_map_from_a_recording(follow, folder):
    chirp, sample = np.ogrid[:256, :128]
    echo = 100 * np.exp(2j * np.pi * (30 * sample - 9 * chirp) / 128) + 5000 * np.exp(1j * sample)
    np.stack([echo.real, echo.imag], axis=-1).round().astype("<i2").tofile(folder / "chirps.raw")
    found = follow(MAP)
    assert (len(found["maps"]), found["range_bin"], found["doppler_bin"]) == (2, 30, -9)
    assert Image.open(folder / "first.png").size == (1000, 607)


def test_measured_chirps(follow, folder, measured):
    shutil.copy(measured / "radar/chirps_128x128.ci16le", folder / "chirps.raw")
    found = follow(MAP)
    assert (found["range_bin"], found["doppler_bin"]) == (41, -8)


def test_a_dca1000s_transmitters_take_turns(follow, folder):
    """Each antenna has its own phase, so chirps taken for lines would show ghosts of the target."""
    chirp, receiver, sample = np.ogrid[: 64 * 3, :4, :256]
    antenna = 4 * (chirp % 3) + receiver
    echo = 1000 * np.exp(2j * np.pi * (50 * sample / 256 + 5 * chirp / (64 * 3) + 0.31 * antenna))
    pairs = echo.reshape(-1, 2)
    np.hstack([pairs.real, pairs.imag]).round().astype("<i2").tofile(folder / "adc_data.bin")
    follow("A DCA1000")
    [levels] = np.load(folder / "maps.npy")
    assert levels.shape == (64, 256)
    assert levels[32 + 5, 50] == pytest.approx(20 * np.log10(1000 * 128 * 32), abs=0.01)
    assert (levels > levels.max() - 60).sum() == 9  # The two windows spread it over 3 x 3.


@pytest.mark.parametrize(
    ("index", "shape", "peak"), [(0, (1, 1024), (0, 512 + 128)), (1, (64, 64), None)], ids=str
)
def test_the_examples_that_need_no_hardware(start, folder, index, shape, peak):
    command = blocks_under(PAGE, "With no hardware", "sh")[0].splitlines()[index]
    settings = shutil.copy(ROOT / shlex.split(command)[-1], folder / "example.yaml")
    changes = [f"publish[0].url={FREE_PORT}", "http=127.0.0.1:0", "pipeline.backend=cpu"]
    daemon = start([f"--set={change}" for change in changes], settings=settings)
    header, levels = daemon.client().receive()
    assert levels.shape == shape and "warning" not in daemon.log
    row, column = np.unravel_index(levels.argmax(), shape)
    if peak is None:  # The nearer target swings from bin 6 to 26, at up to 8 Doppler bins.
        angle = 2 * np.pi * header.sequence / 120
        peak = 32 + 8 * np.cos(angle), 16 + 9.6 * np.sin(angle)
    # Where it turns round it stands still, and is taken out with the wall.
    assert (row, column) == pytest.approx(peak, abs=1) or abs(peak[0] - 32) < 1
