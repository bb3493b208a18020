"""Every SigMF datatype, four lanes of I/Q, and codes with fewer bits than their words."""

import numpy as np
import pytest

from arithmetic import assert_close

SIGMF = [
    kind + number + order
    for kind in "rc"
    for number in ("u8", "i8", "u16", "i16", "u32", "i32", "f32", "f64")
    for order in ([""] if number[1:] == "8" else ["_le", "_be"])
]


@pytest.fixture
def check(offline, folder, engine):
    def run(stored, values, **frame):
        stored.tofile(folder / "in.raw")
        result = offline(
            frame={"lines": 1, "samples": values.shape[-1], **frame},
            pipeline={**engine, "window": "none", "fft_size": 512},
        )
        assert_close(result[0], np.abs(np.fft.fft(np.atleast_2d(values), 512)))

    return run


@pytest.mark.parametrize("name", SIGMF)
def test_each_sigmf_datatype(check, name):
    number, _, order = name[1:].partition("_")
    dtype = np.dtype(f"{'>' if order == 'be' else '<'}{number[0]}{int(number[1:]) // 8}")
    limits = np.iinfo("i4" if dtype.kind == "f" else dtype)
    stored = np.random.default_rng(1).integers(limits.min, limits.max, 32).astype(dtype)
    values = stored - (limits.max / 2 if name.startswith("cu") else 0.0)
    check(stored, values.astype(float).view(complex) if name[0] == "c" else values, format=name)


def test_four_lanes_are_four_channels(check):
    stored = np.random.default_rng(2).integers(-2000, 2000, (16, 2, 4)).astype("<i2")
    check(stored, (stored[:, 0] + 1j * stored[:, 1]).T, format="ci16le_iiiiqqqq", channels=4)


@pytest.mark.parametrize(
    ("name", "shift", "bits", "words", "values"),
    [
        ("i16le", 0, 14, [0x2000, 0x3FFF, 0x1FFF, 0xC001], [-8192, -1, 8191, 1]),
        ("u16le", 2, 12, [0xFFFF, 0x4007], [4095, 1]),
        ("cu16le", 0, 12, [0xF000, 0x0FFF, 0x1800, 0x07FF], [-2047.5 + 2047.5j, 0.5 - 0.5j]),
    ],
)
def test_only_so_many_bits_count(check, name, shift, bits, words, values):
    check(np.array(words, "<u2"), np.array(values), format=name, shift=shift, bits=bits)
