from dataclasses import replace

import numpy as np
import pytest

from gnuradio import svrdoa
from gnuradio.svrdoa.library.angles import azimuth_error, rms
from gnuradio.svrdoa.library.driving.spectra import POINTS, RoadSpectrum
from gnuradio.svrdoa.library.simulation.drive import Transmitter
from gnuradio.svrdoa.library.simulation.routes import standing
from gnuradio.svrdoa.library.simulation.town import Town
from towns import INTERVAL, exact_drive, hunt, ideal_model, pooled, straight_road, true_bearings


def errors(drive, columns, transmitter=0):
    truth = true_bearings(drive, columns["time_s"], transmitter)
    return np.abs(azimuth_error(columns["bearing_deg"], truth))


def test_pooling_halves_the_error_in_town_and_keeps_the_source_on_the_ground():
    drive = exact_drive(90, seed=2)
    rows, alone, _ = hunt(drive)
    assert np.nanmedian(errors(drive, rows)) < min(3, np.nanmedian(errors(drive, alone)) / 2)
    assert np.mean(alone["elevation_deg"] > 30) > 0.03
    assert np.mean(rows["elevation_deg"] > 30) < 0.005
    assert np.mean(errors(drive, rows) < 1.96 * rows["azimuth_std_deg"]) > 0.85
    for name in ("time_s", "snr_db", "power_db", "fit", "valid"):
        np.testing.assert_array_equal(rows[name], alone[name])


def test_a_parked_array_keeps_each_windows_own_direction_though_its_gps_wanders():
    rows, alone, survey = hunt(exact_drive(30, route=standing((40, 10), 70)))
    np.testing.assert_equal(rows, alone)
    assert not any(survey.spectrum)


def test_a_source_in_the_sky_keeps_its_elevation():
    times = np.arange(80) * INTERVAL
    response = ideal_model().response(130, 55)
    matrices = np.tile(np.outer(response, response.conj()) + 0.01 * np.eye(5), (80, 1, 1))
    poses = exact_drive(5, route=straight_road(5)).gps_track().poses()
    rows = pooled(times, matrices, poses, ideal_model())[0]
    assert rows["elevation_deg"] == pytest.approx(55, abs=1)


def test_batches_make_no_difference():
    drive = exact_drive(6)
    np.testing.assert_equal(hunt(drive, batch=7)[0], hunt(drive)[0])


def test_nothing_is_pooled_across_a_turn_so_a_late_course_does_not_spoil_the_azimuth():
    drive = svrdoa.SimulatedDrive.in_eights(25, faults=svrdoa.Faults(), mount_deg=0, gps_lag=0.8)
    rows = hunt(drive)[0]
    times = rows["time_s"]
    truth = drive.route.heading(times) - true_bearings(drive, times)
    assert rms(azimuth_error(rows["azimuth_deg"], truth)) < 2.5


def test_a_second_speaker_does_not_inherit_the_firsts_bearing():
    speakers = [Transmitter((500, 300), 3, 8), Transmitter((-400, 200), 3, 8, start_s=4)]
    road = {"route": straight_road(8, speed=4), "town": Town.open_ground()}
    drive = exact_drive(8, transmitters=speakers, **road)
    rows = hunt(drive)[0]
    second = (rows["time_s"] > 4) & (rows["time_s"] < 7)
    assert errors(drive, rows, 1)[second].max() < 10
    assert not rows["valid"][(rows["time_s"] > 3.1) & (rows["time_s"] < 3.9)].any()


def test_a_dead_channel_is_left_out():
    drive = exact_drive(10, route=straight_road(10), town=Town.open_ground())
    drive = replace(drive, faults=svrdoa.Faults(dead=(2,)), snr_db=30)
    assert np.nanmedian(errors(drive, hunt(drive)[0])) < 2


def test_a_line_gives_the_bearing_and_its_mirror():
    line = svrdoa.Array.ula(4, 0.3)
    drive = exact_drive(10, route=straight_road(10), town=Town.open_ground(), array=line)
    drive = replace(drive, transmitters=[Transmitter((300, 400))])
    rows = hunt(drive, svrdoa.train(line, drive.frequency))[0]
    answers = np.array([rows["bearing_deg"], rows["mirror_bearing_deg"]])
    missed = np.abs(azimuth_error(answers, true_bearings(drive, rows["time_s"])))
    assert np.median(missed.min(axis=0)) < 2
    assert np.abs(azimuth_error(rows["azimuth_deg"] + rows["mirror_azimuth_deg"], 180)).max() < 0.5


def test_a_spectrum_survives_its_text_and_damaged_text_is_none(rng):
    levels = rng.uniform(-20, 0, POINTS)
    text = RoadSpectrum(-5.2, 3.1, 359.7, 1.5, levels).text()
    back = RoadSpectrum.from_text(text)
    assert (back.east, back.north, back.heading_deg, back.error_deg) == (-5.2, 3.1, 360, 1.5)
    assert back.level_db == pytest.approx(levels - levels.max(), abs=0.051)
    for damaged in (text[:-4], text[:9], "", text.replace("3.1", "nan"), "v2" + text[2:], "é é"):
        assert RoadSpectrum.from_text(damaged) is None
