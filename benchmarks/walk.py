"""A simulated hall, in which a base with a depth camera follows a walker, and a board passes between them."""

from __future__ import annotations

import math
from dataclasses import dataclass

import cv2
import numpy as np
from node_rig import texture

from ssr_tracking_ros import Box

WIDTH, HEIGHT, FOCAL = 320, 240, 150.0
CAMERA_HEIGHT, WALKER_SIZE, HALL = 0.9, (0.55, 1.72), 14.0
STANDS, HIDDEN_FROM = 1.0, 7.0
"""Seconds at which the walker sets off, and at which the last of the walker vanishes."""
BOARD_SPEED, BOARD_SHARE = 1.2, 0.6
"""The board crosses the line of sight at this many m/s, at this share of the way to the walker."""
OPTICAL = np.array([[0.0, 0, 1], [-1, 0, 0], [0, -1, 0]])
"""The optical frame's axes in the base's."""
_COLUMNS, _ROWS = np.meshgrid(*((np.arange(n, dtype=np.float32) + 0.5 - n / 2) / FOCAL for n in (WIDTH, HEIGHT)))


@dataclass
class Base:
    """It answers a command with a lag of 0.15 s, and accelerates by at most 2 m/s² and 4 rad/s²."""

    x: float = 0.0
    y: float = 0.0
    yaw: float = 0.0
    speed: float = 0.0
    turn: float = 0.0

    def drive(self, speed: float, turn: float, seconds: float) -> None:
        self.speed += float(np.clip((speed - self.speed) / 0.15, -2, 2)) * seconds
        self.turn += float(np.clip((turn - self.turn) / 0.15, -4, 4)) * seconds
        self.yaw += self.turn * seconds
        self.x += self.speed * math.cos(self.yaw) * seconds
        self.y += self.speed * math.sin(self.yaw) * seconds

    def sees(self, point: np.ndarray) -> tuple[float, float]:
        """How far a point on the ground is ahead, and to the right."""
        dx, dy, c, s = point[0] - self.x, point[1] - self.y, math.cos(self.yaw), math.sin(self.yaw)
        return c * dx + s * dy, s * dx - c * dy


class Walk:
    """The walker goes at 0.6 to 1 m/s on a winding path, with swinging limbs, and is not as tall as was said.

    The board is wooden, or else has a pattern like that of the walker's shirt.
    """

    def __init__(self, seed: int, hidden_seconds: float = 1.0, look_alike: bool = False) -> None:
        self._random = random = np.random.default_rng(seed)
        self._times = times = np.arange(0, 120, 0.005)
        phases, under_way = random.uniform(0, 2 * math.pi, 2), np.clip((times - STANDS) / 1.5, 0, 1)
        speed = under_way * (0.8 + 0.2 * np.sin(0.9 * times + phases[0]))
        heading = np.cumsum(under_way * (0.15 + 0.35 * np.sin(0.7 * times + phases[1]))) * 0.005
        self._velocities = speed * np.array([np.cos(heading), np.sin(heading)])
        self._places = np.cumsum(self._velocities, axis=1) * 0.005 + [[1.5], [0.0]]
        self.size = np.multiply(WALKER_SIZE, random.uniform(0.93, 1.07))
        self._depth_scale = 1 + random.normal(0, 0.01)
        self._board_width = BOARD_SPEED * hidden_seconds + BOARD_SHARE * self.size[0]
        self._board_passes = HIDDEN_FROM + hidden_seconds / 2
        self._floor, self._wall = (texture(seed + n, 1024, 1024, grain, 70, 180) for n, grain in ((100, 24), (200, 12)))
        grain = cv2.resize(texture(seed + 300, 128, 16, 4, 110, 200)[..., 0], (128, 128))
        paint = texture(seed + 300, 128, 128, 10) if look_alike else grain[..., None] * (0.45, 0.75, 1)
        self._board = np.uint8(np.dstack([paint, np.full((128, 128), 255)]))
        shirt, trousers = texture(seed + 400, 64, 200, 10), texture(seed + 500, 64, 200, 16, 20, 110)
        self._clothes = np.vstack([np.full((28, 64, 3), (40, 60, 90), np.uint8), shirt[:82], trousers[:90]])

    def place(self, seconds: float) -> np.ndarray:
        """Of the walker's middle."""
        return np.array([*(np.interp(seconds, self._times, each) for each in self._places), self.size[1] / 2])

    def velocity(self, seconds: float) -> np.ndarray:
        return np.array([*(np.interp(seconds, self._times, each) for each in self._velocities), 0.0])

    def box(self, seconds: float, base: Base) -> Box:
        """As a person draws it: its centre is off by 5% of its sides."""
        ahead, right = base.sees(self.place(seconds))
        centre = np.array([right, CAMERA_HEIGHT - self.size[1] / 2]) * FOCAL / ahead + (WIDTH / 2, HEIGHT / 2)
        size = self.size * FOCAL / ahead
        return Box.around(centre + size * self._random.normal(0, 0.05, 2), size)

    def view(self, seconds: float, base: Base) -> tuple[np.ndarray, np.ndarray, float]:
        """The image, the depth in millimetres, and the share of the walker that is hidden."""
        image, depth = self._hall(base)
        ahead, right = base.sees(self.place(seconds))
        stride = 2 * math.pi * 0.9 * max(seconds - STANDS, 0)
        bob = 0.015 * math.sin(2 * stride)
        walker = _paste(image, depth, self._figure(stride), ahead, right, self.size[1] / 2 + bob, self.size)
        across = BOARD_SHARE * right + BOARD_SPEED * (seconds - self._board_passes)
        board = _paste(image, depth, self._board, BOARD_SHARE * ahead, across, 1.0, (self._board_width, 2.0))

        noise = self._random.standard_normal((2, HEIGHT, WIDTH), np.float32)
        depth *= self._depth_scale * (1 + self._random.normal(0, 0.01)) * (1 + 0.01 * depth * noise[0])
        depth[(abs(noise[1]) > 1.96) | (depth > 10)] = 0
        image = (image + 2 * noise[1][..., None]).clip(0, 255).astype(np.uint8)
        return image, (1000 * depth).astype(np.uint16), float((walker & board).sum() / max(walker.sum(), 1))

    def _hall(self, base: Base) -> tuple[np.ndarray, np.ndarray]:
        """A round one."""
        c, s = math.cos(base.yaw), math.sin(base.yaw)
        dx, dy = c + s * _COLUMNS[:1], s - c * _COLUMNS[:1]
        square, toward = dx**2 + dy**2, base.x * dx + base.y * dy
        wall = (np.sqrt(toward**2 + square * (HALL**2 - base.x**2 - base.y**2)) - toward) / square
        depth = np.minimum(wall, CAMERA_HEIGHT / _ROWS.clip(1e-3)).astype(np.float32)
        x, y, z = base.x + depth * dx, base.y + depth * dy, CAMERA_HEIGHT - depth * _ROWS

        def painted(pattern: np.ndarray, u: np.ndarray, v: np.ndarray) -> np.ndarray:
            return cv2.remap(pattern, np.float32(u), np.float32(v), cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)

        walls = painted(self._wall, np.arctan2(y, x) * 1024 / (2 * math.pi), z * 1024 / (2 * math.pi * HALL))
        return np.where((z > 0.01)[..., None], walls, painted(self._floor, 50 * x, 50 * y)), depth

    def _figure(self, stride: float) -> np.ndarray:
        """Seen from behind, with an alpha channel."""
        shape, swing = np.zeros((200, 64), np.uint8), math.sin(stride)
        cv2.ellipse(shape, (32, 14), (11, 14), 0, 0, 360, 255, -1)
        cv2.rectangle(shape, (12, 28), (52, 112), 255, -1)
        for side in (-1, 1):
            cv2.line(shape, (32 + 22 * side, 36), (32 + 27 * side, round(100 + 12 * side * swing)), 255, 9)
            cv2.line(shape, (32 + 11 * side, 110), (32 + 12 * side, round(192 - 20 * max(side * swing, 0))), 255, 16)
        return np.dstack([self._clothes, shape])


def _paste(
    image: np.ndarray, depth: np.ndarray, sprite: np.ndarray, ahead: float, right: float, up: float, size: np.ndarray
) -> np.ndarray:
    """Draw a flat thing that faces the camera, from where its middle is. Returns the pixels that it covers."""
    across = ((_COLUMNS * ahead - right) / size[0] + 0.5) * sprite.shape[1] - 0.5
    down = ((_ROWS * ahead - CAMERA_HEIGHT + up) / size[1] + 0.5) * sprite.shape[0] - 0.5
    drawn = cv2.remap(sprite, np.float32(across), np.float32(down), cv2.INTER_LINEAR)
    covered = (drawn[..., 3] > 127) & (ahead > 0.1)
    image[covered], depth[covered] = drawn[covered, :3], ahead
    return covered
