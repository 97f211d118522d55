"""Turns a fitted response into the knots that the kernels interpolate between."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays.response import LearnedResponse
from .gains import GainCurve
from .measurements import Measurements
from .shape import Shape

#: A model ends where its error reaches this many radians, or this share beyond its sweeps.
MOST_ERROR, MOST_REACH = 1.0, 0.25
#: The widest gaps between knots, as shares of the frequency, among the sweeps and beyond them.
GAP_WITHIN, GAP_BEYOND = 0.02, 0.05
TOLERANCE = 5e-4  # radians that a straight line between knots may miss the gains by


@dataclass(frozen=True)
class Band:
    """A response at every frequency. measured: the directions that its error is averaged over.

    caution: how many times its own estimate the error was, at frequencies that were left out.
    least_error: radians RMS per element, at the measured frequencies.
    """

    shape: Shape
    curve: GainCurve
    measured: Measurements
    caution: float = 1.0
    least_error: float = 0.0

    def respond(self, measured: Measurements) -> np.ndarray:
        """(L, N), in the measurements' directions and at their frequencies."""
        frequencies, group = np.unique(measured.frequency, return_inverse=True)
        return np.exp(self.curve.at(frequencies))[group] * self.shape.respond(measured)

    def error(self, frequencies: np.ndarray) -> np.ndarray:
        """Radians RMS per element, beyond the error at the measured frequencies."""
        known = self.curve.gains.frequencies
        both = np.concatenate([known, frequencies])
        at_known, variance = np.split(self.curve.variance(both), [len(known)])
        variance = np.maximum(variance - np.interp(frequencies, known, at_known), 0)
        return self.caution * np.sqrt(variance + self.shape.variance(frequencies, self.measured))

    def knots(self) -> np.ndarray:
        """Rising frequencies, from the lowest at which the response holds to the highest."""
        known = self.curve.gains.frequencies
        beyond = 1 + np.arange(0.005, MOST_REACH + 1e-9, 0.005)
        between = np.linspace(known[:-1], known[1:], max(400 // len(known), 2), endpoint=False)
        grid = np.unique(np.r_[known[0] * (2 - beyond), between.ravel(), known, known[-1] * beyond])
        error = self.error(grid)
        within = (grid >= known[0]) & (grid <= known[-1])
        near = (grid > 0.985 * known[0]) & (grid < 1.015 * known[-1])
        holds = near | (error <= MOST_ERROR)
        grid, error, within = grid[holds], error[holds], within[holds]

        # Split every span at its worst point, until straight lines will do.
        values = np.c_[self.curve.at(grid), error]
        allowed = TOLERANCE + 0.1 * error + np.sqrt(np.median(self.curve.gains.variance)) / 2
        chosen = {0, len(grid) - 1, *np.flatnonzero(within)[[0, -1]].tolist()}
        spans = list(zip(sorted(chosen), sorted(chosen)[1:], strict=False))
        while spans:
            low, high = spans.pop()
            if high - low < 2:
                continue
            inner = slice(low + 1, high)
            share = (grid[inner] - grid[low]) / (grid[high] - grid[low])
            line = values[low] + share[:, None] * (values[high] - values[low])
            misses = np.abs(values[inner] - line).max(axis=1) / allowed[inner]
            wide = grid[high] / grid[low] > 1 + (GAP_WITHIN if within[low + 1] else GAP_BEYOND)
            if wide or misses.max() > 1:
                split = low + 1 + int(np.argmax(misses if misses.max() > 1 else -abs(share - 0.5)))
                chosen.add(split)
                spans += [(low, split), (split, high)]
        return grid[sorted(chosen)]

    def response(self, knots: np.ndarray, with_errors: bool) -> LearnedResponse:
        logarithms, (coupling, pattern) = self.curve.at(knots), self.shape.at(knots)
        levels = np.exp(logarithms.real)[:, :, None]
        return LearnedResponse(
            self.shape.array,
            knots,
            (float(knots[0]), float(knots[-1])),
            logarithms.imag,
            levels * coupling,
            levels[..., None] * self._trimmed(pattern),
            np.hypot(self.error(knots), self.least_error) if with_errors else None,
        )

    def _trimmed(self, pattern: np.ndarray) -> np.ndarray:
        """Without the terms that are too small to matter, which every estimate would pay for."""
        if not len(self.shape.frequencies):
            return pattern[:, :, :0, :1]
        prior = self.shape.prior
        noise = np.sqrt(prior.variance(np.median(self.measured.variance)))
        sizes = np.sqrt(np.mean(np.abs(pattern) ** 2, axis=1)).max(axis=0)
        matters = sizes > max(0.7 * noise / np.sqrt(len(self.measured)) + 0.1 * noise, 2e-5)
        degrees, terms = (int(each.max(initial=0)) for each in np.nonzero(matters))
        return pattern[:, :, : degrees + 1, : terms + terms % 2 + 1]
