import json
from contextlib import closing

import numpy as np
import pytest
from matplotlib.image import imread

import reference
from drives import (
    HOME,
    city_survey,
    compass,
    course,
    drive,
    logged,
    offset,
    place_of,
    route,
    strengths,
    through_a_line,
    towards,
    write_csv,
)
from gnuradio.svrdoa.formats.sigmf_writer import Capture, SigmfWriter
from gnuradio.svrdoa.formats.survey_table import read_survey
from gnuradio.svrdoa.maps.city import City

PICTURES = ("--plot", "p.png", "--geojson", "p.json", "--html", "p.html")


def distance(row, target=HOME):
    return towards(row["lat"], row["lon"], target)[1]


def features(folder, kind):
    assert imread(folder / "p.png").std() > 0.05
    assert "L.map(" in (folder / "p.html").read_text()
    found = json.loads((folder / "p.json").read_text())["features"]
    return [each for each in found if each["properties"]["kind"] == kind]


def kraken_line(lat, lon, heading, bearing, clockwise=True, station="NOCALL"):
    azimuth = round(heading - bearing) % 360
    spectrum = [f"{max(20 - abs((k - azimuth + 180) % 360 - 180), 0):.2f}" for k in range(360)]
    angle = 360 - azimuth if clockwise else azimuth
    start = f"1700000000000, {angle:.1f}, 5.1, -40.5, 433920000, UCA, 436, {station}"
    return f"{start}, {lat}, {lon}, {heading}, {heading}, GPS, R, R, R, R, {', '.join(spectrum)} \n"


def test_a_drive_is_located_and_drawn_across_the_180th_meridian(table, tmp_path):
    write_csv(tmp_path / "d.csv", drive(0, "corner", (-16.8, 180)))
    (row,) = table("locate", "d.csv", *PICTURES)
    assert row.dtype.names == ("lat", "lon", "radius95_m")
    assert distance(row, (-16.8, 180)) < row["radius95_m"] < 60
    (region,) = features(tmp_path, "region")
    sides = [np.array(polygon[0])[:, 0] for polygon in region["geometry"]["coordinates"]]
    assert sorted(round(side.mean()) for side in sides) == [-180, 180]


def test_two_transmitters_get_a_row_each_and_one_that_moves_its_velocity(table, tmp_path, rng):
    road, times = route("corner", 100), 6.0 * np.arange(100)
    two, walker = np.where(times % 60 < 30, 0, -900 + 700j), 2.5j * (times - times[-1])
    for name, places in (("two.csv", two), ("walker.csv", walker)):
        write_csv(tmp_path / name, logged(road, rng.normal(compass(places - road), 3), times))
    rows = table("locate", "two.csv")
    assert rows.dtype.names == ("lat", "lon", "radius95_m")
    assert sorted(distance(rows)) == pytest.approx([0, 1140], abs=100)
    (row,) = rows = table("locate", "walker.csv", *PICTURES)
    assert distance(rows) < row["radius95_m"]
    assert (row["east_mps"], row["north_mps"]) == pytest.approx((0, 2.5), abs=1)
    assert "moving at" in features(tmp_path, "place")[0]["properties"]["name"]


def test_the_assumed_error_is_stated_and_can_be_set(command, tmp_path):
    write_csv(tmp_path / "h.csv", drive(0, "corner", rows=3, reflected=0))
    assert "error of 20.0 degrees" in command("locate", "h.csv").stderr
    assert "error of 5.0 degrees" in command("locate", "h.csv", "--bearing-error", 5).stderr


@pytest.mark.parametrize(
    ("heading", "cells", "seconds"),
    [
        ("time_s", ("1", "3.5 s"), 2.5),
        ("Timestamp", ("1700000000000", "1700000002500"), 2.5),
        ("Time", ("2024-05-01T10:00:00Z", "2024-05-01T12:00:02+02:00"), 2),
        ("Time", ("900", "noon"), np.nan),
    ],
)
def test_times_are_read_where_they_are_plain(tmp_path, heading, cells, seconds):
    rows = "".join(f"48,11,5,{cell}\n" for cell in cells)
    (tmp_path / "t.csv").write_text(f"lat,lon,bearing,{heading}\n{rows}")
    np.testing.assert_equal(np.diff(read_survey(tmp_path / "t.csv")["time_s"]), [seconds])


def record_with_a_line(path, columns, rng, snr_db=5, snapshots=256):
    """A recording of four elements across a car, with a capture for each row of a drive."""
    positions, heading = np.outer([-1.5, -0.5, 0.5, 1.5], [0, 0.3]), course(columns)
    responses = reference.steering(positions, heading - columns["bearing_deg"], 0, 0.691)
    with closing(SigmfWriter(path, 4, 1e5, positions)) as writer:
        for row, samples in enumerate(reference.received(rng, responses, snr_db, snapshots)):
            place = columns["lat"][row], columns["lon"][row]
            writer.start_capture(Capture(433.85e6, heading=heading[row] % 360, place=place))
            writer.write(samples.astype(np.complex64))


def test_a_recorded_drive_with_a_line_is_located_once_it_has_turned(command, table, tmp_path, rng):
    record_with_a_line(tmp_path / "corner", drive(0, "corner", rows=60, noise=1), rng)
    command("estimate", "corner", "--snapshots", 200, "-o", "d.csv")
    (row,) = rows = table("locate", "d.csv")
    assert rows.dtype.names == ("lat", "lon", "radius95_m")
    assert distance(rows) < row["radius95_m"] < 200


def test_both_places_of_a_straight_drive_with_a_line_are_printed_and_drawn(table, tmp_path, rng):
    columns = drive(0, rows=60, reflected=0, noise=0)
    heading = course(columns)
    columns = through_a_line(columns, heading, rng) | {"heading_deg": heading}
    for answer in ("", "mirror_"):
        columns[f"{answer}azimuth_deg"] = heading - columns.pop(f"{answer}bearing_deg")
    write_csv(tmp_path / "d.csv", columns)
    rows = table("locate", "d.csv", *PICTURES)
    assert rows.dtype.names == ("lat", "lon", "radius95_m", "chance", "local_radius95_m")
    assert np.all(distance(rows) < rows["radius95_m"])
    assert distance(rows).min() < rows["local_radius95_m"].min() < 200
    assert len(features(tmp_path, "region")) == 2
    assert "mirror bearings" in (tmp_path / "p.html").read_text()


@pytest.mark.parametrize("clockwise", [True, False])
def test_the_kraken_apps_log_is_read_from_every_release(command, tmp_path, clockwise):
    columns = drive(1, "corner", rows=200, reflected=0)
    lines = [
        kraken_line(lat, lon, 7.0 * k % 360, bearing, clockwise, "car, roof")
        for k, (lat, lon, bearing) in enumerate(zip(*columns.values(), strict=True))
    ]
    (tmp_path / "k.csv").write_text("".join([kraken_line(0.0, 0.0, 0, 0), *lines, lines[0][:90]]))
    result = command("locate", "k.csv")
    assert towards(*map(float, result.stdout.split()[1].split(",")[:2]), HOME)[1] < 40
    assert "1 rows without a GPS fix" in result.stderr


def test_a_real_kraken_line_is_read(real_data):
    found = read_survey(real_data("kraken_app_line.csv"))
    assert (found["bearing_deg"], found["rss_db"], found["frequency"]) == (342, -25, 416589760)


def test_the_estimates_of_stations_cross(table, command, tmp_path):
    for name, east, north, heading in [
        ("a", -900, 800, 40),
        ("b", 1200, 500, 200),
        ("c", 0, -999, 0),
    ]:
        lat, lon = np.ravel(offset(HOME, east, north))
        command("simulate", name, "--azimuth", (heading - towards(lat, lon, HOME)[0][0]) % 360)
        command(
            "estimate", name, "--heading", heading, "--place", f"{lat},{lon}", "-o", f"{name}.csv"
        )
    assert distance(table("locate", "a.csv", "b.csv", "c.csv")) < 3


def test_each_signal_gets_a_row_and_its_name_stays_text(command, tmp_path):
    name = "=1+1</div>`${x}{{7*7}}"
    lines = ["Latitude;Longitude;RSSI (dBm);Transmitter"] + [
        ";".join([*(f"{value:.6f}".replace(".", ",") for value in row), label])
        for seed, label in enumerate([name, "two"])
        for row in zip(*strengths(seed, 1, 100)[0].values(), strict=True)
    ]
    (tmp_path / "s.csv").write_text("\n".join(lines))
    rows = command("locate", "s.csv", *PICTURES).stdout.split()
    assert [row.split(",")[-1] for row in rows] == ["tx_id", "'" + name, "two"]
    assert features(tmp_path, "place")[0]["properties"]["name"].startswith(name)
    page = (tmp_path / "p.html").read_text()
    assert "1&#60;&#47;div&#62;&#96;&#36;&#123;x" in page
    assert "choose with --tx-id" in command("map", "s.csv", fails=True).stderr
    assert "100 rows" in command("map", "s.csv", "--tx-id", "two", "--cells", 2).stderr


def test_a_map_and_a_relay_come_from_surveys(table, tmp_path):
    city = City(3)
    points, ends, grid = city.flight(400), (city.user, city.base_station()), city.grid(20)
    for name, end in zip("ab", ends, strict=True):
        write_csv(tmp_path / f"{name}.csv", city_survey(city, end, points))
    lat, lon = offset(HOME, *grid.reshape(-1, 3).T[:2])
    write_csv(tmp_path / "at.csv", {"lon": lon, "lat": lat})
    place = "{},{}".format(*place_of(city.user))
    found = table(
        "map", "a.csv", "--transmitter", place, "--at", "at.csv", "--cells", 30, *PICTURES
    )
    np.testing.assert_allclose(found["lat"], lat, atol=1e-7)
    assert np.std(found["rss_db"] - city.gain(city.user, grid).ravel()) < 7
    assert len(features(tmp_path, "cell")) == 900

    (relay,) = table("relay", "a.csv", "b.csv", *PICTURES)
    bearing, away = towards(*HOME, (relay["lat"], relay["lon"]))
    chosen = np.append((away * np.exp(1j * np.radians(90 - bearing))).view(float), relay["alt_m"])
    assert relay["rss_db"] == pytest.approx(min(city.gain(end, chosen) for end in ends), abs=2.5)
    assert relay["gain_db"] > 10
    assert len(features(tmp_path, "place")) == 3


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["map", "s.csv", "--transmitter", "11.6,48.1"], "swapped"),
        (["map", "s.csv", "--transmitter=-111.8,40.7"], "swapped"),
        (["map", "s.csv", "--at", "swapped.csv"], "swapped"),
        (["map", "few.csv"], "too few rows"),
        (["locate", "unfixed.csv"], "GPS fix"),
        (["locate", "swapped.csv"], "bearing_deg or rss_db"),
        (["map", "s.csv", "-o", "s.csv"], "never overwritten"),
        (["relay", "s.csv"], "needs 2 signals"),
    ],
)
def test_a_mistake_in_a_survey_is_named(command, tmp_path, arguments, cause):
    columns = strengths(0, 1, 50)[0]
    write_csv(tmp_path / "s.csv", columns)
    write_csv(tmp_path / "swapped.csv", {"lat": columns["lon"], "lon": columns["lat"]})
    write_csv(tmp_path / "few.csv", strengths(0, 1, 5)[0])
    write_csv(tmp_path / "unfixed.csv", columns | {"lat": 0, "lon": 0})
    assert cause in command(*arguments, fails=True).stderr
