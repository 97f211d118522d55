"""Poses from gpsd, over its JSON protocol."""

from __future__ import annotations

import contextlib
import json
import math
import threading
from collections.abc import Callable
from typing import Any
from urllib.parse import urlsplit

from dateutil.parser import isoparse

from ..library.poses import Pose
from ..radios.worker import LAST_RETRY, Worker

PORT = 2947
WATCH = b'?WATCH={"enable":true,"json":true};\n'
SILENCE = 5.0  # seconds
LONGEST_LINE = 1 << 16
#: In metres per second. Any slower, the course over ground is mostly noise.
LEAST_SPEED = 1.0


def _number(report: dict[str, Any], *names: str) -> float:
    values = (report.get(name) for name in names)
    return next((float(v) for v in values if isinstance(v, int | float) and abs(v) < 1e6), math.nan)


def pose_in(report: dict[str, Any]) -> Pose | None:
    """Of a TPV report, or None if it has no fix. The heading is the course over ground."""
    lat, lon, speed = (_number(report, name) for name in ("lat", "lon", "speed"))
    if not (_number(report, "mode") >= 2 and abs(lat) <= 90 and abs(lon) <= 180 and (lat or lon)):
        return None
    heading = _number(report, "track") if speed >= LEAST_SPEED else math.nan
    return Pose(lat, lon, heading, _number(report, "altMSL", "alt"), speed)


class Gpsd(Worker):
    """Calls `receive` with each fix and its Unix time, and `report` with each change of `status`.

    address: HOST[:PORT]. It reconnects by itself.
    """

    def __init__(
        self,
        address: str,
        receive: Callable[[float, Pose], None],
        report: Callable[[str], None],
    ) -> None:
        try:
            parts = urlsplit("//" + address.removeprefix("gpsd://"))
            host, port = parts.hostname or "127.0.0.1", parts.port or PORT
        except ValueError:
            raise ValueError(f"gpsd's address is HOST[:PORT], not {address!r}") from None
        super().__init__(host, port, lambda text: report(f"gpsd at {text}"))
        self._receive = receive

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
            if report["class"] == "TPV":
                pose = pose_in(report)
                self._set_status("has a fix" if pose else "has no fix")
                if pose:
                    self._receive(isoparse(report["time"]).timestamp(), pose)
