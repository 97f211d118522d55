"""How much one more bearing would say of a transmitter's place.

The measure is the mutual information I = H(bearing) - H(bearing | transmitter), in nats. It is
the expected fall in the posterior's entropy, so the region's area shrinks by exp(-I) in the
geometric mean. It needs no simulated fixes: H(bearing) is the entropy of the histogram of the
directions to the posterior's draws, blurred by the bearing's error.

A long region can lose area and keep its length, so the radius is measured too. The same histogram,
weighted by the draws' coordinates, gives the variance of E[transmitter | bearing], which is what
the bearing is expected to take from the posterior's variance.
"""

from __future__ import annotations

import numpy as np
from scipy.fft import irfft, next_fast_len, rfft
from scipy.sparse import csc_array

from .fix import LEAST_RADIUS
from .prospects import Prospect

PLACE_STD = LEAST_RADIUS / 2.45  # metres, of the receiver's own place along each axis
LEAST_ERROR = 0.5  # degrees
AXES = 36  # directions in which a line is tried
#: Of the best direction's information, which a line may give up to face the transmitter.
AS_GOOD = 0.95


def _entropy(chances: np.ndarray) -> np.ndarray:
    return -np.sum(chances * np.log(chances), axis=-1)


class NextBearing:
    """What a bearing would say of one transmitter, from any place."""

    def __init__(self, prospect: Prospect) -> None:
        cloud, self._offsets = prospect.cloud, prospect.offsets.astype(np.float32)
        # An error in the receiver's place is the same as the opposite one in the transmitter's.
        blur = np.random.default_rng(1).normal(0, PLACE_STD, cloud.shape)
        self._cloud, self._blurred = cloud.astype(np.float32), (cloud + blur).astype(np.float32)
        away = cloud - np.median(cloud, axis=0)
        # The far tail lies outside the 95% region, and would swamp the variance.
        distance = np.hypot(*away.T)[:, None] + 1e-3
        away *= np.minimum(np.quantile(distance, 0.95) / distance, 1)
        away = (away - away.mean(axis=0)) / (np.hypot(*away.std(axis=0)) + 1e-3)
        self._moments = np.column_stack([np.ones(len(away)), away]).astype(np.float32) / len(away)
        self._error = np.radians(max(prospect.error_deg, LEAST_ERROR))
        self._reflected = prospect.reflected
        self._bins = AXES * next_fast_len(int(4 * np.pi / self._error / AXES) + 1, real=True)
        self._width = 2 * np.pi / self._bins
        # Close by, that error widens the bearing's. These are the entropies at a range of widths.
        self._variances = self._error**2 * np.geomspace(1, 1 + (3 / self._error) ** 2, 100)
        self._entropies = _entropy(self._chances(self._blur(1.0, self._variances[:, None])))

    def _blur(self, harmonics: np.ndarray | float, variance: np.ndarray) -> np.ndarray:
        """The direct bearings' share of each bin, from the true bearing's Fourier series."""
        damping = np.exp(-0.5 * variance * np.arange(self._bins // 2 + 1) ** 2)
        return (1 - self._reflected) * irfft(harmonics * damping, self._bins)

    def _chances(self, direct: np.ndarray) -> np.ndarray:
        return np.maximum(direct, 0) + self._reflected / self._bins

    def _histograms(self, directions: np.ndarray) -> np.ndarray:
        """Of direct bearings, weighted by 1, x and y: (3, m, bins). directions: (n, m) radians."""
        position = directions * np.float32(1 / self._width)
        nearest = np.rint(position)
        (draws, places), off = directions.shape, (position - nearest).ravel()
        rows = nearest.astype(np.int32) % self._bins + self._bins * np.arange(
            places, dtype=np.int32
        )
        layout = rows.ravel(), places * np.arange(draws + 1, dtype=np.int32)
        # A quadratic spline over three bins adds the same variance wherever a draw falls, so a
        # region that is narrower than a bin is still measured.
        spline = (0.5 - off) ** 2 / 2, 0.75 - off**2, (0.5 + off) ** 2 / 2
        sums = np.zeros((3, places, self._bins))
        for shift, weights in enumerate(spline, start=-1):
            binning = csc_array((weights, *layout), (places * self._bins, draws))
            sums += np.roll((binning @ self._moments).T.reshape(sums.shape), shift, axis=-1)
        return self._blur(rfft(sums), self._error**2 - self._width**2 / 4)

    def _directions(self, places: np.ndarray) -> np.ndarray:
        away = self._blurred.T[..., None] - places.T[:, None].astype(np.float32)
        return np.arctan2(*away) + self._offsets[:, None]

    def gains(self, places: np.ndarray) -> np.ndarray:
        """Of a bearing from each place (m, 2): nats, and the share of radius removed. (2, m)."""
        east, north = self._cloud[::4].T[..., None] - places.T[:, None].astype(np.float32)
        variance = self._error**2 + PLACE_STD**2 / (east**2 + north**2 + 1e-6)
        given_the_place = np.interp(variance, self._variances, self._entropies).mean(axis=0)
        direct, x, y = self._histograms(self._directions(places))
        chances = self._chances(direct)
        explained = np.minimum(np.sum((x**2 + y**2) / chances, axis=1), 1)
        return np.maximum([_entropy(chances) - given_the_place, 1 - np.sqrt(1 - explained)], 0)

    def best_axis(self, place: np.ndarray) -> float:
        """The direction in [0, 180) degrees for a line at `place` whose mirror misleads least.

        A line cannot tell a bearing from its reflection in the axis, which loses the entropy of
        the side given the pair. Of the directions that lose little, it takes the most broadside,
        since a line is least accurate along itself.
        """
        directions = self._directions(place[None])
        chances = self._chances(self._histograms(directions)[0, 0])
        axes = np.pi * np.arange(AXES) / AXES
        mirrors = (
            np.arange(AXES)[:, None] * self._bins // AXES - np.arange(self._bins)
        ) % self._bins
        lost = np.sum(chances * np.log1p(chances[mirrors] / chances), axis=1)
        broadside = np.mean(np.sin(directions - axes) ** 2, axis=0)
        allowed = lost <= lost.min() + (1 - AS_GOOD) * self.gains(place[None])[0, 0]
        return 180 / AXES * int(np.argmax(allowed * (1 + broadside)))
