"""Where a drone serves two ends best."""

from __future__ import annotations

import itertools
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from .grouping import grid_over, some_of
from .predictors import Prediction
from .radio_map import RadioMap

SIDE = 100
FINALISTS = 500
DRIFT = 5.0  # metres


def expected_weaker(first: Prediction, second: Prediction) -> np.ndarray:
    """The mean of min(first, second) in dB, over the cases of each link and the doubt in both.

    For Gaussians a gap g apart with joint deviation s: E = a - g Phi(g / s) - s phi(g / s).
    """
    deviation, total = np.sqrt(first.doubt + second.doubt) + 1e-6, np.zeros(len(first.doubt))
    cases = (zip(link.chances, link.gains, strict=True) for link in (first, second))
    for (chance, gain), (other_chance, other_gain) in itertools.product(*cases):
        gap = (gain - other_gain) / deviation
        shortfall = gap * ndtr(gap) + np.exp(-0.5 * gap**2) / np.sqrt(2 * np.pi)
        total += chance * other_chance * (gain - deviation * shortfall)
    return total


@dataclass(frozen=True)
class Relay:
    """rss_db: the weaker link's expected strength there. links_db: each link's.

    gain_db: how much that is above its value halfway between the two ends.
    grid: latitudes, longitudes and the weaker link's strength, (3, rows, columns).
    """

    lat: float
    lon: float
    alt_m: float
    rss_db: float
    links_db: tuple[float, float]
    gain_db: float
    grid: np.ndarray


def shared_area(first: RadioMap, second: RadioMap) -> tuple[np.ndarray, np.ndarray]:
    """The corners of the box within both surveys, (2, 2), and some of their samples in it, (n, 2).

    They are in metres, in the first's frame.
    """
    frame = first.survey.frame
    flights = [frame.to_metres(each.survey.lat, each.survey.lon) for each in (first, second)]
    low = np.max([flight.min(axis=0) for flight in flights], axis=0)
    high = np.min([flight.max(axis=0) for flight in flights], axis=0)
    if not np.all(low <= high):
        raise ValueError("the two surveys do not overlap, so no place is known to both")
    sampled = np.vstack([flight[some_of(len(flight), 2000)] for flight in flights])
    return np.array([low, high]), sampled[np.all((sampled >= low) & (sampled <= high), axis=1)]


def place_relay(first: RadioMap, second: RadioMap, alt_m: float | None = None) -> Relay:
    """The best place within both surveys, at their altitude unless another is given."""
    frame = first.survey.frame
    altitude = first.survey.altitude if alt_m is None else alt_m
    # A sample in line of sight is surer than any cell beside it.
    corners, sampled = shared_area(first, second)
    grid = grid_over(corners, SIDE)
    halfway = frame.to_metres(*np.transpose([first.transmitter, second.transmitter])).mean(axis=0)

    def links_at(places: np.ndarray) -> tuple[Prediction, Prediction]:
        lat, lon = frame.to_degrees(places)
        return first.predict(lat, lon, altitude), second.predict(lat, lon, altitude)

    candidates = np.vstack([grid.reshape(-1, 2), sampled])
    weaker = expected_weaker(*links_at(candidates))
    # A drone drifts, and the edge of a shadow is not where the map has it to the metre.
    finalists = candidates[np.argsort(-weaker)[:FINALISTS]]
    drifts = DRIFT * np.append(np.exp(2j * np.pi * np.arange(6) / 6), 0).view(float).reshape(-1, 2)
    around = expected_weaker(*links_at(finalists[:, None] + drifts)).reshape(len(finalists), -1)
    best = finalists[np.argmax(around.mean(axis=1))]

    links = links_at(np.array([best, halfway]))
    there, midway = expected_weaker(*links)
    lat, lon = frame.to_degrees(best)
    return Relay(
        float(lat),
        float(lon),
        altitude,
        float(there),
        (float(links[0].rss_db[0]), float(links[1].rss_db[0])),
        float(there - midway),
        np.array([*frame.to_degrees(grid), weaker[: grid.size // 2].reshape(grid.shape[:2])]),
    )
