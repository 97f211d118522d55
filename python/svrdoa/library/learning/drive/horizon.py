"""An array's response round the horizon, as a linear function of its faults."""

from __future__ import annotations

import numpy as np

from ...arrays.array import Array
from ..prior import DEGREES, Prior
from ..prior import HARMONICS as ALL_HARMONICS
from ..shape import Shape, coupling_sizes

STEPS = 720  # azimuths in the tables
HARMONICS = 4
NEIGHBOURS = 4  # the nearest elements, to which each one is coupled
#: RMS sizes of real and imaginary parts before the drive is seen: of the couplings, as shares of
#: `Prior.coupling`; of the first harmonic's phase, which a misplaced element gives; and of the
#: harmonics from the first on.
USUAL_SIZES = (0.7, 0.08, 0.02, 0.015, 0.01, 0.005)
#: How many coefficients those expectations count as.
CONFIDENCE = 4.0


class HorizonResponse:
    """Element n responds with weights[n] . terms(azimuth)[n].

    Its terms are its ideal response, its neighbours', and its own times each harmonic of the
    azimuth: the model of `LearnedResponse`. weights: (N, T), complex.
    """

    def __init__(self, array: Array, frequency: float, gains: np.ndarray) -> None:
        self.array, self.frequency = array, frequency
        self.azimuth = np.arange(STEPS) * 360 / STEPS
        sizes = np.abs(coupling_sizes(array, Prior(), np.array([frequency]))[0])
        count = min(NEIGHBOURS, array.elements - 1)
        self.neighbours = np.argsort(-sizes, axis=1, kind="stable")[:, :count]
        ideal = array.response(frequency, self.azimuth).astype(complex)
        own = ideal[..., None] * array.pattern_basis(self.azimuth, 0, HARMONICS, 1)[:, None]
        self._terms = np.concatenate([own[..., :1], ideal[:, self.neighbours], own[..., 1:]], -1)
        self._terms *= gains[:, None]
        self._first_gains = gains

        # Each part of each weight but the gain belongs to a group, whose size is learned.
        groups = np.r_[np.zeros(count, int), 2 + np.arange(2 * HARMONICS) // 2]
        self._groups = np.c_[groups, np.where(groups == 2, 1, groups)].ravel()
        scales = np.ones((array.elements, len(groups)))
        scales[:, :count] = np.take_along_axis(sizes, self.neighbours, axis=1)
        self._scales, self.sizes = np.repeat(scales, 2, axis=1), np.array(USUAL_SIZES)
        self.set_weights(np.eye(1, 1 + len(groups), dtype=complex).repeat(array.elements, 0))

    def set_weights(self, weights: np.ndarray) -> None:
        self.weights = weights / np.sqrt(np.mean(np.abs(weights[:, 0]) ** 2))
        self.table = np.einsum("snt,nt->sn", self._terms, self.weights)
        self._slopes = (np.roll(self.table, -1, 0) - np.roll(self.table, 1, 0)) * STEPS / 720
        #: The covariance of echoes from all round.
        self.diffuse = self.table.T @ self.table.conj() / STEPS

    @property
    def gains(self) -> np.ndarray:
        return self._first_gains * self.weights[:, 0]

    @property
    def placement_turn(self) -> float:
        """Degrees RMS by which misplaced elements happen to look like a turn of the whole array."""
        wavenumber = 2 * np.pi * self.frequency / self.array.wave_speed
        leverage = wavenumber * np.linalg.norm(self.array.centred_points[:, :2])
        return float(np.degrees(self.sizes[1] / leverage))

    def turned(self, degrees: float) -> tuple[Shape, np.ndarray]:
        """As a shape and (N,) gains, with the array turned counter-clockwise by so much."""
        array, frequencies = self.array, np.array([self.frequency])
        level = (array.positions[:, :2] @ [1, 1j]) * np.exp(1j * np.radians(degrees))
        turned = array.moved(np.c_[level.real, level.imag, array.positions[:, 2:]])
        own = self.weights[:, 0]
        own = np.where(np.abs(own) < 1e-2, 1e-2, own)  # of a dead channel
        leaks, ripples = np.split(self.weights[:, 1:] / own[:, None], [self.neighbours.shape[1]], 1)

        coupling = np.zeros((array.elements, array.elements), complex)
        sizes = coupling_sizes(turned, Prior(), frequencies)[0]
        sizes = np.take_along_axis(sizes, self.neighbours, axis=1)
        np.put_along_axis(coupling, self.neighbours, leaks / sizes, axis=1)
        before = array.pattern_basis(self.azimuth, 0, HARMONICS, 1)[:, 1:]
        after = turned.pattern_basis(self.azimuth + degrees, 0, HARMONICS, 1)
        pattern = np.zeros((array.elements, DEGREES, 2 * ALL_HARMONICS + 1), complex)
        pattern[:, 0, : after.shape[1]] = ripples @ np.linalg.lstsq(after, before, 1e-5)[0].T
        shape = Shape(turned, Prior(), frequencies, coupling[None], pattern[None])
        return shape, self._first_gains * own

    def at(self, azimuth: np.ndarray) -> np.ndarray:
        """(..., N)."""
        return _between(self.table, azimuth)

    def slope(self, azimuth: np.ndarray) -> np.ndarray:
        """Per degree, (..., N)."""
        return _between(self._slopes, azimuth)

    def terms(self, azimuth: np.ndarray) -> np.ndarray:
        """(..., N, T)."""
        return self._terms[np.round(azimuth * STEPS / 360).astype(int) % STEPS]

    def prior(self) -> tuple[np.ndarray, np.ndarray]:
        """The precision of the weights' real and imaginary parts, and its pull: (2 N T,) each.

        The gains are free, and only their steps are damped, which fixes their common scale.
        """
        precision = (self._scales * self.sizes[self._groups]) ** -2
        pull = -precision * self.weights.view(float)[:, 2:]
        before = ((0, 0), (2, 0))
        return np.pad(precision, before, constant_values=20).ravel(), np.pad(pull, before).ravel()

    def tune(self, variances: np.ndarray) -> None:
        """A step of expectation maximisation for `sizes`. variances: (2 N T,), the posterior's."""
        own = self.weights.view(float) ** 2 + variances.reshape(len(self.weights), -1)
        total = np.bincount(self._groups, np.sum(own[:, 2:] / self._scales**2, axis=0))
        counts = np.bincount(self._groups) * len(own)
        self.sizes = np.sqrt((total + CONFIDENCE * np.square(USUAL_SIZES)) / (counts + CONFIDENCE))

    def azimuth_shifts(self) -> np.ndarray:
        """(STEPS, 2 N T): degrees by which a step in each weight would move an estimate."""
        unit = self.table / np.linalg.norm(self.table, axis=1, keepdims=True)
        slopes = self._slopes - unit * np.sum(self._slopes * unit.conj(), axis=1, keepdims=True)
        stiffness = np.sum(np.abs(slopes) ** 2, axis=1, keepdims=True)
        pulls = (slopes / (stiffness + 1e-2 * stiffness.mean()))[..., None] * self._terms.conj()
        return -np.ascontiguousarray(pulls).reshape(STEPS, -1).view(float)


def _between(table: np.ndarray, azimuth: np.ndarray) -> np.ndarray:
    index, share = np.divmod(azimuth * STEPS / 360, 1)
    below = index.astype(int) % STEPS
    return table[below] + share[..., None] * (table[(below + 1) % STEPS] - table[below])
