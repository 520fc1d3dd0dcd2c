"""The text of a parameter file as a list of entries. No line that could be a setting is left out."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from ..engine.errors import SettingError
from .settings import resembles

LARGEST_FILE = 2**20
PARAMETERS = "ros__parameters"
_ASSIGNMENT = re.compile(r"(?m)^[ \t]*([\w.]+)[ \t]*:?=[ \t]*(.*)")


class Entry(NamedTuple):
    section: str
    """The node's name or pattern, without a leading slash; empty in a plain mapping."""
    name: str
    """Empty for a section with no parameters."""
    value: str | list[Any]
    """Left as text, since PyYAML and ROS disagree on what is a number."""
    line: int


def read_entries(path: Path, settings: Sequence[str]) -> list[Entry]:
    """`settings` are the names by which a stray setting is told from a title."""
    try:
        with path.open("rb") as file:
            data = file.read(LARGEST_FILE + 1)
    except OSError as error:
        raise SettingError(f"cannot be read: {error.strerror}") from None
    if len(data) > LARGEST_FILE:
        raise SettingError(f"it is over the limit of {LARGEST_FILE >> 20} MB for a parameter file")
    text = data.decode("utf-8-sig", errors="replace")
    lines = text.expandtabs().replace("\xa0", " ").splitlines()
    title = next((number for number, line in enumerate(lines) if ":" in line.partition("#")[0]), len(lines))
    _refuse_settings(lines, range(title), settings)
    try:
        document = yaml.compose("\n" * title + "\n".join(lines[title:]), _Loader)
        if not isinstance(document, yaml.MappingNode):
            raise SettingError("it holds no parameters; write each as 'name: value', with a space after the colon")
        leaves = list(_leaves(document))
    except (yaml.YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        fault = f"line {mark.line + 1}: {getattr(error, 'problem', '')}" if mark else "it must be UTF-8 text"
        advice = "; indent with spaces, not tabs" * ("\t" in text)
        if assignment := _ASSIGNMENT.search(text):
            advice += f"; write '{assignment[1]}: {assignment[2].strip()}', with a colon"
        raise SettingError(f"this is not valid YAML ({fault}){advice}") from None
    for _, node in leaves:
        if isinstance(node, yaml.ScalarNode) and not node.style:  # YAML joins an indented line to the value above
            _refuse_settings(lines, range(node.start_mark.line + 1, node.end_mark.line + 1), settings)
    return [_entry(name, node) for name, node in leaves]


class _Loader(yaml.BaseLoader):
    def compose_node(self, parent: Any, index: Any) -> Any:
        if self.check_event(yaml.AliasEvent):
            raise SettingError("ROS does not read YAML aliases (*name); write the values out")
        return super().compose_node(parent, index)


def _refuse_settings(lines: Sequence[str], numbers: range, settings: Sequence[str]) -> None:
    for number in numbers:
        line = lines[number].partition("#")[0].strip()
        words = re.findall(r"[^\W\d][\w.]*", line)
        if "=" in line.strip("=") or any(resembles(name, settings) for name in (*words[:1], "_".join(words))):
            raise SettingError(
                f"line {number + 1}: {line[:60]!r} is not read as a setting; "
                f"write it as 'name: value' under {PARAMETERS}, or put # before it"
            )


def _leaves(mapping: yaml.MappingNode, prefix: str = "") -> Iterator[tuple[str, yaml.Node]]:
    for key, node in mapping.value:
        if not isinstance(key, yaml.ScalarNode):
            raise SettingError(f"line {key.start_mark.line + 1}: a name must be plain text")
        if isinstance(node, yaml.MappingNode) and node.value:
            yield from _leaves(node, f"{prefix}{key.value}.")
        else:
            yield prefix + key.value, node


def _entry(path: str, node: yaml.Node) -> Entry:
    line = node.start_mark.line + 1
    if path.count(PARAMETERS) > 1:
        raise SettingError(f"line {line}: one {PARAMETERS} is inside another; a node's name must not be indented")
    if found := re.fullmatch(rf"(?:(.*)\.)?{PARAMETERS}(?:\.(.+))?", path):
        section, name = found[1] or "", found[2] or ""
    elif re.search(r"(^|\.)ros[_ ]*param", path, re.IGNORECASE):
        raise SettingError(f"line {line}: in {path!r}, the section must be spelt {PARAMETERS!r}")
    else:
        section, name = "", path
    if node.value and not name:
        raise SettingError(f"line {line}: under {PARAMETERS}, write each as 'name: value', with a space and no dash")
    if name == "engine" and not node.value:  # all its settings may be commented out
        name = ""
    value = node.value if isinstance(node, yaml.ScalarNode) else _Loader("").construct_object(node, deep=True)
    return Entry(re.sub(r"[./]+", "/", section).strip("/"), name, value, line)
