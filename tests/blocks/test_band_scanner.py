import numpy as np
import pmt
import pytest

import reference
from busy_band import ARRAY, CENTRE, RATE, BusyBand
from flowgraphs import collect, feed, listen, number_tag, run, tag
from gnuradio import gr, svrdoa

MODEL = svrdoa.train(ARRAY, CENTRE)


def scan(samples, *arguments, tags=(), slice_size=None, model=MODEL, **settings):
    graph, scanner = gr.top_block(), svrdoa.band_scanner(model, *arguments, **settings)
    feed(graph, samples.astype(np.complex64), scanner, tags, slice_size)
    bins = settings.get("bins", 1024)
    sinks, messages = (
        [collect(graph, scanner, port, bins) for port in range(3)],
        listen(graph, scanner, "emitters"),
    )
    run(graph)
    return scanner.emitters(), [np.reshape(sink.data(), (-1, bins)) for sink in sinks], messages()


@pytest.mark.parametrize("seed", range(4))
def test_ten_emitters_and_a_hopper_are_found_and_nothing_else(seed):
    band = BusyBand(seed)
    emitters = scan(band.samples, RATE)[0]
    truth = band.emitters
    assert len(emitters) == len(truth)
    np.testing.assert_allclose(emitters["frequency"], CENTRE + truth["offset"], atol=1500)
    assert np.abs(reference.wrap(emitters["found"]["azimuth"] - truth["azimuth"])).max() < 1
    np.testing.assert_allclose(emitters["found"]["elevation"], truth["elevation"], atol=2)
    window = 64 * 1024 / RATE
    np.testing.assert_allclose(emitters["first_time"], truth["start"], atol=window)
    np.testing.assert_allclose(emitters["last_time"], truth["end"], atol=window)
    steady = truth["end"] - truth["start"] > 0.3
    np.testing.assert_allclose(emitters["bandwidth"][steady], truth["bandwidth"][steady], atol=3000)
    np.testing.assert_allclose(
        emitters["found"]["power_db"][steady], truth["power_db"][steady], atol=0.7
    )


@pytest.mark.parametrize("elements", [3, 5, 7])
def test_bins_match_the_reference_at_their_own_wavelengths(vector_target, rng, elements):
    array, rate, count = svrdoa.Array.uca(elements, 0.17), 200e6, 64 * 13
    frequencies = CENTRE + np.fft.fftfreq(count, 1 / rate)
    responses = reference.steering(array.positions, 70, 40, reference.C / frequencies[:, None]).T
    samples = np.fft.ifft(
        responses * reference.gaussian(rng, count)
    ) * count + 0.03 * reference.gaussian(rng, elements, count)
    settings = {"model": svrdoa.train(array, CENTRE), "bins": 64, "snapshots": 13}

    power, azimuth, elevation = scan(samples, rate, **settings)[1]

    taper = np.cos(2 * np.pi * np.outer(np.arange(64) / 64, range(4))) @ [
        0.35875,
        -0.48829,
        0.14128,
        -0.01168,
    ]
    spectra = np.fft.fftshift(np.fft.fft(samples.reshape(elements, 13, 64) * taper), axes=-1)
    expected = 10 * np.log10(np.mean(np.abs(spectra) ** 2, axis=(0, 1)) / 64 / np.sum(taper**2))
    clear = np.r_[3:28, 37:61]  # of DC, and of the edges where the band wraps round
    np.testing.assert_allclose(power[0, clear], expected[clear], atol=1e-3)
    np.testing.assert_allclose(azimuth[0, clear], 70, atol=0.5)
    np.testing.assert_allclose(elevation[0, clear], 40, atol=0.7)
    np.testing.assert_array_equal(scan(samples, rate, slice_size=7, **settings)[1][1], azimuth)


def test_noise_and_a_dc_spike_are_no_emitters(rng):
    samples = reference.gaussian(rng, 5, 2_000_000) + 20 * reference.gaussian(rng, 5, 1)
    assert len(scan(samples, RATE)[0]) == 0


def test_a_retune_keeps_the_emitters_at_their_own_frequencies(rng):
    wave = 3 * np.exp(0.2j * np.pi * np.arange(40_000))
    samples = ARRAY.response(CENTRE, 60)[:, None] * wave + reference.gaussian(rng, 5, 40_000)
    tags = [
        tag(0, "rx_rate", pmt.from_double(30e3)),
        tag(20_000, "rx_freq", pmt.from_double(CENTRE + 1e6)),
    ]
    emitters, _, messages = scan(samples, tags=tags, bins=256, snapshots=16)
    np.testing.assert_allclose(emitters["frequency"] - CENTRE, [3e3, 1.003e6], atol=20)
    assert [round(each["azimuth_deg"]) for each in messages[-1]] == [60, 60]


@pytest.mark.parametrize(
    ("settings", "cause"), [({"bins": 1000}, "power of two"), ({"snapshots": 1}, "snapshots")]
)
def test_a_wrong_parameter_is_named(settings, cause):
    with pytest.raises(ValueError, match=cause):
        svrdoa.band_scanner(MODEL, RATE, **settings)


def test_an_emitter_is_listed_once_after_tuning_away_and_back(rng):
    wave = 3 * np.exp(0.2j * np.pi * np.arange(60_000))
    samples = ARRAY.response(CENTRE, 60)[:, None] * wave + reference.gaussian(rng, 5, 60_000)
    tags = [number_tag(20_000 * k, "rx_freq", CENTRE + 1e6 * (k == 1)) for k in range(3)]
    emitters = scan(samples, 30e3, tags=tags, bins=256, snapshots=16)[0]
    np.testing.assert_allclose(emitters["frequency"] - CENTRE, [3e3, 1.003e6], atol=20)
    assert (emitters["first_time"][0], emitters["last_time"][0] > 1.8) == (0, True)


def test_a_scan_shorter_than_a_second_ends_with_a_message():
    emitters, _, (message,) = scan(BusyBand(0).samples, RATE)
    assert [each["frequency_hz"] for each in message] == emitters["frequency"].tolist()


@pytest.mark.parametrize("cycles", [0.004, 0.02, 0.0417, -0.3])
def test_removing_dc_beside_a_very_strong_carrier_makes_no_emitter(rng, cycles):
    wave = 1000 * np.exp(2j * np.pi * cycles * np.arange(300_000))
    samples = ARRAY.response(CENTRE, 60)[:, None] * wave + reference.gaussian(rng, 5, 300_000)
    emitters = scan(samples + 3 * reference.gaussian(rng, 5, 1), RATE)[0]
    assert emitters["frequency"] == pytest.approx([CENTRE + cycles * RATE], abs=100)
