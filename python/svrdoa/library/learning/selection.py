"""Chooses among the ideal, the offset-only and the learned model, by cross-validation."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..arrays.array import Array
from ..models.model import Model
from ..models.report import TrainingReport
from .candidates import Candidate, Candidates
from .fading import faded
from .measurements import Measurements, measure, variety
from .notes import echo_notes, sweep_notes
from .response_fit import ResponseFit
from .sweep import Sweep
from .validation import (
    LEAST_DIRECTIONS,
    Scores,
    at_held_out_directions,
    at_held_out_frequencies,
    scorable,
    sectors_of,
)
from .view import finds_elevation
from .wiring import find_wiring

LEAST_DIRECTIONS_TO_LEARN, FEW_DIRECTIONS = 6, 20
#: A response that is wrong by less than this share of the power is as good as right.
LEAST_MISFIT = 1e-7
LEAST_MISS = 0.01  # degrees
#: A learned model that leaves more of the misfit than this has not found the array's physics.
EXPLAINED = 0.1
#: Past this share of unexplained power, the labels' errors cannot be told from those of echoes.
ECHOING = 0.05**2
#: By the share of the misfit that a richer model leaves: the standard errors by which its
#: directions must be nearer to the labels. Negative means that they may be farther. Chosen on
#: simulated rings, and on the USRP and Bluetooth recordings of docs/training.md.
MISFIT_LEFT = (0.05, 0.2, 0.6, 0.75)
EVIDENCE_NEEDED = {"offset": (-3.0, 1.0, 2.0, 3.0), "learned": (-3.0, 0.0, 1.0, 4.5)}


def learn(array: Array, frequency: float, sweep: Sweep, solver: str, anechoic: bool) -> Model:
    """anechoic: the sweep is known to have no echoes."""
    measured, left_out = measure(array, sweep, frequency)
    wired, miswired = _checked_wiring(array, measured)
    candidates = Candidates(array, wired, measured, solver)
    fit, trusted = candidates.fit, candidates.fit.measured[candidates.fit.rows]
    scores, units, places = at_held_out_directions(candidates)
    scored = scorable(array, trusted)
    weights = fit.weights[fit.rows] * scored

    directions = _direction_count(array, measured)
    tried = candidates.whole[: None if directions >= LEAST_DIRECTIONS_TO_LEARN else 2]
    best, winners = _ranked(
        tried, scores, weights, units, directions < FEW_DIRECTIONS and places == 1
    )
    kept, ours, richest = winners[-1], scores[winners[-1]], scores[max(best.values())]
    between, caution = at_held_out_frequencies(candidates, kept, ours)
    winner = candidates.whole[kept]
    doubt = fit.doubt * (1 + np.average(richest.misfit, weights=weights) / ECHOING)
    if winner.band is not None:
        least = _response_error(fit, _error_floor(ours.tilt, richest.tilt, weights, doubt))
        winner = replace(winner, band=replace(winner.band, caution=caution, least_error=least))

    model = candidates.model(winner)
    misfit = {k: float(np.average(scores[i].misfit, weights=weights)) for k, i in best.items()}
    if model.learned and misfit.get("learned", 0) > EXPLAINED * misfit["offset"] and kept > 1:
        band = candidates.whole[winners[-2]].band
        simpler = band.response(model.learned.frequencies, with_errors=False) if band else None
        covered = measured[candidates.rows_with(fit.rows)]
        model = replace(model, learned=faded(model.learned, simpler, covered))

    notes = miswired + left_out + sweep_notes(candidates, winner)
    notes += echo_notes(fit) if kept and places == 1 and not anechoic else []
    both_angles = array.frame.unknowns() == 2 and np.ptp(trusted.elevation) > 1
    angle = "elevation" if array.frame.mast else "azimuth"
    report = TrainingReport(
        azimuth=trusted.azimuth[scored],
        errors={kind: scores[k].error[scored] for kind, k in best.items()},
        kept=winner.kind,
        notes=notes,
        misfit={kind: power**0.5 for kind, power in misfit.items()},
        label_error=getattr(fit.prior, f"{angle}_labels"),
        places=places,
        frequency_rmse=between,
        elevation=trusted.elevation[scored],
        elevation_errors={kind: scores[k].tilt[scored] for kind, k in best.items() if both_angles},
        angle=angle,
    )
    floor = _error_floor(ours.error, richest.error, weights, doubt)
    error = report.rmse[winner.kind]
    return replace(model, validation_error=error, error_floor=floor, report=report).at(frequency)


def _checked_wiring(array: Array, measured: Measurements) -> tuple[Array, list[str]]:
    """As `find_wiring`, once the sweep has proved usable."""
    if (directions := _direction_count(array, measured)) < LEAST_DIRECTIONS:
        angles = "elevations" if array.frame.mast else "azimuths"
        raise ValueError(
            f"the sweep has a signal at only {directions} {angles}, and needs at least "
            f"{LEAST_DIRECTIONS}, in degrees; 12 or more are better"
        )
    richest = measured[max((rows for _, rows in measured.by_frequency()), key=len)]
    _check_that_it_moves(array, richest)
    if _direction_count(array, richest) < LEAST_DIRECTIONS_TO_LEARN:
        return array, []
    return find_wiring(array, richest)


def _ranked(
    tried: list[Candidate], scores: list[Scores], weights: np.ndarray, units: np.ndarray, few: bool
) -> tuple[dict[str, int], list[int]]:
    """The best of each kind; and from the ideal model on, each that beat the one before."""
    best, winners = {"ideal": 0}, [0]
    for index, candidate in enumerate(tried):
        rival = best.setdefault(candidate.kind, index)
        # Those of one kind differ only in their regression, which the misfit does not show.
        ours, theirs = (np.average(scores[k].miss ** 2, weights=weights) for k in (index, rival))
        if ours < 0.94 * theirs - LEAST_MISS**2:
            best[candidate.kind] = index
    for kind, index in list(best.items())[1:]:
        richer, simpler = scores[index], scores[winners[-1]]
        left, fit_evidence = _compared(richer.misfit, simpler.misfit, LEAST_MISFIT, weights, units)
        nearer, evidence = _compared(richer.miss**2, simpler.miss**2, LEAST_MISS**2, weights, units)
        # Noisy labels hide a gain in the directions, but not one in the response's fit. So the
        # more of the misfit a model explains, the less the labels need to show.
        needed = np.interp(left if fit_evidence > 2 else 1, MISFIT_LEFT, EVIDENCE_NEEDED[kind])
        # Leaving one of a few directions out doubles a gap, which overstates the learned error.
        underrated = few and winners[-1] > 0 and left < 0.85 and nearer < 1.3**2
        if underrated or (evidence > needed and (nearer < 0.8 or needed < 0)):
            winners.append(index)
    return best, winners


def _direction_count(array: Array, measured: Measurements) -> int:
    return int(sectors_of(array, measured).max()) + 1


def _check_that_it_moves(array: Array, measured: Measurements) -> None:
    """Refuses a sweep whose signal stays where it is while its labels go round."""
    powers = np.einsum("kii->i", measured.matrices).real
    scale = 1 / np.sqrt(np.maximum(powers, 1e-3 * powers.max()))
    received = np.linalg.eigh(measured.matrices * scale * scale[:, None])[1][..., -1]
    if variety(received) < 0.1 * variety(measured.ideal(array)) - 1e-6:
        raise ValueError(
            "the strongest signal comes from one direction throughout the sweep, so it is not the "
            "one that was moved: choose your transmitter with --offset and --bandwidth"
        )


def _compared(
    ours: np.ndarray, theirs: np.ndarray, least: float, weights: np.ndarray, units: np.ndarray
) -> tuple[float, float]:
    """The ratio of two sets of squared errors, and the gain in its standard errors."""
    counted = weights > 0
    ours, theirs = ((each + least)[counted] * weights[counted] for each in (ours, theirs))
    # A few wild errors must not decide it, so the ratio caps them and the gain is logarithmic.
    small, large = sorted([np.median(ours), np.median(theirs)])
    ratio = np.minimum(ours, 25 * large).sum() / np.minimum(theirs, 25 * large).sum()
    gains = np.log((theirs + 2 * small) / (ours + 2 * small))
    groups = np.unique(units[counted], return_inverse=True)[1]
    if groups.max() >= 5:  # enough places or sectors to show their scatter
        gains = np.bincount(groups, gains)
    return float(ratio), float(
        gains.sum() / (np.sqrt(len(gains)) * gains.std(ddof=len(gains) > 1) + 0.01)
    )


def _error_floor(kept: np.ndarray, richest: np.ndarray, weights: np.ndarray, doubt: float) -> float:
    """The RMS of the kept model's errors, less the part that is plainly the labels' own.

    Echoes and a wrong response also bend the response in other ways than a wrong label does, and
    that leaves the corrected labels in doubt. Errors of over twice that doubt are the labels'.
    """
    total = np.average(kept**2, weights=weights)
    apart = np.average((kept - richest) ** 2, weights=weights)
    return float(np.sqrt(min(total, apart + (2 * doubt) ** 2)))


def _response_error(fit: ResponseFit, elevation_error: float) -> float:
    """The error of each element, in radians, that would make this many degrees of elevation.

    A model's error floor widens the azimuth's error bar alone. This is for the elevation's.
    """
    if fit.array.is_level or not finds_elevation(fit.array):
        return 0.0
    raised = replace(fit.measured, elevation=fit.measured.elevation + 0.1)
    slopes = np.abs(raised.ideal(fit.array) - fit.measured.ideal(fit.array)) / 0.1
    return elevation_error * float(np.median(np.linalg.norm(slopes, axis=1)))
