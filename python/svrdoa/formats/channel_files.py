"""Recordings without SigMF metadata: Heimdall's .iqf frames, and a raw file per channel."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path

from .datatype import Datatype
from .heimdall_frame import HEADER_BYTES, Header
from .recording import Part, Recording, Segment

RAW_DATATYPES = {
    **dict.fromkeys((".cu8", ".u8"), "cu8"),
    **dict.fromkeys((".cs8", ".ci8", ".sc8"), "ci8"),
    **dict.fromkeys((".cs16", ".ci16", ".sc16"), "ci16_le"),
    **dict.fromkeys((".cf64", ".fc64"), "cf64_le"),
}


def natural_order(path: Path) -> list[int | str]:
    """Sorts a_2 before a_10."""
    return [int(part) if part.isdecimal() else part for part in re.split(r"(\d+)", str(path))]


def read_raw(paths: list[Path], datatype: str | None) -> Recording:
    """In the order given. Without a datatype the suffix tells it, or else it is cf32_le."""
    if len(set(map(Path.resolve, paths))) != len(paths):
        raise ValueError("one raw file is given for two channels")
    parts = tuple(
        Part(
            path,
            0,
            1,
            Datatype.named(datatype or RAW_DATATYPES.get(path.suffix.lower(), "cf32_le")),
        )
        for path in paths
    )
    count = min(part.path.stat().st_size // part.step_bytes for part in parts)
    return Recording(
        str(paths[0]), len(parts), [Segment(0, count, parts)] if count else [], is_raw=True
    )


def read_frames(paths: list[Path]) -> Recording:
    """The calibrated data frames, in the order of the files' numbers."""
    datatype = Datatype.named("cf32_le")
    segments: list[Segment] = []
    last: Header | None = None
    for path in sorted(paths, key=natural_order):
        for header, offset in _frames(path):
            if not header.usable:
                continue
            if last and (header.channels, header.sample_rate) != (last.channels, last.sample_rate):
                raise ValueError(f"{path}: the channel count or the sample rate changes here")
            parts = [
                Part(path, offset + 8 * n * header.count, 1, datatype)
                for n in range(header.channels)
            ]
            segments.append(
                Segment(
                    segments[-1].sample + segments[-1].count if segments else 0,
                    header.count,
                    tuple(parts),
                    float(header.frequency),
                    header.start_ns,
                    phase_epoch="kraken",
                    continues=last is not None and header.follows(last),
                    overload=bool(header.overdrive),
                )
            )
            last = header
    if last is None:
        raise ValueError(f"{paths[0]}: no whole frame holds calibrated signal from the antennas")
    return Recording(str(paths[0]), last.channels, segments, float(last.sample_rate))


def _frames(path: Path) -> Iterator[tuple[Header, int]]:
    """Each whole frame, with the offset of its samples. The stock recorder pads with zeros."""
    offset, size = 0, path.stat().st_size
    with path.open("rb") as file:
        while offset + HEADER_BYTES <= size:
            file.seek(offset)
            stored = file.read(HEADER_BYTES)
            if offset and not any(stored[:4]):
                return
            try:
                header = Header.parse(stored)
            except ValueError as error:
                raise ValueError(f"{path}, byte {offset}: {error}") from None
            offset += HEADER_BYTES + header.payload_bytes
            if offset <= size:
                yield header, offset - header.payload_bytes
