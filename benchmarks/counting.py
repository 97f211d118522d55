"""Locating from bearings in the tests' town: coverage, counting and motion."""

import runpy
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from gnuradio.svrdoa import maps

DRIVES = runpy.run_path(str(Path(__file__).parents[1] / "tests/drives.py"))
SEEDS = range(200, 240)  # the constants were chosen on others
STATIONS = [-900 + 800j, 1200 + 500j, -1000j]


def errors(
    log_of: Callable[[int], dict[str, Any]], places: list[complex], seeds: range = SEEDS
) -> dict[str, float]:
    """places: where the transmitters are at the end. Each is scored by the nearest fix."""
    surveys, found = [], []
    for seed in seeds:
        survey, started = maps.Survey(**log_of(seed)), time.process_time()
        fixes = maps.locate(survey)
        moving = any(fix.velocity_mps for fix in fixes)
        counts = len(fixes) < len(places), len(fixes) > len(places)
        surveys.append([*counts, moving, time.process_time() - started])
        for place in map(DRIVES["at"], places):
            found.append(min((fix.distance_to(*place), fix.radius95_m) for fix in fixes))
    misses, radii = np.transpose(found)
    names = ("too few", "too many", "called moving", "seconds")
    return dict(zip(names, np.mean(surveys, axis=0), strict=True)) | {
        "median miss, m": np.median(misses),
        "median radius, m": np.median(radii),
        "within it": np.mean(misses < radii),
    }


def cases() -> dict[str, Callable[[], dict[str, float]]]:
    def town(seconds: int, transmitter: Any = lambda times: 0j) -> Any:
        return partial(DRIVES["town"], seconds=seconds, transmitter=transmitter)

    def stations(transmitter: Any) -> Any:
        return partial(DRIVES["from_stations"], places=STATIONS, transmitter=transmitter)

    def two(times: np.ndarray) -> np.ndarray:
        return np.where(times % 20 < 12, 0, 600 + 500j)

    few = SEEDS[:20]
    return {
        **{f"town, {k} minutes": partial(errors, town(60 * k), [0j]) for k in (1, 3, 12)},
        "town, two in turns": partial(errors, town(720, two), [0j, 600 + 500j], few),
        "town, a walker": partial(errors, town(720, lambda t: 2.0 * (t - 720)), [0j], few),
        "stations, one": partial(errors, stations(lambda t: 0j), [0j], few),
        "stations, two in turns": partial(errors, stations(two), [0j, 600 + 500j], few),
        "stations, a car": partial(errors, stations(lambda t: 10j * (t - 60)), [0j], few),
    }
