"""The settings that every correlation filter has. Presets override some of the defaults."""

from dataclasses import dataclass

from ..errors import SettingError
from ..settings import Validated, setting


@dataclass(frozen=True)
class FilterSettings(Validated):
    search_factor: float = setting(
        4.0, "Side of the search region over the box's mean side. More follows faster motion, less precisely.", 2, 8
    )
    min_patch_side: int = setting(132, "A smaller search region is enlarged to this many pixels.", 64, 512)
    max_patch_side: int = setting(
        156, "A larger search region is shrunk to this many pixels. Time per frame grows with its square.", 64, 512
    )
    label_width: float = setting(
        0.1, "Width of the wanted response peak over the box's mean side. More tolerates deformation.", 0.02, 0.5
    )
    learning_rate: float = setting(
        0.025, "Weight of each new sample. More adapts sooner, and forgets the target sooner.", 0.0001, 0.5
    )
    edge_penalty: float = setting(
        0.006, "The weight map at the box's edge. More keeps background out of the filter.", 0.001, 1
    )
    solver_iterations: int = setting(5, "Solver steps for each update of the filter.", 1, 100)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.min_patch_side > self.max_patch_side:
            raise SettingError(
                f"min_patch_side ({self.min_patch_side}) must not exceed max_patch_side ({self.max_patch_side})"
            )


@dataclass(frozen=True)
class PlainSettings(FilterSettings):
    """Without SSR, a fixed interval decides when to update."""

    update_interval: int = setting(6, "Samples gathered between updates of the filter.", 1, 1000)
