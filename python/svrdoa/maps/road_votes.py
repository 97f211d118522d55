"""Direct position determination: every spectrum of a drive votes on every place.

A stretch of road either has the direct path among its peaks, or says nothing. Buildings hide the
transmitter for a whole block at a time, so a block counts as one vote. A wall that is seen from one
block then loses to a place that several blocks agree on.
"""

from __future__ import annotations

import numpy as np
from scipy.special import logsumexp

from .road_peaks import STRETCH, RoadPeaks
from .sampler import REACH

#: The next three were chosen in simulated towns, for a true radius after a minute's drive.
BLOCK = 50.0  # metres of road for one vote
HIDDEN = 0.3  # the chance that no peak is the direct path
SCATTER = 2.0  # degrees, from echoes and the GPS course, beside the model's own error
#: The transmitter is expected within about this many metres of the drive, but with the second
#: chance it is at any distance.
NEARBY, DISTANT = 2000.0, 0.2
#: The array may sit askew, by these multiples of the scatter, and echoes may make the scatter
#: wider than usual. Each row has the turn, the widening and their prior chance.
CASES = np.array(
    [
        *((turn, 1, chance) for turn, chance in ((0, 0.4), (-1, 0.17), (1, 0.17))),
        *((turn, 1, chance) for turn, chance in ((-2.3, 0.03), (2.3, 0.03), (-4, 0.01), (4, 0.01))),
        *((turn, 3, chance) for turn, chance in ((0, 0.16), (-6, 0.01), (6, 0.01))),
    ]
)
MOST_VOTERS = 160
SIDE, SPLITS, SPLIT_CELLS = 40, 8, 80
QUARTERS = np.array([[-1, -1], [-1, 1], [1, -1], [1, 1]]) / 4


def lobes(miss: np.ndarray, std: np.ndarray) -> np.ndarray:
    """A normal density of angles in degrees, over that of an even spread round the circle."""
    miss = miss - 360 * np.rint(miss / 360)
    return np.exp(-0.5 * np.minimum((miss / std) ** 2, 60)) * (143.62 / std)


def scatter_of(peaks: RoadPeaks) -> np.ndarray:
    """(n,) degrees."""
    return np.hypot(peaks.error, SCATTER)


class RoadVotes:
    """The posterior of one transmitter's place: broad, and hard to mislead."""

    def __init__(self, peaks: RoadPeaks) -> None:
        self.peaks = voters = peaks.thinned(MOST_VOTERS)
        self.middle = np.average(voters.points, axis=0, weights=voters.weight)
        self.extent = np.linalg.norm(voters.points - self.middle, axis=1).max()
        self.turns = np.rint(CASES[:, 0] * np.median(scatter_of(voters)))
        miss = (np.arange(360) - voters.bearing[..., None]).astype(np.float32)
        std = (scatter_of(voters)[:, None] * np.sqrt(voters.blur))[..., None].astype(np.float32)
        odds = {
            wider: np.einsum("np,npb->nb", voters.share, lobes(miss, float(wider) * std))
            for wider in set(CASES[:, 1])
        }
        votes = {wider: np.log(HIDDEN + (1 - HIDDEN) * each) for wider, each in odds.items()}
        turned = zip(CASES[:, 1], self.turns, strict=True)
        table = np.stack([np.roll(votes[wider], -int(turn), 1) for wider, turn in turned], -1)
        self._table = table.reshape(-1, len(CASES)).astype(np.float32)
        self._weight = (voters.weight * STRETCH / BLOCK).astype(np.float32)

    def support(self, places: np.ndarray) -> np.ndarray:
        """The log odds of the spectra against chance, (count, cases), for (count, 2) places."""
        degrees = (self.peaks.bearings_to(places) + 360.5).astype(np.int32) % 360
        rows = degrees + 360 * np.arange(len(self.peaks))
        parts = np.array_split(rows, len(rows) // 128 + 1)  # which fit in the cache
        votes = [self._weight @ self._table.take(part, axis=0) for part in parts]
        return np.concatenate(votes) + np.log(CASES[:, 2])

    def log_density(self, places: np.ndarray) -> np.ndarray:
        """Per square metre, but for a constant. Far away, the prior is even in 1 / range."""
        away = np.sum((places - self.middle) ** 2, axis=1) / (NEARBY + self.extent) ** 2
        prior = (1 - DISTANT) * 2 * (1 + away) ** -3 + DISTANT / 2 * (1 + away) ** -1.5
        return logsumexp(self.support(places), axis=1) + np.log(prior)

    def draw(self, rng: np.random.Generator, count: int) -> tuple[np.ndarray, np.ndarray]:
        """Places, (count, 2), and for each a row number of CASES.

        The cells of a grid grow with the distance, and the likeliest are split again and again.
        """
        scale = max(self.extent, 200.0)
        step = 2 * np.arcsinh(REACH / scale) / SIDE

        def log_mass(cells: np.ndarray, size: np.ndarray) -> np.ndarray:
            area = np.prod(np.cosh(cells), axis=1) * size**2
            return self.log_density(self.middle + scale * np.sinh(cells)) + np.log(area)

        axis = step * (np.arange(SIDE) - (SIDE - 1) / 2)
        cells = np.stack(np.meshgrid(axis, axis), -1).reshape(-1, 2)
        size = np.full(len(cells), step)
        mass = log_mass(cells, size)
        for _ in range(SPLITS):
            # A large cell may hide a sharp peak, so it is favoured.
            chosen, kept = np.split(np.argsort(-mass - 2 * np.log(size)), [SPLIT_CELLS])
            parts = (cells[chosen, None] + size[chosen, None, None] * QUARTERS).reshape(-1, 2)
            halves = np.repeat(size[chosen] / 2, 4)
            cells, size = np.r_[cells[kept], parts], np.r_[size[kept], halves]
            mass = np.r_[mass[kept], log_mass(parts, halves)]
        along = np.cumsum(np.exp(mass - logsumexp(mass)))
        chosen = rng.permutation(np.searchsorted(along, (np.arange(count) + 0.5) / count))
        within = size[chosen, None] * rng.uniform(-0.5, 0.5, (count, 2))
        places = self.middle + scale * np.sinh(cells[chosen] + within)
        return places, np.argmax(self.support(places) + rng.gumbel(size=(count, len(CASES))), 1)
