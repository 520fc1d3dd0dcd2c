"""The segmenter's view of one target: crops in, and masks with their boxes out."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import cv2
import numpy as np

from ..frame import ImageView
from ..geometry import Box
from ..segmenter.layout import GRID, SIDE
from ..segmenter.network import Features, Mask, Memory, Network
from .tuning import CROP

_BEYOND_IMAGE, EMPTY = 115.0, -8.0
"""The grey level that the network is shown there, and the log odds of a pixel that cannot be the target."""
_BINS = 8, 13, 13


@dataclass(frozen=True, eq=False)
class Crop:
    """A square of one frame. It holds no reference to the caller's image."""

    frame: ImageView
    region: Box

    @classmethod
    def around(cls, frame: ImageView, box: Box, sides: float) -> Crop:
        side = sides * max(math.sqrt(box.area), CROP.of_longer * max(box.size), CROP.least_pixels)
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
    features: Features
    mask: Mask
    prompted: bool

    @property
    def looks(self) -> np.ndarray:
        """The mean of the encoder's features in the mask, as a unit vector."""
        weights = cv2.resize((self.odds > 0).astype(np.float32), (GRID, GRID), interpolation=cv2.INTER_AREA)
        total = np.einsum("yx,yxc->c", weights, self.features.coarse)
        return total / np.linalg.norm(total)

    @property
    def colours(self) -> np.ndarray:
        """The shares of its pixels by log brightness and two log ratios of colours, which shade leaves alone."""
        shape = (CROP.flow_grid,) * 2
        inside = cv2.resize((self.odds > 0).astype(np.float32), shape, interpolation=cv2.INTER_AREA)
        blue, green, red = np.log(np.broadcast_to(self.crop.frame.patch(self.crop.region, shape), (3, *shape)) + 20)
        places = np.stack((blue + green + red - 9, 8 * (red - green) + 6.5, 8 * (blue - green) + 6.5))
        bins = np.ravel_multi_index(tuple(places.astype(int)), _BINS, mode="clip")
        counts = np.bincount(bins.ravel(), inside.ravel() ** 4, math.prod(_BINS)).reshape(_BINS)
        return cv2.GaussianBlur(counts / counts.sum(), (3, 3), 0.5)

    @property
    def area(self) -> float:
        return float(np.mean(self.odds > 0)) * self.crop.region.area

    @property
    def is_cut(self) -> bool:
        """Whether it runs along an edge of the crop."""
        borders = self.odds[0], self.odds[-1], self.odds[:, 0], self.odds[:, -1]
        return bool(max(np.mean(border > 0) for border in borders) > CROP.cut)


class Segmenter:
    """Holds the memory. One thread at a time may use it."""

    def __init__(self, network: Network) -> None:
        self._network = network
        self._memories: list[Memory] = []
        """The first, a few older ones, and the most recent."""
        self._count = 0

    def prompt(self, crop: Crop, box: Box, afresh: bool) -> Segment | None:
        """The mask of what is in a box that is known to be right. It joins the memory, or `afresh` replaces it."""
        segment = self._prompted(crop, self._network.encode(crop.patch()), box)
        if afresh:
            self._memories = []
        self._remember(segment)
        return segment

    def follow(
        self, crop: Crop, expected: Box, area: float, accepted: Segment | None, tentative: Segment | None
    ) -> Segment | None:
        """The mask of the remembered target. `accepted` first joins the memory, and `tentative` does for this once.

        `area` is what the target has lately covered.
        """
        self._remember(accepted)
        if not self._memories:
            return None
        features = self._network.encode(crop.patch())
        masks = self._network.follow(features, self._memories + ([self._memory(tentative)] if tentative else []))
        segment = _best([_segment(crop, features, mask, False) for mask in masks], expected, CROP.expectation)
        if segment and _spills(segment, expected, area) and (mended := self._prompted(crop, features, expected)):
            return replace(mended, mask=replace(mended.mask, presence=masks[0].presence), prompted=False)
        return segment

    def _prompted(self, crop: Crop, features: Features, box: Box) -> Segment | None:
        masks = self._network.prompt(features, box=crop.within(box, SIDE))
        return _best([_segment(crop, features, mask, True) for mask in masks], box, CROP.prompt_expectation)

    def _memory(self, segment: Segment) -> Memory:
        return self._network.remember(segment.features, segment.mask, segment.prompted)

    def _remember(self, segment: Segment | None) -> None:
        if not segment:
            return
        self._memories.append(self._memory(segment))
        self._count += 1
        if len(self._memories) > 1 + CROP.older + CROP.recent:  # a recent one is dropped, or now and then grows old
            del self._memories[1 + CROP.older if self._count % CROP.older_every else 1]


def edges(box: Box) -> np.ndarray:
    return np.array((box.x, box.y, box.x + box.width, box.y + box.height))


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
    box = box_of(odds, crop.region)
    return box and Segment(crop, odds, box, features, mask, prompted)


def _spills(segment: Segment, expected: Box, area: float) -> bool:
    """Onto what touches the target, as from a head to the body. A target that comes nearer grows on every side."""
    outward = (edges(segment.box) - edges(expected)) / np.tile(expected.size, 2) * (-1, -1, 1, 1)
    lopsided = (outward - np.abs(np.roll(outward, 2))).max()
    return bool(lopsided > CROP.lopsided and segment.area > CROP.spill[segment.is_cut] * area)


def _best(segments: list[Segment | None], expected: Box, weight: float) -> Segment | None:
    found = (segment for segment in segments if segment)
    return max(found, key=lambda one: one.mask.quality + weight * one.box.overlap(expected), default=None)
