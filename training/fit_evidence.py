"""Fit the evidence and the outline on labelled footage, and validate them on whole sequences that are left out.

    python training/fit_evidence.py WORK_FOLDER SUITE... [--preset ssr-fusion] [--rounds 3]

Each round tracks new clips with the model so far, and fits on the candidates of the last few rounds, since the model
decides what the tracker meets. WORK_FOLDER keeps the decoded frames and the rounds; empty it after changing a cue.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from edges import EdgeTable
from recording import Candidates, record
from regression import Choices, fit
from rounds import FOLDS, Run, fold_of, parse, played, save, weights_of

from ssr_tracking_ros.engine.presets import DEFAULT_PRESET
from ssr_tracking_ros.engine.track import outline
from ssr_tracking_ros.engine.track.evidence import CONTEXT, COURSE, FITTED, Additive, appearance_cues, appearance_lines

EVERY = 2
"""One frame in `EVERY` is fitted on; neighbours add little."""
CLEAN, POLLUTED_WEIGHTS = 3, (0.05, 1.0)
"""Once a tracker has learned something else, its cues vouch for that. Such frames would teach the model to ignore
the very cues that keep the memory clean, so they weigh little in the appearance, and fully only in the context."""
UNUSED = tuple(
    f"{name} change" for name in ("palette margin", "known shape", "distractor shape", "texture", "sharpness")
)
"""Measured along with others, but the left-out loss is lower without them."""


class Table:
    """The candidates of many runs. A long run weighs little more than a short one."""

    def __init__(self, runs: Sequence[Run], deep: bool) -> None:
        names, recordings = zip(*((name, recording.candidates) for name, recording in runs))
        joined = Candidates(*(np.concatenate(parts) for parts in zip(*(vars(one).values() for one in recordings))))
        run = np.repeat(np.arange(len(runs)), [len(one.frames) for one in recordings])
        polluted = joined.polluted > CLEAN
        # Where the track is on something else, the target is far from it and may be held for a distractor. That says
        # nothing of how a target moves, so only the track's own candidate is judged there.
        kept = (joined.frames % EVERY == 0) & (~polluted | (joined.continues > 0))
        rows, run, polluted = Candidates(*(part[kept] for part in vars(joined).values())), run[kept], polluted[kept]
        weights = (weights_of(runs) / [one.frames.max() + 50 for one in recordings])[run]
        clean, weights = (weights * np.where(polluted, share, 1) for share in POLLUTED_WEIGHTS)
        self.names, self.review = appearance_cues(deep), rows.review
        self.folds = np.array([fold_of(name) for name in names])[run]
        self.looks = Choices(rows.appearance, np.arange(len(run)), rows.labels, clean, np.zeros(len(run)))
        self.context = Choices(
            rows.context, run * 10**4 + rows.frames.astype(int), rows.labels, weights, -rows.distractor
        )

    def fit(self, rows: np.ndarray, without: Sequence[str] = ()) -> tuple[dict, np.ndarray]:
        """The model of those rows, and its log odds for all."""
        first = fit(self.looks[rows], self.names, [name for name in self.names if name not in (*UNUSED, *without)])
        appearance, cues = Additive(self.names, **first), self.context.cues.copy()
        own = appearance(self.looks.cues)
        cues[:, :3].T[:] = appearance_lines(own, cues[:, CONTEXT.index("appearance on return")] != 0)
        cues[:, CONTEXT.index("anchor")] = appearance(self.review) - own
        second = fit(replace(self.context, cues=cues)[rows], CONTEXT, [name for name in CONTEXT if name not in without])
        return {"appearance": first, "context": second}, Additive(CONTEXT, **second)(cues)

    def held_out(self, without: Sequence[str] = ()) -> np.ndarray:
        """Each candidate's log odds by a model that saw nothing of its sequence."""
        return np.choose(self.folds, [self.fit(self.folds != fold, without)[1] for fold in range(FOLDS)])


class ContestTable:
    """Each time that a course was set against the track."""

    def __init__(self, runs: Sequence[Run]) -> None:
        rows = [(*row, fold_of(name)) for name, one in runs for row in one.contests]
        cues, labels, self.folds = map(np.array, zip(*rows))
        self.choices = Choices(
            cues, np.arange(len(rows)), labels.astype(float), np.ones(len(rows)), np.zeros(len(rows))
        )

    def fit(self, rows: np.ndarray, without: Sequence[str] = ()) -> dict:
        return fit(self.choices[rows], COURSE, [name for name in COURSE if name not in without])

    def held_out_loss(self, without: Sequence[str] = ()) -> float:
        models = (Additive(COURSE, **self.fit(self.folds != fold, without)) for fold in range(FOLDS))
        return self.choices.loss(np.choose(self.folds, [model(self.choices.cues) for model in models]))[0]


def reliability(choices: Choices, odds: np.ndarray, path: Path | None) -> float:
    """The expected calibration error of each frame's best candidate; with a `path`, its plot too."""
    group, odds = np.unique(choices.groups, return_inverse=True)[1], odds + choices.offsets
    chances = np.exp(odds) / (1 + np.bincount(group, np.exp(odds)))[group]
    best = np.zeros(group[-1] + 1)
    np.maximum.at(best, group, chances)
    rows = (chances == best[group]) & (choices.labels != 0.5)
    bins = np.minimum(chances[rows] * 10, 9).astype(int)
    counts = np.bincount(bins)
    said, right = np.bincount(bins, chances[rows]) / counts, np.bincount(bins, choices.labels[rows]) / counts
    if path:
        from matplotlib.figure import Figure

        figure = Figure(figsize=(4.8, 4.4), layout="constrained")
        axes = figure.subplots()
        axes.plot((0, 1), (0, 1), color="0.7", linestyle="--")
        axes.plot(said, right, "o-")
        for x, y, count in zip(said, right, counts):
            axes.annotate(f"{count:,}", (x, y), (5, -10), textcoords="offset points", size=7)
        axes.set(xlim=(-0.03, 1.12), xlabel="Confidence", ylabel="Share of frames in which the box is on the target")
        axes.set_title("Sequences left out of the fit; frames in each bin", size=10)
        figure.savefig(path, dpi=110)
    return float(counts @ np.abs(said - right) / counts.sum())


def main() -> None:
    parser = parse(__doc__)
    parser.add_argument("--preset", default=DEFAULT_PRESET, choices=(DEFAULT_PRESET, "ssr-fusion"))
    parser.add_argument("--plot", type=Path, help="where to draw the reliability plot")
    arguments = parser.parse_args()
    deep = arguments.preset != DEFAULT_PRESET
    for runs in played(arguments, arguments.preset, partial(record, arguments.preset)):
        table, contests = Table(runs, deep), ContestTable(runs)
        model, odds = table.fit(table.folds >= 0)
        save(FITTED, {"fusion" if deep else "one filter": model | {"course": contests.fit(contests.folds >= 0)}})
        if not deep:
            edges = EdgeTable(runs)
            save(outline.FITTED, {"units": edges.fit(edges.folds >= 0).tolist()})
        print(f"{len(runs)} clips, {len(odds)} candidates: loss {table.context.loss(odds)[0]:.4f}", flush=True)

    odds = table.held_out()
    loss, error = table.context.loss(odds)[0], reliability(table.context, odds, arguments.plot)
    print(f"on left-out sequences: loss {loss:.4f}, calibration error {error:.3f}", flush=True)
    if not deep:
        print("overlap of the filter's box {:.3f}, and with the outline {:.3f}".format(*edges.held_out()))
    for name in sorted({*table.names, *CONTEXT[3:]} - {*UNUSED}) if arguments.ablate else ():
        print(f"without {name:26}{table.context.loss(table.held_out([name]))[0] / loss - 1:+.1%}", flush=True)
    loss = contests.held_out_loss()
    print(f"{len(contests.folds)} contests of a course, {contests.choices.labels.mean():.0%} won: loss {loss:.4f}")
    for name in COURSE if arguments.ablate else ():
        print(f"without {name:26}{contests.held_out_loss([name]) / loss - 1:+.1%}", flush=True)


if __name__ == "__main__":
    main()
