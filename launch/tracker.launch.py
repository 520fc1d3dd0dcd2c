"""The tracker on a live camera.

ros2 launch ssr_tracking_ros tracker.launch.py image:=/camera/color/image_raw rviz:=true
"""

import tempfile
from pathlib import Path

from ament_index_python.packages import get_package_share_directory
from launch import Action, LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, ExecuteProcess, OpaqueFunction
from launch.conditions import IfCondition
from launch.events.process import ProcessExited
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

# An empty argument leaves the choice to the parameter file, and so to the node's own default.
ARGUMENTS = {
    "image": ("/camera/image_raw", "The image topic. Its /compressed twin is found by itself."),
    "camera_info": ("", "The calibration topic. Empty: camera_info beside the image topic."),
    "depth": ("", "The topic of depth that is aligned to the image. Empty: none."),
    "box": ("", "A target to start on the first image, as x,y,width,height."),
    "fixed_frame": ("", "The frame of metric positions and of rviz2, such as odom. Empty: the image's."),
    "target_height": ("", "Metres, for a range without depth."),
    "follow_action": ("", "The action of Nav2's following server, such as follow_object, to drive after the target."),
    "detections": ("", "The topic of a detector that starts, corrects and retires targets. Empty: none."),
    "classes": ("", "The detector's classes to use, separated by commas. Empty: all."),
    "page": ("", "Serve the operator's page on this address: 127.0.0.1, or 0.0.0.0 for the network. Empty: no page."),
    "page_port": ("0", "The page's port. 0: any free one."),
    "tracker": ("", "The preset."),
    "params_file": ("", "A parameter file. Start from one in the package's config folder."),
    "namespace": ("", "The node's namespace."),
    "use_sim_time": ("", "true under a simulator."),
    "respawn": ("false", "Start the node again when it ends. Otherwise the launch ends too, with an error."),
    "rviz": ("false", "Show the tracks in rviz2."),
}
PARAMETERS = {
    "box": ("initial_box", str),
    "classes": ("detection_classes", str),
    "fixed_frame": ("fixed_frame", str),
    "follow_action": ("follow_action", str),
    "target_height": ("target_height", float),
    "tracker": ("tracker", str),
    "use_sim_time": ("use_sim_time", bool),
}


def nodes(context: LaunchContext) -> list[Action]:
    given = {name: LaunchConfiguration(name).perform(context) for name in ARGUMENTS}
    overrides = {
        parameter: ParameterValue(LaunchConfiguration(argument), value_type=kind)
        for argument, (parameter, kind) in PARAMETERS.items()
        if given[argument]
    }
    files = [Path(given["params_file"]).expanduser()] if given["params_file"] else []
    if files and not files[0].is_file():  # launch would only warn, and run with the defaults
        raise FileNotFoundError(f"params_file {files[0]} does not exist")
    folder, slash, _ = given["image"].removesuffix("/compressed").rpartition("/")
    topics = {
        "image": given["image"],
        "camera_info": given["camera_info"] or f"{folder}{slash}camera_info",
        "depth": given["depth"] or "depth",
        **({"detections": given["detections"]} if given["detections"] else {}),
    }
    respawn = IfCondition(LaunchConfiguration("respawn")).evaluate(context)
    scratch = tempfile.TemporaryDirectory(prefix="ssr_tracker_")
    after_respawn = Path(scratch.name, "after_respawn.yaml")
    after_respawn.write_text("/**: {ros__parameters: {}}")

    def on_exit(event: ProcessExited, context: LaunchContext) -> None:
        if respawn and not context.is_shutdown:  # the box belongs to the first scene
            after_respawn.write_text("/**: {ros__parameters: {initial_box: ''}}")
            return
        scratch.cleanup()
        if not context.is_shutdown:  # only an exception gives the launch a non-zero status
            raise RuntimeError(f"the tracker ended with status {event.returncode}")

    tracker = Node(
        package="ssr_tracking_ros",
        executable="tracker_node",
        namespace=given["namespace"],
        parameters=[*files, overrides, after_respawn],
        remappings=list(topics.items()),
        output="screen",
        on_exit=on_exit,
        respawn=respawn,
        respawn_delay=2.0,
    )
    layout = Path(get_package_share_directory("ssr_tracking_ros"), "config", "tracker.rviz")
    rviz = Node(
        package="rviz2",
        executable="rviz2",
        namespace=given["namespace"],
        arguments=["-d", str(layout), *(["-f", given["fixed_frame"]] if given["fixed_frame"] else [])],
        parameters=[{name: value for name, value in overrides.items() if name == "use_sim_time"}],
        condition=IfCondition(LaunchConfiguration("rviz")),
    )
    if not given["page"]:
        return [tracker, rviz]
    name = "/".join(filter(None, [given["namespace"].strip("/"), "ssr_tracker"]))
    options = ["--node", name, "--host", given["page"], "--port", given["page_port"], "--timeout", "3600"]
    return [tracker, rviz, ExecuteProcess(cmd=["ssr-tracking", "select", *options], name="page", output="screen")]


def generate_launch_description() -> LaunchDescription:
    arguments = [DeclareLaunchArgument(n, default_value=value, description=d) for n, (value, d) in ARGUMENTS.items()]
    return LaunchDescription([*arguments, OpaqueFunction(function=nodes)])
