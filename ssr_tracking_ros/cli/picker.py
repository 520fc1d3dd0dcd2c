"""The operator's page on one frame, for choosing the targets of a recording."""

from __future__ import annotations

import sys
from collections.abc import Callable

import cv2
import numpy as np

from ..drawing import draw_boxes, target_colours
from ..engine.click import guess_box
from ..engine.frame import checked_image
from ..engine.geometry import Box, Point, checked_point
from ..engine.target import check_start
from ..media.errors import InputError
from ..page.commands import Command
from ..page.state import Picture, Row, State, to_pixels, to_shares

BoxAt = Callable[[np.ndarray, Point], Box]
_LONGEST_SIDE = 1600
"""Of the picture that is shown. A smaller frame is enlarged, so that its labels are sharp."""


def pick_boxes(image: np.ndarray, box_at: BoxAt = guess_box) -> list[Box]:
    """Serve the image until the user accepts; the boxes chosen, in the image's pixels. Empty if cancelled.

    `box_at` turns a click into a box. Raises `InputError` where nobody could learn the page's address.
    """
    from ..page.announce import announce, has_display
    from ..page.server import PageServer

    if not (has_display() or sys.stderr.isatty()):
        raise InputError("there is no display or terminal to choose a target in; give its box as numbers instead")
    still = _Still(image, box_at)
    with PageServer(still.state()) as page:

        def perform(command: Command) -> str:
            done = still.perform(command)
            page.show(still.state())
            return done

        announce(page.access, sys.stderr)
        while not page.ending:
            page.serve(perform, timeout=1.0)
    return list(still.boxes.values()) if page.ending == "finish" else []


class _Still:
    """The boxes so far. An id is the box's place in the list, as it will be in the run."""

    def __init__(self, image: np.ndarray, box_at: BoxAt) -> None:
        self.boxes: dict[str, Box] = {}
        self._image, self._box_at = checked_image(image), box_at
        self._size = image.shape[1], image.shape[0]
        self._zoom = _LONGEST_SIDE / max(self._size)
        size = [max(1, round(side * self._zoom)) for side in self._size]
        self._view = cv2.resize(image, size, interpolation=cv2.INTER_AREA if self._zoom < 1 else cv2.INTER_CUBIC)

    def state(self) -> State:
        drawn = draw_boxes(self._view, {name: box.zoomed(self._zoom) for name, box in self.boxes.items()})
        colours = target_colours(self.boxes)
        rows = [
            Row(
                name,
                colours[name],
                to_shares(box, self._size),
                detail="{:g} × {:g} at {:g}, {:g}".format(*box.size, *box),
            )
            for name, box in self.boxes.items()
        ]
        return State("The first frame", False, Picture(cv2.imencode(".jpg", drawn)[1].tobytes()), targets=rows)

    def perform(self, command: Command) -> str:
        if command.action not in ("start", "correct", "remove"):
            raise InputError(f"{command.action} needs a running node")
        if command.id and command.id not in self.boxes:
            raise InputError(f"there is no target {command.id!r}")
        if command.action == "remove":
            del self.boxes[command.id]
            self.boxes = {str(place): box for place, box in enumerate(self.boxes.values(), 1)}
            return ""
        box = to_pixels(command.box, self._size)
        if command.is_click:
            box = self._box_at(self._image, checked_point(box[:2], self._image.shape))
        self.boxes[command.id or str(len(self.boxes) + 1)] = check_start(self._image, np.round(box))
        return ""
