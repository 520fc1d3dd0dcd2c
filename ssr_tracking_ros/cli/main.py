"""The `ssr-tracking` command: its subcommands, and how errors reach the user."""

from __future__ import annotations

import logging
import sys
from collections.abc import Sequence

import typer

from ..engine.errors import TrackerError
from ..media.errors import InputError
from .demo import demo
from .evaluate import evaluate
from .export import export
from .play import ROS_ARGUMENTS, play
from .select import select
from .track import track
from .vot import trax

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)


@app.callback()
def _root() -> None:
    """Track any object from one box: on a ROS 2 camera, in recordings, and on benchmark sets."""


app.command()(demo)
app.command()(track)
app.command(context_settings=ROS_ARGUMENTS)(play)
app.command()(select)
app.command("eval")(evaluate)
app.command()(export)
app.command()(trax)


def main(arguments: Sequence[str] | None = None) -> None:
    """Run a command. Bad input ends with one line that names the cause, and exit status 1."""
    logging.basicConfig(format="warning: %(message)s")
    try:
        app(args=arguments, prog_name="ssr-tracking")
    except (InputError, TrackerError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(1)
