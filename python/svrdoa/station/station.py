"""Runs the command's flowgraphs."""

from __future__ import annotations

import contextlib
import math
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import click
import numpy as np

from gnuradio import blocks, gr

from ..blocks.chain import RECORD_DTYPE
from ..blocks.direction_finder import METHODS, SETTLING, connect_channels, direction_finder
from ..blocks.phase_calibrator import phase_calibrator
from ..blocks.record_sink import record_sink
from ..cli.options import say
from ..library.arrays.array import Array
from ..library.learning.training import train
from ..library.models.model import Model
from .inputs import Input
from .radios import GRACE


@contextlib.contextmanager
def on_interrupt(note: Callable[[], None]) -> Iterator[None]:
    """Within it, Ctrl-C and a request to terminate only call `note`."""
    kinds = (signal.SIGINT, signal.SIGTERM)
    before = [signal.signal(kind, lambda *_: note()) for kind in kinds]
    try:
        yield
    finally:
        for kind, handler in zip(kinds, before, strict=True):
            signal.signal(kind, handler)


class Flowgraph:
    """An input, and whatever is attached to its channels, through a calibration if given.

    live: play a recording in real time. loop: again and again.
    """

    def __init__(
        self,
        source: Input,
        calibration: Path | None = None,
        repeatable: bool = False,
        calibrate_from: float | None = None,
        live: bool = False,
        loop: bool = False,
    ) -> None:
        if calibration and calibrate_from is not None:
            raise click.UsageError("give --calibration or --calibrate-from, not both")
        self._input, self._source = source, source.source(loop)
        self._graph = gr.top_block()
        self._graph.handle_sigint = False
        self._blocks = [self._source]  # whose `error` ends the run
        self._taps = [(self._source, channel) for channel in range(source.channels)]
        if source.duration is not None and source.sample_rate is not None:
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

        self._calibrator = None
        if calibration or calibrate_from is not None:
            self._calibrator = phase_calibrator(
                source.channels,
                calibration,
                array=source.array,
                azimuth=calibrate_from,
                repeatable=repeatable,
            )
            self.attach(self._calibrator)
            self._taps = [(self._calibrator, channel) for channel in range(source.channels)]

        self.settling = SETTLING
        if source.recording and source.sample_rate:  # short captures must keep most samples
            self.settling = min(SETTLING, 0.1 * source.recording.longest_run / source.sample_rate)

    def connect(self, output: tuple[Any, int], sink: Any) -> None:
        self._graph.connect(output, sink)
        self._blocks.append(sink)

    def status(self) -> str:
        """Why no samples reach the estimators."""
        if self._calibrator and self._calibrator.status() != "calibrated":
            return str(self._calibrator.status())
        return str(self._source.status()) if hasattr(self._source, "status") else "no samples"

    def send(self, sender: Any, receiver: Any, port: str = "doa", output: str = "doa") -> None:
        """Connect two blocks' message ports."""
        self._graph.msg_connect(sender, output, receiver, port)
        self._blocks.append(receiver)

    def attach(self, block: Any, then: Any = None, outputs: int = 1) -> None:
        """Connect the channels to a block, and its first `outputs` to the block `then`."""
        for channel, tap in enumerate(self._taps):
            self._graph.connect(tap, (block, channel))
        if then is not None:
            connect_channels(self._graph, block, then, outputs)
        self._blocks += [block, then]

    def finder(
        self,
        layout: Model | Array,
        method: str,
        receive: Callable[[np.ndarray], object] | None = None,
        keep_dc: bool = False,
        **settings: Any,
    ) -> direction_finder:
        """Attach a `direction_finder`. With `receive`, it hands that its records."""
        source = self._input
        if settings.get("bandwidth"):
            source.rate_for("--bandwidth")
        if method != "music" and isinstance(layout, Array):
            layout = train(layout, source.frequency + settings.get("offset", 0))
        finder = direction_finder(
            layout,
            method=method,
            frequency=source.frequency,
            sample_rate=source.sample_rate,
            settling=self.settling,
            # Samples without a rate are packets, and no receiver's stream: their signal is at DC.
            remove_dc=source.sample_rate is not None and not keep_dc,
            records=receive is not None,
            **settings,
        )
        self.attach(finder, record_sink(receive) if receive else None)
        return finder

    def run(
        self,
        progress: bool = False,
        until: Callable[[], object] = lambda: False,
        pump: Callable[[float], bool] | None = None,
    ) -> bool:
        """Run to the end, and raise what any block met. False if it was interrupted.

        pump: handles a window's events for so many seconds, and says whether it has closed.
        """
        ended, interrupted = threading.Event(), []
        deadline = time.monotonic() + GRACE + (self._input.duration or math.inf)
        # No exception, since one that is raised inside a Qt callback aborts the program.
        with on_interrupt(lambda: interrupted.append(True)):
            self._graph.start()
            threading.Thread(target=self._wait, args=[ended], daemon=True).start()
            with self._progress_bar(progress) as show:
                while not (ended.is_set() or interrupted or self._errors() or until()):
                    if pump and pump(0.1):
                        interrupted.append(True)
                    ended.wait(0 if pump else 0.1)
                    show()
                    if hasattr(self._source, "receiver") and time.monotonic() > deadline:
                        break
        self._graph.stop()
        ended.wait()
        finished = not interrupted
        for error in self._errors():
            raise error
        if finished and self._calibrator and self._calibrator.status() != "calibrated":
            raise ValueError(self._calibrator.status())
        if hasattr(self._source, "dropped") and self._source.dropped():
            say(f"{self._source.dropped()} samples per channel were dropped")
        return finished

    def _wait(self, ended: threading.Event) -> None:
        self._graph.wait()
        ended.set()

    def _errors(self) -> list[Exception]:
        return [error for block in self._blocks if (error := getattr(block, "error", None))]

    @contextlib.contextmanager
    def _progress_bar(self, wanted: bool) -> Iterator[Callable[[], None]]:
        if not (wanted and self._input.recording and sys.stderr.isatty()):
            yield lambda: None
            return
        bar: Any
        with click.progressbar(length=self._input.stored.count, file=sys.stderr) as bar:
            yield lambda: bar.update(self._source.produced - bar.pos)


def collect_records(source: Input, layout: Model | Array, **settings: Any) -> dict[str, np.ndarray]:
    """Every record of each method."""
    graph, batches = Flowgraph(source), {method: [np.empty(0, RECORD_DTYPE)] for method in METHODS}

    def keeper(method: str) -> Callable[[np.ndarray], None]:
        return lambda records: batches[method].append(records.copy())

    for method in METHODS:
        graph.finder(layout, method, keeper(method), **settings)
    if not graph.run():
        raise click.Abort
    return {method: np.concatenate(kept) for method, kept in batches.items()}
