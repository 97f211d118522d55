"""The band scanner's waterfall, coloured by bearing."""

from __future__ import annotations

import math
import threading
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import pyqtgraph as pg
from PyQt5 import QtCore

from ..library.arrays.array import Array
from ..plots.colours import hue_of, waterfall_colours
from .bearing_view import FRAME_MS, Panel
from .field_of_view import front_answer, sees_azimuth

ROWS = 200
MOST_COLUMNS = 1024
LEAST_RANGE = 30.0  # dB from black to full brightness


class WaterfallView(Panel):
    """A row per frame, with each bin's strongest window. `add` may be called from any thread.

    tune: is called with the offset in hertz that was clicked, or None for the right button.
    """

    def __init__(self, heading: float | None, tune: Callable[[float | None], None]) -> None:
        super().__init__()
        self.heading, self._tune = heading, tune
        #: With it an angle and its mirror share a hue, and the key omits what is out of view.
        self.array: Array | None = None
        self._legend_is_for: object = None
        self._lock, self._pending = threading.Lock(), np.empty((2, 0, 0), np.float32)
        self._band = self._shown_band = (math.nan, math.nan)
        self._channel = (0.0, 0.0)
        self._peak, self._drawn = -math.inf, 0.0
        self.rows = np.zeros((ROWS, 0, 3), np.uint8)

        canvas = self.add_canvas()
        canvas.setMinimumSize(560, 200)
        self.plot = canvas.addPlot(enableMenu=False)
        self.plot.setTitle("click to tune; right-click for the whole band")
        self.plot.setLabels(bottom="frequency (MHz)", left="seconds ago")
        self.plot.invertY()
        self.image = pg.ImageItem(axisOrder="row-major")
        self.marker = pg.LinearRegionItem(movable=False, brush="#ffffff30", pen="w")
        self.marker.hide()
        self.plot.addItem(self.image)
        self.plot.addItem(self.marker)
        self.plot.scene().sigMouseClicked.connect(self._on_click)

        self.legend = legend = canvas.addPlot(enableMenu=False)
        self.hues = pg.ImageItem(axisOrder="row-major")
        legend.addItem(self.hues)
        legend.hideAxis("bottom")
        legend.getAxis("left").setTicks([[(angle, str(angle)) for angle in range(0, 361, 90)]])
        legend.setFixedWidth(70)
        self._draw_legend()
        for plot in (self.plot, legend):
            plot.hideButtons()
            plot.setMouseEnabled(False, False)

    def add(self, power: np.ndarray, azimuth: np.ndarray, centre: float, rate: float) -> None:
        """power, azimuth: (windows, bins), from the lowest frequency on."""
        with self._lock:
            new = np.array([power, azimuth])
            if self._band == (centre, rate) and self._pending.size:
                new = np.concatenate([self._pending, new], axis=1)
            self._pending, self._band = _strongest(new, 1), (centre, rate)

    def show_channel(self, offset: float, bandwidth: float | None) -> None:
        self._channel = offset, bandwidth or 0.0

    def _angle_of(self, azimuth: np.ndarray) -> np.ndarray:
        """The one that gives the hue."""
        azimuth = azimuth if self.array is None else front_answer(self.array, azimuth)
        return azimuth if self.heading is None else self.heading - azimuth

    def _draw_legend(self) -> None:
        self._legend_is_for = heading, array = self.heading, self.array
        azimuth = np.arange(360.0) if heading is None else heading - np.arange(360.0)
        hues = hue_of(self._angle_of(azimuth))
        if array is not None:
            hues[~sees_azimuth(array, azimuth)] = 0.1
        self.hues.setImage((255 * hues[:, None]).astype(np.uint8), levels=(0, 255))
        mirror = ", or its mirror" if array is not None and array.has_mirror else ""
        self.legend.setLabel("left", ("azimuth" if heading is None else "bearing") + mirror)

    def redraw(self) -> None:
        if self._legend_is_for != (self.heading, self.array):
            self._draw_legend()
        with self._lock:
            pending, band, self._pending = self._pending, self._band, self._pending[:, :0]
        (centre, rate), (offset, bandwidth) = band, self._channel
        if not pending.size:
            return
        bins = pending.shape[2]
        power, azimuth = _strongest(pending.reshape(2, min(bins, MOST_COLUMNS), -1), 2)[..., 0]
        if band != self._shown_band:
            self.rows = np.zeros((ROWS, len(power), 3), np.uint8)
        known = np.nan_to_num(power, nan=-300, neginf=-300)
        floor = float(np.percentile(known, 20))
        self._peak = max(self._peak - 0.1, known.max(), floor + LEAST_RANGE)
        # At a low sample rate one window lasts for several frames.
        last, self._drawn = self._drawn, time.monotonic()
        frames = round((self._drawn - last) * 1000 / FRAME_MS)
        steps = max(frames, 1) if band == self._shown_band else 1
        self.rows = np.roll(self.rows, steps, axis=0)
        self.rows[:steps] = 255 * waterfall_colours(
            power, self._angle_of(azimuth), floor, self._peak
        )

        self.image.setImage(self.rows, autoLevels=False, levels=None)
        if band != self._shown_band:
            self._shown_band, lowest = band, centre - rate / 2 - rate / bins / 2
            area = QtCore.QRectF(lowest / 1e6, 0, rate / 1e6, ROWS * FRAME_MS / 1e3)
            self.image.setRect(area)
            self.plot.setRange(area, padding=0)
        self.marker.setRegion((centre + offset + np.array([-0.5, 0.5]) * bandwidth) / 1e6)
        self.marker.setVisible(bandwidth > 0)

    def _on_click(self, click: Any) -> None:
        if self.rows.size and self.plot.vb.sceneBoundingRect().contains(click.scenePos()):
            hertz = 1e6 * self.plot.vb.mapSceneToView(click.scenePos()).x()
            whole = click.button() == QtCore.Qt.RightButton
            self._tune(None if whole else hertz - self._shown_band[0])


def _strongest(both: np.ndarray, axis: int) -> np.ndarray:
    """Of power and azimuth stacked on axis 0, those of the highest power along another."""
    best = np.argmax(np.nan_to_num(both[:1], nan=-np.inf), axis=axis, keepdims=True)
    return np.take_along_axis(both, best, axis)
