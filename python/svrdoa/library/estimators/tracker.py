"""The tracker on NumPy arrays."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import ArrayLike

from ..kernels import kernel
from .estimates import Estimates
from .records import RECORD_DTYPE


class Tracker:
    """Groups estimates by frequency and direction into tracks, as the block `tracker` does.

    interval: seconds between reports. memory: seconds for which a silent track is kept.

    Reports are records, of RECORD_DTYPE. Each interval gives one for every track that was heard
    in it, the best first, or else one that is not valid. A report's direction is smoothed over
    the track's past, holds at its `time`, and has rates in degrees per second.
    """

    def __init__(self, interval: float = 0.1, memory: float = math.inf) -> None:
        self._native = kernel.tracker(interval, memory)

    def add(self, records: np.ndarray) -> np.ndarray:
        """Takes records in the order of their windows, and returns the reports that fall due."""
        if getattr(records, "dtype", None) != RECORD_DTYPE:
            raise TypeError("expected records, such as those from svrdoa.records_of(found, time)")
        return self._native.add(records)

    def flush(self) -> np.ndarray:
        """The reports on the interval so far."""
        return self._native.flush()

    def emitters(self) -> np.ndarray:
        """A record for each confirmed track over its whole life, by frequency."""
        return self._native.emitters()

    def clear(self) -> None:
        self._native.clear()


def records_of(
    found: Estimates,
    time: ArrayLike,
    duration: ArrayLike = 0.0,
    frequency: ArrayLike = math.nan,
    heading: ArrayLike = math.nan,
) -> np.ndarray:
    """Records for estimates of the shape (windows,) or (windows, sources).

    Each of the other arguments is one value for all the windows, or one for each.

    time, duration: of the window, in seconds. frequency: hertz.
    heading: of the array, in degrees from north. With it, tracks follow compass bearings.
    """
    if found.records.ndim > 2:
        raise ValueError(f"estimates must be (windows, sources), not {found.records.shape}")
    estimates = np.atleast_2d(found.records.T).T
    records = kernel.blank_records(estimates.size).reshape(estimates.shape)
    records["found"], records["windows"] = estimates, estimates["valid"]
    records["source"], records["sources"] = np.arange(estimates.shape[1]), estimates.shape[1]
    per_window = {"time": time, "first_time": time, "last_time": np.add(time, duration)}
    for name, values in (per_window | {"frequency": frequency, "heading": heading}).items():
        if np.size(values) not in (1, len(records)):
            raise ValueError(f"there are {len(records)} windows, but {np.size(values)} of {name}")
        records[name] = np.reshape(values, (-1, 1))
    return records.ravel()
