"""Training SVR-CFA for an array."""

from __future__ import annotations

import warnings

from ..arrays.array import Array
from ..models.ideal import ideal_model
from ..models.model import Model
from ..models.report import ONE_PLACE
from .sweep import Sweep


class SweepWarning(UserWarning):
    """Something that a sweep shows to be wrong or missing."""


def train(
    array: Array, frequency: float, sweep: Sweep | None = None, *, solver: str = "sklearn"
) -> Model:
    """A model of the array, with `frequency` in hertz as its working frequency.

    Without a sweep it is the ideal array, good wherever that is unambiguous. With one it is the
    best of the ideal, the offset-only and the learned model at places or directions left out of
    the training. `model.report` has their errors, and notes. A fault is also a SweepWarning.
    A measured model holds within `model.frequency_range`, with error bars that grow away from
    the sweep's frequencies.

    solver: "sklearn" or "cvxpy".
    """
    if not isinstance(array, Array):
        raise TypeError(f"expected an Array, not {type(array).__name__}")
    if sweep is None:
        return ideal_model(array, frequency, solver)
    if not isinstance(sweep, Sweep):
        raise TypeError(f"expected a Sweep, not {type(sweep).__name__}")
    return train_on_sweep(array, frequency, sweep, solver, anechoic=False)


def train_on_sweep(
    array: Array, frequency: float, sweep: Sweep, solver: str, anechoic: bool
) -> Model:
    """The part of `train` that patterns share. Its warnings name its caller's caller."""
    from threadpoolctl import threadpool_limits

    from .selection import learn

    with threadpool_limits(1):  # threads only slow matrices this small
        model = learn(array, frequency, sweep, solver, anechoic)
    for note in model.report.notes if model.report else []:
        if note != ONE_PLACE:
            warnings.warn(note, SweepWarning, stacklevel=3)
    return model
