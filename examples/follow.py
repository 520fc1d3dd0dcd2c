#!/usr/bin/env python3
"""Turn a pan-tilt head or a base towards the followed target, and stop when it is LOST or the news of it is old.

    python3 examples/follow.py --ros-args -r cmd_vel:=/base/cmd_vel -p distance:=1.5 -p max_speed:=1.2

It sends Twist or TwistStamped, whichever the base subscribes to. angular.z pans left and angular.y tilts down,
as in REP 103. With a distance above zero, linear.x keeps it. It avoids no obstacle: Nav2 does that.
"""

import signal
import threading

import rclpy
from geometry_msgs.msg import Twist, TwistStamped
from rcl_interfaces.msg import ParameterDescriptor
from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.time import Time
from ssr_tracking_ros.msg import TargetState, TargetStateArray, Track, TrackArray
from std_msgs.msg import Header, String

TURN_GAIN, DRIVE_GAIN, MAX_TURN = 4.0, 1.5, 1.0  # 1/s, 1/s, rad/s


def limited(value: float, limit: float) -> float:
    return max(-limit, min(limit, value))


class Follower(Node):
    def __init__(self, **options) -> None:
        super().__init__("follower", **options)
        any_type = ParameterDescriptor(dynamic_typing=True)  # so that 2 is an id, or 2.0
        self.declare_parameter("target", "", any_type)
        self.distance, self.max_speed, self.max_age = (
            float(self.declare_parameter(name, default, any_type).value)
            for name, default in {"distance": 0.0, "max_speed": 0.3, "max_age": 0.5}.items()
        )
        self.followed, self.tracks, self.states, self.commands = String(), TrackArray(), TargetStateArray(), None
        latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        for name, qos in {"followed": latched, "tracks": 1, "states": 1}.items():
            kind = type(getattr(self, name))
            self.create_subscription(kind, f"ssr_tracker/{name}", lambda news, n=name: self.steer(n, news), qos)
        # The tracker reports a dead camera itself. This is for a dead tracker, or a dead link.
        steady = Clock(clock_type=ClockType.STEADY_TIME)
        self.watchdog = self.create_timer(self.max_age, lambda: self.send(Twist()), clock=steady)

    def steer(self, name: str, news) -> None:
        setattr(self, name, news)
        self.watchdog.reset()
        target, command = str(self.get_parameter("target").value) or self.followed.data, Twist()
        track = next((each for each in self.tracks.tracks if each.id == target), Track())  # an empty one is LOST
        state = next((each for each in self.states.states if each.id == target), TargetState())
        left = up = 0.0
        if state.has_estimate and self.is_fresh(self.states.header):  # it coasts while the target is hidden
            left, up = state.azimuth, state.elevation
            is_own_speed = self.states.header.frame_id != self.tracks.header.frame_id  # in a fixed frame
            speed = DRIVE_GAIN * (state.range - self.distance) + is_own_speed * state.receding_speed
            command.linear.x = limited(speed, self.max_speed) if self.distance > 0 else 0.0
        elif track.status != Track.LOST and self.is_fresh(self.tracks.header):
            left, up = track.azimuth, track.elevation
            if not track.has_bearing:  # uncalibrated: take the image to be a radian wide
                box, width, height = track.box, self.tracks.image_width, self.tracks.image_height
                left, up = ((width - box.width) / 2 - box.x) / width, ((height - box.height) / 2 - box.y) / width
        command.angular.z, command.angular.y = limited(TURN_GAIN * left, MAX_TURN), limited(-TURN_GAIN * up, MAX_TURN)
        self.send(command)

    def is_fresh(self, header: Header) -> bool:
        stamp = Time.from_msg(header.stamp).nanoseconds
        age = (self.get_clock().now().nanoseconds - stamp) / 1e9
        if stamp == 0 or abs(age) <= self.max_age:  # without stamps, there is only the watchdog
            return True
        advice = "synchronise the clocks, set use_sim_time for a bag, or raise max_age"
        self.get_logger().warning(f"stopped: the image is {age:.1f} s old; {advice}", throttle_duration_sec=5)
        return False

    def send(self, command: Twist) -> None:
        if self.commands is None:
            bases = self.get_subscriptions_info_by_topic(self.resolve_topic_name("cmd_vel"))
            if not bases:
                return
            stamped = any(base.topic_type.endswith("TwistStamped") for base in bases)
            self.commands = self.create_publisher(TwistStamped if stamped else Twist, "cmd_vel", 1)
        if self.commands.msg_type is TwistStamped:
            header = Header(stamp=self.get_clock().now().to_msg(), frame_id="base_link")
            command = TwistStamped(header=header, twist=command)
        self.commands.publish(command)


if __name__ == "__main__":
    rclpy.init(signal_handler_options=rclpy.SignalHandlerOptions.NO)  # stay able to send the last stop
    stopping = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stopping.set())
    follower = Follower()
    try:
        while not stopping.is_set():
            rclpy.spin_once(follower, timeout_sec=0.1)
    finally:
        if follower.commands:
            follower.send(Twist())
            follower.commands.wait_for_all_acked(rclpy.duration.Duration(seconds=0.3))
