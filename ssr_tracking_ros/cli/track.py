"""`ssr-tracking track`: run the engine over a recording."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from ..engine.presets import DEFAULT_PRESET
from ..media.errors import InputError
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
            help="A target in the first frame that is tracked. Repeatable. "
            "With no box, point or keyframe, a page opens to choose on.",
        ),
    ] = None,
    point: Annotated[
        list[str] | None,
        typer.Option("--point", "-p", metavar="[ID=]X,Y", help="The same, from one pixel of the target. Repeatable."),
    ] = None,
    keyframes: Annotated[
        Path | None,
        typer.Option(
            "--keyframes",
            "-k",
            metavar="FILE",
            help="Rows of frame,id,x,y,width,height that start, correct and end targets. "
            "Between two boxes, tracking runs from both ends.",
        ),
    ] = None,
    forward_only: Annotated[bool, typer.Option("--forward-only", help="Do not track backward from keyframes.")] = False,
    output: Annotated[
        list[Path] | None,
        typer.Option(
            "--output",
            "-o",
            metavar="PATH",
            help="A table (.csv), an annotated video (.mp4, .avi, .mkv), a picture of the run (.png, .svg, .pdf), "
            "labels in MOT (.txt) or COCO (.json), or a ROS 2 bag (.mcap, or a new folder). Repeatable. "
            "Without one, the table is printed.",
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
    from ..evaluation.labelling.keyframes import read_keyframes
    from ..media.sources import open_source
    from .outputs import check_outputs
    from .parameters import as_preset, configure
    from .tracking import Job, named_places, track_source

    configuration = configure(tracker, overrides or ())
    preset, initial = as_preset(tracker, configuration), configuration.node.initial_boxes()
    given = read_keyframes(keyframes) if keyframes else None
    starts = named_places(box or (), point or ())
    if not starts and given is None:
        starts = {str(place): each for place, each in enumerate(initial, 1)}
    check_outputs(output or (), Path(source), force)
    for path in output or ():
        if keyframes and path.exists() and path.samefile(keyframes):
            raise InputError(f"{path} would replace the keyframes; write it elsewhere")
    job = Job(preset, starts, given, not forward_only, start, duration)
    if not track_source(open_source(source, topic, fps), job, output or ()):
        raise typer.Exit(INTERRUPTED)
