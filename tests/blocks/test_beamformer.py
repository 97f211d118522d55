import numpy as np
import pmt
import pytest

import reference
from broadcasts import babbling_fm, fm, on_array, plane_wave, sinr
from flowgraphs import collect, feed, number_tag, post, run, started, tags_of, wait_until
from gnuradio import blocks, gr, svrdoa
from reference import FREQUENCY

RING = svrdoa.Array.uca(5, 0.3)
RATE, COUNT = 20e3, 10_001
WANTED = fm(COUNT, RATE, 1000)
OTHER = babbling_fm(np.random.default_rng(5), COUNT, RATE)


def two_stations(rng, wavelength=1.0):
    return on_array(rng, RING.positions, [(50, WANTED), (170, 3.2 * OTHER)], 30, 2, wavelength)


def beam(*arguments, **options):
    return svrdoa.beamformer(RING, *arguments, frequency=FREQUENCY, **options)


def through(block, samples, tags=(), slice_size=None):
    graph = gr.top_block()
    feed(graph, samples, block, tags, slice_size)
    sink = collect(graph, block, kind=blocks.vector_sink_c)
    run(graph)
    return np.array(sink.data(), np.complex64), sink


@pytest.mark.parametrize("slice_size", [7, 3000])
@pytest.mark.parametrize("azimuth", [50, None])
def test_it_gives_every_sample_as_numpy_does_however_the_stream_is_cut(rng, azimuth, slice_size):
    samples, block = two_stations(rng), beam(azimuth, snapshots=700)
    heard, _ = through(block, samples, slice_size=slice_size)
    expected = svrdoa.Beamformer(RING, FREQUENCY).apply(samples, azimuth, snapshots=700)
    assert np.array_equal(heard, expected)
    assert sinr(heard, WANTED if azimuth else OTHER) > 22
    assert block.direction()[0] == pytest.approx(azimuth or 170, abs=3)
    assert block.weights().conj() @ samples[:, -1] == pytest.approx(heard[-1], abs=1e-4)


def test_it_follows_a_retune_and_passes_the_tags_on(rng):
    samples = np.hstack([two_stations(rng), two_stations(rng, 2.0)])
    tags = [number_tag(0, "rx_freq", FREQUENCY), number_tag(COUNT, "rx_freq", FREQUENCY / 2)]
    block = beam(50)
    heard, sink = through(block, samples, [*tags, number_tag(123, "mine", 4)])
    for part in heard.reshape(2, -1):
        assert np.vdot(WANTED, part) / COUNT == pytest.approx(1, abs=0.15)
        assert sinr(part[:300], WANTED[:300]) > 20
    assert tags_of(sink, "rx_freq") == [(0, FREQUENCY), (COUNT, FREQUENCY / 2)]
    assert tags_of(sink, "mine") == [(123, 4)]


def test_it_is_silent_where_the_array_cannot_work(rng):
    heard, _ = through(beam(50), two_stations(rng), [number_tag(5000, "rx_freq", 1e3 * FREQUENCY)])
    assert len(heard) == COUNT
    assert heard[:5000].all()
    assert not heard[5000:].any()


def test_it_uses_the_learned_response(rng):
    cables = np.exp(2j * np.pi * rng.random(5))
    azimuths = np.arange(0, 360, 15.0)
    responses = cables * reference.steering(RING.positions, azimuths, 0)
    matrices = reference.covariance(reference.received(rng, responses, 30, 200))
    model = svrdoa.train(RING, FREQUENCY, svrdoa.Sweep(matrices, azimuths))
    heard, _ = through(svrdoa.beamformer(model, 50), cables[:, None] * two_stations(rng))
    assert sinr(heard, WANTED) > 22


def reports(block):
    post(block, track=1, source=0, azimuth_deg=52.0, snr_db=30.0, valid=True, heading_deg=10.0)
    post(block, track=2, source=1, azimuth_deg=168.0, snr_db=40.0, valid=True, heading_deg=10.0)
    post(block, track=1, source=0, azimuth_deg=300.0, snr_db=90.0, valid=False)
    post(block, track=1, source=1, azimuth_deg=300.0, snr_db=90.0, frequency_hz=2 * FREQUENCY)
    block.to_basic_block()._post(pmt.intern("doa"), pmt.from_long(3))


@pytest.mark.parametrize(("track", "signal"), [(1, WANTED), (2, OTHER), (None, OTHER)])
def test_it_follows_a_chosen_track_or_the_strongest(rng, track, signal):
    block = beam(track=track)
    reports(block)
    tags = [number_tag(0, "rx_freq", FREQUENCY), number_tag(0, "rx_rate", RATE)]
    heard, _ = through(block, two_stations(rng), tags)
    assert sinr(heard, signal) > 22


def test_a_track_keeps_its_bearing_while_the_array_turns(rng):
    block = beam(track=1)
    reports(block)
    through(block, two_stations(rng), [number_tag(0, "heading", 40)])
    assert block.direction()[0] == pytest.approx(82)


def test_a_track_that_has_not_been_heard_is_silence(rng):
    heard, _ = through(beam(track=7), two_stations(rng))
    assert len(heard) == COUNT
    assert not heard.any()


def test_a_direction_finder_steers_it(rng):
    model, graph = svrdoa.train(RING, FREQUENCY), gr.top_block()
    finder = svrdoa.direction_finder(model, sample_rate=RATE, sources=2, isolate=False)
    block = svrdoa.beamformer(model, track=1)
    for channel, row in enumerate(two_stations(rng)):
        graph.connect(source := blocks.vector_source_c(row, True), (finder, channel))
        graph.connect(source, (block, channel))
    graph.connect(block, blocks.null_sink(gr.sizeof_gr_complex))
    graph.msg_connect(finder, "doa", block, "doa")
    with started(graph):
        wait_until(block.direction)
        first = block.direction()[0]
        block.set_track(2)
        wait_until(lambda: abs((block.direction() or [first])[0] - first) > 90)
        assert sorted([first, block.direction()[0]]) == pytest.approx([50, 170], abs=4)


@pytest.mark.parametrize("method", ["mvdr", "delay-and-sum"])
def test_a_new_azimuth_fades_in(method):
    block, graph = beam(50, method=method, snapshots=1000), gr.top_block()
    for channel, value in enumerate(plane_wave(RING.positions, 50)):
        source = blocks.vector_source_c([value], True)
        graph.connect(source, blocks.throttle(gr.sizeof_gr_complex, 2e5), (block, channel))
    sink = collect(graph, block, kind=blocks.vector_sink_c)
    with started(graph):
        wait_until(sink.data)
        block.set_azimuth(200)
        wait_until(lambda: abs(sink.data()[-1]) < 0.5)
    assert sink.data()[0] == pytest.approx(1, abs=1e-3)
    assert np.abs(np.diff(sink.data())).max() < 0.01


def test_an_impossible_setting_changes_nothing():
    block = beam(50, 10)
    for change in (
        lambda: block.set_azimuth(np.nan),
        lambda: block.set_elevation(91),
        lambda: block.set_track(-1),
        lambda: block.set_method("capon"),
        lambda: block.set_snapshots(3),
        lambda: block.set_model(svrdoa.Array.uca(4, 0.3)),
    ):
        with pytest.raises(ValueError, match=r"must|numbered|takes|elements"):
            change()
    settings = block.azimuth(), block.elevation(), block.track(), block.method(), block.model()
    assert settings == (50, 10, None, "mvdr", RING)
