"""Bearings from an array that moves along the ground.

Each echo has its own Doppler shift, so a covariance that is pooled over about ten wavelengths of
travel holds the echoes as independent sources, which Capon's spectrum then separates.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ..angles import azimuth_error
from ..arrays.array import Array
from ..models.model import Model
from ..poses import Pose
from ..spectra import PlacedSpectrum
from .horizon_spectrum import AZIMUTHS, HorizonSpectrum

METRES_PER_DEGREE = 111_200.0
#: In m/s. Between the first two it may be a GPS receiver's wander, until it has gone WANDER metres.
#: Above the last it is a jump from one place to another.
WALKING, DRIVING, FASTEST = 0.7, 3.0, 120.0
WANDER = 12.0
PARKED = 60.0  # seconds at rest, after which it is a fixed station again
#: The pool fades over this many wavelengths, and the spectra that give the bearing over this many
#: metres. Both gave the least median error in simulated towns.
POOL_WAVELENGTHS, MEMORY = 5.0, 12.0
POOL_TURN = 6.0  # degrees
SHARP_TURN = 10.0  # degrees per second, at which a late GPS course spoils a spectrum
#: Seconds. A pause after a longer transmission may be a change of speaker; pulses are one signal.
PAUSE = 0.4
SAME_SIGNAL = 10e3  # hertz
SKY_LEAD = math.log(3)
SPECTRUM_INTERVAL = 1.0  # seconds
#: A source this low cannot be told from one on the horizon among echoes.
ELEVATION_STD = 15.0
SHARPNESS = 0.7  # per dB, of the weights that turn a spectrum into an error bar


class DrivingBearing(NamedTuple):
    """Degrees. The mirror is NaN if there is none. A spectrum comes about once a second."""

    bearing: float
    mirror_bearing: float
    std: float
    spectrum: PlacedSpectrum | None


class Odometer:
    """Tells from poses whether the array is on a drive, which includes its short stops."""

    def __init__(self) -> None:
        self._time, self._moved = math.nan, -math.inf
        self._last = self._rest = Pose()
        self.metres = self.seconds = 0.0

    def advance(self, time: float, pose: Pose) -> bool:
        """Sets `metres` and `seconds` since the last call, and returns whether it is driving."""
        self.seconds = time - self._time if time > self._time else 0.0
        speed = abs(pose.speed)
        if math.isnan(speed) and self.seconds:
            speed = abs(_offset(self._last, pose)) / self.seconds
        if time < self._time:
            self._moved = -math.inf
        driving = time - self._moved < PARKED
        if math.isnan(self._rest.lat) or driving or speed > FASTEST:
            self._rest = pose
        sure = driving or speed > DRIVING or abs(_offset(self._rest, pose)) > WANDER
        moves = sure and WALKING < speed < FASTEST
        self.metres = speed * self.seconds if moves else 0.0
        self._time, self._last, self._moved = time, pose, time if moves else self._moved
        return driving or moves


def _offset(start: Pose, end: Pose) -> complex:
    """North + j east, in metres."""
    east = ((end.lon - start.lon + 180) % 360 - 180) * math.cos(math.radians(start.lat))
    return METRES_PER_DEGREE * complex(end.lat - start.lat, east)


class _Fading:
    """A weighted mean that forgets with distance."""

    def __init__(self) -> None:
        self.weight, self.mean = 0.0, np.zeros(())

    def fade(self, lengths: float) -> None:
        self.weight *= math.exp(-lengths)

    def add(self, value: np.ndarray | complex, weight: float) -> None:
        self.weight += weight
        self.mean = self.mean + (value - self.mean) * (weight / self.weight)


class DrivingBearings:
    """Takes a covariance for each step of a tenth or a quarter of a second, with its pose."""

    def __init__(self, layout: Model | Array) -> None:
        self._layout, self._odometer = layout, Odometer()
        self._horizon: HorizonSpectrum | None = None
        self._heading = self._frequency = math.nan
        self._began = self._heard = -math.inf
        self._forget()

    def _forget(self) -> None:
        self._pool, self._pool_pose, self._memory, self._sky = (_Fading() for _ in range(4))
        self._stretch, self._stretch_pose, self._stretch_began = _Fading(), _Fading(), math.nan
        self._origin, self._standing = Pose(), np.zeros(0)

    def moves(self, time: float, pose: Pose) -> bool:
        """Call it once for each step, heard or not. If it is true, `bearing` may follow."""
        driving, metres = self._odometer.advance(time, pose), self._odometer.metres
        turn = abs(float(azimuth_error(pose.heading_deg, self._heading)))
        self._turns = turn > SHARP_TURN * self._odometer.seconds
        self._time, self._pose, self._heading = time, pose, pose.heading_deg
        if self._horizon:
            for each in (self._pool, self._pool_pose):
                each.fade(metres / (POOL_WAVELENGTHS * self._horizon.wavelength))
        for each in (self._memory, self._sky):
            each.fade(metres / MEMORY)
        return driving and math.isfinite(pose.heading_deg + pose.lat + pose.lon)

    def bearing(self, matrices: np.ndarray, frequency: float) -> DrivingBearing | None:
        """From the step's (windows, N, N) that held the signal. None if it is in the sky."""
        if not self._horizon or abs(frequency / self._horizon.frequency - 1) > 1e-3:
            self._horizon = HorizonSpectrum(self._layout, frequency)
        # Each window counts alike, so that one strong glint does not outweigh the road.
        matrix = np.tensordot(1 / np.einsum("kii->k", matrices).real, matrices, 1) / len(matrices)
        if self._is_another_signal(matrix, frequency):
            self._forget()
        weight = min(self._odometer.metres, MEMORY) + 1e-4
        self._add_to_pool(matrix, weight)
        level, lead = self._horizon.of(self._pool.mean)
        heading = math.degrees(np.angle(self._pool_pose.mean[1]))
        level = np.interp((heading - AZIMUTHS) % 360, AZIMUTHS, level, period=360)
        self._memory.add(level, weight)
        self._sky.add(lead, weight)
        if self._sky.mean > SKY_LEAD:
            return None
        return self._peak(self._horizon, self._spectrum(level, self._horizon.error_deg))

    def _is_another_signal(self, matrix: np.ndarray, frequency: float) -> bool:
        paused = not 0 <= self._time - self._heard <= PAUSE + self._odometer.seconds
        another = paused and not self._heard - self._began < PAUSE and self._time != self._heard
        another |= not 0 <= self._time - self._heard < PARKED
        another |= not abs(frequency - self._frequency) < SAME_SIGNAL
        self._began = self._time if paused else self._began
        self._heard, self._frequency = self._time, frequency
        # At rest the channel stands still too, unless the signal comes from somewhere else.
        before, flat = self._standing, matrix.ravel() / np.linalg.norm(matrix)
        self._standing = np.zeros(0) if self._odometer.metres else flat
        at_rest = before.size and self._standing.size
        return another or bool(at_rest and abs(np.vdot(before, flat)) < 0.5)

    def _add_to_pool(self, matrix: np.ndarray, weight: float) -> None:
        forward = np.exp(1j * math.radians(self._pose.heading_deg))
        if math.isnan(self._origin.lat):
            self._origin = self._pose
        elif abs(np.angle(forward / self._pool_pose.mean[1], deg=True)) > POOL_TURN:
            self._pool, self._pool_pose = _Fading(), _Fading()
        self._pool.add(matrix, weight)
        self._pool_pose.add(np.array([_offset(self._origin, self._pose), forward]), weight)

    def _spectrum(self, level: np.ndarray, error_deg: float) -> PlacedSpectrum | None:
        """The mean over the last second, if that is complete. A stop adds nothing to it."""
        if (metres := self._odometer.metres) and not self._turns:
            if not self._stretch.weight or self._time - self._stretch_began > 3 * SPECTRUM_INTERVAL:
                self._stretch, self._stretch_pose = _Fading(), _Fading()
                self._stretch_began = self._time - self._odometer.seconds
            self._stretch.add(level, metres)
            self._stretch_pose.add(self._pool_pose.mean, metres)
        pulsed = self._began == self._time
        is_due = pulsed or self._time - self._stretch_began > 0.95 * SPECTRUM_INTERVAL
        if not (self._stretch.weight and is_due):
            return None
        (offset, forward), level = self._stretch_pose.mean, self._stretch.mean
        self._stretch = _Fading()
        lat = self._origin.lat + offset.real / METRES_PER_DEGREE
        east = offset.imag / METRES_PER_DEGREE / math.cos(math.radians(self._origin.lat))
        lon, heading = azimuth_error(self._origin.lon + east, 0), np.angle(forward, deg=True) % 360
        return PlacedSpectrum(lat, float(lon), heading, error_deg, level[::2])

    def _peak(self, horizon: HorizonSpectrum, spectrum: PlacedSpectrum | None) -> DrivingBearing:
        level, heading = self._memory.mean, self._pose.heading_deg
        in_view = horizon.in_view[np.round(heading - AZIMUTHS).astype(int) % 360]
        top = int(np.argmax(np.where(in_view, level, -np.inf)))
        left, middle, right = level[[top - 1, top, (top + 1) % 360]]
        peak = top + min(max(0.5 * (left - right) / min(left - 2 * middle + right, -1e-9), -0.5), 0.5)
        bearing, mirror = heading - np.array(horizon.answers((heading - peak) % 360))
        away = np.fmin(*np.abs(azimuth_error(AZIMUTHS, [[bearing], [mirror]])))
        weights = np.exp(SHARPNESS * (level - middle)) * in_view
        std = math.hypot(horizon.error_deg, weights @ away / weights.sum())
        return DrivingBearing(bearing % 360, mirror % 360, std, spectrum)
