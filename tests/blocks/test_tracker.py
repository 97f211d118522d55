import json
from contextlib import closing

import numpy as np
import pytest

import moving
import reference
from flowgraphs import collect_records, feed, listen, number_tag, run, time_tag
from gnuradio import gr, svrdoa
from processes import fetch

ARRAY, CENTRE, RATE = svrdoa.Array.kraken(0.3), reference.FREQUENCY, 6400
MODEL = svrdoa.train(ARRAY, CENTRE)


def samples_from(rng, azimuth):
    """One sample for each azimuth."""
    responses = reference.steering(ARRAY.positions, azimuth, 20).T
    return 10 * responses * reference.gaussian(rng, len(azimuth)) + reference.gaussian(
        rng, 5, len(azimuth)
    )


def estimates_of(rng, azimuth, snr_db=20):
    responses = reference.steering(ARRAY.positions, azimuth, 20)
    return svrdoa.SvrCfa(MODEL).estimate(
        svrdoa.covariance(reference.received(rng, responses, snr_db, 64)), 64
    )


def tracked(samples, tags=(), snapshots=64, message_rate=2):
    graph, tracker = gr.top_block(), svrdoa.tracker(message_rate)
    finder = svrdoa.direction_finder(
        MODEL, snapshots, sample_rate=RATE, message_rate=message_rate, records=True
    )
    feed(graph, samples.astype(np.complex64), finder, tags)
    graph.connect(finder, tracker)
    records, own, messages = (
        collect_records(graph, finder),
        listen(graph, finder),
        listen(graph, tracker),
    )
    run(graph)
    return records(), own(), messages()


@pytest.mark.parametrize("snapshots", [64, 3200])
def test_a_messages_azimuth_holds_at_its_time(rng, snapshots):
    samples = samples_from(rng, 340 + 30 * np.arange(3 * RATE) / RATE)
    _, *senders = tracked(samples, [time_tag(0, 1_700_000_000, 0.0)], snapshots)
    for messages in senders:
        assert len(messages) == 6
        for each in messages:
            for seconds in each["time_s"] - 1.7e9, each["middle_sample"] / RATE:
                assert abs(reference.wrap(each["azimuth_deg"] - 340 - 30 * seconds)) < 0.3


def test_the_block_and_numpy_report_alike_on_two_that_take_turns(rng):
    records, best, messages = tracked(samples_from(rng, np.tile(np.repeat([40, 120, 120], 640), 5)))
    tracker = svrdoa.Tracker(0.5)
    reports = svrdoa.record_columns(np.r_[tracker.add(records), tracker.flush()])

    np.testing.assert_equal({name: [each[name] for each in messages] for name in reports}, reports)
    np.testing.assert_allclose(reports["azimuth_deg"], [120, 40] * 3, atol=0.3)
    assert reports["track"].tolist() == [2, 1] * 3
    np.testing.assert_equal(best, messages[::2])


def test_two_that_pass_keep_their_numbers_in_the_finders_messages_and_the_trackers(rng):
    time = moving.times(4, 0.04)
    truth = 350 + np.outer([12, -18], time - 2)
    samples = moving.samples(rng, truth, 8).swapaxes(0, 1).reshape(5, -1)
    graph, tracker = gr.top_block(), svrdoa.tracker()
    finder = svrdoa.direction_finder(
        svrdoa.train(moving.RING, CENTRE), 256, sample_rate=RATE, sources="auto", records=True
    )
    feed(graph, samples.astype(np.complex64), finder)
    graph.connect(finder, tracker)
    heard = [listen(graph, block) for block in (finder, tracker)]
    run(graph)
    for messages in (each() for each in heard):
        rows = {name: np.array([each[name] for each in messages]) for name in messages[0]}
        assert set(rows["track"]) == {1, 2}
        assert np.abs(moving.errors(rows, time, truth)).max() < 4
        assert sorted(rows["azimuth_rate_deg_s"][-2:]) == pytest.approx([-18, 12], abs=1.5)


def test_a_record_has_its_direction_as_a_unit_vector(rng):
    found = estimates_of(rng, np.array([60, 200]), 40)
    expected = np.c_[reference.cosines(np.array([60, 200]), 20), [np.sin(np.radians(20))] * 2]
    np.testing.assert_allclose(
        svrdoa.records_of(found, 0)["found"]["direction"], expected, atol=0.01
    )


def test_with_a_heading_a_turn_is_no_move_of_the_source(rng):
    heading = (300 + 15 * np.arange(20)) % 360
    records = svrdoa.records_of(
        estimates_of(rng, heading - 100), np.arange(20) / 20, 0.05, heading=heading
    )
    tracker = svrdoa.Tracker(0.5)
    reports = svrdoa.record_columns(tracker.add(records))
    np.testing.assert_allclose(reports["bearing_deg"], [100, 100], atol=0.3)
    assert reports["azimuth_std_deg"].max() < 0.5
    assert len(tracker.emitters()) == 1


@pytest.mark.parametrize("snapshots", [64, 3200])
def test_heading_tags_give_compass_bearings(rng, snapshots):
    heading = (350 + 30 * np.arange(2 * RATE) / RATE) % 360
    tags = [number_tag(k, "heading", heading[k]) for k in range(16, len(heading), 32)]
    *_, messages = tracked(samples_from(rng, heading - 100), tags, snapshots)
    np.testing.assert_allclose([each["bearing_deg"] for each in messages], [100] * 4, atol=0.4)


def test_a_silent_track_is_forgotten_after_its_memory(rng):
    levels = np.r_[[20] * 5, [-99] * 100, [20] * 5][:, None, None]
    records = svrdoa.records_of(estimates_of(rng, np.full(110, 60), levels), np.arange(110), 1)
    for memory, numbers in (np.inf, {0, 1}), (10, {0, 1, 2}):
        assert set(svrdoa.Tracker(1, memory).add(records)["track"]) == numbers


def test_what_is_no_record_is_refused(rng):
    with pytest.raises(TypeError, match="records_of"):
        svrdoa.Tracker().add(estimates_of(rng, np.array([60])))
    with pytest.raises(ValueError, match="2 windows, but 3 of time"):
        svrdoa.records_of(estimates_of(rng, np.array([60, 70])), [1, 2, 3])


@pytest.mark.parametrize("port", ["doa", "emitters"])
def test_a_scanners_emitters_feed_the_geotagger_the_log_and_the_server(rng, tmp_path, port):
    steps = np.arange(int(2.5 * 32_000))
    samples = reference.gaussian(rng, 5, len(steps))
    for azimuth, hertz, level in (60, 8e3, 3), (200, -5e3, steps < 20_000):
        response = reference.steering(ARRAY.positions, azimuth, 20)[:, None]
        samples += level * response * np.exp(2j * np.pi * hertz / 32e3 * steps)
    graph, scanner = gr.top_block(), svrdoa.band_scanner(MODEL, 32e3, 64, 50)
    tagger = svrdoa.geotagger((48, 11), 100)
    feed(graph, samples.astype(np.complex64), scanner)
    graph.msg_connect(scanner, port, tagger, "doa")
    with closing(svrdoa.bearing_server(0)) as server:
        for sink in svrdoa.survey_sink(tmp_path / "log.csv"), server:
            graph.msg_connect(tagger, "doa", sink, "doa")
        run(graph)
        reply = json.loads(fetch(f"http://127.0.0.1:{server.web.port}/doa.json"))

    log = np.genfromtxt(tmp_path / "log.csv", delimiter=",", names=True)
    order = np.lexsort([log["time_s"], log["frequency_hz"].round(-3)])
    np.testing.assert_allclose(log["bearing_deg"][order], [260, 40, 40, 40], atol=0.5)
    np.testing.assert_allclose(log["time_s"][order], [0.3, 0.5, 1.5, 2.25], atol=0.06)
    assert (round(reply["bearing_deg"]), round(reply["frequency_hz"] - CENTRE, -2)) == (40, 8e3)
