"""Whether a recording's bytes can be samples of the type that they are said to have."""

from __future__ import annotations

import numpy as np

from .datatype import Datatype
from .recording import Part, Recording

USUAL = ("cu8", "ci8", "ci16_le", "cf32_le", "cf64_le")
LEAST_BYTES, MOST_BYTES = 4096, 1 << 16


def _bits_per_byte(stored: np.ndarray, datatype: Datatype, rival: bool = False) -> float:
    """What it would take to store the bytes, were they noise of this type. Infinite if absurd.

    The true type is the one that leaves the least to be said. A receiver's floats lie within a
    few octaves of each other, and other bytes read as floats span hundreds.
    """
    values, size = stored.view(datatype.component), datatype.component.itemsize
    if datatype.component.kind != "f":
        squares = np.square(values - datatype.centre, dtype=float)
        # Clipped bytes, read with the wrong sign, are a spike on a pedestal and no quiet noise.
        if rival and np.mean(squares**2) > 5 * squares.mean() ** 2:
            return 8.0
        return float(np.log2(max(4.13 * np.sqrt(squares.mean()), 1)) / size)  # a Gaussian's entropy
    limits = np.finfo(datatype.component)
    sizes = np.abs(values[np.isfinite(values) & (values != 0)])
    if not len(sizes):
        return 8.0
    octaves = np.frexp(sizes)[1]
    if np.ptp(np.percentile(octaves, [8, 92])) > 64 or np.mean(sizes < 1e3 * limits.tiny) > 0.3:
        return np.inf
    return float(1 + limits.nmant + np.log2(max(4.13 * octaves.std(), 1))) / size


def wrong_datatype(recording: Recording) -> tuple[bool, str] | None:
    """None if the first samples look right; or else whether they cannot be, and what is seen."""
    segment = recording.segments[0]
    part = segment.parts[0]
    if not isinstance(part, Part):
        return None  # a WAV file's header is written with its samples
    size = min(segment.count * part.step_bytes, MOST_BYTES) // 16 * 16
    words = np.fromfile(part.path, np.uint8, size, offset=part.offset).reshape(-1, 16)
    stored = words[words.any(axis=1)].ravel()
    if len(stored) < LEAST_BYTES:
        return None
    stated = _bits_per_byte(stored, part.datatype)
    least, likeliest = min(
        (_bits_per_byte(stored, Datatype.named(name), True), name) for name in USUAL
    )
    clearer = least < min(stated - 0.3, 7.6)
    absurd = stated == np.inf
    if not (absurd or (clearer and part.datatype.component.kind != "f")):
        return None
    seen = f"the samples in {part.path} {'cannot be' if absurd else 'do not look like'} "
    return absurd, seen + part.datatype.name + f", but look like {likeliest}" * (least < 7.9)
