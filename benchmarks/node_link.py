"""The camera and the node in separate network namespaces, with the link between them cut and restored.

    unshare --map-root-user --net python benchmarks/node_link.py

Both namespaces are private, and joined only to each other. It needs iproute2.
"""

from __future__ import annotations

import itertools
import sys
import time
from collections.abc import Callable

import rclpy
import typer
from cable import far_side, ip
from node_rig import Orbits, Rig, is_tracking, paced
from sensor_msgs.msg import CompressedImage
from std_msgs.msg import Header

from ssr_tracking_ros.ros.messages import jpeg_message


def main(cuts: list[float] = typer.Argument(None, help="Seconds of each cut [default: 3 30].")) -> None:  # noqa: B008
    scene, numbers = Orbits(), itertools.count()
    with far_side() as there:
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
