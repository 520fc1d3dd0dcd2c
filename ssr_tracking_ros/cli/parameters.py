"""From `--tracker` and `--set` to validated settings. Parameter files are the node's own."""

from __future__ import annotations

import logging
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import yaml

from ..engine.errors import SettingError
from ..engine.presets import DEFAULT_PRESET, PRESET_NAMES
from ..engine.settings import SettingSpec, Value, unknown_name
from ..evaluation.contenders import OPENCV_PREFIX, Contender, OpenCvTracker, Preset
from ..media.errors import InputError
from ..media.text import to_number
from ..ros.settings import ENGINE_PREFIX, OWNED_BY_ROS, Configuration, resembles

NODE_NAME = "ssr_tracker"
LARGEST_FILE = 2**20
_PARAMETERS = "ros__parameters"
_TRUTHS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_TITLE = re.compile(r"\A(?:[^:\n]*\n)+")

log = logging.getLogger(__name__)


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
        configuration = read_parameters(Path(name))
    else:
        raise unknown_name("preset", name, PRESET_NAMES)
    for override in overrides:
        setting, equals, text = re.sub(":=", "=", override, count=1).partition("=")
        if not equals:
            raise SettingError(f"--set takes NAME=VALUE, not {override!r}")
        configuration = _changed(configuration, {ENGINE_PREFIX + setting.strip().removeprefix(ENGINE_PREFIX): text})
    return configuration


def read_parameters(path: Path) -> Configuration:
    """What a ROS 2 parameter file gives our node; or a plain YAML mapping of the same names."""
    if path.stat().st_size > LARGEST_FILE:
        raise InputError(f"{path} is over the limit of {LARGEST_FILE >> 20} MB for a parameter file")
    try:
        for_all, for_us = _sections(_load(path.read_text(encoding="utf-8-sig", errors="replace")))
        preset = {**for_all, **for_us}.get("tracker", DEFAULT_PRESET)
        if preset not in PRESET_NAMES:
            raise unknown_name("preset", preset, PRESET_NAMES)
        defaults = Configuration.from_parameters({"tracker": preset})
        for name in [name for name in for_all if not resembles(name, defaults.names())]:
            log.warning("%s: ignoring %r, which must be for another node", path, name)
            del for_all[name]
        return _changed(defaults, {**for_all, **for_us})
    except SettingError as error:
        raise SettingError(f"{path}: {error}") from None


class _TextLoader(yaml.BaseLoader):
    """Leaves values as text, since PyYAML and ROS disagree on what is a number; refuses a repeated name."""

    def compose_node(self, parent: Any, index: Any) -> Any:
        if self.check_event(yaml.AliasEvent):
            raise SettingError("ROS does not read YAML aliases (*name); write the values out")
        return super().compose_node(parent, index)

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        mapping = super().construct_mapping(node, deep)
        names = [key.value for key, _ in node.value]
        if len(mapping) < len(names):
            raise SettingError(f"{Counter(names).most_common(1)[0][0]!r} is given twice")
        return mapping


def _load(text: str) -> dict[str, Any]:
    untitled = _TITLE.sub(lambda title: "\n" * title[0].count("\n"), text.expandtabs().replace("\xa0", " "))
    try:
        document = yaml.load(untitled, _TextLoader)
    except (yaml.YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        fault = f"line {mark.line + 1}: {getattr(error, 'problem', '')}" if mark else "it must be UTF-8 text"
        advice = "; indent with spaces, not tabs" * ("\t" in text)
        raise SettingError(f"this is not valid YAML ({fault}){advice}") from None
    if not isinstance(document, dict):
        raise SettingError("it holds no parameters; write each as 'name: value', with a space after the colon")
    return document


def _flat(mapping: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in mapping.items():
        if isinstance(value, dict):
            yield from _flat(value, f"{prefix}{name}.")
        elif value or name not in ("engine", _PARAMETERS):  # all its settings may be commented out
            yield prefix + name, value


def _sections(document: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """The parameters under wildcards, and those under our node's name, or under the only name there is."""
    nodes: dict[str, dict[str, Any]] = {}
    for path, value in _flat(document):
        node, _, name = path.rpartition(_PARAMETERS + ".")
        if not node and re.search(r"\.ros_*param", path, re.IGNORECASE):
            raise SettingError(f"in {path!r}, the section must be spelt {_PARAMETERS!r}")
        values = nodes.setdefault(node.strip("./").replace(".", "/"), {})
        if name in values:
            raise SettingError(f"{name!r} is given twice")
        if not name.startswith(OWNED_BY_ROS):
            values[name] = value
    if "" in nodes and len(nodes) > 1:
        raise SettingError(f"{', '.join(nodes[''])} must be indented under {_PARAMETERS}")
    for_all = {name: value for node in nodes if node.endswith("*") for name, value in nodes[node].items()}
    named = [node for node in nodes if not node.endswith("*")]
    ours = [node for node in named if node.rpartition("/")[2] == NODE_NAME]
    ours = ours or [node for node in named if any(resembles(name, ["tracker"]) for name in nodes[node])]
    ours = ours or ([] if for_all else named)
    if len(ours) > 1:
        raise SettingError(f"it is unclear which of these nodes is the tracker: {', '.join(ours)}")
    return for_all, nodes[ours[0]] if ours else {}


def _changed(configuration: Configuration, texts: Mapping[str, Any]) -> Configuration:
    specs = {spec.name: spec for spec in configuration.parameters()}
    for name in texts:
        if name not in specs:
            raise unknown_name("setting", name, specs)
    return configuration.changed({name: _typed(specs[name], text) for name, text in texts.items()})


def _typed(spec: SettingSpec, text: Any) -> Value:
    """The value in the setting's type. Anything else is passed on, for the setting to refuse."""
    if not isinstance(text, str) or spec.type is str:
        return text
    if spec.type is bool:
        return _TRUTHS.get(text.strip().lower(), text)
    try:
        number = to_number(text.strip())
    except InputError as error:
        raise SettingError(f"{spec.name}: {error}") from None
    except ValueError:
        return text
    return int(number) if spec.type is int and number.is_integer() else number
