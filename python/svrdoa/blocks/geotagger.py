"""Adds the place and the compass bearing to `doa` messages."""

from __future__ import annotations

import math
import threading
import time
from typing import Any

from gnuradio import gr

from ..library.models.model import Model
from ..library.poses import Pose, Poses
from ..protocols.live_poses import LivePoses
from .messages import message_block


class geotagger(message_block):
    """`doa` to `doa`, with station, lat, lon, alt_m, speed, heading_deg and bearing_deg added.

    A message with mirror_azimuth_deg also gets mirror_bearing_deg.

    place: latitude and longitude.
    heading: of the array's +x axis, in degrees clockwise from true north.
    gpsd: HOST[:PORT], which gives whichever of those is None. Its heading is a compass's, or else
        the course over ground, which is held at a stop. Each message waits for the next fix.
    poses: those of a recording, which come before gpsd's.
    model: if it was trained on a drive, its GPS lag is taken out of gpsd's heading.
    """

    def __init__(
        self,
        place: tuple[float, float] | None = None,
        heading: float | None = None,
        gpsd: str | None = None,
        station: str = "",
        poses: Poses | None = None,
        model: Model | None = None,
    ) -> None:
        super().__init__("geotagger", output="doa")
        self.set_place(place)
        self.set_heading(heading)
        self._station, self._poses = station, poses
        self._lock, self._live = threading.Lock(), None
        if gpsd:
            report, mount = gr.logger("geotagger").info, getattr(model, "mount", None)
            self._live = LivePoses(gpsd, report, mount, on_reading=self._release)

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
        if self._live:
            self._live.gpsd.start()
        return True

    def stop(self) -> bool:
        if self._live:
            self._live.gpsd.stop()
            self._release(everything=True)
        return True

    def receive(self, fields: dict[str, Any]) -> None:
        if self._live is None:
            self._tag(fields, Pose())
            return
        stated = fields.get("time_s", math.nan)
        stamp = stated if math.isfinite(stated) else time.time()
        self._live.hold(stamp, (stamp, fields))
        self._release()

    def _release(self, everything: bool = False) -> None:
        assert self._live is not None
        with self._lock:  # so that the messages keep their order
            for stamp, fields in self._live.ready(everything):
                self._tag(fields, self._live.at(stamp))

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
