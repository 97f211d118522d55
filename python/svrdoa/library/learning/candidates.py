"""The three models that a sweep can give, each fitted to any part of it."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from ..angles import azimuth_error, direction_cosines
from ..arrays.array import Array
from ..arrays.response import LearnedResponse
from ..estimators.svr_cfa import SvrCfa
from ..models.ideal import ideal_examples, ideal_model
from ..models.model import Model
from ..models.regression import Regression, fit_regression
from .measurements import Measurements
from .response_fit import ResponseFit, fit_gains

#: A learned response holds this far beyond its frequencies, for channels within a receiver's band.
MARGIN = 0.01
#: Merged matrices have no one snapshot count, and the angles do not depend on it.
SNAPSHOTS = 1000
#: Above this elevation an azimuth says too little to learn from or to score.
STEEPEST = 75
COSTS, EPSILON = (10.0, 100.0), 2.5e-3

Parts = list[np.ndarray]  # for each frequency, the rows to use


class Candidates:
    """declared: the array as the user gave it. wired: as the sweep shows it to be."""

    def __init__(
        self, declared: Array, wired: Array, sets: list[Measurements], solver: str
    ) -> None:
        self._wired, self._sets, self._solver = wired, sets, solver
        self._ideal = ideal_model(declared, sets[0].frequency, solver)
        self._base = ideal_model(wired, sets[0].frequency, solver).regression
        self._fits = [ResponseFit(wired, each) for each in sets]
        self._priors, self.trusted = zip(*(fit.trusted() for fit in self._fits), strict=True)

    @property
    def structured(self) -> bool:
        """Whether the sweep shows coupling or patterns far above its own noise."""
        return all(max(p.coupling, p.pattern) > 5 * p.noise for p in self._priors)

    def fitted_to(self, parts: Parts, learn: bool) -> list[Model]:
        """From the simplest on. There are several learned ones, with ever bolder regressions."""
        models = [self._ideal, self._offset(parts)]
        if learn:
            models.append(self._learned(parts))
            models += [
                replace(models[-1], regression=r) for r in self._corrected(models[-1], parts)
            ]
        return models

    def _offset(self, parts: Parts) -> Model:
        pairs = zip(self._sets, parts, strict=True)
        gains = np.array([fit_gains(self._wired, measured[rows]) for measured, rows in pairs])
        coupling = np.abs(gains)[:, :, None] * np.eye(self._wired.elements, dtype=complex)
        return self._model(gains, coupling, np.zeros((*gains.shape, 0, 1), complex))

    def _learned(self, parts: Parts) -> Model:
        fitted = zip(self._fits, self._priors, parts, strict=True)
        coupling, pattern = zip(
            *(fit.coefficients(prior, rows) for fit, prior, rows in fitted), strict=True
        )
        terms = 2 * max(prior.useful_harmonics() for prior in self._priors) + 1
        gains = np.array([fit.gains for fit in self._fits])
        return self._model(gains, np.array(coupling), np.array(pattern)[..., :terms])

    def _model(self, gains: np.ndarray, coupling: np.ndarray, pattern: np.ndarray) -> Model:
        frequencies = np.array([each.frequency for each in self._sets])
        covered = (frequencies[0] * (1 - MARGIN), frequencies[-1] * (1 + MARGIN))
        phase = continuous_phase(frequencies, gains)
        response = LearnedResponse(self._wired, frequencies, covered, phase, coupling, pattern)
        return replace(self._ideal, regression=self._base, learned=response)

    def _corrected(self, model: Model, parts: Parts) -> list[Regression]:
        """The ideal regression plus one trained on the measured features, for what is left."""
        pairs = self._base.support.shape[1]
        features, azimuth = [], []
        for measured, rows in zip(self._sets, parts, strict=True):
            own = measured[rows[measured.elevation[rows] < STEEPEST]]
            estimator = SvrCfa(model, measured.frequency)
            features.append(estimator.features(own.matrices, SNAPSHOTS)[:, :pairs])
            azimuth.append(own.azimuth)
        inputs, angles = np.concatenate(features).astype(float), np.concatenate(azimuth)
        some = np.random.default_rng(0).permutation(len(angles))[:300]
        inputs, angles = inputs[some], angles[some]
        left = ideal_examples(self._wired, direction_cosines(angles, 0))[1] - self._base.predict(
            inputs
        )

        # Where nothing was measured, nothing is corrected.
        grid = np.arange(0, 360, 10)
        unseen = grid[np.abs(azimuth_error(grid[:, None], angles)).min(axis=1, initial=180) > 20]
        anchors = ideal_examples(self._wired, direction_cosines(unseen, 0))[0]
        examples = np.vstack([inputs, anchors]), np.vstack([left, np.zeros((len(anchors), 2))])
        settings: dict[str, Any] = {
            "width": self._base.width,
            "epsilon": EPSILON,
            "solver": self._solver,
        }
        return [self._base + fit_regression(*examples, cost=cost, **settings) for cost in COSTS]


def continuous_phase(frequencies: np.ndarray, gains: np.ndarray) -> np.ndarray:
    """The gains' phases, (F, N), unwrapped along the frequency about each cable's delay."""
    reference = np.argmax(np.abs(gains).min(axis=0))
    phasors = np.exp(1j * (np.angle(gains) - np.angle(gains[:, [reference]])))
    if len(frequencies) == 1:
        return np.angle(phasors)
    offsets = frequencies - frequencies[0]
    # Delays past half a turn per step cannot be told from shorter ones.
    slopes = np.linspace(-np.pi, np.pi, 2001) / np.diff(frequencies).min()
    strength = np.abs(np.exp(-1j * np.outer(slopes, offsets)) @ phasors)
    strength *= 1 - 0.05 * np.abs(slopes / slopes[-1])[:, None]
    line = np.outer(offsets, slopes[np.argmax(strength, axis=0)])
    return line + np.unwrap(np.angle(phasors * np.exp(-1j * line)), axis=0)
