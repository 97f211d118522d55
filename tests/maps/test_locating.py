import numpy as np
import pytest

from drives import HOME, drive, holds, miss, offset, strengths, towards
from gnuradio.svrdoa.maps import NoFixError, Survey, locate


def fix_of(columns):
    return locate(Survey(**columns), check_swapped=False)[0]


def joined(*parts):
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def standing(east, north, rows, rng, error=0.0):
    lat, lon = offset(HOME, rng.normal(east, 3, rows), rng.normal(north, 3, rows))
    return {
        "lat": lat,
        "lon": lon,
        "bearing_deg": rng.normal(towards(lat, lon, HOME)[0] + error, 3),
    }


def test_drives_with_reflections_are_near_and_honest():
    fixes = [fix_of(drive(seed, shape)) for shape in ("line", "corner", "arc") for seed in range(8)]
    assert np.median([miss(fix) for fix in fixes]) <= 20
    assert np.mean([miss(fix) < fix.radius95_m for fix in fixes]) >= 0.9
    assert np.mean([holds(fix.region) for fix in fixes]) >= 0.9
    assert np.median([fix.radius95_m for fix in fixes]) < 100


@pytest.mark.parametrize("shape", ["line", "corner", "arc"])
def test_perfect_bearings_give_the_very_place(shape):
    fix = fix_of(drive(0, shape, reflected=0, noise=0))
    assert miss(fix) < 2 < fix.radius95_m < 20


def test_errors_that_drift_slowly_widen_the_region(rng):
    fixes = []
    for seed in range(8):
        columns = drive(seed, "corner", reflected=0, noise=0.5)
        drift = np.convolve(rng.normal(size=659), np.ones(60), "valid") * 3 / np.sqrt(60)
        fixes.append(fix_of(columns | {"bearing_deg": columns["bearing_deg"] + drift}))
    assert sum(miss(fix) < fix.radius95_m for fix in fixes) >= 7
    assert np.median([fix.radius95_m for fix in fixes]) < 300


@pytest.mark.parametrize("error", [-6, 30])
def test_a_constant_heading_error_is_found(error):
    fix = fix_of(drive(1, "corner", heading_error=error))
    assert fix.heading_error_deg == pytest.approx(error, abs=1)
    assert miss(fix) < fix.radius95_m < 50


@pytest.mark.parametrize("target", [(70, 25), (-16.8, 179.999), (70, -179.995)])
def test_the_place_on_earth_makes_no_difference(target):
    there, here = fix_of(drive(3, "corner", target)), fix_of(drive(3, "corner"))
    assert miss(there, target) == pytest.approx(miss(here), abs=4)
    assert abs(there.lon) <= 180


def test_a_long_stop_before_a_reflection_changes_nothing(rng):
    moving = drive(2, "corner")
    before, after = fix_of(moving), fix_of(joined(moving, standing(0, 1400, 20000, rng, error=4)))
    assert after.radius95_m > 0.85 * before.radius95_m
    assert miss(after, (before.lat, before.lon)) < before.radius95_m / 3


@pytest.mark.parametrize("stations", [2, 3])
def test_stations_do_not_grow_surer_with_time(stations, rng):
    places = [(-1000, 1000), (1200, 900), (100, -1500)][:stations]
    short, long = (
        fix_of(joined(*(standing(*at, rows, rng) for at in places))) for rows in (20, 5000)
    )
    assert long.radius95_m > 0.75 * short.radius95_m
    assert miss(long) < 50 < long.radius95_m < 700


def test_a_station_that_disagrees_widens_the_region_or_leaves_no_fix(rng):
    parts = [
        standing(*at, 50, rng, error)
        for *at, error in [(-1e3, 1e3, 0), (1200, 900, 25), (100, -1500, 0)]
    ]
    try:
        fix = fix_of(joined(*parts))
    except NoFixError:
        return
    assert miss(fix) < fix.radius95_m


def test_bearings_without_a_range_give_a_wide_region_along_them():
    fix = fix_of(drive(0, "head-on"))
    assert miss(fix) < fix.radius95_m
    assert holds(fix.region)
    assert "Move across them" in fix.caution


def test_strengths_give_the_range_that_bearings_lack(rng):
    columns = drive(0, "head-on", reflected=0)
    columns["lat"], columns["lon"] = offset(HOME, np.linspace(60, 2000, 600), 0)
    bearing, distance = towards(columns["lat"], columns["lon"], HOME)
    columns["bearing_deg"] = rng.normal(bearing, 3)
    assert fix_of(columns).radius95_m > 1000
    fix = fix_of(columns | {"rss_db": rng.normal(-30 * np.log10(distance), 2)})
    assert miss(fix) < fix.radius95_m < 200


@pytest.mark.parametrize("sources", [1, 2, 3])
def test_strengths_alone_count_and_place_their_transmitters(sources):
    columns, places = strengths(1, sources)
    fixes = locate(Survey(**columns))
    assert len(fixes) == sources
    assert max(min(miss(fix, place) for fix in fixes) for place in places) < 35


def swapped(columns):
    return columns | {"lat": columns["lon"], "lon": columns["lat"]}


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        (drive(0, noise=1000), "agree on no place"),
        (standing(0, 1500, 500, np.random.default_rng(0)), "the same place"),
        (drive(0, rows=1, reflected=0), "too few rows"),
        (strengths(0, 1, rows=8)[0], "too few rows"),
        (strengths(0, 1)[0] | {"rss_db": np.random.default_rng(0).normal(-90, 3, 400)}, "no peak"),
        (drive(0) | {"bearing_deg": np.nan, "rss_db": np.hanning(600) * 30}, "one straight line"),
        (swapped(drive(0, "corner")), "swapped"),
        (swapped(drive(3, "line")), "swapped"),
        (swapped(drive(0, target=(40, -111))), "swapped"),
        (joined(drive(0), {"lat": [0], "lon": [0], "bearing_deg": [1]}), "without a fix"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_what_gives_no_fix_is_named(columns, cause):
    with pytest.raises(ValueError, match=cause):
        locate(Survey(**columns))
