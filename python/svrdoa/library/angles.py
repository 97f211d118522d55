"""Arithmetic on angles in degrees."""

import numpy as np
from numpy.typing import ArrayLike


def direction_cosines(azimuth: ArrayLike, elevation: ArrayLike) -> np.ndarray:
    """(u, v) = cos(elevation) (cos, sin)(azimuth), shape (..., 2); the angles broadcast."""
    around, up = np.radians(azimuth), np.radians(elevation)
    return np.stack([np.cos(up) * np.cos(around), np.cos(up) * np.sin(around)], axis=-1)


def unit_vectors(azimuth: ArrayLike, elevation: ArrayLike) -> np.ndarray:
    """x, y and z of the directions along a first axis, (3, ...); the angles broadcast."""
    around, up = np.radians(azimuth), np.radians(elevation)
    run = np.cos(up)
    return np.stack(np.broadcast_arrays(run * np.cos(around), run * np.sin(around), np.sin(up)))


def azimuth_error(found: ArrayLike, true: ArrayLike) -> np.ndarray:
    """found - true the short way round, in [-180, 180)."""
    return (np.subtract(found, true, dtype=float) + 180) % 360 - 180


def rms(errors: ArrayLike) -> float:
    """The root of the mean square."""
    return float(np.sqrt(np.mean(np.square(errors))))
