"""A USRP's channels, coherent."""

from __future__ import annotations

import itertools
import math
import secrets
import threading
import time
from typing import Any

import numpy as np
import pmt

from gnuradio import gr

from .chain import connect_channels
from .python_block import basic_block
from .tags import enlarge_buffers, tag_channels, time_ns_of

LEAD = 0.1  # seconds for a timed command to reach every board
LOCKING = 0.02  # seconds for the oscillators to lock after it


class usrp_source(gr.hier_block2):
    """N channels of one or several USRPs, on one clock and tuned at one instant.

    arguments: UHD's device arguments. gain: dB. subdevice, antenna: UHD's names, if needed.
    clock: the source of the clock and of the time; "external" by default for several devices.
    share_oscillators: where the front ends can, channel 0 drives the others. Without that the
        phases change at each tuning, and a calibration holds only until the next.
    """

    def __init__(
        self,
        arguments: str,
        frequency: float,
        sample_rate: float,
        channels: int = 4,
        gain: float | None = None,
        *,
        subdevice: str = "",
        antenna: str = "",
        clock: str = "",
        share_oscillators: bool = True,
    ) -> None:
        try:
            from gnuradio import uhd
        except ImportError:
            raise ValueError("a USRP needs gr-uhd (conda: gnuradio-uhd)") from None
        outputs = gr.io_signature(channels, channels, gr.sizeof_gr_complex)
        super().__init__("usrp_source", gr.io_signature(0, 0, 0), outputs)
        self._uhd, self._channels = uhd, range(channels)
        try:
            streams = uhd.stream_args(cpu_format="fc32", args="", channels=list(self._channels))
            self.device = uhd.usrp_source(arguments, streams)
            self._configure(sample_rate, subdevice, antenna, clock)
            self.shared_oscillators = share_oscillators and self._share_oscillators()
            self._gate = _tuning_gate(channels, self.device.get_samp_rate())
            self.set_gain(gain)
            self.set_frequency(frequency)
        except (RuntimeError, LookupError) as error:
            reason = " ".join(str(error).split())
            raise ValueError(f"the USRP {arguments!r} cannot be used: {reason}") from None
        connect_channels(self, self.device, self._gate, channels)
        connect_channels(self, self._gate, self, channels)

    def _configure(self, sample_rate: float, subdevice: str, antenna: str, clock: str) -> None:
        device, boards = self.device, range(self.device.get_num_mboards())
        clock = clock or ("external" if len(boards) > 1 else "")
        for board in boards:
            if subdevice:
                device.set_subdev_spec(subdevice, board)
            if clock:
                device.set_clock_source(clock, board)
                device.set_time_source(clock, board)
        device.set_samp_rate(sample_rate)
        for channel in self._channels if antenna else ():
            device.set_antenna(antenna, channel)
        if len(boards) > 1:
            # The call waits for one pulse, and the time is latched at the next.
            device.set_time_unknown_pps(self._uhd.time_spec(float(math.ceil(time.time()) + 1)))
        else:
            device.set_time_now(self._uhd.time_spec(time.time()), self._uhd.ALL_MBOARDS)

    def _share_oscillators(self) -> bool:
        every = self._uhd.ALL_LOS
        offered = [self.device.get_lo_sources(every, channel) for channel in self._channels]
        if not all("external" in sources for sources in offered):
            return False
        # A TwinRX's second channel takes its neighbour's oscillators without a cable.
        self.device.set_lo_source("internal", every, 0)
        self.device.set_lo_export_enabled(True, every, 0)
        if "companion" not in offered[0]:
            self.device.set_lo_source("external", every, 0)  # back from the splitter, as the rest
        for channel in self._channels[1:]:
            near = channel == 1 and "companion" in offered[1]
            self.device.set_lo_source("companion" if near else "external", every, channel)
        return True

    def set_gain(self, gain: float | None) -> None:
        for channel in self._channels if gain is not None else ():
            self.device.set_gain(gain, channel)

    def gain(self) -> float:
        return self.device.get_gain(0)

    def frequency(self) -> float:
        return self.device.get_center_freq(0)

    def set_frequency(self, frequency: float) -> None:
        """Nothing comes out from now until the new frequency has settled."""
        uhd, device = self._uhd, self.device
        reach = device.get_freq_range(0)
        if not reach.start() <= frequency <= reach.stop():
            raise ValueError(
                f"this USRP tunes from {reach.start() / 1e6:g} to {reach.stop() / 1e6:g} MHz, "
                f"not to {frequency / 1e6:g}"
            )
        self._gate.close()
        # Every channel must split the frequency between its oscillator and its DSP alike.
        first = device.set_center_freq(uhd.tune_request(frequency), 0)
        request = uhd.tune_request(frequency)
        request.rf_freq_policy = request.dsp_freq_policy = uhd.tune_request.POLICY_MANUAL
        request.rf_freq, request.dsp_freq = first.actual_rf_freq, first.actual_dsp_freq
        instant = device.get_time_now().get_real_secs() + LEAD
        device.set_command_time(uhd.time_spec(instant), uhd.ALL_MBOARDS)
        try:
            for channel in self._channels:
                device.set_center_freq(request, channel)
        finally:
            device.clear_command_time(uhd.ALL_MBOARDS)
        epoch = "shared oscillators" if self.shared_oscillators else secrets.token_hex(8)
        self._gate.open_at(instant + LOCKING, device.get_center_freq(0), epoch)


class _tuning_gate(basic_block):
    """Drops samples until a time on the device's clock.

    gr-uhd tags a retune when it is asked for, and old samples follow for as long as LEAD.
    """

    def __init__(self, channels: int, sample_rate: float) -> None:
        super().__init__("tuning_gate", [np.complex64] * channels, [np.complex64] * channels)
        self.set_tag_propagation_policy(gr.TPP_DONT)
        enlarge_buffers(self, channels)
        self._channels, self._rate = channels, sample_rate
        self._lock = threading.Lock()
        self._opens_ns = math.inf
        self._facts: dict[str, Any] = {}
        self._timed_item = self._time_ns = 0
        self._announce = True

    def close(self) -> None:
        with self._lock:
            self._opens_ns = math.inf

    def open_at(self, seconds: float, frequency: float, epoch: str) -> None:
        with self._lock:
            self._opens_ns, self._announce = round(seconds * 1e9), True
            self._facts = {"rx_freq": frequency, "rx_rate": self._rate, "phase_epoch": epoch}

    def forecast(self, _: int, inputs: int) -> list[int]:
        return [1] * inputs

    def general_work(self, inputs: list[np.ndarray], outputs: list[np.ndarray]) -> int:
        first, count = self.nitems_read(0), min(map(len, itertools.chain(inputs, outputs)))
        for tag in self.get_tags_in_window(0, 0, count, pmt.intern("rx_time")):
            if tag.offset > first:
                count = min(count, tag.offset - first)
            else:  # the start, or an overflow
                self._timed_item, self._time_ns, self._announce = first, time_ns_of(tag.value), True
        now_ns = self._time_ns + round((first - self._timed_item) * 1e9 / self._rate)
        with self._lock:
            if now_ns < self._opens_ns:
                self.consume_each(
                    math.ceil(min(count, (self._opens_ns - now_ns) * self._rate / 1e9))
                )
                return 0
            if self._announce:
                tag_channels(self, self._channels, rx_time=now_ns, **self._facts)
                self._announce = False
        for source, target in zip(inputs, outputs, strict=True):
            target[:count] = source[:count]
        self.consume_each(count)
        return count
