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
from recordings import COMMAND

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


@pytest.fixture(params=[{}, {"HOME": "/dev/null/unwritable"}], ids=["unset", "unwritable"])
def homeless(request):
    """An environment in which ROS has nowhere to keep a log."""
    others = {name: value for name, value in os.environ.items() if name not in ("HOME", "ROS_HOME", "ROS_LOG_DIR")}
    return others | request.param


def test_the_node_starts_without_a_home_and_says_how_to_get_a_log_file(rig, homeless):
    command = (sys.executable, *TRACKER, "--ros-args", "-r", f"__ns:={rig.namespace}")
    with Program(*command, env=homeless) as node:
        assert "set ROS_LOG_DIR" in node.wait_until_ready().output


@pytest.mark.parametrize(
    ("arguments", "outcome"),
    [("demo --duration 0.2", "of 6 published"), ("select --node absent --timeout 0", "no tracker node named")],
)
def test_the_commands_run_without_a_home(tmp_path, homeless, arguments, outcome):
    """The demo runs `play` too."""
    done = subprocess.run([*COMMAND, *arguments.split()], cwd=tmp_path, env=homeless, capture_output=True, text=True)
    assert outcome in done.stdout + done.stderr


def test_the_profile_leaves_the_network_to_ros():
    profile = ElementTree.parse(PROFILE)
    assert [each.text for each in profile.iterfind(".//{*}transport_descriptor/{*}type")] == ["SHM"]
    assert [each.tag.partition("}")[2] for each in profile.find(".//{*}rtps")] == ["userTransports"]
