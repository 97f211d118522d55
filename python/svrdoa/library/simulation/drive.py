"""A simulated drive: what an array on a car's roof and its GPS receiver would give."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.signal import lfilter

from ..arrays.array import Array
from ..driving.gps_track import GpsTrack
from ..driving.ground import moved
from .faults import Faults
from .routes import Route, loops, standing, streets
from .town import Town

ORIGIN = (47.05, 15.43)  # latitude and longitude of the middle of the town
KNOTS_PER_WAVELENGTH = 12  # of travel at 15 m/s; the channel is interpolated between them
TABLE_STEPS = 7200  # azimuths at which the roof's response is kept
GPS_MEMORY = 30.0  # seconds over which the error of a position changes


@dataclass(frozen=True, eq=False)
class Transmitter:
    """Narrow FM from a route, or from a point in metres east and north.

    It is on for the first `on_s` seconds of each `period_s`, which begin at `start_s`.
    offset: hertz from the centre. power_db: against the drive's `snr_db`.
    """

    where: Route | ArrayLike
    on_s: float = 1.0
    period_s: float = 1.0
    start_s: float = 0.0
    offset: float = 1500.0
    power_db: float = 0.0

    @cached_property
    def route(self) -> Route:
        return self.where if isinstance(self.where, Route) else standing(self.where)

    def envelope(self, times: np.ndarray) -> np.ndarray:
        return ((times - self.start_s) % self.period_s < self.on_s) * 10 ** (self.power_db / 20)


def faulty_roof(seed: int) -> Faults:
    """Magnetic whips that were placed by eye, on cables of slightly unequal length."""
    return Faults(0.5, 9.0, 0.011, coupling=0.12, pattern=0.03, seed=seed)


@dataclass(frozen=True, eq=False)
class SimulatedDrive:
    """Its times count from 0. `in_town` and `in_eights` draw a whole one from a seed.

    mount_deg: by which the array is turned, counter-clockwise from the car's nose.
    snr_db: of each channel, for a free path of 1 km.
    gps_lag: seconds by which the course is late. gps_error: metres RMS along each axis.
    velocity_error: likewise, in metres per second.
    """

    route: Route
    transmitters: Sequence[Transmitter]
    seconds: float
    town: Town = field(default_factory=Town)
    array: Array = field(default_factory=lambda: Array.kraken(0.2))
    frequency: float = 433.92e6
    faults: Faults = field(default_factory=Faults)
    mount_deg: float = 0.0
    snr_db: float = 20.0
    gps_lag: float = 0.5
    gps_error: float = 2.5
    velocity_error: float = 0.15
    seed: int = 0

    @classmethod
    def in_town(
        cls, seconds: float, seed: int = 0, roof: int | None = None, **changes: Any
    ) -> SimulatedDrive:
        """Through the streets, with one transmitter. roof: the seed of the array's faults."""
        roof = seed if roof is None else roof
        draws = np.random.default_rng([roof, 3])
        drawn = {
            "route": streets(seconds, seed),
            "transmitters": [Transmitter(np.random.default_rng([seed, 4]).uniform(-650, 650, 2))],
            "town": Town(seed),
            "faults": faulty_roof(roof),
            "mount_deg": draws.uniform(2, 6) * draws.choice([-1, 1]),
            "gps_lag": draws.uniform(0.3, 0.8),
        }
        return cls(seconds=seconds, seed=seed, **drawn | changes)

    @classmethod
    def in_eights(
        cls, seconds: float = 100.0, seed: int = 0, roof: int | None = None, **changes: Any
    ) -> SimulatedDrive:
        """Figures of eight in a car park, with the roof that `in_town` has for the same seeds."""
        drawn = {"route": loops(seconds, (-700, -700)), "town": Town.open_ground(seed)}
        return cls.in_town(seconds, seed, roof, **drawn | changes)

    def lat_lon(self, points: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        """Of points (..., 2) in metres east and north."""
        return moved(ORIGIN, *np.moveaxis(np.asarray(points, float), -1, 0))

    def transmitter_place(self, index: int = 0, time_s: float = 0.0) -> tuple[float, float]:
        lat, lon = self.lat_lon(self.transmitters[index].route.place(time_s))
        return float(lat), float(lon)

    def response(self, azimuth: ArrayLike) -> np.ndarray:
        """The roof's true one, (..., N), at azimuths from the car's nose."""
        steps = np.round(np.multiply(azimuth, TABLE_STEPS / 360)).astype(int)
        return self._table[steps % TABLE_STEPS]

    @cached_property
    def _table(self) -> np.ndarray:
        azimuth = np.arange(TABLE_STEPS) * 360 / TABLE_STEPS - self.mount_deg
        return self.faults.response(self.array, self.frequency, azimuth).astype(np.complex64)

    def gps_track(self) -> GpsTrack:
        """A fix a second, with the course and the speed."""
        draws = np.random.default_rng([self.seed, 5])
        times = np.arange(-1, self.seconds + 3)
        memory = np.exp(-1 / GPS_MEMORY)
        kicks = draws.normal(0, self.gps_error, (len(times), 2))
        kicks[1:] *= np.sqrt(1 - memory**2)
        lat, lon = self.lat_lon(self.route.place(times) + lfilter([1], [1, -memory], kicks, axis=0))
        velocity = self.route.velocity(times - self.gps_lag)
        velocity = (velocity + draws.normal(0, self.velocity_error, velocity.shape)) @ [1j, 1]
        course = np.angle(velocity, deg=True) % 360
        return GpsTrack(times, lat=lat, lon=lon, course_deg=course, speed=np.abs(velocity))

    def _channel(self, transmitter: Transmitter, times: np.ndarray) -> np.ndarray:
        """(times, N) gains. Each path's phase comes from its length, so each has its Doppler."""
        paths = self.town.paths(self.route.place(times), transmitter.route.place(times))
        cycles = paths.length * self.frequency / self.array.wave_speed
        gains = paths.amplitude * np.exp(-2j * np.pi * cycles)
        responses = self.response(self.route.heading(times)[:, None] - paths.bearing_deg)
        return (gains[:, None].astype(np.complex64) @ responses)[:, 0]

    def covariances(
        self, interval: float = 0.05, snapshots: int = 512
    ) -> tuple[np.ndarray, np.ndarray]:
        """The middle times (K,) and the matrices (K, N, N) of windows that follow each other."""
        times = (np.arange(round(self.seconds / interval)) + 0.5) * interval
        wavelengths = 15 * interval * self.frequency / self.array.wave_speed
        count, size = int(np.ceil(4 * wavelengths)), self.array.elements
        within = ((np.arange(count) + 0.5) / count - 0.5) * interval
        true = np.tile(10 ** (-self.snr_db / 10) * np.eye(size, dtype=complex), (len(times), 1, 1))
        for part in np.array_split(np.arange(len(times)), 1 + len(times) * count // 20_000):
            moments = (times[part, None] + within).ravel()
            for each in self.transmitters:
                gains = self._channel(each, moments) * each.envelope(moments)[:, None]
                gains = gains.reshape(len(part), count, size)
                true[part] += gains.swapaxes(1, 2) @ gains.conj() / count
        # Bartlett's decomposition of the Wishart distribution, in place of drawing the snapshots.
        draws = np.random.default_rng([self.seed, 6])
        lower = np.tril(draws.normal(0, 0.5**0.5, (*true.shape, 2)) @ [1, 1j], -1)
        diagonal = draws.gamma(np.maximum(snapshots - np.arange(size), 0), size=true.shape[:2])
        factor = np.linalg.cholesky(true) @ (lower + np.sqrt(diagonal)[..., None] * np.eye(size))
        return times, (factor @ factor.conj().swapaxes(1, 2) / snapshots).astype(np.complex64)

    def samples(self, first: int, count: int, rate: float) -> np.ndarray:
        """(N, count) from the sample `first` on. A free path of 1 km has an amplitude of 0.01."""
        times = (first + np.arange(count)) / rate
        step = self.array.wave_speed / self.frequency / 15 / KNOTS_PER_WAVELENGTH
        knots = step * np.arange(times[0] // step, times[-1] // step + 2)
        draws = np.random.default_rng([self.seed, 7, first])
        noise = draws.standard_normal((self.array.elements, 2 * count), np.float32)
        total = noise.view(np.complex64) * np.float32(10 ** (-self.snr_db / 20) / np.sqrt(2))
        for number, each in enumerate(self.transmitters):
            tones = np.array([410.0, 970.0]) + 53 * number
            voice = np.sin(2 * np.pi * tones * times[:, None]) @ (500 / tones)
            signal = each.envelope(times) * np.exp(2j * np.pi * each.offset * times + 1j * voice)
            for channel, gains in zip(total, self._channel(each, knots).T, strict=True):
                channel += np.interp(times, knots, gains) * signal
        return np.float32(0.01) * total

    def pieces(self, rate: float, size: int = 1 << 15) -> Iterator[np.ndarray]:
        """All the samples, as (N, at most `size`) arrays."""
        count = round(self.seconds * rate)
        return (self.samples(k, min(size, count - k), rate) for k in range(0, count, size))
