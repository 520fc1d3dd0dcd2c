"""How long the node takes to be ready on its first start after installing, and on the next. See docs/install.md."""

import os
import shutil
import statistics
import sys
import tempfile
import time
from pathlib import Path
from typing import Annotated

import psutil
import typer
from node_rig import TRACKER, Program

import ssr_tracking_ros


def start(folder: Path) -> tuple[float, float]:
    """Seconds by the clock and of CPU time, until a node that is installed and at home in `folder` is ready."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("XDG_", "PYTHONDONT"))}
    environment.update(HOME=str(folder), ROS_AUTOMATIC_DISCOVERY_RANGE="LOCALHOST", ROS_LOCALHOST_ONLY="1")
    environment["ROS_DOMAIN_ID"] = str(1 + os.getpid() % 100)
    began = time.perf_counter()
    with Program(sys.executable, *TRACKER, cwd=folder, env=environment) as node:
        node.wait_until_ready()
        return time.perf_counter() - began, sum(psutil.Process(node.process.pid).cpu_times()[:2])


def main(rounds: Annotated[int, typer.Option(min=1, help="Installs to take the median over.")] = 5) -> None:
    """Each round copies the package without its bytecode, as colcon installs it, into an empty home."""
    first, later = [], []
    for _ in range(rounds):
        with tempfile.TemporaryDirectory() as name:
            package = Path(ssr_tracking_ros.__file__).parent
            shutil.copytree(package, Path(name, package.name), ignore=shutil.ignore_patterns("__pycache__"))
            first.append(start(Path(name)))
            later.append(start(Path(name)))
    print("| Until ready | First start, s | Later start, s | Ratio |\n|---|---|---|---|")
    for clock, firsts, laters in zip(("Clock", "CPU time"), zip(*first), zip(*later)):
        a, b = statistics.median(firsts), statistics.median(laters)
        print(f"| {clock} | {a:.2f} | {b:.2f} | {a / b:.2f} |")


if __name__ == "__main__":
    typer.run(main)
