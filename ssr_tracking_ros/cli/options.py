"""Arguments and options that several commands share."""

from __future__ import annotations

import math
from typing import Annotated

import typer

from ..engine.geometry import Box, Point
from ..media.errors import InputError
from ..media.text import split_fields, to_number

SOURCES = "A ROS 1 or ROS 2 bag, a video, a folder of images, a TIFF stack, a webcam's number, or the built-in 'scene'."


def _finite(value: float | None) -> float | None:
    if value is not None and not math.isfinite(value):
        raise typer.BadParameter("it must be a finite number")
    return value


SourceName = Annotated[str, typer.Argument(metavar="SOURCE", help=SOURCES, show_default=False)]
Topic = Annotated[str | None, typer.Option(metavar="TOPIC", help="The image topic, where a bag has several.")]
Fps = Annotated[
    float | None,
    typer.Option(metavar="RATE", help="The frame rate of a folder (30 if not given), or one to replace a video's."),
]
Start = Annotated[
    float, typer.Option(min=0, callback=_finite, metavar="SECONDS", help="Seconds to skip, from the first frame.")
]
Duration = Annotated[
    float | None,
    typer.Option(min=0, callback=_finite, metavar="SECONDS", help="Stop after this many seconds of frames."),
]
TrackerName = Annotated[
    str, typer.Option("--tracker", "-t", metavar="PRESET|FILE", help="A preset, or a parameter file of the node.")
]
Overrides = Annotated[
    list[str] | None, typer.Option("--set", metavar="NAME=VALUE", help="Change one engine setting. Repeatable.")
]
Force = Annotated[bool, typer.Option("--force", help="Replace outputs that exist.")]


def parse_box(text: str) -> Box:
    try:
        return Box(*map(to_number, split_fields(text.strip("()[] "))))
    except (TypeError, ValueError):
        raise InputError(f"a box is four numbers, X,Y,WIDTH,HEIGHT, not {text!r}") from None


def parse_point(text: str) -> Point:
    try:
        x, y = map(to_number, split_fields(text.strip("()[] ")))
    except ValueError:
        raise InputError(f"a point is two numbers, X,Y, not {text!r}") from None
    return x, y
