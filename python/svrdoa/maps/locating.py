"""Locates transmitters from bearings, signal strengths or both."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from .counting import Transmitter, find_transmitters
from .fix import Fix, NoFixError, fix_from
from .grouping import SAME_PLACE
from .motion import allowing_for
from .sampler import REACH, PlacePrior, sample_posterior
from .spectral_fix import fix_from_spectra
from .strengths import LEAST_PLACES, MOST_SOURCES, by_place, find_sources
from .survey import Survey

MOST_ERROR = 90  # degrees


def locate(
    survey: Survey,
    transmitters: int | None = None,
    check_swapped: bool = True,
    error_deg: float | None = None,
) -> list[Fix]:
    """A fix per transmitter. Raises NoFixError, with the reason, where there is none.

    Where several places fit one transmitter, its fix spans them and has `candidates`.

    transmitters: how many there are. They are counted by default.
    check_swapped: also try the bearings with latitude and longitude the other way round.
    error_deg: the standard deviation of a bearing, in place of what is stated or measured.
    """
    if not (transmitters is None or 1 <= transmitters <= MOST_SOURCES):
        raise ValueError(f"there can be 1 to {MOST_SOURCES} transmitters, not {transmitters}")
    if not (error_deg is None or 0 < error_deg <= MOST_ERROR):
        raise ValueError(
            f"a bearing's error must be above 0 and at most {MOST_ERROR} degrees, not {error_deg}"
        )
    if not np.isfinite(survey.bearing_deg).any():
        return _from_strengths(survey, transmitters)
    try:
        found = find_transmitters(survey, transmitters, check_swapped, error_deg)
    except NoFixError as reason:
        if (transmitters or 1) > 1 and np.isfinite(survey.rss_db).any():
            return _from_strengths(survey, transmitters)
        # Spectra may hold a direct path that the bearings miss, and else give a wide region.
        if (transmitters or 1) == 1 and not error_deg and (fix := fix_from_spectra(survey)):
            return [replace(fix, caution=fix.caution or f"Without the spectra, {reason}")]
        raise
    # Among several, a row that points at none may hold the direct path of any.
    unclaimed = np.all([each.rows for each in found], axis=0) & (len(found) > 1)
    # A given error is that of the bearings, so it leaves no rows for the spectra.
    return [_best_fix(survey, each, each.rows & ~unclaimed & (not error_deg)) for each in found]


def _best_fix(survey: Survey, found: Transmitter, rows: np.ndarray) -> Fix:
    """From whole spectra, where a drive has them and the transmitter stands."""
    fix = None
    if rows.any() and not found.moves:
        fix = fix_from_spectra(survey if rows.all() else survey[rows])
    fix = fix or found.fix()
    return allowing_for(found.if_moving, fix, survey.frame) if found.if_moving else fix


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
    cloud = sample_posterior([PlacePrior(found.peaks, found.scale, REACH, 2), found]).parameters[0]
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
