"""The examples for a radio and a radar, on made-up signals and on measured ones."""

import numpy as np
import pytest
import scipy.signal

from output_model import samples_of
from programs import ROOT, printed_settings, run


@pytest.fixture
def example(folder, engine):
    """Runs an example on a file of one frame. Gives the result that each of its publishers gets."""

    def run_example(name, source, publishers=1):
        config = ["--config", ROOT / "config" / name]
        changes = {f"pipeline.{key}": value for key, value in engine.items()}
        changes.update({"source.url": f"file:{source}", "http": "none"})
        changes.update({f"publish[{n}].url": f"file:{folder}/{n}.npy" for n in range(publishers)})
        result = run("spectrad", *config, *(f"--set={k}={v}" for k, v in changes.items()))
        assert result.returncode == 0, result.stderr
        return [np.load(folder / f"{n}.npy")[0] for n in range(publishers)]

    return run_example


def test_the_radio_example_reads_a_tone_in_db_of_full_scale(example, folder):
    tone = 12.75 * np.exp(-2j * np.pi * 250e3 / 2e6 * np.arange(128 * 1024))
    dither = np.random.default_rng(0).uniform(-2, 2, (len(tone), 2))
    np.rint(127.5 + np.c_[tone.real, tone.imag] + dither).astype("u1").tofile(folder / "in")
    [[spectrum]] = example("radio.yaml", folder / "in")
    step = float(printed_settings("--config", ROOT / "config/radio.yaml")["axis.step"])
    assert (spectrum.argmax() - 512) * step == pytest.approx(-250, abs=0.01)
    assert spectrum.max() == pytest.approx(-20, abs=0.01)
    assert spectrum[512] < -55  # The codes' offset leaves no spike in the middle.


def test_a_measured_radio_capture_gives_welchs_spectrum(example, measured):
    capture = measured / "radio/modes1.cu8"
    [[spectrum]] = example("radio.yaml", capture)
    assert spectrum.argmax() - 512 == -34
    assert [spectrum.max(), np.median(spectrum)] == pytest.approx([-20.28, -44.53], abs=0.005)
    signal = samples_of(np.fromfile(capture, "u1").reshape(1, -1, 2))[0] / 127.5
    options = {"noverlap": 0, "detrend": False, "return_onesided": False, "scaling": "spectrum"}
    _, power = scipy.signal.welch(signal, nperseg=1024, **options)
    assert spectrum == pytest.approx(10 * np.log10(np.fft.fftshift(power)), abs=1e-3)


def doppler_bin(values):
    """Where an FFT down the chirps peaks, counted from the middle."""
    return np.abs(np.fft.fftshift(np.fft.fft(values))).argmax() - len(values) // 2


def test_the_doppler_example_gives_a_targets_range_and_speed(example, folder):
    chirp, sample = np.ogrid[:128, :128]
    moving = 327.68 * np.exp(2j * np.pi * (100 * sample + 16 * chirp) / 128)
    echo = moving + 5000 * np.exp(2j * np.pi * 20 * sample / 128)
    np.stack([echo.real, echo.imag], axis=-1).round().astype("<i2").tofile(folder / "in")
    [level], [speed], iq = example("radar-doppler.yaml", folder / "in", 3)
    assert (level.argmax(), level.max()) == (400, pytest.approx(-40, abs=0.01))
    assert speed[400] == pytest.approx(np.pi / 4, abs=1e-3) and not speed[:380].any()
    assert doppler_bin(iq[:, 400]) == 16


def test_measured_chirps_give_the_targets_doppler_bin(example, measured):
    [level], [speed], iq = example(
        "radar-doppler.yaml", measured / "radar/chirps_128x128.ci16le", 3
    )
    assert level[::4].argmax() == 41  # The example has four bins for each range cell.
    assert doppler_bin(iq[:, 4 * 41]) == -8
    assert speed[4 * 41] * 128 / (2 * np.pi) == pytest.approx(-8, abs=0.5)
