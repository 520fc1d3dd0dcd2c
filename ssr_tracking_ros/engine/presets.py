"""Names to assembled trackers."""

from __future__ import annotations

import functools
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .errors import TrackerError
from .features.blocks import centred, cnn_features, colour_features, grey_features, hog_features, pixel_features
from .features.cnn import CnnSettings, load_backbone
from .filters.correlation import CorrelationFilter, Design
from .filters.fusion import FusedFilter
from .filters.gauss_seidel import GaussSeidelModel
from .filters.gram import RunningGram
from .filters.interface import Filter
from .filters.mixture import SampleMixture
from .filters.settings import FilterSettings, PlainSettings
from .frame import ImageView
from .geometry import Box
from .masks.method import SegmentMethod
from .masks.tuning import SegmentSettings
from .method import Method, Recipe
from .plain import PlainMethod
from .segmenter.click import box_at
from .segmenter.network import load_network
from .settings import Validated, unknown_name
from .track.method import SsrMethod
from .track.settings import SsrSettings
from .tracker import Tracker
from .wmil.settings import WmilSettings

FilterMaker = Callable[[ImageView, Box], Filter]


@dataclass(frozen=True)
class DeepSettings(CnnSettings, PlainSettings):
    pass


@dataclass(frozen=True)
class DeepSsrSettings(CnnSettings, SsrSettings):
    pass


_FINE_SCALES = 2048
"""The scale filter's pixels, in presets that can spare the time."""
_INNER = 0.85
"""The share of a box's sides that it reads, with SSR."""


def _maker(design: Design, settings: FilterSettings) -> Callable[[ImageView, Box], CorrelationFilter]:
    if design.scales > 1:  # SSR tries them on few frames, so it needs a cheap estimate for the rest
        design = replace(
            design, scale_pixels=_FINE_SCALES if isinstance(settings, SsrSettings) else 0, scale_span=_INNER
        )
    return functools.partial(CorrelationFilter, design=design, settings=settings)


def _eco_hc(settings: FilterSettings) -> FilterMaker:
    return _maker(Design(), settings)


def _robust_eco_hc(settings: FilterSettings) -> Callable[[ImageView, Box], CorrelationFilter]:
    features = centred(hog_features(6, kept=10) + colour_features(4, kept=4, energy=1.5))
    memory = functools.partial(SampleMixture, capacity=24)
    design = Design(
        features, memory, foreground=5.0, first_iterations=15, varied=0.5, scale_pixels=960, scale_span=_INNER
    )
    return _maker(design, settings)


def _srdcf(settings: FilterSettings) -> FilterMaker:
    features = hog_features(4) + grey_features(4) + colour_features(4)
    design = Design(
        features,
        RunningGram,
        GaussSeidelModel,
        gauss_newton_steps=0,
        first_iterations=30,
        scales=7,
        scale_step=1.01,
        measure_offsets=(0.23, 0.1),
    )
    return _maker(design, settings)


def _ccot(settings: DeepSettings | DeepSsrSettings) -> FilterMaker:
    layers = cnn_features(load_backbone(settings, (4, 8, 16)), kept=(None, None, None), energy=(3, 4, 8), levelled=True)
    design = Design(
        pixel_features(4) + layers,
        gauss_newton_steps=0,
        first_iterations=100,
        varied=0.3,
        scales=5,
        size_damping=0.45,
        measure_offsets=(0.3, 0.95),
    )
    return _maker(design, settings)


def _eco(settings: DeepSettings | DeepSsrSettings) -> FilterMaker:
    features = centred(hog_features(4, kept=10) + colour_features(4, kept=4))
    features += cnn_features(load_backbone(settings, (8, 16)), kept=(12, 32), energy=(1, 2))
    return _maker(Design(features, varied=0.3, scales=5, size_damping=0.25, measure_offsets=(0.1, 0.25)), settings)


def _fusion(settings: DeepSsrSettings) -> FilterMaker:
    features = cnn_features(load_backbone(settings, (8, 16)), kept=(12, 32), energy=(0.5, 1))
    design = Design(features, gauss_newton_steps=0, first_iterations=40, varied=0.7, scale_pixels=0)
    fast = _robust_eco_hc(settings)
    deep = _maker(design, settings.changed(**_TOLERANT))
    return lambda frame, box: FusedFilter(frame, box, fast(frame, box), deep(frame, box))


_PUBLISHED_ECO_HC = PlainSettings(
    min_patch_side=150, max_patch_side=200, label_width=1 / 16, learning_rate=0.009, edge_penalty=0.01
)
_FAST: dict[str, Any] = {"label_width": 0.12, "solver_iterations": 2, "update_gain": 0.045}
_SMALL: dict[str, Any] = dict(_FAST, learning_rate=0.035, learn_interval=2, min_patch_side=120, max_patch_side=144)
_SRDCF: dict[str, Any] = {"min_patch_side": 148, "max_patch_side": 196, "solver_iterations": 4}
_DEEP = {"edge_penalty": 0.012}
_CCOT: dict[str, Any] = dict(_DEEP, search_factor=5.0, min_patch_side=224, max_patch_side=256, learning_rate=0.0075)
_ECO: dict[str, Any] = dict(_DEEP, search_factor=4.5, min_patch_side=208, max_patch_side=240)
_TOLERANT = {
    "min_patch_side": 256,
    "max_patch_side": 256,
    "label_width": 0.2,
    "learning_rate": 0.02,
    "edge_penalty": 0.02,
}
"""The deep half of `ssr-fusion`. A wide label lets it follow what the fast half cannot, and the strong penalty
keeps the background out of its wide receptive fields."""

DEFAULT_PRESET = "ssr-eco-hc"
_FILTER_PRESETS: dict[str, tuple[FilterSettings, Callable[[Any], FilterMaker]]] = {
    DEFAULT_PRESET: (SsrSettings(**_SMALL), _robust_eco_hc),
    "ssr-segment": (SegmentSettings(**_SMALL), _robust_eco_hc),
    "ssr-fusion": (DeepSsrSettings(**_FAST), _fusion),
    "ssr-dcf": (SsrSettings(**_SRDCF, update_gain=0.03), _srdcf),
    "ssr-ccot": (DeepSsrSettings(**_CCOT, update_gain=0.025), _ccot),
    "ssr-eco": (DeepSsrSettings(**_ECO, learning_rate=0.02), _eco),
    "eco-hc": (_PUBLISHED_ECO_HC, _eco_hc),
    "srdcf": (PlainSettings(**_SRDCF, update_interval=1), _srdcf),
    "ccot": (DeepSettings(**_CCOT, update_interval=1), _ccot),
    "eco": (DeepSettings(**_ECO, learning_rate=0.009), _eco),
}
_SETTINGS: dict[str, Validated] = {name: settings for name, (settings, _) in _FILTER_PRESETS.items()}
_SETTINGS["wmil-dcf"] = WmilSettings()
PRESET_NAMES = tuple(_SETTINGS)
_warmed_up: set[str] = set()


def preset_settings(name: str, /, **overrides: object) -> Validated:
    """A preset's settings with some replaced, or a `SettingError`."""
    if name not in PRESET_NAMES:
        raise unknown_name("preset", name, PRESET_NAMES)
    return _SETTINGS[name].changed(**overrides)


def load_preset(name: str = DEFAULT_PRESET, /, **overrides: object) -> Recipe:
    """What starts a preset's targets, with its weights loaded, so that a first frame is as fast as any."""
    settings = preset_settings(name, **overrides)
    recipe = Recipe(settings, _starter(name, settings), follows_camera=isinstance(settings, SsrSettings))
    if isinstance(settings, SegmentSettings):
        recipe = _with_segmenter(recipe, settings)
    if name not in _warmed_up:
        _warm_up(Tracker(recipe))
        _warmed_up.add(name)
    return recipe


def create_tracker(preset: str = DEFAULT_PRESET, /, **settings: object) -> Tracker:
    return Tracker(load_preset(preset, **settings))


def _starter(preset: str, settings: Any) -> Callable[[ImageView, Box], Method]:
    if isinstance(settings, WmilSettings):
        try:
            from .wmil.method import wmil_starter
        except ModuleNotFoundError as error:
            raise TrackerError(
                f"wmil-dcf needs scikit-image and scikit-learn, and {error.name} is not installed: on a robot, run "
                'apt install python3-skimage python3-sklearn; otherwise pip install ".[deep]" in the checkout'
            ) from error
        return wmil_starter(settings)
    make = _FILTER_PRESETS[preset][1](settings)
    if isinstance(settings, SsrSettings):
        return lambda frame, box: SsrMethod(frame, box, make(frame, box), settings)
    return lambda frame, box: PlainMethod(frame, box, make(frame, box), settings.update_interval)


def _with_segmenter(recipe: Recipe, settings: SegmentSettings) -> Recipe:
    network, start_filter = load_network(settings), recipe.start

    def start(frame: ImageView, box: Box, lag: int | None) -> Method:
        track = start_filter(frame, box)
        assert isinstance(track, SsrMethod)
        return SegmentMethod(frame, box, track, network, settings.segment_interval, lag)

    offline, live = (functools.partial(start, lag=lag) for lag in (settings.segment_lag, None))
    return replace(recipe, start=offline, start_live=live, box_at=functools.partial(box_at, network))


def _warm_up(tracker: Tracker) -> None:
    """Start a made-up target, so that no real one waits for the colour table or for a network's first run."""
    image = np.random.default_rng(0).integers(0, 256, (24, 32, 3), np.uint8).repeat(4, 0).repeat(4, 1)
    tracker.initialize(image, (48, 32, 32, 32))
