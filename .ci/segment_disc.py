"""Follows a disc with the segmenter exported to the folder in the argument."""

import sys

import numpy as np

from ssr_tracking_ros.engine.geometry import Box
from ssr_tracking_ros.engine.segmenter.network import SIDE, SegmenterSettings, load_network


def disc(x):
    rows, columns = np.indices((SIDE, SIDE)) + 0.5
    return np.hypot(columns - x, rows - 80) < 40


network = load_network(SegmenterSettings(weights=sys.argv[1]))
noise = np.random.default_rng(0).uniform(0, 40, (3, SIDE, SIDE))
first, second = (network.encode(np.float32(noise + 150 * disc(x))) for x in (70, 90))
memory = network.remember(first, network.prompt(first, box=Box(30, 40, 80, 80))[0], prompted=True)
mask = max(network.follow(second, [memory]), key=lambda mask: mask.quality)
found, true = mask.odds > 0, disc(90)[2::4, 2::4]
overlap = np.sum(found & true) / np.sum(found | true)
print(f"NumPy {np.__version__}: overlap {overlap:.3f}, quality {mask.quality:.4f}, presence {mask.presence:.3f}")
assert overlap > 0.85
