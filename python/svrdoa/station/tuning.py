"""Tunes a radio to one side of the wanted channel, away from its DC spike."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from ..formats.opening import open_recording
from ..library.arrays.calibration import Calibration
from .inputs import Input, open_input
from .radios import usual_rate
from .settings import Settings

CLEARANCE = 50e3  # hertz from the centre to the channel's edge, at least
USABLE = 0.4  # of the sample rate, to either side


def open_tuned(settings: Settings, given: dict[str, Any]) -> tuple[Input, Settings]:
    """`open_input(**given)`, and the settings to run it with.

    For a radio with a frequency and a bandwidth but no offset, the frequency is the channel's.
    So it is for real samples: see `Input.settle`.
    """
    wanted, name = given.get("frequency"), str(given["inputs"][0])
    if not ("://" in name and wanted and settings.bandwidth) or settings.offset is not None:
        return open_input(**given).settle(settings)
    centre = _centre_for(wanted, settings, given.get("rate") or usual_rate(name))
    tuned: dict[str, Any] = given | {"frequency": centre}
    source = open_input(**tuned)
    if (fitting := _centre_for(wanted, settings, source.rate_for("--bandwidth"))) != centre:
        source.radio.set_frequency(fitting)
    return replace(source, frequency=fitting), replace(settings, offset=wanted - fitting)


def _centre_for(wanted: float, settings: Settings, rate: float) -> float:
    """Where the calibration or the background was made, if that will do; or else a little lower."""
    half = (settings.bandwidth or 0) / 2
    calibration, known = settings.calibration, []
    if calibration:
        loaded = (
            calibration if isinstance(calibration, Calibration) else Calibration.load(calibration)
        )
        known.append(loaded.frequency)
    if settings.background:
        known += [each.frequency for each in open_recording(settings.background).segments[:1]]
    for centre in known:
        if centre and abs(wanted - centre) + half <= rate / 2:
            return centre
    offset = min(half + max(half, CLEARANCE), USABLE * rate - half)
    return wanted - max(offset // 1e3 * 1e3, 0)
