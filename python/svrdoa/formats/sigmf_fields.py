"""SigMF's metadata, checked and turned into this module's units and angles."""

from __future__ import annotations

import json
from typing import Any

import numpy as np

from ..library.driving.gps_track import COLUMNS, GpsTrack
from .recording import Label

MAX_METADATA_BYTES = 256_000_000
RANGES = ("azimuth_range", "elevation_range")
Fields = dict[str, Any]


def parse_json(stored: bytes) -> Fields:
    if len(stored) > MAX_METADATA_BYTES:
        raise ValueError(f"the metadata is past the limit of {MAX_METADATA_BYTES // 10**6} MB")
    try:
        document = json.loads(stored)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"the metadata is not JSON ({error})") from None
    if not isinstance(document, dict):
        raise ValueError("the metadata is not a JSON object")
    return document


def section(fields: Fields, key: str) -> Fields:
    """A nested object; empty if it is absent."""
    value = fields.get(key, {})
    if not isinstance(value, dict):
        raise ValueError(f"{key} must be a JSON object")
    return value


def objects(fields: Fields, key: str) -> list[Fields]:
    """A list of objects; empty if it is absent."""
    values = fields.get(key, [])
    if not isinstance(values, list) or not all(isinstance(value, dict) for value in values):
        raise ValueError(f"{key} must be a list of JSON objects")
    return values


def number(fields: Fields, key: str) -> float | None:
    value = fields.get(key)
    if value is None:
        return None
    if type(value) not in (int, float) or not abs(value) < 1e300:
        raise ValueError(f"{key} must be a number, not {value!r:.40}")
    return value


def positive(fields: Fields, key: str) -> float | None:
    """Writers put 0 for a value that they do not know."""
    value = number(fields, key)
    if value is not None and value < 0:
        raise ValueError(f"{key} cannot be negative, as {value} is")
    return value or None


def whole(fields: Fields, key: str, default: int = 0) -> int:
    value = number(fields, key)
    if value is None:
        return default
    if not 0 <= value < 2**62 or value != int(value):
        raise ValueError(f"{key} must be a whole number from 0 on, not {value}")
    return int(value)


def numbers(value: Any, key: str, columns: tuple[int, ...]) -> np.ndarray:
    """A table of finite numbers, with one of the given numbers of columns."""
    try:
        table = np.array(value, dtype=float)
    except (TypeError, ValueError, OverflowError):
        table = np.empty(0)
    if table.ndim != 2 or table.shape[1] not in columns or not np.isfinite(table).all():
        raise ValueError(f"{key} must hold {' or '.join(map(str, columns))} numbers per point")
    return table


def time_ns(capture: Fields) -> int | None:
    """core:datetime as Unix time. It is UTC unless it says otherwise."""
    text = capture.get("core:datetime")
    if text is None:
        return None
    from dateutil.parser import isoparse

    try:
        moment = isoparse(str(text).strip().upper())
        offset = moment.utcoffset()
        utc = np.datetime64(moment.replace(tzinfo=None), "us") - np.timedelta64(offset or 0, "us")
    except (ValueError, OverflowError):
        raise ValueError(
            f"core:datetime must be like 2024-05-31T12:00:00Z, not {text!r:.40}"
        ) from None
    return 1000 * int(utc.astype(np.int64)) if utc >= np.datetime64("1970") else None


def place(fields: Fields) -> tuple[float, float] | None:
    """Latitude and longitude; GeoJSON has them the other way round."""
    if "core:geolocation" not in fields:
        return None
    point = section(fields, "core:geolocation").get("coordinates")
    longitude, latitude = numbers([point], "core:geolocation", (2, 3))[0, :2]
    return (float(latitude), float(longitude)) if latitude or longitude else None


def heading(capture: Fields) -> float | None:
    bearing = number(section(capture, "spatial:aperture_bearing"), "azimuth")
    return number(capture, "spatial:aperture_azimuth") if bearing is None else bearing


def positions(fields: Fields) -> np.ndarray | None:
    """spatial:element_geometry as (elements, 3), whose axes are ours."""
    points = objects(fields, "spatial:element_geometry")
    if not points or any(point.get("unknown") for point in points):
        return None
    table = numbers([point.get("point") for point in points], "spatial:element_geometry", (2, 3))
    return np.pad(table, ((0, 0), (0, 3 - table.shape[1])))


def view(header: Fields) -> dict[str, tuple[float, float]]:
    """The field of view, as `Array` takes it. The azimuths are ours: counter-clockwise."""
    ranges = {}
    for name in RANGES:
        if (given := header.get(key := f"svrdoa:{name}")) is not None:
            if not isinstance(given, list) or len(given) != 2 or None in given:
                raise ValueError(f"{key} must be two angles in degrees, not {given!r:.40}")
            first, last = (float(number({key: angle}, key) or 0) for angle in given)
            ranges[name] = first, last
    return ranges


def label(fields: Fields, bearing_key: str, sample: int, count: int) -> Label | None:
    """SigMF's azimuth runs clockwise. Its elevation is up from the horizon, as ours is."""
    bearing = section(fields, bearing_key)
    azimuth, elevation = number(bearing, "azimuth"), number(bearing, "elevation")
    if azimuth is None:
        azimuth = number(fields, "spatial:signal_azimuth")
    if azimuth is None:
        return None
    return Label(sample, count, -azimuth % 360, elevation, str(fields.get("core:label", "")))


def annotation(known: Label) -> Fields:
    """The inverse of `label`."""
    bearing = {"azimuth": round(-known.azimuth % 360, 6)}
    if known.elevation is not None:
        bearing["elevation"] = round(known.elevation, 6)
    return {
        "core:sample_start": known.sample,
        "core:sample_count": known.count,
        "core:label": known.name,
        "spatial:signal_azimuth": bearing["azimuth"],
        "spatial:signal_bearing": bearing,
    }


def station(collection: Fields) -> tuple[float | None, tuple[float, float] | None]:
    """The heading and the place that a whole collection has."""
    own = section(collection, "krakensdr:station")
    latitude, longitude = number(own, "lat"), number(own, "lon")
    fixed = (latitude, longitude) if latitude and longitude else None
    facing = heading(collection)
    return number(own, "heading") if facing is None else facing, place(collection) or fixed


def track(fields: Fields) -> GpsTrack | None:
    """svrdoa:track, which has the fixes as they came, or else krakensdr:track."""
    if own := section(fields, "svrdoa:track"):
        try:
            columns = {name: np.array(own[name], float) for name in COLUMNS if name in own}
            if any(each.ndim != 1 for each in columns.values()):
                raise ValueError("a column is no list")
            return GpsTrack(**columns) or None
        except (TypeError, ValueError, OverflowError) as error:
            raise ValueError(f"svrdoa:track is damaged: {error}") from None
    if not fields.get("krakensdr:track"):
        return None
    rows = numbers(fields["krakensdr:track"], "krakensdr:track", (4,))
    time_s, lat, lon, heading = rows[np.any(rows[:, 1:3], axis=1)].T
    return GpsTrack(time_s, lat=lat, lon=lon, heading_deg=heading) or None
