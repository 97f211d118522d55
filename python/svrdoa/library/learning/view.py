"""True directions, as an array that cannot tell all directions apart sees them."""

from __future__ import annotations

import numpy as np

from ..arrays.array import Array

Angles = tuple[np.ndarray, np.ndarray]  # azimuth and elevation, in degrees
WIDEST_GAP = 45  # degrees
IN_PLANE = 1e-3  # of w, within which a direction is on both sides of a flat array


def mirrored(array: Array, azimuth: np.ndarray, elevation: np.ndarray) -> Angles:
    """The directions on the other side of a line or a flat array, which give the same phases."""
    return _angles(array, array.cosines(azimuth, elevation) * [1, 1, -1])


def as_seen(array: Array, azimuth: np.ndarray, elevation: np.ndarray) -> Angles:
    """What an estimator without error would answer, for sources on a side that is in view.

    A level array takes them to be on the side that it looks to. A line moves them round its own
    axis, to the elevation that it assumes.
    """
    frame = array.frame
    if array.is_level and not frame.two_sided:
        return azimuth, np.copysign(elevation, sum(frame.elevation))
    if array.shape != "line":
        return azimuth, elevation
    u, v, w = array.cosines(azimuth, elevation).T
    rise = np.array(frame.axes)[:, 2]
    wanted = 0 if frame.mast else (np.sin(np.radians(frame.elevation[0])) - rise[0] * u) / rise[1]
    room = np.hypot(v, w)
    v = np.clip(wanted, -room, room)
    w = np.copysign(np.sqrt(room**2 - v**2), 1 if frame.mast else w)
    return _angles(array, np.c_[u, v, w])


def behind(array: Array, azimuth: np.ndarray, elevation: np.ndarray) -> np.ndarray:
    """Which directions are on the side of a line or a panel that is out of view."""
    frame = array.frame
    if array.shape == "solid" or array.is_level or frame.two_sided or frame.mast:
        return np.zeros(len(azimuth), bool)
    side = np.sign(array.cosines(np.mean(frame.azimuth), np.mean(frame.elevation))[2])
    return side * array.cosines(azimuth, elevation)[:, 2] < -IN_PLANE


def finds_elevation(array: Array) -> bool:
    """Whether it estimates the elevation, rather than assuming one."""
    return array.frame.mast or array.frame.unknowns() == 2


def gaps(
    array: Array, azimuth: np.ndarray, elevation: np.ndarray
) -> list[tuple[str, float, float]]:
    """The stretches of the field of view without a measurement: the angle, its start and its end.

    The elevation counts only on a mast, or on an array that is not level and was given a range.
    """
    frame, found = array.frame, []
    if frame.two_sided and not frame.mast:
        azimuth, elevation = np.hstack([(azimuth, elevation), mirrored(array, azimuth, elevation)])
    if not frame.mast:
        first, last = frame.azimuth
        middle = (first + last) / 2
        around = np.sort((azimuth - middle + 180) % 360 - 180 + middle)
        if last - first == 360:
            first, last = around[0], around[0] + 360
            around = np.append(around, last)
        found += [("azimuth", a % 360, b % 360) for a, b in _stretches(around, first, last)]
    if frame.mast or (array.elevation_range and finds_elevation(array) and not array.is_level):
        found += [("elevation", *each) for each in _stretches(elevation, *frame.elevation)]
    return sorted((angle, round(a, 6) + 0.0, round(b, 6) + 0.0) for angle, a, b in found)


def _stretches(angles: np.ndarray, first: float, last: float) -> list[tuple[float, float]]:
    """One at an end of the view has a measurement on one side only, and may be half as wide."""
    ends = np.r_[first, np.sort(np.clip(angles, first, last)), last]
    allowed = np.r_[WIDEST_GAP / 2, np.full(len(ends) - 3, WIDEST_GAP), WIDEST_GAP / 2]
    wide = np.flatnonzero(np.diff(ends) > allowed + 1e-6)
    return [(float(ends[k]), float(ends[k + 1])) for k in wide]


def _angles(array: Array, cosines: np.ndarray) -> Angles:
    x, y, z = (cosines @ np.array(array.frame.axes)).T
    # Rounded, so that labels which were not moved stay as they were written.
    azimuth, elevation = np.degrees([np.arctan2(y, x), np.arctan2(z, np.hypot(x, y))]).round(9)
    return azimuth % 360, elevation
