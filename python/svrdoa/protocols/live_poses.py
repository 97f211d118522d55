"""Poses that come from gpsd while the samples come from a radio."""

from __future__ import annotations

import math
import threading
import time
from collections import deque
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..library.angles import azimuth_error
from ..library.driving.course import LEAST_SPEED, REVERSAL, CourseFollower
from ..library.driving.gps_track import GpsTrack
from ..library.driving.ground import towards
from ..library.driving.mount import Mount
from ..library.poses import LONGEST_GAP, Pose, Poses
from .clock import AGREEMENT, Clock, significant
from .gpsd import Gpsd, Reading

MOST_FIXES = 3000
#: Seconds: between the compass readings that are kept, and between the places that give a course.
COMPASS_INTERVAL, BASELINE = 0.09, 0.9


class LivePoses(Poses):
    """Poses by the time of a stream, whose clock need not be the GPS's.

    A pose is known only once the next fix has come. So `hold` keeps whatever needs one, and `ready`
    gives it back.

    address: gpsd's HOST[:PORT]. report: is told of each change of its status.
    mount: has the heading's lag. stated: wins where it is known.
    on_reading: is called after each one, on gpsd's thread. keep: every reading, for `track`.
    """

    def __init__(
        self,
        address: str,
        report: Callable[[str], None],
        mount: Mount | None = None,
        stated: Pose | None = None,
        on_reading: Callable[[], None] = lambda: None,
        keep: bool = False,
    ) -> None:
        super().__init__(most=MOST_FIXES)
        self.gpsd, self.mount = Gpsd(address, self.receive, report), mount or Mount()
        self.stated, self._on_reading = stated or Pose(), on_reading
        self._lock, self._follower = threading.RLock(), CourseFollower()
        self._stream_clock, self._gps_clock = Clock(), Clock()
        self._held: deque[tuple[float, float, Any]] = deque()
        self._readings: deque[Reading] = deque(maxlen=None if keep else 0)
        self._heard = math.nan
        self._compass = self._earlier = Reading(-math.inf)

    @property
    def known(self) -> Pose:
        """All of it, in time."""
        return Pose(*[True] * len(Pose._fields))

    @property
    def _shift(self) -> float:
        """From the stream's clock to the GPS's."""
        return significant(self._stream_clock.offset - self._gps_clock.offset)

    def at(self, moments: ArrayLike) -> Pose:
        with self._lock:
            return super().at(np.add(moments, self._shift))

    def hear(self, time_s: float) -> None:
        """The stream has just reached this time."""
        with self._lock:
            if time_s != self._heard:  # which would be taken for a new start
                self._stream_clock.read(time_s, time.time())
            self._heard = time_s

    def covers(self, time_s: float) -> bool:
        with self._lock:
            return time_s + self._shift <= min(self.end, self._headings.end)

    def hold(self, time_s: float, item: Any) -> None:
        """Keeps something that has just come, and needs the poses up to this time."""
        with self._lock:
            self.hear(time_s)
            self._held.append((time.time(), time_s, item))

    def ready(self, everything: bool = False) -> list[Any]:
        """In order, the items whose poses have come, or are overdue."""
        items, oldest = [], time.time() - self.patience
        with self._lock:
            held = self._held
            while held and (everything or held[0][0] < oldest or self.covers(held[0][1])):
                items.append(held.popleft()[2])
        return items

    @property
    def patience(self) -> float:
        """Seconds within which a pose comes, if it comes at all."""
        return LONGEST_GAP + max(self.mount.lag_s, 0)

    def wait_for(self, time_s: float) -> None:
        """At the stream's end, while gpsd gives fixes."""
        deadline = time.monotonic() + self.patience
        while self.gpsd.has_fix and not self.covers(time_s) and time.monotonic() < deadline:
            time.sleep(0.02)

    def track(self) -> GpsTrack:
        """The readings that were kept, by the stream's clock."""
        with self._lock:
            readings, shift = list(self._readings), self._shift
        columns = np.reshape(readings, (-1, len(Reading._fields))).T
        return GpsTrack(**dict(zip(Reading._fields, columns, strict=True))).shifted(-shift)

    def receive(self, reading: Reading) -> None:
        now = time.time()
        with self._lock:
            if math.isnan(reading.time_s):
                reading = reading._replace(time_s=now - significant(self._gps_clock.offset))
            elif reading.time_s != self.end:
                self._gps_clock.read(reading.time_s, now)
            if math.isfinite(reading.lat):
                self._add_fix(reading)
            elif abs(reading.time_s - self._compass.time_s) > COMPASS_INTERVAL:
                self._compass = reading
                self._readings.append(reading)
                self._add_heading(reading.time_s, reading.compass_deg, "compass")
        self._on_reading()

    def _add_fix(self, fix: Reading) -> None:
        self._readings.append(fix)
        moment, course, speed, source = fix.time_s, fix.course_deg, fix.speed, "course"
        since = fix.time_s - self._earlier.time_s
        if abs(since) >= BASELINE:
            if math.isnan(speed) and 0 < since <= LONGEST_GAP:  # a receiver that gives places alone
                course, distance = map(float, towards(self._earlier[1:3], fix[1:3]))
                moment, speed, source = moment - since / 2, distance / since, "positions"
            self._earlier = fix
        elif math.isnan(speed):
            self.add_places(fix.time_s, Pose(fix.lat, fix.lon, alt_m=fix.alt_m))
            return

        travel = self._follower.add(fix.time_s, fix.lat, fix.lon, course, speed)
        backwards = self._follower.reversed_legs[-1]
        if abs(fix.time_s - self._compass.time_s) < LONGEST_GAP:
            against = abs(azimuth_error(course, self._compass.compass_deg)) > REVERSAL
            backwards = bool(against and speed >= LEAST_SPEED)
        else:
            self._add_heading(moment, travel + 180 * backwards, source)
        signed = 0 - speed if backwards else speed
        self.add_places(fix.time_s, Pose(fix.lat, fix.lon, alt_m=fix.alt_m, speed=signed))

    def _add_heading(self, time_s: float, degrees: float, source: str) -> None:
        moment = time_s - self.mount.lag_of(source)
        # A little earlier than the last is another source's lag. Much earlier is a new clock.
        if not 0 < self._headings.end - moment < AGREEMENT + abs(self.mount.lag_s):
            self.add_headings(moment, degrees % 360)
