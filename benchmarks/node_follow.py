"""A simulated base follows a walker, through the node, tf2 and examples/follow.py over real DDS. It needs tf2_ros.

The simulation waits for each answer, so its delay is the one given, however busy the machine is.
"""

from __future__ import annotations

import array
import sys
from collections import deque
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import typer
from geometry_msgs.msg import Quaternion, Transform, TransformStamped, Twist, Vector3
from node_rig import FRAME_ID, Rig, spinning, start_ros, wait_for
from rclpy.parameter import Parameter
from scipy.spatial.transform import Rotation
from scipy.stats import chi2
from sensor_msgs.msg import CameraInfo, Image
from ssr_tracking_ros.msg import TargetStateArray, Track
from std_msgs.msg import Header
from tf2_ros import StaticTransformBroadcaster, TransformBroadcaster
from walk import CAMERA_HEIGHT, FOCAL, HEIGHT, OPTICAL, STANDS, WALKER_SIZE, WIDTH, Base, Walk

from ssr_tracking_ros.ros.messages import image_message, time_message, to_nanoseconds

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "examples"))
from follow import Follower

TICKS, FRAME_TICKS, ODOMETRY_TICKS, DELAY_TICKS = 150, 5, 3, 15
"""Steps of the simulation in a second, and for 30 Hz images, 50 Hz odometry and a delay of 100 ms."""
DISTANCE, EPOCH = 1.5, 1000
INFO = CameraInfo(width=WIDTH, height=HEIGHT, k=[FOCAL, 0, WIDTH / 2 - 0.5, 0, FOCAL, HEIGHT / 2 - 0.5, 0, 0, 1.0])


class Watched(Follower):
    """It notes which news its last command was made from."""

    last: tuple[int, int, Twist] = 0, 0, Twist()

    def send(self, command: Twist) -> None:
        super().send(command)
        self.last = to_nanoseconds(self.tracks.header.stamp), to_nanoseconds(self.states.header.stamp), command


def stamp_of(tick: int) -> int:
    return (EPOCH * TICKS + tick) * 10**9 // TICKS


def transform(parent: str, child: str, tick: int, place: tuple[float, ...], turn: Rotation) -> TransformStamped:
    moved = Transform(
        translation=Vector3(**dict(zip("xyz", map(float, place)))),
        rotation=Quaternion(**dict(zip("xyzw", turn.as_quat().tolist()))),
    )
    header = Header(stamp=time_message(stamp_of(tick)), frame_id=parent)
    return TransformStamped(header=header, child_frame_id=child, transform=moved)


def follow(rig: Rig, walk: Walk, seconds: float, has_depth: bool, parameters: dict[str, Any]) -> list[dict[str, Any]]:
    """A row for each frame after the walker has set off."""
    height = {} if has_depth else {"target_height": WALKER_SIZE[1]}
    patient = {"frame_timeout": 60, "transform_wait": 2, "depth_wait": 0.2}
    rig.run_node(fixed_frame="odom", **height, **patient, **parameters).wait_until_ready()
    settings = {"distance": DISTANCE, "max_speed": 1.5, "max_age": 4e9}
    overrides = [Parameter(name, value=value) for name, value in settings.items()]
    follower = rig.enter_context(spinning(Watched(namespace=rig.namespace, parameter_overrides=overrides)))
    commands, states = rig.listen(Twist, "cmd_vel"), rig.listen(TargetStateArray, "ssr_tracker/states")
    camera, depths, odometry = rig.camera(), rig.camera("depth").connect(), TransformBroadcaster(rig.sender)
    mount = transform("base_link", FRAME_ID, 0, (0, 0, CAMERA_HEIGHT), Rotation.from_matrix(OPTICAL))
    StaticTransformBroadcaster(rig.sender).sendTransform(mount)
    rig.camera("camera_info", CameraInfo).connect().send(INFO)
    wait_for(odometry.pub_tf.get_subscription_count, "a reader of /tf")

    base, under_way, rows = Base(), deque(), []
    rig.warm_up(camera, image_message(Header(), walk.view(0, base)[0]))
    rig.step(camera, image_message(Header(), walk.view(0, base)[0]), stamp_of(-FRAME_TICKS))
    rig.init(walk.box(0, base))
    wait_for(lambda: follower.followed.data and follower.states.states and commands, "the follower")
    for tick in range(round(seconds * TICKS)):
        if tick % ODOMETRY_TICKS == 0:
            turn = Rotation.from_euler("z", base.yaw)
            odometry.sendTransform(transform("odom", "base_link", tick, (base.x, base.y, 0), turn))
        if tick % FRAME_TICKS == 0:
            under_way.append((tick, np.array([base.x, base.y, CAMERA_HEIGHT]), *walk.view(tick / TICKS, base)))
        if tick - under_way[0][0] >= DELAY_TICKS:
            taken, origin, image, depth, hidden = under_way.popleft()
            stamp = stamp_of(taken)
            if has_depth:
                data = array.array("B", depth.tobytes())
                depths.send(Image(height=HEIGHT, width=WIDTH, encoding="16UC1", step=2 * WIDTH, data=data), stamp)
            rig.step(camera, image_message(Header(), image), stamp, targets=1)
            wait_for(lambda s=stamp: follower.last == (s, s, commands[-1]), "the follower's command")
            wait_for(lambda s=stamp: to_nanoseconds(states[-1].header.stamp) == s, "the states")
            if taken / TICKS > STANDS:
                row = compare(states[-1].states[0], walk, taken / TICKS, origin)
                rows.append({**row, "hidden": hidden, "speed": base.speed, "seconds": taken / TICKS})
        base.drive(commands[-1].linear.x, commands[-1].angular.z, 1 / TICKS)
    return rows


def compare(state: Any, walk: Walk, seconds: float, origin: np.ndarray) -> dict[str, Any]:
    """On the ground plane. The errors are NaN without an estimate."""
    place, unknown = walk.place(seconds), 0.0 if state.has_estimate else np.nan
    error = np.array([state.position.x, state.position.y]) - place[:2] + unknown
    spread = state.covariance.reshape(6, 6)[:2, :2] if state.has_estimate else np.eye(2)
    return {
        "status": state.status,
        "error": np.hypot(*error),
        "speed error": np.hypot(*([state.velocity.x, state.velocity.y] - walk.velocity(seconds)[:2])) + unknown,
        "inside": error @ np.linalg.solve(spread, error) < chi2.ppf(0.95, 2),
        "range error": state.range / np.linalg.norm(place - origin) - 1 + unknown,
        "distance": np.hypot(*(place - origin)[:2]),
    }


def summary(name: str, rows: list[dict[str, Any]]) -> str:
    column = {key: np.array([row[key] for row in rows]) for key in rows[0]}
    error, speed_error = (np.sqrt(np.nanmean(column[key] ** 2)) for key in ("error", "speed error"))
    range_errors = abs(column["range error"])
    return (
        f"| {name} | {error:.3f} | {speed_error:.3f} | {column['inside'].mean():.1%} "
        f"| {np.nanmax(range_errors[column['status'] == Track.TRACKING]):.1%} | {np.nanmax(range_errors):.1%} "
        f"| {np.mean(range_errors <= 0.15):.1%} "
        f"| {column['distance'].min():.2f}–{column['distance'].max():.2f} "
        f"| {column['speed'][column['seconds'] > STANDS + 2].min():.2f} | {(column['hidden'] > 0.99).sum()} "
        f"| {(column['status'] == Track.OCCLUDED).sum()} | {np.isnan(column['error']).sum()} |"
    )


def main(
    seeds: Annotated[list[int], typer.Argument(help="One walk for each.")],
    seconds: Annotated[float, typer.Option(min=4, max=30, help="The length of a walk.")] = 15,
    hidden: Annotated[float, typer.Option(help="Seconds for which all of the walker is hidden.")] = 1.0,
    look_alike: Annotated[bool, typer.Option(help="The board has a pattern like the walker's shirt.")] = False,
    depth: Annotated[bool, typer.Option(help="Without it, the node is given target_height.")] = True,
    parameter: Annotated[list[str] | None, typer.Option("-p", help="For the node, as NAME:=VALUE.")] = None,
) -> None:
    start_ros()
    print(
        "| Walk | RMS error, m | RMS error, m/s | Inside the 95% ellipse | Worst range error, seen | In all "
        "| Range within 15% | Distance kept, m | Least speed, m/s | Frames hidden | OCCLUDED | Without an estimate |\n"
        + "|---" * 12
        + "|"
    )
    rows, parameters = [], dict(each.split(":=") for each in parameter or [])
    for seed in seeds:
        with Rig(f"/walk{seed}") as rig:
            rows += (walked := follow(rig, Walk(seed, hidden, look_alike), seconds, depth, parameters))
        print(summary(str(seed), walked), flush=True)
    print(summary("all", rows))


if __name__ == "__main__":
    typer.run(main)
