import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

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
