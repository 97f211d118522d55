"""Settles the array and its field of view from the options, a model and a recording."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from ..formats.recording import Label, Recording
from ..library.arrays.array import SPEED_OF_LIGHT, Array
from ..library.models.model import Model

#: An array that is fewer wavelengths of light across is taken to be of microphones.
LEAST_RADIO_APERTURE = 0.05


def recorded_array(recording: Recording, wave_speed: float) -> Array | None:
    if recording.positions is None:
        return None
    try:
        return Array(recording.positions, wave_speed).viewing(**recording.view)
    except ValueError as error:
        raise ValueError(f"{recording.name}: {error}") from None


def agreed_layout(
    name: str, array: Array | None, model: Model | None, channels: int | None, view: dict[str, Any]
) -> tuple[Array | None, Model | None]:
    """The array and the model, checked against each other, and with one field of view.

    Each part of that comes from `view`, or else from the model, or else from the array.
    """
    for kind, own in (("array", array), ("model", model)):
        if own is not None and channels not in (None, own.elements):
            raise ValueError(
                f"{name} has {channels} channels, but the {kind} has {own.elements} elements"
            )
    if model is None:
        if array is None and any(view.values()):
            raise ValueError(f"{name} does not say where its elements are: give --array")
        return array and array.viewing(**_stated(view)), None
    array = array or model.array
    known = [model.array, *([model.learned.wired] if model.learned else [])]
    if not any(_alike(array, each) for each in known):
        raise ValueError(f"the model is for another array: its elements are not where {name}'s are")
    array = array.viewing(**_stated(model.array.view) | _stated(view))
    return array, model.viewing(**array.view)


def _stated(view: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in view.items() if value}


def _alike(first: Array, second: Array) -> bool:
    return (first.elements, first.wave_speed) == (second.elements, second.wave_speed) and bool(
        np.abs(first.centred_points - second.centred_points).max() <= 0.02 * first.aperture
    )


def labels_as_seen(labels: list[Label], array: Array) -> list[Label]:
    """A level array that looks upwards sees a source below it as far above."""
    if not array.is_level or array.frame.elevation[0] < 0:
        return labels
    return [
        replace(label, elevation=abs(label.elevation)) if label.elevation else label
        for label in labels
    ]


def refuse_sound_as_light(array: Array, frequency: float) -> None:
    """No speed is assumed, since air's would give hydrophones a wrong direction."""
    wavelengths = array.aperture * frequency / array.wave_speed
    if array.wave_speed == SPEED_OF_LIGHT and wavelengths < LEAST_RADIO_APERTURE:
        raise ValueError(
            f"an array of {array.aperture:.3g} m is too small for radio waves at {frequency:g} Hz. "
            "For sound, give --wave-speed: about 343 m/s in air, and 1480 in water"
        )
