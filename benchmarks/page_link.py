"""The operator's page in a real browser behind a slow link, and the robot's own tracks meanwhile.

    unshare --map-root-user --net python benchmarks/page_link.py

The camera, the node and the reader of the tracks share one private network namespace, and Chromium has another.
It needs iproute2 and Chromium.
"""

from __future__ import annotations

import contextlib
import itertools
import os
import re
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import cv2
import numpy as np
import rclpy
import typer
from node import PROFILE, collect, start, stream
from node_link import join_by_cable, require_own_namespace
from node_rig import Orbits, Program, Rig, texture, wait_for
from node_viewer import shape_link

from ssr_tracking_ros.cli.interrupts import stop_requests
from ssr_tracking_ros.engine.presets import DEFAULT_PRESET
from ssr_tracking_ros.ros.process import reuse_image_memory, settle
from ssr_tracking_ros.ros.transport import dropping_when_full

sys.path.append(str(Path(__file__).resolve().parents[1] / "test" / "support"))
from browser import ADDRESS, chromium, opened

NAMESPACE = "/robot"
ROWS = ("robot", "responses", "laptop")
WATCH = """() => new MutationObserver(() => {
  const stamp = picture.dataset.stamp;
  requestAnimationFrame(() => console.log(`shown ${Date.now() / 1000} ${stamp / 1e9}`));
}).observe(picture, { attributeFilter: ["data-stamp"] })"""


class Cluttered(Orbits):
    """With detail in the background, which makes a JPEG large."""

    def __init__(self, detail: int) -> None:
        super().__init__()
        self.background = cv2.add(self.background, texture(9, self.width, self.height, 3, 0, detail + 1))


def view(address: str, responses: bool) -> None:
    """The browser's process. It prints when each picture was painted, and its stamp."""
    with stop_requests() as stop, chromium() as browser, opened(browser, address) as page:
        page.on("console", lambda message: print(message.text, flush=True))
        if responses:
            page.get_by_text("Responses").click()
        page.evaluate(WATCH)
        while not stop.is_set():
            page.wait_for_timeout(200)


def shown(viewer: Program, since: float, seconds: float) -> str:
    """The last figure is of a picture just before the next one replaces it."""
    times, stamps = np.array(re.findall(r"shown (\S+) (\S+)\n", viewer.output), float).T
    within = (times[1:] >= since) & (times[1:] < since + seconds)
    fresh, oldest = (1000 * (times[1:] - taken)[within] for taken in (stamps[1:], stamps[:-1]))
    rate = len(set(stamps[1:][within])) / seconds
    return f"{rate:.1f} | {np.median(fresh):.0f} | {np.percentile(fresh, 99):.0f} | {np.percentile(oldest, 99):.0f}"


def main(
    rows: Annotated[
        list[str] | None,
        typer.Argument(help="Where select runs: robot, responses (the robot, with the maps on show) or laptop."),
    ] = None,
    link: Annotated[str, typer.Option(help="The link's rate, as tc spells it.")] = "5mbit",
    seconds: Annotated[float, typer.Option(help="The length of each measurement.")] = 20,
    detail: Annotated[int, typer.Option(help="The contrast of the background's clutter, from 0 to 255.")] = 40,
    viewer: Annotated[str, typer.Option(hidden=True)] = "",
) -> None:
    if viewer:
        return view(viewer, rows == ["responses"])
    require_own_namespace(__doc__)
    far_environment = {**os.environ, "FASTDDS_BUILTIN_TRANSPORTS": "UDPv4"}  # shared memory would go round the cable
    scene = Cluttered(detail)
    size = len(cv2.imencode(".jpg", scene.image(0), [cv2.IMWRITE_JPEG_QUALITY, 75])[1])
    print(f"a picture is about {size / 1000:.0f} kB, or {size * 15 * 8e-6:.1f} Mbit/s at 15 Hz")
    select = [sys.executable, "-m", "ssr_tracking_ros.cli", "select", "--no-browser"]
    select += ["--node", f"{NAMESPACE}/ssr_tracker", "--timeout", "60"]
    with Program("unshare", "--net", "sleep", "infinity") as far_side:
        there = join_by_cable(far_side)
        shape_link("tbf", "rate", link, "burst", "16kb", "limit", "1500000")
        reuse_image_memory()
        rclpy.init(args=[])
        os.environ["FASTRTPS_DEFAULT_PROFILES_FILE"] = str(PROFILE)  # for the camera alone
        with dropping_when_full():
            rig = Rig(NAMESPACE)
        del os.environ["FASTRTPS_DEFAULT_PROFILES_FILE"]
        with rig:
            _, camera = start(rig, scene, 1, DEFAULT_PRESET)
            settle()
            images = map(scene.message, itertools.count())

            def play(seconds: float) -> Sequence[int]:
                return stream(camera, itertools.islice(images, round(30 * seconds)), 30)

            def said(program: Program, pattern: re.Pattern[str] | str) -> re.Match[str]:
                return wait_for(lambda: play(0.5) and re.search(pattern, program.output), str(pattern), 120)

            print("| Page | Answered | Median ms | p99 ms | Shown, Hz | Median age, ms | p99 | p99 when replaced |")
            print("|---" * 8 + "|")
            for row in ("none", *(rows or ROWS), "none"):
                with contextlib.ExitStack() as stack:
                    if row != "none":
                        server = stack.enter_context(
                            Program(*there, *select, env=far_environment)
                            if row == "laptop"
                            else Program(*select, "--host", "0.0.0.0")
                        )
                        command = [*there, sys.executable, __file__, row, "--viewer", said(server, ADDRESS)[1]]
                        watching = stack.enter_context(Program(*command))
                        said(watching, "shown")
                        play(5)
                    since = time.time()
                    run = collect(rig, play(seconds))
                    seen = " | | | " if row == "none" else shown(watching, since, seconds)
                    tracks = f"{run.answered:.1%} | {run.latency():.1f} | {run.latency(99):.1f}"
                    print(f"| {row} | {tracks} | {seen} |", flush=True)


if __name__ == "__main__":
    typer.run(main)
