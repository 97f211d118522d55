"""A transmitter's place and its 95% region."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

import numpy as np
from scipy.spatial import ConvexHull

from .frame import LocalFrame

#: Metres. The receiver's own place is no better known.
LEAST_RADIUS = 5.0


class NoFixError(ValueError):
    """The measurements are well formed, and do not say where the transmitter is."""


@dataclass(frozen=True)
class Fix:
    """radius95_m: of the circle that holds the transmitter with a chance of 95%.

    region: an ellipse that does too, as (2, corners) latitudes and longitudes.
    places: the distinct ones that it rests on. reflected: the share whose bearings were set aside.
    heading_error_deg: what the first receiver that moved adds to its bearings.
    candidates: the places that mirror bearings leave open, if several, with the likeliest first.
        Each has its `chance`, and the radius and the region that hold if it is the right one.
        The fix itself is then at the first, and its radius and its region span them all.
    draws: (2, n) latitudes and longitudes, equally likely, from the posterior over all its places.
    error_deg: the standard deviation that was assumed or measured for one bearing.
    velocity_mps: east and north, if the transmitter moves. The place is then that at the last row.
    time_s: when the transmitter was last heard, if the survey has times.
    caution: why the fix is in doubt and what would settle it, in sentences, or else empty.
    spectra: how many driving spectra it rests on, or 0 if it is from bearings or strengths.
    """

    lat: float
    lon: float
    radius95_m: float
    region: np.ndarray
    places: int
    reflected: float = np.nan
    heading_error_deg: float = np.nan
    chance: float = 1.0
    candidates: tuple[Fix, ...] = ()
    draws: np.ndarray = field(default_factory=lambda: np.empty((2, 0)), repr=False)
    error_deg: float = np.nan
    velocity_mps: tuple[float, float] | None = None
    time_s: float = np.nan
    caution: str = ""
    spectra: int = 0

    def distance_to(self, lat: float, lon: float) -> float:
        """In metres."""
        return float(np.hypot(*LocalFrame(self.lat, self.lon).to_metres(lat, lon)))

    def radius_from(self, place: Fix) -> float:
        """`radius95_m` as it would be round one of the candidates, or round the fix itself."""
        if not self.candidates:
            return self.radius95_m
        return max(
            place.distance_to(each.lat, each.lon) + each.radius95_m for each in self.candidates
        )


def fix_from(
    frame: LocalFrame, cloud: np.ndarray, places: int, centre: np.ndarray, widening: float
) -> Fix:
    """cloud: draws of the place, (n, 2) in metres, which are moved `widening` times as far out."""
    blur = np.random.default_rng(0).normal(0, LEAST_RADIUS / 2.45, cloud.shape)
    away = widening * (cloud - centre) + blur
    distances = np.linalg.norm(away, axis=1)
    radius = float(np.quantile(distances, 0.95))
    shape = np.linalg.cholesky(np.cov(away[distances <= radius].T))
    size = np.quantile(np.linalg.norm(np.linalg.solve(shape, away.T), axis=0), 0.95)
    circle = np.exp(2j * np.pi * np.arange(64) / 64).view(float).reshape(-1, 2)
    lat, lon = frame.to_degrees(centre)
    region = np.array(frame.to_degrees(centre + size * circle @ shape.T))
    draws = np.array(frame.to_degrees(centre + away))
    return Fix(float(lat), float(lon), radius, region, places, draws=draws)


def spanning(frame: LocalFrame, candidates: list[Fix]) -> Fix:
    """One fix from several places, of which the first is the likeliest."""
    corners = np.hstack([each.region for each in candidates])
    hull = corners[:, ConvexHull(frame.to_metres(*corners)).vertices]
    draws = np.hstack(
        [each.draws[:, : round(each.chance * each.draws.shape[1])] for each in candidates]
    )
    fix = replace(candidates[0], region=hull, chance=1.0, candidates=tuple(candidates), draws=draws)
    return replace(fix, radius95_m=fix.radius_from(fix))
