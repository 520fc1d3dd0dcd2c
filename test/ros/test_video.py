"""A camera that sends H.264 or H.265 packets."""

import array
import sys

import pytest
from node_rig import is_on, wait_for
from pipeline_bench import PERIOD, Bench
from recordings import encode, packets_of
from sensor_msgs.msg import CompressedImage
from std_msgs.msg import Header

from ssr_tracking_ros.ros.messages import time_message, to_nanoseconds


def messages(scene, folder, name, b_frames=0):
    encoder = {"h264": "libx264", "h265": "libx265"}[name]
    encode(folder / "video.ts", [scene.image(number) for number in range(40)], encoder, g=10, bf=b_frames)
    return [
        CompressedImage(
            header=Header(stamp=time_message((number + 1) * PERIOD)), format=name, data=array.array("B", data)
        )
        for number, data in packets_of(folder / "video.ts")
    ]


@pytest.mark.parametrize(("name", "b_frames"), [("h264", 0), ("h264", 2), ("h265", 0)])
def test_a_slow_tracker_skips_pictures_and_not_packets(scene, tmp_path, name, b_frames):
    bench = Bench(scene, tracker="ssr-eco-hc")
    for count, message in enumerate(messages(scene, tmp_path, name, b_frames)):
        bench.now += 0.001  # too fast to keep up with
        for _ in range(2):  # a repeat must not reach the decoder
            bench.pipeline.add_frame(message)
        if count == 5:
            bench.init(0, stamp=PERIOD)
        if count % 3 == 2:
            bench.pipeline.queue.take(1.0)
        elif count > 5:
            bench.run()
    frame, image, (report,) = bench.answers[-1]
    number = frame.stamp // PERIOD - 1
    assert number >= 36
    assert abs(image.astype(int) - scene.image(number)).mean() < 5
    assert report.result.box.overlap(scene.box(number)) > 0.6
    assert (bench.queue.counts.ignored, bench.queue.counts.damaged) == (40, 0)


def test_the_node_joins_a_stream_between_key_frames(rig, scene, tmp_path):
    rig.start(buffer_seconds=60)
    camera, packets = rig.camera("image/compressed", CompressedImage).connect(), messages(scene, tmp_path, "h264")
    for message in packets[5:25]:
        camera.publisher.publish(message)
    wait_for(lambda: rig.tracks and rig.tracks[-1].header == packets[24].header, "the answer to the last packet")
    assert to_nanoseconds(rig.tracks[0].header.stamp) >= 11 * PERIOD
    assert rig.init(scene.box(20), stamp=21 * PERIOD).success
    for message in packets[25:]:
        camera.publisher.publish(message)
    wait_for(lambda: rig.tracks[-1].header == packets[-1].header and rig.tracks[-1].tracks, "the last track")
    assert is_on(rig.tracks[-1].tracks[0], scene.box(39))


def test_without_pyav_the_diagnostics_say_what_to_install(rig, monkeypatch):
    monkeypatch.setitem(sys.modules, "av", None)
    rig.start()
    camera = rig.camera("image/compressed", CompressedImage).connect()
    status = rig.diagnosed("PyAV", lambda: camera.send(CompressedImage(format="h264", data=[0, 0, 1, 0x65])))
    assert 'taken: video in messages needs PyAV 17 or later: pip install "av>=17,<20"' in status.message
