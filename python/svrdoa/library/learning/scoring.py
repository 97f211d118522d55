"""Compares estimates with true directions."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from ..angles import azimuth_error
from ..estimators.estimates import Estimates


def nearer_answer(
    found: Estimates, azimuth: ArrayLike, elevation: ArrayLike
) -> tuple[np.ndarray, np.ndarray]:
    """The azimuth and elevation of each answer or of its mirror, whichever is nearer to the truth.

    An elevation that is NaN is taken as 0.
    """
    up = np.radians(np.nan_to_num(elevation))

    def closeness(around: np.ndarray, height: np.ndarray) -> np.ndarray:
        turn, tilt = np.radians(azimuth_error(around, azimuth)), np.radians(height)
        return np.sin(up) * np.sin(tilt) + np.cos(up) * np.cos(tilt) * np.cos(turn)

    answer = np.array([found.azimuth, found.elevation])
    mirror = np.array([found.mirror_azimuth, found.mirror_elevation])
    around, height = np.where(closeness(*mirror) > closeness(*answer), mirror, answer)
    return around, height
