"""The estimators' results."""

from __future__ import annotations

from typing import Any

import numpy as np


def source_counts(sources: int | None, native_array: Any) -> tuple[int, int]:
    """As the kernels take them: the sources, or 0 to count them, and the places to fill."""
    most = native_array.most_sources()
    if sources is not None and not 1 <= sources <= most:
        raise ValueError(f"this array finds 1 to {most} sources, not {sources}")
    return (0, most) if sources is None else (sources, sources)


class _Field:
    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, estimates: Estimates | None, owner: type) -> Any:
        if estimates is None:
            return self
        values = estimates.records[self._name]
        if values.ndim:
            return values
        return np.float64(values) if values.dtype.kind == "f" else values[()]


class Estimates:
    """Directions, with the batch's shape; scalars for one matrix.

    azimuth, elevation: degrees, always the best guess. NaN only for a matrix of zeros or NaN.
    azimuth_std, elevation_std: degrees; 1.96 of them either way is the 95% interval.
    snr_db: per element. power_db: mean power per element, signal and noise together.
    fit: 1 for one plane wave on the modelled array, down to 0.
    direction: the unit vector (x, y, z) towards the source, along a last axis.
    mirror_azimuth, mirror_elevation: the other answer that the array cannot rule out, or NaN.
    valid: there was a signal.
    has_azimuth: valid, and not so near overhead that any azimuth would do.
    deaf: bit n is set if element n heard none of a strong signal, and was left out.
    """

    __slots__ = ("records",)

    azimuth = _Field()
    elevation = _Field()
    azimuth_std = _Field()
    elevation_std = _Field()
    snr_db = _Field()
    power_db = _Field()
    fit = _Field()
    direction = _Field()
    mirror_azimuth = _Field()
    mirror_elevation = _Field()
    valid = _Field()
    has_azimuth = _Field()
    deaf = _Field()

    def __init__(self, records: np.ndarray) -> None:
        self.records = records

    def __getitem__(self, index: Any) -> Estimates:
        return Estimates(np.asarray(self.records[index]))

    def __repr__(self) -> str:
        if self.records.ndim:
            return f"<Estimates {self.records.shape}, {np.count_nonzero(self.valid)} valid>"
        return (
            f"<azimuth {self.azimuth:.2f} +- {self.azimuth_std:.2f}, "
            f"elevation {self.elevation:.2f} +- {self.elevation_std:.2f}, "
            f"{self.snr_db:.1f} dB, {'valid' if self.valid else 'no signal'}>"
        )
