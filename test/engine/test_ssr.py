"""The SSR paper's SVMs and context filter."""

import dataclasses

import numpy as np
import pytest
from sklearn.svm import LinearSVC
from worlds import START, frame_of, scene, sprite, view

from ssr_tracking_ros.engine.filters.correlation import CorrelationFilter, Design
from ssr_tracking_ros.engine.filters.settings import FilterSettings
from ssr_tracking_ros.engine.geometry import distance
from ssr_tracking_ros.engine.ssr.policy import fit_svm


@pytest.mark.parametrize("seed", range(20))
def test_the_svm_is_scikit_learn_s(seed):
    random = np.random.default_rng(seed)
    points, costs = random.normal(size=(23, 4)) * (1, 3, 5, 10), random.uniform(1, 8, 23)
    positive = points[:, 0] + seed % 3 * random.normal(size=23) > 0
    reference = LinearSVC(dual=False, fit_intercept=False, tol=1e-12).fit(points, positive, costs)
    assert fit_svm(points, positive, costs) == pytest.approx(reference.coef_[0], abs=1e-4)


def test_with_the_target_always_covered_context_alone_beats_the_target_filter_alone():
    """The SSR paper's Fig. 11: each frame's occluder is new, and the camera wanders."""
    random = np.random.default_rng(0)
    filter = CorrelationFilter(frame_of(scene()), START, Design(), FilterSettings())
    previous = dataclasses.replace(filter.detect(frame_of(scene()), START), box=START)
    by_target, camera, errors = START, np.zeros(2), []
    for i in range(25):
        camera = 0.9 * camera + random.integers(-7, 8, 2)
        truth = START.moved(-camera.round())
        frame = frame_of(view((sprite(20 + i), truth.scaled(1.3)), camera=camera))
        by_target = filter.detect(frame, by_target).box
        current = filter.detect(frame, previous.box)
        previous = dataclasses.replace(current, box=filter.follow_context(previous, current).box)
        errors.append((distance(previous.box, truth), distance(by_target, truth)))
    context_error, target_error = np.mean(errors, 0)
    assert context_error < 0.15
    assert target_error > 2 * context_error


def test_detection_and_snapshots_leave_a_filter_unchanged():
    frame, moved = frame_of(scene()), frame_of(scene(START.moved((5, 3))))
    filter = CorrelationFilter(frame, START, Design(), FilterSettings())
    before = filter.resize(moved, filter.detect(moved, START))
    filter.follow_context(before, before)
    twin = filter.snapshot()
    twin.remember(twin.resize(frame, twin.detect(frame_of(view()), START)))
    twin.learn_target()
    after = filter.resize(moved, filter.detect(moved, START))
    assert (after.box, after.peak) == (before.box, before.peak)
    assert twin.detect(moved, START).peak != before.peak
