"""Turns a course over ground into a heading: holds it at a stop, and notices reversing."""

from __future__ import annotations

import math

from .ground import towards

#: In metres per second: the usual error of a receiver's velocity along each axis, and the speed
#: below which its course is mostly noise.
VELOCITY_ERROR, LEAST_SPEED = 0.2, 1.0
#: Metres that the fixes of a standing receiver stay within.
WANDER = 15.0
#: A car needs over 15 m to turn round. So a course that turns by more degrees than the first,
#: within fewer metres than the second, is a change of gear.
REVERSAL, TURNING_PATH = 120.0, 10.0
#: Whatever has never been faster, in metres per second, may be a person, who turns on the spot.
WALKING_SPEED = 2.5
#: Nobody reverses faster than this, in metres per second, or for more metres than this.
FASTEST_REVERSE, LONGEST_REVERSE = 7.0, 60.0
#: Degrees per metre by which a car that was going straight may have been steered.
STEERING = 0.7
#: Degrees within which a car that creeps must keep to its held course.
CREEPING = 20.0


def _turn(to: float, start: float) -> float:
    return (to - start + 180) % 360 - 180


class CourseFollower:
    """Takes a vehicle's fixes in order.

    A leg is a stretch between two changes of gear. `reversed_legs` says of each whether it was
    driven backwards. Later fixes may correct the last two entries, which a file can make use of.

    velocity_error: of the fixes, in metres per second.
    """

    def __init__(self, velocity_error: float = VELOCITY_ERROR) -> None:
        self.reversed_legs = [False]
        self._velocity_error = velocity_error
        self._course, self._variance, self._curvature = math.nan, 0.0, 0.0
        self._anchor = math.nan, math.nan  # where the course was last known
        self._time = math.nan
        self._path = self._leg_length = self._fastest = 0.0
        self._is_forward = self._was_forward = False  # for certain: this leg, and the one before

    def add(self, time_s: float, lat: float, lon: float, course: float, speed: float) -> float:
        """The direction of travel in degrees, which at a stop is the last one; or NaN."""
        if speed > LEAST_SPEED / 2 and time_s > self._time:
            self._path += speed * (time_s - self._time)
        self._time = time_s
        if speed < LEAST_SPEED:
            return self._held(lat, lon)
        if not math.isfinite(course + speed):
            return math.nan
        self._follow_gear(course, speed)
        self._smooth(course, speed)
        self._anchor, self._path = (lat, lon), 0.0
        return course % 360

    def _held(self, lat: float, lon: float) -> float:
        if math.isnan(self._course):
            return math.nan
        bearing, distance = towards(self._anchor, (lat, lon))
        if distance > WANDER:
            if abs(_turn(float(bearing), self._course)) > CREEPING:
                self._course = math.nan
            self._anchor = lat, lon
        return self._course

    def _follow_gear(self, course: float, speed: float) -> None:
        legs = self.reversed_legs
        if abs(_turn(course, self._course)) > REVERSAL and self._path < TURNING_PATH:
            legs.append(not legs[-1] and self._fastest > WALKING_SPEED)
            self._course = (self._course + 180) % 360
            self._leg_length, self._was_forward, self._is_forward = 0.0, self._is_forward, False
        self._fastest = max(self._fastest, speed)
        self._leg_length += self._path
        if speed > FASTEST_REVERSE or self._leg_length > LONGEST_REVERSE:
            self._is_forward, legs[-1] = True, False
            if len(legs) > 1 and not self._was_forward and self._fastest > WALKING_SPEED:
                legs[-2] = True

    def _smooth(self, course: float, speed: float) -> None:
        """A Kalman filter along the path, since the last course before a stop is the noisiest."""
        noise = math.degrees(self._velocity_error / speed) ** 2
        turn = _turn(course, self._course)
        expected = self._variance + (self._path * (STEERING + self._curvature)) ** 2
        fits = turn**2 < 9 * (expected + noise)
        gain = expected / (expected + noise) if fits else 1.0
        self._course = (self._course + gain * turn if fits else course) % 360
        self._curvature = abs(gain * turn) / max(self._path, 1.0) if math.isfinite(turn) else 0.0
        self._variance = gain * noise
