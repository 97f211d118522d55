"""Beams on NumPy arrays."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..arrays.array import Array
from ..kernels import kernel
from ..models.model import Model, tuned_array

METHODS = {"mvdr": kernel.beam_method.mvdr, "delay-and-sum": kernel.beam_method.delay_and_sum}


def beam_method(name: str) -> Any:
    if name not in METHODS:
        raise ValueError(f"the method must be one of {tuple(METHODS)}, not {name!r}")
    return METHODS[name]


def beam_angles(azimuth: ArrayLike, elevation: ArrayLike | None) -> np.ndarray:
    """Checked pairs, (..., 2), with NaN for an elevation of None."""
    if not np.isfinite(azimuth).all():
        raise ValueError(f"the azimuth must be a finite number of degrees, not {azimuth!r}")
    if elevation is not None and not (np.abs(elevation) <= 90).all():
        raise ValueError(f"the elevation must be from -90 to 90 degrees, not {elevation!r}")
    angles = np.broadcast_arrays(azimuth, np.nan if elevation is None else elevation)
    return np.stack(angles, axis=-1).astype(float)


def with_every_azimuth(layout: Array | Model, frequency: float | None) -> Array | Model:
    """Without its limit on the azimuth, since an interferer does not keep to that.

    The limit stays where the array is ambiguous without it, or would face another way.
    """
    array = layout.array if isinstance(layout, Model) else layout
    if not isinstance(array, Array) or array.azimuth_range is None:
        return layout
    x, y, _ = array.frame.axes[2]
    facing = np.degrees(np.arctan2(y, x))
    wider = array.viewing(azimuth_range=(facing - 90, facing + 90) if x or y else (0, 360))
    try:
        tuned_array(layout.viewing(**wider.view), frequency, None)
    except ValueError:
        return layout
    if not np.allclose(wider.frame.axes, array.frame.axes):
        return layout
    return layout.viewing(**wider.view | {"allow_ambiguous": True})  # for after a retune


class Beamformer:
    """Beams on the ideal response of an Array, or on the learned one of a Model.

    The beam of (N, count) samples x is `weights.conj() @ x`. It passes a wave from its direction
    as that is at the array's centre. Angles are degrees. frequency: hertz; a Model has its own.
    """

    def __init__(self, array: Array | Model, frequency: float | None = None) -> None:
        self._tuned = tuned_array(with_every_azimuth(array, frequency), frequency, None)
        self._elements = array.elements

    def delay_and_sum(self, azimuth: ArrayLike, elevation: ArrayLike = 0.0) -> np.ndarray:
        """The weights a / |a|^2 for the response a, (..., N); the angles broadcast."""
        return kernel.beam_weights(self._tuned, beam_angles(azimuth, elevation), None, 1)

    def mvdr(
        self,
        covariances: ArrayLike,
        snapshots: float,
        azimuth: ArrayLike,
        elevation: ArrayLike | None = None,
    ) -> np.ndarray:
        """Robust MVDR weights, (..., N, N) -> (..., N); the angles broadcast with the matrices.

        elevation: by default that of a source at this azimuth, or else 0.
        snapshots: the independent samples in each matrix, which may hold the wanted signal.
        """
        matrices, size = np.asarray(covariances), (self._elements,) * 2
        if matrices.shape[-2:] != size:
            raise ValueError(
                f"covariances must have the shape (..., {size[0]}, {size[1]}), not {matrices.shape}"
            )
        directions = beam_angles(azimuth, elevation)
        shape = np.broadcast_shapes(matrices.shape[:-2], directions.shape[:-1])
        return kernel.beam_weights(
            self._tuned,
            np.broadcast_to(directions, (*shape, 2)),
            np.broadcast_to(matrices, (*shape, *size)),
            snapshots,
        )

    def apply(
        self,
        samples: ArrayLike,
        azimuth: float | None = None,
        elevation: float | None = None,
        *,
        method: str = "mvdr",
        snapshots: int = kernel.usual_beam_window(np.nan),
    ) -> np.ndarray:
        """(N, count) -> (count,), as the block `beamformer` gives it.

        Without an azimuth it follows the strongest source.
        snapshots: the samples from one set of weights to the next.
        """
        aim = None if azimuth is None else tuple(beam_angles(azimuth, elevation))
        return kernel.beam(self._tuned, samples, aim, beam_method(method), snapshots)
