import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ssr_tracking_ros import History, ImageError, TrackerError
from ssr_tracking_ros.engine.history import Capture


def damaged():
    raise ImageError("damaged")


def capture(index, tick, size=10, read=lambda: "image"):
    return Capture(index, tick / 30, read, size, index)


def filled(ticks, megabytes=1, **options):
    history = History(2.0, megabytes)
    for index, tick in enumerate(ticks):
        history.add(capture(index, tick), index / 30, **options)
    return history


@given(st.lists(st.tuples(st.integers(0, 400), st.floats(-3, 3)), min_size=1, max_size=60), st.integers(0, 70))
def test_it_keeps_to_its_memory_and_keeps_the_newest_and_the_held_frame(arrivals, held):
    history, now = History(2.0, 0.001), 0.0
    for index, (size, gap) in enumerate(arrivals):
        now += gap
        history.add(capture(index, index, size), now, keep_from=held)
        indices = [each.index for each in history.captures]
        assert sum(each.bytes for each in history.captures) <= 1000
        assert indices[-1] == index
        assert held in indices or held > index


def test_frames_after_a_held_one_are_thinned_evenly():
    indices = [each.index for each in filled(range(300), 0.0004, keep_from=0).captures]
    assert indices[0] == 0
    assert indices[-8:] == list(range(292, 300))
    assert max(after - before for before, after in itertools.pairwise(indices)) <= 16


def test_a_timestamp_outside_the_history_is_refused():
    history = filled(range(100))
    assert history.at(85 / 30).index == 85
    with pytest.raises(TrackerError, match="older than the buffer"):
        history.at(1.0)
    with pytest.raises(TrackerError, match="no image has the stamp"):
        history.at(9.0)


def test_a_pause_does_not_empty_it():
    history = filled(range(10))
    history.add(capture(10, 10), 600.0)
    assert history.at(9 / 30).index == 9


def test_after_a_loop_a_timestamp_means_the_latest_pass():
    assert filled([*range(10), *range(10)]).at(4 / 30).index == 14


def test_the_newest_frame_is_the_newest_whole_one_unless_that_is_long_ago():
    history = filled(range(3))
    for index in range(3, 8):
        assert history.newest()[0].index == 2
        history.add(capture(index, index, read=damaged), index / 30)
    with pytest.raises(ImageError):
        history.newest()
