"""What the trackers cost, on one core.

python benchmarks/engine_cost.py presets FOLDER   time and memory of each preset, on a folder of labelled sequences;
                                                  against CSRT, if OpenCV has it. Names after it choose presets
python benchmarks/engine_cost.py stages FOLDER    where the default's time goes, and each stage's floor
python benchmarks/engine_cost.py size             the default's time per frame, by image and target size
python benchmarks/engine_cost.py memory           its memory over 10,000 frames and 500 initialisations
"""

from __future__ import annotations

import argparse
import multiprocessing
import os
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import cv2
import numpy as np
import psutil
from engine_stages import stages

from ssr_tracking_ros import Status, create_tracker
from ssr_tracking_ros.engine.presets import PRESET_NAMES
from ssr_tracking_ros.media.scene import Scene

FRAMES = 60
CSRT = "opencv:csrt"


def megabytes() -> float:
    return psutil.Process().memory_info().rss / 1e6


def preset_cost(preset: str, folder: Path) -> tuple[float, float, float]:
    """Mean CPU milliseconds for a frame, median for an initialisation, and resident megabytes."""
    tracker, frames, starts = cv2.TrackerCSRT_create() if preset == CSRT else create_tracker(preset), [], []
    start = tracker.init if preset == CSRT else tracker.initialize
    for sequence in sorted(folder.iterdir()):
        video = cv2.VideoCapture(str(sequence / "video.mp4"))
        box = np.loadtxt(sequence / "groundtruth.txt", delimiter=",")[0].round().astype(int).tolist()
        image, begun = video.read()[1], time.thread_time()
        start(image, box)
        starts.append(time.thread_time() - begun)
        for _ in range(FRAMES):
            image, begun = video.read()[1], time.thread_time()
            tracker.update(image)
            frames.append(time.thread_time() - begun)
    return 1e3 * float(np.mean(frames)), 1e3 * float(np.median(starts)), megabytes()


def presets(folder: Path, names: list[str]) -> None:
    peer = None
    for preset in [CSRT] * hasattr(cv2, "TrackerCSRT_create") + (names or list(PRESET_NAMES)):
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            frame, start, memory = process.submit(preset_cost, preset, folder).result()
        peer = frame if preset == CSRT else peer
        ratio = f"{peer / frame:6.1f} times CSRT's rate" if peer else ""
        print(f"{preset:12}{frame:6.1f} ms a frame{start:6.0f} ms to initialise{memory:6.0f} MB{ratio}", flush=True)


def size() -> None:
    scene, tracker, first = Scene(), create_tracker(), None
    for columns, rows in ((640, 480), (1920, 1080), (3840, 2160)):
        seconds = []
        for i in range(FRAMES):
            original = scene.image(i)
            image, zoom = cv2.resize(original, (columns, rows)), np.divide((columns, rows), original.shape[1::-1])
            if i == 0:
                tracker.initialize(image, scene.box(0) * np.tile(zoom, 2))
                continue
            begun = time.thread_time()
            if tracker.update(image).status is Status.TRACKING:
                seconds.append(time.thread_time() - begun)
        first = first or np.mean(seconds)
        print(
            f"{columns}x{rows}: {1e3 * np.mean(seconds):.2f} ms a frame, {np.mean(seconds) / first:.2f} times the first"
        )


def memory() -> None:
    scene, tracker, readings = Scene(), create_tracker(), []
    images = [scene.image(i) for i in range(15)]
    images += [images[0][::-1].copy()] * 5  # the target is gone, so the search runs too
    for start in range(500):
        tracker.initialize(images[0], scene.box(0).scaled(0.7 + start % 7 / 10))
        for image in images:
            tracker.update(image)
        readings.append(megabytes())
    print(f"{readings[49]:.0f} MB after 1,000 frames, {readings[-1]:.0f} MB after 10,000")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    commands = parser.add_subparsers(required=True)
    for command in (presets, stages, size, memory):
        commands.add_parser(command.__name__).set_defaults(command=command)
    for name in ("presets", "stages"):
        commands.choices[name].add_argument("folder", type=Path)
    commands.choices["presets"].add_argument("names", nargs="*")
    arguments = vars(parser.parse_args())
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    arguments.pop("command")(**arguments)


if __name__ == "__main__":
    main()
