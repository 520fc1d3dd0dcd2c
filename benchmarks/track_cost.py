"""What `ssr-tracking track` costs beyond decoding and tracking, in time and in memory.

    python benchmarks/track_cost.py time      the command to CSV, against a bare loop over the same video
    python benchmarks/track_cost.py memory    peak memory with every output, at one and ten times the length
    python benchmarks/track_cost.py both      the same, tracking both ways between the first frame and the last

Each figure is of whole processes, start-up included. The footage is the built-in scene, played to and fro.
"""

from __future__ import annotations

import argparse
import os
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from ssr_tracking_ros.media.scene import FRAMES, Scene
from ssr_tracking_ros.media.video_writer import VideoWriter

BOX = ",".join(f"{value:g}" for value in Scene().box(0))
BARE_LOOP = f"""
import sys, cv2
from ssr_tracking_ros import create_tracker
video, tracker = cv2.VideoCapture(sys.argv[1]), create_tracker()
tracker.initialize(video.read()[1], ({BOX}))
while (image := video.read()[1]) is not None:
    tracker.update(image)
"""


class Cost(NamedTuple):
    wall: float
    cpu: float
    megabytes: float


def measure(*arguments: object) -> Cost:
    started = time.perf_counter()
    process = subprocess.Popen([sys.executable, *map(str, arguments)], stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"failed: {arguments}")
    return Cost(time.perf_counter() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def track(source: Path, *outputs: Path, options: tuple[str, ...] = ()) -> Cost:
    files = (f"--output={path}" for path in outputs)
    return measure("-m", "ssr_tracking_ros.cli", "track", source, "--box", BOX, "--force", *files, *options)


def scene_frame(number: int) -> int:
    return FRAMES - 1 - abs(number % (2 * FRAMES - 2) - FRAMES + 1)


def footage(folder: Path, frames: int) -> Path:
    path, scene = folder / f"{frames}.mp4", Scene()
    with closing(VideoWriter(path, scene.rate)) as video:
        for number in range(frames):
            video.write(scene.image(scene_frame(number)))
    return path


def time_cost(folder: Path, frames: int, rounds: int) -> None:
    video = footage(folder, frames)
    pairs = [(measure("-c", BARE_LOOP, video), track(video, folder / "run.csv")) for _ in range(rounds)]
    for clock in ("wall", "cpu"):
        bare, command = (min(getattr(cost, clock) for cost in side) for side in zip(*pairs))
        print(f"{frames} frames, {clock}: bare loop {bare:.2f} s, track {command:.2f} s, ratio {command / bare:.2f}")


def memory_cost(folder: Path, frames: int) -> None:
    peaks: dict[str, list[float]] = {"video to csv, mp4, png and mcap": [], "mcap to csv": []}
    for length in (frames, 10 * frames):
        outputs = [folder / f"run.{suffix}" for suffix in ("csv", "mp4", "png", "mcap")]
        from_video = track(footage(folder, length), *outputs)
        from_bag = track(outputs[-1], outputs[0], options=("--topic", "/ssr_tracker/debug/image"))
        for figures, cost in zip(peaks.values(), (from_video, from_bag)):
            figures.append(cost.megabytes)
    for name, (short, long) in peaks.items():
        print(f"{name}: {short:.0f} MB at {frames} frames, {long:.0f} MB at {10 * frames}, ratio {long / short:.2f}")


def both_ways_cost(folder: Path, frames: int) -> None:
    peaks, keyframes = [], folder / "keyframes.csv"
    for length in (frames, 10 * frames):
        last = ",".join(map(str, Scene().box(scene_frame(length - 1))))
        keyframes.write_text(f"frame,x,y,width,height\n{length - 1},{last}\n")
        outputs = [folder / f"run.{suffix}" for suffix in ("csv", "txt", "json")]
        peaks.append(track(footage(folder, length), *outputs, options=("--keyframes", str(keyframes))).megabytes)
    print(f"{peaks[0]:.0f} MB at {frames} frames, {peaks[1]:.0f} MB at {10 * frames}, ratio {peaks[1] / peaks[0]:.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("what", choices=("time", "memory", "both"))
    parser.add_argument("--frames", type=int, default=540)
    parser.add_argument("--rounds", type=int, default=5, help="of `time`; the fastest of each side counts")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        track(footage(folder, 2), folder / "run.csv")  # so that the libraries are in the page cache
        if arguments.what == "time":
            time_cost(folder, arguments.frames, arguments.rounds)
        else:
            (memory_cost if arguments.what == "memory" else both_ways_cost)(folder, arguments.frames)


if __name__ == "__main__":
    main()
