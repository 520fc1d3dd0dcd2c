"""The tracker on a recording. It takes every argument of tracker.launch.py too.

ros2 launch ssr_tracking_ros bag.launch.py bag:=run1 image:=/camera/color/image_raw box:=210,80,60,140
"""

from pathlib import Path

from launch import Action, LaunchContext, LaunchDescription
from launch.actions import (
    DeclareLaunchArgument,
    ExecuteProcess,
    IncludeLaunchDescription,
    OpaqueFunction,
    RegisterEventHandler,
    Shutdown,
    TimerAction,
)
from launch.event_handlers import OnProcessIO
from launch.events.process import ProcessExited, ProcessIO
from launch.launch_description_sources import PythonLaunchDescriptionSource
from launch.substitutions import LaunchConfiguration

READY = b"ready to track"


def finish(event: ProcessExited, context: LaunchContext) -> Action | None:
    if context.is_shutdown:
        return None
    if event.returncode:  # only an exception gives the launch a non-zero status
        raise RuntimeError(f"the player ended with status {event.returncode}")
    return TimerAction(period=2.0, actions=[Shutdown(reason="the recording has ended")])  # after its last frames


def player(context: LaunchContext) -> list[Action]:
    bag, program, rate, loop, image = (
        LaunchConfiguration(name).perform(context) for name in ("bag", "player", "rate", "loop", "image")
    )
    path = Path(bag).expanduser()
    if not path.exists():
        raise FileNotFoundError(f"bag {path} does not exist")
    if program == "rosbag2":
        command = ["ros2", "bag", "play", str(path), "--delay", "1"]  # time for the node to match its QoS
    else:
        command = ["ssr-tracking", "play", str(path), "--to", image.removesuffix("/compressed")]
        if topic := LaunchConfiguration("bag_topic").perform(context):
            command += ["--topic", topic]
    command += ["--rate", rate, "--clock", *(["--loop"] if loop == "true" else [])]
    waiting = [ExecuteProcess(cmd=command, output="screen", on_exit=finish)]

    def on_output(event: ProcessIO) -> Action | None:
        """The box belongs to the first frame, so playing starts only when the node listens."""
        return waiting.pop() if waiting and READY in event.text else None

    return [RegisterEventHandler(OnProcessIO(on_stdout=on_output, on_stderr=on_output))]


def generate_launch_description() -> LaunchDescription:
    tracker = PythonLaunchDescriptionSource(str(Path(__file__).with_name("tracker.launch.py")))
    return LaunchDescription(
        [
            DeclareLaunchArgument("bag", description="The recording."),
            DeclareLaunchArgument(
                "player",
                default_value="rosbag2",
                choices=["rosbag2", "builtin"],
                description="builtin is `ssr-tracking play`: images only, but also from ROS 1 bags and videos.",
            ),
            DeclareLaunchArgument("bag_topic", default_value="", description="For builtin: which image topic to play."),
            DeclareLaunchArgument("rate", default_value="1.0", description="A multiple of the recorded speed."),
            DeclareLaunchArgument("loop", default_value="false", choices=["true", "false"], description="Repeat it."),
            IncludeLaunchDescription(tracker, launch_arguments=[("use_sim_time", "true")]),
            OpaqueFunction(function=player),
        ]
    )
