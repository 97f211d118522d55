"""The separate places at which bearings and their mirrors cross, and the odds between them.

A straight drive with a line along the road fits the transmitter and its image across the road
alike. One cloud of particles can lose either by chance, so each peak of the likelihood is given
the part of the plane that is nearest to it, and is sampled there alone.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from .bearings import DRIVE, Bearings
from .grouping import some_of
from .sampler import PlacePrior

MOST_PEAKS = 4  # as many as two stations' four rays can make
WITNESSES = 32  # places, from which the border between two peaks is judged
PAIRS = 1500  # of rays, whose crossings are tried
#: A peak is worth sampling if its log likelihood is this near the best: a margin and a share.
#: They are generous, since a peak that is sampled in vain costs only time.
MARGIN, SHARE = 8.0, 0.25
VALLEY = 2.0  # in log likelihood, below the lower of two peaks
#: A place's lead in log likelihood counts as luck up to this. More means that one peak misses.
LUCK = 2.0
#: For what that limit cuts off. Without it, leads on simulated straight drives were 1.3 RMS.
CAUTION = 1.4


class Territory:
    """A term for the sampler that keeps it where the receivers see it nearest to one peak.

    Nearness in metres would not do: a distant peak's ridge reaches most of the way in.
    """

    def __init__(self, points: np.ndarray, peaks: np.ndarray, index: int) -> None:
        self._points = points[some_of(len(points), WITNESSES)]
        seen = self._directions(peaks)
        away = np.delete(seen, index, axis=0) - seen[index]
        self._normals = away / np.sum(away**2, axis=1, keepdims=True)

    def _directions(self, places: np.ndarray) -> np.ndarray:
        """The unit vectors from the receivers to each of (count, 2) places, end to end."""
        away = places[:, None] - self._points
        return (away / np.linalg.norm(away, axis=-1, keepdims=True)).reshape(len(places), -1)

    def draw(self, rng: np.random.Generator, count: int) -> np.ndarray:
        return np.empty((count, 0))

    def log_prior(self, own: np.ndarray) -> np.ndarray:
        return np.zeros(len(own))

    def log_likelihood(self, places: np.ndarray, own: np.ndarray) -> np.ndarray:
        """A steep slope beyond the border, down which the first particles find their way in."""
        beyond = (self._directions(places[:, 0]) @ self._normals.T).max(axis=1)
        return -1e4 * np.maximum(beyond, 0)


def _crossings(points: np.ndarray, answers: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Where random pairs of rays meet, (at most PAIRS, 2). answers: (2, places) degrees."""
    rows = rng.integers(len(points), size=(2, PAIRS))
    first, second = 1j * np.exp(-1j * np.radians(answers[rng.integers(2, size=rows.shape), rows]))
    start, end = (points @ [1, 1j])[rows]
    with np.errstate(divide="ignore", invalid="ignore"):
        sine = (first.conj() * second).imag
        along = np.array([((end - start).conj() * ray).imag / sine for ray in (second, first)])
        met = np.all((along > 0) & np.isfinite(along), axis=0)
    return np.unique(start[met] + along[0, met] * first[met]).view(float).reshape(-1, 2)


def find_peaks(
    bearings: Bearings, prior: PlacePrior, places: np.ndarray, own: np.ndarray
) -> np.ndarray:
    """The places that are worth sampling apart, (1 to MOST_PEAKS, 2), from draws over them all."""
    rng = np.random.default_rng(0)
    best = np.argmax(bearings.log_likelihood(places, own) + bearings.log_prior(own))
    # As much noise as is plausible. An array that is mounted askew turns the image the other way.
    noise, share, headings = np.quantile(own[:, 0], 0.9), own[best, 1], own[best, 2:]
    settings = np.array([[[noise, share, *(sign * headings)]] for sign in (1, -1)])

    def height(points: np.ndarray) -> np.ndarray:
        return np.max([bearings.log_likelihood(points[:, None], each) for each in settings], axis=0)

    crossings = [
        _crossings(bearings.points, np.vstack(bearings.corrected(each)), rng) for each in settings
    ]
    tried = np.vstack([places[best], places[::8, 0], prior.draw(rng, 300), *crossings])
    tried = tried[np.isfinite(prior.log_prior(tried))]
    heights = height(tried)
    order = np.argsort(-heights)
    order = order[heights[order] > (1 - SHARE) * heights.max() - MARGIN]
    tried, heights = tried[order], heights[order]
    sides = np.less(*np.abs(bearings.turns(tried[:, None], settings[0])))

    peaks: list[np.ndarray] = []
    while len(tried) and len(peaks) < MOST_PEAKS:
        peaks.append(tried[0])
        # Another peak takes another answer somewhere, and lies beyond a valley.
        apart = np.any(sides != sides[0], axis=1)
        between = np.linspace(tried[0], tried[apart], 9)[1:-1]
        lowest = height(between.reshape(-1, 2)).reshape(7, -1).min(axis=0)
        apart[apart] = lowest < heights[apart] - VALLEY
        tried, heights, sides = tried[apart], heights[apart], sides[apart]
    return np.array(peaks)


def log_odds(
    bearings: Bearings, prior: PlacePrior, draws: Sequence[tuple[np.ndarray, np.ndarray]]
) -> np.ndarray:
    """Of each peak against the best, from its draws: how well it fits, and over how wide an area.

    Noise in the heading turns a bearing and its mirror the same way, and noise in the array turns
    them opposite ways. So over hundreds of places one side fits far better by luck alone. As in
    Vuong's test, a lead is therefore measured in standard deviations of the sum that it is.
    """
    densities = np.array([bearings.log_densities(*each).mean(axis=0) for each in draws], float)
    evidence = densities.sum(axis=1) + [
        prior.log_share(places[:, 0]) + bearings.doubting_prior(own).mean() for places, own in draws
    ]
    best = int(np.argmax(evidence))
    refined = bearings.refined(*draws[best])
    shared = refined.widening**2 / refined.weight  # successive places that make one independent one
    leads = (
        CAUTION * np.clip(densities - densities[best], -LUCK, LUCK) * (densities.shape[1] >= DRIVE)
    )
    return (evidence - evidence[best]) / np.sqrt(shared**2 + shared * np.sum(leads**2, axis=1))
