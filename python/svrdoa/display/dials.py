"""The round plots, and the one against time. Their angles are degrees clockwise from the top."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pyqtgraph as pg
from numpy.typing import ArrayLike
from PyQt5 import QtCore, QtGui, QtWidgets

COLOURS = ("#3ddc84", "#ff9f43", "#d98cff", "#ffe45e", "#ff6b81", "#5ce1e6")  # of the tracks
GRID, TEXT, SPECTRUM, IN_VIEW = "#4a5058", "#c8ccd2", "#54a0ff", "#2b333d"
TRAIL, HISTORY = 10.0, 30.0  # seconds
LEAST_DEPTH = 10.0  # dB from a spectrum's peak at the rim to its floor near the middle
FADES = 16


def polar(angle: ArrayLike, radius: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    return radius * np.sin(np.radians(angle)), radius * np.cos(np.radians(angle))


def _broken_line(**style: object) -> pg.PlotCurveItem:
    """A curve that leaves a gap at each NaN."""
    return pg.PlotCurveItem(antialias=True, connect="finite", **style)


class Dial(pg.PlotItem):
    """A round grid over the field of view, with a fading trail of points in each colour."""

    def __init__(self, title: str) -> None:
        super().__init__(title=title, enableMenu=False)
        self.hideAxis("left")
        self.hideAxis("bottom")
        self.hideButtons()
        self.setAspectLocked()
        self.setMouseEnabled(False, False)
        self.setRange(xRange=(-1.25, 1.25), yRange=(-1.2, 1.2), padding=0)

        self.in_view = self._add(pg.PlotCurveItem(pen=None, brush=IN_VIEW, fillLevel="enclosed"))
        self._grid = self._add(QtWidgets.QGraphicsPathItem())
        self._grid.setPen(pg.mkPen(GRID))
        self._ring_labels: list[pg.TextItem] = []
        self.draw_rings({1.0: ""})
        self.rim = [self._label("", angle, 1.13) for angle in range(0, 360, 30)]
        self.trails = [pg.ScatterPlotItem(pen=None, size=6) for _ in COLOURS]
        for trail in self.trails:
            self.addItem(trail)
        self._brushes = [
            np.array([pg.mkBrush(f"{colour}{255 - 255 * k // FADES:02x}") for k in range(FADES)])
            for colour in COLOURS
        ]

    def _add(self, item: Any) -> Any:
        self.addItem(item)
        return item

    def draw_rings(self, rings: dict[float, str]) -> None:
        """rings: a label for each radius."""
        for label in self._ring_labels:
            self.removeItem(label)
        self._ring_labels = [self._label(text, 15, radius - 0.08) for radius, text in rings.items()]
        path = QtGui.QPainterPath()
        for radius in rings:
            path.addEllipse(QtCore.QPointF(0, 0), radius, radius)
        for angle in range(0, 360, 30):
            path.moveTo(0, 0)
            path.lineTo(*polar(angle, 1))
        self._grid.setPath(path)

    def show_view(self, angles: Sequence[float], radii: Sequence[float] = (0, 1)) -> None:
        """Lightens what lies between two angles and two radii. NaN hides it."""
        arc = np.linspace(angles[0], angles[1], 0 if np.isnan(angles[0]) else 120)
        self.in_view.setData(*polar(np.concatenate([arc, arc[::-1]]), np.repeat(radii, len(arc))))

    def _label(self, text: str, angle: float, radius: float) -> pg.TextItem:
        item = pg.TextItem(text, TEXT, anchor=(0.5, 0.5))
        item.setPos(*polar(angle, radius))
        return self._add(item)

    def label_rim(self, labels: Sequence[str]) -> None:
        for item, label in zip(self.rim, labels, strict=True):
            item.setText(label)

    def show_trail(
        self, colour: int, age: np.ndarray, angle: np.ndarray, radius: np.ndarray
    ) -> None:
        """age: (readings,) seconds. angle, radius: (answers, readings), or they broadcast to it."""
        age, angle, radius = np.broadcast_arrays(age, angle, radius)
        fresh = (age < TRAIL) & np.isfinite(angle + radius)
        fades = np.maximum(age[fresh] * FADES // TRAIL, 0).astype(int)
        x, y = polar(angle[fresh], radius[fresh])
        self.trails[colour].setData(x, y, brush=self._brushes[colour][fades])


class Needle:
    """A line from the middle, in its 95% wedge, with a name beside it."""

    def __init__(self, dial: Dial, style: QtCore.Qt.PenStyle) -> None:
        self._style = style
        self.wedge = pg.PlotCurveItem(pen=None, fillLevel="enclosed", antialias=True)
        self.line, self.name = _broken_line(), pg.TextItem(anchor=(0.5, 0.5))
        for item in self.wedge, self.line, self.name:
            dial.addItem(item)
        self.name.setZValue(1)

    def show(self, angle: float, deviation: float, colour: str, name: str) -> None:
        """NaN hides it."""
        shown, half = np.isfinite(angle), min(1.96 * np.nan_to_num(deviation), 180)
        arc = np.linspace(angle - half, angle + half, 25 * shown)
        pen = pg.mkPen(colour, width=3, style=self._style)
        self.line.setData(*polar(angle, np.linspace(0, 1, 2 * shown)), pen=pen)
        self.wedge.setData(*polar(arc, np.arange(len(arc)) % 24 > 0), brush=colour + "50")
        self.name.setText(name * bool(shown), colour)
        self.name.setPos(*polar(np.nan_to_num(angle) + 12, 0.5))


class Handle(pg.TargetItem):
    """A named ring on a compass's rim, with a dashed line to the middle. It can be dragged round.

    dragged: is called with the angle of the mouse. The handle itself moves only in `place`.
    """

    def __init__(self, name: str, dragged: Callable[[float], None]) -> None:
        super().__init__(size=24, symbol="o", pen="w", brush="#000000", hoverBrush=GRID)
        self._dragged = dragged
        self.line = _broken_line(pen=pg.mkPen("w", style=QtCore.Qt.DashLine))
        self.name = pg.TextItem(name, "w", anchor=(0.5, 0.5))
        self.setCursor(QtCore.Qt.OpenHandCursor)

    def place(self, angle: float, active: bool = True) -> None:
        """One that is not active is dim, and has no line."""
        self.line.setData(*polar(angle, np.linspace(0, 1, 2 * active)))
        for item in self, self.name:
            item.setPos(*polar(angle, 1))
            item.setOpacity(1 if active else 0.45)

    def mouseDragEvent(self, event: Any) -> None:
        event.accept()
        spot = self.getViewBox().mapSceneToView(event.scenePos())
        self._dragged(float(np.degrees(np.arctan2(spot.x(), spot.y()))))


class Compass(Dial):
    """For each track a needle, and a dotted one for its mirror, over the MUSIC spectrum."""

    def __init__(self) -> None:
        super().__init__("")
        self.spectrum = self._add(_broken_line(pen=pg.mkPen(SPECTRUM)))
        self.needles: list[Needle] = []
        self.mirrors: list[Needle] = []

    def show_needles(self, tracks: Sequence[tuple[float, float, float, str, str]]) -> None:
        """For each its angle, its mirror's or NaN, their deviation, its colour and its name."""
        while len(self.needles) < max(len(tracks), 1):
            self.mirrors.append(Needle(self, QtCore.Qt.DotLine))
            self.needles.append(Needle(self, QtCore.Qt.SolidLine))
        hidden = [(np.nan, np.nan, 0.0, TEXT, "")] * (len(self.needles) - len(tracks))
        for k, (angle, mirror, deviation, colour, name) in enumerate([*tracks, *hidden]):
            self.needles[k].show(angle, deviation, colour, name)
            self.mirrors[k].show(mirror, deviation, colour, name)

    def add_handle(self, name: str, dragged: Callable[[float], None]) -> Handle:
        handle = Handle(name, dragged)
        for height, item in enumerate((handle.line, handle, handle.name), 2):
            self._add(item).setZValue(height)
        return handle

    def show_spectrum(self, decibels: np.ndarray, heading: float) -> None:
        """decibels: evenly round the azimuth, and NaN where it is out of view; empty hides it."""
        closed = np.concatenate([decibels, decibels[:1]])
        closed -= np.nanmax(closed, initial=-np.inf)
        azimuth = np.linspace(0, 360, len(closed))
        radius = 1 + 0.8 * closed / -np.nanmin(closed, initial=-LEAST_DEPTH)
        self.spectrum.setData(*polar(heading - azimuth, radius))


class SkyPlot(Dial):
    """Straight overhead is the middle. The rim is the horizon, until something is below that."""

    def __init__(self) -> None:
        super().__init__("elevation")
        self.lowest = np.nan
        self.horizon = self._add(_broken_line(pen=pg.mkPen(TEXT)))
        self.cones: list[pg.PlotCurveItem] = []
        self.reach_down_to(0)

    def reach_down_to(self, elevation: float) -> None:
        """Puts the rim at the next multiple of 30 degrees below it, and at most at the horizon."""
        lowest = min(30 * int(np.floor((elevation + 0.01) / 30)), 0)
        if lowest != self.lowest:
            self.lowest = lowest
            rings = range(lowest, 90, 30 if lowest > -90 else 45)
            self.draw_rings({float(self.radius_of(up)): f"{up}\N{DEGREE SIGN}" for up in rings})
            self.horizon.setData(*polar(np.linspace(0, 360, 90 * (lowest < 0)), self.radius_of(0)))

    def radius_of(self, elevation: ArrayLike) -> np.ndarray:
        return np.subtract(90, elevation) / (90 - self.lowest)

    def show_cones(self, cones: Sequence[tuple[np.ndarray, np.ndarray, str]]) -> None:
        """For each the angles and elevations that a line cannot tell apart, and its colour."""
        while len(self.cones) < len(cones):
            self.cones.append(self._add(_broken_line()))
        for curve in self.cones[len(cones) :]:
            curve.setData([], [])
        for curve, (angle, elevation, colour) in zip(self.cones, cones, strict=False):
            radius = self.radius_of(elevation)
            # Straight down is the whole rim, so a path that passes near it leaps across the dial.
            leaps = np.hypot(*np.diff(polar(angle, radius), append=np.nan)) > 0.3
            pen = pg.mkPen(colour, width=2)
            curve.setData(*polar(angle, np.where(leaps, np.nan, radius)), pen=pen)


class History(pg.PlotItem):
    def __init__(self) -> None:
        super().__init__(enableMenu=False)
        self.hideButtons()
        self.setMouseEnabled(False, False)
        self.setRange(xRange=(-HISTORY, 0), yRange=(-35, 395), padding=0.01)
        self.setLabel("bottom", "time (s)")
        self.getAxis("left").setTicks([[(angle, str(angle)) for angle in range(0, 361, 90)]])
        self.showGrid(y=True, alpha=0.4)
        # Short dashes draw far faster than a scatter plot's symbols.
        pens = [pg.mkPen(colour, width=4) for colour in COLOURS]
        self.points = [pg.PlotCurveItem(pen=pen, connect="pairs") for pen in pens]
        for points in self.points:
            self.addItem(points)

    def show_points(self, colour: int, age: np.ndarray, angle: np.ndarray) -> None:
        """age: (readings,) seconds. angle: (answers, readings)."""
        age = np.broadcast_to(age, angle.shape)
        fresh = (age < HISTORY) & np.isfinite(angle)
        times = np.ravel([0.05, -0.05] - age[fresh, None])
        self.points[colour].setData(times, np.repeat(angle[fresh], 2))
