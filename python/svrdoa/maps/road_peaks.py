"""Every peak of a drive's spectra. Any of a spectrum's peaks may be the direct path."""

from __future__ import annotations

from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np
from scipy.spatial import cKDTree

from ..library.driving.horizon_spectrum import IDEAL_ERROR
from ..library.driving.spectra import RoadSpectrum
from .frame import LocalFrame
from .grouping import some_of
from .survey import Survey

MOST_PEAKS = 4  # as many paths as five elements can separate
LEAST_SPECTRA, MOST_SPECTRA = 3, 800
MOST_BLUR = 25.0
GAP = 100.0  # metres from any spectrum, beyond which a bearing is not already in one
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
        blur = np.clip(np.median(bend[:, 0]) / bend, 1, MOST_BLUR)
        return cls(points, heading, error, station, _weights(points), bearing, share, blur)

    def __len__(self) -> int:
        return len(self.points)

    def __getitem__(self, rows: Any) -> RoadPeaks:
        return RoadPeaks(*(each[rows] for each in self.columns()))

    def columns(self) -> list[np.ndarray]:
        return [getattr(self, each.name) for each in fields(self)]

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
    """None unless most of the survey's road has spectra. A long drive is sampled.

    Bearings from other stations, or from roads without spectra, count as one peak each.
    """
    rows = np.flatnonzero(survey.spectrum != "")
    rows = rows[some_of(len(rows), MOST_SPECTRA)]
    spectra = {k: each for k in rows if (each := RoadSpectrum.from_text(survey.spectrum[k]))}
    if len(spectra) < LEAST_SPECTRA:
        return None
    rows, points = np.array(list(spectra)), survey.points[:, :2]
    station = np.unique(survey.station, return_inverse=True)[1]
    station = (station - station[rows[0]]) % (station.max() + 1)  # the first that drove is 0
    facts = np.array([(s.east, s.north, s.heading_deg, s.error_deg) for s in spectra.values()])
    levels = np.array([each.level_db for each in spectra.values()])
    north = survey.frame.north_at(survey.lat[rows], survey.lon[rows])
    peaks = RoadPeaks.of(
        points[rows] + facts[:, :2], facts[:, 2] + north, facts[:, 3], station[rows], levels
    )
    peaks = replace(peaks, bearing=peaks.bearing + north[:, None])

    apart = np.c_[points, 2 * GAP * station]
    others = np.flatnonzero(np.isfinite(survey.bearing_deg))
    tree = cKDTree(apart[survey.spectrum != ""])
    others = others[np.isinf(tree.query(apart[others], distance_upper_bound=GAP)[0])]
    if not len(others):
        return peaks
    others = others[some_of(len(others), MOST_SPECTRA // 2)]
    lone = _lone_peaks(survey[others], points[others], survey.frame, station[others])
    if lone.weight.sum() > peaks.weight.sum():
        return None
    return RoadPeaks(*map(np.concatenate, zip(peaks.columns(), lone.columns(), strict=True)))


def _lone_peaks(rows: Survey, points: np.ndarray, frame: LocalFrame, station: Any) -> RoadPeaks:
    answers = np.full((len(rows), MOST_PEAKS), np.nan)
    answers[:, :2] = np.c_[rows.bearing_deg, rows.mirror_bearing_deg]
    share = np.isfinite(answers) / np.isfinite(answers).sum(axis=1, keepdims=True)
    bearing = np.nan_to_num(answers) + frame.north_at(rows.lat, rows.lon)[:, None]
    error = np.full(len(rows), IDEAL_ERROR)
    blur = (
        np.clip(np.nan_to_num(rows.bearing_std_deg / error) ** 2, 1, MOST_BLUR)[:, None] + 0 * share
    )
    return RoadPeaks(points, bearing[:, 0], error, station, _weights(points), bearing, share, blur)


def _weights(points: np.ndarray) -> np.ndarray:
    return 1 / cKDTree(points).query_ball_point(points, STRETCH / 2, return_length=True)
