"""`ssr-tracking eval`: score trackers on labelled footage."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..engine.presets import DEFAULT_PRESET
from ..media.errors import InputError
from . import options

if TYPE_CHECKING:
    from ..evaluation.sequences import Sequence


def evaluate(
    data: Annotated[
        str,
        typer.Argument(metavar="DATA", help="The folder of a benchmark set; a recording, with --labels; or 'scene'."),
    ],
    tracker: Annotated[
        list[str] | None,
        typer.Option(
            "--tracker",
            "-t",
            metavar="PRESET|FILE",
            help="A preset, a parameter file, or opencv:csrt, opencv:kcf or opencv:mil. Repeatable.",
        ),
    ] = None,
    overrides: Annotated[
        list[str] | None,
        typer.Option(
            "--set", metavar="NAME=VALUE", help="Change one engine setting, in every tracker of ours. Repeatable."
        ),
    ] = None,
    labels: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The true boxes of a recording of your own.")
    ] = None,
    output: Annotated[
        Path,
        typer.Option(
            "--output", "-o", metavar="FOLDER", help="The folder for runs and the report. Runs found there are reused."
        ),
    ] = Path("eval-results"),
    only: Annotated[
        str | None, typer.Option(metavar="NAMES|FILE", help="Sequence names, separated by commas, or a file of them.")
    ] = None,
    jobs: Annotated[
        int | None,
        typer.Option("--jobs", "-j", min=1, metavar="N", help="Runs at a time.  [default: one for each core]"),
    ] = None,
    cluster: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler's workers.")
    ] = None,
    topic: options.Topic = None,
    fps: options.Fps = None,
) -> None:
    """Score presets, parameter files and OpenCV's trackers on a benchmark set or your own labelled recording."""
    from ..evaluation.batch import run_all
    from ..evaluation.comparison import sameness, settings_table
    from ..evaluation.contenders import OPENCV_PREFIX, Preset
    from ..evaluation.report import report_page
    from ..evaluation.runs import Results
    from ..evaluation.standings import Standings
    from ..media.staging import write_whole
    from .parameters import choose_contender, choose_tracker

    contenders = [
        choose_contender(name) if name.lower().startswith(OPENCV_PREFIX) else choose_tracker(name, overrides or ())
        for name in dict.fromkeys(tracker or [DEFAULT_PRESET])
    ]
    contenders = list({one.name: one for one in contenders}.values())
    if overrides and not any(isinstance(one, Preset) for one in contenders):
        raise InputError("--set changes presets and parameter files, and OpenCV's trackers are neither")
    sequences = _sequences(data, labels, only, topic, fps)
    results = Results(output)
    failures = run_all(contenders, sequences, results, jobs or -1, cluster)
    standings = Standings.of(contenders, sequences, results)
    if standings.sequences:
        notes = sameness(contenders, standings)
        page = report_page(Path(data).resolve().name, standings, settings_table(contenders), notes, failures)
        write_whole({output / "scores.csv": standings.as_csv(), output / "report.html": page})
        tables = standings.overall(), standings.by_identity(), standings.by_attribute()
        print(*(table.as_text() for table in tables if table.rows), *notes, sep="\n\n")
        typer.echo(f"wrote {output / 'report.html'}, {output / 'scores.csv'}", err=True)
    if failures:
        raise InputError("\n  ".join(["these runs failed, and their sequences count for no tracker:", *failures]))


def _sequences(
    data: str, labels: Path | None, only: str | None, topic: str | None, fps: float | None
) -> list[Sequence]:
    from ..evaluation.datasets import find_sequences
    from ..evaluation.label_rows import read_words
    from ..evaluation.recordings import labelled_recording
    from ..evaluation.sequences import Sequence
    from ..media.scene import Scene
    from ..media.sources import open_source

    path = Path(data)
    if path.is_dir() and labels is None:
        if topic or fps:
            raise InputError("--topic and --fps are for one recording, with --labels")
        names = read_words(Path(only)) if only and os.path.isfile(only) else (only or "").split(",")
        return find_sequences(path, [name.strip() for name in names if name.strip()])
    if only:
        raise InputError(f"--only chooses among the sequences of a set, and {data} is one recording")
    source = open_source(data, topic, fps)
    if labels is not None:
        return labelled_recording(path.stem or data, source, labels)
    if isinstance(source, Scene):
        return [Sequence.of(source.name, source, source.labels())]
    raise InputError(f"{data} is one recording; give its true boxes with --labels")
