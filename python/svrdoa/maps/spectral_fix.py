"""A fix from the whole spectra of a drive, for one transmitter that stands."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from scipy.special import expit

from .fix import Fix, fix_from, spanning
from .frame import LocalFrame
from .grouping import grid_over
from .rivals import LEAST_CHANCE, clumps
from .road_fit import Fitted, fit_draws
from .road_peaks import STRETCH, RoadPeaks, road_peaks
from .road_votes import RoadVotes
from .sheet import Layer
from .survey import Survey

#: A long drive has a compact posterior, which half as many draws show. Each is then repeated.
DRAWS, LONG_DRIVE, COPIED_DRAWS = 256, 300, 1024
#: A wall that reflects the signal is seen from a short stretch of road nearby, and looks like a
#: transmitter from there. So a place is taken for a wall at these log odds, less one for every
#: PROOF metres of road that point at it. Road counts for more with range: (range / WALL_RANGE)^3
#: is added to NEAR_ROAD, up to FAR_ROAD. All were chosen in simulated towns.
WALL_ODDS, PROOF, WALL_RANGE, NEAR_ROAD, FAR_ROAD = 1.5, 160.0, 300.0, 0.7, 8.0
LUCK = 0.2  # the share of any road that seems to point at any place
MOST_WALLS = 2
SHARP = 0.2  # of the spread of the other draws
MAY_BE_A_WALL = (
    "Only a short stretch of road points at this place, and a wall that reflects the signal would "
    "look the same. Drive on, to see it from other streets"
)
HEAT_CELLS, HEAT_RANGE = 120, 1000.0  # along the map's longer side, and metres beyond the drive


def _wall_chance(peaks: RoadPeaks, fitted: Fitted) -> np.ndarray:
    """For each draw."""
    ranges = np.abs((fitted.places @ [1, 1j])[:, None] - peaks.points @ [1, 1j])
    worth = STRETCH * peaks.weight * np.minimum(NEAR_ROAD + (ranges / WALL_RANGE) ** 3, FAR_ROAD)
    share = peaks.share / (peaks.share.max(axis=1, keepdims=True) + 1e-9)
    pointing = (fitted.direct * worth[:, fitted.rows]) @ share[fitted.rows, fitted.ranks]
    return expit(WALL_ODDS - (pointing - LUCK * worth.sum(axis=1)) / PROOF)


def draw_places(peaks: RoadPeaks) -> tuple[list[np.ndarray], Fitted]:
    """Places (draws, 2) from the posterior for each round, and the first round's fit.

    A draw that may be a wall is made again in the next round, without the peaks that it rests on.
    """
    rng, kept, fits = np.random.default_rng(0), [], []
    count = DRAWS // 2 if len(peaks) > LONG_DRIVE else DRAWS
    while count:
        votes = RoadVotes(peaks)
        fits.append(fitted := fit_draws(peaks, votes, *votes.draw(rng, count), rng))
        chance = _wall_chance(peaks, fitted) * (len(fits) <= MOST_WALLS)
        walls = rng.permutation(count) + 0.5 < count * chance
        kept.append(fitted.places[~walls])
        if count := int(walls.sum()):
            share = peaks.share.copy()
            share[fitted.rows, fitted.ranks] *= (1 - fitted.direct[walls].mean(axis=0)) ** 2
            peaks = replace(peaks, share=share)
    return kept, fits[0]


def _fix_of(frame: LocalFrame, rounds: list[np.ndarray], stretches: int) -> Fix:
    """A sharp place that may be a wall is shown by itself, though it lies amid the other draws."""
    first, cloud = rounds[0], np.concatenate(rounds)
    groups = [cloud]
    if LEAST_CHANCE < len(first) / len(cloud) < 1 - LEAST_CHANCE:
        rest = cloud[len(first) :]
        groups = [first, rest] if _size(first) < SHARP * _size(rest) else groups
    parts = [
        each[rows]
        for each in groups
        for rows in clumps(each, LEAST_CHANCE * len(cloud) / len(each))
    ]
    parts.sort(key=len, reverse=True)
    copied = [np.resize(each, (COPIED_DRAWS, 2)) for each in parts]
    fixes = [fix_from(frame, each, stretches, np.median(each, axis=0), 1.0) for each in copied]
    return spanning(frame, fixes, [len(each) for each in parts])


def _size(cloud: np.ndarray) -> float:
    return float(np.median(np.linalg.norm(cloud - np.median(cloud, axis=0), axis=1)))


def fix_from_spectra(survey: Survey) -> Fix | None:
    """None unless most of the survey's road has spectra."""
    if (peaks := road_peaks(survey)) is None:
        return None
    rounds, fitted = draw_places(peaks)
    wall = 1 - len(rounds[0]) / len(fitted.places)
    stretches = max(round(peaks.weight.sum()), 1)
    fix = _fix_of(survey.frame, rounds, stretches)
    highest = fitted.direct @ (peaks.weight[fitted.rows] * (fitted.ranks == 0))
    times = survey.time_s[np.isfinite(survey.bearing_deg) & np.isfinite(survey.time_s)]
    return replace(
        fix,
        reflected=float(1 - highest.mean() / peaks.weight.sum()),
        heading_error_deg=float(np.median(fitted.mount_deg)),
        error_deg=float(np.median(fitted.noise_deg)),
        time_s=float(times.max()) if len(times) else np.nan,
        caution=MAY_BE_A_WALL * (wall > LEAST_CHANCE),
        spectra=int(np.count_nonzero(survey.spectrum != "")),
    )


def heat_map(survey: Survey, fixes: list[Fix]) -> Layer | None:
    """How well each place on a grid agrees with the spectra. None where they were not used.

    The values run from 0 for the fewest votes to 100 for the most. They show walls too.
    """
    if not any(fix.spectra for fix in fixes) or (peaks := road_peaks(survey)) is None:
        return None
    shown = [(each.lat, each.lon) for fix in fixes for each in fix.candidates or [fix]]
    corners = np.r_[peaks.points, survey.frame.to_metres(*np.transpose(shown))]
    margin = min(0.5, HEAT_RANGE / max(np.ptp(corners, axis=0).max(), 1) / 4)
    cells = grid_over(corners, HEAT_CELLS, max(margin, 0.1))
    votes = RoadVotes(peaks).support(cells.reshape(-1, 2))
    votes = votes[:, np.argmax(votes.max(axis=0))].reshape(cells.shape[:2])  # the likeliest case
    values = 100 * (votes - votes.min()) / max(np.ptp(votes), 1e-9)
    label = "agreement with the spectra (100 is the best)"
    return Layer("agreement", label, *survey.frame.to_degrees(cells), values)
