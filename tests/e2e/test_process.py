"""spectractl process: a file in, a file out, and no daemon."""

import contextlib
import json
import os
import pty
import re
import resource
import signal
import socket
import subprocess

import numpy as np
import pytest

import spectrad
from arithmetic import assert_close, expected, random_frames
from programs import BIN, TIMEOUT, ctl, run, until
from test_tiff import pages

FRAMES = random_frames(150)  # More than the ring of slots holds.
RAW = ["-s", "frame={lines: 4, samples: 64}"]
CODE_ON_THE_CPU = "pipeline={backend: cpu, code: {text: nonsense}}"


@pytest.fixture
def process(folder):
    np.save(folder / "in.npy", FRAMES)

    def run_process(*arguments, code=0, **options):
        result = run("spectractl", "process", *arguments, cwd=folder, **options)
        assert result.returncode == code, result.stderr
        assert result.stdout == ""
        return result.stderr

    return run_process


@contextlib.contextmanager
def reading_a_pipe(folder, **options):
    command = [BIN / "spectractl", "process", "/dev/stdin", "out.npy", *RAW]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, bufsize=0, cwd=folder, **options
    ) as child:
        try:
            yield child
        finally:
            child.kill()


def frames_in(path):
    try:
        return len(np.load(path))
    except (OSError, EOFError, ValueError):
        return 0


def assert_results(path, frames):
    assert_close(np.load(path), np.array([expected(frame) for frame in frames]))


def test_every_frame_comes_out_in_order(process, folder, engine):
    said = process("in.npy", "out.npy", "-s", f"pipeline={json.dumps({**engine, 'fft_size': 512})}")
    assert_close(np.load(folder / "out.npy"), np.array([expected(f, size=512) for f in FRAMES]))
    assert re.fullmatch(
        "read 150 frames of 4 x 64 u16le from in.npy; "
        r"wrote 150 results of 4 x 512 f32 to out.npy in [\d.]+ s; engine: .+\n",
        said,
    )
    assert spectrad.open(folder / "out.npy").table["sequence"].tolist() == list(range(150))


@pytest.mark.parametrize("name", ["a: b #1.npy", "it's [2], {x}.npy", "-.npy"])
def test_a_name_is_only_a_name(process, folder, name):
    (folder / "in.npy").rename(folder / name)
    process("--", name, "out.npy")
    assert_results(folder / "out.npy", FRAMES)


def test_a_pattern_with_settings_in_another_folder(process, folder):
    for number, frame in enumerate(FRAMES[:12]):
        frame.tofile(folder / f"scan_{number}.bin")
    (folder / "sub").mkdir()
    (folder / "sub/mine.yaml").write_text("frame: {lines: 4, samples: 64}")
    process("scan_*.bin", "out.npy", "-c", "sub/mine.yaml")
    assert_results(folder / "out.npy", FRAMES[:12])


@pytest.mark.parametrize(
    "source",
    [
        "{url: 'tcp://127.0.0.1:PORT', connect: true, greeting: hello, framing: octproz}",
        "{url: 'udp://127.0.0.1:PORT', datagram: {header: 8, counter: none}}",
        "{url: 'file:other.raw', loop: true, rate: 0.001}",
    ],
)
def test_a_daemons_source_and_publishers_are_ignored(process, folder, source):
    FRAMES.tofile(folder / "in.raw")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        settings = (
            f"source: {source}\nhttp: 127.0.0.1:PORT\ncontrol: control\n"
            "publish: [{url: 'tcp://127.0.0.1:PORT'}, {url: 'file:published.npy'}]"
        )
        (folder / "daemon.yaml").write_text(settings.replace("PORT", str(taken.getsockname()[1])))
        process("in.raw", "out.npy", "-c", "daemon.yaml", *RAW, "--no-side-files")
        taken.setblocking(False)
        pytest.raises(BlockingIOError, taken.accept)
    assert_results(folder / "out.npy", FRAMES)
    assert set(os.listdir(folder)) == {"in.npy", "in.raw", "daemon.yaml", "out.npy"}


@pytest.mark.parametrize("output", ["default", "flow", "picture"])
def test_a_scan_gives_what_the_daemon_does(process, finish, folder, output):
    flow = {"repeats": "decorrelation"}
    result = finish(
        source={"url": "file:in.npy"},
        scan={"repeats": 4, "places": 8},
        outputs={"flow": flow, "picture": {**flow, "project": "mean"}},
        publish=[{"url": "file:daemon.npy", "output": output}],
    )
    assert result.returncode == 0, result.stderr
    [settings] = folder.glob("*.yaml")
    said = process("in.npy", "out.npy", "-c", settings, "--from", output)
    np.testing.assert_array_equal(np.load(folder / "out.npy"), np.load(folder / "daemon.npy"))
    assert "1 places lack" in said and "1 volumes lack" in said


def test_a_stack_and_a_picture(process, folder):
    process("in.npy", "out.tif", "-s", "output.bins=half")
    assert_close(pages(folder / "out.tif")[7], expected(FRAMES[7])[:, :32].T)

    assert "one result" in process("in.npy", "out.png", code=78)
    assert not (folder / "out.png").exists()
    assert " dB" in process("in.npy", "out.png", "-s", "source.frames=1")
    png = (folder / "out.png").read_bytes()
    assert png[1:4] == b"PNG" and np.frombuffer(png[16:24], ">u4").tolist() == [4, 64]


@pytest.mark.parametrize(
    ("arguments", "code", "text"),
    [
        (["in.npy"], 64, "IN and OUT"),
        (["in.npy", "old.npy"], 78, "--overwrite"),
        (["in.npy", "old.png"], 78, "--overwrite"),
        (["in.npy", "in.npy", "--overwrite"], 78, "own file"),
        (["absent.npy", "old.npy", "--overwrite"], 78, "absent.npy"),
        (["in.npy", "old.npy", "--overwrite", "-s", "frame.samples=60"], 78, "frame.samples"),
        (["in.npy", "old.npy", "--overwrite", "--from", "flow"], 64, "flow"),
        (["in.npy", "old.npy", "--overwrite", "-s", CODE_ON_THE_CPU], 78, "pipeline.code"),
        (["in.npy", "out.mat"], 78, ".mat"),
        (["in.npy", "out.tif", "-s", "output.value=complex"], 64, "complex"),
        (
            ["in.npy", "out.npy", "-s", "scan.repeats=151", "-s", "output.repeats=mean"],
            70,
            "no result",
        ),
    ],
)
def test_a_refusal_changes_no_file(process, folder, arguments, code, text):
    for name in ("old.npy", "old.png"):
        (folder / name).write_text("precious")
    before = {path: path.read_bytes() for path in folder.iterdir()}
    assert text in process(*arguments, code=code)
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_a_failed_write_keeps_the_whole_results(process, folder):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))

    assert "keeps the 19 results" in process("in.npy", "out.npy", code=70, preexec_fn=limit_files)
    assert_results(folder / "out.npy", FRAMES[:19])


def test_a_damaged_frame_keeps_the_results_before_it(process, folder):
    frames = [b"".join(spectrad.pack(frame, number)) for number, frame in enumerate(FRAMES[:9])]
    frames[5] = b"junk" + frames[5][4:]
    (folder / "in.native").write_bytes(b"".join(frames))
    process("in.native", "out.npy", *RAW, "-s", "source.framing=native", code=70)
    assert_results(folder / "out.npy", FRAMES[:5])


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_keeps_the_whole_results(folder, number):
    with reading_a_pipe(folder) as child:
        child.stdin.write(FRAMES[:3].tobytes() + b"half")
        until(lambda: frames_in(folder / "out.npy") == 3)
        child.send_signal(number)
        assert child.wait(TIMEOUT) == 128 + number
    assert_results(folder / "out.npy", FRAMES[:3])


def test_what_a_pipe_has_left_over_is_reported(folder):
    with reading_a_pipe(folder, stderr=subprocess.PIPE) as child:
        _, said = child.communicate(FRAMES.tobytes() + b"half", TIMEOUT)
    assert child.returncode == 0 and b"4 bytes are left over" in said
    assert_results(folder / "out.npy", FRAMES)


def test_a_terminal_shows_progress_and_the_time_left(folder):
    screen, terminal = pty.openpty()
    command = [BIN / "spectractl", "process", "in.npy", "/dev/stdout"]
    np.save(folder / "in.npy", FRAMES)
    # The results fill the pipe, which holds the run in mid-file.
    child = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=terminal, cwd=folder)
    os.close(terminal)
    with child, open(screen, "rb", 0):
        shown = b""
        while not re.search(rb"[1-9]\d* of 150 frames \(\d+%\), .*, \d+:\d\d left", shown):
            shown += os.read(screen, 4096)
        results = child.stdout.read()
    assert child.returncode == 0 and len(results) == 4 * FRAMES.size


@pytest.mark.native
def test_memory_does_not_grow_with_the_file(folder, no_sanitizer):
    def peak_mebibytes(frames):
        with open(folder / "in.raw", "wb") as sparse:
            sparse.truncate(frames << 20)
        frame = "frame={lines: 256, samples: 2048, keep_lines: [0, 1]}"
        command = [BIN / "spectractl", "process", "in.raw", "/dev/null", "-s", frame]
        with subprocess.Popen([*command, "-s", "pipeline.backend=cpu"], cwd=folder) as child:
            _, status, usage = os.wait4(child.pid, 0)
        assert status == 0
        return usage.ru_maxrss / 1024

    assert peak_mebibytes(512) < peak_mebibytes(16) + 16


@pytest.mark.native
def test_bench_holds_it_against_bare_reading_and_writing():
    report = ctl("bench", "process", "--lines", 10, "--samples", 512, "--quick", "--json").stdout
    for group in ("process_full_f32", "process_half_u8"):
        timings = json.loads(report)["results"][group]
        bare, whole = timings["reading and writing alone"], timings["process, with its start"]
        assert whole["speedup"] == pytest.approx(bare["microseconds"] / whole["microseconds"])
