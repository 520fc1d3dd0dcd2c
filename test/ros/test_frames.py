import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sensor_msgs.msg import Image
from std_msgs.msg import Header

from ssr_tracking_ros.ros.frames import FrameBuffer, RequestError
from ssr_tracking_ros.ros.messages import time_message

PERIOD = 33_333_333


def frame(tick, size=10):
    return Image(header=Header(stamp=time_message(tick * PERIOD)), data=bytes(size))


def filled(ticks, max_bytes=10**6, **options):
    buffer = FrameBuffer()
    for number, tick in enumerate(ticks):
        buffer.add(frame(tick), number / 30)
        buffer.trim(2.0, max_bytes, **options)
    return buffer


@given(st.lists(st.tuples(st.integers(0, 400), st.floats(0, 3)), min_size=1, max_size=60), st.integers(0, 70))
def test_the_buffer_keeps_to_its_memory_and_keeps_the_newest_and_the_held_frame(arrivals, held):
    buffer, now = FrameBuffer(), 0.0
    for number, (size, gap) in enumerate(arrivals):
        now += gap
        buffer.add(frame(number, size), now)
        buffer.trim(2.0, 1000, keep_from=held)
        indices = [each.index for each in buffer.frames]
        assert buffer.bytes == sum(len(each.message.data) for each in buffer.frames) <= 1000
        assert indices[-1] == number
        assert held in indices or held > number


def test_frames_after_a_held_one_are_thinned_evenly():
    indices = [each.index for each in filled(range(300), max_bytes=400, keep_from=0).frames]
    assert indices[0] == 0
    assert indices[-8:] == list(range(292, 300))
    assert max(after - before for before, after in itertools.pairwise(indices)) <= 16


def test_a_stamp_older_than_the_buffer_is_refused():
    buffer = filled(range(100))
    assert buffer.stamped(85 * PERIOD).index == 85
    with pytest.raises(RequestError, match="older than the buffer"):
        buffer.stamped(30 * PERIOD)


def test_a_pause_does_not_empty_the_buffer():
    buffer = filled(range(10))
    buffer.add(frame(10), 600.0)
    buffer.trim(2.0, 10**6)
    assert buffer.stamped(9 * PERIOD).index == 9


def test_after_a_loop_a_stamp_means_the_latest_pass():
    assert filled([*range(10), *range(10)]).stamped(4 * PERIOD).index == 14


def test_missing_frames_are_judged_by_the_stamps():
    assert filled(range(50)).share_missing() == 0
    assert filled(tick for tick in range(100) if tick % 4 < 2).share_missing() == pytest.approx(0.5, abs=0.02)
