"""`ssr-tracking play`: publish a recording as a camera."""

from __future__ import annotations

import math
from typing import Annotated

import typer

from ..media.errors import InputError
from . import options

ROS_ARGUMENTS = {"allow_extra_args": True, "ignore_unknown_options": True}


def play(
    context: typer.Context,
    source: options.SourceName,
    to: Annotated[str, typer.Option(metavar="TOPIC", help="The topic to publish the images on.")] = "image",
    rate: Annotated[float, typer.Option(metavar="FACTOR", help="Speed, as a multiple of the recording's own.")] = 1.0,
    loop: Annotated[bool, typer.Option("--loop", help="Start again at the end.")] = False,
    clock: Annotated[bool, typer.Option("--clock", help="Publish /clock, for nodes with use_sim_time.")] = False,
    paused: Annotated[
        bool, typer.Option("--paused", help="Repeat the first frame until Enter is pressed, to draw a box on it.")
    ] = False,
    topic: options.Topic = None,
    start: options.Start = 0.0,
    duration: options.Duration = None,
    fps: options.Fps = None,
) -> None:
    """Publish a bag, a video, a folder of images or a webcam as a ROS 2 camera. Takes --ros-args last."""
    from ..media.sources import open_source
    from .camera import Playback, publish

    if context.args and context.args[0] != "--ros-args":
        raise InputError(f"play has no option or argument {context.args[0]!r}; see --help")
    if not (math.isfinite(rate) and rate > 0):
        raise InputError(f"--rate must be above zero, not {rate:g}")
    playback = Playback(to, rate, loop, clock, paused, start, duration)
    count = publish(open_source(source, topic, fps), playback, context.args)
    print(f"published {count} frames")
