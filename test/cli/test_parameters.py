from pathlib import Path

import pytest

from ssr_tracking_ros import SettingError
from ssr_tracking_ros.cli.parameters import choose_tracker
from ssr_tracking_ros.engine.presets import PRESET_NAMES

CLEAN = "/**:\n  ros__parameters:\n    tracker: eco-hc\n    engine.learning_rate: 0.02\n"


@pytest.fixture
def read(tmp_path):
    def read(text, *overrides):
        (tmp_path / "mine.yaml").write_bytes(text.encode())
        return choose_tracker(str(tmp_path / "mine.yaml"), overrides)

    return read


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n\r\n"),
        CLEAN.replace("  ", "\t"),
        "My settings\n\n" + CLEAN,
        CLEAN.replace("0.02", "2e-2"),
        CLEAN.replace("0.02", "0,02"),
        CLEAN.replace("engine.", "engine:\n      "),
        CLEAN.replace("/**", "/robot/ssr_tracker") + "camera:\n  ros__parameters:\n    exposure: 3\n",
        CLEAN.replace("/**", "renamed") + "camera:\n  ros__parameters:\n    exposure: 3\n",
        CLEAN + "    use_sim_time: true\n    max_targets: 2\n    exposure: 3\n",
        CLEAN.replace("0.02", "0.5") + "ssr_tracker:\n  ros__parameters:\n    engine: {learning_rate: 0.02}\n",
        "tracker: eco-hc\nengine:\n  learning_rate: 0.02\n",
    ],
)
def test_a_file_as_people_save_it(read, text):
    preset = read(text)
    assert (preset.preset, preset.settings["learning_rate"]) == ("eco-hc", 0.02)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (CLEAN.replace("learning", "lerning"), "mine.yaml.*did you mean 'engine.learning_rate'"),
        (CLEAN.replace("engine.", ""), "did you mean 'engine.learning_rate'"),
        (CLEAN.replace("tracker", "traker"), "did you mean 'tracker'"),
        (CLEAN.replace("eco-hc", "eco_hc"), "did you mean 'eco-hc'"),
        (CLEAN.replace("ros__", "ros_"), "spelt 'ros__parameters'"),
        (CLEAN.replace("0.02", "fast"), "learning_rate must be a number"),
        (CLEAN.replace("0.02", "7"), "learning_rate must be from"),
        (CLEAN + "    engine.learning_rate: 0.03\n", "given twice"),
        (CLEAN + "engine.learning_rate: 0.03\n", "must be indented"),
        (CLEAN.replace("    engine", "   engine"), "line 4"),
        (CLEAN.replace("/**", "left") + CLEAN.replace("/**", "right"), "which of these nodes"),
        ("a: &a {x: 1}\nb: *a\n", "aliases"),
        ("", "holds no parameters"),
    ],
)
def test_a_wrong_file_is_refused_with_the_cause(read, text, cause):
    with pytest.raises(SettingError, match=cause):
        read(text)


def test_set_wins_over_the_file(read):
    assert read(CLEAN, "learning_rate=0.03").settings["learning_rate"] == 0.03
    with pytest.raises(SettingError, match="NAME=VALUE"):
        read(CLEAN, "learning_rate")


def test_the_nodes_own_files_are_read():
    files = [file for file in (Path(__file__).parents[2] / "config").glob("*.yaml") if file.stem in PRESET_NAMES]
    assert files
    for file in files:
        assert choose_tracker(str(file)).preset == file.stem
