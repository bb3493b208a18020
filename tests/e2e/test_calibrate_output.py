"""calibrate's --output, and what it says of a file that does not fit."""

import numpy as np
import pytest
import yaml

from arithmetic import random_frames
from programs import run

FRAMES = random_frames(3)


@pytest.fixture
def calibrate(folder):
    np.save(folder / "in.npy", FRAMES)
    np.savetxt(folder / "window.txt", np.hanning(64))
    (folder / "mine.yaml").write_text("pipeline: {window: {file: window.txt}}")

    def run_calibrate(*arguments):
        return run("spectractl", "calibrate", "--background-only", *arguments, cwd=folder)

    return run_calibrate


def test_the_output_has_the_given_settings_and_the_changes(calibrate, folder):
    (folder / "sub").mkdir()
    given = ["-c", "mine.yaml", "-s", "output.bins=half", "-s", "source.offset=0"]
    result = calibrate("in.npy", *given, "--output", "sub/new.yaml")
    assert result.returncode == 0 and result.stdout == "", result.stderr
    background = folder / "sub/new.background.txt"
    assert yaml.safe_load((folder / "sub/new.yaml").read_text()) == {
        "pipeline": {
            "window": {"file": str(folder / "window.txt")},
            "background": {"file": str(background)},
        },
        "output": {"bins": "half"},
    }
    assert np.allclose(np.loadtxt(background), FRAMES.mean(axis=(0, 1)))


@pytest.mark.parametrize(
    "arguments",
    [
        ["-o", "old.yaml"],
        ["-o", "mine.yaml", "--overwrite"],
        ["-o", "window.txt", "--overwrite"],
        ["-o", "in.npy", "--overwrite"],
        ["-o", "both", "-b", "./both", "--overwrite"],
        ["-o", "old.yaml", "--overwrite", "-s", "frame.samples=100"],
    ],
)
def test_a_refusal_changes_no_file(calibrate, folder, arguments):
    (folder / "old.yaml").write_text("precious")
    before = {path: path.read_bytes() for path in folder.iterdir()}
    assert calibrate("in.npy", "-c", "mine.yaml", *arguments).returncode in (64, 78)
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_bytes_left_over_are_refused_or_reported(calibrate, folder):
    (folder / "in.raw").write_bytes(b"head" + FRAMES.tobytes() + b"trailer")
    arguments = ["in.raw", "-s", "frame={lines: 4, samples: 64}"]
    refused = calibrate(*arguments)
    assert refused.returncode == 78 and "11 bytes are left over" in refused.stderr
    for offset in (["--offset", 4], ["--set", "source.offset=4"]):
        warned = calibrate(*arguments, *offset, "--overwrite")
        assert warned.returncode == 0 and "7 bytes are left over" in warned.stderr
