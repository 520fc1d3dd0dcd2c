"""Folders of image files."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from ..engine.errors import ImageError
from .contrast import ContrastStretch
from .frames import DEFAULT_RATE, Packet, Source, even_stamp

IMAGE_SUFFIXES = (".bmp", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp")


def natural_order(names: Iterable[str]) -> list[str]:
    """Sorted without regard to case, and with numbers by value: 2 before 10, and 1.25 before 1.3."""

    def key(name: str) -> tuple[list[str | Decimal], str]:
        parts = re.split(r"(\d+(?:\.\d+)?)", name.casefold())
        return [Decimal(part) if place % 2 else part for place, part in enumerate(parts)], name

    return sorted(names, key=key)


def files_in(folder: Path, suffixes: tuple[str, ...]) -> list[str]:
    """The names with one of the suffixes, in natural order, without hidden files."""
    return natural_order(name for name in os.listdir(folder) if name[0] != "." and name.lower().endswith(suffixes))


def read_image(path: Path, stretch: ContrastStretch | None = None) -> np.ndarray:
    """A file as a uint8 BGR or grey image. 16-bit files are stretched, as the node does with 16-bit frames."""
    data = np.fromfile(path, np.uint8)
    image = cv2.imdecode(data, cv2.IMREAD_ANYCOLOR | cv2.IMREAD_ANYDEPTH) if data.size else None
    if image is None or image.dtype not in (np.uint8, np.uint16):
        raise ImageError(f"{path} is damaged, or is not an 8-bit or 16-bit image")
    return image if image.dtype == np.uint8 else (stretch or ContrastStretch())(image)


class ImageFiles(Source):
    """Image files of one folder, as frames at an even rate."""

    def __init__(self, folder: Path, names: Sequence[str], rate: float | None = None) -> None:
        self.name, self.rate, self.count = str(folder), rate or DEFAULT_RATE, len(names)
        self._folder, self._names = folder.resolve(), names

    def packets(self) -> Iterator[Packet]:
        stretch = ContrastStretch()
        for number, name in enumerate(self._names):
            yield Packet(even_stamp(number, self.rate), partial(read_image, self._folder / name, stretch))
