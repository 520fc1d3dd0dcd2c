"""The launch files under the real `ros2 launch`, where it is installed. It is not on PyPI."""

import os
import re
import shutil
import signal
from pathlib import Path
from urllib.request import HTTPCookieProcessor, ProxyHandler, build_opener

import cv2
import pytest
import yaml
from node_rig import Program, is_on, wait_for
from rcl_interfaces.srv import GetParameters
from sensor_msgs.msg import CameraInfo

ROOT = Path(__file__).resolve().parents[2]


@pytest.fixture
def launch(rig):
    pytest.importorskip("launch_ros", reason="launch_ros is not on PyPI")
    if not shutil.which("ros2"):
        pytest.skip("needs the ros2 command")

    def run(file, **arguments):
        words = [f"{name}:={value}" for name, value in {"namespace": rig.namespace, **arguments}.items()]
        return rig.enter_context(Program("ros2", "launch", "--noninteractive", "ssr_tracking_ros", file, *words))

    return run


def test_a_camera_a_box_a_parameter_file_and_a_service_call(rig, scene, launch, tmp_path):
    (tmp_path / "my file.yaml").write_text("/**:\n  ros__parameters:\n    tracker: eco-hc\n    frame_timeout: 60\n")
    box = ",".join(map(str, scene.box(0)))
    node = launch("tracker.launch.py", image="/usb/image_raw", box=box, params_file=tmp_path / "my file.yaml")
    assert "loading eco-hc" in node.wait_until_ready().output
    rig.camera("/usb/camera_info", CameraInfo).connect()
    camera = rig.camera("/usb/image_raw")
    rig.warm_up(camera, scene.message(0))

    request = yaml.safe_dump({"id": "cup", "box": scene.box(0, 1)._asdict()})
    service = f"{rig.namespace}/ssr_tracker/init_target"
    with Program("ros2", "service", "call", service, "ssr_tracking_ros/srv/InitTarget", request) as call:
        call.process.wait(60)
        assert "success=True" in call.output
    for target, track in enumerate(rig.step(camera, scene.message(1), targets=2).tracks):
        assert is_on(track, scene.box(1, target))
    assert node.interrupt() == 0
    assert "Traceback" not in node.output


def test_the_page_a_detector_and_a_fixed_frame_are_launch_arguments(rig, scene, launch):
    from vision_msgs.msg import Detection2DArray

    arguments = {"fixed_frame": "odom", "target_height": 2, "detections": "/detections", "classes": 0}
    launched = launch("tracker.launch.py", page="127.0.0.1", **arguments).wait_until_ready()
    rig.camera("/detections", Detection2DArray).connect()
    names = ["fixed_frame", "target_height", "detection_classes"]
    frame, height, classes = rig.call(GetParameters, "get_parameters", names=names).values
    assert (frame.string_value, height.double_value, classes.string_value) == ("odom", 2, "0")
    address = wait_for(lambda: re.search(r"open (http://\S+)", launched.output), "the page's address", 120)[1]
    assert build_opener(ProxyHandler({}), HTTPCookieProcessor()).open(address).status == 200
    assert launched.interrupt() == 0
    assert "Traceback" not in launched.output


def test_a_recording_is_tracked_from_its_first_frame_to_its_end(rig, scene, launch, tmp_path):
    for number in range(45):
        cv2.imwrite(str(tmp_path / f"{number}.png"), scene.image(number))
    node = launch("bag.launch.py", bag=tmp_path, player="builtin", box=",".join(map(str, scene.box(0))))
    assert node.process.wait(120) == 0, node.output
    last = next(answer for answer in reversed(rig.tracks) if answer.tracks and answer.tracks[0].status)
    assert is_on(last.tracks[0], scene.box(44))


def test_a_missing_parameter_file_stops_the_launch(launch):
    node = launch("tracker.launch.py", params_file="absent.yaml")
    assert node.process.wait(60) != 0
    assert "absent.yaml does not exist" in node.output


def kill_the_tracker(launched, number):
    os.kill(int(re.findall(r"tracker_node.*started with pid \[(\d+)\]", launched.output)[-1]), number)


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM])
def test_an_argument_wins_over_the_file_and_the_launch_fails_when_the_node_ends(launch, tmp_path, number):
    (tmp_path / "named.yaml").write_text("ssr_tracker:\n  ros__parameters:\n    tracker: srdcf\n")
    launched = launch("tracker.launch.py", params_file=tmp_path / "named.yaml", tracker="eco-hc").wait_until_ready()
    assert "loading eco-hc" in launched.output
    kill_the_tracker(launched, number)
    assert launched.process.wait(60) != 0


def test_a_respawned_node_keeps_its_settings_but_not_the_first_box(rig, scene, launch):
    box = ",".join(map(str, scene.box(0)))
    launched = launch("tracker.launch.py", image="image", tracker="eco-hc", box=box, respawn="true").wait_until_ready()
    kill_the_tracker(launched, signal.SIGKILL)
    wait_for(lambda: launched.output.count("ready to track") == 2, "the second node", 600)
    assert launched.output.count("loading eco-hc") == 2
    camera = rig.camera()
    rig.warm_up(camera, scene.message(0))
    assert rig.init(scene.box(0, 1)).id == "1"
    assert launched.interrupt() == 0


def test_a_bad_setting_or_recording_fails_the_launch(launch, tmp_path):
    for arguments, cause in (({"tracker": "eco_hc"}, "did you mean 'eco-hc'"), ({}, "the player ended")):
        launched = launch("bag.launch.py", bag=tmp_path, player="builtin", **arguments)
        assert launched.process.wait(600) != 0
        assert cause in launched.output


def test_the_rviz_layout_shows_topics_that_the_node_publishes(rig):
    rig.start(activate=False)
    layout = yaml.safe_load((ROOT / "config" / "tracker.rviz").read_text())
    displays = [each for each in layout["Visualization Manager"]["Displays"] if "Topic" in each]
    assert len(displays) == 4
    for display in displays:
        topic = f"{rig.namespace}/{display['Topic']['Value']}"
        (publisher,) = wait_for(lambda topic=topic: rig.listener.get_publishers_info_by_topic(topic), topic)
        assert display["Class"] == f"rviz_default_plugins/{publisher.topic_type.rpartition('/')[2]}".removesuffix(
            "Stamped"
        )
