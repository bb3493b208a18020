"""The live view's controls in Chromium."""

import json

import numpy as np
import pytest
import yaml

from browser import NEEDS_BROWSER, open_browser, webdriver
from programs import until

pytestmark = NEEDS_BROWSER
Keys = webdriver.Keys
ANGIOGRAM = {
    "frame": {"lines": 32, "samples": 256},
    "scan": {"repeats": 2, "places": 8},
    "source": {"url": "sim:", "rate": 40},
    "output": {"bins": "half", "repeats": "mean"},
    "outputs": {
        "phase": {"value": "phase"},
        "angiogram": {"bins": "half", "repeats": "decorrelation", "project": "mean"},
    },
    "publish": [{"url": "file:take-{time}.npy", "start": "on_command"}],
    "control": "control",
}


class Panel:
    """A page that has the token."""

    def __init__(self, page, daemon):
        self.page, self.browser, self.daemon = page, page.browser, daemon
        self.browser.get(daemon.order("status")["view"])
        until(lambda: self.all("[id='output.mask']"))

    def all(self, selector):
        found = self.browser.find_elements("css selector", selector)
        return [each for each in found if each.is_displayed()]

    def one(self, selector):
        element = until(lambda: self.all(selector))[0]
        # The driver does not scroll to a control that lies under the bar at the panel's foot.
        self.browser.execute_script("arguments[0].scrollIntoView({block: 'nearest'})", element)
        return element

    def input(self, kind, label):
        return self.one(f"{kind}[aria-label='{label}']")

    def type(self, label, text):
        self.input("[type=text]", label).send_keys(Keys.CONTROL, "a", Keys.NULL, text, Keys.ENTER)

    def press(self, *keys):
        webdriver.ActionChains(self.browser).send_keys(*keys).perform()

    def tab_to(self, label):
        for _ in range(60):
            self.press(Keys.TAB)
            active = self.browser.switch_to.active_element
            if label in (active.get_attribute("aria-label"), active.text):
                return
        raise AssertionError(f"the keyboard does not reach {label}")

    def setting(self, key):
        value = self.daemon.order("status")["settings"]
        for part in key.split("."):
            value = value[part]
        return value

    def wait_for(self, key, value):
        until(lambda: self.setting(key) == value)

    def drag(self, label, steps):
        """Drags a slider from a tenth of its length to nine tenths, and gives its last value."""
        slider = self.input("[type=range]", label)
        self.browser.execute_script("arguments[0].scrollIntoView({block: 'center'})", slider)
        box, values = slider.rect, []
        for i, share in enumerate([*np.linspace(0.1, 0.9, steps), 0.9]):
            event = "mousePressed" if i == 0 else "mouseMoved" if i < steps else "mouseReleased"
            place = {"x": box["x"] + share * box["width"], "y": box["y"] + box["height"] / 2}
            details = {"type": event, "button": "left", "buttons": int(i < steps), "clickCount": 1}
            self.browser.execute_cdp_cmd("Input.dispatchMouseEvent", {**details, **place})
            values.append(float(slider.get_property("value")))
        assert (
            values == sorted(values) and len(set(values)) > steps / 2
        ), "it did not follow the hand"
        return values[-1]


@pytest.fixture
def page(folder):
    with open_browser(folder) as opened:
        yield opened


@pytest.fixture
def panel(start, page):
    return Panel(page, start(**ANGIOGRAM, state="state"))


def test_only_a_page_with_the_token_has_controls(start, page):
    daemon = start(**ANGIOGRAM)
    page.open(daemon)
    page.wait_for("state", "Live")
    assert page["read-only"].is_displayed() and not page["tuning"].is_displayed()
    page.browser.get(f"http://{daemon.address('http')}/#token={'0' * 32}")
    page.wait_for("tuning-refusal", "not the daemon's token")
    assert not page["capture"].is_displayed()

    token = daemon.order("status")["view"].partition("=")[2]
    panel = Panel(page, daemon)
    assert token not in page.browser.current_url and not page["read-only"].is_displayed()
    asked = "return performance.getEntriesByType('resource').map((entry) => entry.name)"
    assert token not in "".join(page.browser.execute_script(asked))
    page.browser.refresh()
    panel.type("output.mask", "7")
    panel.wait_for("output.mask", 7)


def test_dragging_loses_nothing_and_floods_nothing(panel, folder):
    daemon, a2 = panel.daemon, "pipeline.dispersion a2"
    last = panel.drag(a2, 60)
    until(lambda: panel.setting("pipeline.dispersion") != "none")
    until(lambda: float(panel.setting("pipeline.dispersion.a2")) == last)
    assert 50 < last * 128**2 < 100
    generation = daemon.order("status")["generation"]
    daemon.wait_for_log(f"generation {generation};")
    assert generation > 10 and daemon.log.count("settings tuned") < generation / 4
    until(lambda: (folder / "state").exists() and "a2" in (folder / "state").read_text())
    assert daemon.metric("frames_dropped_total") == daemon.metric("places_lost_total") == 0

    panel.one(".recorder button").click()
    panel.one(".recorder.on")
    start = panel.browser.execute_script("return performance.now()")
    panel.wait_for("output.mask", panel.drag("output.mask", 60))
    halves = (panel.browser.execute_script("return performance.now()") - start) / 500
    panel.one(".recorder button").click()
    panel.page.wait_for("recorders", "Saved")
    (side_file,) = folder.glob("take-*.json")
    assert 2 <= len(json.loads(side_file.read_text())["generations"]) <= halves + 2
    assert panel.browser.get_log("browser") == []


def test_everything_works_from_the_keyboard(panel, folder):
    panel.tab_to("Capture background")
    panel.press(Keys.ENTER)
    panel.page.wait_for("captured", "at ")
    assert "captured" in panel.setting("pipeline.background")
    panel.tab_to("Record")
    panel.press(Keys.SPACE)
    panel.one(".recorder.on")
    until(lambda: panel.daemon.order("status")["publishers"][0]["sent"] > 0)
    panel.press(Keys.SPACE)
    panel.page.wait_for("recorders", "Saved")
    assert len(np.load(*folder.glob("take-*.npy"))) > 0

    panel.tab_to("pipeline.window")
    panel.press("k")
    panel.wait_for("pipeline.window", ["kaiser", 10])
    panel.input("[type=range]", "pipeline.window beta")
    panel.press(Keys.TAB, Keys.RIGHT, Keys.RIGHT, Keys.PAGE_UP)
    panel.wait_for("pipeline.window", ["kaiser", 12.1])

    panel.tab_to("output.mask")
    panel.press(Keys.TAB, Keys.TAB, "33", Keys.ENTER)
    panel.wait_for("output.mask", 33)
    for value in ("none", 33):
        panel.input("[type=checkbox]", "output.mask").send_keys(Keys.SPACE)
        panel.wait_for("output.mask", value)

    panel.page.wait_for("changes", "mask: 33")
    panel.tab_to("Copy as YAML")
    panel.press(Keys.ENTER)
    panel.page.wait_for("copied", "Copied")
    panel.browser.execute_cdp_cmd(
        "Browser.grantPermissions", {"permissions": ["clipboardReadWrite"]}
    )
    text = panel.browser.execute_async_script("navigator.clipboard.readText().then(arguments[0])")
    assert yaml.safe_load(text) == {
        "pipeline": {"window": ["kaiser", 12.1]},
        "output": {"mask": 33},
    }
    assert "pipeline.background was captured" in text

    panel.input("button", "Undo pipeline.window").send_keys(Keys.ENTER)
    panel.wait_for("pipeline.window", "hann")
    assert panel.browser.switch_to.active_element == panel.input("select", "pipeline.window")
    assert panel.page["state"].text == "Live" and panel.browser.get_log("browser") == []


def test_a_refusal_shows_at_its_control_and_other_changes_show_too(panel):
    field = panel.input("[type=text]", "output.mask")
    panel.daemon.order("set", set=["output.mask=-20"])
    until(lambda: field.get_property("value") == "-20")
    assert panel.input("[type=range]", "output.mask").get_property("value") == "-20"
    for text in ("400", "<b>x"):
        panel.type("output.mask", text)
        panel.page.wait_for("output.mask-message", text)
        assert "from -300 to 300" in panel.page["output.mask-message"].text
        assert field.get_property("value") == "-20" and len(panel.all(".message.bad")) == 1
    panel.type("output.mask", "40")
    until(lambda: not panel.all(".message.bad"))
    assert panel.setting("output.mask") == 40

    panel.page.choose("output", "phase")
    panel.one("[id='outputs.phase.mask']")
    assert not panel.all("[id='output.mask'], [id='outputs.phase.scale']")


def test_an_angiogram_is_tuned_and_whole_volumes_are_recorded(panel, folder):
    assert not panel.all("[id='output.slab'], [id='output.surface']")
    panel.input("[type=checkbox]", "outputs.angiogram.surface").click()
    panel.wait_for("outputs.angiogram.surface", 60)
    panel.type("outputs.angiogram.slab first", "-3")
    end = panel.drag("outputs.angiogram.slab end", 10)
    panel.wait_for("outputs.angiogram.slab", [-3, end])

    panel.one(".recorder input").send_keys("2")
    panel.one(".recorder button").click()
    panel.page.wait_for("recorders", "Saved")
    (table,) = folder.glob("take-*.csv")
    assert list(np.genfromtxt(table, delimiter=",", names=True)["place"]) == 2 * list(range(8))
