"""The operator's page in a real browser behind a slow link, and the robot's own tracks meanwhile.

    unshare --map-root-user --net python benchmarks/page_link.py

The camera, the node and the reader of the tracks share one private network namespace, and Chromium has another.
It needs iproute2 and Chromium.
"""

from __future__ import annotations

import re
import sys
from pathlib import Path
from typing import Annotated

import cv2
import numpy as np
import typer
from cable import NAMESPACE, NEAR, Robot, far_side, shape_link
from node_rig import Orbits, Program, texture

from ssr_tracking_ros.cli.interrupts import stop_requests

sys.path.append(str(Path(__file__).resolve().parents[1] / "test" / "support"))
from browser import ADDRESS, chromium, opened

ROWS = ("none", "robot", "responses", "laptop", "none")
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
        typer.Argument(help="Where select runs: none, robot, responses (the robot, showing the maps) or laptop."),
    ] = None,
    link: Annotated[str, typer.Option(help="The link's rate, as tc spells it.")] = "5mbit",
    seconds: Annotated[float, typer.Option(help="The length of each measurement.")] = 20,
    detail: Annotated[int, typer.Option(help="The contrast of the background's clutter, from 0 to 255.")] = 40,
    viewer: Annotated[str, typer.Option(hidden=True)] = "",
) -> None:
    if viewer:
        return view(viewer, rows == ["responses"])
    select = [sys.executable, "-m", "ssr_tracking_ros.cli", "select", "--no-browser"]
    select += ["--node", f"{NAMESPACE}/ssr_tracker", "--timeout", "60"]
    with far_side() as there, Robot(Cluttered(detail)) as robot:
        there = [*there, "chrt", "--idle", "0"]  # it stands for another machine, and must not take the robot's cores
        shape_link("tbf", "rate", link, "burst", "16kb", "limit", "1500000")
        print(f"| Page | {Robot.COLUMNS} | Shown, Hz | Median age, ms | p99 | p99 when replaced |\n" + "|---" * 8 + "|")
        for row in rows or ROWS:
            if row == "none":
                print(f"| {row} | {robot.measure(seconds)[1]} | | | | |", flush=True)
                continue
            with Program(*([*there, *select] if row == "laptop" else [*select, "--host", NEAR])) as server:
                address = robot.play_until(server, ADDRESS)[1]
                with Program(*there, sys.executable, __file__, row, "--viewer", address) as watching:
                    robot.play_until(watching, "shown")
                    robot.play(3)
                    since, tracks = robot.measure(seconds)
                    print(f"| {row} | {tracks} | {shown(watching, since, seconds)} |", flush=True)


if __name__ == "__main__":
    typer.run(main)
