"""Reinforcement learning of the policy on the synthetic video (SSR Algorithm 1)."""

from __future__ import annotations

import dataclasses
import math

import numpy as np

from ..filters.interface import Detection
from ..geometry import Box
from ..result import MdpState
from .memory import Phi, TargetMemory
from .policy import Policy
from .synthetic import Scene, SyntheticVideo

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


def learn_policy(memory: TargetMemory, video: SyntheticVideo, update_gain: float) -> Policy:
    """Play the video, refitting at each first mistake, until there is none or the passes run out.

    A pass reaches a frame only by taking the right action on all before it, so every pass sees the same
    responses. They are computed once.
    """
    played = _play(memory, video, update_gain)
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


def _play(memory: TargetMemory, video: SyntheticVideo, update_gain: float) -> list[tuple[Phi, MdpState]]:
    """Each scene's phi and right action."""
    played = []
    previous = dataclasses.replace(memory.filter.detect(video.first, video.box), box=video.box)
    for scene in video:
        detection = memory.filter.detect(scene.frames[0], video.box)
        phi = memory.examine(scene.frames[0], detection).features
        if scene.hidden or _error(detection, scene.boxes[0]) > _MISS:
            context = memory.filter.follow_context(previous, detection)
            if _error(context, scene.boxes[0]) <= _MISS or scene.hidden:
                played.append((phi, MdpState.CONTEXT))
        else:
            played.append(
                (phi, MdpState.TARGET if _update_pays(memory, scene, detection, update_gain) else MdpState.NO_UPDATE)
            )
    return played


def _update_pays(memory: TargetMemory, scene: Scene, detection: Detection, update_gain: float) -> bool:
    """Whether learning from the scene's first frame places its second better, or more surely."""
    updated = memory.filter.snapshot()
    updated.remember(dataclasses.replace(detection, box=scene.boxes[0]))
    updated.learn_target()
    before = memory.filter.detect(scene.frames[1], scene.boxes[0])
    after = updated.locate(updated.rescore(before), np.zeros(1))
    closer = _error(before, scene.boxes[1]) - _error(after, scene.boxes[1])
    return closer > _PRECISION_GAIN or after.peak > (1 + update_gain) * before.peak


def _error(detection: Detection, truth: Box) -> float:
    return math.dist(detection.box.centre, truth.centre) / math.sqrt(truth.area)
