"""The default estimate with coherent echoes, beside MUSIC and an exhaustive search."""

from functools import partial

import numpy as np
import pytest
from numpy.lib.recfunctions import structured_to_unstructured as numbers

import reference
from distortion import DistortedRing
from gnuradio import svrdoa


def ring(elements):
    """Neighbours are 0.4 wavelengths apart."""
    return svrdoa.Array.uca(elements, 0.8 * reference.half_wave_radius(elements))


RING = ring(5)


def svr_cfa(array):
    return svrdoa.SvrCfa(svrdoa.train(array, reference.FREQUENCY))


def street(rng, respond, echoes, phase_deg=1, gain_db=0, elevation=0, count=1500):
    """Each path's azimuth, and matrices at 15 dB. Echoes are 40 degrees or more from the source."""
    azimuth = (
        rng.uniform(0, 360, (count, 1))
        + np.c_[np.zeros(count), rng.uniform(40, 320, (count, len(echoes)))]
    )
    amplitudes = np.array([1, *echoes]) * np.exp(2j * np.pi * rng.random(azimuth.shape))
    vectors = np.sum(amplitudes[..., None] * respond(azimuth, elevation), axis=1)
    errors = np.radians(phase_deg) * 1j, gain_db * np.log(10) / 20
    vectors *= np.exp(sum(size * rng.standard_normal(vectors.shape) for size in errors))
    return azimuth, svrdoa.covariance(reference.received(rng, vectors, 15, 256))


def ideal(array):
    return partial(reference.steering, array.points)


def errors_of(found, azimuth):
    return reference.wrap(found.azimuth - azimuth[:, 0])


@pytest.mark.parametrize("echo", [0.3, 0.5, 0.7])
def test_one_echo_leaves_under_a_degree_as_an_exhaustive_search_does(rng, echo):
    azimuth, matrices = street(rng, ideal(RING), [echo])
    found = svr_cfa(RING).estimate(matrices, 256)
    errors = errors_of(found, azimuth)
    music = errors_of(svrdoa.Music(RING, reference.FREQUENCY).estimate(matrices, 256), azimuth)
    exhaustive = reference.likeliest_pair(ideal(RING), matrices[:200])[:, 0] - azimuth[:200, 0]

    assert reference.rms(errors) < 1 < 3 < reference.rms(music)
    assert np.median(abs(errors[:200])) < 1.1 * np.median(abs(reference.wrap(exhaustive)))
    assert 0.9 < np.mean(abs(errors) < 1.96 * found.azimuth_std) < 0.98
    assert not found.records["misfit"].mean() > 0.02


@pytest.mark.parametrize(
    "scene",
    [
        {"echoes": [], "phase_deg": 5, "elevation": 30},
        {"echoes": [], "phase_deg": 3, "gain_db": 1, "elevation": 60},
        {"echoes": [], "phase_deg": 1, "gain_db": 1},
        {"echoes": [0.07] * 8},
        {"echoes": [0.5, 0.2]},
    ],
    ids=str,
)
def test_what_is_not_one_echo_gets_no_worse(rng, scene):
    azimuth, matrices = street(rng, ideal(RING), **scene)
    ours, music = (
        reference.rms(errors_of(each.estimate(matrices, 256), azimuth))
        for each in (svr_cfa(RING), svrdoa.Music(RING, reference.FREQUENCY))
    )
    assert ours < 1.06 * music


@pytest.mark.parametrize(
    ("array", "elevation"),
    [
        (ring(8), 0),
        (ring(8), 30),
        (ring(16), 0),
        (svrdoa.Array(0.4 * np.array(list(np.ndindex(2, 2, 2)))), -20),
    ],
    ids=["ring", "raised", "large ring", "cube"],
)
def test_other_arrays_see_through_an_echo(rng, array, elevation):
    azimuth, matrices = street(rng, ideal(array), [0.5], elevation=elevation, count=300)
    errors = errors_of(svr_cfa(array).estimate(matrices, 256), azimuth)
    assert np.quantile(abs(errors), 0.9) < 1.5


def test_a_learned_array_sees_through_an_echo(rng):
    real = DistortedRing(5, 0, coupling=0.2, cables_deg=90)
    model = svrdoa.train(real.array, reference.FREQUENCY, sweep=real.sweep(rng))
    azimuth, matrices = street(rng, real, [0.5], count=300)
    assert (
        np.quantile(abs(errors_of(svrdoa.SvrCfa(model).estimate(matrices, 256), azimuth)), 0.9) < 1
    )


def test_an_echo_is_not_counted_but_is_given_to_whoever_asks_for_two(estimator_for, rng):
    azimuth, matrices = street(rng, ideal(RING), [0.5], count=200)
    estimator = estimator_for(RING)
    assert estimator.estimate_all(matrices, 256).valid.sum(axis=1).tolist() == [1] * 200
    found = estimator.estimate_all(matrices, 256, sources=2)
    assert np.mean(np.all(abs(reference.wrap(found.azimuth - azimuth)) < 4, axis=1)) > 0.95
    assert np.nanmedian(found.snr_db, axis=0) == pytest.approx([15, 9], abs=0.3)


def test_a_result_depends_on_neither_its_batch_nor_the_halves(vector_target, rng):
    matrices = street(rng, ideal(RING), [0.4, 0.1], count=19)[1]
    estimator = svr_cfa(RING)
    together = numbers(estimator.estimate(matrices, 256).records)
    alone = np.array([estimator.estimate(each, 256).records for each in matrices])
    halves = estimator.from_features(estimator.features(matrices, 256)).records
    np.testing.assert_array_equal(together, numbers(alone))
    np.testing.assert_allclose(together, numbers(halves), atol=1e-3)
