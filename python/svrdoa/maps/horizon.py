"""The skyline round a transmitter, from samples that may or may not see it.

Along each bearing, a receiver is in line of sight out to some ratio of range to height. That
ratio's logarithm is a Markov chain round the circle: mostly it drifts, and at a building's
edge it jumps. Forward-backward gives its distribution on every bearing.
"""

from __future__ import annotations

import numpy as np
from scipy.special import expit

BEARINGS, LEVELS = 360, 48
DRIFT = 0.5  # levels per bearing
JUMP = 0.05  # chance per bearing
MISLABELLED = 0.01
PIECE = 20_000  # points at once
RUN_UP = 90  # bearings before the start, which close the circle


class Horizon:
    """densities: (2, n), of each sample in and out of line of sight.

    subsets: (S, n) masks of samples. Each gets a skyline of its own, for validation.
    """

    def __init__(
        self,
        points: np.ndarray,
        densities: np.ndarray,
        transmitter: np.ndarray,
        subsets: np.ndarray | None = None,
    ) -> None:
        self._transmitter = transmitter
        bearing, ratio = self._polar(points)
        low, high = np.quantile(ratio, [0.01, 0.99])
        self._levels = np.linspace(low - 0.1, high + 0.4, LEVELS)
        sees = self._sees(ratio)
        fits = np.log(sees * densities[0, :, None] + (1 - sees) * densities[1, :, None] + 1e-300)

        subsets = np.ones((1, len(points)), bool) if subsets is None else subsets
        evidence = np.zeros((BEARINGS, len(subsets), LEVELS))
        np.add.at(evidence, bearing, subsets.T[..., None] * fits[:, None])
        evidence = np.exp(evidence - evidence.max(axis=-1, keepdims=True))

        # A jump lands on the levels that are usual in this city, which a first pass learns.
        usual = np.full((len(subsets), LEVELS), 1 / LEVELS)
        first = _normalised(_from_neighbours(evidence, usual)[0] * evidence)
        self._usual = 0.9 * first.mean(0) + 0.1 * usual
        self._neighbours, from_before = _from_neighbours(evidence, self._usual)
        self._beliefs = _normalised(self._neighbours * evidence)
        self._forward = from_before * evidence

    def _polar(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        east, north, up = (points - self._transmitter).T
        bearing = np.floor(np.arctan2(north, east) / (2 * np.pi) * BEARINGS).astype(int) % BEARINGS
        return bearing, np.log((np.hypot(east, north) + 1) / np.maximum(up, 1))

    def _sees(self, ratio: np.ndarray) -> np.ndarray:
        """The chance of line of sight under each level: (n, LEVELS)."""
        edge = (self._levels - ratio[:, None]) / (self._levels[1] - self._levels[0])
        return MISLABELLED + (1 - 2 * MISLABELLED) * expit(4 * edge)

    def chance(self, points: np.ndarray, own_bearing: bool = True) -> np.ndarray:
        """Of line of sight, (S, n). own_bearing=False ignores the samples on a point's bearing."""
        bearing, ratio = self._polar(points)
        beliefs = self._beliefs if own_bearing else self._neighbours
        pieces = np.array_split(np.arange(len(points)), len(points) // PIECE + 1)
        return np.hstack(
            [np.einsum("nsl,nl->sn", beliefs[bearing[k]], self._sees(ratio[k])) for k in pieces]
        )

    def draw(self, points: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
        """The chance of line of sight under `count` skylines from the posterior, (count, n).

        Each bearing's level is drawn given the next one's (forward filtering, backward sampling).
        """
        steps = _drift() + JUMP * self._usual[0]
        below = np.cumsum(_normalised(self._forward[:, 0, None, :] * steps.T), axis=-1)
        # Row k is raised by k, so that one sorted search serves every draw.
        below = (below + np.arange(LEVELS)[:, None]).reshape(BEARINGS, -1)
        levels, level = np.empty((BEARINGS, count), int), np.zeros(count, int)
        for bearing in reversed(range(BEARINGS + RUN_UP)):
            found = np.searchsorted(below[bearing % BEARINGS], level + rng.random(count))
            levels[bearing % BEARINGS] = level = np.clip(found - LEVELS * level, 0, LEVELS - 1)
        bearings, ratio = self._polar(points)
        return np.take_along_axis(self._sees(ratio).astype(np.float32), levels[bearings], 1).T


def _normalised(weights: np.ndarray) -> np.ndarray:
    return weights / weights.sum(axis=-1, keepdims=True)


def _drift() -> np.ndarray:
    """The chance of going from each level to each other without a jump."""
    steps = np.subtract.outer(np.arange(LEVELS), np.arange(LEVELS))
    return (1 - JUMP) * _normalised(np.exp(-0.5 * (steps / DRIFT) ** 2) + 1e-30)


def _from_neighbours(evidence: np.ndarray, usual: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each bearing's distribution given the evidence on all the others, and on those before it.

    Both are (BEARINGS, S, LEVELS).
    """
    drift = _drift()
    both_ways, jumps = np.stack([evidence, evidence[::-1]], axis=1), JUMP * usual
    arriving, belief = np.empty_like(both_ways), usual
    for bearing in range(-RUN_UP, BEARINGS):
        arriving[bearing] = belief
        belief = _normalised(belief * both_ways[bearing]) @ drift + jumps
    return _normalised(arriving[:, 0] * arriving[::-1, 1] / usual), arriving[:, 0]
