"""Radio maps and locating: their speed, and with `./dev bench --only map_errors` their errors."""

import os
import runpy
import tempfile
import warnings
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import counting
import numpy as np
from by_command import usage_of
from sklearn.gaussian_process import GaussianProcessRegressor, kernels
from timing import Result, race

from gnuradio.svrdoa import maps
from gnuradio.svrdoa.maps.city import City
from gnuradio.svrdoa.maps.frame import LocalFrame
from gnuradio.svrdoa.maps.predictors import fit_predictor
from gnuradio.svrdoa.maps.two_lines import log_distance
from gnuradio.svrdoa.maps.unimodal import project

FRAME = LocalFrame(48.1, 11.6)


def by_scikit_learn(points: np.ndarray, rss: np.ndarray, place: np.ndarray, at: np.ndarray) -> Any:
    """Log-distance, and a Gaussian process with an exponential kernel on what is left."""
    line = np.poly1d(np.polyfit(log_distance(points, place), rss, 1))
    kernel = kernels.ConstantKernel(20) * kernels.Matern(100, nu=0.5) + kernels.WhiteKernel(10)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        fitted = GaussianProcessRegressor(kernel).fit(
            points, rss - line(log_distance(points, place))
        )
    return line(log_distance(at, place)) + fitted.predict(at, return_std=True)[0]


def project_by_cvxpy(values: np.ndarray) -> float:
    """The set is not convex, so it takes a quadratic programme per position of the peak."""
    import cvxpy

    y, signs = cvxpy.Variable(len(values)), cvxpy.Parameter(len(values) - 1)
    shape = [y >= 0, cvxpy.multiply(signs, cvxpy.diff(y)) >= 0]
    problem, errors = cvxpy.Problem(cvxpy.Minimize(cvxpy.sum_squares(y - values)), shape), []
    for peak in range(len(values)):
        signs.value = np.where(np.arange(len(values) - 1) < peak, 1, -1)
        errors.append(problem.solve())
    return min(errors)


def write_survey(path: Path, rows: int) -> None:
    city, rng = City(0), np.random.default_rng(0)
    points = city.flight(rows)
    east, north, _ = (city.user - points).T
    bearing = rng.normal(np.degrees(np.arctan2(east, north)), 3) % 360
    columns = [*FRAME.to_degrees(points), points[:, 2], city.gain(city.user, points, True), bearing]
    header = "lat,lon,alt_m,rss_db,bearing_deg"
    np.savetxt(path, np.transpose(columns), "%.7f", ",", header=header, comments="")


def mapping() -> Iterator[Result]:
    for size in (20, 200):
        values = np.random.default_rng(0).normal(1, 1, size)
        ours, theirs = race(partial(project, values), partial(project_by_cvxpy, values), rounds=3)
        yield Result("unimodal projection", f"M={size}", "call", ours, "cvxpy", theirs)

    city = City(0)
    points, at = city.flight(400), city.grid().reshape(-1, 3)
    rss = city.gain(city.user, points, noisy=True)
    ours, theirs = race(
        lambda: fit_predictor(points, rss, city.user * [1, 1, np.nan])[0].predict(at),
        lambda: by_scikit_learn(points, rss, city.user, at),
    )
    yield Result("radio map", "400 samples", "map", ours, "scikit-learn", theirs)

    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, f"{rows}.csv") for rows in (100_000, 10_000)]
        for path in paths:
            write_survey(path, int(path.stem))
        for name in ("map", "locate"):
            usages = [usage_of(name, path)[0] for path in paths]
            large, small = (usage.ru_utime + usage.ru_stime for usage in usages)
            case = f"100,000 rows, {usages[0].ru_maxrss // 1000} MB"
            yield Result(f"svrdoa {name}", case, "run", large, "10,000 rows", small)


def city_errors(samples: int, seeds: range = range(40)) -> dict[str, float]:
    """Means over the cities, with the user's place 50 m off."""
    from gnuradio.svrdoa.paper.radio_map import maps_of

    rows = []
    for seed in seeds:
        found = maps_of(City(seed), samples, 50)[0]
        truth = found.pop("true")
        row = {name: np.sqrt(np.mean((each - truth) ** 2)) for name, each in found.items()}

        city = City(seed)
        points, at = city.flight(samples), city.grid().reshape(-1, 3)
        ends, measured = (city.user, city.base_station()), []
        for end in ends:
            rss = city.gain(end, points, noisy=True)
            survey = maps.Survey(*FRAME.to_degrees(points), rss_db=rss, alt_m=points[:, 2])
            reported = [*map(float, FRAME.to_degrees(city.misplaced(end, 50))), end[2]]
            measured.append(maps.RadioMap(survey, reported))
        baseline = by_scikit_learn(points, measured[0].survey.rss_db, city.user, at)
        row["scikit-learn"] = np.sqrt(np.mean((baseline - truth.ravel()) ** 2))
        clear = measured[0].predict(*FRAME.to_degrees(at)).line_of_sight > 0.5
        row["line of sight right"] = np.mean(clear == city.line_of_sight(city.user, at))
        row["place, m"] = np.linalg.norm(FRAME.to_metres(*measured[0].transmitter) - city.user[:2])
        relay = maps.place_relay(*measured)
        tried = np.vstack([at, [*FRAME.to_metres(relay.lat, relay.lon), relay.alt_m]])
        weaker = np.min([city.gain(end, tried) for end in ends], axis=0)
        row["relay below the best, dB"] = weaker.max() - weaker[-1]
        rows.append(row)
    return {name: float(np.mean([row[name] for row in rows])) for name in rows[0]}


def powder_errors(folder: Path, draws: int = 10) -> dict[str, float]:
    """400 samples a node. Maps are scored on three tenths of the 200 m blocks, held out."""
    samples, nodes = (
        np.genfromtxt(folder / f"powder_{name}.csv", delimiter=",", names=True)
        for name in ("samples", "transmitters")
    )
    rng, rows = np.random.default_rng(0), []
    for node in np.repeat(nodes, draws):
        own = samples[samples["tx_id"] == node["tx_id"]]
        survey = maps.Survey(own["lat"], own["lon"], own["rss_db"])
        blocks = np.unique(survey.points // 200, axis=0, return_inverse=True)[1].ravel()
        unseen = (rng.random(blocks.max() + 1) < 0.3)[blocks]
        seen = rng.choice(np.flatnonzero(~unseen), 400, replace=False)
        found = maps.RadioMap(survey[seen], (node["lat"], node["lon"])).predict(
            survey.lat[unseen], survey.lon[unseen]
        )
        place, truth = survey.points_at(node["lat"], node["lon"]), survey.rss_db[unseen]
        theirs = by_scikit_learn(
            survey.points[seen], survey.rss_db[seen], place, survey.points[unseen]
        )
        fix = maps.locate(survey[np.sort(rng.choice(len(survey), 400, replace=False))])[0]
        miss = np.linalg.norm(survey.points_at(fix.lat, fix.lon) - place)
        errors = [np.sqrt(np.mean((each - truth) ** 2)) for each in (found.rss_db, theirs)]
        covered = np.mean(np.abs(found.rss_db - truth) < 1.96 * found.std_db)
        rows.append([*errors, covered, miss < fix.radius95_m, miss])
    names = ("svrdoa map", "scikit-learn", "within the map's 95%", "within radius95_m")
    median, ninetieth = np.percentile(np.array(rows)[:, -1], [50, 90])
    means = dict(zip(names, np.mean(rows, axis=0), strict=False))
    return means | {"median miss, m": median, "90th percentile, m": ninetieth}


def drive_errors(heading_error: float, seeds: range = range(20)) -> dict[str, float]:
    """The tests' drives: along a line, round a corner and on an arc."""
    drives = runpy.run_path(str(Path(__file__).parents[1] / "tests/drives.py"))
    logs = (
        drives["drive"](seed, shape, heading_error=heading_error)
        for seed in seeds
        for shape in ("line", "corner", "arc")
    )
    fixes = [maps.locate(maps.Survey(**log))[0] for log in logs]
    misses, radii = np.transpose([(drives["miss"](fix), fix.radius95_m) for fix in fixes])
    return {
        "median miss, m": np.median(misses),
        "median radius, m": np.median(radii),
        "within it": np.mean(misses < radii),
    }


def line_errors(shape: str, mounted: float, seeds: range = range(20)) -> dict[str, float]:
    """Those drives with a line, `mounted` degrees from the road, and a heading 2 degrees off."""
    drives, rows = runpy.run_path(str(Path(__file__).parents[1] / "tests/drives.py")), []
    for seed in seeds:
        log, rng = drives["drive"](seed, shape, rows=200, noise=0), np.random.default_rng(seed)
        log = drives["through_a_line"](log, drives["course"](log) + mounted, rng, 3, 1)
        log |= {name: log[name] + 2 for name in log if "bearing" in name}
        (fix,) = maps.locate(maps.Survey(**log), check_swapped=False)
        nearest = min(fix.candidates or [fix], key=drives["miss"])
        miss = drives["miss"](nearest)
        held = drives["miss"](fix) < fix.radius95_m, miss < nearest.radius95_m
        rows.append([bool(fix.candidates), *held, miss])
    names = ("several places", "within radius95_m", "within the nearest's own")
    means = dict(zip(names, np.mean(rows, axis=0), strict=False))
    return means | {"median miss of the nearest, m": np.median(rows, axis=0)[-1]}


def map_errors() -> Iterator[Result]:
    """Prints its own lines, since these are no times. POWDER needs SVRDOA_DATA."""
    cases = {f"city, {samples} samples": partial(city_errors, samples) for samples in (100, 400)}
    cases |= {
        f"drives, heading {error} deg off": partial(drive_errors, error) for error in (0, 2, 7)
    }
    cases |= {
        f"a line at {mounted} deg to the road, {shape}": partial(line_errors, shape, mounted)
        for shape in ("line", "corner")
        for mounted in (0, 90)
    }
    cases |= counting.cases()  # type: ignore[arg-type]
    if folder := os.environ.get("SVRDOA_DATA"):
        cases["POWDER"] = partial(powder_errors, Path(folder))  # type: ignore[arg-type]
    for name, measure in cases.items():
        print(f"{name}: " + "; ".join(f"{key} {value:.3g}" for key, value in measure().items()))
    return iter(())
