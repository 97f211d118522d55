"""A scan lists transmitters."""

from functools import partial

import numpy as np
import pytest

import reference
import street
from street import CENTRE, RATE, clipped, scan

COUNT = 10 * 65536
SECONDS = np.arange(COUNT) / RATE
wave, noise = partial(street.wave, count=COUNT), partial(street.noise, count=COUNT)


def assert_lists(samples, *azimuths):
    emitters = scan(samples)[0]
    assert np.sort(emitters["azimuth_deg"]) == pytest.approx(sorted(azimuths), abs=1)
    return emitters


@pytest.mark.parametrize("kind", ["voice", "noise"])
@pytest.mark.parametrize("alike", [True, False])
def test_an_image_is_no_emitter(rng, kind, alike):
    both = wave(rng, 60, 217e3, 40, kind) + wave(rng, 200, -530e3, 35, kind)
    leak = 0.03 * (1 if alike else reference.gaussian(rng, 5, 1))
    assert_lists(both + leak * both.conj() + noise(rng), 60, 200)


def test_a_weak_transmitter_at_the_mirrored_frequency_is_one(rng):
    assert_lists(wave(rng, 60, 2e5, 40) + wave(rng, 130, -2e5, 10) + noise(rng), 60, 130)


@pytest.mark.parametrize("kind", ["voice", "broadcast", "fsk"])
@pytest.mark.parametrize("limit", [30, 100])
def test_the_harmonics_of_clipping_are_no_emitters(rng, kind, limit):
    assert_lists(clipped(wave(rng, 75, 291e3, 45, kind) + noise(rng), limit), 75)


def test_intermodulation_is_no_emitter_and_a_weak_transmitter_still_is(rng):
    both = wave(rng, 60, 2e5, 40) + wave(rng, 200, -3.3e5, 37)
    assert_lists(clipped(both + wave(rng, 300, 6.1e5, 18) + noise(rng), 130), 60, 200, 300)
    assert_lists(both * (1 - 1e-6 * np.abs(both) ** 2) + noise(rng), 60, 200)


@pytest.mark.parametrize(
    ("slot", "second", "snr_db", "weaker_db"),
    [(0.03, 90, 20, 0), (0.03, 250, 20, 10), (0.0046, 170, 0, 3), (0.06, 100, 40, 0)],
)
def test_two_radios_in_alternate_time_slots_are_two(rng, slot, second, snr_db, weaker_db):
    first, other = wave(rng, 60, 1e5, snr_db), wave(rng, second, 1e5, snr_db - weaker_db)
    turns = np.where(SECONDS // slot % 2, other, first) * (SECONDS % slot < 0.92 * slot)
    assert_lists(turns + noise(rng), 60, second)


@pytest.mark.parametrize(
    ("dwell", "channels", "duty"), [(0.02, 15, 1), (0.002, 8, 1), (0.05, 5, 0.9), (0.02, 9, 0.2)]
)
def test_a_hopper_is_one_emitter_beside_a_steady_one_on_its_mast(rng, dwell, channels, duty):
    hertz = 1e5 * (SECONDS // dwell * 7 % channels - channels / 2 + 0.3)
    hops = np.exp(2j * np.pi * np.cumsum(hertz) / RATE) * (SECONDS % dwell < duty * dwell)
    samples = hops * wave(rng, 60, 0, 15) + wave(rng, 60, 1.1e6, 10) + noise(rng)
    emitters = assert_lists(samples, 60, 60)
    assert emitters["hops"][0] >= channels - 1
    assert emitters["hops"][1] == 1
    assert emitters["bandwidth_hz"][0] == pytest.approx(np.ptp(hertz), abs=3e4)
    assert emitters["frequency_hz"][0] == pytest.approx(CENTRE - 2e4, abs=2e4)
    assert [each["hops"] > 1 for each in scan(samples)[1]].count(True) == 1


@pytest.mark.parametrize("kind", ["voice", "noise"])
@pytest.mark.parametrize("share", [1, 0.5])
def test_transmitters_on_one_mast_are_no_hopper(rng, kind, share):
    samples = noise(rng)
    for offset in -4e5, 1e5, 3e5, 5e5:
        on = rng.permutation(10) < 10 * share
        samples += wave(rng, 60, offset, 20, kind) * np.repeat(on, COUNT // 10)
    assert_lists(samples, 60, 60, 60, 60)
