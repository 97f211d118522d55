"""Follows live stations over ZeroMQ, and crosses their bearings."""

from __future__ import annotations

import contextlib
import queue
import re
import threading
from collections.abc import Iterator, Sequence
from typing import Any

from gnuradio import gr, zeromq

from ..blocks.live_locator import live_locator
from ..blocks.messages import message_block
from ..maps.live import Window
from .flowgraph import Flowgraph

Fixes = queue.Queue[dict[str, Any]]


class _fix_queue(message_block):
    def __init__(self) -> None:
        super().__init__("fix_queue", "fix")
        self.fixes = Fixes(1000)

    def receive(self, fields: dict[str, Any]) -> None:
        with contextlib.suppress(queue.Full):  # nobody is reading them
            self.fixes.put_nowait(fields)


class _named_by_address(message_block):
    """Stations may all have the same name."""

    def __init__(self, address: str) -> None:
        super().__init__("named_by_address", output="doa")
        self._address = address

    def receive(self, fields: dict[str, Any]) -> None:
        self.publish(fields | {"station": f"{self._address} {fields.get('station', '')}"})


@contextlib.contextmanager
def following(addresses: Sequence[str], window: Window, error_deg: float | None) -> Iterator[Fixes]:
    """A queue of `live_locator`'s fixes. ZeroMQ connects to a station that starts late."""
    graph, locator, sink = gr.top_block(), live_locator(window, error_deg=error_deg), _fix_queue()
    for address in addresses:
        if not re.fullmatch(r"tcp://\w[\w.-]*:\d{1,5}", address):
            raise ValueError(f"{address!r} is not tcp://HOST:PORT")
        named = _named_by_address(address)
        graph.msg_connect(zeromq.sub_msg_source(address, 100, False), "out", named, "doa")
        graph.msg_connect(named, "doa", locator, "doa")
    graph.msg_connect(locator, "fix", sink, "fix")
    graph.start()
    try:
        yield sink.fixes
    finally:
        graph.stop()
        graph.wait()


@contextlib.contextmanager
def hunting(
    station: Flowgraph, bearings: message_block, window: Window, error_deg: float | None
) -> Iterator[Fixes]:
    """As `following`, while it runs a station here. If that fails, the queue gets its `error`."""
    locator, sink, stop = live_locator(window, error_deg=error_deg), _fix_queue(), threading.Event()
    station.send(bearings, locator)
    station.send(locator, sink, "fix", "fix")

    def run() -> None:
        try:
            station.run(stop.is_set)
        except Exception as error:
            sink.receive({"error": error})

    runner = threading.Thread(target=run)
    runner.start()
    try:
        yield sink.fixes
    finally:
        stop.set()
        runner.join()
