"""The equations of the weighted multiple-instance paper, each against an independent calculation."""

import numpy as np
import pytest
from scipy import ndimage, special, stats

from ssr_tracking_ros.engine.features.superpixels import Superpixels
from ssr_tracking_ros.engine.frame import ImageView, checked_image
from ssr_tracking_ros.engine.geometry import Box
from ssr_tracking_ros.engine.wmil import instances
from ssr_tracking_ros.engine.wmil.appearance import Appearance
from ssr_tracking_ros.engine.wmil.bags import BagClassifier
from ssr_tracking_ros.engine.wmil.grid import Grid
from ssr_tracking_ros.engine.wmil.inputs import Input
from ssr_tracking_ros.engine.wmil.memory import Memory
from ssr_tracking_ros.engine.wmil.network import RIDGE, ResidualFilter
from ssr_tracking_ros.engine.wmil.objective import Bags, Objective


@pytest.fixture
def random():
    return np.random.default_rng(5)


def test_cluster_confidence_is_the_balance_of_areas_and_fades_with_distance():
    labels = np.array([[0, 0, 0, 0], [1, 1, 2, 2]])
    inside = np.array([[1, 1, 1, 0], [0, 0, 0, 0]], bool)
    appearance = Appearance([Superpixels(labels, np.array([[0.0], [1.0], [1.02]]))], inside)
    found = appearance.confidence_map(Superpixels(labels, np.array([[0.0], [0.2], [1.01]])))
    np.testing.assert_allclose(found, [[0.5] * 4, [0.5 * np.exp(-0.4)] * 2 + [-1] * 2])  # (3 - 1) / (3 + 1), and η = 2

    appearance.learn([Superpixels(labels, np.array([[1.0], [0.0], [0.0]]))])  # the two clusters change places
    on_target, around = 0.8 * 3, 0.8 * 1 + 0.2 * 4
    assert appearance.cluster_confidence.max() == pytest.approx((on_target - around) / (on_target + around))


def test_instances_that_cover_the_target_weigh_most():
    def view(left, colour=(30, 30, 220)):
        image = np.full((200, 200, 3), (60, 160, 60), np.uint8)
        image[70:130, left : left + 40] = colour
        return instances.surroundings(ImageView(checked_image(image), (200, 200), True), Box(80, 70, 40, 60))

    appearance = Appearance([view(80)], instances.TARGET_MASK)
    views = view(80), view(86), view(80, (60, 160, 60))
    scores = np.array([instances.instance_scores(appearance.confidence_map(one)) for one in views])
    weights = instances.instance_weights(scores)
    np.testing.assert_allclose(weights.sum(1), 1)
    offsets = instances.OFFSETS[np.argwhere(instances.POSITIVE)]
    np.testing.assert_allclose(offsets[weights[:2].argmax(1)], [[0, 0], [0, 6 / 40]], atol=1e-9)
    assert scores[0].max() > 0.8 and scores[2].max() < -0.8
    assert instances.sample_weights(scores)[2] < 0.01  # the frame in which the target is hidden


def test_bag_likelihood_is_equations_7_to_14(random):
    positives, negatives = random.normal(1, 0.5, (2, 5, 3)), random.normal(0, 0.8, (2, 7, 3))
    classifier = BagClassifier(positives, negatives)
    later = positives + 0.3
    classifier.learn(later, negatives)
    mean = 0.8 * positives.mean((0, 1)) + 0.2 * later.mean((0, 1))
    deviation = 0.8 * positives.std((0, 1)) + 0.2 * np.sqrt(((later - mean) ** 2).mean((0, 1)))

    def probability(x):
        ratio = stats.norm(mean, deviation).pdf(x) / stats.norm(negatives.mean((0, 1)), negatives.std((0, 1))).pdf(x)
        return special.expit(np.log(ratio).sum(-1))

    weights = random.dirichlet(np.ones(5), 2)
    wanted = np.log((weights * probability(positives)).sum(1)) + np.log((1 - probability(negatives)).mean(1))
    np.testing.assert_allclose(classifier.likelihood(positives, negatives, weights)[0], wanted)


def test_a_response_is_read_between_its_cells():
    grid, place = Grid(24, 0.1), np.array([0.113, -0.06])
    places = np.linspace(-0.3, 0.3, 601)
    values = grid.reader(places) @ grid.label(place, 0.06) @ grid.reader(places).T
    np.testing.assert_allclose(places[list(np.unravel_index(values.argmax(), values.shape))], place[::-1], atol=1e-3)


def test_the_objective_s_slopes_are_its_finite_differences(random):
    grids, places, shares = (Grid(24, 0.5), Grid(8, 0.1)), random.uniform(-0.1, 0.1, (2, 2)), np.array([0.3, 0.7])
    outputs = [random.normal(0, 0.2, (2, 2, grid.side, grid.side)) for grid in grids]
    scores = random.uniform(-0.1, 0.1, (2, *instances.POSITIVE.shape))
    bags, objective = Bags(scores, instances.instance_weights(scores)), Objective(grids, np.array([0.3, 0.4]), 1.0)
    objective.fit_classifier(outputs, places, bags)
    direction = [random.normal(size=output.shape) for output in outputs]
    changes = []
    for given in (None, bags):
        ahead, behind = (
            objective([o + step * d for o, d in zip(outputs, direction)], places, shares, given).value
            for step in (1e-5, -1e-5)
        )
        changes.append(sum(np.sum(s * d) for s, d in zip(objective(outputs, places, shares, given).slopes, direction)))
        assert changes[-1] == pytest.approx((ahead - behind) / 2e-5, rel=1e-4)
    assert abs(changes[1] - changes[0]) > 0.01


def descended(random, values, labels, steps, size=(0.45, 0.25)):
    level = ResidualFilter(Grid(12, 0.5).support(np.array(size)), values.shape[-1], random)
    for _ in range(steps):
        done = level.forward(Input.of(values))
        errors = done.outputs.sum(0) - labels
        level.descend(done, np.stack([errors, errors]), np.ones(len(values)), 0.8)
    return level


def test_the_network_and_its_gradients_are_those_of_torch(random):
    torch = pytest.importorskip("torch", reason="needs the [deep] extra")
    values, labels = (random.normal(size=shape).astype(np.float32) for shape in ((2, 12, 12, 3), (2, 12, 12)))
    level = descended(random, values, labels, 5)

    def centred(kernel):  # 3 rows by 5 columns, as (1, channels, rows, columns)
        return np.roll(kernel, (1, 2), (0, 1))[:3, :5].transpose(2, 0, 1)[None].copy()

    assert np.count_nonzero(level.kernel) == 3 * 5 * 3
    kernel, *layers = (torch.tensor(part, requires_grad=True) for part in (centred(level.kernel), *level.layers))
    x, functional = torch.tensor(values), torch.nn.functional
    base = functional.conv2d(functional.pad(x.permute(0, 3, 1, 2), (2, 2, 1, 1), "circular"), kernel)[:, 0]
    outputs = torch.stack([base, (((x @ layers[0]).relu() @ layers[1]).relu() @ layers[2])[..., 0]])
    slopes = random.normal(0, 0.01, outputs.shape).astype(np.float32)
    ((outputs * torch.tensor(slopes)).sum() + RIDGE / 2 * kernel.square().sum()).backward()

    done = level.forward(Input.of(values))
    np.testing.assert_allclose(done.outputs, outputs.detach(), atol=1e-5)
    in_kernel, in_layers = level.gradients(done, slopes)
    for found, wanted in zip([centred(in_kernel), *in_layers], [kernel, *layers], strict=True):
        np.testing.assert_allclose(found, wanted.grad, atol=1e-4 * float(wanted.grad.abs().max()))


def test_descent_fits_what_the_best_linear_filter_cannot(random):
    values = ndimage.gaussian_filter(random.normal(size=(2, 12, 12, 3)), (0, 1, 1, 0), mode="wrap")
    values = (values / values.std()).astype(np.float32)
    labels = np.abs(values[..., 0])  # which no linear filter gives
    shifts = [np.roll(values, (y, x), (1, 2)).reshape(-1, 3) for y in range(-1, 2) for x in range(-2, 3)]
    linear_best = np.linalg.lstsq(np.hstack(shifts), labels.ravel(), rcond=None)[1][0]
    level = descended(random, values, labels, 300)
    assert np.sum((level.forward(Input.of(values)).outputs.sum(0) - labels) ** 2) < 0.3 * linear_best


def test_memory_keeps_twenty_with_the_first_and_the_newest_and_thins_with_age():
    memory = Memory(0)
    for number in range(1, 1000):
        memory.add(number)
        assert memory.samples[0] == 0 and memory.samples[-1] == number and len(memory.samples) == min(number + 1, 20)
    ages = 999 - np.array(memory.samples)
    assert np.sum(ages < 30) >= 5 and np.sum(ages > 100) >= 5
