"""Small recordings of the built-in scene in every container, and ways to run the command."""

import contextlib
import csv
import io
import resource
import subprocess
import sys
from fractions import Fraction
from functools import cache

import av
import cv2
import numpy as np
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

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


def encode(path, images, codec, pixels="yuv420p", times=None, layout="bgr24", turn=None, container=None, **options):
    """A video through PyAV. `times` are in 30ths of a second; `turn` are the arguments of its display matrix."""
    with av.open(str(path), "w", container_options=container or {}) as file:
        stream = file.add_stream(codec, 30, {name: str(value) for name, value in options.items()})
        encoder = stream.codec_context
        (encoder.height, encoder.width), encoder.pix_fmt = images[0].shape[:2], pixels
        if turn:
            stream.set_display_rotation(*turn)
        for time, image in zip(times or range(len(images)), images):
            frame = av.VideoFrame.from_ndarray(image, layout)
            frame.pts, frame.time_base = time, Fraction(1, 30)
            file.mux(stream.encode(frame))
        file.mux(stream.encode(None))
    return path


def spoil(path, start, end):
    """Zeroes the bytes between two shares of a file, as a bad sector does."""
    data = bytearray(path.read_bytes())
    first, last = int(start * len(data)), int(end * len(data))
    data[first:last] = bytes(last - first)
    path.write_bytes(data)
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
    """`kind` is mcap, sqlite3 or ros1, then maybe -bz2 or -lz4 for ros1, or -zstd, -file or -message for the others."""
    storage, _, compression = kind.partition("-")
    if storage == "ros1":
        writer = rosbag1.Writer(path)
        if compression:
            writer.set_compression(writer.CompressionFormat[compression.upper()])
        return writer
    writer = rosbag2.Writer(path, version=8, storage_plugin=rosbag2.StoragePlugin[storage.upper()])
    if compression:
        writer.set_compression(
            rosbag2.CompressionMode[compression.upper().replace("ZSTD", "STORAGE")], rosbag2.CompressionFormat.ZSTD
        )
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


def packets_of(path):
    """Of a video file, as (frame's place in order of display, bytes), in order of decoding."""
    with av.open(str(path)) as file:
        packets = [(packet.pts, bytes(packet)) for packet in file.demux(video=0) if packet.size]
    times = sorted(time for time, _ in packets)
    return [(times.index(time), data) for time, data in packets]


VIDEO_MESSAGES = {
    "foxglove": (
        "foxglove_msgs/msg/CompressedVideo",
        "builtin_interfaces/Time timestamp\nstring frame_id\nuint8[] data\nstring format",
    ),
    "ffmpeg": (
        "ffmpeg_image_transport_msgs/msg/FFMPEGPacket",
        "std_msgs/Header header\nint32 width\nint32 height\nstring encoding\nuint64 pts\nuint8 flags\n"
        "bool is_bigendian\nuint8[] data",
    ),
    "ffmpeg1": (
        "ffmpeg_image_transport_msgs/msg/FFMPEGPacket",
        "std_msgs/Header header\nuint8[] data\nint32 img_width\nint32 img_height\nstring encoding\nuint64 pts\n"
        "uint8 flags",
    ),
    "compressed": ("sensor_msgs/msg/CompressedImage", ""),
}


def write_video_bag(path, packets, message="foxglove", format_name="h264", kind="mcap"):
    """`packets` are (the frame whose stamp it has, bytes). Bytes of None make a message that is cut short."""
    ros1, (name, definition) = kind.startswith("ros1"), VIDEO_MESSAGES[message]
    store = get_typestore(Stores.ROS1_NOETIC if ros1 else Stores.ROS2_HUMBLE)
    store.register(get_types_from_msg(definition, name) if definition else {})
    types, serialize = store.types, store.serialize_ros1 if ros1 else store.serialize_cdr
    with bag_writer(path, kind) as writer:
        connection = writer.add_connection(f"{TOPIC}/{message}", name, typestore=store)
        for place, (number, packet) in enumerate(packets):
            stamp = types["builtin_interfaces/msg/Time"](*divmod(EPOCH + even_stamp(number, 30), 10**9))
            header = types["std_msgs/msg/Header"](*[place] * ros1, stamp, "optical")
            data = np.frombuffer(packet or b"", np.uint8)
            fields = {
                "foxglove": (stamp, "optical", data, format_name),
                "ffmpeg": (header, 240, 160, format_name, number, 0, False, data),
                "ffmpeg1": (header, data, 240, 160, format_name, number, 0),
                "compressed": (header, format_name, data),
            }
            serialized = serialize(types[name](*fields[message]), name)
            writer.write(connection, EPOCH + even_stamp(place, 30) + 5, serialized[: None if packet else 10])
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


def run_with_room(size, *arguments, **options):
    """The command in a process whose writes fail beyond `size` bytes in a file, as on a full disk."""

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))

    command = [*COMMAND, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, preexec_fn=limit, timeout=600, **options)


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text)))


def boxes_of(text):
    return np.array([[float(row[side]) for side in ("x", "y", "width", "height")] for row in rows_of(text)])
