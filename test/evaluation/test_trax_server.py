import json
import shlex
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st
from recordings import COMMAND, clip, write_folder, write_labels

from ssr_tracking_ros.engine.geometry import Box, checked_box

pytest.importorskip("vot", reason="needs vot-toolkit, from the [dev] extra")

STACK = """
title: local
experiments:
  reset:
    type: supervised
    repetitions: 1
    skip_initialize: 5
    analyses: [{type: supervised_eao_score, low: 5, high: 15}]
  longterm:
    type: unsupervised
    repetitions: 1
    analyses: [{type: average_tpr}]
  anchors:
    type: multistart
    analyses: [{type: multistart_eao_score, low: 5, high: 15}]
"""
# The toolkit's own command, without its look on the internet for a newer release.
TOOLKIT = "import vot.utilities.cli as cli; cli.check_updates = lambda: (False, None); cli.main()"


@given(*[st.floats(-50, 90)] * 2, *[st.floats(0, 300)] * 2)
def test_any_region_becomes_a_box_that_the_engine_takes(x, y, width, height):
    from ssr_tracking_ros.evaluation.trax_server import trackable

    box = trackable(Box(x, y, width, height), (100, 200))
    assert checked_box(box, (100, 200)) == box


def test_the_vot_toolkit_computes_eao(tmp_path):
    images, boxes = clip(24)
    x, y, width, height = boxes.T
    polygons = list(zip(x, y, x + width, y, x + width, y + height, x, y + height))
    folder = tmp_path / "sequences/robot"
    write_folder(folder / "color", images, "{:08d}.jpg")
    write_labels(folder / "groundtruth.txt", polygons)
    write_labels(folder / "anchor.value", [1] + [0] * 23)
    (folder / "sequence").write_text("channels.color=color/%08d.jpg\nformat=default\nfps=30\n")
    (tmp_path / "sequences/list.txt").write_text("robot\n")
    (tmp_path / "stack.yaml").write_text(STACK)
    (tmp_path / "config.yaml").write_text("registry: [./trackers.ini]\nstack: stack.yaml\n")
    command = shlex.join([*COMMAND, "trax", "--tracker", "eco-hc"])
    (tmp_path / "trackers.ini").write_text(f"[ssr]\nprotocol = trax\ncommand = {command}\ntimeout = 300\n")
    for arguments in (["evaluate", "ssr"], ["analysis", "ssr", "--format", "json", "--name", "scores"]):
        subprocess.run([sys.executable, "-c", TOOLKIT, *arguments], cwd=tmp_path, check=True, timeout=600)
    results = json.loads((tmp_path / "analysis/scores.json").read_text())["results"]
    for experiment in ("reset", "longterm", "anchors"):
        assert 0.7 < results[experiment]["results"][0][0][0] <= 1
