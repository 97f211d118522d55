"""The two ways to predict a signal's strength, and the choice between them. In metres."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from .grouping import group_by_cell, some_of
from .horizon import Horizon
from .kriging import EXACT_UP_TO, Kriging, fit_shadowing, held_out, seen_from
from .path_loss import fit_path_loss
from .two_lines import improve, split_at

METHODS = ("auto", "segmented", "gp")
USER_HEIGHT = 1.5
PLACE_STD = 50.0  # of a reported place
FOLDS = 8
BLOCKS = 10  # along the survey's longer side
MOST_FOR_LINES, MOST_FOR_SKYLINE = 4000, 50_000  # samples
KRIGING_EVIDENCE = 6.0


@dataclass(frozen=True)
class Prediction:
    """A mixture for each point. chances, gains: (cases, n), with line of sight first.

    doubt: the variance of the gains themselves. noise: that of a measurement about them.
    """

    chances: np.ndarray
    gains: np.ndarray
    doubt: np.ndarray
    noise: np.ndarray

    @property
    def rss_db(self) -> np.ndarray:
        return np.sum(self.chances * self.gains, axis=0)

    @property
    def std_db(self) -> np.ndarray:
        """Of a new measurement."""
        between = np.sum(self.chances * (self.gains - self.rss_db) ** 2, axis=0)
        return np.sqrt(between + self.doubt + self.noise)

    @property
    def line_of_sight(self) -> np.ndarray:
        """Its chance, or NaN from a Gaussian process."""
        return self.chances[0] if len(self.chances) > 1 else np.full(len(self.doubt), np.nan)


@dataclass(frozen=True)
class Draws:
    """Maps that the survey leaves possible, all equally likely.

    rss_db: (maps, n). noise: (maps, n), the variance of a measurement about each.
    """

    rss_db: np.ndarray
    noise: np.ndarray


def _strongest_place(points: np.ndarray, rss: np.ndarray) -> np.ndarray:
    strongest = np.argsort(-rss)[: max(len(rss) // 50, 3)]
    return np.median(points[strongest, :2], axis=0)


class GaussianProcess:
    """Path loss, with the shadowing kriged. transmitter: (3,) with NaN where it is unknown."""

    name = "gp"

    def __init__(self, points: np.ndarray, rss: np.ndarray, transmitter: np.ndarray) -> None:
        known = np.isfinite(transmitter[0])
        place = transmitter[:2] if known else _strongest_place(points, rss)
        # A given place is kept: on real surveys, shadows would pull it further off than it is.
        spread = 1.0 if known else 0.05 * np.ptp(points, axis=0).max() + 1
        some = some_of(len(rss), EXACT_UP_TO)
        few = points[some], rss[some], place[None], spread
        rough = fit_path_loss(*few)
        shadowing = fit_shadowing(points, rss - rough(points), seen_from(rough.places[0], points))
        self._trend = fit_path_loss(*few, shadowing.whitening(points[some]))
        self.transmitter = np.append(self._trend.places[0], transmitter[2])
        self._kriging = Kriging(points, rss - self._trend(points), shadowing)

    def predict(self, at: np.ndarray) -> Prediction:
        shadow, doubt = self._kriging.predict(at)
        shadowing = self._kriging.shadowing
        noise = np.full(len(at), shadowing.variance * (1 - shadowing.share))
        return Prediction(np.ones((1, len(at))), (self._trend(at) + shadow)[None], doubt, noise)

    def draw(self, at: np.ndarray, count: int, rng: np.random.Generator) -> Draws:
        mean = self.predict(at)
        rss = mean.rss_db.astype(np.float32) + self._kriging.draw_errors(at, count, rng)
        return Draws(rss, np.broadcast_to(mean.noise.astype(np.float32), rss.shape))

    def held_out(self, points: np.ndarray, rss: np.ndarray, folds: np.ndarray) -> np.ndarray:
        """What the other folds predict for each of these samples."""
        trend = self._trend(points)
        residuals = np.tile(rss - trend, (FOLDS, 1))
        return trend + held_out(points, residuals, folds, self._kriging.shadowing)


class Segmented:
    """Two lines, blended by the chance of line of sight, with what is left kriged if that helps.

    transmitter: (3,), with NaN for an unknown altitude. spread: its standard deviation.
    """

    name = "segmented"

    def __init__(
        self, points: np.ndarray, rss: np.ndarray, transmitter: np.ndarray, spread: float
    ) -> None:
        some = some_of(len(rss), MOST_FOR_LINES)
        few = points[some], rss[some]
        starts = [
            (improve(split_at(*few, place, share), *few, place, spreads), place, spreads, odds)
            for place, spreads, odds in _heights(points, transmitter, spread)
            for share in (0.5, 0.75, 0.9)
        ]
        fit, place, spreads, _ = max(starts, key=lambda start: start[0].score + start[3])
        skyline = Horizon(few[0], fit.densities(*few), fit.transmitter)
        self.fit = fit = improve(fit, *few, place, spreads, skyline.chance(few[0], False)[0])
        self.transmitter = fit.transmitter

        more = some_of(len(rss), MOST_FOR_SKYLINE)
        self._horizon = Horizon(
            points[more], fit.densities(points[more], rss[more]), fit.transmitter
        )
        clear = self._horizon.chance(points)[0]
        residuals = rss - _blend(clear, fit.gains(points))
        apart = np.mean(np.subtract(*fit.gains(few[0])))
        #: Line of sight is common, steadier than the rest, and well above it.
        self.is_plausible = clear.mean() > 0.05 and 1.5 * fit.noise[0] < fit.noise[1] < apart / 2
        shadowing = fit_shadowing(points, residuals)
        helps = shadowing.evidence > KRIGING_EVIDENCE
        self._kriging = Kriging(points, residuals, shadowing) if helps else None
        # The fit's noise is a Student-t's scale, whose variance is a third more.
        self._noise = 4 / 3 * fit.noise**2 * (1 - helps * shadowing.share)

    def predict(self, at: np.ndarray) -> Prediction:
        clear, gains = self._horizon.chance(at)[0], self.fit.gains(at)
        doubt = np.zeros(len(at))
        if self._kriging:
            shadow, doubt = self._kriging.predict(at)
            gains = gains + shadow
        return Prediction(np.array([clear, 1 - clear]), gains, doubt, _blend(clear, self._noise))

    def draw(self, at: np.ndarray, count: int, rng: np.random.Generator) -> Draws:
        clear = self._horizon.draw(at, count, rng)
        rss = _blend(clear, self.predict(at).gains.astype(np.float32))
        if self._kriging:
            rss += self._kriging.draw_errors(at, count, rng)
        return Draws(rss, _blend(clear, self._noise.astype(np.float32)))

    def held_out(self, points: np.ndarray, rss: np.ndarray, folds: np.ndarray) -> np.ndarray:
        others = folds != np.arange(FOLDS)[:, None]
        skylines = Horizon(points, self.fit.densities(points, rss), self.transmitter, others)
        trends = _blend(skylines.chance(points), self.fit.gains(points))
        own = trends[folds, np.arange(len(rss))]
        if self._kriging is None:
            return own
        return own + held_out(points, rss - trends, folds, self._kriging.shadowing)


def _blend(clear: np.ndarray, values: np.ndarray) -> np.ndarray:
    return clear * values[0] + (1 - clear) * values[1]


def _heights(
    points: np.ndarray, transmitter: np.ndarray, spread: float
) -> list[tuple[np.ndarray, np.ndarray, float]]:
    """Priors for the place: mean, standard deviation, and log odds.

    Without the transmitter's altitude, the survey's may be above the ground or above the sea.
    """
    if np.isfinite(transmitter[2]):
        options = [(transmitter[2], 0.5, 0.0)]
    else:
        options = [(USER_HEIGHT, 3.0, 0.0), (points[:, 2].min() - 60, 60.0, -3.0)]
    return [
        (np.append(transmitter[:2], height), np.array([spread, spread, deviation]), odds)
        for height, deviation, odds in options
    ]


def fit_predictor(
    points: np.ndarray, rss: np.ndarray, transmitter: np.ndarray, method: str = "auto"
) -> tuple[GaussianProcess | Segmented, dict[str, float]]:
    """The predictor, and for "auto" each method's RMS error on held-out blocks, in dB."""
    if method not in METHODS:
        raise ValueError(f"the method must be one of {METHODS}, not {method!r}")
    known = np.isfinite(transmitter[0])
    if method == "segmented" and known:
        return Segmented(points, rss, transmitter, PLACE_STD), {}
    smooth = GaussianProcess(points, rss, transmitter)
    if method == "gp":
        return smooth, {}
    start = (transmitter, PLACE_STD) if known else (smooth.transmitter, 2 * PLACE_STD)
    segmented = Segmented(points, rss, *start)
    if method == "segmented":
        return segmented, {}

    some = some_of(len(rss), EXACT_UP_TO)
    blocks, _ = group_by_cell(points[some, :2], np.ptp(points, axis=0).max() / BLOCKS + 1, 10**6)
    folds = np.random.default_rng(0).permutation(blocks.max() + 1)[blocks] % FOLDS
    squares = {
        each.name: (each.held_out(points[some], rss[some], folds) - rss[some]) ** 2
        for each in (smooth, segmented)
    }
    errors = {name: float(np.sqrt(values.mean())) for name, values in squares.items()}
    gains = np.bincount(blocks, squares["gp"] - squares["segmented"])
    standard_error = np.sqrt(len(gains)) * gains.std()
    # Blocks are few, so a near tie goes to the segmented model only if its lines look real.
    needed = -1.0 if segmented.is_plausible else 1.5
    return (segmented if gains.sum() > needed * standard_error else smooth), errors
