"""What every preset does, whatever its method."""

import gc
import importlib.util
import weakref

import cv2
import numpy as np
import pytest
from worlds import SHAPE, START, grey, scene, view, walk

from ssr_tracking_ros import BoxError, ImageError, MdpState, Status, create_tracker
from ssr_tracking_ros.engine.geometry import overlap
from ssr_tracking_ros.engine.networks.settings import NetworkSettings
from ssr_tracking_ros.engine.presets import PRESET_NAMES, preset_settings

WALK = walk(14)


@pytest.fixture(params=PRESET_NAMES)
def tracker(request):
    if isinstance(preset_settings(request.param), NetworkSettings) and not importlib.util.find_spec("timm"):
        pytest.skip("needs the [deep] extra")
    return create_tracker(request.param)


def follow(tracker, images):
    results = [tracker.update(image) for image in images]
    for result in results:
        assert np.isfinite(result.box).all() and min(result.box.size) > 0
        assert 0 <= result.confidence <= 1
        assert (result.confidence >= 0.5) == (result.status is Status.TRACKING)
    return results


@pytest.mark.parametrize("convert", [np.asarray, grey])
def test_it_follows_a_moving_target(tracker, convert):
    assert tracker.initialize(convert(scene()), START).box == START
    for result, (_, truth) in zip(follow(tracker, [convert(image) for image, _ in WALK]), WALK):
        assert result.status is Status.TRACKING
        assert overlap(result.box, truth) > 0.8


def test_the_response_peaks_on_the_target(tracker):
    tracker.initialize(scene(), START)
    truth = START.moved((9, -6))
    response = tracker.update(scene(truth)).responses.target
    peak = np.unravel_index(response.values.argmax(), response.values.shape)[::-1]
    place = response.region[:2] + (np.add(peak, 0.5) / response.values.shape[::-1]) * response.region.size
    assert place == pytest.approx(truth.centre, abs=5)


def test_a_second_initialize_is_a_full_reset_and_bad_input_changes_nothing(tracker):
    tracker.initialize(scene(), START)
    expected = [(result.box, result.confidence) for result in follow(tracker, [image for image, _ in WALK[:6]])]
    tracker.initialize(grey(view())[:100], (10, 10, 30, 20))
    tracker.update(grey(view())[:100])
    tracker.initialize(scene(), START)
    for (image, _), wanted in zip(WALK, expected):
        with pytest.raises(BoxError):
            tracker.initialize(image, (10, 10, 0, 10))
        with pytest.raises(ImageError):
            tracker.update(image.astype(float))
        result = tracker.update(image)
        assert (result.box, result.confidence) == wanted


def test_it_keeps_no_reference_to_an_image(tracker):
    for call, arguments in ((tracker.initialize, [START]), (tracker.update, []), (tracker.correct, [START])):
        image = scene()
        watcher, _ = weakref.ref(image), call(image, *arguments)
        assert image.flags.writeable
        del image
        gc.collect()
        assert watcher() is None


def test_a_still_monochrome_video_does_not_creep(tracker):
    image = grey(scene())
    tracker.initialize(image, START)
    results = follow(tracker, [image] * 40)
    assert {result.status for result in results} == {Status.TRACKING}
    assert results[-1].box == pytest.approx(START, abs=1)


@pytest.mark.parametrize("hidden", ["removed", "covered"])
def test_without_the_target_it_is_lost_and_learns_nothing(tracker, hidden):
    tracker.initialize(scene(), START)
    follow(tracker, [image for image, _ in WALK])
    noise = np.random.default_rng(0).integers(2, 10, (10, *SHAPE, 3), np.uint8)
    results = follow(tracker, [view()] * 32 if hidden == "removed" else noise)
    assert results[-1].status is Status.LOST
    assert not any(result.status is Status.TRACKING or result.mdp_state is MdpState.TARGET for result in results)
    assert results[-1].box.size == pytest.approx(results[5].box.size)
    assert results[-1].box.size == pytest.approx(START.size, rel=0.05)


def test_a_target_that_leaves_the_image_is_lost(tracker):
    start = START.moved((110, 0))
    tracker.initialize(scene(start), start)
    assert follow(tracker, [image for image, _ in walk(26, (6, 0), start)])[-1].status is Status.LOST


def test_the_box_follows_a_twofold_zoom(tracker):
    tracker.initialize(scene(), START)
    boxes = [START.scaled(2 ** (i / 60)) for i in range(1, 61)]
    last = follow(tracker, map(scene, boxes))[-1]
    assert last.status is Status.TRACKING
    assert overlap(last.box, boxes[-1]) > 0.75


@pytest.mark.parametrize(
    "box", [(100.25, 80.75, 30.5, 20.1), (-10, -8, 50, 40), (150, 100, 4, 4), (40, 100, 240, 12), (0, 0, 320, 240)]
)
def test_awkward_boxes_are_tracked(tracker, box):
    tracker.initialize(scene(), box)
    assert overlap(follow(tracker, [scene()] * 3)[-1].box, box) > 0.7


@pytest.mark.parametrize("level", [4, 128, 252])
def test_a_first_box_with_nothing_in_it_is_refused_and_blank_frames_give_finite_results(tracker, level):
    blank = np.random.default_rng(0).normal(level, 2, (*SHAPE, 3)).clip(0, 255).astype(np.uint8)
    tracker.initialize(scene(), START)
    with pytest.raises(BoxError, match="blank"):
        tracker.initialize(blank, START)
    assert Status.TRACKING not in {result.status for result in follow(tracker, [blank, 0 * blank, blank])}


def test_it_carries_on_when_resolution_and_colour_mode_change(tracker):
    tracker.initialize(scene(), START)
    for i, (image, truth) in enumerate(WALK):
        zoom = 2 if i >= 3 else 1
        image = cv2.resize(image, None, fx=zoom, fy=zoom)
        result = tracker.update(grey(image) if 7 <= i < 11 else image)
        assert overlap(result.box, np.multiply(truth, zoom)) > 0.7
    assert result.status is Status.TRACKING


def test_a_correction_moves_the_track(tracker):
    tracker.initialize(scene(), START)
    elsewhere = START.moved((-110, 70))
    assert tracker.correct(scene(elsewhere), elsewhere).box == elsewhere
    result = tracker.update(scene(elsewhere.moved((3, 0))))
    assert result.status is Status.TRACKING
    assert overlap(result.box, elsewhere.moved((3, 0))) > 0.8


def test_a_correction_to_a_box_that_was_off_sticks(tracker):
    tracker.initialize(scene(), START.moved((14, 8)))
    follow(tracker, [image for image, _ in WALK[:-3]])
    tracker.correct(*WALK[-3])
    assert overlap(follow(tracker, [image for image, _ in WALK[-2:]])[-1].box, WALK[-1][1]) > 0.8
