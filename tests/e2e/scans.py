"""Small scans, and ways to run them, for the tests of outputs."""

import itertools

import numpy as np

from arithmetic import transformed
from output_model import has_clear_segments, samples_of
from protocol import parse_all

FRAME = {"lines": 6, "samples": 512, "format": "i16le"}
GPU_MODES = [
    {"memory": "pinned", "streams": 4, "slices": 3},
    {"memory": "mapped", "streams": 3},
    {"memory": "managed", "streams": 3},
    {"memory": "pinned", "streams": 1},
]


def in_mode(engine, index):
    """On a GPU, successive indices take the memory modes, streams and slices in turn."""
    return engine if engine["backend"] == "cpu" else {**engine, **GPU_MODES[index % len(GPU_MODES)]}


def noise(count, frame=FRAME, seed=0, segments=1, size=None):
    """Frames with no offset, whose bins are all alike in level. No segments nearly tie in them."""
    random = np.random.default_rng(seed)
    shape = (frame["lines"], frame["samples"]) + (2,) * frame["format"].startswith("c")
    dtype, low, high = ("u1", 0, 256) if frame["format"] == "cu8" else ("<i2", -2000, 2000)
    drawn = (random.integers(low, high, shape, dtype) for _ in itertools.count())
    clear = (
        one
        for one in drawn
        if has_clear_segments(transformed(samples_of(one), size=size), segments)
    )
    return np.array(list(itertools.islice(clear, count)))


def names_of(settings):
    return ["default", *settings.get("outputs", {})]


def recorders(settings):
    """A publisher for each output, which writes NAME.bin."""
    return [
        {"url": f"file:{name}.bin", "framing": "native", "output": name}
        for name in names_of(settings)
    ]


def recorded(folder, name):
    with (folder / f"{name}.bin").open("rb") as stream:
        return parse_all(stream)
