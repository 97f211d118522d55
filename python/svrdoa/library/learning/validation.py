"""Scores models at directions, places and frequencies that were left out of their training."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..angles import azimuth_error, rms
from ..arrays.array import Array
from ..estimators.svr_cfa import SvrCfa
from .candidates import SNAPSHOTS, STEEPEST, Candidate, Candidates
from .measurements import Measurements, evenly
from .scoring import nearer_answer

FOLDS, FOLDS_OF_LARGE_SWEEP, LARGE_SWEEP = 12, 6, 200
FREQUENCY_FOLDS = 3
SECTOR = 2.0  # degrees that count as one direction
LEAST_DIRECTIONS = 3


@dataclass(frozen=True)
class Scores:
    """Of one model, at each measurement.

    error: of the azimuth in degrees, or of the elevation on a mast. tilt: of the elevation.
    miss: degrees, along every angle that the array finds well.
    misfit: the share of the measured power that the response misses, whatever the label's error.
    """

    error: np.ndarray
    tilt: np.ndarray
    miss: np.ndarray
    misfit: np.ndarray


def sectors_of(array: Array, measured: Measurements) -> np.ndarray:
    """Numbers the azimuths in order; or the elevations, if an upright array saw more of those."""
    angles = [np.round(measured.azimuth / SECTOR) % (360 / SECTOR)]
    angles += [np.round(measured.elevation / SECTOR)] * (not array.is_level)
    return max((np.unique(each, return_inverse=True)[1] for each in angles), key=np.max)


def scorable(array: Array, measured: Measurements) -> np.ndarray:
    """Which measurements an estimator can be expected to get right."""
    low = np.abs(measured.elevation) < STEEPEST
    around = np.mean(array.frame.azimuth) if array.frame.mast else measured.azimuth
    seen = low & array.sees(around, measured.elevation)
    return seen if seen.any() else low if low.any() else ~low


def at_held_out_directions(candidates: Candidates) -> tuple[list[Scores], np.ndarray, int]:
    """Each candidate's scores at `fit.rows`, the units that were left out, and the places' count.

    The units are places where there are several. Otherwise they are sectors, each of which is
    left out at every elevation and frequency.
    """
    fit = candidates.fit
    trusted = fit.measured[fit.rows]
    sectors, places = (
        sectors_of(fit.array, trusted),
        np.unique(trusted.place, return_inverse=True)[1],
    )
    count = FOLDS if len(trusted) <= LARGE_SWEEP else FOLDS_OF_LARGE_SWEEP
    by_place = all(
        len(np.unique(sectors[places % count != fold])) >= LEAST_DIRECTIONS
        and np.isin(trusted.frequency, trusted.frequency[places % count != fold]).any(
            where=places % count == fold
        )
        for fold in np.unique(places % count)
    )
    units = places if by_place else sectors
    table = np.empty((len(candidates.whole), 4, len(trusted)))
    for fold in np.unique(units % count):
        out = units % count == fold
        table[:, :, out] = _scores(candidates, candidates.fitted_to(fit.rows[~out]), fit.rows[out])
    return [Scores(*each) for each in table], units, int(places.max()) + 1 if by_place else 1


def at_held_out_frequencies(
    candidates: Candidates, kept: int, usual: Scores
) -> tuple[dict[float, float], float]:
    """The azimuth RMSE at some inner frequencies, each left out in turn, and `Band.caution`."""
    fit = candidates.fit
    hertz, errors, found, expected = fit.measured.frequency[fit.rows], {}, 0.0, 0.0
    inner = np.unique(hertz)[1:-1]
    for frequency in inner[evenly(len(inner), FREQUENCY_FOLDS)] if len(inner) else ():
        out = hertz == frequency
        fitted = candidates.fitted_to(fit.rows[~out], regressions=kept > 2)
        error, _, _, misfit = _scores(candidates, fitted, fit.rows[out])[kept]
        scored = scorable(fit.array, fit.measured[fit.rows[out]])
        errors[float(frequency)] = rms(error[scored])
        if (band := fitted[kept].band) is not None:
            found += misfit.mean() - usual.misfit[out].mean()
            expected += band.error(np.array([frequency]))[0] ** 2 + 0.3 * usual.misfit[out].mean()
    return errors, float(np.sqrt(max(found / (expected + 1e-8), 1)))


def _scores(candidates: Candidates, fitted: list[Candidate], rows: np.ndarray) -> np.ndarray:
    """(candidates, 4, rows), in the order of the fields of `Scores`."""
    fit, measured = candidates.fit, candidates.fit.measured[rows]
    table = np.empty((len(fitted), 4, len(rows)))
    for own, candidate in zip(table, fitted, strict=True):
        for frequency, part in measured.by_frequency():
            estimator = SvrCfa(candidates.model(candidate, frequency))
            found = estimator.estimate(measured.matrices[part], SNAPSHOTS)
            truth = measured.azimuth[part], measured.elevation[part]
            answer = nearer_answer(found, *truth)
            turn, tilt = azimuth_error(answer[0], truth[0]), answer[1] - truth[1]
            error = tilt if fit.array.frame.mast else turn
            own[:3, part] = error, tilt, _miss(fit.array, answer, truth)
        own[3] = _misfit(candidates, candidate, rows)
    return table


def _miss(
    array: Array, answer: tuple[np.ndarray, ...], truth: tuple[np.ndarray, ...]
) -> np.ndarray:
    if array.is_level:
        return np.abs(azimuth_error(answer[0], truth[0]))
    # In direction cosines, so that the few directions near endfire do not decide it.
    axes = {"line": 1, "flat": 2, "solid": 3}[array.shape]
    apart = (array.cosines(*answer) - array.cosines(*truth))[:, :axes]
    return np.degrees(np.linalg.norm(apart, axis=1))


def _misfit(candidates: Candidates, candidate: Candidate, rows: np.ndarray) -> np.ndarray:
    """What is left of each vector beside the response and its slopes."""
    fit = candidates.fit

    def respond(step: np.ndarray) -> np.ndarray:
        moved = fit.corrected(fit.shifts[:, rows] + step[:, None], rows)
        if candidate.band is not None:
            return candidate.band.respond(moved)
        # The estimators equalise the channels of an ideal array.
        return candidates.levels * moved.ideal(candidates.declared)

    axes = len(fit.shifts)
    responses = respond(np.zeros(axes))
    vectors = fit.measured.vectors[rows] / np.sqrt(fit.array.elements)
    unit = responses / np.linalg.norm(responses, axis=1, keepdims=True)
    unit *= np.exp(1j * np.angle(np.sum(vectors * unit.conj(), axis=1, keepdims=True)))

    def beside(values: np.ndarray) -> np.ndarray:
        return values - unit * np.sum(values * unit.conj(), axis=1, keepdims=True)

    left = beside(vectors)
    for step in 0.1 * np.eye(axes):
        slope = beside((respond(step) - responses) * unit / (responses + 1e-30))
        along = np.sum(left * slope.conj(), axis=1).real / (
            np.sum(np.abs(slope) ** 2, axis=1) + 1e-12
        )
        left -= along[:, None] * slope
    return np.sum(np.abs(left) ** 2, axis=1)
