"""Write what derives from the settings: config/<preset>.yaml and docs/parameters.md. Run by `make reference`."""

from __future__ import annotations

import dataclasses
import textwrap
from pathlib import Path

import yaml

from ssr_tracking_ros.engine.presets import PRESET_NAMES
from ssr_tracking_ros.engine.settings import SettingSpec
from ssr_tracking_ros.ros.settings import ENGINE_PREFIX, READ_ONLY, Configuration

ROOT = Path(__file__).resolve().parents[1]

FILE_HEAD = """\
# The {preset} preset, for the node (params_file:=FILE) and for the offline commands.
# Copy this file, and uncomment what you change. The values shown are the defaults.
# Written by `make reference`.
/**:
  ros__parameters:
    tracker: {preset}
"""
PAGE_HEAD = """\
# Parameters

<!-- Written by `make reference` from the settings in the source. -->

Set them in a parameter file (start from `config/<preset>.yaml`), with `--ros-args -p NAME:=VALUE`,
or on a running node with `ros2 param set /ssr_tracker NAME VALUE`. A value out of range is refused and
changes nothing. At start-up, such a value or a misspelt name stops the node with the reason.

## Files

The node reads its files itself, with the reader of the offline commands. These apply, and a later one wins:

1. The section `/**`. A name in it that is unlike any of ours is taken to be another node's, and only logged.
2. The node's own section, wherever it stands in the file: `ssr_tracker` in any namespace, its full name, or a
   pattern such as `/robot/**`. If there is none, the file's only section for a tracker, such as `my_tracker`.
3. Later files, in the same way.
4. Launch arguments, and `-p` wherever it stands on the command line.

Names may be flat or nested. A BOM, CRLF, a title line, tabs, a decimal comma, and a plain mapping with no
section are read too. A file is refused if:

- nothing in it is for the tracker;
- it has sections for trackers in other namespaces or under other names, and none for this one. An empty
  section, `/right/ssr_tracker: {{ros__parameters: {{}}}}`, says that `/**` is enough;
- the node's own section has an unknown name, or a section that applies has one name twice;
- a line could be a setting but is not written as one, such as `engine.learning_rate = 0.3`.

## Node

{read_only} are read once, at start-up. The others apply at once.

| Name | Default | Range | Meaning |
|---|---|---|---|
"""
ENGINE_HEAD = """
## Engine

A change applies to targets started after it. In Python, pass the same names without `engine.` to
`create_tracker`. A setting exists only in the presets named with it.
"""


def as_yaml(value: object) -> str:
    return yaml.safe_dump(value).splitlines()[0]


def allowed(spec: SettingSpec) -> str:
    return ", ".join(spec.choices) if spec.minimum is None else f"{spec.minimum:g} to {spec.maximum:g}"


def parameters(preset: str) -> list[SettingSpec]:
    return Configuration.from_parameters({"tracker": preset}).parameters()


def parameter_file(preset: str) -> str:
    text = FILE_HEAD.format(preset=preset)
    for spec in parameters(preset):
        if spec.name != "tracker":
            note = spec.description + (f" ({allowed(spec)})" if allowed(spec) else "")
            text += "\n" + textwrap.fill(note, 110, initial_indent="    ## ", subsequent_indent="    ## ")
            text += f"\n    # {spec.name}: {as_yaml(spec.value)}\n"
    return text


def row(spec: SettingSpec, default: str) -> str:
    description = spec.description.replace("|", r"\|")
    return f"| `{spec.name}` | {default} | {allowed(spec)} | {description} |\n"


def defaults(values: dict[str, object]) -> str:
    """The first preset's default, then the presets that differ from it."""
    presets_of: dict[str, list[str]] = {}
    for preset, value in values.items():
        presets_of.setdefault(as_yaml(value), []).append(preset)
    first, *others = presets_of
    return "; ".join([f"`{first}`", *(f"`{value}` in {', '.join(presets_of[value])}" for value in others)])


def page() -> str:
    text = PAGE_HEAD.format(read_only=", ".join(f"`{name}`" for name in READ_ONLY))
    engine: dict[SettingSpec, dict[str, object]] = {}
    for preset in PRESET_NAMES:
        for spec in parameters(preset):
            if spec.name.startswith(ENGINE_PREFIX):
                engine.setdefault(dataclasses.replace(spec, value=""), {})[preset] = spec.value
            elif preset == PRESET_NAMES[0]:
                text += row(spec, f"`{as_yaml(spec.value)}`")
    tables: dict[tuple[str, ...], str] = {}
    for spec, values in engine.items():
        tables[tuple(values)] = tables.get(tuple(values), "") + row(spec, defaults(values))
    text += ENGINE_HEAD
    for presets, rows in tables.items():
        title = "Every preset" if len(presets) == len(PRESET_NAMES) else ", ".join(presets)
        text += f"\n### {title}\n\n| Name | Default | Range | Meaning |\n|---|---|---|---|\n{rows}"
    return text


def derived_files() -> dict[Path, str]:
    files = {ROOT / "config" / f"{preset}.yaml": parameter_file(preset) for preset in PRESET_NAMES}
    return {**files, ROOT / "docs" / "parameters.md": page()}


if __name__ == "__main__":
    for path, content in derived_files().items():
        path.write_text(content, encoding="utf-8")
