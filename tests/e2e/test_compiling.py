"""When the daemon compiles, and where code may come from. The engine only pretends to compile."""

import concurrent.futures
import json
import os
import signal

import numpy as np
import pytest

from arithmetic import assert_close, assert_exact, expected, random_frames
from programs import Daemon, faulty, run, until, write_settings
from test_systemd import manager  # noqa: F401

FRAME = random_frames(1)[0]
SOURCE = "float sample(float x, At at) {\n  return gain * x / flat[at.index];\n}\n"
CODE = {"file": "mine.cuh", "parameters": {"gain": 2, "flat": {"file": "flat"}}}
KEPT = {"state": "state.json", "control": "control"}
EXTEND = "EXTEND_TIMEOUT_USEC=180000000"


@pytest.fixture(autouse=True)
def files(folder):
    (folder / "mine.cuh").write_text(SOURCE)
    np.savetxt(folder / "flat", np.full(64, 3))
    np.savetxt(folder / "other", np.full(64, 5))


@pytest.fixture
def options(folder):
    def with_code(code=CODE, **variables):
        return {
            "process": {**faulty("compile", **variables), "cwd": folder},
            "pipeline": {"backend": "auto", "code": code},
            **KEPT,
        }

    return with_code


@pytest.fixture
def compiled(folder):
    """Gives the code and the parameters' last values, as the engine was last given them."""
    return lambda: (folder / "compiled").read_bytes().decode()


def hold(folder):
    (folder / "compiled").unlink()
    (folder / "hold").touch()


def passed(sender, client):
    sender.send(FRAME)
    return client.receive()


@pytest.mark.parametrize("command", ["set", "reload", "capture_background"])
def test_frames_and_the_status_go_on_while_a_change_compiles(start, options, folder, command):
    daemon = start(**options("none"))
    client, sender = daemon.client(), daemon.sender()
    hold(folder)
    captures = command == "capture_background"
    request = {"frames": 1} if captures else {"set": ["pipeline.window=none"]}
    with concurrent.futures.ThreadPoolExecutor() as pool:
        answer = pool.submit(daemon.order, command, **request)
        until(lambda: passed(sender, client) and (folder / "compiled").exists())
        for _ in range(20):
            header, result = passed(sender, client)
            assert header.generation == 1 and header.dropped == 0
            assert_exact(result, FRAME)
        assert daemon.order("status")["generation"] == 1 and daemon.get("/healthz").strip() == "ok"
        assert not answer.done()
        (folder / "hold").unlink()
        assert answer.result()["generation"] == 2
    header, result = passed(sender, client)
    assert header.generation == 2
    changed = {"background": FRAME.mean(axis=0)} if captures else {"window": "boxcar"}
    assert_close(result, expected(FRAME, **changed), 1e-5)


@pytest.mark.parametrize("command", ["set", "reload", "reconfigure"])
def test_a_change_that_does_not_compile_changes_nothing(start, options, folder, command):
    daemon = start(**options("none"))
    (folder / "fail").touch()
    answer = daemon.ask(command, set=["pipeline.window=none"])
    assert "the compiler gave up" in answer["error"] and answer["generation"] == 1
    assert not (folder / "state.json").exists()
    assert_exact(passed(daemon.sender(), daemon.client())[1], FRAME)
    assert daemon.order("set", set=["pipeline.window=hamming"])["generation"] == 2


def test_a_state_that_does_not_compile_is_set_aside(start, options, folder):
    (folder / "fail").touch()
    state = json.dumps({"spectrad_state": 1, "set": ["pipeline.window=none"]})
    (folder / "state.json").write_text(state)
    daemon = start(**options("none"))
    assert_exact(passed(daemon.sender(), daemon.client())[1], FRAME)
    assert [path.read_text() for path in folder.glob("state.json.unused*")] == [state]


def test_a_stop_does_not_wait_for_the_compiler(start, options, folder):
    daemon = start(**options())
    hold(folder)
    daemon.process.send_signal(signal.SIGHUP)
    until((folder / "compiled").exists)
    daemon.stop()


def test_systemd_is_asked_for_the_time(manager, options, folder):  # noqa: F811
    def states_until(pattern):
        heard = manager.until(pattern)
        return [text.split()[0] for text in heard if not text.startswith(("STATUS", "WATCHDOG"))]

    sections = options(**manager.variables)
    process = {**sections.pop("process"), "notify_socket": manager.server_address}
    (folder / "hold").touch()
    daemon = Daemon(write_settings(folder, **sections), **process)
    try:
        until((folder / "compiled").exists)
        manager.socket.sendto(b"MARK", manager.server_address)
        assert states_until("MARK") == [EXTEND, "MARK"]
        (folder / "hold").unlink()
        assert states_until("READY=1") == ["READY=1"]

        hold(folder)
        daemon.process.send_signal(signal.SIGHUP)
        assert states_until(EXTEND) == ["RELOADING=1", EXTEND]
        for _ in range(3):
            assert not states_until("WATCHDOG=1")
        (folder / "hold").unlink()
        assert states_until("READY=1") == ["READY=1"]

        daemon.order("reconfigure", set=["frame.lines=2"])
        assert states_until(EXTEND) == [EXTEND]
    finally:
        (folder / "hold").unlink(missing_ok=True)
        daemon.close()


def test_only_a_reload_reads_the_code_and_its_curves_again(start, options, folder, compiled):
    daemon = start(**options())
    assert compiled() == SOURCE + " flat=3 gain=2"
    (folder / "mine.cuh").write_text(SOURCE + "// new")
    np.savetxt(folder / "flat", np.full(64, 4))
    daemon.order("set", set=["pipeline.code.parameters.gain=7"])
    assert compiled() == SOURCE + " flat=3 gain=7"
    daemon.order("reconfigure", set=["frame.lines=2"])
    assert compiled() == SOURCE + " flat=3 gain=7"
    daemon.order("reload")
    assert compiled() == SOURCE + "// new flat=4 gain=7"
    daemon.wait_for_log(r"parameters.flat \(new values\), pipeline.code \(new text\)")

    (folder / "mine.cuh").write_text(SOURCE + "#error")
    assert "mine.cuh does not compile" in daemon.ask("reload")["error"]
    daemon.order("set", set=["pipeline.code.parameters.gain=8"])
    assert compiled() == SOURCE + "// new flat=4 gain=8"
    daemon.order("set", set=["pipeline.code=none"])
    assert compiled() == ""


def test_the_state_keeps_parameters_and_their_curves(start, options, folder, compiled):
    daemon = start(**options())
    daemon.order(
        "set", set=[f"pipeline.code.parameters.{p}" for p in ("gain=7", "flat.file=other")]
    )
    daemon.stop()
    for name in ("other", "compiled"):
        (folder / name).unlink()
    start(**options())
    assert compiled() == SOURCE + " flat=5 gain=7"


BROUGHT = {
    "pipeline.code.file=mine.cuh": "code comes only from",
    "pipeline.code.text=bin": "code comes only from",
    "pipeline.code={text: bin}": "code comes only from",
    "pipeline={code: {file: mine.cuh}}": "code comes only from",
    "pipeline.code.parameters.more=1": "no such parameter",
    "pipeline.code.parameters.gain={file: flat}": "parameters.gain",
    "pipeline.code.parameters.flat=1": "parameters.flat",
}


@pytest.mark.parametrize("code", [CODE, "none"], ids=["with code", "without"])
def test_the_socket_brings_no_code_and_adds_no_parameter(start, options, code):
    daemon = start(**options(code))
    for command in ("set", "reload", "reconfigure"):
        for assignment, why in {**BROUGHT, "pipeline[code].text=bin": "code comes only"}.items():
            answer = daemon.ask(command, set=[assignment])
            assert why in answer["error"] and answer["generation"] == 1


@pytest.mark.parametrize("assignment", BROUGHT)
def test_the_state_brings_no_code(start, options, folder, compiled, assignment):
    state = {"spectrad_state": 1, "set": [assignment, "output.scale=db"]}
    (folder / "state.json").write_text(json.dumps(state))
    daemon = start(**options("none"))
    assert compiled() == "" and daemon.order("status")["settings"]["output"]["scale"] == "db"


def test_a_reload_adds_no_parameter(start, options):
    daemon = start(**options())
    daemon.settings.write_text(daemon.settings.read_text().replace('"gain"', '"more"'))
    assert "restart is needed to add" in daemon.ask("reload")["error"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_from_windows_reads_like_a_clean_one(start, options, folder, compiled, encoding):
    (folder / "mine.cuh").write_bytes(SOURCE.replace("\n", "\r\n").encode(encoding))
    start(**options({"file": "mine.cuh"}))
    assert compiled() == SOURCE


@pytest.mark.parametrize(
    ("assignment", "why"),
    [
        ("backend=cpu", "pipeline.code: it needs a GPU, but pipeline.backend is cpu"),
        ("code.text=bin", "exactly one of"),
        ("code={}", "exactly one of"),
        ("code=mine.cuh", "expected none, {file: F} or {text: T}"),
        ("code.file=absent", "cannot read"),
        ("code.file=large", "the limit is 256"),
        ("code.file=empty", "the code is empty"),
        ("code.file=idle", "neither sample() nor bin()"),
        ("code.file=includes", "can include no file"),
        ("code.parameters={2x: 1}", "C identifier"),
        ("code.parameters={'a; b': 1}", "C identifier"),
        ("code.parameters={gäin: 1}", "C identifier"),
        ("code.parameters={float: 1}", "choose another"),
        ("code.parameters.gain=nan", "expected a number"),
        ("code.parameters=" + json.dumps({f"p{i}": 0 for i in range(33)}), "the limit is 32"),
        ("code.parameters.flat.file=short", "a line has 64 kept samples and 128 bins"),
    ],
)
def test_bad_settings_name_their_cause(finish, folder, assignment, why):
    np.savetxt(folder / "short", np.ones(63))
    (folder / "large").write_text(SOURCE.ljust(256 * 1024 + 1))
    (folder / "empty").write_text("\n")
    (folder / "idle").write_text("float other(float x) { return x; }")
    (folder / "includes").write_text(' # include "/absent.h"\n' + SOURCE)
    pipeline = {"backend": "auto", "fft_size": 128, "code": CODE}
    result = finish(
        "--check", f"--set=pipeline.{assignment}", pipeline=pipeline, process={"cwd": folder}
    )
    assert result.returncode == 78 and why in result.stderr


def test_a_curve_may_have_a_value_for_each_bin(finish, folder):
    np.savetxt(folder / "flat", np.ones(128))
    result = finish("--check", pipeline={"backend": "auto", "fft_size": 128, "code": CODE})
    assert result.returncode == 0, result.stderr


def test_code_never_falls_back_to_the_cpu(start, finish):
    hidden = {"env": {**os.environ, "CUDA_VISIBLE_DEVICES": ""}}
    result = finish(process=hidden, pipeline={"backend": "auto", "code": CODE})
    assert result.returncode == 69 and "pipeline.code needs a GPU, but" in result.stderr
    doctor = run("spectractl", "doctor", "--set=pipeline.code.text=bin", **hidden)
    assert doctor.returncode == 69 and "FAIL  GPU" in doctor.stdout

    daemon = start(process=hidden, pipeline={"backend": "auto", "code": "none"}, **KEPT)
    daemon.settings.write_text(daemon.settings.read_text().replace('"none"', '{"text": "bin"}'))
    assert "pipeline.code needs a GPU" in daemon.ask("reload")["error"]


def test_a_recording_keeps_its_code_and_never_runs_it(start, options, folder):
    FRAME.tofile(folder / "in.raw")
    publish = [{"url": "file:spectra.npy", "data": "spectra"}]
    start(source={"url": "file:in.raw"}, publish=publish, **options()).wait()
    (generation,) = json.loads((folder / "spectra.npy.json").read_text())["generations"]
    assert generation["code"] == SOURCE and generation["curves"]["code.parameters.flat"] == [3] * 64

    replay = ["spectractl", "replay", folder / "spectra.npy", "--output", folder / "out.npy"]
    for flags in ([], ["--set=pipeline.code.parameters.gain=1"], ["--set=pipeline.code.file="]):
        result = run(*replay, *flags)
        assert result.returncode == 78 and "--set pipeline.code.file=FILE" in result.stderr
    assert run(*replay, "--set=pipeline.code=none").returncode == 0
    assert_exact(np.load(folder / "out.npy")[0], FRAME)
