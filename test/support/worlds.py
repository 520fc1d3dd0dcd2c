"""Small made-up scenes with known answers, for the engine's tests."""

import cv2
import numpy as np

from ssr_tracking_ros import Box
from ssr_tracking_ros.engine.frame import ImageView, checked_image, has_colour

SHAPE = 240, 320
START = Box(130.0, 90.0, 44.0, 52.0)


def texture(seed, shape, grain=6, tint=(110, 120, 110), spread=45):
    """Blotches at two scales around one colour."""
    random, (rows, columns) = np.random.default_rng(seed), shape
    layers = [
        cv2.resize(
            random.normal(size=(rows // size + 2, columns // size + 2, 1))
            + 0.4 * random.normal(size=(rows // size + 2, columns // size + 2, 3)),
            (columns, rows),
            interpolation=cv2.INTER_CUBIC,
        )
        for size in (grain, 4 * grain)
    ]
    return np.clip(tint + spread * 0.6 * sum(layers), 0, 255).astype(np.uint8)


def sprite(seed, tint=(60, 90, 190)):
    return texture(seed, (104, 88), 12, tint, 60)


WORLD = texture(1, (720, 1600))
TARGET = sprite(2)


def view(*things, camera=(0, 0)):
    """The world as a camera at that offset sees it, with each (picture, box in the image) drawn over it."""
    x, y = np.add(camera, (640, 240)).round().astype(int)
    image = WORLD[y : y + SHAPE[0], x : x + SHAPE[1]].copy()
    for picture, (left, top, width, height) in things:
        sx, sy = width / picture.shape[1], height / picture.shape[0]
        move = np.array([[sx, 0, left + sx / 2 - 0.5], [0, sy, top + sy / 2 - 0.5]])
        drawn = cv2.warpAffine(picture, move, SHAPE[::-1], borderMode=cv2.BORDER_REPLICATE)
        mask = cv2.warpAffine(np.ones(picture.shape[:2], np.float32), move, SHAPE[::-1])[..., None]
        image = (image + mask * (drawn.astype(np.float32) - image)).round().astype(np.uint8)
    return image


def scene(box=START, camera=(0, 0)):
    return view((TARGET, box), camera=camera)


def walk(frames, step=(2.0, 1.0), start=START):
    """(image, true box) as the target crosses a still background."""
    boxes = [start.moved(np.multiply(step, i + 1)) for i in range(frames)]
    return [(scene(box), box) for box in boxes]


def grey(image):
    return cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)


def frame_of(image):
    pixels = checked_image(image)
    return ImageView(pixels, image.shape[:2], has_colour(pixels))
