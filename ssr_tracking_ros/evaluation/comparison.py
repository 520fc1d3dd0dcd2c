"""How the trackers of one evaluation differ."""

from __future__ import annotations

from itertools import combinations

from ..engine.presets import preset_settings
from ..engine.settings import describe
from .contenders import Contender, Preset
from .standings import Standings, Table


def settings_table(contenders: list[Contender]) -> Table:
    """The settings that were changed from a preset's own, or that differ between trackers that have them."""
    presets = [one for one in contenders if isinstance(one, Preset)]
    values = [one.all_settings() for one in presets]
    defaults = [{spec.name: spec.value for spec in describe(preset_settings(one.preset))} for one in presets]
    rows = [["preset", *(one.preset for one in presets)]] if any(one.name != one.preset for one in presets) else []
    for name in dict.fromkeys(name for own in values for name in own):
        changed = [own.get(name) != default.get(name) for own, default in zip(values, defaults)]
        if any(changed) or len({own[name] for own in values if name in own}) > 1:
            rows.append([name, *(f"{own.get(name, '–')}{' *' * mark}" for own, mark in zip(values, changed))])
    title = "Settings that differ (* changed from the preset's own)"
    return Table(title, ["setting", *(one.name for one in presets)], rows)


def sameness(contenders: list[Contender], standings: Standings) -> list[str]:
    """A sentence for each two trackers that cannot be told apart."""
    notes = []
    for one, other in combinations(contenders, 2):
        if one.identity() == other.identity():
            notes.append(f"{one.name} and {other.name} are the same tracker: every setting is equal.")
        elif standings.digests[one.name] == standings.digests[other.name]:
            notes.append(f"{one.name} and {other.name} differ, but gave the same boxes and statuses in every frame.")
    return notes
