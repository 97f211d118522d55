"""A simulated city, in which the segmented propagation model holds exactly."""

from __future__ import annotations

import numpy as np

from .two_lines import gains_on, log_distance

SIDE = 1000.0
LOTS = 20
LINES = np.array([[-22.0, -28.0], [-36.0, -22.0]])
NOISE_DB = (1.0, 8.0)


class City:
    """A square kilometre of 20 x 20 lots. Six in ten hold a box 20 to 40 m wide, 5 to 45 m high.

    user: (3,) metres, 1.5 m above a street near the middle.
    """

    def __init__(self, seed: int = 0) -> None:
        self._rng = rng = np.random.default_rng(seed)
        centres = self.grid(LOTS, 0).reshape(-1, 3)[rng.random(LOTS**2) < 0.6]
        half = rng.uniform([10, 10, 5], [20, 20, 45], centres.shape)
        self.low, self.high = centres - half * [1, 1, 0], centres + half
        self.user = self._in_street(1.5, 300, 700)

    @staticmethod
    def grid(side: int = 50, altitude: float = 100.0) -> np.ndarray:
        """Cells' centres, (side, side, 3)."""
        axis = (np.arange(side) + 0.5) * SIDE / side
        return np.stack([*np.meshgrid(axis, axis), np.full((side, side), altitude)], axis=-1)

    def _in_street(self, height: float, low: float, high: float) -> np.ndarray:
        while True:
            place = self._rng.uniform(low, high, 2)
            if not np.all((place > self.low[:, :2] - 3) & (place < self.high[:, :2] + 3), 1).any():
                return np.append(place, height)

    def base_station(self) -> np.ndarray:
        """A new one, 25 m above a street 400 to 700 m from the user."""
        while True:
            place = self._in_street(25.0, 0, SIDE)
            if 400 <= np.hypot(*(place - self.user)[:2]) <= 700:
                return place

    def misplaced(self, place: np.ndarray, offset: float) -> np.ndarray:
        """The place as reported, `offset` metres off in a random direction."""
        angle = self._rng.uniform(0, 2 * np.pi)
        return place + offset * np.array([np.cos(angle), np.sin(angle), 0])

    def line_of_sight(self, transmitter: np.ndarray, points: np.ndarray) -> np.ndarray:
        """True where the straight path to points (..., 3) meets no building."""
        inverse = 1 / np.where(points == transmitter, 1e-12, points - transmitter)
        clear = np.ones(points.shape[:-1], bool)
        for low, high in zip(self.low - transmitter, self.high - transmitter, strict=True):
            enters = np.minimum(low * inverse, high * inverse).max(axis=-1)
            leaves = np.maximum(low * inverse, high * inverse).min(axis=-1)
            clear &= np.maximum(enters, 0) >= np.minimum(leaves, 1)
        return clear

    def gain(self, transmitter: np.ndarray, points: np.ndarray, noisy: bool = False) -> np.ndarray:
        """In dB."""
        clear = self.line_of_sight(transmitter, points)
        in_sight, hidden = gains_on(LINES, log_distance(points, transmitter))
        mean = np.where(clear, in_sight, hidden)
        return self._rng.normal(mean, np.where(clear, *NOISE_DB)) if noisy else mean

    def flight(self, samples: int, altitude: float = 100.0) -> np.ndarray:
        """Places to measure at, spread evenly at random: (samples, 3)."""
        return self._rng.uniform([0, 0, altitude], [SIDE, SIDE, altitude], (samples, 3))
