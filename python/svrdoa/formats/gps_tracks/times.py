"""The times of fixes."""

from __future__ import annotations

from datetime import datetime, time, timezone

import numpy as np

DAY = 86400.0


def unix_time(moment: datetime) -> float:
    """It is UTC unless it says otherwise."""
    return (moment if moment.tzinfo else moment.replace(tzinfo=timezone.utc)).timestamp()


def time_of_day(clock: time) -> float:
    return 3600 * clock.hour + 60 * clock.minute + clock.second + clock.microsecond / 1e6


def dated(times_of_day: np.ndarray, near: float | None) -> np.ndarray:
    """Seconds that go on rising past midnight, on the day that brings them nearest to `near`."""
    times = np.unwrap(times_of_day, period=DAY)
    if near is None or not len(times):
        return times - times[:1]
    return times + DAY * np.round((near - (times[0] + times[-1]) / 2) / DAY)
