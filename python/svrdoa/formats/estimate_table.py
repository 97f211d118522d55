"""The tables that the command and the blocks write."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, BinaryIO

import numpy as np

from ..library.estimators.records import COMMON_FIELDS, FIELDS, record_columns
from ..library.kernels import kernel
from ..library.poses import Pose, Poses

DECIMALS = {name: field.decimals for name, field in FIELDS.items()} | {
    "lat": 7,
    "lon": 7,
    "alt_m": 1,
    "rss_db": 2,
    "rss_std_db": 2,
    "first_rss_db": 2,
    "second_rss_db": 2,
    "gain_db": 2,
    "expected_gain_db": 3,
    "shrink": 3,
    "distance_m": 1,
    "course_deg": 1,
    "axis_deg": 0,
    "line_of_sight": 3,
    "radius95_m": 1,
    "local_radius95_m": 1,
    "chance": 2,
    "stations": 0,
    "transmitter": 0,
    "east_mps": 2,
    "north_mps": 2,
}


def printable(text: str) -> str:
    """With a space for each line break and control character."""
    return "".join(each if each.isprintable() else " " for each in text)


def text_cell(text: str) -> str:
    """Users' text as one CSV cell, which a spreadsheet will not run as a formula."""
    line = printable(text).strip()
    safe = "'" * line.startswith(("=", "+", "-", "@")) + line
    return '"' + safe.replace('"', '""') + '"' if re.search('[",;]', safe) else safe


def format_row(row: Mapping[str, Any]) -> bytes:
    """One line, of named numbers and texts."""
    cells = [
        text_cell(value).encode()
        if isinstance(value, str)
        else kernel.format_rows(np.array([[value]], float), [DECIMALS[name]]).rstrip()
        for name, value in row.items()
    ]
    return b",".join(cells) + b"\n"


def format_header(names: Iterable[str]) -> bytes:
    return ",".join(names).encode() + b"\n"


def write_rows(file: BinaryIO, columns: Mapping[str, np.ndarray], decimals: list[int]) -> None:
    """Append CSV rows of numbers; NaN is an empty cell."""
    file.write(kernel.format_rows(np.array(list(columns.values()), dtype=float), decimals))


def _pose_of(records: np.ndarray, poses: Poses) -> Pose:
    return poses.at(record_columns(records, [poses.clock])[poses.clock])


def with_headings(records: np.ndarray, poses: Poses) -> np.ndarray:
    """A copy with the poses' headings. A sum of many windows keeps its own, the mean of theirs."""
    if not poses.known.heading_deg:
        return records
    own = (records["windows"] > 1) & np.isfinite(records["heading"])
    records = records.copy()
    records["heading"] = np.where(own, records["heading"], _pose_of(records, poses).heading_deg)
    return records


class EstimateTable:
    """Writes a row per record: the common fields, the pose where it is known, and `extra`.

    mirror: the array has a second answer, whose columns come last.
    """

    def __init__(
        self, file: BinaryIO, poses: Poses, extra: Sequence[str] = (), mirror: bool = False
    ) -> None:
        self.rows = self.valid_rows = self.windows = 0
        self.begun = False
        self._file, self._poses, known = file, poses, poses.known
        bearing = ["bearing_deg"] * int(known.heading_deg)
        mirrored = [f"mirror_{name}" for name in ("azimuth_deg", "elevation_deg", *bearing)]
        first, last = [*COMMON_FIELDS, *bearing], [*extra, *mirrored * mirror]
        self._place = ["lat", "lon"] * int(known.lat)
        self._fields, self._names = first + last, first + self._place + last

    def write(self, records: np.ndarray) -> None:
        columns = {}
        if self._place:
            pose = _pose_of(records, self._poses)
            columns = {name: getattr(pose, name) for name in self._place}
        columns |= record_columns(with_headings(records, self._poses), self._fields)
        for name in columns:
            if name.endswith(("azimuth_deg", "bearing_deg")):
                columns[name][columns[name] >= 359.9995] = 0  # or it would be written as 360

        if not self.begun:
            self._file.write(format_header(self._names))
            self.begun = True
        ordered = {name: columns[name] for name in self._names}
        write_rows(self._file, ordered, [DECIMALS[name] for name in self._names])
        self._file.flush()
        self.rows += len(records)
        self.windows += int(np.count_nonzero(records["source"] == 0))
        self.valid_rows += int(np.count_nonzero(columns["valid"]))
