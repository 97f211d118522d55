import contextlib

import numpy as np
import pytest

from drives import towards
from fake_gpsd import fake_gpsd, tpv
from gnuradio import svrdoa
from gnuradio.svrdoa.formats.simulated_drive import START, write_drive
from gnuradio.svrdoa.library.simulation.town import Town
from reference import wrap

PERFECT = {"faults": svrdoa.Faults(), "mount_deg": 0, "gps_lag": 0, "velocity_error": 0}


def save_table(path, track, start=START):
    columns = [track.time_s + start, *(track.columns[k] for k in ("lat", "lon", "course_deg"))]
    header = "time_s,lat,lon,heading_deg"
    np.savetxt(path, np.transpose(columns), "%.7f", ",", header=header, comments="")


def errors_in(rows, drive):
    return wrap(
        rows["bearing_deg"] - towards(rows["lat"], rows["lon"], drive.transmitter_place())[0]
    )


@pytest.fixture
def drive(tmp_path):
    made = svrdoa.SimulatedDrive.in_eights(8, town=Town(0, -200, 0), **PERFECT)
    write_drive(tmp_path / "drive", made, track=False)
    return made


def test_a_track_turns_azimuths_into_bearings(table, tmp_path, drive):
    save_table(tmp_path / "gps.csv", drive.gps_track())
    rows = table("estimate", "drive", "--track", "gps.csv")
    assert np.ptp(np.unwrap(rows["azimuth_deg"], period=360)) > 120
    np.testing.assert_allclose(errors_in(rows, drive), 0, atol=1)


def test_a_copy_takes_the_track_in(command, table, tmp_path, drive):
    save_table(tmp_path / "gps.csv", drive.gps_track(), start=0)
    command("record", "drive", "--track", "gps.csv", "-o", "copy")
    np.testing.assert_allclose(errors_in(table("estimate", "copy"), drive), 0, atol=1)


def test_a_track_of_another_time_is_refused_and_a_short_one_doubted(tmp_path, drive):
    save_table(tmp_path / "gps.csv", drive.gps_track(), START + 3600)
    with pytest.raises(ValueError, match=r"16:06:39Z.*15:06:40Z.*time zone"):
        svrdoa.open_input(tmp_path / "drive", track=tmp_path / "gps.csv")
    save_table(tmp_path / "gps.csv", drive.gps_track(), START + 6)
    doubts = svrdoa.open_input(tmp_path / "drive", track=tmp_path / "gps.csv").doubts
    assert "misses 5 of" in doubts[0]


def test_a_model_from_eights_gives_true_bearings_in_the_turns(command, table, tmp_path):
    drive = svrdoa.SimulatedDrive.in_eights(60, seed=6, town=Town(0, -200, 0), gps_lag=0.7)
    write_drive(tmp_path / "eights", drive, rate=4000)
    place = ",".join(map(str, drive.transmitter_place()))
    said = command("train", "eights", "--transmitter", place).stderr
    assert "GPS lag is 0.7" in said or "GPS lag is 0.6" in said
    assert "No directions are missing" in said
    assert (tmp_path / "model.png").exists()
    errors = errors_in(table("estimate", "eights", "--model", "model.json"), drive)
    assert np.sqrt(np.nanmean(errors**2)) < 3  # the course's noise; its lag alone would make 14


@contextlib.contextmanager
def turning_car():
    """The addresses of a radio with a source at azimuth 60, and of a gpsd that turns right."""
    simulator = svrdoa.Simulator(svrdoa.Array.kraken(0.2), 433.92e6, azimuth=60, sample_rate=5e4)
    radio = svrdoa.SimulatedServer("heimdall://127.0.0.1:0", simulator, 433.92e6, 5e4, count=4096)

    def reports_at(now):
        return [tpv(now, 48.1, 11.6, track=20 * now % 360, speed=5)]

    with contextlib.closing(radio), fake_gpsd(reports_at) as gpsd:
        yield radio.address, "--array", "kraken:0.2", "--duration", 1.5, "--gpsd", gpsd


@pytest.mark.parametrize("recorded", [False, True])
def test_gpsd_gives_each_window_the_heading_of_its_own_time(command, table, recorded):
    with turning_car() as live:
        if recorded:
            assert "fixes" in command("record", *live, "-o", "live").stderr
        rows = table("estimate", *(["live"] if recorded else live))
    posed = rows[np.isfinite(rows["bearing_deg"])]
    assert len(posed) > 0.5 * len(rows)
    assert posed["sample"][-1] == rows["sample"][-1]
    np.testing.assert_allclose(wrap(posed["bearing_deg"] - 20 * posed["time_s"] + 60), 0, atol=1)
    np.testing.assert_allclose(posed["lat"], 48.1)
