"""What bearings say of a transmitter's place.

A bearing is the true one plus its receiver's heading error plus noise, or else a reflection,
which may point anywhere. Each place counts once, however long the receiver stood there.
A line or a panel gives two answers, a bearing and its mirror. Either is as likely to be the
measured one, so the likelihood is the mean of theirs.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from copy import copy
from functools import reduce

import numpy as np
from scipy.ndimage import maximum_filter1d, minimum_filter1d, uniform_filter1d
from scipy.optimize import minimize
from scipy.special import expit, softmax

from ..library.angles import azimuth_error
from .grouping import group_by_place

MOST_PLACES, MOST_STATIONS = 500, 200
DRIVE = 8  # places, from which a heading error and reflections can be told from noise
NOISE, NOISE_LOG_STD, LEAST_NOISE = 3.0, 0.5, 0.3  # degrees
#: Most headings are right, many a few degrees off, and some badly: chances and deviations.
HEADING_CHANCES, HEADING_STDS = np.array([0.45, 0.48, 0.07]), np.array([0.3, 4.0, 25.0])
AGREEING = 10.0  # degrees
STRETCH = 7  # places
#: The share of a place's rows that must agree on a mirror. Fewer do if the array turned there.
STEADY = 0.75


def _nearer(turns: Sequence[np.ndarray] | np.ndarray) -> np.ndarray:
    """Of each answer's turn, the smaller."""
    return reduce(lambda a, b: np.where(np.abs(b) < np.abs(a), b, a), turns)


def _main_cluster(answers: np.ndarray) -> tuple[float, np.ndarray]:
    """The mean of the bearings that agree best, and their rows. answers: (1 or 2, rows)."""
    tried, voters = (answers[:, :: -(-answers.shape[1] // most)] for most in (32, 2000))
    turns = _nearer(azimuth_error(voters[:, None], tried.reshape(-1, 1)))
    centre = tried.flat[np.argmax(np.exp(-0.5 * (turns / AGREEING) ** 2).sum(axis=1))]
    for _ in range(2):
        turns = _nearer(azimuth_error(answers, centre))
        near = np.abs(turns) <= 2 * AGREEING
        centre += turns[near].mean()
    return centre, near


def _other_answer(answers: np.ndarray, centre: float) -> float:
    """The mirror of `centre` in rows that agree on it, or `centre` again if they have none."""
    further = np.argmax(np.abs(azimuth_error(answers, centre)), axis=0)
    other, near = _main_cluster(np.take_along_axis(answers, further[None], axis=0))
    return other if near.mean() >= STEADY else centre


def _members(labels: np.ndarray) -> list[np.ndarray]:
    return np.split(np.argsort(labels, kind="stable"), np.cumsum(np.bincount(labels))[:-1])


class Bearings:
    """A term for the sampler. Its parameters: ln noise, logit of the share reflected, headings.

    points: (n, 2) metres. answers: (2, n), bearings and their mirrors or NaN, in degrees
    clockwise from +y. std: (n,) degrees. station: (n,) labels.
    """

    def __init__(
        self, points: np.ndarray, answers: np.ndarray, std: np.ndarray, station: np.ndarray
    ) -> None:
        stations = _members(np.unique(station, return_inverse=True)[1].ravel())
        if len(stations) > MOST_STATIONS:
            raise ValueError(
                f"there are {len(stations)} stations, and the limit is {MOST_STATIONS}"
            )
        self.has_mirrors = bool(np.isfinite(answers[1]).any())
        answers = np.where(np.isfinite(answers), answers, answers[0])[: 1 + self.has_mirrors]
        merged, self._drives = [], 0
        for rows in stations:
            places = _members(
                group_by_place(points[rows], max(MOST_PLACES // len(stations), 2 * DRIVE))
            )
            moves = len(places) >= DRIVE
            self._drives += moves
            for own in (rows[place] for place in places):
                centre, near = _main_cluster(answers[:, own])
                mirror = [_other_answer(answers[:, own[near]], centre)] if self.has_mirrors else []
                stated = np.median(np.nan_to_num(std[own[near]]))
                merged.append(
                    [*points[own[near]].mean(axis=0), moves * self._drives, stated, centre, *mirror]
                )
        table = np.array(merged)
        self.points, self._drive = table[:, :2], table[:, 2].astype(int)
        #: (places, 1 or 2). Among mirrors, a place without one has its bearing twice.
        self.answers = table[:, 4:]
        self._stated = table[:, 3].astype(np.float32) ** 2
        #: How much each place counts, which is less where neighbours share their errors.
        self.weight = 1.0
        #: How many times the posterior must be widened, for what the weight leaves of that.
        self.widening = 1.0

    def draw(self, rng: np.random.Generator, count: int) -> np.ndarray:
        kinds = rng.choice(HEADING_STDS, (count, self._drives), p=HEADING_CHANCES)
        return np.hstack([rng.normal(size=(count, 2)), rng.normal(0, kinds)])

    def log_prior(self, own: np.ndarray) -> np.ndarray:
        return _heading_prior(own, HEADING_CHANCES) - 0.5 * np.sum(own[:, :2] ** 2, axis=1)

    def doubting_prior(self, own: np.ndarray) -> np.ndarray:
        """The log prior of the heading errors, if none is likely to be just right."""
        return _heading_prior(own, HEADING_CHANCES * (HEADING_STDS > 1))

    def doubting_headings(self, own: np.ndarray) -> np.ndarray:
        """Indices that redraw the particles as if no heading were likely to be right.

        The best guess gains from trusting a heading, and the region must hold either way.
        """
        odds = softmax(self.doubting_prior(own) - _heading_prior(own, HEADING_CHANCES))
        return np.random.default_rng(0).choice(len(own), 4 * len(own), p=odds)

    def corrected(self, own: np.ndarray) -> list[np.ndarray]:
        """Each answer less its heading error, (count, places of the receivers)."""
        headings = np.pad(own[:, 2:], ((0, 0), (1, 0))).astype(np.float32)[:, self._drive]
        return [answer - headings for answer in self.answers.T.astype(np.float32)]

    def turns(self, places: np.ndarray, own: np.ndarray) -> list[np.ndarray]:
        """Each answer's error in degrees, shaped likewise. In single precision, for speed."""
        east, north = (
            places[:, 0, axis, None].astype(np.float32) - self.points[:, axis].astype(np.float32)
            for axis in (0, 1)
        )
        true = np.arctan2(east, north) * (180 / np.pi)
        turns = (answer - true for answer in self.corrected(own))
        return [turn - 360 * np.rint(turn / 360) for turn in turns]

    def _densities(self, places: np.ndarray, own: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Direct and reflected, as multiples of a uniform density."""
        noise = LEAST_NOISE + NOISE * np.exp(NOISE_LOG_STD * own[:, :1].astype(np.float32))
        # Among a few stations a reflection would explain anything away, and most of all among two.
        usual, spread = -9.0 if len(self.points) == 2 else -3.5, 0.1
        if len(self.points) >= DRIVE:
            usual, spread = -2.0, 1.5
        share = expit(usual + spread * own[:, 1:2]).astype(np.float32)
        variance = np.maximum(noise**2, self._stated)
        exponents = [np.maximum(turn**2 / (-2 * variance), -60) for turn in self.turns(places, own)]
        scale = (1 - share) * (360 / len(exponents))
        return scale * reduce(np.add, map(np.exp, exponents)) / np.sqrt(2 * np.pi * variance), share

    def log_densities(self, places: np.ndarray, own: np.ndarray) -> np.ndarray:
        """(count, places of the receivers), before any weight."""
        return np.log(np.add(*self._densities(places, own)))

    def log_likelihood(self, places: np.ndarray, own: np.ndarray) -> np.ndarray:
        return self.weight * self.log_densities(places, own).sum(axis=1, dtype=float)

    def likeliest_near(self, start: np.ndarray, own: np.ndarray) -> np.ndarray:
        def cost(place: np.ndarray) -> float:
            return -self.log_likelihood(place[None, None], own[None])[0]

        options = {"initial_simplex": start + 30 * np.eye(3, 2), "xatol": 0.1}
        return minimize(cost, start, method="Nelder-Mead", options=options).x

    def direct(self, places: np.ndarray, own: np.ndarray) -> np.ndarray:
        """Which places' bearings point at the transmitter, by most of the particles."""
        return np.greater(*self._densities(places, own)).mean(axis=0) > 0.5

    def refined(self, places: np.ndarray, own: np.ndarray) -> Bearings:
        """Without the stretches that lean to one side, and weighted for the errors that are shared.

        A reflection of a few degrees passes for noise at each place, but not for long.
        """
        errors, direct = _nearer(self.turns(places, own)).mean(axis=0), self.direct(places, own)
        if direct.sum() < 4 * STRETCH:
            return self
        limit = 4 * errors[direct].std()
        lone = ~direct & ~minimum_filter1d(~direct, 3)  # a stray says nothing of its neighbours
        lean = uniform_filter1d(np.where(lone, 0, np.clip(errors, -limit, limit)), STRETCH)
        usual = max(1.5 * np.median(np.abs(lean[direct])), LEAST_NOISE / 3)
        kept = ~maximum_filter1d(np.abs(lean) > 3 * usual, 3)
        other = copy(self)
        for name in ("points", "answers", "_drive", "_stated"):
            setattr(other, name, getattr(self, name)[kept])
        shared = _correlation(errors[kept & direct])
        # With any less weight, nothing would tell the bearings from reflections.
        other.weight = min(max(1 / shared, 2 * DRIVE / kept.sum()), 1)
        other.widening = math.sqrt(other.weight * shared)
        return other


def _heading_prior(own: np.ndarray, chances: np.ndarray) -> np.ndarray:
    kinds = np.exp(-0.5 * (own[:, 2:, None] / HEADING_STDS) ** 2) / HEADING_STDS
    return np.log(kinds @ chances + 1e-300).sum(axis=1)


def _correlation(errors: np.ndarray) -> float:
    """How many successive errors make one independent one: 1 + 2 sum of autocorrelations."""
    errors = errors - errors.mean()
    power = errors @ errors + len(errors) * LEAST_NOISE**2
    lagged = np.correlate(errors, errors, "full")[len(errors) :] / power
    clear = np.cumprod(lagged > 1.5 / np.sqrt(len(errors)))
    # The fit has already absorbed the slowest part, hence 3 and not 2.
    return 1 + 3 * float(lagged @ clear)
