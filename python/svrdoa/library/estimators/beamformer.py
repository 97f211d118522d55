"""Beams on NumPy arrays."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..angles import unit_vectors
from ..arrays.array import Array
from ..kernels import kernel
from ..models.model import Model, tuned_array

METHODS = {"mvdr": kernel.beam_method.mvdr, "delay-and-sum": kernel.beam_method.delay_and_sum}


def beam_method(name: str) -> Any:
    if name not in METHODS:
        raise ValueError(f"the method must be one of {tuple(METHODS)}, not {name!r}")
    return METHODS[name]


def _directions(azimuth: ArrayLike, elevation: ArrayLike) -> np.ndarray:
    """Unit vectors, (..., 3)."""
    if not (np.isfinite(azimuth).all() and (np.abs(elevation) <= 90).all()):
        raise ValueError("a beam needs a finite azimuth, and an elevation from -90 to 90 degrees")
    return np.moveaxis(unit_vectors(azimuth, elevation), 0, -1)


class Beamformer:
    """Beams on the ideal response of an Array, or on the learned one of a Model.

    The beam of (N, count) samples x is `weights.conj() @ x`. It passes a wave from its direction
    as that is at the array's centre. Angles are degrees. frequency: hertz; a Model has its own.
    """

    def __init__(self, array: Array | Model, frequency: float | None = None) -> None:
        self._tuned = tuned_array(array, frequency, None)
        self._elements = array.elements

    def delay_and_sum(self, azimuth: ArrayLike, elevation: ArrayLike = 0.0) -> np.ndarray:
        """The weights a / |a|^2 for the response a, (..., N); the angles broadcast."""
        return kernel.beam_weights(self._tuned, _directions(azimuth, elevation), None, 1)

    def mvdr(
        self,
        covariances: ArrayLike,
        snapshots: float,
        azimuth: ArrayLike,
        elevation: ArrayLike = 0.0,
    ) -> np.ndarray:
        """Robust MVDR weights, (..., N, N) -> (..., N); the angles broadcast with the matrices.

        snapshots: the independent samples in each matrix, which may hold the wanted signal.
        """
        matrices, size = np.asarray(covariances), (self._elements,) * 2
        if matrices.shape[-2:] != size:
            raise ValueError(
                f"covariances must have the shape (..., {size[0]}, {size[1]}), not {matrices.shape}"
            )
        directions = _directions(azimuth, elevation)
        shape = np.broadcast_shapes(matrices.shape[:-2], directions.shape[:-1])
        return kernel.beam_weights(
            self._tuned,
            np.broadcast_to(directions, (*shape, 3)),
            np.broadcast_to(matrices, (*shape, *size)),
            snapshots,
        )

    def apply(
        self,
        samples: ArrayLike,
        azimuth: float | None = None,
        elevation: float = 0.0,
        *,
        method: str = "mvdr",
        snapshots: int = kernel.usual_beam_window(np.nan),
    ) -> np.ndarray:
        """(N, count) -> (count,), as the block `beamformer` gives it.

        Without an azimuth it follows the strongest source.
        snapshots: the samples from one set of weights to the next.
        """
        aim = None if azimuth is None else _directions(float(azimuth), float(elevation))
        return kernel.beam(self._tuned, samples, aim, beam_method(method), snapshots)
