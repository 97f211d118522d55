"""Draws transmitters' places from their posterior, by sequential Monte Carlo.

A cloud of particles starts at the prior, and the likelihood is turned up in steps. Unlike the
curvature at a best fit, the cloud shows a ridge, or a second place that fits as well.
"""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np
from scipy.optimize import brentq

REACH = 200_000.0  # metres, to the furthest transmitter
#: The first step weighs this many times as many particles, so that a narrow peak is not missed.
FIRST = 3


class Effort(NamedTuple):
    """moves: for each step. clouds: how many are kept at the end, `moves` apart."""

    particles: int
    moves: int
    clouds: int


QUICK, USUAL, THOROUGH = Effort(250, 3, 1), Effort(400, 3, 3), Effort(600, 6, 4)


class Draws(NamedTuple):
    """parameters: each term's, (draws, size). evidence: the log of the marginal likelihood."""

    parameters: list[np.ndarray]
    evidence: float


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

    def log_density(self, places: np.ndarray) -> np.ndarray:
        """Per square metre, for one transmitter's places (count, 2)."""
        decay = self._power - 1 + 1e-6
        area = np.pi * self._scale**2 * -np.expm1(-decay * self._most) / decay
        return self.log_prior(places) - np.log(area)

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


def _next_step(likelihood: np.ndarray, remaining: float, effective: float) -> float:
    """The largest that leaves so many particles effective."""

    def surplus(step: float) -> float:
        return 1 / np.sum(_weights(likelihood, step) ** 2) - effective

    return remaining if surplus(remaining) >= 0 else brentq(surplus, 0, remaining, rtol=0.01)


def resampled(weights: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Indices, by systematic resampling. The weights sum to 1."""
    return np.searchsorted(np.cumsum(weights)[:-1], (np.arange(count) + rng.random()) / count)


def sample_posterior(
    terms: Sequence[Term], effort: Effort = THOROUGH, loose: slice | None = None
) -> Draws:
    """The same terms give the same draws.

    loose: columns, of all the terms' together, that hardly depend on the others. Every third move
        changes them alone, so that they mix even while the cloud has several peaks.
    """
    rng, (count, moves, clouds) = np.random.default_rng(0), effort
    drawn = [term.draw(rng, FIRST * count) for term in terms]
    ends, particles = np.cumsum([0, *(each.shape[1] for each in drawn)]), np.hstack(drawn)
    columns = [slice(*pair) for pair in itertools.pairwise(ends)]

    def scores(cloud: np.ndarray) -> np.ndarray:
        places, total = cloud[:, columns[0]].reshape(len(cloud), -1, 2), np.zeros((2, len(cloud)))
        for term, own in zip(terms, columns, strict=True):
            total[0] += term.log_prior(cloud[:, own])
            total[1] += term.log_likelihood(places, cloud[:, own])
        return np.fmax(total, -1e12)

    current = np.hstack([scores(part) for part in np.split(particles, FIRST)])
    remaining, evidence, draws = 1.0, 0.0, []
    while remaining > 0:
        step = _next_step(current[1], remaining, count / 2)
        remaining -= step
        weights = _weights(current[1], step)
        evidence += step * current[1].max() - np.log(weights.max() * len(weights))
        kept = resampled(weights, count, rng)
        particles, current = particles[kept], current[:, kept]
        for move in range(1, moves * (1 if remaining else clouds) + 1):
            # The difference of two particles has the cloud's own shape, however thin that is.
            first, second = particles[rng.integers(count, size=(2, count))]
            length = np.exp(rng.uniform(-1.3, 0.5, (count, 1))) * 1.7 / np.sqrt(first.shape[1])
            changed = loose if loose and move % 3 == 0 else slice(None)
            tried = particles.copy()
            tried[:, changed] += (1 + (changed is loose)) * length * (first - second)[:, changed]
            new = scores(tried)
            taken = np.log(rng.random(count)) < np.dot([1, 1 - remaining], new - current)
            particles[taken], current[:, taken] = tried[taken], new[:, taken]
            if not remaining and move % moves == 0:
                draws.append(particles.copy())
    cloud = np.vstack(draws)
    return Draws([cloud[:, own] for own in columns], float(evidence))
