"""`ssr-tracking select`: its page in headless Chromium, on a real node."""

import contextlib
import os
import re
import socket
import subprocess
import threading

import pytest
from browser import ADDRESS, CHROMIUM, PHONE, chromium, drag, expect, fits, on_screen, opened, row
from node_rig import Program, is_on, paced, wait_for
from recordings import COMMAND, write_bag
from sensor_msgs.msg import CameraInfo
from std_msgs.msg import String

from ssr_tracking_ros.page.access import TOKEN_VARIABLE
from ssr_tracking_ros.ros.pipeline import Pipeline

SELECT = (*COMMAND, "select", "--no-browser")
SIZE = 320, 240
MARKUP = "<img src=x onerror=alert(1)>\"'&amp; " + "W" * 28


@pytest.fixture(scope="module")
def browser():
    if not CHROMIUM:
        pytest.skip("needs Chromium on the PATH")
    with chromium() as browser:
        yield browser


def serve(rig, *arguments, **options):
    """The running command, and the address that it printed."""
    select = rig.enter_context(Program(*SELECT, "--node", f"{rig.namespace}/ssr_tracker", *arguments, **options))
    wait_for(lambda: ADDRESS.search(select.output) or select.process.poll() is not None, "the address", 120)
    assert select.process.poll() is None, select.output
    return select, ADDRESS.search(select.output)[1]


@contextlib.contextmanager
def streaming(camera, message):
    """A camera that looks at a scene in which nothing moves."""
    done = threading.Event()

    def stream():
        while not done.wait(0.1):
            camera.send(message)

    thread = threading.Thread(target=stream)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()


def test_a_slow_drag_on_the_frame_that_was_shown_finds_the_target_where_it_is_now(rig, scene, browser, monkeypatch):
    rig.start(buffer_seconds=0.1, debug_jpeg_size=200)
    camera = rig.camera()
    shown = rig.warm_up(camera, scene.message(0))
    select, address = serve(rig, "--id", "cup")
    holds, hold_frame = [], Pipeline.hold_frame
    monkeypatch.setattr(Pipeline, "hold_frame", lambda *given: (hold_frame(*given), holds.append(given[1:]))[0])

    def move_on():
        """The square goes to the far side of its orbit."""
        wait_for(lambda: (shown,) in holds, "the frame to be held")
        for number in paced(range(1, 46), 30):
            rig.step(camera, scene.message(number))
        assert page.locator("#picture").get_attribute("data-stamp") == str(shown)

    with opened(browser, address) as page:
        expect(page.locator("#hint")).to_contain_text("start “cup”")
        drag(page, scene.box(0), SIZE, move_on)
        expect(row(page, "cup")).to_be_visible()
        assert is_on(rig.step(camera, scene.message(45), targets=1).tracks[0], scene.box(45))
        expect(page.locator("#hint")).to_contain_text("start “cup-2”")
        page.on("dialog", lambda dialog: dialog.accept())
        page.get_by_text("End session").click()
        expect(page.locator("#link")).to_have_text("Finished")
    assert select.process.wait(60) == 0 and "started target 'cup'" in select.output


def test_targets_are_started_renamed_followed_corrected_and_removed_on_a_phone(rig, scene, browser):
    def listed():
        return [track.id for track in rig.tracks[-1].tracks]

    rig.start(buffer_seconds=60.0, target_height=0.2)
    followed = rig.listen(String, "ssr_tracker/followed")
    camera = rig.follow(scene)
    rig.camera("camera_info", CameraInfo).connect().send(CameraInfo(k=[300.0, 0, 160, 0, 300, 120, 0, 0, 1]))
    select, address = serve(rig, "--id", "1", "--keep-memory")
    with streaming(camera, scene.message(0)), opened(browser, address, PHONE) as page:
        expect(page.locator("#link")).to_contain_text("Live")
        expect(row(page, "1").locator(".detail")).to_have_text(re.compile(r"\d+% · (1\.9|2\.[01]) m · 9° left"))
        expect(page.locator("#hint")).to_have_text("Tap or drag to correct “1”.")
        drag(page, scene.box(0, 2), SIZE, finger=True)
        wait_for(lambda: "corrected target '1'" in select.output, "the correction")

        page.touchscreen.tap(*on_screen(page, scene.box(0, 1).centre, SIZE))
        expect(row(page, "1-2")).to_contain_text("TRACKING")
        assert is_on(rig.tracks[-1].tracks[1], scene.box(0, 1))
        expect(row(page, "1-2").locator(".follow")).to_have_text("Followed")
        page.touchscreen.tap(*on_screen(page, scene.box(0, 1).centre, SIZE))
        expect(page.locator("#reply")).to_contain_text("That is target “1-2”")

        row(page, "1").get_by_text("Follow").tap()
        expect(row(page, "1").locator(".follow")).to_have_text("Followed")
        for name, outcome in (("1-2", "error"), (MARKUP, "ok")):
            row(page, "1").get_by_text("Rename").tap()
            page.keyboard.insert_text(name)
            page.keyboard.press("Enter")
            page.wait_for_selector(f"#reply[data-tone={outcome}]")
        expect(row(page, MARKUP).locator(".follow")).to_have_text("Followed")
        wait_for(lambda: followed[-1].data == MARKUP and listed() == [MARKUP, "1-2"], "the new name")
        assert page.locator("main img").count() == 0 and fits(page)

        row(page, MARKUP).get_by_text("Correct").tap()
        drag(page, scene.box(0, 3), SIZE, finger=True)
        wait_for(lambda: is_on(rig.tracks[-1].tracks[0], scene.box(0, 3)), "the second correction")
        row(page, "1-2").get_by_text("Remove").tap()
        wait_for(lambda: listed() == [MARKUP], "the removal")

        assert not rig.listener.count_subscribers(f"{rig.namespace}/ssr_tracker/debug/response/compressed")
        page.get_by_text("Responses").tap()
        page.wait_for_function("() => responses.getContext('2d').getImageData(9, 99, 1, 1).data[3] > 0")
        page.get_by_text("Diagnostics").tap()
        expect(page.locator("#values")).to_contain_text("median latency")
        assert fits(page)


def test_a_paused_bag_is_shown_as_stale_and_a_box_drawn_on_it_is_tracked_once_it_plays(rig, scene, browser, tmp_path):
    rig.start(frame_timeout=0.5, buffer_seconds=0.1)
    bag = write_bag(tmp_path / "run", [scene.image(number) for number in range(10)])
    play = [*COMMAND, "play", bag, "--paused", "--ros-args", "-r", f"__ns:={rig.namespace}"]
    player = rig.enter_context(subprocess.Popen(play, stdin=subprocess.PIPE))
    rig.callback(player.kill)
    wait_for(lambda: rig.tracks, "the first frame", 60)
    assert rig.init(scene.box(0, 1), "earlier").success
    with opened(browser, serve(rig)[1]) as page:
        expect(page.locator("#notice")).to_contain_text(" s old")
        expect(page.locator("#problems")).to_contain_text("repeats a message")
        expect(row(page, "earlier")).to_contain_text("LOST")
        drag(page, scene.box(0), SIZE)
        expect(row(page, "1")).to_be_visible()
    player.stdin.close()
    wait_for(lambda: any(is_on(track, scene.box(9)) for each in rig.tracks for track in each.tracks), "a sighting")


def test_the_page_reconnects_by_itself_unless_the_token_has_changed(rig, scene, browser):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = "--port", str(free.getsockname()[1])
    same_token = {**os.environ, TOKEN_VARIABLE: "a-token-for-this-test"}
    rig.start()
    camera = rig.follow(scene)
    select, address = serve(rig, *port, env=same_token)
    with opened(browser, address) as page:
        assert select.interrupt() == 0
        expect(page.locator("#link")).to_have_text("Reconnecting")
        select, _ = serve(rig, *port, env=same_token)
        stamp = rig.warm_up(camera, scene.message(1))
        expect(page.locator("#picture")).to_have_attribute("data-stamp", str(stamp))
        select.interrupt()
        serve(rig, *port)
        expect(page.locator("#link")).to_have_text("Expired")
        expect(row(page, "1").get_by_text("Remove")).to_be_disabled()


def test_a_node_that_has_stopped_is_reported_and_its_successor_is_taken_up(rig, scene, browser):
    node = rig.run_node(frame_timeout=60.0).wait_until_ready()
    camera = rig.follow(scene)
    with opened(browser, serve(rig)[1]) as page:
        expect(row(page, "1")).to_be_visible()
        node.interrupt()
        expect(page.locator("#problems")).to_contain_text("is silent")
        expect(row(page, "1")).to_be_hidden()
        drag(page, scene.box(0), SIZE)
        expect(page.locator("#reply")).to_contain_text("nothing was sent")
        rig.run_node(frame_timeout=60.0).wait_until_ready()
        expect(page.locator("#picture")).to_have_attribute("data-stamp", str(rig.warm_up(camera, scene.message(0))))
        assert rig.init(scene.box(0, 1), "later").success
        expect(row(page, "later")).to_be_visible()
        expect(page.locator("#problems")).not_to_contain_text("is silent")
        drag(page, scene.box(0), SIZE)
        expect(row(page, "1")).to_be_visible()


def test_a_wrong_node_name_is_answered_with_the_right_one(rig):
    rig.start()
    for seconds in ("4", "20"):  # on a busy machine, discovery first replays every earlier test's node
        done = subprocess.run([*SELECT, "--timeout", seconds], capture_output=True, text=True, timeout=60)
        if rig.namespace in done.stderr:
            break
    assert done.returncode == 1
    assert "no tracker node named /ssr_tracker" in done.stderr
    assert f"{rig.namespace}/ssr_tracker" in done.stderr
