"""`ssr-tracking trax`: the entry point for the VOT toolkit."""

from __future__ import annotations

from importlib.util import find_spec

from ..engine.presets import DEFAULT_PRESET
from ..media.errors import InputError
from . import options


def trax(tracker: options.TrackerName = DEFAULT_PRESET, overrides: options.Overrides = None) -> None:
    """Serve a tracker over TraX. The VOT toolkit starts this, from its trackers.ini."""
    if find_spec("trax") is None:
        raise InputError("TraX is not installed; install this package with its [vot] extra")
    from ..evaluation.trax_server import serve
    from .parameters import choose_tracker

    serve(choose_tracker(tracker, overrides or ()))
