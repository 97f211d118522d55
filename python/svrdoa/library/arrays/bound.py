"""The Cramér-Rao bound for one source."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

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
    """For a Gaussian source in white noise, with both powers unknown.

    With s the SNR per element, the information on the angles is
    2 M N s^2 / (1 + N s) sum_n g_n g_n^T, where g_n holds the derivatives of element n's phase
    about the centre (Stoica and Nehorai, 1990). The arguments broadcast.

    Both angles are unknown, except on a line or with an elevation range of one value. The
    elevation's bound is then infinite or 0. A bound is also infinite where its angle does not
    change the phases, as the azimuth overhead, or a level array's elevation on the horizon.
    """
    if not frequency > 0 or np.min(snapshots) < 1:
        raise ValueError("the frequency must be positive, and the snapshots 1 or more")
    frame, snr = array.frame, 10 ** (np.asarray(snr_db, dtype=float) / 10)
    gain = 2 * np.asarray(snapshots) * array.elements * snr**2 / (1 + array.elements * snr)
    slopes = np.array(array.native().centred_positions()) * (
        2 * np.pi * frequency / array.wave_speed
    )
    around, up = np.broadcast_arrays(np.asarray(azimuth, float), np.asarray(elevation, float))
    tangents = array.cosines(around + 90, 0), array.cosines(around, up + 90)
    # The phases' rates along each tangent, with rounding errors taken for 0.
    by_azimuth, by_elevation = (np.where(abs(t) < 1e-12, 0, t) @ slopes.T for t in tangents)

    def deviation(own: np.ndarray, other: np.ndarray, lever: ArrayLike = 1.0) -> np.ndarray:
        """What the other angle can imitate tells nothing of this one."""
        shared = np.sum(own * other, -1) ** 2 / (np.sum(other**2, -1) + 1e-300)
        information = np.maximum(np.sum(own**2, -1) - shared, 0)
        with np.errstate(divide="ignore"):
            return np.degrees(1 / (np.sqrt(gain * information) * lever))

    run = np.sin(np.radians(90 - np.abs(up)))
    if frame.mast:
        known = deviation(by_elevation, 0 * by_azimuth)
        return Bound(known + np.inf, known)
    if frame.unknowns() == 1:
        known = deviation(by_azimuth, 0 * by_elevation, run)
        fixed = array.elevation_range is not None and np.ptp(array.elevation_range) == 0
        return Bound(known, np.full_like(known, 0 if fixed else np.inf)[()])
    # In a flat array's plane the elevation's tangent vanishes, but not what it can imitate.
    nearby = array.cosines(around, up + 90 + 1e-4) @ slopes.T
    return Bound(
        deviation(
            by_azimuth, np.where(by_elevation.any(-1, keepdims=True), by_elevation, nearby), run
        ),
        deviation(by_elevation, by_azimuth),
    )
