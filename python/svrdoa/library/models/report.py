"""What training found out."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..angles import rms


@dataclass(frozen=True, eq=False)
class TrainingReport:
    """azimuth: of each direction that was scored, in degrees.

    errors: for each kind of model that was tried, its azimuth errors at those directions while
    they were left out of its training. kept: the kind that won. notes: what the user should know.
    """

    azimuth: np.ndarray
    errors: dict[str, np.ndarray]
    kept: str
    notes: list[str]

    @property
    def rmse(self) -> dict[str, float]:
        return {kind: rms(errors) for kind, errors in self.errors.items()}
