"""The simulator's volumes: still tissue, and vessels with flow in them."""

import numpy as np
import pytest

from programs import ctl

LINES, SAMPLES, PLACES, REPEATS = 96, 256, 12, 3
DEPTH = [8, SAMPLES // 2]  # the reference arm's own spectrum fills the first bins
TISSUE_DB = 50  # the noise is at about 30 dB
OUTPUTS = {
    "structure": {"repeats": "mean", "scale": "db"},
    "flow": {"repeats": "decorrelation", "mask": TISSUE_DB},
    "doppler": {"repeats": "mean", "value": "doppler"},
    "angiogram": {"repeats": "decorrelation", "mask": TISSUE_DB, "project": "mean"},
}


@pytest.fixture
def volume(start):
    """Gives each output's results for one volume, which `spectractl send` simulates."""

    def scan_volume(frame=None, **scan):
        daemon = start(
            frame={"lines": LINES, "samples": SAMPLES, **(frame or {})},
            scan={"repeats": REPEATS, "places": PLACES, **scan},
            outputs={name: {"bins": DEPTH, **keys} for name, keys in OUTPUTS.items()},
            publish=[
                {"url": f"file:{name}.npy", "output": name, "overwrite": True, "on_full": "block"}
                for name in OUTPUTS
            ],
        )
        frames = PLACES * REPEATS
        ctl("send", daemon.url("source.url"), "--config", daemon.settings, "--frames", frames)
        daemon.wait_for_metric("frames_processed_total", frames)
        daemon.stop()
        return {name: np.load(daemon.settings.with_name(f"{name}.npy")) for name in OUTPUTS}

    return scan_volume


def vessels_in(results):
    """Where the en-face picture shows flow."""
    [angiogram] = results["angiogram"]
    return angiogram > 0.004


@pytest.mark.parametrize("format", ["u16le", "ci16le"])
def test_vessels_show_in_decorrelation_doppler_and_en_face(volume, format):
    results = volume({"format": format})
    vessels = vessels_in(results)
    assert vessels.shape == (PLACES, LINES) and 0.04 < vessels.mean() < 0.3
    # They cross most places, and run at a slant.
    assert vessels.any(axis=1).mean() > 0.7 and vessels.any(axis=0).mean() > 0.5

    bright = results["structure"] > TISSUE_DB + 3
    still, blood = bright & ~vessels[..., None], bright & (results["flow"] > 0.15)
    assert results["flow"][still].mean() < 0.01 and blood.sum() > 100
    assert np.median(np.abs(results["doppler"][still])) < 0.4
    # The artery is in the first places, and the vein in the last.
    for places, sign in ((slice(0, 4), 1), (slice(-4, None), -1)):
        assert 0.8 < sign * np.median(results["doppler"][places][blood[places]]) < 1.8


@pytest.mark.parametrize(
    "scan",
    [{"bidirectional": True}, {"sinusoidal": True}, {"bidirectional": True, "sinusoidal": True}],
)
def test_the_scan_settings_straighten_its_picture(volume, scan):
    straight, bent = vessels_in(volume()), vessels_in(volume(**scan))
    assert (straight & bent).sum() > 0.5 * (straight | bent).sum()


def test_cu8_is_the_top_of_ci16le_around_mid_scale(start):
    def first_frame(format, dtype):
        daemon = start(
            frame={"format": format},
            source={"url": "sim:", "rate": 1e-3},
            publish=[{"url": f"file:{format}.raw", "data": "spectra", "framing": "raw"}],
        )
        daemon.wait_for_metric("client_frames_sent_total", 1)
        daemon.stop()
        return np.fromfile(daemon.settings.with_name(f"{format}.raw"), dtype)

    assert np.array_equal(first_frame("cu8", "u1"), (first_frame("ci16le", "<i2") >> 4) + 128)
