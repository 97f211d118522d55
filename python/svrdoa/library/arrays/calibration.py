"""Each receiver channel's gain, phase and delay."""

from __future__ import annotations

import os
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from .. import kernels
from ..angles import azimuth_error
from ..estimators.music import Music
from ..stored import Document, FileFormat, numbers
from .array import Array

BINS = 1024  # delays up to a quarter of this are found
LEAST_SAMPLES = 512


@dataclass(frozen=True, eq=False)
class Calibration:
    """Channel n gives gain[n] exp(j phase[n]) x(t - delay[n]), where channel 0 gives x(t).

    gain_db, phase_deg: (N,), at the centre frequency. delay: (N,), in samples.
    frequency, sample_rate: hertz, or None where not known.
    phase_epoch: the receiver's name for the stretch in which its phases held, if it has one.
    """

    gain_db: np.ndarray
    phase_deg: np.ndarray
    delay: np.ndarray
    frequency: float | None = None
    sample_rate: float | None = None
    phase_epoch: str = ""

    @property
    def gains(self) -> np.ndarray:
        return 10 ** (self.gain_db / 20) * np.exp(1j * np.radians(self.phase_deg))

    @classmethod
    def measure(
        cls,
        samples: ArrayLike,
        frequency: float | None = None,
        sample_rate: float | None = None,
        *,
        array: Array | None = None,
        azimuth: float | None = None,
        elevation: float = 0.0,
        phase_epoch: str = "",
        remove_dc: bool = True,
        splitter: bool = False,
    ) -> Calibration:
        """From (N, count) samples of a splitter, or of one source at `azimuth` from `array`.

        Delays need a signal with some bandwidth; a tone leaves them at 0.
        remove_dc: false for samples that have been through a `channel_selector`.
        splitter: trust that it is one, even if the phases are those of a wave on `array`.
        """
        channels = np.asarray(samples, dtype=np.complex64)
        if channels.ndim != 2 or len(channels) < 2 or channels.shape[1] < LEAST_SAMPLES:
            raise ValueError(
                f"a calibration needs (N, {LEAST_SAMPLES} or more) samples, not {channels.shape}"
            )
        if not np.isfinite(channels).all():
            raise ValueError("the samples for the calibration are not all finite")
        if remove_dc:
            channels = kernels.remove_dc(channels, sample_rate)
        gains, delay, centre = _gains_and_delays(channels)
        if azimuth is not None:
            if array is None or frequency is None or array.elements != len(channels):
                raise ValueError(
                    f"a direction needs a frequency and an array of {len(channels)} elements"
                )
            response = array.response(frequency + centre * (sample_rate or 0), azimuth, elevation)
            gains = gains * response[0] / response
        elif array is not None and frequency is not None and not splitter:
            _refuse_a_plane_wave(gains, array, frequency + centre * (sample_rate or 0))
        gain_db, phase_deg = 20 * np.log10(np.abs(gains)), np.angle(gains, deg=True)
        return cls(gain_db, phase_deg, delay, frequency, sample_rate, phase_epoch)

    def correct(self, samples: np.ndarray, sample_rate: float | None = None) -> np.ndarray:
        """(N, count) samples without these errors. A delay wraps round their ends."""
        from scipy import fft

        if len(samples) != len(self.gain_db):
            raise ValueError(
                f"the calibration has {len(self.gain_db)} channels, not {len(samples)}"
            )
        scale = sample_rate / self.sample_rate if sample_rate and self.sample_rate else 1
        cycles = scale * fft.fftfreq(samples.shape[1])
        rows = [
            fft.ifft(fft.fft(row) * np.exp(2j * np.pi * cycles * delay)) / gain
            for row, gain, delay in zip(samples, self.gains, self.delay, strict=True)
        ]
        return np.array(rows, np.complex64)

    def at_receiver(self, offset: float, decimation: float) -> Calibration:
        """One that was measured in a channel, as it is at the receiver's centre and rate."""
        cycles = offset / self.sample_rate if self.sample_rate else 0
        return replace(
            self,
            phase_deg=azimuth_error(self.phase_deg + 360 * cycles * self.delay, 0),
            delay=self.delay * decimation,
            frequency=self.frequency and self.frequency - offset,
            sample_rate=self.sample_rate and self.sample_rate * decimation,
        )

    def after(self, earlier: Calibration) -> Calibration:
        """The whole correction, where this one was measured on what `earlier` had corrected."""
        rates = self.sample_rate, earlier.sample_rate
        scale = rates[0] / rates[1] if rates[0] and rates[1] else 1
        return replace(
            self,
            gain_db=self.gain_db + earlier.gain_db,
            phase_deg=azimuth_error(self.phase_deg + earlier.phase_deg, 0),
            delay=self.delay + scale * earlier.delay,
        )

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write versioned JSON. An existing file is replaced whole or not at all."""
        _FILE.write(self, path)

    @staticmethod
    def load(path: str | os.PathLike[str]) -> Calibration:
        return _FILE.read(path)


def _refuse_a_plane_wave(gains: np.ndarray, array: Array, frequency: float) -> None:
    """A signal off the air, if taken for a splitter's, would turn every later bearing."""
    phasors = np.exp(1j * np.angle(gains))
    try:
        finder = Music(array, frequency)
    except ValueError:
        return  # the array cannot tell directions apart here
    found = finder.estimate(np.outer(phasors, phasors.conj()) + 1e-3 * np.eye(len(gains)), 1e6)
    unequal = 1 - abs(phasors.mean()) ** 2
    if (
        found.fit > (0.92 if found.elevation < 45 else 0.97)
        and found.elevation < 60
        and unequal > max(0.05, 5 * (1 - found.fit))
    ):
        raise ValueError(
            f"the signal seems to come off the air, from near azimuth {found.azimuth:.0f}, and not "
            "through a splitter: give its true --azimuth, or --splitter if it is on one"
        )


def _gains_and_delays(channels: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
    """Also the signal's centre, in cycles per sample."""
    from scipy import fft, optimize

    bins = min(BINS, 2 ** int(np.log2(channels.shape[1] / 16)))
    frames = channels.shape[1] // bins
    cut = channels[:, : frames * bins].reshape(len(channels), frames, bins)
    spectra = fft.fft(cut * np.hanning(bins).astype("f"))
    matrices = kernels.covariance(spectra.transpose(2, 0, 1)).astype(complex)
    powers = np.einsum("bnn->bn", matrices).real + 1e-30
    coherence = np.minimum(np.abs(matrices[:, :, 0]) ** 2 / powers / powers[:, :1], 1 - 1e-6)
    cycles = fft.fftfreq(bins)

    # Noise alone passes this in one bin of a million.
    heard = (coherence > 1 - 1e-6 ** (1 / (frames - 1))) & (powers > 1e-7 * powers.max(axis=0))
    if not heard.any(axis=0).all():
        raise ValueError(
            f"channels {np.flatnonzero(~heard[:, 1:].any(axis=0)) + 1} share no signal with "
            "channel 0: is the calibration source on, and off the centre frequency?"
        )
    weights = heard * coherence / (1 - coherence)  # each bin's inverse phase variance
    delay = np.zeros(len(channels))
    for n in range(1, len(channels)):
        phasors = weights[:, n] * np.exp(1j * np.angle(matrices[:, n, 0]))
        centre = np.average(cycles, weights=weights[:, n])
        spread = np.sum(weights[:, n] * (cycles - centre) ** 2)
        if spread < (2 / bins) ** 2 * weights[:, n].sum():
            continue  # a tone
        lags = fft.fftfreq(8 * bins) * bins
        coarse = lags[
            np.argmax(np.abs(fft.ifft(_padded(phasors, 8 * bins))) * (1 - abs(lags) / bins / 10))
        ]
        fine = optimize.minimize_scalar(
            lambda lag, p=phasors: -abs(p @ np.exp(2j * np.pi * cycles * lag)),
            bounds=(coarse - 0.2, coarse + 0.2),
            method="bounded",
        ).x
        # A delay within its own error would only spoil the phase at the centre.
        delay[n] = fine if abs(fine) > 3 / (2 * np.pi * np.sqrt(2 * frames * spread)) else 0

    used = heard[:, 1:].any(axis=1)
    turn = np.exp(2j * np.pi * np.outer(cycles[used], delay))
    total = np.einsum("bi,bij,bj->ij", turn, matrices[used], turn.conj())
    centre = np.average(cycles[used], weights=powers[used, 0])
    return _relative_gains(total), delay, float(centre)


def _padded(spectrum: np.ndarray, length: int) -> np.ndarray:
    return np.insert(spectrum, len(spectrum) // 2, np.zeros(length - len(spectrum)))


def _relative_gains(matrix: np.ndarray) -> np.ndarray:
    """g / g[0] where the matrix is g g^H plus each channel's own noise."""
    matrix = matrix.copy()
    for _ in range(30 if len(matrix) > 2 else 1):
        values, vectors = np.linalg.eigh(matrix)
        np.fill_diagonal(matrix, values[-1] * np.abs(vectors[:, -1]) ** 2)
    return vectors[:, -1] / vectors[0, -1]


def _fields_of(calibration: Calibration) -> Document:
    fields = {
        "frequency_hz": calibration.frequency,
        "sample_rate_hz": calibration.sample_rate,
        "phase_epoch": calibration.phase_epoch,
        "gain_db": calibration.gain_db,
        "phase_deg": calibration.phase_deg,
        "delay_samples": calibration.delay,
    }
    return {name: value for name, value in fields.items() if value is not None}


def _calibration_from(document: Document) -> Calibration:
    def optional(name: str) -> float | None:
        return float(numbers(document, name)) if name in document else None

    gain_db = numbers(document, "gain_db", None)
    return Calibration(
        gain_db,
        numbers(document, "phase_deg", len(gain_db)),
        numbers(document, "delay_samples", len(gain_db)),
        optional("frequency_hz"),
        optional("sample_rate_hz"),
        str(document.get("phase_epoch", "")),
    )


_FILE = FileFormat("calibration", 1, _fields_of, _calibration_from)
