"""Simulated drives as far as their surveys, without samples or a flowgraph."""

import functools

import numpy as np

from gnuradio import svrdoa
from gnuradio.svrdoa import maps
from gnuradio.svrdoa.library.driving.pooled_records import PooledRecords
from gnuradio.svrdoa.library.simulation.routes import Route

INTERVAL, SNAPSHOTS = 0.0625, 512


@functools.cache
def ideal_model():
    return svrdoa.train(svrdoa.Array.kraken(0.2), 433.92e6)


def pooled(times, matrices, poses, model, batch=10**9):
    """Each window's columns with and without pooling, and the survey of the pooled ones."""
    found = svrdoa.SvrCfa(model).estimate(matrices, SNAPSHOTS)
    records = svrdoa.records_of(found, times, 0, model.frequency)
    kept, spectra = [], np.full(len(times), "", object)

    def keep(step, _, spectrum):
        if spectrum:
            first = step["time"][np.argmax(step["found"]["valid"])]
            spectra[np.searchsorted(times, first)] = spectrum.text()

    stage = PooledRecords(model, poses, kept.append, keep)
    for start in range(0, len(times), batch):
        stage.add(records[start : start + batch], matrices[start : start + batch])
    stage.flush()
    pose, both = poses.at(times), (np.concatenate(kept), records)
    for each in both:
        each["heading"] = pose.heading_deg
    rows, alone = map(svrdoa.record_columns, both)
    survey = maps.Survey(
        pose.lat,
        pose.lon,
        bearing_deg=rows["bearing_deg"],
        bearing_std_deg=rows["azimuth_std_deg"],
        mirror_bearing_deg=rows["mirror_bearing_deg"],
        time_s=times,
        spectrum=spectra,
    )
    return rows, alone, survey


def hunt(drive, model=None, **options):
    model = model or ideal_model()
    poses = drive.gps_track().poses(model.mount)
    return pooled(*drive.covariances(INTERVAL, SNAPSHOTS), poses, model, **options)


def true_bearings(drive, times, transmitter=0):
    east, north = (drive.transmitters[transmitter].route.place(times) - drive.route.place(times)).T
    return np.degrees(np.arctan2(east, north))


def exact_drive(seconds, seed=0, **changes):
    """In town, with a roof and a GPS course that are as the ideal model expects."""
    exact = {"faults": svrdoa.Faults(), "mount_deg": 0.0, "gps_lag": 0.0}
    return svrdoa.SimulatedDrive.in_town(seconds, seed, **exact | changes)


def straight_road(seconds, speed=10.0):
    """Eastwards from the middle of the town."""
    times = np.array([-5.0, seconds + 5])
    return Route(times, np.c_[speed * times, [0, 0]], np.full(2, 90.0))
