"""Fit what `ssr-segment` makes of a mask, and validate it on whole sequences that are left out.

    python training/fit_verdict.py WORK_FOLDER SUITE... [--rounds 3]

The rounds and the folder are as for fit_evidence.py, which must come first: the filter's odds are one of the cues.
"""

from __future__ import annotations

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice

import numpy as np
from footage import Shot, Track, clips, read_tracks
from recording import HIDDEN, IN_VIEW, label
from regression import Choices, fit
from rounds import FOLDS, Run, fold_of, parse, played, save, weights_of

from ssr_tracking_ros import BoxError
from ssr_tracking_ros.engine.cycle import advance
from ssr_tracking_ros.engine.frame import ImageView
from ssr_tracking_ros.engine.geometry import Box, overlap
from ssr_tracking_ros.engine.masks.segments import Crop, Segmenter
from ssr_tracking_ros.engine.masks.tuning import CROP
from ssr_tracking_ros.engine.masks.verdict import CUES, FITTED, QUESTIONS, sums
from ssr_tracking_ros.engine.presets import load_preset
from ssr_tracking_ros.engine.segmenter.network import SegmenterSettings, load_network
from ssr_tracking_ros.engine.target import Target
from ssr_tracking_ros.engine.track.evidence import Additive

FRAMES = 130
"""Of each clip. Masks are slow, and more clips teach more than longer ones."""
PENALTY = 6.0
"""Times that of the evidence model, which has far more rows."""
FALLING = {
    "mask": ("hidden", "shrinking", "deforming", "elsewhere", "doubt"),
    "filter": ("hidden", "shrinking", "deforming", "elsewhere", "doubt", "outside"),
    "better": ("hidden", "shrinking", "deforming", "agreement", "filter", "filter record"),
}
"""These curves only fall, and the rest only rise."""
UNUSED = {
    "mask": ("first fit",),
    "filter": ("first fit",),
    "better": ("likeness", "recent likeness", "colours", "elsewhere"),
}
PARTS = 0.1
"""The share of clips in which only a part of the target is boxed, since a box need not be an object."""


@dataclass(frozen=True)
class Masks:
    """A row for each."""

    cues: np.ndarray
    labels: np.ndarray
    overlaps: np.ndarray
    """These two have a column for the mask's box and one for the filter's."""
    visible: np.ndarray


def usual_looks(tracks: Sequence[Track]) -> list[float]:
    """The mean of `Segment.looks` over a few views of one target of each sequence."""
    segmenter, looks = Segmenter(load_network(SegmenterSettings())), []
    for clip in (clip for track in {track.folder: track for track in tracks}.values() for clip in clips(track, 3, 0)):
        image, truth, _ = next(clip.shots())
        frame, box = ImageView(image, image.shape[:2], True), Box(*truth)
        if segment := segmenter.prompt(Crop.around(frame, box, CROP.sides), box, afresh=True):
            looks.append(segment.looks)
    return np.mean(looks, 0, float).round(3).tolist()


def record(shots: Iterator[Shot]) -> Masks | None:
    first = next(shots)
    random = np.random.default_rng(zlib.crc32(first[1].tobytes()))
    if random.random() < PARTS and first[1][2:].min() > 30:
        shots = _parts(chain([first], shots), random)
        first = next(shots)
    image, box, _ = first
    try:
        target, rows, truths = Target(load_preset("ssr-segment"), image, box), [], []
    except BoxError:
        return None
    method, take = target._method, target._method._take

    def watched(run, segment, verdict):
        (truth, visible), boxes = truths[-1 - run.age], (verdict.box, run.subject.box)
        if np.isfinite(visible):
            rows.append((verdict.cues, [label(one, truth, visible) for one in boxes], overlap(boxes, truth), visible))
        take(run, segment, verdict)

    method._take = watched
    for image, *truth in islice(shots, FRAMES):
        (outcome,) = advance([target], image)
        if isinstance(outcome, Exception):
            raise outcome
        truths.append(truth)
    return Masks(*(np.nan_to_num(np.array(column, float)) for column in zip(*rows))) if rows else None


def _parts(shots: Iterator[Shot], random: np.random.Generator) -> Iterator[Shot]:
    size = random.uniform(0.45, 0.7, 2)
    part = np.r_[random.uniform(0.1, 0.9, 2) * (1 - size), size]
    return ((image, np.r_[box[:2], 0, 0] + part * np.tile(box[2:], 2), visible) for image, box, visible in shots)


def questions(runs: Sequence[Run]) -> tuple[dict[str, Choices], np.ndarray]:
    """What each of the three sums is fitted to, and each row's fold."""
    names, recordings = zip(*runs)
    rows = Masks(*(np.concatenate(parts) for parts in zip(*(vars(one).values() for one in recordings))))
    counts = np.array([len(one.cues) for one in recordings])
    weights, gain = np.repeat(weights_of(runs) / (counts + 10), counts), rows.overlaps[:, 0] - rows.overlaps[:, 1]
    plain = weights * ((rows.visible >= IN_VIEW) | (rows.visible < HIDDEN))
    answers = (
        (rows.labels[:, 0], plain),
        (rows.labels[:, 1], plain),
        (1.0 * (gain > 0), weights * np.abs(gain).clip(0, 0.3) * (rows.visible >= HIDDEN)),
    )
    alone = np.arange(len(gain))
    choices = (Choices(rows.cues, alone, labels, each + 1e-9, 0 * gain) for labels, each in answers)
    return dict(zip(QUESTIONS, choices)), np.repeat([fold_of(name) for name in names], counts)


def fitted(question: str, choices: Choices, without: Sequence[str] = ()) -> dict:
    used = [name for name in CUES if name not in (*without, *UNUSED[question])]
    return fit(choices, CUES, used, lambda name: -1 if name in FALLING[question] else 1, PENALTY)


def left_out(question: str, choices: Choices, folds: np.ndarray, without: Sequence[str] = ()) -> np.ndarray:
    models = (Additive(CUES, **fitted(question, choices[folds != fold], without)) for fold in range(FOLDS))
    return np.choose(folds, [model(choices.cues) for model in models])


def main() -> None:
    arguments = parse(__doc__).parse_args()
    arguments.work.mkdir(exist_ok=True)
    save(FITTED, {"usual looks": usual_looks(read_tracks(arguments.suites, arguments.work))})
    for runs in played(arguments, "masks", record):
        asked, folds = questions(runs)
        save(FITTED, {question: fitted(question, choices) for question, choices in asked.items()})
        sums.cache_clear()  # with one core, the clips are tracked in this process
        print(f"{len(runs)} clips, {len(folds)} masks", flush=True)
    for question, choices in asked.items():
        loss = choices.loss(left_out(question, choices, folds))[0]
        print(f"{question}: loss on left-out sequences {loss:.4f}", flush=True)
        for name in CUES if arguments.ablate else ():
            ablated = choices.loss(left_out(question, choices, folds, [name]))[0]
            print(f"  without {name:20}{ablated / loss - 1:+.1%}")


if __name__ == "__main__":
    main()
