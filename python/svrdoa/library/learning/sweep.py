"""Measurements at known directions."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

MAX_MATRICES = 2_000_000


class Sweep:
    """Covariances of one source at a time, with its true direction.

    covariances: (..., N, N). azimuth, elevation: degrees, one for all or one per matrix. A flat
    array cannot tell above from below, so only the elevation's size counts.
    frequency: hertz, likewise; by default the one that `train` is given.
    """

    def __init__(
        self,
        covariances: ArrayLike,
        azimuth: ArrayLike,
        elevation: ArrayLike = 0.0,
        frequency: ArrayLike | None = None,
    ) -> None:
        matrices = np.asarray(covariances, dtype=np.complex64)
        if matrices.ndim < 3 or matrices.shape[-1] != matrices.shape[-2] or not matrices.size:
            raise ValueError(
                f"a sweep needs covariances of the shape (count, N, N), not {matrices.shape}; "
                "covariance() makes them from samples"
            )
        batch = matrices.shape[:-2]
        self.covariances = matrices.reshape(-1, *matrices.shape[-2:])
        if len(self.covariances) > MAX_MATRICES:
            raise ValueError(f"a sweep can have at most {MAX_MATRICES} matrices")
        self.azimuth = _per_matrix("azimuth", azimuth, batch) % 360
        self.elevation = np.abs(_per_matrix("elevation", elevation, batch))
        self.frequency = None if frequency is None else _per_matrix("frequency", frequency, batch)
        if self.elevation.max() > 90:
            raise ValueError(f"an elevation is at most 90 degrees, not {self.elevation.max():g}")
        if self.frequency is not None and self.frequency.min() <= 0:
            raise ValueError("a frequency must be a positive number of hertz")


def _per_matrix(name: str, values: ArrayLike, batch: tuple[int, ...]) -> np.ndarray:
    given = np.asarray(values, dtype=float)
    try:
        spread = np.broadcast_to(given, batch).ravel()
    except ValueError:
        raise ValueError(
            f"the sweep has {batch} matrices, but its {name} has the shape {given.shape}"
        ) from None
    if not np.isfinite(spread).all():
        raise ValueError(f"the sweep's {name} holds a value that is not finite")
    return spread
