"""The settings that SSR adds to a filter's."""

from dataclasses import dataclass

from ..filters.settings import FilterSettings
from ..settings import setting


@dataclass(frozen=True)
class SsrSettings(FilterSettings):
    search_tiles: int = setting(
        8, "Regions searched in each frame while the target is unseen. More finds it sooner, in slower frames.", 0, 64
    )
    context_frames: int = setting(5, "Frames for which a context filter carries an unseen target.", 0, 1000)
    coast_seconds: float = setting(
        1.0, "Seconds for which an unseen target is OCCLUDED before it is LOST; at least context_frames.", 0, 60
    )
    reshaping: float = setting(
        1.0, "How far the box follows a change in the target's shape. 0 keeps its aspect ratio.", 0, 1
    )
    learn_interval: int = setting(
        1, "A sure track that keeps its size learns from one frame in this many. More is faster.", 1, 30
    )
    update_gain: float = setting(
        0.015, "The policy learns to skip updates that raise the peak by less than this share. More is faster.", 0, 1
    )
