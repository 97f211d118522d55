"""Stands in for the KrakenSDR software's web server."""

from __future__ import annotations

import math
import time
from typing import Any

from ..protocols.clock import Clock
from ..protocols.replies import Replies
from ..protocols.web import LOOPBACK, WebServer
from .messages import has_azimuth, is_best, message_block

SILENCE = 3.0  # seconds


class bearing_server(message_block):
    """Serves the last bearing among its `doa` messages, with that bearing's own time.

    Of several tracks in one interval, it serves the best.

    /DOA_value.html is for the phone app, /doa.xml for DF-Aggregator, and /doa.json for others.
    It answers from its making until `close`. Only this computer reaches the default host.
    """

    def __init__(self, port: int = 8081, station: str = "NOCALL", host: str = LOOPBACK) -> None:
        super().__init__("bearing_server")
        self._station = station.strip() or "NOCALL"
        self._bearing: dict[str, Any] = {}
        self._clock, self._heard, self._has_signal = Clock(), -math.inf, False
        pages = {
            "/DOA_value.html": ("text/plain", lambda: self._replies().csv()),
            "/doa.xml": ("application/xml", lambda: self._replies().xml()),
            "/doa.json": (
                "application/json",
                lambda: self._replies().json(self.status(), time.time()),
            ),
        }
        self.web = WebServer(host, port, pages | {"/": pages["/doa.json"]})

    def _replies(self) -> Replies:
        return Replies(self._station, self._bearing)

    def status(self) -> str:
        if time.monotonic() - self._heard > SILENCE:
            return "no samples"
        return "signal" if self._has_signal else "no signal"

    def receive(self, fields: dict[str, Any]) -> None:
        if not is_best(fields):
            return
        taken = self._clock.read(fields.get("time_s", math.nan), time.time())
        self._heard, self._has_signal = time.monotonic(), has_azimuth(fields)
        if self._has_signal:
            self._bearing = fields | {"time_s": taken}
        elif not has_azimuth(self._bearing):
            names = fields.keys() & {"frequency_hz", "lat", "lon", "heading_deg"}
            self._bearing = {name: fields[name] for name in names}

    def close(self) -> None:
        self.web.close()
