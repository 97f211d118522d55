"""Hands an estimator's records, covariance matrices or samples to Python."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
import pmt

from gnuradio import gr

from ..library.estimators.records import RECORD_DTYPE
from .python_block import sync_block

#: Which of the receiver's samples a matrix was made of, the frequency of its channel, and the
#: signal's offset from that if it is known.
WINDOW_DTYPE = np.dtype(
    [("sample", np.int64), ("count", np.int64), ("frequency", float), ("offset", float)]
)


class _callback_sink(sync_block):
    """An exception from `deliver` ends the stream, and is kept in `error`."""

    def __init__(self, name: str, *items: type | tuple[type, int]) -> None:
        super().__init__(name, list(items), None)
        self.error: Exception | None = None

    def work(self, inputs: list[np.ndarray], _: Any) -> int:
        try:
            return self.deliver(*inputs)
        except Exception as error:
            self.error = error
            return int(gr.WORK_DONE)

    deliver: Callable[..., int]  # takes each input's items, and returns how many it used


class record_sink(_callback_sink):
    """Calls `receive` with each batch of records, which are valid only during the call."""

    def __init__(self, receive: Callable[[np.ndarray], object]) -> None:
        super().__init__("record_sink", (np.uint8, RECORD_DTYPE.itemsize))
        self._receive = receive

    def deliver(self, items: np.ndarray) -> int:
        self._receive(items.reshape(-1).view(RECORD_DTYPE))
        return len(items)


class window_sink(_callback_sink):
    """Calls `receive` with each batch of records, and the (count, N, N) matrices behind them.

    Both are valid only during the call. Any background has been subtracted from the matrices.
    """

    def __init__(self, channels: int, receive: Callable[[np.ndarray, np.ndarray], object]) -> None:
        items = (np.uint8, RECORD_DTYPE.itemsize), (np.complex64, channels**2)
        super().__init__("window_sink", *items)
        self._channels, self._receive = channels, receive
        self._background: Any = 0

    def deliver(self, records: np.ndarray, matrices: np.ndarray) -> int:
        first, count = self.nitems_read(1), len(records)
        for tag in self.get_tags_in_window(1, 0, count, pmt.intern("background")):
            if tag.offset > first:
                count = min(count, tag.offset - first)
            else:
                known = pmt.is_tuple(tag.value)
                self._background = pmt.to_python(pmt.tuple_ref(tag.value, 0)) if known else 0
        cleaned = (matrices[:count] - self._background).reshape(count, self._channels, -1)
        self._receive(records[:count].reshape(-1).view(RECORD_DTYPE), cleaned)
        return count


class sample_sink(_callback_sink):
    """Calls `receive` with each batch of one stream's samples, valid only during the call."""

    def __init__(self, receive: Callable[[np.ndarray], object], is_complex: bool) -> None:
        super().__init__("sample_sink", np.complex64 if is_complex else np.float32)
        self._receive = receive

    def deliver(self, items: np.ndarray) -> int:
        self._receive(items)
        return len(items)


class matrix_sink(_callback_sink):
    """Calls `receive` with each batch of (count, N, N) matrices, and their WINDOW_DTYPE."""

    def __init__(self, channels: int, receive: Callable[[np.ndarray, np.ndarray], object]) -> None:
        super().__init__("matrix_sink", (np.complex64, channels**2))
        self._channels, self._receive = channels, receive
        self._facts: dict[str, Any] = {}

    def deliver(self, items: np.ndarray) -> int:
        first, facts = self.nitems_read(0), self._facts
        tags = self.get_tags_in_window(0, 0, len(items))
        facts |= {str(tag.key): pmt.to_python(tag.value) for tag in tags if tag.offset == first}
        changes = (tag.offset - first for tag in tags if str(tag.key) != "heading")
        count = min((offset for offset in changes if offset), default=len(items))
        step = facts["hop"] * facts["decimation"]
        windows = np.empty(count, WINDOW_DTYPE)
        windows["sample"] = facts["sample"] + step * np.arange(count)
        windows["count"] = facts["length"] * facts["decimation"]
        windows["frequency"] = facts.get("rx_freq", np.nan)
        windows["offset"] = facts["signal_offset"]
        facts["sample"] += step * count
        self._receive(items[:count].reshape(count, self._channels, -1), windows)
        return count
