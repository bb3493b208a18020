"""Shows the newest frame until the window is closed or the daemon stops: plot_live.py [URL]"""

import contextlib
import sys

import matplotlib.pyplot as plt
import numpy as np

import spectrad


def picture_of(frame: spectrad.Frame) -> np.ndarray:
    """Depth downward, in dB or the output's own counts."""
    values = np.asarray(frame).T
    return values.copy() if frame.header.scale else 20 * np.log10(np.maximum(values, 1e-6))


with spectrad.connect(*sys.argv[1:2], wait=10) as frames, contextlib.suppress(
    spectrad.Disconnected
):
    first = picture_of(frames.receive())
    figure, axes = plt.subplots()
    low, high = np.percentile(first, [50, 99.9])
    image = axes.imshow(first, cmap="gray", vmin=low, vmax=high, aspect="auto")
    axes.set(xlabel="line", ylabel="bin")
    while plt.fignum_exists(figure.number):
        frame = frames.latest()
        image.set_data(picture_of(frame))
        axes.set_title(f"frame {frame.sequence}, processed in {frame.latency.process * 1e3:.2f} ms")
        plt.pause(0.001)
