"""Records channels as SigMF."""

from __future__ import annotations

import itertools
import math
import os
from typing import Any

import numpy as np
import pmt

from gnuradio import gr

from ..formats.sigmf_writer import Capture, SigmfWriter
from ..library.arrays.array import Array
from ..library.kernels import native_blocks
from ..library.poses import Pose, Poses
from ..protocols.live_poses import LivePoses
from .python_block import sync_block
from .tags import time_ns_of
from .track_log import TrackLog

YEAR_2000_NS = 946_684_800 * 10**9


class recording_sink(sync_block):
    """Writes N complex streams as one SigMF recording, which must not exist yet.

    array: an Array, whose geometry and field of view are saved, or the number of channels.
    sample_rate, frequency: as for `channel_selector`, they win over the tags of the stream.
    heading: of +x, in degrees from north. place: latitude and longitude.
    poses: in their place, those of the recording that is being copied.
    gpsd: HOST[:PORT], whose fixes and compass readings are saved as the recording's track.

    A retune or a gap starts a new capture. A failure to write ends the flowgraph, leaves what
    was written readable, and is kept in `error`.
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        array: Array | int,
        sample_rate: float | None = None,
        frequency: float | None = None,
        *,
        datatype: str = "cf32_le",
        heading: float | None = None,
        place: tuple[float, float] | None = None,
        poses: Poses | None = None,
        gpsd: str | LivePoses | None = None,
    ) -> None:
        channels = len(array) if isinstance(array, Array) else array
        super().__init__("recording_sink", [np.complex64] * channels, None)
        self.writer = SigmfWriter(path, channels, sample_rate, datatype=datatype)
        if isinstance(array, Array):
            self.writer.set_array(array)
        self.error: Exception | None = None
        self._capture = Capture(frequency, heading=heading, place=place)
        self._capture_start: int | None = None
        self._poses = poses
        if gpsd and isinstance(gpsd, str):
            report, stated = gr.logger("recording_sink").info, Pose.of(place, heading)
            gpsd = LivePoses(gpsd, report, stated=stated, keep=True)
        self.track_log = TrackLog(gpsd, self.writer) if isinstance(gpsd, LivePoses) else None
        self._rate_is_stated, self._tagged_rate = sample_rate is not None, math.nan
        self._frequency = native_blocks.stream_frequency()
        if frequency is not None:
            self._frequency.state(frequency)

    def work(self, inputs: list[np.ndarray], _: Any) -> int:
        first, count = self.nitems_read(0), len(inputs[0])
        tags = sorted(self.get_tags_in_window(0, 0, count), key=lambda tag: tag.offset)
        changes: dict[int, dict[str, Any]] = {0: {}}
        changes |= {
            offset - first: {str(tag.key): tag.value for tag in own}
            for offset, own in itertools.groupby(tags, lambda tag: tag.offset)
        }
        try:
            for start, end in itertools.pairwise([*changes, count]):
                self._follow(changes[start])
                self.writer.write(np.stack([each[start:end] for each in inputs], axis=1).T)
                self._log_track(end - start)
        except (OSError, ValueError) as error:
            self.error = error
            self.logger.error(f"the recording stops here: {error}")
            return int(gr.WORK_DONE)
        return count

    def start(self) -> bool:
        if self.track_log:
            self.track_log.poses.gpsd.start()
        return True

    def stop(self) -> bool:
        try:
            if self.track_log:
                self.track_log.finish()
        except OSError as error:
            self.error = self.error or error
        self.writer.flush()
        return True

    def _log_track(self, written: int) -> None:
        if self.track_log is None:
            return
        if not (rate := self.writer.sample_rate):
            raise ValueError("a track from gpsd needs the sample rate")
        start_ns = self._capture.time_ns
        since = self.writer.count - (0 if start_ns is None else self._capture_start or 0)
        end = (start_ns or 0) / 1e9 + since / rate
        self.track_log.follow(end - written / rate, end)

    def _follow_rate(self, tagged: float) -> None:
        before = self.writer.sample_rate
        if self._rate_is_stated:
            before = tagged if math.isnan(self._tagged_rate) else self._tagged_rate
        elif not self.writer.count:
            before = self.writer.sample_rate = tagged
        if tagged != before and self.writer.count:
            raise ValueError("the sample rate changed, and a SigMF recording has only one")
        self._tagged_rate = tagged

    def _follow(self, tags: dict[str, Any]) -> None:
        """Start a capture if the tags say that the next sample does not follow on."""
        writer, last = self.writer, self._capture
        if "rx_rate" in tags:
            self._follow_rate(pmt.to_double(tags["rx_rate"]))
        frequency = last.frequency
        if "rx_freq" in tags:
            tagged = pmt.to_double(tags["rx_freq"])
            self._frequency.follow_tag(tagged, not writer.count, self._tagged_rate)
            frequency = self._frequency.value()
        expected = None
        if last.time_ns is not None and writer.sample_rate and self._capture_start is not None:
            elapsed = (writer.count - self._capture_start) / writer.sample_rate
            expected = last.time_ns + round(1e9 * elapsed)

        time_ns = time_ns_of(tags["rx_time"]) if "rx_time" in tags else expected
        jump = 0
        if expected is not None and time_ns is not None and writer.sample_rate:
            jump = round((time_ns - expected) * writer.sample_rate / 1e9)
        lost = pmt.to_uint64(tags["dropped"]) if "dropped" in tags else max(jump, 0)
        epoch = str(tags["phase_epoch"]) if "phase_epoch" in tags else last.phase_epoch
        same = (frequency, epoch) == (last.frequency, last.phase_epoch) and "sample" not in tags
        if self._capture_start is not None and same and not (jump or lost):
            return

        if self._poses is not None and "sample" in tags:
            lat, lon, heading = map(float, self._poses.at(pmt.to_uint64(tags["sample"]))[:3])
            last = last._replace(
                heading=None if math.isnan(heading) else heading,
                place=None if math.isnan(lat) else (lat, lon),
            )
        self._capture = last._replace(frequency=frequency, time_ns=time_ns, phase_epoch=epoch)
        self._capture_start = writer.count
        # A radio that counts from power-on has no date.
        dated = time_ns is not None and time_ns > YEAR_2000_NS
        writer.start_capture(self._capture if dated else self._capture._replace(time_ns=None), lost)
