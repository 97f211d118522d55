"""A recording without the signal, in the form that the blocks learn it from."""

from __future__ import annotations

import math
import os
from typing import Any

import numpy as np

from ..formats.opening import open_recording
from ..formats.recording import Recording
from ..library.arrays.calibration import Calibration
from ..library.kernels import native_blocks

#: A recording or its name, or (N, count) samples at the stream's own frequency and rate.
AnyBackground = Recording | str | os.PathLike[str] | np.ndarray | None
MOST_VALUES = 1 << 23  # of all the channels together


def native_background(
    background: AnyBackground, channels: int, calibration: Calibration | None = None
) -> Any:
    """The first samples of the recording's first tuning, corrected as the stream will be."""
    if background is None:
        return None
    frequency = rate = None
    if not isinstance(background, np.ndarray):
        recording = (
            background
            if isinstance(background, Recording)
            else open_recording(background, elements=channels)
        )
        if not recording.count:
            raise ValueError(f"the background {recording.name} holds no samples")
        first, rate = recording.segments[0], recording.sample_rate
        frequency, end = first.frequency, first.sample + MOST_VALUES // recording.channels
        end = min([end, *(s.sample for s in recording.segments if s.frequency != frequency)])
        background = recording.between(first.sample, end).read()
    if background.ndim != 2 or not background.any() or not np.isfinite(background).all():
        raise ValueError("a background must be (N, count) samples that are finite, and not all 0")
    samples = background[:, : MOST_VALUES // len(background)]
    if calibration is not None:
        if frequency and calibration.holds_at(frequency):
            calibration = calibration.at(frequency)
        samples = calibration.correct(samples, rate)
    return native_blocks.background_samples(samples, frequency or math.nan, rate or math.nan)


class has_background:
    """For a block that makes covariances."""

    _background: AnyBackground = None

    def set_background(
        self, background: AnyBackground, calibration: Calibration | None = None
    ) -> None:
        """None is white noise. calibration: the one that the stream has been through."""
        channels = self.input_signature().max_streams()  # type: ignore[attr-defined]
        self._set_background(native_background(background, channels, calibration))  # type: ignore[attr-defined]
        self._background = background

    def background(self) -> AnyBackground:
        return self._background
