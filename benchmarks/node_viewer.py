"""The robot's own tracks, while a viewer behind a slow link reads the node's topics.

    unshare --map-root-user --net python benchmarks/node_viewer.py

The camera, the node and the reader of the tracks share one private network namespace, and the viewer has another.
It needs iproute2.
"""

from __future__ import annotations

import contextlib
import itertools
import os
import re
import subprocess
import sys
import time
from collections.abc import Sequence
from typing import Annotated, Any

import numpy as np
import rclpy
import typer
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PointStamped
from node import PROFILE, collect, megabytes, start, stream
from node_link import join_by_cable, require_own_namespace
from node_rig import Orbits, Program, Rig, wait_for
from rcl_interfaces.msg import Log
from rclpy.executors import ExternalShutdownException
from sensor_msgs.msg import CameraInfo, CompressedImage, Image
from ssr_tracking_ros.msg import TrackArray
from ssr_tracking_ros.srv import HoldFrame
from visualization_msgs.msg import MarkerArray

from ssr_tracking_ros.engine.presets import DEFAULT_PRESET
from ssr_tracking_ros.ros.messages import to_nanoseconds
from ssr_tracking_ros.ros.process import reuse_image_memory, settle
from ssr_tracking_ros.ros.transport import dropping_when_full

NAMESPACE = "/robot"
TOPICS = {
    "debug/image": Image,
    "debug/image/compressed": CompressedImage,
    "debug/response": Image,
    "markers": MarkerArray,
    "tracks": TrackArray,
    "position": PointStamped,
    "/diagnostics": DiagnosticArray,
    "/rosout": Log,
}
ROWS = ("debug/image", "debug/image/compressed", "all")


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


def shape_link(*words: str) -> None:
    subprocess.run(["tc", "qdisc", "replace", "dev", "near", "root", *words], check=True)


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
    rows: Annotated[list[str] | None, typer.Argument(help=f"A topic, or all [default: {' '.join(ROWS)}].")] = None,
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
    require_own_namespace(__doc__)
    far_environment = {**os.environ, "FASTDDS_BUILTIN_TRANSPORTS": "UDPv4"}  # shared memory would go round the cable
    if static_peers:
        os.environ.update(ROS_AUTOMATIC_DISCOVERY_RANGE="LOCALHOST", ROS_STATIC_PEERS="192.0.2.2")
        far_environment["ROS_STATIC_PEERS"] = "192.0.2.1"
    scene = Orbits(height * 16 // 9, height)
    with Program("unshare", "--net", "sleep", "infinity") as far_side:
        there = join_by_cable(far_side)
        reuse_image_memory()
        rclpy.init(args=[])
        os.environ["FASTRTPS_DEFAULT_PROFILES_FILE"] = str(PROFILE)  # for the camera alone
        with dropping_when_full():  # or discovery traffic to the viewer could stall the camera
            rig = Rig(NAMESPACE)
        del os.environ["FASTRTPS_DEFAULT_PROFILES_FILE"]
        with rig:
            node, camera = start(rig, scene, 1, DEFAULT_PRESET)
            info = CameraInfo(k=[500.0, 0.0, scene.width / 2, 0.0, 500.0, height / 2, 0.0, 0.0, 1.0])
            rig.camera("camera_info", CameraInfo).connect().send(info)
            if restless:
                come_and_go(rig)
            settle()
            images = map(scene.message, itertools.count())

            def play(seconds: float) -> Sequence[int]:
                return stream(camera, itertools.islice(images, round(rate * seconds)), rate)

            print("| The viewer reads | Answered | Median ms | p99 ms | Viewer, Hz | Median age, ms | RSS, MB |")
            print("|---" * 7 + "|")
            for row in ("nothing", *(rows or ROWS)):
                with contextlib.ExitStack() as stack:
                    if row != "nothing":
                        shape_link("pfifo")
                        command = [*there, sys.executable, __file__, "--viewer", row]
                        watching = stack.enter_context(Program(*command, env=far_environment))
                        wait_for(lambda each=watching: play(0.5) and "heard" in each.output, "the viewer", 120)
                        play(3)  # for its other topics to connect
                        shape_link("tbf", "rate", link, "burst", "32kb", "limit", str(queue))
                        play(1)
                    since = time.time()
                    run = collect(rig, play(seconds))
                    seen = " | " if row == "nothing" else received(watching, since, seconds)
                    tracks = f"{run.answered:.1%} | {run.latency():.1f} | {run.latency(99):.1f}"
                    print(f"| {row} | {tracks} | {seen} | {megabytes(node):.0f} |", flush=True)


if __name__ == "__main__":
    typer.run(main)
