"""A multichannel recording, whatever form it is stored in."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Protocol

import numpy as np

from ..library.driving.gps_track import GpsTrack
from ..library.driving.mount import Mount
from ..library.poses import LONGEST_GAP, Pose, Poses
from .datatype import Datatype

MAX_CHANNELS = 64  # as many as an array may have elements
#: Puts the next samples, so many of them, at the start of a complex64 array per channel.
Fill = Callable[[list[np.ndarray], int], None]


def without_common_height(points: np.ndarray) -> np.ndarray:
    """(N, 3) points as (N, 2), if all have the same z."""
    return points[:, :2] if np.all(points[:, 2] == points[:1, 2]) else points


class StoredChannels(Protocol):
    """Some of a segment's channels, in one file."""

    @property
    def path(self) -> Path: ...

    @property
    def channels(self) -> int: ...

    def without_first(self, skipped: int) -> StoredChannels: ...

    def opened(self) -> AbstractContextManager[Fill]: ...


@dataclass(frozen=True)
class Part:
    """Where some of a segment's channels lie, interleaved, from byte `offset` on."""

    path: Path
    offset: int
    channels: int
    datatype: Datatype

    @property
    def step_bytes(self) -> int:
        return self.channels * self.datatype.sample_bytes

    def without_first(self, skipped: int) -> Part:
        return replace(self, offset=self.offset + skipped * self.step_bytes)

    @contextmanager
    def opened(self) -> Iterator[Fill]:
        buffer = np.empty(0, np.uint8)

        def fill(outputs: list[np.ndarray], count: int) -> None:
            nonlocal buffer
            size = count * self.step_bytes
            if len(buffer) < size:
                buffer = np.empty(size, np.uint8)
            if file.readinto(buffer[:size].data) != size:
                raise OSError(f"{self.path} ended early: it was cut short while being read")
            self.datatype.decode(buffer[:size], outputs)

        with self.path.open("rb") as file:
            file.seek(self.offset)
            yield fill


@dataclass(frozen=True)
class Segment:
    """Samples without a gap or a retune. What is not known is None.

    sample: the first one's number in the recording. frequency: hertz. time_ns: Unix time.
    heading: of +x, in degrees from north. place: latitude and longitude.
    phase_epoch: the receiver's name for a stretch in which its phases held.
    continues: it follows on from the segment before, which is merely stored apart.
    overload: the radio flagged these samples as clipped.
    """

    sample: int
    count: int
    parts: tuple[StoredChannels, ...]
    frequency: float | None = None
    time_ns: int | None = None
    heading: float | None = None
    place: tuple[float, float] | None = None
    phase_epoch: str | None = None
    continues: bool = False
    overload: bool = False

    def without_first(self, skipped: int, sample_rate: float | None) -> Segment:
        """The samples after the first `skipped`."""
        time_ns = self.time_ns
        if time_ns is not None and skipped:
            time_ns = time_ns + round(1e9 * skipped / sample_rate) if sample_rate else None
        return replace(
            self,
            sample=self.sample + skipped,
            count=self.count - skipped,
            parts=tuple(part.without_first(skipped) for part in self.parts),
            time_ns=time_ns,
        )


@dataclass(frozen=True)
class Label:
    """The true direction of a signal in some samples, in this module's angles."""

    sample: int
    count: int
    azimuth: float
    elevation: float | None = None
    name: str = ""


@dataclass(frozen=True)
class Recording:
    """What is not known is None.

    points: the elements', (N, 3) in metres. sample_rate: hertz. channel_index: of its first channel
    in the array. track: its times are seconds from sample 0. mount: has the lag of its headings.
    view: the array's azimuth_range and elevation_range, if it states them.
    stated_pose: what the user says in place of the track's and the segments' values.
    is_real: the samples are the analytic signal of real ones at twice the rate. The band then runs
    from 0 Hz up, and its centre has no DC spike.
    """

    name: str
    channels: int
    segments: list[Segment]
    sample_rate: float | None = None
    points: np.ndarray | None = None
    labels: list[Label] = field(default_factory=list)
    channel_index: int | None = None
    track: GpsTrack | None = None
    stated_pose: Pose = field(default_factory=Pose)

    is_raw: bool = False  # nothing in the files says what they hold
    is_real: bool = False
    wave_speed: float | None = None  # metres per second
    view: dict[str, tuple[float, float]] = field(default_factory=dict)
    mount: Mount | None = None

    @property
    def positions(self) -> np.ndarray | None:
        """(N, 2) in metres if the elements are at one height, or else (N, 3)."""
        return None if self.points is None else without_common_height(self.points)

    @property
    def count(self) -> int:
        """Samples per channel."""
        return sum(segment.count for segment in self.segments)

    @property
    def longest_run(self) -> int:
        """The most samples in a row without a gap or a retune."""
        longest = run = 0
        for segment in self.segments:
            run = segment.count + run * segment.continues
            longest = max(longest, run)
        return longest

    def poses(self) -> Poses:
        """By sample number: from the track, or else each segment's own place and heading."""
        poses = Poses("middle_sample", self.sample_rate or 1.0).stating(self.stated_pose)
        starts, track = [segment.sample for segment in self.segments], self.track
        # A capture for each fix is a track too, and has the lag that training on it found.
        often = len(starts) > 2 and np.median(np.diff(starts)) < LONGEST_GAP * (
            self.sample_rate or 0
        )
        track = self.gps_track() if self.mount and often else track
        if track is None or self.sample_rate is None:
            own = [(*(s.place or (None, None)), s.heading) for s in self.segments]
            poses.add(starts, Pose(*np.array(own, float).T), stands=True)
            return poses
        seconds, samples = self.timeline()

        def sample_at(times: np.ndarray) -> np.ndarray:
            beyond = times - np.clip(times, seconds[0], seconds[-1])
            return np.interp(times, seconds, samples) + beyond * self.sample_rate

        return track.poses(self.mount, poses, sample_at)

    def gps_track(self) -> GpsTrack | None:
        """The track, or else the places and headings of the captures as one, if they have any."""
        if self.track is not None or not any(each.place for each in self.segments):
            return self.track
        own = [(*(s.place or (None, None)), s.heading) for s in self.segments]
        lat, lon, heading = np.array(own, float).T
        return GpsTrack(self.timeline()[0][::2], lat=lat, lon=lon, heading_deg=heading)

    @property
    def start_time(self) -> float:
        """Of sample 0, in seconds. It is Unix time if the recording has a date."""
        first = self.segments[0]
        return (first.time_ns or 0) / 1e9 - first.sample / (self.sample_rate or 1)

    def timeline(self) -> tuple[np.ndarray, np.ndarray]:
        """Each segment's start and end: in seconds from sample 0, and as sample numbers."""
        rate, first = self.sample_rate or 1, self.segments[0]
        edges = []
        for each in self.segments:
            start = each.sample / rate
            if each.time_ns is not None and first.time_ns is not None:
                start = first.sample / rate + (each.time_ns - first.time_ns) / 1e9
            edges += [(start + step / rate, each.sample + step) for step in (0, each.count)]
        seconds, samples = np.transpose(edges)
        return seconds, samples

    def tuned_to(self, frequency: float) -> Recording:
        """The same, with every segment at `frequency`."""
        return replace(self, segments=[replace(s, frequency=frequency) for s in self.segments])

    def between(self, first: int, end: int) -> Recording:
        """The samples numbered from `first` up to `end`."""
        kept = []
        for segment in self.segments:
            skipped = max(first - segment.sample, 0)
            count = min(segment.count, end - segment.sample) - skipped
            if count > 0:
                kept.append(replace(segment.without_first(skipped, self.sample_rate), count=count))
        return replace(self, segments=kept)

    def pieces(self, size: int = 1 << 16) -> Iterator[tuple[Segment, np.ndarray]]:
        """All the samples, as (N, at most `size`) arrays with their segments."""
        for segment in self.segments:
            with SegmentReader(segment) as reader:
                while reader.left:
                    samples = np.empty((self.channels, min(size, reader.left)), np.complex64)
                    reader.read_into(list(samples))
                    yield segment, samples

    def read(self) -> np.ndarray:
        """All the samples at once: (N, count), complex64."""
        empty = np.empty((self.channels, 0), np.complex64)
        return np.concatenate([empty, *(samples for _, samples in self.pieces())], axis=1)


class SegmentReader(ExitStack):
    """Reads one segment from start to end, in constant memory."""

    def __init__(self, segment: Segment) -> None:
        super().__init__()
        self.left = segment.count
        self._parts = segment.parts
        self._fills = [self.enter_context(part.opened()) for part in segment.parts]

    def read_into(self, outputs: list[np.ndarray]) -> int:
        """Fill a complex64 array per channel as far as the segment goes; return the count."""
        count = min(self.left, *map(len, outputs))
        channel = 0
        for part, fill in zip(self._parts, self._fills, strict=True):
            fill(outputs[channel : channel + part.channels], count)
            channel += part.channels
        self.left -= count
        return count
