"""What each kind of pattern file is read into."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from ..table_reader import DEGREES, HERTZ, Column

#: How a table's columns and MATLAB's variables are spelled, by the names that the code uses.
AXES = {
    "azimuth": Column(("azimuth", "az", "phi", "angle"), DEGREES),
    "elevation": Column(("elevation", "el", "elev"), DEGREES, required=False),
    "theta": Column(("theta",), DEGREES, required=False),
    "frequency": Column(("frequency", "freq", "f"), HERTZ, required=False),
}
PARTS = {
    "real": Column(("real", "re")),
    "imag": Column(("imag", "im", "imaginary")),
    "gain_db": Column(("gain", "magnitude_db", "mag_db", "amplitude_db"), {"db": 1.0, "dbi": 1.0}),
    "magnitude": Column(("magnitude", "mag", "amplitude")),
    "phase": Column(("phase",)),
    "phase_deg": Column(("phase_deg", "phase_degrees")),
    "phase_rad": Column(("phase_rad", "phase_radians")),
}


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
    """From real and imag; or from a phase, with any gain_db or magnitude."""
    if parts.keys() >= {"real", "imag"}:
        return parts["real"] + 1j * parts["imag"]
    if "phase_rad" in parts:
        parts = {**parts, "phase_deg": np.degrees(parts["phase_rad"])}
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
