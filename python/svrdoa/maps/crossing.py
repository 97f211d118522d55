"""A fix from bearings, and the reasons why there may be none."""

from __future__ import annotations

import contextlib
import itertools
from dataclasses import replace

import numpy as np

from .bearings import DRIVE, Bearings
from .fix import Fix, NoFixError, fix_from, spanning
from .grouping import SAME_PLACE
from .rivals import Territory, find_peaks, log_odds
from .sampler import REACH, PlacePrior, Term, sample_posterior
from .strengths import LEAST_PLACES, best_of, by_place, peaks_by_umf
from .survey import SWAPPED, Survey

#: For reflections too slight to be found, and for the noise that went with those that were.
WIDENING = 1.15
#: Against the best place, of another that is still shown. A 95% region omits as much.
LEAST_ODDS = 0.05
#: Peaks within this share of their range are reported as one place, with a radius that spans them.
#: They arise where a line points at the transmitter, so that its two answers nearly agree.
ONE_PLACE = 0.12


def _heading_error(own: np.ndarray) -> float:
    return float(np.median(own[:, 2])) if own.shape[1] > 2 else np.nan


def _terms_of(survey: Survey) -> tuple[PlacePrior, Bearings]:
    points, answers = survey.points[:, :2], survey.answers_on_plane()
    bearings = Bearings(points, answers, survey.bearing_std_deg, survey.station)
    middle = bearings.points.mean(axis=0)
    extent = np.linalg.norm(bearings.points - middle, axis=1).max()
    if extent < SAME_PLACE / 2:
        raise NoFixError(
            "the geometry fixes nothing: every bearing is from the same place, so move "
            "sideways or add a station"
        )
    # This power favours no parallax, which is what bearings measure of the range.
    return PlacePrior(middle[None], 2 * extent, max(REACH, 4 * extent), 1.5), bearings


class _Crossing:
    """A first posterior from a survey's bearings, in which every place counts in full."""

    def __init__(self, prior: PlacePrior, bearings: Bearings, *within: Territory) -> None:
        self.prior, self.bearings, self.within = prior, bearings, within
        self.places = len(bearings.points)
        cloud, own, *_ = sample_posterior([prior, bearings, *within])
        self.draws = cloud[:, None], own
        #: The log likelihood over bearings that point anywhere.
        self.support = np.median(bearings.log_likelihood(*self.draws))
        self.heading_error = _heading_error(own)
        self.reflected = float(1 - bearings.direct(*self.draws).mean())


def cross_bearings(survey: Survey, check_swapped: bool) -> Fix:
    rows = np.flatnonzero(np.isfinite(survey.bearing_deg))
    if len(rows) < 2:
        raise NoFixError("too few rows: a fix needs at least 2 bearings, and there is 1")
    with_bearings = survey[rows]
    crossing = _Crossing(*_terms_of(with_bearings))
    if check_swapped:
        _refuse_if_swapped(with_bearings, crossing)
    if crossing.reflected > 0.7 or crossing.support < min(1.5 * crossing.places, 12):
        raise NoFixError(
            "the bearings agree on no place: check the heading, and which way the array is wired"
        )
    peaks = np.empty((0, 2))
    if crossing.bearings.has_mirrors:
        peaks = find_peaks(crossing.bearings, crossing.prior, *crossing.draws)
    fixes = _candidates(with_bearings, crossing, survey, peaks)
    if not any(_has_range(fix, with_bearings, crossing) for fix in fixes):
        raise NoFixError(
            "the geometry fixes nothing: the bearings are too near parallel to give a range, so "
            "move across them"
        )
    fix = fixes[0] if len(fixes) == 1 else spanning(with_bearings.frame, fixes)
    close = fix.radius95_m < ONE_PLACE * _range_of(fix, with_bearings, crossing)
    return replace(fix, candidates=()) if close else fix


def _candidates(survey: Survey, crossing: _Crossing, whole: Survey, peaks: np.ndarray) -> list[Fix]:
    """A fix for each of the peaks that the bearings cannot rule out, the likeliest first."""
    if len(peaks) < 2:
        return [_refine(survey, crossing, whole)]
    prior, bearings = crossing.prior, crossing.bearings
    parts = [
        _Crossing(prior, bearings, Territory(bearings.points, peaks, k)) for k in range(len(peaks))
    ]
    odds = np.exp(log_odds(bearings, prior, [part.draws for part in parts]))
    kept = [k for k in np.argsort(-odds) if odds[k] >= LEAST_ODDS]
    fixes = {
        k: replace(_refine(survey, parts[k], whole), chance=float(odds[k] / odds[kept].sum()))
        for k in kept
    }
    ranged = [k for k in kept if _has_range(fixes[k], survey, crossing)]
    for better, worse in itertools.combinations(ranged, 2):
        a, b = fixes[better], fixes[worse]
        if a.distance_to(b.lat, b.lon) < a.radius95_m + b.radius95_m:  # one place, cut in two
            return _candidates(survey, crossing, whole, np.delete(peaks, worse, axis=0))
    return list(fixes.values())


def _range_of(fix: Fix, survey: Survey, crossing: _Crossing) -> float:
    centre = survey.frame.to_metres(fix.lat, fix.lon)
    return float(np.median(np.linalg.norm(crossing.bearings.points - centre, axis=1)))


def _has_range(fix: Fix, survey: Survey, crossing: _Crossing) -> bool:
    distance = _range_of(fix, survey, crossing)
    return bool(fix.radius95_m <= min(distance, 0.8 * crossing.prior.reach - distance))


def _refuse_if_swapped(survey: Survey, crossing: _Crossing) -> None:
    """Swapped columns are a mirror image, in which bearings that crossed no longer do."""
    if crossing.places >= DRIVE and np.abs(survey.lon).max() <= 90:
        with contextlib.suppress(NoFixError):
            mirrored = _Crossing(*_terms_of(replace(survey, lat=survey.lon, lon=survey.lat)))
            better = mirrored.support / mirrored.places - crossing.support / crossing.places
            # On a straight road they still cross, if the heading is taken to be far off.
            straighter = abs(crossing.heading_error) > 20 and abs(mirrored.heading_error) < 5
            if better > (-0.1 if straighter else 0.3 + 5 / crossing.places):
                raise ValueError(f"{SWAPPED}: the bearings fit better the other way round")


def _refine(survey: Survey, crossing: _Crossing, whole: Survey) -> Fix:
    bearings = crossing.bearings.refined(*crossing.draws)
    terms: list[Term] = [crossing.prior, bearings]
    # Strengths from different receivers are on different scales.
    if np.all(whole.station == whole.station[0]):
        points, rss = by_place(whole, survey.frame)
        if len(rss) >= LEAST_PLACES:
            starts = np.median(crossing.draws[0], axis=0), peaks_by_umf(points, rss, 1)
            strengths = best_of(points, rss, starts)
            strengths.weight = strengths.widening**-2
            if strengths.has_a_peak():
                near_peak = PlacePrior(
                    strengths.fit.places, strengths.scale, crossing.prior.reach, 1
                )
                terms = [near_peak, bearings, strengths]
    cloud, own, *_ = sample_posterior([*terms, *crossing.within])

    centre = np.median(cloud, axis=0)
    if crossing.places < DRIVE:  # so wide a cloud is skewed, and its middle is not where rays cross
        crossed = bearings.likeliest_near(centre, np.median(own, axis=0))
        centre = crossed if np.isfinite(crossing.prior.log_prior(crossed[None])) else centre
    fix = fix_from(
        survey.frame,
        cloud[bearings.doubting_headings(own)],
        crossing.places,
        centre,
        WIDENING * bearings.widening,
    )
    return replace(fix, reflected=crossing.reflected, heading_error_deg=_heading_error(own))
