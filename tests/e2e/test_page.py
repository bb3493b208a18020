"""The live view in Chromium."""

import io
import itertools
import pathlib
import shutil

import numpy as np
import pytest
from PIL import Image

from arithmetic import expected, random_frames
from browser import NEEDS_BROWSER, open_browser, webdriver
from programs import FREE_PORT, ROOT, until
from protocol import native

pytestmark = NEEDS_BROWSER
SIMULATED = {"frame": {"lines": 200, "samples": 512}, "source": {"url": "sim:", "rate": 30}}


@pytest.fixture
def page(folder):
    with open_browser(folder) as opened:
        yield opened


def test_the_picture_moves_pauses_and_is_saved(start, page, folder):
    daemon = start(**SIMULATED, publish=[{"url": "unix:<img src=x>&amp;"}])
    page.open(daemon)
    page.wait_for("state", "Live")
    for name in ("picture", "profile", "raw", "history"):
        page.wait_for_motion(name)
    assert "unix:<img src=x>&amp;" in page["settings"].text
    assert float(page["rate"].text) > 0 and not page["clipping"].is_displayed()

    page["pause"].click()
    still, frame = page.pixels("picture"), page["frame"].text
    processed = daemon.metric("frames_processed_total")
    until(lambda: daemon.metric("frames_processed_total") > processed + 15)
    assert (page.pixels("picture"), page["frame"].text, page["state"].text) == (
        still,
        frame,
        "Paused",
    )

    page["high"].send_keys("0")
    assert page.pixels("picture") != still and not page["automatic"].is_selected()
    page["automatic"].click()
    page["save"].click()
    saved = folder / f"spectrad-{frame.split()[1]}.png"
    until(lambda: saved.exists() and saved.stat().st_size)
    assert np.asarray(Image.open(io.BytesIO(saved.read_bytes())).convert("L")).std() > 10
    page["pause"].click()
    page.wait_for_motion()
    assert page.browser.get_log("browser") == []


def test_the_cursor_reads_the_right_line_and_clipping_is_shown(start, page):
    daemon = start(frame={"lines": 3}, pipeline={"window": "none"}, output={"bins": [8, 11]})
    frame = np.full((3, 64), 2000, "<u2")
    frame[1] = np.round(2000 + 1000 * np.cos(2 * np.pi * 9 * np.arange(64) / 64))
    frame[2, :5] = 4095
    page.open(daemon)
    page.wait_for("state", "Waiting for frames")
    sender = daemon.sender()
    until(lambda: sender.send(frame) or "×" in page["frame"].text)
    assert page["clipping"].text == "5 samples clip at 4095"
    assert page["raw-line"].text.endswith("line 2")
    clipping = page.pixels("raw")
    page.point_at("picture")
    page.wait_for("readout", "line 1 · bin 9 · 3")
    assert float(page["readout"].text.split()[-4]) == pytest.approx(expected(frame, "boxcar")[1, 9])
    assert float(page["readout"].text.split()[-2]) == pytest.approx(90.103, abs=0.005)
    assert page["clipping"].text == "5 samples clip at 4095, most in line 2"
    assert page["raw-line"].text.endswith("line 1") and page.pixels("raw") != clipping

    daemon.client()
    sender.send(random_frames(1).tobytes()[:9])
    sender.close()
    page.wait_for("clients", "1")
    page.wait_for("dropped-in", "1")


def test_zooming_a_paused_picture_shows_lines_that_the_preview_leaves_out(start, page):
    daemon = start(frame={"lines": 1025}, output={"bins": [8, 11]}, pipeline={"window": "none"})
    frame = random_frames(1, 1025)[0] % 8
    frame[511] += np.round(1000 + 1000 * np.cos(2 * np.pi * 9 * np.arange(64) / 64)).astype("<u2")
    page.show(daemon, frame)
    page.press(" ")
    page.wait_for("state", "Paused")
    daemon.sender().send(np.zeros_like(frame))
    for name, level in (("low", "70"), ("high", "80")):
        page[name].clear()
        page[name].send_keys(level)

    def bright_share():
        blue = page.colours("picture")[2]
        return (blue[len(blue) // 2 + 20, 60:-70] > 200).mean()

    assert bright_share() < 0.005 and not page["whole"].is_enabled()
    page.press(webdriver.Keys.LEFT + "++++++")
    until(lambda: 0.05 < bright_share() < 0.08)
    page.wait_for("readout", "line 511 · bin 9 · 3")
    page["whole"].click()
    until(lambda: bright_share() < 0.005)
    assert page.browser.get_log("browser") == []


def test_mouse_and_fingers_zoom_and_pan(start, page):
    page.show(start(frame={"lines": 200, "samples": 256}), random_frames(1, 200, 256))

    def wait_for_cell(across, down, is_right):
        until(lambda: page.mouse("Moved", across, down) or is_right(*page.cell()))

    wait_for_cell(0.5, 0.5, lambda line, bin: abs(line - 100) < 3 and abs(bin - 132) < 4)
    page.mouse("Wheel", 0.5, 0.5, deltaX=0, deltaY=-480)
    wait_for_cell(0.99, 0.99, lambda line, bin: abs(line - 125) < 3 and abs(bin - 163) < 4)
    for event, across in (("Pressed", 0.8), ("Moved", 0.36), ("Released", 0.36)):
        page.mouse(event, across, 0.5, button="left", clickCount=1)
    wait_for_cell(0.99, 0.99, lambda line, bin: abs(line - 150) < 3 and abs(bin - 163) < 4)
    for event in ("Pressed", "Released"):
        page.mouse(event, 0.5, 0.5, button="left", clickCount=2)
    wait_for_cell(0.99, 0.99, lambda *cell: cell == (199, 255))

    page.touch([(0.45, 0.5), (0.55, 0.5)], [(0.4, 0.5), (0.6, 0.5)], [(0.3, 0.5), (0.7, 0.5)])
    until(page["whole"].is_enabled)
    page.touch([(0.94, 0.5)])
    until(lambda: abs(page.cell()[0] - 125) < 3)
    page.press(webdriver.Keys.ESCAPE)
    until(lambda: not page["whole"].is_enabled())
    assert page.browser.get_log("browser") == []


def test_the_readout_counts_channels_crops_and_averaged_lines(start, page):
    daemon = start(
        frame={"lines": 10, "channels": 2, "keep_lines": [1, 10]},
        output={"average": 3, "bins": "centred"},
        axis={"step": 0.5, "unit": "mm"},
    )
    page.show(daemon, random_frames(1, 10, 128))
    page.press(webdriver.Keys.RIGHT + webdriver.Keys.UP)
    page.wait_for("readout", "channel 1 · lines 4 to 6 · bin -1 · -0.5 mm · ")
    page.wait_for("raw-line", "channel 1 · line 5 · one of 4 to 6")


def test_the_demo_shows_structure_beside_flow_and_each_page_has_its_own_output(start, page, folder):
    smaller = ["frame.lines=48", "scan.places=8", "source.rate=30", "pipeline.backend=cpu"]
    own_ports = ["http=127.0.0.1:0", *(f"publish[{i}].url={FREE_PORT}" for i in (0, 1))]
    daemon = start(
        settings=pathlib.Path(shutil.copy(ROOT / "config/demo.yaml", folder)),
        arguments=[f"--set={setting}" for setting in smaller + own_ports],
    )
    page.open(daemon)
    page.wait_for("enface-frame", "8 × 48")
    for name in ("picture", "enface-picture"):
        page.wait_for_motion(name)
    assert page["enface-picture"].location["x"] > page["picture"].location["x"]
    assert (page["unit"].text, page["lost-places"].text) == ("dB", "0")
    assert 0 < float(page["enface-high"].get_attribute("value")) < 0.2

    page.choose("output", "doppler")
    page.wait_for("unit", "rad")
    page.browser.refresh()
    page.wait_for("unit", "rad")
    first = page.browser.current_window_handle
    page.browser.switch_to.new_window("window")
    page.open(daemon)
    page.wait_for("unit", "dB")
    page.wait_for_motion()
    page.browser.switch_to.window(first)
    page.wait_for_motion()
    assert page["unit"].text == "rad" and page.browser.get_log("browser") == []


def test_angles_have_colours_that_meet_at_half_a_turn(start, page):
    daemon = start(pipeline={"window": "none"}, output={"bins": [9, 10], "value": "phase"})
    angles = np.array([[-3.1], [-1.5], [1.5], [3.1]])
    frame = np.round(2000 + 1000 * np.cos(2 * np.pi * 9 * np.arange(64) / 64 + angles))
    page.open(daemon)
    sender = daemon.sender()
    until(lambda: sender.send(frame.astype("<u2")) or page["unit"].text == "rad")
    colours = page.colours("picture")
    _, height, width = colours.shape
    least, blue, red, most = (colours[:, height // 2, width * i // 10] for i in (2, 4, 6, 8))
    assert np.abs(least - most).max() < 15 and blue[2] > 2 * blue[0] and red[0] > 2 * red[2]


def test_one_row_is_a_trace_with_a_waterfall_on_a_signed_axis(start, page):
    daemon = start(
        frame={"format": "ci16le"},
        pipeline={"window": "none"},
        output={"bins": [-12, -5], "average": "all", "reference": 10_000},
        axis={"step": 2.5, "unit": "<b>kHz"},
    )
    tone = 1000 * np.exp(-2j * np.pi * 9 * np.arange(4 * 64) / 64)
    frame = np.round(tone.view(float)).astype("<i2")
    page.open(daemon)
    sender = daemon.sender()
    until(lambda: sender.send(frame) or page["trace"].is_displayed())
    page.wait_for("readout", "bin -9 · -22.5 <b>kHz · ")
    assert float(page["readout"].text.split()[-2]) == pytest.approx(-20, abs=0.4)

    def waterfall_rows():
        red = page.colours("picture")[0]
        return (red[:, red.shape[1] // 2 + 5] > 240).sum()

    first = until(waterfall_rows)
    until(lambda: sender.send(frame) or waterfall_rows() > first + 4)
    assert not page["profile"].is_displayed() and page.browser.get_log("browser") == []


def test_a_density_is_shown_over_hertz(start, page):
    daemon = start(
        frame={"format": "ci16le", "sample_rate": 64_000, "centre_frequency": 434e6},
        pipeline={"window": "none"},
        output={"bins": [-12, -5], "average": "all", "density": True, "reference": 1000},
    )
    tone = 1000 * np.exp(-2j * np.pi * 9 * np.arange(4 * 64) / 64)
    page.show(daemon, np.round(tone.view(float)).astype("<i2"))
    page.wait_for("readout", "bin -9 · 433.991 MHz · ")
    page.wait_for("readout", "-30.00")
    assert page["readout"].text.endswith(" dB/Hz") and page.browser.get_log("browser") == []


def test_a_map_has_doppler_bins_and_ranges(start, page):
    daemon = start(
        frame={"lines": 8, "format": "ci16le", "channels": 2},
        output={"second_fft": {}, "channels": "combined"},
        axis={"step": 0.5, "unit": "m"},
    )
    page.show(daemon, random_frames(1, 8, 256)[0])
    page.mouse("Moved", 0.15, 0.02)
    page.wait_for("readout", "Doppler bin -4 · bin 0 · 0 m · ")
    assert "8 × 64" in page["frame"].text and page.browser.get_log("browser") == []


def test_a_lost_place_is_striped_and_counted(start, page):
    daemon = start(source={"framing": "native"}, scan={"places": 3}, output={"project": "max"})
    page.open(daemon)
    sender, [frame], numbers = daemon.sender(), random_frames(1), itertools.count(step=3)

    def send_volume():
        first = next(numbers)
        sender.send(native(frame, sequence=first) + native(frame, sequence=first + 2))

    until(lambda: send_volume() or "3 × 4 · 1 missing" in page["enface-frame"].text)
    page.point_at("enface-picture")
    page.wait_for("enface-readout", "place 1 · missing")
    red, green, _ = page.colours("enface-picture")
    striped = (green > red + 60).mean(axis=1) > 0.3
    assert 0.25 < striped.mean() < 0.35 and striped[len(striped) // 2]
    page.wait_for("lost-places", f"{next(numbers) // 3:,}")
    assert page["raw"].is_displayed() and not page["picture"].is_displayed()


def test_the_page_reconnects_to_a_daemon_with_other_settings(start, page):
    daemon = start(**SIMULATED)
    page.open(daemon)
    page.wait_for("frame", "200 × 512")
    daemon.stop()
    page.wait_for("state", "Reconnecting")
    start(**SIMULATED, http=daemon.address("http"), output={"bins": "half"})
    page.wait_for("frame", "200 × 256")
    page.wait_for("state", "Live")


def test_another_origin_cannot_read_frames(start, page):
    ours, theirs = start(**SIMULATED), start()
    # The page's own policy is off, so that only the daemon's refusal can stop the request.
    page.browser.execute_cdp_cmd("Page.setBypassCSP", {"enabled": True})
    page.open(theirs)
    script = """const [url, mode, done] = arguments;
        fetch(url, {mode}).then(() => done("read"), () => done("refused"))"""
    for mode in ("cors", "no-cors"):
        for daemon, outcome in ((theirs, "read"), (ours, "refused")):
            url = f"http://{daemon.address('http')}/view/frame"
            assert page.browser.execute_async_script(script, url, mode) == outcome


def test_slow_frames_a_failed_recording_and_a_new_protocol_show(start, page):
    publish = [{"url": "file:late/<b>.npy", "optional": True}]
    daemon = start(source={"url": "shm:in"}, publish=publish, control="control")
    page.open(daemon)
    page.wait_for("recording-failure", "has failed")
    assert "late/<b>.npy" in page["recording-failure"].get_attribute("title")
    sender = daemon.sender()
    sender.send_frame(random_frames(1)[0], sequence=4321)
    page.wait_for("slowest-summary", "Slowest recent frame")
    page["slowest-summary"].click()
    page.wait_for("slowest-frames", "4321")
    daemon.order("reconfigure", set=["frame.lines=24"])
    sender = daemon.sender()
    until(lambda: sender.send_frame(random_frames(1, 24)[0]) or "24 ×" in page["frame"].text)
