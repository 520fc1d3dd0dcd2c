"""Names to assembled trackers."""

from __future__ import annotations

from .features.blocks import HogAndColour
from .filters.correlation import CorrelationFilter
from .filters.settings import FilterSettings
from .plain import PlainMethod
from .settings import Validated, unknown_name
from .tracker import Tracker

DEFAULT_PRESET = "ssr-eco-hc"
PRESET_NAMES = (DEFAULT_PRESET, "eco-hc")
_F = HogAndColour()

def preset_settings(name: str, /, **overrides: object) -> Validated:
    if name not in PRESET_NAMES:
        raise unknown_name("preset", name, PRESET_NAMES)
    return FilterSettings().changed(**overrides)


def create_tracker(preset: str = DEFAULT_PRESET, /, **settings: object) -> Tracker:
    s = preset_settings(preset, **settings)
    return Tracker(s, lambda frame, box: PlainMethod(frame, box, CorrelationFilter(frame, box, _F, s)))
