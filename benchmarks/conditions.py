"""Accuracy under conditions that benchmark footage seldom has. SET is a folder that `ssr-tracking eval` reads.

python benchmarks/conditions.py events SET TRACKER...     the first 200 frames, with each of the events below
python benchmarks/conditions.py light SET TRACKER...      the same frames in poor light, or as it fades
python benchmarks/conditions.py backward SET TRACKER...   the last 400 frames, played backwards

A TRACKER is a preset, or opencv:csrt. The events are those of training/events.py, at seeded times and strengths.
"""

from __future__ import annotations

import argparse
import sys
import zlib
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import dropwhile, islice, product
from pathlib import Path

import cv2
import numpy as np

from ssr_tracking_ros import Box, Status
from ssr_tracking_ros.evaluation.contenders import OPENCV_PREFIX, OpenCvTracker, Preset
from ssr_tracking_ros.evaluation.datasets import find_sequences
from ssr_tracking_ros.evaluation.scores import Score, mean_score, score
from ssr_tracking_ros.evaluation.sequences import Sequence

sys.path.append(str(Path(__file__).parents[1] / "training"))
from events import altered
from footage import CLIP_FRAMES, Clip, Shot, Track

CHANGES, HIDING = ("nothing", "light", "lens"), ("occluder", "look away", "cut")
BACKWARD_FRAMES = 400
LIGHTS = {
    "as it is": ((1, 1, 1), 0, 0),
    "dim": ((0.3, 0.3, 0.3), 0, 0),
    "hazy": ((0.3, 0.3, 0.3), 160, 0),
    "tinted": ((0.45, 0.8, 1), 0, 0),
    "dusk": ((0.3, 0.3, 0.3), 0, 60),
    "fog": ((0.3, 0.3, 0.3), 160, 60),
}
"""What is left of blue, green and red; the level that takes the place of the rest; and the frames that this takes."""


class Decoded(Track):
    def images(self) -> np.ndarray:
        return self.cache


def labelled(sequence: Sequence) -> Iterator[Shot]:
    boxes = dict(zip(sequence.frames.tolist(), sequence.boxes))
    frames = (frame for frame in sequence.stream() if frame.number in boxes)
    return ((frame.image, boxes[frame.number], float(np.isfinite(boxes[frame.number][0]))) for frame in frames)


def follow(name: str, shots: Iterable[Shot]) -> Score:
    tracks, rows = (OpenCvTracker(name) if name.startswith(OPENCV_PREFIX) else Preset(name, name, {})).track_set(), []
    for number, (image, truth, visible) in enumerate(shots):
        answers = tracks.update(image, number / 30)
        if not number:
            tracks.start(Box(*truth.tolist()), "1")
        found = (*answers["1"].box, answers["1"].status is Status.TRACKING) if number else (*truth, True)
        rows.append((*found, *truth, visible))
    table = np.array(rows)
    return score(table[:, :4], table[:, 4] > 0, table[:, 5:9], table[:, 9])


def events(sequences: list[Sequence], trackers: list[str]) -> dict[tuple[str, str], list[Score]]:
    scores: dict[tuple[str, str], list[Score]] = {}
    for index, sequence in enumerate(sequences):
        images, boxes, visible = map(np.array, zip(*islice(labelled(sequence), CLIP_FRAMES)))
        track, elsewhere = Decoded(Path(), boxes, visible, images), next(sequences[index - 1].stream()).image
        for event in CHANGES + HIDING:
            clip = Clip(track, range(len(images)), zlib.crc32(f"{sequence.name} {event}".encode()))
            for name in trackers:
                result = follow(name, altered(clip, event, elsewhere))
                for row in (event, *["all that hide it"] * (event in HIDING)):
                    scores.setdefault((name, row), []).append(result)
    return scores


def light(sequences: list[Sequence], trackers: list[str]) -> dict[tuple[str, str], list[Score]]:
    def lit(shots: list[Shot], gains: tuple[float, ...], veil: float, frames: int) -> Iterator[Shot]:
        for number, (image, *labels) in enumerate(shots):
            left = np.power(gains, min(number / frames, 1) if frames else 1)
            yield cv2.transform(image, np.c_[np.diag(left), veil * (1 - left)]), *labels

    scores: dict[tuple[str, str], list[Score]] = {}
    for sequence in sequences:
        shots = list(islice(labelled(sequence), CLIP_FRAMES))
        for name, row in product(trackers, LIGHTS):
            scores.setdefault((name, row), []).append(follow(name, lit(shots, *LIGHTS[row])))
    return scores


def backward(sequences: list[Sequence], trackers: list[str]) -> dict[tuple[str, str], list[Score]]:
    def is_poor_start(shot: Shot) -> bool:
        image, box, visible = shot
        return not visible or box[2:].min() < 8 or Box(*box).share_in_view(image.shape) < 0.9

    scores: dict[tuple[str, str], list[Score]] = {(name, "backward"): [] for name in trackers}
    for sequence in sequences:
        shots = list(dropwhile(is_poor_start, reversed(deque(labelled(sequence), BACKWARD_FRAMES))))
        for name in trackers:
            scores[name, "backward"].append(follow(name, shots))
    return scores


def main() -> None:
    commands = {command.__name__: command for command in (events, light, backward)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("command", choices=commands)
    parser.add_argument("set", type=Path)
    parser.add_argument("trackers", nargs="+")
    arguments = parser.parse_args()
    scores = commands[arguments.command](find_sequences(arguments.set), arguments.trackers)
    for (name, row), each in sorted(scores.items()):
        mean = mean_score(each)
        figures = (f"{key} {getattr(mean, key):.3f}" for key in ("auc", "held", "wrong_lock", "false_lock", "regained"))
        print(f"{name:13}{row:18}", *figures, sep="  ")


if __name__ == "__main__":
    main()
