import numpy as np
import pytest

import reference
from gnuradio import svrdoa

ARRAY = svrdoa.Array.uca(5, 0.4)


def simulator(**settings):
    return svrdoa.Simulator(ARRAY, reference.FREQUENCY, **settings)


def noise(seed, count):
    return np.array([reference.threefry_gaussian(seed, n, np.arange(count)) for n in range(5)])


def test_the_reference_generator_gives_the_published_answer():
    """Random123's known answer for Threefry-2x32 with 13 rounds and all zeros."""
    words = reference.threefry(np.zeros(1, np.uint32), np.zeros(1, np.uint32), 0, rounds=13)
    assert [int(word[0]) for word in words] == [0x9D1C5EC6, 0x8BD50731]


@pytest.mark.parametrize("count", [1, 255, 777])
def test_samples_match_the_reference(vector_target, count):
    seed, index = 2**63 + 12345, np.arange(count)
    waves = [reference.threefry_gaussian(seed, 64, index), np.exp(-2j * np.pi * 0.123 * index)]
    wavelengths = reference.C / (reference.FREQUENCY + np.array([[0], [-123e3]]))
    responses = reference.steering(ARRAY.positions, [60, 250], [10, 45], wavelengths)
    responses[0] *= 10**0.5

    samples = simulator(
        azimuth=[60, 250],
        elevation=[10, 45],
        snr_db=[10, 0],
        signal=["noise", "tone"],
        tone_offset=-123e3,
        seed=seed,
    ).generate(count)

    np.testing.assert_allclose(samples, responses.T @ waves + noise(seed, count), atol=5e-5)


def test_a_moving_source_has_its_own_angles_at_each_sample(vector_target):
    index = np.arange(1001)
    elevation = 90 - np.abs(90 - (80 + 0.05 * index))  # it turns back at the zenith
    moving = simulator(
        azimuth=350,
        elevation=80,
        azimuth_rate=100,
        elevation_rate=50,
        sample_rate=1000,
        snr_db=0,
        signal="tone",
        tone_offset=0,
    )
    expected = reference.steering(ARRAY.positions, 350 + 0.1 * index, elevation).T
    np.testing.assert_allclose(moving.generate(1001), expected + noise(0, 1001), atol=2e-5)
    np.testing.assert_allclose(moving.angles(), [[90.1], [49.95]])


def test_a_krakens_phases_are_those_worked_out_by_hand():
    source = svrdoa.Simulator(
        svrdoa.Array.kraken(0.25),
        reference.FREQUENCY,
        azimuth=30,
        snr_db=120,
        signal="tone",
        tone_offset=0,
    )
    phases = np.angle(source.generate(1)[:, 0], deg=True)
    np.testing.assert_allclose(phases, [77.94, -18.71, -89.51, -36.61, 66.88], atol=0.01)


def test_samples_do_not_depend_on_how_they_are_asked_for(vector_target):
    settings = {"azimuth": [10, 99], "azimuth_rate": [0, 5e4], "signal": ["noise", "tone"]}
    sliced = simulator(**settings)
    pieces = [sliced.generate(count) for count in (1, 0, 254, 2, 700, 43)]
    np.testing.assert_array_equal(np.hstack(pieces), simulator(**settings).generate(1000))


def test_noise_is_white_gaussian_and_of_unit_power():
    samples = simulator(snr_db=-np.inf, seed=4).generate(400_000)
    shifted = np.vstack([samples[:, 1:], samples[:, :-1], samples[:, 1:].conj()])
    np.testing.assert_allclose(reference.covariance(shifted), np.eye(15), atol=0.007)
    assert np.mean(np.abs(samples) ** 4) == pytest.approx(2, abs=0.02)


def test_a_moving_source_goes_on_when_another_setting_changes():
    moving = simulator(azimuth=10, azimuth_rate=1000, sample_rate=1000)
    moving.generate(50)
    moving.set_snr_db(3)
    moving.generate(50)
    assert moving.angles()[0] == pytest.approx([110])
    moving.set_azimuth(10)
    assert moving.angles()[0] == pytest.approx([10])


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"elevation": 91}, "elevation"),
        ({"azimuth": np.nan}, "azimuth"),
        ({"snr_db": np.nan}, "snr_db"),
        ({"azimuth": [1, 2], "snr_db": [1, 2, 3]}, "one for each source"),
        ({"signal": "speech"}, "signal"),
        ({"tone_offset": 6e5}, "half the sample rate"),
        ({"sample_rate": 0}, "sample rate"),
        ({"seed": -1}, "seed"),
    ],
)
def test_a_wrong_setting_is_named(settings, cause):
    with pytest.raises(ValueError, match=cause):
        simulator(**settings)


def test_given_faults_follow_their_formula(vector_target, rng):
    shifts, coupling = rng.normal(0, 0.02, (5, 2)), np.eye(5) + 0.2 * reference.gaussian(rng, 5, 5)
    shifts -= shifts.mean(axis=0)
    faults = svrdoa.Faults([0, 6, 0, -6, 0], [0, 0, 90, 30, 0], shifts, coupling, dead=[4])
    gains = np.array([1, 1.99526, 1j, 0.50119 * np.exp(1j * np.pi / 6), 0])
    expected = gains * (coupling @ reference.steering(ARRAY.positions + shifts, 70, 20))
    source = simulator(
        azimuth=70, elevation=20, snr_db=0, signal="tone", tone_offset=0, faults=faults
    )
    np.testing.assert_allclose(source.generate(99), expected[:, None] + noise(0, 99), atol=5e-5)
    np.testing.assert_allclose(
        faults.response(ARRAY, reference.FREQUENCY, 70, 20), expected, atol=2e-5
    )


def test_drawn_faults_have_their_sizes():
    array, azimuth = svrdoa.Array.uca(64, 5), np.arange(0, 360, 5)
    ideal = reference.steering(array.positions, azimuth, 0)

    def departure(**sizes):
        return svrdoa.Faults(**sizes).response(array, reference.FREQUENCY, azimuth) / ideal

    assert reference.rms(20 * np.log10(np.abs(departure(gain_db=2)))) == pytest.approx(2, rel=0.25)
    assert reference.rms(np.angle(departure(phase_deg=20), deg=True)) == pytest.approx(20, rel=0.25)
    assert reference.rms(np.angle(departure(position_m=0.01))) == pytest.approx(0.0628, rel=0.2)
    assert reference.rms(np.abs(departure(pattern=0.1) - 1)) == pytest.approx(0.1, rel=0.15)
    assert reference.rms(np.abs(departure(coupling=0.2) - 1)) == pytest.approx(
        0.2 * 2.16**0.5, rel=0.1
    )


@pytest.mark.parametrize("signal", ["noise", "tone"])
def test_echoes_are_copies_of_the_first_source_from_elsewhere(vector_target, signal):
    scene = {"azimuth": [70, 200], "signal": signal, "tone_offset": [0, 1e5]}
    echoes = {"echo_azimuth": [130, 290], "echo_elevation": 10, "echo_phase": [40, -110]}
    plain = simulator(**scene).generate(99)
    alone = simulator(**scene, snr_db=[20, -np.inf]).generate(99) - noise(0, 99)
    wave = alone[0] / reference.steering(ARRAY.positions, 70, 0)[0]
    gains = [0.5, 0.2] * np.exp(1j * np.radians(echoes["echo_phase"]))
    added = np.outer(gains @ reference.steering(ARRAY.positions, [130, 290], 10), wave)
    source = simulator(**scene, **echoes, echo=[0.5, 0.2])
    np.testing.assert_allclose(source.generate(99), plain + added, atol=1e-3)
    assert source.angles()[0].tolist() == [70, 200]


def test_an_echo_that_cannot_be_is_refused_and_changes_nothing():
    source = simulator(echo=0.5)
    with pytest.raises(ValueError, match="amplitude must be 0 or more"):
        source.set_echo(-1)
    np.testing.assert_equal(source.generate(9), simulator(echo=0.5).generate(9))
