import numpy as np
import pytest

import reference
from gnuradio import svrdoa
from gnuradio.svrdoa.library.models.regression import Regression

LAYOUTS = {
    **{f"ring of {n}": svrdoa.Array.uca(n, reference.half_wave_radius(n)) for n in (3, 5, 8, 64)},
    "L": svrdoa.Array([(0, 0), (0.4, 0), (0.8, 0), (0, 0.4), (0, 0.8)]),
    "thin": svrdoa.Array([(0, 0), (0.45, 0.1), (0.9, 0), (1.35, 0.1), (1.8, 0)]),
    "sparse": svrdoa.Array([(0, 0), (1.3, 0.2), (0.4, 1.7), (2.1, 1.2), (1, 0.9), (2.6, 2.3)]),
}


@pytest.fixture(params=LAYOUTS.values(), ids=LAYOUTS)
def model(request):
    return svrdoa.train(request.param, reference.FREQUENCY)


def test_features_are_the_unwrapped_pair_phases(vector_target, model, rng):
    positions = model.array.positions
    azimuth, elevation = rng.uniform(0, 360, 37), rng.uniform(0, 80, 37)
    matrices = reference.exact_covariance(reference.steering(positions, azimuth, elevation), 10)
    phases = reference.pair_phases(positions, azimuth, elevation)
    length = np.linalg.norm(phases, axis=1)

    features = svrdoa.SvrCfa(model).features(matrices, 100)

    pairs = phases.shape[1]
    np.testing.assert_allclose(features[:, :pairs], phases / length[:, None], atol=1e-5)
    np.testing.assert_allclose(features[:, pairs], length / (2 * np.pi), rtol=1e-5)


def test_noisy_features_are_the_phases_of_the_principal_vector(vector_target, rng):
    array = LAYOUTS["ring of 8"]
    truth = rng.uniform(0, 360, 33), 20
    samples = reference.received(rng, reference.steering(array.positions, *truth), 10, 31)
    samples /= np.linalg.norm(samples, axis=-1, keepdims=True)
    vector = np.linalg.eigh(reference.covariance(samples))[1][..., -1]
    first, second = np.triu_indices(8, 1)
    ideal = reference.pair_phases(array.positions, *truth)
    phases = ideal + np.angle(vector[:, first] * vector[:, second].conj() * np.exp(-1j * ideal))

    estimator = svrdoa.SvrCfa(svrdoa.train(array, reference.FREQUENCY))
    features = estimator.features(svrdoa.covariance(samples), 31)

    expected = phases / np.linalg.norm(phases, axis=1, keepdims=True)
    np.testing.assert_allclose(features[:, :28], expected, atol=2e-5)


@pytest.mark.parametrize(("count", "size", "support"), [(1, 3, 1), (17, 10, 181), (35, 28, 7)])
def test_the_kernel_sum_matches_the_reference(vector_target, rng, count, size, support):
    parts = rng.normal(0, 0.3, (support, size)), rng.normal(size=(support, 2)), np.array([1, -2.0])
    inputs = rng.normal(0, 0.3, (count, size))
    inputs[0] = parts[0][0]
    inputs[count // 2] *= 1e3  # so far from everything that the kernels underflow
    np.testing.assert_allclose(
        Regression(*parts, 0.7).predict(inputs),
        reference.kernel_sum(inputs, *parts, 0.7),
        atol=2e-5,
    )


def test_the_elevation_matches_the_closed_form(vector_target, model, rng):
    positions = model.array.positions
    azimuth = rng.uniform(0, 360, 19)
    phases = reference.pair_phases(positions, azimuth, rng.uniform(20, 80, 19))
    phases *= 1 + rng.normal(0, 0.01, phases.shape)
    phases[0] *= 10  # beyond the horizon
    phases[1] *= -1  # pointing the other way
    length = np.linalg.norm(phases, axis=1)
    features = np.zeros((19, model.feature_size))
    features[:, : phases.shape[1]] = phases / length[:, None]
    features[:, phases.shape[1]] = length / (2 * np.pi)

    found = svrdoa.SvrCfa(model).elevation(features, azimuth)

    np.testing.assert_allclose(found, reference.elevation(positions, phases, azimuth), atol=2e-3)
    np.testing.assert_allclose(found[:2], [0, 90], atol=1e-5)


def test_finds_exact_directions_all_round(vector_target, model):
    azimuth = np.array([0, 1e-3, 60, 90, 135.5, 180, 247, 270, 359.999])
    responses = reference.steering(model.array.positions, azimuth, 35)
    found = svrdoa.SvrCfa(model).estimate(reference.exact_covariance(responses, 20), 100)
    assert found.valid.all()
    assert np.all((found.azimuth >= 0) & (found.azimuth < 360))
    assert np.abs(reference.wrap(found.azimuth - azimuth)).max() < 2e-3
    np.testing.assert_allclose(found.elevation, 35, atol=2e-3)
    np.testing.assert_allclose(found.snr_db, 20, atol=0.1)
    np.testing.assert_allclose(found.power_db, 10 * np.log10(101), atol=1e-3)
    np.testing.assert_allclose(found.fit, 1, atol=1e-4)


def test_the_two_halves_give_the_whole(vector_target, model, rng):
    responses = reference.steering(model.array.positions, rng.uniform(0, 360, 21), 10)
    matrices = svrdoa.covariance(reference.received(rng, responses, 5, 30))
    estimator = svrdoa.SvrCfa(model)
    whole = estimator.estimate(matrices, 30)
    halves = estimator.from_features(estimator.features(matrices, 30))
    np.testing.assert_allclose(halves.azimuth, whole.azimuth, atol=1e-4)
    np.testing.assert_allclose(halves.azimuth_std, whole.azimuth_std, rtol=1e-5)
    np.testing.assert_array_equal(halves.valid, whole.valid)
