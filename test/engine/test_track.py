"""The MDP, its learned policy, context tracking and re-detection."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from worlds import START, TARGET, scene, sprite, texture, view, walk

from ssr_tracking_ros import Box, MdpState, Status, create_tracker
from ssr_tracking_ros.engine.geometry import overlap
from ssr_tracking_ros.engine.scene import Scene
from ssr_tracking_ros.engine.track.state import TrackState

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
    mdp, run = TrackState(5), 0
    for choice in choices:
        mdp = mdp.after(choice)
        state = mdp.mdp
        if choice is MdpState.CONTEXT:
            run += 1
            assert (state, mdp.status) == ((choice, Status.OCCLUDED) if run <= 5 else (MdpState.NO_UPDATE, Status.LOST))
        else:
            assert (state, mdp.status) == (MdpState.TARGET if run else choice, Status.TRACKING)
            run = 0


def test_a_drifted_track_is_reported_as_unseen_while_the_mdp_follows_it():
    mdp = TrackState(2)
    reports = [((mdp := mdp.after(MdpState.TARGET, drifted)).mdp, mdp.status) for drifted in (True, True, True, False)]
    statuses = Status.OCCLUDED, Status.OCCLUDED, Status.LOST, Status.TRACKING
    assert reports == [(MdpState.TARGET, status) for status in statuses]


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
    assert {tracker.update(hidden).status for _ in range(250)} == {Status.LOST}


def test_the_policy_decides_whether_to_update(tracker):
    assert tracker.update(scene()).mdp_state is MdpState.NO_UPDATE
    changed = (0.55 * TARGET + 0.45 * sprite(9)).astype(np.uint8)
    assert tracker.update(view((changed, START))).mdp_state is MdpState.TARGET


@pytest.mark.parametrize("shift", [(0, 0), (3, -2), (-40, 17)])
def test_camera_motion_is_measured(shift):
    first = Scene(view())
    assert Scene(view(camera=shift)).shift_since(first) * (320, 240) == pytest.approx(np.negative(shift), abs=0.6)
    assert Scene(0 * view()).shift_since(first) is None


def test_the_cues_show_why_a_candidate_is_refused(tracker):
    seen, recoloured = tracker.update(scene()), tracker.update(view((sprite(2, (190, 120, 50)), START)))
    assert sum(seen.cues.values()) > 0 > sum(recoloured.cues.values())
    assert "colour" in min(seen.cues, key=lambda name: recoloured.cues[name] - seen.cues[name])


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


def test_the_anchor_takes_the_track_back_from_a_slow_occluder(tracker):
    elsewhere = START.moved((-100, 60))
    for share in np.linspace(0, 1, 50):
        faded = ((1 - share) * TARGET + share * sprite(5, (170, 140, 80))).astype(np.uint8)
        result = tracker.update(view((faded, START)))
    assert result.mdp_state is not MdpState.CONTEXT and overlap(result.box, START) > 0.7
    result = [tracker.update(view((faded, START), (TARGET, elsewhere))) for _ in range(60)][-1]
    assert result.status is Status.TRACKING
    assert overlap(result.box, elsewhere) > 0.7


def test_the_box_follows_a_target_that_changes_shape_unless_told_not_to():
    def shape(reshaping):
        tracker = create_tracker(reshaping=reshaping)
        tracker.initialize(view((sprite(0, (30, 30, 220)), START)), START)
        for i in range(1, 41):
            truth = Box.around(START.centre, np.multiply(START.size, (1.5 ** min(i / 25, 1), 1.5 ** -min(i / 25, 1))))
            box = tracker.update(view((sprite(i, (30, 30, 220)), truth))).box
        return box.width / box.height * START.height / START.width

    assert shape(0.0) == pytest.approx(1)
    assert 1.15 < shape(0.7) < 1.5**2
