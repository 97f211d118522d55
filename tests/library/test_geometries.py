"""Pairs, lines, panels and solid arrays, and their fields of view."""

from functools import partial

import numpy as np
import pytest

import reference
from gnuradio import svrdoa

Array = svrdoa.Array
FRONT = {"azimuth_range": (-90, 90)}
SECTOR = {"azimuth_range": (-35, 35), "elevation_range": (-30, 30)}
LEAN = np.array([(0.8, 0, 0.6), (0, 1, 0), (-0.6, 0, 0.8)])
CUBE = 0.4 * np.array(list(np.ndindex(2, 2, 2)))
#: In wavelengths, with a source's azimuth and elevation.
CASES = {
    "pair": (Array.ula(2, 0.45, **FRONT), 25, 0),
    "line": (Array.ula(4, 0.45, **FRONT), -40, 0),
    "line along x": (Array([(0.45 * k, 0) for k in range(6)], azimuth_range=(0, 180)), 110, 0),
    "ground only": (Array.uca(5, 0.35, elevation_range=(0, 0)), 230, 0),
    "upright panel": (Array.ura(3, 4, 0.45, **FRONT), 35, -20),
    "panel with grating lobes": (Array.ura(3, 4, 0.8, **SECTOR), -20, 12),
    "tilted panel": (Array(Array.ura(3, 3, 0.45).points @ LEAN, **SECTOR), 20, 15),
    "cube": (Array(CUBE), 200, -37),
    "tetrahedron": (Array(0.7 * CUBE[[0, 3, 5, 6]]), 70, 25),
}


def measure(rng, array, azimuth, elevation, snr_db=10, count=3000):
    responses = reference.steering(array.points, np.full(count, azimuth), elevation)
    return svrdoa.covariance(reference.received(rng, responses, snr_db, 50))


def bound_of(array, azimuth, elevation):
    """A line and a ground-only array know the elevation, so it is held still for them."""
    known = array.frame.unknowns() == 1
    spare = np.eye(array.elements + 1)[-1]

    def respond(around, up):
        if not known:
            return reference.steering(array.points, around, up)
        # The elevation moves only an element that hears nothing, which keeps the bound regular.
        return np.append(reference.steering(array.points, around, 0), 0) + 1e-3 * up * spare

    return reference.bound(respond, azimuth, elevation, 10, 50)[: 2 - known]


@pytest.mark.parametrize("name", CASES)
def test_each_geometry_is_within_a_tenth_of_the_bound(estimator_for, rng, name):
    array, azimuth, elevation = CASES[name]
    found = estimator_for(array).estimate(measure(rng, array, azimuth, elevation), 50)
    errors = reference.wrap(found.azimuth - azimuth), found.elevation - elevation
    bars = found.azimuth_std, found.elevation_std
    ours = svrdoa.cramer_rao_bound(array, reference.FREQUENCY, azimuth, elevation, 10, 50)
    assert found.valid.all()
    assert np.isnan(found.mirror_azimuth).all()
    for angle, bound in enumerate(bound_of(array, azimuth, elevation)):
        assert ours[angle] == pytest.approx(bound, rel=0.01)
        assert reference.rms(errors[angle]) < 1.1 * bound
        assert 0.92 < np.mean(np.abs(errors[angle]) < 1.96 * bars[angle]) < 0.98


@pytest.mark.parametrize("array", [Array.ula(2, 0.45), Array.ula(4, 0.45), Array.ura(3, 3, 0.45)])
@pytest.mark.parametrize("azimuth", [35, 145, 300])
def test_without_a_field_of_view_both_sides_are_reported(estimator_for, rng, array, azimuth):
    found = estimator_for(array).estimate(measure(rng, array, azimuth, 0, 40, 1)[0], 50)
    both = sorted([found.azimuth, found.mirror_azimuth])
    assert both == pytest.approx(sorted([azimuth, (180 - azimuth) % 360]), abs=0.2)


def test_a_ring_has_no_mirror(estimator_for, rng):
    ring = Array.uca(5, 0.35)
    found = estimator_for(ring).estimate(measure(rng, ring, 70, 20, count=20), 50)
    assert np.isnan(found.mirror_azimuth).all()


def test_an_ambiguous_array_is_refused_unless_it_is_run_knowingly(estimator_for, rng):
    with pytest.raises(ValueError, match="ambiguous"):
        estimator_for(Array.ula(4, 1.0, **FRONT))
    array = Array.ula(4, 1.0, **FRONT, allow_ambiguous=True)
    found = estimator_for(array).estimate(measure(rng, array, 20, 0, 30, 1)[0], 50)
    alias = 360 + np.degrees(np.arcsin(np.sin(np.radians(20)) - 1))
    assert sorted([found.azimuth, found.mirror_azimuth]) == pytest.approx([20, alias], abs=0.2)
    assert found.azimuth_std > 20


@pytest.mark.parametrize("name", ["pair", "panel with grating lobes", "ground only", "cube"])
def test_noise_stays_in_view_and_is_no_signal(estimator_for, rng, name):
    array = CASES[name][0]
    matrices = svrdoa.covariance(reference.gaussian(rng, 20_000, array.elements, 8))
    found = estimator_for(array).estimate(matrices, 8)
    assert found.valid.sum() < 3
    assert array.sees(found.azimuth.astype(float).round(2), found.elevation.round(2)).all()


@pytest.mark.parametrize(
    ("view", "cause"),
    [
        ({"azimuth_range": (30, 30)}, "azimuth range"),
        ({"elevation_range": (40, 10)}, "elevation range"),
        ({"elevation_range": 5}, "two angles"),
    ],
)
def test_an_impossible_view_is_named(view, cause):
    with pytest.raises(ValueError, match=cause):
        Array.ula(4, 0.1, **view)


def test_a_solid_arrays_response_matches_the_reference(vector_target):
    array, respond = Array(CUBE), partial(reference.steering, CUBE - CUBE.mean(axis=0))
    ours = array.response(reference.FREQUENCY, [20, 250], [-40, 65])
    np.testing.assert_allclose(ours, respond([20, 250], [-40, 65]), atol=3e-6)
