"""A trained estimator for one array."""

from __future__ import annotations

import os
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..arrays.array import Array, respond
from ..arrays.response import LearnedResponse
from ..driving.mount import Mount
from ..kernels import kernel
from .model_file import model_format
from .regression import Regression
from .report import DriveReport, TrainingReport


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """What `train` makes, and every block and estimator takes.

    frequency: the working frequency in hertz; a retune moves it.
    validation_error: azimuth RMSE in degrees, at directions left out of the training.
    error_floor: degrees that are added, in quadrature, to every azimuth's error bar.
    learned: the measured response, or None for the ideal array.
    report: what training on a sweep or a drive found. It is not saved.
    mount: what training on a drive found. Azimuths then count from the vehicle's nose.
    """

    array: Array
    frequency: float
    regression: Regression
    validation_error: float
    error_floor: float
    learned: LearnedResponse | None = None
    report: TrainingReport | DriveReport | None = None
    mount: Mount | None = None

    @property
    def elements(self) -> int:
        return self.array.elements

    @property
    def feature_size(self) -> int:
        """The floats in one output item of `phase_features`."""
        return kernel.feature_size(self.elements)

    @property
    def kind(self) -> str:
        """'ideal', 'offset' (a gain and a phase per channel) or 'learned'."""
        if self.learned is None:
            return "ideal"
        return "learned" if self.learned.pattern.size else "offset"

    @property
    def frequency_range(self) -> tuple[float, float] | None:
        """Where it holds, in hertz. None: wherever the ideal array is unambiguous."""
        return None if self.learned is None else self.learned.frequency_range

    def at(self, frequency: float) -> Model:
        """The same model with another working frequency, if it holds there."""
        kernel.tuned_array(self.native_array(), frequency)
        return replace(self, frequency=float(frequency))

    def viewing(self, **view: Any) -> Model:
        """With another field of view: see `Array.viewing`."""
        learned = self.learned and replace(self.learned, wired=self.learned.wired.viewing(**view))
        return replace(self, array=self.array.viewing(**view), learned=learned)

    def response(self, azimuth: ArrayLike, elevation: ArrayLike = 0.0) -> np.ndarray:
        """The modelled response at the working frequency, (..., N)."""
        return respond(self.native_array(), self.frequency, azimuth, elevation)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write versioned JSON. An existing file is replaced whole or not at all."""
        _FILE.write(self, path)

    @staticmethod
    def load(path: str | os.PathLike[str]) -> Model:
        """Read a saved model; a damaged one raises ValueError."""
        return _FILE.read(path)

    def native_array(self) -> Any:
        native = (self.learned or self.array).native()
        native.set_error_floor(self.error_floor)
        return native

    def native(self) -> Any:
        return kernel.svr_cfa(self.native_array(), self.regression.native())

    def __repr__(self) -> str:
        return f"<Model, {self.kind}, of {self.elements} elements at {self.frequency / 1e6:g} MHz>"


_FILE = model_format(Model)


def require_model(model: object) -> Model:
    if not isinstance(model, Model):
        raise TypeError(
            f"expected a Model, from svrdoa.train() or Model.load(), not {type(model).__name__}"
        )
    return model


def tuned_array(
    array: Array | Model, frequency: float | None, background: tuple[ArrayLike, float] | None
) -> Any:
    """What the estimators' kernels work on. background: a covariance and its snapshots."""
    if background is not None and not (isinstance(background, tuple) and len(background) == 2):
        raise TypeError("a background is the pair (covariance, snapshots)")
    return kernel.tuned_array(*native_tuning(array, frequency), *(background or ()))


def native_tuning(array: Array | Model, frequency: float | None) -> tuple[Any, float]:
    """The kernels' form of an Array or a Model, and the frequency to use it at."""
    if isinstance(array, Model):
        return array.native_array(), array.frequency if frequency is None else frequency
    if not isinstance(array, Array):
        raise TypeError(f"expected an Array or a Model, not {type(array).__name__}")
    if frequency is None:
        raise TypeError("an Array needs a frequency, in hertz")
    return array.native(), frequency
