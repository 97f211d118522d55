"""Where to take the next bearing, so that the transmitter's region shrinks most."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from ..library.angles import azimuth_error
from .fix import Fix, NoFixError
from .grouping import SAME_PLACE, some_of
from .information import NextBearing
from .locating import locate
from .reach import Advice, Reach, ring, spread_over_disc
from .survey import Survey

MOST_DRAWS = 2000
#: Degrees, where neither the fix nor the log says: a bearing by hand, and one of a long log.
BY_HAND, LOGGED, MOST_BY_HAND = 20.0, 3.0, 8
LEAST_REFLECTED, MOST_REFLECTED = 0.05, 0.5
#: Metres. Without a range, the transmitter is taken to lie between these, or within a few reaches.
NEAREST, FURTHEST, REACHES = 50.0, 5000.0, 5
STARTS, ROUNDS = 3, 4  # of the search's refinement


def advise(
    survey: Survey,
    reach_m: float,
    fixes: Sequence[Fix] | None = None,
    start: Sequence[float] | None = None,
) -> Advice:
    """The place within `reach_m` of the survey's last row where a bearing would say most.

    fixes: the survey's, if `locate` has already given them. With several, the gains are averaged.
    start: a latitude and longitude to set out from, in place of the last row's.

    One bearing is enough. Raises NoFixError if the bearings agree on nothing.
    """
    reach = Reach.after(survey, reach_m, start)
    try:
        fixes = fixes or locate(survey)
    except NoFixError:
        if not _lacks_only_range(survey):
            raise
        regions = [(_wedge(survey, reach), _error_of(survey), LEAST_REFLECTED)]
    else:
        regions = [_region_of(fix, survey, reach, MOST_DRAWS // len(fixes)) for fix in fixes]
    bearings = [NextBearing(*region) for region in regions]

    def information(places: np.ndarray) -> np.ndarray:
        return np.mean([each.information(places) for each in bearings], axis=0)

    best, nats = _search(information, reach, np.vstack([region[0] for region in regions]))
    has_mirror = np.isfinite(survey.mirror_bearing_deg).any()
    axis = bearings[0].best_axis(best) if has_mirror else np.nan
    return reach.advice(best, shrink=float(-np.expm1(-nats)), axis_deg=axis, fixes=tuple(fixes or ()))


def _region_of(
    fix: Fix, survey: Survey, reach: Reach, most: int
) -> tuple[np.ndarray, float, float]:
    """The arguments of `NextBearing`."""
    cloud = reach.frame.to_metres(*fix.draws[:, some_of(fix.draws.shape[1], most)])
    error = fix.error_deg if np.isfinite(fix.error_deg) else _error_of(survey)
    return cloud, error, np.clip(np.nan_to_num(fix.reflected), LEAST_REFLECTED, MOST_REFLECTED)


def _error_of(survey: Survey) -> float:
    """In degrees. An estimator's own error bar leaves out the heading's and the array's errors."""
    stated = survey.bearing_std_deg[np.isfinite(survey.bearing_std_deg)]
    if stated.size:
        return max(float(np.median(stated)), LOGGED)
    return BY_HAND if len(survey) <= MOST_BY_HAND else LOGGED


def _lacks_only_range(survey: Survey) -> bool:
    """Whether the bearings are all from one place, or most of them are parallel."""
    rows = np.flatnonzero(np.isfinite(survey.bearing_deg))
    if not rows.size:
        return False
    answers = survey.answers_on_plane()[:, rows[some_of(len(rows), 300)]]
    turns = np.fmin(*np.abs(azimuth_error(answers[:, None], answers.reshape(-1, 1))))
    parallel = np.mean(turns < 2 * _error_of(survey), axis=1).max() > 0.5
    return bool(parallel or np.ptp(survey.points[rows, :2], axis=0).max() < 2 * SAME_PLACE)


def _wedge(survey: Survey, reach: Reach) -> np.ndarray:
    """Draws along the bearings and their mirrors, from where the last was taken: (n, 2)."""
    rng = np.random.default_rng(0)
    last = np.flatnonzero(np.isfinite(survey.bearing_deg))[-1]
    answers = np.array([survey.bearing_deg, survey.mirror_bearing_deg])
    angle = rng.normal(rng.choice(answers[np.isfinite(answers)], MOST_DRAWS), _error_of(survey))
    # Even in range: between a prior that is even in area and one that is even in log range.
    distance = np.linspace(NEAREST, max(FURTHEST, REACHES * reach.metres), MOST_DRAWS)
    away = distance * np.array([np.sin(np.radians(angle)), np.cos(np.radians(angle))])
    return reach.frame.to_metres(survey.lat[last], survey.lon[last]) + away.T


def _search(
    worth: Callable[[np.ndarray], np.ndarray], reach: Reach, cloud: np.ndarray
) -> tuple[np.ndarray, float]:
    """The best place in reach, and its worth: a coarse cover, then ever smaller rings.

    The cover takes in the edge, where the best place mostly is, and the cloud itself, which may
    be far smaller than the reach.
    """
    cover = reach.metres * np.vstack([spread_over_disc(60), ring(36)])
    places = np.vstack([cover, reach.nearest_to(cloud[some_of(len(cloud), 40)])])
    values = worth(places)
    for step in 0.5 ** np.arange(1, ROUNDS + 1):
        leaders = places[np.argsort(-values)[:STARTS]]
        # The information changes over the distance to the nearer part of the cloud.
        scale = np.quantile(np.linalg.norm(cloud - leaders[:, None], axis=-1), 0.25, axis=1)
        around = step * np.minimum(scale, reach.metres / 2)[:, None, None] * ring(6)
        tried = reach.nearest_to((leaders[:, None] + around).reshape(-1, 2))
        places, values = np.vstack([places, tried]), np.append(values, worth(tried))
    return places[np.argmax(values)], float(values.max())
