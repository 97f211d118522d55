"""Training on element patterns, in place of a sweep of signals."""

from __future__ import annotations

import numpy as np

from ..arrays.array import Array
from ..models.model import Model
from .measurements import variety
from .sweep import Sweep
from .training import train_on_sweep
from .view import IN_PLANE

MOST_DIRECTIONS = 1200  # per frequency; the fit takes an even part of them
NULL = 1e-3  # of the greatest power, below which a direction's phases mean nothing


def train_on_pattern(
    array: Array,
    frequency: float | None,
    pattern: tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray | None],
    *,
    solver: str = "sklearn",
) -> Model:
    """As `train`, from responses (count, N) with their azimuth, elevation and frequency or None.

    frequency: the working one; by default the pattern's middle one.
    The phases may be about one point, or about each element's own place.
    """
    responses, azimuth, elevation, frequencies = pattern
    if responses.shape[1] != array.elements:
        raise ValueError(
            f"the pattern has {responses.shape[1]} elements, but the array has {array.elements}"
        )
    if frequencies is None and frequency is None:
        raise ValueError("the pattern does not state its frequency: give --frequency")
    hertz = np.full(len(azimuth), frequency) if frequencies is None else frequencies
    known, parts = np.unique(hertz), []
    for each in known:
        rows = np.flatnonzero(hertz == each)
        rows = rows[_useful(array, responses[rows], azimuth[rows], elevation[rows])]
        ideal = array.response(each, azimuth[rows], elevation[rows])
        own = responses[rows] / np.linalg.norm(responses[rows], axis=1, keepdims=True)
        phases = np.exp(1j * np.angle(own))
        parts.append((rows, own * ideal if variety(phases) < 0.25 * variety(ideal) else own))
    rows, vectors = map(np.concatenate, zip(*parts, strict=True))
    matrices = vectors[:, :, None] * vectors[:, None].conj()
    sweep = Sweep(matrices, azimuth[rows], elevation[rows], hertz[rows])
    model = train_on_sweep(array, frequency or known[len(known) // 2], sweep, solver, anechoic=True)
    # A sweep may allow for such wiring. Here the real signals would not share it.
    if model.learned is not None and model.learned.wired != array:
        raise ValueError(
            "the pattern suits the array only if that is turned, mirrored or numbered otherwise: "
            "the azimuth must run counter-clockwise from +x, the elements must be in the array's "
            "order, and an element nearer to the source must lead in phase"
        )
    return model


def _useful(
    array: Array, responses: np.ndarray, azimuth: np.ndarray, elevation: np.ndarray
) -> np.ndarray:
    """The rows in view and outside the nulls, and no more than training can use."""
    power, frame = np.sum(np.abs(responses) ** 2, axis=1), array.frame
    if not power.any():
        raise ValueError("the pattern is zero in every direction")
    useful = power > 0

    def prefer(which: np.ndarray) -> None:
        useful[:] &= which if np.any(useful & which) else True

    prefer(array.sees(azimuth, elevation))
    if frame.unknowns() == 1 and not frame.mast:  # the cut nearest to the elevation it assumes
        away = np.abs(elevation - frame.elevation[0])
        prefer(away <= away[useful].min() + 1e-6)
    if array.shape != "solid":
        # The phases cannot tell the two sides apart, but a ground plane makes them differ.
        depth = array.cosines(azimuth, elevation)[:, 2]
        front, back = (power[useful & (side * depth > IN_PLANE)].sum() for side in (1, -1))
        prefer((1 if back < 2 * front else -1) * depth > -IN_PLANE)
    prefer(power > NULL * power[useful].max())
    return np.random.default_rng(0).permutation(np.flatnonzero(useful))[:MOST_DIRECTIONS]
