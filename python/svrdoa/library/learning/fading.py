"""Keeps a learned response from being trusted far beyond the directions that it was learned at."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..arrays.array import Array, respond
from ..arrays.response import LearnedResponse
from .measurements import Measurements
from .prior import DEGREES, HARMONICS
from .view import WIDEST_GAP

#: Degrees of the harmonics' angle, which is the azimuth, or else 90 u. They can change no faster.
FADE = 12.0
RIDGE = 1e-4


def faded(
    learned: LearnedResponse, simpler: LearnedResponse | None, measured: Measurements
) -> LearnedResponse:
    """Turns into the simpler response, or the ideal one, within each gap in the coverage.

    The difference is added to the patterns, by least squares on a grid of directions.
    """
    array = learned.wired
    azimuth, elevation = _grid(array)
    share = _simpler_share(
        _harmonic_angle(array, azimuth, elevation),
        _harmonic_angle(array, measured.azimuth, measured.elevation),
    )
    if share.max(initial=0) < 0.1:
        return learned
    degrees = 1 if array.shape == "line" else DEGREES
    basis = array.pattern_basis(azimuth, elevation, HARMONICS, degrees).astype(float)
    weighted = basis.T * (1.1 - share)  # what was measured should stay as it is
    normal = weighted @ basis + RIDGE * len(basis) * np.eye(len(weighted))
    projection = np.linalg.solve(normal, weighted)

    pattern = np.zeros((*learned.phase.shape, degrees, 2 * HARMONICS + 1), complex)
    pattern[:, :, : learned.pattern.shape[2], : learned.pattern.shape[3]] = learned.pattern
    natives = learned.native(), (simpler or array).native(), array.native()
    for own, phase, frequency in zip(pattern, learned.phase, learned.frequencies, strict=True):
        ours, theirs, ideal = (respond(each, frequency, azimuth, elevation) for each in natives)
        scale = np.sum(ours * theirs.conj(), axis=1) / np.sum(np.abs(theirs) ** 2, axis=1)
        change = share[:, None] * (scale[:, None] * theirs - ours) / (ideal * np.exp(1j * phase))
        own += (projection @ change).T.reshape(own.shape)
    return replace(learned, pattern=pattern)


def _grid(array: Array) -> tuple[np.ndarray, np.ndarray]:
    frame = array.frame
    (first, last), (low, high) = frame.azimuth, frame.elevation
    around = np.zeros(1) if frame.mast else np.linspace(first, last, 181)
    up = np.unique(np.linspace(low, high, 181 if frame.mast else 13))
    azimuth, elevation = np.meshgrid(around, up)
    return azimuth.ravel(), elevation.ravel()


def _harmonic_angle(array: Array, azimuth: np.ndarray, elevation: np.ndarray) -> np.ndarray:
    if array.is_level or array.shape == "solid":
        return azimuth % 360
    return 90 * array.cosines(azimuth, elevation)[:, 0] % 360


def _simpler_share(angles: np.ndarray, known: np.ndarray) -> np.ndarray:
    """0 among the known angles, and rising to 1 within the gaps between them."""
    known = np.unique(known.round())
    widest = max(WIDEST_GAP, 2 * np.median(np.diff(known, append=known[0] + 360)))
    ends = np.r_[known[-1] - 360, known, known[0] + 360]
    above = np.searchsorted(ends, angles).clip(1, len(ends) - 1)
    away = np.minimum(angles - ends[above - 1], ends[above] - angles)
    return (1 - np.exp(-((away / FADE) ** 2))) * (np.diff(ends)[above - 1] > widest)
