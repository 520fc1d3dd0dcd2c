"""The torch core against the compiled one. It runs on the GPU where there is one, and otherwise on the CPU."""

import importlib

import numpy as np
import pytest
from skimage import data
from worlds import START, grey, scene, view, walk

from ssr_tracking_ros import Box, Status, create_tracker, update_all
from ssr_tracking_ros.engine.features.blocks import cnn_features, hog_features, pixel_features
from ssr_tracking_ros.engine.features.cnn import CnnSettings, load_backbone
from ssr_tracking_ros.engine.filters import correlation
from ssr_tracking_ros.engine.filters.sampling import Sampler
from ssr_tracking_ros.engine.filters.settings import FilterSettings
from ssr_tracking_ros.engine.filters.spectra import SWEEP_TAPER
from ssr_tracking_ros.engine.frame import Frame, checked_image
from ssr_tracking_ros.engine.geometry import overlap

torch = pytest.importorskip("torch", reason="needs the [deep] extra")
pytest.importorskip("timm", reason="needs the [deep] extra")
card = importlib.import_module("ssr_tracking_ros.engine.filters.card.core")
Graphed = importlib.import_module("ssr_tracking_ros.engine.features.graphs").Graphed
TorchDispatchMode = importlib.import_module("torch.utils._python_dispatch").TorchDispatchMode

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
FACE = Box(180.3, 70.6, 90, 110)
torch.set_num_threads(1)


def cores(colour):
    """A frame, the region around a face in it, and a host core with its copy on the card."""
    image = data.astronaut()[..., ::-1]
    frame = Frame(checked_image(image if colour else grey(image)), (512, 512), colour)
    deep = cnn_features(load_backbone(CnnSettings(device=DEVICE), (8, 16)), (6, None), (1, 2), levelled=colour)
    design = correlation.Design(hog_features(4, kept=5) + pixel_features(4) + deep, gauss_newton_steps=0, varied=0.5)
    settings = FilterSettings(min_patch_side=96, max_patch_side=96)
    sampler = Sampler(frame, FACE, design.features, settings)
    host = correlation.first_core(frame, FACE, sampler, design, settings)
    return frame, sampler.region(FACE), host, card.CardCore(frame, host, DEVICE)


def error(found, expected):
    return np.linalg.norm(found - expected) / np.linalg.norm(expected)


@pytest.mark.parametrize("colour", [True, False])
@pytest.mark.parametrize("taper", [1.0, SWEEP_TAPER])
def test_scores_agree_for_every_region_of_a_batch(colour, taper):
    frame, region, host, ours = cores(colour)
    regions = [region.moved((7.3 * i, -3.1 * i)).scaled(1 + i / 30) for i in range(19)]
    for found, expected in zip(ours.observe(frame, regions, taper), host.observe(frame, regions, taper), strict=True):
        assert found.region == expected.region
        assert error(found.score, expected.score) < 2e-3


def test_learning_agrees_past_the_memory_s_capacity_and_leaves_a_copy_alone():
    frame, region, host, ours = cores(True)
    frozen, random = ours.copy(), np.random.default_rng(0)
    (theirs,), (mine,) = host.observe(frame, [region]), ours.observe(frame, [region])
    for step in range(45):
        moved = region.moved(random.uniform(-30, 30, 2)).scaled(random.uniform(0.7, 1.4))
        offset = random.uniform(-0.05, 0.05, 2).tolist()
        for core in host, ours:
            core.add(core.observe(frame, [moved])[0], offset, 0.03)
            if step % 4 == 0:
                core.solve()
    assert error(host.score(theirs), theirs.score) > 0.2
    assert error(ours.score(mine), host.score(theirs)) < 5e-3
    assert error(frozen.score(mine), mine.score) < 1e-5


def test_the_context_filter_agrees():
    frame, region, host, ours = cores(True)
    expected, found = (
        core.context_score(before, (0.02, -0.04), FACE.scaled(1.5), after)
        for core in (host, ours)
        for before, after in [core.observe(frame, [region, region.moved((12, 5))])]
    )
    assert error(found, expected) < 2e-3


@pytest.fixture
def on_card(monkeypatch):
    """Makes trackers whose deep filters use the torch core, on the CPU too."""

    def moved(frame, host):
        return card.CardCore(frame, host, DEVICE) if host.sampler.features.backbone else host

    def make(preset, box=START):
        tracker = create_tracker(preset, device=DEVICE, min_patch_side=128, max_patch_side=128)
        with monkeypatch.context() as patch:
            patch.setattr(correlation, "_moved", moved)
            tracker.initialize(scene(), box)
        return tracker

    return make


@pytest.mark.parametrize("preset", ["ccot", "ssr-eco", "ssr-fusion"])
def test_a_preset_tracks_and_loses_as_it_does_on_the_host(on_card, preset):
    ours, host = on_card(preset), create_tracker(preset, device="cpu", min_patch_side=128, max_patch_side=128)
    host.initialize(scene(), START)
    for image in [image for image, _ in walk(8)] + [view()] * 2:
        found, expected = ours.update(image), host.update(image)
        assert found.status is expected.status
        assert found.status is not Status.TRACKING or overlap(found.box, expected.box) > 0.95
    assert found.status is not Status.TRACKING


def test_targets_share_one_batch_and_each_gets_its_own_answer(on_card, monkeypatch):
    boxes = [START, Box(20, 30, 50, 40), Box(230, 150, 40, 60)]
    together, alone = ([on_card("eco", box) for box in boxes] for _ in range(2))
    image, batches, observed = scene(START.moved((5, 3))), [], card._observed
    expected = [tracker.update(image) for tracker in alone]
    monkeypatch.setattr(card, "_observed", lambda *given: batches.append(len(given[1])) or observed(*given))
    for found, wanted in zip(update_all(together, image), expected, strict=True):
        assert found.box == pytest.approx(wanted.box, abs=0.01)
    assert batches == [3, 4, 4, 4]  # all the targets, then each one's other scales


class Recordable(TorchDispatchMode):
    """Refuses what a CUDA graph cannot hold: reading a value, a shape that depends on one, and new host data."""

    def __torch_dispatch__(self, operation, types, arguments=(), options=None):
        unfit = {torch.Tag.data_dependent_output, torch.Tag.dynamic_output_shape}
        assert not unfit & set(operation.tags) and "lift_fresh" not in str(operation), operation
        return operation(*arguments, **options or {})


@pytest.mark.skipif(DEVICE == "cuda", reason="the other tests record the graphs for real")
def test_every_step_could_be_recorded_and_leaves_its_inputs_alone(monkeypatch):
    frame, _, _, ours = cores(True)
    call, called = Graphed.__call__, set()

    def checked(graphed, *inputs):
        before = [tensor.clone() for tensor in inputs]
        with Recordable():
            outputs = call(graphed, *inputs)
        assert all(map(torch.equal, inputs, before))
        called.add(graphed)
        return outputs

    monkeypatch.setattr(Graphed, "__call__", checked)
    ours._rehearse(frame)
    assert len(called) == 6
