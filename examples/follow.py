#!/usr/bin/env python3
"""Turn a pan-tilt head or a base towards one target, and stop when it is LOST or the news of it is old.

    python3 examples/follow.py --ros-args -r cmd_vel:=/head/cmd_vel -p target:=cup -p distance:=1.5

Without `target`, it keeps to the first one that it sees. It sends Twist or TwistStamped, whichever
the base subscribes to. angular.z pans left and angular.y tilts down, as in REP 103. With depth,
and a distance above zero, linear.x keeps that distance.
"""

import signal
import threading

import rclpy
from geometry_msgs.msg import Twist, TwistStamped
from rcl_interfaces.msg import ParameterDescriptor
from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.publisher import Publisher
from rclpy.time import Time
from ssr_tracking_ros.msg import Track, TrackArray
from std_msgs.msg import Header

GAIN = 4.0  # rad/s for each radian of error
MAX_TURN, MAX_SPEED = 1.0, 0.3  # rad/s, m/s


def limited(value: float, limit: float) -> float:
    return max(-limit, min(limit, value))


class Follower(Node):
    def __init__(self, **options) -> None:
        super().__init__("follower", **options)
        for name, default in {"target": "", "distance": 0.0, "max_age": 0.5}.items():
            any_type = ParameterDescriptor(dynamic_typing=True)  # so that 2 is an id, or 2.0
            self.declare_parameter(name, default, any_type)
        self.distance, self.max_age = (float(self.get_parameter(name).value) for name in ("distance", "max_age"))
        self.commands: Publisher | None = None
        self.create_subscription(TrackArray, "ssr_tracker/tracks", self.on_tracks, 1)
        # The tracker reports a dead camera itself. This is for a dead tracker, or a dead link.
        steady = Clock(clock_type=ClockType.STEADY_TIME)
        self.watchdog = self.create_timer(self.max_age, lambda: self.send(Twist()), clock=steady)

    def on_tracks(self, message: TrackArray) -> None:
        self.watchdog.reset()
        command, track = Twist(), self.chosen(message)
        if track.status != Track.LOST and self.is_fresh(message):  # while OCCLUDED, turn after the estimate
            left, up = track.azimuth, track.elevation
            if not track.has_bearing:  # uncalibrated: take the image to be a radian wide
                left = (message.image_width / 2 - track.box.x - track.box.width / 2) / message.image_width
                up = (message.image_height / 2 - track.box.y - track.box.height / 2) / message.image_width
            command.angular.z = limited(GAIN * left, MAX_TURN)
            command.angular.y = limited(-GAIN * up, MAX_TURN)
            if track.has_position and self.distance > 0:  # only a sighting has a position
                command.linear.x = limited(track.position.z - self.distance, MAX_SPEED)
        self.send(command)

    def chosen(self, message: TrackArray) -> Track:
        """The target's track, or an empty one, which is LOST. Only setting `target` passes to another."""
        seen = [track.id for track in message.tracks if track.status == Track.TRACKING]
        if seen and self.get_parameter("target").value == "":
            self.set_parameters([Parameter("target", value=seen[0])])
            self.get_logger().info(f"following {seen[0]!r}; set the parameter 'target' to follow another")
        target = str(self.get_parameter("target").value)
        return next((track for track in message.tracks if track.id == target), Track())

    def is_fresh(self, message: TrackArray) -> bool:
        stamp = Time.from_msg(message.header.stamp).nanoseconds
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
