"""The scores of several trackers on the same sequences, as tables."""

from __future__ import annotations

import csv
import hashlib
import io
import logging
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..engine.result import Status
from ..media.text import spreadsheet_safe
from .contenders import Contender
from .failures import Failure, failures_of
from .identity import Identity, identity_score
from .quirks import ATTRIBUTE_NAMES
from .runs import Results, Run
from .scores import Score, mean_score
from .sequences import Sequence, by_recording

FIGURES = {
    "auc": "AUC",
    "precision": "precision",
    "f_score": "F-score",
    "held": "held",
    "wrong_lock": "wrong lock",
    "false_lock": "false lock",
    "regained": "regained",
    "mask_iou": "mask IoU",
}
"""The headings of those that are shown, where they can be measured."""
_STORED = (*FIGURES, "box_iou", "any_wrong_lock", "kept")
WORST = 6
"""Failures kept for each tracker."""

log = logging.getLogger(__name__)


class Table(NamedTuple):
    title: str
    header: list[str]
    rows: list[list[str]]

    def as_text(self) -> str:
        lines = [self.header, *self.rows]
        widths = [max(map(len, column)) for column in zip(*lines)]
        return "\n".join(
            "  ".join([name.ljust(widths[0]), *map(str.rjust, cells, widths[1:])]) for name, *cells in lines
        )


@dataclass(frozen=True)
class Standings:
    sequences: list[Sequence]
    """Those that every tracker finished, so that the means compare."""
    scores: dict[str, list[Score]]
    """For each tracker, best first, its score on each sequence."""
    frame_rates: dict[str, float]
    identities: dict[str, dict[str, Identity]]
    """For each tracker, on each recording with several targets."""
    failures: dict[str, list[Failure]]
    digests: dict[str, str]
    """Of each tracker's boxes and statuses."""

    @classmethod
    def of(cls, contenders: list[Contender], sequences: Iterable[Sequence], results: Results) -> Standings:
        names, finished = [one.name for one in contenders], list[Sequence]()
        scores: dict[str, list[Score]] = {name: [] for name in names}
        failures: dict[str, list[Failure]] = {name: [] for name in names}
        identities: dict[str, dict[str, Identity]] = {name: {} for name in names}
        seconds, frames, digests = (
            dict.fromkeys(names, 1e-9),
            dict.fromkeys(names, 0),
            {n: hashlib.sha256() for n in names},
        )
        for targets in by_recording(sequences):
            stored = [[run for each in targets if (run := results.load(one, each))] for one in contenders]
            if any(len(runs) < len(targets) for runs in stored):
                continue
            finished += targets
            for name, runs in zip(names, stored):
                for sequence, run in zip(targets, runs):
                    scores[name].append(run.score(sequence))
                    failures[name] = _worst([*failures[name], *failures_of(run, sequence)])
                    seconds[name] += run.seconds[1:].sum()
                    frames[name] += run.was_read.sum() - 1
                    digests[name].update(run.boxes.tobytes() + run.statuses.tobytes())
                if targets[0].recording:
                    identities[name][targets[0].recording] = _identity(targets, runs)
            for sequence, run in zip(targets, stored[0]):
                if unread := sequence.length - run.was_read.sum():
                    log.warning("%s has %d damaged frames, which are not scored", sequence.name, unread)
        order = sorted(names, key=lambda name: -sum(score.auc for score in scores[name]))
        rates, texts = {n: frames[n] / seconds[n] for n in order}, {n: digests[n].hexdigest() for n in order}
        return cls(finished, {name: scores[name] for name in order}, rates, identities, failures, texts)

    def means(self) -> dict[str, Score]:
        return {name: mean_score(scores) for name, scores in self.scores.items()}

    def overall(self) -> Table:
        means = self.means()
        known = [figure for figure in FIGURES if any(np.isfinite(getattr(mean, figure)) for mean in means.values())]
        rows = [[name, *_figures(mean, known, 3), f"{self.frame_rates[name]:.0f}"] for name, mean in means.items()]
        return Table("Overall", ["tracker", *map(FIGURES.__getitem__, known), "frames/s"], rows)

    def by_identity(self) -> Table:
        """Over all the recordings with several targets."""
        rows = []
        for name, scores in self.scores.items():
            if self.identities[name]:
                total = Identity(*map(sum, zip(*self.identities[name].values())))
                kept = mean_score(score for score, one in zip(scores, self.sequences) if one.recording).kept
                rows.append([name, f"{total.idf1:.3f}", f"{total.mota:.3f}", str(total.switches), f"{kept:.3f}"])
        return Table("Identity", ["tracker", "IDF1", "MOTA", "switches", "kept"], rows)

    def by_attribute(self) -> Table:
        rows = []
        for attribute in sorted({attribute for sequence in self.sequences for attribute in sequence.attributes}):
            places = [place for place, sequence in enumerate(self.sequences) if attribute in sequence.attributes]
            aucs = [f"{mean_score(scores[place] for place in places).auc:.3f}" for scores in self.scores.values()]
            rows.append([f"{ATTRIBUTE_NAMES.get(attribute, attribute)} ({len(places)})", *aucs])
        return Table("AUC by attribute", ["attribute (sequences)", *self.scores], sorted(rows))

    def by_sequence(self) -> Table:
        columns = ([f"{score.auc:.3f}" for score in scores] for scores in self.scores.values())
        rows = [[sequence.name, *aucs] for sequence, *aucs in zip(self.sequences, *columns)]
        return Table("AUC by sequence", ["sequence", *self.scores], rows)

    def as_csv(self) -> str:
        """A row for each tracker and sequence. The identity scores are those of its whole recording."""
        text = io.StringIO()
        rows = csv.writer(text, lineterminator="\n")
        rows.writerow(["tracker", "sequence", "attributes", "frames", *_STORED, "idf1", "mota", "switches"])
        for name, scores in self.scores.items():
            for sequence, score in zip(self.sequences, scores):
                names = map(spreadsheet_safe, (name, sequence.name, " ".join(sequence.attributes)))
                joint = self.identities[name].get(sequence.recording)
                identity = [f"{joint.idf1:.4f}", f"{joint.mota:.4f}", joint.switches] if joint else [""] * 3
                rows.writerow([*names, len(sequence.frames), *_figures(score, _STORED, 4), *identity])
        return text.getvalue()


def _figures(score: Score, names: Iterable[str], decimals: int) -> list[str]:
    return [f"{getattr(score, name):.{decimals}f}".replace("nan", "") for name in names]


def _worst(failures: list[Failure]) -> list[Failure]:
    return sorted(failures, key=lambda failure: -failure.cost)[:WORST]


def _identity(targets: list[Sequence], runs: list[Run]) -> Identity:
    """Over each target's labelled frames. Its claims are its TRACKING boxes."""
    frames: dict[int, tuple[dict[int, np.ndarray], dict[int, np.ndarray]]] = {}
    for place, (sequence, run) in enumerate(zip(targets, runs)):
        for label, row in zip(*run.scored(sequence)):
            truth, found = frames.setdefault(sequence.frames[label], ({}, {}))
            if np.isfinite(sequence.boxes[label, 0]):
                truth[place] = sequence.boxes[label]
            if run.statuses[row] == Status.TRACKING:
                found[place] = run.boxes[row]
    return identity_score((frames[number] for number in sorted(frames)), len(targets))
