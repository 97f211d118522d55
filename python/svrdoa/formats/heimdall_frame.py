"""The frames of Heimdall, the first KrakenSDR server: on the wire and in .iqf files."""

from __future__ import annotations

import struct
from typing import NamedTuple

HEADER_BYTES = 1024
SYNC = 0x2BF7B95A
VERSION = 7
DATA, DUMMY, CALIBRATION = 0, 1, 3
MAX_CHANNELS, MAX_SAMPLES = 32, 8_388_608

# Only the fields that are used; x skips the rest, and the C structure's padding.
_LAYOUT = struct.Struct("<II20xI8xQ8xQI4xQ4xI12xII128xII4xI768xI")


class Header(NamedTuple):
    """frequency, sample_rate: hertz. end_ms: Unix time. index: counts frames of every type."""

    sync: int
    frame_type: int
    channels: int
    frequency: int
    sample_rate: int
    count: int  # type: ignore[assignment]
    end_ms: int
    index: int  # type: ignore[assignment]
    bits: int
    overdrive: int  # a bit for each channel whose converter reached full scale
    aligned: int
    phased: int
    noise_on: int
    version: int

    @classmethod
    def parse(cls, stored: bytes) -> Header:
        if len(stored) != HEADER_BYTES or (header := cls(*_LAYOUT.unpack(stored))).sync != SYNC:
            raise ValueError("it does not start with a Heimdall frame header")
        if header.version != VERSION:
            raise ValueError(f"its frame header has version {header.version}, not {VERSION}")
        if header.count and not (
            1 <= header.channels <= MAX_CHANNELS
            and header.count <= MAX_SAMPLES
            and header.bits == 32
        ):
            raise ValueError(
                f"its frame claims {header.channels} channels of {header.count} samples of "
                f"{header.bits} bits"
            )
        return header

    def pack(self) -> bytes:
        return _LAYOUT.pack(*self)

    @property
    def payload_bytes(self) -> int:
        """Channel after channel, of complex float32."""
        return 8 * self.channels * self.count

    @property
    def usable(self) -> bool:
        """It holds calibrated signal from the antennas."""
        calibrated = self.aligned == self.phased == 1 and not self.noise_on
        return (
            self.frame_type == DATA
            and calibrated
            and min(self.count, self.frequency, self.sample_rate) > 0
        )

    @property
    def start_ns(self) -> int:
        return max(self.end_ms * 10**6 - self.count * 10**9 // self.sample_rate, 0) % 2**63

    def follows(self, earlier: Header) -> bool:
        tuning = (self.frequency, self.sample_rate) == (earlier.frequency, earlier.sample_rate)
        return tuning and self.index == (earlier.index + 1) % 2**32
