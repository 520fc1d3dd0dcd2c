"""What robots meet and benchmark footage seldom has, added to a clip at random times and strengths."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterator

import cv2
import numpy as np
from footage import Clip, Shot, covered, share_inside

Random = np.random.Generator
Change = Callable[[Shot, int], Shot]
"""From a shot and the frames since the event began."""


def altered(clip: Clip, event: str, other: np.ndarray) -> Iterator[Shot]:
    """The clip with one of `EVENTS`; `other` is an image of somewhere else."""
    random, first = np.random.default_rng(clip.seed), next(clip.shots())[0]
    other = cv2.resize(other, first.shape[1::-1])
    if np.ptp(first, axis=2).max() < 8:
        other = _grey(other)
    onset = int(random.integers(8, max(9, len(clip.frames) // 3)))
    change = EVENTS[event](random, clip, onset, other)
    return (shot if n < onset else change(shot, n - onset) for n, shot in enumerate(clip.shots()))


def monochrome(shots: Iterator[Shot], seed: int) -> Iterator[Shot]:
    """As a grey or thermal camera might show them: any mix of the channels, perhaps inverted, and soft."""
    random = np.random.default_rng(seed)
    mix, inverted, side = random.dirichlet((2, 2, 2))[None], random.random() < 0.3, int(random.choice((1, 3)))
    for image, *labels in shots:
        grey = cv2.blur(cv2.transform(image, mix), (side, side))
        yield ~grey if inverted else grey, *labels


def distant(shots: Iterator[Shot], seed: int) -> Iterator[Shot]:
    """Shrunk until the target is as small as a drone or a thermal camera often sees one."""
    side, factor = np.random.default_rng(seed).uniform(14, 28), 0.0
    for image, box, visible in shots:
        factor = factor or min(max(side / np.sqrt(box[2] * box[3]), 96 / min(image.shape[:2])), 1.0)
        yield cv2.resize(image, None, fx=factor, fy=factor, interpolation=cv2.INTER_AREA), box * factor, visible


def _nothing(random: Random, clip: Clip, onset: int, other: np.ndarray) -> Change:
    return lambda shot, age: shot


def _light(random: Random, clip: Clip, onset: int, other: np.ndarray) -> Change:
    """Exposure, white balance, gamma and black level, at once or over some frames; or night mode."""
    frames, night = random.choice((1, 1, 5, 25)), random.random() < 0.25
    gains = random.uniform(-1, 0.7) + random.normal(0, 0.12, 3) * (not night and np.ptp(other, axis=2).max() > 0)
    gamma, lift = random.normal(0, 0.2), random.normal(0, 10)

    def change(shot: Shot, age: int) -> Shot:
        part, levels = min((age + 1) / frames, 1), np.arange(256)[:, None, None] / 255
        table = (255 * levels ** np.exp(part * gamma) * np.exp(part * gains) + part * lift).clip(0, 255)
        return cv2.LUT(_grey(shot[0]) if night else shot[0], table.astype(np.uint8)), *shot[1:]

    return change


def _lens(random: Random, clip: Clip, onset: int, other: np.ndarray) -> Change:
    """The camera rolls, or zooms in a step or a ramp."""
    rolls, frames = random.random() < 0.5, random.choice((1, 20, 40))
    degrees, zoom = (random.uniform(-2.5, 2.5) * max(frames, 10), 0) if rolls else (0, random.uniform(-0.6, 0.8))
    pivot = np.nanmean(_centres(clip), 0)

    def change(shot: Shot, age: int) -> Shot:
        (image, box, visible), part = shot, min((age + 1) / frames, 1)
        matrix = cv2.getRotationMatrix2D(tuple(pivot), part * degrees, np.exp(part * zoom))
        size = np.linalg.norm(matrix[:, :2] * box[2:], axis=1)
        box = np.r_[matrix @ np.r_[box[:2] + box[2:] / 2, 1] - size / 2, size]
        image = cv2.warpAffine(image, matrix, image.shape[1::-1], borderValue=(110, 110, 110))
        return image, box, visible * share_inside(box, image.shape)

    return change


def _pause(random: Random, clip: Clip, onset: int, other: np.ndarray) -> Change:
    """All but the sensor's noise stands still for a while, as when the target stops before a robot at rest."""
    start, frames = random.integers(0, 60), random.integers(20, 100)
    noise = [random.normal(0, random.uniform(1, 4), (*other.shape[:2], 1)).astype(np.int16) for _ in range(3)]
    shots = deque()

    def change(shot: Shot, age: int) -> Shot:
        shots.append(shot)
        if not start <= age < start + frames:
            return shots.popleft()
        image, *labels = shots[0]
        return (image + noise[age % 3]).clip(0, 255).astype(np.uint8), *labels

    return change


def _occluder(random: Random, clip: Clip, onset: int, other: np.ndarray) -> Change:
    """A board crosses the target's path, slowly or fast, or stands in it."""
    boxes = clip.track.boxes[clip.frames]
    typical, path = np.nanmedian(boxes[:, 2:], 0), _centres(clip)
    size = np.maximum(typical * random.uniform(1.3, 3.5, 2), 8).astype(int)
    source = other if random.random() < 0.7 else next(clip.shots())[0][::-1]
    corner = (random.uniform(0, 0.5, 2) * source.shape[1::-1]).astype(int)
    board = cv2.resize(source[corner[1] :, corner[0] :][: 2 * size[1], : 2 * size[0]], tuple(size))
    approach, stay = random.choice((4, 8, 20, 50, 100)), random.integers(5, 50)
    direction = np.array([(1, 0), (-1, 0), (1, 0), (-1, 0), (0, 1), (0, -1)][random.integers(6)])
    meeting = np.nan_to_num(path[min(onset + approach, len(path) - 1)])

    def change(shot: Shot, age: int) -> Shot:
        image, box, visible = shot
        away = (min(age - approach, 0) + max(age - approach - stay, 0)) / approach
        place = np.r_[(meeting - size / 2 + away * direction * (size + typical) * 0.6).round(), size]
        return _pasted(image, board, np.ones(board.shape[:2]), place), box, visible * (1 - covered(box, place))

    return change


def _fade(random: Random, clip: Clip, onset: int, other: np.ndarray) -> Change:
    """Smoke or leaves thicken over the target until it is gone, and then clear."""
    frames, stay = random.integers(20, 70), random.integers(20, 60)
    size = np.maximum(np.nanmedian(clip.track.boxes[clip.frames, 2:], 0) * random.uniform(1.5, 3), 8).astype(int)
    veil = cv2.resize(other[: len(other) // random.integers(1, 4)], tuple(size))
    path = np.nan_to_num(_centres(clip)[onset : onset + frames])

    def change(shot: Shot, age: int) -> Shot:
        (image, box, visible), density = shot, min(age / frames, 1) * (age < frames + stay)
        place = np.r_[(path[min(age, len(path) - 1)] - size / 2).round(), size]
        return _pasted(image, veil, density * _oval(veil), place), box, visible * (1 - density * covered(box, place))

    return change


def _look_away(random: Random, clip: Clip, onset: int, other: np.ndarray) -> Change:
    """The camera pans to somewhere else, and comes back from either side, not quite to where it was."""
    width, frames, side = other.shape[1], random.integers(30, 90), random.choice((-1, 1))
    full_turn, rest = random.random() < 0.5, random.uniform(-0.2, 0.2)

    def change(shot: Shot, age: int) -> Shot:
        (image, box, visible), part = shot, np.sin(np.pi / 2 * min(age / frames, 1)) ** 2
        shift = round(side * width * (rest * part + (2 * part if full_turn else np.sin(np.pi * part))))
        shift = (shift + width) % (2 * width) - width
        split = shift % width
        left, right = (other, image) if shift >= 0 else (image, other)
        box = box + np.array([shift, 0, 0, 0])
        image = np.hstack([left[:, width - split :], right[:, : width - split]])
        return image, box, visible * share_inside(box, image.shape)

    return change


def _cut(random: Random, clip: Clip, onset: int, other: np.ndarray) -> Change:
    """Other footage, or a covered lens, for a while."""
    frames = random.integers(8, 70)
    cover = other if random.random() < 0.6 else cv2.GaussianBlur(other // 12, (0, 0), 9)
    noisy = [cv2.add(cover, random.integers(0, 5, (*cover.shape[:2], 1), np.uint8).repeat(3, 2)) for _ in range(3)]
    return lambda shot, age: (noisy[age % 3], shot[1], 0.0) if age < frames else shot


def _twin(random: Random, clip: Clip, onset: int, other: np.ndarray) -> Change:
    """The target, as it looks at another time, walks in and passes by or over it. Then the target may be hidden."""
    track, path = clip.track, _centres(clip)
    clear = np.flatnonzero((track.visible >= 0.9) & (share_inside(track.boxes, other.shape) >= 0.95))
    number = random.choice(clear[np.argsort(np.abs(clear - clip.frames[onset]))[:150]])
    x, y, width, height = np.maximum(track.boxes[number], 0).round().astype(int)
    twin = track.images()[number, y : y + height, x : x + width][:, :: random.choice((1, -1))]
    alpha, size = _oval(twin), np.array(twin.shape[1::-1])
    side, heading, arrival = np.sqrt(size.prod()), random.uniform(0, 2 * np.pi), random.integers(25, 60)
    velocity = np.array([np.cos(heading), 0.4 * np.sin(heading)]) * side * random.uniform(0.04, 0.15)
    meeting = np.nan_to_num(path[min(onset + arrival, len(path) - 1)]) + random.normal(0, side, 2) * random.choice(
        (0.3, 2)
    )
    hide = _occluder(random, clip, onset + 30, other) if random.random() < 0.6 else None

    def change(shot: Shot, age: int) -> Shot:
        image, box, visible = hide(shot, age - 30) if hide and age >= 30 else shot
        place = np.r_[(meeting - size / 2 + (age - arrival) * velocity).round(), size]
        return _pasted(image, twin, alpha, place), box, visible * (1 - covered(box, place))

    return change


def _stand_in(random: Random, clip: Clip, onset: int, other: np.ndarray) -> Change:
    """The target is hidden, and something steps out beside it: its pattern in other colours, or the other way round."""
    hide, arrival = _occluder(random, clip, onset, other), random.integers(10, 40)
    offset, tint = random.choice((-1, 1)) * random.uniform(1.1, 2), random.choice((-60, 0, 60), 3)
    order, is_jumbled = np.roll(np.arange(3), random.integers(1, 3)), random.random() < 0.5

    def change(shot: Shot, age: int) -> Shot:
        (image, box, visible), (x, y, width, height) = hide(shot, age), np.nan_to_num(shot[1]).clip(0).astype(int)
        twin = shot[0][y : y + height, x : x + width]
        twin = _jumbled(twin) if is_jumbled else (twin[..., order] + tint).clip(0, 255).astype(np.uint8)
        if age < arrival or not twin.size:
            return image, box, visible
        return _pasted(image, twin, _oval(twin), np.r_[x + offset * width, y, twin.shape[1::-1]]), box, visible

    return change


def _jumbled(picture: np.ndarray) -> np.ndarray:
    """Each third of its rows is turned half round in place, so that its colours stay at about their heights."""
    return np.vstack([third[::-1, ::-1] for third in np.array_split(picture, 3)])


def _oval(picture: np.ndarray) -> np.ndarray:
    across, down = np.meshgrid(*(np.linspace(-1, 1, side) for side in picture.shape[1::-1]))
    return np.clip(4 * (1.15 - np.hypot(across, down)), 0, 1)


def _centres(clip: Clip) -> np.ndarray:
    boxes = clip.track.boxes[clip.frames]
    return boxes[:, :2] + boxes[:, 2:] / 2


def _grey(image: np.ndarray) -> np.ndarray:
    return cv2.cvtColor(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), cv2.COLOR_GRAY2BGR)


def _pasted(image: np.ndarray, picture: np.ndarray, alpha: np.ndarray, place: np.ndarray) -> np.ndarray:
    x, y, width, height = place.astype(int)
    left, top, right, bottom = max(x, 0), max(y, 0), min(x + width, image.shape[1]), min(y + height, image.shape[0])
    if left >= right or top >= bottom:
        return image
    image, part = image.copy(), np.s_[top - y : bottom - y, left - x : right - x]
    under, weight = image[top:bottom, left:right], alpha[part].astype(np.float32)
    under[:] = cv2.blendLinear(np.ascontiguousarray(picture[part]), under, weight, 1 - weight)
    return image


EVENTS = {
    "nothing": _nothing,
    "light": _light,
    "lens": _lens,
    "pause": _pause,
    "occluder": _occluder,
    "fade": _fade,
    "look away": _look_away,
    "cut": _cut,
    "twin": _twin,
    "stand-in": _stand_in,
}
