"""Where the default's time goes. `engine_cost.py stages` runs this.

A stage's floor is the longer of two times: its vector operations at the rate of a matrix product that stays in the
first cache, and the bytes that it must fetch or leave behind at the rate of a copy that does not stay in the second.
Operations are counted for each float, from the kernels' inner loops, with a multiply-add as one.
"""

from __future__ import annotations

import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from ssr_tracking_ros import create_tracker
from ssr_tracking_ros.engine.features.foreground import Foreground
from ssr_tracking_ros.engine.filters.correlation import CorrelationFilter
from ssr_tracking_ros.engine.filters.mixture import SampleMixture
from ssr_tracking_ros.engine.filters.model import Model
from ssr_tracking_ros.engine.filters.scale import ScaleFilter
from ssr_tracking_ros.engine.kernels.arrays import matrix_product
from ssr_tracking_ros.engine.scene import TUNING, Scene
from ssr_tracking_ros.engine.track.outline import Outline
from ssr_tracking_ros.engine.track.views import Gallery, View

FRAMES = 100
REST = "Decisions, in Python"
Work = tuple[float, float]
"""Operations and bytes."""


def resampling(pixels: float, channels: int) -> float:
    return pixels * (26 + 19 * channels)


def hog(pixels: float, channels: int, cell: int) -> float:
    return pixels * (8 * channels + 24 + 450 / cell**2)


def sample(result: Any, filter: Any, frame: Any, *_: Any) -> Work:
    pixels, channels = filter._sampler.side**2, 3 if frame.colour else 1
    products = sum(maps.size * (2 * maps.shape[-1] + 20) for maps in result.maps)
    features = resampling(pixels, channels) + hog(pixels, channels, 6) + pixels * (2 * channels + 3)
    return features + products + 4 * result.spectrum.size, 3 * pixels + 2 * result.spectrum.nbytes


def scale_fit(result: Any, *_: Any) -> Work:
    features = result[1][0]
    pixels = features.size / 31 * 16
    return resampling(pixels, 1) + hog(pixels, 1, 4) + features.size * (len(features) + 3), 2 * features.nbytes


def scale_learning(_: Any, sizer: Any, sample: Any, *__: Any) -> Work:
    return sample[0].size * (len(sample[0]) + 4), 2 * sample[0].nbytes


def mixture(memory: Any, passes: float, operations: float) -> Work:
    held = np.count_nonzero(memory.weights) * memory.samples[0].size * passes
    return held * operations, held * memory.samples[0].itemsize


def glimpse() -> float:
    return resampling(40**2, 3) + 32 * 40**2


def transform() -> float:
    return 1.1 * TUNING.thumbnail_pixels**1.5


STAGES: dict[str, list[tuple[Any, str, Callable[..., Work]]]] = {
    "Filter samples: patch to score": [(CorrelationFilter, "_sample", sample)],
    "Scale and rotation filters": [(ScaleFilter, "fit", scale_fit), (ScaleFilter, "learn", scale_learning)],
    "Sample memory": [(SampleMixture, "add", lambda _, memory, *__: mixture(memory, 1, 2))],
    "Solver": [(Model, "solve", lambda _, model, steps: mixture(model.memory, steps + 1, 6))],
    "Camera motion and light": [
        (Scene, "__init__", lambda *_: (resampling(TUNING.thumbnail_pixels, 3) + transform(), 144 * 1920)),
        (Scene, "since", lambda *_: (transform(), 8 * TUNING.thumbnail_pixels)),
    ],
    "Shapes and palettes": [
        (View, "of", lambda *_: (resampling(32**2, 3) + hog(32**2, 3, 4) + 30 * 32**2 + glimpse(), 0)),
        (Gallery, "likeness", lambda _, own, shape: (len(own._vectors) * shape.size, len(own._vectors) * shape.nbytes)),
        (Gallery, "add", lambda _, own, shape: (len(own._vectors) * shape.size, len(own._vectors) * shape.nbytes)),
    ],
    "Foreground and outline": [
        (Foreground, "share_map", lambda result, *_: (resampling(result.size, 3), 0)),
        (Foreground, "contrast", lambda *_: (3 * 40**2, 0)),
        (Foreground, "learn", lambda _, model, *__: (8 * model.chances.size + 3 * 40**2, 4 * model.chances.nbytes)),
        (Outline, "follow", lambda *_: (glimpse() + 50 * 40**2 + 100 * 22**2, 0)),
    ],
}


def rates() -> np.ndarray:
    """Operations and bytes a second."""
    a, b, source = np.ones((48, 48), np.float32), np.ones((48, 96), np.float32), np.ones(1 << 20, np.float32)
    copy, seconds = source.copy(), []
    for job, repeats in ((lambda: matrix_product(a, b), 20000), (lambda: np.copyto(copy, source), 300)):
        begun = time.thread_time()
        for _ in range(repeats):
            job()
        seconds.append((time.thread_time() - begun) / repeats)
    return np.array([len(a) * b.size, 2 * source.nbytes]) / seconds


def stages(folder: Path) -> None:
    calls: list[tuple[str, float, Callable[..., Work], Any, tuple]] = []

    def timed(stage: str, function: Callable[..., Any], work: Callable[..., Work]) -> Callable[..., Any]:
        def call(*arguments: Any, **options: Any) -> Any:
            begun = time.thread_time()
            result = function(*arguments, **options)
            calls.append((stage, time.thread_time() - begun, work, result, arguments))
            return result

        return call

    for stage, parts in STAGES.items():
        for owner, name, work in parts:
            setattr(owner, name, timed(stage, getattr(owner, name), work))
    tracker, frames, speeds = create_tracker(), [], rates()
    spent, floors = defaultdict(float), defaultdict(float)
    for sequence in sorted(folder.iterdir()):
        video = cv2.VideoCapture(str(sequence / "video.mp4"), cv2.CAP_FFMPEG, [cv2.CAP_PROP_N_THREADS, 1])
        tracker.initialize(video.read()[1], np.loadtxt(sequence / "groundtruth.txt", delimiter=",")[0])
        for _ in range(FRAMES - 1):
            if (image := video.read()[1]) is None:
                break
            calls.clear()
            begun = time.thread_time()
            tracker.update(image)
            frames.append(time.thread_time() - begun)
            for stage, seconds, work, result, arguments in calls:
                spent[stage] += seconds
                floors[stage] += max(work(result, *arguments) / speeds)
    spent[REST] = sum(frames) - sum(spent.values())
    print(f"{speeds[0] / 1e9:.0f} G operations and {speeds[1] / 1e9:.0f} GB a second. Microseconds a frame:")
    for stage, seconds in sorted(spent.items(), key=lambda item: -item[1]):
        floor = f"floor {1e6 * floors[stage] / len(frames):4.0f}" if stage in floors else ""
        print(f"{stage:34}{1e6 * seconds / len(frames):5.0f}{seconds / sum(frames):5.0%}  {floor}")
    print(
        f"{'Whole frame':34}{1e6 * np.mean(frames):5.0f}, and {1e6 * np.percentile(frames, 99):.0f} at the 99th centile"
    )
