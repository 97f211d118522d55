"""SigMF collections and archives: a recording per channel, read as one.

The `sigmf` package fails on the older form of entry, and reads one recording of an archive.
"""

from __future__ import annotations

import tarfile
from dataclasses import replace
from pathlib import Path, PurePosixPath

import numpy as np

from . import sigmf_fields as sigmf
from .channel_files import natural_order
from .recording import MAX_CHANNELS, Recording
from .sigmf_fields import Fields
from .sigmf_reader import DATA, META, data_name, describe, read_metadata, read_sigmf

COLLECTION, ARCHIVE = ".sigmf-collection", ".sigmf"


def read_collection(path: Path) -> Recording:
    try:
        collection = sigmf.section(read_metadata(path), "collection")
        members = [read_sigmf(path.parent / name) for name in _stream_names(collection)]
        return merge(str(path), members, collection)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


def read_archive(path: Path) -> Recording:
    """Reads it in place: nothing is unpacked."""
    try:
        with tarfile.open(path, "r:") as archive:
            return _read_members(path, archive)
    except tarfile.TarError as error:
        raise ValueError(
            f"{path} is not a whole, uncompressed tar file ({error}); unpack it if it is compressed"
        ) from None
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


def _read_members(path: Path, archive: tarfile.TarFile) -> Recording:
    files = {}
    for entry in archive:
        name = _inside(entry.name)
        if entry.isfile() and not name.name.startswith("._"):  # macOS adds those
            if entry.issparse():
                raise ValueError(f"{name} is stored as a sparse file; unpack the archive")
            files[name] = entry

    def document(name: PurePosixPath) -> Fields:
        with archive.extractfile(files[name]) as file:  # type: ignore[union-attr]
            return sigmf.parse_json(file.read(min(files[name].size, sigmf.MAX_METADATA_BYTES + 1)))

    metas = sorted(
        (name for name in files if name.suffix == META), key=lambda n: natural_order(Path(n))
    )
    collection: Fields = {}
    for name in files:
        if name.suffix == COLLECTION:
            collection = sigmf.section(document(name), "collection")
            by_name = {meta.stem: meta for meta in metas}
            wanted = [stream.name.removesuffix(META) for stream in _stream_names(collection)]
            if missing := [stream for stream in wanted if stream not in by_name]:
                raise ValueError(f"the recording {missing[0]} of its collection is missing")
            metas = [by_name[stream] for stream in wanted]

    members = []
    for meta in metas:
        fields = document(meta)
        data = meta.with_name(data_name(fields) or meta.stem + DATA)
        if data not in files:
            raise ValueError(f"its data file {data} is missing")
        members.append(describe(str(meta), fields, path, files[data].offset_data, files[data].size))
    return merge(str(path), members, collection)


def _inside(name: str) -> PurePosixPath:
    path = PurePosixPath(name)
    if path.is_absolute() or ".." in path.parts:
        raise ValueError(f"the path {name!r} leads outside it")
    return path


def _stream_names(collection: Fields) -> list[PurePosixPath]:
    streams = collection.get("core:streams")
    try:
        names = [each["name"] if isinstance(each, dict) else each[0] for each in streams or []]
    except (KeyError, IndexError, TypeError):
        names = []
    if not 1 <= len(names) <= MAX_CHANNELS or not all(
        isinstance(name, str) and name for name in names
    ):
        raise ValueError(f"core:streams must name 1 to {MAX_CHANNELS} recordings")
    return [_inside(name) for name in names]


def merge(name: str, members: list[Recording], collection: Fields) -> Recording:
    """The members' channels side by side, wherever all of them have samples."""
    if not members:
        raise ValueError("it holds no SigMF recording")
    if len({member.channel_index for member in members} - {None}) == len(members):
        members = sorted(members, key=lambda member: member.channel_index or 0)
    first = members[0]
    if len({member.sample_rate for member in members}) > 1:
        raise ValueError("its recordings have different sample rates, so they are not one array")

    heading, place = sigmf.station(collection)
    by_start = [{segment.sample: segment for segment in member.segments} for member in members]
    segments = []
    for start in sorted(set.intersection(*map(set, by_start))):
        own = [each[start] for each in by_start]
        tunings = [segment.frequency for segment in own if segment.frequency]
        times = [segment.time_ns for segment in own if segment.time_ns]
        if tunings and max(tunings) - min(tunings) > 1e3:
            raise ValueError(
                "its recordings are at different frequencies, so they are not one array"
            )
        if times and max(times) - min(times) > 10**7:
            raise ValueError("its recordings start at different times, so they are not coherent")
        # A capture that only some have, such as a change of one gain, is no break in the data.
        segments.append(
            replace(
                own[0],
                count=min(_run_length(each, start, by_start) for each in by_start),
                parts=tuple(part for segment in own for part in segment.parts),
                heading=heading if own[0].heading is None else own[0].heading,
                place=own[0].place or place,
            )
        )

    channels = sum(member.channels for member in members)
    points: np.ndarray | None
    if all(member.points is not None for member in members):
        points = np.vstack([member.points for member in members])  # type: ignore[misc]
    elif (points := sigmf.positions(collection)) is not None and len(points) != channels:
        raise ValueError(f"it has {channels} channels, but positions for {len(points)} elements")
    labels = next((member.labels for member in members if member.labels), [])
    track = sigmf.track(collection)
    return replace(
        first,
        name=name,
        channels=channels,
        segments=segments,
        points=points,
        labels=labels,
        track=first.track if track is None else track,
    )


def _run_length(own: dict, start: int, everyone: list[dict]) -> int:
    """The samples that one member has in a row, up to the next capture that all of them have."""
    first, count = own[start], own[start].count
    while (later := own.get(start + count)) and not all(start + count in each for each in everyone):
        adjoining = (
            later.parts[0].offset == first.parts[0].offset + count * first.parts[0].step_bytes
        )
        if not adjoining or later.frequency not in (None, first.frequency):
            break
        count += later.count
    return count
