"""Headless Chromium on the operator's page, for its tests, its benchmark and its picture in the docs."""

import re
import shutil
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
LAPTOP = {"viewport": {"width": 1366, "height": 768}}
PHONE = {"viewport": {"width": 375, "height": 700}, "is_mobile": True, "has_touch": True, "device_scale_factor": 2}
ADDRESS = re.compile(r"open (http://\S+)\s")
PATIENCE_MS = 60_000

expect.set_options(timeout=PATIENCE_MS)


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=FLAGS)


@contextmanager
def opened(browser, address, device=LAPTOP):
    """A page that shows a picture. A script error, or a request to anywhere but that address, fails the block."""
    faults = []
    with browser.new_context(**device) as context:
        page = context.new_page()
        page.set_default_timeout(PATIENCE_MS)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda message: "Content Security Policy" in message.text and faults.append(message.text))
        page.on("request", lambda request: request.url.startswith(address) or faults.append(request.url))
        page.goto(address)
        page.wait_for_selector("#picture[data-stamp]")
        yield page
    assert not faults


def on_screen(page, point, size):
    """Where a pixel of an image of that width and height is shown."""
    shown = page.locator("#picture").bounding_box()
    return shown["x"] + shown["width"] * point[0] / size[0], shown["y"] + shown["height"] * point[1] / size[1]


def drag(page, box, size, meanwhile=lambda: None, finger=False):
    """From the box's bottom right to its top left, doing `meanwhile` on the way."""
    x, y, width, height = box
    first, last = on_screen(page, (x + width, y + height), size), on_screen(page, (x, y), size)
    if finger:
        touch = page.context.new_cdp_session(page)
        for kind, points in (("touchStart", [first]), ("touchMove", [last]), ("touchEnd", [])):
            touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": x, "y": y} for x, y in points]})
    else:
        page.mouse.move(*first)
        page.mouse.down()
        meanwhile()
        page.mouse.move(*last, steps=2)
        page.mouse.up()


def row(page, target_id):
    return page.locator("#targets li").filter(has=page.locator(".id").get_by_text(target_id, exact=True))


def fits(page):
    """Whether nothing is wider than the screen."""
    return page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]
