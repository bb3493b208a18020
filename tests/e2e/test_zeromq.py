"""ZeroMQ, against pyzmq and GNU Radio."""

import contextlib
import itertools
import re
import resource
import signal
import stat
import subprocess

import numpy as np
import pytest

import spectrad
from arithmetic import assert_exact, random_frames
from programs import run, until
from protocol import native

zmq = pytest.importorskip("zmq")
pytestmark = pytest.mark.usefixtures("zeromq")
FREE = "zmq+tcp://127.0.0.1:0"
BIG = {"lines": 256, "samples": 512}


@pytest.fixture
def peer(zeromq):
    """Makes a socket that dials a daemon. With no daemon, gives one that listens, and its URL."""
    made = []

    def make(kind, daemon=None, key=None, source="", **options):
        socket = zeromq.socket(kind)
        made.append(socket)
        for name, value in options.items():
            setattr(socket, name, value)
        if daemon is None:
            return socket, f"zmq+tcp://127.0.0.1:{socket.bind_to_random_port('tcp://127.0.0.1')}"
        socket.connect(daemon.url(key)[len("zmq+") :].replace("//", "//" + source, 1))
        return socket

    return make


def parts_of(frame, **fields):
    data = native(frame, **fields)
    return [data[: -frame.nbytes], data[-frame.nbytes :]]


@pytest.mark.parametrize("urls", [(FREE, FREE), ("zmq+ipc://in", "zmq+ipc://out")])
def test_push_in_and_pub_out(start, peer, folder, urls):
    daemon = start(source={"url": urls[0], "framing": "native"}, publish=[{"url": urls[1]}])
    push = peer(zmq.PUSH, daemon, "source.url")
    sub = peer(zmq.SUB, daemon, "publish[0].url", subscribe=b"")
    daemon.wait_for_event("zeromq_subscribed")
    for number, frame in enumerate(random_frames(5)):
        push.send_multipart(parts_of(frame, sequence=3 * number, tag=9, header_bytes=160 + number))
        result = spectrad.unpack(sub.recv_multipart())
        assert (result.sequence, result.tag) == (3 * number, 9)
        assert_exact(result.array, frame)
    assert daemon.metric("frames_dropped_total") == 0 and daemon.metric("clients") == 1
    sub.close()
    daemon.wait_for_metric("clients", 0)
    modes = [stat.S_IMODE(path.stat().st_mode) for path in folder.iterdir() if path.is_socket()]
    assert modes == [0o660 for url in urls if "ipc" in url]
    daemon.stop()
    assert not any(path.is_socket() for path in folder.iterdir())


def test_a_sub_source_dials_and_counts_gaps(start, peer):
    pub, url = peer(zmq.XPUB)
    daemon = start(source={"url": url, "socket": "sub", "connect": True, "framing": "native"})
    client, frame = daemon.client(), random_frames(1)[0]
    assert pub.recv() == b"\x01"
    for number in (0, 1, 5):
        pub.send_multipart(spectrad.pack(frame, number))
        assert client.receive()[0].sequence == number
    assert daemon.metric("frames_dropped_total", "missing") == 3


def test_raw_messages_need_not_be_frames(start, peer):
    daemon = start(
        source={"url": FREE}, publish=[{"url": FREE, "socket": "push", "framing": "raw"}]
    )
    push, pull = peer(zmq.PUSH, daemon, "source.url"), peer(zmq.PULL, daemon, "publish[0].url")
    frames = random_frames(40)
    cuts = np.sort(np.random.default_rng(1).integers(0, frames.nbytes, 30))
    for piece in np.split(frames.view("u1").ravel(), cuts):
        push.send(piece)
    for frame in frames:
        [payload] = pull.recv_multipart()
        assert_exact(np.frombuffer(payload, "<f4").reshape(4, 64), frame)


@pytest.mark.parametrize("stall_timeout", [0, 1e-6])
def test_raw_senders_never_share_a_frame(start, peer, stall_timeout):
    daemon = start(source={"url": FREE, "stall_timeout": stall_timeout})
    client, frames = daemon.client(), random_frames(5)
    first, second = (peer(zmq.PUSH, daemon, "source.url") for _ in range(2))
    first.send(frames.tobytes()[:600])
    one, values = client.receive()
    assert_exact(values, frames[0])
    for frame in frames[3:]:
        second.send(frame)
        other, values = client.receive()
        assert_exact(values, frame)
    first.send(frames[:3].tobytes()[600:])
    for frame in frames[2:3] if stall_timeout else frames[1:3]:
        assert_exact(client.receive()[1], frame)
    assert one.stream_id != other.stream_id
    assert daemon.metric("frames_dropped_total") == bool(stall_timeout)


def test_unfinished_raw_frames_cannot_take_every_slot(start, peer):
    daemon = start(source={"url": FREE, "stall_timeout": 0}, pipeline={"slots": 2})
    client, frames = daemon.client(), random_frames(2)
    for _ in range(4):
        peer(zmq.PUSH, daemon, "source.url").send(frames.tobytes()[:600])
        assert_exact(client.receive()[1], frames[0])
    daemon.wait_for_metric("frames_dropped_total", 2, "incomplete")


def test_the_wrong_framing_and_the_wrong_socket_are_named(start, peer):
    daemon = start(source={"url": FREE})
    peer(zmq.PUSH, daemon, "source.url").send_multipart(parts_of(random_frames(1)[0]))
    daemon.wait_for_log("source.framing is raw")
    peer(zmq.PUB, daemon, "source.url")
    daemon.wait_for_log("suits source.socket")
    assert daemon.metric("frames_received_total") == 0


def test_a_puller_that_starts_reading_late_gets_a_files_last_frames(start, peer, folder):
    frames = random_frames(20, 16, 256)
    frames.tofile(folder / "in.raw")
    publish = [{"url": "zmq+ipc://out", "socket": "push"}]
    daemon = start(
        frame={"lines": 16, "samples": 256}, source={"url": "file:in.raw"}, publish=publish
    )
    pull = peer(zmq.PULL, daemon, "publish[0].url", rcvhwm=1)
    for number in range(len(frames)):
        if number == 15:  # The rest fits in the socket's buffer, so the daemon could exit now.
            with pytest.raises(subprocess.TimeoutExpired):
                daemon.process.wait(0.5)
        assert spectrad.unpack(pull.recv_multipart()).sequence == number
    daemon.wait()


def test_bad_messages_are_counted_and_harm_nothing(start, peer):
    daemon = start(source={"url": FREE, "framing": "native"})
    client, push, frame = daemon.client(), peer(zmq.PUSH, daemon, "source.url"), random_frames(1)[0]
    header, payload = parts_of(frame)
    bad = [[payload], [header + payload], [header, payload[1:]], [header[:99], payload], [b""]]
    for message in [*bad, parts_of(frame[:2]), [header, payload, b""], [header, payload]]:
        push.send_multipart(message)
    assert_exact(client.receive()[1], frame)
    assert daemon.metric("frames_dropped_total", "malformed") == 7
    assert "expected the magic" in daemon.log


@pytest.mark.native
def test_a_stalled_subscriber_holds_only_its_queue(start, peer, no_sanitizer):
    daemon = start(
        frame=BIG, publish=[{"url": FREE, "queue": 2}], flush_timeout=0, pipeline={"backend": "cpu"}
    )
    peer(zmq.SUB, daemon, "publish[0].url", subscribe=b"", rcvhwm=1)
    healthy = peer(zmq.SUB, daemon, "publish[0].url", subscribe=b"")
    daemon.wait_for_event("zeromq_subscribed", 2)
    sender, frame = daemon.sender(), random_frames(1, **BIG)[0]
    for _ in range(200):  # 100 MiB
        sender.send(frame)
        assert len(healthy.recv_multipart()[1]) == 2 * frame.nbytes
    assert int(re.search(r"RssAnon:\s+(\d+)", daemon.proc("status").read_text())[1]) < 50 * 1024


def test_push_holds_the_pipeline_back_but_not_the_exit(start):
    publish = [{"url": FREE, "socket": "push", "queue": 2}]
    daemon = start(source={"url": "sim:"}, publish=publish, flush_timeout=0.05)
    daemon.wait_for_metric("client_frames_offered_total", 3)
    until(lambda: daemon.metric("source_paused_seconds_total") > 0.1)
    assert daemon.metric("client_frames_offered_total") == 3 and daemon.get("/healthz") == "ok\n"


@pytest.mark.parametrize("socket", ["push", "pub"])
def test_a_file_waits_for_its_consumer_and_loses_no_frame_at_its_end(start, peer, folder, socket):
    frames = random_frames(30, **BIG)
    frames.tofile(folder / "in.raw")
    publish = [{"url": FREE, "socket": socket, "queue": 30 if socket == "pub" else 2}]
    daemon = start(frame=BIG, source={"url": "file:in.raw"}, publish=publish)
    assert daemon.metric("frames_received_total") == 0
    options = {"subscribe": b""} if socket == "pub" else {}
    taker = peer(zmq.SUB if options else zmq.PULL, daemon, "publish[0].url", rcvhwm=1, **options)
    until(lambda: daemon.metric("frames_processed_total") > 0)
    with pytest.raises(subprocess.TimeoutExpired):  # The daemon must wait for a slow consumer.
        daemon.process.wait(1)
    for frame in frames:
        assert_exact(spectrad.unpack(taker.recv_multipart()).array, frame)
    daemon.wait()


def test_allow_holds_on_zeromq_sockets(start, peer):
    daemon = start(allow=["127.0.0.1"], source={"url": FREE}, publish=[{"url": FREE}])
    refused, admitted = random_frames(2)
    stranger = {"source": "127.0.0.2:0;", "reconnect_ivl": -1}
    with contextlib.suppress(zmq.Again):  # The stranger may have been turned away already.
        peer(zmq.PUSH, daemon, "source.url", **stranger).send(refused, zmq.DONTWAIT)
    spy = peer(zmq.SUB, daemon, "publish[0].url", subscribe=b"", **stranger)
    daemon.wait_for_metric("peers_refused_total", 2)
    sub = peer(zmq.SUB, daemon, "publish[0].url", subscribe=b"")
    daemon.wait_for_event("zeromq_subscribed")
    peer(zmq.PUSH, daemon, "source.url").send(admitted)
    assert_exact(spectrad.unpack(sub.recv_multipart()).array, admitted)
    assert daemon.metric("frames_received_total") == 1 and not spy.poll(0)


def test_three_daemons_share_a_stream_and_one_is_killed(start, peer):
    (push, dealt), (pull, gathered) = peer(zmq.PUSH), peer(zmq.PULL)
    daemons = [
        start(
            source={"url": dealt, "connect": True, "framing": "native"},
            publish=[{"url": gathered, "socket": "push", "connect": True}],
        )
        for _ in range(3)
    ]
    frames, seen = random_frames(90), []
    rounds = itertools.count(1)
    for daemon in daemons:
        daemon.wait_for_event("zeromq_connected", 2)

    def deal(numbers, expected):
        for number in numbers:
            push.send_multipart(spectrad.pack(frames[number], number))
        goal = len(seen) + expected
        while len(seen) < goal:
            frame = spectrad.unpack(pull.recv_multipart())
            if frame.tag == 0:
                assert_exact(frame.array, frames[frame.sequence])
                seen.append(frame.sequence)

    def reaches_only_the_living():
        """The sender deals to a dead daemon until it has noticed, which no event marks."""
        tag, back = next(rounds), 0
        for _ in range(3):
            push.send_multipart(spectrad.pack(frames[0], 0, tag=tag))
        while back < 3 and pull.poll(500):
            back += spectrad.unpack(pull.recv_multipart()).tag == tag
        return back == 3

    deal(range(30), 30)
    assert all(daemon.metric("frames_processed_total") > 0 for daemon in daemons)
    victim = daemons.pop()
    victim.process.send_signal(signal.SIGSTOP)
    until(lambda: victim.threads_are("T"))
    deal(range(30, 60), 20)
    victim.kill()
    until(reaches_only_the_living)
    deal(range(60, 90), 30)

    lost = sorted(set(range(90)) - set(seen))
    assert len(lost) == 10 and lost == list(range(lost[0], 60, 3)), "only what it was dealt"
    assert [daemon.metric("frames_dropped_total") for daemon in daemons] == [0, 0]


@pytest.mark.parametrize(
    ("entry", "key"),
    [
        ({"on_full": "block"}, "on_full"),
        ({"on_full": "drop_oldest"}, "on_full"),
        ({"socket": "push", "on_full": "drop_oldest"}, "on_full"),
        ({"max_clients": 2}, "max_clients"),
        ({"stall_timeout": 2}, "stall_timeout"),
        ({"framing": "octproz"}, "framing"),
        ({"socket": "pull"}, "socket"),
        ({"url": "unix:out", "socket": "pub"}, "socket"),
        ({"url": "unix:out", "connect": True}, "connect"),
    ],
)
def test_settings_that_cannot_be_honoured_are_refused(finish, entry, key):
    result = finish("--check", publish=[{"url": FREE, **entry}])
    assert result.returncode == 78 and f"publish[0].{key}" in result.stderr


def test_printed_settings_read_back(finish, folder):
    publish = [{"url": "zmq+ipc://out"}, {"url": "zmq+tcp://*:0", "socket": "push"}]
    printed = finish("--print-config", source={"url": FREE}, publish=publish).stdout
    (folder / "again.yaml").write_text(printed)
    assert run("spectrad", "--print-config", "-c", folder / "again.yaml").stdout == printed != ""


@pytest.mark.extra
@pytest.mark.slow
def test_a_gnu_radio_flowgraph_in_both_directions(start):
    blocks = pytest.importorskip("gnuradio.blocks", reason="extra: GNU Radio is not installed")
    from gnuradio import gr, zeromq

    frames = random_frames(200) // 2
    sink = zeromq.push_sink(gr.sizeof_short, 1, "tcp://127.0.0.1:*")
    daemon = start(
        source={"url": "zmq+" + sink.last_endpoint(), "connect": True},
        publish=[{"url": FREE, "socket": "push", "framing": "raw"}],
    )
    source = zeromq.pull_source(gr.sizeof_float, 64, daemon.url("publish[0].url")[len("zmq+") :])
    results, graph = blocks.vector_sink_f(64), gr.top_block()
    graph.connect(blocks.vector_source_s(frames.ravel().tolist()), sink)
    graph.connect(source, results)
    graph.start()
    try:
        until(lambda: len(results.data()) == frames.size)
    finally:
        graph.stop()
        graph.wait()
    assert_exact(np.reshape(results.data(), frames.shape), frames)


def test_half_a_frame_is_counted_while_two_others_take_turns(start, peer):
    daemon = start(source={"url": FREE, "stall_timeout": 0.05})
    client, frame = daemon.client(), random_frames(1)[0]
    gone, *others = (peer(zmq.PUSH, daemon, "source.url") for _ in range(3))
    gone.send(frame.tobytes() + frame.tobytes()[:100])
    client.receive()

    def is_counted():
        for push in others:
            push.send(frame.tobytes())
            assert_exact(client.receive()[1], frame)
        return daemon.metric("frames_dropped_total", "incomplete") == 1

    until(is_counted)


def test_each_pub_has_its_own_numbers(start, peer):
    daemon = start(source={"url": FREE, "socket": "sub", "framing": "native"})
    client, frame = daemon.client(), random_frames(1)[0]
    pubs = [peer(zmq.XPUB, daemon, "source.url") for _ in range(2)]
    assert [pub.recv() for pub in pubs] == [b"\x01"] * 2
    for number in range(0, 100, 2):
        for pub in pubs:
            pub.send_multipart(spectrad.pack(frame, number))
            client.receive()
    assert daemon.metric("frames_dropped_total", "missing") == 98


def test_half_frames_and_a_stalled_client_do_not_starve_the_source(start, peer):
    publish = [{}, {"url": "unix:spectra", "data": "spectra", "queue": 1, "max_clients": 1}]
    source = {"url": FREE, "stall_timeout": 0}
    daemon = start(frame=BIG, source=source, pipeline={"slots": 2}, publish=publish)
    client, frame = daemon.client(), random_frames(1, **BIG)[0]
    daemon.client(1)
    for _ in range(6):
        peer(zmq.PUSH, daemon, "source.url").send(frame.tobytes() + b"half")
        assert_exact(client.receive()[1], frame)


@pytest.mark.parametrize("side", ["source", "publisher"])
def test_the_daemon_dials_again_after_a_failed_handshake(start, peer, folder, side):
    wrong, dial = peer(zmq.REP)[0], {"url": "zmq+ipc://peer", "connect": True}
    wrong.bind(f"ipc://{folder}/peer")
    is_source = side == "source"
    daemon = start(source=dial) if is_source else start(publish=[{**dial, "socket": "push"}])
    daemon.wait_for_log("handshake failed")
    wrong.close(linger=0)
    right, frame = peer(zmq.PUSH if is_source else zmq.PULL)[0], random_frames(1)[0]
    right.bind(f"ipc://{folder}/peer")
    if is_source:
        right.send(frame.tobytes())
        daemon.wait_for_metric("frames_received_total", 1)
    else:  # libzmq 4.3.2 takes frames during a handshake, and loses them if that fails.
        sender = daemon.sender()
        until(lambda: sender.send(frame.tobytes()) or right.poll(500))


@pytest.mark.native
@pytest.mark.parametrize("url", [FREE, "zmq+ipc://out"])
def test_a_publisher_outlasts_a_lack_of_descriptors(start, peer, no_sanitizer, url):
    daemon = start(publish=[{"url": url}])
    # CUDA holds dozens, and the last eighth is never given to ZeroMQ.
    limit = max(int(path.name) for path in daemon.proc("fd").iterdir()) * 8 // 7 + 16
    resource.prlimit(daemon.process.pid, resource.RLIMIT_NOFILE, (limit, limit))
    crowd = [daemon.connect("publish[0].url") for _ in range(30)]
    assert crowd[-1].socket.recv(1) == b"", "the last descriptors are not ZeroMQ's"
    assert daemon.get("/healthz") == "ok\n"
    crowd += [daemon.connect("http") for _ in range(30)]
    until(lambda: len(list(daemon.proc("fd").iterdir())) == limit)
    crowd.append(daemon.connect("publish[0].url"))
    for _ in range(20):
        until(daemon.is_asleep)
    for connection in crowd:
        connection.close()
    peer(zmq.SUB, daemon, "publish[0].url", subscribe=b"")
    daemon.wait_for_event("zeromq_subscribed")
