"""The errors of a hunt in ten simulated towns: `./dev bench --only towns`."""

import runpy
import time
import warnings
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from timing import Result

from gnuradio import svrdoa
from gnuradio.svrdoa import maps
from gnuradio.svrdoa.library.angles import azimuth_error

SECONDS, SEEDS = 720, range(1, 11)
MINUTES = (1, 3, 12)
LOBE = 10.0  # degrees, of one bearing's vote
CELL, REACH = 10.0, 1200.0  # metres, of the vote's grid

helpers = runpy.run_path(str(Path(__file__).parents[1] / "tests/towns.py"))


def grid_vote(survey: maps.Survey) -> tuple[float, float]:
    """Each bearing adds a normal lobe to every cell, and the highest cell wins."""
    survey = survey[np.isfinite(survey.bearing_deg)][::8]
    best = 0j
    for cell, reach in ((8 * CELL, 2 * REACH), (CELL / 4, 12 * CELL)):
        axis = np.arange(-reach, reach, cell)
        cells, votes = best + (axis + 1j * axis[:, None]).ravel(), 0
        for point, bearing in zip(survey.points @ [1j, 1, 0], survey.bearing_deg, strict=True):
            miss = azimuth_error(np.angle(cells - point, deg=True), bearing)
            votes += np.exp(-0.5 * (miss / LOBE) ** 2)
        best = cells[np.argmax(votes)]
    lat, lon = survey.frame.to_degrees(np.array([best.imag, best.real]))
    return float(lat), float(lon)


def learned_model(seed: int) -> svrdoa.Model:
    """From 100 s of figures of eight with the same roof, somewhere else."""
    eights = svrdoa.SimulatedDrive.in_eights(100, seed + 100, roof=seed)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", svrdoa.SweepWarning)
        drive = (*eights.covariances(), eights.gps_track(), eights.transmitter_place())
        return svrdoa.train_on_drive(eights.array, eights.frequency, *drive)


def town_errors(seed: int) -> Iterator[tuple[str, Any]]:
    drive = svrdoa.SimulatedDrive.in_town(SECONDS, seed)
    times, matrices = drive.covariances(helpers["INTERVAL"], helpers["SNAPSHOTS"])
    truth, bearings = drive.transmitter_place(), helpers["true_bearings"](drive, times)
    for kind, model in (("ideal", helpers["ideal_model"]()), ("learned", learned_model(seed))):
        poses = drive.gps_track().poses(model.mount)
        rows, alone, survey = helpers["pooled"](times, matrices, poses, model)
        for name, each in (("single windows", alone), ("driving bearings", rows)):
            errors = np.abs(azimuth_error(each["bearing_deg"], bearings))
            yield f"{kind}, {name}: median error, degrees", np.nanmedian(errors)
            yield f"{kind}, {name}: share over 15 degrees", np.mean(errors > 15)

        windows = replace(
            survey,
            bearing_deg=alone["bearing_deg"],
            bearing_std_deg=alone["azimuth_std_deg"],
            spectrum="",
        )
        crossed = maps.locate(windows, 1)[0]
        yield f"{kind}, single windows crossed: miss, m", crossed.distance_to(*truth)
        voted = dict(zip(("lat", "lon"), grid_vote(windows), strict=True))
        yield f"{kind}, grid vote: miss, m", replace(crossed, **voted).distance_to(*truth)  # type: ignore[arg-type]

        for minutes in MINUTES:
            for start in range(0, SECONDS, max(60 * minutes, 180)):
                part = survey[(times >= start) & (times < start + 60 * minutes)]
                began, fix = time.process_time(), maps.locate(part)[0]
                about = f"{kind}, spectra of {minutes} min"
                yield f"{about}: seconds", time.process_time() - began
                yield f"{about}: miss, m", fix.distance_to(*truth)
                yield f"{about}: radius, m", fix.radius95_m
                yield f"{about}: within it", fix.distance_to(*truth) < fix.radius95_m


def towns() -> Iterator[Result]:
    """Prints its own lines, since these are no times."""
    found = defaultdict(list)
    for seed in SEEDS:
        for name, value in town_errors(seed):
            found[name].append(value)
    for name, values in found.items():
        print(
            f"{name}: mean {np.mean(values):.3g}; median {np.median(values):.3g}; of {len(values)}"
        )
    return iter(())
