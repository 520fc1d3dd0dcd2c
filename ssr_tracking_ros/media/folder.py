"""Folders of image files, and TIFF stacks."""

from __future__ import annotations

import logging
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache, partial
from pathlib import Path

import cv2
import numpy as np
from natsort import natsorted, ns
from PIL.TiffImagePlugin import TiffImageFile

from ..engine.errors import ImageError
from .contrast import ContrastStretch
from .frames import DEFAULT_RATE, Packet, Source, even_stamp

TIFF_SUFFIXES = (".tif", ".tiff")
IMAGE_SUFFIXES = (".bmp", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".webp", *TIFF_SUFFIXES)
_AS_STORED = cv2.IMREAD_ANYCOLOR | cv2.IMREAD_ANYDEPTH
_AFTER_POINT = re.compile(r"(?<=\d\.)\d+")
_PAGES_AT_ONCE = 16
"""OpenCV walks a TIFF from its first page at every call."""

log = logging.getLogger(__name__)


def natural_order(names: Iterable[str]) -> list[str]:
    """Sorted without regard to case, and with numbers by value: 2 before 10.

    The digits after a point are a fraction (1.25 before 1.3) or a count, such as of nanoseconds
    (1.9000000 before 1.42333333). Their zeros show which: a count has none in front, and a fraction
    of varying length has none behind.
    """
    as_counts = natsorted(sorted(names), alg=ns.IGNORECASE)
    tails = {tail for name in as_counts for tail in _AFTER_POINT.findall(name)} - {"0"}
    lengths = set(map(len, tails))
    if len(lengths) < 2:
        return as_counts
    pad = partial(_AFTER_POINT.sub, lambda tail: tail[0].ljust(max(lengths), "0"))
    as_fractions = natsorted(as_counts, pad, alg=ns.IGNORECASE)
    if as_fractions == as_counts or any(tail.startswith("0") for tail in tails):
        return as_fractions
    if any(tail.endswith("0") for tail in tails):
        return as_counts
    chosen, other = (as_counts, as_fractions) if max(lengths) in (6, 9) else (as_fractions, as_counts)
    pair = next(pair for pair in zip(chosen, other) if pair[0] != pair[1])
    log.warning("the order of the names is ambiguous; taking %s before %s. Pad the numbers with zeros", *pair)
    return chosen


def files_in(folder: Path, suffixes: tuple[str, ...]) -> list[str]:
    """The names with one of the suffixes, in natural order, without hidden files."""
    return natural_order(name for name in os.listdir(folder) if name[0] != "." and name.lower().endswith(suffixes))


def read_image(path: Path, stretch: ContrastStretch | None = None) -> np.ndarray:
    """A file as a uint8 BGR or grey image. Deeper files are stretched, as the node does with such frames."""
    data = np.fromfile(path, np.uint8)
    image = cv2.imdecode(data, _AS_STORED) if data.size else None
    if image is None:
        raise ImageError(f"{path} is damaged, or is not an image")
    return (stretch or ContrastStretch())(image)


def _pages(path: Path, first: int, count: int = _PAGES_AT_ONCE) -> Sequence[np.ndarray]:
    return cv2.imreadmulti(str(path), first, count, flags=_AS_STORED)[1]


def _page_count(path: Path) -> int:
    """A second page of another size is a thumbnail."""
    count = max(1, cv2.imcount(str(path), _AS_STORED))
    # OpenCV stops silently at a page that is missing; Pillow tells whether the last one points to another.
    with suppress(EOFError, OSError, SyntaxError, ValueError), TiffImageFile(path) as stack:
        stack.seek(count - 1)
        if stack.tag_v2.next:
            log.warning("%s is cut short or damaged after page %d", path, count)
    return count if count > 1 and len({page.shape for page in _pages(path, 0, 2)}) == 1 else 1


class ImageFiles(Source):
    """Image files of one folder, as frames at an even rate. Each page of a TIFF is a frame."""

    def __init__(self, folder: Path, names: Sequence[str], rate: float | None = None) -> None:
        self.name, self.rate = str(folder / names[0] if len(names) == 1 else folder), rate or DEFAULT_RATE
        self._folder, self._names = folder.resolve(), names
        self._page_counts = [
            _page_count(folder / name) if name.lower().endswith(TIFF_SUFFIXES) else 1 for name in names
        ]
        self.count = sum(self._page_counts)

    def files(self) -> list[Path]:
        return [self._folder / name for name in self._names]

    def packets(self) -> Iterator[Packet]:
        stretch, batch = ContrastStretch(), lru_cache(1)(_pages)

        def read_page(path: Path, page: int) -> np.ndarray:
            place = page % _PAGES_AT_ONCE
            for image in batch(path, page - place)[place:] or _pages(path, page, 1):  # a batch ends at a bad page
                return stretch(image)
            raise ImageError(f"page {page + 1} of {path} is damaged")

        readers = (
            partial(read_page, path, page) if count > 1 else partial(read_image, path, stretch)
            for path, count in zip(self.files(), self._page_counts)
            for page in range(count)
        )
        return (Packet(even_stamp(number, self.rate), read) for number, read in enumerate(readers))
