"""A target's mask, kept small until someone asks for it at the image's size."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace

import cv2
import numpy as np

from .geometry import Box


@dataclass(frozen=True, eq=False)
class Silhouette:
    odds: np.ndarray
    """A float32 grid of log odds that a pixel shows the target."""
    region: Box
    """The part of the image that the grid covers; it may reach outside."""
    shape: tuple[int, int]
    """The image's rows and columns."""
    rivals: tuple[Silhouette, ...] = ()
    """Of other targets. A pixel that several cover goes to the surest, and to none in a tie."""

    def zoomed(self, zoom: float, shape: tuple[int, int]) -> Silhouette:
        return replace(self, region=self.region.zoomed(zoom), shape=shape)

    def among(self, silhouettes: Iterable[Silhouette]) -> Silhouette:
        return replace(
            self, rivals=tuple(one for one in silhouettes if one is not self and one.region.overlap(self.region))
        )

    def window(self) -> tuple[np.ndarray, tuple[slice, slice]]:
        """The bool mask of a part of the image that holds all of it, and that part's rows and columns."""
        x, y, width, height = self.region
        left, right = np.clip((np.floor(x), np.ceil(x + width)), 0, self.shape[1]).astype(int).tolist()
        top, bottom = np.clip((np.floor(y), np.ceil(y + height)), 0, self.shape[0]).astype(int).tolist()
        part, size = (slice(top, bottom), slice(left, right)), (right - left, bottom - top)
        if not min(size):
            return np.zeros(size[::-1], bool), part
        own = self._sampled((left, top), size)
        mask = own > 0
        for rival in self.rivals:
            mask &= own > rival._sampled((left, top), size)
        return mask, part

    def mask(self) -> np.ndarray:
        whole, (mask, part) = np.zeros(self.shape, bool), self.window()
        whole[part] = mask
        return whole

    def outlines(self) -> list[np.ndarray]:
        """The edges of its parts and holes, each as (n, 2) pixel coordinates, x first."""
        mask, (rows, columns) = self.window()
        if not mask.any():
            return []
        corner = columns.start, rows.start
        found = cv2.findContours(mask.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE, offset=corner)[0]
        return [points[:, 0] for points in found]

    def _sampled(self, corner: tuple[int, int], size: tuple[int, int]) -> np.ndarray:
        """From the grid's own corner, so that a pixel has the same value in every window."""
        steps = np.divide(self.odds.shape[::-1], self.region.size)
        across, down = (
            ((np.arange(first, first + count) + 0.5 - origin) * step - 0.5).astype(np.float32)
            for first, count, origin, step in zip(corner, size, (self.region.x, self.region.y), steps)
        )
        columns, rows = np.meshgrid(across, down)
        return cv2.remap(self.odds, columns, rows, cv2.INTER_LINEAR, borderValue=(-8.0,))
