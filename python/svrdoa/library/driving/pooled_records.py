"""Gives each window of a drive the bearing of the road up to it."""

from __future__ import annotations

import itertools
from collections.abc import Callable

import numpy as np

from ..angles import unit_vectors
from ..arrays.array import Array
from ..models.model import Model
from ..poses import Pose, Poses
from .pooling import ELEVATION_STD, SAME_SIGNAL, DrivingBearing, DrivingBearings
from .spectra import RoadSpectrum

STEP = 0.125  # seconds
EachStep = Callable[[np.ndarray, Pose, RoadSpectrum | None], object]


def pooled_bearing(
    bearings: DrivingBearings, records: np.ndarray, matrices: np.ndarray
) -> tuple[np.ndarray, DrivingBearing | None]:
    """Which of a step's windows hold its main signal, and that signal's bearing."""
    heard = np.flatnonzero(records["found"]["valid"])
    if not len(heard):
        return heard, None
    frequencies = records["frequency"][heard]
    frequency = float(np.sort(frequencies)[len(heard) // 2])
    heard = heard[np.abs(frequencies - frequency) < SAME_SIGNAL]
    found = records["found"][heard]
    best = found[np.argmax(found["fit"])]
    own = float(best["azimuth"]), float(best["elevation"])
    return heard, bearings.bearing(matrices[heard], frequency, own)


class PooledRecords:
    """Takes a record and a covariance for each window, and hands the records on in the same order.

    While the poses say that the array is on a drive, the directions are those of `DrivingBearings`.
    All else stays the window's own, and so do all the records of an array that stands.

    receive: gets the records of whole steps.
    each_step: gets a step's records, their pose in its middle, and any spectrum.
    """

    def __init__(
        self,
        layout: Model | Array,
        poses: Poses,
        receive: Callable[[np.ndarray], object] = lambda _: None,
        each_step: EachStep = lambda *_: None,
    ) -> None:
        self._bearings, self._poses = DrivingBearings(layout), poses
        self._receive, self._each_step = receive, each_step
        self._held: list[tuple[np.ndarray, np.ndarray]] = []

    def add(self, records: np.ndarray, matrices: np.ndarray | None = None) -> None:
        """The last step is held back until it is whole, so batches make no difference.

        Without matrices, the records are handed on as they are.
        """
        if matrices is None:
            self._receive(records)
        elif len(records):
            self._held.append((records.copy(), matrices.copy()))
            if np.any(records["time"] // STEP != self._held[0][0]["time"][0] // STEP):
                self._hand_on(whole_steps=True)

    def flush(self) -> None:
        if self._held:
            self._hand_on(whole_steps=False)

    def _hand_on(self, whole_steps: bool) -> None:
        records, matrices = (np.concatenate(each) for each in zip(*self._held, strict=True))
        edges = np.r_[0, np.flatnonzero(np.diff(records["time"] // STEP)) + 1, len(records)]
        edges = edges[:-1] if whole_steps else edges
        self._held = [(records[edges[-1] :], matrices[edges[-1] :])] * whole_steps
        records = records[: edges[-1]]
        clock = "time" if self._poses.clock == "time_s" else self._poses.clock
        poses = np.array(np.broadcast_arrays(*self._poses.at(records[clock]), records["time"])).T
        for first, end in itertools.pairwise(edges):
            *fields, time = poses[(first + end - 1) // 2].tolist()
            step, pose, spectrum = records[first:end], Pose(*fields), None
            if self._bearings.moves(time, pose):
                heard, found = pooled_bearing(self._bearings, step, matrices[first:end])
                if found:
                    headings = Pose(*poses[first:end, :-1][heard].T).heading_deg
                    _point(
                        step, heard, np.where(np.isnan(headings), pose.heading_deg, headings), found
                    )
                    spectrum = found.spectrum
            self._each_step(step, pose, spectrum)
        self._receive(records)


def _point(records: np.ndarray, rows: np.ndarray, heading: np.ndarray, to: DrivingBearing) -> None:
    found = records["found"]
    own = np.where(found["has_azimuth"], found["azimuth"], np.nan)
    azimuth, mirror = to.azimuths(heading, own[rows], found["mirror_azimuth"][rows])
    changes = {
        "azimuth": azimuth,
        "elevation": 0,
        "azimuth_std": to.std,
        "elevation_std": ELEVATION_STD,
        "direction": unit_vectors(azimuth, 0).T,
        "mirror_azimuth": mirror,
        "mirror_elevation": 0 * mirror,
        "has_azimuth": True,
    }
    for name, value in changes.items():
        found[name][rows] = value
