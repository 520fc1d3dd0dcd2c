"""From a clicked pixel to a box: outlines are proposed in views of many sizes, and the box is their consensus.

`guess_box` proposes them from colour and edges. The weights come from training/fit_clicks.py.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import cv2
import numpy as np
import scipy.special

from .frame import ImageView
from .geometry import MAX_ASPECT_RATIO, MIN_BOX_SIDE, Box, Point, overlap

Outline = tuple[np.ndarray, dict[str, float]]
"""A bool mask of a view, and named cues to whether it is what was meant."""


@dataclass(frozen=True)
class Outliner:
    side: int
    outlines: Callable[[np.ndarray, Point], Iterable[Outline]]
    """From (3, side, side) BGR planes and the point in them."""
    weights: dict[str, float]
    """Log odds for a unit of each cue."""
    least_view: float = 56
    """Pixels."""
    shrink: float = 0.6
    """From one view to the next."""
    least_part: float = 0.1
    """A mask's parts that are smaller than this share of its largest are noise."""

    def box_at(self, pixels: np.ndarray, point: Point) -> Box:
        """A box of a size and shape that can be tracked, for a point of a checked image."""
        boxes, cues = self.candidates(pixels, point)
        box = consensus(boxes, np.sum([weight * cues[name] for name, weight in self.weights.items()], 0))
        size = np.clip(box.size, MIN_BOX_SIDE, (MAX_ASPECT_RATIO - 1) * max(min(box.size), MIN_BOX_SIDE))
        return _within(Box(0, 0, pixels.shape[1], pixels.shape[0]), box.centre, size)

    def candidates(self, pixels: np.ndarray, point: Point) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        """(n, 4) boxes, and each cue's n values."""
        image = ImageView(pixels, (pixels.shape[0], pixels.shape[1]), True)
        found, views, own = [], [], []
        for view in self._views(image.bounds, point):
            x, y = (np.subtract(point, view[:2]) * self.side / view.size).tolist()
            for mask, cues in self.outlines(image.patch(view, (self.side, self.side)), (x, y)):
                found.append(self._bounds(mask, view) or Box.around(point, view.scaled(0.25).size))
                views.append(view)
                own.append(cues)
        boxes = np.array(found)
        named = {name: np.array([each[name] for each in own], float) for name in own[0]}
        return boxes, named | _placement(boxes, np.array(views), image.bounds, point)

    def _views(self, bounds: Box, point: Point) -> Iterator[Box]:
        """The whole image, and then ever smaller parts of it around the point."""
        side = max(bounds.size)
        while side == max(bounds.size) or side >= self.least_view:
            yield _within(bounds, point, np.minimum(side, bounds.size))
            side *= self.shrink

    def _bounds(self, mask: np.ndarray, view: Box) -> Box | None:
        parts = cv2.connectedComponentsWithStats(mask.astype(np.uint8))[2][1:]
        if not len(parts):
            return None
        parts = parts[parts[:, 4] >= self.least_part * parts[:, 4].max()]
        near, far = parts[:, :2].min(0), (parts[:, :2] + parts[:, 2:4]).max(0)
        return Box(*(np.array([near, far - near]) * view.size / len(mask)).ravel().tolist()).moved(view[:2])


def consensus(boxes: np.ndarray, log_odds: np.ndarray) -> Box:
    """The candidate with the greatest expected overlap."""
    return Box(*boxes[np.argmax(overlap(boxes[:, None], boxes) @ scipy.special.softmax(log_odds))].tolist())


def _within(bounds: Box, centre: Point, size: np.ndarray) -> Box:
    return Box(*np.clip(centre - size / 2, 0, bounds.size - size).tolist(), *size.tolist())


def _placement(boxes: np.ndarray, views: np.ndarray, bounds: Box, point: Point) -> dict[str, np.ndarray]:
    def touches(areas: np.ndarray) -> np.ndarray:
        far = areas[..., :2] + areas[..., 2:] - boxes[:, :2] - boxes[:, 2:]
        return np.hstack([boxes[:, :2] - areas[..., :2], far]) < 0.01

    areas, overlaps, at_border = boxes[:, 2:].prod(1), overlap(boxes[:, None], boxes), touches(np.array(bounds))
    cut, shared = (touches(views) & ~at_border).any(1), overlaps * (areas[:, None] + areas) / (1 + overlaps)
    encloses = (shared > 0.85 * areas[:, None]) & (areas > 1.5 * areas[:, None]) & ~cut & (at_border.sum(1) < 2)
    return {
        "cut by its view": cut,
        "sides at the border": at_border.sum(1),
        "small in the image": np.log(areas / bounds.area) ** 2,
        "small in its view": np.log(areas / views[:, 2:].prod(1)) ** 2,
        "off centre": np.hypot(*((point - boxes[:, :2]) / boxes[:, 2:] - 0.5).T),
        "upright": np.log(boxes[:, 3] / boxes[:, 2]).clip(-1, 1),
        "part of another": encloses.any(1),
    }


def _colour_outlines(patch: np.ndarray, point: Point) -> Iterator[Outline]:
    image = np.ascontiguousarray(patch.transpose(1, 2, 0)).round().astype(np.uint8)
    lab = cv2.cvtColor(image, cv2.COLOR_BGR2Lab)
    edges = np.sqrt((cv2.Sobel(lab, cv2.CV_32F, 1, 0) ** 2 + cv2.Sobel(lab, cv2.CV_32F, 0, 1) ** 2) @ (1, 4, 4))
    rows, columns = np.indices(edges.shape) + 0.5
    radii = np.hypot(columns - point[0], rows - point[1]) / len(image)
    bins = (lab // (16, 12, 12)) @ (22 * 22, 22, 1)
    seed, disc = radii < 0.04, radii < 0.17

    def histogram(weights: np.ndarray) -> np.ndarray:
        return np.bincount(bins.ravel(), weights.ravel()) / max(weights.sum(), 1)

    def strength(where: np.ndarray) -> float:
        return float(np.log(edges[where].sum() / max(where.sum(), 1) + 10))  # 10 is about the noise

    near, far = histogram(np.exp(-((radii / 0.15) ** 2) / 2))[bins], histogram(radii > 0.38)[bins]
    chances = cv2.GaussianBlur(near / (near + far), (0, 0), 1.2)
    for proposal in _flooded(image, radii), chances > 0.6, chances > 0.8, disc:
        parts = cv2.connectedComponents((proposal | seed).astype(np.uint8))[1]
        mask = parts == parts[seed][0]
        cues = {
            "edge": strength(_grown(mask, 1) & _grown(~mask, 1)),
            "detail": strength(_grown(np.outer(mask.any(1), mask.any(0)), 1)) - strength(np.ones_like(mask)),
            "contrast": 1 - np.sqrt(histogram(mask) * histogram(_grown(mask, 4) & ~mask)).sum(),
            "disc": proposal is disc,
        }
        yield mask, cues


def _grown(mask: np.ndarray, pixels: int) -> np.ndarray:
    return cv2.dilate(mask.astype(np.uint8), np.ones((2 * pixels + 1,) * 2)) > 0


def _flooded(image: np.ndarray, radii: np.ndarray) -> np.ndarray:
    """The watershed between the point and the view's rim."""
    rim = np.pad(np.zeros(np.subtract(radii.shape, 4), bool), 2, constant_values=True) & (radii > 0.2)
    markers = np.pad((rim + 2 * (radii < 0.08)).astype(np.int32), 1)  # OpenCV overwrites the outermost pixels
    return cv2.watershed(np.pad(image, ((1, 1), (1, 1), (0, 0)), "edge"), markers)[1:-1, 1:-1] == 2


_WEIGHTS = {
    "edge": 1.564,
    "detail": 2.398,
    "contrast": 2.895,
    "disc": -1.773,
    "cut by its view": -1.582,
    "sides at the border": -0.911,
    "small in the image": -0.018,
    "small in its view": -0.192,
    "off centre": -9.61,
    "upright": 3.181,
}
BY_COLOUR = Outliner(48, _colour_outlines, _WEIGHTS, least_view=32)


def guess_box(pixels: np.ndarray, point: Point) -> Box:
    """Around what stands out at a point of a checked image, as far as the image alone tells."""
    return BY_COLOUR.box_at(pixels, point)
