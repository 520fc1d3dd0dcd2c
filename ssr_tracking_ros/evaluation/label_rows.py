"""The rows of a label or keyframe file, as data sets ship them and as people save them."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import dropwhile
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..media.errors import InputError
from ..media.text import has_decimal_commas, split_rows, spreadsheet_text, to_number, with_decimal_point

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
    "frame": ("frame", "frameid", "frameindex", "framenumber", "frameno", "framenr", "framenum"),
    "id": ("id", "trackid", "track", "targetid", "target", "objectid"),
    "visible": ("visible", "visibility"),
    "status": ("status",),
}
_COLUMNS = {alias: column for column, aliases in _NAMES.items() for alias in aliases}
_LAYOUTS = (("x", "y", "width", "height"), ("x", "y", "right", "bottom"), ("centre_x", "centre_y", "width", "height"))
_MISSING = ("", "nan", "na", "n/a", "#n/a", "null", "none")
_DECIMAL = re.compile(r"[-+]?\d*([.,])\d+")
_NUMBER_LIKE = re.compile(r"[-+−]?\.?\d[\d.,\se+-]*", re.IGNORECASE)
_GUESSES = ("LOST", "OCCLUDED")
"""The statuses under which a table from `track` gives a box without seeing the target."""
_LAST_FRAME = 2**31 - 1


class Row(NamedTuple):
    line: int
    box: list[float]
    """x, y, width and height; NaN where the target is absent."""
    frame: int | None = None
    """From zero."""
    id: str = ""
    visible: float = math.nan
    """The share of the target that is in view."""
    is_guess: bool = False
    """A LOST or OCCLUDED box in a table from `track`."""
    is_ignored: bool = False
    """By MOT's flag."""


class Rows(NamedTuple):
    rows: list[Row]
    is_mot: bool


def read_text(path: Path) -> str:
    if path.stat().st_size > LARGEST_FILE:
        raise InputError(f"{path} is over the limit of {LARGEST_FILE >> 20} MB for a label file")
    return path.read_text(encoding="utf-8-sig", errors="replace")


def read_words(path: Path) -> list[str]:
    """The items of a list of flags or names, however they are separated."""
    return re.findall(r"[^\s,;]+", read_text(path))


def read_rows(path: Path, strict: bool = True) -> Rows:
    """Rows of x, y, width, height; of a polygon's four corners; of MOT; or of the columns that a header names.

    Unless `strict`, a box with no width or a negative one means that the target is absent.
    """
    text = read_text(path)
    try:
        header, table = _table([] if "\0" in text else text.splitlines())
        is_mot, marks, rows = header is None and _is_mot([fields for _, fields in table]), set(), []
        has_commas = has_decimal_commas(field for _, fields in table for field in fields)
        for line, fields in table:
            with _naming(line):
                cells = list(map(with_decimal_point, fields)) if has_commas else fields
                row = _named_row(line, cells, header) if header else (_mot_row if is_mot else _plain_row)(line, cells)
                numbers = [field for field, name in zip(fields, header) if name != "id"] if header else fields
                marks |= {number[1] for number in map(_DECIMAL.fullmatch, numbers) if number}
                _check(row.box, marks, strict and not row.is_ignored)
            rows.append(row if min(row.box[2:]) > 0 else row._replace(box=[math.nan] * 4, is_guess=False))
    except InputError as error:
        raise InputError(f"{path}, {error}") from None
    if not rows:
        raise InputError(f"{path} holds no boxes; it should be UTF-8 text with rows such as x,y,width,height")
    return Rows(rows, is_mot)


@contextmanager
def _naming(line: int) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"line {line}: {error}") from None


def _table(lines: list[str]) -> tuple[list[str] | None, list[tuple[int, list[str]]]]:
    """Our names for the columns, if there is a header, and the rows of data with their line numbers."""
    header: list[str] | None = None
    table: list[tuple[int, list[str]]] = []
    for line, fields in split_rows(lines):
        if not any(fields) or (fields[0].startswith("#") and fields[0].lower() not in _MISSING and table):
            continue
        with _naming(line):
            if not table and not _is_data(fields, header):
                header = _header(fields) or _header(re.split(r"[\s,;]+", " ".join(fields))) or header
            elif header is None or _header(fields) != header:
                table.append((line, fields))  # files that were joined repeat their header
    return header, table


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
    if len(set(columns) - {"", "id", "status", "visible"}) >= 3:
        raise InputError("the header does not name a whole box, such as x, y, width and height")
    return None


def _value(field: str) -> float:
    try:
        return np.nan if field.lower() in _MISSING else to_number(field)
    except InputError:
        raise
    except ValueError:
        raise InputError(f"{field[:40]!r} is not a number") from None


def _frame(field: str, first: int) -> int:
    number = _value(field)
    if not (first <= number <= _LAST_FRAME and number.is_integer()):
        origin = "MOT counts frames in" if first else "the frame column must hold"
        raise InputError(f"{origin} whole numbers, from {first}; found {field[:40]!r}")
    return int(number) - first


def _id(field: str) -> str:
    """A spreadsheet may have given it decimals."""
    return re.sub(r"^(-?\d+)[.,]0+$", r"\1", spreadsheet_text(field))


def _share(field: str) -> float:
    """MOT writes -1 where it is not known."""
    words = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}
    share = _value(field[:-1].strip()) / 100 if field.endswith("%") else words.get(field.lower())
    share = _value(field) if share is None else share
    if share > 1:
        raise InputError(f"the visibility is {field}; give the share of the target in view, from 0 to 1")
    return share if share >= 0 else math.nan


def _is_mot(table: list[list[str]]) -> bool:
    """Eight values are a polygon's, unless the first counts frames and the seventh is a flag throughout."""
    width = sum(map(bool, table[0])) if table else 0
    if width != 8:
        return width in (7, 9, 10)
    has_flags = all(fields[0].isdecimal() and fields[6:7] in (["1"], ["0"], ["-1"]) for fields in table)
    return has_flags and table[0][0] != table[-1][0]


def _mot_row(line: int, fields: list[str]) -> Row:
    """frame, id, x, y, width, height, a flag that is 0 to ignore the row, and then class and visibility, or x, y, z."""
    values = list(dropwhile(lambda field: not field, fields))
    count = sum(map(bool, values))
    if not 7 <= count <= 10 or not all(values[:count]) or not _value(values[1]).is_integer():
        raise InputError(
            "this is not MOT's frame,id,x,y,width,height,flag,class,visibility; name other columns in a header"
        )
    box, visible = [_value(field) for field in values[2:6]], _share(values[8]) if count == 9 else math.nan
    return Row(line, box, _frame(values[0], 1), _id(values[1]), visible, is_ignored=_value(values[6]) == 0)


def _plain_row(line: int, fields: list[str]) -> Row:
    filled = [field for field in fields if field]
    if len(filled) not in (4, 8):
        raise InputError(
            f"found {len(filled)} values, not x, y, width and height; "
            "if there are other columns, name them all in a header, such as frame,x,y,width,height"
        )
    values = [_value(field) for field in filled]
    if len(values) == 4:
        return Row(line, values)
    corners = np.reshape(values, (4, 2))
    return Row(line, [*corners.min(0), *np.ptp(corners, axis=0)])


def _named_row(line: int, fields: list[str], header: list[str]) -> Row:
    layout = next(layout for layout in _LAYOUTS if set(layout) <= set(header))
    wanted = [*layout, "frame"] if "frame" in header else layout
    if any(header.count(column) > 1 for column in (*wanted, "id")):
        raise InputError("the header above names a column twice")
    if any(fields[len(header) :]) or len(fields) <= max(map(header.index, wanted)):
        raise InputError(f"found {len(fields)} values under a header of {len(header)}")
    cells = dict(zip(header, fields))
    x, y, width, height = (_value(cells[column]) for column in layout)
    if "right" in layout:
        width, height = width - x, height - y
    if "centre_x" in layout:
        x, y = x - width / 2, y - height / 2
    if re.fullmatch(r"[1-9]\d{0,2}\.000", typed := cells.get("frame", "")) and "." not in cells[layout[0]]:
        raise InputError(f"the frame {typed} is ambiguous; write {typed[:-4]} or {typed.replace('.', '')}")
    frame, name = (_frame(cells["frame"], 0), _id(cells.get("id", ""))) if "frame" in cells else (None, "")
    is_guess = cells.get("status", "").upper() in _GUESSES
    return Row(line, [x, y, width, height], frame, name, _share(cells.get("visible", "")), is_guess)


def by_target(path: Path, rows: list[Row]) -> dict[str, dict[int, Row]]:
    """Each id's rows by frame, rising. Rows without frame numbers are one frame each."""
    names = list(dict.fromkeys(row.id for row in rows if row.id))
    targets: dict[str, dict[int, Row]] = {name: {} for name in names or [""]}
    for place, row in enumerate(rows):
        if not row.id and len(names) > 1:
            raise InputError(f"{path}, line {row.line}: the id is missing, and the file has several targets")
        own, frame = targets[row.id or next(iter(targets))], place if row.frame is None else row.frame
        if frame in own:
            lines = f"lines {own[frame].line} and {row.line}"
            raise InputError(f"{path} has several boxes for frame {frame}, on {lines}; give each target its own id")
        own[frame] = row
    return {name: dict(sorted(own.items())) for name, own in targets.items()}
