"""Sources that move, pause and pass each other, made with NumPy alone, and a score for tracks."""

import numpy as np

import reference
from gnuradio import svrdoa

RING = svrdoa.Array.uca(5, 0.4 / (2 * np.sin(np.pi / 5)))
SILENT = -200.0


def times(seconds, window=0.02):
    """The middles of the windows."""
    return window * (np.arange(round(seconds / window)) + 0.5)


def turns(seconds, turn, count, duty=1):
    """(2, count): whether each of two is on, if it speaks for `duty` of every other turn."""
    time = np.linspace(0, seconds, count, endpoint=False)
    return (time // turn % 2 == [[0], [1]]) & (time % turn < duty * turn)


def responses(array, azimuth, elevation):
    azimuth, elevation = np.broadcast_arrays(azimuth, elevation)
    unit = np.concatenate(
        [reference.cosines(azimuth, elevation), np.sin(np.radians(elevation))[..., None]], -1
    )
    return np.exp(2j * np.pi * unit[..., : array.positions.shape[1]] @ array.positions.T)


def samples(rng, azimuth, snr_db=10, elevation=0, *, array=RING, snapshots=256, **faults):
    """(windows, N, snapshots). The sources' settings broadcast to (sources, windows).

    echoes: of each, its complex amplitude in each window and its azimuth. phase_error: degrees RMS.
    keyed: (sources, samples), whether each source is on.
    """
    azimuth, snr_db, elevation = np.broadcast_arrays(np.atleast_2d(azimuth), snr_db, elevation)
    steering = responses(array, azimuth, elevation)
    for amplitude, direction in faults.get("echoes", []):
        steering[0] += np.asarray(amplitude)[..., None] * responses(array, direction, 0)
    errors = faults.get("phase_error", 0) * rng.standard_normal(len(array))
    steering *= 10 ** (snr_db[..., None] / 20) * np.exp(1j * np.radians(errors))
    signals = reference.gaussian(rng, azimuth.shape[1], len(azimuth), snapshots)
    if "keyed" in faults:
        signals *= faults["keyed"].reshape(len(azimuth), -1, snapshots).swapaxes(0, 1)
    noise = reference.gaussian(rng, azimuth.shape[1], len(array), snapshots)
    return steering.transpose(1, 2, 0) @ signals + noise


def records(rng, time, *sources, heading=np.nan, several=True, **scene):
    """What SVR-CFA makes of `samples`."""
    received, window = samples(rng, *sources, **scene), time[1] - time[0]
    estimator = svrdoa.SvrCfa(svrdoa.train(scene.get("array", RING), reference.FREQUENCY))
    estimate = estimator.estimate_all if several else estimator.estimate
    found = estimate(svrdoa.covariance(received.astype(np.complex64)), received.shape[-1])
    return svrdoa.records_of(found, time - window / 2, window, heading=heading)


def tracks(records, interval=0.1):
    """The columns of the reports that belong to a track."""
    tracker = svrdoa.Tracker(interval)
    reports = np.r_[tracker.add(records), tracker.flush()]
    return svrdoa.record_columns(reports[reports["track"] > 0])


def errors(rows, time, truth, column="azimuth_deg"):
    """Each row's error against the one source that its track began nearest to."""
    truth = np.atleast_2d(truth)
    misses = reference.wrap([rows[column] - np.interp(rows["time_s"], time, own) for own in truth])
    _, first, inverse = np.unique(rows["track"], return_index=True, return_inverse=True)
    return misses[np.abs(misses[:, first]).argmin(axis=0)[inverse], np.arange(len(inverse))]
