"""A sheet as a web page, which loads Leaflet and OpenStreetMap's tiles when it is opened."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import folium
import numpy as np
from branca.colormap import LinearColormap
from matplotlib import colormaps
from numpy.typing import ArrayLike
from scipy.spatial import cKDTree

from ..library.angles import azimuth_error
from ..library.files import atomic_write
from .frame import LocalFrame
from .sheet import Layer, Sheet

PIXELS = 300


def _inert(text: str) -> str:
    """folium pastes text into HTML, JavaScript and templates; entities survive all three."""
    return "".join(each if each.isalnum() or each in " .,%" else f"&#{ord(each)};" for each in text)


def _pairs(frame: LocalFrame, lat: ArrayLike, lon: ArrayLike) -> Any:
    """Longitudes run on past 180, or else Leaflet would draw round the world."""
    return np.stack([lat, frame.lon + azimuth_error(lon, frame.lon)], axis=-1).round(7).tolist()


def _add_layer(page: folium.Map, frame: LocalFrame, layer: Layer, first: bool) -> None:
    corners = np.reshape(_pairs(frame, layer.lat, layer.lon), (-1, 2))
    (south, west), (north, east) = corners.min(axis=0), corners.max(axis=0)
    # Leaflet stretches an image evenly in Mercator's projection.
    top, bottom = np.arcsinh(np.tan(np.radians([north, south])))
    heights = np.linspace(top, bottom, PIXELS)
    lon, lat = np.meshgrid(np.linspace(west, east, PIXELS), np.degrees(np.arctan(np.sinh(heights))))
    cells = frame.to_metres(layer.lat, layer.lon).reshape(-1, 2)
    distance, nearest = cKDTree(cells).query(frame.to_metres(lat, lon))
    low, high = layer.values.min(), layer.values.max() + 1e-6
    colours = colormaps["viridis" if first else "magma"]
    image = colours((layer.values.ravel()[nearest] - low) / (high - low), bytes=True)
    image[distance > np.linalg.norm(cells[1] - cells[0]), 3] = 0
    bounds = [[south, west], [north, east]]
    name = f"{layer.label}, from {low:.0f} (dark) to {high:.0f}"
    folium.raster_layers.ImageOverlay(image, bounds, name=name, opacity=0.7, show=first).add_to(
        page
    )
    if first:
        steps = [*map(tuple, colours(np.linspace(0, 1, 9)))]
        LinearColormap(steps, vmin=low, vmax=high, caption=layer.label).add_to(page)


def write_web_map(sheet: Sheet, path: Path) -> None:
    frame, samples = sheet.survey.frame, sheet.samples(500)
    page = folium.Map(control_scale=True)
    page.default_js, page.default_css = page.default_js[:1], page.default_css[:1]  # Leaflet alone
    for number, layer in enumerate(sheet.layers):
        _add_layer(page, frame, layer, number == 0)

    measurements = folium.FeatureGroup("measurements").add_to(page)
    places = _pairs(frame, samples.lat, samples.lon)
    for place in places:
        folium.CircleMarker(place, 1, color="black", weight=2).add_to(measurements)
    rays, mirrors = (
        _pairs(frame, *frame.to_degrees(each)) for each in sheet.rays(0 if sheet.layers else 60)
    )
    for ray in rays:
        folium.PolyLine(ray, weight=1, opacity=0.5).add_to(measurements)
    if mirrors:
        dashed = folium.PolyLine(mirrors, weight=1, opacity=0.5, color="darkorange", dash_array="4")
        dashed.add_to(folium.FeatureGroup("mirror bearings").add_to(page))
    for marker in sheet.markers:
        places.append(_pairs(frame, marker.lat, marker.lon))
        if marker.region is not None:
            folium.Polygon(_pairs(frame, *marker.region), color="red", fill=True).add_to(page)
        label = folium.Tooltip(_inert(marker.label), sticky=False, permanent=True)
        folium.CircleMarker(places[-1], 4, color="red", tooltip=label).add_to(page)

    folium.LayerControl().add_to(page)
    page.fit_bounds(
        [np.min(places, axis=0).tolist(), np.max(places, axis=0).tolist()], padding=(30, 30)
    )
    with atomic_write(path) as file:
        file.write(page.get_root().render().encode())
