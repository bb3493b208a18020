"""The simulator's curved sample and its motion, and what the demo makes of them."""

import pathlib
import shutil

import numpy as np
import pytest

from programs import FREE_PORT, ROOT, ctl

LINES, SAMPLES, PLACES, REPEATS = 32, 512, 6, 3


@pytest.fixture
def simulate(start, folder):
    """Gives the spectra of one volume, as places x repeats x lines x values."""

    def scan_volume(motion, format="u16le"):
        daemon = start(
            frame={"lines": LINES, "samples": SAMPLES, "format": format},
            scan={"repeats": REPEATS, "places": PLACES},
            source={"simulator": {"motion": motion}},
            publish=[
                {"url": "file:in.npy", "data": "spectra", "overwrite": True, "on_full": "block"}
            ],
        )
        frames = PLACES * REPEATS
        ctl("send", daemon.url("source.url"), "--config", daemon.settings, "--frames", frames)
        daemon.wait_for_metric("frames_processed_total", frames)
        daemon.stop()
        return np.load(folder / "in.npy").reshape(PLACES, REPEATS, LINES, -1).astype(float)

    return scan_volume


def shifts_of(lines):
    """How many bins deeper than its place's first each repeat is."""
    padding = 32
    power = np.abs(np.fft.fft(lines * np.hanning(SAMPLES), padding * SAMPLES)) ** 2
    spectra = np.fft.rfft(power[..., 10 * padding : SAMPLES // 2 * padding])
    correlation = np.fft.irfft((spectra * spectra[:, :1].conj()).sum(axis=2))
    return np.roll(correlation, padding, axis=-1).argmax(axis=-1) / padding - 1


@pytest.mark.parametrize("format", ["u16le", "ci16le"])
def test_motion_moves_the_later_repeats_by_up_to_so_many_bins(simulate, format):
    still, moving = simulate(0, format), simulate(3, format)
    assert np.array_equal(still[:, 0], moving[:, 0])
    if format == "ci16le":
        still, moving = still.view(complex), moving.view(complex)
    assert np.abs(shifts_of(still)).max() < 0.1
    shifts = shifts_of(moving)[:, 1:]
    assert -0.1 < shifts.min() < 1 and 2 < shifts.max() < 3.1


@pytest.mark.parametrize(
    ("simulator", "repeats"), [({"motion": 1}, 1), ({"motion": 1, "scene": "radar"}, 2)]
)
def test_motion_needs_an_oct_sample_and_repeats(finish, simulator, repeats):
    result = finish("--check", source={"simulator": simulator}, scan={"repeats": repeats})
    assert result.returncode == 78
    assert "source.simulator.motion" in result.stderr and "scan.repeats" in result.stderr


@pytest.mark.parametrize(
    ("changes", "least", "most"),
    [
        ([], 0.05, 0.3),
        (["scan.register=none"], 0.6, 1),
        (["outputs.angiogram.surface=none"], 0, 0.04),
    ],
)
def test_the_demo_needs_its_registration_and_its_surface(start, folder, changes, least, most):
    smaller = ["frame.lines=48", "scan.places=8", "pipeline.backend=cpu", "http=127.0.0.1:0"]
    own_ports = [f"publish[{i}].url={FREE_PORT}" for i in (0, 1)]
    daemon = start(
        settings=pathlib.Path(shutil.copy(ROOT / "config/demo.yaml", folder)),
        arguments=[f"--set={setting}" for setting in smaller + own_ports + changes],
    )
    _, angiogram = daemon.client(1).receive()
    assert least <= np.mean(angiogram > 0.015) <= most
