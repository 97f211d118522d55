"""Adds the place and the compass bearing to `doa` messages."""

from __future__ import annotations

import math
import threading
import time
from collections import deque
from typing import Any

from gnuradio import gr

from ..formats.whereabouts import Whereabouts
from ..protocols.clock import Clock, significant
from ..protocols.gpsd import Gpsd
from ..protocols.track import LONGEST_GAP, Position, Track
from .messages import message_block


class geotagger(message_block):
    """`doa` to `doa`, with station, lat, lon, alt_m, speed, heading_deg and bearing_deg added.

    place: latitude and longitude, or the `Whereabouts` of a recording.
    heading: of the array's +x axis, in degrees clockwise from true north.
    gpsd: HOST[:PORT], which gives whichever of those is None. Its heading is the course over
        ground, so there is none while standing still. Each message waits for the next fix.
    """

    def __init__(
        self,
        place: tuple[float, float] | Whereabouts | None = None,
        heading: float | None = None,
        gpsd: str | None = None,
        station: str = "",
    ) -> None:
        super().__init__("geotagger", output="doa")
        self.set_place(place)
        self.set_heading(heading)
        self._station = station
        self._gpsd = Gpsd(gpsd, self._on_fix, gr.logger("geotagger").info) if gpsd else None
        self._lock, self._track = threading.Lock(), Track()
        self._stream_clock, self._gps_clock = Clock(), Clock()
        self._waiting: deque[tuple[float, float, dict[str, Any]]] = deque()

    def set_place(self, place: tuple[float, float] | Whereabouts | None) -> None:
        if not isinstance(place, Whereabouts):
            if place is not None and not (
                len(place) == 2 and abs(place[0]) <= 90 and abs(place[1]) <= 180
            ):
                raise ValueError(
                    f"a place is a latitude and a longitude, in that order, not {place}"
                )
            place = Whereabouts.fixed(place, None)
        self._whereabouts = place

    def set_heading(self, heading: float | None) -> None:
        self._heading = math.nan if heading is None else heading % 360

    def start(self) -> bool:
        if self._gpsd:
            self._gpsd.start()
        return True

    def stop(self) -> bool:
        if self._gpsd:
            self._gpsd.stop()
        with self._lock:
            self._release(math.inf)
        return True

    def receive(self, fields: dict[str, Any]) -> None:
        if self._gpsd is None:
            self._tag(fields, Position())
            return
        now = time.time()
        stated = fields.get("time_s", math.nan)
        stamp = stated if math.isfinite(stated) else now
        with self._lock:
            self._stream_clock.read(stamp, now)
            self._waiting.append((now, stamp, fields))
            self._release(now)

    def _on_fix(self, gps_time: float, position: Position) -> None:
        now = time.time()
        with self._lock:
            if gps_time != self._track.end:
                self._gps_clock.read(gps_time, now)
            self._track.add(gps_time, position)
            self._release(now)

    def _release(self, now: float) -> None:
        shift = significant(self._stream_clock.offset - self._gps_clock.offset)
        while self._waiting:
            arrived, stamp, fields = self._waiting[0]
            if stamp + shift > self._track.end and now - arrived < LONGEST_GAP:
                return
            self._waiting.popleft()
            self._tag(fields, self._track.at(stamp + shift))

    def _tag(self, fields: dict[str, Any], position: Position) -> None:
        sample = fields.get("sample", 0)
        lat, lon, heading = map(float, self._whereabouts.at(sample if 0 <= sample < 2**63 else 0))
        if math.isfinite(lat):
            position = position._replace(lat=lat, lon=lon)
        known = (
            each for each in (self._heading, heading, position.heading_deg) if math.isfinite(each)
        )
        position = position._replace(heading_deg=next(known, math.nan))
        bearing = (position.heading_deg - fields.get("azimuth_deg", math.nan)) % 360
        self.publish(
            fields | position._asdict() | {"bearing_deg": bearing, "station": self._station}
        )
