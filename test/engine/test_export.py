"""`ssr-tracking export`, on real weights. It is with the engine's tests since those may download."""

import json
import os
import subprocess
import sys

import pytest
from worlds import START, scene, walk

from ssr_tracking_ros import SettingError, create_tracker
from ssr_tracking_ros.engine.networks.settings import NetworkSettings
from ssr_tracking_ros.engine.presets import PRESET_NAMES, preset_settings

pytest.importorskip("timm", reason="needs the [deep] extra")

DEEP = [name for name in PRESET_NAMES if isinstance(preset_settings(name), NetworkSettings)]
ON_A_ROBOT = """
import json, sys
from worlds import START, scene, walk
from ssr_tracking_ros import create_tracker
for preset in sys.argv[2:]:
    tracker = create_tracker(preset, weights=sys.argv[1])
    tracker.initialize(scene(), START)
    print(json.dumps([tracker.update(image).box for image, _ in walk(3)]))
assert not {"torch", "timm", "transformers", "onnx", "huggingface_hub", "safetensors"} & set(sys.modules)
"""


def export(*arguments):
    from ssr_tracking_ros.cli.main import main

    with pytest.raises(SystemExit) as ended:
        main(["export", *map(str, arguments)])
    return ended.value.code


def test_every_deep_preset_gives_the_same_boxes_from_one_folder_with_onnx_runtime_alone(tmp_path):
    wanted = []
    for preset in DEEP:
        assert export(preset, tmp_path / "my models") == 0
        tracker = create_tracker(preset)
        tracker.initialize(scene(), START)
        wanted.append([list(tracker.update(image).box) for image, _ in walk(3)])
    environment = os.environ | {"XDG_CACHE_HOME": str(tmp_path / "cache"), "PYTHONPATH": os.pathsep.join(sys.path)}
    del environment["ORT_DISABLE_TELEMETRY"]  # the child must set it, or ONNX Runtime leaves an id in the cache
    command = [sys.executable, "-c", ON_A_ROBOT, tmp_path / "my models", *DEEP]
    said = subprocess.check_output(command, env=environment, text=True)
    assert [json.loads(line) for line in said.splitlines()] == wanted
    assert not (tmp_path / "cache").exists()


def test_a_folder_for_another_preset_is_refused(tmp_path):
    assert export("ssr-fusion", tmp_path) == 0
    with pytest.raises(SettingError, match=r"does not hold mobilenet.*-4-8-16, only mobilenet.*-8-16: run ssr-tr"):
        create_tracker("ccot", weights=str(tmp_path))


def test_other_files_are_replaced_only_by_force(tmp_path, capsys):
    (tmp_path / "robot.yaml").write_text(f"tracker: eco\nengine.weights: {tmp_path}\n")
    assert export(tmp_path / "robot.yaml", tmp_path) == 0
    (model,) = tmp_path.glob("*/backbone.onnx")
    whole = model.read_bytes()
    model.write_bytes(b"mine")
    assert export("eco", tmp_path) == 1 and "--force" in capsys.readouterr().err and model.read_bytes() == b"mine"
    assert export("eco", tmp_path, "--force") == 0 and model.read_bytes() == whole
    assert {each.name for each in tmp_path.iterdir()} == {"robot.yaml", model.parent.name}


def test_a_preset_without_a_network_is_refused(tmp_path, capsys):
    assert export("ssr-eco-hc", tmp_path / "models") == 1
    assert "needs no export" in capsys.readouterr().err and not (tmp_path / "models").exists()
