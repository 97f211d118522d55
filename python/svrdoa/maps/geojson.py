"""A sheet as GeoJSON (RFC 7946)."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

import numpy as np

from ..library.angles import azimuth_error
from ..library.files import atomic_write
from .sheet import Sheet


def _feature(kind: str, coordinates: Any, properties: dict[str, Any]) -> dict[str, Any]:
    geometry = {"type": kind, "coordinates": coordinates}
    return {"type": "Feature", "geometry": geometry, "properties": properties}


def _point(lat: float, lon: float, facts: dict[str, Any], **texts: str) -> dict[str, Any]:
    known = {name: round(float(value), 3) for name, value in facts.items() if np.isfinite(value)}
    return _feature("Point", [round(lon, 7), round(lat, 7)], texts | known)


def _cut_at_meridian(region: np.ndarray) -> list[list[list[list[float]]]]:
    """The polygons of a convex region, which are two if it lies across the 180th meridian."""
    lat, lon = region[0], region[1, 0] + azimuth_error(region[1], region[1, 0])
    polygons = []
    for shift in (-360, 0, 360):
        ring, corners = [], np.column_stack([lon + shift, lat])
        for start, end in zip(corners, np.roll(corners, -1, axis=0), strict=True):
            if abs(start[0]) <= 180:
                ring.append(start)
            if (abs(start[0]) <= 180) != (abs(end[0]) <= 180):
                edge = np.copysign(180, start[0])
                ring.append(start + (end - start) * (edge - start[0]) / (end[0] - start[0]))
        if len(ring) > 2:
            polygons.append([np.round([*ring, ring[0]], 7).tolist()])
    return polygons


def write_geojson(sheet: Sheet, path: Path) -> None:
    """A point per marker and per cell, and a polygon per region. `kind` tells them apart."""
    features = []
    for marker in sheet.markers:
        features.append(
            _point(marker.lat, marker.lon, marker.facts, kind="place", name=marker.label)
        )
        if marker.region is not None:
            polygons, about = (
                _cut_at_meridian(marker.region),
                {"kind": "region", "name": marker.label},
            )
            shape = ("Polygon", polygons[0]) if len(polygons) == 1 else ("MultiPolygon", polygons)
            features.append(_feature(shape[0], shape[1], about))
    for grid in sheet.layers[:1]:
        features += [
            _point(lat, lon, {each.name: each.values.flat[k] for each in sheet.layers}, kind="cell")
            for k, (lat, lon) in enumerate(zip(grid.lat.flat, grid.lon.flat, strict=True))
        ]
    with atomic_write(path) as file:
        file.write(json.dumps({"type": "FeatureCollection", "features": features}).encode())
