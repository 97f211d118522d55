"""The block that picks a channel, and follows the receiver."""

from __future__ import annotations

import math

from ..library.kernels import native_blocks

SETTLING = 0.005  # seconds


def _known(value: float) -> float | None:
    return None if math.isnan(value) else value


class channel_selector(native_blocks.channel_selector):  # type: ignore[name-defined]
    """N complex streams to one channel of them at baseband, at `output_rate()`.

    offset, bandwidth: the channel, in hertz from the centre; by default the whole band.
    sample_rate, frequency: of the input. They win over its tags, which stock filters leave stale.
    settling: the seconds to drop after a retune or a gap.
    remove_dc: take out the receiver's DC offsets, so that they are no source.

    The port `retune` takes a frequency, or a dictionary with any of freq, offset and bandwidth.
    Each setting has a setter and a getter, which gives None for what is not known yet.
    """

    def __init__(
        self,
        channels: int,
        offset: float = 0.0,
        bandwidth: float | None = None,
        sample_rate: float | None = None,
        frequency: float | None = None,
        settling: float = SETTLING,
        remove_dc: bool = True,
    ) -> None:
        super().__init__(channels)
        if frequency is not None:
            self.set_frequency(frequency)
        if sample_rate is not None:
            self.set_sample_rate(sample_rate)
        self.set_channel(offset, bandwidth)
        self.set_settling(settling)
        self.set_remove_dc(remove_dc)

    def set_channel(self, offset: float, bandwidth: float | None) -> None:
        """A bandwidth of None or 0 is the whole band."""
        self._set_channel(offset, bandwidth or 0.0)

    def channel(self) -> tuple[float, float | None]:
        """The offset and the bandwidth in use."""
        bandwidth = self.bandwidth()
        return self.offset() if bandwidth else 0.0, bandwidth

    def set_bandwidth(self, bandwidth: float | None) -> None:
        """None or 0 is the whole band; the offset is then kept for the next bandwidth."""
        self._set_bandwidth(bandwidth or 0.0)

    def bandwidth(self) -> float | None:
        return self._bandwidth() or None

    def frequency(self) -> float | None:
        """The input's centre."""
        return _known(self._frequency())

    def sample_rate(self) -> float | None:
        return _known(self._sample_rate())

    def output_rate(self) -> float | None:
        """At least 1.25 bandwidths, and a whole fraction of the input's rate."""
        return _known(self._output_rate())
