"""What version 0.1.0 wrote still opens, and the examples in its documentation still run."""

import json
import re
import shlex
import shutil
import signal
import subprocess
from pathlib import Path
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
import yaml
from mcap.reader import make_reader
from rclpy.serialization import deserialize_message
from recordings import COMMAND, boxes_of, rows_of, run, write_bag, write_folder, write_labels, write_video
from sensor_msgs.msg import Image

from ssr_tracking_ros import Status, create_tracker, msg, update_all
from ssr_tracking_ros.cli.parameters import choose_tracker
from ssr_tracking_ros.evaluation.runs import Results
from ssr_tracking_ros.evaluation.sequences import Sequence
from ssr_tracking_ros.media.scene import Scene
from ssr_tracking_ros.media.sources import open_source

ROOT = Path(__file__).resolve().parents[1]
BOX = (310, 180, 64, 90)
FRAMES = 12


@pytest.fixture(scope="module")
def released():
    folder = ROOT.parent / "shared" / "released"
    if not folder.is_dir():
        pytest.skip("needs the released files in ../shared/released, which are not part of the repository")
    return folder


def test_parameter_files_keep_every_value(released):
    files = sorted(released.glob("parameters/*.yaml"))
    assert len(files) == 10
    for file in files:
        stored = yaml.safe_load(file.read_text())["/**"]["ros__parameters"]
        engine = {name.removeprefix("engine."): value for name, value in stored.items() if name.startswith("engine.")}
        identity = choose_tracker(str(file)).identity()
        assert identity["tracker"] == stored["tracker"] and engine.items() <= identity["settings"].items()


def test_the_table_has_todays_columns_and_serves_as_labels(released, tmp_path):
    stored, today = (released / "run.csv").read_text(), run("track", "scene", "--duration", 0.1).stdout
    for old, new in zip(rows_of(stored), rows_of(today), strict=True):
        assert old.keys() <= new.keys() and all(old[key] == new[key] for key in ("frame", "stamp", "id", "status"))
    assert boxes_of(today) == pytest.approx(boxes_of(stored), abs=2)
    assert run("eval", "scene", "--labels", released / "run.csv", "-o", tmp_path).returncode == 0
    (score,) = rows_of((tmp_path / "scores.csv").read_text())
    assert score["frames"] == "3" and float(score["auc"]) > 0.85


def test_the_messages_keep_their_fields(released):
    def fields(file):
        return [words for line in file.read_text().splitlines() if (words := line.partition("#")[0].split())]

    for name in ("Box.msg", "Track.msg", "TrackArray.msg"):
        assert fields(ROOT / "msg" / name) == fields(released / "msg" / name)


def test_the_bag_is_read_by_the_built_messages_and_as_a_source(released, caplog):
    kinds = {"ssr_tracking_ros/msg/TrackArray": msg.TrackArray, "sensor_msgs/msg/Image": Image}
    with (released / "run.mcap").open("rb") as file:
        records = make_reader(file).iter_messages()
        messages = [deserialize_message(record.data, kinds[schema.name]) for schema, _, record in records]
    tracks = [message.tracks[0] for message in messages if isinstance(message, msg.TrackArray)]
    boxes = [[track.box.x, track.box.y, track.box.width, track.box.height] for track in tracks]
    assert len(messages) == 9 and np.array(boxes) == pytest.approx(
        boxes_of((released / "run.csv").read_text()), abs=1e-3
    )
    frames = list(open_source(released / "run.mcap", "/ssr_tracker/debug/image").frames())
    assert [frame.image.shape for frame in frames] == [(360, 640, 3)] * 3 and not caplog.text


def test_stored_results_still_load_and_outlive_a_new_run(released, tmp_path):
    folder = shutil.copytree(released / "eval-results", tmp_path / "eval-results", copy_function=shutil.copyfile)
    for path in (folder, *folder.rglob("*/")):
        path.chmod(0o755)
    before = {path: path.read_bytes() for path in folder.glob("runs/*/*")}
    (settings,) = folder.glob("runs/*/tracker.json")
    (stored,) = rows_of((folder / "scores.csv").read_text())
    assert run("eval", "scene", "-o", folder).returncode == 0
    assert {path: path.read_bytes() for path in before} == before
    assert stored.keys() <= rows_of((folder / "scores.csv").read_text())[0].keys()
    scene = Sequence.of("scene", Scene(), Scene().labels())
    as_released = SimpleNamespace(identity=lambda: json.loads(settings.read_text()))
    assert f"{Results(folder).load(as_released, scene).score(scene).auc:.4f}" == stored["auc"]


@pytest.fixture(scope="module")
def examples(tmp_path_factory):
    """The files that the examples name. The robot starts in the examples' box."""
    folder, scene = tmp_path_factory.mktemp("examples"), Scene()
    shift = np.float32([[1, 0, 208], [0, 1, -8]])
    images = [cv2.warpAffine(scene.image(number), shift, (640, 360)) for number in range(FRAMES)]
    boxes = np.add(BOX, [(*np.subtract(scene.box(number), scene.box(0))[:2], 0, 0) for number in range(FRAMES)])
    shutil.move(write_bag(folder / "bag", images) / "bag.mcap", folder / "drive.mcap")
    write_bag(folder / "drive.bag", images, "ros1")
    for name in ("drive.mp4", "walk.mp4"):
        write_video(folder / name, images, "mp4v")
    (folder / "drive.csv").write_text("frame,x,y,width,height\n0,310,180,64,90\n6,321,181,64,90\n9,nan,nan,nan,nan\n")
    shutil.copy(ROOT / "config/ssr-eco-hc.yaml", folder / "mine.yaml")
    for sequence, labels in (("OTB100/Walk", "groundtruth_rect.txt"), ("LaSOT/robot/robot-1", "groundtruth.txt")):
        write_folder(folder / sequence / "img", images, "{:04}.jpg")
        write_labels(folder / sequence / labels, np.add(boxes, (1, 1, 0, 0)))
    for flags in ("full_occlusion.txt", "out_of_view.txt"):
        (folder / "LaSOT/robot/robot-1" / flags).write_text(",".join("0" * FRAMES))
    (folder / "testing_set.txt").write_text("robot-1\n")
    return folder


@pytest.fixture
def here(examples, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(examples, tmp_path, dirs_exist_ok=True))
    return tmp_path


def test_the_python_examples(here):
    video = cv2.VideoCapture("drive.mp4")
    tracker = create_tracker()
    tracker.initialize(video.read()[1], (310, 180, 64, 90))
    seen = []
    while (image := video.read()[1]) is not None:
        result = tracker.update(image)
        if result.status is Status.TRACKING:
            seen.append((result.box.centre, result.confidence))
    assert len(seen) == FRAMES - 1 and seen[-1][0] == pytest.approx((362, 225), abs=4) and seen[-1][1] >= 0.5

    first, second = (frame.image for frame in open_source("drive.mp4").frames(duration=0.06))
    trackers = [tracker, create_tracker("ssr-dcf", search_tiles=4)]
    for each in trackers:
        each.initialize(first, BOX, timestamp=0.0)
    for each, result in zip(trackers, update_all(trackers, second, 1 / 30), strict=True):
        assert len(result.box) == 4 and len(result.velocity) == 2 and result.mdp_state.name.isupper()
        assert result.responses.target.values.ndim == 2 and len(result.responses.target.region) == 4
        assert len(each.policy.classify(each.policy.samples)) == len(each.policy.labels)
        assert each.correct(second, BOX, timestamp=1 / 30).box == pytest.approx(BOX)


@pytest.mark.parametrize(
    "line",
    [
        "track drive.mcap --box 310,180,64,90 -o before.png -o before.csv",
        "track drive.mcap --box 310,180,64,90 -t mine.yaml -o after.png -o after.mp4",
        "track scene -o run.png",
        "eval OTB100 -t ssr-eco-hc -t mine.yaml -t opencv:csrt",
        "eval drive.mcap --labels drive.csv -t ssr-eco-hc -t mine.yaml",
        "eval scene -t ssr-eco-hc -t eco-hc",
        "demo walk.mp4 --box 310,180,64,90",
    ],
)
def test_the_command_lines(here, line):
    """`demo` on the scene, `select` and `trax` run in their own tests."""
    if not hasattr(cv2, "TrackerCSRT_create"):  # it needs opencv-contrib-python, as the example says
        line = line.replace("opencv:csrt", "opencv:mil")
    outcome = subprocess.run([*COMMAND, *shlex.split(line)], capture_output=True, text=True, timeout=600)
    assert outcome.returncode == 0, outcome.stderr
    defaults = {"eval": ["eval-results/report.html"], "demo": ["demo-output/demo.mp4", "demo-output/demo.txt"]}
    for name in re.findall(r"-o (\S+)", line) or defaults[line.split()[0]]:
        assert (here / name).stat().st_size > 100


def test_the_cluster_example(here):
    distributed = pytest.importorskip("distributed", reason="needs Dask, from the [dev] extra")
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "local_directory": str(here)}
    with distributed.LocalCluster(n_workers=1, threads_per_worker=1, **options) as cluster:
        assert run("eval", "LaSOT", "--only", "testing_set.txt", "--cluster", cluster.scheduler_address).returncode == 0
    assert float(rows_of((here / "eval-results/scores.csv").read_text())[0]["auc"]) > 0.7


def test_the_play_example_loops_until_ctrl_c(here):
    command = [*COMMAND, *shlex.split("play drive.bag --to /camera/image_raw --clock --rate 0.5 --loop")]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as player:
        for line in player.stderr:  # the progress bar
            if (count := re.match(r"(\d+)frame", line)) and int(count[1]) > FRAMES:
                break
        player.send_signal(signal.SIGINT)
        assert int(re.fullmatch(r"published (\d+) frames\n", player.communicate(timeout=60)[0])[1]) > FRAMES
