"""The paper's Monte Carlo runs, on this module's kernels."""

from __future__ import annotations

import numpy as np

from ..library.angles import azimuth_error, direction_cosines, rms
from ..library.arrays.array import SPEED_OF_LIGHT, Array
from ..library.arrays.bound import cramer_rao_bound
from ..library.estimators.music import Music
from ..library.estimators.svr_cfa import SvrCfa
from ..library.kernels import covariance
from ..library.learning.training import train
from ..library.models.ideal import baselines, ideal_examples
from ..library.models.regression import fit_regression
from ..library.simulation.simulator import Simulator
from .complexity import SNAPSHOTS, TRAINING_POINTS

FREQUENCY = SPEED_OF_LIGHT
ELEVATION = 90 - 60.5  # the paper measures down from the zenith
WIDTH = 0.5
EPSILON = 0.01  # degrees; the paper's rule needs a noise level, and its training has no noise
TRAINING_AZIMUTHS = np.arange(TRAINING_POINTS, dtype=float)
COST = float(TRAINING_AZIMUTHS.mean() + 3 * TRAINING_AZIMUTHS.std(ddof=1))
GRID = np.arange(181.0), np.arange(90.0)[:, None]


class Experiment:
    """A half-wave ring with the paper's estimator, its MUSIC, and our default."""

    def __init__(self, elements: int) -> None:
        self._array = Array.uca(elements, 0.25 / np.sin(np.pi / elements))
        self._default = SvrCfa(train(self._array, FREQUENCY))
        self._music = Music(self._array, FREQUENCY)
        features = ideal_examples(self._array, direction_cosines(TRAINING_AZIMUTHS, 0))[0]
        # One target, the azimuth in degrees; the second regression has nothing to do.
        targets = np.column_stack([TRAINING_AZIMUTHS, np.zeros(TRAINING_POINTS)])
        self._regression = fit_regression(
            features, targets, cost=COST, width=WIDTH, epsilon=EPSILON, solver="cvxpy"
        )

    def rmse(self, snr_db: float, trials: int) -> dict[str, tuple[float, float]]:
        """Each method's azimuth and elevation RMSE, over azimuths of 0.5 to 180.5 degrees."""
        truth = np.arange(trials) * 181 // trials + 0.5
        source = Simulator(self._array, FREQUENCY, elevation=ELEVATION, snr_db=snr_db, seed=1)
        matrices = []
        for azimuth, count in zip(*np.unique(truth, return_counts=True), strict=True):
            source.set_azimuth(azimuth)
            matrices.append(covariance(source.windows(count, SNAPSHOTS)))
        errors = {
            name: (rms(azimuth_error(azimuth, truth)), rms(elevation - ELEVATION))
            for name, (azimuth, elevation) in self._estimates(np.concatenate(matrices)).items()
        }
        bound = cramer_rao_bound(self._array, FREQUENCY, truth, ELEVATION, snr_db, SNAPSHOTS)
        return errors | {"bound": (rms(bound.azimuth), rms(bound.elevation))}

    def _estimates(self, matrices: np.ndarray) -> dict[str, tuple[np.ndarray, np.ndarray]]:
        features = self._default.features(matrices, SNAPSHOTS)
        pairs = len(baselines(self._array))
        azimuth = self._regression.predict(features[:, :pairs])[:, 0]

        paths = features[:, :pairs] * features[:, [pairs]]
        gamma = direction_cosines(azimuth, 0) @ baselines(self._array).T
        as_printed = np.degrees(np.arccos(np.clip(np.mean(paths / gamma, axis=1), 0, 1)))

        peaks = [np.argmax(self._music.spectrum(matrix, *GRID)) for matrix in matrices]
        on_grid = np.divmod(peaks, len(GRID[0]))
        default = self._default.estimate(matrices, SNAPSHOTS)
        return {
            "paper_svr_cfa": (azimuth, self._default.elevation(features, azimuth)),
            "paper_equation_15": (azimuth, as_printed),
            "paper_music": (on_grid[1], on_grid[0]),
            "default_svr_cfa": (default.azimuth, default.elevation),
        }
