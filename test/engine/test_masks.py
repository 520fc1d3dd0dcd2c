"""`ssr-segment`, on the real weights: what masks add to the filter, and when they are made."""

import itertools
import threading
import time

import cv2
import numpy as np
import pytest
from worlds import SHAPE, START, scene, texture, view, walk

from ssr_tracking_ros import Box, Status, TrackSet, create_tracker, load_preset, update_all
from ssr_tracking_ros.engine.frame import ImageView
from ssr_tracking_ros.engine.masks.carrier import Carrier
from ssr_tracking_ros.engine.masks.segments import Crop, Segmenter
from ssr_tracking_ros.engine.segmenter.network import Network, SegmenterSettings, load_network
from ssr_tracking_ros.engine.track_set import RealTime

pytest.importorskip("onnx", reason="needs the [segment] extra")

GROUND = texture(3, SHAPE, 14, (120, 135, 125), 18)
RED, BLUE = (40, 50, 210), (200, 90, 30)


def oval(centre, axes=(30, 20), degrees=0):
    mask = np.zeros(SHAPE, np.uint8)
    return cv2.ellipse(mask, (centre, np.multiply(axes, 2).tolist(), degrees), 1, -1) > 0


def painted(*things, opaque=False):
    """The ground's pattern shows through, and misleads optical flow. An `opaque` thing takes its pattern along."""
    image = GROUND.copy()
    for mask, colour in things:
        pattern = np.roll(GROUND, np.argwhere(mask).min(0), (0, 1)) if opaque else GROUND
        image[mask] = np.clip(colour + 0.4 * (pattern[mask] - 128.0), 0, 255)
    return image


def box_of(mask):
    return Box(*map(float, cv2.boundingRect(mask.view(np.uint8))))


def iou(a, b):
    return (a & b).sum() / (a | b).sum()


def follow(masks, preset="ssr-segment", opaque=False, **settings):
    tracker, images = create_tracker(preset, **settings), [painted((mask, RED), opaque=opaque) for mask in masks]
    return [tracker.initialize(images[0], box_of(masks[0])), *map(tracker.update, images[1:])]


@pytest.fixture
def crops(monkeypatch):
    """The threads on which crops were encoded."""
    load_preset("ssr-segment")
    threads, encode = [], Network.encode
    monkeypatch.setattr(Network, "encode", lambda *given: threads.append(threading.get_ident()) or encode(*given))
    return threads


MOVING = [oval((100 + 4 * i, 100 + i)) for i in range(16)]
STRETCHING = [oval((160, 120), (44 - i, 14 + i)) for i in range(31)]


@pytest.mark.parametrize("shift", [0, 7, 14])
def test_every_frame_has_a_mask_that_keeps_up_with_the_target(shift):
    masks = [np.roll(mask, shift, 1) for mask in MOVING]
    for result, truth in zip(follow(masks, opaque=True), masks):
        assert result.mask.dtype == bool and result.mask.shape == SHAPE
        assert iou(result.mask, truth) > 0.8


def test_other_presets_give_no_mask():
    assert follow(MOVING[:2], "ssr-eco-hc")[-1].mask is None


def test_the_box_follows_a_change_of_shape_that_the_filter_cannot():
    alone, led = (follow(STRETCHING, preset, reshaping=0.0)[-1] for preset in ("ssr-eco-hc", "ssr-segment"))
    assert led.status is Status.TRACKING
    assert led.box.overlap(box_of(STRETCHING[-1])) > max(0.55, alone.box.overlap(box_of(STRETCHING[-1])) + 0.15)


def test_results_repeat():
    for first, second in zip(follow(STRETCHING[:12]), follow(STRETCHING[:12])):
        assert first.box == second.box and (first.mask == second.mask).all()


def test_a_mask_changes_nothing_before_its_lag_is_over():
    early, late, never = (follow(STRETCHING[:12], segment_lag=lag, segment_interval=1) for lag in (2, 6, 30))
    assert [one.box for one in late[:7]] == [one.box for one in never[:7]]
    assert late[7].box != never[7].box and early[3].box != never[3].box


def test_a_target_that_does_not_change_needs_few_masks(crops):
    follow([MOVING[0]] * 31)
    resting = len(crops)
    follow(STRETCHING)
    assert resting <= 6 and len(crops) - resting > resting


def test_a_box_that_is_no_object_is_followed_by_the_filter():
    tracker = create_tracker("ssr-segment")
    tracker.initialize(view(), START)
    for i in range(1, 25):
        result = tracker.update(view(camera=(2 * i, i)))
        assert result.status is Status.TRACKING
        assert result.box.overlap(START.moved((-2 * i, -i))) > 0.6


def test_a_target_that_spins_and_darts_is_reported_throughout():
    darts = [oval((160 + 60 * np.sin(i / 3), 120 + 30 * np.sin(i / 2)), (30, 7), 25 * i) for i in range(30)]
    results = follow(darts)
    assert np.mean([one.status is Status.TRACKING for one in results]) > 0.8
    assert all((one.confidence >= 0.5) == (one.status is Status.TRACKING) for one in results)
    assert np.mean([one.box.overlap(box_of(truth)) for one, truth in zip(results, darts)]) > 0.3


def test_a_mask_that_spills_to_one_side_is_made_again_from_the_expected_box():
    head, body = oval((160, 90), (20, 20)), oval((160, 135), (34, 30))
    segmenter, box = Segmenter(load_network(SegmenterSettings())), box_of(head)
    crop = Crop.around(ImageView(painted((body, BLUE), (head, RED)), SHAPE, True), box, 4)
    segmenter.prompt(crop, box_of(head | body), afresh=True)
    spilled, mended = (segmenter.follow(crop, box, area, None, None) for area in (np.inf, head.sum()))
    assert spilled.box.overlap(box) < 0.4 < 0.8 < mended.box.overlap(box)


def test_a_mask_is_not_bent_onto_an_image_that_lacks_its_pixels():
    first, moved, dark = (
        ImageView(image, SHAPE, True) for image in (*(painted((m, RED)) for m in MOVING[:2]), GROUND // 30)
    )
    segmenter, box = Segmenter(load_network(SegmenterSettings())), box_of(MOVING[0])
    carrier = Carrier(segmenter.prompt(Crop.around(first, box, 2.2), box, afresh=True))
    before = carrier.box
    assert not carrier.bend(dark) and carrier.box == before
    assert carrier.bend(moved) and carrier.box.centre[0] - before.centre[0] == pytest.approx(4, abs=1.5)


def test_a_lost_target_has_no_mask_and_gets_one_when_it_returns():
    tracker = create_tracker("ssr-segment", coast_seconds=0.0)
    tracker.initialize(painted((MOVING[0], RED)), box_of(MOVING[0]))
    gone = [tracker.update(GROUND) for _ in range(12)][-1]
    assert gone.status is Status.LOST and gone.mask is None
    back = [tracker.update(painted((oval((230, 170)), RED))) for _ in range(15)][-1]
    assert back.status is Status.TRACKING and iou(back.mask, oval((230, 170))) > 0.85


def test_two_targets_that_pass_share_no_pixel_and_keep_their_ids():
    frames = [((oval((100 + 4 * i, 110)), RED), (oval((220 - 4 * i, 132)), BLUE)) for i in range(30)]
    trackers = [create_tracker("ssr-segment") for _ in range(2)]
    for tracker, (mask, _) in zip(trackers, frames[0]):
        tracker.initialize(painted(*frames[0], opaque=True), box_of(mask))
    for things in frames[1:]:
        results = update_all(trackers, painted(*things, opaque=True))
        assert not (results[0].mask & results[1].mask).any()
    assert all(iou(result.mask, mask) > 0.8 for result, (mask, _) in zip(results, frames[-1]))


def test_two_ids_on_one_object_share_no_pixel_from_the_start():
    tracks = TrackSet(load_preset("ssr-segment"))
    tracks.update(painted((MOVING[0], RED)))
    for box in (box_of(MOVING[0]), box_of(MOVING[0]).scaled(1.1)):
        tracks.start(box)
    first, second = (result.mask for result in tracks.results.values())
    assert (first | second).any() and not (first & second).any()


@pytest.mark.parametrize("axes", [(18, 28), (30, 20)])
def test_corrections_onto_another_object_move_the_mask_for_good(axes):
    other = oval((230, 170), axes)
    image, tracker = painted((MOVING[0], RED), (other, BLUE)), create_tracker("ssr-segment")
    tracker.initialize(image, box_of(MOVING[0]))
    assert not (tracker.correct(image, box_of(other)).mask & MOVING[0]).any()
    tracker.correct(image, box_of(other))
    assert iou([tracker.update(image) for _ in range(15)][-1].mask, other) > 0.85


def test_the_mask_has_the_size_of_the_present_image():
    tracker = create_tracker("ssr-segment")
    tracker.initialize(painted((MOVING[0], RED)), box_of(MOVING[0]))
    mask = tracker.update(painted((MOVING[0], RED)).repeat(2, 0).repeat(2, 1)).mask
    assert iou(mask, MOVING[0].repeat(2, 0).repeat(2, 1)) > 0.85


def test_on_a_camera_boxes_do_not_wait_for_the_segmenter(crops, monkeypatch):
    failures, released, follow = [], threading.Event(), Network.follow
    monkeypatch.setattr(Network, "follow", lambda *given: released.wait(60) and follow(*given))
    tracks = TrackSet(load_preset("ssr-segment"), None, RealTime(lambda job: job(), lambda *why: failures.append(why)))
    tracks.update(scene())
    tracks.start(START, "a")
    for image, truth in walk(20):
        result = tracks.update(image)["a"]
        assert result.box.overlap(truth) > 0.8 and result.mask.any()
    assert len(crops) <= 2
    released.set()
    for _ in itertools.takewhile(lambda _: len(crops) < 4, range(3000)):
        time.sleep(0.01)
        tracks.update(image)
    assert len(crops) >= 4 and threading.get_ident() not in crops[1:] and not failures


def test_a_click_gives_the_whole_object():
    result = create_tracker("ssr-segment").initialize_at(painted((MOVING[0], RED)), (115, 104))
    assert result.box.overlap(box_of(MOVING[0])) > 0.85 and iou(result.mask, MOVING[0]) > 0.85
