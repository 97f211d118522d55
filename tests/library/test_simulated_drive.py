import numpy as np
import pytest

from drives import towards
from gnuradio import svrdoa
from gnuradio.svrdoa.library.simulation.routes import BLOCK, streets
from gnuradio.svrdoa.library.simulation.town import Town
from reference import wrap


def errors_of(drive):
    times, matrices = drive.covariances(0.1)
    car = drive.lat_lon(drive.route.place(times))
    azimuth = drive.route.heading(times) - towards(*car, drive.transmitter_place())[0]
    found = svrdoa.Music(drive.array, drive.frequency).estimate(matrices, 512)
    return wrap(found.azimuth - azimuth)


def test_without_echoes_only_the_mount_turns_the_bearings():
    free = Town(echo_db=-200, shadow_db=0)
    drive = svrdoa.SimulatedDrive.in_town(30, town=free, faults=svrdoa.Faults(), mount_deg=4)
    np.testing.assert_allclose(errors_of(drive), -4, atol=0.7)


def test_in_town_some_bearings_point_at_walls():
    errors = np.abs(errors_of(svrdoa.SimulatedDrive.in_town(300, seed=1)))
    assert 0.1 < np.mean(errors > 30) < 0.5
    assert np.nanmedian(errors) < 15


def test_the_samples_have_the_covariances():
    drive = svrdoa.SimulatedDrive.in_town(4, seed=3, snr_db=40)
    expected = drive.covariances(0.25, 10**6)[1][12]
    samples = drive.samples(24_000, 2000, 8000) / 0.01
    found = samples @ samples.conj().T / 2000
    assert np.linalg.norm(found - expected) < 0.04 * np.linalg.norm(expected)


def test_the_car_keeps_to_the_streets_and_faces_its_way():
    route, times = streets(1200, seed=5), np.arange(0, 1200, 0.2)
    off_street = np.abs((route.place(times) + BLOCK / 2) % BLOCK - BLOCK / 2).min(axis=1)
    assert off_street.max() < 5
    velocity = route.velocity(times) @ [1j, 1]
    assert np.abs(velocity).max() == pytest.approx(12)
    aside = wrap(np.angle(velocity, deg=True) - route.heading(times))
    assert np.abs(aside[np.abs(velocity) > 1]).max() < 1.5
