"""Cables that a network analyser has measured, as a calibration."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..library.arrays.calibration import PHASE_TOLERANCE, Calibration
from .input_files import naming

NEAR = 0.05  # of the frequency, within which the delay is measured
USUAL_RATE = 1e6  # for the delays, which a calibration scales to any other rate
MAX_BYTES = 100_000_000
GAIN_TOLERANCE = 1.0  # dB that the channels' losses may drift apart by


class _Cable(NamedTuple):
    """At one frequency, and what that leaves unexplained at each of the measured `hertz`."""

    gain_db: float
    radians: float
    seconds: float
    hertz: np.ndarray
    left: np.ndarray


def is_touchstone(name: str) -> bool:
    return bool(re.search(r"\.(s\d+p|ts)$", name, re.IGNORECASE))


def read_cables(
    paths: Sequence[str | os.PathLike[str]], frequency: float, sample_rate: float | None = None
) -> Calibration:
    """From S21 of a two-port file for each channel, or from one file with a common port 1."""
    cables = []
    for path in paths:
        with naming(path, MAX_BYTES):
            hertz, matrices = _parameters(path)
            if (ports := matrices.shape[1]) < 2 or (ports == 2) != (len(paths) > 1):
                raise ValueError(
                    f"it has {ports} ports: give a two-port file for each channel, or one file "
                    "with the common end on port 1 and the channels on the others"
                )
            cables += [_cable(hertz, through, frequency) for through in matrices[:, 1:, 0].T]
    gain_db, radians, seconds = (np.array([cable[:3] for cable in cables]) - cables[0][:3]).T
    if (weak := np.flatnonzero(gain_db < gain_db.max() - 30)).size:
        raise ValueError(f"channel {weak[0]} passes almost nothing: is port 1 its other end?")
    rate = sample_rate or USUAL_RATE
    phase_deg, band = np.angle(np.exp(1j * radians), deg=True), _band(cables, frequency)
    return Calibration(gain_db, phase_deg, seconds * rate, frequency, rate, "", band, passive=True)


def _band(cables: list[_Cable], frequency: float) -> tuple[float, float]:
    """The frequencies around this one at which the files bear out one gain and one delay each."""
    hertz = np.unique(np.concatenate([cable.hertz for cable in cables]))
    holds, first = np.ones(len(hertz), bool), np.interp(hertz, cables[0].hertz, cables[0].left)
    for cable in cables:
        left = np.interp(hertz, cable.hertz, cable.left)
        holds &= (hertz >= cable.hertz[0]) & (hertz <= cable.hertz[-1])
        holds &= np.abs(np.angle(left * first.conj())) <= PHASE_TOLERANCE
        holds &= np.abs(_decibels(left) - _decibels(first)) <= GAIN_TOLERANCE
    below = hertz[~holds & (hertz <= frequency)].max(initial=-np.inf)
    above = hertz[~holds & (hertz >= frequency)].min(initial=np.inf)
    inside = np.r_[hertz[(hertz > below) & (hertz < above)], frequency]
    return float(inside.min()), float(inside.max())


def _decibels(values: np.ndarray) -> np.ndarray:
    return 20 * np.log10(np.abs(values) + 1e-15)


def _parameters(path: str | os.PathLike[str]) -> tuple[np.ndarray, np.ndarray]:
    # Not skrf.Network, which would first try to unpickle the file.
    from skrf.io.touchstone import Touchstone

    try:
        hertz, matrices = Touchstone(os.fspath(path)).get_sparameter_arrays()
    except (ValueError, IndexError, KeyError, TypeError, AttributeError) as error:
        raise ValueError(f"it is no Touchstone file that can be read: {error}") from None
    if len(hertz) < 2 or np.any(np.diff(hertz) <= 0) or not np.isfinite(matrices).all():
        raise ValueError("it needs finite values at two or more rising frequencies")
    return hertz, matrices


def _cable(hertz: np.ndarray, through: np.ndarray, frequency: float) -> _Cable:
    if not hertz[0] <= frequency <= hertz[-1]:
        raise ValueError(
            f"it covers {hertz[0] / 1e6:g} to {hertz[-1] / 1e6:g} MHz, not {frequency / 1e6:g} MHz"
        )
    above = min(max(int(np.searchsorted(hertz, frequency)), 1), len(hertz) - 1)
    near = np.abs(hertz - frequency) <= NEAR * frequency
    near[above - 1 : above + 1] = True
    phase = np.unwrap(np.angle(through[near]))
    # A cable's phase can only fall.
    if np.diff(phase).mean() > 0.1:
        raise ValueError("its phase turns too far between two points: measure at more of them")
    level = _decibels(through[near])
    slope = np.polyfit(hertz[near] - frequency, phase, 1)[0]
    gain_db, radians = (float(np.interp(frequency, hertz[near], each)) for each in (level, phase))
    line = 10 ** (gain_db / 20) * np.exp(1j * (radians + slope * (hertz - frequency)))
    return _Cable(gain_db, radians, -slope / (2 * np.pi), hertz, through / line)
