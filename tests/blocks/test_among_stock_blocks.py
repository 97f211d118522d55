"""Stale tags, second runs, lock() and the freeing of flowgraphs."""

import gc
import os
import subprocess
import sys

import numpy as np
import pytest

import reference
from flowgraphs import (
    collect,
    collect_records,
    each_through,
    feed,
    listen,
    number_tag,
    run,
    started,
    take,
    wait_until,
)
from gnuradio import blocks, filter, gr, svrdoa

ARRAY, CENTRE, RATE = svrdoa.Array.kraken(0.2), 433.92e6, 2.4e6
MODEL = svrdoa.train(ARRAY, CENTRE)
TAGS = [number_tag(0, "rx_rate", RATE), number_tag(0, "rx_freq", CENTRE)]
LOW_PASS = filter.firdes.low_pass(1, RATE, 90e3, 30e3)


def band(rng, *sources, count=240_000, centre=CENTRE):
    """Each source is an azimuth and an offset."""
    samples = reference.gaussian(rng, 5, count)
    for azimuth, offset in sources:
        response = reference.steering(ARRAY.positions, azimuth, 20, reference.C / (centre + offset))
        samples += 5 * response[:, None] * np.exp(2j * np.pi * offset / RATE * np.arange(count))
    return samples.astype(np.complex64)


def decimated(graph, samples, target, shift=0, tags=TAGS):
    def make():
        return filter.freq_xlating_fir_filter_ccf(10, LOW_PASS, shift, RATE)

    feed(graph, samples, each_through(graph, make, target, 5), tags)


@pytest.mark.parametrize("shift", [0, 500e3])
def test_a_stated_rate_and_frequency_beat_the_stale_tags_of_a_stock_filter(rng, shift):
    stated = {"sample_rate": RATE / 10, "frequency": CENTRE + shift}
    graph = gr.top_block()
    finder = svrdoa.direction_finder(MODEL, offset=50e3, bandwidth=12e3, records=True, **stated)
    decimated(graph, band(rng, (60, shift + 50e3), (200, shift + 5e3)), finder, shift)
    records = collect_records(graph, finder)
    run(graph)
    np.testing.assert_allclose(records()["found"]["azimuth"], 60, atol=1)
    assert set(records()["frequency"]) == {CENTRE + shift + 50e3}
    assert 0.08 < records()["last_time"][-1] <= 0.1


def test_a_retune_before_a_stock_filter_is_followed_with_its_shift(rng):
    graph = gr.top_block()
    finder = svrdoa.direction_finder(
        MODEL, sample_rate=RATE / 10, frequency=CENTRE + 500e3, records=True
    )
    tags = [*TAGS, number_tag(120_000, "rx_freq", CENTRE + 5e6)]
    decimated(graph, band(rng, (60, 510e3)), finder, 500e3, tags)
    records = collect_records(graph, finder)
    run(graph)
    assert sorted(set(records()["frequency"].round(-5) - 433.9e6)) == [500e3, 5500e3]


def test_the_scanner_and_the_recording_sink_take_the_stated_values_too(rng, tmp_path):
    graph, samples = gr.top_block(), band(rng, (60, 550e3))
    scanner = svrdoa.band_scanner(MODEL, RATE / 10, 256, 16, frequency=CENTRE + 500e3)
    for block in scanner, svrdoa.recording_sink(tmp_path / "r", ARRAY, RATE / 10, CENTRE + 500e3):
        decimated(graph, samples, block, 500e3)
    run(graph)
    assert scanner.emitters()["frequency"] == pytest.approx([CENTRE + 550e3], abs=100)
    recording = svrdoa.open_recording(tmp_path / "r")
    assert (recording.sample_rate, recording.segments[0].frequency) == (RATE / 10, CENTRE + 500e3)


def test_a_second_selector_keeps_a_carrier_at_the_first_ones_centre(rng):
    graph, selector = gr.top_block(), svrdoa.channel_selector(5, 300e3, 25e3)
    finder = svrdoa.direction_finder(MODEL, records=True)
    feed(graph, band(rng, (60, 300e3), (200, -1e5)), selector, TAGS)
    for channel in range(5):
        graph.connect((selector, channel), (finder, channel))
    records = collect_records(graph, finder)
    run(graph)
    np.testing.assert_allclose(records()["found"]["azimuth"], 60, atol=0.5)
    assert set(np.diff(records()["sample"])) == {24_000}


def test_every_block_gives_the_same_on_a_second_run(rng):
    graph, samples = gr.top_block(), band(rng, (60, 300e3), (200, -1e5))
    scanner = svrdoa.band_scanner(MODEL, bins=256, snapshots=16)
    finder = svrdoa.direction_finder(MODEL)
    matrices, features = svrdoa.covariance_estimator(5, 50_000), svrdoa.phase_features(MODEL)
    sink = svrdoa.svr_cfa_sink(MODEL)
    graph.connect(matrices, features, sink)
    sources = [
        each for block in (scanner, finder, matrices) for each in feed(graph, samples, block, TAGS)
    ]
    ports = [(scanner, "doa"), (scanner, "emitters"), (finder, "doa"), (sink, "doa")]
    heard = [listen(graph, *port) for port in ports]
    run(graph)
    first = [messages() for messages in heard]
    for source in sources:
        source.rewind()
    run(graph)
    assert all(first)
    np.testing.assert_equal([messages() for messages in heard], [2 * each for each in first])


def test_a_recording_plays_again_on_a_second_run(command, tmp_path):
    command("simulate", "scene")
    graph, finder = gr.top_block(), svrdoa.direction_finder(MODEL, 10_000)
    source = svrdoa.recording_source(tmp_path / "scene")
    for channel in range(5):
        graph.connect((source, channel), (finder, channel))
    azimuths = collect(graph, finder)
    for _ in range(2):
        run(graph)
    np.testing.assert_allclose(azimuths.data(), [60] * 20, atol=0.2)


def test_a_lock_loses_neither_the_tagged_rate_nor_the_emitters(rng):
    graph, scanner = gr.top_block(), svrdoa.band_scanner(MODEL, bins=256, snapshots=16)
    finder = svrdoa.direction_finder(MODEL, offset=300e3, bandwidth=25e3)
    # One source for all, since unlock() empties each buffer, and separate ones would slip apart.
    samples = band(rng, (60, 300e3), count=24_000).T.ravel()
    endless = blocks.stream_mux(5 * gr.sizeof_gr_complex, [24_000, 2**30])
    graph.connect(blocks.vector_source_c(samples, False, 5, TAGS), (endless, 0))
    graph.connect(blocks.vector_source_c(samples, True, 5), (endless, 1))
    channels = blocks.vector_to_streams(gr.sizeof_gr_complex, 5)
    graph.connect(endless, channels)
    for channel in range(5):
        for block in scanner, finder:
            graph.connect((channels, channel), (block, channel))
    messages = listen(graph, finder)
    with started(graph):
        wait_until(lambda: len(messages()) > 3 and len(scanner.emitters()))
        graph.lock()
        before, first_time = len(messages()), scanner.emitters()["first_time"][0]
        graph.unlock()
        wait_until(lambda: len(messages()) > before + 3)
    assert messages()[-1]["azimuth_deg"] == pytest.approx(60, abs=1)
    assert np.all(np.diff([message["time_s"] for message in messages()]) > 0)
    assert scanner.emitters()["first_time"][0] == first_time


@pytest.mark.parametrize(
    ("make", "port", "width"),
    [
        (lambda: svrdoa.direction_finder(MODEL), 1, 1),
        (lambda: svrdoa.direction_finder(MODEL, spectrum=True), 2, 360),
        (lambda: svrdoa.band_scanner(MODEL, RATE, 64, 16), 2, 64),
    ],
)
def test_a_wrappers_later_output_works_without_the_earlier_ones(rng, make, port, width):
    graph, block = gr.top_block(), make()
    feed(graph, band(rng, (60, 300e3), count=4096), block)
    sink = collect(graph, block, port, width)
    run(graph)
    assert len(sink.data()) == 4 * width


def shared_segments():
    with open("/proc/sysvipc/shm") as table:
        return sum(line.split()[4] == str(os.getpid()) for line in table)


@pytest.mark.skipif(sys.platform != "linux", reason="counts Linux's shared memory")
@pytest.mark.parametrize("kind", ["finder", "calibrated", "scanner", "recordings", "station"])
def test_a_destroyed_flowgraph_leaves_no_shared_memory(tmp_path, kind):
    graph, writer = gr.top_block(), svrdoa.recording_sink(tmp_path / "in", ARRAY)
    take(graph, svrdoa.uca_source(ARRAY, CENTRE), writer, 5, 70_000)
    run(graph)
    del graph, writer

    def use(name):
        if kind == "station":
            station = svrdoa.Station(svrdoa.open_input(tmp_path / "in"))
            station.geotag(station.find())
            return station.run()
        graph, source = gr.top_block(), svrdoa.recording_source(tmp_path / "in")
        block = {
            "finder": lambda: svrdoa.direction_finder(MODEL, spectrum=True),
            "calibrated": lambda: svrdoa.direction_finder(
                MODEL, calibration=svrdoa.phase_calibrator(5)
            ),
            "scanner": lambda: svrdoa.band_scanner(MODEL),
            "recordings": lambda: svrdoa.recording_sink(tmp_path / name, ARRAY),
        }[kind]()
        for channel in range(5):
            graph.connect((source, channel), (block, channel))
        if kind != "recordings":
            graph.msg_connect(block, "doa", svrdoa.geotagger(), "doa")
        graph.run()

    gc.collect()
    before = shared_segments()
    for name in "abc":
        use(name)
    wait_until(lambda: gc.collect() >= 0 and shared_segments() <= before)


def test_blocks_that_only_the_flowgraph_holds_go_on_working(rng):
    graph = gr.top_block()
    calibrator = svrdoa.phase_calibrator(5, array=ARRAY, azimuth=100, samples=8192)
    finder, tagger = (
        svrdoa.direction_finder(MODEL, calibration=calibrator),
        svrdoa.geotagger(heading=0),
    )
    feed(graph, band(rng, (60, 300e3), count=30_000), finder, TAGS)
    graph.msg_connect(finder, "doa", tagger, "doa")
    messages = listen(graph, tagger)
    del calibrator, finder, tagger
    gc.collect()
    run(graph)
    assert messages()[-1]["bearing_deg"] == pytest.approx(260, abs=0.5)


def test_the_interpreter_exits_quietly_with_flowgraphs_about():
    script = (
        "from gnuradio import gr, svrdoa; graph = gr.top_block(); "
        "graph.msg_connect(svrdoa.geotagger(), 'doa', svrdoa.geotagger(), 'doa'); "
        "kept = svrdoa.geotagger(); graph.msg_connect(kept, 'doa', svrdoa.geotagger(), 'doa')"
    )
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")


def test_every_setter_has_a_getter(tmp_path):
    stock = set(dir(gr.sync_block)) | set(dir(blocks.copy(8)))
    for block in (
        svrdoa.channel_selector(5),
        svrdoa.covariance_estimator(5),
        svrdoa.phase_calibrator(5),
        svrdoa.uca_source(ARRAY, CENTRE),
        svrdoa.kraken_source(),
        svrdoa.geotagger(),
        svrdoa.tracker(),
        *(make(MODEL) for make in (svrdoa.phase_features, svrdoa.svr_cfa_sink, svrdoa.svr_cfa_doa)),
        *(make(MODEL) for make in (svrdoa.music_doa, svrdoa.band_estimator)),
        *(make(MODEL) for make in (svrdoa.direction_finder, svrdoa.band_scanner)),
    ):
        setters = [name for name in set(dir(type(block))) - stock if name.startswith("set_")]
        assert setters
        assert not [name for name in setters if not hasattr(block, name[4:])], block


def test_a_wrappers_getters_follow_its_parts():
    finder = svrdoa.direction_finder(MODEL, sample_rate=RATE)
    assert (finder.snapshots(), finder.channel(), finder.frequency()) == (1024, (0, None), CENTRE)
    finder.selector.set_channel(1e5, 25e3)
    finder.set_bandwidth(12.5e3)
    assert (finder.snapshots(), finder.offset(), finder.message_rate()) == (160, 1e5, 10)
