import cvxpy
import numpy as np
import pytest
from hypothesis import given, settings, strategies

from gnuradio.svrdoa.maps.city import LINES, City
from gnuradio.svrdoa.maps.two_lines import gains_on, log_distance
from gnuradio.svrdoa.maps.unimodal import factorise, parabolic_peak, project
from gnuradio.svrdoa.paper import slides
from gnuradio.svrdoa.paper.radio_map import maps_of


def least_error(values):
    y, errors = cvxpy.Variable(len(values)), []
    for peak in range(len(values)):
        signs = np.where(np.arange(len(values) - 1) < peak, 1, -1)
        shape = [y >= 0, cvxpy.multiply(signs, cvxpy.diff(y)) >= 0]
        errors.append(cvxpy.Problem(cvxpy.Minimize(cvxpy.sum_squares(y - values)), shape).solve())
    return min(errors)


@settings(max_examples=25)
@given(strategies.lists(strategies.integers(-5, 9), min_size=2, max_size=10))
def test_the_projection_is_unimodal_and_as_near_as_cvxpys(values):
    found = project(values)
    peak = np.argmax(found)
    assert found.min() >= 0
    assert np.all(np.diff(found[: peak + 1]) >= 0)
    assert np.all(np.diff(found[peak:]) <= 0)
    assert np.sum((found - values) ** 2) == pytest.approx(least_error(np.array(values)), abs=1e-3)


def test_two_peaks_are_found_from_half_of_the_cells(rng):
    axis = np.arange(24.0)
    u, w = (np.exp(-0.5 * ((axis[:, None] - at) / 3) ** 2) for at in ([5.3, 17.0], [16.4, 7.5]))
    seen = rng.random((24, 24)) < 0.5
    found = factorise(np.where(seen, u @ w.T, np.nan), 2, seen)
    peaks = sorted([parabolic_peak(axis, each[:, k]) for each in found] for k in (0, 1))
    np.testing.assert_allclose(peaks, [[5.3, 16.4], [17.0, 7.5]], atol=0.3)


def test_both_methods_recover_the_line_of_sight_without_labels():
    city = City(0)
    points = city.flight(400)
    d, gain = log_distance(points, city.user), city.gain(city.user, points, noisy=True)
    by_umf, (by_em, labels) = slides.feature_matrix(d, gain).lines(), slides.lines_by_em(d, gain)
    middle = np.array(d.mean())
    for lines in (by_umf, by_em):
        assert lines[0, 0] == pytest.approx(-22, abs=3)
        np.testing.assert_allclose(gains_on(lines, middle), LINES @ [middle, 1], atol=2)
    truth = city.line_of_sight(city.user, points)
    assert np.mean(labels == truth) > 0.98
    assert np.mean(slides.classify(by_umf, d, gain) == truth) > 0.95


def test_line_of_sight_agrees_with_walking_along_the_ray():
    city = City(1)
    ends = city.flight(60)
    steps = np.linspace(0, 0.5, 3000)[:, None, None]  # above that, the ray has cleared every roof
    blocked = [
        np.all((path > city.low) & (path < city.high), axis=-1).any()
        for path in (city.user + steps * (end - city.user) for end in ends)
    ]
    assert 10 < sum(blocked) < 55
    np.testing.assert_array_equal(city.line_of_sight(city.user, ends), np.logical_not(blocked))


def test_umf_beats_matrix_completion_and_the_default_beats_both():
    maps = [maps_of(City(seed), 100)[0] for seed in range(5)]
    errors = [
        np.mean([(each[name] - each["true"]) ** 2 for each in maps])
        for name in ("svrdoa map", "UMF", "matrix completion")
    ]
    assert errors == sorted(errors)
