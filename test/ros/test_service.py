"""What a system service needs: a valid unit, a start without a home, and no wider audience than ROS allows."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
from node_rig import TRACKER, Program

ROOT = Path(__file__).resolve().parents[2]
PROFILE = ROOT / "config" / "fastdds_large_images.xml"


def test_the_documented_unit_is_valid(tmp_path):
    if not shutil.which("systemd-analyze"):
        pytest.skip("needs systemd")
    (unit,) = re.findall(r"```ini\n(.*?)```", (ROOT / "docs" / "robot.md").read_text(), re.DOTALL)
    (tmp_path / "ssr-tracker.service").write_text(unit)
    done = subprocess.run(
        ["systemd-analyze", "verify", tmp_path / "ssr-tracker.service"], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert "ssr-tracker" not in done.stderr  # a misspelt key is only a warning


@pytest.mark.parametrize("home", [None, "/dev/null/unwritable"])
def test_the_node_starts_without_a_home_and_says_how_to_get_a_log_file(rig, home):
    environment = {name: value for name, value in os.environ.items() if name not in ("HOME", "ROS_HOME", "ROS_LOG_DIR")}
    environment |= {"HOME": home} if home else {}
    command = (sys.executable, *TRACKER, "--ros-args", "-r", f"__ns:={rig.namespace}")
    with Program(*command, env=environment) as node:
        assert "set ROS_LOG_DIR" in node.wait_until_ready().output


def test_the_profile_leaves_the_network_to_ros():
    profile = ElementTree.parse(PROFILE)
    assert [each.text for each in profile.iterfind(".//{*}transport_descriptor/{*}type")] == ["SHM"]
    assert [each.tag.partition("}")[2] for each in profile.find(".//{*}rtps")] == ["userTransports"]
