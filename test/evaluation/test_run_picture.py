from types import SimpleNamespace

import numpy as np
from matplotlib.figure import Figure

from ssr_tracking_ros import Box, MdpState, Result, Status
from ssr_tracking_ros.evaluation.history import THUMBNAILS, History
from ssr_tracking_ros.evaluation.run_picture import draw_policy
from ssr_tracking_ros.media.frames import Frame


def test_thumbnails_stay_few_and_keep_the_changes_that_matter():
    history, image = History(), np.zeros((40, 60), np.uint8)
    for number in range(1000):
        status = Status.LOST if 700 <= number < 750 else Status.TRACKING
        state = MdpState.CONTEXT if number == 400 else MdpState(number % 2 * (status == Status.TRACKING))
        history.add(Frame(number, number * 10**8, image), {"a": Result(Box(-9, 5, 8, 8), status, state, 0.5, None)})
    numbers = [change.number for change in history.targets["a"].changes]
    assert len(numbers) == THUMBNAILS and {0, 400, 700, 750} <= set(numbers) and numbers == sorted(numbers)


def test_the_policys_regions_lie_under_its_samples():
    def classify(features):
        return np.where(features[:, 0] > 0.5, 1, np.where(features[:, 2] > 0.5, -1, 0))

    samples = np.array([[0.9, 10, 0], [0.1, 10, 0], [0.1, 90, 1]])
    policy = SimpleNamespace(
        feature_names=("peak", "APCE", "third"), samples=samples, labels=classify(samples), classify=classify
    )
    axes = Figure().add_subplot()
    draw_policy(axes, policy)
    regions = axes.images[0].get_array()
    assert (regions[0, -1], regions[0, 0], regions[-1, 0]) == (1, 0, -1)
    assert "third" in axes.get_xlabel()
