"""The compass, the sky plot, the history and a line of text for each track, as one widget."""

from __future__ import annotations

import math
import time
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pyqtgraph as pg
from PyQt5 import QtCore, QtGui, QtWidgets

from ..library.arrays.array import Array
from .dials import COLOURS, TEXT, TRAIL, Compass, History, SkyPlot
from .field_of_view import cone_through, elevations_of, sees_azimuth, tells_elevation
from .readings import MOST_TRACKS, Readings

FRAME_MS = 100
BACKGROUND = "#16191d"
HOLD = 1.0  # seconds for which a burst's bearing stays up
SILENCE = 2.0  # seconds without a message that has any power
LEAST_RATE = 0.2  # degrees per second that are worth showing
DEGREE = "\N{DEGREE SIGN}"
FROM_NORTH = ["N", "30", "60", "E", "120", "150", "S", "210", "240", "W", "300", "330"]
FROM_FRONT = ["front", *map(str, range(330, 0, -30))]
ANSWERS = ("", "mirror_")
STEEP = 55.0  # degrees; from about here on, an estimator may find no azimuth for being overhead


def plain_label(colour: str = TEXT, size: int = 11) -> QtWidgets.QLabel:
    label = QtWidgets.QLabel()
    label.setTextFormat(QtCore.Qt.PlainText)
    label.setFont(QtGui.QFont(label.font().family(), size))
    label.setSizePolicy(QtWidgets.QSizePolicy.Ignored, QtWidgets.QSizePolicy.Fixed)
    write(label, "", colour)
    return label


def write(label: QtWidgets.QLabel, text: str, colour: str) -> None:
    label.setText(text)
    if label.styleSheet() != (style := f"color: {colour}"):
        label.setStyleSheet(style)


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
        self._readings = [Readings() for _ in names]
        self._spectra: deque[tuple[float, np.ndarray]] = deque(maxlen=256)
        self._heard = -math.inf
        self._drawn = {0}  # the colours that have points on the plots
        self._has_heading: bool | None = None
        #: Messages have had a heading, or will. The dial then counts from north even without one.
        self.expects_heading = False

        self.headlines = [plain_label(colour, 15) for colour in COLOURS[: len(names)]]
        #: For each series, a line for each track but the headline's.
        self.lines = [[plain_label() for _ in range(MOST_TRACKS - 1)] for _ in names]
        self._written: dict[QtWidgets.QLabel, float] = {}
        for headline, lines in zip(self.headlines, self.lines, strict=True):
            for label in headline, *lines:
                self.column.addWidget(label)
            for label in lines:
                label.hide()
        self.status, self.warning, self._warning = plain_label(), plain_label("#ffb347"), ""
        self.warning.setWordWrap(True)
        for label in self.status, self.warning:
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
        self._readings[series].add(message, now)

    def add_spectra(self, spectra: np.ndarray) -> None:
        """Keeps the sharpest of (windows, points), since noise alone gives a flat one."""
        sharpest = np.argmin(np.nan_to_num(spectra.mean(axis=1)))
        self._spectra.append((time.monotonic(), spectra[sharpest].copy()))

    def redraw(self) -> None:
        now = time.monotonic()
        tables = [readings.table() for readings in self._readings]
        self.expects_heading |= bool(np.isfinite(tables[0]["heading_deg"]).any())
        for table in tables:
            if self.heading is not None:
                table["heading_deg"][np.isnan(table["heading_deg"])] = self.heading
        latest = tables[0][-1] if len(tables[0]) else None
        self._orient(self.expects_heading or self.heading is not None)
        headings = np.r_[self.heading or 0.0, tables[0]["heading_deg"]]
        heading = headings[np.isfinite(headings)][-1]
        self._show_view(heading, tables)
        self._show_past(tables, now)
        current = [
            readings.current(table, now - HOLD)
            for readings, table in zip(self._readings, tables, strict=True)
        ]
        self._show_needles(current)
        for series, tracks in enumerate(current):
            self._show_text(series, tracks, now)

        live = len(current[0]) > 0
        recent = [each for arrived, each in self._spectra.copy() if arrived > now - 0.3]
        if not live or (self._has_heading and np.isnan(tables[0]["heading_deg"][-1])):
            self.compass.show_spectrum(np.empty(0), 0)
        elif recent and latest is not None and now - latest["arrived"] < 0.2:
            self._show_spectrum(min(recent, key=lambda each: np.nan_to_num(each.mean())), heading)
        self.warning.setText(self._warning)
        self.warning.setVisible(bool(self._warning))
        self.status.setText(
            _about(current[0][0], self.array)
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

    def _colours(self, series: int, table: np.ndarray) -> np.ndarray:
        """Each reading's place in COLOURS: its track's, or its series' where two are compared."""
        if len(self._names) > 1:
            return np.full(len(table), series)
        track = table["track"]
        return (np.where(track > 0, track - 1, -track) % len(COLOURS)).astype(int)

    def _clockwise(self, table: np.ndarray, azimuth: np.ndarray) -> np.ndarray:
        return ((table["heading_deg"] if self._has_heading else 0) - azimuth) % 360

    def _show_past(self, tables: list[np.ndarray], now: float) -> None:
        colours = np.concatenate([self._colours(*each) for each in enumerate(tables)])
        readings = np.concatenate(tables)
        drawn, self._drawn = self._drawn, set(colours.tolist())
        for colour in drawn | self._drawn:
            table = readings[colours == colour]
            age, (azimuth, elevation) = now - table["arrived"], _answers(table)
            clockwise = self._clockwise(table, azimuth)
            self.compass.show_trail(colour, age, clockwise, 0.95 - 0.04 * age)
            self.history.show_points(colour, age, clockwise if self._has_heading else azimuth)

            overhead = np.isnan(azimuth) & (np.abs(elevation) > STEEP)
            radius = self.sky.radius_of(np.where(overhead, 90 * np.sign(elevation), elevation))
            # A line has no point in the sky, but a cone.
            radius = np.where(self._line() is None, radius, np.nan)
            self.sky.show_trail(colour, age, np.where(overhead, 0, clockwise), radius)

    def _line(self) -> Array | None:
        return self.array if self.array is not None and self.array.shape == "line" else None

    def _show_needles(self, current: list[np.ndarray]) -> None:
        needles, cones, line = [], [], self._line()
        for series, tracks in enumerate(current):
            for track, place in zip(tracks, self._colours(series, tracks), strict=True):
                (azimuth, elevation), colour = _answers(track), COLOURS[place]
                angle, mirror = self._clockwise(track, azimuth)
                # A second estimator's numbers would lie on top of the first's.
                name = _number(track) * (len(tracks) > 1 and series == 0)
                needles.append((angle, mirror, track["azimuth_std_deg"], colour, name))
                if line is not None:
                    around, up = cone_through(line, np.nan_to_num(azimuth[0]), elevation[0])
                    cones.append((self._clockwise(track, around), up, colour))
        self.compass.show_needles(needles)
        self.sky.show_cones(cones)

    def _show_text(self, series: int, tracks: np.ndarray, now: float) -> None:
        texts = [self._describe(track) for track in tracks] or ["no bearing"]
        colours = [COLOURS[k] for k in self._colours(series, tracks)] or [COLOURS[series]]
        for k, track in enumerate(tracks):
            if len(tracks) > 1 and _number(track):
                texts[k] = f"track {_number(track)}:  {texts[k]}"
            if k and math.isfinite(track["snr_db"]):
                texts[k] += f",  SNR {track['snr_db']:.0f} dB"
        prefix = self._names[series] and f"{self._names[series]}:  "
        write(self.headlines[series], prefix + texts[0], colours[0])
        for k, label in enumerate(self.lines[series], 1):
            if k < len(tracks):
                write(label, texts[k], colours[k])
                self._written[label] = now
            else:
                label.clear()
            # An empty line keeps its room for a while, so that the dials do not jump about.
            label.setVisible(now - self._written.get(label, -math.inf) < TRAIL)

    def _describe(self, track: Any) -> str:
        azimuth, elevation = _answers(track)
        named = self._clockwise(track, azimuth) if self._has_heading else azimuth
        text = "no bearing"
        if np.isfinite(named[0]):
            text = (
                f"{'bearing' if self._has_heading else 'azimuth'} "
                f"{_either(named.round(1) % 360, 1)} \N{PLUS-MINUS SIGN} "
                f"{max(1.96 * track['azimuth_std_deg'], 0.1):.1f}{DEGREE}"
            )
            rate = track["bearing_rate_deg_s" if self._has_heading else "azimuth_rate_deg_s"]
            if math.isnan(rate) and track["heading_deg"] == self.heading:  # it does not turn
                rate = -track["azimuth_rate_deg_s"]
            if abs(rate) > max(4 * track["azimuth_rate_std_deg_s"], LEAST_RATE):
                text += f",  {rate:+.1f}{DEGREE}/s"
        elif np.isfinite(azimuth[0]):
            text = f"no heading, azimuth {_either(azimuth.round(1) % 360, 1)}"
        if self.array is None or tells_elevation(self.array):
            text += f",  elevation {_either(elevation, 0)}"
        return text


def _answers(readings: Any) -> list[np.ndarray]:
    """The azimuths and the elevations, each (2, ...): the first answer, and its mirror or NaN."""
    return [
        np.array([readings[f"{answer}{angle}_deg"] for answer in ANSWERS])
        for angle in ("azimuth", "elevation")
    ]


def _number(track: Any) -> str:
    return f"{track['track']:.0f}" if track["track"] > 0 else ""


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
