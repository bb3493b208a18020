"""A client never reports success for a loss, nor blames the wrong thing."""

import random
import socket
import subprocess

import numpy as np
import pytest

import spectrad
from arithmetic import assert_exact, random_frames
from programs import BIN, FREE_PORT, spawn, until
from protocol import RELEASE, TIMEOUT

FRAME = random_frames(1)[0]
LARGE = {"lines": 256, "samples": 1024}


def test_python_does_not_finish_with_a_frame_that_no_daemon_read(start):
    daemon = start()
    sender = spectrad.Sender(daemon.url("source.url"))
    daemon.wait_for_log("sender .* connected")
    daemon.stop()
    with pytest.raises(spectrad.Disconnected), sender:
        sender.send(FRAME)


def test_send_does_not_either(start):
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
@pytest.mark.parametrize("end", ["stop", "kill"])
def test_a_python_loop_can_tell_them_apart_too(start, url, end):
    daemon = start(publish=[{"url": url}])
    sender, url = daemon.sender(), daemon.url("publish[0].url")
    with spectrad.connect(url, timeout=TIMEOUT, expect_clean_end=True) as frames:
        daemon.wait_for_metric("clients", 1)
        for _ in range(3):
            sender.send(FRAME)
            assert_exact(frames.receive().array, FRAME)
        getattr(daemon, end)()
        if end == "stop":
            assert list(frames) == []
        else:
            with pytest.raises(spectrad.Disconnected, match="broke off"):
                list(frames)


def test_no_shm_frame_overtakes_the_answer_to_an_earlier_request(start):
    """Otherwise a kill just after that frame would pass for a clean end."""
    daemon, notice_slot = start(publish=[{"url": "shm:out"}]), 0xFFFFFFFF
    sender = daemon.sender()
    for _ in range(100):
        with daemon.connect("publish[0].url") as client:
            daemon.wait_for_metric("clients", 1)
            with daemon.frozen():  # Two of its threads then race.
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


def test_ctrl_c_while_it_waits_loses_no_frame(start, monkeypatch):
    daemon = start()

    def interrupt():
        raise KeyboardInterrupt

    with spectrad.connect(daemon.url("publish[0].url"), timeout=TIMEOUT) as frames:
        daemon.wait_for_metric("clients", 1)
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(frames._inflow.link, "_wait", lambda *_: interrupt())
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

        def passes_over_few():
            sent = daemon.metric("client_frames_sent_total")
            until(lambda: daemon.metric("client_frames_sent_total") > sent)
            return frames.latest().skipped < 50

        assert any(passes_over_few() for _ in range(10))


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
