"""Pictures of what a tracker says: its boxes and outlines over the frame, and its response maps."""

from __future__ import annotations

import math
import zlib
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import NamedTuple

import cv2
import numpy as np

from .engine.geometry import Box, overlap
from .engine.result import MdpState, ResponseMap, Result, Status
from .engine.silhouette import Silhouette

Colour = tuple[int, int, int]
"""Blue, green, red."""

TARGET_COLOURS: tuple[Colour, ...] = (
    (255, 214, 56),
    (60, 200, 255),
    (214, 120, 255),
    (255, 150, 176),
    (70, 140, 255),
    (255, 255, 255),
    (255, 160, 90),
    (170, 250, 240),
)
"""Light enough for dark text. None is green or red, which would read as a status."""
STATE_COLOURS: dict[MdpState, Colour] = {
    MdpState.TARGET: (140, 210, 30),
    MdpState.CONTEXT: (20, 165, 255),
    MdpState.NO_UPDATE: (245, 170, 80),
}
STATUS_COLOURS: dict[Status, Colour] = {
    Status.TRACKING: (90, 125, 20),
    Status.OCCLUDED: (70, 205, 240),
    Status.LOST: (70, 70, 235),
}
STATE_NAMES = {MdpState.TARGET: "target", MdpState.CONTEXT: "context", MdpState.NO_UPDATE: "no update"}
TILE = 192
"""The side of one response map in `draw_responses`, in pixels."""

_FONT = cv2.FONT_HERSHEY_SIMPLEX
_INK: Colour = (24, 20, 18)
_IDLE: Colour = (165, 160, 155)
_CAPTION = 22
LEARNING = {
    MdpState.TARGET: "learns the target",
    MdpState.CONTEXT: "learns the context",
    MdpState.NO_UPDATE: "keeps its model",
}
_LONGEST_NAME = 20


class _Mark(NamedTuple):
    box: Box
    status: Status
    label: str
    colour: Colour


def as_bgr(image: np.ndarray) -> np.ndarray:
    """A new three-channel copy of a BGR or grey image."""
    if image.ndim == 2 or image.shape[2] == 1:
        return cv2.cvtColor(image, cv2.COLOR_GRAY2BGR)
    return image.copy()


def target_colours(ids: Iterable[str]) -> dict[str, Colour]:
    """A colour for each id, oldest first. It follows from the id, unless an older target has that colour."""
    colours: dict[str, Colour] = {}
    for name in ids:
        is_number = name.isdecimal() and len(name) < 10
        first = (int(name) - 1 if is_number else zlib.crc32(name.encode(errors="replace"))) % len(TARGET_COLOURS)
        colours[name] = min(TARGET_COLOURS[first:] + TARGET_COLOURS[:first], key=list(colours.values()).count)
    return colours


def draw_tracks(image: np.ndarray, results: Mapping[str, Result]) -> np.ndarray:
    """A BGR copy of the image with each target's box, outline and label, in a colour of its own.

    TRACKING is a solid box, labelled with the confidence. OCCLUDED is dashed, LOST has only corners, and their
    labels say so. Outlines are scaled to the image, so it may be a smaller copy of the one that was tracked.
    """
    canvas, colours = as_bgr(image), target_colours(results)
    marks = []
    for name, result in results.items():
        if result.silhouette:
            _draw_silhouette(canvas, result.silhouette, colours[name])
        words = f"{result.confidence:.0%}" if result.status == Status.TRACKING else result.status.name
        marks.append(_Mark(result.box, result.status, f"{_short(name)}: {words}", colours[name]))
    return _draw_marks(canvas, marks)


def draw_boxes(image: np.ndarray, boxes: Mapping[str, Box]) -> np.ndarray:
    """As `draw_tracks`, for targets that are yet to be tracked."""
    colours = target_colours(boxes)
    marks = [_Mark(box, Status.TRACKING, _short(name), colours[name]) for name, box in boxes.items()]
    return _draw_marks(as_bgr(image), marks)


def place_labels(
    boxes: Sequence[Box], sizes: Sequence[tuple[int, int]], shape: Sequence[int], gap: int
) -> list[tuple[int, int]]:
    """The top-left corner of each box's label: in view, and clear of the earlier labels wherever there is room.

    Above the box is best, then below it, then its other corners, then the nearest free place.
    """
    placed: list[Box] = []
    for box, (width, height) in zip(boxes, sizes):
        room = max(0, shape[1] - width), max(0, shape[0] - height)
        rows = [y for y in (box.y - height - gap, box.y + box.height + gap, box.y + gap) if 0 <= y <= room[1]]
        corners = [(x, y) for x in (box.x - gap // 2, box.x + box.width - width) for y in rows]
        others = [(box.x, y) for each in placed for y in (each.y - height - 1, each.y + each.height + 1)]
        others += [(x, each.y) for each in placed for x in (each.x - width - 1, each.x + each.width + 1)]
        others.sort(key=partial(math.dist, box[:2]))
        places = np.clip(np.round([*corners, box[:2], *others]), 0, room)
        labels = np.hstack([places, np.broadcast_to((width, height), places.shape)])
        covered = overlap(labels[:, None], np.reshape(placed, (-1, 4))).sum(axis=1)
        placed.append(Box(*labels[covered.argmin()]))
    return [(int(label.x), int(label.y)) for label in placed]


def draw_responses(results: Mapping[str, Result]) -> np.ndarray:
    """A BGR image with a row for each target, titled in its colour: its target response, then its context response.

    The map that the MDP state goes by is in the state's colour, and the other is grey. Each map is
    stretched to its own peak, which its caption gives.
    """
    rows, titles = [], target_colours(results)
    for name, result in results.items():
        colour, by_context = STATE_COLOURS[result.mdp_state], result.mdp_state == MdpState.CONTEXT
        target = _tile(result.responses.target, "target", _IDLE if by_context else colour)
        context = _tile(result.responses.context, "context", colour if by_context else _IDLE)
        rows.append(_caption(f"{_short(name)}: {LEARNING[result.mdp_state]}", 2 * TILE, titles[name], _INK))
        rows.append(np.hstack([target, context]))
    return np.vstack(rows) if rows else _caption("no target", 2 * TILE, _INK, _IDLE, TILE + 2 * _CAPTION)


def beside(image: np.ndarray, responses: np.ndarray) -> np.ndarray:
    """A BGR image with one target's picture from `draw_responses` on its right, the two maps one above the other."""
    title, maps = responses[:_CAPTION, :TILE], responses[_CAPTION : TILE + 2 * _CAPTION]
    column = np.vstack([title, *np.hsplit(maps, 2)])
    width = 2 * round(TILE * image.shape[0] / len(column) / 2)  # video codecs want even sides
    return np.hstack([image, cv2.resize(column, (max(2, width), image.shape[0]), interpolation=cv2.INTER_AREA)])


def _short(name: str) -> str:
    """Both ends of a long id, since ids often differ only in their last characters."""
    return name if len(name) <= _LONGEST_NAME else f"{name[: _LONGEST_NAME - 7]}...{name[-4:]}"


def _scale(canvas: np.ndarray) -> float:
    """Of lines and text, so that they look the same once pictures of any size fill a screen."""
    return max(0.7, max(canvas.shape[:2]) / 640)


def _draw_marks(canvas: np.ndarray, marks: Sequence[_Mark]) -> np.ndarray:
    scale, boxes = _scale(canvas), [mark.box.clipped(canvas.shape) for mark in marks]
    for mark, box in zip(marks, boxes):
        _stroke(canvas, _box_lines(box, mark.status, scale), mark.colour, round(2.6 * scale))
    tags = [_tag(mark, scale) for mark in marks]
    places = place_labels(boxes, [(tag.shape[1], tag.shape[0]) for tag in tags], canvas.shape, round(3 * scale))
    for tag, (x, y) in zip(tags, places):
        part = canvas[y : y + tag.shape[0], x : x + tag.shape[1]]
        part[:] = tag[: part.shape[0], : part.shape[1]]
    return canvas


def _box_lines(box: Box, status: Status, scale: float) -> list[np.ndarray]:
    """Each side whole, in dashes, or only its two ends."""
    corners = np.add(box[:2], np.multiply(box.size, [(0, 0), (1, 0), (1, 1), (0, 1)]))
    lines = []
    for start, end in zip(corners, np.roll(corners, -1, axis=0)):
        dashes = max(3, round(math.dist(start, end) / (16 * scale)))
        shares = {
            Status.TRACKING: np.array([0, 1]),
            Status.OCCLUDED: np.linspace(0, 1, 2 * dashes),
            Status.LOST: np.array([0, 0.18, 0.82, 1]),
        }[status]
        lines += list(start + shares.reshape(-1, 2, 1) * (end - start))
    return lines


def _stroke(canvas: np.ndarray, lines: list[np.ndarray], colour: Colour, thickness: int) -> None:
    """Level and upright lines. They have a dark edge, so that they show on a background of their own colour."""
    ends = np.sort(np.round(lines), axis=1).astype(int)
    for ink, width in ((_INK, thickness + 2 * max(1, thickness // 3)), (colour, thickness)):
        for first, last in (ends + np.array([[-(width // 2)], [(width - 1) // 2]])).tolist():
            cv2.rectangle(canvas, first, last, ink, cv2.FILLED)


def _draw_silhouette(canvas: np.ndarray, silhouette: Silhouette, colour: Colour) -> None:
    """Its edges, round a light tint."""
    zoom = np.divide(canvas.shape[1::-1], silhouette.shape[::-1])
    outlines = [np.round((points + 0.5) * zoom - 0.5).astype(np.int32) for points in silhouette.outlines()]
    if outlines:
        x, y, width, height = cv2.boundingRect(np.vstack(outlines))
        part = canvas[y : y + height, x : x + width]
        part[:] = cv2.addWeighted(part, 0.75, cv2.fillPoly(part.copy(), outlines, colour, offset=(-x, -y)), 0.25, 0)
        cv2.polylines(canvas, outlines, True, colour, round(_scale(canvas)), cv2.LINE_AA)


def _tag(mark: _Mark, scale: float) -> np.ndarray:
    """A label: dark on the target's colour for a sighting, and the other way round for a guess."""
    ink, paper = (_INK, mark.colour) if mark.status == Status.TRACKING else (mark.colour, _INK)
    size, weight, pad = 0.55 * scale, round(scale), round(5 * scale)
    width = cv2.getTextSize(mark.label, _FONT, size, weight)[0][0]
    tag = np.full((round(21 * scale), width + 2 * pad, 3), paper, np.uint8)
    cv2.putText(tag, mark.label, (pad, len(tag) - pad), _FONT, size, ink, weight, cv2.LINE_AA)
    return tag


def _caption(text: str, width: int, paper: Colour, ink: Colour, height: int = _CAPTION) -> np.ndarray:
    strip = np.full((height, width, 3), paper, np.uint8)
    cv2.putText(strip, text, (6, 16), _FONT, 0.48, ink, 1, cv2.LINE_AA)
    return strip


def _tile(response: ResponseMap | None, title: str, colour: Colour) -> np.ndarray:
    if response is None:
        return np.vstack([_caption("", TILE, _INK, _IDLE, TILE), _caption(f"{title}: not in use", TILE, _INK, _IDLE)])
    values = cv2.resize(np.asarray(response.values, np.float32), (TILE, TILE), interpolation=cv2.INTER_CUBIC)
    levels = cv2.normalize(values, values, 0, 255, cv2.NORM_MINMAX).astype(np.uint8)
    stops = np.array([_INK, colour, (255, 255, 255)], float)
    ramp = np.stack([np.interp(np.arange(256), (0, 170, 255), channel) for channel in stops.T], axis=1)
    caption = _caption(f"{title}: peak {float(response.values.max()):.2f}", TILE, _INK, colour)
    return np.vstack([ramp.astype(np.uint8)[levels], caption])
