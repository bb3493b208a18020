"""What the live view's routes for commands accept, from whom, and what they leave behind."""

import json
import re
import urllib.error
import urllib.request

import numpy as np
import pytest
import yaml

from arithmetic import assert_close, expected, random_frames
from programs import ctl, printed_settings, until
from protocol import TIMEOUT

RECORDER = {"url": "file:take-{time}.npy", "start": "on_command"}


class Steering:
    """Does what a page with the token does."""

    def __init__(self, daemon):
        self.address, self.token = daemon.order("status")["view"].split("#token=")

    def post(self, route, body, **headers):
        headers = {"Authorization": f"Bearer {self.token}", **headers}
        headers = {name: value for name, value in headers.items() if value is not None}
        request = urllib.request.Request(f"{self.address}view/{route}", body.encode(), headers)
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(request, timeout=TIMEOUT) as response:
            return json.load(response)

    def ask(self, command, **request):
        return self.post("command", json.dumps({"command": command, **request}))

    def set(self, *assignments):
        answer = self.ask("set", set=assignments)
        assert not answer["error"], answer["error"]
        return answer

    def controls(self):
        return {control["key"]: control for control in self.ask("status")["controls"]}


def test_the_token_is_new_at_each_start_and_only_the_log_and_the_status_have_it(start, folder):
    daemon = start(control="control", state="state", publish=[RECORDER])
    page = Steering(daemon)
    address = f"http://{daemon.address('http')}/#token={page.token}"
    assert re.fullmatch("[0-9a-f]{32}", page.token) and address in daemon.log
    assert address in ctl("status", "-c", daemon.settings).stdout
    page.set("output.scale=db")
    page.ask("record", on=True)
    daemon.sender().send(random_frames(1)[0])
    daemon.wait_for_metric("frames_processed_total", 1)
    answers = [daemon.get(path) for path in ("/", "/metrics", "/healthz", "/view/status")]
    assert page.token not in "".join(answers) + json.dumps(page.ask("record", on=False))
    daemon.order("reconfigure", set=["frame.lines=2"])
    page.set("output.scale=linear")
    daemon.stop()
    files = [*folder.glob("take-*"), folder / "state"]
    assert len(files) >= 4 and not any(page.token.encode() in path.read_bytes() for path in files)
    assert Steering(start(control="control")).token != page.token


def test_without_the_token_or_from_another_origin_nothing_changes(start, folder):
    daemon = start(control="control", publish=[RECORDER])
    page = Steering(daemon)
    page.set("output.mask=3")
    wrong = page.token[:-1] + ("1" if page.token[-1] == "0" else "0")
    strangers = [
        *({"Authorization": value} for value in (None, "Bearer ", f"Bearer {wrong}")),
        {"Authorization": f"Bearer {page.token[:-1]}"},
        {"Origin": "http://example.org"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "same-site"},
        {"Host": "example.org"},
    ]
    requests = [
        ("command", '{"command": "set", "set": ["output.scale=db"]}'),
        ("command", '{"command": "record", "on": true}'),
        ("command", '{"command": "status"}'),
        ("undo", "output.mask"),
    ]
    for headers in strangers:
        for route, body in requests:
            with pytest.raises(urllib.error.HTTPError, match="403"):
                page.post(route, body, **headers)
    with pytest.raises(urllib.error.HTTPError, match="405"):
        daemon.fetch("/view/command", Authorization=f"Bearer {page.token}")
    assert daemon.order("status")["set"] == ["output.mask=3"] and not list(folder.glob("take-*"))


def test_a_page_can_name_no_file_and_no_code(start, folder):
    np.savetxt(folder / "curve.txt", np.ones(64))
    daemon = start(control="control")
    page = Steering(daemon)
    refused = {
        "pipeline.window={file: curve.txt}": "no file",
        "pipeline.window.file=curve.txt": "no file",
        "pipeline.window[file]=curve.txt": "not a live setting",
        "pipeline.window.file.path=curve.txt": "no file",
        "pipeline.window.file.column=1": "no file",
        "pipeline.background={recording: {path: curve.txt}}": "no file",
        "pipeline.background={captured: now}": "no file",
        "pipeline.resample={positions: curve.txt}": "no file",
        "pipeline.code={text: sample}": "no code",
        "pipeline.code=none": "no code",
        "pipeline.code.text=sample": "no code",
        "pipeline.code.parameters={flat: {file: curve.txt}}": "no file",
        "pipeline={window: {file: curve.txt}}": "not a live setting",
        "state=other": "not a live setting",
        "publish[0].url=file:x.npy": "not a live setting",
        "frame.lines=2": "not a live setting",
        "nothing=1": "not a live setting",
    }
    for assignment, why in refused.items():
        assert why in page.ask("set", set=["output.scale=db", assignment])["error"], assignment
    for command in ("reload", "reconfigure"):
        assert command in page.ask(command)["error"]
    for key in ("", "pipeline", "pipeline.code"):
        assert page.post("undo", key)["error"]
    assert daemon.order("status")["generation"] == 1


def test_every_way_that_is_offered_is_accepted_and_then_shown(start):
    daemon = start(
        control="control",
        frame={"lines": 32},
        scan={"repeats": 2, "places": 3},
        pipeline={"resample": {"polynomial": [0, 63]}},
        output={"type": "u8", "scale": "db", "range": [10, 90]},
        outputs={"top": {"repeats": "mean", "project": "mean"}, "angle": {"value": "phase"}},
    )
    page = Steering(daemon)
    controls = page.controls()
    assert {"pipeline.resample.polynomial", "output.range", "scan.offset", "log"} < set(controls)
    assert not {"outputs.top.range", "outputs.angle.scale", "pipeline.code"} & set(controls)
    for key, control in controls.items():
        for way in control["ways"]:
            if way["value"] is None:
                continue
            answer = page.set(f"{key}={json.dumps(way['value'])}")
            now = {each["key"]: each for each in answer["controls"]}[key]
            assert now["ways"][now["chosen"]]["value"] == way["value"] and now["isChanged"], key
        assert not page.post("undo", key)["error"]
    assert page.controls() == controls and daemon.order("status")["set"] == []


def test_undo_brings_a_file_back_and_the_copied_yaml_gives_the_same_settings(start, folder):
    window = np.linspace(1, 2, 64)
    np.savetxt(folder / "window.txt", window)
    steps = {"window": {"file": "window.txt"}, "dispersion": {"a2": 1e-3, "a3": 1e-5}}
    daemon = start(control="control", pipeline=steps)
    page = Steering(daemon)
    page.set("pipeline.window=hamming", "pipeline.dispersion=none")
    assert not page.post("undo", "pipeline.window")["error"]
    client, (frame,) = daemon.client(), random_frames(1)
    daemon.sender().send(frame)
    assert_close(client.receive()[1], np.abs(np.fft.fft(frame * window)))

    page.post("undo", "pipeline.dispersion")
    changes = page.set("pipeline.dispersion.a3=2e-5", "output.mask=12.5")["changes"]
    assert set(yaml.safe_load(changes)) == {"pipeline", "output"}
    (folder / "copied.yaml").write_text(changes)
    copied = printed_settings("--config", folder / "copied.yaml")
    numbers = [float(copied[f"pipeline.dispersion.{key}"]) for key in ("a2", "a3")]
    assert numbers == [1e-3, 2e-5] and copied["output.mask"] == "12.5"


def test_a_change_waits_for_the_next_place(start):
    daemon = start(control="control", scan={"repeats": 3}, output={"repeats": "mean"})
    page, client, sender = Steering(daemon), daemon.client(), daemon.sender()
    for number, frame in enumerate(random_frames(9)):
        sender.send_frame(frame, sequence=number)
        daemon.wait_for_metric("frames_processed_total", number + 1)
        page.set(f"output.mask={number}")
    assert [client.receive()[0].generation for _ in range(3)] == [1, 4, 7]
    assert daemon.metric("places_lost_total") == 0


def test_many_changes_are_logged_and_saved_together_and_outlast_a_stop(start, folder):
    daemon = start(control="control", state="state")
    page = Steering(daemon)
    for level in range(30):
        page.set(f"output.mask={level}")
        assert "from -300 to 300" in page.ask("set", set=[f"output.mask={400 + level}"])["error"]
    until(lambda: (folder / "state").exists() and "mask=29" in (folder / "state").read_text())
    assert 1 <= daemon.log.count("output.mask") < 10
    page.set("output.mask=50")
    daemon.stop()
    assert "(29 to 50)" in daemon.log
    assert start(control="control", state="state").order("status")["set"] == ["output.mask=50"]


def test_a_capture_ends_when_its_page_leaves(start):
    daemon = start(control="control")
    body = b'{"command": "capture_background"}'
    head = f"Host: 127.0.0.1\r\nAuthorization: Bearer {Steering(daemon).token}\r\n"
    head += f"Content-Length: {len(body)}\r\n\r\n"
    connection = daemon.connect("http")
    connection.send(b"POST /view/command HTTP/1.1\r\n" + head.encode() + body)
    until(lambda: daemon.order("status")["capturing"])
    connection.close()
    until(lambda: not daemon.order("status")["capturing"])


def test_the_parameters_of_own_code_are_controls(gpu, start):
    code = {"text": "float sample(float x, At) { return gain * x; }", "parameters": {"gain": 2}}
    daemon = start(control="control", pipeline={"backend": "cuda", "code": code})
    page, client, (frame,) = Steering(daemon), daemon.client(), random_frames(1)
    key = "pipeline.code.parameters.gain"
    assert [each for each in page.controls() if "code" in each] == [key]
    changes = page.set(f"{key}=3")["changes"]
    assert yaml.safe_load(changes) == {"pipeline": {"code": {"parameters": {"gain": 3}}}}
    daemon.sender().send(frame)
    assert_close(client.receive()[1], 3 * expected(frame))
