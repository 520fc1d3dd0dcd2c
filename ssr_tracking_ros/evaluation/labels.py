"""Label files: the true boxes of one target or several."""

from __future__ import annotations

import logging
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..media.errors import InputError
from .label_rows import Row, by_target, read_rows

_LONGEST_MOT = 2**20
"""Frames. Each one is labelled for every target, whether or not it has a row."""

log = logging.getLogger(__name__)


class Labels(NamedTuple):
    boxes: np.ndarray
    """(rows, 4) of x, y, width, height; NaN where the target is absent."""
    frames: np.ndarray | None
    """The frame of each row, rising, where the file has such a column."""
    visible: np.ndarray
    """The share of the target that is in view in each row; NaN where the file does not say."""


def read_targets(path: Path, strict: bool = True) -> dict[str, Labels]:
    """The labels of each id. A labelled frame that has no row for a target, between two that have, says it is absent.

    In MOT, every frame is labelled. Unless `strict`, a box with no width or a negative one means absent.
    """
    rows, is_mot = read_rows(path, strict)
    if not is_mot and len({row.id for row in rows}) == len({row.frame for row in rows}) == len(rows):
        rows = [row._replace(id="") for row in rows]  # the ids number the rows of one target
    targets = by_target(path, rows)
    labelled = np.unique([frame for own in targets.values() for frame in own])
    if is_mot and labelled[-1] > _LONGEST_MOT:
        raise InputError(f"{path} labels frame {labelled[-1] + 1}; the limit for MOT is {_LONGEST_MOT}")
    guesses = sum(row.is_guess for row in rows)
    found = {name: _labels(own, np.arange(labelled[-1] + 1) if is_mot else labelled) for name, own in targets.items()}
    found = {name: labels for name, labels in found.items() if np.isfinite(labels.boxes).any()}
    if not found:
        which = " that is TRACKING" if guesses else " that is not flagged as ignored" * is_mot
        raise InputError(f"{path} has no box with a positive width and height{which}")
    if guesses:
        log.warning("%s: %d LOST or OCCLUDED rows are not labels; set those you corrected to TRACKING", path, guesses)
    elif rows[0].frame is None:
        return {name: labels._replace(frames=None) for name, labels in found.items()}
    return found


def read_labels(path: Path, strict: bool = True) -> Labels:
    """Of a file with one target."""
    first, *others = read_targets(path, strict).values()
    if others:
        raise InputError(f"{path} should label one target, but has {1 + len(others)}")
    return first


def _labels(own: dict[int, Row], labelled: np.ndarray) -> Labels:
    absent = Row(0, [np.nan] * 4)
    rows = {frame: own.get(frame, absent) for frame in labelled[(labelled >= min(own)) & (labelled <= max(own))]}
    rows = {frame: row for frame, row in rows.items() if not (row.is_guess or row.is_ignored)}
    boxes, visible = [row.box for row in rows.values()], [row.visible for row in rows.values()]
    return Labels(np.reshape(boxes, (-1, 4)), np.array(list(rows), int), np.array(visible))
