"""What each part of the default preset adds, scored by the judge that comes with the footage.

python benchmarks/engine_ablation.py ../shared [ROW_NUMBER ...]
"""

from __future__ import annotations

import argparse
import contextlib
import io
import sys
from dataclasses import asdict
from pathlib import Path

from ssr_tracking_ros.engine.filters.settings import FilterSettings, PlainSettings
from ssr_tracking_ros.engine.presets import DEFAULT_PRESET, assemble, preset_settings
from ssr_tracking_ros.engine.ssr.settings import Parts

DEFAULT = preset_settings(DEFAULT_PRESET)
NO_SEARCH = DEFAULT.changed(search_tiles=0)
ROWS = {
    "The default": (DEFAULT, Parts()),
    "Its filter alone, without SSR": (PlainSettings(**asdict(FilterSettings())), Parts()),
    "SSR as in the paper": (
        NO_SEARCH,
        Parts(verification=False, colour_guidance=False, motion=False, trusted_memory=False),
    ),
    "No TARGET state: the filter is never updated": (DEFAULT, Parts(target_state=False)),
    "No CONTEXT state": (DEFAULT, Parts(context_state=False)),
    "No NO_UPDATE state: every sighting updates": (DEFAULT, Parts(no_update_state=False)),
    "No shape and colour evidence": (DEFAULT, Parts(verification=False)),
    "No colour guidance or reshaping": (DEFAULT, Parts(colour_guidance=False)),
    "No motion model": (DEFAULT, Parts(motion=False)),
    "No trusted memory": (DEFAULT, Parts(trusted_memory=False)),
    "No re-detection": (NO_SEARCH, Parts()),
}
COLUMNS = (
    ("short", "otb", ("auc", "wrong_lock", "held", "fps")),
    ("short", "field", ("auc",)),
    ("long", "otb", ("f_score", "false_lock", "carried", "regained")),
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("shared", type=Path, help="the folder with judge.py")
    parser.add_argument("rows", type=int, nargs="*", default=range(len(ROWS)))
    arguments = parser.parse_args()
    sys.path.insert(0, str(arguments.shared))
    import judge

    class Variant(judge.Product):
        def __init__(self, name: str) -> None:
            self.tracker = assemble(DEFAULT_PRESET, *ROWS[name])

    judge.Product = Variant
    print("| |", " | ".join(f"{suite} {key}" for _, suite, keys in COLUMNS for key in keys), "|")
    for name in (list(ROWS)[row] for row in arguments.rows):
        figures = []
        for command, suite, keys in COLUMNS:
            run = argparse.Namespace(tracker=name, suite=suite, data=judge.SEQUENCES, only="", frames=None, repeats=1)
            with contextlib.redirect_stdout(io.StringIO()):
                scores = getattr(judge, command)(run)
            figures += [f"{scores[key]:.0f}" if key == "fps" else f"{scores[key]:.3f}" for key in keys]
        print(f"| {name} |", " | ".join(figures), "|", flush=True)


if __name__ == "__main__":
    main()
