"""From a clicked pixel to the box of the whole object. The weights come from training/fit_clicks.py."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ..click import Outline, Outliner
from ..geometry import Box, Point
from .layout import SIDE
from .network import Network

_WEIGHTS = {
    "stability": 1.387,
    "widest reading": 1.647,
    "cut by its view": -3.686,
    "sides at the border": -1.13,
    "small in the image": 0.028,
    "small in its view": -0.017,
    "off centre": -10.803,
    "part of another": -0.768,
}


def outliner(network: Network) -> Outliner:
    def outlines(patch: np.ndarray, point: Point) -> Iterator[Outline]:
        single, widest, _narrowest, middling = network.prompt(network.encode(patch), point=point)
        for mask in single, widest, middling:
            stability = np.count_nonzero(mask.odds > 1) / (np.count_nonzero(mask.odds > -1) or 1)
            yield mask.odds > 0, {"stability": float(stability), "widest reading": mask is widest}

    return Outliner(SIDE, outlines, _WEIGHTS)


def box_at(network: Network, pixels: np.ndarray, point: Point) -> Box:
    """For a point of a checked image. It encodes five crops of a 640x480 image, and seven of a 1920x1080 one."""
    return outliner(network).box_at(pixels, point)
