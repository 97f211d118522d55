"""Opens the radio that an INPUT names."""

from __future__ import annotations

import math
import time
from typing import Any

from ..blocks.kraken_source import kraken_source
from ..blocks.usrp_source import usrp_source
from ..protocols.live_poses import LivePoses
from ..radios.kraken import SAMPLE_RATE

#: With --duration, a radio has this many seconds more to make up for calibrations and silences.
GRACE = 5.0
USRP_RATE = 1e6


def usual_rate(address: str) -> float:
    """The sample rate to expect of a radio that is not yet open."""
    return USRP_RATE if address.startswith("uhd://") else SAMPLE_RATE


def open_radio(
    address: str,
    channels: int | None,
    frequency: float | None,
    rate: float | None,
    gain: str | None,
    duration: float | None,
    poses: LivePoses | None = None,
) -> tuple[Any, float, float]:
    """The source block, its frequency and its sample rate.

    poses: are started with a KrakenSDR, whose samples queue up from now until the flowgraph runs.
    """
    try:
        level = gain if gain in (None, "auto") else float(gain or "")
    except ValueError:
        raise ValueError(f"--gain must be a number of dB, or auto, not {gain!r}") from None
    if address.startswith("uhd://"):
        if frequency is None or channels is None or isinstance(level, str):
            raise ValueError(
                "a USRP needs --frequency and --array or --channels, and has no auto gain"
            )
        usrp = usrp_source(
            address.removeprefix("uhd://"), frequency, rate or USRP_RATE, channels, level
        )
        return usrp, frequency, usrp.device.get_samp_rate()

    kraken = kraken_source(address, frequency, level, channels or 5, rate)
    kraken.receiver.start()
    if poses:
        poses.gpsd.start()
    deadline = time.monotonic() + (duration or math.inf) + GRACE
    while (first := kraken.receiver.peek(0.1)) is None:
        if time.monotonic() > deadline or "channels, but" in kraken.status():
            kraken.receiver.stop()
            if poses:
                poses.gpsd.stop()
            raise ValueError(
                f"no samples came from {address}: {kraken.status().removesuffix('; reconnecting')}"
            )
    if poses and first.time_ns is not None:  # or the queue would look like a clock that is wrong
        poses.hear(first.time_ns / 1e9)
    return kraken, frequency or first.frequency, first.sample_rate
