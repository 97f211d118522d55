"""GPX 1.0 and 1.1, through gpxpy."""

from __future__ import annotations

import contextlib
import math
import os
from pathlib import Path
from typing import Any

import gpxpy
import numpy as np

from ...library.driving.gps_track import GpsTrack
from .times import unix_time

#: GPX 1.1 has no course or speed of its own. Programs put them in extensions, under these names.
EXTENSIONS = {
    "speed": "speed",
    "course": "course_deg",
    "bearing": "course_deg",
    "heading": "heading_deg",
}
NAMES = ("time_s", "lat", "lon", "alt_m", "speed", "course_deg", "heading_deg")


def read_gpx(path: str | os.PathLike[str]) -> GpsTrack:
    """The points of all its tracks."""
    stored = Path(path).read_bytes()
    # Only the numbers are used, so names in another encoding do no harm.
    text = stored.decode("utf-16" if b"\0" in stored[:4] else "utf-8-sig", "replace")
    try:
        document = gpxpy.parse(text.lstrip())
    except gpxpy.gpx.GPXException as error:
        raise ValueError(f"it is damaged GPX ({error})") from None
    points = [point for point in document.walk(only_points=True) if point.time]
    if not points:
        raise ValueError("it has no track point with a time: export the recorded track, with times")
    rows = np.array([[fix.get(name) for name in NAMES] for fix in map(_fix, points)], float)
    return GpsTrack(**dict(zip(NAMES, rows.T, strict=True)))


def _fix(point: Any) -> dict[str, float | None]:
    known = unix_time(point.time), point.latitude, point.longitude, point.elevation
    fix = dict(zip(NAMES, (*known, point.speed, point.course), strict=False))
    if point.type_of_gpx_fix == "none":
        fix["lat"] = math.nan
    for element in (inner for outer in point.extensions for inner in outer.iter()):
        with contextlib.suppress(KeyError, TypeError, ValueError):
            fix[EXTENSIONS[str(element.tag).rpartition("}")[2].lower()]] = float(element.text)
    return fix
