"""A window that freezes one frame, for dragging boxes with the mouse."""

from __future__ import annotations

import os
import sys

import cv2
import numpy as np

from ..drawing import STATE_COLOURS, as_bgr
from ..engine.geometry import Box
from ..engine.result import MdpState
from ..media.errors import InputError

WINDOW_TITLE = "ssr-tracking: drag a box, then Enter (Backspace undoes, Esc cancels)"
LARGEST_VIEW = (1280, 800)
_ACCEPT, _UNDO, _CANCEL = (10, 13, 32), (8, 127), (27, ord("q"))
_SHORTEST_DRAG = 3


class _Drags:
    """The rectangles dragged so far, in the window's pixels."""

    def __init__(self) -> None:
        self.done: list[Box] = []
        self.current: Box | None = None
        self._anchor = (0, 0)

    def on_mouse(self, event: int, x: int, y: int, flags: int, _: object) -> None:
        if event == cv2.EVENT_LBUTTONDOWN:
            self._anchor = (x, y)
        elif self.current is None:
            return
        from_x, from_y = self._anchor
        self.current = Box(min(x, from_x), min(y, from_y), abs(x - from_x), abs(y - from_y))
        if event == cv2.EVENT_LBUTTONUP:
            if min(self.current.size) >= _SHORTEST_DRAG:
                self.done.append(self.current)
            self.current = None

    def drawn_on(self, view: np.ndarray) -> np.ndarray:
        canvas = view.copy()
        for box in filter(None, [*self.done, self.current]):
            cv2.rectangle(canvas, tuple(map(round, box)), STATE_COLOURS[MdpState.TARGET], 2)
        return canvas


def pick_boxes(image: np.ndarray) -> list[Box]:
    """Show the image until the user accepts; the boxes dragged, in the image's pixels. Empty if cancelled.

    Raises `InputError` where no window can be opened.
    """
    # Without a display, OpenCV's Qt build aborts the process instead of raising.
    if sys.platform == "linux" and not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
        raise InputError("there is no display to draw a box on; give the box as numbers instead")
    rows, columns = image.shape[:2]
    zoom = min(1.0, LARGEST_VIEW[0] / columns, LARGEST_VIEW[1] / rows)
    view = cv2.resize(as_bgr(image), None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    try:
        cv2.namedWindow(WINDOW_TITLE, cv2.WINDOW_AUTOSIZE | cv2.WINDOW_GUI_NORMAL)
    except cv2.error:
        raise InputError("this build of OpenCV cannot open a window; give the box as numbers instead") from None
    try:
        dragged = _wait_for_drags(view)
    finally:
        cv2.destroyAllWindows()
    return [Box(*(value / zoom for value in box)).clipped(image.shape) for box in dragged]


def _wait_for_drags(view: np.ndarray) -> list[Box]:
    drags = _Drags()
    cv2.setMouseCallback(WINDOW_TITLE, drags.on_mouse)
    while True:
        cv2.imshow(WINDOW_TITLE, drags.drawn_on(view))
        key = cv2.waitKey(20) & 0xFF
        if key in _ACCEPT and drags.done:
            return drags.done
        if key in _CANCEL or _closed():
            return []
        if key in _UNDO:
            del drags.done[-1:]


def _closed() -> bool:
    try:
        return cv2.getWindowProperty(WINDOW_TITLE, cv2.WND_PROP_AUTOSIZE) < 0
    except cv2.error:  # Qt has no answer once its last window is gone
        return True
