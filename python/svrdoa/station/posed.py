"""Makes results wait for the poses that gpsd has yet to give."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator

import numpy as np

from ..library.estimators.records import record_columns
from ..library.poses import Poses
from ..protocols.live_poses import LivePoses

Receiver = Callable[..., object]


@contextlib.contextmanager
def once_posed(poses: Poses, receive: Receiver) -> Iterator[Receiver]:
    """Gives a function that takes a batch of records, and any arrays that go with them.

    It hands them on to `receive` once `poses` covers them, or has failed to in time. gpsd is
    followed within the context, and the last batches are handed on at its end.
    """
    if not isinstance(poses, LivePoses):
        yield receive
        return
    live, latest = poses, -np.inf

    def release(everything: bool = False) -> None:
        for batch in live.ready(everything):
            receive(*batch)

    def hold(records: np.ndarray, *others: np.ndarray) -> None:
        nonlocal latest
        if len(records):
            latest = float(record_columns(records[-1:], ["time_s"])["time_s"][0])
            live.hold(latest, [each.copy() for each in (records, *others)])
        release()

    live.gpsd.start()
    try:
        yield hold
        live.wait_for(latest)
    finally:
        live.gpsd.stop()
        release(everything=True)
