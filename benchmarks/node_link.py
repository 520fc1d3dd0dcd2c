"""The camera and the node in separate network namespaces, with the link between them cut and restored.

    unshare --map-root-user --net python benchmarks/node_link.py

Both namespaces are private, and joined only to each other. It needs iproute2.
"""

from __future__ import annotations

import itertools
import os
import socket
import subprocess
import sys
import time
from collections.abc import Callable

import rclpy
import typer
from node_rig import Orbits, Program, Rig, is_tracking, paced, wait_for
from sensor_msgs.msg import CompressedImage
from std_msgs.msg import Header

from ssr_tracking_ros.ros.messages import jpeg_message


def ip(command: str, *prefix: str) -> None:
    subprocess.run([*prefix, "ip", *command.split()], check=True)


def require_own_namespace(usage: str) -> None:
    """Exit unless this is a bare network namespace, where DDS may announce itself on every device."""
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        sys.exit(f"run this in a network namespace of its own:\n{usage.splitlines()[2]}")
    for name in ("ROS_LOCALHOST_ONLY", "ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER"):
        os.environ.pop(name, None)
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "SUBNET"


def join_by_cable(far_side: Program) -> list[str]:
    """Returns the prefix that runs a command on the far side."""
    pid = far_side.process.pid
    wait_for(lambda: os.readlink(f"/proc/{pid}/ns/net") != os.readlink("/proc/self/ns/net"), "the second namespace")
    there = ["nsenter", f"--target={pid}", "--net"]
    ip(f"link add near type veth peer name far netns {pid}")
    for number, (device, prefix) in enumerate((("near", []), ("far", there)), 1):
        ip(f"address add 192.0.2.{number}/24 dev {device}", *prefix)
        ip("link set lo up", *prefix)
        ip(f"link set {device} up", *prefix)
    # DDS uses only the devices that are up when it starts, and the kernel may take a second over each end.
    ends = (["ip", "link", "show", "near"], [*there, "ip", "link", "show", "far"])
    wait_for(lambda: all(b"state UP" in subprocess.check_output(end) for end in ends), "the link")
    return there


def main(cuts: list[float] = typer.Argument(None, help="Seconds of each cut [default: 3 30].")) -> None:  # noqa: B008
    require_own_namespace(__doc__)
    os.environ["FASTDDS_BUILTIN_TRANSPORTS"] = "UDPv4"  # shared memory would go round the cable
    scene, numbers = Orbits(), itertools.count()
    with Program("unshare", "--net", "sleep", "infinity") as far_side:
        there = join_by_cable(far_side)
        rclpy.init(args=[])
        with Rig("/link") as rig:
            rig.run_node(prefix=there).wait_until_ready()
            camera = rig.camera("image/compressed", CompressedImage)  # as over a real link
            rig.init(scene.box(0), stamp=rig.warm_up(camera, jpeg_message(Header(), scene.image(0))))

            def stream(seconds: float, until: Callable[[], bool] = lambda: False) -> float:
                started = time.monotonic()
                for number in paced(numbers, 30):
                    camera.send(jpeg_message(Header(), scene.image(number)))
                    if until() or time.monotonic() > started + seconds:
                        break
                return time.monotonic() - started

            def is_live() -> bool:
                recent = rig.tracks[-5:]
                return all(is_tracking(each) and time.time() - each.header.stamp.sec < 1.5 for each in recent)

            stream(2)
            for cut in cuts or [3, 30]:
                if stream(60, is_live) > 60:
                    sys.exit("the target was not tracked before the cut")
                ip("link set near down")
                stream(0.5)
                seen = len(rig.tracks)
                stream(cut - 0.5)
                if len(rig.tracks) > seen:
                    sys.exit("tracks arrived while the link was cut")
                ip("link set near up")
                resumed = stream(60, lambda seen=seen: len(rig.tracks) > seen + 5 and is_live())
                if resumed > 60:
                    sys.exit(f"tracking did not resume after a cut of {cut:g} s")
                track = rig.tracks[-1].tracks[0]
                print(f"cut for {cut:g} s: target {track.id!r} TRACKING again {resumed:.1f} s after the link returned")


if __name__ == "__main__":
    typer.run(main)
