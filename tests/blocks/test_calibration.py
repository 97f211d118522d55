import numpy as np
import pmt
import pytest

import reference
from flowgraphs import collect_records, feed, run, tag, take, wait_until
from gnuradio import blocks, gr, svrdoa

ARRAY, CENTRE = svrdoa.Array.uca(4, 0.2), 400e6
MODEL = svrdoa.train(ARRAY, CENTRE)
GAIN_DB, PHASE, DELAY = (
    np.array([0, 2, -3, 1]),
    np.array([0, 171, -95, 40]),
    np.array([0, 0.3, -2.6, 37.25]),
)


def through_receiver(rng, azimuth=None, count=65536, band=(-0.4, 0.4), delay=DELAY, snr_db=15):
    cycles = np.fft.fftfreq(count)
    spectrum = reference.gaussian(rng, count) * ((cycles >= band[0]) & (cycles <= band[1]))
    gains = 10 ** (GAIN_DB / 20) * np.exp(1j * np.radians(PHASE))
    if azimuth is not None:
        gains = gains * reference.steering(ARRAY.positions, azimuth, 0, reference.C / CENTRE)
    signal = np.fft.ifft(spectrum * np.exp(-2j * np.pi * np.outer(delay, cycles)))
    signal *= 10 ** (snr_db / 20) / signal[0].std()
    return gains[:, None] * signal + reference.gaussian(rng, 4, count) + [[2], [1j], [-1], [3]]


@pytest.mark.parametrize("azimuth", [None, 60])
@pytest.mark.parametrize(
    ("band", "snr_db"), [((-0.4, 0.4), 15), ((-0.5, 0.5), 0), ((0.05, 0.2), 15)]
)
def test_gain_phase_and_delay_are_recovered(rng, azimuth, band, snr_db):
    samples = through_receiver(rng, azimuth, band=band, snr_db=snr_db)
    found = svrdoa.Calibration.measure(samples, CENTRE, 1e6, array=ARRAY, azimuth=azimuth)
    assert np.abs(reference.wrap(found.phase_deg - PHASE)).max() < 1
    np.testing.assert_allclose(found.gain_db, GAIN_DB, atol=0.25)
    np.testing.assert_allclose(found.delay, DELAY, atol=0.02)


def test_a_tone_gives_phases_and_no_delays(rng):
    samples = through_receiver(rng, count=4000, band=(0.1, 0.1001), delay=0 * DELAY)
    found = svrdoa.Calibration.measure(samples)
    assert np.abs(reference.wrap(found.phase_deg - PHASE)).max() < 1
    assert not found.delay.any()


def test_noise_alone_is_refused(rng):
    with pytest.raises(ValueError, match="share no signal"):
        svrdoa.Calibration.measure(through_receiver(rng, snr_db=-100))


def azimuths(samples, calibration, tags):
    graph = gr.top_block()
    finder = svrdoa.direction_finder(MODEL, 4096, calibration=calibration, settling=0, records=True)
    feed(graph, samples, finder, tags)
    records = collect_records(graph, finder)
    run(graph)
    return np.where(records()["found"]["valid"], records()["found"]["azimuth"], np.nan)


def tuned(offset, frequency=CENTRE):
    return tag(offset, "rx_freq", pmt.from_double(frequency))


def epoch(offset, name):
    return tag(offset, "phase_epoch", pmt.intern(name))


def test_a_calibrator_that_waits_to_be_asked_gives_no_bearings(rng):
    block = svrdoa.phase_calibrator(4, samples=4096, at_start=False)
    assert np.isnan(azimuths(through_receiver(rng, 250, 16384), block, [tuned(0)])).all()
    assert (block.status(), block.calibration) == ("not calibrated", None)


def test_the_block_measures_corrects_and_saves(vector_target, rng, tmp_path):
    samples = np.hstack([through_receiver(rng), through_receiver(rng, 250, 16384)])
    block = svrdoa.phase_calibrator(4, save_as=tmp_path / "c.json")
    np.testing.assert_allclose(
        azimuths(samples, block, [tuned(0)]), [np.nan] * 16 + [250] * 4, atol=0.3
    )
    assert svrdoa.Calibration.load(tmp_path / "c.json").frequency == CENTRE
    np.testing.assert_allclose(
        azimuths(samples[:, 65536:], tmp_path / "c.json", [tuned(0)]), 250, atol=0.3
    )


@pytest.mark.parametrize(
    ("tags", "repeatable", "holds", "status"),
    [
        ([tuned(0, 410e6)], False, [0, 0, 0], "it is for 400"),
        ([tuned(0), tuned(4096, 410e6), tuned(8192)], False, [1, 0, 0], "retuned or restarted"),
        ([tuned(0), tuned(4096, 410e6), tuned(8192)], True, [1, 0, 1], "calibrated"),
        ([epoch(0, "a"), tuned(4096, 410e6), tuned(8192)], False, [1, 0, 1], "calibrated"),
        ([epoch(0, "a"), epoch(8192, "b")], False, [1, 1, 0], "retuned or restarted"),
        ([epoch(0, "b")], False, [0, 0, 0], "retuned or restarted"),
    ],
)
def test_a_stale_calibration_gives_no_bearing_and_says_why(rng, tags, repeatable, holds, status):
    known = svrdoa.Calibration(GAIN_DB, PHASE, DELAY, CENTRE, None, "a")
    block = svrdoa.phase_calibrator(4, known, repeatable=repeatable)
    found = azimuths(through_receiver(rng, 250, 3 * 4096), block, tags)
    np.testing.assert_allclose(found, np.where(holds, 250, np.nan), atol=0.3)
    assert status in block.status()


def test_it_can_be_redone_while_running():
    source = svrdoa.uca_source(ARRAY, CENTRE, azimuth=60, faults=svrdoa.Faults(phase_deg=PHASE))
    graph, block = gr.top_block(), svrdoa.phase_calibrator(4, array=ARRAY, azimuth=60)
    take(graph, source, block, 4, 2**40)
    for channel in range(4):
        graph.connect((block, channel), blocks.null_sink(gr.sizeof_gr_complex))

    def measures(phases):
        return block.calibration and np.allclose(block.calibration.phase_deg, phases, atol=1)

    graph.start()
    try:
        wait_until(lambda: measures(PHASE))
        source.set_faults(svrdoa.Faults(phase_deg=PHASE / 2))
        block.to_basic_block()._post(pmt.intern("calibrate"), pmt.PMT_T)
        wait_until(lambda: block.calibration.phase_deg[1] < 170 and block.status() == "calibrated")
        block.recalibrate()
        wait_until(lambda: measures(PHASE / 2))
    finally:
        graph.stop()
        graph.wait()


@pytest.mark.parametrize("place", ["within", "before"])
@pytest.mark.parametrize(("frequency", "holds"), [(CENTRE, True), (450e6, False)])
def test_on_an_untagged_stream_it_holds_only_at_its_own_frequency(rng, place, frequency, holds):
    graph = gr.top_block()
    block = svrdoa.phase_calibrator(4, svrdoa.Calibration(GAIN_DB, PHASE, DELAY, CENTRE))
    within = block if place == "within" else None
    finder = svrdoa.direction_finder(MODEL.at(frequency), 4096, calibration=within, records=True)
    feed(graph, through_receiver(rng, 250, 3 * 4096), finder if within else block)
    for channel in () if within else range(4):
        graph.connect((block, channel), (finder, channel))
    records = collect_records(graph, finder)
    run(graph)
    assert records()["found"]["valid"].tolist() == [holds] * 3
    assert (block.status() == "calibrated") == (holds and place == "within")


def test_a_retune_that_is_undone_within_the_settling_time_is_still_seen(rng):
    graph = gr.top_block()
    block = svrdoa.phase_calibrator(4, svrdoa.Calibration(GAIN_DB, PHASE, DELAY, CENTRE))
    finder = svrdoa.direction_finder(MODEL, calibration=block, sample_rate=1e6)
    feed(graph, through_receiver(rng, 250), finder, [tuned(0), tuned(9000, 410e6), tuned(9100)])
    run(graph)
    assert "retuned" in block.status()


@pytest.mark.parametrize("measured_in", [(0, None), (200e3, 100e3)])
def test_a_calibration_serves_every_channel_of_the_band(rng, measured_in):
    def records_of(samples, calibration, offset, bandwidth):
        graph = gr.top_block()
        finder = svrdoa.direction_finder(
            MODEL,
            offset=offset,
            bandwidth=bandwidth,
            sample_rate=1e6,
            calibration=calibration,
            records=True,
        )
        feed(graph, samples, finder)
        records = collect_records(graph, finder)
        run(graph)
        return records()

    block = svrdoa.phase_calibrator(4)
    records_of(through_receiver(rng, count=80_000, snr_db=30), block, *measured_in)
    known = block.calibration
    assert (known.frequency, known.sample_rate) == (CENTRE, 1e6)
    np.testing.assert_allclose(known.delay, DELAY, atol=0.02)
    for channel in (0, None), (200e3, 100e3), (-300e3, 25e3):
        found = records_of(through_receiver(rng, 250), known, *channel)["found"]
        np.testing.assert_allclose(found["azimuth"], 250, atol=1)
