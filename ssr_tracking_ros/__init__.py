"""Follow a boxed object through camera frames. See `create_tracker`."""

from pkgutil import extend_path

from .engine.errors import BoxError, ImageError, SettingError, TrackerError
from .engine.geometry import Box
from .engine.presets import create_tracker
from .engine.result import MdpState, ResponseMap, Responses, Result, Status
from .engine.tracker import Tracker, update_all

# msg/ and srv/ are generated at install time: let a source checkout find the installed ones.
__path__ = extend_path(__path__, __name__)

__all__ = [
    "Box",
    "BoxError",
    "ImageError",
    "MdpState",
    "ResponseMap",
    "Responses",
    "Result",
    "SettingError",
    "Status",
    "Tracker",
    "TrackerError",
    "create_tracker",
    "update_all",
]
