"""The tables that the command and the blocks write."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from typing import Any, BinaryIO

import numpy as np

from ..library.kernels import kernel
from .whereabouts import Whereabouts

DECIMALS = {
    "time_s": 6,
    "sample": 0,
    "frequency_hz": 0,
    "azimuth_deg": 3,
    "elevation_deg": 3,
    "azimuth_std_deg": 4,
    "elevation_std_deg": 4,
    "snr_db": 2,
    "power_db": 2,
    "fit": 4,
    "valid": 0,
    "bearing_deg": 3,
    "lat": 7,
    "lon": 7,
    "bandwidth_hz": 0,
    "last_time_s": 6,
    "alt_m": 1,
    "heading_deg": 2,
    "rss_db": 2,
    "rss_std_db": 2,
    "first_rss_db": 2,
    "second_rss_db": 2,
    "gain_db": 2,
    "line_of_sight": 3,
    "radius95_m": 1,
    "stations": 0,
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


def _circular(degrees: np.ndarray) -> np.ndarray:
    """Rounded here, so that 359.9996 is written as 0."""
    return np.round(degrees.astype(float), 3) % 360


class EstimateTable:
    """Writes a row per record."""

    def __init__(self, file: BinaryIO, whereabouts: Whereabouts) -> None:
        self.rows = self.valid_rows = 0
        self._file, self._whereabouts = file, whereabouts

    def write(self, records: np.ndarray) -> None:
        self._write(self._columns(records, records["time"]))

    def write_emitters(self, emitters: np.ndarray) -> None:
        """time_s and sample are where each was first seen."""
        own = {"bandwidth_hz": emitters["bandwidth"], "last_time_s": emitters["last_time"]}
        self._write(self._columns(emitters, emitters["first_time"]) | own)

    def _write(self, columns: dict[str, np.ndarray]) -> None:
        if not self.rows:
            self._file.write(format_header(columns))
        write_rows(self._file, columns, [DECIMALS[name] for name in columns])
        self._file.flush()
        self.rows += len(columns["valid"])
        self.valid_rows += int(np.count_nonzero(columns["valid"]))

    def _columns(self, records: np.ndarray, times: np.ndarray) -> dict[str, np.ndarray]:
        found = records["found"]
        azimuth = np.where(found["has_azimuth"], found["azimuth"], np.nan)
        columns = {
            "time_s": times,
            "sample": records["sample"],
            "frequency_hz": records["frequency"],
            "azimuth_deg": _circular(azimuth),
            "elevation_deg": np.where(found["valid"], found["elevation"], np.nan),
            "azimuth_std_deg": np.where(found["has_azimuth"], found["azimuth_std"], np.nan),
            "elevation_std_deg": np.where(found["valid"], found["elevation_std"], np.nan),
            "snr_db": found["snr_db"],
            "power_db": found["power_db"],
            "fit": found["fit"],
            "valid": found["valid"],
        }
        known = self._whereabouts
        if known.has_heading or known.has_place:
            lat, lon, heading = known.at(records["sample"])
            columns |= {"bearing_deg": _circular(heading - azimuth)} if known.has_heading else {}
            columns |= {"lat": lat, "lon": lon} if known.has_place else {}
        return columns
