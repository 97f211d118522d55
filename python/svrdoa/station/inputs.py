"""Settles the array, the frequency and the rate from an input and the options."""

from __future__ import annotations

import os
import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from gnuradio import gr

from ..blocks.recording_source import recording_source
from ..formats.geometry import parse_array
from ..formats.gps_tracks import read_gps_track
from ..formats.opening import open_recording
from ..formats.plausibility import wrong_datatype
from ..formats.recording import Recording
from ..formats.wav import WavPart
from ..library.arrays.array import SPEED_OF_LIGHT, Array, Range
from ..library.driving.gps_track import GpsTrack
from ..library.models.model import Model
from ..library.poses import Pose, Poses
from ..protocols.live_poses import LivePoses
from .gps_tracks import with_gps_track
from .layout import agreed_layout, labels_as_seen, recorded_array, refuse_sound_as_light
from .settings import Settings

#: Of its frequency: the width of a channel in real samples, over which one wavelength will do.
USUAL_WIDTH = 0.1


@dataclass(frozen=True)
class Input:
    """A recording, or a radio that is running.

    array: None only where it was not needed. frequency: of the first samples, in hertz.
    files: all that it reads. radio: its source block. duration: seconds to take from it.
    heading, place: as the user gave them. doubts: what the user should be warned of.
    asked_for: of real samples, whose centre is fixed, the frequency that the user gave.
    track: a radio's, in the time of its samples. A recording holds its own.
    gpsd: the poses that come while it runs. See `once_posed`.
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
    asked_for: float | None = None
    is_settled: bool = False
    track: GpsTrack | None = None
    gpsd: LivePoses | None = None

    @property
    def layout(self) -> Model | Array:
        layout = self.model or self.array
        if layout is None:
            raise ValueError(f"{self.name} does not say where its elements are: give --array")
        return layout

    @property
    def has_mirror(self) -> bool:
        layout = self.layout
        return (layout.array if isinstance(layout, Model) else layout).has_mirror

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

    @property
    def is_real(self) -> bool:
        return self.recording is not None and self.recording.is_real

    def settle(self, settings: Settings) -> tuple[Input, Settings]:
        """For real samples, turns the channel that was asked for into an offset from the centre.

        Its frequency counts from 0 Hz, and a bandwidth alone starts there. The input that is
        returned needs no more settling.
        """
        if not self.is_real or self.is_settled:
            return self, settings
        settled, top = replace(self, asked_for=None, is_settled=True), 2 * self.frequency
        if self.asked_for is None and not settings.offset and not settings.bandwidth:
            return settled, settings
        wanted = (self.asked_for or 0) + (settings.offset or 0) or (settings.bandwidth or 0) / 2
        room = 2 * min(wanted, top - wanted)
        bandwidth = settings.bandwidth or min(USUAL_WIDTH * wanted, room)
        if not 0 < bandwidth <= room:
            width = f" {bandwidth:g} Hz wide" * (bandwidth > 0)
            raise ValueError(
                f"{self.name} holds 0 to {top:g} Hz, and a channel{width} at {wanted:g} Hz does "
                "not fit in that"
            )
        return settled, replace(settings, offset=wanted - self.frequency, bandwidth=bandwidth)

    def whole_band(self, purpose: str) -> Input:
        """Itself, unless one channel of it was asked for."""
        if self.asked_for is not None:
            raise ValueError(
                f"{purpose} takes all of {self.name}, from 0 to {2 * self.frequency:g} Hz: "
                "leave out --frequency"
            )
        return self

    def rate_for(self, purpose: str) -> float:
        if self.sample_rate is None:
            raise ValueError(
                f"{purpose} needs a sample rate, and {self.name} has none: give --rate"
            )
        return self.sample_rate

    def poses(self) -> Poses:
        """Where the array was and which way it faced, with the model's GPS lag taken out."""
        if self.gpsd:
            return self.gpsd
        known = self.recording.poses() if self.recording else Poses()
        if self.track:
            known = self.track.poses(self.model.mount if self.model else None)
        return known.stating(Pose.of(self.place, self.heading))

    def background(self, name: str | os.PathLike[str] | None) -> Recording | None:
        """Opens a recording without the signal, and checks that it suits this input."""
        if not name:
            return None
        quiet = open_recording(name, elements=self.channels)
        if quiet.channels != self.channels:
            raise ValueError(f"the background has {quiet.channels} channels, not {self.channels}")
        made_at = quiet.segments[0].frequency if quiet.count else None
        if made_at and abs(made_at - self.frequency) > 1e3:
            raise ValueError(
                f"the background is for {made_at / 1e6:.9g} MHz, and {self.name} is at "
                f"{self.frequency / 1e6:.9g} MHz"
            )
        return quiet if made_at else quiet.tuned_to(self.frequency)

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
    azimuth_range: Range | None = None,
    elevation_range: Range | None = None,
    allow_ambiguous: bool = False,
    track: str | os.PathLike[str] | None = None,
    gpsd: str | None = None,
    keep_fixes: bool = False,
) -> Input:
    """A recording in any form, or a radio's address; the rest are the command's options.

    keep_fixes: all that gpsd gives, for a recording.
    """
    names = [str(each) for each in ([inputs] if isinstance(inputs, str | os.PathLike) else inputs)]
    loaded = Model.load(model) if model else None
    speed = wave_speed or (loaded.array.wave_speed if loaded else SPEED_OF_LIGHT)
    typed = parse_array(array, speed) if array else None
    view = {
        "azimuth_range": azimuth_range,
        "elevation_range": elevation_range,
        "allow_ambiguous": allow_ambiguous,
    }
    if gpsd and track:
        raise ValueError("give --track or --gpsd, not both")
    mount, live = loaded.mount if loaded else None, None
    if gpsd:
        report = gr.logger("position").info
        live = LivePoses(gpsd, report, mount, Pose.of(place, heading), keep=keep_fixes)
    if "://" in names[0]:
        from .radios import open_radio

        if len(names) > 1:
            raise ValueError("give one radio")
        layout, loaded = agreed_layout(names[0], typed, loaded, None, view)
        count = layout.elements if layout else channels
        fixes = read_gps_track(track, time.time()) if track else None
        radio, frequency, rate = open_radio(names[0], count, frequency, rate, gain, duration, live)
        count = radio.output_signature().max_streams()
        return Input(
            names[0],
            count,
            layout,
            loaded,
            frequency,
            rate,
            [array, model, track],
            None,
            radio,
            duration,
            heading,
            place,
            track=fixes,
            gpsd=live,
        )

    known = typed or loaded
    elements = known.elements if known else channels
    recording = open_recording(names, raw_datatype, elements=elements, sample_rate=rate)
    if not recording.count:
        raise ValueError(f"{recording.name} holds no samples from the antennas")
    doubts = _checked_datatype(recording, raw_datatype)
    files = [*names, *{part.path for s in recording.segments for part in s.parts}, array, model]
    recording = replace(_first_seconds(recording, duration), stated_pose=Pose.of(place, heading))
    if track:
        recording, notes = with_gps_track(recording, track)
        doubts, files = doubts + notes, [*files, str(track)]
    if gpsd and recording.track:
        raise ValueError(f"{recording.name} has a track already: leave out --gpsd")
    recording = replace(recording, mount=mount)
    asked_for = frequency if recording.is_real else None
    if not recording.is_real:
        recording = _with_frequency(recording, frequency, loaded)
    elif asked_for and asked_for >= (top := recording.sample_rate or 0):
        raise ValueError(
            f"{recording.name} is read as {recording.channels} real channels, which hold 0 to "
            f"{top:g} Hz and not {asked_for:.9g} Hz. For I and Q pairs, give an --array or "
            "--channels of half as many"
        )
    speed = wave_speed or recording.wave_speed or speed
    layout = Array(typed.positions, speed) if typed else recorded_array(recording, speed)
    layout, loaded = agreed_layout(recording.name, layout, loaded, recording.channels, view)
    if layout:
        recording = replace(recording, labels=labels_as_seen(recording.labels, layout))
    frequency = recording.segments[0].frequency or 0.0
    if layout and wave_speed is None and recording.is_real:
        refuse_sound_as_light(layout, frequency)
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
        asked_for,
        gpsd=live,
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


def _first_seconds(recording: Recording, duration: float | None) -> Recording:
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
            paired = isinstance(recording.segments[0].parts[0], WavPart)
            lack = (
                f"is read as {recording.channels} pairs of I and Q, whose frequency it lacks"
                if paired
                else "does not state the frequency of all its samples"
            )
            raise ValueError(f"{recording.name} {lack}: give --frequency")
        frequency = model.frequency if model and not known else known[0]
    return recording if frequency is None else recording.tuned_to(frequency)
