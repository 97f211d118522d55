"""A flowgraph on an input's channels, and how it is run."""

from __future__ import annotations

import math
import threading
import time
from collections.abc import Callable
from typing import Any

from gnuradio import blocks, gr

from ..blocks.chain import selecting_chain
from ..blocks.channel_selector import channel_selector
from .inputs import Input
from .notices import Notices
from .radios import GRACE


class Flowgraph:
    """An input, and whatever is attached to its channels.

    live: play a recording in real time. loop: again and again.
    notices: is told of the receiver's faults.
    """

    def __init__(
        self, source: Input, live: bool = False, loop: bool = False, notices: Notices | None = None
    ) -> None:
        self.notices = notices or Notices()
        self.notices.begin(source.doubts)
        self.input, self.source = source, source.source(loop)
        self._graph = gr.top_block()
        self._graph.handle_sigint = False
        self._blocks = [self.source]  # whose `error` ends the run
        self._taps = [(self.source, channel) for channel in range(source.channels)]
        ends_by_itself = source.recording is not None and not loop
        if source.duration is not None and source.sample_rate and not ends_by_itself:
            count = max(round(source.duration * source.sample_rate), 1)
            heads = [blocks.head(gr.sizeof_gr_complex, count) for _ in self._taps]
            for tap, head in zip(self._taps, heads, strict=True):
                head.set_min_output_buffer(0, 1 << 17)
                self._graph.connect(tap, head)
            self._taps = [(head, 0) for head in heads]
        if live and source.is_stored:
            rate = source.rate_for("playing in real time")
            # One channel holds the others back. Its sleeps are short, so that stopping is quick.
            throttle = blocks.throttle(gr.sizeof_gr_complex, rate, True)
            throttle.set_max_noutput_items(max(round(rate / 50), 1))
            self._graph.connect(self._taps[0], throttle)
            self._taps[0] = throttle, 0

    def attach(self, block: Any) -> None:
        """Connect the input's channels to a block."""
        for channel, tap in enumerate(self._taps):
            self._graph.connect(tap, (block, channel))
        self._blocks.append(block)
        if isinstance(block, selecting_chain | channel_selector):
            self.notices.watch(block)

    def watch_for_clipping(self) -> None:
        """For a flowgraph that has no chain to do so."""
        selector = channel_selector(self.input.channels, remove_dc=False)
        self.attach(selector)
        self.connect(selector, blocks.null_sink(gr.sizeof_gr_complex), self.input.channels)

    def connect(self, block: Any, sink: Any, ports: int = 1, first: int = 0) -> None:
        """Connect some of a block's streams, from the port `first` on."""
        for port in range(ports):
            self._graph.connect((block, first + port), (sink, port))
        self._blocks.append(sink)

    def send(self, sender: Any, receiver: Any, port: str = "doa", output: str = "doa") -> None:
        """Connect two blocks' message ports."""
        self._graph.msg_connect(sender, output, receiver, port)
        self._blocks.append(receiver)

    def run(self, until: Callable[[], object] = lambda: False, pause: float = 0.1) -> bool:
        """Run to the end, and raise what any block met. False if `until` ended it.

        until: is asked after each `pause` seconds.
        """
        ended, asked = threading.Event(), False
        # A radio that has fallen silent never gives its duration's samples.
        patience = (self.input.duration or math.inf) + GRACE
        deadline = time.monotonic() + (patience if hasattr(self.source, "receiver") else math.inf)

        def wait() -> None:
            self._graph.wait()
            ended.set()

        self._graph.start()
        threading.Thread(target=wait, daemon=True).start()
        try:
            while not (self._errors() or time.monotonic() > deadline):
                self.notices.poll()
                if (asked := bool(until())) or ended.wait(pause):
                    break
        finally:
            self._graph.stop()
            ended.wait()
        self.notices.poll()
        for error in self._errors():
            raise error
        return not asked

    def _errors(self) -> list[Exception]:
        return [error for block in self._blocks if (error := getattr(block, "error", None))]
