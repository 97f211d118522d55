"""What a picture of a map or a fix shows, whatever it is drawn as."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from .grouping import some_of
from .survey import Survey


@dataclass(frozen=True)
class Layer:
    """Values on a grid that is square in the survey's frame; all are (rows, columns)."""

    name: str
    label: str
    lat: np.ndarray
    lon: np.ndarray
    values: np.ndarray


@dataclass(frozen=True)
class Marker:
    """region: (2, corners) latitudes and longitudes. facts: numbers, by column name."""

    label: str
    lat: float
    lon: float
    region: np.ndarray | None = None
    facts: dict[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class Sheet:
    """The layers share one grid."""

    title: str
    survey: Survey
    markers: list[Marker]
    layers: list[Layer] = field(default_factory=list)

    def samples(self, most: int) -> Survey:
        return self.survey[some_of(len(self.survey), most)]

    def rays(self, most: int = 60) -> tuple[np.ndarray, np.ndarray]:
        """Some of the bearings, and their mirrors, as far as the markers.

        Each is (rays, 2 ends, 2) in the survey's frame. Of a row's two answers, the one that points
        nearer to the first marker counts as the bearing.
        """
        survey = self.survey
        rows = np.flatnonzero(np.isfinite(survey.bearing_deg))
        rows = rows[some_of(len(rows), most)]
        starts = survey.points[rows, :2]
        places = survey.frame.to_metres(*np.transpose([(m.lat, m.lon) for m in self.markers]))
        length = 1.2 * np.linalg.norm(starts[:, None] - places, axis=-1).max(axis=1, keepdims=True)
        angle = np.radians(survey.answers_on_plane()[:, rows])
        ends = starts + length * np.stack([np.sin(angle), np.cos(angle)], axis=-1)
        swapped = np.greater(*np.linalg.norm(ends - places[0], axis=-1))
        ends[:, swapped] = ends[::-1, swapped]
        bearings, mirrors = (np.stack([starts, each], axis=1) for each in ends)
        return bearings, mirrors[np.isfinite(ends[1, :, 0])]
