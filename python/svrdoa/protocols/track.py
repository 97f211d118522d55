"""A moving station's recent places, to look up by time."""

from __future__ import annotations

import math
from collections import deque
from typing import NamedTuple

from ..library.angles import azimuth_error

#: Seconds. Nothing is interpolated across a longer gap, nor across a turn of more degrees.
LONGEST_GAP, SHARPEST_TURN = 2.5, 60.0


class Position(NamedTuple):
    """Degrees, metres and metres per second; NaN where unknown."""

    lat: float = math.nan
    lon: float = math.nan
    heading_deg: float = math.nan
    alt_m: float = math.nan
    speed: float = math.nan


class Track:
    def __init__(self) -> None:
        self._fixes: deque[tuple[float, Position]] = deque(maxlen=3000)

    @property
    def end(self) -> float:
        return self._fixes[-1][0] if self._fixes else -math.inf

    def add(self, time: float, position: Position) -> None:
        """A second report for the same time completes the first."""
        if time == self.end:
            pairs = zip(position, self._fixes.pop()[1], strict=True)
            position = Position(*(old if math.isnan(new) else new for new, old in pairs))
        if time < self.end:
            self._fixes.clear()
        self._fixes.append((time, position))

    def at(self, time: float) -> Position:
        """Between the two fixes around it. Never beyond them, since the car may have turned."""
        later = None
        for start, first in reversed(self._fixes):
            if start <= time:
                if later is None or later[0] - start > LONGEST_GAP:
                    return first if start == time else Position()
                return _between(first, later[1], (time - start) / (later[0] - start))
            later = start, first
        return Position()


def _between(first: Position, second: Position, share: float) -> Position:
    turn = float(azimuth_error(second.heading_deg, first.heading_deg))
    east = float(azimuth_error(second.lon, first.lon))
    plain = Position(*(a + share * (b - a) for a, b in zip(first, second, strict=True)))
    return plain._replace(
        lon=(first.lon + share * east + 180) % 360 - 180,
        heading_deg=(first.heading_deg + share * turn) % 360
        if abs(turn) <= SHARPEST_TURN
        else math.nan,
    )
