"""A background's file with a column for each channel."""

import numpy as np
import pytest

from array_files import save_hdf5, save_mat, save_mat_73

RANDOM = np.random.default_rng(0)
SAMPLES = 32
DARK = RANDOM.integers(1000, 4000, (SAMPLES, 3))  # sample, channel
LINES = RANDOM.integers(0, 4096, (4, SAMPLES, 3)).astype("<u2")  # line, sample, channel
INDEX = np.arange(SAMPLES)
WAVELENGTHS = 800.25 + 3.5 * INDEX


def as_text(*before, **options):
    return lambda path, dark: np.savetxt(path, np.column_stack([*before, dark]), "%g", **options)


@pytest.fixture
def settings(folder):
    """Stores so many channels of LINES, and gives the settings that read them."""

    def with_background(file, channels, **frame):
        LINES[..., :channels].tofile(folder / "in.raw")
        return {
            "frame": {"samples": SAMPLES, "channels": channels, **frame},
            "source": {"url": "file:in.raw"},
            "pipeline": {"background": {"file": file}, "window": "none"},
        }

    return with_background


def assert_subtracted(result, lines, dark):
    spectra = np.abs(np.fft.fft(lines - dark, axis=1)).transpose(2, 0, 1)
    assert np.allclose(result, spectra.reshape(result.shape), rtol=1e-4, atol=0.1)


@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("plain.txt", as_text()),
        ("headed.csv", as_text(delimiter=",", header="left,right", comments="")),
        ("indexed.csv", as_text(INDEX, delimiter=",")),
        ("from_one.txt", as_text(INDEX + 1, delimiter=";", header="pixel;a;b")),
        ("columns.npy", np.save),
        ("rows.npy", lambda path, dark: np.save(path, dark.T.copy())),
        ("fortran.npy", lambda path, dark: np.save(path, np.asfortranarray(dark))),
        ("columns.h5", save_hdf5),
        ("columns.mat", lambda path, dark: save_mat(path, dark.T)),
        ("rows.mat", save_mat),
        ("new.mat", save_mat_73),
    ],
)
def test_each_channel_loses_its_own_column(offline, settings, folder, name, save):
    save(folder / name, DARK[:, :2].astype(float))
    assert_subtracted(offline(**settings(name, 2)), LINES[..., :2], DARK[:, :2])


@pytest.mark.parametrize("rows", [slice(None), slice(8, 24)])
@pytest.mark.parametrize("channel", ["all", 2])
def test_kept_samples_and_channels_choose_their_values(offline, settings, folder, rows, channel):
    np.savetxt(folder / "dark.txt", DARK[rows])
    result = offline(**settings("dark.txt", 3, channel=channel, keep_samples=[8, 24]))
    kept = slice(None) if channel == "all" else [channel]
    assert_subtracted(result, LINES[:, 8:24, kept], DARK[8:24, kept])


def test_the_columns_are_real_under_iq(offline, settings, folder):
    np.savetxt(folder / "dark.txt", DARK)
    given = settings("dark.txt", 3, format="cf32le")
    lines = LINES + 1j * LINES[::-1]
    lines.astype("<c8").tofile(folder / "in.raw")
    assert_subtracted(offline(**given), lines, DARK)


@pytest.mark.parametrize("before", [[], [INDEX]])
def test_one_column_serves_every_channel(offline, settings, folder, before):
    as_text(*before)(folder / "dark.txt", DARK[:, 0])
    assert_subtracted(offline(**settings("dark.txt", 2)), LINES[..., :2], DARK[:, :1])


@pytest.mark.parametrize(("column", "columns"), [(["c", 1], [2, 0]), ("b", [1])])
def test_columns_may_be_named(offline, settings, folder, column, columns):
    as_text(WAVELENGTHS, header="nm a b c")(folder / "dark.txt", DARK)
    result = offline(**settings({"path": "dark.txt", "column": column}, 2))
    assert_subtracted(result, LINES[..., :2], DARK[:, columns])


@pytest.mark.parametrize(
    ("name", "save", "dark", "causes"),
    [
        ("a.txt", as_text(), DARK, ["several columns", "the 2 in frame.channels"]),
        ("a.txt", as_text(WAVELENGTHS), DARK[:, 0], ["column 0 only rises", "column: 1"]),
        ("a.txt", as_text(INDEX, WAVELENGTHS[::-1]), DARK[:, 0], ["column 1 only rises or falls"]),
        ("a.txt", as_text(delimiter=","), DARK[:, :2], ["decimal comma", "header such as a,b"]),
        ("a.txt", as_text(), DARK[:, :2].T, ["2 rows", "a column for each channel"]),
        ("a.txt", as_text(), DARK[1:, :2], ["31 values", "frame.samples is 32"]),
        ("a.txt", as_text(DARK[:, 0]), np.where(INDEX == 4, np.nan, 1), ["line 5", "NaN"]),
        ("a.npy", np.save, DARK, ["(32, 3)", "the 2 in frame.channels"]),
        ("a.npy", np.save, DARK[1:, :2], ["31 values for each channel"]),
    ],
)
def test_a_doubtful_table_is_refused(finish, settings, folder, name, save, dark, causes):
    save(folder / name, dark)
    result = finish("--check", **settings(name, 2))
    assert result.returncode == 78
    assert all(cause in result.stderr for cause in causes), result.stderr


def test_a_square_array_is_refused(finish, settings, folder):
    np.save(folder / "dark.npy", DARK[:3])
    result = finish("--check", **settings("dark.npy", 3, keep_samples=[0, 3]))
    assert result.returncode == 78 and "either axis" in result.stderr


@pytest.mark.parametrize(("channels", "cause"), [(3, "frame.channels is 3"), (1, "a heading")])
def test_a_list_has_a_column_for_each_channel(finish, settings, folder, channels, cause):
    np.savetxt(folder / "dark.txt", DARK)
    result = finish("--check", **settings({"path": "dark.txt", "column": [0, 1]}, channels))
    assert result.returncode == 78 and cause in result.stderr
