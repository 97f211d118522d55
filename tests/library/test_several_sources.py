from functools import partial

import numpy as np
import pytest
from numpy.lib.recfunctions import structured_to_unstructured as numbers

import reference
from distortion import DistortedRing
from gnuradio import svrdoa

ARRAY = svrdoa.Array.uca(8, reference.half_wave_radius(8))
FIVE = svrdoa.Array.uca(5, 0.8 * reference.half_wave_radius(5))
MUSIC = svrdoa.Music(ARRAY, reference.FREQUENCY)


def mixture(rng, responses, snr_db, snapshots=300, noise=1.0):
    """responses: (count, sources, N)."""
    waves = reference.gaussian(rng, *responses.shape[:2], snapshots) * 10 ** (np.c_[snr_db] / 20)
    hiss = np.c_[noise] * reference.gaussian(rng, len(responses), responses.shape[2], snapshots)
    return svrdoa.covariance(responses.swapaxes(1, 2) @ waves + hiss)


@pytest.mark.parametrize("offsets", [[0], [0, 15], [0, 40, 200], [0, 70, 150, 260]])
def test_sources_are_counted_and_found_off_the_grid(estimator_for, rng, offsets):
    count = len(offsets)
    azimuth = rng.uniform(0, 360, (150, 1)) + offsets
    elevation, snr_db = [10, 35, 50, 20][:count], [20, 16, 12, 8][:count]
    matrices = mixture(rng, reference.steering(ARRAY.positions, azimuth, elevation), snr_db)

    found = estimator_for(ARRAY).estimate_all(matrices, 300)

    assert found.valid.shape == (150, 6)
    assert found.valid.sum(axis=1).tolist() == [count] * 150
    errors = reference.wrap(found.azimuth[:, :count] - azimuth)
    assert reference.rms(errors) < 0.3
    assert 0.9 <= np.mean(np.abs(errors) <= 1.96 * found.azimuth_std[:, :count]) <= 0.98
    np.testing.assert_allclose(np.median(found.elevation[:, :count], axis=0), elevation, atol=0.2)
    np.testing.assert_allclose(np.median(found.snr_db[:, :count], axis=0), snr_db, atol=0.3)


def resolved(found, azimuth):
    """Whether each of two sources has an estimate that is nearer to it than to the other."""
    errors = np.sort(reference.wrap(found - azimuth.mean(axis=1, keepdims=True)), axis=1)
    half = np.diff(azimuth, axis=1) / 2
    return np.all(np.abs(errors - half * [-1, 1]) < half, axis=1)


@pytest.mark.parametrize(("apart", "snr_db", "snapshots"), [(15, 10, 256), (25, 0, 1000)])
def test_five_elements_resolve_close_sources_as_maximum_likelihood_does(
    estimator_for, rng, apart, snr_db, snapshots
):
    azimuth = rng.uniform(0, 360, (300, 1)) + np.array([0, apart])
    respond = partial(reference.steering, FIVE.positions)
    matrices = mixture(rng, respond(azimuth, 0), [snr_db] * 2, snapshots)
    found = estimator_for(FIVE).estimate_all(matrices, snapshots)
    right = resolved(found.azimuth[:, :2], azimuth) & (found.valid.sum(axis=1) == 2)
    exhaustive = resolved(reference.likeliest_pair(respond, matrices[:100]), azimuth[:100])
    assert right.mean() > max(exhaustive.mean() - 0.03, 0.95)


@pytest.mark.parametrize(
    ("array", "azimuth", "elevation"),
    [
        (svrdoa.Array.ula(3, 0.45, azimuth_range=(-90, 90)), [330, 10], [0, 0]),
        (svrdoa.Array.ula(4, 0.45, azimuth_range=(-90, 90)), [320, 35, 355], [0, 0, 0]),
        (svrdoa.Array.ura(3, 4, 0.45, azimuth_range=(-90, 90)), [20, 30], [15, -10]),
        (svrdoa.Array(0.4 * np.array(list(np.ndindex(2, 2, 2)))), [50, 80, 230], [10, -30, 50]),
        (svrdoa.Array.uca(16, 1.0, elevation_range=(0, 0)), [10, 20, 150, 260], [0] * 4),
    ],
    ids=["three in a line", "line", "panel", "cube", "ground only"],
)
def test_every_geometry_counts_and_finds_its_sources(estimator_for, rng, array, azimuth, elevation):
    count = len(azimuth)
    responses = reference.steering(array.points, np.tile(azimuth, (40, 1)), elevation)
    matrices = mixture(rng, responses, 20 - 3 * np.arange(count))
    found = estimator_for(array).estimate_all(matrices, 300)
    assert found.valid.sum(axis=1).tolist() == [count] * 40
    assert np.abs(reference.wrap(found.azimuth[:, :count] - azimuth)).max() < 1.5
    assert np.abs(found.elevation[:, :count] - elevation).max() < 1.5


def test_a_result_does_not_depend_on_its_batch(vector_target, estimator_for, rng):
    responses = reference.steering(FIVE.positions, rng.uniform(0, 360, (21, 3)), 20)
    matrices = mixture(rng, responses * (rng.random((21, 3, 1)) < 0.6), [15, 10, 5])
    matrices[4], matrices[9] = 0, np.nan
    estimator = estimator_for(FIVE)
    found = estimator.estimate_all(matrices, 300)
    alone = np.array([estimator.estimate_all(each, 300).records for each in matrices])
    assert set(found.valid.sum(axis=1)) == {0, 1, 2, 3}
    np.testing.assert_array_equal(numbers(found.records), numbers(alone))


def test_exact_matrices_give_exact_directions(vector_target, estimator_for):
    responses = reference.steering(FIVE.positions, [70, 100], [30, 20]) * np.c_[[1, 0.5]]
    found = estimator_for(FIVE).estimate_all(responses.T @ responses.conj(), 1000)
    assert found.valid.tolist() == [True, True, False]
    np.testing.assert_allclose(found.azimuth[:2], [70, 100], atol=0.02)


@pytest.mark.parametrize("degrees", [1, 2, 4])
def test_a_source_that_moves_within_the_window_stays_one(estimator_for, rng, degrees):
    path = rng.uniform(0, 360, (200, 1)) + np.linspace(0, degrees, 250)
    errors = np.exp(0.05j * rng.standard_normal((200, 1, 5)))
    samples = (errors * reference.steering(FIVE.positions, path, 0)).swapaxes(1, 2)
    matrices = svrdoa.covariance(samples + 1e-3 * reference.gaussian(rng, *samples.shape))
    assert np.mean(estimator_for(FIVE).estimate_all(matrices, 250).valid.sum(axis=1) > 1) < 0.03


def test_a_dead_element_is_left_out(estimator_for, rng):
    responses = reference.steering(ARRAY.positions, np.tile([40, 170], (20, 1)), 20)
    matrices = mixture(rng, responses * (np.arange(8) != 3), [30, 25])
    found = estimator_for(ARRAY).estimate_all(matrices, 300)
    assert found.valid.sum(axis=1).tolist() == [2] * 20
    assert np.abs(found.azimuth[:, :2] - [40, 170]).max() < 0.2


@pytest.mark.parametrize(
    ("name", "snapshots"), [("ble_uca8", 8), *((f"usrp_line{k}", 256) for k in "123")]
)
def test_one_source_on_a_real_array_stays_one(real_data, name, snapshots):
    source = svrdoa.open_input(real_data(f"{name}.sigmf-meta"))
    windows = source.recording.read().reshape(source.channels, -1, snapshots).swapaxes(0, 1)
    estimator = svrdoa.SvrCfa(svrdoa.train(source.array, source.frequency))
    found = estimator.estimate_all(svrdoa.covariance(windows), snapshots)
    assert np.mean(found.valid.sum(axis=1) > 1) < 0.01


def test_a_real_sky_gives_its_three_sources(estimator_for, real_data):
    sky = np.load(real_data("lofar48.npz"))
    array = svrdoa.Array(sky["positions_m"][:, :2] * sky["frequency_hz"] / reference.C)
    found = estimator_for(array).estimate_all(sky["covariance"], 390_000)
    assert found.valid.sum() == 3
    np.testing.assert_allclose(found.azimuth[:3], sky["azimuth_deg"], atol=1.5)
    np.testing.assert_allclose(found.elevation[:3], sky["elevation_deg"], atol=1)


@pytest.mark.parametrize("snapshots", [10, 5000])
@pytest.mark.parametrize(("snr_db", "count"), [(-200, 0), (15, 1)])
def test_unequal_noise_is_not_a_source(rng, snapshots, snr_db, count):
    responses = reference.steering(ARRAY.positions, rng.uniform(0, 360, (100, 1)), 20)
    matrices = mixture(rng, responses, [snr_db], snapshots, np.logspace(-0.1, 0.1, 8))
    assert MUSIC.estimate_all(matrices, snapshots).valid.sum(axis=1).tolist() == [count] * 100


def test_asking_for_too_many_invents_no_confident_source(rng):
    matrices = mixture(rng, reference.steering(ARRAY.positions, np.full((100, 1), 70), 20), [15])
    found = MUSIC.estimate_all(matrices, 300, sources=3)
    assert np.abs(found.azimuth[found.valid] - 70).max() < 3
    with pytest.raises(ValueError, match="1 to 6 sources"):
        MUSIC.estimate_all(matrices, 300, sources=7)


def test_a_model_lends_music_its_learned_response(rng):
    ring = DistortedRing(8, 0, coupling=0.3, cables_deg=90)
    music = svrdoa.Music(svrdoa.train(ring.array, reference.FREQUENCY, sweep=ring.sweep(rng)))
    matrix = mixture(rng, ring(np.array([[63, 208]]), 15), [20, 12])[0]
    found = music.estimate_all(matrix, 300)
    np.testing.assert_allclose(found.azimuth[found.valid], [63, 208], atol=0.5)
    spectrum = music.spectrum(matrix, elevation=15, sources=2)
    assert (np.argmax(spectrum[:180]), 180 + np.argmax(spectrum[180:])) == (63, 208)
