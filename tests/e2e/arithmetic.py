"""What the daemon should compute, in float64."""

import numpy as np
import scipy.signal


def random_frames(count, lines=4, samples=64, seed=0):
    return np.random.default_rng(seed).integers(0, 65536, (count, lines, samples), dtype="<u2")


def expected(frame, window="hann"):
    return np.abs(np.fft.fft(frame * scipy.signal.get_window(window, frame.shape[-1])))


def assert_close(result, reference, bound=1e-6):
    assert result.shape == reference.shape
    assert np.linalg.norm(result - reference) < bound * np.linalg.norm(reference)


def assert_exact(result, frame):
    """The result is this frame's, under the default settings."""
    assert_close(result, expected(frame))
