"""What is expected of a real array and of a sweep, before either is seen."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy import optimize

HARMONICS, DEGREES = 16, 4
#: Every harmonic may be this large. Otherwise exact data, whose finest ripple no prior expects,
#: would be fitted by a false coupling.
FINE = 1.5e-3


@dataclass(frozen=True)
class Prior:
    """RMS sizes, as shares of the ideal response unless they say otherwise.

    coupling: between nearest neighbours. pattern: of each low harmonic of the azimuth.
    corner, slope: harmonic m has 1 / (1 + exp(slope (m - corner))) of that power.
    climb: of each further power of sin^2(elevation), against the one before.
    coupling_width, pattern_width: the share of the frequency over which each changes.
    lag: 1 plus the coupling's delay, in units of the wave's time between the two elements. That
    delay is 1 through the air and 0 for a leak within the receiver.
    echo: what differs from place to place. noise: what differs in every measurement.
    averaging: one over the root of the snapshots, which scales the receiver's noise.
    azimuth_labels, elevation_labels: the labels' errors, in degrees.
    """

    coupling: float = 0.1
    pattern: float = 0.03
    corner: float = 3.0
    slope: float = 1.0
    climb: float = 0.7
    coupling_width: float = 0.4
    pattern_width: float = 0.4
    lag: float = 1.5
    echo: float = 0.03
    noise: float = 0.01
    averaging: float = 0.05
    azimuth_labels: float = 0.3
    elevation_labels: float = 0.3

    def pattern_sizes(self) -> np.ndarray:
        """(DEGREES, 2 HARMONICS + 1), in the order of `pattern_basis`."""
        harmonic = (np.arange(2 * HARMONICS + 1) + 1) // 2
        falling = np.exp(-np.logaddexp(0, self.slope * (harmonic - self.corner)) / 2)
        return (
            self.pattern
            * self.climb ** np.arange(DEGREES)[:, None]
            * np.hypot(falling, FINE / self.pattern)
        )

    def variance(self, per_snapshot: np.ndarray) -> np.ndarray:
        """Of each entry of a measured vector, from `Measurements.variance`."""
        return self.noise**2 + self.averaging**2 * per_snapshot

    def tuned(self, cost: Callable[[Prior], float], names: list[str]) -> Prior:
        """With the named sizes at their most probable. cost: a negative log-likelihood."""
        usual = np.log([getattr(Prior(), name) for name in names])
        lowest, highest, freedom = np.transpose([_RANGES[name] for name in names])

        def prior_at(logarithms: np.ndarray) -> Prior:
            return replace(self, **dict(zip(names, np.exp(logarithms).tolist(), strict=True)))

        def posterior(logarithms: np.ndarray) -> float:
            return cost(prior_at(logarithms)) + np.sum(((logarithms - usual) / freedom) ** 2) / 2

        start = np.log([getattr(self, name) for name in names])
        before = posterior(start)
        best = optimize.minimize(
            # The stopping rule is relative, so the cost is given a known size.
            lambda logarithms: posterior(logarithms) - before - 1000,
            start,
            method="L-BFGS-B",
            bounds=np.log([lowest, highest]).T,
            options={"eps": 1e-3, "ftol": 3e-4, "maxfun": 20 * len(names)},
        )
        return prior_at(best.x)


#: The least and the greatest value of each size, and the deviation of its logarithm.
_RANGES = {
    "coupling": (1e-4, 3, 2.0),
    "pattern": (1e-4, 1, 2.0),
    "corner": (0.5, 16, 0.7),
    "slope": (0.2, 5, 0.7),
    "climb": (0.1, 10, 0.7),
    "coupling_width": (0.01, 10, 1.0),
    "pattern_width": (0.01, 10, 1.0),
    "lag": (0.7, 5, 0.5),
    "echo": (1e-4, 1, 2.0),
    "noise": (1e-4, 1, 3.0),
    "averaging": (1e-4, 1, 2.0),
    "azimuth_labels": (1e-3, 20, 3.0),
    "elevation_labels": (1e-3, 20, 3.0),
}


def correlation(first: np.ndarray, second: np.ndarray, width: float) -> np.ndarray:
    """Between each of two sets of frequencies, of something that changes over `width` of them."""
    return np.exp(-((np.log(first[:, None] / second) / width) ** 2) / 2)
