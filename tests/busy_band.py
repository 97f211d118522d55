"""A band with ten steady emitters and one that hops, made without the module's simulator."""

import numpy as np

import reference
from gnuradio import svrdoa

ARRAY, CENTRE, RATE, COUNT = svrdoa.Array.kraken(0.25), 433.92e6, 2.4e6, 1 << 20
FIELDS = ("offset", "bandwidth", "power_db", "azimuth", "elevation", "start", "end")


class BusyBand:
    """Levels span 30 dB, from 10 dB above the noise in the emitter's own bandwidth."""

    def __init__(self, seed, weakest_db=10):
        rng = np.random.default_rng(seed)
        offsets = rng.permutation(np.r_[-13:0, 1:14])[:14] * 80e3 + rng.uniform(-8e3, 8e3, 14)
        seconds, rows = COUNT / RATE, []
        for offset, snr_db in zip(offsets, np.linspace(0, 30, 10) + weakest_db, strict=False):
            width = rng.uniform(5e3, 50e3)
            angles = rng.uniform(0, 360), rng.uniform(15, 50)
            rows.append((offset, width, snr_db + 10 * np.log10(width / RATE), *angles, 0, seconds))
        hopper = rng.uniform(0, 360), 30
        for hop, offset in enumerate(offsets[10:]):
            rows.append((offset, 20e3, weakest_db + 5, *hopper, 0.1 * hop + 0.01, 0.1 * hop + 0.11))
        self.emitters = np.sort(np.array(rows, [(name, float) for name in FIELDS]), order="offset")

        self.samples = reference.gaussian(rng, 5, COUNT).astype(np.complex64)
        frequencies, times = np.fft.fftfreq(COUNT, 1 / RATE), np.arange(COUNT) / RATE
        for offset, width, power_db, azimuth, elevation, start, end in self.emitters:
            spectrum, inside = np.zeros(COUNT, complex), np.abs(frequencies - offset) < width / 2
            spectrum[inside] = reference.gaussian(rng, inside.sum())
            wave = np.fft.ifft(spectrum)
            wave *= 10 ** (power_db / 20) / wave.std() * ((times >= start) & (times < end))
            response = reference.steering(
                ARRAY.positions, azimuth, elevation, reference.C / (CENTRE + offset)
            )
            self.samples += np.outer(response.astype(np.complex64), wave.astype(np.complex64))

        # From here on the hopper is one emitter.
        hops = self.emitters["azimuth"] == hopper[0]
        lowest, highest = self.emitters["offset"][hops][[0, -1]]
        whole = (lowest + highest) / 2, highest - lowest + 20e3, weakest_db + 5, *hopper, 0.01, 0.41
        joined = np.append(self.emitters[~hops], np.array([whole], self.emitters.dtype))
        self.emitters = np.sort(joined, order="offset")
