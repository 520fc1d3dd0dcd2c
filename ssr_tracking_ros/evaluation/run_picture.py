"""A picture of a run: states over time (the SSR paper's Fig. 12) and the learned policy (its Fig. 5)."""

from __future__ import annotations

import textwrap
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.gridspec import SubplotSpec
from matplotlib.patches import ConnectionPatch, Patch, Rectangle

from ..drawing import LEARNING, STATE_COLOURS, STATE_NAMES, STATUS_COLOURS, Colour
from ..engine.result import MdpState
from ..engine.target import Target
from .figures import plain_text, save, tidy
from .history import ENDED, THUMBNAIL_SIDE, THUMBNAILS, History, TargetHistory

_WIDTH, _HEIGHT_PER_TARGET = 14.0, 4.9
_GRID = 400
_INK = "#252a33"


def save_run_picture(path: Path, history: History, trackers: Mapping[str, Target], title: str) -> None:
    """A row for each target. The policy is drawn for the presets that have one."""
    count = max(1, len(history.targets))  # a run may be stopped before its first target starts
    figure, margin = Figure(figsize=(_WIDTH, _HEIGHT_PER_TARGET * count)), 1 / count
    rows = figure.add_gridspec(
        count, left=0.065, right=0.985, top=1 - 0.15 * margin, bottom=0.17 * margin, hspace=0.5, ncols=1
    )
    for row, (name, target) in enumerate(history.targets.items()):
        area, policy = rows[row], trackers[name].policy
        if policy is not None:
            halves = area.subgridspec(1, 2, width_ratios=(2.7, 1), wspace=0.13)
            area = halves[0]
            draw_policy(figure.add_subplot(halves[1]), policy)
        corner = area.get_position(figure)
        heading = plain_text(f"{title}: target {name}")
        figure.text(corner.x0, corner.y1 + 0.095 * margin, heading, size=12, weight="bold", color=_INK)
        _draw_timeline(figure, area, target)
    save(figure, path, path.suffix.lower())


def _rgb(colour: Colour) -> tuple[float, float, float]:
    return colour[2] / 255, colour[1] / 255, colour[0] / 255


def _palette(colours: Mapping[Any, Colour]) -> dict[str, Any]:
    """Arguments that colour an array of enumeration values."""
    cmap = ListedColormap([_rgb(colours[value]) for value in sorted(colours)])
    return {"cmap": cmap, "vmin": min(colours) - 0.5, "vmax": max(colours) + 0.5}


def _draw_timeline(figure: Figure, area: SubplotSpec, target: TargetHistory) -> None:
    grid = area.subgridspec(5, THUMBNAILS, height_ratios=(4.2, 0.5, 4.2, 0.8, 0.8), hspace=0.14, wspace=0.06)
    seconds = np.asarray(target.seconds, float)
    edges = np.append(seconds, seconds[-1] + (np.ptp(seconds) / max(1, len(seconds) - 1) or 0.03))
    confidence = figure.add_subplot(grid[2, :])
    confidence.plot(seconds, target.confidence, color=_INK, linewidth=1.2)
    confidence.axhline(0.5, color="0.75", linewidth=0.8, linestyle="--", zorder=0)
    confidence.set(xlim=(0, edges[-1]), ylim=(0, 1.05), yticks=(0, 0.5, 1), ylabel="confidence")
    confidence.tick_params(bottom=False, labelbottom=False)
    tidy(confidence)

    status, state = figure.add_subplot(grid[3, :]), figure.add_subplot(grid[4, :])
    for band, name, values, palette in (
        (status, "status", target.status, _palette(STATUS_COLOURS)),
        (state, "MDP state", target.mdp_state, _palette(STATE_COLOURS)),
    ):
        band.pcolormesh(edges, (0, 1), np.ma.masked_equal([values], ENDED), rasterized=True, **palette)
        band.set(xlim=(0, edges[-1]), yticks=[0.5], yticklabels=[name], frame_on=False)
        band.tick_params(left=False, bottom=band is state, labelbottom=band is state, labelsize=9)
    state.set_xlabel("seconds")
    keys = [Patch(color=_rgb(colour), label=value.name) for value, colour in STATUS_COLOURS.items()]
    keys += [Patch(color=_rgb(colour), label=STATE_NAMES[value]) for value, colour in STATE_COLOURS.items()]
    state.legend(handles=keys, ncol=len(keys), loc="upper center", bbox_to_anchor=(0.5, -2), frameon=False, fontsize=9)

    for place, change in enumerate(target.changes):
        colour = _rgb(STATUS_COLOURS[change.status])
        view = figure.add_subplot(grid[0, place])
        view.imshow(change.thumbnail[..., ::-1], extent=(0, THUMBNAIL_SIDE, THUMBNAIL_SIDE, 0))
        view.add_patch(Rectangle(change.box[:2], *change.box.size, fill=False, color=colour, linewidth=1.8))
        view.set_title(f"{change.number}: {change.status.name}\n{LEARNING[change.mdp_state]}", size=7.5, pad=3)
        view.axis("off")
        link = ConnectionPatch((0.5, 0), (change.seconds, 1.05), view.transAxes, confidence.transData, color=colour)
        figure.add_artist(link)
        confidence.axvline(change.seconds, color=colour, linewidth=1, zorder=0)


def draw_policy(axes: Axes, policy: Any) -> None:
    """The policy's regions over its first two features, under its training samples.

    Any further features follow the plane that fits the samples best, so the picture is a slice through them.
    """
    samples, labels, names = np.asarray(policy.samples, float), np.asarray(policy.labels), policy.feature_names
    low, high = samples[:, :2].min(0), samples[:, :2].max(0)
    span = np.where(high > low, high - low, 1)
    across, up = np.linspace(low - 0.06 * span, high + 0.06 * span, _GRID).T
    points = np.stack(np.meshgrid(across, up), -1).reshape(-1, 2)
    plane = np.linalg.lstsq(np.c_[samples[:, :2], np.ones(len(samples))], samples, rcond=None)[0]
    features = np.c_[points, points @ plane[:2, 2:] + plane[2, 2:]]
    chosen = np.asarray(policy.classify(features), int).reshape(_GRID, _GRID)
    palette = _palette(STATE_COLOURS)
    extent = (across[0], across[-1], up[0], up[-1])
    axes.imshow(chosen, origin="lower", extent=extent, aspect="auto", alpha=0.25, interpolation="nearest", **palette)
    for state, marker in zip(MdpState, "s^o"):
        own = samples[labels == state]
        style: dict[str, Any] = {"color": _rgb(STATE_COLOURS[state]), "edgecolors": _INK, "linewidths": 0.4}
        axes.scatter(own[:, 0], own[:, 1], 20, marker=marker, label=f"{STATE_NAMES[state]} ({len(own)})", **style)
    held = f"sliced at the samples' trend in {', '.join(names[2:])}" if len(names) > 2 else ""
    axes.set_title("The learned policy over its training samples", size=10)
    axes.set_xlabel("\n".join([names[0], *textwrap.wrap(held, 54)]), size=9)
    axes.set_ylabel(names[1], size=9)
    axes.legend(loc="upper left", fontsize=8)
    tidy(axes)
