"""Measurements at known directions."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

MAX_MATRICES = 2_000_000


class Sweep:
    """Covariances of one source at a time, with its true direction.

    covariances: (..., N, N). azimuth, elevation: degrees, one for all or one per matrix.
    frequency: hertz, likewise; by default the one that `train` is given.
    place: a name or a number for where the array and the transmitter stood, likewise. Each place
    has echoes of its own, so training validates at places that it has left out.
    """

    def __init__(
        self,
        covariances: ArrayLike,
        azimuth: ArrayLike,
        elevation: ArrayLike = 0.0,
        frequency: ArrayLike | None = None,
        place: ArrayLike | None = None,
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
        self.elevation = _per_matrix("elevation", elevation, batch)
        self.frequency = None if frequency is None else _per_matrix("frequency", frequency, batch)
        names = np.asarray(0 if place is None else place)
        numbers = np.unique(names.astype(str), return_inverse=True)[1].reshape(names.shape)
        self.place = _per_matrix("place", numbers, batch).astype(int)
        if abs(steepest := self.elevation[np.argmax(np.abs(self.elevation))]) > 90:
            raise ValueError(f"an elevation is from -90 to 90 degrees, not {steepest:g}")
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
