"""The example in closed loop: its commands turn a simulated camera, which feeds the real node."""

import cv2
import numpy as np
import pytest
from follow import Follower
from geometry_msgs.msg import Twist
from node_rig import spinning, texture, wait_for
from sensor_msgs.msg import CameraInfo
from ssr_tracking_ros.msg import Track
from std_msgs.msg import Header

from ssr_tracking_ros.ros.messages import image_message

FOCAL, STEP, SIDE = 300.0, 1 / 30, 36
WALL, TARGET, PILLAR = texture(0, 1400, 600, 14, 90, 150), texture(1, SIDE, SIDE, 6), texture(2, 56, 600, 40, 20, 60)


class Head:
    """A pan-tilt camera before a panorama, in which a target walks to the right and passes behind a pillar."""

    def __init__(self):
        self.aim = np.array([300.0, 300.0])
        self.number = 0

    @property
    def target(self):
        return np.array([360 + 2 * self.number, 260])

    def view(self):
        world, (x, y) = WALL.copy(), self.target - SIDE // 2
        world[y : y + SIDE, x : x + SIDE] = TARGET
        world[:, 460:516] = PILLAR
        left, top = np.round(self.aim - (160, 120)).astype(int)
        return world[top : top + 240, left : left + 320]

    def obey(self, command):
        self.aim += np.array([-command.angular.z, command.angular.y]) * FOCAL * STEP
        self.number += 1


@pytest.mark.parametrize("calibrated", [True, False])
def test_the_head_follows_through_an_occlusion_and_stops_on_lost(rig, calibrated):
    rig.start()
    rig.enter_context(spinning(Follower(namespace=rig.namespace)))
    commands, camera, head = rig.listen(Twist, "cmd_vel"), rig.camera(), Head()
    rig.warm_up(camera, image_message(Header(), head.view()))
    if calibrated:
        info = CameraInfo(width=320, height=240, k=[FOCAL, 0.0, 159.5, 0.0, FOCAL, 119.5, 0.0, 0.0, 1.0])
        rig.camera("camera_info", CameraInfo).connect().send(info)
    rig.init((*(head.target - head.aim + (160, 120) - SIDE / 2), SIDE, SIDE))
    rig.until(camera, image_message(Header(), head.view()), lambda _: commands and commands[-1].angular.z, "a turn")

    def step(image):
        seen = len(commands)
        (track,) = rig.step(camera, image_message(Header(), image), round((head.number + 1) * STEP * 1e9)).tracks
        head.obey(wait_for(lambda: commands[seen:], "a command")[-1])
        return track

    tracks, hidden = [], 0
    for _ in range(150):
        view = head.view()
        hidden += cv2.matchTemplate(view, TARGET[:, SIDE // 2 :][:, :4], cv2.TM_SQDIFF_NORMED).min() > 0.001
        tracks.append(step(view))
    assert hidden > 20  # frames in which the middle of the target is behind the pillar
    assert tracks[0].has_bearing == calibrated
    assert tracks[-1].status == Track.TRACKING
    assert np.abs(head.target - head.aim).max() < 25  # standing still, it would be 360 pixels behind

    covered = np.zeros((240, 320, 3), np.uint8)
    wait_for(lambda: step(covered).status == Track.LOST, "LOST under a lens cap")
    step(covered)
    assert commands[-1] == Twist()
