"""Every peak of a drive's spectra. Any of a spectrum's peaks may be the direct path."""

from __future__ import annotations

from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np
from scipy.spatial import cKDTree

from ..library.spectra import PlacedSpectrum
from .grouping import some_of
from .survey import Survey, has_fix

MOST_PEAKS = 4  # as many paths as five elements can separate
MOST_SPECTRA = 1200
#: Metres of road that see the same echoes, and so count as one measurement.
STRETCH = 30.0
#: A peak's odds of being the direct path fall tenfold for this many dB below the highest.
DB_PER_DECADE = 20.0


@dataclass(frozen=True, eq=False)
class RoadPeaks:
    """A row per spectrum. Angles are degrees, clockwise from the y axis of the survey's frame.

    points: (n, 2) metres. heading, error: (n,), the array's, and the RMS error of its model.
    station: (n,), numbered from 0. weight: (n,), the stretches of road that each stands for.
    bearing, share, blur: (n, MOST_PEAKS). The shares are the chances that each is the direct path,
        if any is, and are 0 for padding. A wide peak's variance is `blur` times the usual.
    """

    points: np.ndarray
    heading: np.ndarray
    error: np.ndarray
    station: np.ndarray
    weight: np.ndarray
    bearing: np.ndarray
    share: np.ndarray
    blur: np.ndarray

    @classmethod
    def of(
        cls, points: np.ndarray, heading: Any, error: Any, station: Any, levels: np.ndarray
    ) -> RoadPeaks:
        """levels: (n, directions) dB, at equal steps from the y axis."""
        before, after = np.roll(levels, 1, axis=1), np.roll(levels, -1, axis=1)
        height = np.where((levels > before) & (levels >= after), levels, -np.inf)
        top = np.argsort(-height, axis=1)[:, :MOST_PEAKS]
        height = np.take_along_axis(height, top, 1) - levels.max(axis=1, keepdims=True)
        # A parabola through five points, since the levels are rounded.
        steps, count = np.arange(-2, 3), levels.shape[1]
        near = levels[np.arange(len(top))[:, None, None], (top[..., None] + steps) % count]
        bend = np.maximum(near @ (2 - steps**2) / 7, 1e-6)
        bearing = (top + np.clip(near @ steps / 10 / bend, -2, 2)) * 360 / count
        odds = 10 ** (height / DB_PER_DECADE)
        share = odds / np.maximum(odds.sum(axis=1, keepdims=True), 1)
        blur = np.clip(np.median(bend[:, 0]) / bend, 1, 25)
        crowd = cKDTree(points).query_ball_point(points, STRETCH / 2, return_length=True)
        return cls(points, heading, error, station, 1 / crowd, bearing, share, blur)

    def __len__(self) -> int:
        return len(self.points)

    def __getitem__(self, rows: Any) -> RoadPeaks:
        return RoadPeaks(*(getattr(self, each.name)[rows] for each in fields(self)))

    def thinned(self, most: int) -> RoadPeaks:
        """At most `most` rows, evenly along the road, which share the weight of them all."""
        if len(self) <= most:
            return self
        along = np.cumsum(self.weight)
        marks = np.searchsorted(along, (np.arange(most) + 0.5) * along[-1] / most)
        rows, counts = np.unique(marks, return_counts=True)
        return replace(self[rows], weight=counts * along[-1] / most)

    def bearings_to(self, places: np.ndarray) -> np.ndarray:
        """(count, n), from each row to each of (count, 2) places."""
        east, north = (
            places[:, axis, None].astype(np.float32) - self.points[:, axis].astype(np.float32)
            for axis in (0, 1)
        )
        return np.arctan2(east, north) * np.float32(180 / np.pi)


def road_peaks(survey: Survey) -> RoadPeaks | None:
    """None if the survey has no whole spectrum. A long drive is sampled."""
    rows = np.flatnonzero(survey.spectrum != "")
    read = {k: PlacedSpectrum.from_text(survey.spectrum[k]) for k in rows[some_of(len(rows), MOST_SPECTRA)]}
    spectra = {k: each for k, each in read.items() if each and has_fix(each.lat, each.lon)}
    if not spectra:
        return None
    poses = [(each.lat, each.lon, each.heading_deg, each.error_deg) for each in spectra.values()]
    lat, lon, heading, error = np.transpose(poses)
    station = np.unique(survey.station[list(spectra)], return_inverse=True)[1]
    north, levels = survey.frame.north_at(lat, lon), [each.level_db for each in spectra.values()]
    points = survey.frame.to_metres(lat, lon)
    peaks = RoadPeaks.of(points, heading + north, error, station, np.array(levels))
    return replace(peaks, bearing=peaks.bearing + north[:, None])
