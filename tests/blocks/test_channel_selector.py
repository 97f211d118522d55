import numpy as np
import pmt
import pytest

import reference
from flowgraphs import (
    collect,
    feed,
    number_tag,
    post,
    run,
    started,
    tag,
    tags_of,
    take,
    time_tag,
    wait_until,
)
from gnuradio import analog, blocks, gr, svrdoa

RATE, CENTRE = 2.4e6, 433.92e6


def tone(hertz, count=120_000, rate=RATE):
    return np.exp(2j * np.pi * hertz / rate * np.arange(count))


def selected(samples, *channel, tags=(), slice_size=None, **settings):
    graph, selector = gr.top_block(), svrdoa.channel_selector(len(samples), *channel, **settings)
    feed(graph, np.asarray(samples, np.complex64), selector, tags, slice_size)
    sinks = [collect(graph, selector, n, 1, blocks.vector_sink_c) for n in range(len(samples))]
    run(graph, slice_size or 10**7)
    return np.array([sink.data() for sink in sinks]), sinks[-1]


@pytest.mark.parametrize(
    ("offset", "bandwidth", "rate"),
    [(300e3, 25e3, 32e3), (-712.3e3, 12.5e3, 16e3), (50e3, 200e3, 300e3), (-1e5, 1.5e6, 2.4e6)],
)
def test_a_channel_comes_out_at_baseband_with_its_phases(offset, bandwidth, rate):
    gains, inside = np.array([[1], [2j], [-0.5 + 1j]]), 0.3 * bandwidth
    output, sink = selected(
        gains * tone(offset + inside), offset, bandwidth, RATE, CENTRE, remove_dc=False
    )

    assert tags_of(sink, "rx_rate") == [(0, rate)]
    assert tags_of(sink, "rx_freq") == [(0, CENTRE + offset)]
    times = tags_of(sink, "sample")[0][1] / RATE + np.arange(output.shape[1]) / rate
    np.testing.assert_allclose(output, gains * np.exp(2j * np.pi * inside * times), atol=2e-3)


@pytest.mark.parametrize("bandwidth", [3e3, 25e3, 37e3, 130e3, 500e3])
def test_the_filter_is_6_db_down_at_the_edge_and_80_db_beyond_it(rng, bandwidth):
    distances = np.r_[0.5, 0.65, -0.65, rng.uniform(0.65, RATE / bandwidth - 0.65, 29)]
    samples = [tone(1e5 + each * bandwidth, 60_000) for each in distances]
    output, _ = selected(samples, 1e5, bandwidth, RATE, remove_dc=False)
    levels = 10 * np.log10(np.mean(np.abs(output) ** 2, axis=1))
    assert levels[0] == pytest.approx(-6, abs=0.2)
    assert levels[1:].max() < -80


def test_a_stock_demodulator_recovers_the_audio_beside_a_strong_neighbour(rng):
    times = np.arange(480_000) / RATE
    wanted = tone(200e3, len(times)) * np.exp(3j * np.sin(2 * np.pi * 1e3 * times))
    samples = wanted + 300 * tone(225e3, len(times)) + 0.01 * reference.gaussian(rng, 1, len(times))
    graph, selector = gr.top_block(), svrdoa.channel_selector(1, 200e3, 25e3, RATE)
    feed(graph, samples.astype(np.complex64), selector)
    demodulator = analog.quadrature_demod_cf(1)
    graph.connect(selector, demodulator)
    sink = collect(graph, demodulator)
    run(graph)
    power = np.abs(np.fft.rfft(sink.data()[100:3300])) ** 2
    assert np.argmax(power) * selector.output_rate() / 3200 == 1000
    assert 10 * np.log10(power.max() / (power.sum() - power.max())) > 25


@pytest.mark.parametrize("channel", [(0, None), (10e3, 100e3), (400e3, 25e3)])
def test_the_output_does_not_depend_on_the_slices(rng, channel):
    samples = reference.gaussian(rng, 2, 30_000) + 3
    tags = [number_tag(0, "rx_rate", RATE), number_tag(10_001, "rx_freq", CENTRE)]
    whole, sliced = (
        selected(samples, *channel, tags=tags, settling=1e-3, slice_size=size)
        for size in (None, 23)
    )
    np.testing.assert_allclose(whole[0], sliced[0], atol=1e-5)
    assert tags_of(whole[1], "sample") == tags_of(sliced[1], "sample")


def test_with_nothing_to_do_it_passes_every_sample_and_tag(rng):
    samples = reference.gaussian(rng, 2, 1001).astype(np.complex64)
    output, sink = selected(samples, tags=[tag(777, "note", pmt.PMT_T)], remove_dc=False)
    np.testing.assert_array_equal(output, samples)
    assert tags_of(sink, "note") == [(777, True)]


def test_it_removes_dc_as_numpy_callers_do(rng):
    samples = reference.gaussian(rng, 3, 10_001) + 5j
    np.testing.assert_array_equal(
        selected(samples, sample_rate=RATE)[0], svrdoa.remove_dc(samples, RATE)
    )


def test_other_tags_and_the_time_stay_with_their_samples():
    burst = tone(300e3) * (np.arange(120_000) >= 60_000)
    tags = [time_tag(0, 100, 0.5), tag(60_000, "burst", pmt.PMT_T)]
    (output,), sink = selected([burst], 300e3, 25e3, RATE, tags=tags)
    edge = np.argmax(np.abs(output) > 0.5)
    assert tags_of(sink, "burst")[0][0] == pytest.approx(edge, abs=1)
    assert sum(tags_of(sink, "rx_time")[0][1]) + edge / 32e3 == pytest.approx(100.525, abs=4e-5)


@pytest.fixture
def running():
    graph, selector = gr.top_block(), svrdoa.channel_selector(3, -200e3, 20e3)
    take(graph, svrdoa.uca_source(svrdoa.Array.uca(3, 0.2), CENTRE), selector, 3, 2**40)
    for channel in range(3):
        graph.connect((selector, channel), blocks.null_sink(gr.sizeof_gr_complex))
    with started(graph):
        wait_until(selector.sample_rate)
        yield selector


def test_a_new_bandwidth_keeps_the_offset_of_a_retune_message(running):
    post(running, "retune", offset=100e3)
    wait_until(lambda: running.offset() == 100e3)
    running.set_bandwidth(10e3)
    assert running.channel() == (100e3, 10e3)
    running.set_bandwidth(None)
    assert running.channel() == (0, None)
    running.set_bandwidth(5e3)
    assert running.channel() == (100e3, 5e3)


@pytest.mark.parametrize(
    "message",
    [
        {"freq": 500e6, "offset": 9e6},
        {"freq": 500e6, "bandwidth": -1.0},
        {"freq": 500e6, "offset": "far"},
        {"freq": -1.0, "offset": 0.0},
    ],
)
def test_a_retune_that_is_refused_changes_nothing(running, message):
    post(running, "retune", **message)
    post(running, "retune", bandwidth=21e3)
    wait_until(lambda: running.bandwidth() == 21e3)
    assert (running.frequency(), running.offset()) == (CENTRE, -200e3)
