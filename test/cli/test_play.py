import signal
import subprocess
import time
from collections import defaultdict
from contextlib import contextmanager

import numpy as np
import pytest
import rclpy
from rclpy.executors import SingleThreadedExecutor
from recordings import COMMAND, EPOCH, clip, encode, packets_of, run, write_bag, write_video, write_video_bag
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import CameraInfo, Image

from ssr_tracking_ros.media.encodings import ImageDecoder
from ssr_tracking_ros.media.sources import open_source
from ssr_tracking_ros.ros.messages import to_nanoseconds

IMAGES = clip()[0][:6]
TOPICS = {"/played/image": Image, "/played/camera_info": CameraInfo, "/played/clock": Clock}


@contextmanager
def playing(*arguments):
    """A paused player, the messages heard by type, and a function that listens until something holds."""
    context = rclpy.Context()
    rclpy.init(args=[], context=context)
    node, executor = rclpy.create_node("listener", context=context), SingleThreadedExecutor(context=context)
    executor.add_node(node)
    heard = defaultdict(list)
    for topic, kind in TOPICS.items():
        node.create_subscription(kind, topic, lambda message: heard[type(message)].append(message), 500)

    def until(done):
        deadline = time.monotonic() + 60
        while not done():
            assert time.monotonic() < deadline
            executor.spin_once(0.05)

    ros = ["--paused", "--ros-args", "-r", "__ns:=/played", "-r", "/clock:=clock"]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([*COMMAND, "play", *map(str, arguments), *ros], text=True, **pipes) as player:
        try:
            until(lambda: heard[Image])
            yield player, heard, until
        finally:
            player.kill()
            node.destroy_node()
            context.shutdown()


def stamps_of(messages):
    return [to_nanoseconds(message.header.stamp) for message in messages]


def test_a_bag_plays_with_its_stamps_its_calibration_and_a_clock(tmp_path):
    bag = write_bag(tmp_path / "in.bag", IMAGES, "ros1", calibrated=True)
    with playing(bag, "--clock", "--rate", 0.25) as (player, heard, until):
        until(lambda: heard[Clock] and heard[CameraInfo])
        released = time.monotonic()
        player.stdin.close()
        until(lambda: len(set(stamps_of(heard[Image]))) == 6)
        assert time.monotonic() - released > 0.6  # five frames of 1/30 s at a quarter of the speed; load only adds
        until(lambda: heard[Clock][-1].clock == heard[Image][-1].header.stamp)
        assert player.wait(60) == 0 and player.stdout.read() == "published 6 frames\n"
    assert np.array_equal([ImageDecoder().decode(message) for message in heard[Image][-6:]], IMAGES)
    assert stamps_of(heard[Image])[0] == EPOCH and heard[Image][0].header.frame_id == "optical"
    assert heard[CameraInfo][0].k.tolist() == list(range(9))
    times = [to_nanoseconds(message.clock) for message in heard[Clock]]
    assert times == sorted(times) and len(set(times)) > 6


def test_a_bag_of_h264_plays_as_images(tmp_path):
    video = encode(tmp_path / "in.ts", IMAGES, "libx264")
    with playing(write_video_bag(tmp_path / "in", packets_of(video))) as (player, heard, until):
        player.stdin.close()
        until(lambda: len(set(stamps_of(heard[Image]))) == 6)
    expected = [frame.image for frame in open_source(video).frames()]
    assert np.array_equal([ImageDecoder().decode(message) for message in heard[Image][-6:]], expected)


def test_a_video_loops_with_rising_stamps_until_ctrl_c(tmp_path):
    with playing(write_video(tmp_path / "in.mkv", IMAGES), "--loop") as (player, heard, until):
        player.stdin.close()
        until(lambda: sum(bytes(message.data) == IMAGES[-1].tobytes() for message in heard[Image]) == 2)
        player.send_signal(signal.SIGINT)
        assert player.wait(60) == 0 and "Traceback" not in player.stderr.read()
    stamps = stamps_of(heard[Image])
    assert stamps == sorted(set(stamps)) and stamps[0] > 1e18 and not heard[Clock]


@pytest.mark.parametrize(("arguments", "cause"), [(["--rate", "0"], "above zero"), (["--lop"], "no option")])
def test_a_refusal_names_its_cause(arguments, cause):
    assert cause in run("play", "scene", *arguments).stderr
