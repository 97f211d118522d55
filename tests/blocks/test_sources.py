"""Several sources, and wide signals, through the direction finder."""

import numpy as np
import pytest

import reference
from flowgraphs import collect, collect_records, feed, listen, number_tag, run
from gnuradio import gr, svrdoa

RING = svrdoa.Array.uca(5, 0.35)
MODEL = svrdoa.train(RING, reference.FREQUENCY)


def band(rng, azimuths, count):
    responses = (
        reference.steering(RING.positions, azimuths, 20).T * 10 / np.arange(1, len(azimuths) + 1)
    )
    return responses @ reference.gaussian(rng, len(azimuths), count) + reference.gaussian(
        rng, 5, count
    )


def through(finder, samples, tags=()):
    graph = gr.top_block()
    feed(graph, samples, finder, tags)
    records, messages = collect_records(graph, finder), listen(graph, finder)
    run(graph)
    return svrdoa.record_columns(records()), messages()


@pytest.mark.parametrize("method", ["svr-cfa", "music"])
def test_each_source_gets_a_record_and_a_message(rng, method):
    samples = np.hstack([band(rng, each, 4096) for each in ([], [70], *[[70, 200]] * 5)])
    finder = svrdoa.direction_finder(
        MODEL, method=method, sources="auto", records=True, sample_rate=1e6, settling=0
    )
    rows, messages = through(finder, samples)
    assert rows["source"].tolist() == [0] * 8 + [0, 1] * 20
    assert rows["sample"].tolist() == [1024 * k for k in [*range(8), *np.repeat(range(8, 28), 2)]]
    np.testing.assert_allclose(
        rows["azimuth_deg"], [np.nan] * 4 + [70] * 4 + [70, 200] * 20, atol=0.5
    )
    assert sorted(round(each["azimuth_deg"]) for each in messages if each["valid"]) == [70, 200]


def test_a_fixed_number_of_sources_gives_as_many_records_in_every_window(rng):
    finder = svrdoa.direction_finder(MODEL, 64, sources=2, records=True)
    rows = through(finder, np.hstack([band(rng, [70], 64 * 700), band(rng, [70, 200], 64 * 700)]))[
        0
    ]
    assert rows["source"].tolist() == [0, 1] * 1400
    assert np.mean(rows["valid"] == np.array([1, 0] * 700 + [1, 1] * 700)) > 0.99


def test_the_streams_carry_the_strongest_source(rng):
    graph, finder = gr.top_block(), svrdoa.direction_finder(MODEL, sources="auto")
    feed(graph, band(rng, [70, 100], 4096), finder)
    azimuth = collect(graph, finder)
    run(graph)
    np.testing.assert_allclose(azimuth.data(), [70] * 4, atol=0.5)


@pytest.mark.parametrize("sources", [0, 4, 1.5, "all"])
def test_an_impossible_number_of_sources_changes_nothing(sources):
    finder = svrdoa.direction_finder(MODEL, sources="auto")
    with pytest.raises(ValueError, match="sources"):
        finder.set_sources(sources)
    assert finder.sources() == "auto"


def wide(rng, centre, rate, count=8192):
    hertz = centre + np.fft.fftfreq(count, 1 / rate)
    responses = reference.steering(RING.positions, 70, 30, reference.C / hertz[:, None]).T
    return np.fft.ifft(
        10 * responses * reference.gaussian(rng, count), norm="ortho"
    ) + reference.gaussian(rng, 5, count)


def test_a_wide_band_is_split_by_default_and_follows_a_retune(rng):
    centres, rate = (300e6, 900e6), 200e6
    samples = np.hstack([wide(rng, centre, rate) for centre in centres])
    tags = [number_tag(8192 * k, "rx_freq", centre) for k, centre in enumerate(centres)]
    finder = svrdoa.direction_finder(MODEL, sample_rate=rate, records=True, settling=0)
    rows = through(finder, samples, tags)[0]
    assert rows["frequency_hz"].tolist() == [300e6] * 4 + [900e6] * 4
    np.testing.assert_allclose(rows["azimuth_deg"], 70, atol=0.1)
    np.testing.assert_allclose(rows["elevation_deg"], 30, atol=0.3)


def test_a_wide_signals_spectrum_peaks_at_its_azimuth(rng):
    graph = gr.top_block()
    finder = svrdoa.direction_finder(MODEL, sample_rate=200e6, spectrum=True, settling=0)
    feed(graph, wide(rng, reference.FREQUENCY, 200e6), finder)
    spectra = [collect(graph, finder, port, width) for port, width in enumerate([1, 1, 360])][2]
    run(graph)
    assert np.reshape(spectra.data(), (-1, 360)).argmax(axis=1).tolist() == [70] * 4


def test_a_scan_separates_three_sources_on_one_frequency(rng):
    count = 1 << 16
    inside = np.abs(np.fft.fftfreq(count) - 0.2) < 0.01
    waves = np.fft.ifft(reference.gaussian(rng, 3, count) * inside, norm="ortho")
    responses = reference.steering(RING.positions, [30, 140, 260], 20).T * [12, 10, 8]
    graph, scanner = gr.top_block(), svrdoa.band_scanner(MODEL, 1e6, 256, settling=0)
    feed(graph, responses @ waves + reference.gaussian(rng, 5, count), scanner)
    run(graph)
    found = svrdoa.record_columns(scanner.emitters())
    np.testing.assert_allclose(np.sort(found["azimuth_deg"]), [30, 140, 260], atol=1)
