"""Fit the weights that choose a click's box, and validate them on whole sequences that are left out.

    python training/fit_clicks.py SUITE...

Each sequence is a folder with video.mp4, and groundtruth.txt or tracks.csv. Clicks fall at random in the inner part of
a target's mask, where there is a `masks` folder, and otherwise near the middle of its box.
"""

from __future__ import annotations

import argparse
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import scipy.optimize
import scipy.special
from rounds import FOLDS, fold_of

from ssr_tracking_ros.engine.click import BY_COLOUR, Outliner, consensus
from ssr_tracking_ros.engine.geometry import Box, Point, overlap
from ssr_tracking_ros.engine.segmenter.click import outliner
from ssr_tracking_ros.engine.segmenter.network import SegmenterSettings, load_network

FRAMES, PEOPLE, RIDGE = (3, 18, 33), 4, 2.0


@dataclass(frozen=True)
class Trial:
    sequence: Path
    truth: Box
    boxes: np.ndarray
    cues: np.ndarray


def clicks(folder: Path, random: np.random.Generator) -> Iterator[tuple[np.ndarray, Point, Box]]:
    video = cv2.VideoCapture(str(folder / "video.mp4"))
    for frame in range(max(FRAMES) + 1):
        if not video.grab() or frame not in FRAMES:
            continue
        image = video.retrieve()[1]
        for box in (Box(*row).clipped(image.shape) for row in _targets(folder, frame, random)):
            if not box.area > 0:
                continue
            x, y = box.centre + random.normal(0, 0.1, 2).clip(-0.25, 0.25) * box.size
            if (folder / "masks").is_dir():
                mask = cv2.imread(str(sorted((folder / "masks").iterdir())[frame]), cv2.IMREAD_GRAYSCALE)
                depth = cv2.distanceTransform(np.pad(mask, 1), cv2.DIST_L2, 5)
                y, x = random.choice(np.argwhere(depth >= depth.max() / 2)) - 0.5
            yield image, (x, y), box


def _targets(folder: Path, frame: int, random: np.random.Generator) -> np.ndarray:
    if not (folder / "tracks.csv").exists():
        return np.loadtxt(folder / "groundtruth.txt", delimiter=",")[frame : frame + 1]
    rows = np.genfromtxt(folder / "tracks.csv", delimiter=",", skip_header=1)
    return random.permutation(rows[(rows[:, 0] == frame) & ~(rows[:, 6] < 0.7)])[:PEOPLE, 2:6]


def fit(trials: Sequence[Trial]) -> np.ndarray:
    """Weights whose softmax falls on candidates that overlap the truth well."""
    spread = np.vstack([trial.cues for trial in trials]).std(0) + 1e-9
    rewards = [3 * np.log(overlap(trial.boxes, trial.truth) + 0.05) for trial in trials]

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        value, slope = RIDGE * weights @ weights, 2 * RIDGE * weights
        for trial, reward in zip(trials, rewards):
            odds = trial.cues @ (weights / spread)
            value += np.logaddexp.reduce(odds) - np.logaddexp.reduce(odds + reward)
            slope += (scipy.special.softmax(odds) - scipy.special.softmax(odds + reward)) @ trial.cues / spread
        return value, slope

    return scipy.optimize.minimize(loss, np.zeros(len(spread)), jac=True, method="L-BFGS-B").x / spread


def left_out_overlaps(trials: Sequence[Trial]) -> np.ndarray:
    folds = [fold_of(trial.sequence.name) for trial in trials]
    weights = [fit([trial for trial, own in zip(trials, folds) if own != fold]) for fold in range(FOLDS)]
    return np.array([consensus(t.boxes, t.cues @ weights[fold]).overlap(t.truth) for t, fold in zip(trials, folds)])


def gather(outliners: Sequence[Outliner], suites: Sequence[Path]) -> list[list[Trial]]:
    random, trials = np.random.default_rng(1), [[] for _ in outliners]
    for folder in (folder for suite in suites for folder in sorted(suite.iterdir())):
        for image, point, truth in clicks(folder, random):
            for each, own in zip(outliners, trials):
                boxes, cues = each.candidates(image, point)
                own.append(Trial(folder, truth, boxes, np.column_stack([cues[name] for name in each.weights])))
    return trials


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("suites", type=Path, nargs="+")
    suites = parser.parse_args().suites
    outliners = {"engine/click.py": BY_COLOUR, "engine/segmenter/click.py": outliner(load_network(SegmenterSettings()))}
    for (file, each), trials in zip(outliners.items(), gather(list(outliners.values()), suites)):
        print(file, json.dumps(dict(zip(each.weights, fit(trials).round(3).tolist()))))
        overlaps = left_out_overlaps(trials)
        for suite in suites:
            own = overlaps[[trial.sequence.parent == suite for trial in trials]]
            print(f"  {suite.name}: left-out box IoU {own.mean():.2f} over {len(own)} clicks")


if __name__ == "__main__":
    main()
