import re
import subprocess

import pytest
from recordings import BOX, COMMAND, clip, run, run_with_room, write_video

from ssr_tracking_ros.media.sources import open_source


def demo(folder, *arguments):
    """The numbers on each line of the summary."""
    outcome = subprocess.run([*COMMAND, "demo", *arguments], cwd=folder, capture_output=True, text=True, timeout=600)
    assert outcome.returncode == 0, outcome.stderr
    return {line[:11].strip(): list(map(float, re.findall(r"\d[\d.]*", line))) for line in outcome.stdout.splitlines()}


def test_the_built_in_scene_shows_all_three_states(tmp_path):
    (tmp_path / "demo-output").mkdir()
    (tmp_path / "demo-output/demo.mp4").write_text("an earlier one")
    summary = demo(tmp_path)
    answered, published = summary["frames"]
    assert published == 270 and answered > 50  # a loaded machine drops some
    assert len(summary["MDP state"]) == 3 and min(summary["MDP state"]) > 0
    assert summary["overlap"][0] > 0.5
    assert open_source(tmp_path / "demo-output/demo-2.mp4").count > 50
    assert "MDP state" in (tmp_path / "demo-output/demo-2.txt").read_text()
    assert (tmp_path / "demo-output/demo.mp4").read_text() == "an earlier one"


def test_a_given_video_and_box(tmp_path):
    write_video(tmp_path / "-mine.mkv", clip(30)[0])
    summary = demo(tmp_path, "--box", BOX, "--tracker", "eco-hc", "--output", "out.avi", "--", "-mine.mkv")
    assert summary["frames"][1] == 30 and summary["status"][0] == summary["frames"][0] > 3
    assert next(open_source(tmp_path / "out.avi").frames()).image.shape[1] > 240  # the responses are beside it


def test_a_failed_demo_leaves_the_earlier_one(tmp_path):
    write_video(tmp_path / "mine.mkv", clip(30)[0])
    earlier = [tmp_path / "out.mkv", tmp_path / "out.txt"]
    for path in earlier:
        path.write_text("precious")
    outcome = run_with_room(10_000, "demo", "mine.mkv", "--box", BOX, "-o", "out.mkv", "--force", cwd=tmp_path)
    assert outcome.returncode == 1 and "error: cannot write out.mkv" in outcome.stderr
    assert [path.read_text() for path in earlier] == ["precious"] * 2 and not list(tmp_path.glob(".*"))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [(["--box", "900,0,9,9"], "outside"), (["absent.mp4"], "does not exist"), (["-o", "out.csv"], "must end in")],
)
def test_a_refusal_comes_before_anything_starts(tmp_path, monkeypatch, arguments, cause):
    monkeypatch.chdir(tmp_path)
    assert cause in run("demo", *arguments).stderr and not any(tmp_path.iterdir())
