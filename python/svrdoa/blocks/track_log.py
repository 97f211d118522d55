"""Keeps gpsd's fixes in a recording while it is written."""

from __future__ import annotations

import math
import time

from ..formats.sigmf_writer import SigmfWriter
from ..protocols.live_poses import LivePoses

#: The metadata is rewritten whole: at most every so many seconds, and in this share of the time.
INTERVAL, SHARE = 2.0, 0.02
#: Seconds of fixes after the last sample. A course that is late needs them.
AFTER = 0.8


class TrackLog:
    """poses: must keep their readings. count: the fixes that were written."""

    def __init__(self, poses: LivePoses, writer: SigmfWriter) -> None:
        self.poses, self._writer, self.count = poses, writer, 0
        self._start = self._end = math.nan
        self._due = 0.0

    def follow(self, first_s: float, end_s: float) -> None:
        """Samples between these two times of the stream have just been written."""
        self._start, self._end = first_s if math.isnan(self._start) else self._start, end_s
        self.poses.hear(end_s)
        if (began := time.monotonic()) >= self._due:
            self._write()
            self._due = began + max(INTERVAL, (time.monotonic() - began) / SHARE)

    def finish(self) -> None:
        if not math.isnan(self._end):
            self.poses.wait_for(self._end + AFTER)
            self._write()
        self.poses.gpsd.stop()

    def _write(self) -> None:
        # One fix alone would be read as a place that holds throughout.
        if len(track := self.poses.track()) > 1:
            self._writer.set_track(track.shifted(-self._start).stating(self.poses.stated))
            self.count = sum(map(math.isfinite, track.columns["lat"]))
