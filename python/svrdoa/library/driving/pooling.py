"""Bearings from an array that moves along the ground.

Each echo has its own Doppler shift, so a covariance that is pooled over about ten wavelengths of
travel holds the echoes as independent sources, which Capon's spectrum then separates.
"""

from __future__ import annotations

import cmath
import math
from typing import Any, NamedTuple

import numpy as np

from ..angles import azimuth_error
from ..arrays.array import Array
from ..models.model import Model
from ..poses import Pose
from .horizon_spectrum import HorizonSpectrum
from .odometer import PARKED, WALKING, Odometer
from .spectra import POINTS, RoadSpectrum

#: The pool fades over this many wavelengths, and the spectra that give the bearing over this many
#: metres. Both gave the least median error in simulated towns.
POOL_WAVELENGTHS, MEMORY = 5.0, 12.0
#: Walls come and go, and the direct path stays. So the spectra of this many metres help to choose
#: the peak, with this weight, which falls to 0 as one wave explains these shares of the power.
HISTORY, HISTORY_WEIGHT, CLEAN = 120.0, 4.0, (0.85, 0.95)
SAME_PATH = 10  # degrees
#: The pool fades no more than this in one step, since it takes several pulses to separate echoes.
MOST_FADING = 0.5
POOL_TURN = 6.0  # degrees
#: In degrees per second, at which a late GPS course spoils a spectrum, and for how many seconds.
SHARP_TURN, AFTER_TURN = 10.0, 0.7
COURSE_JITTER = 25.0  # degrees per second at 1 m/s, which noise alone gives a course
#: Seconds. A pause after a longer transmission may be a change of speaker; pulses are one signal.
PAUSE = 0.4
SAME_SIGNAL = 10e3  # hertz
#: At a stop, a covariance that correlates less than this with the stop's first is another signal's.
#: For a few seconds the car may still creep, so each is compared with the one before.
SAME_CHANNEL, CREEPING = 0.5, 3.0
SKY_LEAD = math.log(3)
SPECTRUM_INTERVAL = 1.0  # seconds
#: Degrees. A source this low cannot be told from one on the horizon among echoes.
ELEVATION_STD = 15.0
#: The error bar that echoes add, in degrees, by the share of the power that the bearing explains.
#: Where that is small, the direct path is often hidden. Fitted in simulated towns.
SHARES, ECHO_STD = (0.55, 0.7, 0.8, 0.9, 1.0), (80.0, 65.0, 15.0, 4.0, 1.0)


class DrivingBearing(NamedTuple):
    """Degrees. The mirror is NaN if there is none. A spectrum comes about once a second.

    is_clean: there were no echoes to separate.
    """

    bearing: float
    mirror_bearing: float
    std: float
    spectrum: RoadSpectrum | None
    is_clean: bool

    def azimuths(self, heading: Any, own: Any, own_mirror: Any) -> tuple[Any, Any]:
        """The azimuth and its mirror, for windows that gave `own` and `own_mirror` by themselves.

        Without echoes those stay, since the pooled ones have the heading's noise in them.
        """
        azimuth, mirror = (heading - self.bearing) % 360, (heading - self.mirror_bearing) % 360
        stays = self.is_clean & (np.abs(azimuth_error(own, azimuth)) < SAME_PATH)
        return np.where(stays, own, azimuth), np.where(stays, own_mirror, mirror)


class _Fading:
    """Weighted means of several values, which forget."""

    def __init__(self) -> None:
        self.weight = 0.0
        self.means: list[Any] = []

    def fade(self, lengths: float) -> None:
        self.weight *= math.exp(-lengths)

    def add(self, weight: float, *values: Any) -> list[Any]:
        self.weight += weight
        pairs = zip(self.means or values, values, strict=True)
        self.means = [mean + (value - mean) * (weight / self.weight) for mean, value in pairs]
        return self.means


class DrivingBearings:
    """Takes the windows of a drive in steps of about a tenth of a second."""

    def __init__(self, layout: Model | Array) -> None:
        self._layout, self._odometer = layout, Odometer()
        self._horizon: HorizonSpectrum | None = None
        self._time = self._heading = self._frequency = math.nan
        self._began = self._heard = self._stopped = self._turned = -math.inf
        self._turns, self._unheard_metres = False, 0.0
        self._standing: np.ndarray | None = None
        self._forget()

    def _forget(self) -> None:
        self._pool, self._memory, self._history, self._sky = (_Fading() for _ in range(4))
        self._stretch, self._stretch_began = _Fading(), math.nan

    def moves(self, time: float, pose: Pose) -> bool:
        """Call it once for each step, heard or not. If it is true, `bearing` may follow."""
        driving = self._odometer.advance(time, pose)
        turn = abs((pose.heading_deg - self._heading + 180) % 360 - 180)
        sharp = max(SHARP_TURN, COURSE_JITTER / max(abs(pose.speed), WALKING))
        if self._odometer.metres and turn > sharp * self._odometer.seconds:
            self._turned = time
        self._turns = 0 <= time - self._turned < AFTER_TURN
        self._time, self._heading = time, pose.heading_deg
        self._unheard_metres += self._odometer.metres
        return driving and math.isfinite(pose.heading_deg)

    def bearing(
        self, matrices: np.ndarray, frequency: float, own: tuple[float, float]
    ) -> DrivingBearing | None:
        """From the step's (windows, N, N) that held the signal. None if it is in the sky.

        own: the azimuth and the elevation that one of those windows gave by itself.
        """
        if not self._horizon or abs(frequency / self._horizon.frequency - 1) > 1e-3:
            self._horizon = HorizonSpectrum(self._layout, frequency)
        # Each window counts alike, so that one strong glint does not outweigh the road.
        powers = np.abs(np.einsum("kii->k", matrices)).astype(float) + 1e-30
        matrix = np.einsum("k,kij->ij", 1 / (len(powers) * powers), matrices)
        if self._is_another_signal(matrix, frequency):
            self._forget()
        metres, self._unheard_metres = self._unheard_metres, 0.0
        weight = min(metres, MEMORY) + 1e-4  # a stop keeps what the road before it showed

        forward = cmath.rect(1, math.radians(self._heading))
        if self._pool.weight and abs(np.angle(forward / self._pool.means[2], deg=True)) > POOL_TURN:
            self._pool = _Fading()
        self._pool.fade(min(metres / (POOL_WAVELENGTHS * self._horizon.wavelength), MOST_FADING))
        pooled, place, forward = self._pool.add(weight, matrix, self._odometer.place, forward)
        seen = self._horizon.of(pooled, own)
        level = _by_bearing(seen.level_db, math.degrees(cmath.phase(forward)))

        self._sky.fade(metres / MEMORY)
        if self._sky.add(weight, seen.sky_lead)[0] > SKY_LEAD:
            return None
        self._memory.fade(math.inf if self._turns and metres else metres / MEMORY)
        recent, share = self._memory.add(weight, level, seen.share[self._horizon.in_view].max())
        spectrum = self._spectrum(level, place, forward, self._horizon.error_deg)
        std = math.hypot(self._horizon.error_deg, np.interp(share, SHARES, ECHO_STD))
        self._history.fade(metres / HISTORY)
        trust = 0 if self._turns else np.interp(share, CLEAN, (HISTORY_WEIGHT, 0))
        history = trust * self._history.add(weight, level)[0]
        visible = _by_bearing(self._horizon.in_view, self._heading) >= 0.5
        peak = _likeliest_bearing(recent, history, visible)
        answers = self._horizon.answers((self._heading - peak) % 360)
        bearing, mirror = ((self._heading - each) % 360 for each in answers)
        return DrivingBearing(bearing, mirror, std, spectrum, bool(share > CLEAN[1]))

    def _is_another_signal(self, matrix: np.ndarray, frequency: float) -> bool:
        silence = self._time - self._heard
        paused = not 0 <= silence <= PAUSE + self._odometer.seconds
        another = (paused and not self._heard - self._began < PAUSE) or not 0 <= silence < PARKED
        another |= not abs(frequency - self._frequency) < SAME_SIGNAL
        self._began = self._time if paused else self._began
        self._heard, self._frequency = self._time, frequency
        # At rest the channel stands still too, unless the signal comes from somewhere else.
        now = matrix / (np.linalg.norm(matrix) + 1e-30)
        if self._unheard_metres:
            self._stopped = self._time
        elif self._standing is not None:
            another |= abs(np.vdot(self._standing, now)) < SAME_CHANNEL
        if another or self._standing is None or self._time - self._stopped < CREEPING:
            self._standing = None if self._unheard_metres else now
        return another

    def _spectrum(
        self, level: np.ndarray, place: complex, forward: complex, error_deg: float
    ) -> RoadSpectrum | None:
        """The mean over the last second, if that is complete. A stop or a turn adds nothing."""
        if self._time - self._stretch_began > 3 * SPECTRUM_INTERVAL:
            self._stretch = _Fading()
        if self._odometer.metres and not self._turns:
            if not self._stretch.weight:
                self._stretch_began = self._time - self._odometer.seconds
            self._stretch.add(self._odometer.metres, level, place, forward)
        is_pulse = self._began == self._time
        is_due = is_pulse or self._time - self._stretch_began > 0.95 * SPECTRUM_INTERVAL
        if not (self._stretch.weight and is_due):
            return None
        (level, place, forward), self._stretch = self._stretch.means, _Fading()
        offset, heading = place - self._odometer.place, math.degrees(cmath.phase(forward)) % 360
        return RoadSpectrum(offset.imag, offset.real, heading, error_deg, level[:: 360 // POINTS])


def _likeliest_bearing(recent: np.ndarray, history: np.ndarray, visible: np.ndarray) -> float:
    """From levels in dB at each whole bearing. The history only chooses among the recent peaks,
    unless none is near its choice.
    """
    chosen = int(np.argmax(np.where(visible, recent + history, -np.inf)))
    near = np.arange(chosen - SAME_PATH, chosen + SAME_PATH + 1)
    top = int(np.argmax(np.where(visible, recent, -np.inf).take(near, mode="wrap")))
    if not 0 < top < 2 * SAME_PATH:
        return chosen
    left, middle, right = recent.take(near[top - 1 : top + 2], mode="wrap")
    shift = 0.5 * (left - right) / min(left - 2 * middle + right, -1e-9)
    return float(near[top] + min(max(shift, -0.5), 0.5))


def _by_bearing(by_azimuth: np.ndarray, heading: float) -> np.ndarray:
    whole, part = divmod(heading, 1)
    below = (int(whole) - np.arange(360)) % 360
    return by_azimuth[below] * (1 - part) + by_azimuth[(below + 1) % 360] * part
