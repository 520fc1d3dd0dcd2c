"""The robot's own tracks, while a viewer behind a slow link reads the node's topics.

    unshare --map-root-user --net python benchmarks/node_viewer.py

The camera, the node and the reader of the tracks share one private network namespace, and the viewer has another.
It needs iproute2.
"""

from __future__ import annotations

import contextlib
import os
import re
import sys
import time
from typing import Annotated, Any

import numpy as np
import rclpy
import typer
from cable import FAR, NAMESPACE, NEAR, Robot, far_side, shape_link
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PointStamped
from node_rig import VIEWS, Orbits, Program, Rig
from rcl_interfaces.msg import Log
from rclpy.executors import ExternalShutdownException
from sensor_msgs.msg import CameraInfo
from ssr_tracking_ros.msg import TrackArray
from ssr_tracking_ros.srv import HoldFrame

from ssr_tracking_ros.ros.messages import to_nanoseconds

TOPICS = {
    **VIEWS,
    "tracks": TrackArray,
    "position": PointStamped,
    "/diagnostics": DiagnosticArray,
    "/rosout": Log,
}
ROWS = ("nothing", "debug/image", "debug/image/compressed", "all")


def view(row: str) -> None:
    """The viewer's process. It prints when each message came, and its age. `all` calls hold_frame too."""

    def heard(message: Any) -> None:
        age = time.time_ns() - to_nanoseconds(message.header.stamp) if hasattr(message, "header") else np.nan
        print(f"heard {time.time()} {age / 1e6}", flush=True)

    rclpy.init(args=[])
    node = rclpy.create_node("viewer", namespace=f"{NAMESPACE}/ssr_tracker")
    for topic in TOPICS if row == "all" else [row]:
        node.create_subscription(TOPICS[topic], topic, heard, 1)
    if row == "all":
        hold = node.create_client(HoldFrame, "hold_frame")
        node.create_timer(1.0, lambda: hold.call_async(HoldFrame.Request()))
    with contextlib.suppress(KeyboardInterrupt, ExternalShutdownException):
        rclpy.spin(node)


def come_and_go(rig: Rig) -> None:
    cameras = []

    def toggle() -> None:
        if cameras:
            rig.sender.destroy_publisher(cameras.pop().publisher)
        else:
            cameras.append(rig.camera("depth", reliable=False))

    rig.listener.create_timer(0.5, toggle)


def received(viewer: Program, since: float, seconds: float) -> str:
    lines = np.array(re.findall(r"heard (\S+) (\S+)\n", viewer.output), float)
    ages = lines[(lines[:, 0] >= since) & (lines[:, 0] < since + seconds), 1]
    return f"{len(ages) / seconds:.1f} | " + (f"{np.nanmedian(ages):.0f}" if np.isfinite(ages).any() else "")


def main(
    rows: Annotated[list[str] | None, typer.Argument(help="What the viewer reads: a topic, all or nothing.")] = None,
    link: Annotated[str, typer.Option(help="The link's rate, as tc spells it.")] = "20mbit",
    queue: Annotated[int, typer.Option(help="Bytes that wait for the link: by default, 1000 packets.")] = 1_500_000,
    seconds: Annotated[float, typer.Option(help="The length of each measurement.")] = 20,
    height: int = 720,
    rate: Annotated[float, typer.Option(help="The camera's frames a second.")] = 30,
    static_peers: Annotated[bool, typer.Option(help="Discover by ROS_STATIC_PEERS, not by multicast.")] = False,
    restless: Annotated[bool, typer.Option(help="A depth camera comes and goes, so the node resubscribes.")] = False,
    viewer: Annotated[str, typer.Option(hidden=True)] = "",
) -> None:
    if viewer:
        return view(viewer)
    with far_side() as there:
        if static_peers:
            os.environ.update(ROS_AUTOMATIC_DISCOVERY_RANGE="LOCALHOST", ROS_STATIC_PEERS=FAR)
            there += ["ROS_AUTOMATIC_DISCOVERY_RANGE=SUBNET", f"ROS_STATIC_PEERS={NEAR}"]
        scene = Orbits(height * 16 // 9, height)
        with Robot(scene, rate) as robot:
            info = CameraInfo(k=[500.0, 0.0, scene.width / 2, 0.0, 500.0, height / 2, 0.0, 0.0, 1.0])
            robot.camera("camera_info", CameraInfo).connect().send(info)
            if restless:
                come_and_go(robot)
            print(f"| The viewer reads | {Robot.COLUMNS} | Viewer, Hz | Median age, ms |\n" + "|---" * 6 + "|")
            for row in rows or ROWS:
                if row == "nothing":
                    print(f"| {row} | {robot.measure(seconds)[1]} | | |", flush=True)
                    continue
                shape_link("pfifo")
                with Program(*there, sys.executable, __file__, "--viewer", row) as watching:
                    robot.play_until(watching, "heard")
                    robot.play(3)  # for its other topics to connect
                    shape_link("tbf", "rate", link, "burst", "32kb", "limit", str(queue))
                    robot.play(1)
                    since, tracks = robot.measure(seconds)
                    print(f"| {row} | {tracks} | {received(watching, since, seconds)} |", flush=True)


if __name__ == "__main__":
    typer.run(main)
