"""Explains each stretch's covariance by a few paths.

While a car moves, each path has its own Doppler shift, so in a second they become independent:

    C = sum_k power[k] a(azimuth[k]) a(azimuth[k])^H + diffuse D + noise I

The cost of a measured R is that of stochastic maximum likelihood, log det C + trace(C^-1 R).
"""

from __future__ import annotations

import numpy as np

from .horizon import HorizonResponse

#: A path takes two of a covariance's N N real values. Together they may take a third of them.
MOST_PATHS = 4
#: Added to the diagonal of both matrices, whose trace is 1. Nothing weaker is to be explained.
LOADING = 1e-3
SEARCH_STEP = 6  # of the response's table, which makes 3 degrees
FAINTEST = -12.0  # the natural logarithm of a power
#: The longest steps of a power's logarithm, and of an azimuth in degrees.
LONGEST_STEPS = 1.5, 8.0


def _adjoint(matrices: np.ndarray) -> np.ndarray:
    return matrices.conj().swapaxes(-1, -2)


def _as_reals(matrices: np.ndarray) -> np.ndarray:
    """Hermitian (..., N, N) as (..., N N), with the same inner products."""
    return (matrices.real + matrices.imag).reshape(*matrices.shape[:-2], -1)


class Paths:
    """unknowns: (L, 2 K + 2): K azimuths, and the logarithms of the K + 2 powers.

    spread: (L,), degrees RMS by which the array turned within each stretch. A path is taken as two
    halves, this far to either side.
    """

    def __init__(self, response: HorizonResponse, matrices: np.ndarray, spread: np.ndarray) -> None:
        self.response, self.spread, size = response, spread, matrices.shape[-1]
        self.count = int(np.clip(size**2 // 6, 1, MOST_PATHS))
        self._loading = LOADING * np.eye(size)
        self._measured = matrices + self._loading
        self.unknowns = np.zeros((len(matrices), 2 * self.count + 2))
        self.unknowns[:, self.count :] = [FAINTEST] * self.count + [np.log(0.01), np.log(0.003)]
        self.longest = np.repeat(LONGEST_STEPS[::-1], [self.count, self.count + 2])
        self.search()

    @property
    def azimuth(self) -> np.ndarray:
        """(L, K), in the array's own frame."""
        return self.unknowns[:, : self.count]

    @property
    def shares(self) -> np.ndarray:
        """(L, K): each path's part of the signal."""
        powers = np.exp(self.unknowns[:, self.count : -1])
        return powers[:, :-1] / powers.sum(axis=1, keepdims=True)

    def _halves(self, unknowns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Their azimuths (L, K, 2), and their amplitudes (L, K, 1, 1)."""
        azimuth = unknowns[:, : self.count, None] + self.spread[:, None, None] * [-1, 1]
        return azimuth, np.sqrt(np.exp(unknowns[:, self.count : -2, None, None]) / 2)

    def _model(self, unknowns: np.ndarray) -> np.ndarray:
        azimuth, amplitude = self._halves(unknowns)
        waves = (amplitude * self.response.at(azimuth)).reshape(len(unknowns), 2 * self.count, -1)
        diffuse, noise = np.exp(unknowns[:, -2:].T)[..., None, None]
        rest = diffuse * self.response.diffuse + (1 + noise / LOADING) * self._loading
        return waves.swapaxes(1, 2) @ waves.conj() + rest

    def cost(self, unknowns: np.ndarray) -> np.ndarray:
        """(L,), for one independent snapshot."""
        model = self._model(unknowns)
        fit = np.einsum("lnn->l", np.linalg.solve(model, self._measured)).real
        return np.linalg.slogdet(model)[1] + fit

    def search(self) -> None:
        """Takes each path out in turn, and puts it back wherever it lowers the cost most.

        This is the step of Tipping and Faul's fast marginal likelihood maximisation.
        """
        grid, rows = self.response.table[::SEARCH_STEP].T, np.arange(len(self.unknowns))
        for path in range(self.count):
            trial = self.unknowns.copy()
            trial[:, self.count + path] = FAINTEST
            weighted = np.linalg.inv(self._model(trial)) @ grid
            expected = np.sum(grid.conj() * weighted, axis=1).real
            ratio = np.sum(weighted.conj() * (self._measured @ weighted), axis=1).real / expected
            best = np.argmax(ratio, axis=1)
            trial[:, path] = self.response.azimuth[::SEARCH_STEP][best]
            power = np.maximum(ratio[rows, best] - 1, 0.01) / expected[rows, best]
            trial[:, self.count + path] = np.log(power)
            better = self.cost(trial) < self.cost(self.unknowns)
            self.unknowns[better] = trial[better]

    def linearised(self, by_weights: bool) -> tuple[np.ndarray, np.ndarray]:
        """R - C as (L, N N), and the slopes of C as (L, unknowns, N N), both whitened by C.

        by_weights: the slopes go on with the real and imaginary parts of the response's weights.
        """
        whitener = np.linalg.inv(np.linalg.cholesky(self._model(self.unknowns)))
        size, transposed = whitener.shape[-1], whitener.swapaxes(1, 2)[:, None]
        left = whitener @ self._measured @ _adjoint(whitener) - np.eye(size)

        azimuth, amplitude = self._halves(self.unknowns)
        waves = amplitude * self.response.at(azimuth) @ transposed
        turning = (amplitude * self.response.slope(azimuth) @ transposed).swapaxes(2, 3)
        turning = turning @ waves.conj()
        rest = np.array([self.response.diffuse, np.eye(size)])
        rest = whitener[:, None] @ rest @ _adjoint(whitener)[:, None]
        slopes = [
            turning + _adjoint(turning),
            waves.swapaxes(2, 3) @ waves.conj(),
            np.exp(self.unknowns[:, -2:, None, None]) * rest,
        ]
        reals = [_as_reals(each) for each in slopes]
        if by_weights:
            terms = amplitude[..., None] * self.response.terms(azimuth)
            rows = np.einsum("lkhnt,lkhm->lntm", terms, waves.conj(), optimize=True)
            outer = whitener.swapaxes(1, 2)[:, :, None, :, None] * rows[:, :, :, None, :]
            both = np.stack([outer + _adjoint(outer), 1j * (outer - _adjoint(outer))], axis=3)
            reals.append(_as_reals(both).reshape(len(both), -1, size**2))
        return _as_reals(left), np.concatenate(reals, axis=1)

    def limited(self, steps: np.ndarray) -> np.ndarray:
        """The unknowns after those steps, each cut to a length that the slopes hold for."""
        moved = self.unknowns + np.clip(steps, -self.longest, self.longest)
        moved[:, self.count :] = np.clip(moved[:, self.count :], FAINTEST, 1)
        return moved

    def settle(self, rounds: int) -> None:
        """Fisher scoring for each stretch alone, with the response held still."""
        cost = self.cost(self.unknowns)
        for _ in range(rounds):
            left, slopes = self.linearised(by_weights=False)
            curvature = slopes @ slopes.swapaxes(1, 2) + np.diag(0.05 / self.longest**2)
            steps = np.linalg.solve(curvature, slopes @ left[..., None])[..., 0]
            for trial in [self.limited(share * steps) for share in (1, 0.3)]:
                better = (own := self.cost(trial)) < cost
                self.unknowns[better], cost[better] = trial[better], own[better]
