"""A gate on real footage, scored by the independent judge."""

import json
import subprocess
import sys

import pytest


def judged(shared, *arguments):
    output = subprocess.check_output([sys.executable, shared / "judge.py", *arguments], text=True)
    return json.loads(output.splitlines()[-1])


@pytest.mark.parametrize("preset", ["default", "eco-hc", "ssr-fusion"])
def test_ordinary_tracking(shared, preset):
    if preset == "ssr-fusion":
        pytest.importorskip("timm", reason="needs the [deep] extra")
    scores = judged(shared, "short", preset, "--only", "Boy,Couple,CarScale,David3,Toy")
    assert scores["auc"] >= 0.68
    assert scores["wrong_lock"] <= 0.01


def test_a_hidden_target_is_given_up_and_found_again(shared):
    scores = judged(shared, "long", "default", "--only", "Boy,BlurCar2,David3,Dog1")
    assert scores["f_score"] >= 0.7
    assert scores["false_lock"] <= 0.1
    assert scores["regained"] >= 0.8
