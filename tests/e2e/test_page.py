"""The live view in Chromium."""

import io
import shutil

import numpy as np
import pytest

from arithmetic import random_frames
from programs import until

webdriver = pytest.importorskip("selenium.webdriver")
Image = pytest.importorskip("PIL.Image")
pytestmark = [
    pytest.mark.extra,
    pytest.mark.slow,
    pytest.mark.skipif(not shutil.which("chromedriver"), reason="chromium-driver is not installed"),
]
SIMULATED = {"frame": {"lines": 200, "samples": 512}, "source": {"url": "sim:", "rate": 30}}


class Page:
    def __init__(self, browser):
        self.browser = browser

    def open(self, daemon):
        self.browser.get(f"http://{daemon.address('http')}/")

    def __getitem__(self, name):
        return self.browser.find_element("id", name)

    def wait_for(self, name, text):
        until(lambda: text in self[name].text)

    def pixels(self, name):
        return self.browser.execute_script("return arguments[0].toDataURL()", self[name])

    def wait_for_motion(self, name="picture"):
        for _ in range(2):
            until(lambda before=self.pixels(name): self.pixels(name) != before)  # noqa: B008


@pytest.fixture
def page(folder):
    options = webdriver.ChromeOptions()
    for flag in ("headless", "no-sandbox", "no-proxy-server", "window-size=1400,900"):
        options.add_argument(flag)
    options.add_argument("host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")  # no internet
    options.add_experimental_option("prefs", {"download.default_directory": str(folder)})
    service = webdriver.chrome.service.Service(shutil.which("chromedriver"))
    with webdriver.Chrome(service=service, options=options) as browser:
        yield Page(browser)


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
    until(lambda: sender.send(frame) or page["frame"].text)
    webdriver.ActionChains(page.browser).move_to_element(page["picture"]).perform()
    page.wait_for("readout", "line 1 · bin 9 · ")
    assert float(page["readout"].text.split()[-2]) == pytest.approx(20 * np.log10(32_000), abs=0.4)
    assert (page["clipping"].text, page["raw-line"].text) == ("5 samples clip at 4095", "line 2")

    daemon.client()
    sender.send(random_frames(1).tobytes()[:9])
    sender.close()
    page.wait_for("clients", "1")
    page.wait_for("dropped-in", "1")


def test_it_reconnects_to_a_daemon_with_other_settings(start, page):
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
    # Without its own policy, so that only the daemon's refusal can stop it.
    page.browser.execute_cdp_cmd("Page.setBypassCSP", {"enabled": True})
    page.open(theirs)
    script = """const [url, mode, done] = arguments;
        fetch(url, {mode}).then(() => done("read"), () => done("refused"))"""
    for mode in ("cors", "no-cors"):
        for daemon, outcome in ((theirs, "read"), (ours, "refused")):
            url = f"http://{daemon.address('http')}/view/frame"
            assert page.browser.execute_async_script(script, url, mode) == outcome
