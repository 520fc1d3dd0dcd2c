"""The segmenter's view of one target: crops in, and masks with their boxes out."""

from __future__ import annotations

import math
from dataclasses import dataclass

import cv2
import numpy as np

from ..frame import ImageView
from ..geometry import Box
from ..segmenter.layout import GRID, SIDE
from ..segmenter.network import Features, Mask, Memory, Network
from .tuning import CROP

_BEYOND_IMAGE, EMPTY = 115.0, -8.0
"""The grey level that the network is shown there, and the log odds of a pixel that cannot be the target."""


@dataclass(frozen=True, eq=False)
class Crop:
    """A square of one frame. It holds no reference to the caller's image."""

    frame: ImageView
    region: Box

    @classmethod
    def around(cls, frame: ImageView, box: Box, sides: float) -> Crop:
        side = max(sides * math.sqrt(box.area), CROP.longer_sides * max(box.size), CROP.least_pixels)
        return cls(frame.copied(), Box.around(box.centred_within(frame.bounds).centre, (side, side)))

    def within(self, box: Box, side: int) -> Box:
        """The box on a grid of that side."""
        return box.moved((-self.region.x, -self.region.y)).zoomed(side / self.region.width)

    def patch(self) -> np.ndarray:
        return self.bounded(self.frame.patch(self.region, (SIDE, SIDE)), _BEYOND_IMAGE)

    def bounded(self, planes: np.ndarray, value: float) -> np.ndarray:
        """Planes over the region, with `value` where that is beyond the image."""
        side = planes.shape[-1]
        x, y, width, height = self.within(self.frame.bounds, side).clipped((side, side))
        part = np.s_[..., round(y) : round(y + height), round(x) : round(x + width)]
        out = np.full_like(planes, value)
        out[part] = planes[part]
        return out


@dataclass(frozen=True, eq=False)
class Segment:
    """One mask of one crop."""

    crop: Crop
    odds: np.ndarray
    box: Box
    descriptor: np.ndarray
    """The mean of the encoder's features in the mask, less their mean in the crop, as a unit vector."""
    features: Features
    mask: Mask
    prompted: bool

    @property
    def is_cut(self) -> bool:
        """Whether it runs along an edge of the crop."""
        edges = self.odds[0], self.odds[-1], self.odds[:, 0], self.odds[:, -1]
        return bool(max(np.mean(edge > 0) for edge in edges) > CROP.cut)


class Segmenter:
    """Holds the memory. One thread at a time may use it."""

    def __init__(self, network: Network) -> None:
        self._network = network
        self._memories: list[Memory] = []

    def prompt(self, crop: Crop, box: Box, afresh: bool) -> Segment | None:
        """The mask of what is in a box that is known to be right. It joins the memory, or `afresh` replaces it."""
        features = self._network.encode(crop.patch())
        masks = self._network.prompt(features, box=crop.within(box, SIDE))
        segment = _best([_segment(crop, features, mask, True) for mask in masks], box, CROP.prompt_expectation)
        if afresh:
            self._memories = []
        self._remember(segment)
        return segment

    def follow(self, crop: Crop, expected: Box, accepted: Segment | None, tentative: Segment | None) -> Segment | None:
        """The mask of the remembered target. `accepted` first joins the memory, and `tentative` does for this once."""
        self._remember(accepted)
        if not self._memories:
            return None
        features = self._network.encode(crop.patch())
        masks = self._network.follow(features, self._memories + ([self._memory(tentative)] if tentative else []))
        return _best([_segment(crop, features, mask, False) for mask in masks], expected, CROP.expectation)

    def _memory(self, segment: Segment) -> Memory:
        return self._network.remember(segment.features, segment.mask, segment.prompted)

    def _remember(self, segment: Segment | None) -> None:
        if segment:
            memory = self._memory(segment)
            self._memories = [*self._memories[:1], *[*self._memories[1:], memory][-CROP.recent :]]


def box_of(odds: np.ndarray, region: Box) -> Box | None:
    """Around the larger parts of a mask."""
    parts = cv2.connectedComponentsWithStats((odds > 0).view(np.uint8))[2][1:]
    if not len(parts):
        return None
    parts = parts[parts[:, 4] >= CROP.least_part * parts[:, 4].max()]
    near, far = parts[:, :2].min(0), (parts[:, :2] + parts[:, 2:4]).max(0)
    return Box(*near.tolist(), *(far - near).tolist()).zoomed(region.width / len(odds)).moved(region[:2])


def _segment(crop: Crop, features: Features, mask: Mask, prompted: bool) -> Segment | None:
    odds = crop.bounded(cv2.resize(mask.odds.clip(EMPTY, -EMPTY), (CROP.grid, CROP.grid)), EMPTY)
    if not (box := box_of(odds, crop.region)):
        return None
    weights = cv2.resize((odds > 0).astype(np.float32), (GRID, GRID), interpolation=cv2.INTER_AREA)
    descriptor = np.einsum("yx,yxc->c", weights / weights.sum() - 1 / weights.size, features.coarse)
    return Segment(crop, odds, box, descriptor / (np.linalg.norm(descriptor) + 1e-6), features, mask, prompted)


def _best(segments: list[Segment | None], expected: Box, weight: float) -> Segment | None:
    found = (segment for segment in segments if segment)
    return max(found, key=lambda one: one.mask.quality + weight * one.box.overlap(expected), default=None)
