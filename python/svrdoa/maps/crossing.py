"""The fix of a transmitter that stands still, from a first posterior of its place."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from scipy.ndimage import maximum_filter1d, minimum_filter1d, uniform_filter1d
from scipy.optimize import minimize

from .bearings import Bearings
from .fix import Fix, fix_from, spanning
from .frame import LocalFrame
from .grouping import SAME_PLACE, some_of
from .posterior import Posterior
from .rivals import LEAST_CHANCE, MOST_PLACES, clumps, lost_image, mirror_odds
from .sampler import THOROUGH, PlacePrior, resampled
from .sightings import DRIVE
from .strengths import LEAST_PLACES, best_of, by_place
from .survey import Survey
from .walls import if_a_wall

#: For reflections too slight to be found, and for the noise that went with those that were.
WIDENING = 1.25
#: More where errors are shared, since the fit absorbs those that last longest, and hides them.
SHARED_WIDENING = 0.4
#: Places within this share of their range are reported as one, with a radius that spans them.
#: They arise where a line points at the transmitter, so that its two answers nearly agree.
ONE_PLACE = 0.12
#: A place has a range if its radius is under this share of it.
RANGED = 0.5
STRETCH = 7  # sightings, over which a lean to one side is measured
#: Of the draws. A mirror image with so few is still weighed, since luck may have cost it the rest.
FAINT_MIRROR = 0.01
LEAST_ERROR = 0.3  # degrees
MOST_STRENGTHS = 80  # places
#: Strengths are used if they span so many dB, and path loss leaves only this share of their spread.
#: In a town, shadows make peaks of their own.
LEAST_RISE, SHADOWS = 20.0, 0.4
PATH_LOSS_WIDENING = 1.5  # since no ground follows the law exactly
LEAST_EVIDENCE = 0.5  # in log likelihood, of a place that is more than the prior
MIRRORS = "Each bearing has a mirror. To tell the places apart, turn the array and measure again."
WALL = "The bearings meet near one stretch of road, as they would at a wall. Drive on to be sure."
RIVALS = "Measure from other places to tell them apart."
NO_RANGE = "The bearings hardly give a range. Move across them to narrow the region."


def cross_bearings(first: Posterior, survey: Survey, rows: np.ndarray, frame: LocalFrame) -> Fix:
    """rows: a mask of those whose strengths may be this transmitter's. frame: the sightings'."""
    ranged = first.sightings.has_mirrors or _is_ranged(first)
    if not ranged and (joint := _with_strengths(first, survey[rows], frame)):
        return _fix_of(first, joint, PATH_LOSS_WIDENING, frame)
    places, caution = _rival_places(first)
    places = sorted(places, key=lambda each: -each[0])[:MOST_PLACES]
    places = [each for each in places if each[0] >= LEAST_CHANCE * places[0][0]]
    # "Anywhere else" may be likelier than a place that could be a wall, but it is nowhere to go.
    places.sort(key=lambda each: each[1].evidence < LEAST_EVIDENCE and not _is_ranged(each[1]))
    fixes = [_fix_of(found, *_sharpened(found), frame) for _, found in places]
    fix = spanning(frame, fixes, [chance for chance, _ in places])
    distance = np.median(places[0][1].ranges)
    if fix.candidates and fix.radius95_m >= ONE_PLACE * distance:
        return replace(fix, caution=caution or RIVALS)
    return replace(fix, candidates=(), caution=NO_RANGE if fix.radius95_m > distance else "")


def _is_ranged(found: Posterior) -> bool:
    return bool(found.radius < RANGED * np.median(found.ranges))


def _fix_of(first: Posterior, final: Posterior, widening: float, frame: LocalFrame) -> Fix:
    return replace(
        fix_from(frame, final.cloud, first.sightings.places, _best_guess(final), widening),
        reflected=first.reflected,
        heading_error_deg=final.heading_error_deg,
        error_deg=final.error_deg,
    )


def _rival_places(first: Posterior) -> tuple[list[tuple[float, Posterior]], str]:
    """Each separate place with its chance, and a word on why there are several."""
    mirrors = first.sightings.has_mirrors
    parts = [first[each] for each in clumps(first.cloud, FAINT_MIRROR if mirrors else LEAST_CHANCE)]
    if mirrors and len(parts) == 1 and first.sightings.drives:
        parts += lost_image(first)
    odds, caution = np.array([len(each.cloud) for each in parts]), ""
    if mirrors and len(parts) > 1:
        odds, caution = mirror_odds(parts), MIRRORS
    latest = sorted(zip(odds / odds.sum(), parts, strict=True), key=lambda each: -each[0])
    places = []
    for _ in range(2):  # if the first is a wall, the best of the other places may be one too
        chance, best = latest[0]
        lost, rest = if_a_wall(best)
        if not rest or chance * lost < LEAST_CHANCE / 2:
            break
        places += [(chance * (1 - lost), best), *latest[1:]]
        latest = [(chance * lost * len(k) / len(rest.cloud), rest[k]) for k in clumps(rest.cloud)]
        caution = caution or WALL
    return places + latest, caution


def _best_guess(found: Posterior) -> np.ndarray:
    """It gains from trusting the heading, while the region must hold either way."""
    trusted = resampled(found.bearings.trust(found.own), 1000, np.random.default_rng(0))
    centre = np.median(found.cloud[trusted], axis=0)
    # From a few places the cloud is wide and skewed, and its middle is not where the rays cross.
    return centre if found.sightings.places >= DRIVE else _likeliest_near(found, centre)


def _likeliest_near(found: Posterior, start: np.ndarray) -> np.ndarray:
    own = np.median(found.own, axis=0)[None]

    def cost(place: np.ndarray) -> float:
        return -found.bearings.log_likelihood(place[None, None], own)[0]

    options = {"initial_simplex": start + 30 * np.eye(3, 2), "xatol": 0.1}
    crossed = minimize(cost, start, method="Nelder-Mead", options=options).x
    usual = np.median(np.linalg.norm(found.cloud - start, axis=1))
    return crossed if np.linalg.norm(crossed - start) < usual else start


def _sharpened(found: Posterior) -> tuple[Posterior, float]:
    """Drawn again with the weight that the errors' correlation allows, and a factor to widen it by.

    Stretches that lean to one side are left out. A reflection of a few degrees passes for noise at
    each place, but not for long.
    """
    sightings, direct = found.sightings, found.direct
    if not (sightings.drives and _is_ranged(found)):
        return found, 1.0
    if direct.sum() < 4 * STRETCH:
        return found, WIDENING
    order = np.argsort(sightings.station, kind="stable")
    sightings, direct = sightings[order], direct[order]
    errors = np.median(found.bearings.errors(*found.witnesses), axis=0)[order]
    limit = 4 * errors[direct].std()
    lone = ~direct & ~minimum_filter1d(~direct, 3)  # a stray says nothing of its neighbours
    lean = uniform_filter1d(np.where(lone, 0, np.clip(errors, -limit, limit)), STRETCH)
    usual = max(1.5 * np.median(np.abs(lean[direct])), LEAST_ERROR / 3)
    kept = ~maximum_filter1d(np.abs(lean) > 3 * usual, 3)
    if (kept & direct).sum() < 2 * STRETCH:
        return found, WIDENING
    weight = sightings.weighted(SAME_PLACE).weight * kept
    shared = _correlation(errors[kept & direct], weight[kept & direct])
    # With any less weight, nothing would tell the bearings from reflections.
    factor = min(max(1 / shared, 2 * DRIVE / weight.sum()), 1)
    bearings = Bearings(replace(sightings, weight=factor * weight)[kept], searching=False)
    near = PlacePrior(found.centre[None], 2 * found.radius + 10, 3 * found.radius + 20, 1)
    return Posterior.of(bearings, near, peaks=found.cloud[:: len(found.cloud) // 4] @ [1, 1j]), (
        WIDENING + SHARED_WIDENING * (1 - 1 / shared)
    ) * np.sqrt(factor * shared)


def _correlation(errors: np.ndarray, weight: np.ndarray) -> float:
    """How many successive errors make one independent one: 1 + 2 sum of autocorrelations."""
    errors = (errors - np.average(errors, weights=weight)) * weight
    power = errors @ errors + weight @ weight * LEAST_ERROR**2
    lagged = np.correlate(errors, errors, "full")[len(errors) :] / power
    clear = np.cumprod(lagged > 1.5 / np.sqrt(len(errors)))
    # The fit has already absorbed the slowest part, hence 3 and not 2.
    return 1 + 3 * float(lagged @ clear)


def _with_strengths(found: Posterior, survey: Survey, frame: LocalFrame) -> Posterior | None:
    """Strengths give the range that bearings lack, if they have a peak."""
    if np.any(survey.station != survey.station[0]):  # their scales differ
        return None
    points, rss = by_place(survey, frame)
    if len(rss) < LEAST_PLACES:
        return None
    points, rss = (each[some_of(len(rss), MOST_STRENGTHS)] for each in (points, rss))
    if np.ptp(rss) < LEAST_RISE:
        return None
    strengths = best_of(points, rss, [found.centre[None], points[None, np.argmax(rss)]])
    strengths.weight = strengths.widening**-2
    if not strengths.has_a_peak() or np.std(rss - strengths.fit(points)) > SHADOWS * rss.std():
        return None
    near_peak = PlacePrior(strengths.fit.places, strengths.scale, found.prior.reach, 1)
    return Posterior.of(
        found.bearings, near_peak, THOROUGH._replace(moves=4, clouds=2), [strengths]
    )
