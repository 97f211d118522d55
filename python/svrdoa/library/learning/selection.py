"""Chooses among the ideal, the offset-only and the learned model, by cross-validation."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..arrays.array import Array
from ..models.model import Model
from ..models.report import TrainingReport
from .candidates import Candidates
from .measurements import Measurements, measure, variety
from .notes import sweep_notes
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

LEAST_DIRECTIONS_TO_LEARN = 6
#: A response that is wrong by less than this share of the power is as good as right.
LEAST_MISFIT = 1e-7
#: By the share of the misfit that a richer model leaves: the standard errors by which its
#: directions must be nearer to the labels. Negative means that they may be farther.
MISFIT_LEFT, EVIDENCE_NEEDED = (0.05, 0.25, 0.6, 0.9), (-3.0, 1.0, 2.0, 3.0)


def learn(array: Array, frequency: float, sweep: Sweep, solver: str) -> Model:
    measured, notes = measure(array, sweep, frequency)
    directions = _direction_count(array, measured)
    if directions < LEAST_DIRECTIONS:
        raise ValueError(
            f"the sweep has a signal at only {directions} azimuths, and needs at least "
            f"{LEAST_DIRECTIONS}, in degrees; 12 or more are better"
        )
    richest = measured[max((rows for _, rows in measured.by_frequency()), key=len)]
    _check_that_it_moves(array, richest)
    shows_wiring = _direction_count(array, richest) >= LEAST_DIRECTIONS_TO_LEARN
    wired, miswired = find_wiring(array, richest) if shows_wiring else (array, [])
    candidates = Candidates(array, wired, measured, solver)
    fit, whole = candidates.fit, candidates.whole
    scores, units, places = at_held_out_directions(candidates)

    trusted = fit.measured[fit.rows]
    scored = scorable(array, trusted)
    weights = fit.weights[fit.rows] * scored
    best, kept = {"ideal": 0}, 0
    for index in range(1, len(whole) if directions >= LEAST_DIRECTIONS_TO_LEARN else 2):
        rival = best.setdefault(whole[index].kind, index)
        if _earns_its_place(scores[index], scores[rival], weights, units):
            best[whole[index].kind] = index
    for index in best.values():
        if _earns_its_place(scores[index], scores[kept], weights, units):
            kept = index

    between, caution = at_held_out_frequencies(candidates, kept, scores[kept])
    winner, ours, richest = whole[kept], scores[kept], scores[best.get("learned", 1)]
    if winner.band is not None:
        least = _response_error(fit, _error_floor(ours.tilt, richest.tilt, weights, fit.doubt))
        winner = replace(winner, band=replace(winner.band, caution=caution, least_error=least))
    both_angles = array.frame.unknowns() == 2 and np.ptp(trusted.elevation) > 1
    report = TrainingReport(
        trusted.azimuth[scored],
        {kind: scores[k].error[scored] for kind, k in best.items()},
        winner.kind,
        miswired + notes + sweep_notes(candidates, winner, places),
        {
            kind: float(np.sqrt(np.average(scores[k].misfit, weights=weights)))
            for kind, k in best.items()
        },
        fit.prior.elevation_labels if array.frame.mast else fit.prior.azimuth_labels,
        places,
        between,
        trusted.elevation[scored],
        {kind: scores[k].tilt[scored] for kind, k in best.items() if both_angles},
        "elevation" if array.frame.mast else "azimuth",
    )
    return replace(
        candidates.model(winner),
        validation_error=report.rmse[winner.kind],
        error_floor=_error_floor(ours.error, richest.error, weights, fit.doubt),
        report=report,
    ).at(frequency)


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


def _earns_its_place(
    richer: Scores, simpler: Scores, weights: np.ndarray, units: np.ndarray
) -> bool:
    """Whether a richer model is better.

    Noisy labels hide a gain in the directions, but not one in the response's fit. So the more of
    the misfit it explains, the less the labels need to show.
    """
    left, fit_evidence = _compared(richer.misfit, simpler.misfit, LEAST_MISFIT, weights, units)
    nearer, evidence = _compared(richer.miss**2, simpler.miss**2, 0.01**2, weights, units)
    needed = np.interp(left if fit_evidence > 2 else 1, MISFIT_LEFT, EVIDENCE_NEEDED)
    return bool(evidence > needed and (nearer < 0.8 or needed < 0))


def _compared(
    ours: np.ndarray, theirs: np.ndarray, least: float, weights: np.ndarray, units: np.ndarray
) -> tuple[float, float]:
    """The ratio of two sets of squared errors, and the gain in its standard errors."""
    # A few wild errors must not decide it.
    cap = 25 * max(np.median(ours * weights), np.median(theirs * weights), least * weights.mean())
    ours, theirs = (np.minimum(each * weights, cap) + least * weights for each in (ours, theirs))
    if units.max() < 5:  # too few places to show their scatter
        units = np.arange(len(units))
    gains = np.bincount(units, theirs - ours)
    scatter = np.sqrt(len(gains)) * gains.std(ddof=1) + least * weights.sum()
    return float(ours.sum() / theirs.sum()), float(gains.sum() / scatter)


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
