import base64
import json
import os
import re
import shutil
import subprocess
import sys
from types import ModuleType
from xml.etree import ElementTree

import cv2
import numpy as np
import pytest
from recordings import (
    BOX,
    boxes_of,
    clip,
    rows_of,
    run,
    run_with_room,
    spoil,
    write_bag,
    write_folder,
    write_labels,
    write_own_set,
    write_video,
)

from ssr_tracking_ros import Box, Status
from ssr_tracking_ros.engine.silhouette import Silhouette
from ssr_tracking_ros.evaluation.contenders import Preset
from ssr_tracking_ros.evaluation.datasets import find_sequences
from ssr_tracking_ros.evaluation.failures import FOUND_COLOUR, TRUE_COLOUR
from ssr_tracking_ros.evaluation.masks import pack_mask
from ssr_tracking_ros.evaluation.runs import Results, Run
from ssr_tracking_ros.evaluation.scores import score
from ssr_tracking_ros.evaluation.sequences import package_digest

NAMES = ("hall", "yard")


@pytest.fixture(autouse=True)
def data(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return write_own_set(tmp_path / "set", NAMES)


def evaluate(*arguments, data="set"):
    return run("eval", data, "-t", "eco-hc", "--jobs", 1, *arguments)


def scores(folder):
    return rows_of((folder / "scores.csv").read_text())


def stored_boxes(folder):
    return {path.name: boxes_of(path.read_text()).tolist() for path in folder.glob("runs/*/*.csv")}


def test_presets_files_and_opencv_side_by_side(tmp_path, data):
    (tmp_path / "mine.yaml").write_text("tracker: eco-hc\nengine.search_factor: 3.0\n")
    (data / "yard/attributes.txt").write_text("OCC\n")
    outcome = evaluate("-t", "mine.yaml", "-t", "opencv:mil")
    aucs = {(row["tracker"], row["sequence"]): float(row["auc"]) for row in scores(tmp_path / "eval-results")}
    assert len(aucs) == 6 and min(aucs.values()) > 0.4
    assert aucs["opencv:mil", "hall"] == aucs["opencv:mil", "yard"]  # the same footage, and MIL is seeded
    assert re.search(r"^mine\.yaml +0\.\d{3} ", outcome.stdout, re.MULTILINE) and "occlusion (1)" in outcome.stdout


def test_a_bag_with_sparse_labels_scores_the_boxes_that_track_gives(tmp_path):
    (images, truth), frames = clip(), [0, 4, 9]
    bag = write_bag(tmp_path / "bag", images)
    labelled = "".join(f"{frame};{';'.join(map(str, truth[frame]))}\n" for frame in frames)
    (tmp_path / "labels.csv").write_text("frame;x;y;w;h\n" + labelled)
    assert evaluate("--labels", "labels.csv", data=bag).returncode == 0
    found = boxes_of(run("track", bag, "-t", "eco-hc", "--box", BOX).stdout)[frames]
    (row,) = scores(tmp_path / "eval-results")
    assert float(row["auc"]) == pytest.approx(score(found, np.ones(3, bool), truth[frames]).auc, abs=1e-4)


def test_finished_runs_are_reused_until_something_that_decides_them_changes(tmp_path, data):
    folder, settings = tmp_path / "eval-results", tmp_path / "mine.yaml"
    settings.write_text("tracker: eco-hc\n")
    evaluate("--only", "hall")
    assert "reusing 1 of 2" in evaluate().stderr
    whole = scores(folder)
    damaged = next(folder.glob("runs/*/yard*.csv"))
    damaged.write_text(damaged.read_text()[:200])
    assert "reusing 1 of 2" in evaluate().stderr and scores(folder) == whole
    assert "reusing 2 of 2" in run("eval", data, "-t", settings).stderr
    settings.write_text("tracker: eco-hc\nengine.search_factor: 3.0\n")
    assert "reusing" not in run("eval", data, "-t", settings, "--jobs", 1).stderr
    write_labels(data / "hall/groundtruth.txt", clip()[1] + 1)
    assert "reusing 1 of 2" in evaluate().stderr


@pytest.mark.parametrize("kind", ["folder", "bag"])
def test_frames_that_change_but_keep_their_sizes_and_dates_are_run_again(tmp_path, kind):
    def record(name, images):
        path = (
            write_folder(tmp_path / name, images, "{}.bmp") if kind == "folder" else write_bag(tmp_path / name, images)
        )
        for file in path.iterdir():
            os.utime(file, (0, 0))
        return sorted((file.name, file.stat().st_size) for file in path.iterdir())

    (images, boxes), arguments = clip(), ("--labels", "labels.txt")
    write_labels(tmp_path / "labels.txt", boxes)
    sizes = record("walk", images)
    evaluate(*arguments, data="walk")
    shutil.move("walk", write_folder(tmp_path / "elsewhere", []))
    assert "reusing 1 of 1" in evaluate(*arguments, data="elsewhere/walk").stderr
    assert record("walk", [*images[:6], *images[5::-1]]) == sizes
    assert "reusing" not in evaluate(*arguments, data="walk").stderr
    assert len(list(tmp_path.glob("eval-results/runs/*/*.csv"))) == 2


@pytest.mark.parametrize("in_folder", [False, True])
def test_other_weights_under_the_same_name_are_another_tracker(tmp_path, in_folder):
    weights = tmp_path / "model.safetensors"
    preset = Preset("mine", "ssr-eco", {"weights": str(tmp_path if in_folder else weights)})
    weights.write_bytes(b"one")
    before = preset.identity()
    weights.write_bytes(b"two")
    assert preset.identity() != before


def test_a_packages_data_identifies_it_and_its_compiled_files_do_not(tmp_path):
    def digest(name, text):
        (tmp_path / name).write_text(text)
        package = ModuleType("engine")
        package.__path__ = [str(tmp_path)]
        return package_digest(package)

    assert digest("weights.json", "1") != digest("weights.json", "2") == digest("kernel.so", "built")


def test_a_damaged_video_is_scored_on_the_frames_that_are_left(tmp_path, caplog):
    images, boxes = clip(60)
    write_labels(tmp_path / "labels.txt", boxes)
    video = write_video(tmp_path / "walk.avi", images, "MJPG")
    evaluate("--labels", "labels.txt", "-o", "whole", data=video)
    spoil(video, 0.3, 0.4)
    for _ in ("run", "reused"):
        caplog.clear()
        assert evaluate("--labels", "labels.txt", "-o", "damaged", data=video).returncode == 0
        assert "damaged frames, which are not scored" in caplog.text
    whole, damaged = (float(scores(tmp_path / name)[0]["auc"]) for name in ("whole", "damaged"))
    assert damaged == pytest.approx(whole, abs=0.04) and whole > 0.7


def test_a_full_disk_leaves_the_last_report_and_scores(tmp_path):
    evaluate("--only", "hall")
    before = {path: path.read_bytes() for path in (tmp_path / "eval-results").glob("*.*")}
    outcome = run_with_room(10_000, "eval", "set", "-t", "eco-hc", "--jobs", 1)
    assert outcome.returncode == 1 and "error: cannot write eval-results/scores.csv" in outcome.stderr
    assert {path: path.read_bytes() for path in (tmp_path / "eval-results").glob("*.*")} == before


def test_parallel_runs_and_a_dask_cluster_give_the_same_boxes(tmp_path):
    distributed = pytest.importorskip("distributed", reason="needs Dask, from the [dev] extra")
    evaluate("-o", "serial")
    evaluate("-o", "parallel", "--jobs", 2)
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "local_directory": str(tmp_path)}
    with distributed.LocalCluster(n_workers=1, threads_per_worker=2, **options) as cluster:
        assert evaluate("-o", "cluster", "--cluster", cluster.scheduler_address).returncode == 0
        assert cluster.scheduler.n_tasks >= 2
    serial, parallel, remote = (stored_boxes(tmp_path / name) for name in ("serial", "parallel", "cluster"))
    assert len(serial) == 2 and serial == parallel == remote


def test_one_bad_sequence_does_not_lose_the_others(tmp_path, data):
    images, boxes = clip()
    (write_folder(data / "broken", images) / "5.png").write_bytes(b"")
    write_labels(data / "broken/groundtruth.txt", boxes)
    outcome = evaluate()
    assert outcome.returncode == 1 and "eco-hc on broken: frame 4" in outcome.stderr
    assert tuple(row["sequence"] for row in scores(tmp_path / "eval-results")) == NAMES
    assert "eco-hc on broken" in (tmp_path / "eval-results/report.html").read_text()


def test_names_stay_text(tmp_path, data):
    sequence, tracker = "=1+1<img src=x onerror=alert(1)>", "_<b>$\\bad{$.yaml"
    (data / "hall").rename(data / sequence)
    (tmp_path / tracker).write_text("tracker: eco-hc\n")
    assert evaluate("-t", tracker).returncode == 0
    assert scores(tmp_path / "eval-results")[0]["sequence"] == "'" + sequence
    page = (tmp_path / "eval-results/report.html").read_text()
    assert "<img src=x" not in page and "<b>" not in page and "=1+1&lt;img src=x" in page
    plots = re.findall(r'src="data:image/svg\+xml;base64,([^"]+)"', page)
    assert [ElementTree.fromstring(base64.b64decode(plot)).tag[-3:] for plot in plots] == ["svg", "svg"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["set", "-o", "set"], "holds other files"),
        (["set", "-t", "eco_hc"], "did you mean 'eco-hc'"),
        (["set", "-t", "opencv:crst"], "did you mean 'opencv:csrt'"),
        (["set", "--set", "lerning_rate=1"], "did you mean 'engine.learning_rate'"),
        (["set", "-t", "opencv:mil", "--set", "search_factor=3"], "--set changes presets"),
        (["set/hall/video.mkv"], "--labels"),
        (["set", "-o", "future"], "later version"),
    ],
)
def test_a_refusal_names_its_cause(tmp_path, arguments, cause):
    (tmp_path / "future").mkdir()
    (tmp_path / "future/ssr-tracking-results.json").write_text('{"format": 2}')
    outcome = run("eval", *arguments)
    assert outcome.returncode == 1 and cause in outcome.stderr


def judged(shared, *arguments):
    output = subprocess.check_output([sys.executable, shared / "judge.py", *arguments], text=True)
    return json.loads(output.splitlines()[-1])


@pytest.mark.parametrize(
    ("command", "suite", "chosen", "figures"),
    [
        ("short", "otb", "Football1,Skiing", ("auc", "precision", "held", "wrong_lock")),
        ("short", "absent", "tld-pedestrian2", ("f_score", "false_lock", "wrong_lock")),
        ("masks", "masks", "libby", ("mask_iou", "box_iou")),
    ],
)
def test_the_figures_agree_with_the_independent_judge(shared, tmp_path, command, suite, chosen, figures):
    expected = judged(shared, command, "eco-hc", "--suite", suite, "--only", chosen)
    evaluate("--only", chosen, data=shared / "data/sequences" / suite)
    for figure in figures:
        ours = np.mean([float(row[figure]) for row in scores(tmp_path / "eval-results")])
        assert ours == pytest.approx(expected[figure], abs=0.002)


def report(folder):
    return (folder / "eval-results/report.html").read_text()


def test_set_changes_every_preset_and_the_report_shows_what_differs(tmp_path):
    (tmp_path / "same.yaml").write_text("tracker: eco-hc\n")
    (tmp_path / "slow.yaml").write_text("tracker: eco-hc\nengine.learning_rate: 0.001\n")
    outcome = evaluate("-t", "same.yaml", "-t", "slow.yaml", "--set", "search_factor=3", "--only", "hall")
    stored = [json.loads(path.read_text()) for path in tmp_path.glob("eval-results/runs/*/tracker.json")]
    assert [tracker["settings"]["search_factor"] for tracker in stored] == [3, 3]
    for text in (outcome.stdout, report(tmp_path)):
        assert re.findall(r"\S+ and \S+(?= are the same)", text.replace("<p>", " ")) == ["eco-hc and same.yaml"]
    assert all(text in report(tmp_path) for text in ("learning_rate", "0.001 *", "3.0 *"))
    assert "label_width" not in report(tmp_path)


def test_the_report_shows_the_frame_of_a_failure(tmp_path, data):
    boxes = clip()[1].copy()
    boxes[6:] = 180, 100, 30, 30
    write_labels(data / "yard/groundtruth.txt", boxes)
    evaluate()
    assert [row["wrong_lock"] for row in scores(tmp_path / "eval-results")] == ["0.0000", f"{6 / 11:.4f}"]
    (picture,) = re.findall(r'base64,([^"]+)">\n<figcaption><b>yard</b>: wrong lock,\nframes 6–11', report(tmp_path))
    image = cv2.imdecode(np.frombuffer(base64.b64decode(picture), np.uint8), cv2.IMREAD_COLOR)
    for colour, across in ((TRUE_COLOUR, 195), (FOUND_COLOUR, 110)):
        columns = np.nonzero(np.abs(image - np.array(colour)).sum(2) < 60)[1]
        assert np.median(columns) * 240 / image.shape[1] == pytest.approx(across, abs=25)


def test_several_targets_are_tracked_together_from_their_own_first_frames(tmp_path):
    images, boxes = clip()
    rows = [[n + 1, 1, *box, 1, 1, 1] for n, box in enumerate(boxes)]
    rows += [[n + 1, 2, *np.add(box, (240, 0, 0, 0)), 1, 1, 1] for n, box in enumerate(boxes) if 3 <= n < 10]
    write_labels(tmp_path / "gt.txt", rows)
    video = write_video(tmp_path / "pair.mkv", [np.hstack([image, image]) for image in images])
    outcome = evaluate("--labels", "gt.txt", "-t", "opencv:mil", data=video)
    ours = [row for row in scores(tmp_path / "eval-results") if row["tracker"] == "eco-hc"]
    assert [(row["sequence"], row["frames"], row["idf1"], row["switches"]) for row in ours] == [
        ("pair/1", "12", "1.0000", "0"),
        ("pair/2", "7", "1.0000", "0"),
    ]
    assert "IDF1" in outcome.stdout and "reusing 1 of 1" in evaluate("--labels", "gt.txt", data=video).stderr
    write_labels(tmp_path / "gt.txt", [*rows[:12], *rows[13:]])  # one starts later, which may change the other
    evaluate("--labels", "gt.txt", data=video)
    assert len(list(tmp_path.glob("eval-results/runs/eco-hc*/pair_1*.csv"))) == 2


def test_a_trackers_masks_are_stored_and_scored(tmp_path, data):
    true = np.zeros((160, 240), np.uint8)
    true[40:80, 80:120] = 255
    write_folder(data / "hall/masks", [true] * 12)
    (sequence,), results, preset = find_sequences(data, ["hall"]), Results(tmp_path / "out"), Preset("a", "eco-hc", {})
    half = Silhouette(np.full((40, 20), 8, np.float32), Box(80, 40, 20, 40), true.shape).mask()
    rows = [(Box(80, 40, 40, 10), Status.TRACKING, 0.0, pack_mask(mask)) for mask in [half] * 11 + [None]]
    results.save(preset, sequence, Run.of(rows))
    assert results.load(preset, sequence).score(sequence).mask_iou == pytest.approx((10 * 0.5 + 0.25) / 11)
