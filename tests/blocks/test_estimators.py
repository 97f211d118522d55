import numpy as np
import pmt
import pytest

import reference
from flowgraphs import (
    collect,
    collect_records,
    estimator,
    feed,
    listen,
    run,
    tag,
    take,
    time_tag,
    wait_until,
)
from gnuradio import blocks, gr, svrdoa

ARRAY = svrdoa.Array.kraken(0.35)
MODEL = svrdoa.train(ARRAY, reference.FREQUENCY)
RATE = tag(0, "rx_rate", pmt.from_double(3200))  # 100 windows a second

pytestmark = pytest.mark.parametrize("method", ["svr-cfa", "music"])


def windows(rng, azimuth, elevation=25, snr_db=20, wavelength=1.0):
    """A stream with a window of 32 samples for each azimuth."""
    responses = reference.steering(ARRAY.positions, azimuth, elevation, wavelength)
    return np.hstack(reference.received(rng, responses, snr_db, 32))


def chain(samples, method, tags=(), slice_size=None, **options):
    graph, matrices = gr.top_block(), svrdoa.covariance_estimator(5, 32)
    feed(graph, samples, matrices, tags, slice_size)
    return graph, estimator(graph, matrices, MODEL, method, **options)[1]


def angles_of(samples, method, tags=(), slice_size=None):
    graph, block = chain(samples, method, tags, slice_size)
    sinks = [collect(graph, block, port) for port in (0, 1)]
    listen(graph, block)
    run(graph, slice_size or 10**7)
    return [np.array(sink.data()) for sink in sinks]


def messages_of(samples, method, tags=(RATE,), slice_size=None, **options):
    graph, block = chain(samples, method, tags, slice_size, **options)
    messages = listen(graph, block)
    run(graph, slice_size or 10**7)
    return messages()


def test_streams_equal_numpy_however_the_stream_is_sliced(method, rng):
    truth = rng.uniform(0, 360, 101)
    samples = windows(rng, truth)
    on_numpy = svrdoa.Music(MODEL) if method == "music" else svrdoa.SvrCfa(MODEL)
    found = on_numpy.estimate(svrdoa.covariance(samples.reshape(5, -1, 32).swapaxes(0, 1)), 32)

    whole = angles_of(samples, method)

    np.testing.assert_allclose(whole, [found.azimuth, found.elevation], atol=1e-4)
    assert np.abs(reference.wrap(whole[0] - truth)).max() < 1
    for slice_size in (1, 7, 100):
        np.testing.assert_array_equal(angles_of(samples, method, (), slice_size), whole)


def test_streams_carry_nan_where_there_is_no_angle(method, rng):
    parts = [windows(rng, [60]), np.zeros((5, 32)), np.full((5, 32), np.nan)]
    parts += [windows(rng, [60], snr_db=-100), windows(rng, [60], 90), windows(rng, [60])]
    azimuth, elevation = angles_of(np.hstack(parts), method)
    np.testing.assert_allclose(azimuth, [60, np.nan, np.nan, np.nan, np.nan, 60], atol=1)
    np.testing.assert_allclose(elevation, [25, np.nan, np.nan, np.nan, 90, 25], atol=2)


def test_a_retune_moves_the_wavelength_and_an_impossible_one_gives_no_bearing(method, rng):
    wavelengths = [1, 0.75, 0.001, 1.5]
    samples = np.hstack([windows(rng, [130] * 3, 40, 30, each) for each in wavelengths])
    tags = [
        tag(96 * k, "rx_freq", pmt.from_double(reference.C / each))
        for k, each in enumerate(wavelengths)
    ]
    azimuth, elevation = angles_of(samples, method, tags)
    np.testing.assert_allclose(azimuth, np.repeat([130, 130, np.nan, 130], 3), atol=0.5)
    np.testing.assert_allclose(elevation, np.repeat([40, 40, np.nan, 40], 3), atol=0.6)


def test_records_say_when_and_where_each_window_began(method, rng):
    tags = [RATE, time_tag(0, 1000, 0.25), tag(64, "sample", pmt.from_uint64(3200))]
    graph, block = chain(windows(rng, [10, 20, 30, 40]), method, tags, records=True)
    records = collect_records(graph, block)
    run(graph)
    assert records()["sample"].tolist() == [0, 32, 3200, 3232]
    assert records()["time"] == pytest.approx([1000.25, 1000.26, 1001.25, 1001.26], abs=1e-9)
    assert set(records()["frequency"]) == {reference.FREQUENCY}
    np.testing.assert_allclose(records()["found"]["azimuth"], [10, 20, 30, 40], atol=1)


def test_messages_come_at_their_rate_and_average_across_north(method, rng):
    samples = windows(rng, np.tile([359.5, 0.5], 53))
    messages = messages_of(samples, method)
    assert [message["count"] for message in messages] == [10] * 10 + [6]
    assert [message["first_time_s"] for message in messages] == pytest.approx(np.arange(11) / 10)
    middles = [*np.arange(10) / 10 + 0.05, 1.03]
    assert [message["time_s"] for message in messages] == pytest.approx(middles, abs=0.01)
    assert max(abs(reference.wrap(message["azimuth_deg"])) for message in messages) < 0.4
    assert set(messages[0]) >= {"sample", "frequency_hz", "elevation_std_deg", "snr_db", "fit"}
    np.testing.assert_equal(messages_of(samples, method, slice_size=3), messages)


def test_a_message_keeps_a_burst_of_one_window(method, rng):
    levels = np.full((300, 1, 1), -100)
    levels[142] = 10
    messages = messages_of(windows(rng, [222] * 300, snr_db=levels), method, message_rate=1)
    assert [message["valid"] for message in messages] == [False, True, False]
    assert messages[1]["azimuth_deg"] == pytest.approx(222, abs=3)
    assert messages[1]["sample"] == 142 * 32
    assert np.isnan(messages[0]["azimuth_deg"])


def test_a_message_about_two_transmitters_names_one_of_them(method, rng):
    (message,) = messages_of(windows(rng, [40, 120, 120, 120, 40, 120]), method)
    assert message["azimuth_deg"] == pytest.approx(120, abs=0.5)


def test_a_stream_without_a_rate_still_ends_with_a_message(method, rng):
    assert messages_of(windows(rng, [75] * 5), method, ())[-1]["azimuth_deg"] == pytest.approx(
        75, abs=1
    )


def test_rare_false_alarms_do_not_add_up_to_a_message(method):
    graph, matrices = gr.top_block(), svrdoa.covariance_estimator(5, 8)
    take(
        graph,
        svrdoa.uca_source(ARRAY, reference.FREQUENCY, snr_db=-np.inf),
        matrices,
        5,
        16 * 10**6,
    )
    block = estimator(graph, matrices, MODEL, method)[1]
    messages, elevation = listen(graph, block), [collect(graph, block, port) for port in (0, 1)][1]
    run(graph)
    assert np.isfinite(elevation.data()).any()
    assert [message["valid"] for message in messages()] == [False] * 160


def test_matrices_without_tags_are_taken_as_short_windows(method):
    matrix = reference.exact_covariance(reference.steering(ARRAY.positions, 300, 10), 15)
    graph = gr.top_block()
    source = blocks.vector_source_c(np.r_[matrix.ravel(), np.eye(5).ravel()], False, 25)
    azimuth = collect(graph, estimator(graph, source, MODEL, method)[1])
    run(graph)
    np.testing.assert_allclose(azimuth.data(), [300, np.nan], atol=0.01)


def test_setters_take_effect_while_it_runs(method):
    graph, matrices = gr.top_block(), svrdoa.covariance_estimator(5, 10_000)
    source = svrdoa.uca_source(ARRAY, reference.FREQUENCY, azimuth=60, elevation=30)
    take(graph, source, matrices, 5, 2**40)
    first, last = estimator(graph, matrices, MODEL, method)
    probes = [blocks.probe_signal_f(), blocks.probe_signal_f()]
    for port, probe in enumerate(probes):
        graph.connect((last, port), probe)

    def reads(*angles):
        wait_until(lambda: np.allclose([probe.level() for probe in probes], angles, atol=0.5))

    graph.start()
    try:
        reads(60, 30)
        source.set_azimuth(200)
        source.set_frequency(1.2 * reference.FREQUENCY)
        wait_until(lambda: first.frequency() == 1.2 * reference.FREQUENCY)
        reads(200, 30)
        mirrored = svrdoa.train(svrdoa.Array.uca(5, 0.35), reference.FREQUENCY)
        if method == "music":
            first.set_array(mirrored)
        else:
            first.set_model(mirrored)
            last.set_model(mirrored)
        reads(160, 30)
    finally:
        graph.stop()
        graph.wait()


def test_a_setter_refuses_what_cannot_work_and_changes_nothing(method):
    first, last = estimator(gr.top_block(), svrdoa.covariance_estimator(5, 8), MODEL, method)
    with pytest.raises(ValueError, match="ambiguous"):
        first.set_frequency(1e11)
    with pytest.raises(ValueError, match="5 elements"):
        (last.set_array if method == "music" else last.set_model)(
            svrdoa.train(svrdoa.Array.uca(6, 0.3), reference.FREQUENCY)
        )
    with pytest.raises(ValueError, match="message rate"):
        last.set_message_rate(-1)
    assert first.frequency() == reference.FREQUENCY
