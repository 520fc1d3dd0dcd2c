"""Label files: a box for each frame, as data sets ship them and as people save them."""

from __future__ import annotations

import logging
import math
import re
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..media.errors import InputError
from ..media.text import split_fields, to_number

LARGEST_FILE = 64 * 2**20
_NAMES = {
    "x": ("x", "left", "xmin", "x1", "xtl"),
    "y": ("y", "top", "ymin", "y1", "ytl"),
    "width": ("width", "w"),
    "height": ("height", "h"),
    "right": ("right", "xmax", "x2", "xbr"),
    "bottom": ("bottom", "ymax", "y2", "ybr"),
    "centre_x": ("cx", "xc", "centrex", "centerx", "xcentre", "xcenter"),
    "centre_y": ("cy", "yc", "centrey", "centery", "ycentre", "ycenter"),
    "frame": ("frame", "frameid", "frameindex", "framenumber"),
    "status": ("status",),
}
_COLUMNS = {alias: column for column, aliases in _NAMES.items() for alias in aliases}
_LAYOUTS = (("x", "y", "width", "height"), ("x", "y", "right", "bottom"), ("centre_x", "centre_y", "width", "height"))
_MISSING = ("", "nan", "na", "n/a", "#n/a", "null", "none")
_DECIMAL = re.compile(r"[-+]?\d*([.,])\d+")
_NUMBER_LIKE = re.compile(r"[-+−]?\.?\d[\d.,\se+-]*", re.IGNORECASE)
_GUESSES = ("LOST", "OCCLUDED")
"""The statuses under which a table from `track` gives a box without seeing the target."""

log = logging.getLogger(__name__)


class Labels(NamedTuple):
    boxes: np.ndarray
    """(rows, 4) of x, y, width, height; NaN where the target is absent."""
    frames: np.ndarray | None
    """The frame of each row, rising, where the file has such a column."""


def read_text(path: Path) -> str:
    if path.stat().st_size > LARGEST_FILE:
        raise InputError(f"{path} is over the limit of {LARGEST_FILE >> 20} MB for a label file")
    return path.read_text(encoding="utf-8-sig", errors="replace")


def read_words(path: Path) -> list[str]:
    """The items of a list of flags or names, however they are separated."""
    return re.findall(r"[^\s,;]+", read_text(path))


def read_labels(path: Path, strict: bool = True) -> Labels:
    """Rows of x, y, width, height, or of a polygon's four corners, or of the columns that a header names.

    Unless `strict`, a box with no width or a negative one means that the target is absent.
    """
    header: list[str] | None = None
    rows: list[list[float]] = []
    guesses: list[int] = []
    marks: set[str] = set()
    for number, line in enumerate(read_text(path).splitlines(), 1):
        fields = split_fields(line)
        if not any(fields) or (line.lstrip().startswith("#") and rows):
            continue
        try:
            if not rows and not _is_data(fields, header):
                header = _header(fields) or _header(line.split()) or header
            elif header is None or _header(fields) != header:  # files that were joined repeat their header
                rows.append(_plain_row(fields) if header is None else _named_row(fields, header))
                marks |= {number[1] for number in map(_DECIMAL.fullmatch, fields) if number}
                status = dict(zip(header or (), fields)).get("status", "").upper()
                if status in _GUESSES and min(rows[-1][2:4]) > 0:
                    guesses.append(len(rows) - 1)
                _check(rows[-1][:4], marks, strict)
        except InputError as error:
            raise InputError(f"{path}, line {number}: {error}") from None
    if not rows:
        raise InputError(
            f"{path} holds no boxes; it should be UTF-8 text with a row of x,y,width,height for each frame"
        )
    table = np.array(rows)
    boxes = table[:, :4]
    boxes[~(np.isfinite(boxes).all(1) & (boxes[:, 2:] > 0).all(1))] = np.nan
    if np.isnan(np.delete(boxes, guesses, 0)).all():
        raise InputError(f"{path} has no box with a positive width and height" + " that is TRACKING" * bool(guesses))
    if guesses:
        log.warning(
            "%s: %d LOST or OCCLUDED rows are not labels; set those you corrected to TRACKING", path, len(guesses)
        )
    elif table.shape[1] == 4:
        return Labels(boxes, None)
    frames = table[:, 4] if table.shape[1] > 4 else np.arange(len(table))
    return _by_frame(path, np.delete(boxes, guesses, 0), np.delete(frames, guesses))


def _check(box: list[float], marks: set[str], strict: bool) -> None:
    if len(marks) > 1:
        raise InputError("numbers have both points and commas; use one decimal mark, and no thousands separator")
    if not (all(map(math.isfinite, box)) or all(map(math.isnan, box))):
        raise InputError("the box is incomplete; give all four values, or nan for all four where the target is absent")
    width, height = box[2:]
    if strict and min(width, height) <= 0 and (width, height) not in ((0, 0), (-1, -1)):
        raise InputError(
            f"the box is {width:g} wide and {height:g} high; both must be above zero, "
            "or all four values nan where the target is absent"
        )


def _is_data(fields: list[str], header: list[str] | None) -> bool:
    """False for a title or a header. A first row with a slip in it is data, so that it is reported."""
    numeric = [bool(_NUMBER_LIKE.fullmatch(field)) or field.lower() == "nan" for field in fields]
    absent = all(field.lower() in _MISSING for field in fields)
    if header and not fields[0].startswith("#") and len(re.findall(r"\d+", " ".join(fields))) >= 4:
        return True  # a stray tab or semicolon has split it wrongly
    return absent or sum(numeric) >= (1 if header else min(3, sum(map(bool, fields))))


def _header(fields: list[str]) -> list[str] | None:
    """Our name for each column, if the fields name a whole box."""
    words = [re.sub(r"^(bbox|bb|box)|\(.*\)|\[.*\]|[^a-z0-9]", "", field.lower().lstrip("# ")) for field in fields]
    columns = [_COLUMNS.get(word, "") for word in words if fields[0] != "#" or word]
    if "x4" in words:
        return None  # a polygon, which needs no names
    if any(set(layout) <= set(columns) for layout in _LAYOUTS):
        return columns
    if len(set(columns) - {"", "status"}) >= 3:
        raise InputError("the header does not name a whole box, such as x, y, width and height")
    return None


def _value(field: str) -> float:
    try:
        return np.nan if field.lower() in _MISSING else to_number(field)
    except InputError:
        raise
    except ValueError:
        raise InputError(f"{field[:40]!r} is not a number") from None


def _plain_row(fields: list[str]) -> list[float]:
    filled = [field for field in fields if field]
    if len(filled) not in (4, 8):
        raise InputError(
            f"found {len(filled)} values, not x, y, width and height; "
            "if there are other columns, name them all in a header, such as frame,x,y,width,height"
        )
    values = [_value(field) for field in filled]
    if len(values) == 4:
        return values
    corners = np.reshape(values, (4, 2))
    return [*corners.min(0), *np.ptp(corners, axis=0)]


def _named_row(fields: list[str], header: list[str]) -> list[float]:
    layout = next(layout for layout in _LAYOUTS if set(layout) <= set(header))
    wanted = [*layout, "frame"] if "frame" in header else layout
    if any(header.count(column) > 1 for column in wanted):
        raise InputError("the header above names a column twice")
    if any(fields[len(header) :]) or len(fields) <= max(map(header.index, wanted)):
        raise InputError(f"found {len(fields)} values under a header of {len(header)}")
    x, y, width, height, *frame = (_value(fields[header.index(column)]) for column in wanted)
    if "right" in layout:
        width, height = width - x, height - y
    if "centre_x" in layout:
        x, y = x - width / 2, y - height / 2
    return [x, y, width, height, *frame]


def _by_frame(path: Path, boxes: np.ndarray, frames: np.ndarray) -> Labels:
    if not (np.isfinite(frames) & (frames >= 0) & (frames < 2**31) & (frames == np.round(frames))).all():
        raise InputError(f"{path}: the frame column must hold whole numbers, from 0")
    numbers, places, counts = np.unique(frames.astype(int), return_index=True, return_counts=True)
    if counts.max() > 1:
        raise InputError(f"{path} has several boxes for frame {numbers[counts.argmax()]}; keep one target to a file")
    return Labels(boxes[places], numbers)
