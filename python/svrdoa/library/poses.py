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
    """Degrees, metres and metres per second; NaN where unknown. Each may be an array."""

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


class Poses:
    """A pose at any moment, from fixes that gpsd, a file or a recording gave.

    Between two fixes it is interpolated. Beyond the first and the last, and in a gap, it is
    unknown, since the car may have turned.

    clock: the field of a record that moments are given in, "time_s" or "middle_sample".
    per_second: moments in a second. most: the fixes to keep, if they come without end.
    """

    def __init__(
        self, clock: str = "time_s", per_second: float = 1.0, most: int | None = None
    ) -> None:
        self.clock, self._per_second, self._most = clock, per_second, most
        self._moments, self._fixes = np.empty(0), np.empty((0, len(Pose._fields)))
        self._stands = np.empty(0, bool)
        self._longest_gap = 0.0
        self._stated = Pose()

    @property
    def end(self) -> float:
        """The moment of the last fix."""
        return float(self._moments[-1]) if len(self._moments) else -math.inf

    @property
    def known(self) -> Pose:
        """For each field, whether any pose has it."""
        return Pose(*(np.isfinite(self._fixes).any(axis=0) | np.isfinite(self._stated)))

    def add(self, moments: ArrayLike, fixes: Pose, stands: bool = False) -> None:
        """One fix, or several at rising moments. If they `stand`, each holds until the next.

        A second fix for the last moment completes the first. An earlier one starts afresh.
        """
        *columns, times = np.broadcast_arrays(*fixes, np.atleast_1d(moments))
        table = np.column_stack(columns).astype(float)
        kept = len(self._moments) if times[0] >= self.end else 0
        if times[0] == self.end:
            kept -= 1
            table[0] = Pose(*table[0]).otherwise(Pose(*self._fixes[-1]))
        latest = slice(-self._most if self._most else None, None)
        self._moments = np.r_[self._moments[:kept], times][latest]
        self._fixes = np.r_[self._fixes[:kept], table][latest]
        self._stands = np.r_[self._stands[:kept], np.full(len(times), stands)][latest]
        intervals = np.sort(np.diff(self._moments))
        usual = intervals[(len(intervals) - 1) // 2] if len(intervals) else 0
        self._longest_gap = LONGEST_GAP * max(self._per_second, usual)

    def stating(self, pose: Pose) -> Poses:
        """The same, but always with those of this pose's values that are known."""
        stated = copy.copy(self)
        stated._stated = pose.otherwise(self._stated)
        return stated

    def at(self, moments: ArrayLike) -> Pose:
        """The fields have the shape of `moments`."""
        wanted = np.asarray(moments, float)
        if not len(self._moments):
            return self._stated.otherwise(
                Pose(*np.full((len(Pose._fields), *wanted.shape), np.nan))
            )
        later = np.searchsorted(self._moments, wanted, side="right")
        first, second = np.maximum(later - 1, 0), np.minimum(later, len(self._moments) - 1)
        start, span = self._moments[first], self._moments[second] - self._moments[first]
        holds = (wanted == start) | (self._stands[first] & (wanted > start))
        between = (span > 0) & (span <= self._longest_gap) & (wanted > start)

        before, after = (Pose(*np.moveaxis(self._fixes[each], -1, 0)) for each in (first, second))
        turn = azimuth_error(after.heading_deg, before.heading_deg)
        steps = Pose(*np.subtract(after, before))._replace(
            lon=azimuth_error(after.lon, before.lon),
            heading_deg=np.where(np.abs(turn) <= SHARPEST_TURN, turn, np.nan),
        )
        share = np.where(between, (wanted - start) / np.where(between, span, 1), np.nan)
        found = Pose(*np.where(holds, before, np.array(before) + share * np.array(steps)))
        lon = np.where(np.abs(found.lon) > 180, azimuth_error(found.lon, 0), found.lon)
        return self._stated.otherwise(found._replace(lon=lon, heading_deg=found.heading_deg % 360))
