"""What importing the package loads, and what it offers."""

import runpy
import subprocess
import sys
from pathlib import Path

import pytest

import ssr_tracking_ros


def test_the_messages_load_none_of_the_engine():
    program = """
import sys, ssr_tracking_ros.msg, ssr_tracking_ros.srv
assert not {"ssr_tracking_ros.engine", "cv2", "scipy"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", program], check=True)


def test_type_checkers_see_the_names_that_exist():
    path = Path(ssr_tracking_ros.__file__).with_suffix(".pyi")
    stub = runpy.run_path(str(path), run_name="ssr_tracking_ros.stub")
    assert {name: getattr(ssr_tracking_ros, name) for name in ssr_tracking_ros.__all__} == {
        name: stub[name] for name in stub["__all__"]
    }
    with pytest.raises(AttributeError, match="create_traker"):
        _ = ssr_tracking_ros.create_traker


@pytest.mark.parametrize("missing", ["skimage", "sklearn"])
def test_only_wmil_dcf_needs_the_scikits_and_it_says_so(missing):
    program = f"""
import sys
sys.modules["{missing}"] = None
import ssr_tracking_ros.cli.main, ssr_tracking_ros.ros.main
ssr_tracking_ros.create_tracker()
ssr_tracking_ros.create_tracker("wmil-dcf")
"""
    error = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stderr.splitlines()[-1]
    assert "TrackerError: wmil-dcf needs" in error and missing in error
