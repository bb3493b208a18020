"""From volumes to en-face pictures: a measured one, the simulator's, and the manual's way."""

import numpy as np

from arithmetic import transformed
from output_model import Model


def test_a_measured_volume_shows_part_of_a_dark_ring(offline, folder, engine, measured):
    volume = np.load(measured / "oct/volume.npy")
    background = volume.mean(axis=(0, 1))
    np.save(folder / "background.npy", background)
    settings = {
        "frame": {"lines": 56, "samples": 1024},
        "pipeline": {**engine, "background": {"file": "background.npy"}},
        "scan": {"places": 16},
        "output": {"bins": [20, 300], "project": "mean"},
    }
    [picture] = offline(source={"url": f"file:{measured}/oct/volume.npy"}, **settings)
    model = Model(settings, transform=lambda frame: transformed(frame, background=background))
    model.check(picture, model.results(volume)[15])

    # The ring lies in the first places, and ends short of the left side.
    dark = picture < 0.55 * np.median(picture)
    assert dark[:8].any(axis=1).all() and dark.sum() > 100
    assert not dark[11:].any() and not dark[:, :3].any()
