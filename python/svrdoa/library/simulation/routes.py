"""The ways that a simulated car takes. Points are metres east and north."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

BLOCK = 140.0  # metres between streets
STEP = 0.25  # metres between the points of a route
CORNER_RADIUS = 10.0
CRUISING, CORNERING = 12.0, 4.5  # metres per second
ACCELERATION = 1.8  # metres per second squared


@dataclass(frozen=True, eq=False)
class Route:
    """time_s: (K,), rising. points: (K, 2). heading_deg: (K,), from north and unwrapped."""

    time_s: np.ndarray
    points: np.ndarray
    heading_deg: np.ndarray

    def place(self, times: ArrayLike) -> np.ndarray:
        """(..., 2)."""
        moments = np.asarray(times, float)
        return np.stack([np.interp(moments, self.time_s, axis) for axis in self.points.T], axis=-1)

    def heading(self, times: ArrayLike) -> np.ndarray:
        return np.interp(np.asarray(times, float), self.time_s, self.heading_deg)

    def velocity(self, times: ArrayLike) -> np.ndarray:
        """(..., 2), in metres per second."""
        return (self.place(np.add(times, 0.05)) - self.place(np.subtract(times, 0.05))) / 0.1


def standing(point: ArrayLike, heading: float = 0.0) -> Route:
    return Route(np.zeros(1), np.array([point], float), np.array([heading]))


def loops(
    seconds: float,
    centre: ArrayLike = (0.0, 0.0),
    radius: float = 10.0,
    speed: float = 3.5,
    eights: bool = True,
) -> Route:
    """Figures of eight through `centre`, or else circles that all turn right."""
    steps = np.arange(int((seconds + 5) * speed / STEP))
    loop = steps * STEP // (2 * np.pi * radius)
    turns = (-1.0) ** (loop * eights) * STEP / radius
    return _driven(centre, 0.0, turns, np.full(len(steps), speed), np.zeros(len(steps)))


def streets(
    seconds: float, seed: int = 0, start: tuple[int, int] = (-3, -4), reach: int = 6
) -> Route:
    """A random way through the grid, from the crossing `start`. It waits at one crossing in four.

    reach: the blocks from the middle of the town to its edge.
    """
    draws = np.random.default_rng([seed, 1])
    crossing, way = complex(*start), 1 + 0j
    straight, bend = round((BLOCK - 2 * CORNER_RADIUS) / STEP), round(2 * CORNER_RADIUS / STEP)
    turns, waits = [np.zeros(bend // 2)], [np.zeros(bend // 2)]
    for _ in range(int(seconds * CRUISING / BLOCK) + 2):
        crossing += way
        ahead = {side: crossing + way * (-1j) ** side for side in (0, 1, -1)}
        inside = [k for k, each in ahead.items() if max(abs(each.real), abs(each.imag)) <= reach]
        side = int(draws.choice([*inside, *[0, 0] * (0 in inside)] or [1]))
        way *= (-1j) ** side
        count = round(np.pi / 2 * CORNER_RADIUS / STEP) if side else bend
        turns += [np.zeros(straight), np.full(count, side * np.pi / 2 / count)]
        waits += [np.zeros(straight), np.zeros(count)]
        waits[-2][-12] = draws.uniform(5, 25) * (draws.random() < 0.25)
    turn, wait = np.concatenate(turns), np.concatenate(waits)
    limit = np.where(wait > 0, 0, np.where(turn == 0, CRUISING, CORNERING))
    return _driven(np.multiply(start, BLOCK), 90.0, turn, limit, wait)


def _driven(
    start: ArrayLike, heading: float, turns: np.ndarray, limit: np.ndarray, waits: np.ndarray
) -> Route:
    """At each step: the turn in radians to the right, the speed limit, and the seconds waited."""
    way = np.radians(heading) + np.cumsum(turns) - turns / 2
    points = np.asarray(start) + STEP * np.cumsum(np.c_[np.sin(way), np.cos(way)], axis=0)
    # The square of the speed rises and falls by at most this much along the way.
    gained = 2 * ACCELERATION * STEP * np.arange(len(turns))
    rising = np.minimum.accumulate(limit**2 - gained) + gained
    falling = np.minimum.accumulate((limit**2 + gained)[::-1])[::-1] - gained
    speed = np.sqrt(np.maximum(np.minimum(rising, falling), 0))
    spent = np.r_[0, 2 * STEP / (speed[1:] + speed[:-1])]
    # A point where the car waits is there twice: when it comes, and when it leaves.
    rows = np.repeat(np.arange(len(turns)), 1 + (waits > 0))
    again = np.r_[False, np.diff(rows) == 0]
    times = np.cumsum(np.where(again, waits[rows], spent[rows]))
    return Route(times - 2, points[rows], np.degrees(way + turns / 2)[rows])
