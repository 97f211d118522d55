"""Patterns in the output of NEC-2."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from .entries import Entries

NUMBER = re.compile(r"[-+]?\d+\.?\d*(?:E[-+]\d+)?")  # FORTRAN may leave no space between two
FREQUENCY = re.compile(r"\s*FREQUENCY\s*[:=]\s*(\S+)\s*MHZ", re.IGNORECASE)
FEED, RADIATION, RECEPTION = "ANTENNA INPUT PARAMETERS", "RADIATION PATTERNS", "RECEIVING PATTERN"
WIDTHS = {FEED: 11, RADIATION: 11, RECEPTION: 5}


def is_nec_output(path: Path) -> bool:
    with path.open("rb") as file:
        return b"NUMERICAL ELECTROMAGNETICS CODE" in file.read(4096)


def _tables(lines: Iterable[str]) -> Iterator[tuple[str, float, np.ndarray]]:
    """Each table's title, the frequency that it is for, and its rows."""
    title, hertz, rows = "", np.nan, []
    for line in (*lines, ""):
        if title and re.match(r"\s*-?\d", line):
            if len(numbers := NUMBER.findall(line)) != WIDTHS[title]:
                raise ValueError(
                    f"this line of its {title.lower()} is damaged: {line.strip()!r:.80}"
                )
            rows.append(numbers)
            continue
        if rows:
            yield title, hertz, np.array(rows, float)
            title, rows = "", []
        title = next((each for each in WIDTHS if each in line), title)
        if stated := FREQUENCY.match(line):
            hertz = 1e6 * float(stated[1])


def read_nec_pattern(path: Path) -> Entries:
    """Radiation patterns with one element driven at a time, or the currents of receiving ones.

    An element is known by its feed's segment. By reciprocity the two kinds are the same. Of the
    far field, the stronger polarisation is taken.
    """
    feeds, parts = np.empty((0, WIDTHS[FEED])), []
    with path.open(encoding="ascii", errors="replace") as file:
        for title, hertz, rows in _tables(file):
            if title == FEED:
                feeds = rows
                continue
            if title == RECEPTION:
                segment, fields = rows[:, 4], _phasors(rows[:, 2:4]) * [1, 0]
            elif len(feeds) == 1:
                segment, fields = feeds[0, 1], _phasors(rows[:, 7:]) / complex(*feeds[0, 2:4])
            else:
                raise ValueError(f"a pattern has {len(feeds)} feeds: drive one element at a time")
            parts.append(
                np.broadcast_arrays(segment, rows[:, 1], 90 - rows[:, 0], hertz, *fields.T)
            )
    if not parts:
        raise ValueError("it has no radiation or receiving pattern: add an RP card")
    element, azimuth, elevation, frequency, *fields = map(np.concatenate, zip(*parts, strict=True))
    return Entries(
        element,
        azimuth,
        elevation,
        frequency,
        max(fields, key=lambda each: np.sum(np.abs(each) ** 2)),
    )


def _phasors(columns: np.ndarray) -> np.ndarray:
    """From pairs of columns: magnitude, and phase in degrees."""
    return columns[:, ::2] * np.exp(1j * np.radians(columns[:, 1::2]))
