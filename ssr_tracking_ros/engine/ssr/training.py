"""Reinforcement learning of the policy on the synthetic video (SSR Algorithm 1)."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Callable

import numpy as np

from ..filters.interface import Detection, Filter
from ..frame import ImageView
from ..geometry import Box
from ..result import MdpState
from .policy import Phi, Policy
from .synthetic import Episode, SyntheticVideo

_PASSES = 8
_MISS = 0.3
"""A centre error beyond this many mean sides of the box is a miss."""
_PRECISION_GAIN = 0.02
_PRIOR = (
    # phi, and the action that it calls for on most footage
    ((-0.9, -1.3, -4.0), MdpState.CONTEXT),
    ((-0.4, -0.6, -3.0), MdpState.CONTEXT),
    ((-0.9, -1.5, -1.0), MdpState.TARGET),
    ((-0.5, -1.0, 1.0), MdpState.TARGET),
    ((-0.15, -0.3, 3.5), MdpState.TARGET),
    ((0.0, 0.0, 5.0), MdpState.NO_UPDATE),
    ((0.15, 0.3, 5.0), MdpState.NO_UPDATE),
)
_PRIOR_WEIGHT = 4.0


Features = Callable[[ImageView, Detection], Phi]


def learn_policy(filter: Filter, features: Features, video: SyntheticVideo, update_gain: float) -> Policy:
    """Play the video, refitting at each first mistake, until there is none or the passes run out.

    A pass reaches a frame only by taking the right action on all before it, so every pass sees the same
    responses. They are computed once.
    """
    played = _play(filter, features, video, update_gain)
    samples = np.array([phi for phi, _ in (*played, *_PRIOR)])
    labels = np.array([action for _, action in (*played, *_PRIOR)])
    weights = np.append(np.ones(len(played)), np.full(len(_PRIOR), _PRIOR_WEIGHT))
    for _ in range(_PASSES):
        policy = Policy(samples, labels, weights, len(played))
        mistakes = np.flatnonzero((policy.classify(samples) != labels)[: len(played)])
        if not len(mistakes):
            break
        weights[mistakes[weights[mistakes].argmin()]] += 1  # the first, of those least often added
    return policy


def _play(filter: Filter, features: Features, video: SyntheticVideo, update_gain: float) -> list[tuple[Phi, MdpState]]:
    """Each episode's phi and right action."""
    played = []
    previous = dataclasses.replace(filter.detect(video.first, video.box), box=video.box)
    for episode in video:
        detection = filter.detect(episode.frames[0], video.box)
        phi = features(episode.frames[0], detection)
        if episode.hidden or _error(detection, episode.boxes[0]) > _MISS:
            context = filter.follow_context(previous, detection)
            if _error(context, episode.boxes[0]) <= _MISS or episode.hidden:
                played.append((phi, MdpState.CONTEXT))
        else:
            played.append(
                (phi, MdpState.TARGET if _update_pays(filter, episode, detection, update_gain) else MdpState.NO_UPDATE)
            )
    return played


def _update_pays(filter: Filter, episode: Episode, detection: Detection, update_gain: float) -> bool:
    """Whether learning from the episode's first frame places its second better, or more surely."""
    updated = filter.snapshot()
    updated.remember(dataclasses.replace(detection, box=episode.boxes[0]))
    updated.learn_target()
    before = filter.detect(episode.frames[1], episode.boxes[0])
    after = updated.locate(updated.rescore(before))
    closer = _error(before, episode.boxes[1]) - _error(after, episode.boxes[1])
    return closer > _PRECISION_GAIN or after.peak > (1 + update_gain) * before.peak


def _error(detection: Detection, truth: Box) -> float:
    return math.dist(detection.box.centre, truth.centre) / math.sqrt(truth.area)
