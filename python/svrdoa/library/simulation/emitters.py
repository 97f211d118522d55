"""A scene's settings as the simulator's kernel takes them: an emitter for each path."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from ..kernels import kernel

SIGNALS = ("noise", "tone")


def emitters_for(frequency: float, sample_rate: float, **settings: Any) -> list[Any]:
    """The sources, and then the first one's echoes. The settings are those of `Scene`."""
    if not 0 < sample_rate < np.inf:
        raise ValueError(f"the sample rate must be positive, not {sample_rate}")
    echoes = {name: settings.pop(name) for name in list(settings) if name.startswith("echo")}
    sources = [
        _source(index, own, frequency, sample_rate)
        for index, own in enumerate(_one_by_one(settings, "source"))
    ]
    heard = [own for own in _one_by_one(echoes, "echo") if own["echo"] and sources]
    return sources + [_echo(sources[0], own) for own in heard]


def without_echoes(emitters: list[Any]) -> list[Any]:
    return [each for each in emitters if each.echo_of < 0]


def _one_by_one(settings: dict[str, Any], what: str) -> list[dict[str, Any]]:
    lists = {name: np.ravel(value) for name, value in settings.items()}
    lengths = {name: len(values) for name, values in lists.items() if len(values) != 1}
    if len(set(lengths.values())) > 1:
        raise ValueError(f"give one value, or one for each {what}; the lengths are {lengths}")
    return [
        {name: values[index % len(values)] for name, values in lists.items()}
        for index in range(max(lengths.values(), default=1))
    ]


def _source(index: int, own: dict[str, Any], frequency: float, sample_rate: float) -> Any:
    if own["signal"] not in SIGNALS:
        raise ValueError(f"the signal must be one of {SIGNALS}, not '{own['signal']}'")
    source = kernel.emitter()
    source.azimuth = float(own["azimuth"])
    source.elevation = float(own["elevation"])
    source.snr_db = float(own["snr_db"])
    source.tone = own["signal"] == "tone"
    # Steps of the golden ratio keep any number of tones apart.
    spread = 0.8 * ((0.6 + 0.618034 * index) % 1) - 0.4
    offset = own["tone_offset"]
    source.tone_offset = spread if offset is None else float(offset) / sample_rate
    if source.tone and abs(ratio := source.tone_offset * sample_rate / frequency) < 1:
        source.frequency_ratio = 1 + ratio
    source.azimuth_rate = float(own["azimuth_rate"]) / sample_rate
    source.elevation_rate = float(own["elevation_rate"]) / sample_rate
    return source


def _echo(source: Any, own: dict[str, Any]) -> Any:
    if not 0 < own["echo"] < math.inf:
        raise ValueError(f"an echo's amplitude must be 0 or more, not {own['echo']}")
    echo = kernel.emitter()
    echo.echo_of = 0
    echo.azimuth, echo.elevation = float(own["echo_azimuth"]), float(own["echo_elevation"])
    echo.snr_db = source.snr_db + 20 * math.log10(own["echo"])
    echo.phase = float(own["echo_phase"])
    echo.tone, echo.tone_offset = source.tone, source.tone_offset
    echo.frequency_ratio = source.frequency_ratio
    return echo
