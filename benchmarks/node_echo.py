"""The least that a node can do: answer each image with its header. The benchmarks' yardstick."""

import contextlib

import rclpy
from rclpy.executors import ExternalShutdownException
from sensor_msgs.msg import Image
from ssr_tracking_ros.msg import TrackArray

from ssr_tracking_ros.ros.inputs import QUEUE_DEPTH
from ssr_tracking_ros.ros.process import reuse_image_memory

reuse_image_memory()  # the tracker's advantage, so that the difference is tracking alone
rclpy.init()
node = rclpy.create_node("ssr_tracker")
tracks = node.create_publisher(TrackArray, "~/tracks", 30)
node.create_subscription(Image, "image", lambda image: tracks.publish(TrackArray(header=image.header)), QUEUE_DEPTH)
print("ready to track", flush=True)
with contextlib.suppress(KeyboardInterrupt, ExternalShutdownException):
    rclpy.spin(node)
