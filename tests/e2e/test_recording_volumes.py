"""Recordings of a number of whole volumes."""

import numpy as np
import pytest

import spectrad
from programs import ctl, run, spawn, until
from test_geometry import AXIS, FRAMES, assert_holds, scale_of

ON_COMMAND = {"url": "file:{time}.tif", "start": "on_command"}


class Scanner:
    """A daemon whose first publisher records, and a sender of numbered frames."""

    def __init__(self, daemon):
        self.daemon, self.sender, self.sent = daemon, daemon.sender(), 0

    def send(self, numbers):
        for number in numbers:
            self.sender.send_frame(FRAMES[number], sequence=number)
            self.sent += 1
        until(lambda: self.daemon.order("status")["counters"]["processed"] == self.sent)

    def state(self):
        return self.daemon.order("status")["publishers"][0]["state"]

    def record(self, volumes, numbers):
        path = self.daemon.order("record", on=True, volumes=volumes)["path"]
        assert self.state() == "recording"
        self.send(numbers)
        until(lambda: self.state() == "idle")
        return spectrad.open(path)


@pytest.fixture
def scanner(start):
    def start_daemon(entry=None, **sections):
        sections = {"scan": {"places": 3}, "control": "control", **sections}
        return Scanner(start(publish=[{**ON_COMMAND, **(entry or {})}], **sections))

    return start_daemon


@pytest.mark.parametrize(
    ("before", "volumes", "after", "pages"),
    [
        ([], 1, [0, 1, 2], [0, 1, 2]),
        ([], 1, [1, 2, 3, 4, 5, 6], [3, 4, 5]),
        ([0], 2, range(1, 12), [3, 4, 5, 6, 7, 8]),
        ([0, 1, 2], 1, [4, 5], [None, 4, 5]),
        ([0, 1], 1, [2, 3, 6, 7], [3, None, None]),
        ([0, 1], 2, [2, 0, 1, 2, 0, 2, 0], [0, 1, 2, 0, None, 2]),
    ],
)
def test_the_file_has_the_next_volumes_and_no_more(scanner, before, volumes, after, pages):
    scan = scanner({"before": 2})
    scan.send(before)
    assert_holds(scan.record(volumes, after), pages)


@pytest.mark.parametrize(
    ("entry", "output", "sequences"),
    [
        ({"data": "spectra"}, {}, [4, 5, 6, 7]),
        ({}, {"repeats": "mean"}, [5, 7]),
        ({}, {"repeats": "mean", "project": "max"}, [7]),
    ],
)
def test_what_began_before_the_command_is_left_out(scanner, entry, output, sequences):
    entry = {"url": "file:{time}.npy", **entry}
    scan = scanner(entry, scan={"places": 2, "repeats": 2}, output=output)
    scan.send([0])
    assert list(scan.record(1, range(1, 8)).table["sequence"]) == sequences


def test_a_picture_that_the_next_volume_brings_out_is_its_own_volumes(scanner):
    scan = scanner(output={"project": "max"})
    scan.send([0, 1])
    pictures = scan.record(1, [3, 4, 6])
    assert list(pictures.table["volume"]) == [1]
    assert list(np.isnan(pictures[0]).all(axis=1)) == [False, False, True]


def test_a_picture_that_a_new_count_brings_out_is_recorded(scanner):
    scan = scanner(scan={"places": 4, "repeats": 2}, output={"repeats": "mean", "project": "max"})
    [picture] = scan.record(1, [0, 1, 4, 5, 6, 0, 1])
    assert list(np.isnan(picture).all(axis=1)) == [False, True, False, True]


@pytest.mark.parametrize("name", ["{time}.tif", "{time}.npy"])
def test_a_new_counts_places_fill_no_hole_of_the_volume_before(scanner, name):
    sections = {"scan": {"places": 4, "repeats": 2}, "output": {"repeats": "mean"}}
    recording = scanner({"url": f"file:{name}"}, **sections).record(2, [0, 1, 4, 5, 6, *range(8)])
    lost = [list(np.isnan(recording.volume(n)).all(axis=(1, 2))) for n in (0, 1)]
    assert lost == [[False, True, False, True], [True, False, False, False]]


def test_a_new_sender_may_lose_its_first_frame(scanner):
    scan = scanner(scan={"places": 2, "repeats": 2})
    assert_holds(scan.record(1, [1, 2, 3]), [None, 1, 2, 3])


def test_a_last_place_that_lacks_a_repeat_ends_the_file_too(scanner):
    scan = scanner(scan={"places": 2, "repeats": 2}, output={"repeats": "mean"})
    assert list(scan.record(1, [0, 1, 3]).table["lost"]) == [0, 1]


def test_spectractl_and_python_take_volumes_and_a_plain_start_has_no_limit(scanner):
    scan = scanner()
    control = spectrad.Control(scan.daemon.address("control"))
    first = ctl("recording", "start", "--volumes", 1, "--config", scan.daemon.settings).stdout
    with pytest.raises(spectrad.Refused, match="already recording"):
        control.start_recording(volumes=1)
    scan.send(range(4))
    until(lambda: scan.state() == "idle")
    second = control.start_recording(volumes=1)["path"]
    scan.send(range(4, 9))
    until(lambda: scan.state() == "idle")
    control.start_recording(volumes=1)
    scan.send([9])
    stopped = control.stop_recording()["path"]
    control.start_recording()
    scan.send(range(12, 19))
    assert_holds(spectrad.open(control.stop_recording()["path"]), range(12, 19))
    assert_holds(spectrad.open(first.strip()), [0, 1, 2])
    assert_holds(spectrad.open(second), [6, 7, 8])
    assert_holds(spectrad.open(stopped), [9])


def test_a_reconfiguration_ends_the_recording(scanner, folder):
    scan = scanner()
    path = scan.daemon.order("record", on=True, volumes=2)["path"]
    scan.send([0, 1])
    scan.daemon.order("reconfigure", set=["scan.places=2"])
    assert scan.state() == "idle"
    scan.sender = scan.daemon.sender()
    scan.send(range(4))
    scan.daemon.stop()
    assert len(list(folder.glob("*.tif"))) == 1
    assert_holds(spectrad.open(path), [0, 1])


def test_a_meaningless_request_is_refused(scanner, folder):
    daemon = scanner(scan={"places": 0}).daemon
    for on, volumes, complaint in [
        (True, 1, "scan.places"),
        (False, 1, "on: true"),
        (True, "1", "does not fit"),
        *((True, volumes, "whole number") for volumes in (0, -1, 1.5, 1e9)),
    ]:
        assert complaint in daemon.ask("record", on=on, volumes=volumes)["error"]
    for words in (["stop", "--volumes", 1], ["start", "--volumes=-1"]):
        assert run("spectractl", "recording", *words, "-c", daemon.settings).returncode == 64
    assert not list(folder.glob("*.tif"))


def test_a_clients_stack_has_its_sizes_and_its_lost_places(start, folder):
    daemon = start(publish=[{"url": "unix:out"}], scan={"places": 2, "repeats": 2}, axis=AXIS)
    path = folder / "out.tif"
    with spawn("record", "--config", daemon.settings, "--volumes", 1, "-o", path) as recorder:
        daemon.wait_for_metric("clients", 1)
        sender = daemon.sender()
        for number in [0, 2, 4]:
            sender.send_frame(FRAMES[number], sequence=number)
        until(lambda: recorder.poll() is not None)
        assert recorder.returncode == 0
    assert_holds(spectrad.open(path), [0, None, 2, None])
    assert scale_of(path)[0] == pytest.approx([0.01, 0.05])
