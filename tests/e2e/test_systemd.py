"""The daemon's side of systemd's protocols. .ci/guest tries them against the real thing."""

import os
import queue
import re
import signal
import socket
import socketserver
import threading
import urllib.error

import pytest

from arithmetic import assert_exact, random_frames
from programs import BIN, Daemon, ctl, faulty, until, write_settings
from protocol import TIMEOUT, Connection, UdpSender


class Manager(socketserver.UnixDatagramServer):
    """Stands in for systemd. It keeps reading, since a full socket would hold the daemon up."""

    def __init__(self, path):
        super().__init__(path, None)
        self.heard = queue.Queue()
        self.variables = {"NOTIFY_SOCKET": path, "WATCHDOG_USEC": "400000"}
        self.process = {"env": {**os.environ, **self.variables}, "notify_socket": path}

    def finish_request(self, request, _):
        self.heard.put(request[0].decode())

    def until(self, pattern):
        """All that the daemon says, up to and including a match."""
        heard = []

        def hear():
            heard.append(self.heard.get(timeout=TIMEOUT))
            return re.match(pattern, heard[-1])

        until(hear)
        return heard


@pytest.fixture
def manager(folder):
    with Manager(str(folder / "notify")) as manager:
        threading.Thread(target=manager.serve_forever, args=[0.01]).start()
        yield manager
        manager.shutdown()


def states(heard):
    others = ("STATUS", "WATCHDOG", "EXTEND_TIMEOUT")
    return [text.split()[0] for text in heard if not text.startswith(others)]


def test_the_daemon_notifies_systemd_of_each_step_in_its_life(manager, start):
    daemon = start(process=manager.process, source={"url": "sim:", "rate": 100}, control="control")
    assert states(manager.until("READY=1")) == ["READY=1"]
    client = daemon.client()
    manager.until(r"STATUS=[\d.]+ frames/s, p99 [\d.]+ ms \(total\).*clients 1")
    client.close()
    ctl("reload", "--config", daemon.settings)
    assert states(manager.until("READY=1")) == ["RELOADING=1", "READY=1"]

    daemon.settings.write_text("frame: nonsense")
    daemon.process.send_signal(signal.SIGHUP)
    assert states(manager.until("READY=1")) == ["RELOADING=1", "READY=1"]
    daemon.stop()
    assert states(manager.until("STOPPING=1")) == ["STOPPING=1"]


def test_a_start_that_fails_at_its_last_step_is_never_ready(finish, manager):
    process = {"env": manager.process["env"]}
    result = finish(process=process, publish=[{}, {"url": "unix:no/such/folder"}])
    assert result.returncode == 69
    manager.socket.sendto(b"END", manager.server_address)
    assert [text for text in manager.until("END") if "EXTEND_TIMEOUT" not in text] == ["END"]


@pytest.mark.slow
def test_an_idle_source_and_a_blocking_client_keep_the_watchdog_fed(manager, start):
    publish = [{"url": "unix:out", "on_full": "block", "stall_timeout": 0}]
    big = {"lines": 256, "samples": 512}
    daemon = start(process=manager.process, frame=big, publish=publish, flush_timeout=0)
    manager.until("STATUS=idle")
    manager.until("WATCHDOG=1")
    daemon.client()
    daemon.sender().send(random_frames(8, **big))
    for _ in range(7):  # A status comes each second, and a frame is overdue after five.
        assert "overdue" not in manager.until("STATUS")[-1]
    assert "WATCHDOG=1" in manager.until("STATUS")
    assert daemon.metric("client_frames_offered_total") < 8


@pytest.mark.slow
def test_a_hung_engine_starves_the_watchdog(manager, start):
    process = {**manager.process, **faulty("hang=1", **manager.variables)}
    daemon = start(process=process, pipeline={"streams": 1})
    daemon.sender().send(random_frames(1))
    assert "WATCHDOG=1" in manager.until("STATUS=a frame is overdue")
    assert manager.until("STATUS") == ["STATUS=a frame is overdue in the engine"]
    with pytest.raises(urllib.error.HTTPError, match="503"):
        daemon.get("/healthz")
    daemon.process.terminate()
    daemon.wait(70)


def passing(sockets):
    """The options of a Daemon that is handed these, from descriptor 3 on."""
    moves = " ".join(f"{3 + i}<&{each.fileno()}" for i, each in enumerate(sockets))
    script = f'LISTEN_PID=$$ LISTEN_FDS={len(sockets)} exec "$@" {moves}'
    assert min(each.fileno() for each in sockets) >= 3 + len(sockets)
    program = ["bash", "-c", script, "bash", BIN / "spectrad"]
    return {"program": program, "pass_fds": [each.fileno() for each in sockets]}


@pytest.fixture
def bound():
    """Makes sockets as a socket unit does, and gives each with its HOST:PORT or path."""
    made = [socket.socket() for _ in range(8)]  # These take the descriptors that passing() uses.

    def bind(address=("127.0.0.1", 0), kind=socket.SOCK_STREAM):
        made.append(
            socket.socket(socket.AF_UNIX if isinstance(address, str) else socket.AF_INET, kind)
        )
        made[-1].bind(address)
        if kind == socket.SOCK_STREAM:
            made[-1].listen()
        name = made[-1].getsockname()
        return made[-1], name if isinstance(name, str) else f"{name[0]}:{name[1]}"

    yield bind
    for each in made:
        each.close()


@pytest.mark.parametrize("scheme", ["tcp://", "udp://"])
def test_peers_connect_across_a_restart(start, folder, bound, scheme):
    is_tcp = scheme == "tcp://"
    source, source_at = bound(kind=socket.SOCK_STREAM if is_tcp else socket.SOCK_DGRAM)
    (tcp, tcp_at), (unix, unix_at), (http, http_at) = bound(), bound(f"{folder}/out"), bound()
    for frame in random_frames(2):
        sender = (Connection if is_tcp else UdpSender)(source_at)
        with sender, Connection(tcp_at) as first, Connection(unix_at) as second:
            sender.send_frame(frame)
            daemon = start(
                process=passing([http, unix, source, tcp]),
                source={"url": scheme + source_at, "framing": "native"},
                publish=[{"url": "tcp://" + tcp_at}, {"url": "unix:out"}],
                http=http_at,
            )
            assert_exact(first.receive()[1], frame)
            assert_exact(second.receive()[1], frame)
            assert daemon.get("/healthz") == "ok\n"
            daemon.stop()


def test_a_socket_that_no_setting_names_is_reported(start, bound):
    stray, address = bound()
    assert f"warning: systemd passed a socket on {address}" in start(process=passing([stray])).log


def test_a_socket_on_another_host_than_the_settings_say_is_reported(start, bound):
    narrow, address = bound()
    daemon = start(process=passing([narrow]), http=address.replace("127.0.0.1", "0.0.0.0"))
    assert f"systemd's socket is on {address}" in daemon.log


@pytest.mark.parametrize("is_journal", [True, False])
def test_the_journal_gets_priorities(folder, is_journal):
    script = 'JOURNAL_STREAM=$(stat -L -c %d:%i "$0") exec "$@"'
    stream = "/dev/stderr" if is_journal else "/dev/null"
    settings = write_settings(
        folder, http="none", source={"url": "file:in", "offset": 1}, publish=[]
    )
    program = ["bash", "-c", script, stream, BIN / "spectrad"]
    failed = Daemon(settings, program=program)
    failed.wait(78)
    (folder / "in").write_bytes(bytes(514))
    warned = Daemon(settings, program=program)
    warned.wait()
    assert failed.log.startswith("<3>source.url" if is_journal else "spectrad: source.url")
    assert ("\n<6>ready\n" in warned.log) == ("\n<4>source: 1 bytes" in warned.log) == is_journal


def test_a_failed_recording_is_shown_but_causes_no_restart(manager, start):
    publish = [{"url": "file:a-{time}.npy", "start": "on_command", "keep_free": 2**53}]
    daemon = start(process=manager.process, publish=publish, control="control")
    assert "keep_free" in daemon.ask("record", on=True)["error"]
    manager.until("STATUS=.*the recording has failed")
    manager.until("WATCHDOG=1")
    daemon.expected_code = 70
