"""The spectrum of one stretch of road, and the text in which logs and messages carry it."""

from __future__ import annotations

import base64
from dataclasses import dataclass

import numpy as np

VERSION = "v1"
POINTS = 180
STEP_DB = 0.1  # of one byte
FARTHEST = 1e4  # metres from the row's place


@dataclass(frozen=True, eq=False)
class RoadSpectrum:
    """Capon's spectrum round the horizon, over about a second of driving.

    east, north: metres from the place of the row that carries it to the middle of its stretch.
    heading_deg: the array's, on that stretch.
    error_deg: the RMS error that the array's model is expected to give any bearing.
    level_db: (POINTS,), at equal steps of the compass bearing, clockwise from north.
    """

    east: float
    north: float
    heading_deg: float
    error_deg: float
    level_db: np.ndarray

    def text(self) -> str:
        """`v1 EAST NORTH HEADING ERROR LEVELS`. Each level is a byte of base64, below the peak."""
        below = np.minimum(np.round((self.level_db.max() - self.level_db) / STEP_DB), 255)
        levels = base64.b64encode(below.astype(np.uint8).tobytes()).decode()
        pose = f"{self.east:.1f} {self.north:.1f} {self.heading_deg:.0f}"
        return f"{VERSION} {pose} {self.error_deg:.1f} {levels}"

    @classmethod
    def from_text(cls, text: str) -> RoadSpectrum | None:
        """None for anything else, such as a row that a loss of power cut short."""
        try:
            version, *numbers, levels = str(text).split()
            east, north, heading, error = map(float, numbers)
            below = base64.b64decode(levels, validate=True)
        except ValueError:
            return None
        whole = version == VERSION and len(below) == POINTS and below.count(below[0]) < POINTS
        sane = abs(east) + abs(north) < FARTHEST and 0 <= heading <= 360 and 0 < error <= 90
        level_db = -STEP_DB * np.frombuffer(below, np.uint8)
        return cls(east, north, heading, error, level_db) if whole and sane else None
