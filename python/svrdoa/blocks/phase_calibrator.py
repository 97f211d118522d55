"""Calibration as a block."""

from __future__ import annotations

import math
import os
import weakref
from typing import Any

import numpy as np

from gnuradio import gr

from ..library.arrays.array import Array
from ..library.arrays.calibration import LEAST_SAMPLES, Calibration
from ..library.kernels import native_blocks


class phase_calibrator(native_blocks.channel_corrector):  # type: ignore[name-defined]
    """Undoes each channel's gain, phase and delay: N complex streams in and out.

    Without a calibration that holds it gives zeros, and logs why. `recalibrate()`, or any
    message on the port `calibrate`, measures the next samples.

    calibration: a Calibration or its file. None measures the first samples.
    array, azimuth, elevation: where the source is, unless it comes through a splitter.
    save_as: a file for each new measurement.
    repeatable: the receiver has the same phases whenever it is at one frequency.
    """

    def __init__(
        self,
        channels: int,
        calibration: Calibration | str | os.PathLike[str] | None = None,
        *,
        array: Array | None = None,
        azimuth: float | None = None,
        elevation: float = 0.0,
        samples: int = 65536,
        save_as: str | os.PathLike[str] | None = None,
        repeatable: bool = False,
    ) -> None:
        if samples < LEAST_SAMPLES:
            raise ValueError(f"a calibration needs at least {LEAST_SAMPLES} samples, not {samples}")
        if azimuth is not None and (array is None or array.elements != channels):
            raise ValueError(f"a known direction needs an array of {channels} elements")
        self.calibration: Calibration | None = None
        self._source: dict[str, Any] = {"array": array, "azimuth": azimuth, "elevation": elevation}
        self.failure = ""  # why the last measurement gave nothing
        self._save_as = save_as
        measure = weakref.WeakMethod(self._measure)  # C++ must not keep this object alive
        super().__init__(
            channels, samples, lambda *given: (call := measure()) and call(*given), repeatable
        )
        if calibration is None:
            self.recalibrate()
        else:
            self.set_calibration(calibration)

    def set_calibration(self, calibration: Calibration | str | os.PathLike[str]) -> None:
        if not isinstance(calibration, Calibration):
            calibration = Calibration.load(calibration)
        self._set_correction(_native(calibration))
        self.calibration = calibration

    def set_direction(self, azimuth: float | None, elevation: float = 0.0) -> None:
        """Of the source for the next measurement; None is a splitter."""
        self._source |= {"azimuth": azimuth, "elevation": elevation}

    def _measure(self, samples: np.ndarray, frequency: float, rate: float, epoch: str) -> Any:
        known = [None if math.isnan(each) else each for each in (frequency, rate)]
        try:
            self.calibration = Calibration.measure(
                samples, *known, phase_epoch=epoch, **self._source
            )
        except ValueError as error:
            self.failure = f"the calibration failed: {error}"
            gr.logger("phase_calibrator").error(self.failure)
            return None
        try:
            if self._save_as:
                self.calibration.save(self._save_as)
        except OSError as error:
            gr.logger("phase_calibrator").error(f"the calibration was not saved: {error}")
        return _native(self.calibration)


def _native(calibration: Calibration) -> Any:
    return native_blocks.correction(
        calibration.gains.tolist(),
        calibration.delay.tolist(),
        calibration.frequency or math.nan,
        calibration.sample_rate or math.nan,
        calibration.phase_epoch,
    )
