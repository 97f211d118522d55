"""Settles the array, the frequency and the rate from an input and the options."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from ..blocks.recording_source import recording_source
from ..formats.geometry import parse_array
from ..formats.opening import open_recording
from ..formats.plausibility import wrong_datatype
from ..formats.recording import Recording
from ..library.arrays.array import SPEED_OF_LIGHT, Array
from ..library.models.model import Model
from ..library.poses import Pose, Poses


@dataclass(frozen=True)
class Input:
    """A recording, or a radio that is running.

    array: None only where it was not needed. frequency: of the first samples, in hertz.
    files: all that it reads. radio: its source block. duration: seconds to take from it.
    heading, place: as the user gave them. doubts: what the user should be warned of.
    """

    name: str
    channels: int
    array: Array | None
    model: Model | None
    frequency: float
    sample_rate: float | None
    files: list[Any] = field(default_factory=list)
    recording: Recording | None = None
    radio: Any = None
    duration: float | None = None
    heading: float | None = None
    place: tuple[float, float] | None = None
    doubts: tuple[str, ...] = ()

    @property
    def layout(self) -> Model | Array:
        layout = self.model or self.array
        if layout is None:
            raise ValueError(f"{self.name} does not say where its elements are: give --array")
        return layout

    @property
    def stored(self) -> Recording:
        if self.recording is None:
            raise ValueError(
                f"{self.name} is a radio, and this needs a recording: use svrdoa record"
            )
        return self.recording

    @property
    def is_stored(self) -> bool:
        """Whether it would run as fast as it can, which a radio does not."""
        return "://" not in self.name

    def rate_for(self, purpose: str) -> float:
        if self.sample_rate is None:
            raise ValueError(
                f"{purpose} needs a sample rate, and {self.name} has none: give --rate"
            )
        return self.sample_rate

    def poses(self) -> Poses:
        known = self.recording.poses() if self.recording else Poses()
        return known.stating(Pose.of(self.place, self.heading))

    def background(self, name: str | os.PathLike[str] | None) -> Recording | None:
        """Opens a recording without the signal, and checks that it suits this input."""
        if not name:
            return None
        quiet = open_recording(name)
        if quiet.channels != self.channels:
            raise ValueError(f"the background has {quiet.channels} channels, not {self.channels}")
        made_at = quiet.segments[0].frequency if quiet.count else None
        if made_at and abs(made_at - self.frequency) > 1e3:
            raise ValueError(
                f"the background is for {made_at / 1e6:.9g} MHz, and {self.name} is at "
                f"{self.frequency / 1e6:.9g} MHz"
            )
        return quiet

    def source(self, repeat: bool = False) -> Any:
        return recording_source(self.recording, repeat=repeat) if self.recording else self.radio


def open_input(
    inputs: str | os.PathLike[str] | Sequence[str | os.PathLike[str]],
    array: str | None = None,
    model: Path | None = None,
    frequency: float | None = None,
    rate: float | None = None,
    wave_speed: float | None = None,
    duration: float | None = None,
    raw_datatype: str | None = None,
    heading: float | None = None,
    place: tuple[float, float] | None = None,
    gain: str | None = None,
    channels: int | None = None,
) -> Input:
    """A recording in any form, or a radio's address; the rest are the command's options."""
    names = [str(each) for each in ([inputs] if isinstance(inputs, str | os.PathLike) else inputs)]
    loaded = Model.load(model) if model else None
    speed = wave_speed or (loaded.array.wave_speed if loaded else SPEED_OF_LIGHT)
    typed = parse_array(array, speed) if array else None
    if "://" in names[0]:
        from .radios import open_radio

        if len(names) > 1:
            raise ValueError("give one radio")
        layout = _checked_array(names[0], typed, loaded, None)
        count = layout.elements if layout else channels
        radio, frequency, rate = open_radio(names[0], count, frequency, rate, gain, duration)
        count = radio.output_signature().max_streams()
        return Input(
            names[0],
            count,
            layout,
            loaded,
            frequency,
            rate,
            [array, model],
            None,
            radio,
            duration,
            heading,
            place,
        )

    recording = open_recording(names, raw_datatype)
    if not recording.count:
        raise ValueError(f"{recording.name} holds no samples from the antennas")
    doubts = _checked_datatype(recording, raw_datatype)
    files = [*names, *{part.path for s in recording.segments for part in s.parts}, array, model]
    recording = _with_frequency(_with_rate(recording, rate, duration), frequency, loaded)
    recording = replace(recording, stated_pose=Pose.of(place, heading))
    if typed is None and recording.positions is not None:
        typed = Array(recording.positions, speed)
    layout = _checked_array(recording.name, typed, loaded, recording.channels)
    frequency = recording.segments[0].frequency or 0.0
    return Input(
        recording.name,
        recording.channels,
        layout,
        loaded,
        frequency,
        recording.sample_rate,
        files,
        recording,
        None,
        duration,
        heading,
        place,
        doubts,
    )


def _checked_datatype(recording: Recording, raw_datatype: str | None) -> tuple[str, ...]:
    """Refuses a type that was only guessed or cannot be, and doubts one that was stated."""
    if (wrong := wrong_datatype(recording)) is None:
        return ()
    absurd, seen = wrong
    cure = "give the right --raw-datatype" if recording.is_raw else "correct its core:datatype"
    if absurd or (recording.is_raw and not raw_datatype):
        raise ValueError(f"{seen}: {cure}")
    return (f"{seen}: if so, {cure}",)


def _with_rate(recording: Recording, rate: float | None, duration: float | None) -> Recording:
    if rate is not None:
        recording = replace(recording, sample_rate=rate)
    if duration is None:
        return recording
    if recording.sample_rate is None:
        raise ValueError(
            f"--duration needs a sample rate, and {recording.name} has none: give --rate"
        )
    first = recording.segments[0].sample
    return recording.between(first, first + max(round(duration * recording.sample_rate), 1))


def _with_frequency(
    recording: Recording, frequency: float | None, model: Model | None
) -> Recording:
    stated = {segment.frequency for segment in recording.segments}
    if frequency is None and None in stated:
        known = [each for each in stated if each is not None]
        if len(known) > 1 or not (known or model):
            raise ValueError(
                f"{recording.name} does not state the frequency of all its samples: "
                "give --frequency"
            )
        frequency = model.frequency if model and not known else known[0]
    return recording if frequency is None else recording.tuned_to(frequency)


def _checked_array(
    name: str, array: Array | None, model: Model | None, channels: int | None
) -> Array | None:
    for kind, own in (("array", array), ("model", model)):
        if own is not None and channels not in (None, own.elements):
            raise ValueError(
                f"{name} has {channels} channels, but the {kind} has {own.elements} elements"
            )
    if model is None or array is None:
        return model.array if model else array
    known = [model.array, *([model.learned.wired] if model.learned else [])]
    if not any(_alike(array, each) for each in known):
        raise ValueError(f"the model is for another array: its elements are not where {name}'s are")
    return array


def _alike(first: Array, second: Array) -> bool:
    return (first.elements, first.wave_speed) == (second.elements, second.wave_speed) and bool(
        np.abs(first.centred_positions - second.centred_positions).max() <= 0.02 * first.aperture
    )
