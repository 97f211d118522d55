"""Several transmitters on one frequency, and one that moves."""

import numpy as np
import pytest

from drives import at, compass, drive, from_stations, logged, miss, route, town
from gnuradio.svrdoa.maps import NoFixError, Survey, locate
from gnuradio.svrdoa.maps.live import MOST_ROWS, RecentBearings, fix_messages

STATIONS = [-900 + 800j, 1200 + 500j, -1000j]
ROAD, TIMES = route("corner", 150), 4.0 * np.arange(150)


def located(columns, **options):
    return locate(Survey(**columns), check_swapped=False, **options)


def in_turns(places, seconds):
    return lambda times: np.take(places, (times // seconds).astype(int), mode="wrap")


def along_the_road(transmitter, rng):
    return logged(ROAD, rng.normal(compass(transmitter(TIMES) - ROAD), 3), TIMES)


def assert_each_is_placed(fixes, places, within):
    assert len(fixes) == len(places)
    for place in map(at, places):
        fix = min(fixes, key=lambda each: miss(each, place))
        assert miss(fix, place) < min(fix.radius95_m, within)
        assert fix.velocity_mps is None


@pytest.mark.parametrize(
    ("places", "seconds"),
    [([0j, -900 + 700j], 20), ([0j, 500 + 500j, 600 - 900j], 4), ([0j, 320 - 320j], 12)],
    ids=["two", "three", "close together"],
)
def test_transmitters_that_take_turns_are_counted_and_placed(places, seconds, rng):
    assert_each_is_placed(located(along_the_road(in_turns(places, seconds), rng)), places, 100)


@pytest.mark.parametrize("seconds", [10, 360], ids=["in turns", "one after the other"])
def test_two_transmitters_are_found_among_a_towns_walls(seconds):
    places = [0j, 600 + 500j]
    assert_each_is_placed(located(town(0, 720, in_turns(places, seconds), 0.2)), places, 100)


def test_the_count_can_be_given_and_needs_no_times(rng):
    places = [0j, -900 + 700j]
    columns = along_the_road(in_turns(places, 20), rng) | {"time_s": np.nan}
    assert_each_is_placed(located(columns, transmitters=2), places, 100)
    assert len(located(columns, transmitters=1)) == 1
    with pytest.raises(NoFixError, match="too few for 2"):
        located(from_stations(0, STATIONS, lambda times: 0j), transmitters=2)


@pytest.mark.parametrize("shape", ["line", "corner", "arc"])
def test_reflections_are_neither_a_second_transmitter_nor_motion(shape):
    (fix,) = located(drive(2, shape) | {"time_s": np.arange(600.0)})
    assert fix.velocity_mps is None


@pytest.mark.parametrize(("stations", "seconds"), [(2, 7), (2, 30), (3, 0.4), (3, 30)])
def test_stations_pair_their_rays_by_when_they_were_heard(stations, seconds):
    places = [0j, -400 - 400j] if stations == 3 else [0j, 200 - 900j]
    columns = from_stations(1, STATIONS[:stations], in_turns(places, seconds))
    assert_each_is_placed(located(columns), places, 150)


def test_one_stations_echo_is_neither_a_second_transmitter_nor_motion():
    columns = from_stations(3, STATIONS, lambda times: 0j)
    columns["bearing_deg"] += 40 * (columns["station"] == 0) * (columns["time_s"] > 40)
    assert_each_is_placed(located(columns), [0j], 120)


@pytest.mark.parametrize("velocity", [2.5j, -2 + 1j])
def test_a_walker_is_followed_from_a_car(velocity, rng):
    (fix,) = located(along_the_road(lambda times: velocity * (times - TIMES[-1]), rng))
    assert miss(fix) < fix.radius95_m < 800
    assert abs(complex(*fix.velocity_mps) - velocity) < min(1, fix.velocity95_mps)
    assert fix.time_s == TIMES[-1]


def test_a_walker_is_followed_in_town():
    (fix,) = located(town(5, 720, lambda times: 2.0 * (times - 720)))
    assert miss(fix) < fix.radius95_m < 400
    assert fix.velocity_mps == pytest.approx((2, 0), abs=0.5)


def test_a_transmitter_that_drives_round_town_is_noticed_or_allowed_for():
    def round_the_ring_road(times):
        return 500 * (np.exp(1j * (times - 480) / 80) - 1)

    fixes = [located(town(seed, 480, round_the_ring_road))[0] for seed in range(8)]
    assert all(fix.velocity_mps or "may be moving" in fix.caution for fix in fixes)
    assert sum(miss(fix) < fix.radius95_m for fix in fixes) >= 6


def test_stations_follow_a_car_round_a_corner():
    def car(times):
        return np.where(times < 200, 8 * (times - 200) - 400j, 8j * (times - 250))

    (fix,) = located(from_stations(2, STATIONS, car, 250))
    assert miss(fix) < 80 < fix.radius95_m < 300
    assert fix.velocity_mps == pytest.approx((0, 8), abs=2)


def kept_of(columns, window="auto"):
    recent = RecentBearings(window)
    for row in zip(*np.broadcast_arrays(*columns.values()), strict=True):
        message = dict(zip(columns, row, strict=True))
        recent.add(message, message["time_s"])
    return recent.take_changed().popitem()


def test_a_long_stop_does_not_push_a_drive_out_of_the_live_fix():
    columns = town(0, 600)
    stop = np.minimum(np.arange(3 * MOST_ROWS), len(columns["lat"]) - 1)
    columns = {name: values[stop] for name, values in columns.items()}
    frequency, rows = kept_of(columns | {"time_s": np.arange(len(stop)) / 2})
    (message,) = fix_messages(frequency, rows)
    assert len(rows) <= MOST_ROWS
    assert rows[0].time_s < 5
    assert message["status"] == "fixed"
    assert np.hypot(message["lat"] - 48.1, message["lon"] - 11.6) < 1e-3


def test_live_stations_forget_old_bearings_and_a_silent_station():
    columns = from_stations(0, STATIONS, lambda times: 10j * (times - 200), 200, rate=1)
    columns["bearing_deg"][(columns["station"] == 2) & (columns["time_s"] > 190)] = np.nan
    frequency, rows = kept_of(columns)
    (message,) = fix_messages(frequency, rows)
    assert rows[0].time_s == 79
    assert message["stations"] == 2
    assert (message["east_mps"], message["north_mps"]) == pytest.approx((0, 10), abs=2)
