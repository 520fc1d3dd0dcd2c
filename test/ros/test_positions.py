"""Through the real node: a faulty optional input costs its own answer, and never the tracks."""

import itertools

import numpy as np
import pytest
from image_samples import raw, ros_message
from node_rig import is_tracking, wait_for
from sensor_msgs.msg import CameraInfo

K = [300.0, 0.0, 159.5, 0.0, 300.0, 119.5, 0.0, 0.0, 1.0]


def depth_of(scene, millimetres):
    depth, (x, y, width, height) = np.full((240, 320), 4000, np.uint16), map(int, scene.box(0))
    depth[y + 3 : y + height - 3, x + 3 : x + width - 3] = millimetres
    return ros_message(raw(depth, "16UC1"))


@pytest.mark.parametrize("fault", ["hole", "saturated", "stopped", "degenerate calibration"])
def test_a_position_ends_with_the_fault_and_the_tracks_go_on(rig, scene, fault):
    rig.start(depth_tolerance=0.5)
    camera, depth = rig.follow(scene), rig.camera("depth").connect()
    info = rig.camera("camera_info", CameraInfo).connect()

    def step(millimetres, k=K):
        """With zero stamps."""
        info.send(CameraInfo(width=320, height=240, k=k), 0)
        if millimetres is not None:
            depth.send(depth_of(scene, millimetres), 0)
        answer = rig.step(camera, scene.message(0), 0)
        assert is_tracking(answer)
        (track,) = answer.tracks
        assert track.position.z == pytest.approx(1.5 if track.has_position else 0)
        return track

    wait_for(lambda: step(1500).has_position, "a position")
    inputs = {"hole": [0], "saturated": [65535], "stopped": [None]}.get(fault, [1500, [*K[:8], 0.0]])
    wait_for(lambda: not step(*inputs).has_position, "no position")
    wait_for(lambda: step(1500).has_position, "a position again")


def test_a_range_that_drops_while_the_box_keeps_its_size_is_not_the_target_s(rig, scene):
    rig.start(depth_wait=0.2)
    camera, depth = rig.follow(scene), rig.camera("depth").connect()
    info, stamps = rig.camera("camera_info", CameraInfo).connect(), itertools.count(10**18, 10**8)

    def step(millimetres):
        stamp = next(stamps)
        info.send(CameraInfo(width=320, height=240, k=K), stamp)
        depth.send(depth_of(scene, millimetres), stamp)
        return rig.step(camera, scene.message(0), stamp).tracks[0]

    wait_for(lambda: step(1500).has_position, "a position")
    assert all(step(1500).has_position for _ in range(10))
    assert all(track.has_bearing and not track.has_position for track in map(step, [900] * 5))
    assert step(1500).position.z == pytest.approx(1.5)
