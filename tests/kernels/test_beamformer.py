import numpy as np
import pytest

import reference
from broadcasts import babbling_fm, fm, on_array, plane_wave, sinr
from gnuradio import svrdoa
from reference import FREQUENCY

RING = svrdoa.Array.uca(5, 0.35)
BEAMS = svrdoa.Beamformer(RING, FREQUENCY)
RATE, COUNT = 20e3, 8192
WANTED = fm(COUNT, RATE, 1000)


def scenes(count):
    """A generator, the wanted azimuth, and another that is at least 40 degrees from it."""
    for seed in range(count):
        rng = np.random.default_rng(seed)
        azimuth = rng.uniform(0, 360)
        yield rng, azimuth, azimuth + rng.uniform(40, 320)


@pytest.mark.parametrize("count", [1, 15, 1001])
def test_delay_and_sum_is_the_mean_of_the_aligned_channels(vector_target, rng, count):
    samples, response = reference.gaussian(rng, 5, count), plane_wave(RING.positions, 77, 20)
    assert np.allclose(BEAMS.delay_and_sum(77, 20), response / 5, atol=1e-6)
    beam = BEAMS.apply(samples, 77, 20, method="delay-and-sum", snapshots=100)
    assert np.allclose(beam, response.conj() @ samples / 5, atol=1e-5)


@pytest.mark.parametrize("method", ["mvdr", "delay-and-sum"])
@pytest.mark.parametrize("snr_db", [-10, 10, 50])
def test_five_elements_gain_six_and_a_half_decibels(method, snr_db):
    signal = fm(8 * COUNT, RATE, 1000)
    for rng, azimuth, _ in scenes(3):
        samples = on_array(rng, RING.positions, [(azimuth, signal)], snr_db, phase_error=3)
        beam = BEAMS.apply(samples, azimuth + 3, method=method, snapshots=512)
        assert sinr(beam, signal) - snr_db > 6.5
        assert np.vdot(signal, beam) / len(beam) == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize(
    ("snr_db", "other_db", "least_db"), [(5, 10, 9), (40, 10, 22), (40, 30, 22), (40, -10, 28)]
)
def test_another_station_is_nulled_in_spite_of_errors(vector_target, snr_db, other_db, least_db):
    for rng, azimuth, elsewhere in scenes(10):
        other = 10 ** (other_db / 20) * babbling_fm(rng, COUNT, RATE)
        samples = on_array(rng, RING.positions, [(azimuth, WANTED), (elsewhere, other)], snr_db, 3)
        assert sinr(BEAMS.apply(samples, azimuth - 3), WANTED) > least_db


def test_stations_whose_carriers_coincide_are_told_apart():
    # Half of each one's power is in its carrier, so the two are correlated.
    wanted, other = fm(COUNT, RATE, 1000, 1100), 3.2 * fm(COUNT, RATE, 1700, 1900)
    for rng, azimuth, elsewhere in scenes(10):
        samples = on_array(rng, RING.positions, [(azimuth, wanted), (elsewhere, other)], 30, 3)
        assert sinr(BEAMS.apply(samples, azimuth), wanted) > 22


@pytest.mark.parametrize("delay", [0, 1, 5])
@pytest.mark.parametrize("snr_db", [5, 40])
def test_an_echo_does_not_cancel_its_source(delay, snr_db):
    for rng, azimuth, elsewhere in scenes(20):
        signal = babbling_fm(rng, COUNT, RATE, 500)
        echo = 0.7 * np.exp(2j * np.pi * rng.random()) * np.roll(signal, delay)
        samples = on_array(rng, RING.positions, [(azimuth, signal), (elsewhere, echo)], snr_db, 3)
        weights = BEAMS.mvdr(reference.covariance(samples), COUNT, azimuth + 3)
        power = np.mean(np.abs(weights.conj() @ samples) ** 2)
        assert 10 * np.log10(power / np.sum(np.abs(weights) ** 2)) > 3  # over one element


def test_the_other_station_is_not_heard_during_a_pause():
    for rng, azimuth, elsewhere in scenes(10):
        samples = on_array(rng, RING.positions, [(elsewhere, WANTED)], 40, 3)
        assert np.mean(np.abs(BEAMS.apply(samples, azimuth)) ** 2) < 1e-3


@pytest.mark.parametrize(
    "array",
    [
        svrdoa.Array.ula(2, 0.45),
        svrdoa.Array.uca(3, 0.25),
        svrdoa.Array.ula(16, 0.45),
        svrdoa.Array.ura(3, 4, 0.45),
        svrdoa.Array(0.2 * np.array([[1, 1, 1], [1, -1, -1], [-1, 1, -1], [-1, -1, 1], [0, 0, 0]])),
        svrdoa.Array.uca(5, 0.35, azimuth_range=(0, 60)),
    ],
    ids=["pair", "triangle", "line", "panel", "solid", "sector"],
)
def test_every_geometry_nulls_a_stronger_station(array, rng):
    waves = [(25, WANTED), (-40, 3.2 * babbling_fm(rng, COUNT, RATE))]
    samples = on_array(rng, array.positions, waves, 30, 3)
    assert sinr(svrdoa.Beamformer(array, FREQUENCY).apply(samples, 28), WANTED) > 20


def test_an_azimuth_alone_finds_a_raised_source(rng):
    samples = on_array(rng, RING.positions, [(190, 3.2 * babbling_fm(rng, COUNT, RATE))], 30)
    samples += np.outer(plane_wave(RING.positions, 60, 55), WANTED)
    assert sinr(BEAMS.apply(samples, 62), WANTED) > 22


def test_without_an_azimuth_it_follows_the_strongest_from_the_first_sample(rng):
    other = babbling_fm(rng, COUNT, RATE)
    samples = on_array(rng, RING.positions, [(200, WANTED), (70, 0.5 * other)], 30, 3)
    assert sinr(BEAMS.apply(samples, snapshots=512)[:200], WANTED[:200]) > 20


def test_two_sources_of_one_strength_do_not_take_turns(rng):
    other = babbling_fm(rng, COUNT, RATE)
    samples = on_array(rng, RING.positions, [(200, WANTED), (70, other)], 15)
    beam = BEAMS.apply(samples, snapshots=256)
    assert max(sinr(beam, WANTED), sinr(beam, other)) > 15


def test_a_moving_source_is_followed_without_clicks_or_phase_jumps(vector_target, rng):
    path = np.array([plane_wave(RING.positions, at) for at in np.linspace(30, 90, COUNT)]).T
    errors = np.exp(0.05j * rng.standard_normal((5, 1)))
    beam = BEAMS.apply(errors * path + 1e-4 * reference.gaussian(rng, 5, COUNT), snapshots=250)
    assert np.abs(np.diff(beam)).max() < 2e-3
    assert np.abs(beam - 1).max() < 0.15


def test_bad_samples_spoil_nothing_but_themselves(rng):
    samples = on_array(rng, RING.positions, [(40, WANTED)], 30)
    samples[:, :600], samples[2, 3000], samples[3, 3001] = 0, np.nan, np.inf
    beam = BEAMS.apply(samples, 40, snapshots=512)
    assert np.isfinite(beam).all()
    assert sinr(beam[3002:], WANTED[3002:]) > 35


def test_weights_broadcast_and_do_not_depend_on_the_scale(rng):
    samples = on_array(
        rng, RING.positions, [(40, WANTED), (160, babbling_fm(rng, COUNT, RATE))], 20
    )
    matrices = np.array([1e-20, 1, 1e20])[:, None, None, None] * reference.covariance(samples)
    weights = BEAMS.mvdr(matrices, COUNT, [40, 160])
    assert weights.shape == (3, 2, 5)
    assert np.allclose(weights, weights[1], atol=1e-3)
    responses = np.array([plane_wave(RING.positions, at) for at in (40, 160)])
    assert np.allclose(weights[1].conj() @ responses.T, np.eye(2), atol=0.03)


def test_mistakes_are_named():
    with pytest.raises(ValueError, match=r"shape \(5, count\)"):
        BEAMS.apply(np.ones((100, 5)), 10)
    with pytest.raises(ValueError, match=r"shape \(\.\.\., 5, 5\)"):
        BEAMS.mvdr(np.eye(4), 100, 10)
    with pytest.raises(ValueError, match="azimuth must be"):
        BEAMS.delay_and_sum(np.nan)
    with pytest.raises(ValueError, match="method"):
        BEAMS.apply(np.ones((5, 100)), method="capon")
