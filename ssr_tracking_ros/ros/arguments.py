"""Takes `--params-file` out of ROS's hands, so that the node reads its files as the offline commands do."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

from rclpy.node import Node
from rclpy.parameter import Parameter

from .parameter_files import NODE_NAME, read_parameters


def split_files(arguments: Sequence[str]) -> tuple[list[str], list[Path]]:
    """The command line without its parameter files, and those files."""
    flags = [index for index, word in enumerate(arguments[:-1]) if word == "--params-file"]
    rest = [word for index, word in enumerate(arguments) if index not in flags and index - 1 not in flags]
    return rest, [Path(arguments[index + 1]) for index in flags]


def with_files(options: Mapping[str, Any]) -> dict[str, Any]:
    """A node's options, with the files in `cli_args` turned into overrides. `-p` and given overrides win."""
    arguments, files = split_files(options.get("cli_args") or [])
    if not files:
        return dict(options)
    remaps = dict(reversed(list(_rules(arguments, ("-r", "--remap"), NODE_NAME))))  # the first rule wins
    name = remaps.get("__node") or remaps.get("__name") or NODE_NAME
    remaps = dict(reversed(list(_rules(arguments, ("-r", "--remap"), name))))
    namespace = remaps.get("__ns") or options.get("namespace") or ""
    node = re.sub("/+", "/", f"/{namespace}/{name}")
    overrides = options.get("parameter_overrides") or []
    given = dict(_rules(arguments, ("-p", "--param"), node[1:])) | {each.name: each.value for each in overrides}
    values = read_parameters(files, node, given.get("tracker"))
    from_files = [Parameter(name, value=value) for name, value in values.items() if name not in given]
    return {**options, "cli_args": arguments, "parameter_overrides": [*from_files, *overrides]}


def is_remapped(node: Node, name: str, arguments: Sequence[str]) -> bool:
    """Also if it is remapped to the name that it has anyway."""
    rules = dict(_rules(arguments, ("-r", "--remap"), node.get_name()))
    return name in rules or node.resolve_topic_name(name) != node.resolve_topic_name(name, only_expand=True)


def _rules(arguments: Sequence[str], flags: Sequence[str], node: str) -> Iterator[tuple[str, str]]:
    """Each `[node:]name:=value` that follows one of the flags, unless it is for another node."""
    for flag, word in pairwise(arguments):
        rule = re.fullmatch(rf"(?:/?{re.escape(node)}:)?([^:]+):=(.*)", word, re.DOTALL)
        if flag in flags and rule:
            yield rule[1], rule[2].strip("'\" \n")
