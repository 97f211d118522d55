"""A recording as a block."""

from __future__ import annotations

import itertools
import os
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pmt

from gnuradio import gr

from ..formats.opening import open_recording
from ..formats.plausibility import wrong_datatype
from ..formats.recording import Recording, Segment, SegmentReader
from .python_block import sync_block
from .tags import enlarge_buffers, tag_channels

HEADINGS_PER_SECOND = 50


class recording_source(sync_block):
    """A complex stream per channel of a recording, tagged wherever it starts afresh.

    recording: a SigMF recording, collection or archive; .iqf frames; WAV; or a raw file per
        channel.
    channels: if given, the number that it must have. WAV with twice as many is I and Q pairs.
    repeat: go round for ever.

    It is not throttled. A run after one that reached the end starts again from the beginning.
    A failure to read ends the stream, and is kept in `error`.
    """

    def __init__(
        self,
        recording: Recording | str | os.PathLike[str] | Sequence[str | os.PathLike[str]],
        channels: int | None = None,
        repeat: bool = False,
    ) -> None:
        if not isinstance(recording, Recording):
            recording = open_recording(recording, elements=channels)
        if channels not in (None, recording.channels):
            raise ValueError(f"{recording.name} has {recording.channels} channels, not {channels}")
        if recording.count and (wrong := wrong_datatype(recording)) and wrong[0]:
            raise ValueError(wrong[1])
        super().__init__("recording_source", None, [np.complex64] * recording.channels)
        self.recording = recording
        self.error: Exception | None = None
        self.produced = 0
        self._repeat, self._poses = repeat, recording.poses()
        self._has_heading = bool(self._poses.known.heading_deg)
        self._segments: Iterator[Segment] | None = None
        self._reader: SegmentReader | None = None
        self._sample = 0  # the next one's number
        self._overload = False
        enlarge_buffers(self, recording.channels)

    def work(self, _: Any, outputs: list[np.ndarray]) -> int:
        try:
            if self._reader is None:
                if (segment := self._next_segment()) is None:
                    return int(gr.WORK_DONE)
                self._reader, self._sample = SegmentReader(segment), segment.sample
                self._segment = segment
            # After a stop or a lock() the items are counted from 0 again, in mid-segment.
            skipped = self._sample - self._segment.sample
            starts = not self.nitems_written(0) or not (skipped or self._segment.continues)
            if starts:
                self._tag(self._segment.without_first(skipped, self.recording.sample_rate))
            if self._segment.overload != self._overload or (starts and self._overload):
                self._overload = self._segment.overload
                tag_channels(self, 1, overload=self._overload)
            count = self._reader.read_into(list(outputs))
        except OSError as error:
            self.error = error
            return int(gr.WORK_DONE)
        if self._has_heading:
            self._tag_headings(count, starts)
        if not self._reader.left:
            self._reader.close()
            self._reader = None
        self._sample += count
        self.produced += count
        return count

    def _next_segment(self) -> Segment | None:
        if self._segments is None:
            self._segments = (itertools.cycle if self._repeat else iter)(self.recording.segments)
        segment = next(self._segments, None)
        if segment is None:
            self._segments = None
        return segment

    def _tag_headings(self, count: int, starts: bool) -> None:
        """On channel 0, so that a tracker can tell a turn from a source that moves."""
        offsets = [0] * starts
        if self.recording.track is not None and self.recording.sample_rate:
            step = max(round(self.recording.sample_rate / HEADINGS_PER_SECOND), 1)
            offsets = sorted({*offsets, *range(-self._sample % step, count, step)})
        headings = self._poses.at(np.add(self._sample, offsets)).heading_deg if offsets else []
        for offset, heading in zip(offsets, headings, strict=True):
            item = self.nitems_written(0) + offset
            self.add_item_tag(0, item, pmt.intern("heading"), pmt.from_double(heading))

    def _tag(self, segment: Segment) -> None:
        tag_channels(
            self,
            self.recording.channels,
            sample=segment.sample,
            rx_freq=segment.frequency,
            rx_rate=self.recording.sample_rate,
            rx_time=segment.time_ns,
            phase_epoch=segment.phase_epoch,
        )
