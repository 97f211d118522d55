"""The places that the receiver can get to, and the advice to go to one of them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .fix import Fix
from .frame import LocalFrame
from .survey import MOST_RADIUS, Survey, check_places

GOLDEN_ANGLE = np.pi * (3 - np.sqrt(5))


@dataclass(frozen=True)
class Advice:
    """A place to measure next, `distance_m` from the start on the compass course `course_deg`.

    shrink: for a fix, the share of the region's area that a bearing there is expected to remove.
    axis_deg: for an array with a mirror, the compass direction in which to lay its line.
    expected_gain_db: for a map, the fall in its RMS error; for a relay, the rise in its weaker
        link. It is that of this place together with those advised before it.
    Those that do not apply are NaN.
    fixes: those that the advice for a fix rests on. Bearings without a range give none.
    """

    lat: float
    lon: float
    distance_m: float
    course_deg: float
    shrink: float = np.nan
    axis_deg: float = np.nan
    expected_gain_db: float = np.nan
    fixes: tuple[Fix, ...] = field(default=(), repr=False, compare=False)


def spread_over_disc(count: int) -> np.ndarray:
    """Points that cover the unit disc evenly, (count, 2): Vogel's sunflower."""
    k = np.arange(count)
    return (np.sqrt(k / (count - 1)) * np.exp(1j * GOLDEN_ANGLE * k)).view(float).reshape(-1, 2)


def ring(count: int) -> np.ndarray:
    """Points on the unit circle, (count, 2)."""
    return np.exp(2j * np.pi * np.arange(count) / count).view(float).reshape(-1, 2)


class Reach:
    """The disc of `metres` round a start, on a plane that has the start at 0, 0 and north at +y."""

    def __init__(self, lat: float, lon: float, metres: float) -> None:
        if not 0 < metres <= MOST_RADIUS:
            raise ValueError(
                f"the reach must be above 0 and at most {MOST_RADIUS:.0f} metres, not {metres:g}"
            )
        self.frame = LocalFrame(lat, lon)
        # Short by enough to stay within reach when printed to 7 decimals, or reckoned on a sphere.
        self.metres = max(0.994 * metres - 0.02, metres / 2)

    @classmethod
    def after(cls, survey: Survey, metres: float, start: Sequence[float] | None) -> Reach:
        """Round `start`, or else round the survey's last row."""
        lat, lon = (survey.lat[-1], survey.lon[-1]) if start is None else start
        check_places("the start", lat, lon, survey.frame)
        return cls(lat, lon, metres)

    def nearest_to(self, points: np.ndarray) -> np.ndarray:
        """Points (..., 2), with those that are out of reach pulled in to its edge."""
        distance = np.linalg.norm(points, axis=-1, keepdims=True)
        return points * (self.metres / np.maximum(distance, self.metres))

    def advice(self, point: np.ndarray, **expected: Any) -> Advice:
        lat, lon = self.frame.to_degrees(point)
        course = float(np.degrees(np.arctan2(*point)) % 360)
        return Advice(float(lat), float(lon), float(np.hypot(*point)), course, **expected)
