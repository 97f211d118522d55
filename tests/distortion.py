"""Imperfect arrays for the tests, made without the module's simulator."""

import numpy as np

import reference
from gnuradio import svrdoa


class DistortedRing:
    """A half-wave ring with coupling, pattern ripple, and position and cable errors.

    Calling it gives the true response, scaled to a mean power of about 1.
    """

    def __init__(self, elements, seed, coupling=0.2, cables_deg=10, wiring=None):
        rng = np.random.default_rng(seed)
        self.array = svrdoa.Array.uca(elements, reference.half_wave_radius(elements))
        self.positions = self.array.positions + rng.normal(0, 0.015, (elements, 2))
        steps = np.abs(np.arange(elements)[:, None] - np.arange(elements))
        steps = np.minimum(steps, elements - steps)
        leak = (
            coupling
            * np.exp(2j * np.pi * rng.uniform())
            * (1 + 0.2 * reference.gaussian(rng, *steps.shape))
        )
        self.coupling = np.where(steps, leak * 0.35 ** (steps - 1.0), 1)
        self.gains = 10 ** rng.normal(0, 0.04, elements) * np.exp(
            1j * np.radians(rng.normal(0, cables_deg, elements))
        )
        self.ripple = 0.07 * reference.gaussian(rng, 3, elements)
        self.ripple_phase = rng.uniform(0, 2 * np.pi, (3, elements))
        self.delays = rng.normal(0, 1, elements)  # wavelengths of cable
        self.wiring = np.arange(elements) if wiring is None else wiring

    def __call__(self, azimuth, elevation, wavelength=1.0):
        angles = np.radians(azimuth)[..., None, None] * np.arange(1, 4)[:, None]
        pattern = 1 + np.sum(self.ripple * np.cos(angles + self.ripple_phase), axis=-2)
        elements = pattern * reference.steering(self.positions, azimuth, elevation, wavelength)
        cables = self.gains * np.exp(-2j * np.pi * self.delays * (1 / wavelength - 1))
        mixed = cables * (elements @ self.coupling.T) / np.linalg.norm(self.coupling[0])
        return mixed[..., self.wiring]

    def measure(self, rng, azimuth, elevation, snr_db, snapshots, wavelength=1.0):
        responses = self(azimuth, elevation, wavelength)
        return reference.covariance(reference.received(rng, responses, snr_db, snapshots))

    def sweep(self, rng, azimuths=36, elevations=(0, 25, 50)):
        azimuth, elevation = np.meshgrid(np.arange(azimuths) * 360 / azimuths, elevations)
        return svrdoa.Sweep(self.measure(rng, azimuth, elevation, 25, 200), azimuth, elevation)


class DistortedArray:
    """Any array, in wavelengths, with coupling, tilted patterns, and position and cable errors.

    size: scales every fault. Calling it gives the true response.
    """

    def __init__(self, array, seed, size=1.0, wiring=None):
        rng, count = np.random.default_rng(seed), array.elements
        apart = np.linalg.norm(array.points[:, None] - array.points, axis=-1) + 1e9 * np.eye(count)
        leaks = (apart.min() / apart) ** 2 * np.exp(2j * np.pi * rng.uniform(size=apart.shape))
        self.array, self.wiring = array, np.arange(count) if wiring is None else wiring
        self.coupling = np.eye(count) + 0.15 * size * leaks
        self.gains = np.exp(size * rng.normal(0, [0.1, 0.7], (count, 2)) @ [1, 1j])
        self.tilts = 0.05 * size * reference.gaussian(rng, 3, count)
        self.points = array.points + size * rng.normal(0, 0.005, (count, 3))

    def __call__(self, azimuth, elevation):
        around, up = np.broadcast_arrays(np.radians(azimuth), np.radians(elevation))
        unit = np.stack([np.cos(up) * np.cos(around), np.cos(up) * np.sin(around), np.sin(up)], -1)
        elements = (1 + unit @ self.tilts) * np.exp(2j * np.pi * unit @ self.points.T)
        return (self.gains * (elements @ self.coupling.T))[..., self.wiring]
