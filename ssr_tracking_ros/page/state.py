"""What the page shows. Boxes are in shares of the picture's width and height, whatever its size."""

from __future__ import annotations

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from ..drawing import Colour
from ..engine.geometry import Box


@dataclass(frozen=True, eq=False)
class Picture:
    jpeg: bytes
    stamp: int = 0
    """The page names this picture by it, in a command."""
    taken: float = field(default_factory=time.monotonic)
    """On the steady clock."""


@dataclass(frozen=True)
class Row:
    """One target in the list."""

    id: str
    colour: Colour
    box: Box
    status: str = ""
    detail: str = ""


@dataclass(frozen=True)
class Health:
    level: str
    """`ok`, `warn` or `error`."""
    messages: Sequence[str]
    values: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class State:
    title: str
    live: bool
    """Whether it is of a running node. Otherwise the picture is a still, on which boxes are collected."""
    picture: Picture | None = None
    responses: Picture | None = None
    targets: Sequence[Row] = ()
    followed: str = ""
    next_id: str = ""
    """The target that the next click or drag is for; empty for a new one with a number."""
    corrects: bool = False
    """Whether that corrects a current target of this id, instead of replacing it."""
    health: Health | None = None


def to_shares(box: Box, size: tuple[int, int]) -> Box:
    return Box(*(value / side for value, side in zip(box, size * 2)))


def to_pixels(box: Box, size: tuple[int, int]) -> Box:
    return Box(*(value * side for value, side in zip(box, size * 2)))
