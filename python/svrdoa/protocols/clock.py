"""Relates another clock to this computer's."""

from __future__ import annotations

import math
from collections import deque

MEMORY = 30.0  # seconds
#: Clocks that differ by less are taken to be the same, and the difference to be a delay.
AGREEMENT = 2.0


def significant(offset: float) -> float:
    return offset if abs(offset) >= AGREEMENT else 0.0


class Clock:
    """A stream may count from zero, and a computer in the field may have no right time.

    offset: ours less the other, from the reading that has lately come with the least delay.
    """

    def __init__(self) -> None:
        self._lags: deque[tuple[float, float]] = deque()
        self._last = -math.inf
        self.offset = 0.0

    def read(self, theirs: float, now: float) -> float:
        """Takes in a reading that arrived at `now`, and returns it on our clock."""
        if not math.isfinite(theirs):
            return now
        if theirs <= self._last:  # it has started again
            self._lags.clear()
        self._last = theirs
        while self._lags and self._lags[-1][1] >= now - theirs:
            self._lags.pop()
        self._lags.append((now, now - theirs))
        while self._lags[0][0] < now - MEMORY:
            self._lags.popleft()
        self.offset = self._lags[0][1]
        return theirs + significant(self.offset)
