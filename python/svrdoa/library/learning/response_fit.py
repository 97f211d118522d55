"""Fits an array's response at all frequencies at once, as a Gaussian process for each element.

Element n's measured response, over its ideal one and its channel's gain, is modelled as

    own[n] + sum_m coupling[n, m] e[m] / e[n] + pattern[n] . psi(direction) + echo + noise

The coupling and the pattern have Gaussian priors, and change smoothly with the frequency. `own`
corrects the gain at each frequency, and the echo belongs to one place. Each measurement also has an
unknown complex scale, the source's own, and an error in its label. The scales are linear, and are
solved for exactly; the labels' errors are found by Gauss-Newton steps.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from scipy import linalg

from ..arrays.array import Array
from .measurements import Measurements, evenly
from .prior import Prior, correlation
from .shape import Shape, basis_of, coupling_sizes

TUNING_ROWS, TUNING_ELEMENTS, TUNING_BANDS = 120, 8, 5
BAND_ROWS = 6  # neighbouring frequencies share a gain correction until they have this many rows
GAIN_DOUBT = 0.3  # RMS, by which those corrections may differ from each other
ECHO_WIDTH = 0.02  # a path 8 wavelengths longer turns by a radian over this share of the frequency
MOST_REJECTED = 0.25
HARMLESS = 0.03  # a row that deviates by less than this share of the response is never rejected
LEAST_GAIN = 0.3  # a weaker channel is left small, rather than having its noise blown up
LENIENT = Prior(noise=0.05, azimuth_labels=3.0, elevation_labels=3.0)
SHORT_STEP, LONGEST_STEP = 1.0, 10.0  # degrees by which a label is moved
NUDGE = 0.05  # degrees, for the response's slope


@dataclass(frozen=True)
class Solution:
    """cost: the restricted negative log-likelihood. pulls: K^-1 y, (elements, rows).

    shifts: each label's error, (axes, rows), in degrees.
    factor: the Cholesky factor of the shifts' precision, were the scales' means free.
    pinned: what fixing those takes from the variance of each azimuth's shift.
    surprise: each row's squared deviations from what the others predict, in their own variances.
    deviation: their RMS, as a share of the response.
    """

    cost: float
    pulls: np.ndarray
    shifts: np.ndarray
    factor: np.ndarray
    pinned: np.ndarray
    surprise: np.ndarray
    deviation: np.ndarray


class ResponseFit:
    """Measurements, linearised about the best response so far. gains: (L, N), a first guess.

    After `run`: prior, shape, rows (those that the others do not contradict) and shifts.
    """

    def __init__(self, array: Array, measured: Measurements, gains: np.ndarray) -> None:
        self.array, self.measured, self._gains = array, measured, gains
        self.prior = LENIENT
        self.shape, self.rows = Shape.ideal(array), np.arange(len(measured))
        # A line cannot show a wrong elevation, and a level array hardly can.
        tilts = array.shape != "line" and not array.is_level and np.ptp(measured.elevation) > 1
        self._axes = (
            ["azimuth", "elevation"][: 1 + tilts] if not array.frame.mast else ["elevation"]
        )
        self.shifts = np.zeros((len(self._axes), len(measured)))
        self._frequencies, self._group = np.unique(measured.frequency, return_inverse=True)
        self._band = _bands(np.bincount(self._group))[self._group]
        self._linearise()

    def corrected(self, shifts: np.ndarray, rows: np.ndarray) -> Measurements:
        """Those rows, with their labels moved by `shifts`."""
        own = self.measured[rows]
        moved = {axis: getattr(own, axis) + by for axis, by in zip(self._axes, shifts, strict=True)}
        moved["elevation"] = np.clip(moved.get("elevation", own.elevation), -90, 90)
        return replace(own, **moved)

    def slopes(self, shape: Shape, shifts: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """Of the response, per degree along each axis of the labels: (axes, rows, N)."""

        def along(step: np.ndarray) -> np.ndarray:
            return shape.respond(self.corrected(shifts + step[:, None], rows))

        return np.array([along(s) - along(-s) for s in NUDGE * np.eye(len(shifts))]) / (2 * NUDGE)

    def _linearise(self) -> None:
        everything = np.arange(len(self.measured))
        moved = self.corrected(self.shifts, everything)
        self._ideal, self._basis = moved.ideal(self.array), basis_of(self.array, moved)
        divisors = np.maximum(np.abs(self._gains), LEAST_GAIN) * np.exp(1j * np.angle(self._gains))
        level = np.abs(self._gains / divisors) * self._ideal.conj()
        expected = level * self.shape.respond(moved)
        self._slopes = level * self.slopes(self.shape, self.shifts, everything)
        seen = self.measured.vectors * self._ideal.conj() / divisors
        scale = np.linalg.norm(expected, axis=1) / np.linalg.norm(seen, axis=1)
        scale = scale * np.exp(-1j * np.angle(np.sum(seen * expected.conj(), axis=1)))
        self._expected, self._left = expected, scale[:, None] * seen - expected
        self._seen = scale[:, None] * seen + np.einsum("al,aln->ln", self.shifts, self._slopes)
        self.weights = 1 / self.prior.variance(self.measured.variance)
        self._divisors = divisors

    def _shared_covariance(self, prior: Prior, rows: np.ndarray) -> np.ndarray:
        """All but the coupling, which differs from element to element."""
        shaped, band = self._basis[rows] * prior.pattern_sizes().ravel(), self._band[rows]
        shared = (shaped @ shaped.T) * self._correlation(rows, prior.pattern_width)
        shared += 1 + GAIN_DOUBT**2 * (band[:, None] == band)
        shared += np.diag(prior.variance(self.measured.variance[rows]) + 1e-9)
        if np.ptp(self.measured.place):
            # An echo changes with the direction as fast as the ideal response does.
            ideal, place = self._ideal[rows], self.measured.place[rows]
            alike = np.abs(ideal @ ideal.conj().T / self.array.elements) ** 2
            alike *= (place[:, None] == place) * self._correlation(rows, ECHO_WIDTH)
            shared += prior.echo**2 * alike
        return shared

    def _correlation(self, rows: np.ndarray, width: float) -> np.ndarray | float:
        if len(self._frequencies) == 1:
            return 1.0
        table = correlation(self._frequencies, self._frequencies, width)
        return table[self._group[rows]][:, self._group[rows]]

    def solve(self, prior: Prior, rows: np.ndarray, elements: np.ndarray | None = None) -> Solution:
        """The unknowns are real: the scales' real and imaginary parts, and then the shifts."""
        elements = np.arange(self.array.elements) if elements is None else elements
        count, ideal = len(rows), self._ideal[rows]
        shared = self._shared_covariance(prior, rows)
        alike = self._correlation(rows, prior.coupling_width)
        sizes = coupling_sizes(self.array, prior, self._frequencies)
        # An element's residual is the sum over these of an unknown times its column.
        columns = np.concatenate([self._seen[None, rows], -self._slopes[:, rows]])
        blocks = np.zeros((len(columns), len(columns), count, count), complex)
        precisions, cost = [], 0.0
        for n in elements:
            neighbours = ideal * ideal[:, [n]].conj() * sizes[self._group[rows], n]
            covariance = shared + (neighbours @ neighbours.conj().T) * alike
            factor = linalg.cholesky(covariance, check_finite=False)
            upper = linalg.lapack.zpotri(factor)[0]
            precisions.append(upper + np.triu(upper, 1).conj().T)
            cost += 2 * np.log(factor.diagonal().real).sum()
            for i, column in enumerate(columns[:, :, n]):
                blocks[i, i:] += (column.conj()[:, None] * precisions[-1]) * columns[i:, None, :, n]

        deviations = self._deviations(prior)
        energy = _upper_real_form(blocks)
        energy.flat[2 * count * (len(energy) + 1) :: len(energy) + 1] += np.repeat(
            0.5 / deviations**2, count
        )
        factor = linalg.cholesky(energy, check_finite=False)

        # The unknowns of least energy whose scales have a weighted mean of 1 in each band.
        means = (self._band[rows, None] == np.unique(self._band[rows])) * self.weights[rows, None]
        constraints = np.zeros((len(energy), 2 * means.shape[1]))
        constraints[: 2 * count] = np.kron(np.eye(2), means / means.sum(axis=0))
        free = linalg.cho_solve((factor, False), constraints, check_finite=False)
        slack, wanted = constraints.T @ free, np.repeat([1.0, 0.0], means.shape[1])
        multipliers = np.linalg.solve(slack, wanted)
        unknowns = (free @ multipliers).reshape(-1, count)
        cost += wanted @ multipliers + np.log(factor.diagonal()).sum()
        cost += np.linalg.slogdet(slack)[1] / 2 + count * np.log(deviations).sum()

        scales, shifts = unknowns[0] + 1j * unknowns[1], unknowns[2:]
        # The scaling's Jacobian. Without it, shrinking most rows to nothing would look like a fit.
        cost -= (len(elements) - 1) * np.log(np.abs(scales) ** 2 + 1e-12).sum()
        left = np.einsum("al,aln->nl", np.vstack([scales, shifts]), columns)
        pulls = np.array([each @ left[n] for each, n in zip(precisions, elements, strict=True)])
        stiffness = [each.diagonal().real for each in precisions]
        # A wrong measurement would hide behind a small scale.
        surprise = np.sum(np.abs(pulls / scales) ** 2 / stiffness, axis=0)
        deviation = np.sqrt(np.mean(np.abs(pulls / scales / stiffness) ** 2, axis=0))
        of_shifts = free[2 * count : 3 * count]
        pinned = np.sum(of_shifts * np.linalg.solve(slack, of_shifts.T).T, axis=1)
        of_labels = factor[2 * count :, 2 * count :]
        return Solution(cost, pulls, shifts, of_labels, pinned, surprise, deviation)

    def fitted(self, rows: np.ndarray) -> tuple[Shape, np.ndarray]:
        """The shape that those rows alone give, and the errors of their labels."""
        solution = self.solve(self.prior, rows)
        return self._shape_of(solution, rows)[0], solution.shifts

    def _shape_of(self, solution: Solution, rows: np.ndarray) -> tuple[Shape, np.ndarray]:
        """With the gains' corrections in each band, (bands, N)."""
        own = (self._band[rows] == np.arange(self._band[-1] + 1)[:, None]) @ solution.pulls.T
        own = own.sum(axis=0) + GAIN_DOUBT**2 * own
        usual = own[np.unique(self._band[rows])].mean(axis=0)
        pulls = solution.pulls * (usual.conj() / (np.abs(usual) ** 2 + 1e-6))[:, None]
        groups = np.unique(self._group[rows])
        ideal, basis, sizes = self._ideal[rows], self._basis[rows], self.prior.pattern_sizes()
        parts = [self._group[rows] == group for group in groups]
        coupling = np.array([(pulls[:, k] * ideal[k].T) @ ideal[k].conj() for k in parts])
        coupling *= coupling_sizes(self.array, self.prior, self._frequencies[groups]).conj()
        pattern = np.array([pulls[:, k] @ basis[k] for k in parts])
        pattern = sizes**2 * pattern.reshape(*coupling.shape[:2], *sizes.shape)
        return Shape(self.array, self.prior, self._frequencies[groups], coupling, pattern), own

    def run(self) -> None:
        """Tunes the prior, rejects measurements and corrects labels in turn, until all settle."""
        # A grossly wrong measurement would spoil the tuning, so a lenient prior finds those first.
        self._advance(self._screened(LENIENT))
        for _ in range(8):
            before, count = self.prior, len(self.rows)
            solution = self._screened(self._tuned())
            step = self._advance(solution)
            variances = [
                each.variance(np.median(self.measured.variance)) for each in (before, self.prior)
            ]
            if len(self.rows) == count and step < SHORT_STEP and variances[1] > 0.5 * variances[0]:
                break
        self.doubt = self._label_doubt(solution)

    def _screened(self, prior: Prior) -> Solution:
        """Rejects what the other rows contradict, and solves for the rest."""
        self.prior = prior
        while len(worst := self._contradicted(solution := self.solve(prior, self.rows))):
            self.rows = np.delete(self.rows, worst)
        return solution

    def _advance(self, solution: Solution) -> float:
        """Moves to that solution, and returns the longest step of a label, in degrees."""
        step = float(np.abs(solution.shifts - self.shifts[:, self.rows]).max())
        self.shape, own = self._shape_of(solution, self.rows)
        self.shifts[:, self.rows] = solution.shifts
        gains = self._divisors * own[self._band]
        self._gains = gains / np.sqrt(np.mean(np.abs(gains) ** 2, axis=1, keepdims=True))
        self._linearise()
        # Long steps miss by the response's curvature, which the next fit would try to learn.
        for _ in range(2 * (step > SHORT_STEP)):
            self._settle()
        return step

    def _settle(self) -> None:
        """A Newton step for each label on its own, with the response held still."""
        unit = self._expected / np.linalg.norm(self._expected, axis=1, keepdims=True)
        slopes = self._slopes - unit * np.sum(self._slopes * unit.conj(), axis=2, keepdims=True)
        weighted, stiffness = 2 * self.weights[:, None] * slopes.conj(), self._deviations() ** -2
        curvature = np.einsum("aln,bln->lab", weighted, slopes).real + np.diag(stiffness)
        pull = np.einsum("aln,ln->la", weighted, self._left).real - stiffness * self.shifts.T
        steps = np.linalg.solve(curvature, pull[..., None])[..., 0].T
        self.shifts[:, self.rows] += np.clip(steps[:, self.rows], -LONGEST_STEP, LONGEST_STEP)
        self._linearise()

    def _deviations(self, prior: Prior | None = None) -> np.ndarray:
        """Of the labels along each axis, in degrees."""
        return np.array([getattr(prior or self.prior, f"{axis}_labels") for axis in self._axes])

    def _tuned(self) -> Prior:
        """Judged on a part of a large sweep or array."""
        chooser, rows = np.random.default_rng(0), self.rows
        if len(rows) > TUNING_ROWS:
            bands = max(TUNING_BANDS, TUNING_ROWS * (self._band[-1] + 1) // len(rows))
            rows = rows[np.isin(self._band[rows], evenly(self._band[-1] + 1, bands))]
            rows = np.sort(chooser.permutation(rows)[:TUNING_ROWS])
        elements = chooser.permutation(self.array.elements)[:TUNING_ELEMENTS]
        names = ["coupling", "pattern", "corner", "slope", "noise", "averaging"]
        names += [f"{axis}_labels" for axis in self._axes]
        names += ["climb"] * bool(np.ptp(self.measured.elevation) > 1 or not self.array.is_level)
        names += ["coupling_width", "pattern_width", "lag"] * (len(self._frequencies) > 1)
        names += ["echo"] * bool(np.ptp(self.measured.place))

        def cost(prior: Prior) -> float:
            return self.solve(prior, rows, elements).cost

        starts = [self.prior]
        if len(self._frequencies) > 1:  # the lag has several optima
            starts += [replace(self.prior, lag=lag, coupling_width=0.4) for lag in (1, 2, 3, 4)]
        return min(starts, key=cost).tuned(cost, names)

    def _contradicted(self, solution: Solution) -> np.ndarray:
        """The worst few of the rows whose response, or whose label, the others rule out."""
        spare = int(len(self.rows) - (1 - MOST_REJECTED) * len(self.measured))
        shifts = np.abs(solution.shifts)
        # A row whose label is still on the move is off by the response's curvature.
        steps = np.einsum(
            "al,aln->ln", solution.shifts - self.shifts[:, self.rows], self._slopes[:, self.rows]
        )
        curvature = np.minimum(np.sum(np.abs(steps) ** 4, axis=1), 0.1)
        noise = self.array.elements * self.prior.variance(self.measured.variance[self.rows])
        surprise = solution.surprise / (1 + curvature / noise)
        usual = max(7 * np.median(surprise), 2 * self.array.elements)
        least = 2 * np.maximum(self._deviations(), 1)
        of_labels = shifts.T / np.maximum(8 * np.median(shifts, axis=1), least)
        of_response = surprise / usual * (solution.deviation > HARMLESS)
        excess = np.maximum(of_response, of_labels.max(axis=1) ** 2)
        worst = np.argsort(-excess)[: min(1 + len(self.rows) // 50, max(spare, 0))]
        return worst[excess[worst] > max(1, excess.max() / 10)]

    def _label_doubt(self, solution: Solution) -> float:
        """Degrees RMS by which the corrected azimuths may still be wrong."""
        inverse = linalg.lapack.dtrtri(solution.factor)[0][: len(self.rows)]
        variance = np.maximum(np.sum(inverse**2, axis=1) - solution.pinned, 0) / 2
        return float(np.sqrt(np.average(variance, weights=self.weights[self.rows])))


def _bands(counts: np.ndarray) -> np.ndarray:
    """Numbers runs of frequencies that have BAND_ROWS rows or more between them."""
    bands, band, rows = np.zeros(len(counts), int), 0, 0
    for index, count in enumerate(counts):
        if rows >= BAND_ROWS and counts[index:].sum() >= BAND_ROWS:
            band, rows = band + 1, 0
        bands[index], rows = band, rows + count
    return bands


def _upper_real_form(blocks: np.ndarray) -> np.ndarray:
    """The upper triangle of a Hermitian form whose first unknowns are complex, the rest real."""
    real_parts = np.concatenate([blocks[:, :1].real, -blocks[:, :1].imag, blocks[:, 1:].real], 1)
    imaginary_part = np.concatenate(
        [blocks[:1, :1].imag, blocks[:1, :1].real, blocks[:1, 1:].imag], 1
    )
    whole = np.concatenate([real_parts[:1], imaginary_part, real_parts[1:]])
    return whole.swapaxes(1, 2).reshape(len(whole) * blocks.shape[-1], -1)
