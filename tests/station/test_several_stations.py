import io
import subprocess
import sys
import threading
from contextlib import ExitStack

import numpy as np

from drives import HOME, offset, towards
from flowgraphs import wait_until
from gnuradio.svrdoa.maps.live import RecentBearings
from processes import SVRDOA, free_port, running


def test_bearings_are_crossed_only_within_their_time_and_frequency():
    recent = RecentBearings(3.0)
    for station, seconds, hertz in [
        ("old", 1, 4e8),
        ("a", 10, 4e8),
        ("b", 11, 4e8 + 50),
        ("c", 11, 4.1e8),
    ]:
        recent.add(
            {"station": station, "lat": 1, "lon": seconds, "bearing_deg": 5, "frequency_hz": hertz},
            seconds,
        )
    recent.add(
        {"station": "unplaced", "lat": 0, "lon": 0, "bearing_deg": 5, "frequency_hz": 4e8}, 11
    )
    crossed = {
        hertz: [row.station for row in rows] for hertz, rows in recent.take_changed().items()
    }
    assert crossed == {4e8: ["a", "b"], 4.1e8: ["c"]}
    assert recent.take_changed() == {}


def test_the_example_with_three_processes_finds_its_transmitter(request):
    example = request.config.rootpath / "examples/three_stations.py"
    text = subprocess.run(
        [sys.executable, example, "3"], capture_output=True, text=True, timeout=90
    ).stdout
    last = np.atleast_1d(np.genfromtxt(io.StringIO(text), delimiter=",", names=True))[-1]
    assert last["stations"] == 3
    assert towards(last["lat"], last["lon"], HOME)[1] < 10


def test_a_station_may_start_late_drop_out_and_come_back(command, tmp_path):
    places = {"a": (-900, 800), "b": (1200, 500), "c": (0, -999)}
    ports, rows = {name: free_port() for name in places}, []

    def station(name):
        lat, lon = np.ravel(offset(HOME, *places[name]))
        if not (tmp_path / f"{name}.sigmf-meta").exists():
            command(
                "simulate", name, "--azimuth", 360 - towards(lat, lon, HOME)[0][0], "--rate", "100k"
            )
        options = f"--loop --port 0 --heading 0 --place {lat},{lon} --publish {ports[name]}"
        return running(*SVRDOA, "serve", name, *options.split(), cwd=tmp_path)

    def wait_for_stations(count):
        wait_until(lambda: rows and rows[-1].split(",")[5] == str(count))

    with ExitStack() as stack:
        addresses = [f"tcp://127.0.0.1:{port}" for port in ports.values()]
        locator = stack.enter_context(running(*SVRDOA, "locate", *addresses, "--window", 1))
        threading.Thread(
            target=lambda: [rows.append(row) for row in locator.stdout], daemon=True
        ).start()
        for name in "ab":
            stack.enter_context(station(name))
        for _ in range(2):
            wait_for_stations(2)
            with station("c"):
                wait_for_stations(3)
        locator.terminate()
        assert locator.wait(10) == 0
    found = np.genfromtxt(rows, delimiter=",", names=True)
    assert towards(found["lat"], found["lon"], HOME)[1].max() < 40
