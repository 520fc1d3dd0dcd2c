"""`ssr-tracking track`: run the engine over a recording."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from ..engine.presets import DEFAULT_PRESET
from . import options
from .interrupts import INTERRUPTED


def track(
    source: options.SourceName,
    box: Annotated[
        list[str] | None,
        typer.Option(
            "--box",
            "-b",
            metavar="[ID=]X,Y,W,H",
            help="A target in the first frame that is tracked. Repeatable. Without one, drag boxes with the mouse.",
        ),
    ] = None,
    output: Annotated[
        list[Path] | None,
        typer.Option(
            "--output",
            "-o",
            metavar="PATH",
            help="A table (.csv), an annotated video (.mp4, .avi, .mkv), a picture of the run (.png, .svg, .pdf), "
            "or a ROS 2 bag (.mcap, or a new folder). Repeatable. Without one, the table is printed.",
        ),
    ] = None,
    tracker: options.TrackerName = DEFAULT_PRESET,
    overrides: options.Overrides = None,
    topic: options.Topic = None,
    start: options.Start = 0.0,
    duration: options.Duration = None,
    fps: options.Fps = None,
    force: options.Force = False,
) -> None:
    """Track targets through a bag, a video, a folder of images or a webcam."""
    from ..media.sources import open_source
    from .outputs import check_outputs
    from .parameters import as_preset, configure
    from .tracking import named_boxes, track_source

    configuration = configure(tracker, overrides or ())
    preset, initial = as_preset(tracker, configuration), configuration.node.initial_boxes()
    boxes = named_boxes(box) if box else {str(place): each for place, each in enumerate(initial, 1)}
    check_outputs(output or (), Path(source), force)
    if not track_source(open_source(source, topic, fps), preset, boxes, output or (), start, duration):
        raise typer.Exit(INTERRUPTED)
