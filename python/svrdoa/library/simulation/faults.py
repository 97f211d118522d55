"""What can be wrong with a simulated array."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..arrays.array import Array, respond
from ..arrays.response import LearnedResponse

RIPPLE_HARMONICS = 3


@dataclass(frozen=True, eq=False)
class Faults:
    """Element n responds with gain[n] sum_m coupling[n, m] pattern[m] ideal(position[m]).

    For the first four, one number is a size, from which `seed` draws each element's value. An
    array gives the values themselves.

    gain_db, phase_deg: of each channel; RMS, or (N,).
    position_m: each element's displacement; RMS along each axis, or the shape of the positions.
    coupling: its magnitude between nearest neighbours, falling with the square of the distance;
        or the whole (N, N) matrix.
    pattern: the RMS ripple of each element's complex gain round the azimuth, as a share of 1.
    dead: the channels that carry noise alone.
    """

    gain_db: ArrayLike = 0.0
    phase_deg: ArrayLike = 0.0
    position_m: ArrayLike = 0.0
    coupling: ArrayLike = 0.0
    pattern: float = 0.0
    dead: Sequence[int] = ()
    seed: int = 0

    def response(
        self, array: Array, frequency: float, azimuth: ArrayLike, elevation: ArrayLike = 0.0
    ) -> np.ndarray:
        """The faulty array's true response, (..., N)."""
        native, mixing = self.native(array)
        return respond(native, frequency, azimuth, elevation) @ mixing.T

    def native(self, array: Array) -> tuple[Any, np.ndarray]:
        """The elements in the kernels' form, and the (N, N) matrix that mixes them."""
        count = array.elements
        # Every draw is made whatever the sizes, so that changing one fault leaves the others.
        draws = np.random.default_rng(self.seed)
        gain_db = _values("gain_db", self.gain_db, draws.standard_normal(count))
        phase_deg = _values("phase_deg", self.phase_deg, draws.standard_normal(count))
        shifts = _values(
            "position_m", self.position_m, draws.standard_normal(array.positions.shape)
        )
        leaks = _values("coupling", self.coupling, _leaks(array, draws))
        ripple = draws.standard_normal((count, 2 * RIPPLE_HARMONICS, 2)) @ [1, 1j]
        ripple = _values("pattern", self.pattern, ripple / np.sqrt(2 * RIPPLE_HARMONICS))

        gains = 10 ** (gain_db / 20) * np.exp(1j * np.radians(phase_deg))
        if not set(self.dead) <= set(range(count)):
            raise ValueError(f"dead channels must be from 0 to {count - 1}, not {self.dead}")
        gains[list(self.dead)] = 0
        coupling = leaks if np.ndim(self.coupling) else leaks + np.eye(count)

        moved = array.moved(array.positions + shifts)
        if not array.is_level:  # a bent line may be level, and must still hear from below
            moved = Array(moved.positions, array.wave_speed, elevation_range=(-90, 90))
        native = moved.native()
        if np.any(ripple):
            pattern = np.pad(ripple, ((0, 0), (1, 0)))[None, :, None]
            unmixed = np.zeros((1, count)), np.eye(count, dtype=complex)[None]
            native = LearnedResponse(moved, np.ones(1), (0, np.inf), *unmixed, pattern).native()
        return native, gains[:, None] * coupling


def _values(name: str, given: ArrayLike, draw: np.ndarray) -> np.ndarray:
    values = np.asarray(given)
    if values.shape not in ((), draw.shape) or not np.isfinite(values).all():
        raise ValueError(f"{name} must be one finite number, or have the shape {draw.shape}")
    return values if values.ndim else values * draw


def _leaks(array: Array, draws: np.random.Generator) -> np.ndarray:
    """Reciprocal, of magnitude 1 between the nearest elements, with random phases."""
    distances = np.linalg.norm(array.positions[:, None] - array.positions, axis=-1)
    np.fill_diagonal(distances, np.inf)
    turns = np.triu(draws.uniform(size=distances.shape))
    return (distances.min() / distances) ** 2 * np.exp(2j * np.pi * (turns + turns.T))
