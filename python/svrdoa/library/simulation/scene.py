"""Simulated sources and their live controls, shared by `Simulator` and `uca_source`."""

from __future__ import annotations

import operator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..arrays.array import Array
from ..models.model import Model, native_tuning
from .emitters import emitters_for, without_echoes
from .faults import Faults


class Scene:
    """Sources in white noise of power 1 per element.

    Each source setting is one value for all, or a list with a value per source.

    azimuth, elevation: degrees. snr_db: per element; -inf silences a source.
    signal: "noise" (white, Gaussian) or "tone".
    tone_offset: hertz from the centre; by default each tone has its own. Tones with the same
        offset are coherent.
    azimuth_rate, elevation_rate: degrees per second. The elevation turns back at 90, and at 0
        for an array that looks upwards, or else at -90.
    echo: the amplitude of a reflection of the first source, over that source's; 0 is none. It
        comes from `echo_azimuth` and `echo_elevation`, and leads by `echo_phase` degrees. Lists
        give several. An echo has no delay, and stays where it is while the source moves.
    sample_rate: hertz. seed: the same seed gives the same samples.
    faults: what is wrong with the array.
    """

    def __init__(
        self,
        array: Array | Model,
        frequency: float | None = None,
        *,
        azimuth: ArrayLike = 60.0,
        elevation: ArrayLike = 0.0,
        snr_db: ArrayLike = 20.0,
        signal: ArrayLike = "noise",
        tone_offset: ArrayLike | None = None,
        azimuth_rate: ArrayLike = 0.0,
        elevation_rate: ArrayLike = 0.0,
        echo: ArrayLike = 0.0,
        echo_azimuth: ArrayLike = 150.0,
        echo_elevation: ArrayLike = 0.0,
        echo_phase: ArrayLike = 0.0,
        sample_rate: float = 1e6,
        seed: int = 0,
        faults: Faults | None = None,
    ) -> None:
        if not 0 <= operator.index(seed) < 2**64:
            raise ValueError(f"the seed must be from 0 to 2**64 - 1, not {seed}")
        native, frequency, mixing = _native_array(array, frequency, faults)
        self._array, self._frequency, self._faults = array, frequency, faults
        self._settings: dict[str, Any] = {
            "azimuth": azimuth,
            "elevation": elevation,
            "snr_db": snr_db,
            "signal": signal,
            "tone_offset": tone_offset,
            "azimuth_rate": azimuth_rate,
            "elevation_rate": elevation_rate,
            "echo": echo,
            "echo_azimuth": echo_azimuth,
            "echo_elevation": echo_elevation,
            "echo_phase": echo_phase,
            "sample_rate": sample_rate,
        }
        self._create(
            native, frequency, emitters_for(frequency, **self._settings), sample_rate, seed, mixing
        )

    # What a subclass provides, in the kernels' terms.
    _create: Any
    _emitters: Any
    _set_emitters: Any
    _set_array: Any
    _set_sample_rate: Any

    def update(self, **changes: Any) -> None:
        """Change source settings together, as a new number of sources needs.

        A moving source goes on from where it is, unless its angle is given a new value.
        """
        settings = self._settings | changes
        emitters = emitters_for(self._frequency, **settings)
        for angle in ("azimuth", "elevation"):
            if np.array_equal(settings[angle], self._settings[angle]):
                for new, old in zip(
                    without_echoes(emitters), without_echoes(self._emitters()), strict=False
                ):
                    setattr(new, angle, getattr(old, angle))
                    if angle == "elevation" and _same_swing(settings, self._settings):
                        new.elevation_rate = old.elevation_rate
        self._set_emitters(emitters)
        if settings["sample_rate"] != self._settings["sample_rate"]:
            self._set_sample_rate(settings["sample_rate"])
        self._settings = settings

    def _place(self, angle: str, degrees: ArrayLike) -> None:
        """Put the sources at an angle, even at the one that they have since moved from."""
        before = self._settings
        self._settings = before | {angle: None}
        try:
            self.update(**{angle: degrees})
        except ValueError:
            self._settings = before
            raise

    def set_azimuth(self, azimuth: ArrayLike) -> None:
        self._place("azimuth", azimuth)

    def set_elevation(self, elevation: ArrayLike) -> None:
        self._place("elevation", elevation)

    def set_snr_db(self, snr_db: ArrayLike) -> None:
        self.update(snr_db=snr_db)

    def set_signal(self, signal: ArrayLike) -> None:
        self.update(signal=signal)

    def set_tone_offset(self, tone_offset: ArrayLike | None) -> None:
        self.update(tone_offset=tone_offset)

    def set_azimuth_rate(self, azimuth_rate: ArrayLike) -> None:
        self.update(azimuth_rate=azimuth_rate)

    def set_elevation_rate(self, elevation_rate: ArrayLike) -> None:
        self.update(elevation_rate=elevation_rate)

    def set_echo(self, echo: ArrayLike) -> None:
        self.update(echo=echo)

    def set_echo_azimuth(self, echo_azimuth: ArrayLike) -> None:
        self.update(echo_azimuth=echo_azimuth)

    def set_echo_elevation(self, echo_elevation: ArrayLike) -> None:
        self.update(echo_elevation=echo_elevation)

    def set_echo_phase(self, echo_phase: ArrayLike) -> None:
        self.update(echo_phase=echo_phase)

    def set_sample_rate(self, sample_rate: float) -> None:
        self.update(sample_rate=sample_rate)

    def set_array(self, array: Array | Model, frequency: float | None = None) -> None:
        """Another array with the same number of elements."""
        self._change_array(array, self._frequency if frequency is None else frequency, self._faults)

    def set_faults(self, faults: Faults | None) -> None:
        self._change_array(self._array, self._frequency, faults)

    def _change_array(self, array: Array | Model, frequency: float, faults: Faults | None) -> None:
        self._set_array(*_native_array(array, frequency, faults))
        self._array, self._frequency, self._faults = array, frequency, faults
        self.update()  # a tone's own wavelength moves too

    def set_frequency(self, frequency: float) -> None:
        self.set_array(self._array, frequency)

    def azimuth(self) -> ArrayLike:
        return self._settings["azimuth"]

    def elevation(self) -> ArrayLike:
        return self._settings["elevation"]

    def snr_db(self) -> ArrayLike:
        return self._settings["snr_db"]

    def signal(self) -> ArrayLike:
        return self._settings["signal"]

    def tone_offset(self) -> ArrayLike | None:
        return self._settings["tone_offset"]

    def azimuth_rate(self) -> ArrayLike:
        return self._settings["azimuth_rate"]

    def elevation_rate(self) -> ArrayLike:
        return self._settings["elevation_rate"]

    def echo(self) -> ArrayLike:
        return self._settings["echo"]

    def echo_azimuth(self) -> ArrayLike:
        return self._settings["echo_azimuth"]

    def echo_elevation(self) -> ArrayLike:
        return self._settings["echo_elevation"]

    def echo_phase(self) -> ArrayLike:
        return self._settings["echo_phase"]

    def sample_rate(self) -> float:
        return self._settings["sample_rate"]

    def array(self) -> Array | Model:
        return self._array

    def faults(self) -> Faults | None:
        return self._faults

    def frequency(self) -> float:
        return self._frequency

    def angles(self) -> tuple[np.ndarray, np.ndarray]:
        """Each source's azimuth and elevation at the next sample, in degrees."""
        moved = without_echoes(self._emitters())
        return np.array([s.azimuth for s in moved]), np.array([s.elevation for s in moved])


def _native_array(
    array: Array | Model, frequency: float | None, faults: Faults | None
) -> tuple[Any, float, list[complex]]:
    """The elements, the frequency and the mixing matrix, as the kernels take them."""
    native, frequency = native_tuning(array, frequency)
    if faults is None:
        return native, frequency, []
    faulty, mixing = faults.native(array if isinstance(array, Array) else array.array)
    if isinstance(array, Array) or array.learned is None:
        native = faulty
    elif np.any(faults.position_m) or faults.pattern:
        raise ValueError("a learned model has its own positions and patterns")
    return native, frequency, mixing.ravel().tolist()


def _same_swing(new: dict[str, Any], old: dict[str, Any]) -> bool:
    return all(np.array_equal(new[name], old[name]) for name in ("elevation_rate", "sample_rate"))
