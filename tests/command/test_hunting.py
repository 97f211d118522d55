import contextlib
import csv
import io
import json
import time
from dataclasses import replace

import numpy as np
import pytest

from drives import towards
from fake_gpsd import fake_gpsd, tpv
from gnuradio import svrdoa
from gnuradio.svrdoa.blocks.survey_sink import COLUMNS
from gnuradio.svrdoa.formats.simulated_drive import START, write_drive
from gnuradio.svrdoa.formats.survey_table import read_survey
from gnuradio.svrdoa.library.angles import azimuth_error
from gnuradio.svrdoa.library.driving.pooled_records import PooledRecords
from gnuradio.svrdoa.library.simulation.drive import Transmitter
from gnuradio.svrdoa.library.simulation.town import Town
from towns import exact_drive, straight_road, true_bearings

DRIVE = exact_drive(
    50, route=straight_road(50, 20), transmitters=[Transmitter((450, 400))], town=Town(1, -6)
)


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    return write_drive(tmp_path_factory.mktemp("hunt") / "drive", DRIVE)


def median_error(times, bearings):
    return np.nanmedian(np.abs(azimuth_error(bearings, true_bearings(DRIVE, times - START))))


def test_estimate_keeps_a_row_per_window_and_pools_unless_told_not_to(table, recording):
    rows, alone = (table("estimate", recording, *more) for more in ([], ["--no-pool"]))
    assert rows.dtype == alone.dtype
    np.testing.assert_array_equal(rows[["sample", "valid"]], alone[["sample", "valid"]])
    errors = [median_error(each["time_s"], each["bearing_deg"]) for each in (rows, alone)]
    assert errors[0] < min(5, 0.6 * errors[1])


def test_a_recording_and_its_log_give_the_same_fix_and_a_heat_map(command, recording, tmp_path):
    results = [
        command("locate", recording, "--log", "log.csv"),
        command("locate", "log.csv", "--geojson", "fix.json"),
    ]
    first, again = (next(csv.DictReader(io.StringIO(each.stdout))) for each in results)
    for row, result in zip((first, again), results, strict=True):
        miss = towards(float(row["lat"]), float(row["lon"]), DRIVE.transmitter_place())[1]
        assert miss < min(float(row["radius95_m"]), 50)
        assert "spectra" in result.stderr
    assert float(again["lat"]) == pytest.approx(float(first["lat"]), abs=5e-5)
    features = json.loads((tmp_path / "fix.json").read_text())["features"]
    assert max(each["properties"].get("agreement", 0) for each in features) == 100


def test_serve_continues_a_version_1_log_with_spectra(command, recording, tmp_path):
    old = "1,433920000,47.05,15.43,,90,40,50,0,2,20,-30,1,car"
    (tmp_path / "log.csv").write_text(f"{','.join(COLUMNS[:14])}\n{old}\n")
    command("serve", recording, "--port", 0, "--duration", 3.5, "--log", "log.csv")
    log = read_survey(tmp_path / "log.csv")
    assert (log["bearing_deg"][0], log["station"][0], log["spectrum"][0]) == (40, "car", "")
    assert np.count_nonzero(log["spectrum"] != "") == 3
    assert median_error(log["time_s"][1:], log["bearing_deg"][1:]) < 5


def test_a_radio_gets_live_fixes_and_a_log_with_spectra(table, tmp_path):
    simulator = svrdoa.Simulator(DRIVE.array, 433.92e6, azimuth=60, sample_rate=5e4)
    radio = svrdoa.SimulatedServer("heimdall://127.0.0.1:0", simulator, 433.92e6, 5e4, count=4096)
    start = time.time()

    def eastwards(now):
        return [tpv(now, *map(float, DRIVE.lat_lon([30 * (now - start), 0])), track=90, speed=30)]

    with contextlib.closing(radio), fake_gpsd(eastwards) as gpsd:
        live = "--array", "kraken:0.2", "--gpsd", gpsd, "--duration", 5.5, "--log", "log.csv"
        fix = table("locate", radio.address, *live)[-1]
    log = read_survey(tmp_path / "log.csv")
    assert np.count_nonzero(log["spectrum"] != "") >= 2
    # Parallel bearings give a direction, and no range.
    towards_fix = towards(log["lat"][-1], log["lon"][-1], (fix["lat"], fix["lon"]))[0]
    assert abs(azimuth_error(towards_fix, 30)) < 15
    assert fix["radius95_m"] > 1000


def test_a_spur_in_the_background_is_not_pooled(tmp_path):
    drive = replace(DRIVE, seconds=3, town=Town.open_ground(), snr_db=30)
    path = write_drive(tmp_path / "drive", drive)
    data, rng = path.with_suffix(".sigmf-data"), np.random.default_rng(0)
    samples = np.fromfile(data, "<i2").astype(float).view(complex).reshape(-1, 5)
    tone = np.exp(0.9j * np.arange(len(samples)))[:, None]
    spur = 2 * samples.std() * tone * drive.response(200)
    for name, values in (
        ("quiet", rng.normal(0, 8, (*samples.shape, 2)) @ [1, 1j]),
        ("drive", samples),
    ):
        (values + spur).view(float).astype("<i2").tofile(tmp_path / f"{name}.sigmf-data")
    (tmp_path / "quiet.sigmf-meta").write_text(path.read_text())

    settings, kept = svrdoa.Settings(background=tmp_path / "quiet"), []
    station = svrdoa.Station(svrdoa.open_input(path), settings)
    pooled = PooledRecords(station.input.layout, station.input.poses(), kept.append)
    station.find(receive=pooled.add, driving=True)
    station.run()
    rows = svrdoa.record_columns(np.concatenate(kept))
    assert not rows["elevation_deg"].any()
    assert median_error(rows["time_s"], 90 - rows["azimuth_deg"]) < 3


def test_mistakes_are_named(command, tmp_path):
    write_drive(tmp_path / "bare", replace(DRIVE, seconds=1), track=False)
    (tmp_path / "log.csv").write_text("lat,lon,bearing_deg\n")
    assert "give --track" in command("locate", "bare", fails=True).stderr
    assert "is a table" in command("locate", "log.csv", "--model", "m.json", fails=True).stderr
