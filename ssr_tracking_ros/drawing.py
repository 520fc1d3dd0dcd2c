"""Pictures of what a tracker says: its boxes over the frame, and its response maps."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Protocol

import cv2
import numpy as np

from .engine.geometry import Box
from .engine.result import MdpState, ResponseMap, Result, Status

Colour = tuple[int, int, int]
"""Blue, green, red."""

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
_LONGEST_NAME = 24


class Sighting(Protocol):
    """The part of a `Result` that `draw_tracks` needs."""

    @property
    def box(self) -> Box: ...
    @property
    def status(self) -> Status: ...
    @property
    def mdp_state(self) -> MdpState: ...
    @property
    def confidence(self) -> float: ...


def as_bgr(image: np.ndarray) -> np.ndarray:
    """A new three-channel copy of a BGR or grey image."""
    if image.ndim == 2 or image.shape[2] == 1:
        return cv2.cvtColor(image, cv2.COLOR_GRAY2BGR)
    return image.copy()


def draw_tracks(image: np.ndarray, results: Mapping[str, Sighting]) -> np.ndarray:
    """A BGR copy of the image with each target's box, in the colour of its MDP state, or red when LOST.

    A sighting is a full rectangle; a guess shows only its corners.
    """
    canvas = as_bgr(image)
    scale = max(0.6, max(canvas.shape[:2]) / 720)
    for name, result in results.items():
        colour = STATUS_COLOURS[Status.LOST] if result.status == Status.LOST else STATE_COLOURS[result.mdp_state]
        box = result.box.clipped(canvas.shape)
        _outline(canvas, box, colour, max(1, round(2 * scale)), 0.5 if result.status == Status.TRACKING else 0.22)
        words = f"{result.status.name} {result.confidence:.2f}  {STATE_NAMES[result.mdp_state]}"
        _label(canvas, f"{name[:_LONGEST_NAME]}  {words}", box, colour, scale)
    return canvas


def draw_responses(results: Mapping[str, Result]) -> np.ndarray:
    """A BGR image with a row for each target: its target response, then its context response.

    The map that the MDP state goes by is in the state's colour, and the other is grey. Each map is
    stretched to its own peak, which its caption gives.
    """
    rows = []
    for name, result in results.items():
        colour, by_context = STATE_COLOURS[result.mdp_state], result.mdp_state == MdpState.CONTEXT
        target = _tile(result.responses.target, "target", _IDLE if by_context else colour)
        context = _tile(result.responses.context, "context", colour if by_context else _IDLE)
        rows.append(_caption(f"{name[:_LONGEST_NAME]}: {STATE_NAMES[result.mdp_state]}", 2 * TILE, colour, _INK))
        rows.append(np.hstack([target, context]))
    return np.vstack(rows) if rows else _caption("no target", 2 * TILE, _INK, _IDLE, TILE + 2 * _CAPTION)


def beside(image: np.ndarray, responses: np.ndarray) -> np.ndarray:
    """A BGR image with one target's picture from `draw_responses` on its right, the two maps one above the other."""
    title, maps = responses[:_CAPTION, :TILE], responses[_CAPTION : TILE + 2 * _CAPTION]
    column = np.vstack([title, *np.hsplit(maps, 2)])
    width = 2 * round(TILE * image.shape[0] / len(column) / 2)  # video codecs want even sides
    return np.hstack([image, cv2.resize(column, (max(2, width), image.shape[0]), interpolation=cv2.INTER_AREA)])


def _outline(canvas: np.ndarray, box: Box, colour: Colour, thickness: int, reach: float) -> None:
    """Lines from each corner along both sides, over the share `reach` of each side."""
    corners = [
        np.round([(x + along_x * reach * box.width, y), (x, y), (x, y + along_y * reach * box.height)]).astype(np.int32)
        for x, along_x in ((box.x, 1), (box.x + box.width, -1))
        for y, along_y in ((box.y, 1), (box.y + box.height, -1))
    ]
    cv2.polylines(canvas, corners, False, _INK, thickness + 2)  # so that it shows on a background of its own colour
    cv2.polylines(canvas, corners, False, colour, thickness)


def _label(canvas: np.ndarray, text: str, box: Box, colour: Colour, scale: float) -> None:
    """A tag above the box, moved as far as it takes to stay in view."""
    size, pad = 0.48 * scale, round(4 * scale)
    (width, height), _ = cv2.getTextSize(text, _FONT, size, 1)
    width, height = width + 2 * pad, height + 2 * pad
    top = box.y - height - pad if box.y >= height + pad else box.y + box.height + pad
    x = round(max(0, min(box.x, canvas.shape[1] - width)))
    y = round(max(0, min(top, canvas.shape[0] - height)))
    cv2.rectangle(canvas, (x, y), (x + width, y + height), colour, cv2.FILLED)
    cv2.putText(canvas, text, (x + pad, y + height - pad - 1), _FONT, size, _INK, 1, cv2.LINE_AA)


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
