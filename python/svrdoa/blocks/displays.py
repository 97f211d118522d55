"""The Qt displays as blocks. Each has a `widget`, and needs a QApplication first."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pmt

from ..display.bearing_view import BearingView
from ..display.waterfall_view import WaterfallView
from ..library.arrays.array import Array
from ..library.models.model import Model
from .direction_finder import SPECTRUM_POINTS
from .messages import from_message, to_message
from .python_block import sync_block

WIDEST_OFFSET = 0.45  # of the sample rate, to a channel's outer edge


class _display(sync_block):
    widget: Any

    def set_heading(self, heading: float | None) -> None:
        self.widget.heading = heading

    def heading(self) -> float | None:
        return self.widget.heading

    def set_array(self, array: Array | Model | None) -> None:
        if not isinstance(array, Array | Model | None):
            raise ValueError(f"a display's array must be an Array, a Model or None, not {array!r}")
        self.widget.array = array.array if isinstance(array, Model) else array

    def array(self) -> Array | None:
        return self.widget.array


class bearing_display(_display):
    """Shows `doa` messages: a compass, a sky plot, the bearing against time, and a status.

    Each track has a colour, a needle and a line of text. With two names the colours are theirs.

    heading: of the array, where the messages have none; without either it shows the azimuth.
    spectrum: take a stream of MUSIC spectra to lay over the compass.
    names: labels for `doa` and, with two, for a second estimator on the port `compare`.
    status: says why nothing is coming, as a source's `status` does.
    array: an Array or a Model, whose field of view is then drawn. Mirrors are drawn without it too.
    """

    def __init__(
        self,
        heading: float | None = None,
        spectrum: bool = False,
        names: Sequence[str] = ("",),
        status: Callable[[], str] = lambda: "no samples",
        array: Array | Model | None = None,
    ) -> None:
        super().__init__("bearing_display", [(np.float32, SPECTRUM_POINTS)] * spectrum, None)
        self.widget = BearingView(names, heading, status)
        self.set_array(array)
        for port, handler in (("doa", self._on_doa), ("compare", self._on_compare))[: len(names)]:
            self.message_port_register_in(pmt.intern(port))
            self.set_msg_handler(pmt.intern(port), handler)

    def _on_doa(self, message: Any) -> None:
        self._show(message, 0)

    def _on_compare(self, message: Any) -> None:
        self._show(message, 1)

    def _show(self, message: Any, series: int) -> None:
        for fields in from_message(message):
            self.widget.add(fields, series)

    def work(self, inputs: list[np.ndarray], _: Any) -> int:
        self.widget.add_spectra(inputs[0])
        return len(inputs[0])


class waterfall_display(_display):
    """Shows a `band_scanner`'s power and azimuth, coloured by bearing.

    A click sends a channel of `bandwidth` hertz to the port `retune`, for a `direction_finder`.
    heading: of the array; without it the colour is the azimuth.
    array: an Array or a Model, so that the key to the colours shows its mirror and its view.
    """

    def __init__(
        self,
        bins: int = 1024,
        bandwidth: float = 25e3,
        heading: float | None = None,
        array: Array | Model | None = None,
    ) -> None:
        super().__init__("waterfall_display", [(np.float32, bins)] * 2, None)
        self.widget = WaterfallView(heading, self._tune)
        self.set_array(array)
        self._band = {"rx_freq": math.nan, "rx_rate": math.nan}
        self.set_bandwidth(bandwidth)
        self.message_port_register_out(pmt.intern("retune"))

    def set_bandwidth(self, bandwidth: float) -> None:
        if not bandwidth > 0:
            raise ValueError(f"the bandwidth must be a positive number of hertz, not {bandwidth}")
        self._bandwidth = bandwidth

    def bandwidth(self) -> float:
        return self._bandwidth

    def _tune(self, offset: float | None) -> None:
        channel = {"offset": 0.0, "bandwidth": 0.0}
        if offset is not None:
            bandwidth = float(min(self._bandwidth, self._band["rx_rate"] / 4))
            furthest = WIDEST_OFFSET * self._band["rx_rate"] - bandwidth / 2
            channel = {
                "offset": float(np.clip(offset, -furthest, furthest)),
                "bandwidth": bandwidth,
            }
        self.widget.show_channel(**channel)
        self.message_port_pub(pmt.intern("retune"), to_message(channel))

    def work(self, inputs: list[np.ndarray], _: Any) -> int:
        first = 0
        for tag in self.get_tags_in_window(0, 0, len(inputs[0])):
            if str(tag.key) in self._band:
                self._band[str(tag.key)] = pmt.to_double(tag.value)
                first = tag.offset - self.nitems_read(0)
        if math.isfinite(sum(self._band.values())):
            self.widget.add(inputs[0][first:], inputs[1][first:], *self._band.values())
        return len(inputs[0])
