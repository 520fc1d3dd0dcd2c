"""Rounds of tracking for a fit: which clips, with which events, and how they are kept and split into folds."""

from __future__ import annotations

import argparse
import json
import pickle
import re
import zlib
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import joblib
import numpy as np
from events import EVENTS, altered, distant, monochrome
from footage import Clip, Shot, Track, clips, read_tracks

FOLDS, KEPT_ROUNDS = 4, 4
SHARES = {
    "nothing": 0.25,
    "pause": 0.05,
    "light": 0.08,
    "lens": 0.03,
    "occluder": 0.18,
    "fade": 0.05,
    "look away": 0.1,
    "cut": 0.09,
    "twin": 0.08,
    "stand-in": 0.09,
}
MONOCHROME_EVERY, DISTANT_EVERY = 5, 6
SAME_FOOTAGE = {"tld-car": "Suv", "BlurCar1": "BlurCar2", "wakeboard7": "wakeboard5", "ball1": "ball"}

Run = tuple[str, Any]
"""A sequence's name, and what was recorded of one clip of it."""
Recorder = Callable[[Iterator[Shot]], Any]


def parse(description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("work", type=Path)
    parser.add_argument("suites", type=Path, nargs="+", help="folders of sequences")
    parser.add_argument("--rounds", type=int, default=3, help="0 fits on the rounds that are kept")
    parser.add_argument("--starts", type=int, default=4, help="clips of each sequence in each round")
    parser.add_argument("--ablate", action="store_true", help="print the left-out loss without each cue")
    return parser


def played(arguments: argparse.Namespace, name: str, record: Recorder) -> Iterator[list[Run]]:
    """The runs of the last few rounds, after each new round."""
    arguments.work.mkdir(exist_ok=True)
    tracks, kept = read_tracks(arguments.suites, arguments.work), sorted(arguments.work.glob(f"{name}-???.pickle"))
    for _ in range(max(arguments.rounds, 1)):
        if arguments.rounds:
            number = int(kept[-1].stem[-3:]) + 1 if kept else 0
            kept.append(arguments.work / f"{name}-{number:03}.pickle")
            kept[-1].write_bytes(pickle.dumps(play(tracks, record, number, arguments.starts)))
            joblib.externals.loky.get_reusable_executor().shutdown()  # its workers hold the old model
        yield [run for path in kept[-KEPT_ROUNDS:] for run in pickle.loads(path.read_bytes())]


def play(tracks: Sequence[Track], record: Recorder, seed: int, starts: int) -> list[Run]:
    random, jobs = np.random.default_rng(seed), []
    for track in tracks:
        among_people = (track.folder / "tracks.csv").exists()
        for clip in clips(track, 2 if among_people else starts, seed, (1, 1, 1, 2, 3)):
            event = random.choice(list(EVENTS), p=[SHARES[name] for name in EVENTS])
            if event == "stand-in" and clip.seed % MONOCHROME_EVERY == 0:  # only its colours give it away
                event = "occluder"
            event = "nothing" if among_people or len(clip.frames) < 60 else event
            jobs.append(joblib.delayed(_run)(record, clip, event, tracks[random.integers(len(tracks))]))
    return [run for run in joblib.Parallel(-1, batch_size=1)(jobs) if run[1]]


def _run(record: Recorder, clip: Clip, event: str, elsewhere: Track) -> Run:
    other = np.asarray(elsewhere.images()[0])
    if elsewhere.folder == clip.track.folder:
        other = 255 - other[::-1]
    shots = altered(clip, event, other)
    if clip.seed % DISTANT_EVERY == 0:
        shots = distant(shots, clip.seed)
    return clip.track.folder.name, record(monochrome(shots, clip.seed) if clip.seed % MONOCHROME_EVERY == 0 else shots)


def weights_of(runs: Sequence[Run]) -> np.ndarray:
    """The runs of a sequence with many, such as a crowd, weigh less each."""
    clips = Counter(name for name, _ in runs)
    return np.array([clips[name] ** -0.5 for name, _ in runs])


def fold_of(sequence: str) -> int:
    return zlib.crc32(SAME_FOOTAGE.get(sequence, sequence).encode()) % FOLDS


def save(path: Path, models: dict) -> None:
    """Replace those models in the file, with a line for each curve."""
    text = json.dumps(json.loads(path.read_text()) | models, indent=1)
    path.write_text(re.sub(r"(?<=[\d\[,\]])\s+(?=[-\d\[\]])", "", text) + "\n")
