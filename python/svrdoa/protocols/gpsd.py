"""Fixes and compass readings from gpsd, over its JSON protocol."""

from __future__ import annotations

import contextlib
import json
import math
import threading
from collections.abc import Callable
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from dateutil.parser import isoparse

from ..radios.worker import LAST_RETRY, Worker

PORT = 2947
WATCH = b'?WATCH={"enable":true,"json":true};\n'
SILENCE = 5.0  # seconds
HAS_FIX = "has a fix"
LONGEST_LINE = 1 << 16


class Reading(NamedTuple):
    """A row of a `GpsTrack`: a fix, or a compass reading alone. What gpsd leaves out is NaN."""

    time_s: float = math.nan
    lat: float = math.nan
    lon: float = math.nan
    alt_m: float = math.nan
    speed: float = math.nan
    course_deg: float = math.nan
    compass_deg: float = math.nan


def _number(report: dict[str, Any], *names: str) -> float:
    values = (report.get(name) for name in names)
    return next((float(v) for v in values if isinstance(v, int | float) and abs(v) < 1e6), math.nan)


def fix_in(report: dict[str, Any]) -> Reading | None:
    """Of a TPV report, or None if it has no fix. A receiver that gives no date has no time."""
    lat, lon = _number(report, "lat"), _number(report, "lon")
    if not (_number(report, "mode") >= 2 and abs(lat) <= 90 and abs(lon) <= 180 and (lat or lon)):
        return None
    time_s = isoparse(report["time"]).timestamp() if "time" in report else math.nan
    height = _number(report, "altMSL", "alt")
    return Reading(time_s, lat, lon, height, _number(report, "speed"), _number(report, "track"))


def compass_in(report: dict[str, Any], variation: float) -> Reading | None:
    """Of an ATT report. A magnetic heading is of use only with the variation, in degrees east.

    Its time is left out: gpsd gives none, or that of the last fix.
    """
    heading = _number(report, "heading")
    if math.isnan(heading):
        heading = _number(report, "mheading") + variation
    return Reading(compass_deg=heading % 360) if math.isfinite(heading) else None


class Gpsd(Worker):
    """Calls `receive` with each reading, and `report` with each change of `status`.

    address: HOST[:PORT]. It reconnects by itself.
    """

    def __init__(
        self,
        address: str,
        receive: Callable[[Reading], None],
        report: Callable[[str], None],
    ) -> None:
        try:
            parts = urlsplit("//" + address.removeprefix("gpsd://"))
            host, port = parts.hostname or "127.0.0.1", parts.port or PORT
        except ValueError:
            raise ValueError(f"gpsd's address is HOST[:PORT], not {address!r}") from None
        super().__init__(host, port, lambda text: report(f"gpsd at {text}"))
        self._receive, self._variation = receive, math.nan

    @property
    def has_fix(self) -> bool:
        return self.status == HAS_FIX

    def _run(self, stopping: threading.Event) -> None:
        while not stopping.is_set():
            trouble = "it closed the connection"
            try:
                with (
                    self._connected(SILENCE, stopping) as connection,
                    connection.makefile("rb") as lines,
                ):
                    connection.sendall(WATCH)
                    while line := lines.readline(LONGEST_LINE):
                        self._read(line)
            except TimeoutError:
                trouble = "it hears no receiver"
            except OSError as error:
                trouble = error.strerror or str(error)
            if not stopping.is_set():
                self._set_status(f"{trouble}; reconnecting")
            stopping.wait(LAST_RETRY / 4)

    def _read(self, line: bytes) -> None:
        with contextlib.suppress(
            ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError
        ):
            report = json.loads(line)
            reading = None
            if report["class"] == "TPV":
                reading = fix_in(report)
                self._set_status(HAS_FIX if reading else "has no fix")
                if "magvar" in report:
                    self._variation = _number(report, "magvar")
            elif report["class"] == "ATT":
                reading = compass_in(report, self._variation)
            if reading:
                self._receive(reading)
