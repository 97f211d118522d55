import functools
from dataclasses import replace

import numpy as np
import pytest

from drives import HOME, offset, towards
from gnuradio import svrdoa
from gnuradio.svrdoa import maps
from gnuradio.svrdoa.library.driving.spectra import POINTS, RoadSpectrum
from gnuradio.svrdoa.library.simulation.drive import Transmitter
from gnuradio.svrdoa.maps.live import RecentBearings, fix_messages
from gnuradio.svrdoa.maps.spectral_fix import fix_from_spectra, heat_map
from towns import exact_drive, hunt


@functools.cache
def town(seed):
    """Three minutes with a faulty roof, a late GPS and the ideal model."""
    drive = svrdoa.SimulatedDrive.in_town(180, seed)
    return hunt(drive)[2], drive.transmitter_place()


def drawn(road, *sources, heading=90.0):
    """Spectra along the road (n, 2), with a lobe for each (point, dB) that is 1 degree off."""
    rng, directions = np.random.default_rng(0), np.arange(POINTS) * 360 / POINTS
    power, bearings = np.full((len(road), POINTS), 0.01), []
    for point, decibels in sources:
        bearings.append(np.degrees(np.arctan2(*(point - road).T)) + rng.normal(size=len(road)))
        away = (directions - bearings[-1][:, None] + 180) % 360 - 180
        power += 10 ** (np.reshape(decibels, (-1, 1)) / 10) / (1 + (away / 8) ** 2)
    texts = [RoadSpectrum(0, 0, heading, 1.5, 10 * np.log10(each)).text() for each in power]
    return maps.Survey(*offset(HOME, *road.T), bearing_deg=bearings[0] % 360, spectrum=texts)


def street(metres):
    return np.c_[np.arange(0, metres, 10.0), np.zeros(metres // 10)]


def miss(fix, east, north):
    return fix.distance_to(*np.ravel(offset(HOME, east, north)))


@pytest.mark.parametrize("seed", [1, 2])
def test_the_radius_holds_the_transmitter_early_and_shrinks(seed):
    survey, truth = town(seed)
    early, late = (fix_from_spectra(survey[survey.time_s < end]) for end in (60, 180))
    assert early.distance_to(*truth) < early.radius95_m
    assert late.distance_to(*truth) < late.radius95_m < early.radius95_m


def test_two_transmitters_that_take_turns_each_get_a_fix_from_spectra():
    speakers = [Transmitter((-300, -200), 9, 20), Transmitter((250, -500), 9, 20, start_s=10)]
    drive = exact_drive(240, seed=1, transmitters=speakers)
    fixes = maps.locate(hunt(drive)[2])
    assert [bool(fix.spectra) for fix in fixes] == [True, True]
    for truth in map(drive.transmitter_place, (0, 1)):
        assert any(fix.distance_to(*truth) < min(fix.radius95_m, 100) for fix in fixes)


def test_a_direct_path_that_is_never_the_strongest_still_counts():
    road = street(1500)
    walls = np.c_[road[:, 0] // 100 * 100 + 50, np.where(road[:, 0] // 100 % 2, -40, -70)]
    fix = fix_from_spectra(drawn(road, (walls, 0), ((700, 600), -8)))
    assert miss(fix, 700, 600) < min(fix.radius95_m, 40)
    assert fix.reflected > 0.9


def test_a_wall_gets_no_small_circle():
    fix = fix_from_spectra(drawn(street(350), ((180, 60), 0)))
    assert fix.radius95_m > 1000
    assert "wall" in fix.caution
    assert min(miss(each, 180, 60) for each in fix.candidates) < 10


def test_a_transmitter_beside_the_road_is_trusted_once_it_was_seen_from_afar():
    fix = fix_from_spectra(drawn(street(1200), ((1000, 60), 0)))
    assert miss(fix, 1000, 60) < fix.radius95_m < 20
    assert not fix.caution


def test_a_mirror_image_is_a_rival_place():
    fix = fix_from_spectra(drawn(street(1000), ((400, 500), 0), ((400, -500), 0)))
    for north in (500, -500):
        assert min(miss(each, 400, north) for each in fix.candidates) < 30
        assert miss(fix, 400, north) < 1.1 * fix.radius95_m


def test_a_fixed_stations_bearing_shortens_a_wedge():
    drive = drawn(street(300), ((3000, 300), 0))
    lat, lon = np.ravel(offset(HOME, 3000, -900))
    both = maps.Survey(
        np.r_[drive.lat, lat],
        np.r_[drive.lon, lon],
        bearing_deg=np.r_[drive.bearing_deg, 0],
        station=["car"] * len(drive) + ["roof"],
        spectrum=[*drive.spectrum, ""],
    )
    draws = (fix_from_spectra(each).draws for each in (drive, both))
    alone, crossed = (np.mean(towards(*each, offset(HOME, 3000, 300))[1] < 400) for each in draws)
    assert crossed > 1.5 * alone


def test_bearings_are_used_where_most_of_the_road_has_no_whole_spectrum():
    survey = drawn(street(1000), ((400, 500), 0))
    for kept in (0, 10):
        texts = [*survey.spectrum[:kept], *[""] * (len(survey) - kept - 1), "v1 cut"]
        (fix,) = maps.locate(replace(survey, spectrum=texts))
        assert not fix.spectra
        assert miss(fix, 400, 500) < 50
    assert maps.locate(survey)[0].spectra == len(survey)


def test_the_heat_map_is_hottest_at_the_transmitter():
    survey = drawn(street(1000), ((400, 500), 0))
    fix = fix_from_spectra(survey)
    heat = heat_map(survey, [fix])
    hottest = np.argmax(heat.values)
    assert fix.distance_to(heat.lat.flat[hottest], heat.lon.flat[hottest]) < 40


def test_a_live_fix_uses_the_spectra():
    survey, recent = drawn(street(1000), ((400, 500), 0)), RecentBearings(None)
    for k in range(len(survey)):
        names = ("lat", "lon", "bearing_deg", "spectrum")
        recent.add({name: getattr(survey, name)[k] for name in names}, k)
    frequency, rows = recent.take_changed().popitem()
    for count in (True, False):
        (message,) = fix_messages(frequency, rows, count=count)
        assert message["spectra"] == len(survey)
        assert message["radius95_m"] == pytest.approx(fix_from_spectra(survey).radius95_m)
