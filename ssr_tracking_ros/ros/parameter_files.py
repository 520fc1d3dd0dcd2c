"""What parameter files mean: the one reader, for the node and for the offline commands. It needs no rclpy.

ROS's own reader skips a section whose name does not match, and lets the order of sections decide, in silence.
"""

from __future__ import annotations

import contextlib
import functools
import logging
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from ..engine.errors import SettingError
from ..engine.presets import DEFAULT_PRESET, PRESET_NAMES
from ..engine.settings import SettingSpec, unknown_name
from ..media.errors import InputError
from ..media.text import to_number
from .parameter_yaml import PARAMETERS, Entry, read_entries
from .settings import ENGINE_PREFIX, OWNED_BY_ROS, Configuration, resembles

NODE_NAME = "ssr_tracker"
_EVERY_NODE = "**"
_COMMON_NAMES = {"autostart", "fixed_frame", "image_transport", "reliability"}
"""Other nodes have these too, so they do not mark a section as a tracker's."""
_TRUTHS = {"true": True, "yes": True, "y": True, "on": True, "false": False, "no": False, "n": False, "off": False}

log = logging.getLogger(__name__)


def read_parameters(paths: Sequence[Path], node: str | None = None, preset: str | None = None) -> dict[str, Any]:
    """The validated values that the files give, ROS's own parameters among them. A later file wins.

    `node` is the node's full name, or None offline. `preset` wins over the files' `tracker`.
    """
    given: dict[str, tuple[Path, Entry]] = {}
    files = []
    for path in paths:
        with _blaming(path):
            files.append((path, _entries_for(path, node)))
            given |= {entry.name: (path, entry) for entry in files[-1][1] if entry.name}
    if preset is None and "tracker" in given:
        path, entry = given["tracker"]
        with _blaming(path):
            preset = _checked_preset(entry.value)
    given.pop("tracker", None)
    configuration = Configuration.from_parameters({"tracker": _checked_preset(preset or DEFAULT_PRESET)})
    names = configuration.names()

    def is_foreign(entry: Entry) -> bool:
        meant = resembles(entry.name, names) or {"engine", NODE_NAME} & set(entry.name.split("."))
        return entry.section == _EVERY_NODE and bool(entry.name) and not (meant or entry.name.startswith(OWNED_BY_ROS))

    values: dict[str, Any] = {"tracker": configuration.node.tracker}
    for path, entries in files:
        with _blaming(path):
            if all(map(is_foreign, entries)):
                raise SettingError(f"nothing in it is for the tracker; put its settings under /** and {PARAMETERS}")
            for entry in filter(is_foreign, entries):
                log.warning("%s: ignoring the parameter %r, which must be for another node", path, entry.name)
            texts = {e.name: e.value for e in entries if given.get(e.name) == (path, e) and not is_foreign(e)}
            ours = {name: text for name, text in texts.items() if not name.startswith(OWNED_BY_ROS)}
            configuration = changed_by_text(configuration, ours)
            values |= {name: _ros_value(name, text) for name, text in texts.items() if name not in ours}
    return values | {spec.name: spec.value for spec in configuration.parameters() if spec.name in given}


def changed_by_text(configuration: Configuration, texts: Mapping[str, Any]) -> Configuration:
    specs = {spec.name: spec for spec in configuration.parameters()}
    for name in texts:
        if name not in specs and name in _all_names():
            raise SettingError(f"the preset {configuration.node.tracker} has no setting {name!r}")
    return configuration.changed({name: _typed(specs[name], t) if name in specs else t for name, t in texts.items()})


@contextlib.contextmanager
def _blaming(path: Path) -> Iterator[None]:
    try:
        yield
    except SettingError as error:
        raise SettingError(f"{path}: {error}") from None


@functools.cache
def _all_names() -> list[str]:
    return sorted({name for each in PRESET_NAMES for name in Configuration.from_parameters({"tracker": each}).names()})


def _checked_preset(name: Any) -> str:
    if name not in PRESET_NAMES:
        raise unknown_name("preset", name, PRESET_NAMES)
    return str(name)


def _entries_for(path: Path, node: str | None) -> list[Entry]:
    """Those of the sections that apply, the most specific last."""
    sections: dict[str, list[Entry]] = {}
    for entry in read_entries(path, _all_names()):
        sections.setdefault(entry.section, []).append(entry)
    if "" in sections and len(sections) > 1:
        stray = sections[""][0]
        raise SettingError(f"line {stray.line}: {stray.name!r} must be indented under a node's name and {PARAMETERS}")

    full_name = node or f"/{NODE_NAME}"
    chosen = [section for section in sections if _matches(section, full_name)]
    others = [section for section in sections if section not in chosen and _is_a_trackers(section, sections[section])]
    has_its_own = any(section != _EVERY_NODE for section in chosen)
    if node is None and has_its_own:  # the same node in another namespace is as likely to be meant
        others = [section for section in others if section.rpartition("/")[2] in (NODE_NAME, "*", "**")]
    if others and node is None and (has_its_own or len(others) > 1):
        raise SettingError(f"it is unclear which of these nodes is the tracker: {', '.join(filter(None, sections))}")
    if others and not has_its_own:
        by_default = "/" not in others[0] and NODE_NAME in (others[0], full_name.rpartition("/")[2])
        if len(others) > 1 or not (node is None or by_default):
            raise SettingError(f"it has settings for {', '.join(others)}, but no section for this node, {node}")
        if node:
            log.warning("%s: using the section %r, the only one for a tracker", path, others[0])
        chosen += others

    entries: list[Entry] = []
    for section in sorted(chosen, key=lambda each: (each != _EVERY_NODE, "*" not in each, each.count("/"))):
        seen = set()
        for entry in sections[section]:
            if entry.name and entry.name in seen:
                raise SettingError(f"line {entry.line}: {entry.name!r} is given twice")
            seen.add(entry.name)
        entries += sections[section]
    return entries


def _matches(section: str, node: str) -> bool:
    """By ROS's wildcards; but a name without a namespace matches in any namespace."""
    parts = section.split("/") if "/" in section else ["**", section or "*"]
    wildcards = {"**": r"(/\w+)*", "*": r"/\w+"}
    return bool(re.fullmatch("".join(wildcards.get(part, "/" + re.escape(part)) for part in parts), node))


def _is_a_trackers(section: str, entries: Sequence[Entry]) -> bool:
    """Whether a section that names another node is for a tracker, by that name or by what it sets."""
    names = [entry.name for entry in entries if entry.name and not entry.name.startswith(OWNED_BY_ROS)]
    ours = [name for name in names if name.startswith(ENGINE_PREFIX) or name in _all_names()]
    by_content = 2 * len(ours) >= len(names) and not _COMMON_NAMES.issuperset(ours)
    return by_content or (bool(names) and resembles(section.rpartition("/")[2], [NODE_NAME]))


def _typed(spec: SettingSpec, text: Any) -> Any:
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


def _ros_value(name: str, text: Any) -> Any:
    """ROS's own parameters are truths, counts and words."""
    if name.startswith("qos_overrides.") and isinstance(text, str):
        return int(text) if text.isdecimal() else _TRUTHS.get(text.lower(), text)
    if str(text).lower() not in _TRUTHS:
        raise SettingError(f"{name} must be true or false, not {text!r}")
    return _TRUTHS[text.lower()]
