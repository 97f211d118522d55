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

from .dials import COLOURS, TEXT, Compass, History, SkyPlot

FRAME_MS = 100
BACKGROUND = "#16191d"
HOLD = 1.0  # seconds for which a burst's bearing stays up
SILENCE = 2.0  # seconds without a message
MOST_RATE = 20  # readings kept per second
DEGREE = "\N{DEGREE SIGN}"
FROM_NORTH = ["N", "30", "60", "E", "120", "150", "S", "210", "240", "W", "300", "330"]
FROM_FRONT = ["front", *map(str, range(330, 0, -30))]
FIELDS = (
    "azimuth_deg",
    "azimuth_std_deg",
    "elevation_deg",
    "heading_deg",
    "snr_db",
    "frequency_hz",
)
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
        self.heading, self._explain, self._names = heading, explain, names
        self._readings: list[deque[tuple[float, ...]]] = [
            deque(maxlen=30 * MOST_RATE) for _ in names
        ]
        self._spectra: deque[tuple[float, np.ndarray]] = deque(maxlen=256)
        self._heard = -math.inf
        self._has_heading: bool | None = None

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
        self._heard = now = time.monotonic()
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
        self._orient(
            self.heading is not None if latest is None else bool(np.isfinite(latest["heading_deg"]))
        )
        for series, table in enumerate(tables):
            self._show_series(series, table, now)

        live = latest is not None and now - latest["arrived"] < HOLD
        recent = [each for arrived, each in self._spectra.copy() if arrived > now - 0.3]
        if not live:
            self.compass.show_spectrum(np.empty(0), 0)
        elif recent and latest is not None and now - latest["arrived"] < 0.2:
            sharpest = min(recent, key=lambda each: np.nan_to_num(each.mean()))
            self.compass.show_spectrum(
                np.nan_to_num(sharpest, nan=-99), np.nan_to_num(latest["heading_deg"])
            )
        self.warning.setText(self._warning)
        self.warning.setVisible(bool(self._warning))
        self.status.setText(
            _about(latest)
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

    def _show_series(self, series: int, table: np.ndarray, now: float) -> None:
        age = now - table["arrived"]
        clockwise = (
            (table["heading_deg"] if self._has_heading else 0) - table["azimuth_deg"]
        ) % 360
        named = clockwise if self._has_heading else table["azimuth_deg"]
        self.compass.show_trail(series, age, clockwise, 0.95 - 0.04 * age)
        overhead = np.isnan(table["azimuth_deg"])
        self.sky.show_trail(
            series,
            age,
            np.where(overhead, 0, clockwise),
            np.where(overhead, 0, 1 - table["elevation_deg"] / 90),
        )
        self.history.show_series(series, age, named)

        prefix = self._names[series] and f"{self._names[series]}:  "
        if not (len(age) and age[-1] < HOLD and np.isfinite(clockwise[-1])):
            self.compass.show_needle(series, math.nan, 0)
            self.headlines[series].setText(prefix + "no bearing")
            return
        last = table[-1]
        self.compass.show_needle(series, clockwise[-1], last["azimuth_std_deg"])
        self.headlines[series].setText(
            f"{prefix}{'bearing' if self._has_heading else 'azimuth'} "
            f"{round(named[-1], 1) % 360:.1f}{DEGREE} \N{PLUS-MINUS SIGN} "
            f"{max(1.96 * last['azimuth_std_deg'], 0.1):.1f}{DEGREE},  "
            f"elevation {last['elevation_deg']:.0f}{DEGREE}"
        )


def _about(reading: Any) -> str:
    overhead = ", straight overhead" if math.isnan(reading["azimuth_deg"]) else ""
    megahertz = reading["frequency_hz"] / 1e6
    return f"signal at {megahertz:.4f} MHz, SNR {reading['snr_db']:.0f} dB{overhead}"
