"""Driving bearings for `doa` messages."""

from __future__ import annotations

import math
import threading
from collections import deque
from typing import Any

import numpy as np

from ..library.arrays.array import Array
from ..library.driving.pooled_records import STEP, pooled_bearing
from ..library.driving.pooling import ELEVATION_STD, DrivingBearings
from ..library.models.model import Model
from ..library.poses import Pose
from .messages import message_block

KEPT = 10.0  # seconds of windows, which is longer than a message waits for its GPS fix
PATIENCE = 0.5  # seconds that a message waits for its windows


class driving_bearings(message_block):
    """`doa` from a `geotagger` to `doa`. On a drive, the direction is that of `DrivingBearings`.

    About once a second a message also gets `spectrum`, the text of a `RoadSpectrum`. The messages
    of an array that stands pass unchanged. A `window_sink` on the same finder must call `add`.
    """

    def __init__(self, layout: Model | Array) -> None:
        super().__init__("driving_bearings", output="doa")
        self._bearings, self._arrived = DrivingBearings(layout), threading.Condition()
        self._batches: deque[tuple[np.ndarray, np.ndarray]] = deque()

    def add(self, records: np.ndarray, matrices: np.ndarray) -> None:
        with self._arrived:
            now = records["time"][-1]  # earlier than before, if a recording has begun again
            while self._batches and not 0 <= now - self._batches[0][0]["time"][-1] <= KEPT:
                self._batches.popleft()
            self._batches.append((records.copy(), matrices.copy()))
            self._arrived.notify()

    def _windows(self, first: float, last: float) -> list[tuple[np.ndarray, np.ndarray]]:
        """Those from `first` to `last`. They come by another thread, which may be behind."""

        def have_come() -> bool:
            return any(records["last_time"].max() >= last for records, _ in self._batches)

        with self._arrived:
            self._arrived.wait_for(have_come, PATIENCE)
            taken = []
            while self._batches:
                records, matrices = self._batches.popleft()
                due = records["last_time"] <= last
                wanted = due & (records["time"] >= first)
                taken.append((records[wanted], matrices[wanted]))
                if not due.all():
                    self._batches.appendleft((records[~due], matrices[~due]))
                    break
        return taken

    def receive(self, fields: dict[str, Any]) -> None:
        pose = Pose(*(fields.get(name, math.nan) for name in Pose._fields))
        time, first, last = (fields.get(f"{k}time_s", math.nan) for k in ("", "first_", "last_"))
        if self._bearings.moves(time, pose) and fields.get("valid") and first <= last:
            fields = fields | self._changes(self._windows(first - STEP, last), fields)
        self.publish(fields)

    def _changes(self, windows: list[Any], fields: dict[str, Any]) -> dict[str, Any]:
        if not windows:
            return {}
        found = pooled_bearing(self._bearings, *map(np.concatenate, zip(*windows, strict=True)))[1]
        if found is None:
            return {}
        names = "heading_deg", "azimuth_deg", "mirror_azimuth_deg"
        heading, *own = (fields.get(name, math.nan) for name in names)
        azimuth, mirror = map(float, found.azimuths(heading, *own))
        return {
            "bearing_deg": (heading - azimuth) % 360,
            "azimuth_deg": azimuth,
            "azimuth_std_deg": found.std,
            "elevation_deg": 0.0,
            "elevation_std_deg": ELEVATION_STD,
            "mirror_bearing_deg": (heading - mirror) % 360,
            "mirror_azimuth_deg": mirror,
            "mirror_elevation_deg": 0 * mirror,
        } | ({"spectrum": found.spectrum.text()} if found.spectrum else {})
