"""Listens to one direction of one channel."""

from __future__ import annotations

from typing import Any

from ..blocks.demodulator import AUDIO_RATE, DEEMPHASIS, MODES, demodulator
from ..blocks.direction_finder import WIDE
from .station import Station

#: Hertz, for I and Q at an offset, where the whole band cannot be meant.
IQ_BANDWIDTH = 25e3
#: Hertz. DC removal would take a carrier that is nearer to the receiver's centre.
NEAR_DC = 100.0


def usual_bandwidth(mode: str, offset: float | None) -> float | None:
    """None is the whole band."""
    if mode == "iq":
        return IQ_BANDWIDTH if offset else None
    if mode not in MODES:
        raise ValueError(f"the mode must be one of {(*MODES, 'iq')}, not {mode!r}")
    return MODES[mode].bandwidth


class Listener:
    """Adds a beam and a demodulator to a station. `send_to` gives them their sink.

    mode: one of MODES for audio, or "iq" for the beam itself.
    offset: of the carrier from the input's centre, in hertz.
    bandwidth: by default the mode's own, or as much of that as the input holds.
    aim: the arguments of `beamformer`, such as azimuth.

    beam: that block. rate: of the output, in hertz; None if the input has none.
    """

    def __init__(
        self,
        station: Station,
        mode: str,
        offset: float = 0.0,
        bandwidth: float | None = None,
        deemphasis: float = DEEMPHASIS,
        **aim: Any,
    ) -> None:
        source, usual, kind = station.input, usual_bandwidth(mode, offset), MODES.get(mode)
        if usual and not bandwidth:
            room = source.rate_for(f"--mode {mode}") - 2 * abs(offset)
            bandwidth = min(usual, room) if room >= usual / 2 else usual
        has_carrier = kind is None or not kind.sideband
        keep_dc = station.settings.keep_dc or (has_carrier and abs(offset) < NEAR_DC)
        if kind and bandwidth:
            offset += kind.centre(bandwidth)
        _require_narrow(station, offset, bandwidth)

        self._station = station
        self.beam, self.rate = station.beam(offset, bandwidth, keep_dc, **aim)
        self._last: Any = self.beam
        if kind and bandwidth:
            self._last = demodulator(kind, self.rate or 0, bandwidth, deemphasis)
            self.rate = AUDIO_RATE
            station.connect(self.beam, self._last)

    def send_to(self, sink: Any) -> None:
        """A block that takes floats or, for "iq", complex samples."""
        self._station.connect(self._last, sink)


def _require_narrow(station: Station, offset: float, bandwidth: float | None) -> None:
    """One set of weights suits one wavelength."""
    source = station.input
    frequency, width = source.frequency + offset, bandwidth or source.sample_rate or 0
    if width > WIDE * frequency:
        place = "--frequency" if source.is_real else "--offset"
        raise ValueError(
            f"a channel {width:g} Hz wide at {frequency:g} Hz has no one wavelength for a beam. "
            f"Pick a channel with {place} and a --bandwidth of at most a fifth of its frequency"
        )
