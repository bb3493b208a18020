"""The sizes of bins, lines and places, and stacks in which each place lies where it belongs."""

import shutil

import numpy as np
import pytest
import tifffile

import spectrad
from arithmetic import assert_close, expected, random_frames
from programs import ROOT, ctl, printed_settings, run, until, write_settings
from protocol import native

FRAMES = random_frames(40)
AXIS = {"span": 3.2, "line_step": 0.01, "place_step": 0.025, "unit": "mm"}


@pytest.fixture
def process(folder):
    """Gives the path of what `process` makes of the frames that have these numbers."""

    def run_process(name, numbers=(0, 1, 2, 3), **sections):
        frames = (native(FRAMES[number % len(FRAMES)], sequence=number) for number in numbers)
        (folder / "in").write_bytes(b"".join(frames))
        settings = write_settings(
            folder, source={"url": "file:in", "framing": "native"}, **sections
        )
        ctl("process", folder / "in", folder / name, "--config", settings, "--overwrite")
        return folder / name

    return run_process


def scale_of(path):
    """A pixel's width and height, and the rest as ImageJ's description has it."""
    with tifffile.TiffFile(path) as stack:
        tags = stack.pages[0].tags
        sizes = [tags[f"{axis}Resolution"].value for axis in "XY"]
        assert tags["ResolutionUnit"].value == 1 and stack.imagej_metadata.pop("ImageJ")
        return [denominator / numerator for numerator, denominator in sizes], stack.imagej_metadata


def assert_holds(pages, numbers):
    """Each page is that of the frame with its number, or NaN for None."""
    assert len(pages) == len(numbers)
    for page, number in zip(pages, numbers):
        if number is None:
            assert np.isnan(page).all()
        else:
            assert_close(page, expected(FRAMES[number % len(FRAMES)]))


@pytest.mark.parametrize(("size", "step"), [(64, 0.05), (256, 0.0125)])
def test_a_span_follows_the_padding(process, size, step):
    sections = {"pipeline": {"fft_size": size}, "output": {"bins": [4, 20]}}
    opened = spectrad.open(process("out.npy", axis={**AXIS, "origin": -1}, **sections))
    assert opened.axis == (step, "mm", 4)
    assert (opened.axis.line_step, opened.axis.place_step) == (0.01, 0.025)
    assert opened.positions == pytest.approx(-1 + step * np.arange(4, 20))


def test_printed_settings_keep_the_span_and_not_its_step(folder):
    settings = write_settings(folder, axis=AXIS)
    (folder / "printed.yaml").write_text(run("spectrad", "--print-config", "-c", settings).stdout)
    printed = printed_settings("-c", folder / "printed.yaml", "--set", "pipeline.fft_size=128")
    assert (printed["axis.span"], printed["axis.step"]) == ("3.2", "0.025")


def test_a_replay_keeps_the_span_and_not_its_step(finish, folder):
    FRAMES[:2].tofile(folder / "in.raw")
    publish = [{"url": "file:spectra.npy", "data": "spectra"}]
    assert finish(source={"url": "file:in.raw"}, publish=publish, axis=AXIS).returncode == 0
    ctl("replay", folder / "spectra.npy", "-o", folder / "out.npy", "-s", "pipeline.fft_size=128")
    assert spectrad.open(folder / "out.npy").axis.step == 0.025


def test_a_span_and_an_origin_override_a_sample_rate(folder):
    frame = {"sample_rate": 64000, "centre_frequency": 1e6}
    for axis, wanted in [
        ({"origin": 5}, ["1000", "5", "Hz"]),
        ({"unit": "kHz"}, ["1", "1000", "kHz"]),
        ({"span": 32}, ["0.5", "0", "bin"]),
    ]:
        printed = printed_settings("-c", write_settings(folder, frame=frame, axis=axis))
        assert [printed[f"axis.{key}"] for key in ("step", "origin", "unit")] == wanted


@pytest.mark.parametrize(
    ("axis", "words"),
    [
        ({"span": 2, "step": 1}, ["axis.span", "axis.step"]),
        ({"span": 0}, ["axis.span"]),
        ({"line_step": -1}, ["axis.line_step"]),
        ({"place_step": "wide"}, ["axis.place_step"]),
    ],
)
def test_a_meaningless_axis_is_refused(finish, axis, words):
    result = finish(axis=axis)
    assert result.returncode == 78 and all(word in result.stderr for word in words)


def test_a_chart_has_its_rows_in_the_unit(process, folder):
    process("out.npy", [0], frame={"sample_rate": 1000}, axis=AXIS)
    result = ctl("process", folder / "in", folder / "out.png", "-c", folder / "settings.yaml")
    assert "mm across, mm upward" in result.stderr


IN_MM = {"unit": "mm", "yunit": "mm", "zunit": "mm"}


@pytest.mark.parametrize(
    ("sections", "sizes", "description"),
    [
        ({}, [0.01, 0.05], {**IN_MM, "spacing": 0.025}),
        (
            {"output": {"average": 2, "bins": [8, 32]}, "axis": {**AXIS, "origin": 0.1}},
            [0.02, 0.05],
            {**IN_MM, "spacing": 0.025, "yorigin": -10},
        ),
        ({"scan": {"repeats": 2, "places": 2}}, [0.01, 0.05], {**IN_MM, "spacing": 0.0125}),
        (
            {"scan": {"repeats": 2, "places": 2}, "output": {"repeats": "mean"}},
            [0.01, 0.05],
            {**IN_MM, "spacing": 0.025},
        ),
        (
            {"scan": {"places": 2}, "output": {"project": "max", "average": 2}},
            [0.02, 0.025],
            {**IN_MM, "zunit": "pixel"},
        ),
        ({"frame": {"samples": 32, "channels": 2}}, [0.01, 0.1], {**IN_MM, "spacing": 0.025}),
        (
            {"axis": {"step": 4, "unit": "µm"}},
            [1, 4],
            {"unit": "pixel", "yunit": r"\u00b5m", "zunit": "pixel"},
        ),
        (
            {"axis": {"step": 1e-20, "line_step": 2, "unit": "a\nimages=9"}},
            [2, 1],
            {"yunit": "pixel", "zunit": "pixel"},
        ),
    ],
)
def test_a_stack_has_its_sizes(process, sections, sizes, description):
    path = process("out.tif", **{"axis": AXIS, **sections})
    assert scale_of(path) == (pytest.approx(sizes, rel=1e-6), description)


def test_a_stack_with_no_axis_claims_no_sizes(process):
    with tifffile.TiffFile(process("out.tif")) as stack:
        assert not stack.is_imagej and "XResolution" not in stack.pages[0].tags


@pytest.mark.parametrize("count", [1, 2, 3])
@pytest.mark.parametrize("output", [{}, {"type": "u8", "bins": [1, 4], "average": 4}])
def test_tifffile_reads_a_short_stack_whole(process, count, output):
    sections = {"axis": AXIS, "output": {"scale": "db", "range": [60, 120], **output}}
    path = process("out.tif", range(count), **sections)
    results = np.load(process("out.npy", range(count), **sections))
    assert np.array_equal(tifffile.imread(path).ravel(), results.swapaxes(1, 2).ravel())
    assert np.array_equal(spectrad.open(path), results)


_ = None
LOSSES = {
    "inside": ({"places": 4}, [0, 2, 3, 4, 7], [0, _, 2, 3, 4, _, _, 7]),
    "at both ends": ({"places": 4}, [1, 2, 5, 6], [_, 1, 2, _, _, 5, 6]),
    "a whole volume": ({"places": 2}, [0, 1, 4, 5], [0, 1, 4, 5]),
    "a wild number": ({"places": 3}, [0, 3 * 2**50 + 1], [0, _, _, _, 3 * 2**50 + 1]),
    "a new count": ({"places": 4}, [0, 1, 2, 0, 1, 3, 0], [0, 1, 2, _, 0, 1, _, 3, 0]),
    "late": ({"places": 4}, [1, 0, 2, 5, 3, 4, 7, 6], list(range(8))),
    "twice": ({"places": 3}, [0, 1, 1, 2, 2, 3], [0, 1, 2, 3]),
    "repeats": ({"places": 2, "repeats": 3}, [1, 2, 3, 5, 8], [_, 1, 2, 3, _, 5, _, _, 8]),
    "an offset": ({"places": 2, "repeats": 2, "offset": 1}, [0, 2, 3], [_, 0, _, 2, 3]),
    "before the scan": ({"places": 2, "offset": -2}, [0, 1, 2, 3, 5], [2, 3, _, 5]),
}


@pytest.mark.parametrize(("scan", "numbers", "pages"), LOSSES.values(), ids=LOSSES)
def test_each_place_lies_where_it_belongs(process, scan, numbers, pages):
    path = process("out.tif", numbers, scan=scan)
    stack = spectrad.open(path)
    assert_holds(tifffile.imread(path).swapaxes(1, 2), pages)
    repeats = scan.get("repeats", 1)
    size = scan["places"] * repeats
    assert list(stack.table["lost"]) == [number is None for number in pages]
    assert list(stack.table["sequence"]) == [number or 0 for number in pages]
    assert list(stack.table["place"]) == [page % size // repeats for page in range(len(pages))]

    for opened in (stack, spectrad.open(process("out.npy", numbers, scan=scan))):
        volumes = [opened.volume(n) for n in range(len(opened.volume_numbers))]
        assert_holds(np.concatenate(volumes), pages + [None] * (-len(pages) % size))


def test_a_place_that_lacks_a_repeat_is_zero_in_integers(process):
    sections = {
        "scan": {"places": 3, "repeats": 2},
        "output": {"repeats": "mean", "type": "u16", "scale": "db", "range": [0, 140]},
    }
    stack, array = (
        spectrad.open(process(name, [6, 7, 8, 10, 11], **sections)) for name in ("a.tif", "a.npy")
    )
    assert len(array) == 2 and "lost" not in array.table.dtype.names
    assert np.array_equal(stack, [array[0], 0 * array[0], array[1]]) and array[0].all()
    assert array.volume(-1).dtype == np.uint16 and np.array_equal(array.volume(0), stack)
    assert array.volume_numbers == stack.volume_numbers == [1]
    with pytest.raises(IndexError, match="1 volumes"):
        array.volume(1)


def test_only_a_daemons_stack_of_every_cross_section_is_filled(finish, process, folder):
    process("first.npy", [0, 2, 3, 5])
    publish = [
        {"url": "file:all.tif"},
        {"url": "file:some.tif", "every": 2},
        {"url": "file:above.tif", "output": "above"},
        {"url": "file:bare", "side_files": False},
        {"url": "file:spectra.npy", "data": "spectra"},
    ]
    sections = {"scan": {"places": 3}, "outputs": {"above": {"project": "max"}}, "axis": AXIS}
    result = finish(source={"url": "file:in", "framing": "native"}, publish=publish, **sections)
    assert result.returncode == 0 and "2 blank pages" in result.stderr, result.stderr
    assert_holds(spectrad.open(folder / "all.tif"), [0, None, 2, 3, None, 5])
    assert_holds(spectrad.open(folder / "some.tif"), [0, 3])
    assert [scale_of(folder / f"{n}.tif")[1]["spacing"] for n in ("all", "some")] == [0.025, 0.05]
    assert_holds(spectrad.open(folder / "bare").volume(1), [3, None, 5])
    spectra = spectrad.open(folder / "spectra.npy").volume(1)
    assert np.array_equal(spectra, [FRAMES[3], 0 * FRAMES[4], FRAMES[5]])
    for name, complaint in [("above.tif", "projected"), ("first.npy", "scan.places")]:
        with pytest.raises(ValueError, match=complaint):
            spectrad.open(folder / name).volume(0)


def test_a_stack_rotates_between_volumes(finish, process, folder):
    process("first.npy", [0, 1, 4, 5, 6])
    publish = [{"url": "file:{time}.tif", "rotate": 1}]
    source = {"url": "file:in", "framing": "native"}
    assert finish(source=source, publish=publish, scan={"places": 3}).returncode == 0
    files = sorted(folder.glob("*.tif"))
    assert len(files) == 3
    for path, pages in zip(files, [[0, 1, None], [None, 4, 5], [6]]):
        assert_holds(spectrad.open(path), pages)


def test_keep_free_sees_each_blank_page(start, folder):
    frame = random_frames(1, 256, 1024)[0]
    keep_free = shutil.disk_usage(folder).free - (128 << 20)
    daemon = start(
        frame={"lines": 256, "samples": 1024},
        scan={"places": 4000},
        publish=[{"url": "file:out.tif", "keep_free": keep_free}],
    )
    daemon.expected_code = 70
    daemon.sender().send_frame(frame, sequence=3999)
    until(lambda: daemon.metric("recording_failed") == 1)
    assert "keep_free" in daemon.log
    assert sum(path.stat().st_size for path in folder.glob("out*.tif")) < 2 << 30


def test_the_stack_of_an_earlier_release_has_volumes():
    stack = spectrad.open(ROOT / "tests/releases/stored/cbf75cb/volume.tif")
    assert "places" not in stack.layout and stack.volume_numbers == [0, 1]
    assert np.array_equal(stack.volume(1), stack[4:])
