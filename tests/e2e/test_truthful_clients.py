"""A client never reports success for a loss, nor blames the wrong thing."""

import random
import select
import signal
import socket
import subprocess
import time

import numpy as np
import pytest

import spectrad
from arithmetic import assert_exact, random_frames
from programs import BIN, FREE_PORT, run, spawn, until
from protocol import RELEASE, TIMEOUT

FRAME = random_frames(1)[0]
LARGE = {"lines": 256, "samples": 1024}


def test_python_does_not_finish_with_a_frame_that_no_daemon_read(start):
    daemon = start()
    sender = spectrad.Sender(daemon.url("source.url"))
    daemon.wait_for_event("sender_connected")
    daemon.stop()
    with pytest.raises(spectrad.Disconnected), sender:
        sender.send(FRAME)


def test_send_does_not_finish_with_a_frame_that_no_daemon_read(start):
    daemon = start()
    arguments = [daemon.url("source.url"), "--config", daemon.settings, "--file", "/dev/stdin"]
    command = [BIN / "spectractl", "send", *arguments]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as send:
        send.stdin.write(FRAME.tobytes())
        send.stdin.flush()
        daemon.wait_for_metric("frames_received_total", 1)
        daemon.stop()
        assert b"stopped taking frames" in send.communicate(FRAME.tobytes(), TIMEOUT)[1]
    assert send.returncode == 70


@pytest.mark.parametrize("url", [FREE_PORT, "unix:out", "shm:out"])
@pytest.mark.parametrize(("end", "code"), [("stop", 0), ("kill", 70)])
def test_record_tells_a_crash_from_a_clean_end(start, folder, url, end, code):
    daemon = start(publish=[{"url": url}])
    released, sender = daemon.client(), daemon.sender()
    with spawn("record", daemon.url("publish[0].url"), "--output", folder / "a.npy") as record:
        daemon.wait_for_metric("clients", 2)
        for count in range(1, 4):
            sender.send(FRAME)
            assert_exact(released.receive()[1], FRAME)
            until(lambda count=count: (folder / "a.npy.csv").exists() and rows_in(folder) == count)
        getattr(daemon, end)()
        assert record.wait(TIMEOUT) == code
    assert len(np.load(folder / "a.npy")) == 3
    assert released.receive() is None


@pytest.mark.parametrize("url", [FREE_PORT, "unix:out", "shm:out"])
@pytest.mark.parametrize("end", ["stop", "kill", "reconfigure"])
def test_a_python_loop_tells_a_crash_from_a_clean_end(start, url, end):
    daemon = start(publish=[{"url": url}], control="control")
    sender, url = daemon.sender(), daemon.url("publish[0].url")
    lenient = spectrad.connect(url, timeout=TIMEOUT, expect_clean_end=False)
    with lenient, spectrad.connect(url, timeout=TIMEOUT) as frames:
        for _ in range(3):
            sender.send(FRAME)
            assert_exact(frames.receive().array, FRAME)
        daemon.wait_for_metric("client_frames_sent_total", 6)
        if end == "reconfigure":
            daemon.order("reconfigure", set=["frame.lines=8"])
        else:
            getattr(daemon, end)()
        assert sum(1 for _ in lenient) == 3
        if end == "stop":
            assert list(frames) == []
            return
        for _ in range(2):  # A second loop also sees the crash.
            with pytest.raises(spectrad.Disconnected, match="broke off"):
                list(frames)


@pytest.mark.parametrize("url", [FREE_PORT, "unix:out", "shm:out"])
def test_no_frame_that_is_sent_after_connecting_is_missed(start, url):
    daemon = start(source={"framing": "native"}, publish=[{"url": url, "max_clients": 64}])
    sender, url = daemon.sender(), daemon.url("publish[0].url")
    for number in range(30):
        with spectrad.connect(url, timeout=TIMEOUT) as frames:
            sender.send_frame(FRAME, sequence=number)
            assert frames.receive().sequence == number


@pytest.mark.parametrize("url", [FREE_PORT, "unix:out", "shm:out"])
def test_a_client_learns_at_once_that_it_is_refused(start, url):
    daemon = start(publish=[{"url": url, "max_clients": 1}])
    daemon.client()
    with pytest.raises(spectrad.Disconnected, match="refused .* max_clients"):
        spectrad.connect(daemon.url("publish[0].url"), expect_clean_end=False)
    result = run("spectractl", "watch", daemon.url("publish[0].url"))
    assert result.returncode == 69 and "max_clients" in result.stderr


@pytest.mark.parametrize("url", [FREE_PORT, "unix:out", "shm:out"])
def test_a_short_file_ends_cleanly_for_a_client_that_is_slow_to_ask(
    start, folder, monkeypatch, url
):
    FRAME.tofile(folder / "in.raw")
    daemon = start(source={"url": "file:in.raw"}, publish=[{"url": url}])
    real_send = socket.socket.sendmsg

    def send_after_the_frame(peer, *arguments):
        select.select([peer], [], [], TIMEOUT)
        time.sleep(0.05)  # The daemon must wait this long for the client's request.
        return real_send(peer, *arguments)

    monkeypatch.setattr(socket.socket, "sendmsg", send_after_the_frame)
    with spectrad.connect(daemon.url("publish[0].url"), timeout=TIMEOUT) as frames:
        assert [frame.sequence for frame in frames] == [0]


@pytest.mark.parametrize(
    "arguments",
    [
        ["record", "--seconds", 600, "--strict", "-o", "out.npy"],
        ["record", "--seconds", 600, "-o", "out.npy"],
        ["watch", "--seconds", 600],
        ["watch", "--frames", 2],
    ],
)
def test_a_command_fails_if_the_stream_ends_before_its_limit(start, folder, arguments):
    FRAME.tofile(folder / "in.raw")
    daemon = start(source={"url": "file:in.raw"})
    result = run("spectractl", *arguments, daemon.url("publish[0].url"), cwd=folder)
    assert result.returncode == 70 and "after 1 frames" in result.stderr


def test_a_strict_recording_that_is_interrupted_early_fails(start, folder):
    url = start(source={"url": "sim:", "rate": 20}).url("publish[0].url")
    with spawn("record", url, "--seconds", 600, "--strict", "-o", folder / "a.npy") as record:
        until((folder / "a.npy").exists)
        record.send_signal(signal.SIGINT)
        assert record.wait(TIMEOUT) == 70


@pytest.mark.parametrize(
    ("flags", "number", "code"),
    [([], signal.SIGINT, 130), ([], signal.SIGTERM, 143), (["--loop"], signal.SIGINT, 0)],
)
def test_an_interrupted_send_fails_only_if_its_file_has_an_end(start, folder, flags, number, code):
    daemon = start()
    random_frames(3).tofile(folder / "in.raw")
    arguments = ["-c", daemon.settings, "-f", folder / "in.raw", "--rate", 0.001, *flags]
    with spawn("send", daemon.url("source.url"), *arguments) as send:
        daemon.wait_for_metric("frames_received_total", 1)
        send.send_signal(number)
        assert send.wait(TIMEOUT) == code
    assert daemon.metric("frames_dropped_total") == 0


def test_a_signal_ends_a_send_that_is_held_back(start):
    daemon = start(source={"url": "unix:in"})
    with spawn("send", "-c", daemon.settings) as send:
        until(lambda: daemon.metric("frames_received_total"))
        with daemon.frozen():
            send.terminate()
            assert send.wait(TIMEOUT) == 143


@pytest.mark.parametrize(
    ("numbers", "skipped"),
    [
        ([65534, 65535, 0, 1], 0),
        ([65534, 65535, 1, 2], 0),
        ([65533, 65534, 2, 3], 2),
        ([2**32 - 2, 0, 1], 1),
        ([0, 65535, 1], 65534 + 1),
        ([40000, 3, 4], 0),
    ],
)
def test_skipped_counts_follow_a_counter_that_wraps(start, numbers, skipped):
    daemon = start(publish=[{"on_full": "block"}])
    url, sender = daemon.url("publish[0].url"), daemon.sender()
    command = [BIN / "spectractl", "watch", url, f"--frames={len(numbers)}"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as watch:
        daemon.wait_for_metric("clients", 1)
        with spectrad.connect(url, timeout=TIMEOUT) as frames:
            for number in numbers:
                sender.send_frame(FRAME, sequence=number)
            taken = [frames.receive() for _ in numbers]
        assert f"skipped {skipped};" in watch.communicate(timeout=TIMEOUT)[0].splitlines()[-1]
    assert [frame.sequence for frame in taken] == numbers
    assert sum(frame.skipped for frame in taken) == skipped


def test_no_shm_frame_overtakes_the_answer_to_an_earlier_request(start):
    """If a frame came first, a kill just after it would pass for a clean end."""
    daemon, notice_slot = start(publish=[{"url": "shm:out"}]), 0xFFFFFFFF
    sender = daemon.sender()
    for _ in range(100):
        with daemon.connect("publish[0].url") as client:
            daemon.wait_for_metric("clients", 1)
            with daemon.frozen():  # On waking, two of the daemon's threads race.
                client.tell(RELEASE, notice_slot)
                sender.send(FRAME)
            assert [client.lease()[0] == notice_slot for _ in range(2)] == [True, False]
        daemon.wait_for_metric("clients", 0)


def rows_in(folder):
    return (folder / "a.npy.csv").read_text().count("\n") - 1


@pytest.mark.parametrize("url", ["unix:out", "shm:out"])
def test_ctrl_c_just_after_a_read_never_spoils_a_frame(start, folder, monkeypatch, url):
    spectra = random_frames(3, **LARGE)
    np.save(folder / "in.npy", spectra)
    source = {"url": "file:in.npy", "loop": True}
    daemon = start(frame=LARGE, source=source, publish=[{"url": url}])
    draw, real_read, interrupts = random.Random(1), socket.socket.recvmsg_into, 0

    def read(*arguments):
        outcome = real_read(*arguments)
        if draw.random() < 0.05:
            raise KeyboardInterrupt
        return outcome

    monkeypatch.setattr(socket.socket, "recvmsg_into", read)
    with spectrad.connect(daemon.url("publish[0].url"), timeout=TIMEOUT) as frames:
        while interrupts < 10:
            try:
                frame = frames.receive().copy()
                assert_exact(frame.array, spectra[frame.sequence % 3])
            except KeyboardInterrupt:
                interrupts += 1


def test_ctrl_c_while_a_receiver_waits_loses_no_frame(start, monkeypatch):
    daemon = start()

    def interrupt():
        raise KeyboardInterrupt

    with spectrad.connect(daemon.url("publish[0].url"), timeout=TIMEOUT) as frames:
        daemon.wait_for_metric("clients", 1)
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(frames._reader.link, "_wait", lambda *_: interrupt())
            frames.receive()
        daemon.sender().send(FRAME)
        daemon.wait_for_metric("client_frames_sent_total", 1)
        assert frames.receive().sequence == 0


@pytest.mark.parametrize("url", [FREE_PORT, "unix:out", "shm:out"])
def test_latest_takes_what_waits_in_the_daemon_too(start, url):
    daemon = start(frame=LARGE, publish=[{"url": url}])
    sender, frame = daemon.sender(), random_frames(1, **LARGE)
    with spectrad.connect(daemon.url("publish[0].url"), timeout=TIMEOUT) as frames:
        daemon.wait_for_metric("clients", 1)

        def is_newest():  # A busy machine may cut one catching up short.
            count = daemon.metric("frames_processed_total") + 30
            for _ in range(30):
                sender.send(frame)
            daemon.wait_for_metric("frames_processed_total", count)
            return frames.latest().sequence == count - 1

        assert any(is_newest() for _ in range(5))


def test_latest_does_not_chase_frames_that_are_yet_to_come(start):
    daemon = start(source={"url": "sim:", "rate": 400})
    with spectrad.connect(daemon.url("publish[0].url"), timeout=TIMEOUT) as frames:

        def passes_over_few_later_frames():
            newest = frames.latest().sequence
            until(lambda: daemon.metric("frames_received_total") > newest + 1)
            arrived = daemon.metric("frames_received_total")
            return frames.latest().sequence - arrived < 50

        # On a busy machine frames do queue in the daemon, and `latest` is right to wait for them.
        until(passes_over_few_later_frames)


@pytest.mark.parametrize("url", [FREE_PORT, "shm:out"])
def test_an_error_after_a_pause_names_the_pause(start, url):
    publish = [{"url": url, "stall_timeout": 0.3}]
    daemon = start(frame=LARGE, source={"url": "sim:", "rate": 200}, publish=publish)
    with spectrad.connect(daemon.url("publish[0].url"), timeout=TIMEOUT) as frames:
        frames.receive()
        daemon.wait_for_metric("clients", 0)
        with pytest.raises(spectrad.Disconnected, match="read nothing for .* stall_timeout"):
            while True:
                frames.receive()


@pytest.mark.parametrize("url", [FREE_PORT, "unix:in", "shm:in"])
def test_a_sender_outlasts_any_number_of_restarts(start, url):
    daemon = start(source={"url": url})
    url = daemon.url("source.url")
    with spectrad.Sender(url, reconnect=True, timeout=TIMEOUT) as sender:
        for restart in range(8):
            if restart > 0:
                daemon.stop()
                daemon = start(source={"url": url})
            sender.send(FRAME)
            daemon.wait_for_metric("frames_received_total", 1)
