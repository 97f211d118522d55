"""A radio map, in latitude and longitude."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from .grouping import SAME_PLACE, grid_over
from .predictors import Draws, Prediction, fit_predictor
from .survey import Survey, check_places

LEAST_ROWS = 20


class RadioMap:
    """Learns the strength of one transmitter everywhere, from a survey's `rss_db`.

    transmitter: latitude, longitude and optionally altitude; it may be tens of metres off.
    method: "segmented", "gp", or "auto" for the one that predicts held-out blocks better.

    Afterwards `method` is the one in use, `transmitter` the place that it fitted, and
    `validation` each method's RMS error on those blocks in dB.
    """

    def __init__(
        self, survey: Survey, transmitter: Sequence[float] | None = None, method: str = "auto"
    ) -> None:
        measured = np.isfinite(survey.rss_db)
        if measured.sum() < LEAST_ROWS:
            raise ValueError(
                f"too few rows: a map needs {LEAST_ROWS} with a signal strength, "
                f"and the survey has {measured.sum()}"
            )
        self.survey = survey = survey[measured]
        if np.linalg.norm(survey.points.std(axis=0)) < SAME_PLACE / 5:
            raise ValueError(
                "every row is from the same place, and a map needs a survey that moves"
            )
        place = np.full(3, np.nan)
        if transmitter is not None:
            lat, lon, *altitude = transmitter
            check_places("the transmitter", lat, lon, survey.frame)
            place[:2] = survey.frame.to_metres(lat, lon)
            if altitude and np.isfinite(survey.altitude):
                place[2] = altitude[0]
        self._predictor, self.validation = fit_predictor(
            survey.points, survey.rss_db, place, method
        )
        self.method = self._predictor.name
        fitted = survey.frame.to_degrees(self._predictor.transmitter)
        self.transmitter = float(fitted[0]), float(fitted[1])

    def predict(self, lat: ArrayLike, lon: ArrayLike, alt_m: ArrayLike = np.nan) -> Prediction:
        """`rss_db`, `std_db` and `line_of_sight`, flat. The altitude is the survey's by default."""
        check_places("the list of points", lat, lon, self.survey.frame)
        return self._predictor.predict(self.survey.points_at(lat, lon, alt_m).reshape(-1, 3))

    def draw(
        self, lat: ArrayLike, lon: ArrayLike, alt_m: ArrayLike, count: int, rng: np.random.Generator
    ) -> Draws:
        """`count` maps from the posterior, at up to a few thousand places."""
        at = self.survey.points_at(lat, lon, alt_m).reshape(-1, 3)
        return self._predictor.draw(at, count, rng)

    def grid(self, side: int = 100) -> tuple[np.ndarray, np.ndarray]:
        """Latitudes and longitudes that cover the survey, (rows, columns)."""
        return self.survey.frame.to_degrees(grid_over(self.survey.points, side))
