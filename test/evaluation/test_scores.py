import motmetrics
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ssr_tracking_ros import Box
from ssr_tracking_ros.evaluation.identity import identity_score
from ssr_tracking_ros.evaluation.scores import mean_score, score

ABSENT = [np.nan] * 4


def test_a_case_worked_by_hand():
    truth = np.array([[0, 0, 30, 10]] * 3 + [ABSENT] * 2)
    found = np.array([[0, 0, 30, 10], [0, 0, 18.5, 10], [21, 0, 30, 10], [0, 0, 30, 10], [0, 0, 30, 10]])
    result = score(found, np.array([True, True, False, True, True]), truth)
    # Overlaps 1, 0.617 and 0.176 pass 20, 13 and 4 of the 21 thresholds. The centres are 0, 5.75 and 21 px off.
    assert result.auc == pytest.approx((20 + 13 + 4) / 63)
    assert result.precision == pytest.approx(2 / 3)
    precision, recall = 18.5 / 30 / 3, 18.5 / 30 / 2
    assert result.f_score == pytest.approx(2 * precision * recall / (precision + recall))


@given(st.integers(0, 1000), st.integers(2, 40))
def test_admitting_that_the_target_is_absent_helps_only_the_f_score(seed, count):
    random = np.random.default_rng(seed)
    truth = random.uniform(10, 60, (count + 1, 4))
    found = truth + random.uniform(-3, 3, truth.shape)
    truth[-1] = np.nan
    honest, stubborn = score(found, np.isfinite(truth[:, 0]), truth), score(found, np.ones(count + 1, bool), truth)
    assert (honest.auc, honest.precision) == (stubborn.auc, stubborn.precision)
    assert 0 < stubborn.f_score < honest.f_score <= 1
    assert (np.diff(honest.success) <= 0).all() and (np.diff(honest.closeness) >= 0).all()


def test_a_long_sequence_counts_no_more_than_a_short_one():
    long, short = np.ones((100, 4)), np.ones((2, 4))
    scores = [score(long, np.ones(100, bool), long), score(short + 50, np.ones(2, bool), short)]
    assert mean_score(scores).precision == 0.75


def test_locks_and_returns_worked_by_hand():
    truth = np.tile([10.0, 10, 20, 20], (101, 1))
    found, tracking = truth.copy(), np.ones(101, bool)
    truth[11:21] = truth[51:61] = truth[91:96] = np.nan  # the last return is too near the end to be judged
    tracking[13:30] = False  # two false locks, and held again nine frames after the first return
    tracking[51:61] = tracking[91:96] = False
    found[61:91, 0] = 60  # after the second return, on something else
    result = score(found, tracking, truth)
    assert (result.false_lock, result.wrong_lock, result.any_wrong_lock) == (2 / 25, 30 / 75, 32 / 100)
    assert (result.held, result.regained, result.kept) == (36 / 75, 0.5, 1)


def test_a_partly_hidden_target_may_have_any_status():
    truth, visible = np.ones((4, 4)), np.array([1, 1, 0.4, 0])
    for claim in (True, False):
        result = score(truth, np.array([True, True, claim, False]), truth, visible)
        assert (result.f_score, result.held, result.false_lock) == (1, 1, 0)


def test_a_figure_that_a_sequence_cannot_show_stays_out_of_the_mean():
    always, leaves = np.ones((3, 4)), np.array([[1, 1, 1, 1], ABSENT])
    scores = [score(always, np.ones(3, bool), always), score(always[:2], np.ones(2, bool), leaves)]
    assert np.isnan(scores[0].false_lock) and mean_score(scores).false_lock == 1


@settings(max_examples=25)
@given(st.integers(0, 10**6))
def test_identity_scores_equal_those_of_motmetrics(seed):
    random, frames, outside = np.random.default_rng(seed), [], motmetrics.MOTAccumulator(auto_id=True)
    places, order = random.uniform(20, 40, (4, 4)), np.arange(4)
    for _ in range(30):
        places[:, :2] += random.normal(0, 2, (4, 2))
        order = random.permutation(4) if random.random() < 0.1 else order
        truth = {n: places[n].copy() for n in range(4) if random.random() < 0.9}
        found = {n: places[order[n]] + random.normal(0, 2, 4) for n in range(4) if random.random() < 0.9}
        frames.append((truth, found))
        costs = 1 - np.reshape([Box(*a).overlap(Box(*b)) for a in truth.values() for b in found.values()], -1)
        outside.update(list(truth), list(found), np.where(costs > 0.5, np.nan, costs))
    expected = motmetrics.metrics.create().compute(outside, metrics=["idf1", "mota", "num_switches"]).iloc[0]
    ours = identity_score(frames, 4)
    assert [ours.idf1, ours.mota, ours.switches] == pytest.approx(expected.tolist())
