import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings, strategies
from numpy.lib.recfunctions import structured_to_unstructured as numbers

import reference
from gnuradio import svrdoa

RING = svrdoa.Array.uca(5, 0.4)


def scene(rng, azimuth, elevation=20, snr_db=15, snapshots=64, array=RING):
    responses = reference.steering(array.positions, azimuth, elevation)
    return reference.received(rng, responses, snr_db, snapshots)


def test_unusable_matrices_are_invalid_and_spare_their_neighbours(
    vector_target, estimator_for, rng
):
    matrices = svrdoa.covariance(scene(rng, np.full(9, 123)))
    clean = estimator_for(RING).estimate(matrices, 64)
    matrices[1] = 0
    matrices[2] = np.nan
    matrices[3, 1, 4] = np.inf
    matrices[4, 2, 2] = np.nan
    matrices[5] *= -1
    matrices[6, 0, 3] *= 1e4

    found = estimator_for(RING).estimate(matrices, 64)

    assert not found.valid[1:7].any()
    assert np.isnan(found.azimuth[1:7]).all()
    np.testing.assert_array_equal(
        numbers(found.records[[0, 7, 8]]), numbers(clean.records[[0, 7, 8]])
    )


def test_a_result_does_not_depend_on_its_batch(vector_target, estimator_for, rng):
    array = svrdoa.Array([(0, 0), (1.3, 0.2), (0.4, 1.7), (2.1, 1.2), (1, 0.9)])
    levels = rng.uniform(-15, 15, (41, 1, 1))
    matrices = svrdoa.covariance(scene(rng, rng.uniform(0, 360, 41), 5, levels, 20, array))
    estimator = estimator_for(array)
    alone = [estimator.estimate(matrix, 20).records for matrix in matrices]
    np.testing.assert_array_equal(
        numbers(estimator.estimate(matrices, 20).records), numbers(np.array(alone))
    )


@pytest.mark.parametrize("snr_db", [5, 30, 200])
def test_a_source_overhead_has_an_elevation_but_no_azimuth(estimator_for, rng, snr_db):
    found = estimator_for(RING).estimate(
        svrdoa.covariance(scene(rng, np.zeros(300), 90, snr_db)), 64
    )
    assert found.valid.all()
    assert found.elevation.min() > 83
    assert not found.has_azimuth.any()
    assert found.azimuth_std.min() > 100


def test_identical_channels_are_a_source_overhead(vector_target, estimator_for):
    found = estimator_for(RING).estimate(np.ones((5, 5)), 64)
    assert found.elevation == pytest.approx(90, abs=1e-3)
    assert not found.has_azimuth


def test_white_noise_and_a_single_live_channel_are_no_signal(vector_target, estimator_for):
    assert not estimator_for(RING).estimate([np.eye(5), np.diag([1, 0, 0, 0, 0])], 1e6).valid.any()


@pytest.mark.parametrize("dead", [0, 3])
@pytest.mark.parametrize("noise", [0, 1])
def test_a_dead_element_does_not_move_the_bearing(estimator_for, rng, dead, noise):
    azimuth = rng.uniform(0, 360, 300)
    samples = scene(rng, azimuth, snr_db=20)
    samples[:, dead] = noise * reference.gaussian(rng, 300, 64)
    found = estimator_for(RING).estimate(svrdoa.covariance(samples), 64)
    assert found.valid.all()
    assert np.abs(reference.wrap(found.azimuth - azimuth)).max() < 1.5


def test_two_live_channels_give_no_confident_azimuth(estimator_for, rng):
    samples = scene(rng, rng.uniform(0, 360, 100), snapshots=1000)
    samples[:, 2:] = 0
    found = estimator_for(RING).estimate(svrdoa.covariance(samples), 1000)
    assert not np.any(found.valid & (found.azimuth_std < 20))


def test_one_snapshot_gives_a_best_guess(estimator_for, rng):
    samples = reference.steering(RING.positions, 77, 10)[:, None]
    found = estimator_for(RING).estimate(svrdoa.covariance(samples), 1)
    assert found.azimuth == pytest.approx(77, abs=0.01)


def test_one_matrix_gives_scalars_and_a_batch_keeps_its_shape(estimator_for, rng):
    matrices = svrdoa.covariance(scene(rng, np.full((2, 3), 200)))
    estimator = estimator_for(RING)
    assert estimator.estimate(matrices, 64).azimuth.shape == (2, 3)
    assert estimator.estimate(matrices[:0], 64).valid.shape == (0, 3)
    one = estimator.estimate(matrices[0, 0], 64)
    assert isinstance(one.azimuth, float)
    assert one.valid


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    turn=strategies.floats(0, 360), level=strategies.floats(-12, 12), phase=strategies.floats(0, 7)
)
def test_turning_the_array_turns_the_answer_and_level_changes_nothing(
    estimator_for, turn, level, phase
):
    samples = scene(np.random.default_rng(3), 100)
    points = (RING.positions @ [1, 1j]) * np.exp(1j * np.radians(turn))
    turned = svrdoa.Array(np.column_stack([points.real + 7, points.imag - 2]))
    before = estimator_for(RING).estimate(svrdoa.covariance(samples), 64)
    scaled = svrdoa.covariance(samples * 10**level * np.exp(1j * phase))
    after = estimator_for(turned).estimate(scaled, 64)
    assert abs(reference.wrap(after.azimuth - before.azimuth - turn)) < 5e-3
    assert after.elevation == pytest.approx(before.elevation, abs=1e-2)
    assert after.azimuth_std == pytest.approx(before.azimuth_std, rel=1e-2)


@pytest.mark.parametrize(
    ("matrices", "snapshots", "cause"),
    [
        (np.eye(4), 10, "4 channels, but the array has 5 elements"),
        (svrdoa.covariance(np.ones((30, 5))), 30, "transposed"),
        (np.ones((5, 100)), 100, "covariance"),
        (np.arange(25).reshape(5, 5), 5, "Hermitian"),
        (np.eye(5), 0, "snapshots"),
        (np.eye(5), np.nan, "snapshots"),
    ],
)
def test_wrong_input_is_named(estimator_for, matrices, snapshots, cause):
    with pytest.raises(ValueError, match=cause):
        estimator_for(RING).estimate(matrices, snapshots)
