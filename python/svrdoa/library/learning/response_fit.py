"""Fits an array's response at one frequency, as a Gaussian process for each element.

Element n's measured response, over its ideal one and its channel's gain, is modelled as

    sum_m coupling[n, m] e[m] / e[n] + pattern[n] . psi(direction) + noise

with Gaussian priors on both sets of coefficients. Each measurement also has an unknown complex
scale, the source's own. That is linear too, and is solved for exactly.
"""

from __future__ import annotations

from dataclasses import astuple, dataclass

import numpy as np
from scipy import linalg, optimize

from ..arrays.array import Array
from .measurements import Measurements

HARMONICS, DEGREES = 16, 4
TUNING_DIRECTIONS, TUNING_ELEMENTS = 120, 8
MOST_REJECTED = 0.25


@dataclass(frozen=True)
class Prior:
    """RMS sizes, as shares of the ideal response.

    coupling: between nearest neighbours. pattern: of each low harmonic of the azimuth.
    corner, slope: harmonic m has 1 / (1 + exp(slope (m - corner))) of that power.
    climb: of each further power of sin^2(elevation), against the one before.
    """

    coupling: float = 0.1
    pattern: float = 0.03
    corner: float = 3.0
    slope: float = 1.0
    climb: float = 0.7
    noise: float = 0.01

    def pattern_sizes(self) -> np.ndarray:
        """(DEGREES, 2 HARMONICS + 1), in the order of `pattern_basis`."""
        harmonic = (np.arange(2 * HARMONICS + 1) + 1) // 2
        falling = np.exp(-np.logaddexp(0, self.slope * (harmonic - self.corner)) / 2)
        return self.pattern * self.climb ** np.arange(DEGREES)[:, None] * falling

    def useful_harmonics(self) -> int:
        sizes = self.pattern_sizes()[0, ::2]
        return max(int(np.count_nonzero(sizes > max(0.05 * self.noise, 2e-4))) - 1, 0)


def fit_gains(array: Array, measured: Measurements) -> np.ndarray:
    """Each channel's complex gain, (N,), with little weight on measurements that disagree."""
    errors = measured.vectors * measured.ideal(array).conj()
    weights = np.ones(len(errors))
    for _ in range(5):
        gains = np.linalg.eigh((weights * errors.T) @ errors.conj())[1][:, -1]
        misfit = 1 - np.abs(errors @ gains.conj()) ** 2 / array.elements + 1e-9
        weights = 1 / (1 + (misfit / (4 * np.median(misfit))) ** 2)
    strongest = gains[np.argmax(np.abs(gains))]
    return gains * np.sqrt(array.elements) * abs(strongest) / strongest


class ResponseFit:
    """The measurements in the form that the fit needs, ready for any prior."""

    def __init__(self, array: Array, measured: Measurements) -> None:
        self.gains = fit_gains(array, measured)
        # A dead channel is left small, rather than having its noise blown up.
        self.scales = np.maximum(np.abs(self.gains), 0.3) * np.exp(1j * np.angle(self.gains))
        self._ideal = measured.ideal(array)
        self._errors = measured.vectors * self._ideal.conj() / self.scales
        common = self._errors @ np.abs(self.gains / self.scales) / array.elements
        self._errors *= np.exp(-1j * np.angle(common))[:, None]
        self._basis = array.pattern_basis(
            measured.azimuth, measured.elevation, HARMONICS, DEGREES
        ).astype(float)
        distances = np.linalg.norm(array.positions[:, None] - array.positions, axis=-1)
        np.fill_diagonal(distances, np.inf)
        self._nearness = distances.min(axis=1, keepdims=True) / distances

    def _coupling_sizes(self, prior: Prior) -> np.ndarray:
        return prior.coupling * self._nearness + np.eye(len(self._nearness))

    def _solve(
        self, prior: Prior, elements: np.ndarray, rows: np.ndarray
    ) -> tuple[float, np.ndarray, np.ndarray]:
        """The restricted negative log-likelihood, K^-1 y per element, and each measurement's
        surprise: its squared deviations from what the others predict, in their own variances.
        """
        shaped = self._basis[rows] * prior.pattern_sizes().ravel()
        shared = shaped @ shaped.T + (prior.noise**2 + 1e-9) * np.eye(len(rows))
        ideal, errors = self._ideal[rows], self._errors[rows]
        precisions, energy_of_scales, volume = [], np.zeros((len(rows), len(rows)), complex), 0.0
        for n in elements:
            neighbours = ideal * ideal[:, [n]].conj() * self._coupling_sizes(prior)[n]
            factor = linalg.cholesky(shared + neighbours @ neighbours.conj().T, check_finite=False)
            upper = linalg.lapack.zpotri(factor)[0]
            precisions.append(upper + np.triu(upper, 1).conj().T)
            volume += 2 * np.log(factor.diagonal().real).sum()
            energy_of_scales += errors[:, [n]].conj() * precisions[-1] * errors[:, n]

        # The scales of least energy whose mean is 1.
        factor = linalg.cholesky(energy_of_scales, check_finite=False)
        scales = linalg.cho_solve((factor, False), np.ones(len(rows)))
        total = scales.sum().real
        scales *= len(rows) / total
        cost = len(rows) ** 2 / total + volume + 2 * np.log(factor.diagonal().real).sum()
        pulls = [
            each @ (scales * errors[:, n]) for each, n in zip(precisions, elements, strict=True)
        ]
        stiffness = [each.diagonal().real for each in precisions]
        # A wrong measurement would hide behind a small scale.
        surprise = np.sum(np.abs(pulls / scales) ** 2 / stiffness, axis=0)
        return cost + np.log(total), np.array(pulls), surprise

    def tune(self, start: Prior, rows: np.ndarray) -> Prior:
        """The most probable prior, judged on a part of a large sweep or array."""
        chooser = np.random.default_rng(0)
        rows = chooser.permutation(rows)[:TUNING_DIRECTIONS]
        elements = chooser.permutation(len(self.gains))[:TUNING_ELEMENTS]
        usual = np.log(astuple(Prior()))
        freedom = np.array([2.0, 2.0, 0.7, 0.7, 0.7, 3.0])  # of each logarithm

        def cost(logarithms: np.ndarray) -> float:
            unusual = np.sum(((logarithms - usual) / freedom) ** 2) / 2
            return self._solve(Prior(*np.exp(logarithms)), elements, rows)[0] + unusual

        bounds = np.log([(1e-4, 3), (1e-4, 1), (0.5, 16), (0.2, 5), (0.1, 10), (1e-4, 1)])
        best = optimize.minimize(
            cost,
            np.log(astuple(start)),
            method="L-BFGS-B",
            bounds=bounds,
            options={"eps": 1e-3, "ftol": 3e-4, "maxfun": 150},
        )
        return Prior(*np.exp(best.x))

    def trusted(self) -> tuple[Prior, np.ndarray]:
        """The prior, and the measurements that the others do not contradict."""
        count, elements = len(self._errors), np.arange(len(self.gains))
        prior, rows = Prior(noise=0.03), np.arange(count)
        for _ in range(4):
            prior, before = self.tune(prior, rows), len(rows)
            while len(rows) > (1 - MOST_REJECTED) * count + 1:
                surprise = self._solve(prior, elements, rows)[2]
                worst = np.argsort(-surprise)[: 1 + len(rows) // 100]
                worst = worst[surprise[worst] > max(7 * np.median(surprise), 2 * len(elements))]
                if not len(worst):
                    break
                rows = np.delete(rows, worst)
            if len(rows) == before:
                break
        return prior, rows

    def coefficients(self, prior: Prior, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """coupling (N, N) and pattern (N, DEGREES, 2 HARMONICS + 1), without the gains' phase."""
        pulls = self._solve(prior, np.arange(len(self.gains)), rows)[1]
        ideal, sizes, level = self._ideal[rows], prior.pattern_sizes(), np.abs(self.scales)
        coupling = self._coupling_sizes(prior) ** 2 * ((pulls * ideal.T) @ ideal.conj())
        pattern = sizes**2 * (pulls @ self._basis[rows]).reshape(-1, *sizes.shape)
        return level[:, None] * coupling, level[:, None, None] * pattern
