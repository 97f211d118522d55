"""A bearing for every signal in the band."""

from __future__ import annotations

import math

from ..library.kernels import native_blocks
from ..library.models.model import Model, require_model
from .direction_finder import SETTLING


class band_scanner(native_blocks.band_scanner):  # type: ignore[name-defined]
    """N complex streams to a direction per bin, and to a list of emitters.

    bins: of the transform, a power of two. snapshots: transforms per window.
    sample_rate: for a stream without tags; the frequency is then the model's.

    Optional outputs, a vector of `bins` per window from the lowest frequency on: 0 power in dB,
    1 azimuth and 2 elevation. `emitters()` gives all since the start or `clear()`, as a record
    array; the port `emitters` carries them once a second.
    """

    def __init__(
        self,
        model: Model,
        sample_rate: float | None = None,
        bins: int = 1024,
        snapshots: int = 64,
        settling: float = SETTLING,
    ) -> None:
        super().__init__(
            require_model(model).native_array(),
            model.regression.native(),
            model.frequency,
            math.nan if sample_rate is None else sample_rate,
            bins,
            snapshots,
            settling,
        )
