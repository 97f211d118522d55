"""The compass, the sky plot, the history and a line of text, as one widget."""

from __future__ import annotations

import math
import time
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pyqtgraph as pg
from PyQt5 import QtCore, QtWidgets

from ..library.arrays.array import Array
from .dials import COLOURS, TEXT, Compass, History, SkyPlot
from .field_of_view import cone_through, elevations_of, sees_azimuth, tells_elevation

FRAME_MS = 100
BACKGROUND = "#16191d"
HOLD = 1.0  # seconds for which a burst's bearing stays up
SILENCE = 2.0  # seconds without a message that has any power
MOST_RATE = 20  # readings kept per second
DEGREE = "\N{DEGREE SIGN}"
FROM_NORTH = ["N", "30", "60", "E", "120", "150", "S", "210", "240", "W", "300", "330"]
FROM_FRONT = ["front", *map(str, range(330, 0, -30))]
FIELDS = (
    "azimuth_deg",
    "azimuth_std_deg",
    "elevation_deg",
    "mirror_azimuth_deg",
    "mirror_elevation_deg",
    "heading_deg",
    "snr_db",
    "frequency_hz",
)
ANSWERS = ("", "mirror_")
STEEP = 55.0  # degrees; from about here on, an estimator may find no azimuth for being overhead
READING = np.dtype([(name, float) for name in ("arrived", *FIELDS)])


def plain_label(colour: str = TEXT, size: int = 11) -> QtWidgets.QLabel:
    label = QtWidgets.QLabel()
    label.setTextFormat(QtCore.Qt.PlainText)
    label.setStyleSheet(f"color: {colour}; font-size: {size}pt")
    label.setSizePolicy(QtWidgets.QSizePolicy.Ignored, QtWidgets.QSizePolicy.Fixed)
    return label


class Panel(QtWidgets.QFrame):
    """A dark column of widgets that redraws itself on a timer, while it can be seen."""

    def __init__(self) -> None:
        super().__init__()
        self.setStyleSheet(f"background: {BACKGROUND}")
        self.column = QtWidgets.QVBoxLayout(self)
        self._timer = QtCore.QTimer(self, interval=FRAME_MS)
        self._timer.timeout.connect(self._tick)
        self._timer.start()

    def _tick(self) -> None:
        if self.isVisible():
            self.redraw()

    def add_canvas(self) -> pg.GraphicsLayoutWidget:
        canvas = pg.GraphicsLayoutWidget()
        canvas.setBackground(BACKGROUND)
        self.column.addWidget(canvas, 1)
        return canvas

    def redraw(self) -> None:
        raise NotImplementedError


class BearingView(Panel):
    """`add` and `add_spectra` may be called from any thread.

    names: of the series, one or two. heading: used where a message has none.
    explain: says why nothing is coming, while that is so.
    """

    def __init__(
        self, names: Sequence[str], heading: float | None, explain: Callable[[], str]
    ) -> None:
        super().__init__()
        #: Gives the field of view, and says whether the elevation is measured.
        self.array: Array | None = None
        self.heading, self._explain, self._names = heading, explain, names
        self._readings: list[deque[tuple[float, ...]]] = [
            deque(maxlen=30 * MOST_RATE) for _ in names
        ]
        self._spectra: deque[tuple[float, np.ndarray]] = deque(maxlen=256)
        self._heard = -math.inf
        self._has_heading: bool | None = None
        self._last_heading = math.nan
        #: Headings will come, as from gpsd, so the dial counts from north before the first one.
        self.expects_heading = False

        self.headlines = [plain_label(colour, 15) for colour in COLOURS[: len(names)]]
        self.status, self.warning, self._warning = plain_label(), plain_label("#ffb347"), ""
        self.warning.setWordWrap(True)
        for label in (*self.headlines, self.status, self.warning):
            self.column.addWidget(label)
        canvas = self.add_canvas()
        canvas.setMinimumSize(560, 400)
        self.compass, self.sky, self.history = Compass(), SkyPlot(), History()
        canvas.addItem(self.compass, 0, 0)
        canvas.addItem(self.sky, 0, 1)
        canvas.addItem(self.history, 1, 0, colspan=2)
        for column in (0, 1):
            canvas.ci.layout.setColumnPreferredWidth(column, 400)
        canvas.ci.layout.setRowStretchFactor(0, 5)
        canvas.ci.layout.setRowStretchFactor(1, 2)

    def add(self, message: Mapping[str, Any], series: int = 0) -> None:
        now = time.monotonic()
        if not math.isnan(message.get("power_db", 0.0)):  # a stale calibration gives zeros
            self._heard = now
        if series == 0:
            self._warning = str(message.get("warning", ""))
        readings = self._readings[series]
        if message.get("valid") and not (readings and now - readings[-1][0] < 1 / MOST_RATE):
            readings.append((now, *(message.get(name, math.nan) for name in FIELDS)))

    def add_spectra(self, spectra: np.ndarray) -> None:
        """Keeps the sharpest of (windows, points), since noise alone gives a flat one."""
        sharpest = np.argmin(np.nan_to_num(spectra.mean(axis=1)))
        self._spectra.append((time.monotonic(), spectra[sharpest].copy()))

    def redraw(self) -> None:
        now = time.monotonic()
        tables = [np.array(list(readings.copy()), READING) for readings in self._readings]
        for table in tables:
            if self.heading is not None:
                table["heading_deg"][np.isnan(table["heading_deg"])] = self.heading
        latest = tables[0][-1] if len(tables[0]) else None
        # Once the dial counts from north it stays so, even while a car's heading is unknown.
        headings = np.r_[self._last_heading, tables[0]["heading_deg"]]
        if self.heading is not None and latest is None:
            headings[0] = self.heading
        known = headings[np.isfinite(headings)]
        self._last_heading = known[-1] if len(known) else math.nan
        self._orient(bool(len(known)) or self.expects_heading)
        heading = np.nan_to_num(self._last_heading)
        self._show_view(heading, tables)
        for series, table in enumerate(tables):
            self._show_series(series, table, now)

        live = latest is not None and now - latest["arrived"] < HOLD
        recent = [each for arrived, each in self._spectra.copy() if arrived > now - 0.3]
        if not live or (
            self._has_heading and latest is not None and np.isnan(latest["heading_deg"])
        ):
            self.compass.show_spectrum(np.empty(0), 0)
        elif recent and latest is not None and now - latest["arrived"] < 0.2:
            self._show_spectrum(min(recent, key=lambda each: np.nan_to_num(each.mean())), heading)
        self.warning.setText(self._warning)
        self.warning.setVisible(bool(self._warning))
        self.status.setText(
            _about(latest, self.array)
            if live
            else "no signal"
            if now - self._heard < SILENCE
            else self._explain()
        )

    def _orient(self, has_heading: bool) -> None:
        if has_heading != self._has_heading:
            self._has_heading = has_heading
            for dial in (self.compass, self.sky):
                dial.label_rim(FROM_NORTH if has_heading else FROM_FRONT)
            self.compass.setTitle("bearing" if has_heading else "azimuth")
            self.history.setLabel("left", "bearing" if has_heading else "azimuth")

    def _show_view(self, heading: float, tables: list[np.ndarray]) -> None:
        array, angles = self.array, np.full(2, np.nan)
        if array is None:
            seen = [table[f"{answer}elevation_deg"] for table in tables for answer in ANSWERS]
            heights = np.nanmin(np.concatenate(seen), initial=0), 90.0
        else:
            heights = elevations_of(array)
            if array.azimuth_range or array.elevation_range:
                angles = heading - np.array(array.frame.azimuth)
        self.sky.reach_down_to(heights[0])
        self.compass.show_view(angles.tolist())
        self.sky.show_view(angles.tolist(), self.sky.radius_of(heights).tolist())

    def _show_spectrum(self, decibels: np.ndarray, heading: float) -> None:
        decibels = np.nan_to_num(decibels, nan=-99)
        if self.array is not None:
            azimuth = np.linspace(0, 360, len(decibels), endpoint=False)
            decibels[~sees_azimuth(self.array, azimuth)] = np.nan
        self.compass.show_spectrum(decibels, heading)

    def _show_series(self, series: int, table: np.ndarray, now: float) -> None:
        """Each angle here is (2, readings): the first answers, and their mirrors or NaN."""
        age, array = now - table["arrived"], self.array
        azimuth, elevation = (
            np.array([table[f"{answer}{angle}_deg"] for answer in ANSWERS])
            for angle in ("azimuth", "elevation")
        )
        heading = table["heading_deg"] if self._has_heading else np.zeros(len(table))
        clockwise = (heading - azimuth) % 360
        named = clockwise if self._has_heading else azimuth
        self.compass.show_trail(series, age, clockwise, 0.95 - 0.04 * age)
        self.history.show_series(series, age, named)

        live = len(age) > 0 and age[-1] < HOLD
        is_line = array is not None and array.shape == "line"
        overhead = np.isnan(azimuth) & (np.abs(elevation) > STEEP)
        radius = self.sky.radius_of(np.where(overhead, 90 * np.sign(elevation), elevation))
        # A line has no point in the sky, but a cone.
        self.sky.show_trail(
            series, age, np.where(overhead, 0, clockwise), np.where(is_line, np.nan, radius)
        )
        if array is not None and is_line and live:
            around, up = cone_through(array, np.nan_to_num(azimuth[0, -1]), elevation[0, -1])
            self.sky.show_cone(series, heading[-1] - around, up)
        else:
            self.sky.show_cone(series, np.empty(0), np.empty(0))

        prefix = self._names[series] and f"{self._names[series]}:  "
        if not live:
            self.compass.show_needles(series, math.nan, math.nan, 0)
            self.headlines[series].setText(prefix + "no bearing")
            return
        deviation = table["azimuth_std_deg"][-1]
        self.compass.show_needles(series, clockwise[0, -1], clockwise[1, -1], deviation)
        text = "no bearing"
        if np.isfinite(named[0, -1]):
            text = (
                f"{'bearing' if self._has_heading else 'azimuth'} "
                f"{_either(named[:, -1].round(1) % 360, 1)} \N{PLUS-MINUS SIGN} "
                f"{max(1.96 * deviation, 0.1):.1f}{DEGREE}"
            )
        elif np.isfinite(azimuth[0, -1]):
            text = f"no heading, azimuth {_either(azimuth[:, -1].round(1) % 360, 1)}"
        if array is None or tells_elevation(array):
            text += f",  elevation {_either(elevation[:, -1], 0)}"
        self.headlines[series].setText(prefix + text)


def _either(answers: np.ndarray, decimals: int) -> str:
    """The answers that are known and differ, joined by "or"."""
    rounded = answers[np.isfinite(answers)].round(decimals) + 0.0  # no minus before a zero
    return " or ".join(dict.fromkeys(f"{each:.{decimals}f}{DEGREE}" for each in rounded))


def _about(reading: Any, array: Array | None) -> str:
    text = f"signal at {reading['frequency_hz'] / 1e6:.4f} MHz, SNR {reading['snr_db']:.0f} dB"
    if array is not None and array.frame.mast:
        return f"{text}; an upright line tells only the elevation"
    if math.isnan(reading["azimuth_deg"]) and abs(reading["elevation_deg"]) > STEEP:
        return f"{text}, straight {'overhead' if reading['elevation_deg'] > 0 else 'below'}"
    return text
