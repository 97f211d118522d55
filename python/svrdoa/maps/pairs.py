"""Two transmitters whose bearings are so alike that the best single place lies between them."""

from __future__ import annotations

import numpy as np

from .bearings import Bearings
from .guide import Guide, find_peaks
from .posterior import Posterior
from .sampler import QUICK, USUAL
from .sightings import DRIVE, Sightings

#: A pair is tried only among so few reflections, since those that lean both ways would pass for
#: one, and only if a fifth of the errors exceed about their expected standard deviation.
MOST_REFLECTED, BLURRED = 0.25, 1.05
EVIDENCE = 5.0  # in log likelihood, over one place with any amount of noise


class Pair(Bearings):
    """A term for the sampler, in which each sighting is as likely to be of a second transmitter.

    Its last two parameters are the second's place.
    """

    def __init__(self, sightings: Sightings, guide: Guide) -> None:
        super().__init__(sightings)
        self._guide = guide

    def draw(self, rng: np.random.Generator, count: int) -> np.ndarray:
        return np.hstack([super().draw(rng, count), self._guide.draw(rng, count)])

    def log_prior(self, own: np.ndarray) -> np.ndarray:
        return super().log_prior(own) + self._guide.log_prior(own[:, -2:])

    def log_densities(self, places: np.ndarray, own: np.ndarray) -> np.ndarray:
        return np.log((self.densities(places, own) + self.densities(own[:, None, -2:], own)) / 2)

    def log_likelihood(self, places: np.ndarray, own: np.ndarray) -> np.ndarray:
        return super().log_likelihood(places, own) + self._guide.log_likelihood(places, own[:, -2:])


def split(single: Posterior) -> list[Posterior]:
    """Two places if they explain the sightings much better, or else the one."""
    sightings, prior = single.sightings, single.prior
    errors = np.abs(single.errors_of(sightings))
    if single.reflected > MOST_REFLECTED or np.quantile(errors, 0.8) < BLURRED * np.median(
        sightings.error
    ):
        return [single]
    peaks = find_peaks(single.bearings, prior)
    pair = Pair(sightings, Guide(prior, peaks, sightings.points))
    both = Posterior.of(pair, prior, USUAL._replace(moves=6, clouds=1), peaks=peaks)
    if both.evidence < single.evidence + EVIDENCE:
        return [single]
    blurred = Posterior.of(Bearings(sightings, searching=False), prior, QUICK, peaks=peaks)
    if both.evidence < blurred.evidence + EVIDENCE:
        return [single]
    best = [np.argmax(pair.log_likelihood(both.cloud[:, None], both.own))]
    own = both.own[best]
    first, second = (pair.densities(at[:, None], own)[0] for at in (both.cloud[best], own[:, -2:]))
    sides = sorted([first >= second, first < second], key=np.count_nonzero, reverse=True)
    if sightings[sides[1]].places < DRIVE:
        return [single]
    return [Posterior.along(sightings[side], prior, QUICK) for side in sides]
