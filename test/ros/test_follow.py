"""The example in closed loop: its commands turn a simulated camera, which feeds the real node."""

import signal
import sys
import time

import cv2
import follow
import numpy as np
import pytest
from follow import Follower
from geometry_msgs.msg import Twist, TwistStamped
from node_rig import Program, spinning, texture, wait_for
from rclpy.parameter import Parameter
from rclpy.qos import DurabilityPolicy, QoSProfile
from sensor_msgs.msg import CameraInfo
from ssr_tracking_ros.msg import TargetState, TargetStateArray, Track, TrackArray
from std_msgs.msg import Header, String

from ssr_tracking_ros.ros.messages import image_message, time_message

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


def start_follower(rig, **parameters):
    overrides = [Parameter(name, value=value) for name, value in parameters.items()]
    return rig.enter_context(spinning(Follower(namespace=rig.namespace, parameter_overrides=overrides)))


@pytest.mark.parametrize("calibrated", [True, False])
def test_the_head_follows_through_an_occlusion_and_stops_on_lost(rig, calibrated):
    rig.start()
    follower = start_follower(rig, max_age=4e9)  # the stamps are the simulation's own
    commands, camera, head = rig.listen(Twist, "cmd_vel"), rig.camera(), Head()
    rig.warm_up(camera, image_message(Header(), head.view()))
    if calibrated:
        info = CameraInfo(width=320, height=240, k=[FOCAL, 0.0, 159.5, 0.0, FOCAL, 119.5, 0.0, 0.0, 1.0])
        rig.camera("camera_info", CameraInfo).connect().send(info)
    rig.init((*(head.target - head.aim + (160, 120) - SIDE / 2), SIDE, SIDE))
    rig.until(camera, image_message(Header(), head.view()), lambda _: commands and commands[-1].angular.z, "a turn")
    rig.until(camera, image_message(Header(), head.view()), lambda _: follower.states.states, "the states")

    def step(image):
        seen = len(commands)
        answer = rig.step(camera, image_message(Header(), image), round((head.number + 1) * STEP * 1e9))
        wait_for(lambda: follower.tracks.header == follower.states.header == answer.header, "the news to arrive")
        (track,) = answer.tracks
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
    wait_for(lambda: commands[-1] == Twist(), "a stop")


class Base:
    """Sends tracks to the follower, and hears its commands."""

    def __init__(self, rig, kind=Twist, topic="cmd_vel"):
        self.commands = rig.listen(kind, topic)
        self._tracks = rig.sender.create_publisher(TrackArray, "ssr_tracker/tracks", 1)
        latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        rig.sender.create_publisher(String, "ssr_tracker/followed", latched).publish(String(data="cup"))

    def turns(self, rate, age=0, **azimuths):
        """Repeats the tracks until the command is that rate."""
        tracks = [Track(id=i, status=Track.TRACKING, has_bearing=True, azimuth=a) for i, a in azimuths.items()]
        seen = len(self.commands)

        def obeyed():
            header = Header(stamp=time_message(time.time_ns() - age * 10**9))
            self._tracks.publish(TrackArray(header=header, tracks=tracks))
            time.sleep(0.02)
            return self.commands[seen:] and self.rate == pytest.approx(rate)

        wait_for(obeyed, f"a turn at {rate}")

    @property
    def rate(self):
        return getattr(self.commands[-1], "twist", self.commands[-1]).angular.z


@pytest.mark.parametrize("kind", [Twist, TwistStamped])
def test_either_kind_of_base_keeps_to_one_target_and_stops_on_old_news(rig, kind):
    follower, base = start_follower(rig, max_age=600), Base(rig, kind)
    base.turns(0.4, cup=0.1, cat=-0.1)
    base.turns(0.8, cat=-0.1, cup=0.2)
    base.turns(0, cat=-0.1)
    follower.set_parameters([Parameter("target", value="cat")])
    for age in (1000, -1000):
        base.turns(-0.4, cup=0.1, cat=-0.1)
        base.turns(0, age, cat=-0.1)
    if kind is TwistStamped:  # a controller drops a command whose stamp is old
        assert base.commands[-1].header.stamp.sec == pytest.approx(time.time(), abs=600)


@pytest.mark.parametrize(("frame", "speed"), [("odom", 0.8), ("", 0.3)])
def test_the_base_keeps_its_distance_and_in_a_fixed_frame_matches_the_targets_speed(rig, frame, speed):
    start_follower(rig, distance=1.5, max_speed=1, max_age=600)
    base, states = Base(rig), rig.sender.create_publisher(TargetStateArray, "ssr_tracker/states", 1)

    def drives(state, expected):
        states.publish(TargetStateArray(header=Header(frame_id=frame), states=[state]))
        return base.commands and base.commands[-1].linear.x == pytest.approx(expected)

    walking = TargetState(id="cup", status=Track.OCCLUDED, has_estimate=True, range=1.7, receding_speed=0.5)
    wait_for(lambda: drives(walking, speed), "driving")
    wait_for(lambda: drives(TargetState(id="cup"), 0), "a stop")


def test_the_base_stops_when_the_tracker_falls_silent(rig):
    start_follower(rig)
    base = Base(rig)
    base.turns(0.4, cup=0.1)
    wait_for(lambda: base.rate == 0, "a stop")


def test_the_base_stops_when_the_program_is_terminated(rig):
    arguments = ["-r", f"__ns:={rig.namespace}", "-r", "cmd_vel:=base/cmd_vel", "-p", "target:=2", "-p", "max_age:=600"]
    program = rig.enter_context(Program(sys.executable, follow.__file__, "--ros-args", *arguments))
    base = Base(rig, TwistStamped, "base/cmd_vel")
    base.turns(0.4, **{"1": -0.1, "2": 0.1})
    program.process.send_signal(signal.SIGTERM)
    wait_for(lambda: base.rate == 0, "a stop")
    assert program.process.wait(30) == 0, program.output
