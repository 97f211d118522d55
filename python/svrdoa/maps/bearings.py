"""What sightings say of a transmitter's place.

A bearing is the true one plus its receiver's heading error plus noise, or else a reflection,
which may point anywhere. Against a bearing that says nothing, its likelihood is

    share + (1 - share) 360 t(e / sigma) / sigma

where `share` is that of reflections, t is Student's density with 5 degrees of freedom, and e is
the chord of the error in degrees. A line or a panel gives two answers, a bearing and its mirror.
Either is as likely to be the measured one, so the likelihood is the mean of theirs.
"""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit, softmax

from .sightings import DRIVE, Sightings, nearer, wrapped

#: Of the true noise over the expected: the deviation of its logarithm, and its least value.
NOISE_LOG_STD, LEAST_NOISE = 0.5, 0.1
#: Upwards, while places are searched for. Free noise would blur two transmitters into one.
SEARCH_LOG_STD = 0.1
#: A heading is a few degrees off, and sometimes badly: chances and deviations.
HEADING_CHANCES, HEADING_STDS = np.array([0.88, 0.12]), np.array([4.0, 25.0])
#: The best guess also allows that it is right, with this chance and deviation.
RIGHT_CHANCE, RIGHT_STD = 0.45, 0.4
STUDENT = 8 / (3 * np.pi * 5**0.5)  # t(0)
BATCH = 32_000  # likelihoods at a time, which stay in the cache
#: The columns of the parameters.
NOISE, SHARE = 0, 1


def single(values: ArrayLike) -> np.ndarray:
    return np.asarray(values, np.float32)


def likelihoods(
    east: np.ndarray,
    north: np.ndarray,
    rays: list[tuple[np.ndarray, np.ndarray]],
    sigma: np.ndarray,
    share: np.ndarray | float,
) -> np.ndarray:
    """The formula above, in single precision and in place, for speed. All arguments broadcast.

    east, north: from the receiver to the transmitter. rays: each answer's unit vector.
    """
    distance = east * east
    distance += north * north
    distance += 1e-3
    np.sqrt(distance, out=distance)
    precision = 1 / sigma
    sharpness = precision * precision
    sharpness *= 2 / 5 * (180 / np.pi) ** 2
    kernels = []
    for ray_east, ray_north in rays:
        spread = east * ray_east
        spread += north * ray_north
        spread /= distance
        np.subtract(1, spread, out=spread)
        np.maximum(spread, 0, out=spread)  # against rounding
        spread *= sharpness
        spread += 1
        spread *= spread * spread
        kernels.append(np.divide(precision, spread, out=spread))
    total = sum(kernels[1:], kernels[0])
    total *= (1 - share) * (360 * STUDENT / len(rays))
    total += share
    return total


class Bearings:
    """A term for the sampler, for a transmitter that stands still.

    Its parameters are the noise and the share of reflections, each as a standard normal variable,
    and each drive's heading error in degrees. Places are (count, 1, 2), and results (count, n).
    """

    def __init__(self, sightings: Sightings, searching: bool = True) -> None:
        self.sightings = sightings
        self._east, self._north = single([sightings.points.real, sightings.points.imag])
        self._drives, self._places = sightings.drives, sightings.places
        self._upwards = SEARCH_LOG_STD if searching and len(sightings) >= DRIVE else NOISE_LOG_STD
        # Turning the rays by each drive's heading error is a product with these matrices.
        member = sightings.drive == np.arange(self._drives + 1)[:, None]
        self._turning = [
            single([[*member * sine, *member * -cosine], [*member * cosine, *member * sine]])
            for sine, cosine in zip(
                *(f(np.radians(sightings.answers)) for f in (np.sin, np.cos)), strict=True
            )
        ]

    def draw(self, rng: np.random.Generator, count: int) -> np.ndarray:
        kinds = rng.choice(HEADING_STDS, (count, self._drives), p=HEADING_CHANCES)
        return np.hstack([rng.normal(size=(count, 2)), rng.normal(0, kinds)])

    def log_prior(self, own: np.ndarray) -> np.ndarray:
        headings = np.log(_heading_density(self.headings(own))).sum(axis=1)
        return headings - 0.5 * np.sum(own[:, :2] ** 2, axis=1)

    def headings(self, own: np.ndarray) -> np.ndarray:
        return own[:, 2 : 2 + self._drives]

    def trust(self, own: np.ndarray) -> np.ndarray:
        """Weights for the draws, under a prior that favours a heading error of zero."""
        headings = self.headings(own)
        right = np.exp(-0.5 * (headings / RIGHT_STD) ** 2) / RIGHT_STD / _heading_density(headings)
        return softmax(np.log(1 - RIGHT_CHANCE + RIGHT_CHANCE * right).sum(axis=1))

    def sigma(self, own: np.ndarray) -> np.ndarray:
        """The noise in degrees. Under DRIVE places cannot show that it is less than expected."""
        level = np.minimum(own[:, NOISE, None], 6)
        factor = LEAST_NOISE + np.exp(level * np.where(level > 0, self._upwards, NOISE_LOG_STD))
        if self.sightings.error_is_set:
            factor = np.ones_like(factor)
        elif self._places < DRIVE:
            factor = np.clip(factor, 1, 1 if self.sightings.by_hand else None)
        return factor.astype(np.float32) * self.sightings.error.astype(np.float32)

    def share(self, own: np.ndarray) -> np.ndarray:
        # Among a few stations a reflection would explain anything away, and most of all among two.
        # Mirrors cross by chance more often, so there it must be rarer still.
        usual, spread = -9.0 if self._places <= 2 else -3.5 - self.sightings.has_mirrors, 0.1
        if max(self._places, self.sightings.weight.sum()) >= DRIVE:
            usual, spread = -1.5, 1.5
        return expit(usual + spread * own[:, SHARE, None]).astype(np.float32)

    def offsets(self, places: np.ndarray, own: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """East and north from each receiver to the transmitter."""
        east, north = places[:, 0].T.astype(np.float32)[..., None]
        return east - self._east, north - self._north

    def _rays(self, own: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
        turns = np.zeros((len(own), 1 + self._drives), np.float32)
        turns[:, 1:] = np.radians(self.headings(own))
        turned = np.hstack([np.cos(turns), np.sin(turns)])
        return [(turned @ east, turned @ north) for east, north in self._turning]

    def densities(self, places: np.ndarray, own: np.ndarray) -> np.ndarray:
        offsets = self.offsets(places, own)
        return likelihoods(*offsets, self._rays(own), self.sigma(own), self.share(own))

    def log_densities(self, places: np.ndarray, own: np.ndarray) -> np.ndarray:
        """Of each sighting, before its weight."""
        return np.log(self.densities(places, own))

    def log_likelihood(self, places: np.ndarray, own: np.ndarray) -> np.ndarray:
        weight = self.sightings.weight.astype(np.float32)
        rows = -(-len(own) // (len(own) * len(weight) // BATCH + 1))
        batches = (slice(start, start + rows) for start in range(0, len(own), rows))
        return np.hstack([self.log_densities(places[k], own[k]) @ weight for k in batches])

    def errors(self, places: np.ndarray, own: np.ndarray) -> np.ndarray:
        """Of each sighting's nearer answer, in degrees."""
        true = np.degrees(np.arctan2(*self.offsets(places, own)))
        headings = np.pad(self.headings(own), ((0, 0), (1, 0)))[:, self.sightings.drive]
        return nearer(wrapped(self.sightings.answers[:, None] - headings - true))


def _heading_density(headings: np.ndarray) -> np.ndarray:
    """But for a constant."""
    kinds = np.exp(-0.5 * (headings[..., None] / HEADING_STDS) ** 2) / HEADING_STDS
    return kinds @ HEADING_CHANCES + 1e-300
