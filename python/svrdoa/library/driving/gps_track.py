"""The fixes of a drive, as a file or a recording holds them."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..angles import azimuth_error
from ..poses import LONGEST_GAP, SHARPEST_TURN, Pose, Poses
from .course import LEAST_SPEED, REVERSAL, VELOCITY_ERROR, WALKING_SPEED, CourseFollower
from .ground import towards
from .mount import Mount

COLUMNS = ("time_s", "lat", "lon", "alt_m", "speed", "course_deg", "compass_deg", "heading_deg")
#: Degrees within which a course agrees with the direction from one place to the next.
ALONG = 30.0


class Headings(NamedTuple):
    """Rising moments in seconds, the heading at each, and which of HEADING_SOURCES gave it."""

    time_s: np.ndarray
    degrees: np.ndarray
    source: np.ndarray


class GpsTrack:
    """Columns of equal length, in any order of time. NaN is unknown, and so is what is left out.

    time_s, lat, lon, alt_m. speed: metres per second. A row may have a compass reading alone.
    course_deg: over ground. compass_deg: where the vehicle points. Both count from true north.
    heading_deg: either of those two. It is taken for a course if it behaves like one.
    """

    def __init__(self, time_s: ArrayLike, **columns: ArrayLike) -> None:
        if unknown := columns.keys() - set(COLUMNS):
            raise TypeError(f"a track has no column {min(unknown)}")
        given = (columns.get(name, math.nan) for name in COLUMNS[1:])
        table = np.array(np.broadcast_arrays(np.atleast_1d(time_s), *given), float)
        table[np.isinf(table)] = np.nan
        _, lat, lon, *_ = table
        if np.any(beyond := (np.abs(lat) > 90) | (np.abs(lon) > 180)):
            k = np.argmax(beyond)
            raise ValueError(f"{lat[k]:g}, {lon[k]:g} is no latitude and longitude in degrees")
        table[1:3, np.isnan(lat + lon) | ((lat == 0) & (lon == 0))] = np.nan  # no fix
        table[4, table[4] < 0] = np.nan  # how phones say that they do not know
        table[5:][table[5:] == -1] = np.nan
        useful = np.isfinite(table[0]) & np.isfinite(table[[1, 6, 7]]).any(axis=0)
        self.columns: Mapping[str, np.ndarray] = dict(
            zip(COLUMNS, _one_row_per_time(table[:, useful]), strict=True)
        )

    def __len__(self) -> int:
        return len(self.time_s)

    @property
    def time_s(self) -> np.ndarray:
        return self.columns["time_s"]

    def shifted(self, seconds: float) -> GpsTrack:
        return GpsTrack(**{**self.columns, "time_s": self.time_s + seconds})

    def between(self, first: float, last: float) -> GpsTrack:
        inside = (self.time_s >= first) & (self.time_s <= last)
        return GpsTrack(**{name: values[inside] for name, values in self.columns.items()})

    def stating(self, pose: Pose) -> GpsTrack:
        """With that place or that heading throughout, where the pose has one."""
        stated = {"lat": pose.lat, "lon": pose.lon, "compass_deg": pose.heading_deg}
        known = {name: value for name, value in stated.items() if math.isfinite(value)}
        return GpsTrack(**{**self.columns, **known})

    @property
    def heading_source(self) -> str:
        """The one that gave most headings."""
        headings = self._resolved[2]
        names, counts = np.unique(headings.source, return_counts=True)
        return str(names[np.argmax(counts)]) if len(names) else "course"

    def poses(
        self,
        mount: Mount | None = None,
        onto: Poses | None = None,
        moments: Callable[[np.ndarray], np.ndarray] = np.asarray,
    ) -> Poses:
        """By time, and without the mount's lag; or added `onto` poses that have other `moments`."""
        poses = onto or Poses()
        times, places, headings = self._resolved
        lags = [*map((mount or Mount()).lag_of, headings.source)]
        stands, true = len(self) == 1, headings.time_s - lags
        order = np.argsort(true, kind="stable")
        poses.add_places(moments(times) * (not stands), places, stands)
        poses.add_headings(moments(true[order]) * (not stands), headings.degrees[order], stands)
        return poses

    @cached_property
    def _resolved(self) -> tuple[np.ndarray, Pose, Headings]:
        """The fixes' times and places, and the headings."""
        placed = np.isfinite(self.columns["lat"])
        fixes = {name: values[placed] for name, values in self.columns.items()}
        times, lat, lon = fixes["time_s"], fixes["lat"], fixes["lon"]
        speed, course, source, error = fixes["speed"], fixes["course_deg"], "course", VELOCITY_ERROR
        compass, compass_source = self.columns["compass_deg"], "compass"
        derived, own_speed, own_error = _velocities(times, lat, lon)
        speed = np.where(np.isnan(speed), own_speed, speed)
        if np.isnan(course).all() and _is_course(fixes, derived, speed):
            course = fixes["heading_deg"]
        elif np.isnan(compass).all() and np.isfinite(self.columns["heading_deg"]).any():
            compass = self.columns["heading_deg"]
            compass_source = "compass" if np.isfinite(course).any() else "course"
        if np.isnan(course).all():
            course, source, error = derived, "positions", own_error

        # Places are slow to show a stop, and a stated course is noise from its first moment.
        stray = np.isnan(fixes["speed"]) & (np.abs(azimuth_error(course, derived)) > ALONG)
        pace = np.where(stray & (speed < WALKING_SPEED), 0, speed)
        heading, backwards = _followed(CourseFollower(error), times, lat, lon, course, pace)
        read = np.isfinite(compass)
        dial = Poses()
        dial.add_headings(self.time_s[read], compass[read])
        facing = dial.at(times).heading_deg
        against = (np.abs(azimuth_error(course, facing)) > REVERSAL) & (speed >= LEAST_SPEED)
        backwards = np.where(np.isnan(facing), backwards, against)
        # What carries a compass and states no course may be a drone, which flies sideways too.
        unread = np.isnan(facing) & (source != "positions" or not read.any())
        headings = Headings(
            np.r_[self.time_s[read], times[unread]],
            np.r_[compass[read], heading[unread]],
            np.repeat([compass_source, source], [read.sum(), unread.sum()]),
        )
        places = Pose(lat, lon, math.nan, fixes["alt_m"], np.where(backwards, 0 - speed, speed))
        return times, places, headings


def _one_row_per_time(table: np.ndarray) -> np.ndarray:
    """Sorted by time. Rows of one time complete each other."""
    times, group = np.unique(table[0], return_inverse=True)
    merged = np.full((len(table), len(times)), np.nan)
    for own, values in zip(merged, table, strict=True):
        known = np.isfinite(values)
        own[group[known]] = values[known]
    return merged


def _followed(follower: CourseFollower, *columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The heading at each fix, and whether it was driven backwards, with hindsight."""
    fixes = zip(*(each.tolist() for each in columns), strict=True)
    rows = [(follower.add(*fix), len(follower.reversed_legs) - 1) for fix in fixes]
    travel, legs = np.reshape(rows, (-1, 2)).T
    backwards = np.array(follower.reversed_legs)[legs.astype(int)]
    return (travel + 180 * backwards) % 360, backwards


def _is_course(fixes: dict[str, np.ndarray], travel: np.ndarray, speed: np.ndarray) -> bool:
    """Whether heading_deg is one: it follows the travel, and does something that no compass does.

    A course turns round at once, and at a stop it is empty, zero or noise. A car's heading that
    comes with a speed is taken for one in any case.
    """
    heading, moving, standing = fixes["heading_deg"], speed >= LEAST_SPEED, speed < LEAST_SPEED
    aside = np.abs(azimuth_error(heading, travel))[moving]
    if np.sum(aside < ALONG) <= np.sum(aside >= ALONG):
        return False
    turns = azimuth_error(heading[1:], heading[:-1])
    blank = np.nan_to_num(heading) == 0
    return bool(
        np.any(fixes["speed"] > WALKING_SPEED)
        or np.any(np.abs(turns[moving[1:]]) > REVERSAL)
        or np.sum(np.abs(turns[standing[1:]]) > SHARPEST_TURN) > standing.sum() / 4
        or (standing.any() and blank[standing].mean() > 0.5 > blank[moving].mean())
    )


def _velocities(
    times: np.ndarray, lat: np.ndarray, lon: np.ndarray
) -> tuple[np.ndarray, np.ndarray, float]:
    """The course and the speed at each fix, from the places a second before and after it.

    A speed that may be the places' scatter alone is 0. The last value is the velocities' error.
    """
    if len(times) < 2:
        return np.full(len(times), np.nan), np.full(len(times), np.nan), VELOCITY_ERROR
    bearing, distance = towards((lat[:-1], lon[:-1]), (lat[1:], lon[1:]))
    path = np.r_[0, np.cumsum(distance * np.exp(1j * np.radians(bearing)))]
    reach = max(float(np.median(np.diff(times))), 1.0)
    # Nothing is measured across a gap.
    runs = np.r_[0, np.cumsum(np.diff(times) > LONGEST_GAP * reach)]
    early = np.maximum(times - reach, times[np.searchsorted(runs, runs)])
    late = np.minimum(times + reach, times[np.searchsorted(runs, runs, side="right") - 1])
    travelled = np.interp(late, times, path) - np.interp(early, times, path)
    velocity = travelled / np.where(late > early, late - early, np.nan)

    # Third differences hold the scatter and little of the driving. For a random walk their median
    # size is 4.1 times the error of such a velocity along one axis.
    jerks = np.diff([np.interp(times + k * reach, times, path) for k in range(-2, 2)], 3, axis=0)
    scatter = float(np.median(np.abs(jerks[0, 2:-1]))) / 4.1 if len(times) > 6 else 0.0
    error = max(scatter / reach, 0.01)
    speed = np.abs(velocity)
    fast = [np.interp(times + k * reach, times, np.nan_to_num(speed)) for k in (-1, 0, 1)]
    standing = np.median(fast, axis=0) < min(3.5 * error, 2 * LEAST_SPEED)
    return np.angle(velocity, deg=True) % 360, np.where(standing, 0 * speed, speed), error
