"""Reads one SigMF recording.

The `sigmf` package is not used for the samples: it misreads header bytes and offsets, and
centres unsigned bytes on 128.
"""

from __future__ import annotations

import os
from bisect import bisect_right
from dataclasses import replace
from pathlib import Path

import numpy as np

from . import sigmf_fields as sigmf
from .datatype import Datatype
from .recording import MAX_CHANNELS, Label, Part, Recording, Segment
from .sigmf_fields import Fields

META, DATA = ".sigmf-meta", ".sigmf-data"


def sigmf_paths(path: str | os.PathLike[str]) -> tuple[Path, Path]:
    """The metadata and data files, from either of them or from their common name."""
    base = os.fspath(path).removesuffix(META).removesuffix(DATA)
    return Path(base + META), Path(base + DATA)


def read_metadata(path: Path) -> Fields:
    with path.open("rb") as file:
        return sigmf.parse_json(file.read(min(path.stat().st_size, sigmf.MAX_METADATA_BYTES + 1)))


def data_name(document: Fields) -> str | None:
    """The data file's name, where it is not the usual one."""
    name = sigmf.section(document, "global").get("core:dataset")
    if name and (Path(str(name)).name != name or name == ".."):
        raise ValueError(f"core:dataset must name a file beside it, not {name!r}")
    return name


def read_sigmf(path: str | os.PathLike[str]) -> Recording:
    """Open a recording whose channels are interleaved. No samples are read yet."""
    meta_path, data_path = sigmf_paths(path)
    try:
        document = read_metadata(meta_path)
        data_path = meta_path.with_name(data_name(document) or data_path.name)
        if not data_path.is_file():
            raise ValueError(f"its data file {data_path} is missing")
        return describe(str(meta_path), document, data_path, 0, data_path.stat().st_size)
    except ValueError as error:
        raise ValueError(f"{meta_path}: {error}") from None


def describe(name: str, document: Fields, path: Path, offset: int, size: int) -> Recording:
    """The recording whose data is the `size` bytes of `path` from `offset` on."""
    header = sigmf.section(document, "global")
    if "core:datatype" not in header:
        raise ValueError("it is not SigMF metadata: core:datatype is missing")
    channels = sigmf.whole(header, "core:num_channels", 1)
    if not 1 <= channels <= MAX_CHANNELS:
        raise ValueError(f"core:num_channels must be from 1 to {MAX_CHANNELS}, not {channels}")
    data = Part(path, offset, channels, Datatype.named(header["core:datatype"]))
    rate = sigmf.positive(header, "core:sample_rate")

    captures = sigmf.objects(document, "captures") or [{}]
    starts = [sigmf.whole(capture, "core:sample_start") for capture in captures]
    if starts != sorted(starts):
        raise ValueError("the captures are not in the order of their core:sample_start")
    # The specification has indices both absolute and relative to core:offset.
    origin = sigmf.whole(header, "core:offset")
    origin = origin if starts[0] >= origin else 0
    starts = [start - origin for start in starts]

    end = offset + size - sigmf.whole(header, "core:trailing_bytes")
    segments = _segments(captures, starts, data, end, sigmf.place(header))
    segments = _with_times(segments, captures, rate)
    labels = _labels(document, captures, segments, origin)
    kept = [
        segment
        for segment, capture in zip(segments, captures, strict=True)
        if segment.count and _holds_antenna_signal(capture)
    ]
    index = (
        sigmf.whole(header, "spatial:channel_index") if "spatial:channel_index" in header else None
    )
    geometry = _geometry(header, captures, channels)
    recording = Recording(name, channels, kept, rate, geometry, labels, index, sigmf.track(header))
    # One that has been retuned or resampled since no longer starts at 0 Hz.
    from_zero = all(2 * (segment.frequency or 0) == rate for segment in kept)
    return replace(
        recording,
        is_real=from_zero and header.get("svrdoa:from_real") is True,
        wave_speed=sigmf.positive(header, "svrdoa:wave_speed"),
        view=sigmf.view(header),
    )


def _holds_antenna_signal(capture: Fields) -> bool:
    noise_on = "spatial:calibration" in capture or capture.get("krakensdr:noise_source")
    return not noise_on and capture.get("krakensdr:phase_state", 4) == 4


def _segments(
    captures: list[Fields],
    starts: list[int],
    data: Part,
    end: int,
    place: tuple[float, float] | None,
) -> list[Segment]:
    """One per capture. A recording that was cut short ends at its last whole sample."""
    segments, skipped = [], 0
    for capture, start, stop in zip(captures, starts, [*starts[1:], 2**62], strict=True):
        skipped += sigmf.whole(capture, "core:header_bytes")
        offset = data.offset + skipped + start * data.step_bytes
        segments.append(
            Segment(
                start,
                max(min(stop - start, (end - offset) // data.step_bytes), 0),
                (replace(data, offset=offset),),
                sigmf.positive(capture, "core:frequency"),
                sigmf.time_ns(capture),
                sigmf.heading(capture),
                sigmf.place(capture) or place,
                str(capture.get("svrdoa:phase_epoch", "")) or None,
            )
        )
    return segments


def _with_times(
    segments: list[Segment], captures: list[Fields], rate: float | None
) -> list[Segment]:
    """Time each capture that has none from the last that has, counting lost samples."""
    if rate is None:
        return segments
    timed, known_time, known_index, lost = [], 0, None, 0
    for segment, capture in zip(segments, captures, strict=True):
        index = sigmf.whole(capture, "core:global_index", segment.sample + lost)
        lost = index - segment.sample
        if segment.time_ns is not None:
            known_time, known_index = segment.time_ns, index
        elif known_index is None:
            known_index = lost
        elapsed = round(1e9 * (index - known_index) / rate)
        timed.append(replace(segment, time_ns=max(known_time + elapsed, 0)))
    return timed


def _geometry(header: Fields, captures: list[Fields], channels: int) -> np.ndarray | None:
    layouts = [p for p in map(sigmf.positions, [header, *captures]) if p is not None]
    if not layouts:
        return None
    if not all(np.array_equal(layout, layouts[0]) for layout in layouts):
        raise ValueError("spatial:element_geometry changes between captures")
    points = layouts[0]
    if len(points) != channels and len(points) == sigmf.whole(header, "spatial:num_elements"):
        first = sigmf.whole(header, "spatial:channel_index")
        points = points[first : first + channels]
    if len(points) != channels:
        raise ValueError(f"it has {channels} channels, but positions for {len(points)} elements")
    return points


def _labels(
    document: Fields, captures: list[Fields], segments: list[Segment], origin: int
) -> list[Label]:
    starts = [segment.sample for segment in segments]
    labels = []
    for note in sigmf.objects(document, "annotations"):
        start = sigmf.whole(note, "core:sample_start") - origin
        own = segments[max(bisect_right(starts, start) - 1, 0)]
        count = sigmf.whole(note, "core:sample_count", own.sample + own.count - start)
        labels.append(sigmf.label(note, "spatial:signal_bearing", start, count))
    if not any(labels):
        labels = [
            sigmf.label(capture, "spatial:emitter_bearing", segment.sample, segment.count)
            for capture, segment in zip(captures, segments, strict=True)
        ]
    return [label for label in labels if label is not None]
