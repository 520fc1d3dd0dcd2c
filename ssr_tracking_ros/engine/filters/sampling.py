"""From a box in a frame to the spectrum that a filter reads."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from ..features.blocks import Features
from ..frame import ImageView
from ..geometry import Box
from ..kernels.peaks import Rings
from ..kernels.sampling import projected, sample
from .factorisation import principal_components
from .settings import FilterSettings
from .spectra import Layout, analysis

_LEAST_REACH = 1.3
"""The search region is at least this many times the box's longer side."""


class Sampler:
    """The patch geometry and the projections of one track, fixed on its first frame."""

    def __init__(self, frame: ImageView, box: Box, features: Features, settings: FilterSettings) -> None:
        self.features = features
        side = max(settings.search_factor * math.sqrt(box.area), _LEAST_REACH * max(box.size))
        self.target_share = box.width / side, box.height / side
        stride = math.lcm(*(block.cell for block in features.blocks))
        self.side = stride * round(min(max(side, settings.min_patch_side), settings.max_patch_side) / stride)
        maps = features.extract(self.patch(frame, self.region(box)))
        maps = [
            projected(plain, None, block.centred, block.energy)
            for plain, block in zip(maps, features.blocks, strict=True)
        ]
        self.projections = [
            principal_components(plain, block.kept) if block.kept else np.eye(len(plain), dtype=np.float32)
            for plain, block in zip(maps, features.blocks, strict=True)
        ]
        leads = [block.lead for block in features.blocks]
        self.layout = Layout([(len(p), m.shape[-1]) for p, m in zip(self.projections, maps, strict=True)], leads)
        raw = Layout([(len(plain), plain.shape[-1]) for plain in maps], leads)
        self.first = raw.blocks(raw.transform(maps))
        """The first frame's spectrum before projection: (2, channels, frequencies) for each block."""
        self.tables = [table(frame.channels) if table else (None, 0) for table in features.tables]
        """Each block's table of colours, as of the first frame."""
        self._bases: dict[float, list[tuple[np.ndarray, np.ndarray, Rings]]] = {}

    def sample(
        self, frame: ImageView, region: Box, taper: float, tables: Sequence[tuple[np.ndarray | None, int]]
    ) -> tuple[list[np.ndarray], np.ndarray]:
        """The region's `maps`, and their spectrum."""
        layout = self.layout
        if not tables:
            maps = self.maps(self.patch(frame, region))
            return maps, layout.transform(maps, taper)
        if taper not in self._bases:
            self._bases[taper] = [analysis(cells, lead, taper) for cells, lead in zip(layout.cells, layout.leads)]
        blocks = [
            (block.cell, table, levels, projection if block.kept else None, block.centred, block.energy)
            for block, (table, levels), projection in zip(self.features.blocks, tables, self.projections)
        ]
        bases = self._bases[taper]
        return sample(frame.source, region, frame.angle, frame.channels, self.side, blocks, bases, layout.size)

    def region(self, box: Box) -> Box:
        return Box.around(box.centre, (box.width / self.target_share[0], box.height / self.target_share[1]))

    def patch(self, frame: ImageView, region: Box) -> np.ndarray:
        return frame.patch(region, (self.side, self.side))

    def maps(self, patch: np.ndarray) -> list[np.ndarray]:
        """The patch's normalised and projected feature maps."""
        parts = zip(self.features.extract(patch), self.projections, self.features.blocks, strict=True)
        return [
            projected(plain, projection if block.kept else None, block.centred, block.energy)
            for plain, projection, block in parts
        ]


def cells_outside(hole: Box, region: Box, cells: int) -> np.ndarray:
    """A mask of a map of `region`: 0 for the cells that touch `hole`, and 1 for the rest."""
    across, down = cells / region.width, cells / region.height
    part = Box((hole.x - region.x) * across, (hole.y - region.y) * down, hole.width * across, hole.height * down)
    part = part.clipped((cells, cells))
    mask = np.ones((cells, cells), np.float32)
    mask[int(part.y) : math.ceil(part.y + part.height), int(part.x) : math.ceil(part.x + part.width)] = 0
    return mask
