"""A KrakenSDR as a block."""

from __future__ import annotations

from typing import Any

import numpy as np

from gnuradio import gr

from ..radios.receiver import Receiver
from ..radios.server import Chunk
from .python_block import sync_block
from .tags import enlarge_buffers, tag_channels


class kraken_source(sync_block):
    """The calibrated antenna channels of a KrakenSDR's server.

    address: kraken://HOST[:PORT] for the second generation, or heimdall://HOST[:PORT].
    frequency: hertz. gain: dB, or "auto". None leaves either as the server has it.
    sample_rate: only for a second-generation server that was rebuilt, and has no control port.

    It reconnects by itself, and logs why whenever nothing is coming; `status()` says the same.
    The sample after a gap is tagged `dropped`, with the number lost. The tag `overload`
    follows Heimdall's overdrive flags.
    """

    def __init__(
        self,
        address: str = "kraken://127.0.0.1",
        frequency: float | None = None,
        gain: float | str | None = None,
        channels: int = 5,
        sample_rate: float | None = None,
    ) -> None:
        super().__init__("kraken_source", None, [np.complex64] * channels)
        log = gr.logger("kraken_source")
        self.receiver = Receiver(address, channels, sample_rate, log.info)
        self._frequency: float | None = None
        self._gain: float | str | None = None
        self.set_frequency(frequency)
        self.set_gain(gain)
        self._channels = channels
        self._chunk: Chunk | None = None
        self._position = self._lost = 0
        self._overload = False
        enlarge_buffers(self, channels)
        self.set_blkd_input_timer_value(1)  # work() does the waiting

    def set_frequency(self, frequency: float | None) -> None:
        if frequency is not None:
            self.receiver.control.set_frequency(frequency)
            self._frequency = frequency

    def frequency(self) -> float | None:
        """The last one that was asked for; the stream's tags say where the radio is."""
        return self._frequency

    def set_gain(self, gain: float | str | None) -> None:
        if gain is not None:
            self.receiver.control.set_gain(gain)
            self._gain = gain

    def gain(self) -> float | str | None:
        return self._gain

    def status(self) -> str:
        return self.receiver.status

    def dropped(self) -> int:
        """Samples per channel that were lost, or were not fit for use, since the first."""
        return self._lost

    def start(self) -> bool:
        self.receiver.start()
        return True

    def stop(self) -> bool:
        self.receiver.stop()
        return True

    def work(self, _: Any, outputs: list[np.ndarray]) -> int:
        if self._chunk is None:
            if self.receiver.peek(0.1) is None:
                return int(gr.WORK_DONE) if self.receiver.stopped else 0
            self._chunk, self._position = self.receiver.take(), 0
            self._tag(self._chunk)
        count = self._chunk.read_into(self._position, outputs)
        self._position += count
        if self._position == self._chunk.count:
            self._chunk = None
        return count

    def _tag(self, chunk: Chunk) -> None:
        if chunk.overload != self._overload:
            self._overload = chunk.overload
            tag_channels(self, 1, overload=chunk.overload)
        if chunk.lost is None:
            return
        lost = chunk.lost if self.nitems_written(0) else 0
        self._lost += lost
        # The second generation reports its frequency in single precision.
        asked = self._frequency or 0.0
        tag_channels(
            self,
            self._channels,
            sample=self.nitems_written(0),
            dropped=lost or None,
            rx_freq=asked if np.float32(asked) == chunk.frequency else chunk.frequency,
            rx_rate=chunk.sample_rate,
            rx_time=chunk.time_ns,
            phase_epoch="kraken",  # the server restores the same phases at every start
        )
