"""Tells from poses whether an array is on a drive, and how far it goes."""

from __future__ import annotations

import math

from ..poses import Pose

METRES_PER_DEGREE = 111_200.0  # near enough for the few metres between two poses
#: In m/s. Between the first two it may be a GPS receiver's wander, until it has gone WANDER metres.
#: Above the last it is a jump from one place to another.
WALKING, DRIVING, FASTEST = 0.7, 3.0, 120.0
WANDER = 12.0
PARKED = 60.0  # seconds at rest, after which it is a fixed station again


def _offset(start: Pose, end: Pose) -> complex:
    """North + j east, in metres."""
    east = ((end.lon - start.lon + 180) % 360 - 180) * math.cos(math.radians(start.lat))
    return METRES_PER_DEGREE * complex(end.lat - start.lat, east)


class Odometer:
    """metres, seconds: since the last pose. place: north + j east, in metres from the first."""

    def __init__(self) -> None:
        self._time, self._moved = math.nan, -math.inf
        self._last = self._rest = Pose()
        self.metres, self.seconds, self.place = 0.0, 0.0, 0j

    def advance(self, time: float, pose: Pose) -> bool:
        """Whether the array is on a drive, which includes its short stops."""
        if time < self._time:  # a recording has begun again
            self._moved = -math.inf
        self.seconds = time - self._time if time > self._time else 0.0
        self._time, self.metres = time, 0.0
        if math.isnan(pose.lat + pose.lon):
            return False
        step = 0j if math.isnan(self._last.lat) else _offset(self._last, pose)
        self._last, self.place = pose, self.place + step
        speed = abs(pose.speed)
        if math.isnan(speed):
            speed = abs(step) / self.seconds if self.seconds else 0.0
        driving = time - self._moved < PARKED
        if math.isnan(self._rest.lat) or driving or speed > FASTEST:
            self._rest = pose
        sure = driving or speed > DRIVING or abs(_offset(self._rest, pose)) > WANDER
        if sure and WALKING < speed < FASTEST:
            self.metres, self._moved = speed * self.seconds, time
        return time - self._moved < PARKED
