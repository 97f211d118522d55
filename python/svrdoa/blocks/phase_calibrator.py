"""Calibration as a block."""

from __future__ import annotations

import math
import os
from dataclasses import dataclass
from typing import Any

from gnuradio import gr

from ..library.arrays.array import Array
from ..library.arrays.calibration import LEAST_SAMPLES, Calibration
from ..library.kernels import native_blocks


class phase_calibrator(native_blocks.channel_corrector):  # type: ignore[name-defined]
    """Undoes each channel's gain, phase and delay: N complex streams in and out.

    Without a calibration that holds it gives zeros, and logs why. `recalibrate()`, or any
    message on the port `calibrate`, measures the next samples. At another centre frequency within
    the calibration's `usable_range`, its phases move with its delays.

    calibration: a Calibration or its file. None measures the first samples.
    array, azimuth, elevation: where the source is, unless it comes through a splitter.
    samples: of the receiver, for each measurement.
    save_as: a file for each new measurement.
    repeatable: the receiver's phases outlast a retune or a restart.
    splitter: without an azimuth, take even a signal that looks like a wave on `array`.
    at_start: false to wait for `recalibrate()` or a message, if there is no calibration.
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
        splitter: bool = False,
        at_start: bool = True,
    ) -> None:
        if samples < LEAST_SAMPLES:
            raise ValueError(f"a calibration needs at least {LEAST_SAMPLES} samples, not {samples}")
        if azimuth is not None and (array is None or array.elements != channels):
            raise ValueError(f"a known direction needs an array of {channels} elements")
        # Apart from this object, since the C++ block keeps it, and must not keep this one.
        self._measurer = _Measurer(channels, array, azimuth, elevation, save_as, splitter)
        super().__init__(channels, samples, self._measurer, repeatable)
        if calibration is not None:
            self.set_calibration(calibration)
        elif at_start:
            self.recalibrate()

    def set_calibration(self, calibration: Calibration | str | os.PathLike[str]) -> None:
        if not isinstance(calibration, Calibration):
            calibration = Calibration.load(calibration)
        self._set_correction(_native(calibration))
        self._measurer.latest = calibration

    @property
    def calibration(self) -> Calibration | None:
        """The last one that was set or measured."""
        return self._measurer.latest

    @property
    def failure(self) -> str:
        """Why the last measurement gave nothing."""
        return self._measurer.failure

    def set_direction(self, azimuth: float | None, elevation: float = 0.0) -> None:
        """Of the source for the next measurement; None is a splitter."""
        self._measurer.azimuth, self._measurer.elevation = azimuth, elevation

    def direction(self) -> tuple[float | None, float]:
        return self._measurer.azimuth, self._measurer.elevation


@dataclass
class _Measurer:
    channels: int
    array: Array | None
    azimuth: float | None
    elevation: float
    save_as: str | os.PathLike[str] | None
    splitter: bool
    latest: Calibration | None = None
    failure: str = ""

    def __call__(self, capture: Any) -> Any:
        selected = not math.isnan(capture.offset)
        try:
            in_channel = Calibration.measure(
                capture.samples.reshape(self.channels, -1),
                *(None if math.isnan(x) else x for x in (capture.frequency, capture.sample_rate)),
                array=self.array,
                azimuth=self.azimuth,
                elevation=self.elevation,
                phase_epoch=capture.phase_epoch,
                remove_dc=not selected,
                splitter=self.splitter,
            )
        except ValueError as error:
            self.failure = f"the calibration failed: {error}"
            gr.logger("phase_calibrator").error(self.failure)
            return None
        self.latest = in_channel.at_receiver(capture.offset if selected else 0, capture.decimation)
        try:
            if self.save_as:
                self.latest.save(self.save_as)
        except OSError as error:
            gr.logger("phase_calibrator").error(f"the calibration was not saved: {error}")
        return _native(self.latest)


def _native(calibration: Calibration) -> Any:
    return native_blocks.correction(
        calibration.gains.tolist(),
        calibration.delay.tolist(),
        calibration.frequency or math.nan,
        calibration.sample_rate or math.nan,
        calibration.phase_epoch,
        *(calibration.usable_range or (math.nan, math.nan)),
        calibration.passive,
    )
