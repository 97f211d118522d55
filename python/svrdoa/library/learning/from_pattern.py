"""Training on element patterns, in place of a sweep of signals."""

from __future__ import annotations

import numpy as np

from ..arrays.array import Array
from ..models.model import Model
from .measurements import variety
from .sweep import Sweep
from .training import train

MOST_DIRECTIONS = 1200  # per frequency; training merges them to 600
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
        rows = _useful(np.flatnonzero(hertz == each), responses, elevation)
        ideal = array.response(each, azimuth[rows], elevation[rows])
        own = responses[rows] / np.linalg.norm(responses[rows], axis=1, keepdims=True)
        phases = np.exp(1j * np.angle(own))
        parts.append((rows, own * ideal if variety(phases) < 0.25 * variety(ideal) else own))
    rows, vectors = map(np.concatenate, zip(*parts, strict=True))
    matrices = vectors[:, :, None] * vectors[:, None].conj()
    sweep = Sweep(matrices, azimuth[rows], elevation[rows], hertz[rows])
    model = train(array, frequency or known[len(known) // 2], sweep, solver=solver)
    # A sweep may allow for such wiring. Here the real signals would not share it.
    if model.learned is not None and model.learned.wired != array:
        raise ValueError(
            "the pattern suits the array only if that is turned, mirrored or numbered otherwise: "
            "the azimuth must run counter-clockwise from +x, the elements must be in the array's "
            "order, and an element nearer to the source must lead in phase"
        )
    return model


def _useful(rows: np.ndarray, responses: np.ndarray, elevation: np.ndarray) -> np.ndarray:
    """Those above the horizon and outside the nulls, and no more than training can use."""
    # A flat array cannot tell above from below, but a ground plane makes the two differ.
    above = rows[elevation[rows] >= 0]
    rows = above if len(above) else rows
    power = np.sum(np.abs(responses[rows]) ** 2, axis=1)
    if not power.any():
        raise ValueError("the pattern is zero in every direction")
    return np.random.default_rng(0).permutation(rows[power > NULL * power.max()])[:MOST_DIRECTIONS]
