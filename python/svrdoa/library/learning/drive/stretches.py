"""Cuts a drive into short stretches, each with one covariance and the transmitter's azimuth."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from ...angles import azimuth_error
from ...driving.course import VELOCITY_ERROR
from ...driving.ground import towards
from ...poses import Poses
from ..measurements import farthest_points, pooling_weights, signal_share

#: A stretch ends after so many seconds, or degrees of turn, or a mix of the two.
LONGEST, WIDEST = 1.0, 16.0
LEAST_SIGNAL = 0.25  # of a window's power; noise alone gives 1 / sqrt(snapshots)
#: At a stop, echoes add up to one steady wave. In metres per second, and degrees per second.
LEAST_SPEED, LEAST_TURN = 0.8, 3.0
GPS_ERROR, NEAREST, FARTHEST = 3.0, 20.0, 300e3  # metres
TURN_SECONDS = 3.0  # over which a rate of turn is measured, so that the course's noise is not one
LEAST_LABEL_ERROR = 0.7  # degrees


@dataclass(frozen=True, eq=False)
class Stretches:
    """matrices: (L, N, N), of trace 1. windows: (L, K), the weight of each window in each stretch.

    time_s, bearing, distance: (K,), of the windows; the last two are of the transmitter.
    poses: by time, with their lag still in them. levels: (N,), by which the channels were divided.
    """

    matrices: np.ndarray
    windows: sparse.csr_matrix
    time_s: np.ndarray
    bearing: np.ndarray
    distance: np.ndarray
    poses: Poses
    levels: np.ndarray

    def __len__(self) -> int:
        return len(self.matrices)

    def __getitem__(self, rows: np.ndarray) -> Stretches:
        windows = self.windows[rows]
        used = np.unique(windows.indices)
        own = {name: getattr(self, name)[used] for name in ("time_s", "bearing", "distance")}
        return replace(self, matrices=self.matrices[rows], windows=windows[:, used], **own)

    def azimuth(self, lag: float) -> np.ndarray:
        """Of the transmitter from the nose, (L,), if the heading is so late. NaN if unknown."""
        heading = self.poses.at(self.time_s + lag).heading_deg
        return np.angle(self.windows @ np.exp(1j * np.radians(heading - self.bearing)), deg=True)

    def turn_rate(self, lag: float) -> np.ndarray:
        """Degrees per second to the right, (L,)."""
        return self.windows @ _turn_rate(self.poses, self.time_s + lag, TURN_SECONDS)

    def spread(self, lag: float) -> np.ndarray:
        """Degrees RMS by which the car turned within each, (L,)."""
        since = self.time_s - self.time_s[0]
        variance = self.windows @ since**2 - (self.windows @ since) ** 2
        rate = self.windows @ _turn_rate(self.poses, self.time_s + lag, 2 * LONGEST)
        return np.sqrt(np.maximum(variance, 0)) * np.abs(rate)

    def parallax(self) -> np.ndarray:
        """Degrees RMS by which the error of a position moves the transmitter, (L,)."""
        return np.degrees(GPS_ERROR / (self.windows @ self.distance))

    def label_error(self, is_compass: bool) -> np.ndarray:
        """What is expected of `azimuth`, in degrees RMS, (L,). A slow course is noisier."""
        speed = np.fmax(np.abs(self.poses.at(self.windows @ self.time_s).speed), 1)
        course = 0 if is_compass else np.degrees(VELOCITY_ERROR / speed)
        return np.sqrt(LEAST_LABEL_ERROR**2 + course**2 + self.parallax() ** 2)

    def thinned(self, most: int) -> Stretches:
        """An even choice among the azimuths and the rates of turn, which keeps the rare corners."""
        if len(self) <= most:
            return self
        around = np.exp(1j * np.radians(np.nan_to_num(self.azimuth(0))))
        points = np.c_[
            around.real, around.imag, self.turn_rate(0) / 30, np.linspace(0, 1, len(self))
        ]
        return self[np.sort(farthest_points(points, most))]


def _turn_rate(poses: Poses, times: np.ndarray, seconds: float) -> np.ndarray:
    """From four steps, of which those with a known heading count."""
    headings = poses.at(times + np.linspace(-0.5, 0.5, 5)[:, None] * seconds).heading_deg
    steps = azimuth_error(headings[1:], headings[:-1]) * 4 / seconds
    return np.nansum(steps, axis=0) / np.maximum(np.isfinite(steps).sum(axis=0), 1)


def cut(
    time_s: np.ndarray, matrices: np.ndarray, poses: Poses, transmitter: tuple[float, float]
) -> Stretches:
    """time_s: (K,), rising, of the middle of each of the windows `matrices` (K, N, N)."""
    powers = np.einsum("knn->kn", matrices).real
    sound = np.isfinite(matrices).all(axis=(1, 2)) & (powers.sum(axis=1) > 0)
    time_s, matrices, powers = time_s[sound], matrices[sound].astype(complex), powers[sound]
    # Channels of unequal gain would pass for a signal. A dead one is left small.
    levels = np.sqrt(np.sum(powers / powers.sum(axis=1, keepdims=True), axis=0))
    levels = np.maximum(levels, 0.3 * np.median(levels))
    matrices /= levels * levels[:, None] + 1e-300
    matrices /= np.einsum("knn->k", matrices).real[:, None, None]

    pose, rate = poses.at(time_s), _turn_rate(poses, time_s, TURN_SECONDS)
    bearing, distance = towards((pose.lat, pose.lon), transmitter)
    share, used = signal_share(matrices), np.ones(len(time_s), bool)
    for needed, otherwise in (
        (share > LEAST_SIGNAL, "no signal was heard: choose it with --offset and --bandwidth"),
        (np.isfinite(distance), "the track has no position while the signal is heard"),
        (
            np.isfinite(pose.heading_deg)
            & ((np.abs(pose.speed) > LEAST_SPEED) | (np.abs(rate) > LEAST_TURN)),
            "the car does not move while the signal is heard",
        ),
        (distance > NEAREST, f"the whole drive is within {NEAREST:g} m of the transmitter"),
        (
            distance < FARTHEST,
            f"the transmitter is over {FARTHEST / 1e3:g} km from the drive: are its latitude and "
            "longitude swapped, or is a minus sign missing?",
        ),
    ):
        if not (used := used & needed).any():
            raise ValueError(otherwise)

    steps = np.diff(time_s[used], prepend=time_s[used][0])
    progress = np.cumsum(steps * np.maximum(1 / LONGEST, np.abs(rate[used]) / WIDEST))
    stretch = np.unique(progress // 1, return_inverse=True)[1]
    weights = pooling_weights(matrices[used])
    weights /= np.bincount(stretch, weights)[stretch]
    windows = sparse.csr_matrix((weights, (stretch, np.arange(len(stretch)))))
    pooled = (windows @ matrices[used].reshape(len(stretch), -1)).reshape(-1, *matrices.shape[1:])
    return Stretches(pooled, windows, time_s[used], bearing[used], distance[used], poses, levels)
