"""A tracker's worst failures, with a thumbnail of each."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

import cv2
import numpy as np

from ..drawing import as_bgr
from ..engine.errors import ImageError
from ..engine.geometry import Box, overlap
from ..engine.result import Status
from .runs import Run
from .scores import RULES
from .sequences import Sequence

TRUE_COLOUR, FOUND_COLOUR = (90, 220, 60), (200, 60, 255)
"""Blue, green, red."""
_WIDTH, _HEIGHT = 288, 192
_KINDS = ("", "wrong lock", "false lock", "missed")
_GAP = 5
"""Labelled frames. Failures of one kind that are no further apart are one."""
_SHOWN_AFTER = 5
"""Frames into a failure, when both its cause and its effect are likely to be in view."""


class Failure(NamedTuple):
    sequence: Sequence
    kind: str
    first: int
    last: int
    shown: int
    true: np.ndarray
    found: np.ndarray
    """The boxes in the frame that is shown."""

    @property
    def cost(self) -> float:
        """A robot that follows the wrong thing is worse off than one that knows it has lost its target."""
        return (self.last - self.first + 1) * (0.5 if self.kind == "missed" else 1)


def failures_of(run: Run, sequence: Sequence) -> list[Failure]:
    """Each stretch of labelled frames that fail in one way."""
    labels, rows = run.scored(sequence)
    frames, truth, found = sequence.frames[labels], sequence.boxes[labels], run.boxes[rows]
    share = np.isfinite(truth).all(1) * np.nan_to_num(sequence.visible[labels], nan=1.0)
    tracking, seen = run.statuses[rows] == Status.TRACKING, share >= RULES.in_view
    wrong = tracking & seen & (overlap(found, truth) < RULES.wrong)
    kinds = np.select([wrong, tracking & (share <= RULES.hidden), seen & ~tracking], [1, 2, 3])
    kinds[0], failures = 0, []
    for kind in range(1, len(_KINDS)):
        failed = np.flatnonzero(kinds == kind)
        for places in filter(len, np.split(failed, np.flatnonzero(np.diff(failed) > _GAP) + 1)):
            at = places[min(len(places) // 2, _SHOWN_AFTER)]
            first, last, shown = frames[[places[0], places[-1], at]].tolist()
            failures.append(Failure(sequence, _KINDS[kind], first, last, shown, truth[at], found[at]))
    return failures


def thumbnails(failures: Iterable[Failure]) -> dict[int, bytes]:
    """A JPEG for the `id` of each failure whose frame can be read. Each source is read once, as far as needed."""
    pictures, listed = {}, list(failures)
    for source in dict.fromkeys(failure.sequence.source for failure in listed):
        own = [failure for failure in listed if failure.sequence.source is source]
        for number, packet in enumerate(islice(source.packets(), 1 + max(failure.shown for failure in own))):
            with suppress(ImageError):
                pictures.update({id(each): _thumbnail(packet.decode(), each) for each in own if each.shown == number})
    return pictures


def _thumbnail(image: np.ndarray, failure: Failure) -> bytes:
    """The part of the frame around both boxes."""
    drawn = [(failure.true, TRUE_COLOUR), (failure.found, FOUND_COLOUR)]
    boxes = np.array([Box(*box).clipped(image.shape) for box, _ in drawn if np.isfinite(box).all()])
    near, far = boxes[:, :2].min(0), (boxes[:, :2] + boxes[:, 2:]).max(0)
    size, whole = np.array([_WIDTH, _HEIGHT]), np.array(image.shape[1::-1])
    scale = min(max(0.5, *(1.8 * (far - near) / size)), max(whole / size))  # the frame's pixels for one of ours
    room = whole - scale * size
    corner = np.where(room > 0, np.clip((near + far - scale * size) / 2, 0, np.abs(room)), room / 2)
    small = cv2.resize(
        as_bgr(image), None, None, 1 / scale, 1 / scale, cv2.INTER_AREA if scale > 1 else cv2.INTER_CUBIC
    )
    canvas = cv2.warpAffine(small, np.c_[np.eye(2), -np.round(corner / scale)], (_WIDTH, _HEIGHT))
    for box, colour in drawn:
        if np.isfinite(box).all():
            start, end = np.round((np.array([box[:2], box[:2] + box[2:]]) - corner) / scale).astype(int).tolist()
            cv2.rectangle(canvas, start, end, colour, 2)
    return cv2.imencode(".jpg", canvas, (cv2.IMWRITE_JPEG_QUALITY, 88))[1].tobytes()
