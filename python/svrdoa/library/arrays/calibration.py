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
from .channel_fit import ChannelFit, fit_channels

LEAST_SAMPLES = 512
SAME_FREQUENCY = 1e3  # hertz; a KrakenSDR reports its frequency no finer
#: The error in a channel's phase at which a calibration ends. It turns a bearing by about 1 degree
#: on a pair half a wavelength apart, and by less on a larger array.
PHASE_TOLERANCE = np.radians(3)
#: Of the frequency. Samples show neither the oscillators' paths nor the filters further off.
FARTHEST = 0.1
#: Seconds: 40 m of cable. A longer delay of whole samples may be a slip in the converters instead.
LONGEST_CABLE = 200e-9


@dataclass(frozen=True, eq=False)
class Calibration:
    """Channel n gives gain[n] exp(j phase[n]) x(t - delay[n]), where channel 0 gives x(t).

    gain_db, phase_deg: (N,), at the centre frequency. delay: (N,), in samples.
    frequency, sample_rate: hertz, or None where not known.
    phase_epoch: the receiver's name for the stretch in which its phases held, if it has one.
    frequency_range: the lowest and highest centre frequencies that the delays are good for.
    passive: it is of cables alone, which no retune or restart changes.

    At another centre frequency f, the phases are less by 360 (f - frequency) delay / sample_rate.
    """

    gain_db: np.ndarray
    phase_deg: np.ndarray
    delay: np.ndarray
    frequency: float | None = None
    sample_rate: float | None = None
    phase_epoch: str = ""
    frequency_range: tuple[float, float] | None = None
    passive: bool = False

    @property
    def gains(self) -> np.ndarray:
        return 10 ** (self.gain_db / 20) * np.exp(1j * np.radians(self.phase_deg))

    @property
    def usable_range(self) -> tuple[float, float] | None:
        """The centre frequencies where it holds, or None if it holds only at its own.

        Delays of unknown precision are trusted across the sampled band, as they are at one tuning.
        """
        if not (self.frequency and self.sample_rate):
            return None
        known, delay = self.frequency_range, np.asarray(self.delay)
        if known is None and delay[1:].all():
            known = _around(self.frequency, self.sample_rate / 2)
        # A slip comes after the mixers, so unlike a cable it does not turn the phase at the centre.
        whole = np.round(delay)
        slip = np.abs(whole[np.abs(delay - whole) < 0.1]).max(initial=0) / self.sample_rate
        if slip > LONGEST_CABLE and not self.passive:
            known = _shared(known, _around(self.frequency, _reach(slip)))
        return known

    def holds_at(self, frequency: float) -> bool:
        """Whether it suits a receiver at this centre frequency, whose phases have not changed."""
        lowest, highest = self.usable_range or (np.inf, 0)
        return self._is_at(frequency) or lowest <= frequency <= highest

    def _is_at(self, frequency: float) -> bool:
        return abs(frequency - (self.frequency or frequency)) <= SAME_FREQUENCY

    def at(self, frequency: float) -> Calibration:
        """The same, with the phases that the delays give at another centre frequency."""
        if self._is_at(frequency):
            return self
        if not (self.holds_at(frequency) and self.frequency and self.sample_rate):
            raise ValueError(
                f"the calibration is for {self.scope()}, not {frequency / 1e6:.9g} MHz"
            )
        turns = (frequency - self.frequency) * self.delay / self.sample_rate
        phase_deg = azimuth_error(self.phase_deg - 360 * turns, 0)
        return replace(
            self, phase_deg=phase_deg, frequency=frequency, frequency_range=self.usable_range
        )

    def scope(self) -> str:
        """Where it holds, in words."""
        if not self.frequency:
            return "any frequency"
        lowest, highest = np.divide(self.usable_range or (0, 0), 1e6)
        more = f", and by its delays for {lowest:.7g} to {highest:.7g} MHz"
        return f"{self.frequency / 1e6:.9g} MHz" + more * bool(highest > lowest)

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

        Delays need a signal with some bandwidth; a tone leaves them at 0. The better they are
        known, the wider is `frequency_range`.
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
        fit = fit_channels(channels)
        heard_at = (frequency or 0) + fit.centre * (sample_rate or 0)
        if azimuth is not None:
            if array is None or frequency is None or array.elements != len(channels):
                raise ValueError(
                    f"a direction needs a frequency and an array of {len(channels)} elements"
                )
            fit = _without_wave(fit, array, heard_at, sample_rate or 0, azimuth, elevation)
        elif array is not None and frequency is not None and not splitter:
            _refuse_a_plane_wave(fit.gains, array, heard_at)
        gains = fit.gains * np.exp(2j * np.pi * fit.centre * fit.delay)
        known = None
        if frequency and sample_rate and (fit.delay.any() or np.isfinite(fit.delay_std).all()):
            reach = _reach(2 * fit.delay_std.max() / sample_rate)
            known = _around(heard_at, min(reach, max(FARTHEST * frequency, sample_rate / 2)))
        gain_db, phase_deg = 20 * np.log10(np.abs(gains)), np.angle(gains, deg=True)
        return cls(gain_db, phase_deg, fit.delay, frequency, sample_rate, phase_epoch, known)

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
        earlier = earlier.at(self.frequency) if self.frequency else earlier
        rates = self.sample_rate, earlier.sample_rate
        scale = rates[0] / rates[1] if rates[0] and rates[1] else 1
        return replace(
            self,
            gain_db=self.gain_db + earlier.gain_db,
            phase_deg=azimuth_error(self.phase_deg + earlier.phase_deg, 0),
            delay=self.delay + scale * earlier.delay,
            frequency_range=_shared(self.usable_range, earlier.usable_range)
            or (_around(self.frequency, 0) if self.frequency else None),
            passive=self.passive and earlier.passive,
        )

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write versioned JSON. An existing file is replaced whole or not at all."""
        _FILE.write(self, path)

    @staticmethod
    def load(path: str | os.PathLike[str]) -> Calibration:
        return _FILE.read(path)


def _reach(seconds: float) -> float:
    """The hertz over which an error in a delay grows into the tolerated one in the phase."""
    return float(PHASE_TOLERANCE / (2 * np.pi * max(seconds, 1e-15)))


def _around(frequency: float, reach: float) -> tuple[float, float]:
    return max(frequency - reach, 0), frequency + reach


def _shared(
    first: tuple[float, float] | None, second: tuple[float, float] | None
) -> tuple[float, float] | None:
    if first is None or second is None:
        return None
    lowest, highest = max(first[0], second[0]), min(first[1], second[1])
    return (lowest, highest) if lowest <= highest else None


def _without_wave(
    fit: ChannelFit, array: Array, frequency: float, rate: float, azimuth: float, elevation: float
) -> ChannelFit:
    """Takes out the phases and the delays that the wave gained on its way across the array."""
    # Over this step no element's phase turns by as much as half a cycle.
    step = array.wave_speed / array.aperture / 4
    response, above = (array.response(frequency + f, azimuth, elevation) for f in (0, step))
    lead = np.angle(above / response) / (2 * np.pi * step) * rate
    travel = np.where(fit.delay != 0, lead[0] - lead, 0)
    fit = fit._replace(gains=fit.gains * response[0] / response)
    # No delays at all come from a narrowband simulation, or from cables that just undo the wave's.
    is_level = np.all(np.abs(fit.delay) <= 4 * fit.delay_std)
    if is_level and np.linalg.norm(fit.delay) <= np.linalg.norm(fit.delay - travel):
        return fit._replace(delay_std=np.hypot(fit.delay_std, (lead[0] - lead) / 2))
    unseen = lead[0] - lead - travel
    return fit._replace(delay=fit.delay - travel, delay_std=np.hypot(fit.delay_std, unseen))


def _refuse_a_plane_wave(gains: np.ndarray, array: Array, frequency: float) -> None:
    """A signal off the air, if taken for a splitter's, would turn every later bearing."""
    if len(gains) == 2:
        return  # one phase fits a wave whatever its cause
    phasors = np.exp(1j * np.angle(gains))
    try:
        finder = Music(array, frequency)
    except ValueError:
        return  # the array cannot tell directions apart here
    found = finder.estimate(np.outer(phasors, phasors.conj()) + 1e-3 * np.eye(len(gains)), 1e6)
    unequal = 1 - abs(phasors.mean()) ** 2
    if (
        found.fit > (0.92 if abs(found.elevation) < 45 else 0.97)
        and abs(found.elevation) < 60
        and unequal > max(0.05, 5 * (1 - found.fit))
    ):
        angle = "elevation" if array.frame.mast else "azimuth"
        raise ValueError(
            f"the signal seems to come off the air, from near {angle} {getattr(found, angle):.0f}, "
            "and not through a splitter: give its true --azimuth, or --splitter if it is on one"
        )


def _fields_of(calibration: Calibration) -> Document:
    fields = {
        "frequency_hz": calibration.frequency,
        "sample_rate_hz": calibration.sample_rate,
        "phase_epoch": calibration.phase_epoch,
        "gain_db": calibration.gain_db,
        "phase_deg": calibration.phase_deg,
        "delay_samples": calibration.delay,
        "frequency_range_hz": calibration.frequency_range,
        "passive": calibration.passive or None,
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
        tuple(numbers(document, "frequency_range_hz", 2).tolist())
        if "frequency_range_hz" in document
        else None,
        bool(optional("passive")),
    )


_FILE = FileFormat("calibration", 2, _fields_of, _calibration_from)
