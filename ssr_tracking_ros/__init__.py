"""Follow a boxed object through camera frames. See `create_tracker`."""

from importlib import import_module
from pkgutil import extend_path

# msg/ and srv/ are generated at install time: let a source checkout find the installed ones.
__path__ = extend_path(__path__, __name__)

# Imported on first use, so that a node that only reads our messages loads none of the engine.
# __init__.pyi names them again for type checkers.
_EXPORTS = {
    "errors": ("BoxError", "ImageError", "SettingError", "TrackerError"),
    "geometry": ("Box",),
    "history": ("History",),
    "presets": ("create_tracker", "load_preset"),
    "result": ("MdpState", "ResponseMap", "Responses", "Result", "Status"),
    "track_set": ("TrackSet",),
    "tracker": ("Tracker", "update_all"),
}
__all__ = sorted(name for names in _EXPORTS.values() for name in names)


def __getattr__(name: str) -> object:
    for module, names in _EXPORTS.items():
        if name in names:
            globals()[name] = getattr(import_module(f".engine.{module}", __name__), name)
            return globals()[name]
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
