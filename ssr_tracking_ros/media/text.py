"""Numbers as people type them, and names that must stay text."""

from __future__ import annotations

import re

from .errors import InputError

_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")


def split_fields(line: str) -> list[str]:
    """A row's fields. Semicolons or tabs separate if there are any, so that a comma can be a decimal mark."""
    line = line.replace('"', "").strip(" \r\n") if ";" in line or "\t" in line else line.strip()
    if ";" in line:
        fields = line.split(";")
    elif "\t" in line.strip() and not re.search(r",\s", line):
        fields = line.split("\t")
    elif '"' in line:
        fields = [quoted or bare for quoted, bare in re.findall(r'(?:^|,|\s)\s*(?:"([^"]*)"|([^,\s"]*))', line)]
    elif "," in line and not re.search(r"\d\s+[-+]?\d", line):
        fields = line.split(",")
    else:
        fields = line.split()
    return [field.strip() for field in fields]


def to_number(text: str) -> float:
    """A number with a decimal point or comma. Raises `ValueError`, and `InputError` where it could be either."""
    if _GROUPED.fullmatch(text):
        whole, decimal = text.replace(",", ""), text.replace(",", ".")
        raise InputError(f"{text} is ambiguous; write {whole} or {decimal}")
    return float(text.replace(",", ".").replace("−", "-"))


def spreadsheet_safe(text: str) -> str:
    """Text for a CSV cell: an apostrophe goes before whatever a spreadsheet would run as a formula."""
    return "'" + text if text.lstrip().startswith(("=", "+", "-", "@")) or text.startswith(("\t", "\r")) else text
