"""An array's coupling and patterns as functions of the frequency, without its channels' gains."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays.array import Array
from .measurements import Measurements
from .prior import DEGREES, HARMONICS, Prior, correlation

AT_ONCE = 64  # frequencies, which bounds the memory


def distances(array: Array) -> np.ndarray:
    """Between each two elements, (N, N), in metres."""
    return np.linalg.norm(array.points[:, None] - array.points, axis=-1)


def coupling_sizes(array: Array, prior: Prior, frequencies: np.ndarray) -> np.ndarray:
    """(F, N, N): the prior size of each element's coupling to another, turned by its delay."""
    apart = distances(array)
    others = apart + np.diag(np.full(len(apart), np.inf))
    cycles = (prior.lag - 1) * frequencies[:, None, None] * apart / array.wave_speed
    return (
        prior.coupling * others.min(axis=1, keepdims=True) / others * np.exp(-2j * np.pi * cycles)
    )


def basis_of(array: Array, measured: Measurements) -> np.ndarray:
    """(L, DEGREES (2 HARMONICS + 1))."""
    basis = array.pattern_basis(measured.azimuth, measured.elevation, HARMONICS, DEGREES)
    return basis.astype(float)


@dataclass(frozen=True)
class Shape:
    """The mean of a Gaussian process over the frequency.

    frequencies: (F,) that it was fitted at. coupling (F, N, N) and pattern (F, N, DEGREES,
    2 HARMONICS + 1) are the weights of the correlation with each of those.
    """

    array: Array
    prior: Prior
    frequencies: np.ndarray
    coupling: np.ndarray
    pattern: np.ndarray

    @classmethod
    def ideal(cls, array: Array) -> Shape:
        coupling = np.zeros((0, array.elements, array.elements), complex)
        pattern = np.zeros((0, array.elements, DEGREES, 2 * HARMONICS + 1), complex)
        return cls(array, Prior(), np.zeros(0), coupling, pattern)

    def at(self, frequencies: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The coupling, whose diagonal is 1, and the pattern, as `LearnedResponse` has them."""
        widths = self.prior.coupling_width, self.prior.pattern_width
        coupling, pattern = (
            np.tensordot(correlation(frequencies, self.frequencies, width), weights, 1)
            for width, weights in zip(widths, (self.coupling, self.pattern), strict=True)
        )
        coupling *= coupling_sizes(self.array, self.prior, frequencies)
        return coupling + np.eye(self.array.elements), pattern

    def respond(self, measured: Measurements) -> np.ndarray:
        """(L, N), in the measurements' directions and at their frequencies."""
        ideal = measured.ideal(self.array)
        if not len(self.frequencies):
            return ideal
        groups, basis = list(measured.by_frequency()), basis_of(self.array, measured)
        responses = np.empty_like(ideal)
        for first in range(0, len(groups), AT_ONCE):
            frequencies, parts = zip(*groups[first : first + AT_ONCE], strict=True)
            for rows, coupling, pattern in zip(parts, *self.at(np.array(frequencies)), strict=True):
                ripple = basis[rows] @ pattern.reshape(len(pattern), -1).T
                responses[rows] = ideal[rows] @ coupling.T + ideal[rows] * ripple
        return responses

    def pattern_size(self, measured: Measurements, lowest_harmonic: int = 0) -> float:
        """The RMS of the patterns in the measurements' directions, at the middle frequency."""
        pattern = self.at(np.median(measured.frequency, keepdims=True))[1][0]
        pattern[..., : max(2 * lowest_harmonic - 1, 0)] = 0
        ripple = basis_of(self.array, measured) @ pattern.reshape(len(pattern), -1).T
        return float(np.sqrt(np.mean(np.abs(ripple) ** 2)))

    def variance(self, frequencies: np.ndarray, measured: Measurements) -> np.ndarray:
        """Of each element's response, for want of a measurement at these frequencies: (count,)."""
        if not len(self.frequencies):
            return np.zeros(len(frequencies))
        coupling = self.at(self.frequencies)[0] - np.eye(self.array.elements)
        powers = np.mean(np.sum(np.abs(coupling) ** 2, axis=2)), self.pattern_size(measured) ** 2
        variance = np.zeros(len(frequencies))
        widths = self.prior.coupling_width, self.prior.pattern_width
        for power, width in zip(powers, widths, strict=True):
            across = correlation(self.frequencies, frequencies, width)
            own = correlation(self.frequencies, self.frequencies, width)
            weights = np.linalg.solve(own + 1e-8 * np.eye(len(own)), across)
            variance += power * np.maximum(1 - np.sum(weights * across, axis=0), 0)
        return variance
