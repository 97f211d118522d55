"""How much one more bearing would say of a transmitter's place.

The measure is the mutual information I = H(bearing) - H(bearing | transmitter), in nats. It is
the expected fall in the posterior's entropy, so the region's area shrinks by exp(-I) in the
geometric mean. It needs no simulated fixes: H(bearing) is the entropy of the histogram of the
directions to the posterior's draws, blurred by the bearing's error.
"""

from __future__ import annotations

import numpy as np
from scipy.fft import irfft, next_fast_len, rfft

from .fix import LEAST_RADIUS

PLACE_STD = LEAST_RADIUS / 2.45  # metres, of the receiver's own place along each axis
LEAST_ERROR = 0.5  # degrees
AXES = 36  # directions in which a line is tried
#: Of the best direction's information, which a line may give up to face the transmitter.
AS_GOOD = 0.95


def _entropy(chances: np.ndarray) -> np.ndarray:
    return -np.sum(chances * np.log(chances), axis=-1)


class NextBearing:
    """cloud: (n, 2) equally likely places of the transmitter, in metres.

    error_deg: a bearing's standard deviation. reflected: its chance of pointing anywhere.
    """

    def __init__(self, cloud: np.ndarray, error_deg: float, reflected: float) -> None:
        # An error in the receiver's place is the same as the opposite one in the transmitter's.
        blur = np.random.default_rng(1).normal(0, PLACE_STD, cloud.shape)
        self._cloud, self._blurred = cloud.astype(np.float32), (cloud + blur).astype(np.float32)
        self._error, self._reflected = np.radians(max(error_deg, LEAST_ERROR)), reflected
        self._bins = AXES * next_fast_len(int(4 * np.pi / self._error / AXES) + 1, real=True)
        self._width = 2 * np.pi / self._bins
        # Close by, that error widens the bearing's. These are the entropies at a range of widths.
        self._variances = self._error**2 * np.geomspace(1, 1 + (3 / self._error) ** 2, 100)
        self._entropies = _entropy(self._with_errors(1.0, self._variances[:, None]))

    def _with_errors(self, harmonics: np.ndarray | float, variance: np.ndarray) -> np.ndarray:
        """The chance of each bin, from the Fourier series of the true bearing's distribution."""
        damping = np.exp(-0.5 * variance * np.arange(self._bins // 2 + 1) ** 2)
        direct = np.maximum(irfft(harmonics * damping, self._bins), 1e-15)
        return (1 - self._reflected) * direct + self._reflected / self._bins

    def _chances(self, directions: np.ndarray) -> np.ndarray:
        """Of the measured bearing, (m, bins), where the true one is any of (m, n), in radians."""
        position = directions * np.float32(1 / self._width)
        nearest = np.rint(position)
        off = (position - nearest).ravel()
        rows = self._bins * np.arange(len(directions))[:, None]
        index, size = (nearest.astype(int) % self._bins + rows).ravel(), self._bins * len(rows)
        # A quadratic spline over three bins adds the same variance wherever a draw falls, so a
        # region that is narrower than a bin is still measured.
        counts = sum(
            np.roll(np.bincount(index, weights, size).reshape(len(rows), -1), shift, axis=1)
            for shift, weights in enumerate(
                ((0.5 - off) ** 2 / 2, 0.75 - off**2, (0.5 + off) ** 2 / 2), start=-1
            )
        )
        harmonics = rfft(counts / directions.shape[1])
        return self._with_errors(harmonics, self._error**2 - self._width**2 / 4)

    def _directions(self, places: np.ndarray) -> np.ndarray:
        return np.arctan2(*(self._blurred.T[:, None] - places.T[..., None].astype(np.float32)))

    def information(self, places: np.ndarray) -> np.ndarray:
        """In nats, of a bearing from each of the places (m, 2)."""
        east, north = self._cloud.T[:, None] - places.T[..., None].astype(np.float32)
        variance = self._error**2 + PLACE_STD**2 / (east[:, ::4] ** 2 + north[:, ::4] ** 2 + 1e-6)
        given_the_place = np.interp(variance, self._variances, self._entropies).mean(axis=1)
        return np.maximum(_entropy(self._chances(self._directions(places))) - given_the_place, 0)

    def best_axis(self, place: np.ndarray) -> float:
        """The direction in [0, 180) degrees for a line at `place`, so that its mirror misleads least.

        A line cannot tell a bearing from its reflection in the axis, which loses the entropy of
        the side given the pair. Of the directions that lose little, it takes the most broadside,
        since a line is least accurate along itself.
        """
        directions = self._directions(place[None])
        chances, axes = self._chances(directions)[0], np.pi * np.arange(AXES) / AXES
        mirrors = (np.arange(AXES)[:, None] * self._bins // AXES - np.arange(self._bins)) % self._bins
        lost = np.sum(chances * np.log1p(chances[mirrors] / chances), axis=1)
        broadside = np.mean(np.sin(directions - axes[:, None]) ** 2, axis=1)
        allowed = lost <= lost.min() + (1 - AS_GOOD) * self.information(place[None])[0]
        return float(np.degrees(axes[np.argmax(allowed * (1 + broadside))]))
