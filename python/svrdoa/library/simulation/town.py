"""A simulated town: the paths by which a transmitter reaches a car in its streets."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from .routes import BLOCK

HOUSES_PER_BLOCK, BLOCKS = 5, 10
NEARBY = 7  # houses that echo or cast a shadow at one place
HOUSE_RADIUS, SHADOW_LENGTH = 16.0, 90.0  # metres
#: Amplitudes fall with this power of the distance, beyond this many metres.
EXPONENT, CLOSEST = 1.4, 100.0
#: An echo has the town's `echo_db` this many metres from a house of usual size.
ECHO_DISTANCE = 35.0


class Paths(NamedTuple):
    """Each field is (moments, paths); the direct path is the first.

    amplitude: complex, and 1 for a free path of 1 km. It lacks the phase of the path's length.
    length: metres. bearing_deg: from the car.
    """

    amplitude: np.ndarray
    length: np.ndarray
    bearing_deg: np.ndarray


class Town:
    """Houses stand at random in the blocks of a street grid. Each scatters from one point.

    A house that is close to the car, and on its line to the transmitter, also casts a shadow.

    echo_db: of a near house, against a free direct path. shadow_db: the loss behind a house.
    """

    def __init__(self, seed: int = 0, echo_db: float = -8.0, shadow_db: float = 18.0) -> None:
        draws = np.random.default_rng([seed, 2])
        corners = BLOCK * np.mgrid[-BLOCKS:BLOCKS, -BLOCKS:BLOCKS].reshape(2, -1).T
        lots = draws.uniform(22, BLOCK - 22, (HOUSES_PER_BLOCK, *corners.shape))
        #: (houses, 2), metres east and north.
        self.houses = (corners + lots).reshape(-1, 2)
        decibels = echo_db + draws.normal(0, 4, len(self.houses))
        self._echoes = 10 ** (decibels / 20) * np.exp(2j * np.pi * draws.random(len(decibels)))
        self._shadow_db, self._tree = shadow_db, KDTree(self.houses)

    @classmethod
    def open_ground(cls, seed: int = 0) -> Town:
        """A car park: weak echoes, and nothing in the way."""
        return cls(seed, echo_db=-22.0, shadow_db=0.0)

    def paths(self, car: np.ndarray, transmitter: np.ndarray) -> Paths:
        """Both are (moments, 2). The echoes are in the order of their houses' distance."""
        distances, nearest = self._tree.query(car, NEARBY + 1)
        # A house fades out before the next one takes its place.
        present = np.clip((distances[:, -1:] - distances[:, :-1]) / 15, 0, 1)
        distances, nearest = distances[:, :-1], nearest[:, :-1]
        to_houses = (self.houses[nearest] - car[:, None]) @ [1j, 1]
        direct = ((transmitter - car) @ [1j, 1])[:, None]

        aligned = to_houses * np.exp(-1j * np.angle(direct))
        between = np.clip(np.minimum(aligned.real, np.abs(direct) - aligned.real) / 5, 0, 1)
        cover = np.exp(-((aligned.imag / HOUSE_RADIUS) ** 4) - (aligned.real / SHADOW_LENGTH) ** 4)
        loss = self._shadow_db * np.max(cover * between * present, axis=1, keepdims=True)
        echoes = self._echoes[nearest] * present * ECHO_DISTANCE / np.maximum(distances, 20)
        level = (1000 / np.maximum(np.abs(direct), CLOSEST)) ** EXPONENT
        return Paths(
            level * np.c_[10 ** (-loss / 20), echoes],
            np.c_[np.abs(direct), np.abs(direct - to_houses) + distances],
            np.angle(np.c_[direct, to_houses], deg=True),
        )
