"""`~/states`, `~/pose`, tf and Nav2's goal, through the real node. Some need packages that are not on PyPI."""

import sys
import time

import numpy as np
import pytest
from geometry_msgs.msg import PoseStamped, Quaternion, Transform, TransformStamped, Vector3
from node_rig import FRAME_ID, is_tracking, wait_for
from rclpy.action import ActionServer, CancelResponse
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.task import Future
from rclpy.time import Time
from scipy.spatial.transform import Rotation
from sensor_msgs.msg import CameraInfo
from ssr_tracking_ros.msg import TargetState, TargetStateArray, Track
from ssr_tracking_ros.srv import RemoveTarget
from std_msgs.msg import Header

from ssr_tracking_ros.ros.messages import time_message
from ssr_tracking_ros.ros.world import RangeSource

INFO = CameraInfo(width=320, height=240, k=[300.0, 0.0, 159.5, 0.0, 300.0, 119.5, 0.0, 0.0, 1.0])
SIDE, DEPTH = 0.2, 2.0
"""Metres: the squares are 30 pixels high."""


def start(rig, scene, targets=1, **parameters):
    rig.start(target_height=SIDE, **parameters)
    states, poses = rig.listen(TargetStateArray, "ssr_tracker/states"), rig.listen(PoseStamped, "ssr_tracker/pose")
    camera = rig.follow(scene, targets=targets)
    rig.camera("camera_info", CameraInfo).connect().send(INFO)
    return camera, states, poses


def optical(scene, target=0):
    return DEPTH * np.append((np.array(scene.box(0, target).centre) - (160, 120)) / 300, 1)


def values(message):
    return [getattr(message, name) for name in message.get_fields_and_field_types()]


def test_states_and_the_pose_are_in_the_images_frame_and_end_with_the_camera(rig, scene):
    camera, states, poses = start(rig, scene, targets=2)
    rig.until(camera, scene.message(0), lambda _: poses and states, "a pose")
    answer = rig.step(camera, scene.message(0))
    wait_for(lambda: states[-1].header == poses[-1].header == answer.header, "that image's states and pose")
    for target, (state, track) in enumerate(zip(states[-1].states, answer.tracks, strict=True)):
        assert (state.id, state.status, state.range_source) == (track.id, Track.TRACKING, TargetState.HEIGHT)
        assert values(state.position) == pytest.approx(optical(scene, target), abs=0.1)
        assert (state.azimuth, state.elevation) == pytest.approx((track.azimuth, track.elevation), abs=0.01)
        assert state.range == pytest.approx(np.linalg.norm(values(state.position)))
        assert 0.1 < state.covariance[14] ** 0.5 < 0.3
    assert poses[-1].pose.position == state.position
    ahead, _, up = Rotation.from_quat(values(poses[-1].pose.orientation)).as_matrix().T
    level = optical(scene, 1) * (1, 0, 1)
    assert [*ahead, *up] == pytest.approx([*level / np.linalg.norm(level), 0, -1, 0], abs=0.02)
    assert rig.change("DEACTIVATE")
    wait_for(lambda: states[-1].states == [TargetState(id=name) for name in "12"], "LOST states")
    assert all(getattr(TargetState, source.name) == source for source in RangeSource)


@pytest.mark.parametrize("has_tf2", [False, True])
def test_a_missing_transform_is_reported_and_stops_no_track(rig, scene, monkeypatch, has_tf2):
    if has_tf2:
        pytest.importorskip("tf2_ros", reason="tf2_ros is not on PyPI")
    else:
        monkeypatch.setitem(sys.modules, "ssr_tracking_ros.ros.transforms", None)
    camera, states, poses = start(rig, scene, fixed_frame="nowhere")
    rig.diagnosed("tf has no pose" if has_tf2 else "needs tf2_ros", lambda: rig.step(camera, scene.message(0)))
    answer = rig.step(camera, scene.message(0))
    assert is_tracking(answer)
    wait_for(lambda: states and states[-1].header.stamp == answer.header.stamp, "the states")
    assert states[-1].header.frame_id == "nowhere"
    assert states[-1].states == [TargetState(id="1", status=Track.TRACKING)]
    assert not poses


def test_tf_is_awaited_for_the_images_stamp_also_after_a_bag_loops(rig, scene):
    tf2 = pytest.importorskip("tf2_ros", reason="tf2_ros is not on PyPI")
    buffer, odometry = tf2.Buffer(), tf2.TransformBroadcaster(rig.sender)
    tf2.TransformListener(buffer, rig.listener)
    camera, _, poses = start(rig, scene, fixed_frame="odom", transform_wait=1.0)
    looking_along_x, (right, down, ahead) = Quaternion(x=-0.5, y=0.5, z=-0.5, w=0.5), optical(scene)

    def locate(second):
        rig.step(camera, scene.message(0), second * 10**9)  # the track does not wait for the transform
        for offset in (-1, 1):
            header = Header(stamp=time_message(second * 10**9 + offset * 10**8), frame_id="odom")
            place = Transform(translation=Vector3(x=5.0 + offset, z=1.0), rotation=looking_along_x)
            odometry.sendTransform(TransformStamped(header=header, child_frame_id=FRAME_ID, transform=place))
        time.sleep(0.1)

    for first in (1000, 100):
        seconds = iter(range(first, first + 800))
        wait_for(
            lambda s=seconds, f=first: locate(next(s)) or (poses and 0 <= poses[-1].header.stamp.sec - f < 800),
            "a pose",
        )
        assert poses[-1].header.frame_id == "odom"
        assert values(poses[-1].pose.position) == pytest.approx((5 + ahead, -right, 1 - down), abs=0.1)
    frame = f"{rig.namespace[1:]}/ssr_tracker/1"
    wait_for(lambda: buffer.can_transform("odom", frame, Time()), "the target's frame")
    found = buffer.lookup_transform("odom", frame, Time()).transform.translation
    assert values(found) == pytest.approx(values(poses[-1].pose.position), abs=0.1)


def test_nav2_gets_a_goal_again_after_a_failure_but_not_after_a_stop(rig, scene):
    actions = pytest.importorskip("nav2_msgs.action", reason="nav2_msgs is not on PyPI")
    goals, outcomes, cancelled = [], [], []

    async def execute(goal):
        outcomes.append(Future(executor=rig.listener.executor))
        goals.append(goal.request)
        code = await outcomes[-1]
        goal.abort()
        return actions.FollowObject.Result(error_code=code)

    options = {
        "cancel_callback": lambda goal: cancelled.append(goal) or CancelResponse.ACCEPT,
        "callback_group": ReentrantCallbackGroup(),
    }
    camera, _, _ = start(rig, scene, follow_action="follow_object")
    rig.diagnosed("no action server", lambda: rig.step(camera, scene.message(0)))
    ActionServer(rig.listener, actions.FollowObject, "follow_object", execute, **options)
    rig.until(camera, scene.message(0), lambda _: goals, "a goal")
    assert goals[0].pose_topic == f"{rig.namespace}/ssr_tracker/pose"
    outcomes[0].set_result(actions.FollowObject.Result.FAILED_TO_DETECT_OBJECT)
    rig.until(camera, scene.message(0), lambda _: len(goals) == 2, "the goal again")
    outcomes[1].set_result(0)  # as when another goal takes its place
    quiet = time.monotonic() + 2.5
    rig.until(camera, scene.message(0), lambda _: time.monotonic() > quiet, "time to pass")
    assert len(goals) == 2
    assert rig.init(scene.box(0, 1)).success
    rig.until(camera, scene.message(0), lambda _: len(goals) == 3, "a goal for the next target")
    assert not cancelled
    rig.call(RemoveTarget, "remove_target", id="2")
    wait_for(lambda: cancelled, "the goal to be cancelled")
    outcomes[2].set_result(0)
