"""Benchmarks of the tracker node, as a separate process over real DDS. See docs/node-benchmarks.md."""

from __future__ import annotations

import contextlib
import itertools
import os
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import psutil
import rclpy
import typer
from node_rig import VIEWS, Camera, Orbits, Program, Rig, is_tracking, paced, start_ros
from std_msgs.msg import Header

from ssr_tracking_ros.engine.geometry import overlap
from ssr_tracking_ros.engine.presets import DEFAULT_PRESET
from ssr_tracking_ros.media.sources import open_source
from ssr_tracking_ros.ros.messages import image_message, to_box, to_nanoseconds
from ssr_tracking_ros.ros.process import settle

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, help=__doc__)
Seconds = Annotated[float, typer.Option(help="The length of each measurement.")]
Preset = Annotated[str, typer.Option(help="The preset.")]
ECHO = (str(Path(__file__).with_name("node_echo.py")),)
PROFILE = Path(__file__).resolve().parents[1] / "config" / "fastdds_large_images.xml"
_first_node: list[Any] = []
_namespaces = (f"/benchmark{number}" for number in itertools.count())


@dataclass
class Run:
    """For each frame sent: its first answer and the latency in ms, or None and NaN."""

    answers: list[Any]
    latencies: np.ndarray

    @property
    def answered(self) -> float:
        return float(np.isfinite(self.latencies).mean())

    def latency(self, percentile: float = 50) -> float:
        return float(np.nanpercentile(self.latencies, percentile))

    def share_tracking(self, targets: int) -> float:
        return float(np.mean([is_tracking(answer, targets) for answer in self.answers if answer]))


def collect(rig: Rig, stamps: Sequence[int]) -> Run:
    time.sleep(1.0)
    arrived = reversed(list(zip(rig.tracks, rig.arrivals)))
    first = {to_nanoseconds(answer.header.stamp): (answer, arrival) for answer, arrival in arrived}
    found = [first.get(stamp, (None, np.nan)) for stamp in stamps]
    return Run([answer for answer, _ in found], np.array([(at - sent) / 1e6 for (_, at), sent in zip(found, stamps)]))


def stream(camera: Camera, messages: Iterable[Any], rate: float) -> list[int]:
    return [camera.send(message) for message in paced(messages, rate)]


def start(rig: Rig, scene: Orbits, targets: int, preset: str) -> tuple[Program, Camera]:
    """A node that has followed so many targets round one orbit; for none, the echo node."""
    node = (rig.run_node(tracker=preset) if targets else rig.run_node(ECHO)).wait_until_ready()
    camera = rig.camera()
    rig.warm_up(camera, scene.message(0))
    for target in range(targets):
        rig.init(scene.box(0, target))
    rig.step(camera, scene.message(0), targets=targets)
    stream(camera, map(scene.message, range(scene.PERIOD)), 30)
    return node, camera


def megabytes(node: Program) -> float:
    return psutil.Process(node.process.pid).memory_info().rss / 1e6


def cpu_seconds(node: Program) -> float:
    return sum(psutil.Process(node.process.pid).cpu_times()[:2])


@contextlib.contextmanager
def large_image_profile() -> Iterator[None]:
    """Fast DDS reads it with the process's first node. The tracker's process must not inherit it."""
    os.environ["FASTRTPS_DEFAULT_PROFILES_FILE"] = str(PROFILE)
    yield
    del os.environ["FASTRTPS_DEFAULT_PROFILES_FILE"]


@app.callback()
def _start_ros(
    large_images: Annotated[bool, typer.Option(help=f"Give the camera config/{PROFILE.name}.")] = False,
) -> None:
    start_ros()
    if large_images:
        with large_image_profile():
            _first_node.append(rclpy.create_node("profile"))
    settle()


@app.command()
def latency(
    seconds: Seconds = 20,
    tracker: Preset = DEFAULT_PRESET,
    height: Annotated[int | None, typer.Option(help="Only this one: 480, 720 or 1080.")] = None,
) -> None:
    """Frames answered, latency and memory at 30 Hz, beside a node that only echoes headers."""
    print(
        "| Image | Targets | Answered | TRACKING | Median ms | p99 ms | Above echo, ms | CPU ms a frame | RSS, MB |\n"
        + "|---" * 9
        + "|"
    )
    for size, counts in (((640, 480), (0, 1, 4)), ((1280, 720), (0, 1)), ((1920, 1080), (0, 1))):
        if height not in (None, size[1]):
            continue
        scene = Orbits(*size)
        for targets in counts:
            with Rig(next(_namespaces)) as rig:
                node, camera = start(rig, scene, targets, tracker)
                before = cpu_seconds(node)
                stamps = stream(camera, map(scene.message, range(round(30 * seconds))), 30)
                cpu, run = 1000 * (cpu_seconds(node) - before) / len(stamps), collect(rig, stamps)
                if not targets:
                    echo = run.latency()
                tracking, above = f"{run.share_tracking(targets):.1%}", f"{run.latency() - echo:.1f}"
                print(
                    f"| {size[0]}×{size[1]} | {targets or 'echo'} | {run.answered:.1%} | {tracking if targets else ''} "
                    f"| {run.latency():.1f} | {run.latency(99):.1f} | {above if targets else ''} "
                    f"| {cpu:.1f} | {megabytes(node):.0f} |",
                    flush=True,
                )


@app.command()
def overload(seconds: Seconds = 2, tracker: Preset = DEFAULT_PRESET, rate: float = 400, rounds: int = 10) -> None:
    """Far more frames than the node can track on a core of its own, by turns with and without a viewer."""
    scene, numbers, targets = Orbits(320, 240), itertools.count(), 4
    own, *others = sorted(os.sched_getaffinity(0))
    with Rig(next(_namespaces)) as rig:
        rig.run_node(prefix=("taskset", "--cpu-list", str(own)), tracker=tracker).wait_until_ready()
        for thread in psutil.Process().threads():
            os.sched_setaffinity(thread.id, others)
        camera = rig.camera()
        rig.warm_up(camera, scene.message(0))
        for target in range(targets):
            rig.init(scene.box(0, target))
        rig.step(camera, scene.message(0), targets=targets)

        def play(seconds: float) -> list[int]:
            """The squares move as fast as they would at 30 Hz."""
            frames = itertools.islice(numbers, round(rate * seconds))
            return stream(camera, (scene.message(int(number * 30 / rate)) for number in frames), rate)

        def measure(topics: dict[str, type]) -> tuple[float, ...]:
            seen: list[Any] = []
            readers = [rig.listener.create_subscription(topics[t], f"ssr_tracker/{t}", seen.append, 1) for t in topics]
            play(1)
            seen.clear()
            stamps = play(seconds)
            count, length, run = len(seen), (stamps[-1] - stamps[0]) / 1e9, collect(rig, stamps)
            for reader in readers:
                rig.listener.executor.create_task(rig.listener.destroy_subscription, reader)
            return len(stamps) / length, run.answered * len(stamps) / length, run.latency(), count / length

        watched = {"none": {}, "pictures": {t: k for t, k in VIEWS.items() if t != "states"}, "all": VIEWS}
        rows = np.median([[measure(topics) for topics in watched.values()] for _ in range(rounds)], 0)
        print("| Viewer | Sent, Hz | Answered, Hz | Median ms | Messages a second |\n" + "|---" * 5 + "|")
        for viewer, row in zip(watched, rows):
            print("| {} | {:.0f} | {:.0f} | {:.1f} | {:.0f} |".format(viewer, *row))


@app.command()
def footage(sequences: list[Path], tracker: Preset = DEFAULT_PRESET) -> None:
    """Folders with video.mp4 and groundtruth.txt, at 30 Hz. The camera does not wait for the target to start."""
    print(
        "| Sequence | Frames | Answered with a track | Dropped | Mean overlap | Median ms | RSS, MB |\n"
        + "|---" * 7
        + "|"
    )
    for folder in sequences:
        truth = np.loadtxt(folder / "groundtruth.txt", delimiter=",")
        messages = [image_message(Header(), frame.image) for frame in open_source(str(folder / "video.mp4")).frames()]
        with Rig(next(_namespaces)) as rig:
            node, camera = rig.run_node(tracker=tracker).wait_until_ready(), rig.camera()
            rig.init(truth[0], stamp=rig.warm_up(camera, messages[0]))
            run = collect(rig, stream(camera, messages, 30))
            scores = [overlap(to_box(a.tracks[0].box), box) for a, box in zip(run.answers, truth) if a and a.tracks]
            print(
                f"| {folder.name} | {len(messages)} | {len(scores)} | {rig.counts()['dropped']} "
                f"| {np.nanmean(scores):.2f} | {run.latency():.1f} | {megabytes(node):.0f} |"
            )


if __name__ == "__main__":
    app()
