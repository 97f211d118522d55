"""What a station is asked to do with its input."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from ..blocks.estimators import Sources
from ..library.arrays.calibration import Calibration


@dataclass(frozen=True)
class Settings:
    """The command's options of the same names.

    offset: None is 0, except that `open_tuned` then chooses one for a radio.
    calibrate_from: the azimuth of a source to calibrate on, in the first samples.
    wideband: None combines bins where the channel is wide for its frequency.
    pool: give driving bearings, where a command has them. False keeps each window's own.
    """

    offset: float | None = None
    bandwidth: float | None = None
    snapshots: int | None = None
    overlap: int = 0
    keep_dc: bool = False
    calibration: Calibration | Path | None = None
    repeatable: bool = False
    calibrate_from: float | None = None
    squelch: float | None = None
    background: Path | str | None = None
    sources: Sources = 1
    wideband: bool | None = None
    pool: bool = True

    def __post_init__(self) -> None:
        if self.calibration and self.calibrate_from is not None:
            raise ValueError("give --calibration or --calibrate-from, not both")
