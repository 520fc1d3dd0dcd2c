"""The settings of `wmil-dcf`."""

from dataclasses import dataclass

from ..features.cnn import CnnSettings
from ..settings import setting


@dataclass(frozen=True)
class WmilSettings(CnnSettings):
    search_factor: float = setting(
        4.5, "Side of the search region over the box's mean side. More follows faster motion, less precisely.", 3, 8
    )
    update_interval: int = setting(
        10, "Frames gathered between updates of the network; 0 for never. Fewer adapts sooner, and is slower.", 0, 1000
    )
    sgd_steps: int = setting(6, "Steps of gradient descent for each update of the network.", 1, 100)
    bag_weight: float = setting(0.05, "Weight of the bags' log-likelihood against the regression loss.", 0, 1)
    equal_weights: bool = setting(False, "Give all instances one weight, whatever the superpixels say of them.")
