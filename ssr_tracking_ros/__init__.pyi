from .engine.errors import BoxError, ImageError, SettingError, TrackerError
from .engine.geometry import Box
from .engine.history import History
from .engine.presets import create_tracker, load_preset
from .engine.result import MdpState, ResponseMap, Responses, Result, Status
from .engine.track_set import TrackSet
from .engine.tracker import Tracker, update_all

__all__ = [
    "Box",
    "BoxError",
    "History",
    "ImageError",
    "MdpState",
    "ResponseMap",
    "Responses",
    "Result",
    "SettingError",
    "Status",
    "TrackSet",
    "Tracker",
    "TrackerError",
    "create_tracker",
    "load_preset",
    "update_all",
]
