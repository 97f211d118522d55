"""Crosses bearings as they come, by time and frequency."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Mapping
from typing import Any

import numpy as np

from .locating import locate
from .survey import Survey, has_fix

MOST_CHANNELS, MOST_PLACES, PER_PLACE = 16, 5000, 16
PLACES_PER_DEGREE = 5000  # about 20 m apart
SAME_CHANNEL = 3000.0  # hertz
NAMES = ("lat", "lon", "bearing_deg", "mirror_bearing_deg", "azimuth_std_deg", "frequency_hz")
PLACE_NAMES = ("lat", "lon", "radius95_m", "mirror_lat", "mirror_lon", "mirror_radius95_m")


class RecentBearings:
    """Keeps a few bearings per place and station, so that memory is bounded and a stop is harmless.

    window: seconds within which bearings are crossed; None crosses all, as on a drive.
    """

    def __init__(self, window: float | None) -> None:
        if not (window is None or window > 0):
            raise ValueError(f"the window must be a positive number of seconds, not {window}")
        self._window = window or math.inf
        self._channels: dict[float, dict[tuple[str, int, int], deque[tuple[float, ...]]]] = {}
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
        places = _freshen(self._channels, channel, {}, MOST_CHANNELS)
        key = (
            str(message.get("station", "")),
            *(round(each * PLACES_PER_DEGREE) for each in (lat, lon)),
        )
        _freshen(places, key, deque(maxlen=PER_PLACE), MOST_PLACES).append(
            (time, lat, lon, bearing, mirror, std)
        )
        self._changed = (self._changed | {channel}) & self._channels.keys()

    def take_changed(self) -> dict[float, list[tuple[Any, ...]]]:
        """By changed frequency, rows of time, lat, lon, bearing, mirror, error bar and station."""
        changed, self._changed = self._changed, set()
        return {channel: self._recent(channel) for channel in sorted(changed)}

    def _recent(self, channel: float) -> list[tuple[Any, ...]]:
        rows: list[tuple[Any, ...]] = sorted(
            (*row, key[0]) for key, kept in self._channels[channel].items() for row in kept
        )
        return [row for row in rows if row[0] >= rows[-1][0] - self._window]


def _freshen(store: dict[Any, Any], key: Any, default: Any, most: int) -> Any:
    """The key's value, moved to the end. Past `most` keys, the stalest goes."""
    store[key] = store.pop(key, default)
    if len(store) > most:
        del store[next(iter(store))]
    return store[key]


def fix_message(frequency: float, rows: list[tuple[Any, ...]]) -> dict[str, Any]:
    """Where there is no fix, `valid` is False, the place is NaN and `status` says why.

    Where mirrors leave several places open, the radius spans them and the second is given too.
    """
    times, lat, lon, bearing, mirror, std, station = map(np.array, zip(*rows, strict=True))
    message: dict[str, Any] = dict.fromkeys(PLACE_NAMES, math.nan) | {"time_s": float(times[-1])}
    message |= {"frequency_hz": frequency or math.nan, "stations": len(set(station))}
    try:
        survey = Survey(
            lat,
            lon,
            bearing_deg=bearing,
            bearing_std_deg=std,
            station=station,
            mirror_bearing_deg=mirror,
        )
        fix = locate(survey, check_swapped=False)[0]
    except ValueError as reason:
        return message | {"valid": False, "status": str(reason)}
    message |= {"lat": fix.lat, "lon": fix.lon, "radius95_m": fix.radius95_m, "valid": True}
    if not fix.candidates:
        return message | {"status": "fixed"}
    second = fix.candidates[1]
    return message | {
        "mirror_lat": second.lat,
        "mirror_lon": second.lon,
        "mirror_radius95_m": fix.radius_from(second),
        "status": f"narrowed to {len(fix.candidates)} places",
    }
