"""A sheet as a picture, in metres east and north."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from ..library.files import save_figure
from .sheet import Layer, Sheet


def draw_sheet(sheet: Sheet, path: Path) -> None:
    """A panel per layer."""
    layers = sheet.layers if sheet.layers else (None,)
    figure = Figure(figsize=(1.5 + 6 * len(layers), 6.2), layout="compressed")
    panels = figure.subplots(1, len(layers), squeeze=False, sharey=True)[0]
    for panel, layer, colours in zip(panels, layers, ("viridis", "magma"), strict=False):
        _draw_panel(panel, sheet, layer, colours)
    frame = sheet.survey.frame
    panels[0].set_ylabel(f"metres north of {frame.lat:.5f}")
    figure.suptitle(sheet.title, parse_math=False)
    save_figure(figure, path)


def _draw_panel(panel: Any, sheet: Sheet, layer: Layer | None, colours: str) -> None:
    frame, samples = sheet.survey.frame, sheet.samples(3000)
    east, north = frame.to_metres(samples.lat, samples.lon).T
    rays, mirrors = sheet.rays(0 if layer else 60)  # they would hide a heat map
    style: dict[str, Any] = {"linewidths": 0.5, "alpha": 0.5}
    panel.add_collection(LineCollection(list(rays), colors="C0", label="bearings", **style))
    if len(mirrors):
        style |= {"colors": "C1", "linestyles": "dashed", "label": "their mirrors"}
        panel.add_collection(LineCollection(list(mirrors), **style))
        panel.legend(loc="upper right")
    if layer is not None:
        cells = frame.to_metres(layer.lat, layer.lon)
        mesh = panel.pcolormesh(cells[0, :, 0], cells[:, 0, 1], layer.values, cmap=colours)
        panel.figure.colorbar(mesh, label=layer.label)
    if layer is None and not len(rays):
        panel.figure.colorbar(panel.scatter(east, north, 12, samples.rss_db), label="strength (dB)")
    else:
        panel.plot(
            east, north, ".", color="white" if layer else "black", markersize=2 if layer else 4
        )

    for marker in sheet.markers:
        place = frame.to_metres(marker.lat, marker.lon)
        panel.plot(*place, "+", color="red", markersize=10, markeredgewidth=1.5)
        box = {"facecolor": "white", "alpha": 0.8, "edgecolor": "none", "pad": 1.5}
        side = -1 if place[0] > panel.dataLim.intervalx.mean() else 1  # towards the middle
        text = {"ha": "left" if side > 0 else "right", "bbox": box, "parse_math": False}
        panel.annotate(marker.label, place, (9 * side, 9), textcoords="offset points", **text)
        if marker.region is not None:
            panel.fill(
                *frame.to_metres(*marker.region).T, facecolor="#ff000040", edgecolor="red", zorder=3
            )
    if layer is not None:  # a wide region must not shrink the map to a dot
        panel.set(xlim=cells[0, [0, -1], 0], ylim=cells[[0, -1], 0, 1])
    panel.set_aspect("equal", "box" if layer else "datalim")
    panel.set_xlabel(f"metres east of {frame.lon:.5f}")
