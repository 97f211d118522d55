"""Keeps a live fix."""

from __future__ import annotations

import math
import threading
import time
from typing import Any

from ..maps.live import RecentBearings, fix_message
from ..protocols.clock import Clock
from .messages import message_block

MOST_STATIONS = 256


class live_locator(message_block):
    """`doa` messages from geotaggers to `fix` messages, one per frequency that has new bearings.

    window: seconds within which several stations' bearings are crossed. None crosses all since
        the start, as one station on a drive needs. interval: the least seconds between fixes.

    A fix has lat, lon, radius95_m, time_s, frequency_hz, stations, valid and status. Where mirror
    bearings leave a second place open, it is mirror_lat and mirror_lon, and the radius spans both.
    """

    def __init__(self, window: float | None = None, interval: float = 1.0) -> None:
        super().__init__("live_locator", output="fix")
        if not interval > 0:
            raise ValueError(f"the interval must be a positive number of seconds, not {interval}")
        self._window, self._interval = window, interval
        self._lock, self._stopping = threading.Lock(), threading.Event()
        self._thread: threading.Thread | None = None
        self._clocks: dict[str, Clock] = {}
        self.clear()

    def clear(self) -> None:
        """Forget the bearings so far."""
        with self._lock:
            self._bearings = RecentBearings(self._window)

    def receive(self, fields: dict[str, Any]) -> None:
        if len(self._clocks) > MOST_STATIONS:
            self._clocks.clear()
        clock = self._clocks.setdefault(fields.get("station", ""), Clock())
        taken = clock.read(fields.get("time_s", math.nan), time.time())
        with self._lock:
            self._bearings.add(fields, taken)

    def start(self) -> bool:
        self._stopping.clear()
        # A thread of its own, since a fix takes longer than bearings may wait.
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()
        return True

    def stop(self) -> bool:
        self._stopping.set()
        if self._thread:
            self._thread.join()
        return True

    def _run(self) -> None:
        pause = self._interval
        while not self._stopping.wait(pause):
            started = time.monotonic()
            with self._lock:
                changed = self._bearings.take_changed()
            for frequency, rows in changed.items():
                if not self._stopping.is_set():
                    self.publish(fix_message(frequency, rows))
            pause = max(self._interval, 3 * (time.monotonic() - started))  # a quarter of a core
