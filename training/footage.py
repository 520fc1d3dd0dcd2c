"""Labelled sequences, and clips cut from them at many starts."""

from __future__ import annotations

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

CLIP_FRAMES, LEAST_FRAMES = 200, 35
PEOPLE = 24
"""The longest-lived so many of a sequence with several."""
AFTER_LEAVING = 50

Shot = tuple[np.ndarray, np.ndarray, float]
"""An image, the target's true box, and the share of it in view; NaN where that is not known."""


@dataclass(frozen=True)
class Track:
    """One labelled target. The arrays have a row for each frame of the video."""

    folder: Path
    boxes: np.ndarray
    visible: np.ndarray
    cache: Path

    @property
    def sequence(self) -> str:
        return f"{self.folder.parent.name}/{self.folder.name}"

    def images(self) -> np.ndarray:
        return np.load(self.cache, mmap_mode="r")


@dataclass(frozen=True)
class Clip:
    track: Track
    frames: range
    seed: int

    def shots(self) -> Iterator[Shot]:
        images = self.track.images()
        return ((np.asarray(images[n]), self.track.boxes[n], self.track.visible[n]) for n in self.frames)


def read_tracks(suites: Sequence[Path], cache: Path) -> list[Track]:
    """Each sequence is a folder with video.mp4, and groundtruth.txt or tracks.csv. Frames are decoded into `cache`."""
    tracks = []
    for folder in (folder for suite in suites for folder in sorted(suite.iterdir())):
        decoded = _decoded(folder / "video.mp4", cache / f"{folder.parent.name}-{folder.name}.npy")
        if (folder / "tracks.csv").exists():
            labels = _people(folder / "tracks.csv", np.load(decoded, mmap_mode="r").shape)
        else:
            boxes = np.loadtxt(folder / "groundtruth.txt", delimiter=",")
            labels = [(boxes, np.isfinite(boxes).all(1).astype(float))]
        tracks += [Track(folder, boxes, visible, decoded) for boxes, visible in labels]
    return tracks


def clips(track: Track, count: int, seed: int, steps: Sequence[int] = (1,)) -> list[Clip]:
    """Up to `count` clips, their starts spread over the frames with the target in full view. They all run forwards."""
    random = np.random.default_rng([seed, zlib.crc32(track.boxes.tobytes())])
    end = np.flatnonzero(np.isfinite(track.visible))[-1] + 1
    sides = np.nan_to_num(track.boxes[:, 2:])
    clear = (track.visible >= 0.9) & (sides.min(1) >= 6) & (share_inside(track.boxes, track.images().shape[1:]) >= 0.95)
    starts = np.flatnonzero(clear[: np.flatnonzero(track.visible > 0)[-1] - LEAST_FRAMES])
    if not len(starts):
        return []
    made = []
    for part in np.array_split(starts, min(count, 1 + len(starts) // 90)):
        start, step = int(random.choice(part[: 1 + len(part) // 2])), int(random.choice(steps))
        made.append(Clip(track, range(start, end, step)[:CLIP_FRAMES], int(random.integers(2**31))))
    return made


def covered(boxes: np.ndarray, cover: np.ndarray) -> np.ndarray:
    """The share of each box that lies in `cover`."""
    sides = np.minimum(boxes[..., :2] + boxes[..., 2:], cover[..., :2] + cover[..., 2:])
    sides = np.maximum(sides - np.maximum(boxes[..., :2], cover[..., :2]), 0)
    return np.nan_to_num(sides.prod(-1) / boxes[..., 2:].prod(-1))


def share_inside(boxes: np.ndarray, shape: Sequence[int]) -> np.ndarray:
    return covered(boxes, np.array([0, 0, shape[1], shape[0]]))


def _decoded(video: Path, path: Path) -> Path:
    if not path.exists():
        reader, partial = cv2.VideoCapture(str(video)), path.with_suffix(".partial")
        count, rows, columns = (
            int(reader.get(key))
            for key in (cv2.CAP_PROP_FRAME_COUNT, cv2.CAP_PROP_FRAME_HEIGHT, cv2.CAP_PROP_FRAME_WIDTH)
        )
        for image in np.lib.format.open_memmap(partial, "w+", np.uint8, (count, rows, columns, 3)):
            image[:] = reader.read()[1]
        partial.rename(path)
    return path


def _people(path: Path, shape: Sequence[int]) -> list[tuple[np.ndarray, np.ndarray]]:
    """From rows of frame, id, x, y, width, height and, where it is labelled, the share in view."""
    rows = np.genfromtxt(path, delimiter=",", skip_header=1)
    ids, lives = np.unique(rows[:, 1], return_counts=True)
    boxes, visible = np.full((len(ids), shape[0], 4), np.nan), np.full((len(ids), shape[0]), np.nan)
    where = np.searchsorted(ids, rows[:, 1]), rows[:, 0].astype(int)
    boxes[where], visible[where] = rows[:, 2:6], rows[:, 6]
    feet, people = boxes[..., 1] + boxes[..., 3], []
    for person in np.argsort(-lives, kind="stable")[:PEOPLE]:
        own, present = boxes[person], np.isfinite(boxes[person, :, 0])
        hidden, inside = (covered(own, boxes) * (feet > feet[person])).max(0), share_inside(own, shape[1:])
        shown = np.where(present & np.isnan(visible[person]), inside * (1 - hidden), visible[person])
        last = np.flatnonzero(present)[-1]
        if inside[last] < 0.9:  # it walked out of the picture, and is gone a few frames later
            shown[last + 8 : last + AFTER_LEAVING] = 0
        if last - np.flatnonzero(present)[0] > LEAST_FRAMES:
            people.append((own, shown))
    return people
