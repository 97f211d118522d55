import numpy as np
import pytest

from drives import towards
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


@pytest.mark.parametrize("start", [START, 0], ids=["Unix time", "from the start"])
def test_a_track_turns_azimuths_into_bearings(table, tmp_path, drive, start):
    save_table(tmp_path / "gps.csv", drive.gps_track(), start)
    rows = table("estimate", "drive", "--track", "gps.csv")
    assert np.ptp(np.unwrap(rows["azimuth_deg"], period=360)) > 120
    np.testing.assert_allclose(errors_in(rows, drive), 0, atol=1)


def test_a_copy_takes_the_track_in(command, table, tmp_path, drive):
    save_table(tmp_path / "gps.csv", drive.gps_track())
    command("record", "drive", "--track", "gps.csv", "-o", "copy")
    np.testing.assert_allclose(errors_in(table("estimate", "copy"), drive), 0, atol=1)


def test_a_track_of_another_time_is_refused_and_a_short_one_doubted(tmp_path, drive):
    save_table(tmp_path / "gps.csv", drive.gps_track(), START + 3600)
    with pytest.raises(ValueError, match=r"16:06:39Z.*15:06:40Z.*time zone"):
        svrdoa.open_input(tmp_path / "drive", track=tmp_path / "gps.csv")
    save_table(tmp_path / "gps.csv", drive.gps_track(), START + 6)
    doubts = svrdoa.open_input(tmp_path / "drive", track=tmp_path / "gps.csv").doubts
    assert "misses 5 of" in doubts[0]
