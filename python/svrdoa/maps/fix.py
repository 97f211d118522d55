"""A transmitter's place and its 95% region."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

import numpy as np
from scipy.spatial import ConvexHull

from .frame import LocalFrame

#: Metres. The receiver's own place is no better known.
LEAST_RADIUS = 8.0
DRAWS = 2000  # for a fix that spans several places


class NoFixError(ValueError):
    """The measurements are well formed, and do not say where the transmitter is."""


@dataclass(frozen=True)
class Fix:
    """radius95_m: of the circle that holds the transmitter with a chance of 95%.

    region: a convex polygon that does too, as (2, corners) latitudes and longitudes.
    places: the distinct ones that it rests on. reflected: the share whose bearings were set aside.
    heading_error_deg: what the first receiver that moved adds to its bearings.
    candidates: the separate places that fit, if several do, with the best guess first.
        Each has its `chance`, and the radius and the region that hold if it is the right one.
        The fix itself is then at the first, and its radius and its region span them all.
    draws: (2, n) latitudes and longitudes, equally likely, from the posterior over all its places.
    error_deg: the standard deviation that was assumed or measured for one bearing.
    velocity_mps: east and north, if the transmitter moves. The place is then that at the last row.
    velocity95_mps: the true velocity is within this of it, with a chance of 95%.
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
    velocity95_mps: float = np.nan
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
        away = LocalFrame(place.lat, place.lon).to_metres(*self.draws)
        reaches = (
            place.distance_to(each.lat, each.lon) + min(each.radius95_m, place.radius95_m)
            for each in self.candidates
        )
        return max(float(np.quantile(np.linalg.norm(away, axis=1), 0.95)), *reaches)


def fix_from(
    frame: LocalFrame, cloud: np.ndarray, places: int, centre: np.ndarray, widening: float
) -> Fix:
    """cloud: draws of the place, (n, 2) in metres, which are moved `widening` times as far out."""
    blur = np.random.default_rng(0).normal(0, LEAST_RADIUS / 2.45, cloud.shape)
    away = widening * (cloud - centre) + blur
    distances = np.linalg.norm(away, axis=1)
    radius = float(np.quantile(distances, 0.95))
    # The corners come from the draws, since an ellipse would fit neither a wedge nor a ridge.
    core = away[distances <= radius]
    shape = np.linalg.cholesky(np.cov(core.T))
    sizes = np.linalg.norm(np.linalg.solve(shape, (away - core.mean(axis=0)).T), axis=0)
    inner = away[sizes <= np.quantile(sizes, 0.97)]
    lat, lon = frame.to_degrees(centre)
    region = np.array(frame.to_degrees(centre + inner[ConvexHull(inner).vertices]))
    draws = np.array(frame.to_degrees(centre + away))
    return Fix(float(lat), float(lon), radius, region, places, draws=draws)


def spanning(frame: LocalFrame, places: list[Fix], odds: list[float] | list[int]) -> Fix:
    """One fix from one or several places, of which the first is the best guess."""
    if len(places) == 1:
        return places[0]
    chances = np.divide(odds, sum(odds)).tolist()
    candidates = [replace(each, chance=p) for each, p in zip(places, chances, strict=True)]
    corners = np.hstack([each.region for each in candidates])
    hull = corners[:, ConvexHull(frame.to_metres(*corners)).vertices]
    draws = np.hstack(
        [
            each.draws[
                :, np.linspace(0, each.draws.shape[1] - 1, round(each.chance * DRAWS), dtype=int)
            ]
            for each in candidates
        ]
    )
    fix = replace(candidates[0], region=hull, chance=1.0, candidates=tuple(candidates), draws=draws)
    return replace(fix, radius95_m=fix.radius_from(fix))
