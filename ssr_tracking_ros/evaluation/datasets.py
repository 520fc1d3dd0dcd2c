"""Benchmark sets in the folder layouts in which they are distributed."""

from __future__ import annotations

import logging
import os
import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from ..engine.settings import unknown_name
from ..media.errors import InputError
from ..media.folder import IMAGE_SUFFIXES, ImageFiles, files_in, natural_order
from ..media.video import VIDEO_SUFFIXES, Video
from . import quirks
from .label_rows import read_words
from .labels import read_labels
from .masks import MaskFiles, box_around, read_mask_values
from .recordings import labelled_recording
from .sequences import Sequence, together

Found = Iterator[tuple[str, Callable[[], Sequence | list[Sequence]]]]
"""Names with their loaders, so that only the chosen recordings are read. One with several targets gives a list."""

_DEPTH = 3
"""How far below the given folder sequences are looked for."""
_VOID = 255
"""In DAVIS 2017, pixels of no object. In 2016, those of the only one."""

log = logging.getLogger(__name__)


def find_sequences(root: Path, only: Collection[str] = ()) -> list[Sequence]:
    """The sequences at or under a folder, in natural order; with `only`, just those."""
    loaders: dict[str, Callable[[], Sequence | list[Sequence]]] = {}
    for name, load in _search(root.resolve(), _DEPTH):
        if name in loaders:
            raise InputError(f"{root} holds two sequences named {name!r}; give the folder of one set")
        loaders[name] = load
    if not loaders:
        raise InputError(
            f"{root} is not laid out like OTB, TC-128, LaSOT, UAV123, GOT-10k, DAVIS or MOT, "
            "and has no video with a groundtruth.txt; for a recording of your own, give --labels"
        )
    spellings = {name.casefold(): name for name in loaders}
    for name in only:
        if name.casefold() not in spellings:
            raise InputError(str(unknown_name("sequence", name, loaders)))
    chosen = {spellings[name.casefold()] for name in only} or loaders
    loaded = (loaders[name]() for name in natural_order(chosen))
    return [sequence for each in loaded for sequence in (each if isinstance(each, list) else [each])]


def _search(folder: Path, depth: int) -> Found:
    layouts = (_uav123, _otb, _tc128, _lasot, _got10k, _davis, _mot, _own)
    if found := next(filter(None, (list(layout(folder)) for layout in layouts)), None):
        yield from found
    elif depth:
        for child in sorted(folder.iterdir()):
            if child.is_dir() and os.access(child, os.R_OK | os.X_OK) and not child.name.startswith((".", "__MACOSX")):
                yield from _search(child, depth - 1)


def _one_based(path: Path) -> np.ndarray:
    """For the sets that count pixels from one. Their files cannot be corrected, so any empty box means absent."""
    return read_labels(path, strict=False).boxes - (1, 1, 0, 0)


def _images(folder: Path, first: int = 0, last: float = np.inf) -> list[str]:
    """The files whose names are numbers from `first` to `last`."""
    if not folder.is_dir():
        raise InputError(f"the folder of images {folder} is missing")
    numbered = ((name, name.partition(".")[0]) for name in files_in(folder, IMAGE_SUFFIXES))
    return [name for name, number in numbered if number.isdecimal() and first <= int(number) <= last]


def _sequence(
    name: str, folder: Path, images: list[str], boxes: np.ndarray, attributes: Collection[str], rate: float = 30
) -> Sequence:
    if len(images) != len(boxes):
        raise InputError(f"{name} has {len(boxes)} labels, but {len(images)} images for them in {folder}")
    return Sequence.of(name, ImageFiles(folder, images, rate), boxes, tuple(attributes))


def _flags(path: Path, count: int) -> np.ndarray:
    words = read_words(path)
    if len(words) != count or set(words) - {"0", "1"}:
        raise InputError(f"{path} should hold {count} flags, each 0 or 1, but holds {len(words)} values")
    return np.array(words) == "1"


def _flagged(path: Path, names: tuple[str, ...]) -> list[str]:
    return [name for name, flag in zip(names, _flags(path, len(names))) if flag] if path.exists() else []


def _otb_attributes(folder: Path) -> list[str]:
    return [attribute for attribute, names in quirks.OTB_ATTRIBUTES.items() if folder.name in names.split()]


def _otb(folder: Path) -> Found:
    """NAME/img/ with groundtruth_rect.txt, or groundtruth_rect.1.txt and .2.txt for two targets."""

    def load(name: str, labels: Path) -> Sequence:
        images, boxes = _images(folder / "img", *quirks.OTB_IMAGES.get(folder.name, ())), _one_based(labels)
        boxes[: quirks.OTB_SKIPPED.get(folder.name, 0)] = np.nan
        return _sequence(name, folder / "img", images, boxes, _otb_attributes(folder))

    files = [file for file in sorted(folder.glob("groundtruth_rect*.txt")) if read_words(file)]  # Human4's 1 is empty
    for file in files:
        name = folder.name + (file.stem.removeprefix("groundtruth_rect").replace(".", "-") if files[1:] else "")
        yield name, partial(load, name, file)


def _tc128(folder: Path) -> Found:
    """NAME/img/ with NAME_gt.txt, the range of images in NAME_frames.txt, and NAME_att.txt."""

    def load(name: str) -> Sequence:
        span = read_words(folder / f"{name}_frames.txt")
        if len(span) != 2 or not "".join(span).isdecimal():
            raise InputError(f"{folder / name}_frames.txt should hold the numbers of the first and last image")
        tags = folder / f"{name}_att.txt"
        attributes = [word.upper() for word in read_words(tags)] if tags.exists() else []
        images = _images(folder / "img", *map(int, span))
        return _sequence(name, folder / "img", images, _one_based(folder / f"{name}_gt.txt"), attributes)

    for file in sorted(folder.glob("*_frames.txt")):
        name = file.name.removesuffix("_frames.txt")
        if (folder / f"{name}_gt.txt").exists():
            yield name, partial(load, name)


def _lasot(folder: Path) -> Found:
    """CLASS/CLASS-N/img/ with groundtruth.txt and two files of flags. Attributes are its toolkit's att/ folder."""

    def load() -> Sequence:
        boxes, images = _one_based(folder / "groundtruth.txt"), _images(folder / "img")
        for flags in ("full_occlusion.txt", "out_of_view.txt"):
            boxes[_flags(folder / flags, len(boxes))] = np.nan
        if folder.name in quirks.LASOT_LONGER_THAN_LABELS:
            images = images[: len(boxes)]
        places = [parent / "att" / f"{folder.name}.txt" for parent in folder.parents[:2]]
        attributes = [name for place in places for name in _flagged(place, quirks.LASOT_FLAGS)]
        return _sequence(folder.name, folder / "img", images, boxes, attributes)

    if (folder / "full_occlusion.txt").exists():
        yield folder.name, load


def _uav123(folder: Path) -> Found:
    """anno/SET/NAME.txt with images in data_seq/SET/. Given anno/UAV20L itself, that set instead."""

    def load(labels: Path, footage: Path) -> Sequence:
        name, boxes, first = labels.stem, _one_based(labels), 1
        images, slow = footage / name, footage.name.endswith("10fps")
        part = re.fullmatch(r"(.+)_([1-9])", name)
        if part and not images.is_dir():  # the 10 fps set has a folder for each part
            starts = quirks.UAV_FIRST_IMAGES.get(part[1], ())
            if slow or int(part[2]) > len(starts):
                raise InputError(f"the folder of images {images} is missing")
            images, first = footage / part[1], starts[int(part[2]) - 1]
        attributes = _flagged(labels.parent / "att" / labels.name, quirks.UAV_FLAGS)
        names = _images(images, first, first + len(boxes) - 1)
        return _sequence(name, images, names, boxes, attributes, 10 if slow else 30)

    for kind in ("UAV123", "UAV123_10fps"):
        root, labels = (folder.parents[1], folder) if folder.parent.name == "anno" else (folder, folder / "anno" / kind)
        if (root / "data_seq" / kind).is_dir():
            for name in files_in(labels, (".txt",)) if labels.is_dir() else ():
                yield Path(name).stem, partial(load, labels / name, root / "data_seq" / kind)


def _got10k(folder: Path) -> Found:
    """NAME/ with its images at 10 frames a second, groundtruth.txt, absence.label and cover.label."""

    def load() -> Sequence:
        boxes = read_labels(folder / "groundtruth.txt", strict=False).boxes
        boxes[_flags(folder / "absence.label", len(boxes))] = np.nan
        if (folder / "cover.label").exists():  # 0 is fully covered, which its toolkit does not score
            covered = np.flatnonzero(np.array(read_words(folder / "cover.label")[: len(boxes)]) == "0")
            boxes[covered] = np.nan
        return _sequence(folder.name, folder, _images(folder), boxes, (), rate=10)

    if (folder / "absence.label").exists():
        yield folder.name, load


def _davis(folder: Path) -> Found:
    """JPEGImages/480p/NAME/ and Annotations/480p/NAME/. In the 2017 set, each object has its index in a palette."""

    def load(images: Path, annotations: Path) -> list[Sequence]:
        names, files = _images(images), [annotations / name for name in files_in(annotations, (".png",))]
        if not files or len(files) != len(names):
            raise InputError(f"{annotations} has {len(files)} masks for {len(names)} images; leave it out with --only")
        indexes = np.setdiff1d(read_mask_values(files[0]), (0, _VOID)).tolist()
        targets, source = {}, ImageFiles(images, names, 24)
        for masks in [MaskFiles(files, index) for index in indexes] or [MaskFiles(files)]:
            boxes = np.array([box_around(masks.read(frame)) for frame in range(len(files))], float)
            targets[str(masks.value)] = replace(Sequence.of(images.name, source, boxes), masks=masks)
        return together(targets) if len(targets) > 1 else list(targets.values())

    for size in ("480p", "1080p", "Full-Resolution"):
        if (annotations := folder / "Annotations" / size).is_dir():
            for each in filter(Path.is_dir, annotations.iterdir()):
                yield each.name, partial(load, folder / "JPEGImages" / size / each.name, each)
            return


def _mot(folder: Path) -> Found:
    """NAME/img1/ with gt/gt.txt, as MOTChallenge ships it and CVAT exports it."""

    def load() -> list[Sequence]:
        source = ImageFiles(folder / "img1", files_in(folder / "img1", IMAGE_SUFFIXES))
        return labelled_recording(folder.name, source, folder / "gt" / "gt.txt")

    if (folder / "gt" / "gt.txt").exists() and (folder / "img1").is_dir():
        yield folder.name, load


def _own(folder: Path) -> Found:
    """NAME/groundtruth.txt or tracks.csv beside one video, or images there or in img/ or color/; maybe masks/ too."""

    def load(labels: Path) -> list[Sequence]:
        for place in (folder / "img", folder / "color", folder):
            videos = files_in(place, VIDEO_SUFFIXES) if place == folder else []
            if len(videos) > 1:
                raise InputError(f"{folder} has several videos for one {labels.name}: {', '.join(videos)}")
            if videos:
                return labelled(Video(folder / videos[0]), labels)
            if place.is_dir() and (images := files_in(place, IMAGE_SUFFIXES)):
                return labelled(ImageFiles(place, images), labels)
        raise InputError(f"{folder} has a {labels.name}, but no video or images")

    def labelled(source: Video | ImageFiles, labels: Path) -> list[Sequence]:
        tags, outlines = folder / "attributes.txt", folder / "masks"
        attributes = tuple(read_words(tags)) if tags.exists() else ()
        targets = labelled_recording(folder.name, source, labels)
        files = [outlines / name for name in files_in(outlines, (".png",))] if outlines.is_dir() else []
        masks = MaskFiles(files) if files else None
        if files and (len(targets) > 1 or len(files) <= targets[0].frames[-1]):
            log.warning("%s is not used: it needs one target, and a mask for every frame", outlines)
            masks = None
        return [replace(one, attributes=attributes, masks=masks) for one in targets]

    if labels := next(filter(Path.exists, (folder / "groundtruth.txt", folder / "tracks.csv")), None):
        yield folder.name, partial(load, labels)
