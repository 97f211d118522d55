"""`svrdoa advise`: its speed, and with `./dev bench --only advice_gains` what it gains."""

import os
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from timing import Result, race

from gnuradio.svrdoa import maps

# The scenes and the brute-force reference are those of the tests.
sys.path.append(str(Path(__file__).parents[1] / "tests"))
import drives
import hunts
from flights import Flight

WAYS = {"advised": Flight.advised, "random": Flight.at_random, "in the gaps": Flight.in_the_gaps}
ANYWHERE = 1500.0  # metres, which reach the whole city


def advice() -> Iterator[Result]:
    """Each beside the fix or the maps that it rests on."""
    survey = maps.Survey(**drives.drive(0, "corner", rows=3600))
    ours, theirs = race(
        partial(maps.advise, survey, 500, maps.locate(survey)),
        partial(maps.locate, survey),
        rounds=3,
    )
    yield Result("advice for a fix", "3,600 bearings", "call", ours, "the fix", theirs)

    ends = Flight(0, 400, relay=True).maps
    for_map, for_relay, theirs = race(
        partial(maps.advise_map, ends[0], 500),
        partial(maps.advise_relay, ends[0], ends[1], 500),
        partial(maps.RadioMap, ends[0].survey),
        rounds=3,
    )
    yield Result("advice for a map", "400 samples", "call", for_map, "one map", theirs)
    yield Result("advice for a relay", "400 samples", "call", for_relay, "one map", theirs)


def hunt_shares(kind: str, seeds: range = range(10, 30)) -> dict[str, float]:
    """Shares of the best place's gain, for the advice and for heading straight for the fix."""
    scenes = [hunts.scene(kind, seed) for seed in seeds]
    shares = np.array(
        [
            hunts.shares_of_the_best(each, maps.advise(maps.Survey(**each.columns()), each.reach))
            for each in scenes
        ]
    )
    means = {
        f"{way}, {measure}": shares[:, i, k].mean()
        for i, way in enumerate(("advised", "straight"))
        for k, measure in enumerate(hunts.MEASURES)
    }
    return means | {"advised, worst entropy": shares[:, 0, 0].min()}


def city_errors(
    relay: bool, samples: int, reach: float, rounds: int, count: int, seeds: range = range(20)
) -> dict[str, float]:
    """Mean dB, after `samples` at random and then `rounds` of `count` that are chosen each way."""
    errors = {"before": [Flight(seed, samples, relay).error_db() for seed in seeds]}
    for name, way in WAYS.items():
        flights = (Flight(seed, samples, relay).go_on(way, reach, rounds, count) for seed in seeds)
        errors[name] = [flight.error_db() for flight in flights]
    gains = np.subtract(errors["random"], errors["advised"])
    means = {name: float(np.mean(each)) for name, each in errors.items()}
    return means | {"standard error of the gain": gains.std(ddof=1) / np.sqrt(len(gains))}


def powder_errors(folder: Path, samples: int = 60, count: int = 40) -> dict[str, float]:
    """Mean dB on half of each node's rows. Advice is moved to the nearest row of the other half."""
    table = np.genfromtxt(folder / "powder_samples.csv", delimiter=",", names=True)
    rng, rows = np.random.default_rng(0), []
    for node in np.unique(table["tx_id"]):
        own = rng.permutation(table[table["tx_id"] == node])
        pool, unseen = (maps.Survey(h["lat"], h["lon"], h["rss_db"]) for h in (own[::2], own[1::2]))
        taken = list(range(samples))
        for place in maps.advise_map(maps.RadioMap(pool[taken]), 10_000, count):
            distances = np.linalg.norm(pool.points - pool.points_at(place.lat, place.lon), axis=1)
            distances[taken] = np.inf
            taken.append(int(np.argmin(distances)))
        found = (
            maps.RadioMap(pool[chosen]).predict(unseen.lat, unseen.lon).rss_db
            for chosen in (slice(samples), taken, slice(samples + count))
        )
        squares = (np.array(list(found)) - unseen.rss_db) ** 2
        blocks = np.unique(unseen.points // 100, axis=0, return_inverse=True)[1].ravel()
        by_area = np.average(squares, 1, 1 / np.bincount(blocks)[blocks])
        rows.append(np.sqrt([*squares.mean(axis=1), *by_area]))
    names = [
        f"{way} by {unit}" for unit in ("row", "area") for way in ("before", "advised", "random")
    ]
    return dict(zip(names, np.mean(rows, axis=0), strict=True))


def cases() -> dict[str, partial[dict[str, float]]]:
    found = {kind: partial(hunt_shares, kind) for kind in hunts.KINDS}
    found["map, 60 + 4 x 10 anywhere"] = partial(city_errors, False, 60, ANYWHERE, 4, 10)
    found["map, 60 + 8 x 3 within 300 m"] = partial(city_errors, False, 60, 300, 8, 3)
    found["relay, 40 + 4 x 4 anywhere"] = partial(city_errors, True, 40, ANYWHERE, 4, 4, range(30))
    if folder := os.environ.get("SVRDOA_DATA"):
        found["POWDER, 60 + 40"] = partial(powder_errors, Path(folder))
    return found


def advice_gains() -> Iterator[Result]:
    """Prints its own lines, since these are no times. POWDER needs SVRDOA_DATA."""
    for name, measure in cases().items():
        figures = "; ".join(f"{key} {value:.2f}" for key, value in measure().items())
        print(f"{name}: {figures}", flush=True)
    return iter(())
