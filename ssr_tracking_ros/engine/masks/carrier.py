"""A mask between runs of the segmenter: moved with the filter's box, and bent by optical flow."""

from __future__ import annotations

import cv2
import numpy as np

from ..frame import ImageView
from ..geometry import Box
from .segments import EMPTY, Segment, box_of
from .tuning import CROP

_PIXELS = np.dstack(np.meshgrid(*[np.arange(CROP.flow_grid, dtype=np.float32)] * 2))


class Carrier:
    """Its arrays are replaced, never written to, so a shallow copy keeps the present mask."""

    def __init__(self, segment: Segment) -> None:
        self._first_odds, self._first_patch = segment.odds, _grey(segment.crop.frame, segment.crop.region)
        shape = self._first_patch.shape
        self._inside = cv2.resize(cv2.dilate((segment.odds > 0).view(np.uint8), np.ones((9, 9))), shape) > 0
        self._lead = np.subtract(segment.crop.region.centre, segment.box.centre) / segment.crop.region.width
        self.odds, self.region, self.box = segment.odds, segment.crop.region, segment.box
        self._flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
        self._flow.setFinestScale(0)

    def place(self, centre: tuple[float, float], zoom: float = 1.0) -> None:
        """Move the mask as it is, so that its box has that centre."""
        self.box, side = Box.around(centre, self.box.scaled(zoom).size), self.region.width * zoom
        self.region = Box.around(centre + self._lead * side, (side, side))
        self.odds = self._first_odds

    def bend(self, frame: ImageView) -> bool:
        """Follow each pixel from the mask's own frame into this one. Returns whether they were found there."""
        patch = _grey(frame, self.region)
        sources = _PIXELS + self._flow.calc(patch, self._first_patch, np.empty(0, np.float32))
        expected = cv2.remap(self._first_patch, sources, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        # The background's flow reaches over the target's edge, and would smear the mask.
        bent, rigid = (cv2.blur(cv2.absdiff(patch, one), (3, 3)) for one in (expected, self._first_patch))
        sources = np.where((rigid < bent)[..., None], _PIXELS, sources)
        sources = (cv2.resize(sources, self.odds.shape) + 0.5) * (CROP.grid / CROP.flow_grid) - 0.5
        odds = cv2.remap(self._first_odds, sources, None, cv2.INTER_LINEAR, borderValue=EMPTY)
        box = box_of(odds, self.region)
        if not box or _correlation(patch[self._inside], expected[self._inside]) < CROP.least_match:
            return False
        self.odds, self.box = odds, box
        return True

    def overlap(self, segment: Segment) -> float:
        """With another mask of the present frame."""
        x, y, side, _ = segment.crop.within(self.region, CROP.grid)
        scale = side / CROP.grid
        matrix = np.array([[scale, 0, x + (scale - 1) / 2], [0, scale, y + (scale - 1) / 2]])
        own, other = cv2.warpAffine(self.odds, matrix, self.odds.shape, borderValue=EMPTY) > 0, segment.odds > 0
        return np.count_nonzero(own & other) / np.count_nonzero(own | other)


def _grey(frame: ImageView, region: Box) -> np.ndarray:
    return frame.patch(region, (CROP.flow_grid, CROP.flow_grid)).mean(0).astype(np.uint8)


def _correlation(first: np.ndarray, second: np.ndarray) -> float:
    """Of grey levels, and low too where their contrasts differ. Two plain areas agree."""
    first, second = first - first.mean(), second - second.mean()
    noise = CROP.noise**2 * len(first)
    return float((2 * first @ second + noise) / (first @ first + second @ second + noise))
