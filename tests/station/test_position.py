import functools
import math
import operator
import os
import shutil
import socket
import time
from datetime import datetime, timezone

import numpy as np
import pytest

from drives import HOME, drive, offset, towards
from flowgraphs import listen, post, started, wait_until
from gnuradio import gr, svrdoa
from gnuradio.svrdoa.formats.survey_table import read_survey
from gnuradio.svrdoa.protocols.clock import Clock
from gnuradio.svrdoa.protocols.gpsd import fix_in
from processes import free_port, running

GPSD = shutil.which("gpsd", path=os.environ["PATH"] + ":/usr/sbin")


def nmea(seconds, lat, lon, course):
    """An RMC sentence at 40 knots, north and east."""
    stamp = datetime.fromtimestamp(seconds, timezone.utc)
    north, east = (f"{int(each) * 100 + each % 1 * 60:012.6f}" for each in (lat, lon))
    body = (
        f"GPRMC,{stamp:%H%M%S.%f}"[:-4]
        + f",A,{north[1:]},N,{east},E,40.0,{course:.1f},{stamp:%d%m%y},,,A"
    )
    return f"${body}*{functools.reduce(operator.xor, body.encode()):02X}\r\n".encode()


@pytest.mark.skipif(GPSD is None, reason="needs gpsd")
@pytest.mark.parametrize("origin", [0, None], ids=["a stream that counts from 0", "Unix time"])
def test_bearings_are_joined_to_a_real_gpsds_track_by_time(origin):
    def car(elapsed):
        return *np.ravel(offset(HOME, 0, 20 * elapsed)), (340 + 10 * elapsed) % 360

    port, graph = free_port(), gr.top_block()
    tagger = svrdoa.geotagger(gpsd=f"127.0.0.1:{port}")
    messages = listen(graph, tagger)
    with socket.create_server(("127.0.0.1", 0)) as receiver, started(graph):
        receiver.settimeout(10)
        source = f"tcp://127.0.0.1:{receiver.getsockname()[1]}"
        with running(GPSD, "-N", "-n", "-b", "-S", port, source), receiver.accept()[0] as wire:
            start = round(time.time(), 1)
            zero = start if origin is None else origin
            for step in range(60):
                time.sleep(max(start + step / 10 - time.time(), 0))
                if step % 4:
                    post(tagger, time_s=zero + step / 10, azimuth_deg=330.0, step=step)
                else:
                    wire.sendall(nmea(start + step / 10, *car(step / 10)))
        wait_until(lambda: post(tagger, step=99) or len(messages()) > 45)

    joined = [each for each in messages() if math.isfinite(each["lat"])]
    assert len(joined) >= 6
    for each in joined:
        lat, lon, heading = car(each["step"] / 10)
        assert towards(each["lat"], each["lon"], (lat, lon))[1] < 2
        assert each["bearing_deg"] == pytest.approx((heading + 30) % 360, abs=1)
    assert max(each["step"] for each in joined) < 57  # nothing after the last fix


def test_the_track_crosses_north_and_the_180th_meridian_but_no_gap():
    track = svrdoa.Poses()
    for seconds, lon, heading in [
        (0, 179.9998, 350),
        (1, -179.9998, 10),
        (9, -179.99, 10),
        (10, -179.99, 120),
    ]:
        track.add(seconds, svrdoa.Pose(5, lon, heading))
    assert track.at(0.75)[:3] == pytest.approx((5, -179.9999, 5))
    assert np.isnan([track.at(t).lat for t in (-1, 5, 10.1)]).all()
    assert np.isnan(track.at(9.5).heading_deg)


def test_0_0_is_no_fix():
    report = {"mode": 3, "lat": 1.0, "lon": 2.0, "track": 77.0}
    assert fix_in(report).course_deg == 77
    assert fix_in(report | {"lat": 0, "lon": 0}) is fix_in(report | {"mode": 1}) is None


def test_a_wrong_clock_is_followed_and_a_late_reading_stays_old():
    clock = Clock()
    assert clock.read(5.0, 1000.0) == 1000
    assert clock.read(6.0, 1009.0) == 1001
    assert clock.read(0.0, 1010.0) == 1010
    assert Clock().read(999.5, 1000.0) == 999.5


def test_a_drive_is_logged_and_fixed_while_it_runs(tmp_path):
    graph, locator = gr.top_block(), svrdoa.live_locator(interval=0.1)
    log = svrdoa.survey_sink(tmp_path / "s.csv")
    fixes, columns = listen(graph, locator, "fix"), drive(0, "corner", rows=300)
    graph.msg_connect(svrdoa.geotagger(), "doa", log, "doa")
    with started(graph):
        for k, row in enumerate(zip(*columns.values(), strict=True)):
            for block in (log, locator):
                post(
                    block,
                    **dict(zip(columns, map(float, row), strict=True)),
                    time_s=k / 1e3,
                    valid=True,
                    station="a,b",
                )
        wait_until(lambda: log.rows == 300 and any(fix["radius95_m"] < 60 for fix in fixes()))
    assert towards(fixes()[-1]["lat"], fixes()[-1]["lon"], HOME)[1] < 40
    logged = read_survey(tmp_path / "s.csv")
    np.testing.assert_allclose(logged["bearing_deg"], columns["bearing_deg"], atol=1e-3)
    assert set(logged["station"]) == {"a,b"}


def test_the_log_is_appended_to_and_other_files_are_left_alone(tmp_path):
    for lat in (1.0, 2.0):
        svrdoa.survey_sink(tmp_path / "s.csv").receive({"lat": lat, "lon": 3.0})
    assert list(read_survey(tmp_path / "s.csv")["lat"]) == [1, 2]
    (tmp_path / "notes.csv").write_text("mine")
    with pytest.raises(FileExistsError):
        svrdoa.survey_sink(tmp_path / "notes.csv")
    assert (tmp_path / "notes.csv").read_text() == "mine"
