"""A user's own recording with its labels, as one sequence for each target."""

from __future__ import annotations

import logging
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ..engine.errors import BoxError
from ..engine.geometry import Box, checked_box
from ..media.errors import InputError
from ..media.frames import Source
from .labels import Labels, read_targets
from .sequences import Sequence, together

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Entrances:
    """How one of several targets comes into the picture and leaves it."""

    visible: float = 0.9
    inside: float = 0.98
    """It starts once such shares of it are in view and in the picture."""
    leaving: float = 0.9
    """If less of its last box is in the picture, it has left."""
    after: range = range(10, 40)
    """The frames after that in which it counts as absent."""


ENTRANCES = Entrances()


def labelled_recording(name: str, source: Source, label_file: Path) -> list[Sequence]:
    """Pixels are counted from zero, and so are frames, except in MOT."""
    if source.is_live:
        raise InputError(f"{source.name} is live; record it first, and label the recording")
    targets = read_targets(label_file)
    needed = max(len(boxes) if frames is None else int(frames[-1]) + 1 for boxes, frames, _ in targets.values())
    count = needed if source.count == needed else sum(1 for _ in source.packets())  # a video's own count may be off
    first = next(iter(targets.values()))
    if first.frames is None and count != needed:
        raise InputError(
            f"{label_file} has {needed} boxes, but {source.name} has {count} frames; "
            "write nan,nan,nan,nan where the target is absent, or add a header and a frame column"
        )
    if count < needed:
        raise InputError(f"{label_file} labels frame {needed - 1}, but those of {source.name} are 0 to {count - 1}")
    if np.nanmax(first.boxes) <= 1:
        raise InputError(f"{label_file} seems to give shares of the image; boxes must be in pixels")
    if len(targets) == 1:
        return [Sequence.of(name, source, first.boxes, frames=first.frames, visible=first.visible)]
    shape = next(source.frames()).image.shape
    targets = _with_visibility(targets, shape)
    found = {target: _in_the_picture(name, source, labels, shape, count) for target, labels in targets.items()}
    if not any(found.values()):
        raise InputError(f"no target in {label_file} has a box that can be tracked in a {shape[1]}x{shape[0]} image")
    if left_out := [target for target, sequence in found.items() if sequence is None]:
        log.warning("%s: these targets have no box that can be tracked: %s", label_file, ", ".join(left_out))
    return together({target: sequence for target, sequence in found.items() if sequence})


def _with_visibility(targets: dict[str, Labels], shape: tuple[int, ...]) -> dict[str, Labels]:
    """Where the file gives none, it is estimated: a box hides those whose lower edges are higher in the picture."""
    boxes, frames, visible = (np.concatenate(column) for column in zip(*targets.values()))
    order = np.argsort(frames, kind="stable")
    for rows in np.split(order, np.flatnonzero(np.diff(frames[order])) + 1):
        near, far, areas = boxes[rows, :2], boxes[rows, :2] + boxes[rows, 2:], boxes[rows, 2:].prod(1)
        shared = (np.minimum(far[:, None], far) - np.maximum(near[:, None], near)).clip(0).prod(2)
        covered = np.where(far[:, 1] > far[:, None, 1], shared, 0).max(1) / areas
        inside = (np.minimum(far, shape[1::-1]) - np.maximum(near, 0)).clip(0).prod(1) / areas
        visible[rows] = np.where(np.isnan(visible[rows]), inside * (1 - covered), visible[rows])
    shares = np.split(visible, np.cumsum([len(labels.boxes) for labels in targets.values()]))
    return {target: labels._replace(visible=share) for (target, labels), share in zip(targets.items(), shares)}


def _in_the_picture(name: str, source: Source, labels: Labels, shape: tuple[int, ...], count: int) -> Sequence | None:
    """From its first clear view, or else its first box that can be tracked, until a while after it has left."""
    boxes, frames, visible = labels
    assert frames is not None  # ids count only beside frame numbers
    usable = np.array([is_trackable(box, shape) for box in boxes])
    if not usable.any():
        return None
    inside = np.array([Box(*box).share_in_view(shape) for box in boxes.tolist()])
    clear = usable & (visible >= ENTRANCES.visible) & (inside >= ENTRANCES.inside)
    start = int((clear if clear.any() else usable).argmax())
    after = frames[-1] + 1 + np.array(ENTRANCES.after if inside[-1] < ENTRANCES.leaving else (), int)
    after = after[after < count]
    sequence = Sequence.of(name, source, boxes[start:], frames=frames[start:], visible=visible[start:])
    return replace(
        sequence,
        boxes=np.r_[sequence.boxes, np.full((len(after), 4), np.nan)],
        frames=np.r_[sequence.frames, after],
        visible=np.r_[sequence.visible, np.zeros(len(after))],
    )


def is_trackable(box: np.ndarray, shape: tuple[int, ...]) -> bool:
    try:
        return bool(checked_box(box, shape))
    except BoxError:
        return False
