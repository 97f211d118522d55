"""Runs a station for a command: with Ctrl-C, a progress bar or a window."""

from __future__ import annotations

import contextlib
import signal
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from .options import say

if TYPE_CHECKING:
    from ..formats.estimate_table import EstimateTable
    from ..station.flowgraph import Flowgraph


@contextlib.contextmanager
def _on_interrupt(note: Callable[[], None]) -> Iterator[None]:
    """Within it, Ctrl-C and a request to terminate only call `note`."""
    kinds = (signal.SIGINT, signal.SIGTERM)
    before = [signal.signal(kind, lambda *_: note()) for kind in kinds]
    try:
        yield
    finally:
        for kind, handler in zip(kinds, before, strict=True):
            signal.signal(kind, handler)


@contextlib.contextmanager
def _progress_bar(station: Flowgraph, wanted: bool) -> Iterator[Callable[[], None]]:
    if not (wanted and station.input.recording and sys.stderr.isatty()):
        yield lambda: None
        return
    bar: Any
    with click.progressbar(length=station.input.stored.count, file=sys.stderr) as bar:
        yield lambda: bar.update(station.source.produced - bar.pos)


def run(station: Flowgraph, progress: bool = False, window: Any = None) -> bool:
    """Run to the end. False if it was interrupted, or if the window was closed."""
    interrupted: list[bool] = []
    # No exception, since one that is raised inside a Qt callback aborts the program.
    with _on_interrupt(lambda: interrupted.append(True)), _progress_bar(station, progress) as show:

        def until() -> object:
            show()
            return (window is not None and window.pump(0.1)) or interrupted

        finished = station.run(until, 0.1 if window is None else 0)
        show()
    if hasattr(station.source, "dropped") and station.source.dropped():
        say(f"{station.source.dropped()} samples per channel were dropped")
    return finished and not interrupted


def run_table(
    station: Flowgraph,
    table: EstimateTable,
    output: Path | None,
    finish: Callable[[], None] = lambda: None,
) -> bool:
    """As `run`, for a station that fills a table. finish: writes any last rows."""
    finished = run(station, progress=output is not None or not sys.stdout.isatty())
    finish()
    if finished and not table.begun:
        raise ValueError(
            f"{station.input.name} has too few samples in a row for a window: lower --snapshots"
        )
    return finished
