import numpy as np
import pytest

import reference
from gnuradio import svrdoa

ARRAY, RATE = svrdoa.Array.kraken(0.3), 2.4e6
FINDER = svrdoa.Music(ARRAY, reference.FREQUENCY)
SOURCE = reference.steering(ARRAY.positions, 60, 0)[:, None]
#: Offsets that look exactly like a source.
OFFSETS = reference.steering(ARRAY.positions, 345, 0)[:, None]


def estimates(samples, snapshots=1024, rate=RATE):
    cleaned = svrdoa.remove_dc(samples, rate)[:, : samples.shape[1] // snapshots * snapshots]
    windows = cleaned.reshape(5, -1, snapshots).swapaxes(0, 1)
    return FINDER.estimate(svrdoa.covariance(windows), snapshots)


@pytest.mark.parametrize("count", [1, 7, 255, 256, 1001])
def test_a_constant_leaves_exactly_nothing(vector_target, count):
    assert not svrdoa.remove_dc(0.37 * OFFSETS * np.ones(count)).any()


def test_the_first_block_loses_its_own_mean(vector_target, rng):
    samples = reference.gaussian(rng, 3, 251) + 4 - 2j
    expected = samples - samples.mean(axis=1, keepdims=True)
    np.testing.assert_allclose(svrdoa.remove_dc(samples), expected, atol=1e-5)


@pytest.mark.parametrize("rate", [None, 48e3, RATE])
@pytest.mark.parametrize("snapshots", [16, 1024, 65536])
@pytest.mark.parametrize("size", [0.1, 1, 1000])
def test_a_steady_offset_is_never_a_source(rng, rate, snapshots, size):
    samples = size * OFFSETS + reference.gaussian(rng, 5, 131_072)
    assert not estimates(samples, snapshots, rate).valid.any()


@pytest.mark.parametrize("hertz", [30, -30, 300, 5000])
@pytest.mark.parametrize(("amplitude", "after"), [(10, 0.003), (0.5, 0.03)])
def test_a_carrier_near_the_centre_stays_and_the_offset_goes(rng, hertz, amplitude, after):
    carrier = amplitude * SOURCE * np.exp(2j * np.pi * hertz / RATE * np.arange(480_000))
    found = estimates(carrier + 3 * OFFSETS + reference.gaussian(rng, 5, 480_000))
    assert np.abs(found.azimuth[found.valid] - 60).max() < 20
    late = found[int(after * RATE / 1024) :]
    assert late.valid.all()
    assert np.median(late.snr_db) == pytest.approx(20 * np.log10(amplitude), abs=1)


@pytest.mark.parametrize("size", [0.2, 1, 30])
def test_a_step_in_the_offset_spoils_no_window_but_its_own(rng, size):
    steps = np.repeat([1, 3, 2, 0], 100_003) * size
    found = estimates(steps * OFFSETS + reference.gaussian(rng, 5, len(steps)))
    assert set(np.flatnonzero(found.valid)) <= {k * 100_003 // 1024 for k in (1, 2, 3)}


def test_a_drifting_offset_is_no_source(rng):
    drift = 2 + np.linspace(0, 1, 1_000_000)
    assert not estimates(drift * OFFSETS + reference.gaussian(rng, 5, len(drift))).valid.any()


@pytest.mark.parametrize("hertz", [2e3, 100e3, None])
def test_a_strong_burst_leaves_no_ghost(rng, hertz):
    steps = np.arange(40_960)
    wave = (
        np.exp(2j * np.pi * hertz / RATE * steps) if hertz else reference.gaussian(rng, len(steps))
    )
    samples = (
        1000 * SOURCE * wave * (steps < 4096) + OFFSETS + reference.gaussian(rng, 5, len(steps))
    )
    assert estimates(samples).valid.tolist() == [True] * 4 + [False] * 36


def test_samples_that_are_not_finite_spoil_only_themselves(rng):
    samples = 5 * OFFSETS + reference.gaussian(rng, 5, 4096)
    samples[2, 1500] = np.nan
    cleaned = svrdoa.remove_dc(samples)
    assert np.isnan(cleaned).sum() == 1
    assert np.abs(np.nanmean(cleaned, axis=1)).max() < 0.1
