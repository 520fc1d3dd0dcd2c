"""From what the user typed to a source of frames."""

from __future__ import annotations

import math
from pathlib import Path

from .errors import InputError
from .folder import IMAGE_SUFFIXES, TIFF_SUFFIXES, ImageFiles, files_in
from .frames import Source
from .salvage import STORAGE_SUFFIXES, magic_of
from .scene import Scene
from .video import Video
from .webcam import Webcam

BAG_SUFFIXES = (".bag", *STORAGE_SUFFIXES)


def source_path(name: str | Path) -> Path:
    """The file or folder that holds the frames: a bag's metadata.yaml stands for its folder."""
    return Path(name).parent if Path(name).name == "metadata.yaml" else Path(name)


def open_source(name: str | Path, topic: str | None = None, rate: float | None = None) -> Source:
    """A bag, a video, a folder of images, a TIFF stack, a webcam (`0`, `/dev/video0`), or the built-in `scene`.

    `topic` is for bags. `rate`, in frames a second, is for everything else.
    """
    path = source_path(name)
    if rate is not None and not (math.isfinite(rate) and rate > 0):
        raise InputError(f"the frame rate must be above zero, not {rate:g}")
    if _is_bag(path):
        from .bags import BagImages  # rosbags is slow to import

        if rate is not None:
            raise InputError(f"{name} is a bag, whose frames carry their own times; leave out --fps")
        return BagImages(path, topic)
    source = _other_source(str(name), path, rate)
    if topic is not None:
        raise InputError(f"{name} is not a bag, so it has no topics; leave out --topic")
    return source


def _is_bag(path: Path) -> bool:
    if path.is_dir():
        return bool(files_in(path, STORAGE_SUFFIXES))
    return path.is_file() and (path.name.endswith(BAG_SUFFIXES) or magic_of(path) is not None)


def _other_source(name: str, path: Path, rate: float | None) -> Source:
    if path.is_dir():
        if names := files_in(path, IMAGE_SUFFIXES):
            return ImageFiles(path, names, rate)
        raise InputError(f"the folder {name} holds neither images nor a ROS 2 bag")
    if path.is_file():
        return ImageFiles(path.parent, [path.name], rate) if path.suffix.lower() in TIFF_SUFFIXES else Video(path, rate)
    if path.is_char_device():
        return Webcam(name, rate)
    if name.isdecimal() and len(name) < 4:
        return Webcam(int(name), rate)
    if name == Scene.name:
        return Scene(rate)
    raise InputError(f"{name} does not exist")
