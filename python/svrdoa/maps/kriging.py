"""A Gaussian process for shadowing: covariance = variance (share exp(-r / length) + noise)."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.linalg import cholesky, solve_triangular
from scipy.linalg.lapack import dtrtri
from scipy.optimize import minimize
from scipy.spatial import cKDTree
from scipy.spatial.distance import cdist
from scipy.special import expit

from .grouping import group_by_cell, group_means, some_of

EXACT_UP_TO = 600  # samples
TILE = 150
MOST_CELLS = 20_000

Space = Callable[[np.ndarray], np.ndarray]


def seen_from(transmitter: np.ndarray, points: np.ndarray) -> Space:
    """Coordinates in which places along one ray are close, since they share its obstacles.

    They are the direction and the log range, scaled to the survey, beside the place itself.
    """
    scale = 0.6 * np.median(np.linalg.norm(points[:, :2] - transmitter[:2], axis=1)) + 1

    def space(at: np.ndarray) -> np.ndarray:
        flat = at[:, :2] - transmitter[:2]
        reach = np.linalg.norm(flat, axis=1, keepdims=True) + 0.05 * scale
        return np.hstack([scale * flat / reach, 0.4 * scale * np.log(reach), 0.4 * at])

    return space


def _lower(matrix: np.ndarray) -> np.ndarray:
    # The matrix is symmetric, and LAPACK takes its transpose without a copy.
    return cholesky(matrix.T, lower=True, overwrite_a=True, check_finite=False)


@dataclass(frozen=True)
class Shadowing:
    """variance: in all, dB^2. share: the part of it that is correlated. length: metres.

    evidence: the log likelihood that it gains over independent noise.
    space: takes points to the coordinates in which r is measured.
    """

    variance: float
    share: float = 0.0
    length: float = 1.0
    evidence: float = 0.0
    space: Space = np.asarray

    def distances(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        return cdist(self.space(first), self.space(second))

    def whitening(self, points: np.ndarray, counts: np.ndarray | float = 1.0) -> np.ndarray:
        """W with W covariance W' = I."""
        inverse, _ = dtrtri(self.factor(self.distances(points, points), counts), lower=True)
        return inverse / np.sqrt(self.variance)

    def correlated(self, distance: np.ndarray) -> np.ndarray:
        # Single precision is several times faster, and the noise dwarfs its rounding.
        return self.share * np.exp(np.maximum(distance / -self.length, -30), dtype=np.float32)

    def factor(self, distance: np.ndarray, counts: np.ndarray | float = 1.0) -> np.ndarray:
        """L with L L' = covariance / variance, where each value is the mean of `counts`."""
        matrix = self.correlated(distance).astype(float)
        # Rows at one place share most of their noise, so it does not average away.
        np.fill_diagonal(matrix, self.share + (1 - self.share) / np.minimum(counts, 4))
        return _lower(matrix)


def fit_shadowing(
    points: np.ndarray, residuals: np.ndarray, space: Space = np.asarray
) -> Shadowing:
    """By marginal likelihood, on at most EXACT_UP_TO samples."""
    some = some_of(len(points), EXACT_UP_TO)
    distance, values = cdist(space(points[some]), space(points[some])), residuals[some]
    plain, span = np.mean(values**2) + 1e-6, max(distance.max(), 1.0)

    def candidate(logits: np.ndarray) -> Shadowing:
        shape = Shadowing(1.0, 0.995 * expit(logits[0]), span * expit(logits[1]) + 0.1)
        factor = shape.factor(distance)
        variance = np.mean(solve_triangular(factor, values, lower=True, check_finite=False) ** 2)
        variance += 1e-6
        gain = len(values) / 2 * np.log(plain / variance) - np.log(np.diag(factor)).sum()
        return Shadowing(variance, shape.share, shape.length, gain, space)

    simplex = [[0.5, -3.0], [1.7, -3.0], [0.5, -1.8]]
    options = {"initial_simplex": simplex, "xatol": 0.5, "fatol": 0.3, "maxfev": 30}
    best = minimize(
        lambda at: -candidate(at).evidence, simplex[0], method="Nelder-Mead", options=options
    )
    return candidate(best.x)


class Kriging:
    """Interpolates residuals at points (n, 3).

    A larger survey is averaged over small cells and cut into tiles, each of which is kriged
    from the cells nearest to it, so that time and memory grow in step with the rows.
    """

    def __init__(self, points: np.ndarray, residuals: np.ndarray, shadowing: Shadowing) -> None:
        self.shadowing = shadowing
        cells, _ = group_by_cell(points, max(shadowing.length / 100, 1.0), MOST_CELLS)
        self._points, self._values = group_means(cells, points), group_means(cells, residuals)
        self._counts, self._tree = np.bincount(cells), cKDTree(self._points)
        everything = np.arange(len(self._points))
        self._tiles = self._cut(everything) if len(everything) > EXACT_UP_TO else [everything]

    def _cut(self, members: np.ndarray) -> list[np.ndarray]:
        if len(members) <= TILE:
            return [members]
        own = self._points[members]
        halves = np.array_split(members[np.argsort(own[:, np.argmax(np.ptp(own, axis=0))])], 2)
        return [tile for half in halves for tile in self._cut(half)]

    def predict(self, at: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The shadowing's mean and variance at points (n, 3), without the noise."""
        tile_of = np.empty(len(self._points), int)
        for number, members in enumerate(self._tiles):
            tile_of[members] = number
        wanted = tile_of[self._tree.query(at)[1]]
        mean, explained = np.empty((2, len(at)))
        for number in np.unique(wanted):
            reach = cdist(self._points[self._tiles[number]][::8], self._points).min(axis=0)
            reach[self._tiles[number]] = 0
            near = np.argsort(reach)[:EXACT_UP_TO]
            support = self._points[near]
            whitening = self.shadowing.whitening(support, self._counts[near])
            white_values, own = whitening @ self._values[near], np.flatnonzero(wanted == number)
            for rows in np.array_split(own, -(-len(own) // 2000)):
                links = self.shadowing.correlated(self.shadowing.distances(at[rows], support))
                white = links @ (self.shadowing.variance * whitening.T).astype(np.float32)
                mean[rows], explained[rows] = (
                    white @ white_values,
                    np.einsum("ij,ij->i", white, white),
                )
        return mean, np.maximum(self.shadowing.variance * self.shadowing.share - explained, 0)

    def draw_errors(self, at: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
        """Draws of the shadowing less its predicted mean at points (n, 3): (count, n).

        They are correlated as K(at, at) - K(at, survey) K(survey, survey)^-1 K(survey, at).
        A large survey is averaged over coarser cells for this, since all points are drawn jointly.
        """
        shadowing = self.shadowing
        cells, _ = group_by_cell(self._points, 1.0, 2 * EXACT_UP_TO)
        support, counts = group_means(cells, self._points), np.bincount(cells, self._counts)
        factor = shadowing.factor(shadowing.distances(support, support), counts).astype(np.float32)
        links = shadowing.correlated(shadowing.distances(support, at))
        white = solve_triangular(factor, links, lower=True, check_finite=False)
        left = shadowing.correlated(shadowing.distances(at, at)) - white.T @ white
        left[np.diag_indices(len(at))] += 1e-3  # for points that coincide, in single precision
        normal = rng.standard_normal((count, len(at)), np.float32)
        return normal @ _lower(left).T * np.float32(np.sqrt(shadowing.variance))


def held_out(
    points: np.ndarray, residuals: np.ndarray, folds: np.ndarray, shadowing: Shadowing
) -> np.ndarray:
    """What the other folds predict for each sample. residuals: (folds, n), a row per fold."""
    whitening = shadowing.whitening(points)
    inverse = whitening.T @ whitening
    predicted = np.empty(len(points))
    for fold, values in enumerate(residuals):
        own = np.flatnonzero(folds == fold)
        surprise = np.linalg.solve(inverse[np.ix_(own, own)], inverse[own] @ values)
        predicted[own] = values[own] - surprise
    return predicted
