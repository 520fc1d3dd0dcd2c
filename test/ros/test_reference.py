"""The files that derive from the settings."""

import re

import pytest
from generate_reference import ROOT, derived_files

from ssr_tracking_ros.engine.presets import PRESET_NAMES
from ssr_tracking_ros.ros.node import TrackerNode
from ssr_tracking_ros.ros.settings import Configuration


def test_the_parameter_files_and_their_page_are_current():
    files = derived_files()
    assert set((ROOT / "config").glob("*.yaml")) <= set(files), "a parameter file has no preset"
    for path, text in files.items():
        assert path.is_file() and path.read_text(encoding="utf-8") == text, f"{path.name}: run `make reference`"


@pytest.mark.parametrize("preset", PRESET_NAMES)
def test_ros_reads_each_file_with_every_line_uncommented_as_the_presets_defaults(ros, preset, tmp_path):
    text, count = re.subn(r"(?m)^    # ", "    ", derived_files()[ROOT / "config" / f"{preset}.yaml"])
    (tmp_path / "all.yaml").write_text(text, encoding="utf-8")
    node = TrackerNode(namespace="/reference", cli_args=["--ros-args", "--params-file", str(tmp_path / "all.yaml")])
    node.destroy_node()
    assert node.settings.current == Configuration.from_parameters({"tracker": preset})
    assert count == len(node.settings.current.parameters()) - 1
