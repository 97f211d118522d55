"""Keeps bearings as they come, by frequency, and makes `fix` messages of them."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

import numpy as np

from .fix import Fix
from .locating import locate
from .spectral_fix import fix_from_spectra
from .survey import Survey, has_fix

Window = float | Literal["auto"] | None

MOST_CHANNELS = 16
#: For each frequency. Past the first number, all but the newest rows are thinned to the third.
MOST_ROWS, NEWEST_ROWS, OLDER_ROWS = 5000, 1000, 3000
PLACES_PER_DEGREE = 5000  # about 20 m apart
SAME_CHANNEL = 3000.0  # hertz
LONGEST_TEXT = 1000
#: A station has moved once it has been this many places from where it began.
MOVED = 3
#: Seconds. Fixed stations' bearings are kept for the first, until one is silent for the second.
HISTORY, SILENCE = 120.0, 3.0
NAMES = ("lat", "lon", "bearing_deg", "mirror_bearing_deg", "azimuth_std_deg", "frequency_hz")
UNKNOWN = (
    *("lat", "lon", "radius95_m", "mirror_lat", "mirror_lon", "mirror_radius95_m"),
    *("east_mps", "north_mps", "error_deg"),
)


class Row(NamedTuple):
    """The fields are those of a `Survey`."""

    time_s: float
    lat: float
    lon: float
    bearing_deg: float
    mirror_bearing_deg: float
    bearing_std_deg: float
    station: str
    spectrum: str = ""

    def place(self) -> tuple[int, int]:
        return round(self.lat * PLACES_PER_DEGREE), round(self.lon * PLACES_PER_DEGREE)


class RecentBearings:
    """Keeps a bounded number of bearings, spread over the places that they were taken at.

    window: seconds within which bearings are crossed. None crosses all. "auto" crosses all once a
        station has moved, and until then two minutes of the stations that are still heard.
    """

    def __init__(self, window: Window) -> None:
        if not (window is None or window == "auto" or float(window) > 0):
            raise ValueError(f"the window must be a positive number of seconds, not {window}")
        self._window = window
        self._channels: dict[float, list[Row]] = {}
        self._changed: set[float] = set()

    def add(self, message: Mapping[str, Any], time: float) -> None:
        """A message without a bearing or a place is passed over."""
        lat, lon, bearing, mirror, std, frequency = (
            float(message.get(name, math.nan)) for name in NAMES
        )
        if not (
            has_fix(lat, lon) and abs(lat) <= 90 and abs(lon) <= 180 and math.isfinite(bearing)
        ):
            return
        frequency = frequency if math.isfinite(frequency) else 0.0
        channel = next((f for f in self._channels if abs(f - frequency) <= SAME_CHANNEL), frequency)
        rows = self._channels.pop(channel, [])  # and put back last, so that the stalest is first
        texts = (str(message.get(name, ""))[:LONGEST_TEXT] for name in ("station", "spectrum"))
        rows.append(Row(time, lat, lon, bearing, mirror, std, *texts))
        if len(rows) > MOST_ROWS:
            rows = _thinned(rows[:-NEWEST_ROWS]) + rows[-NEWEST_ROWS:]
        self._channels[channel] = rows
        if len(self._channels) > MOST_CHANNELS:
            del self._channels[next(iter(self._channels))]
        self._changed = (self._changed | {channel}) & self._channels.keys()

    def take_changed(self) -> dict[float, list[Row]]:
        """The rows to cross, oldest first, for each frequency that has new ones."""
        changed, self._changed = self._changed, set()
        return {channel: self._recent(self._channels[channel]) for channel in sorted(changed)}

    def _recent(self, rows: list[Row]) -> list[Row]:
        rows = sorted(rows, key=lambda row: row.time_s)
        now = rows[-1].time_s
        if self._window != "auto":
            return [row for row in rows if row.time_s >= now - (self._window or math.inf)]
        if _any_has_moved(rows):
            return rows
        heard = {row.station for row in rows if row.time_s >= now - SILENCE}
        return [row for row in rows if row.time_s >= now - HISTORY and row.station in heard]


def _any_has_moved(rows: list[Row]) -> bool:
    starts: dict[str, tuple[int, int]] = {}
    return any(
        math.dist(row.place(), starts.setdefault(row.station, row.place())) > MOVED for row in rows
    )


def _thinned(rows: list[Row]) -> list[Row]:
    """Rows go from the places that have most, so that a long stop cannot push out the drive."""
    counts: Counter[tuple[str, tuple[int, int], bool]] = Counter()
    order, ranks = np.random.default_rng(0).permutation(len(rows)), []
    for row in (rows[k] for k in order):
        key = row.station, row.place(), bool(row.spectrum)  # a place keeps its spectrum too
        counts[key] += 1
        ranks.append(counts[key])
    return [rows[k] for k in np.sort(order[np.argsort(ranks, kind="stable")[:OLDER_ROWS]])]


def fix_messages(
    frequency: float, rows: list[Row], error_deg: float | None = None, count: bool = True
) -> list[dict[str, Any]]:
    """One for each transmitter, in the order in which they were last heard.

    Without a fix, `valid` is False and `status` says why. Where several places fit, the radius
    spans them and the second is given too.

    count: false takes spectra to be of one transmitter that stands, which saves most of the time.
    """
    columns = dict(zip(Row._fields, zip(*rows, strict=True), strict=True))
    message: dict[str, Any] = dict.fromkeys(UNKNOWN, math.nan) | {"time_s": rows[-1].time_s}
    message["spectra"] = 0
    message |= {"frequency_hz": frequency or math.nan, "stations": len(set(columns["station"]))}
    try:
        survey = Survey(**columns)
        lone = None if count else fix_from_spectra(survey)
        fixes = [lone] if lone else locate(survey, check_swapped=False, error_deg=error_deg)
    except ValueError as reason:
        none = {"valid": False, "status": str(reason), "transmitter": 0, "transmitters": 0}
        return [message | none]
    messages = [
        message | {"valid": True, "transmitter": k, "transmitters": len(fixes)} | _fields_of(fix)
        for k, fix in enumerate(fixes, 1)
    ]
    return sorted(messages, key=lambda each: each["time_s"])


def _fields_of(fix: Fix) -> dict[str, Any]:
    fields: dict[str, Any] = {"lat": fix.lat, "lon": fix.lon, "radius95_m": fix.radius95_m}
    fields |= {"error_deg": fix.error_deg, "spectra": fix.spectra, "status": "fixed"}
    if math.isfinite(fix.time_s):
        fields["time_s"] = fix.time_s
    if fix.velocity_mps:
        east, north = fix.velocity_mps
        fields |= {"east_mps": east, "north_mps": north, "status": "moving, and followed"}
    if fix.candidates:
        second = fix.candidates[1]
        fields |= {
            "mirror_lat": second.lat,
            "mirror_lon": second.lon,
            "mirror_radius95_m": fix.radius_from(second),
            "status": f"narrowed to {len(fix.candidates)} places",
        }
    return fields
