"""What each kind of pattern file is read into."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np


class Entries(NamedTuple):
    """One complex response for each element, direction and frequency, in arrays that broadcast.

    element: any numbers, which rise with the channel. Degrees and hertz; NaN for no frequency.
    """

    element: np.ndarray
    azimuth: np.ndarray
    elevation: np.ndarray
    frequency: np.ndarray
    value: np.ndarray


def complex_values(parts: Mapping[str, np.ndarray]) -> np.ndarray | None:
    """From real and imag; or from phase_deg or phase, with any gain_db or magnitude."""
    if parts.keys() >= {"real", "imag"}:
        return parts["real"] + 1j * parts["imag"]
    phase = parts.get("phase_deg", parts.get("phase"))
    if phase is None:
        return None
    if "phase_deg" not in parts and 0 < np.nanmax(np.abs(phase)) < 6.3:
        raise ValueError("the phase may be in radians: name it phase_rad, or else phase_deg")
    size = 10 ** (parts["gain_db"] / 20) if "gain_db" in parts else parts.get("magnitude", 1.0)
    if np.any(np.less(size, 0)):
        raise ValueError("a magnitude is negative: if it is in dB, name it gain_db")
    return size * np.exp(1j * np.radians(phase))


def elevation_of(parts: Mapping[str, np.ndarray]) -> np.ndarray:
    """From elevation, or from theta, which is measured down from the zenith. By default 0."""
    return parts.get("elevation", 90 - parts.get("theta", np.array(90.0)))
