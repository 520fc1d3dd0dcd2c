"""The lifecycle, the parameters, and the process itself."""

import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from lifecycle_msgs.srv import GetState
from node_rig import TRACKER, Program, is_on, is_tracking, wait_for
from rcl_interfaces.srv import DescribeParameters, ListParameters, SetParameters
from rclpy.parameter import Parameter

from ssr_tracking_ros import SettingError
from ssr_tracking_ros.engine.presets import DEFAULT_PRESET
from ssr_tracking_ros.engine.target import Target
from ssr_tracking_ros.ros.settings import ENGINE_PREFIX, Configuration

ROOT = Path(__file__).resolve().parents[2]
SPECS = Configuration.from_parameters({}).parameters()
ENGINE_NUMBER = next(spec for spec in SPECS if spec.name.startswith(ENGINE_PREFIX) and spec.type is float)


def set_parameter(rig, name, value):
    parameters = [Parameter(name, value=value).to_parameter_msg()]
    return rig.call(SetParameters, "set_parameters", parameters=parameters).results[0]


def test_the_lifecycle_keeps_targets_while_inactive_and_refuses_impossible_transitions(rig, scene):
    rig.start(activate=False)
    assert "not active" in rig.init(scene.box(0)).message
    assert not rig.change("ACTIVATE")
    assert rig.change("CONFIGURE")
    assert rig.change("ACTIVATE")
    camera = rig.follow(scene)

    assert rig.change("DEACTIVATE")
    wait_for(lambda: not is_tracking(rig.tracks[-1]), "LOST")
    wait_for(lambda: not camera.publisher.get_subscription_count(), "the node to let go of the camera")
    rig.diagnosed("not active")
    assert rig.change("ACTIVATE")
    rig.warm_up(camera, scene.message(1))
    assert is_on(rig.tracks[-1].tracks[0], scene.box(1))

    for name in ("DEACTIVATE", "CLEANUP", "CONFIGURE", "ACTIVATE"):
        assert rig.change(name)
    rig.warm_up(camera, scene.message(1))
    assert not rig.tracks[-1].tracks
    assert rig.change("ACTIVE_SHUTDOWN")


def test_every_parameter_has_a_description_and_every_number_a_range(rig):
    rig.start(activate=False)
    names = [spec.name for spec in SPECS]
    assert set(names) <= set(rig.call(ListParameters, "list_parameters").result.names)
    for spec, described in zip(SPECS, rig.call(DescribeParameters, "describe_parameters", names=names).descriptors):
        assert described.description, spec.name
        assert bool(described.integer_range or described.floating_point_range) == (spec.type in (int, float)), spec.name


def test_parameters_are_validated_and_then_apply_live(rig, scene, monkeypatch):
    rig.start()
    rig.follow(scene)
    bad = {"max_targets": 0, "frame_timeout": "soon", "depth_wait": 5, "reliability": "sure", "tracker": "eco-hc"}
    for name, value in {**bad, ENGINE_NUMBER.name: ENGINE_NUMBER.maximum + 1.0, "rectified": None}.items():
        result = set_parameter(rig, name, value)
        assert not result.successful, name
        assert result.reason, name

    started, initialize = [], Target.__init__
    monkeypatch.setattr(Target, "__init__", lambda self, *rest: started.append(rest[0]) or initialize(self, *rest))
    wanted = (ENGINE_NUMBER.value + ENGINE_NUMBER.maximum) / 2
    assert set_parameter(rig, ENGINE_NUMBER.name, wanted).successful
    assert set_parameter(rig, "max_targets", 2).successful
    assert [rig.init(scene.box(0, target)).success for target in (1, 2)] == [True, False]
    assert getattr(wait_for(lambda: started, "a start")[0].settings, ENGINE_NUMBER.name.split(".")[1]) == wanted
    assert set_parameter(rig, "frame_timeout", 1).successful  # a whole number for a float
    wait_for(lambda: not rig.tracks[-1].tracks[0].status, "the shorter timeout to bite")


@pytest.mark.parametrize(
    ("parameters", "reason"),
    [
        ({"max_target": 3}, "did you mean 'max_targets'"),
        ({ENGINE_NUMBER.name + "s": 1.0}, "did you mean"),
        ({ENGINE_NUMBER.name.removeprefix(ENGINE_PREFIX): 1.0}, f"did you mean '{ENGINE_NUMBER.name}'"),
        ({"tracker": "ssr-eco-hd"}, DEFAULT_PRESET),
        ({"buffer_seconds": -1}, "from 0.1 to 60"),
        ({"initial_box": "1,2,3"}, "x,y,width,height"),
    ],
)
def test_a_bad_parameter_stops_the_start_with_the_reason(rig, parameters, reason):
    with pytest.raises(SettingError, match=reason):
        rig.start(**parameters)


def test_another_nodes_parameter_in_a_shared_file_is_only_logged(rig, capfd):
    rig.start(activate=False, wheel_radius=0.1)
    assert "ignoring the parameter 'wheel_radius'" in capfd.readouterr().err


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_the_executable_starts_itself_and_says_lost_when_it_is_stopped(rig, scene, stop):
    executable = str(Path(sys.executable).with_name("tracker_node"))
    arguments = ["--ros-args", "-r", f"__ns:={rig.namespace}", "-p", "frame_timeout:=60"]
    rig.renew_sender()
    node = rig.enter_context(Program(executable, *arguments)).wait_until_ready()
    assert rig.call(GetState, "get_state").current_state.label == "active"
    rig.follow(scene)
    rig.init(scene.box(0, 1))  # still starting when the signal comes
    node.process.send_signal(stop)
    assert node.process.wait(20) == 0
    assert "Traceback" not in node.output
    wait_for(lambda: not rig.tracks[-1].tracks[0].status, "LOST")


def test_the_executable_refuses_a_bad_parameter_in_one_line(rig):
    node = rig.run_node(max_targets=0)
    assert node.process.wait(60) == 1
    assert node.output.splitlines() == ["error: max_targets must be from 1 to 64, not 0"]


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [(["image:=/a", "--help"], "usage:"), (["--ros-args", "--params-file", "no.yaml"], "no.yaml")],
)
def test_the_executable_refuses_a_bad_command_line_without_a_traceback(arguments, reason):
    done = subprocess.run([sys.executable, *TRACKER, *arguments], capture_output=True, text=True, timeout=60)
    assert done.returncode == 1
    assert reason in done.stderr.splitlines()[-1]
    assert "Traceback" not in done.stderr


def in_a_namespace(benchmark, *arguments):
    """The output of a benchmark that builds its own network."""
    isolated = ["unshare", "--map-root-user", "--net"]
    if not all(map(shutil.which, ("ip", "tc", "unshare"))) or subprocess.run([*isolated, "true"]).returncode:
        pytest.skip("needs iproute2, and the right to make network namespaces")
    command = [*isolated, sys.executable, ROOT / "benchmarks" / benchmark, *arguments]
    done = subprocess.run(command, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_tracking_resumes_after_the_link_was_cut():
    assert "TRACKING again" in in_a_namespace("node_link.py", "2")


def test_a_viewer_of_every_topic_on_a_link_that_hardly_moves_does_not_stop_the_tracks():
    """One picture takes over a minute on this link, so a node that waits for it answers next to nothing."""
    options = ("--link", "16kbit", "--height", "180", "--rate", "10", "--seconds", "4", "--restless")
    _, row, answered, *_ = in_a_namespace("node_viewer.py", "all", *options).splitlines()[-1].split("|")
    assert row.strip() == "all"
    assert float(answered.strip(" %")) > 30
