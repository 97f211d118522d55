"""The last half minute of an estimator's messages, and which of its tracks are heard now."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Mapping
from typing import Any

import numpy as np

MOST_TRACKS = 6  # shown at once
MOST_RATE = 20  # readings of a track that are kept per second
LINGER = 0.25  # seconds for which a track stays up after the others go on without it
LEAD = 3.0  # dB by which another must be stronger to take the headline from a track
FIELDS = (
    "azimuth_deg",
    "azimuth_std_deg",
    "elevation_deg",
    "mirror_azimuth_deg",
    "mirror_elevation_deg",
    "heading_deg",
    "snr_db",
    "frequency_hz",
    "azimuth_rate_deg_s",
    "azimuth_rate_std_deg_s",
    "bearing_rate_deg_s",
)
READING = np.dtype([(name, float) for name in ("arrived", "track", *FIELDS)])


class Readings:
    """`add` may be called from any thread. Times are seconds."""

    def __init__(self) -> None:
        self._rows: deque[tuple[float, ...]] = deque(maxlen=30 * MOST_RATE * MOST_TRACKS)
        self._best_arrived = -math.inf
        self._skips = False
        self._leader = math.nan

    def add(self, message: Mapping[str, Any], now: float) -> None:
        """An interval's messages come best first, and are kept or skipped together."""
        if not message.get("valid"):
            return
        rank, track = message.get("source", 0), message.get("track", 0)
        if not rank:
            self._skips = now - self._best_arrived < 1 / MOST_RATE
            self._best_arrived = self._best_arrived if self._skips else now
        if not self._skips and rank < MOST_TRACKS:
            # Sources that have no track are told apart by their ranks.
            key = track if 0 < track < math.inf else -rank
            self._rows.append((now, key, *(message.get(name, math.nan) for name in FIELDS)))

    def table(self) -> np.ndarray:
        """Of READING, the oldest first."""
        return np.array(list(self._rows.copy()), READING)

    def current(self, table: np.ndarray, since: float) -> np.ndarray:
        """The last reading of each track that is heard: the strongest, and the rest by number.

        There are none if the newest arrived before `since`.
        """
        if not len(table) or table["arrived"][-1] < since:
            return table[:0]
        recent = table[table["arrived"] > table["arrived"][-1] - LINGER][::-1]
        latest = recent[np.sort(np.unique(recent["track"], return_index=True)[1])][:MOST_TRACKS]
        level = np.nan_to_num(latest["snr_db"]) + LEAD * (latest["track"] == self._leader)
        self._leader = latest["track"][level.argmax()]
        return latest[np.lexsort([latest["track"], latest["track"] != self._leader])]
