import json

import numpy as np
import pytest
from matplotlib.image import imread

from drives import HOME, drive, towards, write_csv
from flights import Flight


def test_a_drive_gets_one_place_within_reach_and_its_pictures(table, tmp_path):
    log = drive(0, "corner", rows=60)
    write_csv(tmp_path / "d.csv", log)
    (row,) = table("advise", "d.csv", "--reach", 400, "--plot", "p.png", "--geojson", "p.json")
    assert row.dtype.names == ("lat", "lon", "distance_m", "course_deg", "shrink")
    last = log["lat"][-1], log["lon"][-1]
    assert towards(row["lat"], row["lon"], last)[1] <= 400
    assert towards(row["lat"], row["lon"], HOME)[1] < towards(*last, HOME)[1]
    assert imread(tmp_path / "p.png").std() > 0.05
    assert "measure here" in json.dumps(json.loads((tmp_path / "p.json").read_text()))


def test_one_bearing_by_hand_is_enough(table, tmp_path):
    (tmp_path / "one.csv").write_text("lat,lon,bearing\n48.1,11.6,75\n")
    (row,) = table("advise", "one.csv", "--reach", 300, "--from", "48.101,11.6")
    assert 290 < towards(row["lat"], row["lon"], (48.101, 11.6))[1] <= 300


def test_one_survey_is_advised_for_its_map_and_two_for_a_relay(command, table, tmp_path):
    flight = Flight(1, 40, relay=True)
    for end, name in enumerate(("user.csv", "base.csv")):
        write_csv(tmp_path / name, flight.columns(end))
    rows = table("advise", "user.csv", "--reach", 500, "--count", 3)
    assert len(rows) == 3
    assert np.all(np.diff(rows["expected_gain_db"]) > 0)
    result = command("advise", "user.csv", "base.csv", "--reach", 500)
    assert "the relay's weaker link" in result.stderr


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [(["--count", 3], "--goal map or relay"), (["--goal", "map"], "with a signal strength")],
)
def test_a_mistake_is_named(command, tmp_path, arguments, cause):
    (tmp_path / "one.csv").write_text("lat,lon,bearing\n48.1,11.6,75\n")
    assert cause in command("advise", "one.csv", "--reach", 300, *arguments, fails=True).stderr
