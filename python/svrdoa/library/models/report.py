"""What training found out."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..angles import rms

#: The one note that is no warning, since it is true of every sweep at a single place.
ONE_PLACE = (
    "a sweep from one place cannot show a room's echoes: they are learned as if they were the "
    "array's own, and the error elsewhere can be far larger. A second place would show them"
)


@dataclass(frozen=True, eq=False)
class TrainingReport:
    """azimuth: of each direction that was scored, in degrees.

    errors: for each kind of model that was tried, its azimuth errors at those directions while
    they were left out of its training. kept: the kind that won. notes: what the user should know.
    misfit: for each kind, the RMS error of its response there, as a share of the response.
    label_error: the azimuth labels' own RMS error in degrees, as the response's fit shows it.
    places: how many were left out in turn; 1 if directions were left out instead.
    frequency_rmse: the kept model's azimuth RMSE at frequencies, in hertz, that were left out.
    elevation, elevation_errors: as azimuth and errors. The latter is empty unless the array finds
        both angles and the sweep has several elevations.
    angle: what `errors` are of: "azimuth", or "elevation" on an upright line, which finds no other.
    """

    azimuth: np.ndarray
    errors: dict[str, np.ndarray]
    kept: str
    notes: list[str]
    misfit: dict[str, float]
    label_error: float
    places: int
    frequency_rmse: dict[float, float]
    elevation: np.ndarray
    elevation_errors: dict[str, np.ndarray]
    angle: str

    @property
    def rmse(self) -> dict[str, float]:
        return {kind: rms(errors) for kind, errors in self.errors.items()}


@dataclass(frozen=True, eq=False)
class DriveReport:
    """What a drive showed. Angles are degrees, and azimuths count from the car's nose.

    errors: at each `azimuth` in view, the error that the "ideal" model has on this roof, and the
        standard deviation that the fit expects of the "learned" one.
    gaps: the first and last azimuth of each range in which the transmitter was never heard.
    lag_std, mount_std: the standard deviations of the model's `mount`, in seconds and degrees.
    direct_share: the part of the signal that came straight from the transmitter.
    time_s: (L,), of the stretches that were used. path_angles, path_shares: (L, paths), each
        path's azimuth less the transmitter's, and its part of the signal.
    """

    azimuth: np.ndarray
    errors: dict[str, np.ndarray]
    gaps: list[tuple[float, float]]
    notes: list[str]
    lag_std: float
    mount_std: float
    direct_share: float
    time_s: np.ndarray
    path_angles: np.ndarray
    path_shares: np.ndarray

    @property
    def rmse(self) -> dict[str, float]:
        return {kind: rms(errors) for kind, errors in self.errors.items()}
