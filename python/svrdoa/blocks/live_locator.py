"""Keeps a live fix."""

from __future__ import annotations

import math
import threading
import time
from typing import Any

from ..maps.live import RecentBearings, Window, fix_messages
from ..protocols.clock import Clock
from .messages import message_block

MOST_STATIONS = 256
#: Seconds between two counts, while a drive's spectra show one transmitter that stands.
RECOUNT = 10.0
CREDIT = 2.0  # seconds by which the fixes may be ahead of their share of the processor


class live_locator(message_block):
    """`doa` messages from geotaggers to `fix` messages, for each frequency that has new bearings.

    window: seconds within which bearings are crossed. None crosses all since the start. "auto"
        does so once a station has moved, and keeps two minutes for stations that stand.
    interval: the least seconds between fixes.
    error_deg: the standard deviation of a bearing, in place of what is stated or measured.

    Each transmitter gets a message, with lat, lon, radius95_m, time_s, frequency_hz, stations,
    transmitter, transmitters, error_deg, spectra, valid and status. One that moves has east_mps
    and north_mps. A second place that fits is mirror_lat and mirror_lon, and the radius spans both.
    """

    def __init__(
        self, window: Window = None, interval: float = 1.0, error_deg: float | None = None
    ) -> None:
        super().__init__("live_locator", output="fix")
        if not interval > 0:
            raise ValueError(f"the interval must be a positive number of seconds, not {interval}")
        self._window, self._interval, self._error_deg = window, interval, error_deg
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
        pause, owed = self._interval, 0.0
        lone_until: dict[float, float] = {}  # by frequency
        while not self._stopping.wait(pause):
            started, used = time.monotonic(), time.thread_time()
            lone_until = {each: end for each, end in lone_until.items() if end > started}
            with self._lock:
                changed = self._bearings.take_changed()
            for frequency, rows in changed.items():
                if not self._stopping.is_set():
                    count = frequency not in lone_until
                    messages = fix_messages(frequency, rows, self._error_deg, count)
                    if count and len(messages) == 1 and messages[0]["spectra"]:
                        lone_until[frequency] = started + RECOUNT
                    for message in messages:
                        self.publish(message)
            # A quarter of a core. One slow fix is paid for by the quick ones after it.
            owed += 4 * (time.thread_time() - used)
            period = max(self._interval, owed - CREDIT)
            owed = max(owed - period, 0)
            pause = max(period - (time.monotonic() - started), 0)
