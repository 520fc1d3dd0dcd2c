"""What every test shares: DDS kept on loopback, seeded property tests, and the real footage."""

import os
from pathlib import Path

import pytest
from hypothesis import settings

from ssr_tracking_ros.engine.networks.child import limit_hub_timeout

# Set before rclpy starts, and inherited by every process that a test starts.
os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
os.environ["ROS_DOMAIN_ID"] = str(1 + os.getpid() % 100)
os.environ["FASTRTPS_DEFAULT_PROFILES_FILE"] = str(Path(__file__).parent / "support" / "fastdds_tests.xml")
if os.environ.get("ROS_DISTRO") == "humble":
    os.environ["ROS_LOCALHOST_ONLY"] = "1"

limit_hub_timeout()  # some tests download in their own process

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder of real footage and camera bags, which is not part of the repository."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not (folder / "data").is_dir():
        pytest.skip("needs the real footage in ../shared/data, which is not part of the repository")
    return folder
