"""Both estimators against the bound, and against exhaustive searches."""

from functools import partial

import numpy as np
import pytest

import reference
from gnuradio import svrdoa

SNAPSHOTS = 30


def ring(elements):
    return svrdoa.Array.uca(elements, reference.half_wave_radius(elements))


def trials(rng, array, elevation, snr_db, count):
    azimuth = rng.uniform(0, 360, count)
    responses = reference.steering(array.positions, azimuth, elevation)
    return azimuth, svrdoa.covariance(reference.received(rng, responses, snr_db, SNAPSHOTS))


@pytest.mark.parametrize(("azimuth", "elevation", "snr_db"), [(33, 20, 10), (250, 70, -3)])
def test_the_bound_is_that_of_the_slepian_bangs_formula(rng, azimuth, elevation, snr_db):
    array = svrdoa.Array(rng.uniform(0, [2, 0.6], (6, 2)))
    expected = reference.bound(
        partial(reference.steering, array.positions), azimuth, elevation, snr_db, 50
    )
    found = svrdoa.cramer_rao_bound(array, reference.FREQUENCY, azimuth, elevation, snr_db, 50)
    np.testing.assert_allclose(found, expected, rtol=1e-4)


def test_the_bound_is_infinite_where_an_angle_has_no_effect():
    bound = svrdoa.cramer_rao_bound(ring(5), reference.FREQUENCY, 60, [0, 90], 10, 30)
    assert np.isinf(bound).tolist() == [[False, True], [True, False]]


@pytest.mark.parametrize("elements", range(3, 17))
def test_rings_reach_the_bound_or_maximum_likelihood(estimator_for, rng, elements):
    array, estimator = ring(elements), estimator_for(ring(elements))
    for elevation, snr_db in [(29.5, 3), (29.5, 30), (60, 10), (0, 3), (0, 30)]:
        azimuth, matrices = trials(rng, array, elevation, snr_db, 2000)
        found = estimator.estimate(matrices, SNAPSHOTS)
        errors = np.array([reference.wrap(found.azimuth - azimuth), found.elevation - elevation])
        bound = svrdoa.cramer_rao_bound(array, reference.FREQUENCY, 0, elevation, snr_db, SNAPSHOTS)
        for angle in np.flatnonzero(np.sqrt(np.mean(errors**2, axis=1)) > 1.1 * np.array(bound)):
            # Only three elements' elevation and a square's horizon may fall short.
            assert elements <= 4
            best = reference.best_direction(
                partial(reference.steering, array.positions), matrices, 4
            )
            likeliest = [reference.wrap(best[0] - azimuth), best[1] - elevation][angle]
            assert reference.rms(errors[angle]) <= 1.1 * reference.rms(likeliest)


@pytest.mark.parametrize("elements", [5, 6, 8])
def test_sparse_arrays_pick_wrong_lobes_no_more_often_than_exhaustive_music(rng, elements):
    ours = exhaustive = 0
    for _ in range(3):
        array = svrdoa.Array(rng.uniform(0, 3, (elements, 2)))
        azimuth, matrices = trials(rng, array, 20, -4, 200)
        found = svrdoa.SvrCfa(svrdoa.train(array, reference.FREQUENCY)).estimate(
            matrices, SNAPSHOTS
        )
        best = reference.music(partial(reference.steering, array.positions), matrices, 1.5)

        def wrong(angles, azimuth=azimuth):
            miss = reference.cosines(*angles) - reference.cosines(azimuth, 20)
            return np.count_nonzero(np.linalg.norm(miss, axis=1) > 0.2)

        ours += wrong((found.azimuth, found.elevation))
        exhaustive += wrong(best)
    assert ours <= exhaustive + 1


@pytest.mark.parametrize(("elements", "snr_db"), [(16, -9), (8, -6), (32, -11)])
def test_near_the_threshold_svr_cfa_keeps_up_with_maximum_likelihood(rng, elements, snr_db):
    array = ring(elements)
    azimuth, matrices = trials(rng, array, 30, snr_db, 400)
    found = svrdoa.SvrCfa(svrdoa.train(array, reference.FREQUENCY)).estimate(matrices, SNAPSHOTS)
    best = reference.best_direction(partial(reference.steering, array.positions), matrices, 3)[0]
    ours, theirs = (reference.rms(reference.wrap(each - azimuth)) for each in (found.azimuth, best))
    assert ours <= 1.2 * theirs
