"""Bearings and distances on WGS 84."""

from __future__ import annotations

import functools
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

#: Latitude and longitude in degrees. Each may be an array.
Place = tuple[ArrayLike, ArrayLike]


@functools.cache
def _ellipsoid() -> Any:
    from pyproj import Geod

    return Geod(ellps="WGS84")


def _solved(problem: Any, *values: ArrayLike) -> np.ndarray:
    spread = np.broadcast_arrays(*values)
    answers = problem(*(each.ravel().astype(float).tolist() for each in spread))
    return np.reshape(answers, (3, *spread[0].shape))


def towards(start: Place, end: Place) -> tuple[np.ndarray, np.ndarray]:
    """The compass bearing from the start to the end, in degrees, and their distance in metres."""
    bearing, _, distance = _solved(_ellipsoid().inv, *start[::-1], *end[::-1])
    return bearing % 360, distance


def moved(start: Place, east: ArrayLike, north: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """The place that lies so many metres east and north of the start."""
    bearing, distance = np.degrees(np.arctan2(east, north)), np.hypot(east, north)
    lon, lat, _ = _solved(_ellipsoid().fwd, *start[::-1], bearing, distance)
    return lat, lon
