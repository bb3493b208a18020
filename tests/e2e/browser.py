"""Drives the live view in Chromium. Importing it skips a module if Selenium is missing."""

import base64
import contextlib
import io
import re
import shutil

import numpy as np
import pytest
from PIL import Image

from programs import until

webdriver = pytest.importorskip("selenium.webdriver", reason="extra: Selenium is not installed")
NEEDS_BROWSER = [
    pytest.mark.extra,
    pytest.mark.slow,
    pytest.mark.skipif(
        not shutil.which("chromedriver"), reason="extra: chromedriver is not installed"
    ),
]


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

    def colours(self, name):
        """A canvas's red, green and blue, each by row and column."""
        png = base64.b64decode(self.pixels(name).partition(",")[2])
        return np.asarray(Image.open(io.BytesIO(png)).convert("RGB"), int).transpose(2, 0, 1)

    def choose(self, name, value):
        until(lambda: self[name].is_displayed())
        self[name].find_element("css selector", f"[value={value}]").click()

    def point_at(self, name):
        webdriver.ActionChains(self.browser).move_to_element(self[name]).perform()

    def press(self, keys, name="picture"):
        self[name].send_keys(keys)

    def pixel_of(self, across, down, name="picture"):
        """A place in the window, from shares of the canvas."""
        box = self[name].rect
        return {"x": box["x"] + across * box["width"], "y": box["y"] + down * box["height"]}

    def mouse(self, event, across, down, **details):
        details = {"type": f"mouse{event}", **self.pixel_of(across, down), **details}
        self.browser.execute_cdp_cmd("Input.dispatchMouseEvent", details)

    def touch(self, *steps):
        """Each step has a place for each finger."""
        for i, fingers in enumerate([*steps, []]):
            event = "touchStart" if i == 0 else "touchMove" if fingers else "touchEnd"
            points = [{**self.pixel_of(*finger), "id": n} for n, finger in enumerate(fingers)]
            self.browser.execute_cdp_cmd(
                "Input.dispatchTouchEvent", {"type": event, "touchPoints": points}
            )

    def cell(self):
        """The line and bin at the cursor, once it has been drawn."""
        self.browser.execute_async_script("requestAnimationFrame(arguments[0])")
        found = until(lambda: re.match(r"line (\d+) · bin (\d+) · \d", self["readout"].text))
        return int(found[1]), int(found[2])

    def show(self, daemon, frame):
        self.open(daemon)
        sender = daemon.sender()
        until(lambda: sender.send(frame) or "×" in self["frame"].text)

    def wait_for_motion(self, name="picture"):
        for _ in range(2):
            until(lambda before=self.pixels(name): self.pixels(name) != before)  # noqa: B008


@contextlib.contextmanager
def open_browser(folder):
    """Downloads go to `folder`."""
    options = webdriver.ChromeOptions()
    for flag in ("headless", "no-sandbox", "no-proxy-server", "window-size=1400,900"):
        options.add_argument(flag)
    options.add_argument("host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")  # Stay offline.
    options.add_experimental_option("prefs", {"download.default_directory": str(folder)})
    service = webdriver.chrome.service.Service(shutil.which("chromedriver"))
    with webdriver.Chrome(service=service, options=options) as browser:
        yield Page(browser)
