"""`ssr-tracking demo`: a camera and the node as separate processes, and a video of what the node saw."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Annotated

import typer

from ..engine.presets import DEFAULT_PRESET
from ..media.errors import InputError
from . import options
from .interrupts import INTERRUPTED

FOLDER = Path("demo-output")


def demo(
    source: Annotated[str, typer.Argument(metavar="[SOURCE]", help=options.SOURCES)] = "scene",
    box: Annotated[
        str | None,
        typer.Option(
            "--box", "-b", metavar="X,Y,W,H", help="The target in the first frame; or choose it in a browser."
        ),
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            metavar="FILE",
            help=f"The video. The summary goes beside it.  [default: a new file in {FOLDER}/]",
        ),
    ] = None,
    tracker: options.TrackerName = DEFAULT_PRESET,
    topic: options.Topic = None,
    duration: options.Duration = None,
    force: options.Force = False,
) -> None:
    """Run a camera and the tracker node on this machine alone, and write an annotated video and a summary."""
    from ..engine.geometry import checked_box
    from ..media.sources import open_source
    from ..media.staging import staged, unused_name
    from ..media.video_writer import CODECS
    from .demo_run import run_demo
    from .outputs import check_outputs
    from .parameters import choose_tracker
    from .tracking import first_boxes

    preset, footage = choose_tracker(tracker), open_source(source, topic)
    if footage.is_live:
        raise InputError("the demo needs a recording; for a webcam, use 'track', or 'play' with the node")
    if output is not None:
        if output.suffix.lower() not in CODECS:
            raise InputError(f"the demo writes a video, so {output} must end in one of {', '.join(CODECS)}")
        check_outputs([output, output.with_suffix(".txt")], Path(source), force, (*CODECS, ".txt"))
    first = next(footage.frames(0, duration))
    if box:
        target = checked_box(options.parse_box(box), first.image.shape)
    else:
        target = first_boxes(footage, first, lambda pixels, point: preset.load().box_at(pixels, point))["1"]
    playing = [os.path.abspath(source) if os.path.exists(source) else source]
    playing += ["--topic", topic] if topic else []
    playing += ["--duration", str(duration)] if duration else []
    if output is None:
        FOLDER.mkdir(exist_ok=True)
        output = unused_name(FOLDER / "demo.mp4", ".txt")
    with staged([output, output.with_suffix(".txt")]) as (video, text):
        summary, finished = run_demo(footage, playing, footage.count_between(0, duration), preset, target, video)
        text.write_text(summary + "\n", encoding="utf-8", errors="replace")
    print(f"{summary}\nwrote {output} and {output.with_suffix('.txt')}")
    if not finished:
        raise typer.Exit(INTERRUPTED)
