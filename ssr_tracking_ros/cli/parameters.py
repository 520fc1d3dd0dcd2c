"""From `--tracker` and `--set` to validated settings. Parameter files are the node's own."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path

from ..engine.errors import SettingError
from ..engine.presets import PRESET_NAMES
from ..engine.settings import unknown_name
from ..evaluation.contenders import OPENCV_PREFIX, Contender, OpenCvTracker, Preset
from ..ros.parameter_files import changed_by_text, read_parameters
from ..ros.settings import ENGINE_PREFIX, OWNED_BY_ROS, Configuration


def choose_contender(name: str) -> Contender:
    return OpenCvTracker(name.lower()) if name.lower().startswith(OPENCV_PREFIX) else choose_tracker(name)


def choose_tracker(name: str, overrides: Iterable[str] = ()) -> Preset:
    return as_preset(name, configure(name, overrides))


def as_preset(name: str, configuration: Configuration) -> Preset:
    return Preset(name, configuration.node.tracker, asdict(configuration.engine))


def configure(name: str, overrides: Iterable[str] = ()) -> Configuration:
    """A preset or a parameter file, with `NAME=VALUE` changes to its engine settings."""
    if name in PRESET_NAMES:
        configuration = Configuration.from_parameters({"tracker": name})
    elif Path(name).is_file() or name.lower().endswith((".yaml", ".yml")):
        values = read_parameters([Path(name)])
        configuration = Configuration.from_parameters(
            {n: v for n, v in values.items() if not n.startswith(OWNED_BY_ROS)}
        )
    else:
        raise unknown_name("preset", name, PRESET_NAMES)
    for override in overrides:
        setting, equals, text = re.sub(":=", "=", override, count=1).partition("=")
        if not equals:
            raise SettingError(f"--set takes NAME=VALUE, not {override!r}")
        setting = ENGINE_PREFIX + setting.strip().removeprefix(ENGINE_PREFIX)
        configuration = changed_by_text(configuration, {setting: text})
    return configuration
