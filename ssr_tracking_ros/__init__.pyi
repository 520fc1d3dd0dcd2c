from .engine.errors import BoxError, ImageError, SettingError, TrackerError
from .engine.geometry import Box
from .engine.presets import create_tracker
from .engine.result import MdpState, ResponseMap, Responses, Result, Status
from .engine.tracker import Tracker, update_all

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
