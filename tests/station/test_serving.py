import json
import signal
import time
from contextlib import ExitStack, closing
from urllib.error import HTTPError
from xml.etree import ElementTree

import numpy as np
import pytest

from flowgraphs import post, started, wait_until
from gnuradio import gr, svrdoa
from gnuradio.svrdoa.formats.survey_table import read_survey
from processes import SVRDOA, fetch, running

PAGES = ("DOA_value.html", "doa.xml", "doa.json")
FIRST_LOG = (
    "time_s,frequency_hz,lat,lon,alt_m,heading_deg,bearing_deg,azimuth_deg,elevation_deg,"
    "azimuth_std_deg,snr_db,power_db,valid,station\n"
    "1.000000,433920000,48.1,11.6,,100.00,130.000,330.000,0.000,1.0,20.00,-20.00,1,roof\n"
)


def pages(base):
    line, xml, text = (fetch(f"{base}/{page}") for page in PAGES)
    assert line.endswith(" \n")
    fields = line.strip().split(", ")
    assert len(fields) == len(line.split(",")) == 377
    return fields, ElementTree.fromstring(xml), json.loads(text)


@pytest.fixture
def station():
    """Makes a server behind a geotagger, and gives that and the server's address."""

    def make(name="NOCALL", **where):
        graph, tagger = gr.top_block(), svrdoa.geotagger(**where)
        server = cleanup.enter_context(closing(svrdoa.bearing_server(0, name)))
        graph.msg_connect(tagger, "doa", server, "doa")
        cleanup.enter_context(started(graph))
        return tagger, f"http://127.0.0.1:{server.web.port}"

    with ExitStack() as cleanup:
        yield make


def test_a_source_30_degrees_right_reads_as_the_kraken_software_has_it(command, tmp_path):
    command("simulate", "scene", "--azimuth", 330, "--datatype", "cu8")
    options = ["--heading", 100, "--place", "48.1,11.6", "--port", 0, "--loop", "--log", "log.csv"]
    with running(*SVRDOA, "serve", "scene", *options, cwd=tmp_path) as server:
        base = server.stderr.readline().split()[1].rpartition("/")[0]
        assert base.startswith("http://127.0.0.1:")
        assert "--host" in server.stderr.readline()
        wait_until(lambda: pages(base)[2]["valid"])
        fields, xml, own = pages(base)
        wait_until(lambda: int(pages(base)[0][0]) > int(fields[0]) + 1000)  # the loop goes on
        server.send_signal(signal.SIGINT)
        assert server.wait(5) == 0

    assert (fields[1], xml.findtext("DOA"), round(own["bearing_deg"])) == ("30.0", "330.0", 130)
    assert int(fields[0]) / 1000 == pytest.approx(time.time(), abs=30)
    assert fields[4:6] + fields[8:17] == [
        "433920000",
        "UCA",
        "48.1000000",
        "11.6000000",
        "100.0",
        "100.0",
        "GPS",
        "R",
        "R",
        "R",
        "R",
    ]
    spectrum = np.array(fields[17:], float)
    assert (spectrum.argmax(), spectrum.min()) == (330, 0)
    assert 5 <= np.sum(spectrum > spectrum.max() - 3) <= 30
    assert -100 <= float(fields[3]) <= 0
    assert (xml.findtext("FREQUENCY"), xml.findtext("LOCATION/HEADING")) == ("433.92", "100.0")
    assert min(int(xml.findtext("CONF")), float(xml.findtext("PWR"))) >= 10
    log = np.genfromtxt(tmp_path / "log.csv", delimiter=",", names=True)
    assert 5 < len(log) < 200
    np.testing.assert_allclose(log["bearing_deg"], 130, atol=0.1)


def test_replies_are_whole_before_the_first_bearing_and_keep_an_odd_name(station):
    name = '=roof, <b>&"north"\n\x01'
    fields, xml, own = pages(station(name)[1])
    assert (fields[0], xml.findtext("CONF"), xml.findtext("PWR"), own["valid"]) == (
        "0",
        "0",
        "0.0",
        False,
    )
    assert xml.findtext("STATION_ID").strip() == own["station"].strip() == name[:-2]
    assert fields[7].startswith("'=roof")


def test_a_stale_bearing_keeps_its_time_and_its_place(station):
    tagger, base = station(place=(1.0, 2.0), heading=10)
    taken = round(time.time(), 3)
    post(tagger, time_s=taken, azimuth_deg=0.0, valid=True)
    wait_until(lambda: pages(base)[2]["valid"])
    tagger.set_heading(99)
    post(tagger, time_s=taken + 0.1, azimuth_deg=np.nan, valid=False)
    wait_until(lambda: pages(base)[2]["status"] == "no signal")
    fields, xml, _ = pages(base)
    assert (fields[1], fields[10]) == ("360.0", "10.0")
    assert int(fields[0]) == int(xml.findtext("TIME")) == round(1000 * taken)


def test_without_a_heading_no_place_is_given_to_draw_a_line_from(station):
    tagger, base = station(place=(1.0, 2.0))
    post(tagger, azimuth_deg=45.0, valid=True)
    wait_until(lambda: pages(base)[2]["valid"])
    assert float(pages(base)[1].findtext("LOCATION/LATITUDE")) == 0
    assert pages(base)[2]["bearing_deg"] is None


def test_a_mirror_is_a_second_lobe_and_a_bearing_in_the_json(station):
    tagger, base = station(place=(1.0, 2.0), heading=100)
    post(tagger, azimuth_deg=30.5, mirror_azimuth_deg=150.0, valid=True)
    wait_until(lambda: pages(base)[2]["valid"])
    fields, xml, own = pages(base)
    assert (own["bearing_deg"], own["mirror_bearing_deg"]) == (69.5, 310)
    assert (fields[1], xml.findtext("DOA")) == ("329.5", "30.5")
    spectrum = np.array(fields[17:], float)
    assert spectrum.argmax() in (30, 31)
    assert spectrum[150] > spectrum.max() - 0.2 > spectrum[90] + 10


def test_other_paths_and_other_sites_get_nothing(station):
    base = station()[1]
    for path, headers, code in [
        ("/settings.json", {}, 404),
        ("/doa.json", {"Host": "a.test"}, 403),
    ]:
        with pytest.raises(HTTPError, match=str(code)):
            fetch(base + path, **headers)


def test_a_port_in_use_is_named():
    with closing(svrdoa.bearing_server(0)) as first, pytest.raises(OSError, match="in use"):
        svrdoa.bearing_server(first.web.port)


def test_a_warning_is_logged_once_and_a_version_1_log_keeps_its_columns(tmp_path):
    (tmp_path / "old.csv").write_text(FIRST_LOG)
    for name in "old.csv", "new.csv":
        sink = svrdoa.survey_sink(tmp_path / name)
        for warning in "", "lower, the gain", "lower, the gain":
            sink.receive({"time_s": 2.0, "station": "roof", "warning": warning})
    old, new = ((tmp_path / name).read_text() for name in ("old.csv", "new.csv"))
    assert old == FIRST_LOG + "2.000000,,,,,,,,,,,,,roof\n" * 3
    assert [row.split("roof,")[1].removesuffix(",,,,") for row in new.splitlines()[1:]] == [
        "",
        '"lower, the gain"',
        "",
    ]


def test_a_version_1_log_gains_columns_for_a_mirror_and_keeps_its_rows(tmp_path):
    path = tmp_path / "old.csv"
    path.write_text(FIRST_LOG)
    path.chmod(0o600)
    for sink in [svrdoa.survey_sink(path) for _ in range(2)]:
        sink.receive({"lat": 1.0, "lon": 2.0, "bearing_deg": 70.0, "mirror_bearing_deg": 310.0})
    assert path.read_text().splitlines()[1] == FIRST_LOG.splitlines()[1] + ",,,,,"
    assert path.stat().st_mode & 0o777 == 0o600
    logged = read_survey(path)
    np.testing.assert_array_equal(logged["bearing_deg"], [130, 70, 70])
    np.testing.assert_array_equal(logged["mirror_bearing_deg"], [np.nan, 310, 310])
