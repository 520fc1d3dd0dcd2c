"""True masks in image files, and a tracker's masks as text."""

from __future__ import annotations

import base64
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import PIL.Image

from ..engine.geometry import Box
from ..media.errors import InputError


def read_mask_values(path: Path) -> np.ndarray:
    """Grey levels, or the indexes of a palette."""
    try:
        with PIL.Image.open(path) as image:
            return np.asarray(image.convert("RGB")).max(2) if len(image.getbands()) > 1 else np.asarray(image)
    except (OSError, PIL.Image.DecompressionBombError) as error:
        raise InputError(f"cannot read the mask {path}: {error}") from None


@dataclass(frozen=True)
class MaskFiles:
    files: Sequence[Path]
    """One for each frame of the source."""
    value: int | None = None
    """The target's pixels; without one, all that are not zero."""

    def read(self, frame: int) -> np.ndarray:
        values = read_mask_values(self.files[frame])
        return values > 0 if self.value is None else values == self.value

    def overlap(self, frame: int, packed: str, box: np.ndarray) -> float:
        """With the tracker's mask, or its filled box where it gave none. Two empty masks agree fully, as in DAVIS."""
        true = self.read(frame)
        if packed:
            bits = np.unpackbits(np.frombuffer(zlib.decompress(base64.b64decode(packed)), np.uint8), count=true.size)
            found: np.ndarray = bits.reshape(true.shape) > 0
        else:
            (left, top), (right, bottom) = np.maximum([box[:2], box[:2] + box[2:]], 0).round().astype(int)
            found = np.zeros_like(true)
            found[top:bottom, left:right] = True
        either = np.count_nonzero(found | true)
        return np.count_nonzero(found & true) / either if either else 1.0


def pack_mask(mask: np.ndarray | None) -> str:
    """Its bits row by row, deflated, in base 64."""
    return "" if mask is None else base64.b64encode(zlib.compress(np.packbits(mask).tobytes())).decode()


def box_around(mask: np.ndarray) -> Box:
    return Box(*cv2.boundingRect(mask.view(np.uint8))) if mask.any() else Box(*[np.nan] * 4)
