"""Any .npy as a source, patterns of files, trailers, and sizes that do not fit."""

import os
import struct
import subprocess

import numpy as np
import pytest

from arithmetic import assert_exact, random_frames
from programs import ctl, run, values_by_key
from protocol import native, parse_all

FRAMES = random_frames(6)
CODES = FRAMES % 100  # Every type of number holds these codes exactly.
FROM_FILE = {"lines": None, "samples": None}
IN_NPY = {"url": "file:in.npy"}
PATTERN = {"url": "file:scan_*.bin"}


def write_npy(path, values, descr, shape, version=1):
    text = f"{{'descr': {descr!r}, 'fortran_order': False, 'shape': {shape}, }}\n".encode()
    length = struct.pack("<H" if version == 1 else "<I", len(text))
    path.write_bytes(b"\x93NUMPY" + bytes([version, 0]) + length + text + values.tobytes())


def frame_in_effect(finish, **frame):
    result = finish("--check", "--print-config", source=IN_NPY, frame={**FROM_FILE, **frame})
    assert result.returncode == 0, result.stderr
    values = values_by_key(result.stdout)
    return int(values["frame.lines"]), int(values["frame.samples"]), values["frame.format"]


@pytest.mark.parametrize("order", ["<", ">"])
# A long double is the host's own, and an emulated daemon's differs from NumPy's.
@pytest.mark.parametrize("codes", ["bBhHiIlLefdFD", pytest.param("gG", marks=pytest.mark.native)])
def test_every_type_of_number_is_read(offline, folder, order, codes):
    for number, code in enumerate(codes):
        dtype = np.dtype(code).newbyteorder(order)
        values = {"u": CODES, "c": CODES / 4 - 1j * CODES[::-1]}.get(dtype.kind, CODES - 50.0)
        layout = "CF"[(number + (order == ">")) % 2]
        np.save(folder / "in.npy", values.astype(dtype, order=layout))
        assert_exact(offline(source=IN_NPY, frame=FROM_FILE), values)


@pytest.mark.parametrize(
    ("shape", "order", "frames"),
    [
        ((2, 3, 4, 64), "F", (6, 4, 64)),
        ((1, 6, 4, 64, 1), "C", (6, 4, 64)),
        ((24, 64, 1), "F", (1, 24, 64)),
        ((1536,), "C", (1, 1, 1536)),
    ],
)
def test_the_last_two_axes_are_the_frame(offline, folder, shape, order, frames):
    np.save(folder / "in.npy", FRAMES.reshape(shape).copy(order))
    assert_exact(offline(source=IN_NPY, frame=FROM_FILE), FRAMES.reshape(frames))


@pytest.mark.parametrize(
    ("descr", "shape", "version"),
    [("uint16", "(6, 4, 64)", 1), ("<u2", "(6L, 4L, 64L)", 2), ("H", "(6,4,64,)", 3)],
)
def test_headers_of_other_writers(offline, folder, descr, shape, version):
    write_npy(folder / "in.npy", FRAMES, descr, shape, version)
    assert_exact(offline(source=IN_NPY, frame=FROM_FILE), FRAMES)


@pytest.mark.parametrize(
    ("dtype", "shape", "given", "expected"),
    [
        ("<u2", (1001, 2048), {}, (1001, 2048, "u16le")),
        ("<u2", (16384, 2048), {}, (16384, 2048, "u16le")),  # 64 MiB
        ("<u2", (17000, 2048), {}, (1000, 2048, "u16le")),
        ("|u1", (1_001_000, 2), {}, (1000, 2, "u8")),
        ("<u2", (999, 2048), {}, (999, 2048, "u16le")),
        ("<f8", (1001, 8), {"samples": 8}, (1001, 8, "f32le")),
        ("<f8", (12, 8), {"lines": 4}, (4, 8, "f32le")),
        ("<c16", (100,), {"samples": 8}, (12, 8, "cf32le")),
        ("<i4", (2, 3, 8), {"channels": 2}, (3, 4, "i32le")),
        ("<u2", (2, 3, 10), {"line_footer": 4}, (3, 8, "u16le")),
        ("<i2", (2, 3, 8, 2), {"format": "ci16le"}, (3, 8, "ci16le")),
        ("<f8", (2, 3, 8, 2), {"format": "cf32le"}, (3, 8, "cf32le")),
        ("|u1", (2, 3, 10), {"format": "mono10p"}, (3, 8, "mono10p")),
    ],
)
def test_the_file_gives_what_is_left_out(finish, folder, dtype, shape, given, expected):
    np.save(folder / "in.npy", np.zeros(shape, dtype))
    assert frame_in_effect(finish, **given) == expected


@pytest.mark.parametrize(
    ("dtype", "shape", "given", "complaint"),
    [
        ("<f8", (2, 3, 8), {"format": "u16le"}, "frame.format is u16le; that type is read as f32"),
        ("<u2", (2, 3, 8), {"format": "f32le"}, "frame.format is f32le; that type is read as u16"),
        ("<u2", (2, 6, 8), {"lines": 3}, "frame.lines is 3, not 6"),
        ("<u2", (2, 3, 8), {"samples": 4}, "frame.samples (4) asks for rows of 4"),
        ("<u2", (2, 3, 8), {"channels": 3}, "frame.channels (3)"),
        ("<f8", (2, 3, 8), {"line_footer": 8}, "frame.line_footer need a type"),
        ("<u2", (2, 3, 8), {"header": 16}, "with frame.header"),
        ("<i2", (3, 8, 2), {"samples": 8}, "If the last axis is I and Q"),
        ("<u2", (2, 70000), {}, "(2, 70000), which gives 70000; expected 2 to 65536"),
        ("<u2", (0, 3, 8), {}, "it has 0 bytes"),
        ("<u2", (), {}, "needs an axis"),
        ("?", (2, 3, 8), {}, "expected integers, floats or complex numbers"),
        ("u2,u2", (2, 3, 8), {}, "not that of a plain array"),
    ],
)
def test_what_contradicts_the_file_is_refused(finish, folder, dtype, shape, given, complaint):
    np.save(folder / "in.npy", np.zeros(shape, dtype))
    result = finish("--check", source=IN_NPY, frame={**FROM_FILE, **given})
    assert result.returncode == 78 and "in.npy" in result.stderr and complaint in result.stderr


def test_pairs_with_no_format_are_warned_of(finish, folder):
    np.save(folder / "in.npy", np.zeros((3, 8, 2), "<i2"))
    result = finish("--check", source=IN_NPY, frame=FROM_FILE)
    assert result.returncode == 0 and "last axis is I and Q" in result.stderr


def test_a_reload_compares_the_frame_that_the_file_gives(start, folder):
    np.save(folder / "in.npy", FRAMES)
    daemon = start(source=IN_NPY, frame=FROM_FILE, control="unix:control")
    daemon.expected_code = 143
    ctl("reload", "-c", daemon.settings)
    np.save(folder / "in.npy", FRAMES[:, :3])
    assert "frame.lines (4 to 3)" in run("spectractl", "reload", "-c", daemon.settings).stderr


@pytest.mark.parametrize(
    ("frame", "frame_bytes", "dtype", "shape"),
    [
        ({"format": "i8", "channels": 2}, 512, "|i1", (4, 128)),
        ({"format": "ci16be"}, 1024, ">i2", (4, 64, 2)),
        ({"format": "ci16le_iiqq"}, 1024, "<i2", (4, 128)),
        ({"format": "cf32le"}, 2048, "<c8", (4, 64)),
        ({"format": "mono10p", "line_header": 3}, 332, "|u1", (4, 83)),
        ({"line_footer": 16}, 576, "<u2", (4, 72)),
        ({"line_footer": 3}, 524, "|u1", (4, 131)),
        ({"header": 6, "line_footer": 2}, 526, "<u2", (263,)),
        ({"footer": 5}, 517, "|u1", (517,)),
    ],
)
def test_spectra_of_any_layout_are_recorded_and_replayed(
    finish, offline, folder, frame, frame_bytes, dtype, shape
):
    data = np.random.default_rng(0).integers(0, 64, 3 * frame_bytes, "u1").tobytes()
    (folder / "in.raw").write_bytes(data)
    publish = [{"url": "file:in.npy", "data": "spectra"}, {"url": "file:first.npy"}]
    result = finish(source={"url": "file:in.raw"}, frame=frame, publish=publish)
    assert result.returncode == 0, result.stderr
    recorded = np.load(folder / "in.npy")
    assert (recorded.dtype.str, recorded.shape, recorded.tobytes()) == (dtype, (3, *shape), data)
    assert np.array_equal(offline(source=IN_NPY, frame=frame), np.load(folder / "first.npy"))


def test_send_reads_the_same_files(start, folder):
    for number in (9, 10):
        np.save(folder / f"{number}.npy", np.asfortranarray(FRAMES[number - 9], "f8"))
    daemon = start(frame={"format": "f32le"})
    client = daemon.client()
    sent = ctl("send", daemon.url("source.url"), "--file", folder / "*.npy")
    assert "frame.samples: 64 and frame.format: f32le" in sent.stderr
    assert_exact(np.array([client.receive()[1] for _ in range(2)]), FRAMES[:2])


def test_send_keeps_the_defaults_of_the_daemons_own_settings(start, folder):
    np.save(folder / "in.npy", FRAMES.astype("f4"))
    result = run("spectractl", "send", "-c", start().settings, "--file", folder / "in.npy")
    assert result.returncode == 78 and "frame.format is u16le" in result.stderr


def sequences(finish, folder, **sections):
    result = finish(publish=[{"url": "file:out.spct", "overwrite": True}], **sections)
    assert result.returncode == 0, result.stderr
    with (folder / "out.spct").open("rb") as stream:
        headers, results = zip(*parse_all(stream))
    return [header.sequence for header in headers], np.array(results)


def test_files_come_in_natural_order_and_none_shifts_the_next(finish, folder):
    run_folder = folder / "run [1]"
    (run_folder / "scan_3.bin").mkdir(parents=True)
    contents = {
        "2": FRAMES[:2].tobytes() + b"odd",
        "9": FRAMES[2].tobytes()[:100],
        "10": FRAMES[3].tobytes(),
        "100": FRAMES[4].tobytes(),
    }
    for name, content in contents.items():
        (run_folder / f"scan_{name}.bin").write_bytes(b"head!" + content)
    source = {"url": "file:run [1]/scan_*.bin", "offset": 5}
    numbers, results = sequences(finish, folder, source=source)
    assert numbers == [0, 1, 3, 4]
    assert_exact(results, FRAMES[numbers])
    warning = finish("--check", source=source).stderr
    assert "scan_2.bin: 3 bytes are left over" in warning and "2 of the 4 files" in warning


def test_a_file_that_has_a_patterns_exact_name_is_taken_alone(offline, folder):
    FRAMES[0].tofile(folder / "scan_1.bin")
    FRAMES[1].tofile(folder / "scan_*.bin")
    assert_exact(offline(source=PATTERN), FRAMES[1:2])


def test_a_loop_goes_through_every_file_until_frames(finish, folder):
    FRAMES[:2].tofile(folder / "scan_1.bin")
    FRAMES[2].tofile(folder / "scan_2.bin")
    numbers, results = sequences(finish, folder, source={**PATTERN, "loop": True, "frames": 7})
    assert numbers == list(range(7))
    assert_exact(results, FRAMES[np.arange(7) % 3])


def test_native_files_keep_their_numbers_while_those_rise(finish, folder):
    for name, numbers in enumerate([(5, 6), (8,), (0, 1)]):
        content = b"".join(native(FRAMES[0], sequence=number) for number in numbers)
        (folder / f"scan_{name}.bin").write_bytes(content)
    source = {**PATTERN, "framing": "native"}
    assert sequences(finish, folder, source=source)[0] == [5, 6, 8, 9, 10]
    assert sequences(finish, folder, source=source, scan={"repeats": 4})[0] == [5, 6, 8, 12, 13]


def test_a_pattern_is_refused_before_any_frame(finish, folder):
    def refusal(url, publish=()):
        result = finish(source={"url": url}, publish=publish)
        assert result.returncode == 78
        return result.stderr

    assert "no file matches" in refusal("file:*.npy")
    np.save(folder / "1.npy", FRAMES)
    np.save(folder / "2.npy", FRAMES.astype("i2"))
    assert "2.npy: it holds '<i2'" in refusal("file:*.npy")
    np.save(folder / "2.npy", FRAMES)
    assert "source's own file" in refusal("file:*.npy", [{"url": "file:2.npy", "overwrite": True}])


def test_frames_stops_before_a_trailer(finish, offline, folder):
    (folder / "in.raw").write_bytes(FRAMES.tobytes() + bytes(700))
    source = {"url": "file:in.raw", "frames": 6}
    assert_exact(offline(source=source), FRAMES)
    assert "left over" not in finish("--check", source=source).stderr
    result = finish("--check", source={"frames": 6})
    assert result.returncode == 78 and "source.frames" in result.stderr
    assert "source.url" in result.stderr


@pytest.mark.parametrize(
    ("size", "suggestion"),
    [
        (7 * 512 + 100, "source.offset: 100"),
        (7 * 5 * 128, "frame.lines: 5"),
        (7 * 4 * 2 * 61, "frame.samples: 61"),
        (7 * (512 + 11), "frame.footer): 11"),
        (7 * 4 * (128 + 3), "frame.line_header): 3"),
    ],
)
def test_check_suggests_what_would_fit(finish, folder, size, suggestion):
    (folder / "in.raw").write_bytes(bytes(size))
    result = finish("--check", source={"url": "file:in.raw"})
    assert result.returncode == 78 and f"source.url: {folder}/in.raw" in result.stderr
    assert suggestion in result.stderr


def test_unlikely_layouts_are_not_suggested(finish, folder):
    # This size would also fit 101 samples a line, or a header of 74 bytes on each line.
    (folder / "in.raw").write_bytes(bytes(512 + 296))
    refusal = finish("--check", source={"url": "file:in.raw"}).stderr
    assert "source.offset: 296" in refusal and "would fit" not in refusal


@pytest.mark.parametrize("keys", [{}, {"loop": True}])
def test_a_size_that_does_not_fit_is_refused(finish, folder, keys):
    (folder / "in.raw").write_bytes(b"head!" + FRAMES.tobytes())
    result = finish(source={"url": "file:in.raw", **keys}, publish=[{"url": "file:out.npy"}])
    assert result.returncode == 78 and not (folder / "out.npy").exists()
    assert all(part in result.stderr for part in ("left over", "offset: 5", "source.frames"))


def test_every_reader_refuses_a_size_that_does_not_fit_and_names_its_own_remedy(
    start, finish, folder
):
    path = folder / "in.raw"
    path.write_bytes(b"head!" + FRAMES.tobytes())
    daemon = start()
    send = ["send", daemon.url("source.url"), "-c", daemon.settings, "--file", path]
    for command in (send, ["calibrate", "-c", daemon.settings, path]):
        result = run("spectractl", *command, cwd=folder)
        assert result.returncode == 78 and "--offset: 5" in result.stderr, result.stderr
    calibrate = ["calibrate", "--background-only", "-c", daemon.settings, path, "--frames", 6]
    assert run("spectractl", *calibrate, cwd=folder).returncode == 0
    assert "sent 6 frames" in ctl(*send, "--offset", 5).stdout
    result = finish("--check", pipeline={"background": {"recording": "in.raw"}})
    assert result.returncode == 78 and "background.recording.offset: 5" in result.stderr


def test_only_a_whole_file_vouches_for_the_others(finish, offline, folder):
    for number in (1, 2):
        (folder / f"scan_{number}.bin").write_bytes(FRAMES[number].tobytes() + b"odd")
    (folder / "scan_3.bin").touch()
    assert finish("--check", source=PATTERN).returncode == 78
    FRAMES[3].tofile(folder / "scan_3.bin")
    assert_exact(offline(source=PATTERN), FRAMES[1:4])


def test_side_files_vouch_for_a_raw_file_or_refuse_its_misreading(finish, offline, folder):
    FRAMES.tofile(folder / "in.raw")
    publish = [{"url": "file:copy", "data": "spectra", "framing": "raw"}]
    publish.append({"url": "file:results", "framing": "raw"})
    assert finish(source={"url": "file:in.raw"}, publish=publish).returncode == 0
    for name, frame, complaint in [
        ("copy", {"format": "i16le"}, "'u16le', but frame.format is i16le"),
        ("copy", {"lines": 8, "samples": 32}, "frames are 4 x 64"),
        ("results", {"format": "i32le"}, "results of '<f4'"),
    ]:
        result = finish("--check", source={"url": f"file:{name}"}, frame=frame)
        assert result.returncode == 78 and f"{name}.json says" in result.stderr
        assert complaint in result.stderr
    os.truncate(folder / "copy", 5 * 512 + 100)
    assert_exact(offline(source={"url": "file:copy"}), FRAMES[:5])


@pytest.mark.parametrize(
    ("start_of_file", "kind"),
    [
        (b"PK\3\4", "ZIP"),
        (b"II*\0", "TIFF"),
        (b"\x89HDF", "HDF5"),
        (bytes(257) + b"ustar", "tar"),
        ((299792458).to_bytes(4, "big"), "octproz"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_container_is_not_read_as_samples(finish, folder, start_of_file, kind):
    FRAMES.tofile(folder / "scan_1.bin")
    (folder / "scan_2.bin").write_bytes(start_of_file + FRAMES.tobytes()[len(start_of_file) :])
    result = finish("--check", source=PATTERN)
    assert result.returncode == 78 and "scan_2.bin" in result.stderr and kind in result.stderr
    assert finish("--check", source={**PATTERN, "offset": 512}).stderr == ""
    assert finish("--check", source=PATTERN, frame={"header": 256}).stderr == ""
    result = piped(finish, folder / "scan_2.bin")
    assert result.returncode == 70 and kind in result.stderr


def piped(finish, path, **keys):
    publish = [{"url": "file:piped.npy", "overwrite": True}]
    with subprocess.Popen(["cat", path], stdout=subprocess.PIPE) as cat:
        source = {"url": "file:/dev/stdin", **keys}
        return finish(source=source, publish=publish, process={"stdin": cat.stdout})


def test_a_pipe_that_ends_in_mid_frame_says_so(finish, folder):
    (folder / "in.raw").write_bytes(FRAMES.tobytes() + bytes(77))
    result = piped(finish, folder / "in.raw")
    assert result.returncode == 0 and "77 bytes are left over" in result.stderr
    assert_exact(np.load(folder / "piped.npy"), FRAMES)


def test_native_headers_of_another_format_are_refused(finish, folder):
    FRAMES.tofile(folder / "in.raw")
    publish = [{"url": "file:signed", "data": "spectra"}]
    finish(source={"url": "file:in.raw"}, frame={"format": "i16le"}, publish=publish)
    result = finish(source={"url": "file:signed", "framing": "native"}, frame={"format": "u16le"})
    assert result.returncode == 78 and "i16le" in result.stderr and "frame.format" in result.stderr
    assert piped(finish, folder / "signed", framing="native").returncode == 70

    (folder / "mixed").write_bytes(native(FRAMES[0]) + (folder / "signed").read_bytes())
    publish = [{"url": "file:out.npy"}]
    result = finish(source={"url": "file:mixed", "framing": "native"}, publish=publish)
    assert result.returncode == 70 and "after 1 frames" in result.stderr
    assert_exact(np.load(folder / "out.npy"), FRAMES[:1])


def test_no_line_of_an_array_is_lost_unasked(finish, offline, folder):
    lines = random_frames(1, lines=1999)
    np.save(folder / "1.npy", lines[0])
    assert_exact(offline(source={"url": "file:1.npy"}, frame={"lines": None}), lines)
    np.save(folder / "0.npy", lines[0, :1000])
    np.save(folder / "large.npy", np.zeros((16385, 2048), "u2"))
    for name, count in [("?.npy", 999), ("large.npy", 385)]:
        result = finish("--check", source={"url": f"file:{name}"}, frame=FROM_FILE)
        assert result.returncode == 78 and f"{count} lines are left over" in result.stderr
        assert "frame.lines" in result.stderr
    result = finish("--check", source={"url": "file:1.npy"}, frame={"lines": 1000})
    assert result.returncode == 0 and "999 lines are left over" in result.stderr


def test_numbers_in_names_count_by_their_values(offline, folder):
    names = ["0", "002", "9", "010", "11", "0100"]
    for name, frame in zip(names, FRAMES):
        frame.tofile(folder / f"scan_{name}.bin")
    assert_exact(offline(source=PATTERN), FRAMES)


@pytest.mark.parametrize(
    ("name", "size", "kept"), [("1", 512, 1), ("1", 700, 1), ("2", 512, 3), ("2", None, 3)]
)
def test_a_file_that_shrinks_is_a_fault(start, folder, name, size, kept):
    FRAMES[:3].tofile(folder / "scan_1.bin")
    FRAMES[3:].tofile(folder / "scan_2.bin")
    daemon = start(source=PATTERN)
    path = folder / f"scan_{name}.bin"
    path.unlink() if size is None else os.truncate(path, size)
    assert_exact(np.array([result for _, result in daemon.client().receive_all()]), FRAMES[:kept])
    daemon.wait(70)
    assert path.name in daemon.log


@pytest.mark.parametrize(("bits", "cut"), [(16, 1), (16, 3), (32, 3), (32, 5)])
def test_a_counter_wraps_in_and_between_files_and_in_a_loop(finish, folder, bits, cut):
    """Each place has three repeats. The second is cut by the wrap, which skips 0."""
    frames = random_frames(9)
    numbers = [*range(2**bits - 4, 2**bits), *range(1, 6)]
    framed = [native(frame, sequence=number) for frame, number in zip(frames, numbers)]
    (folder / "scan_1.bin").write_bytes(b"".join(framed[: cut + 1]))
    (folder / "scan_2.bin").write_bytes(b"".join(framed[cut + 1 :]))
    frames.tofile(folder / "in.raw")
    sections = {"scan": {"repeats": 3}, "output": {"repeats": "mean"}}
    expected = sequences(finish, folder, source={"url": "file:in.raw"}, **sections)[1]
    source = {**PATTERN, "framing": "native"}
    assert sequences(finish, folder, source=source)[0] == numbers

    publish = [{"url": "file:spectra.npy", "data": "spectra"}, {"url": "file:out.npy"}]
    result = finish(source={**source, "loop": True, "frames": 27}, publish=publish, **sections)
    assert result.returncode == 0, result.stderr
    assert np.array_equal(np.load(folder / "out.npy"), np.concatenate([expected] * 3))
    table = np.loadtxt(folder / "spectra.npy.csv", np.uint64, delimiter=",", skiprows=1)
    assert (table[:, -1] - numbers[0]).tolist() == list(range(27))
    ctl("replay", folder / "spectra.npy", "-o", folder / "again.npy")
    assert np.array_equal(np.load(folder / "again.npy"), np.load(folder / "out.npy"))

    heading = (folder / "spectra.npy.csv").read_text().split()[0]
    table[:, -1] = table[:, 0]  # A table may hold the sender's own numbers.
    np.savetxt(folder / "spectra.npy.csv", table, "%d", ",", header=heading, comments="")
    ctl("replay", folder / "spectra.npy", "-o", folder / "again.npy", "--overwrite")
    assert np.array_equal(np.load(folder / "again.npy"), np.load(folder / "out.npy"))


def test_check_counts_the_headers_of_a_native_file(finish, folder):
    source, content = (
        {"url": "file:in.raw", "framing": "native"},
        native(FRAMES[0], header_bytes=170),
    )
    (folder / "in.raw").write_bytes(content * 3)
    assert finish("--check", source=source).stderr == ""
    (folder / "in.raw").write_bytes(content * 3 + content[:200])
    assert "200 bytes are left over after 3" in finish("--check", source=source).stderr
