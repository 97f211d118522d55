"""Draws transmitters' places from their posterior, by sequential Monte Carlo.

A cloud of particles starts at the prior, and the likelihood is turned up in steps. Unlike the
curvature at a best fit, the cloud shows a ridge, or a second place that fits as well.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Protocol

import numpy as np
from scipy.optimize import brentq

REACH = 200_000.0  # metres, to the furthest transmitter
PARTICLES = 600
MOVES = 6  # per step
KEPT = 4  # clouds at the end


class Term(Protocol):
    """One factor of the posterior, with parameters of its own. The first's are the places."""

    def draw(self, rng: np.random.Generator, count: int) -> np.ndarray:
        """Its parameters from their prior, (count, size)."""

    def log_prior(self, own: np.ndarray) -> np.ndarray: ...

    def log_likelihood(self, places: np.ndarray, own: np.ndarray) -> np.ndarray:
        """places: (count, K, 2)."""


class PlacePrior:
    """Within about `scale` of each centre, or at any order of magnitude of range up to `reach`.

    The density falls as (1 + r^2 / scale^2)^-power, so a power of 1 favours no range.
    """

    def __init__(self, centres: np.ndarray, scale: float, reach: float, power: float) -> None:
        self._centres, self._scale, self.reach, self._power = centres, scale, reach, power
        self._most = np.log1p((reach / scale) ** 2)

    def draw(self, rng: np.random.Generator, count: int) -> np.ndarray:
        share, turn = rng.random((2, count, len(self._centres)))
        decay = self._power - 1 + 1e-6
        spread = -np.log1p(share * np.expm1(-decay * self._most)) / decay
        away = self._scale * np.sqrt(np.expm1(spread)) * np.exp(2j * np.pi * turn)
        return self._centres.ravel() + away.view(float)

    def log_prior(self, own: np.ndarray) -> np.ndarray:
        away = (own.reshape(len(own), -1, 2) - self._centres) / self._scale
        spread = np.log1p(np.sum(away**2, axis=-1))
        return np.where(spread <= self._most, -self._power * spread, -np.inf).sum(axis=1)

    def log_likelihood(self, places: np.ndarray, own: np.ndarray) -> np.ndarray:
        return np.zeros(len(own))

    def log_share(self, cloud: np.ndarray) -> float:
        """Of this prior that a cloud of one transmitter's places covers, but for a constant.

        It is the cloud's area once ranges are shrunk so that the prior is uniform.
        """
        away = (cloud - self._centres) / self._scale
        squared = np.sum(away**2, axis=1, keepdims=True)
        within = -np.expm1((1 - self._power - 1e-6) * np.log1p(squared))
        return 0.5 * np.linalg.slogdet(np.cov((away * np.sqrt(within / squared)).T))[1]


def _weights(likelihood: np.ndarray, step: float) -> np.ndarray:
    weights = np.exp(step * (likelihood - likelihood.max()))
    return weights / weights.sum()


def _next_step(likelihood: np.ndarray, remaining: float) -> float:
    """The largest that leaves half of the particles effective."""

    def surplus(step: float) -> float:
        return 1 / np.sum(_weights(likelihood, step) ** 2) - PARTICLES / 2

    return remaining if surplus(remaining) >= 0 else brentq(surplus, 0, remaining)


def sample_posterior(terms: Sequence[Term]) -> list[np.ndarray]:
    """Each term's parameters, (KEPT * PARTICLES, size). The same terms give the same draws."""
    rng = np.random.default_rng(0)
    drawn = [term.draw(rng, PARTICLES) for term in terms]
    cuts, particles = np.cumsum([each.shape[1] for each in drawn])[:-1], np.hstack(drawn)

    def scores(cloud: np.ndarray) -> np.ndarray:
        pairs = list(zip(terms, np.hsplit(cloud, cuts), strict=True))
        places = pairs[0][1].reshape(len(cloud), -1, 2)
        parts = [(term.log_prior(own), term.log_likelihood(places, own)) for term, own in pairs]
        return np.nan_to_num(np.sum(parts, axis=0), nan=-1e12, neginf=-1e12)

    current, remaining, draws = scores(particles), 1.0, []
    while remaining > 0:
        step = _next_step(current[1], remaining)
        remaining -= step
        marks = (np.arange(PARTICLES) + rng.random()) / PARTICLES
        kept = np.searchsorted(np.cumsum(_weights(current[1], step))[:-1], marks)
        particles, current = particles[kept], current[:, kept]
        for move in range(1, MOVES * (1 if remaining else 1 + KEPT) + 1):
            # The difference of two particles has the cloud's own shape, however thin that is.
            first, second = particles[rng.integers(PARTICLES, size=(2, PARTICLES))]
            length = np.exp(rng.uniform(-1.5, 0.5, (PARTICLES, 1))) * 1.7 / np.sqrt(first.shape[1])
            tried = particles + length * (first - second)
            new = scores(tried)
            taken = np.log(rng.random(PARTICLES)) < np.dot([1, 1 - remaining], new - current)
            particles[taken], current[:, taken] = tried[taken], new[:, taken]
            if move > MOVES and move % MOVES == 0:
                draws.append(particles.copy())
    return np.hsplit(np.vstack(draws), cuts)
