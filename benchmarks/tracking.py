"""Scores the tracker on simulated scenes, and times it. Usage: tracking.py [RUNS [SEED [NAME]]]"""

import sys
import timeit
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.random import Generator

from gnuradio import svrdoa

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
import moving
import reference

TIME = moving.times(10)
#: The windows' times, the true azimuths, and the records.
Scene = tuple[np.ndarray, np.ndarray, np.ndarray]


def passing(
    rng: Generator, speed: float, snr_db: float, other_db: float | None = None, swing: float = 0
) -> Scene:
    """Two sources, each at this many degrees per second, that meet half way."""
    time = moving.times(max(10, 30 / speed))
    apart = speed * (time - time.mean())
    truth = rng.uniform(0, 360) + swing * np.sin(time) + np.array([apart, -apart])
    levels = [[snr_db], [snr_db if other_db is None else other_db]]
    return time, truth, moving.records(rng, time, truth, levels, phase_error=1)


def alone(rng: Generator, path: Any, snr_db: Any = 10, **scene: Any) -> Scene:
    truth = rng.uniform(0, 360) + path + 0 * TIME
    return TIME, truth, moving.records(rng, TIME, truth, snr_db, **{"phase_error": 1} | scene)


def echoing(
    rng: Generator, amplitude: float, hertz: float, apart: tuple[float, float] = (20, 340)
) -> Scene:
    truth = rng.uniform(0, 360) + 0 * TIME
    echo = amplitude * np.exp(2j * np.pi * hertz * TIME), truth + rng.uniform(*apart)
    return TIME, truth, moving.records(rng, TIME, truth, 15, echoes=[echo], phase_error=1)


def outliers(rng: Generator) -> Scene:
    truth = rng.uniform(0, 360) + 5 * TIME
    seen = np.where(rng.random(len(TIME)) < 0.1, rng.uniform(0, 360, len(TIME)), truth)
    return TIME, truth, moving.records(rng, TIME, seen, phase_error=1)


def taking_turns(rng: Generator, apart: float, seconds: float) -> Scene:
    truth = rng.uniform(0, 360) + np.array([[0], [apart]]) + 0 * TIME
    keyed = moving.turns(10, seconds * rng.uniform(0.9, 1.1), 256 * len(TIME))
    return TIME, truth, moving.records(rng, TIME, truth, keyed=keyed, phase_error=1)


def turning(rng: Generator) -> Scene:
    heading = rng.uniform(0, 360) + 30 * np.clip(TIME - 2, 0, 6)
    truth = heading - rng.uniform(0, 360)
    return TIME, truth, moving.records(rng, TIME, truth, PAUSE, heading=heading, phase_error=1)


PAUSE = np.where(np.abs(TIME - 5) < 2, moving.SILENT, 10)
SCENES: dict[str, Callable[[Generator], Scene]] = {
    "steady, 0 dB, ideal array": lambda rng: alone(rng, 0, 0, phase_error=0),
    "steady": lambda rng: alone(rng, 0),
    "steady, 3 degrees of phase error": lambda rng: alone(rng, 0, phase_error=3),
    "steady, -10 dB": lambda rng: alone(rng, 0, -10),
    "20 deg/s, 0 dB": lambda rng: alone(rng, 20 * TIME, 0),
    "swinging by 30 degrees every 4 s": lambda rng: alone(rng, 30 * np.sin(TIME * np.pi / 2)),
    "5 deg/s, with a pause of 4 s": lambda rng: alone(rng, 5 * TIME, PAUSE),
    "a turn of 180 degrees, with a pause of 4 s": turning,
    "a tenth of the windows are outliers": outliers,
    "an echo of 0.5 that beats at 0.5 Hz": lambda rng: echoing(rng, 0.5, 0.5),
    "an echo of 0.7 that beats at 7 Hz": lambda rng: echoing(rng, 0.7, 7),
    "an echo of 0.6 within 35 degrees, at 2 Hz": lambda rng: echoing(rng, 0.6, 2, (15, 35)),
    "two take turns of 1 s, 10 degrees apart": lambda rng: taking_turns(rng, 10, 1),
    "two take turns of 50 ms, 40 degrees apart": lambda rng: taking_turns(rng, 40, 0.05),
    "two pass at 10 deg/s each": lambda rng: passing(rng, 10, 10),
    "two pass at 2 deg/s each": lambda rng: passing(rng, 2, 10),
    "two pass, at 25 dB": lambda rng: passing(rng, 5, 25),
    "two pass, at 20 and 10 dB": lambda rng: passing(rng, 5, 20, 10),
    "two pass, at 3 dB": lambda rng: passing(rng, 10, 3),
    "two pass, and swing together": lambda rng: passing(rng, 10, 10, swing=10),
}


def score(name: str, runs: int, seed: int) -> None:
    right, errors, deviations, raw = 0, [], [], []
    for run in range(runs):
        time, truth, records = SCENES[name](np.random.default_rng([seed, run]))
        rows, truth = moving.tracks(records), np.atleast_2d(truth)
        error = moving.errors(rows, time, truth)
        right += len(set(rows["track"])) == len(truth) and np.nanmax(np.abs(error)) < 15
        errors.append(error)
        deviations.append(rows["azimuth_std_deg"])
        found = records[records["found"]["valid"]]
        truths = [np.interp(found["time"] + 0.01, time, own) for own in truth]
        raw.append(np.abs(reference.wrap(found["found"]["azimuth"] - truths)).min(axis=0))
    error, deviation, raw = (np.concatenate(each) for each in (errors, deviations, raw))
    print(
        f"| {name} | {right} | {reference.rms(raw):.2f} | {np.nanmean(error**2) ** 0.5:.2f} "
        f"| {np.nanmedian(deviation):.2f} | {np.mean(np.abs(error) < 1.96 * deviation):.0%} |"
    )


def nanoseconds(sources: int) -> float:
    """For each window of 30 snapshots at 2.4 MS/s, with the records in the cache."""
    time = moving.times(0.025, 12.5e-6)
    truth = np.array([[60], [200]])[:sources] + 0 * time
    records = moving.records(np.random.default_rng(0), time, truth, 15, snapshots=30)
    records = records[records["found"]["valid"]]
    records["sources"], tracker = sources, svrdoa.Tracker()
    best = min(timeit.repeat(lambda: tracker.add(records), number=1, repeat=500))
    return 1e9 * best / len(time)


if __name__ == "__main__":
    runs, seed, part = [*sys.argv[1:], *["20", "0", ""][len(sys.argv) - 1 :]]
    print(f"| Scene | Right, of {runs} | Window's RMSE | Track's RMSE | Error bar | Covered |")
    for scene in SCENES:
        if part in scene:
            score(scene, int(runs), int(seed))
    print(f"{nanoseconds(1):.0f} ns a window for one source, {nanoseconds(2):.0f} for two")
