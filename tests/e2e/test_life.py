"""Starting, refusing to start, stopping, and what the exit code says of a run."""

import os
import resource
import signal
import socket
import urllib.error

import numpy as np
import pytest

from arithmetic import assert_exact, random_frames
from programs import ROOT, printed_settings, run, until, values_by_key

NO_GPU = {"env": {**os.environ, "CUDA_VISIBLE_DEVICES": ""}}
BIG = {"lines": 256, "samples": 512}
FRAMES = random_frames(200)


@pytest.mark.parametrize(
    ("arguments", "code", "text"),
    [
        (["--version"], 0, "spectrad 0."),
        (["--help"], 0, "--print-config"),
        (["--print-config", "--set", "frame.lines=512"], 0, "lines: 512"),
        (["--chek"], 64, "--chek"),
        (["--config", ""], 64, "empty"),
        (["stray"], 64, "--help"),
        (["--set", "frame.lines"], 64, "KEY=VALUE"),
        (["--set", "frame.line=3"], 78, "frame.line"),
        (["--set", r'control="a\0b"'], 78, "NUL"),
        (["--config", "absent.yaml"], 78, "absent.yaml"),
    ],
)
def test_the_command_line(arguments, code, text):
    result = run("spectrad", *arguments)
    assert result.returncode == code
    assert text in (result.stderr if code else result.stdout)


@pytest.mark.parametrize("example", sorted(ROOT.glob("config/*.yaml")), ids=lambda path: path.name)
def test_the_examples_are_valid(example):
    result = run("spectrad", "--check", "--config", example)
    assert result.returncode == 0, result.stderr


@pytest.mark.parametrize("text", [",", "{frame: {lines: 3}},\n", "log: info\n---\n, x"])
def test_a_stray_comma_is_refused(folder, text):
    (folder / "comma.yaml").write_text(text)
    result = run("spectrad", "--check", "--config", folder / "comma.yaml")
    assert result.returncode == 78 and "comma.yaml:" in result.stderr


def test_the_manual_shows_the_true_defaults(folder):
    shown = (ROOT / "docs/reference.md").read_text().split("```yaml\n")[1].split("```")[0]
    (folder / "shown.yaml").write_text(shown)
    printed = printed_settings("--config", folder / "shown.yaml")
    assert printed == printed_settings()
    assert "source.stall_timeout" in printed
    assert values_by_key(shown).keys() == printed.keys()


def test_cuda_never_falls_back(finish):
    result = finish(pipeline={"backend": "cuda"}, process=NO_GPU)
    assert result.returncode == 69 and "pipeline.backend is cuda, but" in result.stderr


def test_auto_warns_when_it_falls_back(start):
    assert "warning: running on the CPU" in start(pipeline={"backend": "auto"}, process=NO_GPU).log


def test_pools_past_the_memory_at_hand_are_refused(finish):
    result = finish(frame={"lines": 1000, "samples": 2048}, pipeline={"slots": 1_000_000})
    assert result.returncode == 69
    assert "3.7 TiB" in result.stderr and "pipeline.slots" in result.stderr


@pytest.mark.native  # The cap would starve qemu itself.
def test_an_allocation_that_fails_is_explained(finish, no_sanitizer):
    result = finish(
        frame={"lines": 1000, "samples": 2048},
        pipeline={"backend": "cpu", "threads": 1, "slots": 256},
        process={"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_AS, (900 << 20,) * 2)},
    )
    assert result.returncode == 69
    assert "1.1 GiB" in result.stderr and "pipeline.slots" in result.stderr


def test_a_busy_port_is_named_and_leaves_no_file(finish, folder):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        url = f"tcp://127.0.0.1:{taken.getsockname()[1]}"
        settings = {"publish": [{"url": "file:out"}, {"url": url}]}
        assert finish("--check", **settings).returncode == 0
        result = finish(**settings)
    assert result.returncode == 69
    assert all(part in result.stderr for part in ("publish[1].url", url, "in use"))
    assert not (folder / "out").exists()


def test_a_restart_takes_its_port_again_at_once(start):
    first = start()
    client = first.client()
    first.stop()
    assert client.is_closed_by_peer()
    start(publish=[{"url": first.url("publish[0].url")}]).client()


def test_socket_files(start, finish, folder):
    source = {"url": "unix:in"}
    first = start(source=source)
    assert finish(source=source).returncode == 69
    first.sender()

    first.process.kill()
    first.wait(-signal.SIGKILL)
    second = start(source=source)
    assert "stale" in second.log
    second.stop()
    assert not (folder / "in").exists()

    (folder / "in").write_text("precious")
    assert "not a socket" in finish(source=source).stderr
    assert (folder / "in").read_text() == "precious"


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_finishes_the_frames_in_flight(start, number):
    daemon = start(frame=BIG, publish=[{"on_full": "block", "url": "unix:out"}], flush_timeout=600)
    client = daemon.client()
    frames = random_frames(10, **BIG)
    daemon.sender().send(frames)
    daemon.wait_for_metric("frames_received_total", 10)
    daemon.begin_stop(number)
    assert_exact(np.array([result for _, result in client.receive_all()]), frames)
    daemon.wait()


@pytest.mark.parametrize("signals", [1, 2])
def test_a_blocked_client_cannot_keep_the_daemon_or_cost_the_recording(start, folder, signals):
    daemon = start(
        frame=BIG,
        publish=[{"on_full": "block", "url": "unix:out"}, {"url": "file:out.npy"}],
        flush_timeout=0.05 if signals == 1 else 600,
    )
    daemon.client()
    frames = random_frames(10, **BIG)
    daemon.sender().send(frames)
    daemon.wait_for_metric("frames_received_total", 10)
    daemon.begin_stop()
    if signals == 2:
        daemon.process.terminate()
    daemon.wait()
    assert_exact(np.load(folder / "out.npy"), frames)


def test_a_signal_ends_a_source_that_is_waiting(start, folder):
    os.mkfifo(folder / "pipe")
    start(source={"url": "file:pipe"}, publish=[]).stop()
    start(source={"url": "file:pipe"}).stop()
    slow = start(source={"url": "sim:", "rate": 0.001})
    until(lambda: slow.metric("frames_processed_total") == 1)
    slow.stop()


def test_threads_keep_to_the_cores_asked_for(start, finish):
    core = max(os.sched_getaffinity(0))
    daemon = start(scheduling={"cpus": [core]})
    daemon.client()
    cores = [*daemon.read_each("task", lambda task: os.sched_getaffinity(int(task.name))).values()]
    assert len(cores) > 3 and cores[:1] + cores[-3:] == [{core}] * 4
    refusal = finish(scheduling={"cpus": [core, 1023]})
    assert refusal.returncode == 69 and "core 1023" in refusal.stderr


@pytest.fixture
def slow_file(folder):
    FRAMES.tofile(folder / "in.raw")
    return {"url": "file:in.raw", "rate": 2}


@pytest.mark.parametrize(("number", "code"), [(signal.SIGINT, 130), (signal.SIGTERM, 143)])
def test_a_file_run_that_is_stopped_keeps_its_frames_and_says_so(
    start, folder, slow_file, number, code
):
    daemon = start(source=slow_file, publish=[{"url": "file:out.npy"}])
    until(lambda: daemon.metric("frames_processed_total") > 0)
    daemon.process.send_signal(number)
    daemon.wait(code)
    results = np.load(folder / "out.npy")
    assert 0 < len(results) < len(FRAMES)
    assert_exact(results, FRAMES[: len(results)])


def test_a_loop_stops_with_success(start, slow_file):
    daemon = start(source={**slow_file, "loop": True})
    daemon.client().receive()
    daemon.process.send_signal(signal.SIGINT)
    daemon.wait(0)


@pytest.mark.parametrize("url", ["unix:out", "shm:out", "tcp://127.0.0.1:0"])
def test_a_file_run_whose_only_client_leaves_has_failed(start, slow_file, url):
    daemon = start(source={**slow_file, "rate": 20}, publish=[{"url": url}])
    with daemon.client() as client:
        client.receive()
    daemon.wait(70)


def test_a_file_run_fails_if_its_client_leaves_with_frames_still_queued(start, slow_file):
    daemon = start(source={**slow_file, "rate": 0}, publish=[{"url": "shm:out", "queue": 300}])
    with daemon.client():
        daemon.wait_for_metric("frames_processed_total", len(FRAMES))
    daemon.wait(70)


def test_a_file_run_succeeds_if_one_client_stays(start, slow_file):
    daemon = start(source={**slow_file, "rate": 200}, publish=[{}, {}])
    client = daemon.client()
    daemon.connect("publish[1].url").close()
    assert len(client.receive_all()) == len(FRAMES)
    daemon.wait(0)


@pytest.mark.parametrize("optional", [False, True])
def test_a_failed_recording_fails_the_health_check_and_the_run(start, optional):
    limit = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))}
    publish = [{"url": "file:out-{time}.npy", "optional": optional}]
    daemon = start(publish=publish, process=limit)
    daemon.sender().send(FRAMES[:30])
    daemon.wait_for_metric("recording_failures_total", 1)
    if optional:
        assert daemon.get("/healthz").startswith("ok")
        return
    daemon.wait_for_metric("recording_failed", 1)
    with pytest.raises(urllib.error.HTTPError) as refusal:
        daemon.get("/healthz")
    assert refusal.value.code == 503 and b"File too large" in refusal.value.read()
    daemon.expected_code = 70
