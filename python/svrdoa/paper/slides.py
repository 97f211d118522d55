"""Radio maps as Chen, Mitra, Esrafilian and Gesbert build them, and their two baselines.

The model, and the form of its lines, are those of `maps.two_lines`.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.spatial import cKDTree
from scipy.special import logsumexp

from ..maps.two_lines import gains_on, log_distance
from ..maps.unimodal import factorise, parabolic_peak

GRID = 20


def _clear_first(lines: np.ndarray, d: np.ndarray) -> np.ndarray:
    return lines[np.argsort(-gains_on(lines, d.mean()))]


@dataclass(frozen=True)
class FeatureMatrix:
    """values[i, j] says how well the line of slopes[i] through (centre, levels[j]) fits."""

    values: np.ndarray
    slopes: np.ndarray
    levels: np.ndarray
    centre: float

    def lines(self) -> np.ndarray:
        """The two peaks, by UMF."""
        u, w = factorise(self.values, 2)
        slopes = np.array([parabolic_peak(self.slopes, column) for column in u.T])
        levels = np.array([parabolic_peak(self.levels, column) for column in w.T])
        return np.column_stack([slopes, levels - slopes * self.centre])[np.argsort(-levels)]


def feature_matrix(d: np.ndarray, gain: np.ndarray, width: float = 4.0) -> FeatureMatrix:
    """V_ij = sum of exp(-(gain - slope_i (d - mean d) - level_j)^2 / (2 width^2))."""
    centred = d - d.mean()
    flattened = gain + 30 * centred
    slopes = np.linspace(-50, -10, GRID)
    levels = np.linspace(flattened.min() - 5, flattened.max() + 5, GRID)
    values = [
        np.exp(-0.5 * ((gain - slope * centred - levels[:, None]) / width) ** 2).sum(axis=1)
        for slope in slopes
    ]
    return FeatureMatrix(np.array(values), slopes, levels, float(d.mean()))


def lines_by_em(d: np.ndarray, gain: np.ndarray, starts: int = 10) -> tuple[np.ndarray, np.ndarray]:
    """The likelihood baseline: the lines, and which samples are in line of sight."""
    fits = []
    for share in np.linspace(0.1, 0.95, starts):
        upper = gain + 30 * d > np.quantile(gain + 30 * d, share)
        chances = np.clip([upper, ~upper], 1e-3, 1)
        for _ in range(60):
            lines = np.array([np.polyfit(d, gain, 1, w=np.sqrt(own)) for own in chances])
            squares = (gain - gains_on(lines, d)) ** 2
            variance = np.maximum(np.average(squares, axis=1, weights=chances), 0.25)[:, None]
            weights = chances.mean(axis=1, keepdims=True)
            joint = np.log(weights / np.sqrt(variance)) - squares / (2 * variance)
            evidence = logsumexp(joint, axis=0)
            chances = np.exp(joint - evidence) + 1e-12
        clear = np.argmax(gains_on(lines, d.mean()))
        fits.append((evidence.sum(), _clear_first(lines, d), chances[clear] > 0.5))
    return max(fits, key=lambda fit: fit[0])[1:]


def classify(lines: np.ndarray, d: np.ndarray, gain: np.ndarray) -> np.ndarray:
    """True for the samples that are nearer to the line of line of sight."""
    return np.argmin(np.abs(gain - gains_on(lines, d)), axis=0) == 0


def reconstruct(
    lines: np.ndarray,
    points: np.ndarray,
    clear: np.ndarray,
    transmitter: np.ndarray,
    at: np.ndarray,
) -> np.ndarray:
    """The gain at points (..., 3): the five nearest samples vote, by 1 / distance^2."""
    distance, nearest = cKDTree(points).query(at, 5)
    share = np.average(clear[nearest], axis=-1, weights=1 / (distance**2 + 1e-9))
    in_sight, hidden = gains_on(lines, log_distance(at, transmitter))
    return share * in_sight + (1 - share) * hidden


def complete_matrix(
    points: np.ndarray, gain: np.ndarray, at: np.ndarray, side: int = 10
) -> np.ndarray:
    """The other baseline: bin the samples, and fill the empty cells by soft-impute."""
    edges = [np.linspace(axis.min(), axis.max(), side + 1)[1:-1] for axis in points.T[:2]]

    def cells(places: np.ndarray) -> tuple[np.ndarray, ...]:
        return tuple(np.digitize(places[..., axis], edges[axis]) for axis in (0, 1))

    sums, counts, filled = np.zeros((3, side, side))
    np.add.at(sums, cells(points), gain - gain.mean())
    np.add.at(counts, cells(points), 1)
    means = sums / np.maximum(counts, 1)
    shrinkage = 0.1 * np.linalg.norm(means, 2)
    for _ in range(100):
        u, values, w = np.linalg.svd(np.where(counts > 0, means, filled))
        filled = u * np.maximum(values - shrinkage, 0) @ w
    return gain.mean() + filled[cells(at)]
