import json
import time
from contextlib import closing

import numpy as np
import pytest

from gnuradio import svrdoa

CENTRE = 433.92e6


@pytest.fixture
def station():
    """On a stand-in for a radio, with tones at 60 and 200 degrees."""
    tones = {"azimuth": [60, 200], "signal": "tone", "tone_offset": [1e5, -3e5], "snr_db": [20, 0]}
    scene = svrdoa.Simulator(svrdoa.Array.kraken(0.2), CENTRE, sample_rate=2.4e6, **tones)
    with closing(
        svrdoa.SimulatedServer("heimdall://127.0.0.1:0", scene, CENTRE, count=16384)
    ) as radio:
        station = svrdoa.Station(svrdoa.open_input(radio.address, "kraken:0.2", heading=100))
        station.geotag(station.find())
        station.scan()
        yield station
        station.source.stop()


def wait_for(station, bearing, frequency):
    deadline = time.monotonic() + 20
    while True:
        latest = station.state()["channels"][0]["latest"] or {}
        if (
            latest.get("valid")
            and abs(latest["bearing_deg"] - bearing) < 2
            and abs(latest["frequency_hz"] - frequency) < 2e5
        ):
            return
        assert time.monotonic() < deadline, latest
        time.sleep(0.02)


def test_settings_take_effect_while_it_runs_and_show_in_its_state(station):
    def script():
        wait_for(station, 40, CENTRE)
        station.apply({"channels": [{"frequency_hz": CENTRE - 3e5, "bandwidth_hz": 12500}]})
        wait_for(station, 260, CENTRE - 3e5)
        state = json.loads(json.dumps(station.state(), allow_nan=False))
        assert [round(each["azimuth_deg"]) for each in state["emitters"]] == [200, 60]
        assert (state["channels"][0]["bandwidth_hz"], state["channels"][0]["snapshots"]) == (
            12500,
            160,
        )
        station.apply({"frequency_hz": 440e6, "gain_db": 20, "heading_deg": 0, "place": [48, 11]})
        wait_for(station, 160, 440e6 - 3e5)
        assert station.state()["channels"][0]["latest"]["lat"] == 48
        return True

    assert not station.run(until=script)


@pytest.mark.parametrize(
    ("wrong", "cause"),
    [
        ({"frequency_hz": 433.92, "channels": [{}]}, "MHz"),
        ({"frequency_hz": "high"}, "finite number"),
        ({"gain_db": 99}, "gain"),
        ({"place": [200, 0]}, "latitude"),
        ({"place": 5}, "latitude"),
        ({"volume": 11}, "volume"),
        ({"channels": []}, "list of 1"),
        ({"channels": [7]}, "dictionary"),
        ({"channels": [{"frequency_hz": 500e6, "bandwidth_hz": 1e4}]}, "outside the band"),
        ({"channels": [{"bandwidth_hz": 1e4, "snapshots": 0}]}, "snapshots"),
        ({"channels": [{"snapshots": []}]}, "snapshots"),
    ],
)
def test_settings_with_a_mistake_change_nothing(station, wrong, cause):
    before = station.state()
    right = {"heading_deg": 5, "channels": [{"bandwidth_hz": 25e3}], "frequency_hz": 434e6}
    with pytest.raises(ValueError, match=cause):
        station.apply(right | wrong)
    assert (station.state(), station.source.frequency()) == (before, None)


def test_poses_from_fixes_that_are_far_apart_are_interpolated_alike():
    poses = svrdoa.Poses()
    poses.add([0, 5, 10, 60], svrdoa.Pose([1, 2, 3, 4], 7, [350, 10, 100, 100]))
    found = poses.at([-1, 2.5, 7.5, 30, 60, 61])
    np.testing.assert_allclose(found.lat, [np.nan, 1.5, 2.5, np.nan, 4, np.nan])
    np.testing.assert_allclose(found.heading_deg, [np.nan, 0, np.nan, np.nan, 100, np.nan])
    stated = poses.stating(svrdoa.Pose(heading_deg=45)).at([-1, 2.5])
    np.testing.assert_allclose([stated.lat, stated.heading_deg], [[np.nan, 1.5], [45, 45]])
