"""A preset as a TraX server, which is how the VOT toolkit talks to a tracker."""

from __future__ import annotations

from pathlib import Path

import numpy as np
import trax

from ..engine.errors import BlankBoxError
from ..engine.geometry import MAX_ASPECT_RATIO, MIN_BOX_SIDE, Box
from ..media.folder import read_image
from .contenders import Preset


def trackable(box: Box, image_shape: tuple[int, ...]) -> Box:
    """The nearest box within the engine's limits. VOT restarts on any frame, even where only a sliver shows."""
    inside = box.clipped(image_shape)
    size = np.maximum(inside.size, max(MIN_BOX_SIDE, 1.01 * max(inside.size) / MAX_ASPECT_RATIO))
    return Box.around(np.clip(inside.centre, size / 2, image_shape[1::-1] - size / 2), size)


def serve(preset: Preset) -> None:
    """Answer the toolkit until it quits. It turns polygons and masks into rectangles for us."""
    tracker, waiting = preset.create(), None
    with trax.Server([trax.Region.RECTANGLE], [trax.Image.PATH], tracker_name=preset.preset) as server:
        while (request := server.wait()).type != trax.TraxStatus.QUIT:
            image = read_image(Path(request.image[trax.ImageChannel.COLOR].path()))
            if request.type == trax.TraxStatus.INITIALIZE:
                waiting = trackable(Box(*request.objects[0][0].bounds()), image.shape)
            try:
                result = tracker.initialize(image, waiting) if waiting else tracker.update(image)
                box, confidence, waiting = result.box, result.confidence, None
            except BlankBoxError:  # it starts on the first frame that shows something there
                assert waiting
                box, confidence = waiting, 0.0
            server.status([(trax.Rectangle.create(*map(float, box)), {"confidence": float(confidence)})])
