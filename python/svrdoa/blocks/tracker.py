"""The tracker as a block."""

import math

from ..library.kernels import native_blocks


class tracker(native_blocks.tracker):  # type: ignore[name-defined]
    """An estimator's records to messages: on `doa`, one per track that was heard in an interval.

    message_rate: intervals per second. memory: seconds for which a silent track is kept.

    `emitters()` gives every track since the start of the run or `clear()`, as records, and the
    port `emitters` carries them at the end of each interval. `Tracker` does the same on NumPy.
    """

    def __init__(self, message_rate: float = 10.0, memory: float = math.inf) -> None:
        super().__init__(message_rate, memory)
