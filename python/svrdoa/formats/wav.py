"""Multi-channel WAV files, of real samples or of I and Q pairs."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from .analytic import analytic_blocks
from .recording import MAX_CHANNELS, Fill, Recording, Segment

SUFFIXES = {".wav", ".wave", ".bwf", ".rf64", ".w64", ".flac"}
#: The codings that store each sample by itself, and so keep the phases.
CODINGS = ("PCM_", "FLOAT", "DOUBLE", "ULAW", "ALAW")
PAIRS_AT_ONCE = 1 << 14


@dataclass(frozen=True)
class WavPart:
    """A file's channels as complex ones, from complex sample `first` on."""

    path: Path
    channels: int
    is_real: bool
    first: int = 0

    def without_first(self, skipped: int) -> WavPart:
        return replace(self, first=self.first + skipped)

    @contextmanager
    def opened(self) -> Iterator[Fill]:
        with _sound_file(self.path, OSError) as file:
            yield _Reader(self, file).fill


class _Reader:
    def __init__(self, part: WavPart, file: Any) -> None:
        self._path, self._file = part.path, file
        self._block = np.empty((part.channels, 0), np.complex64)
        self._blocks = (analytic_blocks if part.is_real else _paired_blocks)(
            self._read, file.frames, part.first
        )

    def fill(self, outputs: list[np.ndarray], count: int) -> None:
        done = 0
        while done < count:
            if not self._block.size:
                self._block = next(self._blocks, self._block)
            taken, self._block = np.hsplit(self._block, [count - done])
            if not taken.size:
                raise self._cut_short()
            for output, row in zip(outputs, taken, strict=True):
                output[done : done + len(row)] = row
            done += taken.shape[1]

    def _read(self, start: int, end: int) -> np.ndarray:
        try:
            self._file.seek(start)
            frames = self._file.read(end - start, "float32", always_2d=True)
        except RuntimeError as error:
            raise OSError(f"{self._path} is damaged: {error}") from None
        if len(frames) < end - start:
            raise self._cut_short()
        return frames

    def _cut_short(self) -> OSError:
        return OSError(f"{self._path} ended early: it was cut short while being read")


def _paired_blocks(
    read: Callable[[int, int], np.ndarray], length: int, first: int
) -> Iterator[np.ndarray]:
    for start in range(first, length, PAIRS_AT_ONCE):
        yield read(start, min(start + PAIRS_AT_ONCE, length)).view(np.complex64).T


@contextmanager
def _sound_file(path: Path, failure: type[Exception]) -> Iterator[Any]:
    import soundfile

    with path.open("rb") as stored:
        try:
            file = soundfile.SoundFile(stored)
        except soundfile.LibsndfileError as error:
            raise failure(f"{path} is no WAV file that can be read: {error.error_string}") from None
        with file:
            yield file


def read_wav(paths: list[Path], elements: int | None, sample_rate: float | None) -> Recording:
    """The files' channels side by side, in the order given.

    They are real, unless there are twice as many as `elements`: then they are I, Q, I, Q and so on.
    sample_rate: in place of the files' own.
    """
    if len(set(map(Path.resolve, paths))) != len(paths):
        raise ValueError("one WAV file is given twice")
    widths, rates, lengths = zip(*map(_header, paths), strict=True)
    if len(set(rates)) > 1:
        raise ValueError("the WAV files have different sample rates, so they are not one array")
    is_real = elements in (None, sum(widths))
    if not is_real and (2 * (elements or 0) != sum(widths) or any(each % 2 for each in widths)):
        has = f"{paths[0]} has" if len(paths) == 1 else "the WAV files have"
        raise ValueError(
            f"{has} {sum(widths)} channels, and {elements} elements need {elements} real channels "
            f"or {2 * (elements or 0)} in I and Q pairs"
        )
    parts = tuple(
        WavPart(path, width if is_real else width // 2, is_real)
        for path, width in zip(paths, widths, strict=True)
    )
    channels, rate, count = sum(p.channels for p in parts), sample_rate or rates[0], min(lengths)
    if channels > MAX_CHANNELS:
        raise ValueError(f"{paths[0]}: {channels} channels are past the limit of {MAX_CHANNELS}")
    if is_real:
        rate, count = rate / 2, (count + 1) // 2
    segments = [Segment(0, count, parts, rate / 2 if is_real else None)] if count else []
    return Recording(str(paths[0]), channels, segments, float(rate), is_real=is_real)


def _header(path: Path) -> tuple[int, int, int]:
    """The channels, the sample rate and the samples of each channel."""
    with _sound_file(path, ValueError) as file:
        if not file.subtype.startswith(CODINGS):
            raise ValueError(
                f"{path} is compressed as {file.subtype_info}, which spoils its phases: "
                "record PCM or floats"
            )
        return file.channels, file.samplerate, file.frames
