"""What an operator does: start a target from a point, rename it, and choose which is followed."""

import dataclasses
import math
import threading

import pytest
from geometry_msgs.msg import Point, PointStamped
from node_rig import is_on, wait_for
from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter
from rclpy.qos import DurabilityPolicy, QoSProfile
from ssr_tracking_ros.srv import InitTarget, RemoveTarget, RenameTarget
from std_msgs.msg import Header, String

from ssr_tracking_ros.ros import pipeline
from ssr_tracking_ros.ros.messages import box_message, point_message, time_message, to_nanoseconds


def click(rig, topic, message):
    rig.camera(f"ssr_tracker/{topic}", type(message)).connect().publisher.publish(message)


def init_at(rig, point, **fields):
    return rig.call(InitTarget, "init_target_at", box=box_message((*point, 0, 0)), **fields)


def test_each_kind_of_click_starts_a_target_on_its_object(rig, scene):
    rig.start(buffer_seconds=30, debug_jpeg_size=160)
    camera = rig.camera()
    stamp = rig.warm_up(camera, scene.message(0))
    for number in range(1, 31):
        rig.step(camera, scene.message(number))
    stamped = PointStamped(header=Header(stamp=time_message(stamp)), point=point_message((*scene.box(0).centre, 0)))
    clicks = {
        "click": stamped,
        "debug/image_mouse_left": point_message((*scene.box(30, 1).centre, 0)),
        "debug/image/compressed_mouse_left": point_message((*scene.box(30, 2).zoomed(0.5).centre, 0)),
    }
    for target, (topic, message) in enumerate(clicks.items()):
        click(rig, topic, message)
        answer = rig.until(camera, scene.message(30), lambda answer, n=target: len(answer.tracks) > n, topic)
        assert is_on(answer.tracks[target], scene.box(30, target))


def test_a_bad_point_is_refused_with_the_reason(rig, scene):
    rig.start()
    camera = rig.follow(scene)
    for reason, point in {"not in the image": (900, 10), "nan": (math.nan, 10), "empty": (0, 0)}.items():
        response = init_at(rig, point)
        assert not response.success
        assert reason in response.message
    click(rig, "debug/image_mouse_left", Point(x=-5.0, y=10.0))
    assert "not in the image" in rig.diagnosed("a click was refused").message
    assert len(rig.step(camera, scene.message(1)).tracks) == 1


def test_frames_are_answered_and_kept_while_a_clicks_box_is_looked_for(rig, scene, monkeypatch):
    searching, found, load = threading.Event(), threading.Event(), pipeline.load_preset

    def slow_search(pixels, point):
        searching.set()
        found.wait(30)
        return scene.box(0, 1)

    monkeypatch.setattr(pipeline, "load_preset", lambda *a, **k: dataclasses.replace(load(*a, **k), box_at=slow_search))
    rig.start(buffer_seconds=0.1)
    camera = rig.follow(scene)
    request = InitTarget.Request(id="cup", box=box_message((*scene.box(0, 1).centre, 0, 0)))
    reply = rig.client(InitTarget, "init_target_at").call_async(request)
    assert searching.wait(30)
    for number in range(1, 40):
        assert len(rig.step(camera, scene.message(number)).tracks) == 1
    found.set()
    wait_for(reply.done, "the reply")
    assert reply.result().id == "cup"
    assert is_on(rig.step(camera, scene.message(39), targets=2).tracks[1], scene.box(39, 1))


@pytest.mark.parametrize("by_name", [False, True])
def test_a_renamed_target_keeps_its_place_and_stays_followed(rig, scene, by_name):
    rig.start()
    camera, names = rig.follow(scene, targets=2), []
    latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
    rig.listener.create_subscription(String, "ssr_tracker/followed", lambda name: names.append(name.data), latched)
    wait_for(lambda: names[-1:] == ["2"], "the last target to be followed")
    followed = "1" if by_name else "2"
    if by_name:
        choice = [Parameter("position_target", value=followed).to_parameter_msg()]
        assert rig.call(SetParameters, "set_parameters", parameters=choice).results[0].successful
    for reason, new_id in {"already": "2" if by_name else "1", "empty": "", "printable": "a\nb"}.items():
        assert reason in rig.call(RenameTarget, "rename_target", id=followed, new_id=new_id).message
    assert rig.call(RenameTarget, "rename_target", id=followed, new_id="cup").success
    answer = rig.step(camera, scene.message(1))
    assert [track.id for track in answer.tracks] == (["cup", "2"] if by_name else ["1", "cup"])
    assert all(is_on(track, scene.box(1, target)) for target, track in enumerate(answer.tracks))
    wait_for(lambda: names[-1] == "cup", "the new name")
    stamp = answer.header.stamp
    assert "corrected" in rig.init(scene.box(1, 2), "cup", to_nanoseconds(stamp), keep_memory=True).message
    assert rig.call(RemoveTarget, "remove_target", id="cup").success
    wait_for(lambda: names[-1] == "", "none to be followed")
