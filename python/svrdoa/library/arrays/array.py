"""Where an array's elements are."""

from __future__ import annotations

import operator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..angles import direction_cosines
from ..kernels import kernel

SPEED_OF_LIGHT = 299_792_458.0


class Array:
    """A flat array of 3 to 64 elements, in the order of their channels.

    positions: (N, 2) in metres, x forward and y left.
    wave_speed: metres per second; about 343 for sound.
    """

    def __init__(self, positions: ArrayLike, wave_speed: float = SPEED_OF_LIGHT) -> None:
        self._positions = np.array(positions, dtype=float)
        if self._positions.shape[1:] != (2,):
            transposed = "; are they transposed?" if self._positions.shape[:1] == (2,) else ""
            raise ValueError(
                "positions must have the shape (elements, 2), an x and a y for each, not "
                f"{self._positions.shape}{transposed}"
            )
        self._positions.flags.writeable = False
        self._wave_speed = float(wave_speed)
        self._aperture = self.native().aperture()

    @classmethod
    def uca(
        cls,
        elements: int,
        radius: float,
        clockwise: bool = False,
        wave_speed: float = SPEED_OF_LIGHT,
    ) -> Array:
        """A ring with element 0 on +x. The radius is from the centre, in metres."""
        if not 3 <= operator.index(elements) <= 64:
            raise ValueError(f"an array needs 3 to 64 elements, not {elements}")
        if not 0 < radius < np.inf:
            raise ValueError(f"the radius must be a positive number of metres, not {radius}")
        around = np.arange(elements) * (-360 if clockwise else 360) / elements
        return cls(radius * direction_cosines(around, 0), wave_speed)

    @classmethod
    def kraken(cls, radius: float) -> Array:
        """A KrakenSDR's ring: five elements, numbered clockwise seen from above."""
        return cls.uca(5, radius, clockwise=True)

    @property
    def positions(self) -> np.ndarray:
        """(N, 2) in metres, read-only."""
        return self._positions

    @property
    def wave_speed(self) -> float:
        return self._wave_speed

    @property
    def elements(self) -> int:
        return len(self._positions)

    @property
    def aperture(self) -> float:
        """The longest distance between two elements, in metres."""
        return self._aperture

    @property
    def centred_positions(self) -> np.ndarray:
        return self._positions - self._positions.mean(axis=0)

    def response(
        self, frequency: float, azimuth: ArrayLike, elevation: ArrayLike = 0.0
    ) -> np.ndarray:
        """exp(+j 2 pi p . u / wavelength), with p from the array's centre: (..., N)."""
        return respond(self.native(), frequency, azimuth, elevation)

    def native(self) -> Any:
        """The array as the kernels take it."""
        return kernel.array_model(self._positions.tolist(), self._wave_speed)

    def __len__(self) -> int:
        return self.elements

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Array)
            and self._wave_speed == other._wave_speed
            and np.array_equal(self._positions, other._positions)
        )

    def __hash__(self) -> int:
        return hash((self.elements, self._aperture))

    def __repr__(self) -> str:
        return f"<Array of {self.elements} elements, {self._aperture:.4g} m wide>"


def respond(native: Any, frequency: float, azimuth: ArrayLike, elevation: ArrayLike) -> np.ndarray:
    """The response of an array in the kernels' form, (..., N)."""
    cosines = direction_cosines(azimuth, elevation)
    return native.respond(frequency, cosines[..., 0], cosines[..., 1])
