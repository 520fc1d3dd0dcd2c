"""What the engine raises for bad input. A tracker is left as it was."""


class TrackerError(ValueError):
    """Input that a tracker cannot use; the message names the cause."""


class BoxError(TrackerError):
    """A box that cannot be tracked."""


class BlankBoxError(BoxError):
    """A box with nothing in it, as while a camera's exposure settles."""


class ImageError(TrackerError):
    """An image that cannot be tracked in."""


class SettingError(TrackerError):
    """An unknown preset or setting, or a value outside its range."""
