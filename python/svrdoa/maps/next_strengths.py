"""Where to measure strengths next, to improve a radio map or a relay's position.

Both draw maps from the posterior, and simulate a measurement at each candidate in each of them.
With z the measurement scaled to unit variance, it moves the estimate at a place t by b_t z,
where b_t = cov(truth at t, z): the ensemble Kalman update. The map's squared error then falls
by the mean of b_t^2 (Cohn's criterion), and the relay gains the rise in E max_t of the
estimate (Frazier's knowledge gradient). Places are chosen one by one, each given those before.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from .grouping import grid_over
from .predictors import Draws, Prediction
from .radio_map import RadioMap
from .reach import Advice, Reach, spread_over_disc
from .relay import SIDE, expected_weaker, shared_area

MOST_PLACES = 100
DRAWS = 600
CELLS = 36  # along the map's longer side
CANDIDATES = 500
#: Standard errors. A weaker correlation among the draws is taken for chance.
SIGNIFICANT = 3.0
#: The relay is sought among the places that lead now, and those that may overtake them.
LEADERS, CONTENDERS = 20, 130
OUTCOMES = 64  # of each link, to pick the contenders
LEAST_GAIN_DB = 0.001


class _Ensemble:
    """truth: (draws, places) of what is wanted. measured: (draws, candidates), with noise."""

    def __init__(self, truth: np.ndarray, measured: np.ndarray) -> None:
        #: What each draw's measurements so far would make of the truth, and what they leave.
        self.estimate = np.tile(truth.mean(axis=0), (len(truth), 1))
        self.error = truth - self.estimate
        self._unforeseen = measured - measured.mean(axis=0)

    def updates(self) -> tuple[np.ndarray, np.ndarray]:
        """z, (draws, candidates), and b, (candidates, places)."""
        scaled = self._unforeseen / (self._unforeseen.std(axis=0) + 1e-3)
        slopes = scaled.T @ self.error / len(scaled)
        chance = SIGNIFICANT * self.error.std(axis=0) / len(scaled) ** 0.5
        return scaled, slopes * (np.abs(slopes) > chance)

    def measure(self, scaled: np.ndarray, slopes: np.ndarray) -> None:
        """Take in one candidate's z and b."""
        step = np.outer(scaled, slopes)
        self.estimate += step
        self.error -= step
        self._unforeseen -= np.outer(scaled, scaled @ self._unforeseen / len(scaled))


def _measured(draws: Draws, first: int, rng: np.random.Generator) -> np.ndarray:
    """A measurement in each map, at the places from `first` on."""
    rss, noise = draws.rss_db[:, first:], draws.noise[:, first:]
    return rss + np.sqrt(noise) * rng.standard_normal(rss.shape, np.float32)


def _check_count(count: int) -> None:
    if not 1 <= count <= MOST_PLACES:
        raise ValueError(f"advice can list 1 to {MOST_PLACES} places, not {count}")


def _candidates(reach: Reach, area: np.ndarray, count: int) -> np.ndarray:
    """About `count` places within reach, in the box round `area` or else as near it as can be."""
    box = np.clip([area.min(axis=0), area.max(axis=0)], -reach.metres, reach.metres)
    # Unlike a grid's, no two of these lie on one ray or one street.
    cover = box.mean(axis=0) + np.hypot(*np.ptp(box, axis=0)) / 2 * spread_over_disc(count)
    return reach.nearest_to(np.clip(cover, *box))


def advise_map(
    radio_map: RadioMap, reach_m: float, count: int = 1, start: Sequence[float] | None = None
) -> list[Advice]:
    """The `count` places that most lower the map's mean squared error, the best first.

    All are within `reach_m` of `start`, a latitude and longitude that is by default the survey's
    last. The map is that of `radio_map.grid()`, at the survey's altitude.
    """
    _check_count(count)
    reach, rng = Reach.after(radio_map.survey, reach_m, start), np.random.default_rng(0)
    cells = reach.frame.to_metres(*radio_map.grid(CELLS)).reshape(-1, 2)
    candidates = _candidates(reach, cells, CANDIDATES)
    lat, lon = reach.frame.to_degrees(np.vstack([cells, candidates]))
    draws = radio_map.draw(lat, lon, np.nan, DRAWS, rng)
    ensemble = _Ensemble(draws.rss_db[:, : len(cells)], _measured(draws, len(cells), rng))

    before, advice = np.sqrt(np.mean(ensemble.error**2)), []
    for _ in range(count):
        scaled, slopes = ensemble.updates()
        best = np.argmax(np.einsum("ct,ct->c", slopes, slopes))
        ensemble.measure(scaled[:, best], slopes[best])
        gain = before - np.sqrt(np.mean(ensemble.error**2))
        advice.append(reach.advice(candidates[best], expected_gain_db=float(gain)))
    return advice


def advise_relay(
    first: RadioMap,
    second: RadioMap,
    reach_m: float,
    count: int = 1,
    start: Sequence[float] | None = None,
    alt_m: float | None = None,
) -> list[Advice]:
    """The `count` places at which measuring both links most improves the relay, the best first.

    reach_m, start: as for `advise_map`, after the first survey. alt_m: as for `place_relay`.
    """
    _check_count(count)
    reach, rng = Reach.after(first.survey, reach_m, start), np.random.default_rng(0)
    altitude = first.survey.altitude if alt_m is None else alt_m
    corners, sampled = shared_area(first, second)
    places = np.vstack([grid_over(corners, SIDE).reshape(-1, 2), sampled])
    lat, lon = first.survey.frame.to_degrees(places)
    places = reach.frame.to_metres(lat, lon)

    links = [end.predict(lat, lon, altitude) for end in (first, second)]
    contenders = places[_contenders(links[0], links[1], rng)]
    candidates = np.vstack([reach.nearest_to(contenders), _candidates(reach, places, CONTENDERS)])
    lat, lon = reach.frame.to_degrees(np.vstack([contenders, candidates]))
    draws = [end.draw(lat, lon, altitude, DRAWS, rng) for end in (first, second)]
    ensemble = _Ensemble(
        np.minimum(*(each.rss_db[:, : len(contenders)] for each in draws)),
        np.minimum(*(_measured(each, len(contenders), rng) for each in draws)),
    )

    before, advice = ensemble.estimate[0].max(), []
    taken = np.zeros(len(contenders), bool)  # the first candidates are the contenders' own
    for _ in range(count):
        scaled, slopes = ensemble.updates()
        now = ensemble.estimate
        worth = [
            (now + np.outer(z, b)).max(1).mean() for z, b in zip(scaled.T, slopes, strict=True)
        ]
        best = np.argmax(worth)
        if worth[best] < now.max(axis=1).mean() + LEAST_GAIN_DB:
            # Nothing within reach can change the choice, so go towards what can.
            hope = np.maximum(now + ensemble.error - now.max(axis=1, keepdims=True), 0).mean(axis=0)
            best = np.argmax(np.where(taken, -1, hope))
        taken[best : best + 1] = True
        ensemble.measure(scaled[:, best], slopes[best])
        gain = max(float(worth[best] - before), 0.0)
        advice.append(reach.advice(candidates[best], expected_gain_db=gain))
    return advice


def _contenders(first: Prediction, second: Prediction, rng: np.random.Generator) -> np.ndarray:
    """Indices of the best places so far, and of those with the greatest expected improvement."""
    expected, outcomes = expected_weaker(first, second), []
    for link in (first, second):
        gains = np.where(rng.random((OUTCOMES, 1)) < link.chances[0], link.gains[0], link.gains[-1])
        outcomes.append(gains + np.sqrt(link.doubt) * rng.standard_normal((OUTCOMES, 1)))
    hope = np.maximum(np.minimum(*outcomes) - expected.max(), 0).mean(axis=0)
    return np.union1d(np.argsort(-expected)[:LEADERS], np.argsort(-hope)[:CONTENDERS])
