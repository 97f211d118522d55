import functools
import operator
from datetime import datetime, timezone

import numpy as np
import pytest

from drives import offset
from gnuradio import svrdoa
from reference import wrap

START = 1_750_031_990  # ten seconds before a midnight
SECONDS = np.arange(20.0)
PLACE = (-33.9, -70.6)
LAT, LON = offset(PLACE, -8 * SECONDS * np.sin(1.0), 8 * SECONDS * np.cos(1.0))
COURSE = 360 - np.degrees(1.0)
FIXES = [
    (datetime.fromtimestamp(START + t, timezone.utc), lat, lon)
    for t, lat, lon in zip(SECONDS, LAT, LON, strict=True)
]


def sentence(body):
    return f"${body}*{functools.reduce(operator.xor, body.encode()):02X}\r\n"


def minutes(lat, lon):
    south, west = (int(-each) * 100 + -each % 1 * 60 for each in (lat, lon))
    return f"{south:011.6f},S,{west:012.6f},W"


def rmc(when, lat, lon):
    return sentence(
        f"GNRMC,{when:%H%M%S}.00,A,{minutes(lat, lon)},15.55,{COURSE},{when:%d%m%y},,,A"
    )


def gga(when, lat, lon):
    return sentence(f"GPGGA,{when:%H%M%S},{minutes(lat, lon)},1,08,0.9,545.4,M,46.9,M,,")


def gpx(version, extra=""):
    points = "".join(
        f'<trkpt lat="{lat}" lon="{lon}"><time>{when:%FT%TZ}</time>{extra}</trkpt>'
        for when, lat, lon in FIXES
    )
    space = f"http://www.topografix.com/GPX/{version.replace('.', '/')}"
    return (
        f'<?xml version="1.0"?><gpx version="{version}" xmlns="{space}" xmlns:x="urn:x">'
        f"<trk><name>F\xfcchsin</name><trkseg>{points}</trkseg></trk></gpx>"
    )


def rows(header, line):
    return "\n".join([header, *(line(*fix) for fix in FIXES)])


FORMS = {
    "gpx of places alone": gpx("1.1"),
    "gpx 1.0": gpx("1.0", f"<course>{COURSE}</course><speed>8</speed>"),
    "rmc": "".join(rmc(*fix) for fix in FIXES),
    "gga alone": "".join(gga(*fix) for fix in FIXES),
    "a logger's nmea": "".join(f"NMEA,{gga(*fix)}$GPGSV,3,1\n{rmc(*fix)}" for fix in FIXES),
    "unix": rows("time_s,lat,lon", lambda t, lat, lon: f"{t.timestamp()},{lat},{lon}"),
    "milliseconds": rows("lon,lat,time", lambda t, lat, lon: f"{lon},{lat},{t.timestamp()}e3"),
    "clock": rows("utc,lat,lon", lambda t, lat, lon: f"{t:%T},{lat},{lon}"),
    "spreadsheet": rows(
        "Time;Latitude;Longitude;Speed (km/h);Heading",
        lambda t, lat, lon: f"{t:%F %T};{lat};{lon};28.8;{COURSE}".replace(".", ","),
    ),
}


def read(tmp_path, text, encoding="latin-1"):
    (tmp_path / "track").write_bytes(text.encode(encoding))
    return svrdoa.read_gps_track(tmp_path / "track", near=START + 500)


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_a_track_gives_the_same_poses(tmp_path, form):
    pose = read(tmp_path, FORMS[form]).poses().at(START + SECONDS)
    np.testing.assert_allclose([pose.lat, pose.lon], [LAT, LON], atol=1e-7, rtol=0)
    np.testing.assert_allclose(wrap(pose.heading_deg - COURSE), 0, atol=0.05)
    np.testing.assert_allclose(pose.speed, 8, atol=0.01)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize("form", ["gpx 1.0", "rmc"])
def test_a_track_may_be_saved_by_windows(tmp_path, form, encoding):
    assert read(tmp_path, FORMS[form], encoding).time_s.tolist() == list(START + SECONDS)


def test_a_course_in_a_gpx_extension_is_used(tmp_path):
    extra = "<extensions><x:point><x:course>311</x:course></x:point></extensions>"
    assert read(tmp_path, gpx("1.1", extra)).poses().at(START + 3).heading_deg == 311


def test_garbled_and_void_sentences_are_left_out(tmp_path):
    lines = [rmc(*fix) for fix in FIXES]
    lines[3] = lines[3].replace(",S,", ",N,")
    lines[5] = lines[5][:30] + "\n"
    lines[7] = sentence(lines[7][1:-5].replace(",A,", ",V,"))
    times = read(tmp_path, "".join(lines)).time_s
    assert times.tolist() == list(START + np.delete(SECONDS, [3, 5, 7]))


@pytest.mark.parametrize("body", ["HEHDT,281.5,T", "HCHDG,286.0,1.0,E,5.5,W"])
def test_a_compass_in_nmea_wins_over_the_course(tmp_path, body):
    track = read(tmp_path, "".join(rmc(*fix) + 2 * sentence(body) for fix in FIXES))
    assert track.heading_source == "compass"
    assert track.poses().at(START + 4.3).heading_deg == pytest.approx(281.5)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("time,lat,lon\n01/02/2024 10:00:00,1,2", "01/02/2024"),
        ("time,lat,lon\n0,4806.1,1136.2", "no latitude and longitude"),
        ("time,lat,lon\n0,0,0", "no fix"),
        ("lat,lon\n1,2", "time_s"),
        ("time,lat,lon\n" + "2024-01-02 10:00,1,2\n" * 12, "lost their seconds"),
        ('<gpx version="1.1"><wpt lat="1" lon="2"/></gpx>', "no track point"),
        (FORMS["gpx 1.0"][:900], "damaged"),
    ],
)
def test_a_bad_track_is_refused_with_its_cause(tmp_path, text, cause):
    with pytest.raises(ValueError, match=cause):
        read(tmp_path, text)
