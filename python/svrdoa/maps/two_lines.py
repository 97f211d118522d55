"""Fits the segmented model's two lines and the transmitter's place, by Student-t EM.

The gain in dB is slope * d + intercept + noise, with d = log10(distance in metres). One line
holds in line of sight and another out of it, and the samples do not say which is theirs.
Lines are (2, 2): rows of slope and intercept, the one in line of sight first.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

FREEDOM = 8
SLOPE, SLOPE_STD = -30.0, 10.0
LEAST_NOISE_DB = 0.5


def log_distance(points: np.ndarray, transmitter: np.ndarray) -> np.ndarray:
    """d, for points (..., 3). Nothing counts as nearer than a metre."""
    return 0.5 * np.log10(np.sum((points - transmitter) ** 2, axis=-1) + 1)


def gains_on(lines: np.ndarray, d: np.ndarray) -> np.ndarray:
    """(2, ...)"""
    return np.array([slope * d + intercept for slope, intercept in lines])


@dataclass(frozen=True)
class TwoLines:
    """noise: (2,) dB about each. score: the log posterior."""

    lines: np.ndarray
    noise: np.ndarray
    transmitter: np.ndarray
    score: float = -np.inf

    def gains(self, points: np.ndarray) -> np.ndarray:
        """In and out of line of sight, (2, n)."""
        return gains_on(self.lines, log_distance(points, self.transmitter))

    def densities(self, points: np.ndarray, rss: np.ndarray) -> np.ndarray:
        """Of each sample under each line, up to a constant: (2, n)."""
        return _density((rss - self.gains(points)) / self.noise[:, None], self.noise)


def _density(errors: np.ndarray, noise: np.ndarray) -> np.ndarray:
    return (1 + errors**2 / FREEDOM) ** (-(FREEDOM + 1) / 2) / noise[:, None]


def split_at(
    points: np.ndarray, rss: np.ndarray, transmitter: np.ndarray, share: float
) -> TwoLines:
    """A start: parallel lines through the samples above and below a quantile."""
    flattened = np.sort(rss - SLOPE * log_distance(points, transmitter))
    lower, upper = np.split(flattened, [int(share * len(rss))])
    lines = np.array([[SLOPE, upper.mean()], [SLOPE, lower.mean()]])
    return TwoLines(lines, np.maximum([upper.std(), lower.std()], 2.0), transmitter)


def improve(
    fit: TwoLines,
    points: np.ndarray,
    rss: np.ndarray,
    reported: np.ndarray,
    spread: np.ndarray,
    clear: np.ndarray | None = None,
) -> TwoLines:
    """Iterate to a maximum: class chances, then a Gauss-Newton step in lines and place.

    reported, spread: (3,) the place's prior mean and standard deviation, in metres.
    clear: each sample's prior chance of line of sight; by default one share for all.
    """
    prior = np.array([[0.4], [0.6]]) if clear is None else np.array([clear, 1 - clear])
    centre = np.array([SLOPE, 0, SLOPE, 0, *reported])
    precision = np.array([SLOPE_STD, 1e4, SLOPE_STD, 1e4, *spread]) ** -2.0
    for _ in range(60):
        offsets = points - fit.transmitter
        squared = np.einsum("ij,ij->i", offsets, offsets) + 1
        d = 0.5 * np.log10(squared)
        misses = rss - gains_on(fit.lines, d)
        errors = misses / fit.noise[:, None]
        joint = prior * _density(errors, fit.noise)
        evidence = joint.sum(axis=0)
        away = np.concatenate([fit.lines.ravel(), fit.transmitter]) - centre
        score = np.log(evidence).sum() - 0.5 * precision @ away**2
        if abs(score - fit.score) < 0.02:
            break

        chances = joint / evidence
        weights = chances * (FREEDOM + 1) / (FREEDOM + errors**2)
        rates = np.zeros((2, 7, len(rss)))
        for k in (0, 1):
            rates[k, 2 * k], rates[k, 2 * k + 1] = d, 1
            rates[k, 4:] = -fit.lines[k, 0] / np.log(10) * offsets.T / squared
        weighted = rates * (weights / fit.noise[:, None] ** 2)[:, None]
        curvature = np.diag(precision) + (weighted @ rates.transpose(0, 2, 1)).sum(axis=0)
        slope = (weighted @ misses[..., None]).sum(axis=0)[:, 0] - precision * away
        step = np.linalg.solve(curvature, slope)

        # One imagined sample of 2 dB keeps a line from closing in on two or three real ones.
        counts = chances.sum(axis=1) + 1
        noise = np.sqrt(((weights * misses**2).sum(axis=1) + 4) / counts)
        if clear is None:
            prior = (counts / counts.sum())[:, None]
        lines, place = fit.lines + step[:4].reshape(2, 2), fit.transmitter + step[4:]
        fit = TwoLines(lines, np.maximum(noise, LEAST_NOISE_DB), place, score)
    order = np.argsort(-fit.gains(points).mean(axis=1))
    return replace(fit, lines=fit.lines[order], noise=fit.noise[order])
