"""`track --keyframes`, and the labels that it writes."""

import json

import cv2
import motmetrics
import numpy as np
import pytest
from pycocotools.coco import COCO
from recordings import BOX, boxes_of, clip, rows_of, run, run_with_room, write_folder, write_video

from ssr_tracking_ros import Box, MdpState, Result, Status, load_preset
from ssr_tracking_ros.engine.geometry import overlap
from ssr_tracking_ros.engine.silhouette import Silhouette
from ssr_tracking_ros.evaluation.labelling.both_ways import both_ways
from ssr_tracking_ros.evaluation.labelling.forward import Step
from ssr_tracking_ros.evaluation.labelling.keyframes import Keyframe, read_keyframes
from ssr_tracking_ros.media.annotations import coco_file
from ssr_tracking_ros.media.frames import Frame
from ssr_tracking_ros.media.scene import Scene
from ssr_tracking_ros.media.sources import open_source

IMAGES, TRUTH = clip()
GONE = [np.nan] * 4


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_video(tmp_path / "clip.mkv", IMAGES)


def keyframes(*rows):
    with open("keys.csv", "w") as file:
        file.write("frame,id,x,y,width,height\n")
        file.writelines(f"{frame},{name},{','.join(map(str, box))}\n" for frame, name, box in rows)
    return "--keyframes", "keys.csv"


def frames_of(table, name):
    return [int(row["frame"]) for row in rows_of(table) if row["id"] == name]


@pytest.mark.parametrize("way", [(), ("--forward-only",)])
def test_keyframes_start_correct_and_end_targets(tmp_path, way):
    moved, other = TRUTH[5] + (3, 2, 0, 0), (25, 90, 40, 40)
    given = [
        (2, "a", TRUTH[2]),
        (5, "a", moved),
        (7, "a", GONE),
        (10, "a", TRUTH[10]),
        (4, "b", other),
        (8, "b", other),
    ]
    outputs = (f"--output=run.{suffix}" for suffix in ("csv", "mkv", "png", "mcap"))
    assert run("track", "clip.mkv", *keyframes(*given), *way, *outputs).returncode == 0
    table = (tmp_path / "run.csv").read_text()
    assert (frames_of(table, "a"), frames_of(table, "b")) == ([2, 3, 4, 5, 6, 10, 11], list(range(4, 12)))
    found = {(int(row["frame"]), row["id"]): box for row, box in zip(rows_of(table), boxes_of(table))}
    assert all(found[frame, name] == pytest.approx(box, abs=1e-3) for frame, name, box in given if box is not GONE)
    assert all(overlap(box, TRUTH[frame]) > 0.7 for (frame, name), box in found.items() if name == "a")
    for frame, image in zip(open_source("run.mkv").frames(), IMAGES, strict=True):  # its own image, not the spool's
        np.testing.assert_array_equal(frame.image[-8:], image[-8:])


def test_the_backward_pass_repairs_what_the_forward_pass_loses():
    """After a cut at frame 6, the target is elsewhere and looks different."""
    images = [np.hstack([image, image[::-1]]) for image in IMAGES[:6]]
    images += [np.hstack([np.full_like(image, 90), 255 - image]) for image in IMAGES[6:]]
    truth = TRUTH + np.outer(np.arange(12) >= 6, (240, 0, 0, 0))
    arguments = ("track", write_video("cut.mkv", images), *keyframes((0, 1, truth[0]), (11, 1, truth[11])))
    forward, both = run(*arguments, "--forward-only"), run(*arguments)
    assert overlap(boxes_of(forward.stdout), truth)[6:11].max() < 0.3
    assert "look at:\n  target 1, frames 6-10, from 0.2 s" in forward.stderr
    assert overlap(boxes_of(both.stdout), truth).min() > 0.7 and "look at" not in both.stderr
    assert all(float(row["velocity_x"]) > 0 for row in rows_of(both.stdout)[7:10])  # it moves to the right


def test_keyframes_on_two_different_objects_are_at_odds():
    video = write_video("pair.mkv", [np.hstack([image, image]) for image in IMAGES])
    outcome = run("track", video, *keyframes((0, 1, TRUTH[0]), (11, 1, TRUTH[11] + (240, 0, 0, 0))))
    assert "frames 1-10, from 0.0 s: 10 at odds" in outcome.stderr
    assert np.count_nonzero(np.diff(boxes_of(outcome.stdout)[:, 0] > 240)) == 1


def test_masks_from_different_passes_share_no_pixel():
    def masked(box):
        silhouette = Silhouette(np.full((8, 8), box.x, np.float32), box, IMAGES[0].shape[:2])
        return Result(box, Status.TRACKING, MdpState.TARGET, 1.0, None, silhouette=silhouette)

    first, second = Box(*TRUTH[0]), Box(*TRUTH[0]).moved((10, 0))
    frames = [Frame(number, number * 10**8, IMAGES[0]) for number in range(3)]
    steps = [Step(frame, {"a": masked(first), "b": masked(second)}) for frame in frames]
    given = {"a": {0: Keyframe(first), 2: Keyframe(first)}, "b": {0: Keyframe(second)}}
    results = list(both_ways(steps, iter(frames), given, load_preset(), lambda: None))[1].results
    assert results["a"].mask.any() and results["b"].mask.any()
    assert not (results["a"].mask & results["b"].mask).any()


def test_a_table_from_track_cut_down_and_edited_is_a_keyframe_file(tmp_path, caplog):
    lines = run("track", "clip.mkv", "--box", f"-a={BOX}").stdout.splitlines()
    lost = [line.replace("TRACKING", "LOST") for line in lines]
    (tmp_path / "keys.csv").write_text("\n".join([*lines[:2], lost[5], *lost[9:11]]).replace(",", ";"))
    ((name, own),) = read_keyframes(tmp_path / "keys.csv").items()
    assert (name, list(own)) == ("-a", [0, 4])
    assert "line 3, are taken as true boxes" in caplog.text and "line 4, are left out" in caplog.text


def test_a_box_on_the_command_line_is_the_first_keyframe_and_a_window_cuts_the_rest(caplog):
    given = keyframes((1, 1, TRUTH[1]), (6, 1, TRUTH[6]), (11, 1, TRUTH[11]))
    table = run(
        "track", "clip.mkv", "-b", ",".join(map(str, TRUTH[3])), *given, "--start", 0.1, "--duration", 0.2
    ).stdout
    assert frames_of(table, "1") == list(range(3, 9)) and "1 keyframes are left out" in caplog.text


def test_damage_between_keyframes_is_reported_once_and_on_one_is_refused(tmp_path, caplog):
    (write_folder(tmp_path / "frames", IMAGES) / "4.png").write_bytes(b"")
    table = run("track", "frames", *keyframes((0, 1, TRUTH[0]), (6, 1, TRUTH[6]))).stdout
    assert frames_of(table, "1") == [0, 1, 2, *range(4, 12)] and caplog.text.count("skipped frame 3") == 1
    refused = run("track", "frames", *keyframes((0, 1, TRUTH[0]), (3, 1, TRUTH[3])))
    assert "line 3: frame 3 cannot be read" in refused.stderr


@pytest.mark.parametrize(
    ("text", "arguments", "cause"),
    [
        (BOX, [], "needs a header with a frame column"),
        (f"frame,x,y,w,h\n12,{BOX}", [], "line 2: there is no frame 12"),
        (f"frame,x,y,w,h\n0,{BOX}\n5,900,900,20,20", [], "line 3: the box (900, 900, 20, 20) lies outside"),
        (f"frame,x,y,w,h\n0,{BOX}", ["--box", BOX], "also given on the command line"),
        (f"frame,x,y,w,h\n0,{BOX}", ["--start", 0.2], "no keyframe has a box in or after frame 6"),
        (f"frame,id,x,y,w,h\n0,a,{BOX}\n5,{'b' * 65},{BOX}", [], "line 3: an id is at most 64"),
        ("frame,x,y,w,h\n0,.1,.1,.2,.2", [], "must be in pixels"),
        (f"frame,x,y,w,h\n0,{BOX}", ["-o", "keys.csv", "--force"], "would replace the keyframes"),
    ],
)
def test_a_refusal_names_its_cause_before_any_row(tmp_path, text, arguments, cause):
    (tmp_path / "keys.csv").write_text(text)
    refused = run("track", "clip.mkv", "--keyframes", "keys.csv", *arguments)
    assert (refused.returncode, refused.stdout, (tmp_path / "keys.csv").read_text()) == (1, "", text)
    assert cause in refused.stderr


def test_no_room_for_the_frames_between_keyframes_is_a_clear_error(tmp_path):
    given = keyframes(*((frame, 1, Scene().box(frame)) for frame in (0, 200)))
    outcome = run_with_room(100_000, "track", "scene", "-t", "eco-hc", *given, "-o", "run.csv")
    assert outcome.returncode == 1 and "TMPDIR" in outcome.stderr and not (tmp_path / "run.csv").exists()


def test_mot_and_coco_load_in_outside_libraries_and_mot_reads_back(tmp_path):
    blank = np.full_like(IMAGES[0], 20)
    write_folder(tmp_path / "frames", [*IMAGES[:8], blank, blank], "{:03}.png")
    outputs = ("-o", "run.csv", "-o", "run.txt", "-o", "run.json")
    outcome = run("track", "frames", "-b", f"robot={BOX}", "-b", "1=25,90,40,40", *outputs)
    assert "robot is 2" in outcome.stderr
    table = (tmp_path / "run.csv").read_text()
    seen = [row["status"] == "TRACKING" for row in rows_of(table)]
    boxes, keys = boxes_of(table)[seen], [(frame, track) for frame in range(1, 9) for track in (2, 1)]
    mot = motmetrics.io.loadtxt("run.txt", min_confidence=1)  # which moves boxes by a pixel
    assert mot.index.tolist() == keys and len(seen) == 20
    assert mot[["X", "Y", "Width", "Height"]].to_numpy() + np.array([1, 1, 0, 0]) == pytest.approx(boxes)
    coco = COCO("run.json")
    assert [(each["image_id"], each["track_id"]) for each in coco.anns.values()] == keys
    assert np.array([each["bbox"] for each in coco.anns.values()]) == pytest.approx(boxes)
    assert [image["file_name"] for image in coco.imgs.values()] == [f"{n:03}.png" for n in range(1, 11)]
    assert run("eval", "frames", "--labels", "run.txt", "--jobs", 1).returncode == 0
    assert [row["idf1"] for row in rows_of((tmp_path / "eval-results/scores.csv").read_text())] == ["1.0000"] * 2


@pytest.mark.parametrize("region", [Box(0, 0, 240, 160), Box(-20, 100, 90, 80), Box(200, 120, 60, 60)])
def test_coco_masks_decode_to_the_results_own(tmp_path, region):
    odds = cv2.GaussianBlur(np.random.default_rng(0).normal(1, 9, (32, 32)).astype(np.float32), (5, 5), 0)
    odds[:2, :2] = odds[-2:, -2:] = 50
    silhouette = Silhouette(odds, region, (160, 240))
    result = Result(region, Status.TRACKING, MdpState.TARGET, 0.9, None, silhouette=silhouette)
    with coco_file(tmp_path / "run.json", {'"a"': 1}, Scene()) as write:
        write(Frame(7, 0, IMAGES[0]), {'"a"': result})
    coco = COCO(tmp_path / "run.json")
    np.testing.assert_array_equal(coco.annToMask(coco.anns[1]), result.mask)
    assert coco.anns[1]["area"] == result.mask.sum() > 0
    assert json.loads((tmp_path / "run.json").read_text())["images"][0]["file_name"] == "frame_000007.png"
