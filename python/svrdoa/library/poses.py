"""Where an array was, and which way it faced."""

from __future__ import annotations

import copy
import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .angles import azimuth_error

#: Nothing is interpolated across a pause that is longer than this, both in seconds and in
#: usual intervals between fixes. GPS receivers give a fix every second, and may miss one.
LONGEST_GAP = 2.5
#: Degrees between two fixes. In a sharper turn the heading between them is unknown.
SHARPEST_TURN = 60.0


class Pose(NamedTuple):
    """Degrees, metres and metres per second; NaN where unknown. Each may be an array.

    The speed is negative while the car reverses.
    """

    lat: Any = math.nan
    lon: Any = math.nan
    heading_deg: Any = math.nan
    alt_m: Any = math.nan
    speed: Any = math.nan

    @classmethod
    def of(cls, place: tuple[float, float] | None, heading: float | None) -> Pose:
        if place is not None and not (
            len(place) == 2 and abs(place[0]) <= 90 and abs(place[1]) <= 180
        ):
            raise ValueError(f"a place is a latitude and a longitude, in that order, not {place}")
        lat, lon = (math.nan, math.nan) if place is None else place
        return cls(lat, lon, math.nan if heading is None else heading % 360)

    def otherwise(self, other: Pose) -> Pose:
        """With the other's values where these are unknown."""
        return Pose(*(np.where(np.isnan(a), b, a)[()] for a, b in zip(self, other, strict=True)))


class _Series:
    """Rows of values at rising moments. The first column is an angle, in degrees."""

    def __init__(self, width: int, per_second: float, most: int | None) -> None:
        self._per_second, self._latest = per_second, slice(-most if most else None, None)
        self.moments, self.rows = np.empty(0), np.empty((0, width))
        self._stands, self._longest_gap = np.empty(0, bool), 0.0

    @property
    def end(self) -> float:
        return float(self.moments[-1]) if len(self.moments) else -math.inf

    def add(self, moments: ArrayLike, columns: tuple[Any, ...], stands: bool) -> None:
        *spread, times = np.broadcast_arrays(*columns, np.atleast_1d(moments))
        if not len(times):
            return
        table = np.column_stack(spread).astype(float)
        kept = len(self.moments) if times[0] >= self.end else 0
        if times[0] == self.end:
            kept -= 1
            table[0] = np.where(np.isnan(table[0]), self.rows[-1], table[0])
        self.moments = np.r_[self.moments[:kept], times][self._latest]
        self.rows = np.r_[self.rows[:kept], table][self._latest]
        self._stands = np.r_[self._stands[:kept], np.full(len(times), stands)][self._latest]
        intervals = np.sort(np.diff(self.moments))
        usual = intervals[(len(intervals) - 1) // 2] if len(intervals) else 0
        self._longest_gap = LONGEST_GAP * max(self._per_second, usual)

    def at(self, wanted: np.ndarray, widest_turn: float) -> np.ndarray:
        """(width, *wanted.shape)."""
        if not len(self.moments):
            return np.full((self.rows.shape[1], *wanted.shape), np.nan)
        later = np.searchsorted(self.moments, wanted, side="right")
        first, second = np.maximum(later - 1, 0), np.minimum(later, len(self.moments) - 1)
        start, span = self.moments[first], self.moments[second] - self.moments[first]
        holds = (wanted == start) | (self._stands[first] & (wanted > start))
        between = (span > 0) & (span <= self._longest_gap) & (wanted > start)

        before, after = (np.moveaxis(self.rows[each], -1, 0) for each in (first, second))
        steps, turn = after - before, azimuth_error(after[0], before[0])
        steps[0] = np.where(np.abs(turn) <= widest_turn, turn, np.nan)
        share = np.where(between, (wanted - start) / np.where(between, span, 1), np.nan)
        return np.where(holds, before, before + share * steps)


class Poses:
    """A pose at any moment, from fixes that gpsd, a file or a recording gave.

    Between two fixes it is interpolated. Beyond the first and the last, and in a gap, it is
    unknown, since the car may have turned. Places and headings each have their own moments,
    because a course is late and a compass keeps its own pace.

    clock: the field of a record that moments are given in, "time_s" or "middle_sample".
    per_second: moments in a second. most: the fixes to keep, if they come without end.
    """

    def __init__(
        self, clock: str = "time_s", per_second: float = 1.0, most: int | None = None
    ) -> None:
        self.clock = clock
        self._places, self._headings = (_Series(width, per_second, most) for width in (4, 1))
        self.stated = Pose()

    @property
    def end(self) -> float:
        """The moment of the last place."""
        return self._places.end

    @property
    def known(self) -> Pose:
        """For each field, whether any pose has it."""
        lon, lat, alt_m, speed = np.isfinite(self._places.rows).any(axis=0)
        own = Pose(lat, lon, np.isfinite(self._headings.rows).any(), alt_m, speed)
        return Pose(*(np.isfinite(self.stated) | own))

    def add(self, moments: ArrayLike, fixes: Pose, stands: bool = False) -> None:
        """One fix, or several at rising moments. If they `stand`, each holds until the next.

        A second fix for the last moment completes the first. An earlier one starts afresh.
        """
        self.add_places(moments, fixes, stands)
        self.add_headings(moments, fixes.heading_deg, stands)

    def add_places(self, moments: ArrayLike, fixes: Pose, stands: bool = False) -> None:
        """As `add`, without their headings."""
        self._places.add(moments, (fixes.lon, fixes.lat, fixes.alt_m, fixes.speed), stands)

    def add_headings(self, moments: ArrayLike, headings: ArrayLike, stands: bool = False) -> None:
        """As `add`, for headings alone."""
        self._headings.add(moments, (headings,), stands)

    def stating(self, pose: Pose) -> Poses:
        """The same, but always with those of this pose's values that are known."""
        stated = copy.copy(self)
        stated.stated = pose.otherwise(self.stated)
        return stated

    def at(self, moments: ArrayLike) -> Pose:
        """The fields have the shape of `moments`."""
        wanted = np.asarray(moments, float)
        lon, lat, alt_m, speed = self._places.at(wanted, 180)
        lon = np.where(np.abs(lon) > 180, azimuth_error(lon, 0), lon)
        heading = self._headings.at(wanted, SHARPEST_TURN)[0] % 360
        return self.stated.otherwise(Pose(lat, lon, heading, alt_m, speed))
