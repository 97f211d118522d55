"""A table of recordings, each with the direction of its source."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path, PureWindowsPath

import numpy as np

from .table_reader import DEGREES, HERTZ, Column, read_table

SUFFIXES = (".csv", ".tsv", ".txt")


@dataclass(frozen=True)
class SweepRow:
    """Degrees and hertz; None or empty where the table does not say."""

    path: Path
    azimuth: float
    elevation: float | None
    frequency: float | None
    place: str = ""


def read_sweep_table(path: Path) -> list[SweepRow]:
    """Recordings are found relative to the table."""
    table = read_table(
        path,
        [
            Column(("recording", "file", "filename", "path", "input", "capture"), text=True),
            Column(("azimuth", "az", "angle"), DEGREES),
            Column(("elevation", "el", "elev"), DEGREES, required=False, complete=False),
            Column(("frequency", "freq"), HERTZ, required=False, complete=False),
            Column(("place", "site", "location"), required=False, complete=False, text=True),
        ],
    )
    if not len(table["azimuth"]):
        raise ValueError(f"{path} lists no recordings")

    def optional(name: str, row: int) -> float | None:
        return float(table[name][row]) if name in table and np.isfinite(table[name][row]) else None

    return [
        SweepRow(
            path.parent / PureWindowsPath(name).as_posix(),
            float(azimuth) % 360,
            optional("elevation", row),
            optional("frequency", row),
            table["place"][row] if "place" in table else "",
        )
        for row, (name, azimuth) in enumerate(
            zip(table["recording"], table["azimuth"], strict=True)
        )
    ]
