from dataclasses import replace

import numpy as np
import pytest

import hunts
from drives import HOME, drive, offset, strengths, towards
from flights import Flight, point_of
from gnuradio.svrdoa import maps
from gnuradio.svrdoa.maps.information import NextBearing
from gnuradio.svrdoa.maps.prospects import Prospect


def turn(a, b, period=360):
    return abs((a - b + period / 2) % period - period / 2)


@pytest.mark.parametrize("kind", hunts.KINDS)
def test_the_advice_gains_nearly_as_much_as_the_best_place(kind):
    shares = []
    for scene in (hunts.scene(kind, seed) for seed in range(3)):
        advice = maps.advise(maps.Survey(**scene.columns()), scene.reach)
        shares.append(hunts.shares_of_the_best(scene, advice, 600)[0, 0])
    assert np.mean(shares) > 0.85


def test_the_advice_is_within_reach_at_its_stated_distance_and_course():
    scene = hunts.scene("a wide region", 0)
    survey = maps.Survey(**scene.columns())
    advice = maps.advise(survey, scene.reach)
    course, distance = towards(survey.lat[-1], survey.lon[-1], (advice.lat, advice.lon))
    assert distance[0] <= scene.reach
    assert advice.distance_m == pytest.approx(distance[0], abs=0.1)
    assert turn(advice.course_deg, course[0]) < 0.1


def test_the_gains_of_a_gaussian_region_are_those_of_a_kalman_update():
    covariance, error = np.array([[90.0**2, 2000], [2000, 40.0**2]]), np.radians(3)
    cloud = np.random.default_rng(5).multivariate_normal([0, 0], covariance, 8000)
    places = np.array([[1500.0, 400], [-300, 1100], [2500, -2500]])
    found = NextBearing(Prospect(cloud, np.zeros(len(cloud)), 3, 1e-6)).gains(places)
    slopes = places[:, ::-1] * [-1, 1] / np.sum(places**2, axis=1, keepdims=True)
    variance = np.sum(slopes @ covariance * slopes, axis=1) + error**2
    removed = np.sum((slopes @ covariance) ** 2, axis=1) / variance / np.trace(covariance)
    assert found[0] == pytest.approx(0.5 * np.log(variance / error**2), rel=0.06)
    assert found[1] == pytest.approx(1 - np.sqrt(1 - removed), rel=0.1)


@pytest.mark.parametrize("place", [HOME, (-16.8, 179.9995), (78.2, 15.6)], ids=str)
@pytest.mark.parametrize("rows", [1, 50])
def test_bearings_from_one_place_send_the_hunter_to_one_side(place, rows, rng):
    survey = maps.Survey(*offset(place, np.zeros(rows), 0), bearing_deg=rng.normal(70, 1, rows))
    advice = maps.advise(replace(survey, bearing_std_deg=3), 400)
    assert 35 < turn(advice.course_deg, 70) < 100
    assert 380 < towards(advice.lat, advice.lon, place)[1][0] <= 400
    assert not advice.fixes


def test_following_the_advice_leads_to_the_transmitter_from_one_bearing(rng):
    places, bearings = [np.ravel(offset(HOME, 1300, -900))], []
    for _ in range(7):
        bearings.append(rng.normal(towards(*places[-1], HOME)[0][0], 4))
        survey = maps.Survey(*np.transpose(places), bearing_deg=bearings, bearing_std_deg=4)
        advice = maps.advise(survey, 500)
        places.append([advice.lat, advice.lon])
    assert towards(advice.lat, advice.lon, HOME)[1][0] < 50


def test_a_given_fix_and_start_are_used():
    survey = maps.Survey(**drive(0, "corner", rows=60))
    fixes, start = maps.locate(survey), np.ravel(offset(HOME, -700, 300))
    assert maps.advise(survey, 300, fixes).lat == maps.advise(survey, 300).lat
    advice = maps.advise(survey, 300, fixes, start)
    assert towards(advice.lat, advice.lon, start)[1][0] <= 300
    assert towards(advice.lat, advice.lon, HOME)[1][0] < 600


def test_a_line_is_laid_so_that_it_tells_the_two_sides_of_a_road_apart():
    scene = replace(hunts.scene("a mirror", 0), reach=5.0)
    advice = maps.advise(maps.Survey(**scene.columns()), scene.reach)
    assert turn(advice.axis_deg, np.degrees(scene.axis), 180) > 4
    assert advice.shrink > 0.3


def test_a_fix_from_strengths_gets_advice_for_a_bearing():
    columns, (source,) = strengths(0, 1, rows=100)
    advice = maps.advise(maps.Survey(**columns), 2000)
    assert towards(advice.lat, advice.lon, source)[1][0] < 150


def test_a_drive_whose_bearings_are_noise_gets_no_advice(rng):
    columns = drive(0, rows=60) | {"bearing_deg": rng.uniform(0, 360, 60)}
    with pytest.raises(maps.NoFixError, match="agree on no place"):
        maps.advise(maps.Survey(**columns), 300)


@pytest.mark.parametrize("reach", [0, -5, np.nan, np.inf])
def test_an_impossible_reach_is_refused(reach):
    with pytest.raises(ValueError, match="the reach must be"):
        maps.advise(maps.Survey([48.1], [11.6], bearing_deg=30), reach)


@pytest.mark.parametrize("method", ["segmented", "gp"])
def test_drawn_maps_have_the_predicted_mean_and_spread(method, rng):
    (learned,) = Flight(0, 80, method=method).maps
    lat, lon = (each.ravel() for each in learned.grid(12))
    drawn, predicted = learned.draw(lat, lon, np.nan, 2000, rng), learned.predict(lat, lon)
    spread = np.sqrt(drawn.rss_db.var(axis=0) + drawn.noise.mean(axis=0))
    assert np.abs(drawn.rss_db.mean(axis=0) - predicted.rss_db).mean() < 0.3
    assert np.median(spread / predicted.std_db) == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize(("method", "least_db"), [("segmented", 0.5), ("gp", 0.2)])
def test_advised_places_map_a_city_better_than_random_ones(method, least_db):
    advised, random = (
        np.mean([Flight(k, 60, False, method).go_on(way, 1500, 1, 40).error_db() for k in range(3)])
        for way in (Flight.advised, Flight.at_random)
    )
    assert advised < random - least_db


def test_advised_places_put_a_relay_better_than_random_ones():
    advised, random = (
        np.mean(
            [Flight(k, 30, True, "segmented").go_on(way, 1500, 1, 12).error_db() for k in range(4)]
        )
        for way in (Flight.advised, Flight.at_random)
    )
    assert advised < 0.7 * random


@pytest.mark.parametrize("relay", [False, True])
def test_listed_places_are_distinct_and_within_reach_and_their_gains_add_up(relay):
    flight = Flight(1, 40, relay, "segmented")
    advice = (maps.advise_relay if relay else maps.advise_map)(*flight.maps, 250, 5)
    points = np.array([point_of(each) for each in advice])
    assert np.linalg.norm(points - flight.points[-1], axis=1).max() <= 250
    assert len(np.unique(points.round(), axis=0)) == 5
    assert np.all(np.diff([0, *(each.expected_gain_db for each in advice)]) >= 0)
