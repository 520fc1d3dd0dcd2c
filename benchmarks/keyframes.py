"""What tracking both ways gains over tracking forward, from the same keyframes.

    python benchmarks/keyframes.py SET [SET ...]

Each SET is a folder that `ssr-tracking eval` reads. The true box of every hundredth frame is a keyframe, if the target
is there. The frames after the last one, which only the forward pass reaches, are scored too.
"""

from __future__ import annotations

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from ssr_tracking_ros import Box, Status, load_preset
from ssr_tracking_ros.engine.geometry import overlap
from ssr_tracking_ros.engine.method import Recipe
from ssr_tracking_ros.engine.presets import DEFAULT_PRESET
from ssr_tracking_ros.evaluation.datasets import find_sequences
from ssr_tracking_ros.evaluation.labelling.both_ways import both_ways
from ssr_tracking_ros.evaluation.labelling.forward import ForwardPass, Step
from ssr_tracking_ros.evaluation.labelling.keyframes import Keyframe
from ssr_tracking_ros.evaluation.labelling.review import Review
from ssr_tracking_ros.evaluation.recordings import is_trackable
from ssr_tracking_ros.evaluation.scores import RULES, score
from ssr_tracking_ros.evaluation.sequences import Sequence


def measure(sequence: Sequence, recipe: Recipe, every: int) -> list[float]:
    """AUC forward and both ways; then how many frames there are, are listed, are wrong, and are both."""
    shape, labels = next(sequence.stream()).image.shape, zip(sequence.frames[::every].tolist(), sequence.boxes[::every])
    keyframes = {"1": {frame: Keyframe(Box(*box.tolist())) for frame, box in labels if is_trackable(box, shape)}}
    forward, both, review = {}, {}, Review()

    def row(step: Step) -> list[float]:
        return [*step.results["1"].box, step.results["1"].status is Status.TRACKING]

    def noted() -> Iterator[Step]:
        for step in ForwardPass(recipe, keyframes).steps(sequence.stream()):
            forward[step.frame.number] = row(step)
            yield step

    for step in both_ways(noted(), sequence.stream(), keyframes, recipe, lambda: None):
        both[step.frame.number] = row(step)
        review.add(step)
    tables = [np.array([rows[frame] for frame in sequence.frames]) for rows in (forward, both)]
    aucs = [score(table[:, :4], table[:, 4] > 0, sequence.boxes).auc for table in tables]
    listed = np.isin(sequence.frames, [n for each in review.stretches for n in range(each.first, each.last + 1)])
    is_off = ~(overlap(tables[1][:, :4], sequence.boxes) >= RULES.held)
    wrong = is_off & (np.isfinite(sequence.boxes[:, 0]) | (tables[1][:, 4] > 0))
    return [*aucs, len(listed), listed.sum(), wrong.sum(), (wrong & listed).sum()]


def report(name: str, rows: list[list[float]]) -> None:
    (forward, both), (frames, listed, wrong, caught) = np.mean(rows, 0)[:2], np.sum(rows, 0)[2:]
    print(
        f"{name:20}forward {forward:.3f}  both ways {both:.3f}  gain {both - forward:+.3f}  "
        f"to look at: {listed / frames:.0%} of the frames, with {caught:.0f} of the {wrong:.0f} wrong ones",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sets", nargs="+", type=Path)
    parser.add_argument("--tracker", default=DEFAULT_PRESET)
    parser.add_argument("--every", type=int, default=100)
    arguments = parser.parse_args()
    recipe, rows = load_preset(arguments.tracker), []
    for folder in arguments.sets:
        sequences = find_sequences(folder)
        for sequence in sequences:
            rows.append(measure(sequence, recipe, arguments.every))
            report(sequence.name, rows[-1:])
        report(f"all of {folder.name}", rows[-len(sequences) :])
    report("all", rows)


if __name__ == "__main__":
    main()
