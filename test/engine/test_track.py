"""The MDP, its learned policy, context tracking and re-detection."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from worlds import START, TARGET, frame_of, scene, sprite, texture, view, walk

from ssr_tracking_ros import Box, MdpState, Status, create_tracker
from ssr_tracking_ros.engine.features.foreground import Foreground, glimpse
from ssr_tracking_ros.engine.filters.correlation import CorrelationFilter
from ssr_tracking_ros.engine.geometry import distance, overlap
from ssr_tracking_ros.engine.track.settings import SsrSettings
from ssr_tracking_ros.engine.track.state import TrackState
from ssr_tracking_ros.engine.track.tiles import Tiles

SLAB = texture(7, (120, 120), 9, (170, 140, 80))


@pytest.fixture
def tracker():
    """One that has watched the target for a while."""
    made = create_tracker()
    made.initialize(scene(), START, 0.0)
    for i in range(12):
        made.update(scene(), (i + 1) / 30)
    return made


@given(st.lists(st.sampled_from(MdpState), max_size=40))
def test_the_transitions(choices):
    state, run = TrackState(SsrSettings(coast_seconds=0.8)), 0
    for choice in choices:
        state = state.after(choice, choice is not MdpState.CONTEXT, 0.1, True)
        if choice is MdpState.CONTEXT:
            run += 1
            assert state.mdp is (choice if run <= 5 else MdpState.NO_UPDATE)
            assert state.status is (Status.OCCLUDED if run <= 8 else Status.LOST)
        else:
            assert (state.mdp, state.status) == (MdpState.TARGET if run else choice, Status.TRACKING)
            run = 0


@pytest.mark.parametrize("rate", [10, 30, 60])
def test_occluded_lasts_a_second_at_any_frame_rate(rate):
    tracker, hidden = create_tracker(search_tiles=1), view((SLAB, START.scaled(2)))
    tracker.initialize(scene(), START, 0.0)
    statuses = [tracker.update(scene() if i < 9 else hidden, i / rate).status for i in range(1, 12 + rate)]
    assert statuses == [Status.TRACKING] * 8 + [Status.OCCLUDED] * rate + [Status.LOST] * 3


@pytest.mark.parametrize("interval", [1, 4])
def test_a_sure_track_learns_once_in_its_interval(monkeypatch, interval):
    tracker, learned = create_tracker(learn_interval=interval), []
    tracker.initialize(scene(), START)
    monkeypatch.setattr(CorrelationFilter, "remember", lambda *_: learned.append(1))
    assert all(tracker.update(scene()).status is Status.TRACKING for _ in range(12))
    learned.clear()
    assert all(tracker.update(scene()).mdp_state is MdpState.NO_UPDATE for _ in range(20))
    assert len(learned) == 20 // interval


def test_a_jump_to_where_the_target_is_found_again_is_no_velocity(tracker):
    elsewhere = START.moved((-110, 70))
    results = [tracker.update(view() if i < 12 else scene(elsewhere), (i + 13) / 30) for i in range(40)]
    assert results[-1].status is Status.TRACKING and overlap(results[-1].box, elsewhere) > 0.7
    assert (
        max(np.hypot(*result.velocity) for result in results if result.status is Status.TRACKING and result.velocity)
        < 30
    )


def test_the_policy_learns_all_three_actions_from_the_first_frame(tracker):
    policy = tracker.policy
    played = policy.labels[: policy.played]
    assert set(played) == set(MdpState)
    assert np.mean(policy.classify(policy.samples[: policy.played]) == played) >= 0.7
    other = create_tracker()
    other.initialize(view(), (30, 30, 60, 40))
    points = np.random.default_rng(0).normal(size=(2000, 3)) * (0.5, 0.5, 4)
    assert (other.policy.classify(points) != policy.classify(points)).any()


@pytest.mark.parametrize("speed", [0.5, 1, 2, 4])
def test_a_target_that_slides_behind_a_pillar_is_given_up_and_picked_up(tracker, speed):
    pillar = Box(180, 0, 80, 240)
    for step in range(1, round(140 / speed)):
        truth = START.moved((speed * step, 0))
        result = tracker.update(view((TARGET, truth), (SLAB, pillar)))
        if truth.x > pillar.x + 4 and truth.x + truth.width < pillar.x + pillar.width:
            assert result.status is not Status.TRACKING
    result = [tracker.update(view((TARGET, truth), (SLAB, pillar))) for _ in range(10)][-1]
    assert result.status is Status.TRACKING
    assert overlap(result.box, truth) > 0.6


def test_the_edge_of_a_pillar_is_not_trusted_however_long_the_target_stays_behind(tracker):
    pillar = SLAB, Box(180, 0, 80, 240)
    for step in range(1, 56):
        tracker.update(view((TARGET, START.moved((step, 0))), pillar))
    hidden = view(pillar)
    assert {tracker.update(hidden).status for _ in range(250)} <= {Status.OCCLUDED, Status.LOST}


def test_the_search_goes_first_to_a_blob_of_the_target_s_rarer_colour():
    first, box, place = np.full((480, 640, 3), 100, np.uint8), Box(300, 220, 40, 40), Box(560, 400, 40, 40)
    later = first.copy()
    later[:, :320] = first[220:260, 300:340] = later[400:440, 560:600] = 40, 170, 40
    first[220:240, 300:340] = later[400:420, 560:600] = 20, 20, 210
    colours, frame = Foreground(glimpse(frame_of(first), box), 3), frame_of(later)
    tiles = Tiles(frame, box.size, box.scaled(4).size)
    assert any(distance(one, place) < 2 for one in tiles.next(frame, colours, box, 8)[0])
    assert not any(distance(one, place) < 2 for one in tiles.next(frame, None, box, 8)[0])


def test_the_policy_decides_whether_to_update(tracker):
    assert tracker.update(scene()).mdp_state is MdpState.NO_UPDATE
    changed = (0.55 * TARGET + 0.45 * sprite(9)).astype(np.uint8)
    assert tracker.update(view((changed, START))).mdp_state is MdpState.TARGET


def test_the_cues_show_what_lowered_the_confidence(tracker):
    seen, recoloured = tracker.update(scene()), tracker.update(view((sprite(2, (190, 120, 50)), START)))
    for result in (seen, recoloured):
        assert sum(result.cues.values()) == pytest.approx(np.log(result.confidence / (1 - result.confidence)))
    assert recoloured.confidence < seen.confidence
    change = {name: recoloured.cues[name] - seen.cues[name] for name in seen.cues}
    assert change["palette"] + change["palette margin"] + change["foreground"] < min(
        -0.5, change["recent shape"] + change["known shape"]
    )


def test_context_carries_the_box_through_an_occlusion_while_the_camera_moves(tracker):
    for i in range(1, 6):
        truth = START.moved((-7 * i, 3 * i))
        result = tracker.update(view((SLAB, truth.scaled(1.4)), camera=(7 * i, -3 * i)))
        assert (result.status, result.mdp_state) == (Status.OCCLUDED, MdpState.CONTEXT)
        assert result.responses.context is not None
        assert overlap(result.box, truth) > 0.7
    result = tracker.update(scene(truth, camera=(35, -15)))
    assert (result.status, result.mdp_state) == (Status.TRACKING, MdpState.TARGET)


def test_a_jerk_of_the_camera_beyond_the_search_region_is_followed(tracker):
    truth = START.moved((-100, 0))
    result = tracker.update(scene(truth, camera=(100, 0)))
    assert result.status is Status.TRACKING
    assert overlap(result.box, truth) > 0.8


def test_a_small_fast_target_is_followed_across_dropped_frames():
    tracker, box = create_tracker(search_tiles=0), Box(10, 100, 16, 18)
    tracker.initialize(scene(box), box, 0.0)
    frame = 0
    for speed, gap in [*((speed, 1) for speed in range(2, 15, 2)), *[(14, 1)] * 5, (14, 5), (14, 1)]:
        frame, box = frame + gap, box.moved((speed * gap, 0))
        result = tracker.update(scene(box), frame / 30)
        assert result.status is Status.TRACKING
        assert overlap(result.box, box) > 0.5


@pytest.mark.parametrize("scale", [0.7, 1.0, 1.5])
def test_a_target_that_leaves_on_one_side_is_found_on_the_other(tracker, scale):
    results = [tracker.update(image) for image, _ in walk(35, (8, 0))]
    assert results[-1].status is Status.LOST
    back = Box(25, 140, *START.size).scaled(scale)
    result = [tracker.update(scene(back)) for _ in range(15)][-1]
    assert result.status is Status.TRACKING
    assert overlap(result.box, back) > 0.7


@pytest.mark.parametrize(
    ("bystander", "arrives"),
    [(sprite(3), 0), (sprite(4), 20), (TARGET[:, ::-1], 0), (sprite(2, (190, 120, 50)), 20)],
    ids=["same colours", "same colours, later", "mirrored", "same pattern, later"],
)
def test_a_bystander_is_not_taken_for_the_target(bystander, arrives):
    tracker, beside = create_tracker(), (bystander, START.moved((55, 6)))
    tracker.initialize(view((TARGET, START), *[beside][: arrives == 0]), START)
    for i in range(60):
        result = tracker.update(view(*[(TARGET, START)][: i < 15], *[beside][: i >= arrives]))
        assert (result.status is Status.TRACKING) == (i < 15)
    result = [tracker.update(view((TARGET, START), beside)) for _ in range(10)][-1]
    assert result.status is Status.TRACKING
    assert overlap(result.box, START) > 0.7


def test_a_long_occlusion_teaches_nothing(tracker):
    before = tracker.update(scene()).responses.target.values.max()
    for _ in range(60):
        assert tracker.update(view((SLAB, START.scaled(2)))).status is not Status.TRACKING
    result = tracker.update(scene())
    assert result.status is Status.TRACKING
    assert result.responses.target.values.max() == pytest.approx(before, rel=0.1)


def test_a_slow_fade_into_something_else_is_noticed_and_the_target_found_again(tracker):
    elsewhere = START.moved((-100, 60))
    for share in np.linspace(0, 1, 50):
        faded = ((1 - share) * TARGET + share * sprite(5, (170, 140, 80))).astype(np.uint8)
        result = tracker.update(view((faded, START)))
    assert result.status is not Status.TRACKING
    result = [tracker.update(view((faded, START), (TARGET, elsewhere))) for _ in range(60)][-1]
    assert result.status is Status.TRACKING
    assert overlap(result.box, elsewhere) > 0.7


def test_a_restless_target_that_comes_to_rest_is_doubted_a_little_and_held():
    def swaying(step):
        rows, columns = np.indices(TARGET.shape[:2])
        return TARGET[rows, (columns + 8 * np.sin(rows / 15 + step)).clip(0, TARGET.shape[1] - 1).astype(int)]

    tracker = create_tracker()
    tracker.initialize(view((swaying(0), START)), START)
    results = [tracker.update(view((swaying(min(i, 60)), START.moved((min(i, 60), 0))))) for i in range(1, 200)]
    assert all(result.status is Status.TRACKING for result in results)
    assert results[100].cues["steadier"] < results[55].cues["steadier"] - 1


def test_the_box_follows_a_target_that_changes_shape_unless_told_not_to():
    def shape(reshaping, seed):
        tracker, target = create_tracker(reshaping=reshaping), sprite(seed, (30, 30, 220))
        tracker.initialize(view((target, START)), START)
        for i in range(1, 41):
            truth = Box.around(START.centre, np.multiply(START.size, (1.5 ** min(i / 25, 1), 1.5 ** -min(i / 25, 1))))
            box = tracker.update(view((target, truth))).box
        return box.width / box.height * START.height / START.width

    assert shape(0.0, 0) == pytest.approx(1)
    assert 1.15 < np.mean([shape(1.0, seed) for seed in range(5)]) < 1.5**2  # rounding moves one run by a tenth
