"""The fitting of the evidence model, on data with a known answer."""

import numpy as np
import pytest
from edges import EdgeTable
from events import EVENTS, altered
from fit_evidence import ContestTable
from footage import clips, read_tracks
from recording import Recording, record
from recordings import clip, write_labels, write_video
from regression import Choices, fit

from ssr_tracking_ros.engine.kernels.foreground import perceptron
from ssr_tracking_ros.engine.track.evidence import CONTEXT, COURSE, Additive, appearance_cues

NAMES = "peak", "distance", "noise"


def test_the_fit_recovers_the_log_odds_that_made_the_labels():
    random = np.random.default_rng(0)
    cues = random.uniform(0, 1, (10_000, 3, 3))
    odds = 4 * cues[..., 0] - 6 * np.maximum(cues[..., 1] - 0.5, 0) - 2
    winners = (np.column_stack([odds, np.zeros(len(odds))]) + random.gumbel(size=(len(odds), 4))).argmax(1)
    labels, groups = (winners[:, None] == np.arange(3)).ravel(), np.arange(len(odds)).repeat(3)
    model = fit(Choices(cues.reshape(-1, 3), groups, 1.0 * labels, np.ones(len(groups)), 0.0 * labels), NAMES, NAMES)
    evidence = Additive(NAMES, **model)
    assert np.abs(evidence(cues) - odds).mean() < 0.15
    assert sum(evidence.parts(cues[0, 0]).values()) == pytest.approx(evidence(cues[0, 0]))
    assert np.ptp(model["curves"]["noise"][1]) < 0.2


def test_the_outline_is_fitted_in_the_form_that_the_tracker_reads():
    cues = np.random.default_rng(0).normal((0, 5, 0), (1, 0.1, 1), (8, 100, 4, 3)).astype(np.float32)
    offsets = 0.1 * np.abs(cues[..., 0]) - (cues[..., 1] - 5)
    table = EdgeTable([(str(run), Recording(None, list(zip(cues[run], offsets[run])), [])) for run in range(8)])
    found = perceptron(cues[0].reshape(-1, 3), table.fit(np.arange(800) >= 100).astype(np.float32))
    assert np.abs(found - offsets[0].ravel()).mean() < 0.2 * offsets.std()


def test_a_course_is_fitted_to_win_by_its_looks_against_the_track_s():
    random = np.random.default_rng(0)
    cues = random.uniform(-3, 3, (8, 500, 2))
    won = cues[..., 0] - cues[..., 1] > random.logistic(size=(8, 500))
    table = ContestTable([(str(run), Recording(None, [], list(zip(cues[run], won[run])))) for run in range(8)])
    assert Additive(COURSE, **table.fit(table.folds >= 0)).of((1, -1)) == pytest.approx(2, abs=0.4)
    assert table.held_out_loss() < 0.8 * table.held_out_loss(["track looks"])


@pytest.mark.parametrize("event", EVENTS)
def test_an_event_keeps_the_labels_on_the_target(tmp_path, event):
    images, boxes = clip(60)
    folder = tmp_path / "suite/robot"
    folder.mkdir(parents=True)
    write_video(folder / "video.mp4", images)
    write_labels(folder / "groundtruth.txt", boxes)
    (track,) = read_tracks([folder.parent], tmp_path)
    recording = record("ssr-eco-hc", altered(clips(track, 1, 0)[0], event, 255 - images[0][::-1]))
    run = recording.candidates
    assert np.median(np.abs([offsets for _, offsets in recording.edges])) < 0.1
    assert run.appearance.shape[1:] == (len(appearance_cues(False)),) and run.context.shape[1:] == (len(CONTEXT),)
    evidence = run.context[:, CONTEXT.index("appearance")]
    assert np.median(evidence[run.labels == 1]) > 2
    assert np.median(evidence[run.labels == 0]) < (np.median(evidence[run.labels == 1]) if event == "fade" else 2)
