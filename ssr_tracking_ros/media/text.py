"""Numbers as people type them, and names that must stay text."""

from __future__ import annotations

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from .errors import InputError

if TYPE_CHECKING:
    from _csv import Reader

_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")
_NUMBER = re.compile(r"[-+−]?(\d+([.,]\d*)?|\.\d+)(e[-+]?\d+)?|nan", re.IGNORECASE)
_SAMPLE_LINES = 200


def split_rows(lines: Sequence[str]) -> Iterator[tuple[int, list[str]]]:
    """Each row's first line, from 1, and its fields. The separator is the one that leaves the most numbers whole."""
    number = 1
    try:
        rows = _reader(lines, _separator(lines[:_SAMPLE_LINES]))
        for fields in rows:
            # A quoted note may run over several lines, but not over rows of numbers.
            if any(_numbers(split_fields(line)) >= 4 for field in fields for line in field.splitlines()[1:]):
                raise csv.Error("a quotation mark is not closed")
            yield number, split_fields(fields[0]) if len(fields) == 1 else [field.strip() for field in fields]
            number = rows.line_num + 1
    except csv.Error as error:
        raise InputError(f"line {number}: {error}") from None


def split_fields(line: str) -> list[str]:
    """The fields of one line, by its own separator."""
    lines = [" ".join(line.splitlines())]
    return [field.strip() for field in next(_reader(lines, _separator(lines)))]


def _reader(lines: Sequence[str], separator: str) -> Reader:
    spaced = (line.strip().replace("\t", " ") if separator == " " else line for line in lines)
    return csv.reader((line + "\n" for line in spaced), delimiter=separator, skipinitialspace=True)


def _separator(lines: Sequence[str]) -> str:
    return max(";\t, ", key=lambda separator: sum(map(_numbers, _reader(lines, separator))))


def _numbers(fields: Sequence[str]) -> int:
    return sum(bool(_NUMBER.fullmatch(field.strip())) for field in fields)


def to_number(text: str) -> float:
    """A number with a decimal point or comma. Raises `ValueError`, and `InputError` where it could be either."""
    if _GROUPED.fullmatch(text):
        whole, decimal = text.replace(",", ""), text.replace(",", ".")
        raise InputError(f"{text} is ambiguous; write {whole} or {decimal}")
    return float(text.replace(",", ".").replace("−", "-"))


def has_decimal_commas(fields: Iterable[str]) -> bool:
    """Whether some number has a comma that cannot separate thousands, which settles it for the others."""
    return any("," in field and _NUMBER.fullmatch(field) and not _GROUPED.fullmatch(field) for field in fields)


def with_decimal_point(field: str) -> str:
    """For a file that is known to have decimal commas."""
    return field.replace(",", ".") if _NUMBER.fullmatch(field) else field


def spreadsheet_safe(text: str) -> str:
    """Text for a CSV cell: an apostrophe goes before whatever a spreadsheet would run as a formula."""
    return "'" + text if text.lstrip().startswith(("=", "+", "-", "@")) or text.startswith(("\t", "\r")) else text


def spreadsheet_text(cell: str) -> str:
    """The text that `spreadsheet_safe` was given."""
    return cell[1:] if cell.startswith("'") and spreadsheet_safe(cell[1:]) == cell else cell
