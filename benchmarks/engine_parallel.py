"""What a GPU and several cores give. FOLDER holds labelled sequences; decoding is not timed.

python benchmarks/engine_parallel.py gpu FOLDER [PRESET...]       speed on cuda and on cpu, and how the boxes agree
python benchmarks/engine_parallel.py targets FOLDER [PRESET...]   1 to 16 targets in a mosaic, on a GPU if there is one
python benchmarks/engine_parallel.py cores FOLDER [PRESET...]     16 targets on two cores, against two processes of 8
python benchmarks/engine_parallel.py many FOLDER [PRESET...]      32 targets against 4, on one core
"""

from __future__ import annotations

import argparse
import multiprocessing
import os
import time
from collections.abc import Iterator, Sequence
from itertools import cycle, islice
from multiprocessing.synchronize import Barrier
from pathlib import Path

import cv2
import numpy as np

from ssr_tracking_ros import Status, Tracker, create_tracker, update_all
from ssr_tracking_ros.engine.features.cnn import CnnSettings
from ssr_tracking_ros.engine.geometry import overlap
from ssr_tracking_ros.engine.presets import DEFAULT_PRESET, PRESET_NAMES, preset_settings

FRAMES = 70
ROUNDS = 3
TILE = 480, 270
DEEP = [name for name in PRESET_NAMES if isinstance(preset_settings(name), CnnSettings)]
Clip = tuple[list[np.ndarray], np.ndarray]


def clips(folder: Path) -> Iterator[Clip]:
    """The first frames of each sequence, and its first box, round and round."""
    for sequence in cycle(sorted(folder.iterdir())):
        video = cv2.VideoCapture(str(sequence / "video.mp4"))
        yield [video.read()[1] for _ in range(FRAMES)], np.loadtxt(sequence / "groundtruth.txt", delimiter=",")[0]


def follow(tracker: Tracker, footage: Sequence[Clip]) -> tuple[np.ndarray, float]:
    """Every box, and frames a second."""
    boxes, seconds = [], 0.0
    for images, box in footage:
        tracker.initialize(images[0], box)
        begun = time.perf_counter()
        boxes += [tracker.update(image).box for image in images[1:]]
        seconds += time.perf_counter() - begun
    return np.array(boxes), len(boxes) / seconds


def gpu(folder: Path, presets: Sequence[str]) -> None:
    footage = list(islice(clips(folder), min(16, len(list(folder.iterdir())))))
    for preset in presets or DEEP:
        (on_card, fast), (again, _), (on_host, slow) = (
            follow(create_tracker(preset, device=device), footage) for device in ("cuda", "cuda", "cpu")
        )
        agreement = overlap(on_card, on_host)
        print(
            f"{preset:11} cuda {fast:4.0f} fps, cpu {slow:4.0f} fps, {fast / slow:4.1f} times; overlap of their boxes: "
            f"median {np.median(agreement):.3f}, mean {agreement.mean():.3f}; "
            f"a second cuda run is {'identical' if np.array_equal(on_card, again) else 'DIFFERENT'}",
            flush=True,
        )


def mosaic(folder: Path, count: int = 16) -> tuple[list[np.ndarray], list[np.ndarray]]:
    """Frames 1920 wide that show so many sequences at once, and each one's first box."""
    tiles, boxes = [], []
    for i, (images, box) in enumerate(islice(clips(folder), count)):
        tiles.append([cv2.resize(image, TILE, interpolation=cv2.INTER_AREA) for image in images])
        zoom = np.divide(TILE, images[0].shape[1::-1])
        boxes.append(box * np.tile(zoom, 2) + (i % 4 * TILE[0], i // 4 * TILE[1], 0, 0))
    return [np.vstack([np.hstack(views[row : row + 4]) for row in range(0, count, 4)]) for views in zip(*tiles)], boxes


def targets(folder: Path, presets: Sequence[str]) -> None:
    images, boxes = mosaic(folder)

    def in_turn(trackers: Sequence[Tracker], image: np.ndarray) -> list:
        return [tracker.update(image) for tracker in trackers]

    for preset in presets or [DEFAULT_PRESET]:
        device = {"device": "auto"} if preset in DEEP else {}
        for count in (1, 4, 16):
            trackers, rates = [create_tracker(preset, **device) for _ in range(count)], []
            for update in (in_turn, update_all):
                for tracker, box in zip(trackers, boxes):
                    tracker.initialize(images[0], box)
                begun = time.perf_counter()
                results = [result for image in images[1:] for result in update(trackers, image)]
                rates.append((len(images) - 1) / (time.perf_counter() - begun))
            held = np.mean([result.status is Status.TRACKING for result in results])
            print(
                f"{preset:11}{count:3} targets: in turn {rates[0]:5.1f} fps, update_all {rates[1]:5.1f} fps, "
                f"{rates[1] / rates[0]:.2f} times; {held:.0%} TRACKING",
                flush=True,
            )


def started(preset: str, image: np.ndarray, boxes: Sequence[np.ndarray]) -> list[Tracker]:
    trackers = [create_tracker(preset) for _ in boxes]
    for tracker, box in zip(trackers, boxes):
        tracker.initialize(image, box)
    return trackers


def in_processes(preset: str, images: Sequence[np.ndarray], shares: Sequence[tuple[set[int], list]]) -> float:
    """Seconds until all have finished, of processes that each follow their boxes on their cores."""

    def work(cores: set[int], boxes: list, barrier: Barrier) -> None:
        os.sched_setaffinity(0, cores)
        trackers = started(preset, images[0], boxes)
        barrier.wait()
        for image in images[1:]:
            update_all(trackers, image)
        barrier.wait()

    context = multiprocessing.get_context("fork")  # they share the frames
    barrier = context.Barrier(len(shares) + 1, timeout=600)
    processes = [context.Process(target=work, args=(*share, barrier)) for share in shares]
    for process in processes:
        process.start()
    barrier.wait()
    begun = time.perf_counter()
    barrier.wait()
    seconds = time.perf_counter() - begun
    for process in processes:
        process.join()
    return seconds


def cores(folder: Path, presets: Sequence[str]) -> None:
    (images, boxes), (a, b) = mosaic(folder), sorted(os.sched_getaffinity(0))[:2]
    layouts = [({a}, boxes)], [({a, b}, boxes)], [({a}, boxes[::2]), ({b}, boxes[1::2])]
    for preset in presets or [DEFAULT_PRESET]:
        rounds = np.array([[in_processes(preset, images, shares) for shares in layouts] for _ in range(4 * ROUNDS)])
        (one, two, apart), ratios = (len(images) - 1) / rounds.mean(0), rounds[:, 2] / rounds[:, 1]
        print(
            f"{preset}, 16 targets: one core {one:.1f} fps, two cores {two:.1f} fps, two processes {apart:.1f} fps\n"
            f"two cores are {two / one:.2f} times one, and {two / apart:.2f} of two processes; "
            f"single rounds gave {ratios.min():.2f} to {ratios.max():.2f}"
        )


def many(folder: Path, presets: Sequence[str]) -> None:
    """The time for 4 is the mean over the eight fours of the same 32."""
    images, boxes = mosaic(folder, 32)
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})

    def milliseconds(preset: str, some: Sequence[np.ndarray]) -> float:
        trackers = started(preset, images[0], some)
        begun = time.process_time()
        for image in images[1:]:
            update_all(trackers, image)
        return 1e3 * (time.process_time() - begun) / (len(images) - 1)

    for preset in presets or [DEFAULT_PRESET]:
        groups = [boxes, *(boxes[first : first + 4] for first in range(0, 32, 4))]
        whole, *fours = np.mean([[milliseconds(preset, some) for some in groups] for _ in range(ROUNDS)], 0)
        four = np.mean(fours)
        print(f"{preset}: 4 targets {four:.2f} ms a frame, 32 targets {whole:.2f} ms, {whole / four:.2f} times")


def main() -> None:
    commands = {command.__name__: command for command in (gpu, targets, cores, many)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("command", choices=commands)
    parser.add_argument("folder", type=Path)
    parser.add_argument("presets", nargs="*")
    arguments = parser.parse_args()
    commands[arguments.command](arguments.folder, arguments.presets)


if __name__ == "__main__":
    main()
