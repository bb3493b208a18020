"""Sources, backgrounds and curves in the files that other programs write."""

import itertools
import os
import resource
import subprocess
import sys

import h5py
import numpy as np
import pytest
import scipy.io
import tifffile

from arithmetic import assert_exact, random_frames
from array_files import (
    save_hdf5,
    save_imagej,
    save_mat,
    save_mat_73,
    save_sigmf,
    save_tiff,
    save_wav,
)
from programs import BIN, values_by_key, write_settings

FRAMES = random_frames(5, lines=6, samples=40)
SIGNED = FRAMES.astype("i2") % 200 - 100
IQ = SIGNED + 1j * SIGNED[::-1]
FROM_FILE = {"lines": None, "samples": None}

WRITERS = {
    "plain.h5": save_hdf5,
    "chunked.hdf5": lambda path, array: save_hdf5(path, array, chunks=True, compression="gzip"),
    "plain.mat": save_mat,
    "packed.mat": lambda path, array: save_mat(path, array, do_compression=True),
    "v73.mat": save_mat_73,
    "plain.tif": save_tiff,
    "big.TIFF": lambda path, array: save_tiff(path, array, bigtiff=True, byteorder=">"),
    "strips.tif": lambda path, array: save_tiff(path, array, compression="zlib", rowsperstrip=4),
    "tiles.tif": lambda path, array: save_tiff(path, array, tile=(16, 16)),
    "one-directory.tif": lambda path, array: save_tiff(path, array, truncate=True),
}
STACKS = {**WRITERS, "imagej.tif": save_imagej}


@pytest.fixture
def read(offline):
    """Gives the results of a file, under settings that say nothing else of its frames."""

    def process(name, frame=(), pipeline=(), **source):
        source = {"url": f"file:{name}", **source}
        return offline(source=source, frame={**FROM_FILE, **dict(frame)}, pipeline=dict(pipeline))

    return process


@pytest.fixture
def refusal(finish):
    def check(name, frame=(), pipeline=(), **source):
        source, frame = {"url": f"file:{name}", **source}, {**FROM_FILE, **dict(frame)}
        result = finish("--check", source=source, frame=frame, pipeline=dict(pipeline))
        assert result.returncode == 78 and result.stderr.count("\n") == 1, result.stderr
        return result.stderr

    return check


def as_rows(lines):
    """Results have all of one channel's lines, and then the next's."""
    frames, _, _, samples = lines.shape
    return lines.transpose(0, 2, 1, 3).reshape(frames, -1, samples)


@pytest.mark.parametrize("name", WRITERS)
def test_each_kind_gives_its_frames_in_every_type(read, folder, name):
    for values in (
        FRAMES,
        SIGNED.astype("i1"),
        SIGNED.astype("i4"),
        SIGNED / 4,
        IQ,
        IQ.astype("F"),
    ):
        WRITERS[name](folder / name, values)
        assert_exact(read(name), values)


def test_imagejs_own_stacks(read, folder):
    save_imagej(folder / "own.tif", FRAMES)
    assert_exact(read("own.tif"), FRAMES)
    tifffile.imwrite(folder / "all.tif", FRAMES, imagej=True)
    assert_exact(read("all.tif"), FRAMES)


def test_a_thumbnail_is_no_frame(read, folder):
    with tifffile.TiffWriter(folder / "in.tif") as tiff:
        tiff.write(FRAMES[0])
        tiff.write(FRAMES[0, ::2, ::2], subfiletype=1)
        tiff.write(FRAMES[1])
    assert_exact(read("in.tif"), FRAMES[:2])


@pytest.mark.parametrize("name", ["chunked.hdf5", "plain.mat", "strips.tif", "tiles.tif"])
def test_frames_of_several_blocks(read, folder, name):
    frames = random_frames(2, lines=1100, samples=512)
    WRITERS[name](folder / name, frames)
    assert_exact(read(name), frames)


@pytest.mark.parametrize("name", ["in.npy", "fortran.npy", "in.h5", "in.mat"])
def test_axes_in_any_order(read, folder, name):
    words = ["frames", "lines", "channels", "samples", "iq"]
    pairs = np.random.default_rng(0).integers(-99, 99, (4, 5, 3, 16, 2), "i2")
    orders = list(itertools.permutations(range(5)))
    for order in orders[:: 17 + len(name)]:
        stored = pairs.transpose(order)
        if name.endswith(".npy"):
            np.save(folder / name, stored.copy("F" if name == "fortran.npy" else "C"))
        else:
            save_hdf5(folder / name, stored) if name == "in.h5" else save_mat(
                folder / name, stored.T
            )
        assert_exact(read(name, axes=[words[axis] for axis in order]), as_rows(pairs @ [1, 1j]))


def test_several_axes_of_frames_and_a_single_page(read, folder):
    frames = random_frames(6)
    np.save(folder / "in.npy", frames.reshape(2, 3, 4, 64).transpose(0, 3, 1, 2))
    assert_exact(read("in.npy", axes=["frames", "samples", "frames", "lines"]), frames)
    save_tiff(folder / "in.tif", frames[0].T)
    assert_exact(read("in.tif", axes=["samples", "lines"]), frames[:1])


def test_frame_samples_settles_what_the_axis_next_to_them_is(read, refusal, folder):
    cube = FRAMES[:, :3]
    np.save(folder / "in.npy", cube)
    assert_exact(read("in.npy", {"channels": 3, "samples": 40}), as_rows(cube[None]))
    assert "source.axes" in refusal("in.npy", {"channels": 3})
    assert "source.axes" in refusal("in.npy", {"samples": 5})
    axes = ["lines", "channels", "samples"]
    assert_exact(read("in.npy", {"channel": 2}, axes=axes), cube[None, :, 2])
    assert_exact(read("in.npy", {"interleave": "samples"}, axes=axes), as_rows(cube[None]))


@pytest.mark.parametrize(
    ("axes", "frame", "complaint"),
    [
        (["lines", "samples"], {}, "source.axes has 2 words"),
        (["lines", "lines", "samples"], {}, "lines twice"),
        (["frames", "frames", "lines"], {}, "must be samples"),
        (["frames", "rows", "samples"], {}, "source.axes[1]"),
        (["lines", "samples", "iq"], {}, "an axis of 2"),
        (["lines", "channels", "samples"], {"channels": 2}, "frame.channels is 2, not 6"),
        (["frames", "lines", "samples"], {"format": "cu16le"}, "iq in source.axes"),
        (["lines", "channels", "samples"], {"line_footer": 12}, "line_footer"),
    ],
)
def test_axes_that_do_not_fit(refusal, folder, axes, frame, complaint):
    np.save(folder / "in.npy", FRAMES)
    assert complaint in refusal("in.npy", frame, axes=axes)


def test_keys_of_arrays_are_refused_for_other_files(refusal, folder):
    FRAMES.tofile(folder / "in.raw")
    save_tiff(folder / "in.tif", FRAMES)
    assert "source.axes is for an array" in refusal("in.raw", axes=["samples"])
    assert "source.dataset" in refusal("in.tif", dataset="fringes")
    assert "frame.format is i16le" in refusal("in.tif", {"format": "i16le"})


@pytest.mark.parametrize("kind", ["h5", "mat", "packed", "v73"])
def test_one_of_several_arrays(read, refusal, folder, kind):
    name, dark = ("in.h5", "scan/dark") if kind == "h5" else ("in.mat", "scan.dark")
    if kind == "h5":
        save_hdf5(folder / name, FRAMES)
        with h5py.File(folder / name, "a") as file:
            file[dark] = FRAMES[0]
            file["latest"] = h5py.SoftLink("/" + dark)
        assert_exact(read(name, dataset="/latest"), FRAMES[:1])
    elif kind == "v73":
        save_mat_73(folder / name, FRAMES, **{"scan/dark": FRAMES[0]})
    else:
        variables = {"note": "text", "scan": {"dark": FRAMES[0].T}, "fringes": FRAMES.T}
        scipy.io.savemat(folder / name, variables, do_compression=kind == "packed")
    assert_exact(read(name, dataset=dark), FRAMES[:1])
    listed = f"{dark} (6, 40)" if kind == "h5" else f"{dark} (40, 6)"
    for message in (refusal(name), refusal(name, dataset="absent")):
        assert "source.dataset" in message and listed in message and "fringes (" in message
    assert "is text" in refusal(name, dataset="operator" if kind == "h5" else "note")
    np.save(folder / "window.npy", np.ones(40))
    assert listed in refusal(name, pipeline={"window": {"file": "window.npy"}})


def test_no_other_file_is_read_for_an_hdf5_file(refusal, folder):
    # Opening the pipe would wait for ever.
    os.mkfifo(folder / "other")
    for name in ("in.h5", "in.mat"):
        with h5py.File(folder / name, "w") as file:
            file["link"] = h5py.ExternalLink(folder / "other", "/")
            file["soft"] = h5py.SoftLink("/link/data")
            file.create_dataset(
                "outside", (6, 40), "u2", external=[(str(folder / "other"), 0, 480)]
            )
            layout = h5py.VirtualLayout((6, 40), "u2")
            layout[:] = h5py.VirtualSource(str(folder / "other"), "data", (6, 40))
            file.create_virtual_dataset("virtual", layout)
        assert "no array of numbers" in refusal(name)
        for dataset in ("link/data", "soft", "outside", "virtual"):
            assert "other file" in refusal(name, dataset=dataset)


@pytest.mark.parametrize(
    ("subtype", "options"),
    [
        ("PCM_U8", {}),
        ("PCM_16", {"format": "RF64"}),
        ("PCM_16", {"endian": "BIG"}),
        ("PCM_24", {"format": "WAVEX"}),
        ("PCM_32", {}),
        ("FLOAT", {}),
        ("DOUBLE", {}),
    ],
)
def test_a_wav_is_a_stream_of_its_own_codes(read, folder, subtype, options):
    codes = SIGNED.reshape(-1, 3) + (100.0 if subtype == "PCM_U8" else 0.0)
    save_wav(folder / "in.wav", codes, subtype, **options)
    lines = codes[:384].reshape(1, 12, 32, 3).transpose(0, 1, 3, 2)
    assert_exact(read("in.wav", {"samples": 32}), as_rows(lines))


def test_two_channels_are_i_and_q_under_a_complex_format(read, refusal, folder):
    save_wav(folder / "in.wav", SIGNED.reshape(-1, 2))
    expected = (SIGNED.reshape(-1, 2) @ [1, 1j]).reshape(5, 3, 40)
    assert_exact(read("in.wav", {"lines": 3, "samples": 40, "format": "ci16le"}), expected)
    assert "frame.channels is 1, not 2" in refusal("in.wav", {"channels": 1})
    save_wav(folder / "in.wav", SIGNED.reshape(-1, 1))
    assert "two channels" in refusal("in.wav", {"format": "ci16le"})
    save_wav(folder / "in.wav", SIGNED.ravel(), "ULAW")
    assert "compressed" in refusal("in.wav")


@pytest.mark.parametrize("kind", ["r", "c"])
def test_every_sigmf_datatype(read, folder, kind):
    types = [
        f"{code}_{order}" for code in "f32 f64 i32 i16 u32 u16".split() for order in ("le", "be")
    ]
    for name in [*types, "i8", "u8"]:
        bits = int(name.split("_")[0][1:])
        dtype = np.dtype(f"{'>' if name.endswith('be') else '<'}{name[0]}{bits // 8}")
        middle = 2 ** (bits - 1) if name[0] == "u" else 0
        codes = SIGNED.astype("i8") * 2 ** (bits - 8 if name[0] != "f" else 0) + middle
        save_sigmf(folder / "in", codes.astype(dtype).tobytes(), kind + name)
        if kind == "c":
            codes = (codes - max(middle - 0.5, 0)).reshape(-1, 2) @ [1, 1j]
        assert_exact(read("in.sigmf-data", {"samples": 40}), codes.reshape(1, -1, 40))


def test_what_sigmf_metadata_says(read, refusal, finish, folder):
    data = b"head" + SIGNED.tobytes() + b"end"
    keys = {"num_channels": 2, "trailing_bytes": 3, "dataset": "capture.dat"}
    save_sigmf(folder / "in", data, "ri16_le", [{"core:header_bytes": 4}], **keys)
    (folder / "in.sigmf-data").rename(folder / "capture.dat")
    lines = SIGNED.reshape(1, 15, 40, 2).transpose(0, 1, 3, 2)
    assert_exact(read("in.sigmf-meta", {"samples": 40}), as_rows(lines))
    assert "frame.format is u16le" in refusal("in.sigmf-meta", {"format": "u16le"})
    publish = [{"url": "file:capture.dat", "overwrite": True}]
    assert finish(source={"url": "file:in.sigmf-meta"}, publish=publish).returncode == 78
    assert (folder / "capture.dat").read_bytes() == data
    for datatype, keys, complaint in [
        ("cf16_le", {}, "core:datatype"),
        ("ci16_le", {}, "inside a sample"),
        ("ru8", {"num_channels": -1}, "core:num_channels"),
        ("ru8", {"dataset": "../other"}, "core:dataset"),
        (7, {}, "damaged"),
    ]:
        save_sigmf(folder / "in", data, datatype, **keys)
        assert complaint in refusal("in.sigmf-meta")
    (folder / "in.sigmf-meta").unlink()
    assert "in.sigmf-meta is missing" in refusal("in.sigmf-data")


@pytest.mark.parametrize(("lines", "expected"), [(3, 3), (16384, 16384), (16385, 1000)])
def test_a_stream_is_one_frame_up_to_64_mib(finish, folder, lines, expected):
    save_sigmf(folder / "in", b"", "ri16_le")
    os.truncate(folder / "in.sigmf-data", lines * 4096 + 10)
    source = {"url": "file:in.sigmf-meta"}
    result = finish("--check", "--print-config", source=source, frame=FROM_FILE)
    values = values_by_key(result.stdout)
    assert (values["frame.lines"], values["frame.samples"]) == (str(expected), "2048")
    assert (
        result.returncode == 0 and f"{lines % expected * 4096 + 10} bytes are left" in result.stderr
    )


def test_a_matlab_vector_is_a_stream_or_a_line(read, folder):
    for shape in [(1, -1), (-1, 1)]:
        save_mat(folder / "in.mat", FRAMES.reshape(shape))
        assert_exact(read("in.mat"), FRAMES.reshape(1, 1, -1))
        assert_exact(read("in.mat", {"samples": 40}), FRAMES.reshape(1, -1, 40))


def test_joined_files_are_one_run(read, refusal, folder):
    frame, data = {"lines": 6, "samples": 40}, b"head" + FRAMES.tobytes() + b"odd"
    cuts = [0, 3, 701, 701, 1500, len(data)]
    for number, (first, end) in enumerate(zip(cuts, cuts[1:])):
        (folder / f"{number}.bin").write_bytes(data[first:end])
    assert_exact(read("*.bin", frame, joined=True, offset=4), FRAMES)
    looped = read("*.bin", frame, joined=True, offset=4, loop=True, frames=7)
    assert_exact(looped, FRAMES[np.arange(7) % 5])
    assert "source.joined" in refusal("[134].bin", frame)
    for number, part in enumerate(np.split(SIGNED.ravel(), [333])):
        save_wav(folder / f"{number}.wav", part)
    assert_exact(read("*.wav", frame, joined=True), SIGNED)
    assert_exact(read("*.wav", {"samples": 40}, joined=True), SIGNED.reshape(1, -1, 40))


@pytest.mark.parametrize(
    ("name", "framing"), [("a.npy", "raw"), ("a.mat", "raw"), ("a", "native"), ("a", "octproz")]
)
def test_our_side_files_give_the_layout_but_no_crop(read, offline, finish, folder, name, framing):
    FRAMES.tofile(folder / "in.raw")
    frame = {"lines": 2, "samples": 20, "channels": 2, "format": "i16le", "shift": 1, "bits": 9}
    frame["interleave"] = "lines"
    publish = [{"url": f"file:{name}", "framing": framing, "data": "spectra"}]
    cropped = {**frame, "keep_samples": [0, 8], "channel": 1}
    assert finish(source={"url": "file:in.raw"}, frame=cropped, publish=publish).returncode == 0
    assert np.array_equal(read(name), offline(frame=frame))
    assert np.array_equal(read(name, {"shift": 0}), offline(frame={**frame, "shift": 0}))


def test_side_files_of_another_array_are_ignored(read, finish, folder):
    random_frames(2).tofile(folder / "in.raw")
    publish = [{"url": "file:in.npy", "data": "spectra"}]
    assert (
        finish(source={"url": "file:in.raw"}, frame={"shift": 3}, publish=publish).returncode == 0
    )
    np.save(folder / "in.npy", FRAMES)
    assert_exact(read("in.npy"), FRAMES)


def test_an_offset_makes_any_file_bytes_and_text_is_refused(read, refusal, folder):
    frame = {"lines": 6, "samples": 40}
    for name in ("in.tif", "in.csv"):
        (folder / name).write_bytes(b"II*\0" + FRAMES.tobytes())
        assert_exact(read(name, frame, offset=4), FRAMES)
    FRAMES.tofile(folder / "in.csv")
    assert "text" in refusal("in.csv", frame)
    save_hdf5(folder / "in.nxs", FRAMES)
    assert "ends in .h5" in refusal("in.nxs", frame)


def test_an_offset_is_not_guessed_from_a_wrong_shape(refusal, folder):
    (folder / "in.raw").touch()
    os.truncate(folder / "in.raw", 3 * 512 * 2048 * 2)
    message = refusal("in.raw")
    assert "frame.lines: " in message and "source.offset to its size" in message
    assert "frame.header" not in message and "line_footer" not in message


@pytest.mark.parametrize("name", [*STACKS, "in.wav", "rf64.wav"])
def test_a_file_that_is_cut_short_is_refused(refusal, folder, name):
    path = folder / name
    if name in STACKS:
        STACKS[name](path, FRAMES)
    else:
        save_wav(path, SIGNED.ravel(), format="RF64" if name == "rf64.wav" else "WAV")
    size = path.stat().st_size
    for part in (size * 9 // 10, size // 2, size // 5):
        os.truncate(path, part)
        assert "cut short" in refusal(name, {"samples": 40})
    os.truncate(path, 3)
    assert name in refusal(name)


def test_a_wav_from_a_pipe_does_not_know_its_size(read, folder):
    save_wav(folder / "in.wav", SIGNED.ravel())
    data = bytearray((folder / "in.wav").read_bytes())
    data[4:8] = data[40:44] = b"\xff" * 4
    (folder / "in.wav").write_bytes(data)
    assert_exact(read("in.wav", {"samples": 40}), SIGNED.reshape(1, -1, 40))


@pytest.mark.parametrize("counted", [0, 800])
def test_a_wav_that_is_longer_than_its_header_says(read, refusal, folder, counted):
    save_wav(folder / "in.wav", SIGNED.ravel())
    data = bytearray((folder / "in.wav").read_bytes())
    (folder / "in.wav").write_bytes(data + b"TAG".ljust(128))
    assert_exact(read("in.wav", {"samples": 40}), SIGNED.reshape(1, -1, 40))
    data[4:8], data[40:44] = (size.to_bytes(4, "little") for size in (counted + 36, counted))
    (folder / "in.wav").write_bytes(data)
    assert f"only {counted + 36} of its {len(data)} bytes" in refusal("in.wav", {"samples": 40})
    assert_exact(read("in.wav", {"lines": 6, "samples": 40, "format": "i16le"}, offset=44), SIGNED)


@pytest.mark.parametrize("cut", [10, 20])
def test_streams_of_several_lengths_lose_no_lines_unsaid(read, refusal, finish, folder, cut):
    for number, part in enumerate(np.split(SIGNED.reshape(-1, 40), [cut + 1])):
        save_wav(folder / f"in_{number}.wav", part.ravel())
    assert "in_1.wav is not as long as" in refusal("in_*.wav", {"samples": 40})
    assert_exact(read("in_*.wav", {"samples": 40, "lines": 1}), SIGNED.reshape(-1, 1, 40))
    frame = {"samples": 40, "lines": 2}
    result = finish("--check", source={"url": "file:in_*.wav", "frames": 99}, frame=frame)
    assert result.returncode == 0 and "leave 160 bytes in all" in result.stderr


def test_a_stream_that_is_shorter_than_a_line(refusal, folder):
    save_wav(folder / "in.wav", SIGNED.ravel())
    assert "Lower frame.samples" in refusal("in.wav")


def test_a_page_that_hides_others_is_refused(refusal, folder):
    save_tiff(folder / "in.tif", FRAMES, volumetric=True)
    assert "volume of 5 slices" in refusal("in.tif")
    for short in (0, 1):
        with tifffile.TiffWriter(folder / "in.tif") as file:
            for stack in (0, 1):
                file.write(FRAMES, truncate=stack == short)
        assert "stands for a whole stack" in refusal("in.tif")


# These are the struct's two lengths, the size of its fields' names, and the length of its cell.
@pytest.mark.parametrize("at", [160, 164, 188, 236])
def test_a_damaged_size_inside_a_mat_is_refused(read, refusal, folder, at):
    cell = np.array([1, "text", np.zeros(0)], object)
    scipy.io.savemat(folder / "in.mat", {"s": {"cell": cell, "none": {}}, "a": FRAMES.T})
    assert_exact(read("in.mat"), FRAMES)
    damage(folder / "in.mat", at + 3)
    assert "too large for its variable" in refusal("in.mat")


@pytest.mark.parametrize("name", ["plain.h5", "plain.mat", "plain.tif"])
def test_a_background_has_its_own_lines_and_type(read, refusal, folder, name):
    pipeline = {"background": {"recording": name}}
    for stored, dark in [("u2", FRAMES[0, :5] / 3), ("f8", FRAMES[:2, :4]), ("u2", FRAMES[0, 0])]:
        np.save(folder / "in.npy", FRAMES.astype(stored))
        WRITERS[name](folder / name, np.atleast_2d(dark))
        assert_exact(read("in.npy", pipeline=pipeline), FRAMES - dark.reshape(-1, 40).mean(0))
    assert "frame.lines" in refusal("in.npy", {"keep_lines": [0, 2]}, pipeline)
    WRITERS[name](folder / name, SIGNED)
    assert "frame.format is u16le" in refusal("in.npy", pipeline=pipeline)
    WRITERS[name](folder / name, FRAMES / 3)
    assert "frame.format is u16le" in refusal("in.npy", {"shift": 4}, pipeline)


def test_what_is_no_grey_stack_or_no_numbers(refusal, folder):
    tifffile.imwrite(folder / "in.tif", np.zeros((6, 40, 3), "u1"), photometric="rgb")
    assert "colour" in refusal("in.tif")
    tifffile.imwrite(folder / "in.tif", FRAMES[0])
    tifffile.imwrite(folder / "in.tif", FRAMES[0, :3], append=True)
    assert "page 2 is '<u2' (1, 3, 40)" in refusal("in.tif")
    np.save(folder / "in.npy", np.array([["some", "words"]]))
    save_hdf5(folder / "in.h5", np.array([[b"some", b"words"]]))
    scipy.io.savemat(folder / "in.mat", {"words": "some words"})
    assert all("text" in refusal(name) for name in ("in.npy", "in.h5", "in.mat"))
    save_hdf5(folder / "in.h5", FRAMES * 0, compression="lzf")
    assert "lzf" in refusal("in.h5")


@pytest.mark.native
def test_sizes_past_the_limits_are_refused_under_a_cap(finish, folder, no_sanitizer):
    def cap():
        # Merely loading cuFFT counts as over 200 MiB.
        resource.setrlimit(resource.RLIMIT_DATA, (512 << 20, 512 << 20))

    with h5py.File(folder / "in.h5", "w") as file:
        file.create_dataset("chunk", (500, 500, 2048), "u2", chunks=(500, 500, 2048), compression=1)
        file.create_dataset("blank", (10**9, 500, 2048), "u2", chunks=(1, 500, 2048))
    scipy.io.savemat(folder / "in.mat", {"a": FRAMES.T})
    data = bytearray((folder / "in.mat").read_bytes())
    data[168:172] = (7).to_bytes(4, "little")  # This is the length of the third axis.
    (folder / "in.mat").write_bytes(data)
    for name, dataset, complaint in [
        ("in.h5", "chunk", "the limit is 256 MiB"),
        ("in.h5", "blank", "ever written"),
        ("in.mat", "a", "damaged"),
    ]:
        source = {"url": f"file:{name}", "dataset": dataset}
        result = finish("--check", source=source, frame=FROM_FILE, process={"preexec_fn": cap})
        assert result.returncode == 78 and complaint in result.stderr, result.stderr


def damage(path, at):
    data = bytearray(path.read_bytes())
    data[at] ^= 0x10
    path.write_bytes(data)


def test_a_wrong_checksum_of_a_mat_is_refused(refusal, folder):
    noise = np.random.default_rng(0).integers(0, 65536, (41, 7, 5), "u2")
    scipy.io.savemat(folder / "in.mat", {"a": noise}, do_compression=True)
    damage(folder / "in.mat", 1500)
    assert "damaged" in refusal("in.mat")


@pytest.mark.parametrize("name", ["in.h5", "in.tif"])
def test_damage_midway_keeps_the_whole_frames(finish, folder, name):
    frames = random_frames(3, lines=1024, samples=512)
    if name == "in.h5":
        save_hdf5(folder / name, frames, chunks=(1, 1024, 512), compression="gzip")
    else:
        save_tiff(folder / name, frames, compression="zlib", rowsperstrip=1024)
    data = bytearray((folder / name).read_bytes())
    at = len(data) * 5 // 6
    data[at : at + 40_000] = b"\xff" * 40_000
    (folder / name).write_bytes(data)
    source, publish = {"url": f"file:{name}"}, [{"url": "file:out.npy"}]
    result = finish(source=source, frame=FROM_FILE, publish=publish)
    assert result.returncode == 70 and "after 2 frames" in result.stderr
    assert_exact(np.load(folder / "out.npy"), frames[:2])


@pytest.mark.parametrize("name", ["plain.h5", "plain.mat", "plain.tif"])
def test_a_file_that_shrinks_gives_no_zeros(start, folder, name):
    frames = random_frames(3, lines=1024, samples=512)
    WRITERS[name](folder / name, frames)
    daemon = start(source={"url": f"file:{name}"}, frame=FROM_FILE)
    os.truncate(folder / name, frames.nbytes // 2)
    results = [result for _, result in daemon.client().receive_all()]
    daemon.wait(70)
    assert len(results) <= 1 and ("shorter" in daemon.log or "cut short" in daemon.log)
    for result in results:
        assert_exact(result, frames[0])


@pytest.mark.native
@pytest.mark.parametrize("name", ["chunked.hdf5", "plain.mat", "strips.tif", "long.wav"])
def test_memory_does_not_grow_with_the_length(folder, no_sanitizer, name):
    # A child's peak includes its parent's, so the parent is a new and small one.
    script = (
        "import os, sys; child = os.spawnv(os.P_NOWAIT, sys.argv[1], sys.argv[1:]);"
        "print(os.wait4(child, 0)[2].ru_maxrss)"
    )

    def peak_kib(count):
        frames = np.zeros((count, 128, 2048), "i2")
        save_wav(folder / name, frames.ravel()) if name == "long.wav" else WRITERS[name](
            folder / name, frames
        )
        frame = {"lines": 128, "samples": 2048, "keep_lines": [0, 1]}
        publish = [{"url": "file:out.npy", "overwrite": True}]
        settings = write_settings(folder, publish, source={"url": f"file:{name}"}, frame=frame)
        command = [sys.executable, "-c", script, BIN / "spectrad", "-c", settings]
        peak = int(subprocess.run(command, capture_output=True, check=True).stdout)
        assert len(np.load(folder / "out.npy")) == count
        return peak

    assert peak_kib(160) - peak_kib(32) < 24 << 10


def test_curves_and_backgrounds_from_any_array_file(read, refusal, folder):
    np.save(folder / "in.npy", FRAMES)
    dark = FRAMES[0, 0].astype("i2")
    save_hdf5(folder / "dark.h5", dark)
    save_mat_73(folder / "dark.mat", dark[None].astype("f8"))
    save_tiff(folder / "dark.tif", dark[None])
    save_wav(folder / "dark.wav", dark)
    np.savetxt(folder / "text.mat", dark)
    scipy.io.savemat(folder / "both.mat", {"dark": dark, "frames": FRAMES})
    for file in (
        "dark.h5",
        "dark.mat",
        "dark.tif",
        "dark.wav",
        "text.mat",
        {"path": "both.mat", "dataset": "dark"},
    ):
        assert_exact(read("in.npy", pipeline={"background": {"file": file}}), FRAMES - 1.0 * dark)
    message = refusal("in.npy", pipeline={"background": {"file": "both.mat"}})
    assert "pipeline.background.file.dataset" in message and "dark (1, 40)" in message

    save_tiff(folder / "frames.tif", FRAMES)
    named = {"path": "both.mat", "dataset": "frames", "axes": ["frames", "lines", "samples"]}
    for recording in ("frames.tif", named):
        results = read("in.npy", pipeline={"background": {"recording": recording}})
        assert_exact(results, FRAMES - FRAMES.mean((0, 1)))
