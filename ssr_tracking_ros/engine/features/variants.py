"""Looks that a target may soon have, made from the one that it has."""

from __future__ import annotations

import cv2
import numpy as np

from ..geometry import PIXEL_CENTRE

_TURNS = (-25, -10, 10, 25)
"""Degrees."""
_BLUR = 2.0
"""Pixels."""


def variants(patch: np.ndarray) -> list[np.ndarray]:
    """A square patch mirrored, blurred and turned about its centre."""
    middle = patch.shape[-1] / 2 - PIXEL_CENTRE
    turned = [
        np.array([cv2.warpAffine(plane, turn, plane.shape, borderMode=cv2.BORDER_REPLICATE) for plane in patch])
        for turn in (cv2.getRotationMatrix2D((middle, middle), degrees, 1) for degrees in _TURNS)
    ]
    return [patch[..., ::-1].copy(), np.array([cv2.GaussianBlur(plane, (0, 0), _BLUR) for plane in patch]), *turned]
