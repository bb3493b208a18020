"""Runs the programs under test."""

import contextlib
import json
import os
import pathlib
import re
import select
import signal
import socket
import subprocess
import time
import urllib.request
import uuid

from protocol import TIMEOUT, Connection, ShmPeer, UdpSender

ROOT = pathlib.Path(__file__).parents[2]
BIN = pathlib.Path(os.environ.get("SPECTRAD_BIN", ROOT / "build/bin")).resolve()
PYTHON_CLIENT = ROOT / "client/python"
LEFT_EARLY = "(no client got the file to its end|client left before the end of the file)\n$"
FREE_PORT = "tcp://127.0.0.1:0"

# Neither the status nor a metric shows these events, so tests wait for their lines in the log.
EVENTS = {
    "capture_began": "capturing a background",
    "dial_failed": "cannot connect",
    "hung_source_abandoned": "the rest goes on without it",
    "sender_connected": "sender .* connected",
    "sender_left": "sender .* left",
    "sender_queued": "waits its turn",
    "zeromq_connected": "a ZeroMQ peer connected",
    "zeromq_subscribed": "a ZeroMQ peer subscribed",
}


def faulty(fault, **variables):
    """The options of a Daemon that has a fault from tests/faults built in."""
    environment = {**os.environ, "SPECTRAD_FAULT": fault, **variables}
    return {"program": [BIN / "faulty_spectrad"], "env": environment}


def until(condition):
    """Waits for a true result, and gives it."""
    deadline = time.monotonic() + TIMEOUT
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.003)
    return result


def is_readable(connection):
    poll = select.poll()
    poll.register(connection, select.POLLIN)
    return bool(poll.poll(0))


def run(program, *arguments, **options):
    command = [BIN / program, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=2 * TIMEOUT, **options)


@contextlib.contextmanager
def spawn(*arguments):
    with subprocess.Popen([BIN / "spectractl", *map(str, arguments)]) as process:
        try:
            yield process
        finally:
            process.kill()


def ctl(*arguments):
    result = run("spectractl", *arguments)
    assert result.returncode == 0, result.stderr
    return result


def values_by_key(text):
    """Flattens block YAML, as --print-config writes it, to {"source.url": "tcp://...", ...}."""
    values, parents = {}, []
    for indent, name, value in re.findall(r"^([ -]*)(\w+): *(.*?)(?: +#.*)?$", text, re.M):
        parents = [parent for parent in parents if parent[0] < len(indent)] + [(len(indent), name)]
        if value:
            values[".".join(part for _, part in parents)] = value
    return values


def printed_settings(*arguments):
    result = run("spectrad", "--print-config", *arguments)
    assert result.returncode == 0, result.stderr
    return values_by_key(result.stdout)


def write_settings(folder, publish=({},), **sections):
    """Small frames on free ports, with `sections` merged in."""
    settings = {
        "frame": {"lines": 4, "samples": 64},
        "source": {"url": FREE_PORT},
        "pipeline": {"backend": os.environ.get("SPECTRAD_TEST_BACKEND", "cpu")},
        "publish": [{"url": FREE_PORT, **entry} for entry in publish],
        "http": "127.0.0.1:0",
    }
    for name, value in sections.items():
        settings[name] = {**settings.get(name, {}), **value} if isinstance(value, dict) else value
    path = folder / "settings.yaml"
    path.write_text(json.dumps(settings, indent=1))
    return path


class Daemon:
    """A daemon that is ready or has ended. With `notify_socket`, the caller waits for that."""

    def __init__(
        self, settings, arguments=(), program=(BIN / "spectrad",), notify_socket=None, **options
    ):
        self.settings = settings
        self.log_file = settings.with_name(f"{time.monotonic_ns()}.log")
        self.connections = []
        self.expected_code = 0
        self.urls = {}
        self.notify_socket = notify_socket or f"@spectrad-test-{uuid.uuid4()}"
        options["env"] = {**options.get("env", os.environ), "NOTIFY_SOCKET": self.notify_socket}
        command = [*program, "--config", settings, *arguments]
        ready = contextlib.nullcontext() if notify_socket else self.notifying("READY=1")
        with self.log_file.open("w") as log, ready as heard:
            self.process = subprocess.Popen(command, stderr=log, **options)
        self.has_started = bool(notify_socket or heard)

    @contextlib.contextmanager
    def notifying(self, state):
        """After the block, waits until the daemon tells systemd `state`, or ends.

        It yields a list, which then holds the notification if one came. The socket exists only
        meanwhile, since a daemon waits while a socket that nobody reads is full.
        """
        heard = []

        def is_over():
            has_ended = self.process.poll() is not None
            while is_readable(systemd):
                heard.extend(line for line in systemd.recv(4096).split() if line == state.encode())
            return heard or has_ended

        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
            systemd.bind(self.notify_socket.replace("@", "\0"))
            yield heard
            try:
                until(is_over)
            except AssertionError:
                self.process.kill()
                raise AssertionError(f"{state} never came:\n{self.log}") from None

    def begin_stop(self, number=signal.SIGTERM):
        """Sends the signal, and waits until the daemon has acted on it."""
        with self.notifying("STOPPING=1"):
            self.process.send_signal(number)

    @property
    def log(self):
        return self.log_file.read_text(errors="replace")

    def wait_for_log(self, pattern, count=1):
        """Asserts that a line is logged. Other waits use the status, the metrics or EVENTS."""

        def found():
            ended = self.process.poll() is not None
            matches = re.findall(pattern, self.log)
            assert len(matches) >= count or not ended, self.log
            return len(matches) >= count and matches

        return until(found)[count - 1]

    def wait_for_event(self, name, count=1):
        self.wait_for_log(EVENTS[name], count)

    def address(self, key):
        return re.sub(r"^[\w+]+:(//)?", "", self.url(key))

    def url(self, key):
        """The manual documents this line of the log as the way to learn a free port."""
        if key not in self.urls:
            self.urls[key] = self.wait_for_log(re.escape(key) + r": listening on (\S+)")
        return self.urls[key]

    def connect(self, key, **options):
        kind = {"shm": ShmPeer, "udp": UdpSender}.get(self.url(key)[:3], Connection)
        self.connections.append(kind(self.address(key), **options))
        return self.connections[-1]

    def sender(self):
        return self.connect("source.url")

    def client(self, publisher=0):
        """Connects, and waits until the daemon has let it in. Only shm: does without HTTP."""
        connection = self.connect(f"publish[{publisher}].url")

        def is_counted():
            # One thread lets clients in and answers HTTP, so the count includes this client.
            with contextlib.suppress(OSError):  # A short file may have ended the daemon already.
                return self.samples("clients")[publisher][1] > 0
            return False

        is_greeted = isinstance(connection, ShmPeer)
        until(lambda: is_readable(connection.socket) or (not is_greeted and is_counted()))
        return connection

    def get(self, path, method="GET"):
        return self.fetch(path, method).decode()

    def fetch(self, path, method="GET", **headers):
        url = f"http://{self.address('http')}{path}"
        request = urllib.request.Request(url, headers=headers, method=method)
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(request, timeout=TIMEOUT) as response:
            return response.read()

    def samples(self, name):
        """The labels and the value of each sample of spectrad_NAME."""
        found = re.findall(rf"^spectrad_{name}(\{{.*\}})? (\S+)$", self.get("/metrics"), re.M)
        return [(labels, float(value)) for labels, value in found]

    def metric(self, name, label=""):
        """The sum of the samples of spectrad_NAME whose labels hold `label`."""
        values = [value for labels, value in self.samples(name) if label in labels]
        assert values, f"no sample of {name} has the label {label!r}"
        return sum(values)

    def wait_for_metric(self, name, value, label=""):
        until(lambda: self.metric(name, label) == value)

    def ask(self, command, **request):
        """One answer from the control socket."""
        with Connection(self.address("control")) as control:
            control.send(json.dumps({"command": command, **request}).encode() + b"\n")
            return json.loads(control.stream.readline())

    def order(self, command, **request):
        """The answer to a request that must be accepted."""
        answer = self.ask(command, **request)
        assert "error" not in answer, answer
        return answer

    @contextlib.contextmanager
    def frozen(self):
        self.process.send_signal(signal.SIGSTOP)
        try:
            until(lambda: self.threads_are("T"))
            yield
        finally:
            self.process.send_signal(signal.SIGCONT)

    def kill(self):
        self.process.kill()
        self.wait(-signal.SIGKILL)

    def proc(self, name):
        return pathlib.Path(f"/proc/{self.process.pid}/{name}")

    def read_each(self, folder, read):
        """Reads the entries of a /proc folder, leaving out those that vanish meanwhile."""
        values = {}
        for entry in self.proc(folder).iterdir():
            with contextlib.suppress(FileNotFoundError, ProcessLookupError):
                values[int(entry.name)] = read(entry)
        return values

    def is_asleep(self):
        """Whether every thread sleeps, which is never so while one spins."""
        return self.threads_are("S")

    def threads_are(self, state):
        statuses = self.read_each("task", lambda task: (task / "status").read_text())
        return all(f"State:\t{state}" in status for status in statuses.values())

    def wait(self, code=0):
        self.expected_code = code
        assert self.process.wait(TIMEOUT) == code, self.log

    def stop(self):
        self.process.send_signal(signal.SIGTERM)
        self.wait(self.expected_code)

    def close(self):
        """Every test ends with a clean exit, which is also where a sanitizer's finding shows."""
        for connection in self.connections:
            connection.close()
        try:
            if self.expected_code == 0:
                self.process.terminate()
                # A test may leave a file run early, and the daemon may or may not notice that.
                if self.process.wait(TIMEOUT) in (70, 143) and re.search(LEFT_EARLY, self.log):
                    return
            self.stop()
        finally:
            self.process.kill()
