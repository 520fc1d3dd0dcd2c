"""A parameter file gives the real node what it gives the offline commands."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rclpy.qos import ReliabilityPolicy

from ssr_tracking_ros import SettingError
from ssr_tracking_ros.cli.parameters import configure
from ssr_tracking_ros.ros.node import TrackerNode
from ssr_tracking_ros.ros.parameter_files import read_parameters


def section(name, *lines):
    return f"{name}:\n  ros__parameters:\n" + "".join(f"    {line}\n" for line in lines)


SETTINGS = ("tracker: eco-hc", "engine.learning_rate: 0.02")
CLEAN = section("/**", *SETTINGS)
TWO_CAMERAS = CLEAN + "".join(section(f"/{side}/ssr_tracker", f"position_target: {side}") for side in ("left", "right"))


@pytest.fixture
def file(tmp_path):
    def file(text, name="mine.yaml"):
        (tmp_path / name).write_bytes(text.encode())
        return str(tmp_path / name)

    return file


@pytest.fixture
def start(ros):
    nodes = []

    def start(path, *arguments, before=()):
        nodes.append(
            TrackerNode(namespace="/robot", cli_args=["--ros-args", *before, "--params-file", path, *arguments])
        )
        return nodes[-1]

    yield start
    for node in nodes:
        node.destroy_node()


@pytest.mark.parametrize(
    "text",
    [
        *(section(name, *SETTINGS) for name in ("ssr_tracker", "/ssr_tracker", "my_tracker", "/*", "/robot/**")),
        *(section(name, *SETTINGS) for name in ("/**/ssr_tracker", "/robot/ssr_tracker")),
        "robot:\n  ssr_tracker:\n    ros__parameters: {tracker: eco-hc, engine: {learning_rate: 2e-2}}\n",
        section("ssr_tracker", *SETTINGS) + section("/**", "tracker: srdcf", "engine.learning_rate: 0.5"),
        section("/**", "use_sim_time: false") + section("my_tracker", *SETTINGS),
        CLEAN
        + section("lifecycle_manager", "autostart: false")
        + section("camera", "rate: 1", "rate: 2", "gains: [1]"),
        section("/**", SETTINGS[0]) + section("/**", SETTINGS[1], "position_target: 1", "wheel_radius: 0.1"),
        "\ufeffMy settings\r\n" + CLEAN.replace("  ", "\t").replace("0.02", "0,02"),
        "\n".join(SETTINGS),
    ],
)
def test_a_file_means_the_same_to_the_node_and_offline(file, start, text):
    offline = configure(file(text))
    assert (offline.node.tracker, offline.engine.learning_rate, offline.node.autostart) == ("eco-hc", 0.02, True)
    assert start(file(text)).settings.current == offline


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (section("camera", "exposure: 3"), "nothing in it is for the tracker"),
        (section("/**", "exposure: 3"), "nothing in it is for the tracker"),
        (section("ssr_tracker", "exposure: 3"), "unknown setting 'exposure'"),
        (section("/**", "ssr_tracker: {max_targets: 2}"), "unknown setting"),
        (section("/**", "- tracker: eco-hc"), "no dash"),
        (section("/**", "max_targets = 2"), "line 3"),
        (section("/**", SETTINGS[0], "max_targets = 2"), "write 'max_targets: 2'"),
        (section("/**", "position_target: cup", "  max_targets = 2"), "line 4.*not read as a setting"),
        (section("/**", "ssr_tracker:", "  ros__parameters: {max_targets: 2}"), "inside another"),
        (section("/**", "use_sim_time: perhaps"), "true or false"),
        ("engine.learning_rate = 0.3\n" + CLEAN, "line 1.*'name: value'"),
        ("Title\n\nengine.learning_rate:=0.3\n" + CLEAN, "write 'engine.learning_rate: 0.3'"),
        (CLEAN + "---\n" + CLEAN, "line 5"),
    ],
)
def test_a_wrong_file_is_refused_by_both(file, start, text, cause):
    for read in (configure, start):
        with pytest.raises(SettingError, match=f"mine.yaml.*{cause}"):
            read(file(text))


@given(
    st.sampled_from(["engine.learning_rate", "learning rate", "Max_Targets", "max_target", "--tracker"]),
    st.sampled_from([" ", "=", " = ", ":=", ":", ",", "\t", ";"]),
    st.sampled_from(["", "  ", "      "]),
    st.sampled_from(["", " # note: mine"]),
    st.integers(0, 4),
)
def test_no_line_that_could_be_a_setting_is_dropped(tmp_path_factory, name, separator, indent, comment, place):
    lines = section("/**", "position_target: cup", "robot_name: r2").splitlines()
    lines.insert(place, f"{indent}{name}{separator}3{comment}")
    path = tmp_path_factory.mktemp("stray") / "mine.yaml"
    path.write_text("\n".join(lines))
    with pytest.raises(SettingError):
        read_parameters([path])


def test_each_of_two_trackers_takes_its_own_section_and_a_third_is_refused(file, start):
    for side in ("left", "right"):
        assert start(file(TWO_CAMERAS), "-r", f"__ns:=/{side}").settings.current.node.position_target == side
    renamed = file(section("left", "max_targets: 1") + section("right", "max_targets: 2"), "renamed.yaml")
    assert start(renamed, "-r", "__node:=right").settings.current.node.max_targets == 2
    with pytest.raises(SettingError, match="no section for this node, /robot/ssr_tracker"):
        start(file(TWO_CAMERAS))
    with pytest.raises(SettingError, match="which of these nodes"):
        configure(file(TWO_CAMERAS))


def test_arguments_and_later_files_win(file, start):
    named = file(section("/robot/ssr_tracker", *SETTINGS, "max_targets: 2"))
    later = file(section("/**", "tracker: srdcf"), "later.yaml")
    for node in (
        start(named, "--params-file", later),
        start(named, "-p", "tracker:=srdcf", "-p", "camera:max_targets:=5"),
        start(named, before=["--param", "tracker:='srdcf'"]),
        start(named, "-p", "tracker:=srdcf", "-p", "ssr_tracker:max_targets:=5"),  # to ROS, that is /ssr_tracker
    ):
        current = node.settings.current
        assert (current.node.tracker, current.node.max_targets, current.engine.learning_rate) == ("srdcf", 2, 0.02)


def test_the_parameters_of_ros_itself_apply_too(file, start):
    qos = "qos_overrides: {/robot/ssr_tracker/tracks: {publisher: {reliability: best_effort, depth: 3}}}"
    node = start(file(section("ssr_tracker", "use_sim_time: true", qos)))
    (profile,) = (each.qos_profile for each in node.publishers if each.topic_name.endswith("/tracks"))
    assert (profile.reliability, profile.depth) == (ReliabilityPolicy.BEST_EFFORT, 3)
    assert node.get_clock().ros_time_is_active


def test_the_executable_reads_a_file_in_the_same_way(rig, file):
    text = section("my_tracker", "max_targets: 0")
    node = rig.run_node(program=("-m", "ssr_tracking_ros.ros.main", "--ros-args", "--params-file", file(text)))
    assert node.process.wait(120) == 1
    assert node.output.endswith("mine.yaml: max_targets must be from 1 to 64, not 0\n")


def test_the_released_files_are_read(shared, start):
    files = sorted((shared / "released" / "parameters").glob("*.yaml"))
    assert files
    for path in files:
        assert start(str(path)).settings.current == configure(str(path))
        assert configure(str(path)).node.tracker == path.stem
