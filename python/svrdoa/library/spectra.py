"""The spectrum of one stretch of road, and the text in which logs and messages carry it."""

from __future__ import annotations

import base64
import math
from dataclasses import dataclass

import numpy as np

VERSION = "v1"
STEP_DB = 0.2  # of one byte
LEAST_POINTS, MOST_POINTS = 36, 1440


@dataclass(frozen=True, eq=False)
class PlacedSpectrum:
    """Capon's spectrum round the horizon, over about a second of driving.

    lat, lon, heading_deg: the array's mean pose on that stretch.
    error_deg: the RMS error that the array's model is expected to give any bearing.
    level_db: at equal steps of the compass bearing, clockwise from north.
    """

    lat: float
    lon: float
    heading_deg: float
    error_deg: float
    level_db: np.ndarray

    def text(self) -> str:
        """`v1 LAT LON HEADING ERROR LEVELS`. Each level is a byte of base64, below the peak."""
        below = np.minimum(np.round((self.level_db.max() - self.level_db) / STEP_DB), 255)
        levels = base64.b64encode(below.astype(np.uint8).tobytes()).decode()
        pose = f"{self.lat:.6f} {self.lon:.6f} {self.heading_deg:.0f}"
        return f"{VERSION} {pose} {self.error_deg:.1f} {levels}."

    @classmethod
    def from_text(cls, text: str) -> PlacedSpectrum | None:
        """None for anything else, such as a row that a loss of power cut before its full stop."""
        try:
            version, *numbers, levels = text.split()
            lat, lon, heading, error = map(float, numbers)
            below = np.frombuffer(base64.b64decode(levels[:-1], validate=True), np.uint8)
        except ValueError:
            return None
        whole = version == VERSION and levels[-1] == "." and LEAST_POINTS <= len(below) <= MOST_POINTS
        sane = abs(lat) <= 90 and abs(lon) <= 180 and math.isfinite(heading) and 0 < error <= 90
        return cls(lat, lon, heading, error, -STEP_DB * below) if whole and sane else None
