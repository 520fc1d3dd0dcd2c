"""The node's own settings, and the whole of a parameter file.

This module does not import rclpy, so that the offline commands can read the node's parameter files:
the preset is `tracker`, its settings are `engine.<name>`, and `NodeSettings` are at the top level.
"""

from __future__ import annotations

import difflib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from ..engine.errors import SettingError
from ..engine.geometry import Box
from ..engine.hand_off import Rules
from ..engine.presets import DEFAULT_PRESET, PRESET_NAMES, preset_settings
from ..engine.settings import SettingSpec, Validated, describe, setting, unknown_name

ENGINE_PREFIX = "engine."
READ_ONLY = ("tracker", "autostart", "initial_box", "follow_action")
"""The parameters that are read once, at start-up."""
OWNED_BY_ROS = ("use_sim_time", "start_type_description_service", "qos_overrides.")


@dataclass(frozen=True)
class NodeSettings(Validated):
    tracker: str = setting(
        DEFAULT_PRESET, "The preset. It decides which engine settings exist.", choices=tuple(PRESET_NAMES)
    )
    autostart: bool = setting(True, "Configure and activate at start-up. Turn it off under a lifecycle manager.")
    initial_box: str = setting(
        "", "A target to start on the first image, as 'x,y,width,height' in pixels. Separate several with ';'."
    )
    image_transport: str = setting(
        "auto",
        "Whether to read the image topic itself or its /compressed twin. auto prefers raw where both are published.",
        choices=("auto", "raw", "compressed"),
    )
    reliability: str = setting(
        "auto",
        "QoS of the inputs. auto is reliable where the publisher offers it; best_effort suits a lossy radio link.",
        choices=("auto", "reliable", "best_effort"),
    )
    frame_timeout: float = setting(
        0.5, "Seconds without a usable image before every track is reported LOST. Raise it for slow cameras.", 0.05, 60
    )
    max_targets: int = setting(8, "Further targets are refused. Each one costs a tracker's time and memory.", 1, 64)
    max_megapixels: float = setting(16.0, "Larger images are skipped before they are decoded.", 0.01, 64)
    buffer_seconds: float = setting(1.0, "How old the image named by a box's stamp may be.", 0.1, 60)
    buffer_megabytes: int = setting(
        256, "The most memory that images and depth take in all queues; it wins over the age.", 1, 16384
    )
    rectified: bool = setting(
        False,
        "The images are rectified: use the projection matrix of camera_info, and no distortion. "
        "A topic named image_rect, or image_rect_color and the like, is taken to be so anyway.",
    )
    own_stereo_frame: bool = setting(
        False,
        "The image is a stereo pair's second, and its frame_id is that camera's own, not the first camera's: "
        "do not add the baseline in camera_info to positions.",
    )
    depth_tolerance: float = setting(0.05, "The most seconds between the stamps of an image and its depth.", 0, 1)
    depth_wait: float = setting(
        0.015, "Seconds to wait for depth that follows its image, before the nearest one is used instead.", 0, 0.2
    )
    check_depth_frame: bool = setting(
        True, "Refuse depth whose frame_id is not the image's, since it is then most likely not aligned."
    )
    position_target: str = setting(
        "",
        "The id of the followed target, which is on ~/position and ~/pose. "
        "Empty: the last one that a person started or replaced, and none once it is removed.",
    )
    fixed_frame: str = setting(
        "", "The tf frame of ~/states and ~/pose, such as odom. Its z must be up. Empty: the image's optical frame."
    )
    fixed_frame_coast: float = setting(
        1.5, "Seconds for which an unseen target's state coasts in fixed_frame, even if its track is LOST sooner.", 0, 3
    )
    transform_wait: float = setting(0.1, "Seconds that ~/states waits for tf to reach the stamp of an image.", 0, 2)
    target_height: float = setting(
        0.0, "Metres from the top to the bottom of a target, for its range where there is no depth. 0: unknown.", 0, 100
    )
    target_speed_change: float = setting(
        0.4, "By how many m/s a target's velocity typically changes in a second. The default suits a walker.", 0.01, 50
    )
    follow_action: str = setting(
        "", "The FollowObject action of Nav2's following server, to have it drive after ~/pose. Empty: none."
    )
    detection_classes: str = setting(
        "", "The class_id values of the detections to use, separated by commas. Empty: all."
    )
    detection_score: float = setting(
        0.5, "The least score with which a detection starts or corrects a target. A lower one only confirms it.", 0, 1
    )
    retire_lost: float = setting(2.0, "Seconds unseen after which a detector's LOST target is removed.", 0, 3600)
    retire_undetected: float = setting(
        1.4,
        "Seconds after which a detector's target is removed if two or more messages had no match for it.",
        0.1,
        3600,
    )
    debug_jpeg_size: int = setting(640, "The longest side of ~/debug/image/compressed, in pixels.", 64, 16384)
    debug_jpeg_rate: float = setting(15.0, "The most pictures a second on ~/debug/image/compressed.", 0.1, 240)
    debug_jpeg_megabits: float = setting(
        3.5, "The Mbit/s to which ~/debug/image/compressed keeps, by a JPEG quality between 10 and 75.", 0.01, 10_000
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        self.initial_boxes()

    def initial_boxes(self) -> list[Box]:
        texts = filter(str.strip, self.initial_box.split(";"))
        try:
            return [Box(*map(float, text.replace(",", " ").split())) for text in texts]
        except (TypeError, ValueError):
            raise SettingError(f"initial_box must be 'x,y,width,height', not {self.initial_box!r}") from None

    @cached_property
    def hand_off_rules(self) -> Rules:
        classes = frozenset(filter(None, map(str.strip, self.detection_classes.split(","))))
        seconds = self.retire_lost, self.retire_undetected
        return Rules(classes, self.detection_score, self.max_targets, *seconds, self.position_target)

    @property
    def max_pixels(self) -> int:
        return round(self.max_megapixels * 1e6)


@dataclass(frozen=True)
class Configuration:
    """Every parameter of the node, validated."""

    node: NodeSettings
    engine: Validated

    @classmethod
    def from_parameters(cls, values: Mapping[str, object]) -> Configuration:
        """The defaults of the preset that `values` names, changed by the rest of them."""
        node = NodeSettings().changed(tracker=values.get("tracker", DEFAULT_PRESET))
        return cls(node, preset_settings(node.tracker)).changed(values)

    def changed(self, values: Mapping[str, object]) -> Configuration:
        known = self.names()
        for name in values:
            if name not in known:
                raise unknown_name("setting", name, known)
        engine = {name.removeprefix(ENGINE_PREFIX): v for name, v in values.items() if name.startswith(ENGINE_PREFIX)}
        node = {name: value for name, value in values.items() if not name.startswith(ENGINE_PREFIX)}
        return Configuration(self.node.changed(**node), self.engine.changed(**engine))

    def parameters(self) -> list[SettingSpec]:
        """Each setting, under its name as a parameter."""
        return describe(self.node) + [replace(spec, name=ENGINE_PREFIX + spec.name) for spec in describe(self.engine)]

    def names(self) -> list[str]:
        return [spec.name for spec in self.parameters()]


def resembles(name: str, ours: Iterable[str]) -> bool:
    """Whether the name is meant as one of ours or an engine setting, even if misspelt or without its prefix.

    A parameter file for all nodes (/**) may also bring the parameters of other nodes.
    """
    head, dot, _ = name.lower().partition(".")
    known = [each.removeprefix(ENGINE_PREFIX) for each in ours] + [ENGINE_PREFIX]
    return bool(difflib.get_close_matches(head + dot, known, cutoff=0.8))
