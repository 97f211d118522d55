import numpy as np
import pytest

import moving
import reference
from gnuradio import svrdoa

TIME = moving.times(6)
LINE = svrdoa.Array.ula(4, 0.45)
PANEL = svrdoa.Array.ura(3, 3, 0.45, azimuth_range=(-80, 80))


def numbers(rows):
    return sorted(set(rows["track"]))


def pausing(time, first, last):
    return np.where((time > first) & (time < last), moving.SILENT, 10)


def test_a_moving_source_is_smoothed_and_has_its_rate(rng):
    truth = 330 + 12 * TIME
    records = moving.records(rng, TIME, truth, 0, 25 + 3 * TIME, several=False)
    rows = moving.tracks(records, 0.02)
    windows = reference.wrap(records["found"]["azimuth"] - truth)

    assert numbers(rows) == [1]
    assert reference.rms(moving.errors(rows, TIME, truth)) < 0.4 * reference.rms(windows)
    assert np.median(rows["azimuth_std_deg"]) < 0.5 * np.median(records["found"]["azimuth_std"])
    for angle, rate in ("azimuth", 12), ("elevation", 3):
        error = rows[f"{angle}_rate_deg_s"][100:] - rate
        assert np.median(np.abs(error)) < 0.3
        assert np.mean(np.abs(error) < 1.96 * rows[f"{angle}_rate_std_deg_s"][100:]) > 0.85
    assert np.isnan(rows["bearing_rate_deg_s"]).all()


def test_a_steady_source_ends_near_the_least_squares_line(rng):
    time = moving.times(1)
    records = moving.records(rng, time, 70 + 5 * time, -5, several=False)
    found, last = records["found"], {k: own[-1] for k, own in moving.tracks(records).items()}
    line = np.polyfit(time, found["azimuth"], 1, w=1 / found["azimuth_std"])
    assert last["azimuth_deg"] == pytest.approx(np.polyval(line, last["time_s"]), abs=0.15)
    assert last["azimuth_rate_deg_s"] == pytest.approx(line[0], abs=0.3)


@pytest.mark.parametrize(("snr_db", "swing"), [(0, 0), (10, 0), (10, 30)])
def test_the_interval_covers_as_a_windows_does_on_a_faulty_array(rng, snr_db, swing):
    time, tracks, windows = moving.times(1), [], []
    for _ in range(50):
        truth = rng.uniform(0, 360) + swing * np.sin(time)
        records = moving.records(rng, time, truth, snr_db, phase_error=1, several=False)
        rows, found = moving.tracks(records), records["found"]
        tracks.append(moving.errors(rows, time, truth) / rows["azimuth_std_deg"])
        windows.append(reference.wrap(found["azimuth"] - truth) / found["azimuth_std"])
    assert np.mean(np.abs(tracks) < 1.96) > np.mean(np.abs(windows) < 1.96) - 0.03


@pytest.mark.parametrize(
    ("speeds", "levels", "swing", "window"),
    [
        ((10, -10), (10, 10), 0, 0.02),
        ((10, -10), (10, 10), 0, 0.002),
        ((10, -10), (10, 10), 0, 0.1),
        ((0, 9), (20, 10), 0, 0.02),
        ((9, 0), (20, 10), 0, 0.02),
        ((30, 20), (25, 25), 0, 0.02),
        ((8, -8), (10, 10), 15, 0.02),
    ],
)
def test_two_that_pass_each_other_keep_their_numbers(rng, speeds, levels, swing, window):
    time = moving.times(6, window)
    truth = 5 + swing * np.sin(time) + np.outer(speeds, time - 3)
    records = moving.records(rng, time, truth, np.c_[list(levels)], phase_error=1)
    rows = moving.tracks(records)
    error = moving.errors(rows, time, truth)

    merged = records["found"]["valid"].reshape(len(time), -1).sum(axis=1) == 1
    assert merged.sum() * window >= 0.1
    assert numbers(rows) == [1, 2]
    assert len(error) >= 116
    assert np.abs(error).max() < 6
    assert np.mean(np.abs(error) < 1.96 * rows["azimuth_std_deg"] + 0.3) > 0.9


def test_two_that_pass_in_elevation_keep_their_numbers(rng):
    up = 10 + np.outer([10, -10], TIME - 3)
    rows = moving.tracks(moving.records(rng, TIME, [[20], [21]], 10, up, array=PANEL))
    assert numbers(rows) == [1, 2]
    assert np.abs(moving.errors(rows, TIME, up, "elevation_deg")).max() < 6


def test_two_that_meet_and_stay_apart_do_not_change_places(rng):
    truth = 100 + np.outer([1, -1], np.maximum(40 - 15 * TIME, 9))
    rows = moving.tracks(moving.records(rng, TIME, truth))
    assert numbers(rows) == [1, 2]
    assert np.abs(moving.errors(rows, TIME, truth)).max() < 5


def test_one_that_falls_silent_beside_another_has_no_more_rows(rng):
    levels = [pausing(TIME, 9, 9), pausing(TIME, 3, 9)]
    rows = moving.tracks(moving.records(rng, TIME, [[50], [68]], levels))
    assert numbers(rows) == [1, 2]
    assert np.abs(rows["azimuth_deg"][rows["time_s"] > 3.1] - 50).max() < 1


@pytest.mark.parametrize(("rate", "stops"), [(0, False), (15, False), (15, True)])
def test_one_that_pauses_keeps_its_number(rng, rate, stops):
    time = moving.times(8)
    truth = 340 + rate * np.minimum(time, 2 if stops else 8)
    rows = moving.tracks(moving.records(rng, time, truth, pausing(time, 2, 7)))
    assert numbers(rows) == [1]
    assert len(rows["track"]) == 30
    assert np.abs(moving.errors(rows, time, truth)).max() < 1


@pytest.mark.parametrize(("apart", "turn", "gap"), [(10, 1, 0), (12, 1.5, 1), (40, 0.02, 0)])
def test_two_that_take_turns_are_two(rng, apart, turn, gap):
    truth = np.array([[355], [355 + apart]]) + 0 * TIME
    speaks = (TIME // turn % 2 == [[0], [1]]) & (TIME % turn >= gap)
    rows = moving.tracks(moving.records(rng, TIME, truth, np.where(speaks, 10, moving.SILENT)))
    assert numbers(rows) == [1, 2]
    assert np.abs(moving.errors(rows, TIME, truth)).max() < 1


@pytest.mark.parametrize("several", [False, True])
@pytest.mark.parametrize(
    ("apart", "snr_db", "window", "turn", "duty"),
    [
        (25, (30, 38), 0.025, 1.03, 1),
        (60, (20, 20), 0.1, 1.03, 1),
        (15, (20, 28), 0.004, 0.309, 1),
        (15, (20, 28), 0.05, 0.309, 0.7),
        (140, (0, 0), 0.004, 0.0515, 1),
    ],
)
def test_turns_that_change_within_a_window_are_two_tracks(
    rng, several, apart, snr_db, window, turn, duty
):
    time = moving.times(6, window)
    truth = 300 + np.array([[0], [apart]]) + 0 * time
    keyed = moving.turns(6, turn, len(time) * 64, duty)
    scene = {"snapshots": 64, "keyed": keyed, "phase_error": 1, "several": several}
    rows = moving.tracks(moving.records(rng, time, truth, np.c_[list(snr_db)], 35, **scene))
    assert numbers(rows) == [1, 2]
    assert np.quantile(np.abs(moving.errors(rows, time, truth)), 0.95) < 3


def test_two_that_take_turns_while_they_pass_keep_their_numbers(rng):
    truth = 200 + np.outer([8, -8], TIME - 3)
    levels = np.where(TIME // 0.4 % 2 == [[0], [1]], 10, moving.SILENT)
    rows = moving.tracks(moving.records(rng, TIME, truth, levels))
    assert numbers(rows) == [1, 2]
    assert np.abs(moving.errors(rows, TIME, truth)).max() < 2


def test_a_turn_of_the_car_is_no_move_even_in_a_pause(rng):
    heading = 300 + 40 * np.clip(TIME - 1, 0, 4)
    records = moving.records(rng, TIME, heading - 110, pausing(TIME, 2, 4), heading=heading % 360)
    rows = moving.tracks(records)
    assert numbers(rows) == [1]
    np.testing.assert_allclose(rows["bearing_deg"], 110, atol=0.4)
    assert np.abs(rows["bearing_rate_deg_s"][5:]).max() < 1


def test_a_track_outlasts_a_heading_that_comes_and_goes(rng):
    heading = 70 + 20 * TIME
    told = np.where((TIME < 1) | (np.abs(TIME - 3.5) < 0.5), np.nan, heading)
    rows = moving.tracks(moving.records(rng, TIME, heading - 200, heading=told))
    assert numbers(rows) == [1]
    assert np.isfinite(rows["bearing_deg"]).sum() == 40
    assert np.nanmax(np.abs(rows["bearing_deg"] - 200)) < 1


def test_outliers_start_no_tracks(rng):
    truth = 100 + 5 * TIME
    seen = np.where(rng.random(len(TIME)) < 0.1, rng.uniform(0, 360, len(TIME)), truth)
    rows = moving.tracks(moving.records(rng, TIME, seen))
    assert numbers(rows) == [1]
    assert np.abs(moving.errors(rows, TIME, truth)).max() < 1


def test_a_strong_burst_of_one_window_is_a_track(rng):
    levels = [np.full(len(TIME), 5), np.where(np.arange(len(TIME)) == 102, 25, moving.SILENT)]
    rows = moving.tracks(moving.records(rng, TIME, [[100], [250]], levels, several=False))
    np.testing.assert_allclose(rows["azimuth_deg"][rows["track"] == 2], [250], atol=1)


@pytest.mark.parametrize(("apart", "hertz"), [(25, 0.5), (25, 7), (60, 2), (170, 2)])
def test_a_source_with_a_beating_echo_is_one_track(rng, apart, hertz):
    echo = 0.6 * np.exp(2j * np.pi * hertz * TIME), 80 + apart
    records = moving.records(rng, TIME, 80 + 0 * TIME, 15, echoes=[echo], phase_error=1)
    assert numbers(moving.tracks(records)) == [1]


def test_a_close_echo_that_throws_the_direction_about_seldom_splits_a_track(rng):
    counts, deviations = [], []
    for hertz in np.geomspace(0.5, 13, 20):
        echo = 0.55 * np.exp(2j * np.pi * (hertz * TIME + rng.random())), 105
        records = moving.records(rng, TIME, 80 + 0 * TIME, 20, 15, echoes=[echo], snapshots=64)
        rows = moving.tracks(records)
        counts.append(len(numbers(rows)))
        deviations.extend(rows["azimuth_std_deg"])
    assert counts.count(1) >= 19
    assert np.median(deviations) > 1.5  # the wander widens the error bar


def test_a_turn_tells_a_line_which_answer_is_the_source(rng):
    heading = 45 * np.clip(TIME - 0.5, 0, 5)
    records = moving.records(
        rng, TIME, heading - 150, pausing(TIME, 3, 4), heading=heading, array=LINE
    )
    rows = moving.tracks(records)
    assert numbers(rows) == [1]
    assert rows["mirror_bearing_deg"][0] == pytest.approx(150, abs=1)
    assert np.abs(rows["bearing_deg"][15:] - 150).max() < 6
    assert np.abs(rows["bearing_deg"][-10:] - 150).max() < 0.5


def test_one_above_the_horizon_and_one_below_are_two(rng):
    up = np.where(TIME // 0.5 % 2, 25, -25)
    rows = moving.tracks(moving.records(rng, TIME, 20, 10, up, array=PANEL))
    assert numbers(rows) == [1, 2]
    np.testing.assert_allclose(rows["elevation_deg"], np.where(rows["track"] == 1, -25, 25), atol=1)


def test_a_source_that_passes_overhead_is_one_track(rng):
    ahead = 10 * (TIME - 3)
    rows = moving.tracks(moving.records(rng, TIME, 30 + 180 * (ahead > 0), 10, 90 - np.abs(ahead)))
    assert numbers(rows) == [1]
    np.testing.assert_allclose(rows["azimuth_deg"][[0, 25, 35, -1]], [30, 30, 210, 210], atol=3)


def test_reports_do_not_depend_on_how_the_records_are_cut(rng):
    records = moving.records(rng, TIME, 5 + np.outer([10, -10], TIME - 3))
    tracker = svrdoa.Tracker()
    pieces = np.concatenate([tracker.add(piece) for piece in np.array_split(records, 77)])
    np.testing.assert_equal(
        svrdoa.record_columns(pieces), svrdoa.record_columns(svrdoa.Tracker().add(records))
    )


def test_records_without_a_time_are_tracked_but_have_no_rate(rng):
    records = moving.records(rng, TIME, 140 + 0 * TIME)
    for name in "time", "first_time", "last_time":
        records[name] = np.nan
    rows = moving.tracks(records)
    np.testing.assert_allclose(rows["azimuth_deg"], [140], atol=0.2)
    assert np.isnan(rows["azimuth_rate_deg_s"]).all()
