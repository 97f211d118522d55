"""The Cramér-Rao bound for one source on a flat array."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..angles import direction_cosines
from .array import Array


class Bound(NamedTuple):
    """The least standard deviations of unbiased estimates, in degrees."""

    azimuth: np.ndarray
    elevation: np.ndarray


def cramer_rao_bound(
    array: Array,
    frequency: float,
    azimuth: ArrayLike,
    elevation: ArrayLike,
    snr_db: ArrayLike,
    snapshots: ArrayLike,
) -> Bound:
    """For a Gaussian source in white noise, with both angles and both powers unknown.

    With s the SNR per element, the information on the direction cosines is
    2 M N s^2 / (1 + N s) sum_n k_n k_n^T, where k_n = 2 pi p_n / wavelength from the centre.
    The arguments broadcast. The azimuth's bound is infinite overhead, and the elevation's on
    the horizon.
    """
    if not frequency > 0 or np.min(snapshots) < 1:
        raise ValueError("the frequency must be positive, and the snapshots 1 or more")
    slopes = 2 * np.pi * frequency / array.wave_speed * array.centred_positions
    shape = np.linalg.inv(slopes.T @ slopes)
    snr = 10 ** (np.asarray(snr_db, dtype=float) / 10)
    gain = 2 * np.asarray(snapshots) * array.elements * snr**2 / (1 + array.elements * snr)

    def deviation(turn: float, lever: np.ndarray) -> np.ndarray:
        axis = direction_cosines(np.add(azimuth, turn), 0)
        with np.errstate(divide="ignore"):
            return np.degrees(np.sqrt(np.sum(axis @ shape * axis, axis=-1) / gain) / lever)

    height = np.abs(elevation)
    return Bound(
        deviation(90, np.sin(np.radians(90 - height))), deviation(0, np.sin(np.radians(height)))
    )
