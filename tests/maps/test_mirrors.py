"""Locating from lines, whose first answer is always the wrong one here."""

import numpy as np
import pytest

from drives import HOME, course, drive, holds, miss, offset, through_a_line, towards
from gnuradio.svrdoa.maps import Survey, locate
from gnuradio.svrdoa.maps.live import RecentBearings, fix_messages


def fix_of(columns):
    (fix,) = locate(Survey(**columns), check_swapped=False)
    return fix


def driven(seed, shape, mounted=0.0, heading_noise=1.0, **options):
    """mounted: degrees from the road to the line."""
    columns = drive(seed, shape, rows=80, noise=0, **options)
    rng = np.random.default_rng(seed)
    return through_a_line(columns, course(columns) + mounted, rng, heading_noise=heading_noise)


def stations(places, axes, rng):
    lat, lon = offset(HOME, *np.transpose(places))
    columns = {"lat": lat, "lon": lon, "bearing_deg": towards(lat, lon, HOME)[0]}
    return through_a_line(columns | {"station": np.arange(len(lat))}, np.array(axes), rng, 1.0)


@pytest.mark.parametrize(("shape", "mounted"), [("corner", 0), ("corner", 90)])
def test_a_drive_that_turns_rules_out_the_mirror(shape, mounted):
    fix = fix_of(driven(1, shape, mounted))
    assert not fix.candidates
    assert miss(fix) < fix.radius95_m < 200
    assert fix.reflected < 0.35


def test_a_heading_error_turns_both_answers_and_is_found():
    columns = driven(2, "corner", reflected=0)
    fix = fix_of(columns | {name: columns[name] + 12 for name in columns if "bearing" in name})
    assert fix.heading_error_deg == pytest.approx(12, abs=2)
    assert miss(fix) < fix.radius95_m < 100


@pytest.mark.parametrize(("seed", "heading_noise"), [(0, 0), (1, 2)])
def test_a_straight_drive_leaves_a_place_on_each_side_of_the_road(seed, heading_noise):
    fix = fix_of(driven(seed, "line", heading_noise=heading_noise, reflected=0))
    true, image = sorted(fix.candidates, key=miss)
    assert miss(true) < true.radius95_m < 250
    assert miss(image) == pytest.approx(3000, abs=250)
    assert true.chance + image.chance == pytest.approx(1)
    assert true.chance == pytest.approx(0.5, abs=0.35 if heading_noise else 0.1)
    assert fix.radius95_m > 3000
    assert holds(fix.region)


def test_stations_that_face_different_ways_agree_on_one_place(rng):
    fix = fix_of(stations([(-900, 800), (1200, 500), (0, -1000)], [70, 20, 130], rng))
    assert not fix.candidates
    assert miss(fix) < 60 < fix.radius95_m < 300


def test_stations_along_one_axis_leave_two_places(rng):
    fix = fix_of(stations([(-900, 800), (100, 800), (1200, 800)], [90, 90, 90], rng))
    assert sorted(map(miss, fix.candidates)) == pytest.approx([0, 1600], abs=80)


def test_a_ring_settles_what_a_line_leaves_open(rng):
    columns = stations([(-900, 800), (1200, 800)], [90, 90], rng)
    columns["bearing_deg"][0] = columns["mirror_bearing_deg"][0]
    columns["mirror_bearing_deg"][0] = np.nan
    fix = fix_of(columns)
    assert miss(fix) < fix.radius95_m < 400


def test_a_station_that_turns_where_it_stands_loses_its_mirror(rng):
    places = np.repeat([(-900, 800), (1200, 800)], 20, axis=0)
    columns = stations(places, np.repeat([90, 30, 90, 90], 10), rng)
    fix = fix_of(columns | {"station": np.repeat([0, 1], 20)})
    assert miss(fix) < fix.radius95_m < 400


def test_a_live_fix_spans_both_places_until_another_station_decides(rng):
    columns = stations([(-900, 800), (1200, 800), (900, -700)], [90, 90, 20], rng)
    recent, fixes = RecentBearings(3.0), []
    for row in zip(*columns.values(), strict=True):
        recent.add(dict(zip(columns, row, strict=True)), 1.0)
        fixes += fix_messages(*recent.take_changed().popitem())
    _, two, three = fixes
    away = towards([two["lat"], two["mirror_lat"]], [two["lon"], two["mirror_lon"]], HOME)[1]
    assert sorted(away) == pytest.approx([0, 1600], abs=80)
    assert two["status"] == "narrowed to 2 places"
    assert min(two["radius95_m"], two["mirror_radius95_m"]) > 1600
    assert towards(three["lat"], three["lon"], HOME)[1] < three["radius95_m"] < 300
    assert np.isnan(three["mirror_lat"])
