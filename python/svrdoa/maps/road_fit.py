"""Sharpens draws of a place, by fitting the peaks that point at each and the array's errors.

An array's error at one azimuth is the same in every street, so it does not average out. But a drive
sees the transmitter at many azimuths from many sides, so the error can be fitted, as a Fourier
series. Each draw is a robust least-squares fit to data and priors that were perturbed at random
(randomised maximum likelihood), so the fits scatter as the posterior does.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from .grouping import group_by_cell
from .road_peaks import RoadPeaks
from .road_votes import BLOCK, CASES, HIDDEN, RoadVotes, lobes, scatter_of
from .sampler import REACH

HARMONICS = 7
#: Of the model's RMS error, in each Fourier term, and in the constant, which is the mount's angle.
TERM, MOUNT = 0.4, 1.0
MOST_ARRAYS = 3  # that get a series of their own
NOISE = 1.5  # degrees in a stretch of road, until the residuals show otherwise
NOISE_WEIGHT = 4.0  # the stretches that this guess is worth
GPS_ERROR = 3.0  # metres
FREEDOM = 4.0  # of Student's t, for the residuals
#: The scatter is widened for errors that the series misses: at the first two errors of the model in
#: degrees, by the second two factors. These constants were all chosen in simulated towns.
WIDENING = (1.5, 4.5), (1.05, 1.3)
#: Metres within which errors may be alike. The fit absorbs most of such an error, so the excess
#: that its residuals show is multiplied.
DISTRICT, ABSORBED = 400.0, 4.0
ROUNDS = 6
RARE = 0.02  # a peak that no greater share of the draws takes is left out, to save time
#: A draw is held this loosely to where it began, as a share of its range. It then stays put along
#: any direction that its peaks do not fix.
LEASH = 0.5


class Fitted(NamedTuple):
    """For each draw its place, the mount's angle and the noise.

    rows, ranks: the peaks that any draw takes for the direct path. direct: (draws, peaks), which.
    """

    places: np.ndarray
    mount_deg: np.ndarray
    noise_deg: np.ndarray
    rows: np.ndarray
    ranks: np.ndarray
    direct: np.ndarray


def _series(peaks: RoadPeaks, rows: np.ndarray, bearing: np.ndarray) -> np.ndarray:
    """(peaks, terms) degrees, for coefficients that have a standard normal prior."""
    angle = np.radians(peaks.heading[rows] - bearing)[:, None] * np.arange(1, HARMONICS + 1)
    terms = np.c_[np.full(len(rows), MOUNT), TERM * np.cos(angle), TERM * np.sin(angle)]
    array = peaks.station[rows, None] % MOST_ARRAYS
    count = min(peaks.station.max() + 1, MOST_ARRAYS)
    return np.hstack([terms * peaks.error[rows, None] * (array == k) for k in range(count)])


def _direct_peaks(
    peaks: RoadPeaks, miss: np.ndarray, wider: np.ndarray, luck: np.ndarray
) -> np.ndarray:
    """Which peaks each draw takes for the direct path, (draws, n, MOST_PEAKS): one at most."""
    std = (scatter_of(peaks)[:, None] * np.sqrt(peaks.blur)).astype(np.float32)
    odds = ((1 - HIDDEN) / HIDDEN * peaks.share).astype(np.float32)
    odds = odds * lobes(miss, wider[:, None, None] * std)
    return (odds == odds.max(axis=2, keepdims=True)) & (odds * (1 - luck) > luck)


def _alike(scores: np.ndarray, weight: np.ndarray, districts: np.ndarray) -> float:
    """How many stretches share one error, as a hill or a drifting compass would make them do.

    It is the variance of the residuals' sums over districts, over that of independent ones.
    """
    shared = np.sum(np.bincount(districts, scores) ** 2)
    return 1 + ABSORBED * max(float(shared / (np.sum(scores**2 / weight) + 1e-9)) - 1, 0)


def fit_draws(
    peaks: RoadPeaks,
    votes: RoadVotes,
    starts: np.ndarray,
    cases: np.ndarray,
    rng: np.random.Generator,
) -> Fitted:
    """starts, cases: as `votes.draw` gives them."""
    count, f4 = len(starts), np.float32
    turn, wider = votes.turns[cases], CASES[cases, 1].astype(f4)
    blocks = group_by_cell(peaks.points, BLOCK, len(peaks))[0]
    districts = group_by_cell(peaks.points, DISTRICT, len(peaks))[0]
    luck = rng.random((count, blocks.max() + 1), f4)[:, blocks, None]
    expected = peaks.bearings_to(starts) + turn[:, None].astype(f4)
    direct = _direct_peaks(peaks, peaks.bearing.astype(f4) - expected[..., None], wider, luck)
    rows, ranks = np.nonzero(direct.mean(axis=0) > RARE)
    direct = direct[:, rows, ranks]
    weight = direct * peaks.weight[rows].astype(f4)
    bearing, blur = (each[rows, ranks].astype(f4) for each in (peaks.bearing, peaks.blur))
    terms, points = _series(peaks, rows, bearing).shape[1], peaks.points[rows].astype(f4)

    mount_scale = MOUNT * np.median(peaks.error)
    leash = LEASH * np.maximum(np.linalg.norm(starts - votes.middle, axis=1), votes.extent)
    prior_std = np.c_[leash, leash, np.ones((count, terms))]
    prior_std[:, 2 :: 2 * HARMONICS + 1] = np.hypot(1, turn / mount_scale)[:, None]
    state = np.c_[starts, np.zeros((count, terms))]
    widening = float(np.interp(np.median(peaks.error), *WIDENING))
    prior_mean = state.copy()
    prior_mean[:, 2:] = widening * prior_std[:, 2:] * rng.normal(size=(count, terms))
    state[:, 2 :: 2 * HARMONICS + 1] = turn[:, None] / mount_scale
    jitter = (
        widening * rng.standard_normal(weight.shape, f4) / np.sqrt(peaks.weight[rows], dtype=f4)
    )
    noise = wider[:, None] * f4(np.median(scatter_of(peaks)))

    for done in range(ROUNDS):
        east, north = (state[:, axis, None].astype(f4) - points[:, axis] for axis in (0, 1))
        closeness = 1 / (east**2 + north**2 + GPS_ERROR**2)
        miss = bearing - np.degrees(np.arctan2(east, north))
        miss -= 360 * np.rint(miss / 360)
        # At the measured azimuths the series could fit the noise too, and the parallax with it.
        series = _series(peaks, rows, bearing - np.sum(weight * miss, 0) / weight.sum(0)).astype(f4)
        products = (series[:, :, None] * series[:, None]).reshape(len(rows), terms**2)
        miss -= state[:, 2:].astype(f4) @ series.T
        variance = noise**2 * blur + f4(np.degrees(GPS_ERROR) ** 2) * closeness
        trust = (FREEDOM + 1) / (FREEDOM + miss**2 / variance)
        standard = miss / np.sqrt(variance)
        spread = np.sum(weight * trust * standard**2, axis=1) * noise[:, 0] ** 2
        scores = np.mean(weight * trust * standard, axis=0)
        alike = _alike(scores, peaks.weight[rows], districts[rows]) if done >= 2 else 1
        information = weight * trust / variance
        pull = information * miss + weight * jitter * np.sqrt(alike * trust / variance)
        slopes = np.stack([north, -east], 1) * (closeness * f4(180 / np.pi))[:, None]
        weighted = slopes * information[:, None]

        normal = np.empty((count, terms + 2, terms + 2))
        normal[:, :2, :2] = weighted.astype(float) @ slopes.transpose(0, 2, 1).astype(float)
        normal[:, :2, 2:] = weighted @ series
        normal[:, 2:, :2] = normal[:, :2, 2:].transpose(0, 2, 1)
        normal[:, 2:, 2:] = (information @ products).reshape(count, terms, terms)
        normal += np.eye(terms + 2) / prior_std[:, None] ** 2
        gradient = np.c_[(slopes @ pull[..., None])[..., 0], pull @ series]
        gradient = gradient + (prior_mean - state) / prior_std**2
        step = np.linalg.solve(normal, gradient[..., None])[..., 0]
        # Bearings are linear in 1 / range, so a step towards or away is taken in that.
        away = state[:, :2] - votes.middle
        outward = np.sum(step[:, :2] * away, axis=1) / (np.sum(away**2, axis=1) + votes.extent**2)
        step[:, :2] /= np.maximum(1 - outward, 0.5)[:, None]
        state += step

        guess = NOISE_WEIGHT * (NOISE * wider) ** 2
        noise = np.sqrt((spread + guess) / (weight.sum(axis=1) + NOISE_WEIGHT))[:, None]
    lost = ~(np.linalg.norm(state[:, :2] - votes.middle, axis=1) < REACH)
    places = np.where(lost[:, None], starts, state[:, :2])
    return Fitted(places, state[:, 2] * mount_scale, noise[:, 0], rows, ranks, direct)
