"""SVR-CFA on NumPy arrays."""

import numpy as np
from numpy.typing import ArrayLike

from ..kernels import kernel
from ..models.model import Model, require_model, tuned_array
from .estimates import Estimates, source_counts


class SvrCfa:
    """The azimuth by support vector regression, and the elevation in closed form.

    frequency: hertz; by default the model's working frequency.
    background: the pair (covariance, snapshots), measured without the signal. Each matrix is then
        whitened by it, so that shared noise and steady spurs are no sources.
    """

    def __init__(
        self,
        model: Model,
        frequency: float | None = None,
        background: tuple[ArrayLike, float] | None = None,
    ) -> None:
        self.model = require_model(model)
        self._tuned = tuned_array(model, frequency, background)
        self._native = model.native()

    def estimate(self, covariances: ArrayLike, snapshots: float) -> Estimates:
        """One direction per matrix of (..., N, N), each from `snapshots` independent samples."""
        return Estimates(self._native.from_matrices(self._tuned, covariances, snapshots))

    def estimate_all(
        self, covariances: ArrayLike, snapshots: float, sources: int | None = None
    ) -> Estimates:
        """Several sources per matrix, as `Music.estimate_all` gives them."""
        counts = source_counts(sources, self._tuned)
        return Estimates(
            kernel.estimate_all(self._native, self._tuned, covariances, snapshots, *counts)
        )

    def features(self, covariances: ArrayLike, snapshots: float) -> np.ndarray:
        """The first half of `estimate`: (..., N, N) -> (..., model.feature_size).

        The first N (N - 1) / 2 are z = g / |g|, where g holds the unwrapped phase of each
        pair in the order (0, 1), (0, 2), ..., (1, 2), ....
        """
        return kernel.phase_features(self._tuned, covariances, snapshots)

    def from_features(self, features: ArrayLike) -> Estimates:
        """The second half of `estimate`."""
        return Estimates(self._native.from_features(features))

    def elevation(self, features: ArrayLike, azimuth: ArrayLike) -> np.ndarray:
        """The closed form alone, in degrees: cos(elevation) = sum(g gamma) / sum(gamma^2).

        gamma holds the phases of a source on the horizon at `azimuth`, one per feature vector.
        Both angles are in the array's own frame, which is the world's if it is level.
        """
        return self._native.elevation(features, azimuth)
