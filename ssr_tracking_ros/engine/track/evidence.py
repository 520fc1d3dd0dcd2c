"""The named cues, and what each adds to the log odds that a box holds the target."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np


class Cue(NamedTuple):
    name: str
    weight: float
    change_weight: float
    """For its change from its recent level."""
    first_drop: float
    """How far it typically settles below its value on the first frame, which matches itself perfectly."""
    level_rate: float


CUES = (
    Cue("peak", 0.0, 0.6, 0.37, 0.05),
    Cue("apce", 0.85, 0.45, 1.5, 0.05),
    Cue("recent shape", 0.0, 2.0, 0.28, 0.05),
    Cue("known shape", 1.6, 0.9, 0.25, 0.05),
    Cue("distractor shape", -3.9, -2.1, 0.0, 0.05),
    # The colours' levels move slowly, or a target could slide behind something unnoticed.
    Cue("colours", 0.0, 8.5, 0.14, 0.01),
    Cue("contrast", 2.5, 1.3, 0.08, 0.01),
)
_PRIOR = 0.58
_NAMES, _WEIGHTS, _CHANGE_WEIGHTS, FIRST_DROPS, LEVEL_RATES = map(np.array, zip(*CUES))


def log_odds(values: np.ndarray, changes: np.ndarray) -> dict[str, float]:
    return dict(zip(_NAMES.tolist(), (values * _WEIGHTS + changes * _CHANGE_WEIGHTS).tolist()), prior=_PRIOR)
