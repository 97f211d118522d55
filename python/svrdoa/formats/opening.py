"""Opens a recording in whichever form it has."""

from __future__ import annotations

import errno
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from . import wav
from .channel_files import RAW_DATATYPES, natural_order, read_frames, read_raw
from .recording import Recording
from .sigmf_collection import ARCHIVE, COLLECTION, merge, read_archive, read_collection
from .sigmf_reader import DATA, META, read_sigmf, sigmf_paths

FRAMES = ".iqf"


def open_recording(
    names: str | os.PathLike[str] | Sequence[str | os.PathLike[str]],
    datatype: str | None = None,
    *,
    elements: int | None = None,
    sample_rate: float | None = None,
) -> Recording:
    """A SigMF recording, collection or archive; .iqf frames; WAV; or a raw file per channel.

    A folder stands for the collection, the frames or the SigMF recordings in it.
    datatype: of raw files, by its SigMF name. sample_rate: in place of the files' own.
    elements: of the array. WAV with twice as many channels is I and Q pairs, and any other is real.
    """
    given = [names] if isinstance(names, str | os.PathLike) else names
    paths = [path for name in given for path in _files_of(Path(name))]
    if paths and {path.suffix.lower() for path in paths} <= wav.SUFFIXES:
        return wav.read_wav(paths, elements, sample_rate)
    recording = _read_complex(given, paths, datatype)
    if sample_rate in (None, recording.sample_rate):
        return recording
    restated = replace(recording, sample_rate=sample_rate)
    return restated.tuned_to(sample_rate / 2) if recording.is_real and sample_rate else restated


def holds_samples(name: str | os.PathLike[str]) -> bool:
    """Whether a name is that of a recording. Raw files with other suffixes cannot be told."""
    try:
        path = _files_of(Path(name))[0]
    except FileNotFoundError:
        path = Path(name)
    known = {FRAMES, META, DATA, COLLECTION, *wav.SUFFIXES, *RAW_DATATYPES, ".cf32", ".cfile"}
    return path.suffix.lower() in known or ARCHIVE in path.suffixes[-2:]


def _read_complex(given: Sequence[object], paths: list[Path], datatype: str | None) -> Recording:
    suffixes = {path.suffix.lower() for path in paths}
    if suffixes == {FRAMES}:
        return read_frames(paths)
    if suffixes == {META}:
        members = [read_sigmf(path) for path in dict.fromkeys(paths)]
        if len(members) == 1:
            return members[0]
        if any(member.channels > 1 for member in members):
            raise ValueError("give one recording at a time, or one recording for each channel")
        return merge(str(paths[0]), members, {})
    if len(paths) == 1 and suffixes == {COLLECTION}:
        return read_collection(paths[0])
    if len(paths) == 1 and ARCHIVE in paths[0].suffixes[-2:]:
        return read_archive(paths[0])
    if len(paths) < 2 or suffixes & {FRAMES, META, COLLECTION, ARCHIVE, *wav.SUFFIXES}:
        raise ValueError(
            f"{' '.join(map(str, given))} is not one recording: give a SigMF recording, collection "
            "or archive, .iqf frames, WAV, or a raw file for each channel"
        )
    return read_raw(paths, datatype)


def _files_of(path: Path) -> list[Path]:
    if path.is_dir():
        for suffix in (COLLECTION, FRAMES, META):
            if found := [
                p for p in path.iterdir() if p.suffix.lower() == suffix and p.name[0] != "."
            ]:
                return sorted(found, key=natural_order)
        raise ValueError(f"the folder {path} holds no SigMF recording and no .iqf frames")
    if path.suffix == DATA or not path.exists():
        tries = [sigmf_paths(path)[0], Path(f"{path}{COLLECTION}"), Path(f"{path}{ARCHIVE}")]
        if found := [each for each in tries if each.exists()]:
            return found[:1]
        missing = tries[0] if path.suffix == DATA else path
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), str(missing))
    return [path]
