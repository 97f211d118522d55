"""Draws of one transmitter's place, with what they say of each sighting."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from .bearings import Bearings
from .grouping import some_of
from .guide import Guide, find_peaks
from .sampler import REACH, USUAL, Effort, PlacePrior, Term, sample_posterior
from .sightings import Sightings

#: A sighting within so many standard deviations of a place is taken to point at it.
TAKEN = 2.5
WITNESSES = 40  # draws, by which each sighting is judged
NOISE_AND_SHARE = slice(2, 4)  # their columns, after the place's
LEAST_SCALE = 600.0  # metres. The first steps of a drive do not make the transmitter near.


def prior_for(sightings: Sightings) -> PlacePrior:
    """Exponent 1.5 makes it uniform in 1 / range, which is what bearings measure.

    People take bearings by hand from near the transmitter, so their prior falls faster.
    """
    middle = sightings.points.mean()
    extent, centre = np.abs(sightings.points - middle).max(), np.array([[middle.real, middle.imag]])
    least, power = (LEAST_SCALE / 2, 2.5) if sightings.by_hand else (LEAST_SCALE, 1.5)
    return PlacePrior(centre, max(2 * extent, least), max(REACH, 4 * extent), power)


@dataclass(frozen=True)
class Posterior:
    """cloud: (draws, 2) metres. own: the parameters of `bearings` in each draw.

    evidence: the log of the odds against sightings that point anywhere.
    """

    prior: PlacePrior
    bearings: Bearings
    cloud: np.ndarray
    own: np.ndarray
    evidence: float

    @classmethod
    def of(
        cls,
        bearings: Bearings,
        prior: PlacePrior,
        effort: Effort = USUAL,
        others: Sequence[Term] = (),
        peaks: np.ndarray | None = None,
    ) -> Posterior:
        """peaks: where to look first, as east + j north. By default, where the rays cross."""
        peaks = find_peaks(bearings, prior) if peaks is None else peaks
        terms: list[Term] = [Guide(prior, peaks, bearings.sightings.points), bearings, *others]
        (cloud, own, *_), evidence = sample_posterior(terms, effort, NOISE_AND_SHARE)
        return cls(prior, bearings, cloud, own, evidence)

    @classmethod
    def along(cls, sightings: Sightings, prior: PlacePrior, effort: Effort = USUAL) -> Posterior:
        """From a drive, whose errors are taken to be shared along each stretch of road."""
        return cls.of(Bearings(sightings.by_stretch()), prior, effort)

    def __getitem__(self, draws: np.ndarray) -> Posterior:
        cloud = self.cloud[draws]
        evidence = self.evidence + np.log(len(cloud) / len(self.cloud))
        return replace(self, cloud=cloud, own=self.own[draws], evidence=evidence)

    @property
    def sightings(self) -> Sightings:
        return self.bearings.sightings

    @cached_property
    def witnesses(self) -> tuple[np.ndarray, np.ndarray]:
        """Some of the draws, as the methods of `Bearings` take them."""
        draws = some_of(len(self.cloud), WITNESSES)
        return self.cloud[draws, None], self.own[draws]

    @cached_property
    def centre(self) -> np.ndarray:
        return np.median(self.cloud, axis=0)

    @cached_property
    def radius(self) -> float:
        return float(np.quantile(np.linalg.norm(self.cloud - self.centre, axis=1), 0.95))

    @cached_property
    def ranges(self) -> np.ndarray:
        return np.abs(self.sightings.points - complex(*self.centre))

    @cached_property
    def fits(self) -> np.ndarray:
        """Each sighting's mean log likelihood."""
        return self.bearings.log_densities(*self.witnesses).mean(axis=0, dtype=float)

    @cached_property
    def gains(self) -> np.ndarray:
        """How much more that is than a reflection's. Above ln 2, the sighting is direct."""
        return self.fits - np.log(self.bearings.share(self.witnesses[1])).mean()

    @property
    def support(self) -> np.ndarray:
        """What each sighting adds to the evidence, if anything."""
        return self.sightings.weight * np.maximum(self.fits, 0)

    def errors_of(self, sightings: Sightings) -> np.ndarray:
        """In degrees, of any sightings from the same survey."""
        return np.median(Bearings(sightings).errors(*self.witnesses), axis=0)

    @property
    def direct(self) -> np.ndarray:
        return self.gains > np.log(2)

    @property
    def reflected(self) -> float:
        return float(np.average(~self.direct, weights=self.sightings.share))

    @property
    def error_deg(self) -> float:
        return float(np.median(self.bearings.sigma(self.witnesses[1])))

    @property
    def heading_error_deg(self) -> float:
        headings = self.bearings.headings(self.own)
        return float(np.median(headings[:, 0])) if headings.size else np.nan
