import base64
import json
import os
import re
import shutil
import subprocess
import sys
from types import ModuleType
from xml.etree import ElementTree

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

from ssr_tracking_ros.evaluation.contenders import Preset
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


def test_other_weights_under_the_same_name_are_another_tracker(tmp_path):
    weights = tmp_path / "model.safetensors"
    preset = Preset("mine", "ssr-eco", {"weights": str(weights)})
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
        (["set/hall/video.mkv"], "--labels"),
        (["set", "-o", "future"], "later version"),
    ],
)
def test_a_refusal_names_its_cause(tmp_path, arguments, cause):
    (tmp_path / "future").mkdir()
    (tmp_path / "future/ssr-tracking-results.json").write_text('{"format": 2}')
    outcome = run("eval", *arguments)
    assert outcome.returncode == 1 and cause in outcome.stderr


def test_auc_and_precision_agree_with_the_independent_judge(shared, tmp_path):
    chosen = "Football1,Skiing"
    command = [sys.executable, shared / "judge.py", "short", "eco-hc", "--only", chosen]
    judged = json.loads(subprocess.check_output(command, text=True).splitlines()[-1])
    evaluate("--only", chosen, data=shared / "data/sequences/otb")
    for figure in ("auc", "precision"):
        ours = np.mean([float(row[figure]) for row in scores(tmp_path / "eval-results")])
        assert ours == pytest.approx(judged[figure], abs=0.002)
