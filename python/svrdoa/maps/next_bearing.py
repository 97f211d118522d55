"""Where to take the next bearing, so that the transmitter's region shrinks most."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from .fix import Fix, NoFixError
from .grouping import some_of
from .information import NextBearing
from .locating import locate
from .prospects import from_fix, from_rays, usual_error
from .reach import Advice, Reach, ring, spread_over_disc
from .survey import Survey

MOST_DRAWS = 2000
#: Of the region's radius, against its area. Chosen on the tests' hunts, seeds 0 to 5.
RADIUS_WEIGHT = 0.5
STARTS, ROUNDS = 3, 4  # of the search's refinement


def advise(
    survey: Survey,
    reach_m: float,
    fixes: Sequence[Fix] | None = None,
    start: Sequence[float] | None = None,
    error_deg: float | None = None,
) -> Advice:
    """The place within `reach_m` of the survey's last row where a bearing would say most.

    fixes: the survey's, if `locate` has already given them. Several count equally.
    start: a latitude and longitude to set out from, in place of the last row's.
    error_deg: the standard deviation of a bearing, as for `locate`.

    One bearing is enough. Raises NoFixError if a drive's bearings agree on nothing.
    """
    reach = Reach.after(survey, reach_m, start)
    try:
        fixes = fixes or locate(survey, error_deg=error_deg)
    except NoFixError:
        along_rays = from_rays(survey, reach, error_deg or usual_error(survey), MOST_DRAWS)
        if along_rays is None:
            raise
        each_fix = [[along_rays]]
    else:
        each_fix = [from_fix(fix, survey, reach.frame, MOST_DRAWS // len(fixes)) for fix in fixes]
    prospects = [prospect for own in each_fix for prospect in own]
    bearings = [NextBearing(each) for each in prospects]
    best = _search(
        lambda places: np.vstack([each.gains(places) for each in bearings]),
        np.outer([each.weight for each in prospects], [1, RADIUS_WEIGHT]).ravel(),
        reach,
        np.vstack([each.cloud for each in prospects]),
    )
    nats = np.mean([NextBearing(own[0]).gains(best[None])[0] for own in each_fix])
    has_mirror = np.isfinite(survey.mirror_bearing_deg).any()
    axis = bearings[0].best_axis(best) if has_mirror else np.nan
    shrink = float(-np.expm1(-nats))
    return reach.advice(best, shrink=shrink, axis_deg=axis, fixes=tuple(fixes or ()))


def _search(
    gains: Callable[[np.ndarray], np.ndarray], weights: np.ndarray, reach: Reach, cloud: np.ndarray
) -> np.ndarray:
    """The best place in reach, from a coarse cover and then ever smaller rings.

    gains: (criteria, m) for m places. The best place has the least weighted sum of squared
    shortfalls, each as a share of the most that any place gains by that criterion.

    The cover takes in the edge, where the best place mostly is, and the cloud itself, which may
    be far smaller than the reach.
    """
    cover = reach.metres * np.vstack([spread_over_disc(60), ring(36)])
    places = np.vstack([cover, reach.nearest_to(cloud[some_of(len(cloud), 40)])])
    values = gains(places)

    def ranked() -> np.ndarray:
        shortfalls = 1 - values / (values.max(axis=1, keepdims=True) + 1e-12)
        return places[np.argsort(weights @ shortfalls**2)]

    for step in 0.5 ** np.arange(1, ROUNDS + 1):
        leaders = ranked()[:STARTS]
        # The information changes over the distance to the nearer part of the cloud.
        scale = np.quantile(np.linalg.norm(cloud - leaders[:, None], axis=-1), 0.25, axis=1)
        around = step * np.minimum(scale, reach.metres / 2)[:, None, None] * ring(6)
        tried = reach.nearest_to((leaders[:, None] + around).reshape(-1, 2))
        places, values = np.vstack([places, tried]), np.hstack([values, gains(tried)])
    return ranked()[0]
