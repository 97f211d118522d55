"""Adds the place and the compass bearing to `doa` messages."""

from __future__ import annotations

import math
import threading
import time
from collections import deque
from typing import Any

from gnuradio import gr

from ..library.poses import LONGEST_GAP, Pose, Poses
from ..protocols.clock import Clock, significant
from ..protocols.gpsd import Gpsd
from .messages import message_block

MOST_FIXES = 3000


class geotagger(message_block):
    """`doa` to `doa`, with station, lat, lon, alt_m, speed, heading_deg and bearing_deg added.

    A message with mirror_azimuth_deg also gets mirror_bearing_deg.

    place: latitude and longitude.
    heading: of the array's +x axis, in degrees clockwise from true north.
    gpsd: HOST[:PORT], which gives whichever of those is None. Its heading is the course over
        ground, so there is none while standing still. Each message waits for the next fix.
    poses: those of a recording, which come before gpsd's.
    """

    def __init__(
        self,
        place: tuple[float, float] | None = None,
        heading: float | None = None,
        gpsd: str | None = None,
        station: str = "",
        poses: Poses | None = None,
    ) -> None:
        super().__init__("geotagger", output="doa")
        self.set_place(place)
        self.set_heading(heading)
        self._station, self._poses = station, poses
        self._gpsd = Gpsd(gpsd, self._on_fix, gr.logger("geotagger").info) if gpsd else None
        self._lock, self._track = threading.Lock(), Poses(most=MOST_FIXES)
        self._stream_clock, self._gps_clock = Clock(), Clock()
        self._waiting: deque[tuple[float, float, dict[str, Any]]] = deque()

    def set_place(self, place: tuple[float, float] | None) -> None:
        Pose.of(place, None)  # refuses what is no place
        self._place = place

    def place(self) -> tuple[float, float] | None:
        return self._place

    def set_heading(self, heading: float | None) -> None:
        self._heading = heading

    def heading(self) -> float | None:
        return self._heading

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
            self._tag(fields, Pose())
            return
        now = time.time()
        stated = fields.get("time_s", math.nan)
        stamp = stated if math.isfinite(stated) else now
        with self._lock:
            self._stream_clock.read(stamp, now)
            self._waiting.append((now, stamp, fields))
            self._release(now)

    def _on_fix(self, gps_time: float, pose: Pose) -> None:
        now = time.time()
        with self._lock:
            if gps_time != self._track.end:
                self._gps_clock.read(gps_time, now)
            self._track.add(gps_time, pose)
            self._release(now)

    def _release(self, now: float) -> None:
        shift = significant(self._stream_clock.offset - self._gps_clock.offset)
        while self._waiting:
            arrived, stamp, fields = self._waiting[0]
            if stamp + shift > self._track.end and now - arrived < LONGEST_GAP:
                return
            self._waiting.popleft()
            self._tag(fields, self._track.at(stamp + shift))

    def _tag(self, fields: dict[str, Any], from_gpsd: Pose) -> None:
        pose = Pose.of(self._place, self._heading)
        if self._poses is not None:
            pose = pose.otherwise(self._poses.at(fields.get(self._poses.clock, math.nan)))
        own = Pose(heading_deg=fields.get("heading_deg", math.nan))
        added = {
            name: float(value)
            for name, value in pose.otherwise(from_gpsd).otherwise(own)._asdict().items()
        }
        for answer in ("", "mirror_") if "mirror_azimuth_deg" in fields else ("",):
            azimuth = fields.get(f"{answer}azimuth_deg", math.nan)
            added[f"{answer}bearing_deg"] = (added["heading_deg"] - azimuth) % 360
        self.publish(fields | added | {"station": self._station})
