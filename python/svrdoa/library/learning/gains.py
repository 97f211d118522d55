"""Each channel's complex gain, at the measured frequencies and as a curve through them."""

from __future__ import annotations

import itertools
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import linalg

from .delays import find_delays
from .measurements import Measurements, evenly

DEAD_GAIN = 0.15
#: Wavelengths by which cables are taken to differ, RMS, until a second frequency shows it.
#: Channels whose phases already differ by over a radian are evidently not matched.
MATCHED_CABLES, UNMATCHED_CABLES = 1.0, 1.5
USUAL_RIPPLE, USUAL_WIDTH = 0.03, 0.3
TUNING_FREQUENCIES = 300
SLIGHT_DOUBT = 0.05


@dataclass(frozen=True)
class Gains:
    """frequencies: (F,). values: (F, N), of mean power 1. variance: of each value, (F,)."""

    frequencies: np.ndarray
    values: np.ndarray
    variance: np.ndarray

    @property
    def levels(self) -> np.ndarray:
        """Each channel's usual magnitude, (N,)."""
        return np.median(np.abs(self.values), axis=0)


def fit_gains(measured: Measurements, responses: np.ndarray, weights: np.ndarray) -> Gains:
    """The gains by which the vectors differ from `responses` (L, N), at each frequency.

    Measurements that disagree with the others get little weight.
    """
    frequencies, starts, group, counts = np.unique(
        measured.frequency, return_index=True, return_inverse=True, return_counts=True
    )
    vectors, elements = measured.vectors, responses.shape[1]
    products, powers = vectors * responses.conj(), np.abs(responses) ** 2

    def total(values: np.ndarray) -> np.ndarray:
        return np.add.reduceat(values, starts)

    own = [weights[rows] * products[rows].T for _, rows in measured.by_frequency()]
    gains = np.linalg.eigh([each @ each.conj().T for each in own])[1][..., -1]
    for _ in range(8):  # alternating least squares, for the sources' scales and the gains
        expected = np.sum(powers * np.abs(gains[group]) ** 2, axis=1)
        scales = np.sum(products * gains[group].conj(), axis=1) / expected
        misfit = np.maximum(1 - np.abs(scales) ** 2 * expected / elements, 0) + 1e-10
        surprise = weights * misfit
        trust = weights / (1 + (surprise / (4 * np.median(surprise))) ** 2)
        gains = total((trust * scales.conj())[:, None] * products)
        gains /= total((trust * np.abs(scales) ** 2)[:, None] * powers) + 1e-30
        gains *= np.sqrt(elements) / np.linalg.norm(gains, axis=1, keepdims=True)
    if counts.max() > 1:
        usual = np.mean(trust * misfit, where=counts[group] > 1)
        return Gains(frequencies, gains, 1e-8 + usual / total(trust))
    # A lone measurement fits its gains exactly, so only its neighbours can show their error.
    phasors = _phasors(gains)
    bends = np.angle(phasors[2:] * phasors[:-2] * phasors[1:-1].conj() ** 2)
    # Six times the phases' variance: too much only smooths, but too little would pass for ripple.
    scatter = np.mean(bends**2) if len(bends) else 1e-2
    return Gains(frequencies, gains, np.full(len(gains), 1e-8 + scatter))


@dataclass(frozen=True)
class GainCurve:
    """The gains' logarithms over the band: each cable's delay, plus a Gaussian process.

    delays: (N,), in wavelengths at the frequency `centre`. doubt: the greatest probability
    that one of them misses a whole turn from one frequency to the next, or 0 if that is slight.
    ripple, width: the RMS size of what a delay leaves, and the share of the frequency over
    which that changes. cables: the prior RMS of the delay that is still unknown.
    """

    gains: Gains
    centre: float
    delays: np.ndarray
    doubt: float
    cables: float
    ripple: float = USUAL_RIPPLE
    width: float = USUAL_WIDTH

    @classmethod
    def through(cls, gains: Gains) -> GainCurve:
        centre, alive = float(gains.frequencies.mean()), gains.levels > DEAD_GAIN
        phasors, delays = _phasors(gains.values), np.zeros(len(alive))
        delays[alive], doubts = find_delays(gains.frequencies / centre - 1, phasors[:, alive])
        matched = np.abs(phasors[:, alive].mean(axis=1)).max() > np.exp(-0.5)
        doubt = float(doubts.max() * (doubts.max() > SLIGHT_DOUBT))
        curve = cls(gains, centre, delays, doubt, MATCHED_CABLES if matched else UNMATCHED_CABLES)
        if len(gains.frequencies) < 3:
            return curve
        closest = np.median(np.diff(gains.frequencies)) / centre
        widths = np.geomspace(min(closest / 3, USUAL_WIDTH / 8), USUAL_WIDTH, 9)
        sizes = itertools.product(USUAL_RIPPLE * 2.5 ** np.arange(-4, 6), widths)
        return min((replace(curve, ripple=r, width=w) for r, w in sizes), key=cls._cost)

    @property
    def may_miss_turns(self) -> bool:
        """Also where two channels draw half a turn apart between the two closest frequencies."""
        steps = np.diff(self.gains.frequencies) / self.centre
        return bool(self.doubt or (len(steps) and np.ptp(self.delays) * steps.min() > 0.5))

    def at(self, frequencies: np.ndarray) -> np.ndarray:
        """The logarithms (count, N), with continuous phases."""
        known, (_, level, pulls) = self.gains.frequencies, self._solved
        # An antenna's level does not run on as a cable's phase does.
        inside = np.clip(frequencies, known[0], known[-1])
        levels = self._covariance(inside[:, None], known) @ pulls.real
        phases = self._covariance(frequencies[:, None], known) @ pulls.imag
        return level + levels + 1j * (phases + self._cable_phase(frequencies))

    def variance(self, frequencies: np.ndarray) -> np.ndarray:
        """Of each of those logarithms, (count,)."""
        known = self.gains.frequencies
        across = self._covariance(known[:, None], frequencies)
        explained = linalg.solve_triangular(self._solved[0], across, lower=True) ** 2
        variance = np.maximum(self._covariance(frequencies, frequencies) - explained.sum(axis=0), 0)
        if self.doubt:  # a missed turn shows most half way to the next sweep
            away = np.abs(frequencies - known[:, None]).min(axis=0) / np.diff(known).max()
            variance += self.doubt * (2 * np.pi * np.minimum(away, 0.5)) ** 2
        return variance

    @cached_property
    def _solved(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The lower Cholesky factor of K, each channel's mean, and K^-1 y."""
        known, (level, left) = self.gains.frequencies, self._logarithms()
        own = self._covariance(known[:, None], known) + np.diag(self.gains.variance)
        factor = linalg.cholesky(own, lower=True)
        solved = linalg.cho_solve((factor, True), np.ascontiguousarray(left).view(float))
        return factor, level, np.ascontiguousarray(solved).view(complex)

    def _cable_phase(self, frequencies: np.ndarray) -> np.ndarray:
        return -2 * np.pi * np.outer(frequencies / self.centre - 1, self.delays)

    def _logarithms(self) -> tuple[np.ndarray, np.ndarray]:
        """Without the delays: each channel's mean, (N,), and what is left, (F, N)."""
        flat = _phasors(self.gains.values * np.exp(-1j * self._cable_phase(self.gains.frequencies)))
        phase, levels = np.angle(flat.sum(axis=0)), np.maximum(self.gains.levels, 1e-6)
        alive = levels > DEAD_GAIN
        left = np.log(flat * np.exp(-1j * phase) * (np.abs(self.gains.values) + 1e-6) / levels)
        left -= left[:, alive].mean(axis=1, keepdims=True)
        return np.log(levels) + 1j * phase, left

    def _covariance(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        x, y = first / self.centre - 1, second / self.centre - 1
        smooth = self.ripple**2 * np.exp(-(((x - y) / self.width) ** 2) / 2)
        return 10 + (2 * np.pi * self.cables) ** 2 * x * y + smooth

    def _cost(self) -> float:
        """The negative log-posterior of the ripple and its width."""
        total = len(self.gains.frequencies)
        # Runs of neighbours all over the band show both fine and broad ripple.
        some = np.unique((evenly(total, TUNING_FREQUENCIES // 5)[:, None] - np.arange(5)) % total)
        known, left = self.gains.frequencies[some], self._logarithms()[1][some]
        left = left[:, self.gains.levels > DEAD_GAIN]
        own = self._covariance(known[:, None], known) + np.diag(self.gains.variance[some])
        factor = linalg.cholesky(own, lower=True)
        energy = np.sum(np.abs(linalg.solve_triangular(factor, left, lower=True)) ** 2)
        volume = 2 * (left.shape[1] - 1) * np.log(factor.diagonal()).sum()
        unusual = np.log([self.ripple / USUAL_RIPPLE, self.width / USUAL_WIDTH]) / [1.0, 1.5]
        return float(energy + volume + unusual @ unusual / 2)


def _phasors(gains: np.ndarray) -> np.ndarray:
    """Of gains (F, N), against the channel that is strongest at its weakest."""
    reference = np.argmax(np.abs(gains).min(axis=0))
    return np.exp(1j * (np.angle(gains) - np.angle(gains[:, [reference]])))
