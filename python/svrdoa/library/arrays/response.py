"""What was learned of a real array's response."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..kernels import kernel
from .array import Array


@dataclass(frozen=True, eq=False)
class LearnedResponse:
    """Element n responds with exp(j phase[n]) (coupling[n] . e + e[n] pattern[n] . psi).

    e is the ideal response and psi the kernels' `pattern_basis` of the direction. The first
    axis of each array is the frequency, along which they are interpolated linearly.

    wired: the array with its elements where the channels were found to be.
    frequencies: (F,) in hertz, rising. frequency_range: where the response holds.
    phase: (F, N) in radians. coupling: (F, N, N). pattern: (F, N, degrees, 2 harmonics + 1).
    error: (F,), the RMS error of each element's modelled response, in radians.
    """

    wired: Array
    frequencies: np.ndarray
    frequency_range: tuple[float, float]
    phase: np.ndarray
    coupling: np.ndarray
    pattern: np.ndarray
    error: np.ndarray | None = None

    def native(self) -> Any:
        """The array with this response, as the kernels take it."""
        errors = np.zeros(len(self.frequencies)) if self.error is None else self.error
        knots = [
            kernel.learned_response(
                frequency,
                phase.tolist(),
                coupling.ravel().tolist(),
                pattern.ravel().tolist(),
                error,
            )
            for frequency, phase, coupling, pattern, error in zip(
                self.frequencies, self.phase, self.coupling, self.pattern, errors, strict=True
            )
        ]
        degrees, terms = self.pattern.shape[2:]
        native = self.wired.native()
        native.set_responses(knots, terms // 2, degrees, *self.frequency_range)
        return native
