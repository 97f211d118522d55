"""Which signal a row is about, on a band that holds several."""

import numpy as np
import pytest

import reference
from flowgraphs import collect_records, estimator, feed, number_tag, run
from gnuradio import gr, svrdoa
from street import CENTRE, COUNT, KINDS, MODEL, RATE, find, misses, noise, wave


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("snr_db", "snapshots"), [(-10, 1024), (40, 1024), (10, 30)])
def test_a_signal_keeps_one_frequency_as_a_log_groups_them(rng, kind, snr_db, snapshots):
    rows, finder, _ = find(wave(rng, 60, 313e3, snr_db, kind) + noise(rng), snapshots)
    labels = rows["frequency_hz"][rows["valid"] > 0] - CENTRE
    assert len(labels) > 0.95 * len(rows["valid"])
    assert np.diff(np.unique(labels), prepend=labels.min()).max() < 3e3
    assert labels[-1] == pytest.approx(313e3, abs=1e3 if kind in ("tone", "voice") else 5e3)
    assert not finder.faults()
    assert not finder.estimator.heard_others()


@pytest.mark.parametrize("snr_db", [-10, 0, 30])
def test_a_signal_that_fills_the_band_is_at_its_centre(rng, snr_db):
    response = reference.steering(MODEL.array.positions, 60, 0, reference.C / CENTRE)
    rows = find(reference.received(rng, response, snr_db, COUNT))[0]
    assert set(rows["frequency_hz"]) == {CENTRE}


def test_a_chosen_channel_keeps_its_exact_frequency(rng):
    rows = find(wave(rng, 60, 104e3, 20) + noise(rng), offset=100e3, bandwidth=25e3)[0]
    assert set(rows["frequency_hz"]) == {CENTRE + 100e3}


@pytest.mark.parametrize("method", ["svr-cfa", "music"])
@pytest.mark.parametrize("offset", [-30e6, 25e6])
def test_the_five_blocks_estimate_a_signal_at_its_own_wavelength(rng, method, offset):
    response = reference.steering(MODEL.array.positions, 60, 30, reference.C / (CENTRE + offset))
    samples = 10 * np.outer(response, np.exp(2j * np.pi * offset / 80e6 * np.arange(8192)))
    graph, matrices = gr.top_block(), svrdoa.covariance_estimator(5)
    tags = [number_tag(0, "rx_rate", 80e6)]
    feed(graph, (samples + noise(rng, 8192)).astype(np.complex64), matrices, tags)
    records = collect_records(graph, estimator(graph, matrices, MODEL, method, records=True)[1])
    run(graph)
    np.testing.assert_allclose(records()["found"]["elevation"], [30] * 8, atol=0.4)
    np.testing.assert_allclose(records()["frequency"], CENTRE + offset, atol=15e3)


@pytest.mark.parametrize(
    ("kind", "apart", "weaker_db"),
    [("voice", 25e3, 6), ("tone", 200e3, 2), ("broadcast", -200e3, 3), ("noise", 700e3, 10)],
)
def test_a_neighbour_does_not_pull_the_strongest(rng, kind, apart, weaker_db):
    both = wave(rng, 60, 313e3, 20, kind) + wave(rng, 110, 313e3 + apart, 20 - weaker_db, kind)
    rows, finder, _ = find(both + noise(rng))
    assert np.percentile(misses(rows, 60), 95) < 1
    assert np.all(misses(rows, 60) < 1 + 2 * rows["azimuth_std_deg"])
    assert np.median(rows["azimuth_std_deg"]) < 1
    assert np.median(rows["frequency_hz"]) == pytest.approx(CENTRE + 313e3, abs=5e3)
    assert finder.estimator.heard_others()


@pytest.mark.parametrize("elements", [3, 5, 12])
def test_the_strongest_of_twelve_is_found(rng, elements):
    array = svrdoa.Array.uca(elements, 0.04 * elements)
    offsets = rng.permutation(np.arange(-20, 20))[:12] * 50e3 + 7e3
    samples = noise(rng, elements=elements) + wave(rng, 60, offsets[0], 30, array=array)
    for offset in offsets[1:]:
        samples += wave(rng, rng.uniform(0, 360), offset, rng.uniform(10, 24), array=array)
    rows = find(samples, model=svrdoa.train(array, CENTRE))[0]
    assert misses(rows, 60).max() < 1.5
    np.testing.assert_allclose(rows["frequency_hz"], CENTRE + offsets[0], atol=3e3)


def test_two_signals_on_one_frequency_get_a_wide_error_bar_and_no_warning(rng):
    rows, finder, _ = find(wave(rng, 60, 2e5, 20) + wave(rng, 130, 2e5, 17) + noise(rng))
    assert np.mean(misses(rows, 60) <= 1.96 * rows["azimuth_std_deg"]) > 0.9
    assert not finder.faults()


@pytest.mark.parametrize("snapshots", [1000, 1024, 3000])
def test_a_bearing_and_its_frequency_change_together_at_a_burst(rng, snapshots):
    on = np.arange(COUNT) // 7777 % 2
    rows = find(on * wave(rng, 60, 3e5, 25) + wave(rng, 200, -1e5, 5) + noise(rng), snapshots)[0]
    truth = np.where(rows["frequency_hz"] > CENTRE, 60, 200)
    assert set(truth) == {60, 200}
    assert np.isfinite(rows["azimuth_deg"]).mean() > 0.95
    assert not np.any(misses(rows, truth) > 3 + 3 * rows["azimuth_std_deg"])


def test_a_carrier_30_hz_from_the_centre_beats_a_weaker_signal(rng):
    samples = wave(rng, 60, 30, 20, "tone") + wave(rng, 200, 400e3, 0) + noise(rng)
    rows = find(samples + 3 * reference.gaussian(rng, 5, 1))[0]
    assert misses(rows, 60)[8:].max() < 3
    np.testing.assert_allclose(rows["frequency_hz"][8:], CENTRE, atol=1e3)


def test_the_labels_do_not_depend_on_the_slices(rng):
    on = np.arange(20_000) // 3333 % 2
    samples = on * wave(rng, 60, 3e5, 25, count=20_000) + wave(rng, 200, -1e5, 5, count=20_000)
    samples, results = (samples + noise(rng, 20_000)).astype(np.complex64), []
    for size in None, 37:
        graph = gr.top_block()
        finder = svrdoa.direction_finder(MODEL, 100, sample_rate=RATE, records=True)
        feed(graph, samples, finder, slice_size=size)
        records = collect_records(graph, finder)
        run(graph, size or 10**7)
        results.append(svrdoa.record_columns(records()))
    assert len(results[0]["valid"]) == 200
    np.testing.assert_equal(*results)
