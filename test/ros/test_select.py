"""`ssr-tracking select` in a real window, with a real mouse, while the camera runs on."""

import os
import shutil
import subprocess

import pytest
from node_rig import Program, is_on, paced, wait_for
from recordings import COMMAND, run, write_bag

SELECT = (*COMMAND, "select")


@pytest.fixture
def screen():
    """The environment of a virtual screen."""
    if not (shutil.which("Xvfb") and shutil.which("xdotool")):
        pytest.skip("needs Xvfb and xdotool")
    command = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-noreset", "-screen", "0", "1024x768x24"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        yield {**os.environ, "DISPLAY": f":{server.stdout.readline().strip()}"}
        server.terminate()


def test_a_slow_drag_on_the_frozen_frame_finds_the_target_where_it_is_now(rig, scene, screen):
    def xdotool(words):
        return subprocess.run(["xdotool", *words.split()], env=screen, capture_output=True, text=True).stdout.split()

    rig.start(buffer_seconds=0.1)
    camera = rig.camera()
    rig.warm_up(camera, scene.message(0))
    select = rig.enter_context(Program(*SELECT, "--node", f"{rig.namespace}/ssr_tracker", "--id", "cup", env=screen))
    window = wait_for(lambda: xdotool("search --onlyvisible --name ssr-tracking"), "the window", 60)[-1]
    for number in paced(range(1, 46), 30):  # the square goes to the far side of its orbit
        rig.step(camera, scene.message(number))
    x, y, width, height = scene.box(0)
    xdotool(f"windowfocus {window} mousemove --window {window} {x} {y} sleep 0.3 mousedown 1 sleep 0.3")
    xdotool(f"mousemove --window {window} {x + width} {y + height} sleep 0.3 mouseup 1 sleep 0.5 key Return")
    assert select.process.wait(30) == 0, select.output
    assert "started target 'cup'" in select.output
    assert is_on(rig.step(camera, scene.message(45), targets=1).tracks[0], scene.box(45))


def test_a_box_drawn_on_a_paused_bag_is_tracked_once_it_plays(rig, scene, tmp_path, monkeypatch):
    def draw_slowly(image):
        rig.diagnosed("repeats a message")
        return [scene.box(0)]

    monkeypatch.setattr("ssr_tracking_ros.cli.select.pick_boxes", draw_slowly)
    rig.start(frame_timeout=0.5, buffer_seconds=0.1)
    bag = write_bag(tmp_path / "run", [scene.image(number) for number in range(10)])
    play = [*COMMAND, "play", bag, "--paused", "--ros-args", "-r", f"__ns:={rig.namespace}"]
    player = rig.enter_context(subprocess.Popen(play, stdin=subprocess.PIPE))
    rig.callback(player.kill)
    wait_for(lambda: rig.tracks, "the first frame", 60)
    assert "started target '1'" in run("select", "--node", f"{rig.namespace}/ssr_tracker").stdout
    wait_for(lambda: rig.tracks[-1].tracks, "the target")
    player.stdin.close()
    wait_for(lambda: any(is_on(each.tracks[0], scene.box(9)) for each in rig.tracks if each.tracks), "a sighting")


def test_a_wrong_node_name_is_answered_with_the_right_one(rig):
    rig.start()
    done = subprocess.run([*SELECT, "--timeout", "4"], capture_output=True, text=True, timeout=60)
    assert done.returncode == 1
    assert "no tracker node named /ssr_tracker" in done.stderr
    assert f"{rig.namespace}/ssr_tracker" in done.stderr
