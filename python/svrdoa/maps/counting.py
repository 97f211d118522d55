"""How many transmitters a survey's bearings show, and whether they move."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from .crossing import cross_bearings
from .fix import Fix
from .survey import Survey


@dataclass(frozen=True)
class Transmitter:
    """rows: a mask of the survey's rows, without those that belong to another transmitter.

    fix: works out its place from their bearings, which takes longer than finding it did.
    """

    rows: np.ndarray
    moves: bool
    fix: Callable[[], Fix]


def find_transmitters(
    survey: Survey, count: int | None, check_swapped: bool, error_deg: float | None
) -> list[Transmitter]:
    """The best supported first."""
    rows = np.ones(len(survey), bool)
    return [Transmitter(rows, False, lambda: cross_bearings(survey, check_swapped))]
