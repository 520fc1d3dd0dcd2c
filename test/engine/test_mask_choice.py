"""What is done with a mask, given a verdict. No network is needed."""

from concurrent.futures import Future

import numpy as np
import pytest

from ssr_tracking_ros import Box
from ssr_tracking_ros.engine.masks.choice import choose
from ssr_tracking_ros.engine.masks.runs import Run
from ssr_tracking_ros.engine.masks.verdict import Subject, Verdict

BOX = Box(100, 80, 40, 60)


def chosen(mask, filter, own_odds, doubt=0, shown=1.0, box=BOX, is_track=True):
    verdict = Verdict(box, np.empty(0), mask, filter, 1.0, shown, False)
    return choose(Run(Future(), 1, Subject(BOX, own_odds, doubt, is_track)), verdict, BOX.size, 0.5, False, False)


def test_only_a_mask_that_believes_in_the_filter_backs_it():
    assert chosen(mask=-1.8, filter=-3.0, own_odds=-6.0, doubt=2).support == 0
    assert chosen(mask=3.0, filter=2.0, own_odds=-0.5).support > 1
    assert chosen(mask=-3.0, filter=-2.0, own_odds=1.0).support < -1


@pytest.mark.parametrize(("doubt", "is_shown"), [(0, True), (3, False)])
def test_a_disbelieved_mask_is_shown_only_where_the_filter_sees_the_target(doubt, is_shown):
    assert chosen(mask=-4.0, filter=-3.0, own_odds=0.5, doubt=doubt).shown is is_shown


def test_a_sliver_beside_an_occluder_moves_and_teaches_nothing():
    whole, sliver = (chosen(3.0, 1.0, -3.0, shown=shown, box=BOX.moved((25, 0))) for shown in (1.0, 0.2))
    assert whole.lead and whole.remembered and whole.weight > 0.5
    assert sliver.shown
    assert not (sliver.lead or sliver.guess or sliver.remembered or sliver.tried or sliver.weight or sliver.support)


@pytest.mark.parametrize(("mask", "doubt", "moves"), [(0.9, 3, False), (3.0, 3, True), (0.9, 40, True)])
def test_a_doubtful_mask_elsewhere_takes_no_track_whose_target_has_only_just_vanished(mask, doubt, moves):
    choice = chosen(mask, mask, -3.0, doubt, is_track=False)
    assert bool(choice.lead or choice.guess) is moves
