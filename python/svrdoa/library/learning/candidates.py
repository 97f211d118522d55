"""The three models that a sweep can give, each fitted to any part of it."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..angles import azimuth_error, direction_cosines
from ..arrays.array import Array
from ..estimators.svr_cfa import SvrCfa
from ..models.ideal import ideal_examples, ideal_model
from ..models.model import Model
from ..models.regression import Regression, fit_regression
from .band import Band
from .gains import GainCurve, fit_gains
from .measurements import Measurements, spread_out
from .response_fit import ResponseFit
from .shape import Shape

#: Merged matrices have no one snapshot count, and the angles do not depend on it.
SNAPSHOTS = 1000
#: Above this elevation an azimuth says too little to learn from or to score.
STEEPEST = 75
COSTS, EPSILON = (10.0, 100.0), 2.5e-3


@dataclass(frozen=True)
class Candidate:
    """band: the response, which the ideal model lacks. regression: what SVR-CFA runs."""

    kind: str
    band: Band | None
    regression: Regression


class Candidates:
    """declared: the array as the user gave it. wired: as the sweep shows it to be.

    The coupling and the patterns come from `fit.measured`, an even part of a large sweep. The
    gains come from all of it.
    """

    def __init__(self, declared: Array, wired: Array, measured: Measurements, solver: str) -> None:
        self.declared, self._wired = declared, wired
        self.measured, self._solver = measured, solver
        self._ideal = ideal_model(declared, measured.frequency[0], solver)
        self._base = ideal_model(wired, measured.frequency[0], solver).regression
        self._chosen = spread_out(wired, measured)
        part = measured[self._chosen]
        weights = 1 / (1 + measured.variance)
        first = GainCurve.through(fit_gains(measured, measured.ideal(wired), weights))
        frequencies, group = np.unique(part.frequency, return_inverse=True)
        self.fit = ResponseFit(wired, part, np.exp(first.at(frequencies))[group])
        self.fit.run()
        self._curves: dict[str, GainCurve] = {}
        self.whole = self.fitted_to(self.fit.rows, whole=True)
        self.levels = self._curves["offset"].gains.levels

    def fitted_to(
        self, rows: np.ndarray, whole: bool = False, regressions: bool = True
    ) -> list[Candidate]:
        """From the simplest on. There may be several learned ones, with ever bolder regressions.

        rows: of `fit.measured`. whole: the measurements outside that count too.
        """
        shape, shifts = self.fit.fitted(rows)
        used = self.fit.corrected(shifts, rows)
        if whole:
            azimuth, elevation = self.measured.azimuth.copy(), self.measured.elevation.copy()
            azimuth[self._chosen[rows]], elevation[self._chosen[rows]] = (
                used.azimuth,
                used.elevation,
            )
            moved = replace(self.measured, azimuth=azimuth, elevation=elevation)
            used = moved[self.rows_with(rows)]
        weights = 1 / shape.prior.variance(used.variance)
        candidates = [Candidate("ideal", None, self._ideal.regression)]
        for kind, own in (("offset", Shape.ideal(self._wired)), ("learned", shape)):
            gains = fit_gains(used, own.respond(used), weights)
            if whole:
                self._curves[kind] = GainCurve.through(gains)
            band = Band(own, replace(self._curves[kind], gains=gains), self.fit.measured)
            candidates.append(Candidate(kind, band, self._base))
        if regressions and self._wired.is_level:
            learned = candidates[-1]
            bolder = self._corrected(learned, self.fit.measured[rows])
            candidates += [replace(learned, regression=each) for each in bolder]
        return candidates

    def rows_with(self, rows: np.ndarray) -> np.ndarray:
        """The rows of `measured`, without those of `fit.measured` that `rows` leaves out."""
        return np.delete(np.arange(len(self.measured)), np.delete(self._chosen, rows))

    def model(self, candidate: Candidate, frequency: float | None = None) -> Model:
        """For one frequency alone, which is quick to make, or else for its whole band."""
        if candidate.band is None:
            return replace(self._ideal, frequency=frequency or self._ideal.frequency)
        band = candidate.band
        knots = band.knots() if frequency is None else np.array([frequency])
        response = band.response(knots, with_errors=frequency is None)
        return replace(
            self._ideal, frequency=knots[0], regression=candidate.regression, learned=response
        )

    def _corrected(self, learned: Candidate, measured: Measurements) -> list[Regression]:
        """The ideal regression plus one trained on the measured features, for what is left."""
        rows = np.flatnonzero(np.abs(measured.elevation) < STEEPEST)
        measured = measured[np.sort(np.random.default_rng(0).permutation(rows)[:300])]
        if not len(measured):
            return [self._base] * len(COSTS)
        features = [
            SvrCfa(self.model(learned, frequency)).features(measured.matrices[own], SNAPSHOTS)
            for frequency, own in measured.by_frequency()
        ]
        inputs = np.concatenate(features)[:, : self._base.support.shape[1]].astype(float)
        angles = measured.azimuth
        targets = ideal_examples(self._wired, direction_cosines(angles, 0))[1]
        left = targets - self._base.predict(inputs)

        # Where nothing was measured, nothing is corrected.
        grid = np.arange(0, 360, 10)
        unseen = grid[np.abs(azimuth_error(grid[:, None], angles)).min(axis=1) > 20]
        anchors = ideal_examples(self._wired, direction_cosines(unseen, 0))[0]
        examples = np.vstack([inputs, anchors]), np.vstack([left, np.zeros((len(anchors), 2))])
        settings: dict[str, Any] = {
            "width": self._base.width,
            "epsilon": EPSILON,
            "solver": self._solver,
        }
        return [self._base + fit_regression(*examples, cost=cost, **settings) for cost in COSTS]
