"""GNU Radio's demodulators, behind one rate and one loudness."""

from __future__ import annotations

import math
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from gnuradio import analog, blocks, filter, gr

from .python_block import sync_block

AUDIO_RATE = 48_000
#: Full deviation, full modulation or a sideband's peak, as a share of full scale.
LOUDNESS = 0.5
DEEMPHASIS = 75e-6  # seconds
#: Hertz. A sideband's audio begins here.
LOWEST_SPEECH = 300.0
#: The pole of the filter that takes out a mistuned carrier's offset, in hertz.
LOWEST_AUDIO = 15.0


class Mode(NamedTuple):
    """In hertz. sideband: +1 or -1 if the channel lies to one side of its carrier."""

    bandwidth: float
    highest_audio: float = 0.0
    deviation: float = 0.0
    sideband: int = 0

    def centre(self, bandwidth: float) -> float:
        """From the carrier to the middle of a channel of this width."""
        return self.sideband * (LOWEST_SPEECH + bandwidth / 2)


#: FM's bandwidths hold twice the deviation and the highest audio (Carson's rule).
MODES = {
    "nfm": Mode(16e3, 3e3, 5e3),
    "wfm": Mode(200e3, 15e3, 75e3),
    "am": Mode(10e3, 5e3),
    "usb": Mode(2.7e3, sideband=1),
    "lsb": Mode(2.7e3, sideband=-1),
}


class _leveller(sync_block):
    """Divides by the carrier's amplitude, or without one by the recent peak.

    GNU Radio's AGC blocks settle at a speed that depends on the signal's scale, and recordings
    come at any scale.
    """

    CARRIER_SECONDS, PEAK_SECONDS = 0.1, 1.0

    def __init__(self, rate: float, has_carrier: bool) -> None:
        super().__init__("leveller", [np.complex64], [np.complex64])
        self._pole = math.exp(-1 / (self.CARRIER_SECONDS * rate)) if has_carrier else None
        self._decay = 1 / ((self.CARRIER_SECONDS if has_carrier else self.PEAK_SECONDS) * rate)
        self._count, self._peak, self._mean = 0, -math.inf, np.zeros(1)

    def work(self, inputs: list[np.ndarray], outputs: list[np.ndarray]) -> int:
        samples = inputs[0]
        envelope = np.abs(samples.astype(complex)) + 1e-30
        ages = self._count + 1 + np.arange(len(samples))
        # A peak that decays exponentially is a running maximum of logarithms on a slope.
        sloped = np.maximum(
            np.maximum.accumulate(np.log(envelope) + self._decay * ages), self._peak
        )
        level = np.exp(sloped - self._decay * ages)
        if pole := self._pole:
            from scipy.signal import lfilter

            mean, self._mean = lfilter([1 - pole], [1, -pole], envelope, zi=self._mean)
            level = np.maximum(mean / (1 - pole**ages), level / 2)  # for a carrier that just began
        self._count, self._peak = ages[-1], sloped[-1]
        outputs[0][:] = samples / level
        return len(samples)


def _resampler(rate: float, wanted: float) -> list[Any]:
    """It keeps 80% of the lower rate's band, which is all of a selected channel."""
    ratio = Fraction(wanted / rate).limit_denominator(1000)
    if ratio == 1:
        return []
    return [filter.rational_resampler_ccf(ratio.numerator, ratio.denominator, [], 0.4)]


class demodulator(gr.hier_block2):
    """A channel at baseband to audio at AUDIO_RATE.

    mode: one of MODES. rate, bandwidth: of the channel, in hertz. deemphasis: of FM, in seconds.
    """

    def __init__(
        self, mode: Mode, rate: float, bandwidth: float, deemphasis: float = DEEMPHASIS
    ) -> None:
        super().__init__(
            "demodulator",
            gr.io_signature(1, 1, gr.sizeof_gr_complex),
            gr.io_signature(1, 1, gr.sizeof_float),
        )
        reach = abs(mode.centre(bandwidth)) + bandwidth / 2
        decimation = math.ceil(2.4 * max(reach, mode.deviation) / AUDIO_RATE)
        working = decimation * AUDIO_RATE
        if decimation > (1 if mode.sideband else 8):
            raise ValueError(f"a bandwidth of {bandwidth:g} Hz is too wide for this mode")
        audio = mode.highest_audio, mode.highest_audio + max(1500, working / 80)
        if mode.deviation:
            stages = [
                analog.fm_demod_cf(
                    working, decimation, mode.deviation, *audio, LOUDNESS, deemphasis
                )
            ]
        elif mode.sideband:
            stages = [
                _leveller(working, has_carrier=False),
                blocks.rotator_cc(2 * math.pi * mode.centre(bandwidth) / working),
                blocks.complex_to_real(),
                blocks.multiply_const_ff(LOUDNESS),
            ]
        else:
            stages = [
                _leveller(working, has_carrier=True),
                analog.am_demod_cf(working, decimation, *audio),
            ]
        pole = math.exp(-2 * math.pi * LOWEST_AUDIO / AUDIO_RATE)
        high_pass = filter.iir_filter_ffd([1, -1], [1, -pole], False)
        self.connect(self, *_resampler(rate, working), *stages, high_pass, self)
