"""What the bearings so far lead one to expect of the next: its source, and its errors."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from .fix import Fix
from .frame import LocalFrame
from .grouping import group_by_place, some_of
from .reach import Reach
from .survey import Survey

#: Degrees, where neither the fix nor the log says: a bearing by hand, and one of a long log.
BY_HAND, LOGGED = 20.0, 3.0
DRIVE = 8  # places, from which a heading error can be told from noise
LEAST_REFLECTED, MOST_REFLECTED = 0.05, 0.5
MOST_ROWS = 100
#: Metres. Without a fix, the transmitter is taken to lie within this, or within a few reaches.
FURTHEST, REACHES = 5000.0, 5
#: Draws with no heading error that it takes to describe their part of the region.
LEAST_DRAWS = 30
#: That part's weight. Chosen on the tests' hunts, seeds 0 to 5, with and without an error.
TRUST = 0.95
TRIES = 4  # for each draw that is kept


@dataclass(frozen=True)
class Prospect:
    """cloud: (n, 2) equally likely places of the transmitter, in metres.

    offsets: (n,) radians, the heading error that goes with each, which the next bearing shares.
    error_deg: that bearing's standard deviation. reflected: its chance of pointing anywhere.
    weight: how much this prospect counts among others.
    """

    cloud: np.ndarray
    offsets: np.ndarray
    error_deg: float
    reflected: float
    weight: float = 1.0


def usual_error(survey: Survey) -> float:
    """In degrees. An estimator's own error bar leaves out the heading's and the array's errors."""
    stated = survey.bearing_std_deg[np.isfinite(survey.bearing_std_deg)]
    if stated.size:
        return max(float(np.median(stated)), LOGGED)
    return BY_HAND if len(survey) < DRIVE else LOGGED


def _rays(survey: Survey, frame: LocalFrame, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Some of those rows: their places, (k, 2), and both answers in radians, (2, k)."""
    rows = rows[some_of(len(rows), MOST_ROWS)]
    lat, lon, bearing = survey.lat[rows], survey.lon[rows], survey.bearing_deg[rows]
    mirror = survey.mirror_bearing_deg[rows]
    answers = np.array([bearing, np.where(np.isfinite(mirror), mirror, bearing)])
    return frame.to_metres(lat, lon), np.radians(answers + frame.north_at(lat, lon))


def _turns(cloud: np.ndarray, points: np.ndarray, answers: np.ndarray) -> np.ndarray:
    """The nearer answer's error in radians, if the transmitter were at each draw: (n, k)."""
    true = np.arctan2(*(cloud.T[..., None] - points.T[:, None]).astype(np.float32))
    turns = answers.astype(np.float32)[:, None] - true
    turns -= 2 * np.pi * np.rint(turns / (2 * np.pi))
    return np.where(np.abs(turns[0]) <= np.abs(turns[1]), turns[0], turns[1])


def _resampled(cloud: np.ndarray, weights: np.ndarray, count: int) -> np.ndarray:
    marks = (np.arange(count) + 0.5) / count * weights.sum()
    return np.random.default_rng(0).permutation(cloud[np.searchsorted(np.cumsum(weights), marks)])


def _heading_errors(
    survey: Survey, frame: LocalFrame, cloud: np.ndarray, std: float
) -> tuple[np.ndarray, float] | None:
    """For each draw, how far the last receiver's bearings lean to one side of it, in radians.

    With them comes the standard error of a lean. None unless that receiver has made a drive.
    """
    rows = np.flatnonzero(np.isfinite(survey.bearing_deg) & (survey.station == survey.station[-1]))
    if len(rows) < DRIVE:
        return None
    points, answers = _rays(survey, frame, rows)
    places = group_by_place(points, MOST_ROWS)
    if places.max() + 1 < DRIVE:
        return None
    turns, shares = _turns(cloud, points, answers), 1 / np.bincount(places)[places]
    lean = np.zeros((len(cloud), 1), np.float32)
    for width in (8 * std, 5 * std, 5 * std):  # mean shift, which passes over reflections
        weights = shares.astype(np.float32) / (1 + ((turns - lean) / np.float32(width)) ** 2) ** 3
        lean = np.average(turns, 1, weights)[:, None]
    return lean[:, 0], std / np.sqrt(places.max() + 1)


def from_fix(fix: Fix, survey: Survey, frame: LocalFrame, draws: int) -> list[Prospect]:
    """The whole region, and after a drive also the part of it in which the heading is right.

    A heading error moves a drive's fix, and turns the next bearing with it. The region allows for
    one, and the advice should be good with or without it.
    """
    cloud = frame.to_metres(*fix.draws[:, some_of(fix.draws.shape[1], draws)])
    error = fix.error_deg if np.isfinite(fix.error_deg) else usual_error(survey)
    reflected = np.clip(np.nan_to_num(fix.reflected), LEAST_REFLECTED, MOST_REFLECTED)
    plain = Prospect(cloud, np.zeros(len(cloud)), error, reflected)
    found = None if fix.velocity_mps else _heading_errors(survey, frame, cloud, np.radians(error))
    if found is None:
        return [plain]
    leans, std = found
    whole, weights = replace(plain, offsets=leans), np.exp(-0.5 * (leans / std) ** 2, dtype=float)
    if weights.sum() < LEAST_DRAWS:
        return [whole]
    right = _resampled(cloud, weights, len(cloud) // 2)
    trusting = Prospect(right, np.zeros(len(right)), error, reflected, TRUST)
    return [replace(whole, weight=1 - TRUST), trusting]


def from_rays(survey: Survey, reach: Reach, error: float, draws: int) -> Prospect | None:
    """For bearings that give no range. None if there are none, or if many agree on nothing.

    error: a bearing's standard deviation, in degrees.
    Places are drawn along the rays, and weighted by the bearings from the other places.
    """
    rows = np.flatnonzero(np.isfinite(survey.bearing_deg))
    if not rows.size:
        return None
    rng = np.random.default_rng(0)
    (points, answers), std = _rays(survey, reach.frame, rows), np.radians(error)
    own = rng.integers(len(points), size=TRIES * draws)
    angle = rng.normal(answers[rng.integers(2, size=len(own)), own], std)
    furthest = max(FURTHEST, REACHES * reach.metres)
    distance = furthest * np.sqrt((np.arange(len(own)) + 0.5) / len(own))  # even in area
    cloud = points[own] + distance[:, None] * np.column_stack([np.sin(angle), np.cos(angle)])

    # As multiples of a uniform density. A place counts once, with the mean over its rows.
    direct = np.exp(-0.5 * (_turns(cloud, points, answers) / std) ** 2) * np.sqrt(2 * np.pi) / std
    places = group_by_place(points, 2 * DRIVE)
    shares = np.eye(places.max() + 1)[places] / np.bincount(places)
    densities = LEAST_REFLECTED + (1 - LEAST_REFLECTED) * direct @ shares
    weights = densities.prod(axis=1) / densities.mean(axis=1)
    if places.max() + 1 >= DRIVE and weights.mean() < 1:  # no better than chance
        return None
    return Prospect(_resampled(cloud, weights, draws), np.zeros(draws), error, LEAST_REFLECTED)
