"""process, send and calibrate read the same kinds of file."""

import numpy as np
import pytest
from scipy.io import savemat

from arithmetic import assert_close, expected, random_frames
from array_files import save_tiff
from programs import ctl

FRAMES = random_frames(3)
RESULTS = np.array([expected(frame) for frame in FRAMES])


@pytest.fixture(params=["mat", "tif", "recording"])
def file(request, finish, folder):
    """A file of FRAMES that says what they are like, and the flags that it needs."""
    if request.param == "mat":
        savemat(folder / "in.mat", {"dark": np.ones((64, 4)), "scan": FRAMES.T})
        return [folder / "in.mat", "--set", "source.dataset=scan"]
    if request.param == "tif":
        save_tiff(folder / "in.tif", FRAMES)
        return [folder / "in.tif"]
    FRAMES.tofile(folder / "in.raw")
    finish(source={"url": "file:in.raw"}, publish=[{"url": "file:native", "data": "spectra"}])
    return [folder / "native"]


def test_process(file, folder):
    ctl("process", *file, folder / "out.npy")
    assert_close(np.load(folder / "out.npy"), RESULTS)


def test_send(file, start, folder):
    daemon = start(publish=[{"url": "file:out.npy"}])
    said = ctl("send", daemon.url("source.url"), "--file", *file).stderr
    assert "frame.lines: 4, frame.samples: 64 and frame.format: u16le" in said
    daemon.stop()
    assert_close(np.load(folder / "out.npy"), RESULTS)


def test_calibrate_gives_settings_for_another_file(file, folder):
    ctl("calibrate", *file, "--background-only", "--output", folder / "new.yaml")
    other = random_frames(1, lines=7, seed=1)[0]
    np.save(folder / "other.npy", other)
    ctl("process", folder / "other.npy", folder / "out.npy", "--config", folder / "new.yaml")
    background = FRAMES.mean(axis=(0, 1))
    assert_close(np.load(folder / "out.npy")[0], expected(other, background=background))
