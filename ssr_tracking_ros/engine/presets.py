"""Names to assembled trackers."""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .features.blocks import cnn_features, colour_features, hog_features, pixel_features
from .features.cnn import CnnSettings, load_backbone
from .filters.correlation import CorrelationFilter, Design
from .filters.gauss_seidel import GaussSeidelModel
from .filters.gram import RunningGram
from .filters.interface import Filter
from .filters.settings import PlainSettings
from .frame import Frame
from .geometry import Box
from .plain import PlainMethod
from .settings import Validated, Value, unknown_name
from .ssr.method import SsrMethod
from .ssr.settings import Parts, SsrSettings
from .tracker import Method, Tracker
from .wmil.settings import WmilSettings

Starter = Callable[[Frame, Box], Method]
FilterMaker = Callable[[Frame, Box], Filter]


@dataclass(frozen=True)
class DeepSettings(CnnSettings, PlainSettings):
    pass


@dataclass(frozen=True)
class DeepSsrSettings(CnnSettings, SsrSettings):
    pass


def _eco_hc(settings: Any) -> Design:
    return Design()


def _srdcf(settings: Any) -> Design:
    features = hog_features(4) + pixel_features(4, grey=True) + colour_features(4)
    return Design(features, RunningGram, GaussSeidelModel, 0, first_iterations=30, scales=7, scale_step=1.01)

_CS = (4, 16)
_CE = (1, 1)
_CK = (16, 48)

def _ccot(settings: Any) -> Design:
    features = pixel_features(4) + cnn_features(load_backbone(settings, _CS), (None,) * len(_CS), _CE)
    return Design(features, RunningGram, gauss_newton_steps=0, first_iterations=100, scales=5)


def _eco(settings: Any) -> Design:
    return Design(hog_features(4, kept=10) + cnn_features(load_backbone(settings, _CS), _CK, _CE), scales=5)


def plain(design: Callable[[Any], Design], settings: PlainSettings) -> Starter:
    made = design(settings)
    return lambda frame, box: PlainMethod(
        frame, box, CorrelationFilter(frame, box, made, settings), settings.update_interval
    )


def ssr(design: Callable[[Any], Design], settings: SsrSettings, parts: Parts = Parts()) -> Starter:
    made = design(settings)
    return lambda frame, box: SsrMethod(frame, box, CorrelationFilter(frame, box, made, settings), settings, parts)


def _wmil(settings: WmilSettings) -> Starter:
    from .wmil.method import wmil_starter  # scikit-image is slow to import, and no other preset needs it

    return wmil_starter(settings)


@dataclass(frozen=True)
class Preset:
    settings: Validated
    starter: Callable[[Any], Starter]


_PUBLISHED_ECO_HC = {"min_patch_side": 150, "max_patch_side": 200, "label_width": 1 / 16, "learning_rate": 0.009, "edge_penalty": 0.01}
_SRDCF = {"min_patch_side": 148, "max_patch_side": 196, "solver_iterations": 4}
_DEEP = {"search_factor": 4.5, "min_patch_side": 208, "max_patch_side": 240}

DEFAULT_PRESET = "ssr-eco-hc"
PRESETS = {
    DEFAULT_PRESET: Preset(SsrSettings(solver_iterations=2), functools.partial(ssr, _eco_hc)),
    "eco-hc": Preset(PlainSettings(**_PUBLISHED_ECO_HC), functools.partial(plain, _eco_hc)),
    "ssr-dcf": Preset(SsrSettings(**_SRDCF), functools.partial(ssr, _srdcf)),
    "srdcf": Preset(PlainSettings(**_SRDCF, update_interval=1), functools.partial(plain, _srdcf)),
    "ssr-ccot": Preset(DeepSsrSettings(**_DEEP), functools.partial(ssr, _ccot)),
    "ccot": Preset(DeepSettings(**_DEEP, update_interval=1), functools.partial(plain, _ccot)),
    "ssr-eco": Preset(DeepSsrSettings(**_DEEP), functools.partial(ssr, _eco)),
    "eco": Preset(DeepSettings(**_DEEP), functools.partial(plain, _eco)),
    "wmil-dcf": Preset(WmilSettings(), _wmil),
}
PRESET_NAMES = tuple(PRESETS)
_rehearsed: set[str] = set()


def preset_settings(name: str, /, **overrides: object) -> Validated:
    """A preset's settings with some replaced, or a `SettingError`."""
    if name not in PRESET_NAMES:
        raise unknown_name("preset", name, PRESET_NAMES)
    return PRESETS[name].settings.changed(**overrides)


def create_tracker(preset: str = DEFAULT_PRESET, /, **settings: object) -> Tracker:
    chosen = preset_settings(preset, **settings)
    start = PRESETS[preset].starter(chosen)
    if preset not in _rehearsed:
        _rehearse(Tracker(chosen, start))
        _rehearsed.add(preset)
    return Tracker(chosen, start)


def _rehearse(tracker: Tracker) -> None:
    """Track a made-up target, lose it and correct it, so that no kernel is compiled or loaded in mid-stream."""
    image = np.random.default_rng(0).integers(0, 256, (24, 32, 3), np.uint8).repeat(4, 0).repeat(4, 1)
    box = (48, 32, 32, 32)
    tracker.initialize(image, box)
    for shown in (image, image, np.zeros_like(image)):
        tracker.update(shown)
    tracker.correct(image, box)
