"""Where a listener's samples go: a file, a pipe or the speaker."""

from __future__ import annotations

import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from ..blocks.record_sink import sample_sink
from ..blocks.recording_sink import recording_sink
from ..formats.sigmf_writer import SigmfWriter
from ..library.files import atomic_write


def _is_stream(path: Path) -> bool:
    return path == Path("-") or (path.exists() and not path.is_file() and not path.is_dir())


def _is_wav(path: Path) -> bool:
    return path.suffix.lower() == ".wav"


def check_destination(path: Path | None, is_iq: bool) -> None:
    """Refuses what `sound_sink` cannot write, before a radio is touched."""
    if path is None:
        if is_iq:
            raise ValueError("I and Q cannot be played: give -o NAME for SigMF, or -o NAME.wav")
    elif _is_stream(path):
        pass
    elif _is_wav(path):
        if path.exists():
            raise FileExistsError(f"{path} exists, and a recording is never overwritten")
    elif is_iq:
        SigmfWriter(path, 1)
    else:
        raise ValueError(f"audio is written as WAV, so {path} must end in .wav")


@contextmanager
def sound_sink(path: Path | None, rate: float | None, is_iq: bool) -> Iterator[Any]:
    """A block that takes audio or I and Q. A file appears, whole, once the `with` has ended well.

    path: None is the speaker. "-" or a pipe takes raw 16-bit audio, or complex floats. Any name
        but .wav is a SigMF recording.
    """
    check_destination(path, is_iq)
    if path is None:
        yield _speaker(round(rate or 0))
    elif _is_stream(path):
        with _opened(path) as pipe:
            yield _raw_sink(pipe, is_iq)
    elif _is_wav(path):
        if rate is None:
            raise ValueError("WAV needs a sample rate, and the input has none: give --rate")
        with atomic_write(path) as file, _wav_sink(file, path, round(rate), is_iq) as sink:
            yield sink
    else:
        with _sigmf_sink(path) as sink:
            yield sink


def _pcm(audio: np.ndarray) -> np.ndarray:
    return np.rint(32767 * np.clip(audio, -1, 1)).astype("<i2")


def _speaker(rate: int) -> Any:
    from gnuradio import audio

    try:
        return audio.sink(rate, "", True)
    except RuntimeError:
        raise OSError("there is no speaker that can be opened: give -o FILE.wav") from None


def _opened(path: Path) -> BinaryIO:
    is_stdout = path == Path("-")
    return open(sys.stdout.fileno() if is_stdout else path, "wb", closefd=not is_stdout)


def _raw_sink(pipe: BinaryIO, is_iq: bool) -> sample_sink:
    def write(samples: np.ndarray) -> None:
        pipe.write((samples if is_iq else _pcm(samples)).tobytes())
        pipe.flush()

    return sample_sink(write, is_iq)


@contextmanager
def _wav_sink(file: BinaryIO, path: Path, rate: int, is_iq: bool) -> Iterator[sample_sink]:
    import soundfile

    def write(samples: np.ndarray) -> None:
        frames = samples.view(np.float32).reshape(-1, 2) if is_iq else _pcm(samples)
        if wav.frames * frames[0].nbytes + frames.nbytes > 2**32 - 1000:
            raise OSError(f"{path} would pass the 4 GB that WAV can hold: give a --duration")
        try:
            wav.write(frames)
        except (RuntimeError, AssertionError):
            raise OSError(f"{path} could not be written: the disk may be full") from None

    layout = (2, "FLOAT") if is_iq else (1, "PCM_16")
    with soundfile.SoundFile(file.fileno(), "w", rate, *layout, format="WAV", closefd=False) as wav:
        yield sample_sink(write, is_iq)


@contextmanager
def _sigmf_sink(path: Path) -> Iterator[recording_sink]:
    with tempfile.TemporaryDirectory(prefix=f".{path.name}.", dir=path.parent) as folder:
        sink = recording_sink(Path(folder, "beam"), 1)
        yield sink
        sink.writer.close()
        final = SigmfWriter(path, 1)  # refuses a name that has been taken meanwhile
        sink.writer.data_path.rename(final.data_path)
        sink.writer.meta_path.rename(final.meta_path)
