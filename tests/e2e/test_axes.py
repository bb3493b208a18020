"""Hertz and Doppler bins in side files, Python and pictures, and the simulator's scenes."""

import json
import pickle

import numpy as np
import pytest
import scipy.signal
from PIL import Image

import spectrad
from programs import ctl, printed_settings, run, write_settings

RADIO = {
    "lines": 4,
    "samples": 64,
    "format": "cf32le",
    "sample_rate": 64e3,
    "centre_frequency": 1e8,
}
SPECTRUM = {"bins": "centred", "average": "all"}


@pytest.fixture
def process(folder):
    """Processes a tone at a quarter of the sample rate, which turns by -1/4 from line to line."""
    line, sample = np.ogrid[:4, :64]
    np.exp(2j * np.pi * (sample - line) / 4).astype("<c8").tofile(folder / "in.raw")

    def process_into(name, **sections):
        settings = write_settings(folder, **{"frame": RADIO, "output": SPECTRUM, **sections})
        return ctl("process", folder / "in.raw", folder / name, "-c", settings, "--overwrite")

    return process_into


@pytest.mark.parametrize(
    ("sections", "unit", "peak", "span"),
    [
        ({}, "Hz", 100_016_000, "99.968 to 100.031 MHz"),
        ({"pipeline": {"fft_size": 128}}, "Hz", 100_016_000, "99.968 to 100.0315 MHz"),
        ({"frame": {**RADIO, "centre_frequency": 0}}, "Hz", 16_000, "-32 to 31 kHz"),
        ({"axis": {"unit": "kHz"}}, "kHz", 100_016, "99968 to 100031 kHz"),
        ({"axis": {"step": 0.5, "unit": "m"}}, "m", 8, "-16 to 15.5 m"),
        ({"axis": {"unit": "bin"}}, "bin", 16, "float32"),
    ],
)
def test_a_recording_knows_where_its_columns_lie(process, folder, sections, unit, peak, span):
    process("out.npy", **sections)
    opened = spectrad.open(folder / "out.npy")
    assert opened.axis.unit == unit and repr(opened).endswith(f"{span}>")
    assert opened.positions[opened[0, 0].argmax()] == pytest.approx(peak, abs=1e-6)
    assert pickle.loads(pickle.dumps(opened.axis)).origin == opened.axis.origin


def test_a_side_file_may_lack_the_origin_or_have_newer_keys(process, folder):
    process("out.npy")
    side = json.loads((folder / "out.npy.json").read_text())
    assert side["axis"] == {"step": 1000, "unit": "Hz", "origin": 1e8}
    side["axis"] = {"step": 2, "unit": "mm", "newer": 1}
    (folder / "out.npy.json").write_text(json.dumps(side))
    opened = spectrad.open(folder / "out.npy")
    assert opened.axis == (2, "mm", -32) and opened.positions[0] == -64


def test_printed_settings_let_the_axis_follow_the_rate(folder):
    (folder / "printed.yaml").write_text(run("spectrad", "--print-config").stdout)
    printed = printed_settings("-c", folder / "printed.yaml", "--set=frame.sample_rate=4096")
    assert (printed["axis.step"], printed["axis.unit"]) == ("2", "Hz")


def test_bins_that_would_be_labelled_a_sample_rate_too_high_are_warned_of(process):
    assert "output.bins: centred" in process("out.npy", output={}).stderr
    assert "warning" not in process("out.npy").stderr


def inside_the_axes(path, height):
    """The plot of a picture's first chart, and how much ink its left and lower labels have."""
    picture = np.asarray(Image.open(path), int)
    ink = (
        (picture[40 : 40 + height, :74] == 0).sum(),
        (picture[46 + height : 95 + height] == 0).sum(),
    )
    return picture[40 : 40 + height, 81:970], min(ink)


def test_a_spectrum_is_drawn_over_hertz(process, folder):
    assert "MHz across" in process("out.png").stderr
    plot, ink = inside_the_axes(folder / "out.png", 205)
    assert np.argwhere(plot < 128)[0, 1] == pytest.approx(48.5 / 64 * 890, abs=4) and ink > 200


def test_a_unit_outside_the_font_does_no_harm(process):
    assert "µm ☃ across" in process("out.png", axis={"unit": "µm ☃"}).stderr


def test_a_map_is_drawn_over_range_and_doppler(process, folder):
    sections = {"output": {"second_fft": {"window": "none"}}, "axis": {"step": 2, "unit": "m"}}
    sections["frame"] = {"format": "cf32le"}
    assert "m across, Doppler bin upward" in process("out.png", **sections).stderr
    plot, ink = inside_the_axes(folder / "out.png", 512)
    rows, columns = np.nonzero(plot == plot.max())
    assert (rows.mean(), columns.mean()) == pytest.approx((2.5 * 128, 16.5 / 64 * 890), abs=3)
    assert ink > 200


def test_a_snapshot_takes_its_axes_only_from_settings_that_fit(start, folder):
    daemon = start(
        frame={**RADIO, "channels": 2},
        source={"url": "sim:", "rate": 200},
        output=SPECTRUM,
        outputs={"map": {"bins": "centred", "second_fft": {}}},
        publish=[{"url": "unix:spectrum"}, {"url": "unix:map", "output": "map"}],
    )

    def snapshot(*arguments):
        note = ctl("snapshot", *arguments, "-o", folder / "a.png", "--overwrite").stdout
        return note, Image.open(folder / "a.png").size

    note, size = snapshot("-c", daemon.settings)
    assert "MHz across" in note and "Doppler" not in note and size == (1000, 2 * 300)
    for choice in ("--from=map", daemon.url("publish[1].url")):
        note, size = snapshot("-c", daemon.settings, choice)
        assert "MHz across, Doppler bin upward" in note and size == (1000, 2 * 607)
    assert snapshot(daemon.url("publish[1].url"))[1] == (8, 64)
    ctl("record", "-c", daemon.settings, "--from=map", "-n", 1, "-o", folder / "a.npy")
    assert spectrad.open(folder / "a.npy").layout["second_fft_size"] == 4


def simulated(start, scene, frames, **frame):
    """The simulator's first frames, through a daemon that passes them on."""
    source = {"framing": "native", "simulator": {"scene": scene}}
    daemon = start(frame=frame, source=source, publish=[{"data": "spectra", "queue": frames}])
    client = daemon.client()
    ctl("send", daemon.url("source.url"), "-c", daemon.settings, "--frames", frames)
    codes = np.frombuffer(b"".join(bytes(client.receive()[1]) for _ in range(frames)), "<i2")
    return (codes.reshape(-1, 2) @ [1, 1j]).reshape(frames, frame["lines"], frame["samples"])


def test_the_radio_scene_is_one_unbroken_stream(start):
    stream = simulated(start, "radio", 4, lines=10, samples=101, format="ci16le").ravel()
    # The steady carrier adds up in full only if its phase runs on over every line and frame.
    carrier = np.mean(stream * np.exp(-2j * np.pi * np.arange(len(stream)) / 8))
    assert abs(carrier) == pytest.approx(400, rel=0.01)
    frequencies, power = scipy.signal.welch(stream, nperseg=200, return_onesided=False)
    assert sorted(
        frequencies[scipy.signal.find_peaks(power, 30 * np.median(power), distance=10)[0]]
    ) == pytest.approx([-0.25, 0.125, 0.35], abs=0.006)


def test_the_radar_scene_has_a_wall_and_two_targets_that_move(start):
    frames = simulated(start, "radar", 16, lines=32, samples=64, format="ci16le")
    maps = np.abs(np.fft.fftshift(np.fft.fft2(frames), 1)) / (32 * 64)
    assert (np.argwhere(maps[0] > 10) - [16, 0]).tolist() == [[-8, 20], [0, 28], [4, 8]]
    assert maps[15, 17:].max(axis=0).argmax() > 10  # What turns forward moves away.


def test_only_the_scanner_has_optics(finish):
    result = finish("--check", source={"simulator": {"scene": "radio", "dispersion": {"a2": 1e-5}}})
    assert result.returncode == 78
    assert "simulator.dispersion" in result.stderr and "simulator.scene" in result.stderr
