"""A run as labels for other tools: MOT and COCO. Only sightings are written, since a guess is no label."""

from __future__ import annotations

import json
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import numpy as np

from ..engine.result import Result, Status
from .folder import ImageFiles
from .frames import Frame, Source

Writer = Callable[[Frame, Mapping[str, Result]], None]


def track_numbers(ids: Iterable[str]) -> dict[str, int]:
    """Both formats number their tracks. An id that is a number from 1 keeps it; the others get the lowest free ones."""
    ids = list(ids)
    kept = {
        name: int(name) for name in ids if name.isascii() and name.isdecimal() and name[0] != "0" and len(name) < 10
    }
    free = (number for number in count(1) if number not in kept.values())
    return {name: kept.get(name) or next(free) for name in ids}


def _sightings(results: Mapping[str, Result]) -> list[tuple[str, Result]]:
    return [(name, result) for name, result in results.items() if result.status is Status.TRACKING]


@contextmanager
def mot_file(path: Path, numbers: Mapping[str, int]) -> Iterator[Writer]:
    """As CVAT has it: frames from 1, pixels from 0, and then not ignored, class 1, in full view."""

    def write(frame: Frame, results: Mapping[str, Result]) -> None:
        for name, result in _sightings(results):
            file.write(f"{frame.number + 1},{numbers[name]},{','.join(f'{v:.3f}' for v in result.box)},1,1,1.0\n")

    with path.open("w", encoding="utf-8", newline="") as file:
        yield write


@contextmanager
def coco_file(path: Path, numbers: Mapping[str, int], source: Source) -> Iterator[Writer]:
    """An image for each frame, and an annotation for each sighting. Neither list is kept in memory."""
    files = source.files() if isinstance(source, ImageFiles) and len(source.files()) == source.count else []
    serials = count(1)

    def write(frame: Frame, results: Mapping[str, Result]) -> None:
        name = files[frame.number].name if files else f"frame_{frame.number:06d}.png"
        height, width = frame.image.shape[:2]
        image = {"id": frame.number + 1, "file_name": name, "width": width, "height": height, "frame_id": frame.number}
        images.write(f"{',' * bool(images.tell())}\n{json.dumps(image)}")
        for target, result in _sightings(results):
            serial = next(serials)
            entry = {"id": serial, "image_id": image["id"], "category_id": 1, "track_id": numbers[target]}
            attributes = {"attributes": {"track_id": numbers[target], "name": target}}
            file.write(f"{',' * (serial > 1)}\n{json.dumps(entry | _shape(result, frame.image.shape) | attributes)}")

    with path.open("w", encoding="utf-8") as file, tempfile.TemporaryFile("w+", dir=path.parent) as images:
        head = {
            "info": {"description": Path(source.name).name},
            "licenses": [],
            "categories": [{"id": 1, "name": "target"}],
        }
        file.write(f'{json.dumps(head)[:-1]},\n"annotations": [')
        yield write
        file.write('\n],\n"images": [')
        images.seek(0)
        shutil.copyfileobj(images, file)
        file.write("\n]}\n")


def _shape(result: Result, image_shape: tuple[int, ...]) -> dict[str, object]:
    """The box within the image, and any mask as run lengths down the columns, beginning with the background's."""
    box, mask = result.box.clipped(image_shape), result.mask
    shape = {"bbox": [round(value, 3) for value in box], "score": round(float(result.confidence), 3), "iscrowd": 0}
    if mask is None or not mask.any():
        return shape | {"area": round(box.area, 1), "segmentation": []}
    changes = np.flatnonzero(np.diff(mask.ravel("F"), prepend=False))
    runs = np.diff(changes, prepend=0, append=mask.size).tolist()
    return shape | {"area": int(mask.sum()), "segmentation": {"size": list(mask.shape), "counts": runs}}
