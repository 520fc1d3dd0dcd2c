"""Two private network namespaces, joined by a virtual cable, and a robot at the near end. It needs iproute2."""

from __future__ import annotations

import contextlib
import itertools
import os
import re
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence

import rclpy
from node import collect, large_image_profile, start, stream
from node_rig import Orbits, Program, Rig, wait_for

from ssr_tracking_ros.engine.presets import DEFAULT_PRESET
from ssr_tracking_ros.ros.process import reuse_image_memory, settle
from ssr_tracking_ros.ros.transport import dropping_when_full

NAMESPACE = "/robot"
NEAR, FAR = "192.0.2.1", "192.0.2.2"


def ip(command: str, *prefix: str) -> None:
    subprocess.run([*prefix, "ip", *command.split()], check=True)


def shape_link(*words: str) -> None:
    """From the near end to the far one."""
    subprocess.run(["tc", "qdisc", "replace", "dev", "near", "root", *words], check=True)


@contextlib.contextmanager
def far_side() -> Iterator[list[str]]:
    """The prefix that runs a command there. It exits unless this is a bare namespace, where DDS may use any device."""
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        sys.exit(f"run this in a network namespace of its own:\nunshare --map-root-user --net python {sys.argv[0]}")
    for name in ("ROS_LOCALHOST_ONLY", "ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER"):
        os.environ.pop(name, None)
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "SUBNET"
    with Program("unshare", "--net", "sleep", "infinity") as holder:
        pid = holder.process.pid
        wait_for(lambda: os.readlink(f"/proc/{pid}/ns/net") != os.readlink("/proc/self/ns/net"), "the other namespace")
        there = ["nsenter", f"--target={pid}", "--net"]
        ip(f"link add near type veth peer name far netns {pid}")
        for device, address, prefix in (("near", NEAR, []), ("far", FAR, there)):
            ip(f"address add {address}/24 dev {device}", *prefix)
            ip("link set lo up", *prefix)
            ip(f"link set {device} up", *prefix)
        # DDS uses only the devices that are up when it starts, and the kernel may take a second over each end.
        ends = (["ip", "link", "show", "near"], [*there, "ip", "link", "show", "far"])
        wait_for(lambda: all(b"state UP" in subprocess.check_output(end) for end in ends), "the link")
        yield [*there, "env", "FASTDDS_BUILTIN_TRANSPORTS=UDPv4"]  # shared memory would go round the cable


class Robot(Rig):
    """A camera, a node with one target, and a reader of its tracks. Frames flow only during its calls."""

    COLUMNS = "Answered | Median ms | p99 ms"

    def __init__(self, scene: Orbits, rate: float = 30) -> None:
        reuse_image_memory()
        rclpy.init(args=[])
        with large_image_profile(), dropping_when_full():  # or discovery traffic to a viewer could stall the camera
            super().__init__(NAMESPACE)
        self._scene, self._rate, self._images = scene, rate, map(scene.message, itertools.count())

    def __enter__(self) -> Robot:
        with contextlib.ExitStack() as on_failure:
            on_failure.callback(self.close)
            self.node, self._camera = start(self, self._scene, 1, DEFAULT_PRESET)
            on_failure.pop_all()
        settle()
        return self

    def play(self, seconds: float) -> Sequence[int]:
        return stream(self._camera, itertools.islice(self._images, round(self._rate * seconds)), self._rate)

    def play_until(self, program: Program, pattern: re.Pattern[str] | str) -> re.Match[str]:
        """Until the program has printed that."""
        return wait_for(lambda: self.play(0.5) and re.search(pattern, program.output), str(pattern), 120)

    def measure(self, seconds: float) -> tuple[float, str]:
        """When it began, and the cells of `COLUMNS`."""
        since, run = time.time(), collect(self, self.play(seconds))
        return since, f"{run.answered:.1%} | {run.latency():.1f} | {run.latency(99):.1f}"
