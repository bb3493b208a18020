"""Nothing around the daemon may stall its main loop, or a bystander."""

import concurrent.futures
import fcntl
import json
import os
import pathlib
import re
import resource
import signal
import subprocess
import time
import urllib.error

import numpy as np
import pytest

import spectrad
from arithmetic import assert_close, assert_exact, expected, random_frames
from programs import BIN, ctl, faulty, run, until, write_settings
from protocol import TIMEOUT, Connection

FRAME = random_frames(1)[0]
LARGE = {"lines": 256, "samples": 1024}  # A result does not fit in a socket's buffer.
CONTROL = {"control": "control"}


def health_of(daemon):
    try:
        return daemon.get("/healthz")
    except urllib.error.HTTPError as error:
        return error.read().decode()


def test_a_log_that_nobody_reads_holds_up_no_command(folder):
    command = [BIN / "spectrad", "--config", write_settings(folder, **CONTROL)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as daemon:
        try:
            next(line for line in daemon.stderr if "ready" in line)
            fcntl.fcntl(daemon.stderr, 1031, 8192)  # F_SETPIPE_SZ
            with Connection(str(folder / "control")) as control:
                for number in range(200):
                    request = {"command": "set", "set": [f"output.range=[0, {number + 1}]"]}
                    control.send(json.dumps(request).encode() + b"\n")
                    assert json.loads(control.stream.readline())["generation"] == number + 2
            assert any("log lines were lost" in line for line in daemon.stderr)
            daemon.terminate()
            assert daemon.wait(TIMEOUT) == 0
        finally:
            daemon.kill()


def test_a_terminal_that_nobody_reads_holds_up_no_command(folder):
    command = [BIN / "spectrad", "--config", write_settings(folder, **CONTROL)]
    screen, terminal = map(os.fdopen, os.openpty())
    with screen, terminal, subprocess.Popen(command, stderr=terminal) as daemon:
        try:
            next(line for line in screen if "ready" in line)
            control = spectrad.Control(folder / "control", timeout=TIMEOUT)
            # Each change logs a path of 3 kB, and a terminal holds less than 100 kB.
            deep = folder.joinpath(*["x" * 200] * 15)
            deep.mkdir(parents=True)
            for number in range(50):
                np.savetxt(deep / str(number), np.full(64, number))
                control.set({"pipeline.background": {"file": str(deep / str(number))}})
            daemon.terminate()
            assert daemon.wait(TIMEOUT) == 0
            assert len(next(line for line in screen if "generation 2" in line)) > 3000
        finally:
            daemon.kill()


def test_a_curve_that_blocks_holds_up_only_other_changes(start, folder):
    np.savetxt(folder / "dark", np.zeros(64))
    publish = [{}, {"url": "file:{time}.npy", "start": "on_command"}]
    daemon = start(pipeline={"background": {"file": "dark"}}, publish=publish, **CONTROL)
    (folder / "dark").unlink()
    os.mkfifo(folder / "dark")
    for _ in range(20):
        daemon.process.send_signal(signal.SIGHUP)
        assert health_of(daemon) == "ok\n"
    with (folder / "dark").open("w"):  # This returns once the daemon is reading.
        client = daemon.client()
        daemon.sender().send(FRAME)
        assert_exact(client.receive()[1], FRAME)
        assert daemon.order("record", on=True)["generation"] == 1
        daemon.stop()
    assert not (folder / "control").exists()


@pytest.mark.slow
def test_a_change_whose_curve_blocks_is_refused_in_the_end(start, folder):
    os.mkfifo(folder / "dark")
    daemon = start(**CONTROL)
    refusal = daemon.ask("set", set=["pipeline.background={file: dark}"])
    assert "no progress for 20 s" in refusal["error"]
    assert daemon.order("set", set=["pipeline.window=hamming"])["generation"] == 2
    with (folder / "dark").open("w") as pipe:  # What comes too late must change nothing.
        np.savetxt(pipe, np.full(64, 1000))
    client = daemon.client()
    daemon.sender().send(FRAME)
    assert_close(client.receive()[1], expected(FRAME, "hamming"))


@pytest.mark.slow
def test_a_reconfiguration_whose_source_file_blocks_is_refused_in_the_end(start, folder):
    np.save(folder / "in.npy", random_frames(2))
    source = {"url": "file:in.npy", "loop": True}
    daemon = start(process=faulty("disk_hangs_while_locked=1"), source=source, **CONTROL)
    with concurrent.futures.ThreadPoolExecutor() as pool, (folder / "in.npy").open() as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        refusal = pool.submit(daemon.ask, "reconfigure", set=["output.bins=half"])
        while not concurrent.futures.wait([refusal], 0.2).done:
            assert health_of(daemon) == "ok\n"
        assert "no progress for 20 s" in refusal.result()["error"]
    assert daemon.order("reconfigure", set=["output.bins=half"])["generation"] == 2


@pytest.mark.slow
@pytest.mark.parametrize("name", ["in.npy", "in.raw"])
def test_a_source_file_that_hangs_while_it_plays(start, folder, name):
    np.save(folder / "in.npy", random_frames(2))
    random_frames(2).tofile(folder / "in.raw")
    source = {"url": f"file:{name}", "loop": True, "rate": 200}
    publish = [{"url": "file:out.npy"}]
    process = faulty("disk_hangs_while_locked=1")
    daemon = start(process=process, source=source, publish=publish, **CONTROL)
    until(lambda: daemon.metric("frames_processed_total") > 0)
    with (folder / name).open() as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        until(lambda: "source.url: a read has made no progress" in health_of(daemon))
        (folder / "copy").write_bytes((folder / name).read_bytes())
        (folder / "copy").rename(folder / name)  # Only the read in progress hangs.
        assert "a read has made no" in daemon.ask("reconfigure", set=["axis.step=2"])["error"]
        received = daemon.metric("frames_received_total")
        daemon.process.terminate()
        daemon.wait(70)
    assert len(np.load(folder / "out.npy")) == received


@pytest.mark.slow
def test_a_hung_read_that_returns_late_in_a_stop_adds_no_frame_and_no_fault(start, folder):
    np.save(folder / "in.npy", random_frames(2, **LARGE))
    source = {"url": "file:in.npy", "loop": True, "rate": 20}
    publish = [{"on_full": "drop_oldest"}, {"url": "file:out.npy"}]
    process = faulty("disk_hangs_while_locked=1")
    daemon = start(process=process, frame=LARGE, source=source, publish=publish, flush_timeout=60)
    client = daemon.client()  # The daemon cannot end until this client reads.
    until(lambda: daemon.metric("client_frames_dropped_total") > 0)

    def has_the_file_open():
        return "in.npy" in map(os.path.basename, daemon.read_each("fd", os.readlink).values())

    with (folder / "in.npy").open() as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        until(lambda: "no progress" in health_of(daemon))
        daemon.process.terminate()
        daemon.wait_for_event("hung_source_abandoned")
        assert has_the_file_open()
    until(lambda: not has_the_file_open())
    received = daemon.metric("frames_received_total")
    client.receive_all()
    daemon.wait(0)
    assert len(np.load(folder / "out.npy")) == received


@pytest.mark.slow
def test_the_wait_for_a_hung_read_does_not_use_up_a_clients_flush_timeout(start, folder):
    np.save(folder / "in.npy", random_frames(2, **LARGE))
    daemon = start(
        process=faulty("disk_hangs_while_locked=1"),
        frame=LARGE,
        source={"url": "file:in.npy", "loop": True, "rate": 20},
        publish=[{"on_full": "drop_oldest"}],
        flush_timeout=4,  # A read counts as hung only after five seconds.
    )
    client = daemon.client()
    until(lambda: daemon.metric("client_frames_dropped_total") > 0)
    with (folder / "in.npy").open() as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        waiting = rf"-> FLOCK .* {daemon.process.pid} "
        until(lambda: re.search(waiting, pathlib.Path("/proc/locks").read_text()))
        received = daemon.metric("frames_received_total")
        daemon.process.terminate()
        daemon.wait_for_event("hung_source_abandoned")
        last_header, _ = client.receive_all()[-1]
        daemon.wait(70)
    assert last_header.sequence == received - 1


@pytest.mark.slow
def test_a_slow_source_file_neither_hangs_nor_holds_up_health_at_a_stop(start, folder):
    """In Fortran order the first frame needs the whole file, which takes longer than any limit."""
    frame = {"lines": 256, "samples": 1024}
    np.save(folder / "in.npy", np.asfortranarray(random_frames(16, **frame)))
    source = {"url": "file:in.npy", "loop": True}
    process = faulty("disk_ms_a_mib_read=1000")
    daemon = start(process=process, frame=frame, source=source, publish=[])

    def bytes_read():
        return int(re.search(r"rchar: (\d+)", daemon.proc("io").read_text())[1])

    before = bytes_read()
    until(lambda: bytes_read() > before + 500_000)
    daemon.begin_stop()
    assert health_of(daemon) == "ok\n"
    daemon.wait(0)


def test_signals_that_come_during_a_reload_cause_one_more_reload(start, folder):
    np.savetxt(folder / "dark", np.zeros(64))
    daemon = start(pipeline={"background": {"file": "dark"}}, **CONTROL)
    (folder / "dark").rename(folder / "plain")
    os.mkfifo(folder / "dark")
    daemon.process.send_signal(signal.SIGHUP)
    with (folder / "dark").open("w") as pipe:
        for _ in range(20):
            daemon.process.send_signal(signal.SIGHUP)
            daemon.order("status")
        pipe.write((folder / "plain").read_text())
        (folder / "plain").rename(folder / "dark")
    assert daemon.order("set", set=[])["generation"] == 4


@pytest.mark.slow
@pytest.mark.parametrize("optional", [False, True])
def test_a_disk_that_hangs(start, folder, optional):
    publish = [{"url": "file:out.npy", "queue": 1, "optional": optional}, {"queue": 10}]
    process = faulty(f"disk_hangs_after_bytes={128 + 2 * 1024}")
    daemon = start(process=process, publish=publish, flush_timeout=1, **CONTROL)
    client = daemon.client(1)
    daemon.sender().send(random_frames(10))
    daemon.wait_for_metric("recording_failed", 1)
    assert ("no progress" in health_of(daemon)) != optional
    assert "no progress" in daemon.ask("reconfigure", set=["frame.lines=8"])["error"]
    daemon.process.terminate()
    assert len(client.receive_all()) == 10
    daemon.wait(70)
    assert len(np.load(folder / "out.npy")) == 2


@pytest.mark.slow
def test_a_slow_disk_gets_all_its_frames(start, folder):
    """The frame takes longer than any limit, but no part of it does."""
    frame = {"lines": 1024, "samples": 2048}
    daemon = start(
        process=faulty("disk_ms_a_write=400"),
        frame=frame,
        publish=[{"url": "file:out.npy"}],
        flush_timeout=0,
    )
    daemon.sender().send(random_frames(1, **frame))
    daemon.wait_for_metric("frames_processed_total", 1)
    daemon.stop()
    assert len(np.load(folder / "out.npy")) == 1


@pytest.mark.slow
@pytest.mark.parametrize("url", ["unix:out", "shm:out"])
def test_a_stalled_client_costs_a_healthy_one_no_frame_at_a_stop(start, url):
    daemon = start(frame=LARGE, publish=[{"url": url, "on_full": "block", "queue": 1}])
    daemon.client()
    with concurrent.futures.ThreadPoolExecutor() as pool:
        frames = pool.submit(daemon.client().receive_all)
        daemon.sender().send(random_frames(10, **LARGE))
        daemon.wait_for_metric("frames_received_total", 10)
        daemon.stop()
        assert len(frames.result()) == 10


@pytest.mark.slow
@pytest.mark.parametrize("name", ["pipe", "out.npy"])
def test_a_stalled_recording_costs_a_healthy_client_no_frame_at_a_stop(start, folder, name):
    os.mkfifo(folder / "pipe")
    publish = [{"url": f"file:{name}", "queue": 1}, {"on_full": "block", "queue": 1}]
    process = faulty("disk_hangs_after_bytes=2000") if name == "out.npy" else None
    with open(folder / "pipe", "r+b", buffering=0), concurrent.futures.ThreadPoolExecutor() as pool:
        daemon = start(process=process, frame=LARGE, publish=publish)
        frames = pool.submit(daemon.client(1).receive_all)
        daemon.sender().send(random_frames(10, **LARGE))
        daemon.wait_for_metric("frames_received_total", 10)
        daemon.process.terminate()
        daemon.wait(70)
        assert len(frames.result()) == 10


@pytest.mark.slow
def test_a_daemon_that_was_stopped_does_not_think_that_it_hangs(start):
    daemon = start(frame={"lines": 2000, "samples": 2048}, source={"url": "sim:"}, publish=[])
    until(lambda: daemon.metric("frames_processed_total") > 2)
    with daemon.frozen():
        daemon.process.terminate()
        time.sleep(6)  # A frame counts as hung after five seconds.
    daemon.wait(0)
    assert "critical" not in daemon.log


def test_only_the_threads_that_carry_frames_are_real_time(start, finish):
    if subprocess.run(["chrt", "--fifo", "7", "true"], capture_output=True).returncode != 0:
        refusal = finish(scheduling={"priority": 7})
        assert refusal.returncode == 69
        assert re.search("LimitRTPRIO=7|sched_rt_runtime_us", refusal.stderr)
        return
    publish = [{}, {"url": "file:out.npy"}]
    daemon = start(scheduling={"priority": 7}, publish=publish, pipeline={"backend": "cpu"})

    def priorities():
        parameters = daemon.read_each("task", lambda task: os.sched_getparam(int(task.name)))
        return {task: each.sched_priority for task, each in parameters.items()}

    before = priorities()
    daemon.client()
    [outlet] = priorities().keys() - before.keys()
    assert (before[daemon.process.pid], priorities()[outlet]) == (0, 7)
    # The main thread, the live view's and the recording's; a sanitizer may add one.
    assert 3 <= list(before.values()).count(0) <= 4 and list(before.values()).count(7) >= 2


def test_idle_control_connections_leave_descriptors_for_the_rest(start, no_sanitizer):
    daemon = start(**CONTROL)
    resource.prlimit(daemon.process.pid, resource.RLIMIT_NOFILE, (200, 200))
    slider = daemon.connect("control")
    for _ in range(2):
        slider.send(b'{"command": "status"}\n')
        assert "generation" in json.loads(slider.stream.readline())
        for _ in range(2):  # An older system's backlog holds only 128.
            for _ in range(100):
                daemon.connect("control")
            assert health_of(daemon) == "ok\n" and daemon.order("status")


def peak_kib(daemon):
    return int(re.search(r"VmHWM:\s*(\d+)", daemon.proc("status").read_text())[1])


def test_abandoned_requests_of_the_view_cost_little(start, no_sanitizer):
    frame = {"lines": 500, "samples": 1024}
    daemon = start(frame=frame)
    sender, spectra = daemon.sender(), random_frames(1, **frame)
    picture = until(lambda: sender.send(spectra) or daemon.fetch("/view/frame"))
    shown, before = picture.split(b"\n")[0], peak_kib(daemon)
    for number in range(600):
        with Connection(daemon.address("http")) as page:
            page.send(b"GET /view/frame?" + shown + b" HTTP/1.1\r\nHost: localhost\r\n\r\n")
        if number % 30 == 0:
            daemon.get("/healthz")  # Each request is read before a newer one closes it.
    until(lambda: sender.send(spectra) or daemon.fetch(f"/view/frame?{shown.decode()}"))
    assert (peak_kib(daemon) - before) * 1024 < 200 * len(picture)


def test_aliases_cannot_multiply_a_long_text(folder):
    (folder / "a.yaml").write_text(f"allow: [&a {'x' * 900_000}{', *a' * 800}]")
    result = run("spectrad", "--check", "--config", folder / "a.yaml")
    assert result.returncode == 78 and "far more than any setting takes" in result.stderr


def test_names_and_values_stay_text(start, finish, folder):
    name = os.fsdecode(b"publish[0].url=file:caf\xe9.npy")
    publish = [{}, {"url": "file:a\nforged.npy"}]
    daemon = start(["--set", name], process={"cwd": folder}, publish=publish, **CONTROL)
    assert 'publisher="file:caf\ufffd.npy"' in daemon.get("/metrics")
    assert "error" in daemon.ask("set", set=['pipeline.window={file: "b\\nforged"}'])
    assert "a\\x0aforged" in ctl("status", "--control", folder / "control").stdout
    log = daemon.log_file.read_bytes()
    assert log.count(b"\\x0aforged") >= 2 and b"\nforged" not in log
    assert "\nforged" not in finish(source={"url": "file:c\nforged"}).stderr
