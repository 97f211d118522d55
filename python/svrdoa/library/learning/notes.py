"""What a sweep shows to be wrong or missing, in words."""

from __future__ import annotations

import numpy as np

from ..models.model import Model
from .measurements import Measurements

WIDEST_GAP = 45  # degrees
DEAD_GAIN = 0.15
FASTEST_PHASE = np.radians(120)


def sweep_notes(
    sets: list[Measurements], trusted: list[np.ndarray], empty: int, gains: np.ndarray, model: Model
) -> list[str]:
    notes = [
        f"channel {n} hears almost nothing: is it dead?"
        for n in np.flatnonzero(abs(gains) < DEAD_GAIN)
    ]
    if empty:
        notes.append(f"{empty} of the measurements held no clear single signal, and were left out")
    for measured, rows in zip(sets, trusted, strict=True):
        where = f" at {measured.frequency / 1e6:g} MHz" if len(sets) > 1 else ""
        if len(rejected := np.delete(measured.azimuth, rows)):
            named = ", ".join(f"{angle:.4g}" for angle in rejected[:12]) + ", ..." * (
                len(rejected) > 12
            )
            notes.append(
                f"the measurements labelled {named} degrees{where} contradict the rest, and were "
                "left out: a wrong label, or an echo"
            )
        notes += [
            f"a gap in coverage: no azimuth from {start:.4g} to {end:.4g} degrees{where}"
            for start, end in gaps(measured.azimuth[rows])
        ]
    if model.learned is not None:
        frequencies = model.learned.frequencies / 1e6
        steps = np.abs(np.diff(model.learned.phase[:, abs(gains) >= DEAD_GAIN], axis=0))
        notes += [
            f"a channel's phase turns by {np.degrees(step):.0f} degrees from {low:g} to {high:g} "
            "MHz, so whole turns may be missed: add a sweep between them"
            for low, high, step in zip(
                frequencies, frequencies[1:], steps.max(axis=1), strict=False
            )
            if step > FASTEST_PHASE
        ]
    return notes


def gaps(azimuth: np.ndarray) -> list[tuple[float, float]]:
    """The stretches without a measurement, counter-clockwise from start to end."""
    starts = np.sort(azimuth)
    widths = np.diff(starts, append=starts[0] + 360)
    wide = widths > WIDEST_GAP + 1e-6
    return list(zip(starts[wide], (starts + widths)[wide] % 360, strict=True))
