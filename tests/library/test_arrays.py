import numpy as np
import pytest

import reference
from gnuradio import svrdoa


def test_a_ring_runs_counter_clockwise_and_a_kraken_clockwise():
    np.testing.assert_allclose(svrdoa.Array.uca(4, 2).positions[:2], [(2, 0), (0, 2)], atol=1e-12)
    np.testing.assert_allclose(svrdoa.Array.kraken(1).positions[1], (0.309, -0.951), atol=1e-3)


def test_the_response_matches_the_reference(vector_target):
    array, azimuth = svrdoa.Array.uca(7, 0.1, wave_speed=343), np.arange(0, 360, 19)
    expected = reference.steering(array.positions, azimuth, 25, 343 / 2000)
    np.testing.assert_allclose(array.response(2000, azimuth, 25), expected, atol=3e-6)


def test_phases_worked_out_by_hand_give_their_azimuth(estimator_for):
    samples = np.exp(1j * np.radians([[77.94], [-18.71], [-89.51], [-36.61], [66.88]]))
    found = estimator_for(svrdoa.Array.kraken(0.25)).estimate(svrdoa.covariance(samples), 100)
    assert found.azimuth == pytest.approx(30, abs=0.01)


@pytest.mark.parametrize(
    ("positions", "cause"),
    [
        ([(0, 0)], "2 to 64"),
        (reference.cosines(np.arange(65), 0), "2 to 64"),
        ([(0, 0), (1, 0), (0, 1), (1, 0)], "1 and 3 are at the same"),
        ([(0, 0), (1, 0), (0, np.nan)], "element 2"),
        (np.ones((2, 5)), "transposed"),
        (np.ones((5, 4)), "shape"),
    ],
)
def test_an_impossible_layout_is_named(positions, cause):
    with pytest.raises(ValueError, match=cause):
        svrdoa.Array(positions)


@pytest.mark.parametrize(
    ("elements", "radius", "cause"),
    [
        (4, 1, "ambiguous"),
        (3, 0.5, "ambiguous"),
        (5, 5, "ambiguous"),
        (8, 10, "ambiguous"),
        (5, 200, "wavelengths wide.*metres"),
        (5, 1e-6, "too small.*hertz"),
    ],
)
def test_a_size_that_cannot_tell_directions_apart_is_refused(
    estimator_for, elements, radius, cause
):
    with pytest.raises(ValueError, match=cause):
        estimator_for(svrdoa.Array.uca(elements, radius))


@pytest.mark.parametrize("elements", [*range(3, 17), 24, 37, 64])
def test_half_wave_rings_work(estimator_for, rng, elements):
    array = svrdoa.Array.uca(elements, reference.half_wave_radius(elements))
    azimuth = rng.uniform(0, 360, 50)
    samples = reference.received(rng, reference.steering(array.positions, azimuth, 30), 20, 64)
    found = estimator_for(array).estimate(svrdoa.covariance(samples), 64)
    assert found.has_azimuth.all()
    assert np.abs(reference.wrap(found.azimuth - azimuth)).max() < 1.2


def test_a_half_wave_square_doubts_the_horizon_points_that_it_confuses(estimator_for, rng):
    square = svrdoa.Array.uca(4, reference.half_wave_radius(4))
    responses = reference.steering(square.positions, np.full(200, 45), 0)
    matrices = svrdoa.covariance(reference.received(rng, responses, 20, 64))
    assert estimator_for(square).estimate(matrices, 64).azimuth_std.min() > 20


@pytest.mark.parametrize("elements", [6, 8, 12])
def test_sparse_arrays_work(estimator_for, rng, elements):
    for _ in range(5):
        array = svrdoa.Array(rng.uniform(0, 3, (elements, 2)))
        azimuth = rng.uniform(0, 360, 200)
        responses = reference.steering(array.positions, azimuth, rng.uniform(0, 60, 200))
        samples = reference.received(rng, responses, 20, 64)
        found = estimator_for(array).estimate(svrdoa.covariance(samples), 64)
        assert np.abs(reference.wrap(found.azimuth - azimuth)).max() < 1
