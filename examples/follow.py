#!/usr/bin/env python3
"""Turn a pan-tilt head or a base towards the first target, and stop when it is LOST.

    python3 examples/follow.py --ros-args -r cmd_vel:=/head/cmd_vel -p distance:=1.5

angular.z pans left and angular.y tilts down, as in REP 103. With depth, and a distance above
zero, linear.x keeps that distance.
"""

import contextlib

import rclpy
from geometry_msgs.msg import Twist
from rclpy.clock import Clock, ClockType
from rclpy.executors import ExternalShutdownException
from rclpy.node import Node
from ssr_tracking_ros.msg import Track, TrackArray

GAIN = 4.0  # rad/s for each radian of error
MAX_TURN, MAX_SPEED = 1.0, 0.3  # rad/s, m/s


def limited(value: float, limit: float) -> float:
    return max(-limit, min(limit, value))


class Follower(Node):
    def __init__(self, **options) -> None:
        super().__init__("follower", **options)
        self.distance = self.declare_parameter("distance", 0.0).value
        self.commands = self.create_publisher(Twist, "cmd_vel", 1)
        self.create_subscription(TrackArray, "ssr_tracker/tracks", self.on_tracks, 1)
        # The tracker reports a dead camera itself. This is for a dead tracker, or a dead link.
        steady = Clock(clock_type=ClockType.STEADY_TIME)
        self.watchdog = self.create_timer(1.0, lambda: self.commands.publish(Twist()), clock=steady)

    def on_tracks(self, message: TrackArray) -> None:
        self.watchdog.reset()
        command = Twist()
        track = message.tracks[0] if message.tracks else Track()  # an empty Track is LOST
        if track.status != Track.LOST:  # while OCCLUDED, turn after the estimate
            left, up = track.azimuth, track.elevation
            if not track.has_bearing:  # uncalibrated: take the image to be a radian wide
                left = (message.image_width / 2 - track.box.x - track.box.width / 2) / message.image_width
                up = (message.image_height / 2 - track.box.y - track.box.height / 2) / message.image_width
            command.angular.z = limited(GAIN * left, MAX_TURN)
            command.angular.y = limited(-GAIN * up, MAX_TURN)
            if track.has_position and self.distance > 0:  # only a sighting has a position
                command.linear.x = limited(track.position.z - self.distance, MAX_SPEED)
        self.commands.publish(command)


if __name__ == "__main__":
    rclpy.init(signal_handler_options=rclpy.SignalHandlerOptions.NO)  # stay able to send the last stop
    follower = Follower()
    with contextlib.suppress(KeyboardInterrupt, ExternalShutdownException):
        rclpy.spin(follower)
    follower.commands.publish(Twist())
    follower.commands.wait_for_all_acked(rclpy.duration.Duration(seconds=0.3))
