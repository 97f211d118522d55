"""The covariances of a recorded drive, for training."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from .inputs import Input
from .notices import Notices
from .settings import Settings
from .station import Station

WINDOW_SECONDS, LEAST_SNAPSHOTS = 0.025, 128


class DriveWindows(NamedTuple):
    """time_s: (K,), of their middles, from sample 0. frequency: the signal's, in hertz."""

    frequency: float
    time_s: np.ndarray
    matrices: np.ndarray


def drive_windows(source: Input, settings: Settings, notices: Notices) -> DriveWindows:
    """Of a recording that was retuned, it takes the frequency that has the most."""
    station, batches = Station(source, settings, notices=notices), []
    rate = source.rate_for("a drive") / station.decimation()
    snapshots = settings.snapshots or max(round(WINDOW_SECONDS * rate), LEAST_SNAPSHOTS)
    station.collect(snapshots, lambda matrices, windows: batches.append((matrices.copy(), windows)))
    station.run()
    if not batches:
        raise ValueError(f"{source.name} has too few samples in a row for a window")
    matrices, windows = map(np.concatenate, zip(*batches, strict=True))
    tunings, counts = np.unique(windows["frequency"], return_counts=True)
    tuning = tunings[np.argmax(counts)]
    if len(tunings) > 1:
        notices.begin([f"{source.name} was retuned; its part at {tuning / 1e6:.9g} MHz is used"])
    own = windows["frequency"] == tuning
    seconds, samples = source.stored.timeline()
    times = np.interp(windows["sample"][own] + windows["count"][own] / 2, samples, seconds)
    offsets = windows["offset"][own]
    offset = float(np.nanmedian(offsets)) if np.isfinite(offsets).any() else 0.0
    return DriveWindows(float(tuning) + offset, times, matrices[own])
