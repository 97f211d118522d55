"""Measurements at known places."""

from __future__ import annotations

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .frame import LocalFrame

MOST_RADIUS = 500_000.0  # metres
SWAPPED = "latitude and longitude look swapped"
KINDS: dict[str, Any] = {"station": None, "spectrum": object}


def has_fix(lat: Any, lon: Any) -> np.ndarray:
    """Receivers write 0, 0 while they have no position."""
    return np.isfinite(lat) & np.isfinite(lon) & ((lat != 0) | (lon != 0))


def check_places(
    name: str, lat: ArrayLike, lon: ArrayLike, frame: LocalFrame | None = None
) -> LocalFrame:
    """Refuse places that are not on Earth or not near each other, and return their frame."""
    lats, lons = np.ravel(lat).astype(float), np.ravel(lon).astype(float)
    if not has_fix(lats, lons).all():
        raise ValueError(f"{name} has a place without a fix: 0, 0 or empty")
    if np.abs(lons).max() > 360 or np.abs(lats).max() > 360:
        raise ValueError(f"{name} must give latitude and longitude in decimal degrees")
    if np.abs(lats).max() > 90:
        raise ValueError(f"{name} has a latitude of {lats[np.argmax(np.abs(lats))]:g}: {SWAPPED}")
    frame = frame or LocalFrame(lats, lons)
    distance = frame.distance_to(lats, lons)
    far = np.argmax(distance)
    if distance[far] > MOST_RADIUS:
        swapped = frame.distance_to(lons[far], lats[far]) < MOST_RADIUS
        raise ValueError(
            f"{name} has the place {lats[far]:g}, {lons[far]:g}, which is "
            f"{distance[far] / 1e3:.0f} km from the middle of the survey: "
            + (SWAPPED if swapped else f"the limit is {MOST_RADIUS / 1e3:.0f} km")
        )
    return frame


@dataclass(frozen=True, eq=False)
class Survey:
    """Measurements of one signal, in the order in which they were taken. NaN is unknown.

    lat, lon: the receiver's place, in degrees. alt_m: its altitude.
    rss_db: the signal's strength, on any scale that is the same in all rows.
    bearing_deg: clockwise from true north. bearing_std_deg: its error bar.
    station: a label for each receiver, since each has its own heading error.
    mirror_bearing_deg: the other bearing that a line or a panel cannot rule out.
    spectrum: the text of a `RoadSpectrum`, in the rows of a drive that have one, or else empty.
    time_s: seconds since any start. Without it, no transmitter is found to move.
    """

    lat: Any
    lon: Any
    rss_db: Any = np.nan
    bearing_deg: Any = np.nan
    alt_m: Any = np.nan
    bearing_std_deg: Any = np.nan
    station: Any = 0
    mirror_bearing_deg: Any = np.nan
    time_s: Any = np.nan
    spectrum: Any = ""

    def __post_init__(self) -> None:
        count = np.size(self.lat)
        if not count:
            raise ValueError("too few rows: the survey is empty")
        for name in (each.name for each in fields(self)):
            values = np.asarray(getattr(self, name), KINDS.get(name, float))
            if values.ndim > 1 or values.size not in (1, count):
                raise ValueError(f"{name} has the shape {values.shape}, for {count} places")
            object.__setattr__(self, name, np.broadcast_to(values, count))
        if np.any(np.abs(self.rss_db) > 500):
            raise ValueError("signal strengths must be in decibels, between -500 and 500")
        self.frame  # noqa: B018 (it checks the places)

    @cached_property
    def frame(self) -> LocalFrame:
        return check_places("the survey", self.lat, self.lon)

    def __len__(self) -> int:
        return len(self.lat)

    def __getitem__(self, rows: Any) -> Survey:
        return Survey(*(getattr(self, each.name)[rows] for each in fields(self)))

    @cached_property
    def altitude(self) -> float:
        """The median, or NaN if no row has one."""
        known = self.alt_m[np.isfinite(self.alt_m)]
        return float(np.median(known)) if known.size else np.nan

    @cached_property
    def points(self) -> np.ndarray:
        return self.points_at(self.lat, self.lon, self.alt_m)

    def answers_on_plane(self) -> np.ndarray:
        """The bearings and their mirrors, (2, n), in degrees clockwise from the frame's y axis."""
        north = self.frame.north_at(self.lat, self.lon)
        return np.array([self.bearing_deg, self.mirror_bearing_deg]) + north

    def points_at(self, lat: ArrayLike, lon: ArrayLike, alt_m: ArrayLike = np.nan) -> np.ndarray:
        """(..., 3) metres in the survey's frame. An unknown altitude is the survey's own."""
        flat = self.frame.to_metres(lat, lon)
        known = np.isfinite(alt_m) & np.isfinite(self.altitude)
        up = np.where(known, alt_m, np.nan_to_num(self.altitude))
        return np.concatenate([flat, np.broadcast_to(up, flat.shape[:-1])[..., None]], axis=-1)
