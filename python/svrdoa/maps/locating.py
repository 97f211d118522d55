"""Locates transmitters from bearings, signal strengths or both."""

from __future__ import annotations

import numpy as np

from .crossing import cross_bearings
from .fix import Fix, NoFixError, fix_from
from .grouping import SAME_PLACE
from .sampler import REACH, PlacePrior, sample_posterior
from .strengths import LEAST_PLACES, MOST_SOURCES, by_place, find_sources
from .survey import Survey


def locate(
    survey: Survey, transmitters: int | None = None, check_swapped: bool = True
) -> list[Fix]:
    """A fix per transmitter. Raises NoFixError, with the reason, where there is none.

    Where mirror bearings leave several places open, the fix spans them and has `candidates`.

    transmitters: how many. Bearings give one; several come from strengths, which can count them.
    check_swapped: also try the bearings with latitude and longitude the other way round.
    """
    if not (transmitters is None or 1 <= transmitters <= MOST_SOURCES):
        raise ValueError(f"there can be 1 to {MOST_SOURCES} transmitters, not {transmitters}")
    if (transmitters or 1) > 1 or not np.isfinite(survey.bearing_deg).any():
        return _from_strengths(survey, transmitters)
    return [cross_bearings(survey, check_swapped)]


def _from_strengths(survey: Survey, count: int | None) -> list[Fix]:
    points, rss = by_place(survey, survey.frame)
    if len(rss) < LEAST_PLACES * (count or 1):
        raise NoFixError(
            f"too few rows: for several, or without bearings, it takes signal strengths from "
            f"{LEAST_PLACES} places {SAME_PLACE:.0f} m apart for each, and there are {len(rss)}"
        )
    along, across = np.linalg.svd(points - points.mean(axis=0), compute_uv=False)
    if across < 0.03 * along:
        raise NoFixError(
            "the geometry fixes nothing: strengths along one straight line cannot tell "
            "which side the transmitter is on"
        )
    found = find_sources(points, rss, count)
    if not found.has_a_peak():
        raise NoFixError("the signal strengths have no peak: survey a wider area")
    cloud = sample_posterior([PlacePrior(found.peaks, found.scale, REACH, 2), found])[0]
    fixes = [
        fix_from(survey.frame, own, len(rss), np.median(own, axis=0), found.widening)
        for own in np.hsplit(cloud, len(found.peaks))
    ]
    if min(fix.radius95_m for fix in fixes) / found.widening > 0.5 * np.ptp(points, axis=0).max():
        raise NoFixError(
            "the geometry fixes nothing: the signal's peak seems to lie outside the survey, so "
            "go on towards where it is strongest"
        )
    return [fixes[k] for k in np.argsort(-found.fit.parameters[3:])]
