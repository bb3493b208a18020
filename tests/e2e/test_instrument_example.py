"""The instrument of docs/cpp.md, and the same callback in Python, under kills and freezes."""

import concurrent.futures
import os
import re
import subprocess

import numpy as np
import pytest

import spectrad
from arithmetic import assert_exact, random_frames
from manual import blocks_under
from programs import BIN, ROOT, until
from protocol import TIMEOUT

INSTRUMENT = os.environ.get("SPECTRAD_INSTRUMENT", BIN / "instrument")
SOURCES = ["shm:camera", "unix:camera"]
FRAME = random_frames(1)[0]


def test_the_manuals_callback_is_the_examples():
    [callback] = blocks_under("cpp.md", "A callback that never blocks", "cpp")
    assert callback in (ROOT / "client/examples/instrument.cpp").read_text()


@pytest.mark.native
@pytest.mark.parametrize("source", SOURCES)
def test_the_example_program(start, folder, source):
    settings = folder / "instrument.yaml"
    settings.write_text((ROOT / "config/instrument.yaml").read_text())
    source = re.sub("^(shm|unix):", rf"\1:{folder}/", source)
    overrides = ["http=127.0.0.1:0", f"source.url={source}", "source.framing=native"]
    overrides += ["frame.lines=50", "publish[1].keep_free=1"]
    arguments = [word for each in overrides for word in ("--set", each)]
    daemon = start(arguments, settings=settings)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}

    def say(command):
        print(command, file=program.stdin, flush=True)
        return program.stdout.readline().strip()

    def skipped():
        return int(re.search(r"(\d+) skipped", say("count"))[1])

    def wait_for_frames(count):
        first = daemon.metric("frames_processed_total")
        until(lambda: daemon.metric("frames_processed_total") >= first + count)

    def picture():
        wait_for_frames(2)
        with daemon.client() as client:
            return client.receive()[1]

    with subprocess.Popen([INSTRUMENT, folder / "control"], **pipes) as program:
        assert picture()[0].argmax() == 0
        assert say("background") == "generation 2"
        # Frames from behind the closed shutter may still wait in the daemon's queue.
        until(lambda: picture()[0].argmax() == 100)

        wait_for_frames(20)
        path = say("record")
        assert say("stop") == path and len(np.load(path)) >= 20

        assert say("lines none").startswith("failed")
        assert say("lines 25") == "generation 3"
        calibrated = picture()
        assert calibrated.shape == (25, 1024) and calibrated[0].argmax() == 100

        with daemon.frozen():
            before = skipped()
            until(lambda: skipped() > before + 2)
        assert np.array_equal(picture(), calibrated)

        for _ in range(2):
            daemon.kill()
            until(lambda before=skipped(): skipped() > before)  # noqa: B008
            daemon = start(arguments, settings=settings)
            assert np.array_equal(picture(), calibrated)
        program.stdin.close()
        assert program.wait(TIMEOUT) == 0


@pytest.mark.parametrize("source", SOURCES)
def test_a_python_callback_outlasts_kills_and_freezes(start, folder, source):
    sections = {"source": {"url": source, "framing": "native"}, "publish": [{"url": "unix:out"}]}
    daemon = start(**sections)
    sender = spectrad.Sender(daemon.url("source.url"), framing="native", reconnect=True)
    receiver = spectrad.connect(f"unix:{folder}/out", reconnect=True)

    def on_frame():
        if (room := sender.buffer(FRAME.shape)) is not None:
            room[:] = FRAME
            sender.commit(tag=daemon.process.pid)

    def skips(before):
        return until(lambda: on_frame() or sender.skipped > before)

    def comes_through():
        on_frame()
        try:
            frame = receiver.latest(timeout=0.02)
        except spectrad.Timeout:
            return False
        assert_exact(frame.array, FRAME)
        return frame.tag == daemon.process.pid

    with sender, receiver:
        for _ in range(7):
            until(comes_through)
            daemon.kill()
            skips(sender.skipped)
            daemon = start(**sections)
        until(comes_through)
        with daemon.frozen():
            skips(sender.skipped)
        assert "no room" in sender.why_skipped
        until(comes_through)


@pytest.mark.parametrize("scheme", ["shm", "unix"])
def test_python_clients_are_cancelled_from_another_thread(start, scheme):
    daemon = start(source={"url": f"{scheme}:in"}, publish=[{"url": f"{scheme}:out"}])
    sender = spectrad.Sender(daemon.url("source.url"), reconnect=True)
    receiver = spectrad.connect(daemon.url("publish[0].url"), reconnect=True)

    def send_for_ever():
        while True:
            sender.send(FRAME)

    with daemon.frozen(), sender, receiver, concurrent.futures.ThreadPoolExecutor() as pool:
        calls = [pool.submit(send_for_ever), pool.submit(list, receiver)]
        assert not concurrent.futures.wait(calls, timeout=0.1).done
        sender.cancel()
        receiver.cancel()
        assert isinstance(calls[0].exception(TIMEOUT), spectrad.Cancelled)
        assert calls[1].result(TIMEOUT) == [] and sender.buffer(FRAME.shape) is None
