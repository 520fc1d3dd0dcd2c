"""`ssr-tracking export`: a preset's networks as ONNX models, for a machine that has only ONNX Runtime."""

from __future__ import annotations

import shutil
import tempfile
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from ..engine.networks.settings import NetworkSettings
from ..engine.networks.store import NotExportedError, digest, find
from ..engine.presets import PRESET_NAMES, load_preset, preset_settings
from ..media.errors import InputError
from .options import Force, Overrides
from .parameters import configure


def export(
    preset: Annotated[str, typer.Argument(metavar="PRESET", help="A preset, or a parameter file of the node.")],
    folder: Annotated[Path, typer.Argument(metavar="FOLDER", help="Where to write. Several presets can share one.")],
    overrides: Overrides = None,
    force: Force = False,
) -> None:
    """Write a preset's networks to a folder. With weights set to it, the preset needs only ONNX Runtime."""
    configuration = configure(preset, overrides or ())
    name, settings = configuration.node.tracker, configuration.engine
    if not isinstance(settings, NetworkSettings):
        deep = ", ".join(each for each in PRESET_NAMES if isinstance(preset_settings(each), NetworkSettings))
        raise InputError(f"{name} has no network, so it needs no export; these have one: {deep}")
    folder = folder.expanduser()
    folder.mkdir(parents=True, exist_ok=True)
    # A robot's parameter file already names the folder that is to be written.
    source = "" if Path(settings.weights).expanduser().resolve() == folder.resolve() else settings.weights
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=folder) as scratch:
        _gather(name, settings, source, Path(scratch))
        for made in sorted(Path(scratch).iterdir()):
            _place(made, folder / made.name, force)
    print(f"Exported to {folder}. Copy that folder to the robot, and set engine.weights to its path there.")


def _gather(preset: str, settings: NetworkSettings, source: str, folder: Path) -> None:
    """Copy in each network that the preset asks for, until it loads from `folder` and runs."""
    while True:
        try:
            load_preset(preset, **asdict(settings.changed(weights=str(folder), device="cpu")))
            return
        except NotExportedError as error:
            assert error.export
            shutil.copytree(find(error.export, source).folder, folder / error.export.name)


def _place(made: Path, target: Path, force: bool) -> None:
    if target.exists():
        if all(
            (target / file.name).is_file() and digest(target / file.name) == digest(file) for file in made.iterdir()
        ):
            return
        if not force:
            raise InputError(f"{target} holds other files than this export's: add --force to replace it")
        shutil.rmtree(target)
    made.rename(target)
