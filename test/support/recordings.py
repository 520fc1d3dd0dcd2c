"""Small recordings of the built-in scene in every container, and ways to run the command."""

import contextlib
import csv
import io
import subprocess
import sys
from functools import cache

import cv2
import numpy as np
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_typestore

from ssr_tracking_ros.cli.main import main
from ssr_tracking_ros.media.frames import even_stamp
from ssr_tracking_ros.media.scene import Scene

COMMAND = [sys.executable, "-m", "ssr_tracking_ros.cli"]
EPOCH = 1_700_000_000 * 10**9
TOPIC = "/camera/image_raw"
BOX = "70,32,48,62"
"""The robot in the first frame of `clip`."""


@cache
def clip(count=12):
    """Frames of 240x160 in which the robot stays in view, and its true boxes."""
    scene = Scene()
    images = [scene.image(number)[170:330, 40:280].copy() for number in range(count)]
    return images, np.array([scene.box(number) for number in range(count)]) - (40, 170, 0, 0)


def write_video(path, images, codec="FFV1", rate=30):
    video = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*codec), rate, images[0].shape[1::-1])
    for image in images:
        video.write(image)
    video.release()
    return path


def write_folder(path, images, pattern="{}.png", first=1):
    path.mkdir(parents=True, exist_ok=True)
    for number, image in enumerate(images, first):
        cv2.imwrite(str(path / pattern.format(number)), image)
    return path


def write_labels(path, boxes, separator=","):
    path.parent.mkdir(parents=True, exist_ok=True)
    np.savetxt(path, boxes, "%.10g", separator)
    return path


def write_own_set(root, names, count=12):
    images, boxes = clip(count)
    for name in names:
        write_labels(root / name / "groundtruth.txt", boxes)
        write_video(root / name / "video.mkv", images)
    return root


def bag_writer(path, kind):
    """`kind` is mcap, mcap-zstd, sqlite3, ros1, ros1-bz2 or ros1-lz4."""
    storage, _, compression = kind.partition("-")
    if storage == "ros1":
        writer = rosbag1.Writer(path)
        if compression:
            writer.set_compression(writer.CompressionFormat[compression.upper()])
        return writer
    writer = rosbag2.Writer(path, version=8, storage_plugin=rosbag2.StoragePlugin[storage.upper()])
    if compression:
        writer.set_compression(rosbag2.CompressionMode.STORAGE, rosbag2.CompressionFormat.ZSTD)
    return writer


def write_bag(path, images, kind="mcap", topics=(TOPIC,), stamps=None, cut=(), calibrated=False):
    """The images numbered in `cut` lose most of their data."""
    ros1 = kind.startswith("ros1")
    store = get_typestore(Stores.ROS1_NOETIC if ros1 else Stores.ROS2_HUMBLE)
    types, serialize = store.types, store.serialize_ros1 if ros1 else store.serialize_cdr
    image_type, info_type = "sensor_msgs/msg/Image", "sensor_msgs/msg/CameraInfo"
    with bag_writer(path, kind) as writer:
        connections = [writer.add_connection(topic, image_type, typestore=store) for topic in topics]
        calibration = calibrated and writer.add_connection("/camera/camera_info", info_type, typestore=store)
        for number, image in enumerate(images):
            recorded = EPOCH + even_stamp(number, 30)
            stamp = types["builtin_interfaces/msg/Time"](*divmod(stamps[number] if stamps else recorded, 10**9))
            header = types["std_msgs/msg/Header"](*[number] * ros1, stamp, "optical")
            data = image.reshape(-1)[: 10 if number in cut else None]
            message = types[image_type](header, *image.shape[:2], "bgr8", 0, image.shape[1] * 3, data)
            for connection in connections:
                writer.write(connection, recorded + 5, serialize(message, image_type))
            if calibration:
                region = types["sensor_msgs/msg/RegionOfInterest"](0, 0, 0, 0, False)
                matrices = np.zeros(5), np.arange(9.0), np.zeros(9), np.zeros(12)
                info = types[info_type](header, *image.shape[:2], "plumb_bob", *matrices, 0, 0, region)
                writer.write(calibration, recorded + 6, serialize(info, info_type))
    return path


def run(*arguments):
    """The command, in this process."""
    out, err = io.StringIO(), io.StringIO()
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        try:
            main([str(argument) for argument in arguments])
        except SystemExit as stop:
            status = stop.code
    return subprocess.CompletedProcess(arguments, status, out.getvalue(), err.getvalue())


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text)))


def boxes_of(text):
    return np.array([[float(row[side]) for side in ("x", "y", "width", "height")] for row in rows_of(text)])
