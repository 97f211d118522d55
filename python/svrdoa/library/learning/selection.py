"""Chooses among the ideal, the offset-only and the learned model, by cross-validation."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from ..angles import azimuth_error, rms
from ..arrays.array import Array
from ..estimators.svr_cfa import SvrCfa
from ..models.model import Model
from ..models.report import TrainingReport
from .candidates import SNAPSHOTS, STEEPEST, Candidates, Parts
from .measurements import Measurements, measure, variety
from .notes import sweep_notes
from .response_fit import fit_gains
from .sweep import Sweep
from .wiring import find_wiring

FOLDS = 12
LEAST_AZIMUTHS = 3
LEAST_AZIMUTHS_TO_LEARN = 6
DOUBTFUL_LABELS = 2.0  # degrees; an error this large after training may be the labels' own
SECTOR = 2.0  # degrees of azimuth that count as one direction


def learn(array: Array, frequency: float, sweep: Sweep, solver: str) -> Model:
    sets, empty = measure(array, sweep, frequency)
    fewest = min(sets, key=_azimuth_count)
    if _azimuth_count(fewest) < LEAST_AZIMUTHS:
        raise ValueError(
            f"the sweep has a signal at only {_azimuth_count(fewest)} azimuths at "
            f"{fewest.frequency / 1e6:g} MHz, and needs at least {LEAST_AZIMUTHS}, in degrees; "
            "12 or more all round are better"
        )
    for each in sets:
        _check_that_it_moves(array, each)
    can_learn = _azimuth_count(fewest) >= LEAST_AZIMUTHS_TO_LEARN
    wired, notes = find_wiring(array, max(sets, key=len)) if can_learn else (array, [])
    candidates = Candidates(array, wired, sets, solver)
    trusted = list(candidates.trusted)

    scored = [
        rows[each.elevation[rows] < STEEPEST] for each, rows in zip(sets, trusted, strict=True)
    ]
    errors = _held_out_errors(partial(candidates.fitted_to, learn=can_learn), sets, trusted, scored)
    azimuth = np.concatenate([each.azimuth[rows] for each, rows in zip(sets, scored, strict=True)])
    models, sectors = candidates.fitted_to(trusted, can_learn), _sectors(azimuth)

    # The best of each kind first, and then the best kind.
    best: dict[str, int] = {}
    for index, model in enumerate(models):
        if (
            model.kind not in best
            or rms(errors[index]) < 0.97 * rms(errors[best[model.kind]]) - 0.002
        ):
            best[model.kind] = index
    kept = 0
    for index in best.values():
        if _clearly_better(errors[index], errors[kept], sectors if kept == 0 else None):
            kept = index
    # Leaving one azimuth out of a dozen doubles a gap, which wrongs the learned model alone.
    sparse = _azimuth_count(fewest) < 20 and can_learn and candidates.structured
    if sparse and rms(errors[best["learned"]]) < 1.3 * rms(errors[kept]):
        kept = best["learned"]

    model, error = models[kept], rms(errors[kept])
    notes += sweep_notes(sets, trusted, empty, fit_gains(wired, sets[0]), model)
    report = TrainingReport(
        azimuth, {kind: errors[k] for kind, k in best.items()}, model.kind, notes
    )
    return replace(model, validation_error=error, error_floor=error, report=report).at(frequency)


def _check_that_it_moves(array: Array, measured: Measurements) -> None:
    """Refuses a sweep whose signal stays where it is while its labels go round."""
    expected = array.response(measured.frequency, measured.azimuth, measured.elevation)
    powers = np.einsum("kii->i", measured.matrices).real
    scale = 1 / np.sqrt(np.maximum(powers, 1e-3 * powers.max()))
    received = np.linalg.eigh(measured.matrices * scale * scale[:, None])[1][..., -1]
    if variety(received) < 0.1 * variety(expected):
        raise ValueError(
            "the strongest signal comes from one direction throughout the sweep, so it is not the "
            "one that was moved: choose your transmitter with --offset and --bandwidth"
        )


def _sectors(azimuth: np.ndarray) -> np.ndarray:
    return np.round(azimuth / SECTOR) % (360 / SECTOR)


def _azimuth_count(measured: Measurements) -> int:
    return len(np.unique(_sectors(measured.azimuth[measured.elevation < STEEPEST])))


def _held_out_errors(
    fit: Callable[[Parts], list[Model]], sets: list[Measurements], trusted: Parts, scored: Parts
) -> np.ndarray:
    """(models, scored directions). An azimuth is left out at every elevation and frequency."""
    sectors = np.unique(np.concatenate([_sectors(each.azimuth) for each in sets]))
    folds = [np.searchsorted(sectors, _sectors(each.azimuth)) % FOLDS for each in sets]
    errors: list[dict[int, np.ndarray]] = [{} for _ in sets]
    for fold in range(min(FOLDS, len(sectors))):
        parts = [rows[own[rows] != fold] for rows, own in zip(trusted, folds, strict=True)]
        models = fit(
            [part if len(part) else rows for part, rows in zip(parts, trusted, strict=True)]
        )
        for measured, own, by_row in zip(sets, folds, errors, strict=True):
            rows = np.flatnonzero(own == fold)
            found = [
                SvrCfa(model, measured.frequency)
                .estimate(measured.matrices[rows], SNAPSHOTS)
                .azimuth
                for model in models
            ]
            by_row.update(zip(rows, azimuth_error(found, measured.azimuth[rows]).T, strict=True))
    return np.transpose(
        [by_row[row] for by_row, rows in zip(errors, scored, strict=True) for row in rows]
    )


def _clearly_better(errors: np.ndarray, rival: np.ndarray, sectors: np.ndarray | None) -> bool:
    """Whether a richer model has earned its place.

    With `sectors`, the rival is the ideal array. Errors that the labels share can be learned
    too, so it yields only to a wide margin, or to a very steady one across the directions.
    """
    # A few wild errors must not decide it.
    cap = 5 * max(np.median(np.abs(errors)), np.median(np.abs(rival)), 0.01)
    ours, theirs = (np.minimum(np.abs(each), cap) ** 2 for each in (errors, rival))
    needed = 0.8
    if sectors is not None:
        gains = np.bincount(np.unique(sectors, return_inverse=True)[1], theirs - ours)
        needed = 0.7 if gains.mean() > 4.5 * gains.std() / np.sqrt(len(gains)) else 0.33
        if ours.mean() > DOUBTFUL_LABELS**2:
            needed = 0.15
    return bool(ours.mean() < needed * theirs.mean() - 0.01**2)
