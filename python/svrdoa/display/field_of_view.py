"""What the displays need to know of an array's field of view. Angles are in degrees."""

from __future__ import annotations

import numpy as np

from ..library.angles import unit_vectors
from ..library.arrays.array import Array

CONE_POINTS = 361


def elevations_of(array: Array) -> tuple[float, float]:
    """Those at which a source can be. A line hears them all, though it assumes one."""
    low, high = array.elevation_range or (
        (-90, 90) if array.shape == "line" else array.frame.elevation
    )
    return low, high


def tells_elevation(array: Array) -> bool:
    return bool(array.frame.mast or array.frame.unknowns() == 2)


def sees_azimuth(array: Array, azimuth: np.ndarray) -> np.ndarray:
    return array.sees(azimuth, elevations_of(array)[0])


def cone_through(array: Array, azimuth: float, elevation: float) -> tuple[np.ndarray, np.ndarray]:
    """The azimuths and elevations that a line cannot tell from these; NaN where out of view."""
    along = array.cosines(azimuth, elevation)[0]
    around = np.sqrt(max(1 - along**2, 0)) * np.exp(2j * np.pi * np.linspace(0, 1, CONE_POINTS))
    own = np.column_stack([np.full(CONE_POINTS, along), around.real, around.imag])
    x, y, z = (own @ array.frame.axes).T
    angles = np.degrees([np.arctan2(y, x), np.arctan2(z, np.hypot(x, y))])
    azimuths, elevations = np.where(array.sees(*angles), angles, np.nan)
    return azimuths, elevations


def front_answer(array: Array, azimuth: np.ndarray) -> np.ndarray:
    """Each azimuth behind a line or an upright panel becomes its mirror, if that is in view."""
    x, y, z = array.frame.axes[2]
    if not array.frame.two_sided or abs(z) > 0.01:  # a tilt makes it depend on the elevation
        return azimuth
    mirror = (2 * np.degrees(np.arctan2(y, x)) + 180 - azimuth) % 360
    behind = np.tensordot((x, y, z), unit_vectors(azimuth, 0), 1) < 0
    return np.where(behind & sees_azimuth(array, mirror), mirror, azimuth)
