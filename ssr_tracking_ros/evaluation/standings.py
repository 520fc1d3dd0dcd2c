"""The scores of several trackers on the same sequences, as tables."""

from __future__ import annotations

import csv
import io
import logging
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from ..media.text import spreadsheet_safe
from .contenders import Contender
from .quirks import ATTRIBUTE_NAMES
from .runs import Results
from .scores import Score, mean_score
from .sequences import Sequence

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

    @classmethod
    def of(cls, contenders: list[Contender], sequences: Iterable[Sequence], results: Results) -> Standings:
        finished: list[Sequence] = []
        scores: dict[str, list[Score]] = {one.name: [] for one in contenders}
        seconds, frames = dict.fromkeys(scores, 1e-9), dict.fromkeys(scores, 0)
        for sequence in sequences:
            runs = {one.name: run for one in contenders if (run := results.load(one, sequence))}
            if len(runs) == len(contenders):
                finished.append(sequence)
                for name, run in runs.items():
                    scores[name].append(run.score(sequence))
                    seconds[name] += run.seconds[1:].sum()
                    frames[name] += run.was_read.sum() - 1
                if unread := max(sequence.length - run.was_read.sum() for run in runs.values()):
                    log.warning("%s has %d damaged frames, which are not scored", sequence.name, unread)
        order = sorted(scores, key=lambda name: -sum(score.auc for score in scores[name]))
        return cls(finished, {name: scores[name] for name in order}, {n: frames[n] / seconds[n] for n in order})

    def means(self) -> dict[str, Score]:
        return {name: mean_score(scores) for name, scores in self.scores.items()}

    def overall(self) -> Table:
        rows = [[name, *_figures(mean, 3), f"{self.frame_rates[name]:.0f}"] for name, mean in self.means().items()]
        return Table("Overall", ["tracker", "AUC", "precision", "F-score", "frames/s"], rows)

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
        """A row for each tracker and sequence."""
        text = io.StringIO()
        rows = csv.writer(text, lineterminator="\n")
        rows.writerow(["tracker", "sequence", "attributes", "frames", "auc", "precision", "f_score"])
        for name, scores in self.scores.items():
            for sequence, score in zip(self.sequences, scores):
                names = map(spreadsheet_safe, (name, sequence.name, " ".join(sequence.attributes)))
                rows.writerow([*names, len(sequence.frames), *_figures(score, 4)])
        return text.getvalue()


def _figures(score: Score, decimals: int) -> list[str]:
    return [f"{value:.{decimals}f}" for value in (score.auc, score.precision, score.f_score)]
