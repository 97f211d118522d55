"""A track as a table."""

from __future__ import annotations

import math
import os
import re
from datetime import time

import numpy as np

from ...library.driving.gps_track import GpsTrack
from ..table_reader import DEGREES, MISSING, Column, plain_number, read_table
from .times import dated, time_of_day, unix_time

MILE, KNOT = 1609.344 / 3600, 1852 / 3600
SPEEDS = {"m/s": 1.0, "mps": 1.0, "km/h": 1 / 3.6, "kph": 1 / 3.6, "mph": MILE}
SPEEDS |= dict.fromkeys(("kn", "kt", "kts", "knots"), KNOT)
#: No Unix time in seconds is this large, and every one in milliseconds since 1973 is.
MILLISECONDS = 1e11
CLOCK = re.compile(r"(\d\d?):(\d\d):(\d\d)(?:[.,](\d{1,6}))?Z?")


def _optional(*names: str, units: dict[str, float]) -> Column:
    return Column(names, units, required=False, complete=False)


TIMES = ("time_s", "time", "timestamp", "unix_time", "utc", "time_utc", "datetime", "date_time")
COLUMNS = [
    Column((*TIMES, "gps_time", "seconds", "t"), complete=False, text=True),
    Column(("lat", "latitude", "gps_lat"), DEGREES, complete=False),
    Column(("lon", "longitude", "long", "lng", "gps_lon"), DEGREES, complete=False),
    _optional("alt_m", "alt", "altitude", "elevation", "ele", units={"m": 1.0, "ft": 0.3048}),
    _optional("speed", "sog", "gps_speed", units=SPEEDS),
    _optional("course_deg", "course", "cog", "track", "gps_course", units=DEGREES),
    _optional("compass_deg", "compass", "compass_heading", "true_heading", units=DEGREES),
    _optional("heading_deg", "heading", "gps_heading", units=DEGREES),
]


def read_track_table(path: str | os.PathLike[str], near: float | None) -> GpsTrack:
    """Times are seconds, Unix milliseconds, ISO 8601, or times of day in UTC."""
    table = read_table(path, COLUMNS)
    cells = table.pop("time_s").tolist()
    times = np.array([_seconds(cell) for cell in cells])
    known = np.isfinite(times)
    if any(map(CLOCK.fullmatch, cells)):
        times[known] = dated(times[known], near)
    times = np.where(times > MILLISECONDS, times / 1e3, times)
    if (
        known.sum() >= 10
        and np.all(times[known] % 60 == 0)
        and len(set(times[known])) < known.sum()
    ):
        raise ValueError("its times have lost their seconds, as a spreadsheet drops them")
    return GpsTrack(times, **table)


def _seconds(cell: str) -> float:
    from dateutil.parser import isoparse

    try:
        if not cell or re.fullmatch(r"[^:/]*", cell):
            return float(plain_number(cell).replace(",", ".") or "nan")
        if clock := CLOCK.fullmatch(cell):
            hour, minute, second = map(int, clock.groups()[:3])
            return time_of_day(time(hour, minute, second)) + float(f"0.{clock[4] or 0}")
        return unix_time(isoparse(cell.upper().removesuffix(" UTC").replace("/", "-")))
    except (ValueError, OverflowError):
        if cell.lower() in MISSING:
            return math.nan
        raise ValueError(
            f"the time {cell!r:.40} is neither seconds nor like 2024-05-31T12:00:00Z"
        ) from None
