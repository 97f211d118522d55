"""MUSIC and its relatives on NumPy arrays."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..angles import unit_vectors
from ..arrays.array import Array
from ..kernels import kernel
from ..models.model import Model, tuned_array
from .estimates import Estimates, source_counts


class Music:
    """MUSIC on the ideal response of an Array, or on the learned one of a Model.

    frequency: hertz; a Model has its own.
    background: the pair (covariance, snapshots), measured without the signal. Each matrix is then
        whitened by it, so that shared noise and steady spurs are no sources.
    """

    def __init__(
        self,
        array: Array | Model,
        frequency: float | None = None,
        background: tuple[ArrayLike, float] | None = None,
    ) -> None:
        self._tuned = tuned_array(array, frequency, background)

    def estimate(self, covariances: ArrayLike, snapshots: float) -> Estimates:
        """One direction per matrix of (..., N, N), each from `snapshots` independent samples."""
        return Estimates(kernel.music(self._tuned, covariances, snapshots))

    def estimate_all(
        self, covariances: ArrayLike, snapshots: float, sources: int | None = None
    ) -> Estimates:
        """Several sources per matrix, the strongest first: (..., N, N) -> (..., room).

        Without `sources` they are counted, and `found.valid.sum(-1)` is their number. There is
        then room for the most that N elements can find: N - 2, or N - 1 where there is only one
        angle to find. Unused places are NaN. MUSIC's peaks are refined together, by weighted
        subspace fitting. A signal and its echo count as one; with `sources=2` each gets a place.
        """
        counts = source_counts(sources, self._tuned)
        return Estimates(kernel.estimate_all(None, self._tuned, covariances, snapshots, *counts))

    def spectrum(
        self,
        covariances: ArrayLike,
        azimuth: ArrayLike | None = None,
        elevation: ArrayLike = 0.0,
        *,
        method: str = "music",
        sources: int = 1,
    ) -> np.ndarray:
        """Linear spectra, (..., N, N) -> (..., *directions), where the angles broadcast.

        By default the azimuth runs from 0 to 359. With a the unit-length response and E the
        eigenvectors beyond the first `sources`, the methods are "music", 1 / |E^H a|^2;
        "bartlett", a^H R a; and "capon", 1 / (a^H R^-1 a).
        """
        directions = unit_vectors(np.arange(360) if azimuth is None else azimuth, elevation)
        return kernel.spectrum(self._tuned, covariances, spectrum_kind(method), sources, directions)


def spectrum_kind(method: str) -> Any:
    methods = kernel.spectrum_kind.__members__
    if method not in methods:
        raise ValueError(f"the method must be one of {tuple(methods)}, not {method!r}")
    return methods[method]
