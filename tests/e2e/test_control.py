"""The commands of docs/service.md, their order among frames, and the state that they leave."""

import concurrent.futures
import itertools
import json
import os
import re
import resource

import numpy as np
import pytest

import spectrad
from arithmetic import assert_close, assert_exact, expected, random_frames
from manual import blocks_under
from programs import FREE_PORT, ctl, run, until, write_settings
from protocol import Connection, native

FRAME = random_frames(1)[0]
CONTROL = {"control": "control"}
KEPT = {"state": "state.json", **CONTROL}
BEFORE, AFTER = random_frames(100), random_frames(3, seed=1)
SOURCES = [FREE_PORT, "unix:in", "udp://127.0.0.1:0", "zmq+tcp://127.0.0.1:0", "file:pipe"]


def result_of(daemon, frame=FRAME):
    with daemon.client() as client, daemon.sender() as sender:
        sender.send(frame)
        return client.receive()[1]


def capture(daemon, frames):
    """Gives the answer, and the results of the captured frames."""
    with concurrent.futures.ThreadPoolExecutor() as pool, daemon.client() as client:
        answer = pool.submit(daemon.order, "capture_background", frames=len(frames))
        until(lambda: daemon.order("status")["capturing"])
        with daemon.sender() as sender:
            results = [sender.send(frame) or client.receive()[1] for frame in frames]
        return answer.result(), results


def test_status_changes_nothing_and_tells_all(start):
    daemon = start(publish=[{"name": "live"}], **CONTROL)
    result_of(daemon)
    until(lambda: daemon.order("status")["publishers"][0]["sent"] == 1)
    status = json.loads(ctl("status", "--json", "--config", daemon.settings).stdout)
    assert status["generation"] == 1 and status["settings"]["frame"]["lines"] == 4
    assert status["settings"]["pipeline"]["window"] == "hann"
    assert status["counters"]["received"] == 1 and status["publishers"][0]["name"] == "live"
    assert "received 1, processed 1" in ctl("status", "--config", daemon.settings).stdout


def test_set_reads_nothing_else_again(start, folder):
    np.savetxt(folder / "dark", np.full(64, 500))
    daemon = start(pipeline={"background": {"file": "dark"}}, **CONTROL)
    (folder / "dark").unlink()
    daemon.settings.write_text("half: [written")
    answer = ctl("set", "pipeline.window=hamming", "--control", folder / "control")
    assert answer.stdout == "generation 2\n"
    assert_close(result_of(daemon), expected(FRAME, "hamming", 500))
    assert "generation 2; changed pipeline.window (hann to hamming)\n" in daemon.log


def test_a_refused_list_is_shown_whole(start):
    error = start(**CONTROL).ask("set", set=["output.bins=[0,32]"])["error"]
    assert "output.bins (full to [0, 32])" in error and "reconfigure" in error


@pytest.mark.parametrize(
    ("command", "arguments", "words"),
    [
        ("stat", {}, "there are reload, status"),
        ("status", {"set": []}, "does not fit"),
        ("capture_background", {"frames": 0}, "from 1 to"),
        ("capture_background", {"frames": 1.5}, "whole number"),
        ("record", {}, "needs on"),
        ("record", {"on": True}, "no entry of publish is a file"),
        ("reconfigure", {"set": ["frame.lines=0"]}, "frame.lines"),
        ("reconfigure", {"set": ["source.framing=native"]}, "restart"),
        ("reconfigure", {"set": ["pipeline.slots=4000", "frame.lines=1000000"]}, "iB"),
    ],
)
def test_a_refusal_changes_nothing_and_closes_nobody(start, command, arguments, words):
    daemon = start(**CONTROL)
    client, sender = daemon.client(), daemon.sender()
    answer = daemon.ask(command, **arguments)
    assert words in answer["error"] and answer["generation"] == 1
    sender.send(FRAME)
    assert_exact(client.receive()[1], FRAME)


def test_the_python_control_speaks_every_command(start, folder):
    publish = [{"url": "file:a-{time}.npy", "start": "on_command"}]
    daemon = start(source={"url": "sim:", "rate": 200}, publish=publish, **CONTROL)
    [example] = blocks_under("service.md", "Steering the daemon", "python")
    program = {"spectrad": spectrad}
    exec(example.replace("/run/spectrad/spectrad.control", str(folder / "control")), program)
    control = program["control"]
    assert control.status()["settings"]["pipeline"]["dispersion"]["a2"] == 2e-5
    assert control.capture_background(2)["generation"] == 3
    assert control.reconfigure({"frame.lines": np.int64(8)})["generation"] == 4
    path = control.start_recording()["path"]
    until(lambda: daemon.metric("client_frames_sent_total") > 0)
    assert control.stop_recording()["path"] == path and np.load(path).shape[1:] == (8, 64)
    assert control.reload(forget=True) == {"generation": 5, "set": []}
    assert control.status()["settings"]["frame"]["lines"] == 4
    with pytest.raises(spectrad.Refused, match="pipeline.window"):
        control.set("pipeline.window=round")
    with daemon.frozen(), pytest.raises(spectrad.Timeout):
        spectrad.Control(folder / "control", timeout=0.01).status()


def test_a_captured_background_is_the_mean_line(start, engine):
    frames = random_frames(3, 4, 512, seed=1)
    daemon = start(frame={"samples": 512}, pipeline=engine, **CONTROL)
    answer, results = capture(daemon, frames)
    assert answer["generation"] == 2
    assert_close(np.array(results), np.array([expected(frame) for frame in frames]))
    wanted = expected(frames[0], "hamming", frames.mean(axis=(0, 1)))
    for command in ("set", "reload"):
        daemon.order(command, set=["pipeline.window=hamming"])
        assert_close(result_of(daemon, frames[0]), wanted)
    daemon.order("set", set=["pipeline.background=none"])
    assert_close(result_of(daemon, frames[0]), expected(frames[0], "hamming"))


def test_a_capture_that_nobody_awaits_changes_nothing(start):
    daemon = start(**CONTROL)
    flags = ["--frames", 1, "--timeout", 0.05, "--config", daemon.settings]
    assert run("spectractl", "capture-background", *flags).returncode != 0
    daemon.wait_for_event("capture_began")
    until(lambda: not daemon.order("status")["capturing"])
    result_of(daemon)
    daemon.wait_for_log("its caller stopped waiting")
    assert_exact(result_of(daemon), FRAME)


def test_the_state_outlasts_a_kill_until_it_is_forgotten(start, folder):
    daemon = start(**KEPT)
    dark, frame = random_frames(2, seed=1), random_frames(1, 8)[0]
    capture(daemon, dark)
    daemon.order("set", set=["pipeline.window=hamming"])
    daemon.order("reconfigure", set=["frame.lines=8"])
    before = result_of(daemon, frame)
    assert_close(before, expected(frame, "hamming", dark.mean(axis=(0, 1))))
    daemon.kill()

    daemon = start(**KEPT)
    assert re.search(r"state: .* changes frame.lines \(4 to 8\)", daemon.log)
    assert np.array_equal(result_of(daemon, frame), before)
    ctl("reload", "--forget", "--config", daemon.settings)
    assert_exact(result_of(daemon), FRAME)
    daemon.kill()
    assert_exact(result_of(start(**KEPT)), FRAME)
    assert [path.name for path in folder.glob("state*")] == ["state.json"]


@pytest.mark.parametrize(
    "text",
    [
        "",
        '{"spectrad_state": 1, "set": ["pipeline.win',
        "[" * 100_000,
        '{"spectrad_state": 2, "set": []}',
        '{"spectrad_state": 1, "set": ["pipeline.window=round"]}',
        '{"spectrad_state": 1, "set": ["no assignment"]}',
        '{"spectrad_state": 1, "set": ["http=none"]}',
    ],
    ids=lambda text: text[-20:],
)
def test_a_bad_state_is_set_aside(start, folder, text):
    (folder / "state.json").write_text(text)
    daemon = start(**KEPT)
    [aside] = folder.glob("state*")
    assert aside.read_text() == text and f"set aside as {aside}" in daemon.log
    assert_exact(result_of(daemon), FRAME)


@pytest.mark.parametrize("change", [{"samples": 32}, {"shift": 4}])
def test_a_background_of_other_samples_is_not_restored(start, change):
    daemon = start(**KEPT)
    capture(daemon, random_frames(1))
    daemon.stop()
    daemon = start(frame=change, **KEPT)
    assert re.search("pipeline.background was captured from .* set aside", daemon.log)
    assert daemon.order("status")["settings"]["pipeline"]["background"] == "none"


def test_a_state_is_set_aside_only_if_it_is_what_stops_the_start(start, finish, folder):
    state = {"spectrad_state": 1, "set": ["pipeline.slots=4000", "frame.lines=1000000"]}
    (folder / "state.json").write_text(json.dumps(state))
    assert finish(pipeline={"backend": "cuda", "device": 63}, **KEPT).returncode == 69
    assert (folder / "state.json").exists()
    daemon = start(**KEPT)
    assert re.search("not enough memory.* set aside", daemon.log)
    assert daemon.order("status")["set"] == []
    assert_exact(result_of(daemon), FRAME)


def test_a_background_stays_when_only_the_spelling_changes(start):
    daemon = start(**CONTROL)
    capture(daemon, random_frames(1))
    changes = ["frame.keep_samples=[0, 64]", "frame.interleave=lines", "frame.channel=0"]
    assert "warnings" not in daemon.order("reconfigure", set=changes)


def test_a_state_that_cannot_be_written_keeps_the_last_and_warns(start, folder):
    daemon = start(**KEPT)
    daemon.order("set", set=["pipeline.window=hamming"])
    saved = (folder / "state.json").read_bytes()
    limits = resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (10, limits[1]))
    [warning] = daemon.order("set", set=["pipeline.window=flattop"])["warnings"]
    resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, limits)
    assert "will not outlast a restart" in warning
    assert (folder / "state.json").read_bytes() == saved
    daemon.order("reload")
    assert "flattop" in (folder / "state.json").read_text()


def test_the_settings_file_is_not_taken_for_a_state(folder):
    result = run("spectrad", "--config", write_settings(folder, state="settings.yaml"))
    assert result.returncode == 78 and "the settings file itself" in result.stderr


def test_a_refused_client_is_logged_once_and_counted_each_time(start):
    daemon = start(publish=[{"max_clients": 1}], **CONTROL)
    daemon.client()
    for _ in range(50):
        assert daemon.connect("publish[0].url").is_closed_by_peer()
    daemon.wait_for_metric("clients_refused_total", 50)
    daemon.stop()
    lines = re.findall(r"refused: max_clients is 1(?: \(repeated (\d+) times?\))?", daemon.log)
    assert len(lines) < 10 and sum(int(count or 1) for count in lines) == 50


@pytest.mark.parametrize("language", ["c++", "python"])
def test_an_shm_sender_of_the_wrong_shape_is_logged_and_counted(start, folder, language):
    daemon = start(source={"url": "shm:in"})
    if language == "python":
        sender = spectrad.Sender(f"shm:{folder}/in")
        with pytest.raises(ValueError, match="4 x 64"), sender:
            sender.send(random_frames(1, 8)[0])
    else:
        flags = ["--config", daemon.settings, "--set", "frame.lines=8", "--frames", 1]
        assert "4 x 64" in run("spectractl", "send", *flags).stderr
    daemon.wait_for_metric("frames_dropped_total", 1, "malformed")
    assert "4 x 64" in daemon.wait_for_log("warning: .*8 x 64.*")


@pytest.fixture(params=SOURCES)
def rig(request, start, folder):
    """A daemon, and a function that sends it frames."""
    url = request.param
    publish = [{"url": "file:a-{time}.npy", "data": "spectra", "start": "on_command"}, {}]
    context = request.getfixturevalue("zeromq") if url.startswith("zmq") else None
    if url == "file:pipe":
        os.mkfifo(folder / "pipe")
        pipe = os.open(folder / "pipe", os.O_RDWR)
        request.addfinalizer(lambda: os.close(pipe))
    daemon = start(
        source={"url": url, "framing": "native"},
        pipeline={"slots": 128 if url.startswith("udp") else 2},
        publish=publish,
        control="control",
    )
    daemon.client(1)
    numbers = itertools.count()

    if context:
        zmq = pytest.importorskip("zmq")
        push = context.socket(zmq.PUSH)
        push.copy_threshold = 0
        push.connect("tcp://" + daemon.address("source.url"))
    elif url != "file:pipe":
        sender = daemon.sender()

    def send(frames):
        numbered = list(zip(frames, numbers))
        messages = [native(frame, sequence=number) for frame, number in numbered]
        if context:
            # A tracker is done once ZeroMQ's own thread has taken its part.
            for message in messages:
                push.send(message[:160], zmq.SNDMORE)
                push.send(message[160:], copy=False, track=True).wait()
        elif url == "file:pipe":
            os.write(pipe, b"".join(messages))
        elif url.startswith("udp"):
            for frame, number in numbered:
                sender.send_frame(frame, sequence=number, size=frame.nbytes)
        else:
            sender.send(b"".join(messages))

    send(AFTER[:1])
    daemon.wait_for_metric("frames_processed_total", 1)
    return daemon, send


def order_behind(daemon, send, frames, request):
    """The frames and the command both wait for the daemon, so it could take either first."""
    with Connection(daemon.address("control")) as control:
        with daemon.frozen():
            send(frames)
            control.send(json.dumps(request).encode() + b"\n")
        return json.loads(control.stream.readline())


def test_a_recording_has_exactly_the_frames_between_its_commands(rig):
    daemon, send = rig
    order_behind(daemon, send, BEFORE[50:], {"command": "record", "on": True})
    answer = order_behind(daemon, send, BEFORE[:50], {"command": "record", "on": False})
    assert np.array_equal(np.load(answer["path"]), BEFORE[:50])


def test_a_background_has_no_frame_from_before_its_command(rig):
    daemon, send = rig
    request = {"command": "capture_background", "frames": len(AFTER)}
    with concurrent.futures.ThreadPoolExecutor() as pool:
        answer = pool.submit(order_behind, daemon, send, BEFORE[:50], request)
        until(lambda: answer.done() or daemon.order("status")["capturing"])
        send(AFTER)
        assert "error" not in answer.result()
    client = daemon.client(1)
    send(BEFORE[:1])
    assert_close(client.receive()[1], expected(BEFORE[0], background=AFTER.mean((0, 1))), 1e-5)


def test_a_sender_that_never_finishes_its_frame_holds_no_command_for_ever(start):
    daemon = start(publish=[{"url": "file:a.npy"}], control="control")
    daemon.sender().send(BEFORE.tobytes()[:700])
    assert len(np.load(daemon.order("record", on=False)["path"])) == 1
