"""Overloads a daemon while its senders and clients die, stall and come back. See ./dev soak."""

import argparse
import contextlib
import os
import pathlib
import random
import signal
import tempfile
import time

import numpy as np

from arithmetic import assert_close, expected, random_frames
from programs import FREE_PORT, Daemon, run, until, write_settings
from protocol import ShmPeer, UdpSender, datagrams, native
from soak_instrument import soak_instrument
from soak_peers import Tally, connect, start_process, usage_of

# Small frames under a large FFT: the engine is slow enough for Python to send twice its rate, and
# to check all that comes out.
FFT_SIZE, BINS = 32768, 256
FRAMES = random_frames(101)
WINDOWS = ("hamming", "hann")  # Even generations use the first, and odd ones the second.
RESULTS = [expected(FRAMES, window, size=FFT_SIZE)[..., :BINS] for window in WINDOWS]
SOURCES = {"tcp": FREE_PORT, "udp": "udp://127.0.0.1:0", "shm": "shm:in"}
PUBLISHERS = [
    {"url": "unix:witness", "on_full": "block", "stall_timeout": 0},
    {"url": FREE_PORT, "stall_timeout": 0.3},
    {"url": "shm:ring", "stall_timeout": 0.3},
    {"url": "unix:spectra", "stall_timeout": 0.3, "data": "spectra"},
]
TURN = 500  # One sender sends at most this many frames.


def check_frame(publisher, header, values):
    which = header.sequence % len(FRAMES)
    if publisher.get("data") == "spectra":
        assert np.array_equal(values, FRAMES[which]), header
    else:
        assert_close(values, RESULTS[header.generation % 2][which], 1e-5)
    assert header.tag == which, header


def check_frames(url, publisher, tally):
    """A client. It ends at a wrong frame, or when the daemon closes it, even in mid-frame."""
    client = connect(url)
    with tally.counting_wrong(), contextlib.suppress(ConnectionError):
        for header, values in iter(client.receive, None):
            check_frame(publisher, header, values)
            tally.right.value += 1


def send_frames(url, first, count, rate, ending):
    """A sender. It may end with part of a frame, by SIGKILL, and stall before that."""
    sender = connect(url)
    started = time.monotonic()
    for number in range(first, first + count):
        which = number % len(FRAMES)
        fields = {"sequence": number, "tag": which, "source_ns": number + 1}
        if rate:
            time.sleep(max(0, started + (number - first) / rate - time.monotonic()))
        sender.send_frame(FRAMES[which], **fields, **({"size": 512} if "udp" in url else {}))
    if ending == "leaves":
        return
    if isinstance(sender, ShmPeer):
        sender.lease()[2][:100] = bytes(100)
    elif isinstance(sender, UdpSender):
        sender.send_each(datagrams(FRAMES[0], first + count)[:1])
    else:
        sender.send(native(FRAMES[0], sequence=first + count)[:300])
    if ending == "stalls":
        time.sleep(0.1)
    os.kill(os.getpid(), signal.SIGKILL)


class Soak:
    def __init__(self, daemon, seed):
        self.daemon = daemon
        self.random = random.Random(seed)
        self.source = daemon.url("source.url")
        self.urls = [daemon.url(f"publish[{i}].url") for i in range(len(PUBLISHERS))]
        self.clients = {}
        self.checked = [0] * len(PUBLISHERS)  # This counts the right frames of past clients.
        tally = Tally()
        self.witnessed = tally.right
        self.next_number = self.sent = self.cut_short = self.upsets = 0
        self.generation = 1
        self.witness = start_process(check_frames, self.urls[0], PUBLISHERS[0], tally)
        daemon.wait_for_metric("clients", 1)

    def start_sender(self, count, rate, ending):
        sender = start_process(send_frames, self.source, self.next_number, count, rate, ending)
        self.sent += count
        self.cut_short += ending != "leaves"
        self.next_number += count + (ending != "leaves")
        return sender

    def capacity(self):
        """Frames a second that get through while it is flooded."""
        before, started = self.witnessed.value, time.monotonic()
        self.start_sender(10 * TURN, 0, "leaves").join()
        self.settle()
        return (self.witnessed.value - before) / (time.monotonic() - started)

    def run_turn(self, rate):
        ending = self.random.choice(["leaves", "dies", "stalls"])
        sender = self.start_sender(self.random.randint(1, TURN), rate, ending)
        while sender.is_alive():
            self.random.choice([self.upset_client] * 3 + [self.reload])()
            self.upsets += 1
            sender.join(self.random.uniform(0, 0.1))
        assert sender.exitcode == (0 if ending == "leaves" else -signal.SIGKILL)
        self.settle()

    def upset_client(self):
        seat = self.random.randrange(1, len(self.urls)), self.random.randrange(2)
        action = self.random.choice([signal.SIGKILL, signal.SIGSTOP, signal.SIGCONT])
        if seat not in self.clients:
            publisher, tally = seat[0], Tally()
            client = start_process(check_frames, self.urls[publisher], PUBLISHERS[publisher], tally)
            self.clients[seat] = client, tally
            return
        client, _ = self.clients[seat]
        if action == signal.SIGKILL or not client.is_alive():
            self.dismiss(seat)
        else:
            os.kill(client.pid, action)

    def dismiss(self, seat):
        client, tally = self.clients.pop(seat)
        client.kill()
        client.join()
        assert tally.wrong.value == 0, "a client got a wrong frame"
        assert client.exitcode in (0, -signal.SIGKILL), "a client failed"
        self.checked[seat[0]] += tally.right.value

    def reload(self):
        is_good = self.random.random() < 0.8
        window = WINDOWS[(self.generation + 1) % 2] if is_good else "nonsense"
        result = run("spectractl", "set", f"pipeline.window={window}", "-c", self.daemon.settings)
        assert result.returncode == (0 if is_good else 78), result.stderr
        self.generation += is_good

    def lost_in_linux(self):
        """Datagrams, each a frame, that never reached the daemon."""
        if not self.source.startswith("udp"):
            return 0
        port = f":{int(self.source.rsplit(':', 1)[1]):04X}"
        rows = (line.split() for line in self.daemon.proc("net/udp").read_text().splitlines())
        return next(int(row[-1]) for row in rows if row[1].endswith(port))

    def settle(self):
        """Waits until every whole frame that was sent is either seen or counted."""

        def balanced():
            assert self.witness.is_alive(), "the witness got a wrong frame, or lost its daemon"
            dropped = self.daemon.metric("frames_dropped_total", "ring_full")
            return self.witnessed.value + dropped + self.lost_in_linux() >= self.sent

        until(balanced)

    def at_rest(self):
        """With no client but the witness: descriptors, threads, and KiB of memory."""
        for seat in list(self.clients):
            self.dismiss(seat)

        for _ in range(3):  # Only a write shows the daemon that a TCP client has gone.
            self.start_sender(1, 0, "leaves").join()
            self.settle()
        self.daemon.wait_for_metric("clients", 1)
        return usage_of(self.daemon)

    def check_counts(self):
        metric, is_udp = self.daemon.metric, self.source.startswith("udp")
        seen = self.witnessed.value
        assert metric("frames_received_total") == metric("frames_processed_total") == seen
        ring_full = metric("frames_dropped_total", "ring_full")
        assert ring_full > 0 if is_udp else metric("source_paused_seconds_total") > 0, "no overload"
        unfinished = 0 if self.source.startswith("shm") else self.cut_short
        until(
            lambda: self.sent + unfinished
            == seen
            + metric("frames_dropped_total", "ring_full")
            + metric("frames_dropped_total", "incomplete")
            + self.lost_in_linux()
        )
        assert is_udp or seen == self.sent == seen + metric("frames_dropped_total") - unfinished
        assert metric("frames_dropped_total", "missing") <= self.lost_in_linux()
        assert metric("settings_generation") == self.generation
        for publisher, checked in zip(PUBLISHERS, [seen, *self.checked[1:]]):
            offered, sent, *lost = (
                metric(f"client_frames_{word}_total", publisher["url"])
                for word in ("offered", "sent", "dropped", "abandoned")
            )
            assert offered == sent + sum(lost), publisher
            assert 0 < checked <= sent, f"{publisher}: clients checked {checked} of {sent} sent"


@contextlib.contextmanager
def daemon_on(source):
    with tempfile.TemporaryDirectory(prefix="spectrad") as folder:
        settings = write_settings(
            pathlib.Path(folder),
            source={"url": SOURCES[source], "framing": "native"},
            pipeline={"fft_size": FFT_SIZE, "threads": 1},
            output={"bins": [0, BINS]},
            publish=PUBLISHERS,
            control="control",
            summary_interval=0,
        )
        # A change's tables are made on a fresh thread, and each arena of malloc keeps a block.
        environment = {**os.environ, "MALLOC_ARENA_MAX": "1"}
        with contextlib.closing(Daemon(settings, env=environment)) as daemon:
            assert daemon.has_started, daemon.log
            yield daemon


def measure_capacity():
    """It measures over TCP, since a flood on UDP would be dropped, and leave the engine idle."""
    with daemon_on("tcp") as daemon:
        return Soak(daemon, 0).capacity()


def soak(source, frames, seed):
    capacity = measure_capacity()
    with daemon_on(source) as daemon:
        trial, rests = Soak(daemon, seed), []
        for _ in range(4):
            goal = trial.witnessed.value + frames / 4
            while trial.witnessed.value < goal:
                trial.run_turn(2 * capacity)
            rests.append(trial.at_rest())
        trial.check_counts()
    print(
        f"{source}: {trial.witnessed.value} frames right, of {trial.sent} due at twice "
        f"{capacity:.0f}/s, and {trial.checked[1:]} at the other publishers; "
        f"{trial.cut_short} senders killed, {trial.upsets} upsets, {trial.generation - 1} reloads",
        flush=True,
    )
    return rests


def check_flat(rests):
    descriptors, threads, memory = zip(*rests)
    print(f"  at each quarter, descriptors {descriptors}, threads {threads}, KiB {memory}")
    assert len(set(descriptors)) == len(set(threads)) == 1, "descriptors or threads grew"
    # malloc may keep a few blocks of tables, of 1 MiB each, from one reload to the next.
    assert memory[-1] <= memory[0] + 3 * 1024, "memory grew"


def main():
    parser = argparse.ArgumentParser(prog="./dev soak", description=__doc__)
    parser.add_argument("--frames", type=int, default=1_000_000, help="through the instrument")
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    # An overloaded frame takes some fifty times as long as one of the instrument's.
    for source in SOURCES:
        check_flat(soak(source, max(arguments.frames / 300, 10_000), arguments.seed))
    for source, share in (("stream", 0.7), ("datagrams", 0.3)):
        check_flat(soak_instrument(source, share * arguments.frames, arguments.seed))


if __name__ == "__main__":
    main()
