"""The fitting of the evidence model, on data with a known answer."""

import numpy as np
import pytest
from events import EVENTS, altered
from footage import clips, read_tracks
from recording import record
from recordings import clip, write_labels, write_video
from regression import Choices, fit

from ssr_tracking_ros.engine.track.evidence import CONTEXT, Additive, appearance_cues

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


@pytest.mark.parametrize("event", EVENTS)
def test_an_event_keeps_the_labels_on_the_target(tmp_path, event):
    images, boxes = clip(60)
    folder = tmp_path / "suite/robot"
    folder.mkdir(parents=True)
    write_video(folder / "video.mp4", images)
    write_labels(folder / "groundtruth.txt", boxes)
    (track,) = read_tracks([folder.parent], tmp_path)
    run = record("ssr-eco-hc", altered(clips(track, 1, 0)[0], event, 255 - images[0][::-1]))
    assert run.appearance.shape[1:] == (len(appearance_cues(False)),) and run.context.shape[1:] == (len(CONTEXT),)
    evidence = run.context[:, CONTEXT.index("appearance")]
    assert np.median(evidence[run.labels == 1]) > 2 > np.median(evidence[run.labels == 0])
