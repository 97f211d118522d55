"""The KrakenSDR software's CSV: a line of 377 fields per bearing, without a header."""

from __future__ import annotations

import itertools
from collections.abc import Iterator

from .table_reader import Row, plain_number

FIELDS = 377
SPECTRUM = 360
HEADER = ["azimuth", "rss_db", "frequency", "station", "lat", "lon", "heading", "timestamp"]


def kraken_rows(rows: Iterator[Row]) -> Iterator[Row] | None:
    """The rows under a header of ours, or None if they are not in this format."""
    filled = ((number, _trimmed(cells)) for number, cells in rows)
    top = list(itertools.islice(filled, 50))
    start = next((k for k, (_, cells) in enumerate(top) if len(cells) >= FIELDS), None)
    if start is None:
        return None
    return itertools.chain([(0, HEADER)], _translated(itertools.chain(top[start:], filled)))


def _trimmed(cells: list[str]) -> list[str]:
    while cells and not cells[-1].strip():
        cells.pop()
    return cells


def _translated(rows: Iterator[Row]) -> Iterator[Row]:
    for number, cells in rows:
        # A logger that polls the file catches it empty or half written now and then.
        if len(cells) < FIELDS:
            continue
        # The station's name may hold commas, so what follows it is counted from the end.
        name_end = len(cells) - FIELDS + 8
        lat, lon, heading, compass, source = cells[name_end : name_end + 5]
        try:
            azimuth = _azimuth(_value(cells[1]), cells[-SPECTRUM:])
        except (ValueError, OverflowError):
            raise ValueError(f"line {number} is not a KrakenSDR bearing") from None
        station = ",".join(cells[7:name_end])
        heading = compass if source.strip().lower() == "compass" else heading
        yield number, [str(azimuth), cells[3], cells[4], station, lat, lon, heading, cells[0]]


def _value(cell: str) -> float:
    return float(plain_number(cell.strip()).replace(",", "."))


def _azimuth(angle: float, spectrum: list[str]) -> float:
    """The angle is clockwise in some releases and not in others; the spectrum never changed."""
    as_written, mirrored = (_value(spectrum[round(each) % 360]) for each in (angle, -angle))
    return (angle if as_written > mirrored else -angle) % 360
