"""Named cues, and what each adds to the log odds that a candidate is the target.

Each cue's part is piecewise linear in its value. The parts are fitted by `training/fit_evidence.py`.
"""

from __future__ import annotations

import functools
import json
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..kernels.vectors import sum_of_ramps

FITTED = Path(__file__).with_name("evidence.json")

RESPONSE = "peak", "sharpness"
DEEP_RESPONSE = "deep peak", "deep sharpness"
SHAPE = "recent shape", "known shape", "distractor shape", "texture"
COLOUR = "palette", "palette margin", "foreground"
CONTEXT = (
    "appearance",
    "appearance on return",
    "appearance when poor",
    "anchor",
    "distance",
    "doubt",
    "size",
    "in view",
    "slowing",
    "standing",
    "moving",
    "shaken",
    "jumped",
    "elsewhere",
    "steadier",
    "company",
)
COURSE = "course looks", "track looks"


def chance(odds: float) -> float:
    return 1 / (1 + math.exp(-odds))


def appearance_lines(evidence: Any, returning: Any) -> tuple[Any, Any, Any]:
    """The first three of `CONTEXT`, for one candidate or many. Good looks say little of a track that goes on, which
    may have learned an occluder; poor ones say much."""
    return evidence, evidence * returning, evidence * (evidence < 0) * (1 - returning)


def appearance_cues(deep: bool) -> tuple[str, ...]:
    """What is measured of a box, and then how each measure differs from its recent level."""
    measures = COLOUR + SHAPE + RESPONSE + DEEP_RESPONSE * deep
    return (*measures, *(f"{name} change" for name in measures))


class Additive:
    """A sum of one curve for each cue. A curve is its knots and its values there, and is flat beyond them."""

    def __init__(self, names: Sequence[str], bias: float, curves: Mapping[str, Sequence[Sequence[float]]]) -> None:
        self.names, self._bias = list(curves), bias + sum(values[0] for _, values in curves.values())
        self._firsts = np.array([values[0] for _, values in curves.values()])
        pieces = [
            (names.index(name), number, low, high - low, rise)
            for number, (name, (knots, values)) in enumerate(curves.items())
            for low, high, rise in zip(knots, knots[1:], np.diff(values))
        ]
        self._cues, self._curves, self._lows, self._spans, self._rises = map(np.array, zip(*pieces))
        self._table = np.column_stack([self._cues, self._lows, self._spans, self._rises]).astype(float)

    def of(self, cues: Sequence[float]) -> float:
        """The log odds for one row of cues."""
        return self._bias + sum_of_ramps(cues, self._table)

    def __call__(self, cues: np.ndarray) -> np.ndarray:
        """The log odds for (..., cues) values."""
        return self._bias + self._ramps(cues) @ self._rises

    def parts(self, cues: np.ndarray) -> dict[str, float]:
        parts = self._firsts + np.bincount(self._curves, self._ramps(cues) * self._rises)
        return dict(zip(self.names, parts.tolist()), prior=self._bias - float(self._firsts.sum()))

    def slope(self, name: str) -> float:
        """Of a cue whose curve is straight."""
        piece = self._curves.tolist().index(self.names.index(name))
        return float(self._rises[piece] / self._spans[piece])

    def _ramps(self, cues: np.ndarray) -> np.ndarray:
        return np.minimum(np.maximum((cues[..., self._cues] - self._lows) / self._spans, 0), 1)


class Evidence(NamedTuple):
    appearance: Additive
    """From a box's looks alone."""
    context: Additive
    """From that, motion, the rest of the scene and the track's past."""
    course: Additive
    """That the target is on a course which the track has left, against its being on the track."""

    def parts(self, looks: np.ndarray, context: np.ndarray) -> dict[str, float]:
        """Each cue's log odds, with the appearance split into its own, and a measure's change counted with it."""
        parts = self.context.parts(context)
        lines = zip(CONTEXT[:3], (True, context[1], context[2]))
        weight = sum(self.context.slope(name) for name, counts in lines if counts)
        parts["prior"] += sum(parts.pop(name) for name in CONTEXT[:3]) - weight * float(context[0])
        for name, part in self.appearance.parts(looks).items():
            parts[name.removesuffix(" change")] = parts.get(name.removesuffix(" change"), 0.0) + weight * part
        return parts


@dataclass(frozen=True, eq=False, repr=False)
class Parts(Mapping[str, float]):
    """`Evidence.parts`, and `others`, worked out only if they are read."""

    evidence: Evidence
    looks: Sequence[float]
    context: Sequence[float]
    others: dict[str, float]

    @functools.cached_property
    def _parts(self) -> dict[str, float]:
        return self.evidence.parts(np.array(self.looks), np.array(self.context)) | self.others

    def __getitem__(self, name: str) -> float:
        return self._parts[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._parts)

    def __len__(self) -> int:
        return len(self._parts)

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (self._parts,)  # without the model

    def __repr__(self) -> str:
        return repr(self._parts)


@functools.cache
def fitted(deep: bool) -> Evidence:
    model = json.loads(FITTED.read_text())["fusion" if deep else "one filter"]
    names = appearance_cues(deep), CONTEXT, COURSE
    return Evidence(*(Additive(cues, **model[part]) for cues, part in zip(names, Evidence._fields)))
