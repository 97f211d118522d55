"""SVR-CFA for an ideal array, whose features follow from its geometry."""

from __future__ import annotations

import numpy as np

from ..angles import direction_cosines, rms
from ..arrays.array import Array
from ..kernels import kernel
from .model import Model
from .regression import fit_regression

# Evenly spaced points interpolate a sinusoid to 1e-11 with this kernel width, from 12 on.
IDEAL_POINTS = 12
IDEAL_SETTINGS = {"cost": 10.0, "width": 0.5, "epsilon": 1e-6}


def ideal_model(array: Array, frequency: float, solver: str) -> Model:
    kernel.tuned_array(array.native(), frequency)  # refuses an ambiguous array
    return ideal_model_anywhere(array, frequency, solver)


def ideal_model_anywhere(array: Array, frequency: float, solver: str = "sklearn") -> Model:
    """Even where the array cannot work, so that a running block can say so and wait."""
    features, targets = ideal_examples(array, even_headings(array, IDEAL_POINTS))
    regression = fit_regression(features, targets, solver=solver, **IDEAL_SETTINGS)

    headings = direction_cosines(np.arange(360) + 0.5, 0)
    if array.shape == "line":
        headings = even_headings(array, 2)
    outputs = regression.predict(ideal_examples(array, headings)[0])
    error = rms(np.angle((outputs @ [1, 1j]) / (headings @ [1, 1j]), deg=True))
    return Model(array, float(frequency), regression, error, error)


def baselines(array: Array) -> np.ndarray:
    """p_i - p_j for each pair i < j, in the order of the features: (pairs, 2), metres.

    They are along u and v of the array's own frame, as are the headings below.
    """
    first, second = np.triu_indices(array.elements, 1)
    positions = np.array(array.native().centred_positions())[:, :2]
    return positions[first] - positions[second]


def even_headings(array: Array, count: int) -> np.ndarray:
    """Unit vectors (count, 2) whose features are evenly spaced: even azimuths, on a ring.

    A line has only two: the features tell which of its ends the source is nearer to.
    """
    if array.shape == "line":
        return np.array([[1.0, 0.0], [-1.0, 0.0]])
    whitening = np.linalg.cholesky(baselines(array).T @ baselines(array))
    headings = direction_cosines(np.arange(count) * 360 / count, 0) @ np.linalg.inv(whitening)
    return headings / np.linalg.norm(headings, axis=1, keepdims=True)


def ideal_examples(array: Array, headings: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The features z = g / |g| of the ideal array, and the regression's targets.

    A target is (cos, sin) of the azimuth, divided by |g|. That is the same on a ring, and
    makes the target linear in z on any layout, so that few support vectors do.
    """
    paths = headings @ baselines(array).T
    lengths = np.linalg.norm(paths, axis=1, keepdims=True)
    shortest = np.linalg.svd(baselines(array), compute_uv=False)[0 if array.shape == "line" else -1]
    return paths / lengths, headings * shortest / lengths
