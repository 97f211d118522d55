"""Detection and error bars, from both estimators."""

import numpy as np
import pytest
from scipy.special import sici

import reference
from distortion import DistortedRing
from gnuradio import svrdoa


def ring(elements):
    return svrdoa.Array.uca(elements, reference.half_wave_radius(elements))


def covered(found, azimuth):
    return np.mean(np.abs(reference.wrap(found.azimuth - azimuth)) <= 1.96 * found.azimuth_std)


@pytest.mark.parametrize("elements", [3, 5, 8, 16])
@pytest.mark.parametrize("snapshots", [1, 2, 8, 30])
def test_unequal_noise_alone_is_valid_less_than_once_in_10000(estimator_for, elements, snapshots):
    """At 1 in 10,000 there would be 15 of these windows, and fewer than 7 once in 130 runs."""
    noise = svrdoa.Simulator(ring(elements), reference.FREQUENCY, snr_db=-np.inf)
    estimator, levels = estimator_for(ring(elements)), np.logspace(-0.5, 0.5, elements, dtype="f")
    batches = (noise.windows(5000, snapshots) * levels[:, None] for _ in range(30))
    found = (estimator.estimate(svrdoa.covariance(each), snapshots) for each in batches)
    assert sum(each.valid.sum() for each in found) < 7


@pytest.mark.parametrize("elements", [3, 5, 8])
@pytest.mark.parametrize(
    ("snr_db", "snapshots", "elevation", "spread_db"),
    [(3, 30, 30, 0), (10, 8, 45, 0), (30, 30, 0, 0), (-5, 500, 10, 0), (10, 500, 30, 3)],
)
def test_the_95_percent_interval_covers_90_to_98(
    estimator_for, rng, elements, snr_db, snapshots, elevation, spread_db
):
    azimuth = rng.uniform(0, 360, 1200)
    noise = 10 ** (np.linspace(-0.5, 0.5, elements) * spread_db / 20)
    responses = reference.steering(ring(elements).positions, azimuth, elevation) / noise
    samples = reference.received(rng, responses, snr_db, snapshots) * noise[:, None]
    found = estimator_for(ring(elements)).estimate(svrdoa.covariance(samples), snapshots)
    assert 0.9 <= covered(found, azimuth) <= 0.98
    assert 0.9 <= np.mean(np.abs(found.elevation - elevation) <= 1.96 * found.elevation_std) <= 0.98


@pytest.mark.parametrize("elements", [3, 4, 5, 8])
@pytest.mark.parametrize("snapshots", [64, 1000])
def test_two_sources_give_no_confident_midpoint(estimator_for, rng, elements, snapshots):
    middle = rng.uniform(0, 360, (300, 1))
    responses = reference.steering(ring(elements).positions, middle + np.array([-20, 20]), 20)
    samples = reference.received(rng, responses, 13, snapshots).sum(axis=1)
    found = estimator_for(ring(elements)).estimate(svrdoa.covariance(samples), snapshots)
    nearest = np.abs(np.abs(reference.wrap(found.azimuth - middle[:, 0])) - 20)
    assert found.valid.all()
    assert np.all(nearest <= np.maximum(1.96 * found.azimuth_std, 5))
    assert np.mean(nearest <= 1.96 * found.azimuth_std) > 0.95


@pytest.mark.parametrize("elements", [5, 8])
def test_an_echo_stays_within_the_error_bar(estimator_for, rng, elements):
    array, azimuth = ring(elements), rng.uniform(0, 360, 3000)
    direct = reference.steering(array.positions, azimuth, 10)
    apart = rng.uniform(-180, 180, 3000)
    echo = reference.steering(array.positions, azimuth + apart, 10)
    echo *= 0.5 * np.exp(2j * np.pi * rng.uniform(size=(3000, 1)))
    matrices = svrdoa.covariance(reference.received(rng, direct + echo, 20, 300))
    found = estimator_for(array).estimate(matrices, 300)
    assert np.median(found.fit) < 0.97
    assert covered(found, azimuth) >= 0.8
    assert covered(found[np.abs(apart) > 40], azimuth[np.abs(apart) > 40]) >= 0.9


@pytest.mark.parametrize("elements", [5, 8])
def test_a_poor_match_does_not_hide_a_signal(estimator_for, rng, elements):
    faulty = DistortedRing(elements, 2, coupling=0.3, cables_deg=100)
    matrices = faulty.measure(rng, rng.uniform(0, 360, 400), 10, 15, 64)
    found = estimator_for(faulty.array).estimate(matrices, 64)
    assert np.median(found.fit) < 0.85
    assert found.valid.mean() > 0.99
    assert np.median(found.azimuth_std) > 5


def whip_coupling(positions):
    """Of quarter-wave whips on 50 ohms, by the induced-EMF method (Balanis, Antenna Theory)."""
    apart = np.linalg.norm(positions[:, None] - positions, axis=-1) + np.eye(len(positions))
    lengths = apart, np.hypot(apart, 0.5) + 0.5, np.hypot(apart, 0.5) - 0.5
    sines, cosines = sici(2 * np.pi * np.array(lengths))
    impedance = 15 * np.tensordot([2, -1, -1], cosines - 1j * sines, 1)
    np.fill_diagonal(impedance, 36.5 + 21.25j + 50)
    return impedance[0, 0] * np.linalg.inv(impedance)


@pytest.mark.parametrize(("elements", "spacing"), [(5, 0.2), (5, 0.3), (6, 0.2), (8, 0.25)])
def test_a_rings_coupling_leaves_a_narrow_error_bar(estimator_for, rng, elements, spacing):
    array = svrdoa.Array.uca(elements, 2 * spacing * reference.half_wave_radius(elements), True)
    azimuth = rng.uniform(0, 360, 300)
    responses = reference.steering(array.positions, azimuth, 0) @ whip_coupling(array.positions).T
    matrices = svrdoa.covariance(reference.received(rng, responses, 20, 1024))
    found = estimator_for(array).estimate(matrices, 1024)
    assert np.median(found.fit) < 0.95
    assert found.azimuth_std.max() < 5
    assert covered(found, azimuth) > 0.95
    assert not found.records["misfit"].any()


def test_a_far_weaker_source_hardly_widens_the_error_bar(estimator_for, rng):
    azimuth = rng.uniform(0, 360, (500, 2))
    responses = reference.steering(ring(5).positions, azimuth, 0) * [[1], [0.1]]
    samples = reference.received(rng, responses, 20, 300).sum(axis=1)
    found = estimator_for(ring(5)).estimate(svrdoa.covariance(samples), 300)
    assert np.median(found.azimuth_std) < 1
    assert covered(found, azimuth[:, 0]) > 0.95


def test_the_strongest_source_in_a_real_sky_gets_a_useful_error_bar(estimator_for, real_data):
    sky = np.load(real_data("lofar48.npz"))
    array = svrdoa.Array(sky["positions_m"][:, :2] * sky["frequency_hz"] / reference.C)
    found = estimator_for(array).estimate(sky["covariance"], 390_000)
    assert abs(found.azimuth - sky["azimuth_deg"][0]) < 1.96 * found.azimuth_std < 10
    assert found.deaf == 1 << 46
