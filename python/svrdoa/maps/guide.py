"""Starts the sampler where rays cross, so that it loses no narrow peak by chance."""

from __future__ import annotations

import numpy as np

from .bearings import Bearings
from .sampler import PlacePrior

PAIRS = 1500  # of rays, whose crossings are tried
MOST_PEAKS = 8
#: A peak is kept if its log likelihood is this near the best: a margin and a share.
MARGIN, SHARE = 4.0, 0.3
WIDTH = 0.08  # of a peak, as a share of its range
UNGUIDED = 0.3  # the share of the particles that start from the prior


class Guide:
    """A term for the sampler that stands in for a prior of one place, and gives the same posterior.

    Its own prior mixes that prior with a Student density round each peak. Its likelihood is the
    ratio of the two, which undoes the mixture as the likelihood is turned up.

    peaks, receivers: east + j north, in metres.
    """

    def __init__(self, prior: PlacePrior, peaks: np.ndarray, receivers: np.ndarray) -> None:
        self._prior, self._peaks = prior, peaks.copy()
        self._widths = _widths(peaks, receivers)

    def draw(self, rng: np.random.Generator, count: int) -> np.ndarray:
        chosen, (share, turn) = rng.integers(len(self._peaks), size=count), rng.random((2, count))
        away = np.sqrt(share / (1 - share)) * np.exp(2j * np.pi * turn)
        guided = (self._peaks[chosen] + self._widths[chosen] * away).view(float).reshape(-1, 2)
        return np.where(rng.random((count, 1)) < UNGUIDED, self._prior.draw(rng, count), guided)

    def _densities(self, places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Per square metre: the mixture's, and the prior's."""
        east, north = places.T[:, None] - self._peaks.view(float).reshape(-1, 2).T[..., None]
        spread = east * east + north * north + self._widths[:, None] ** 2
        peaks = self._widths**2 @ (1 / (spread * spread)) / (np.pi * len(self._peaks))
        prior = np.exp(self._prior.log_density(places))
        return (1 - UNGUIDED) * peaks + UNGUIDED * prior, prior

    def log_prior(self, own: np.ndarray) -> np.ndarray:
        return np.log(self._densities(own)[0])

    def log_likelihood(self, places: np.ndarray, own: np.ndarray) -> np.ndarray:
        mixture, prior = self._densities(own)
        return np.log(prior / mixture + 1e-300)


def _widths(places: np.ndarray, receivers: np.ndarray) -> np.ndarray:
    return (
        WIDTH * np.median(np.abs(places[:, None] - receivers[:: len(receivers) // 16 + 1]), 1) + 1
    )


def find_peaks(bearings: Bearings, prior: PlacePrior) -> np.ndarray:
    """The likeliest separate places among the crossings of random pairs of rays."""
    rng, sightings = np.random.default_rng(0), bearings.sightings
    own = bearings.draw(rng, PAIRS)
    own[:, :2] = 0.5  # rather much noise and reflection, since a crossing is only near its peak
    pairs = rng.integers(len(sightings), size=(2, PAIRS))
    answers = sightings.answers[rng.integers(len(sightings.answers), size=pairs.shape), pairs]
    headings = np.pad(bearings.headings(own), ((0, 0), (1, 0)))
    answers -= headings[np.arange(PAIRS), sightings.drive[pairs]]
    (first, second), (start, end) = 1j * np.exp(-1j * np.radians(answers)), sightings.points[pairs]
    sine = (first.conj() * second).imag + 1e-12
    along = np.array([((end - start).conj() * ray).imag / sine for ray in (second, first)])
    tried = (start + along[0] * first).view(float).reshape(-1, 2)
    met = np.all(along > 0, axis=0) & np.isfinite(prior.log_prior(tried))
    met[0], tried[0] = True, prior.draw(rng, 1)[0]  # in case no rays cross
    heights = bearings.log_likelihood(tried[met, None], own[met])
    order = np.argsort(-heights)
    order = order[heights[order] > heights.max() - SHARE * abs(heights.max()) - MARGIN]
    left = tried[met][order] @ [1, 1j]
    peaks: list[complex] = []
    while len(left) and len(peaks) < MOST_PEAKS:
        peaks.append(left[0])
        left = left[np.abs(left - left[0]) > 2 * _widths(left[:1], sightings.points)]
    return np.array(peaks)
