"""Signals that are too wide for one wavelength."""

import numpy as np
import pytest
import soundfile

import reference
from gnuradio import svrdoa

RATE, SOUND = 8000, 343
RING = svrdoa.Array.uca(5, 0.15, wave_speed=SOUND)
#: Ambiguous at every frequency above about 600 Hz.
SQUARE = svrdoa.Array.uca(4, 0.2, wave_speed=SOUND)
LINE = svrdoa.Array.ula(4, 0.2, SOUND, azimuth_range=(-90, 90))


def wave(rng, array, azimuth, elevation, snr_db, band=(0, RATE), count=2048):
    """Complex samples about RATE / 2, with each frequency delayed exactly; and those in band."""
    hertz = RATE / 2 + np.fft.fftfreq(count, 1 / RATE)
    inside = (band[0] <= hertz) & (hertz <= band[1])
    phases = np.angle(reference.steering(array.points, azimuth, elevation, SOUND))  # at 1 Hz
    spectra = np.exp(1j * phases[..., None] * hertz) * reference.gaussian(
        rng, len(azimuth), 1, count
    )
    return np.fft.ifft(10 ** (snr_db / 20) * inside * spectra, norm="ortho"), hertz[inside]


def with_noise(rng, samples):
    return samples + reference.gaussian(rng, *samples.shape)


def wideband(array):
    return svrdoa.Wideband(array, RATE, RATE / 2)


@pytest.mark.parametrize(
    ("array", "elevation", "snr_db", "band"),
    [
        (RING, 20, 10, (0, RATE)),
        (RING, 20, -8, (0, RATE)),
        (SQUARE, 30, 10, (3000, 7000)),
        (SQUARE, 30, 10, (300, 600)),
        (LINE, 0, 5, (2000, 6000)),
    ],
    ids=["ring", "weak", "every bin ambiguous", "low", "line"],
)
def test_the_bins_together_come_near_their_bound(rng, array, elevation, snr_db, band):
    samples, hertz = wave(rng, array, np.full(200, 37), elevation, snr_db, band)
    found = wideband(array).estimate(with_noise(rng, samples))
    errors = reference.wrap(found.azimuth - 37)
    one = svrdoa.cramer_rao_bound(array, 1000, 37, elevation, snr_db, 1).azimuth
    assert found.valid.all()
    assert reference.rms(errors) < 1.3 * one * 1000 / np.linalg.norm(hertz)
    assert np.mean(abs(errors) < 1.96 * found.azimuth_std) > 0.88
    assert abs(np.median(found.elevation) - elevation) < 1.5


def test_a_tone_between_two_bins_keeps_its_own_wavelength(vector_target, rng):
    line = svrdoa.Array.ula(4, 0.1, SOUND, azimuth_range=(-90, 90))
    delays = line.points[:, 1:2] * np.sin(np.radians(55)) / SOUND
    tone = np.cos(2 * np.pi * 1041 * (np.arange(4096) / 16000 + delays))
    found = svrdoa.Wideband(line, 16000).estimate(tone + 0.01 * rng.standard_normal(tone.shape))
    assert found.azimuth == pytest.approx(55, abs=0.2)


def test_a_narrow_signal_on_an_ambiguous_array_gets_a_wide_error_bar(rng):
    samples = wave(rng, SQUARE, rng.uniform(0, 360, 40), 20, 10, (5000, 5050))[0]
    assert np.median(wideband(SQUARE).estimate(with_noise(rng, samples)).azimuth_std) > 30


def test_a_neighbour_in_other_bins_does_not_pull(rng):
    wanted = wave(rng, RING, np.full(20, 70), 20, 10, (500, 6000))[0]
    other = wave(rng, RING, np.full(20, 110), 20, 15, (6500, 7500))[0]
    found = wideband(RING).estimate(with_noise(rng, wanted + other))
    assert abs(found.azimuth - 70).max() < 0.15


def test_sources_that_share_their_bins_are_counted(rng):
    first, second = (wave(rng, RING, np.full(4, each), 20, 30)[0] for each in (70, 200))
    found = wideband(RING).estimate_all(with_noise(rng, np.r_[first, first + 0.5 * second]))
    assert found.valid.sum(axis=1).tolist() == [1] * 4 + [2] * 4
    np.testing.assert_allclose(found.azimuth[4:, :2], [[70, 200]] * 4, atol=0.3)


def test_noise_silence_and_nan_are_no_signal(rng):
    samples = reference.gaussian(rng, 600, 5, 512) * np.c_[[1, 2, 1, 0.5, 1]]
    samples[0], samples[1], samples[2, 3] = 0, np.nan, 0
    assert not wideband(RING).estimate(samples).valid.any()


@pytest.mark.parametrize(
    ("samples", "cause"),
    [
        (np.ones((2048, 5), complex), "shape"),
        (np.ones((5, 100), complex), "needs 512 samples"),
        (np.ones((5, 2048)), "none for real"),
    ],
)
def test_unsuitable_samples_are_named(samples, cause):
    with pytest.raises(ValueError, match=cause):
        wideband(RING).estimate(samples)


@pytest.mark.parametrize(("name", "truth"), [("1", [(180, 20)]), ("2", [(180, 20), (225, 35)])])
def test_real_talkers_are_counted_and_found(real_data, name, truth):
    samples, rate = soundfile.read(real_data(f"talkers{name}.wav"))
    array = svrdoa.Array(0.02285 * np.array([(1, 1), (-1, 1), (-1, -1), (1, -1)]), SOUND)
    found = svrdoa.Wideband(array, rate).estimate_all(samples.T)
    found = found[found.valid]
    np.testing.assert_allclose(np.c_[found.azimuth, found.elevation], truth, atol=2)
