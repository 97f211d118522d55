"""A bearing for every signal in the band."""

from __future__ import annotations

import numpy as np

from gnuradio import gr

from ..library.models.model import Model, require_model
from .background import AnyBackground
from .chain import AnyCalibration, fill_gaps, forward, selecting_chain
from .channel_selector import SETTLING, channel_selector
from .covariances import bin_covariance_estimator
from .estimators import band_estimator
from .tracker import tracker


@forward("tracker", "message_rate")
class band_scanner(selecting_chain):
    """N complex streams to a direction per bin, and to a list of emitters.

    bins: of the transform, a power of two. snapshots: transforms per window.
    sample_rate, frequency, settling, remove_dc, calibration, background, logs_faults: as for
        `direction_finder`. squelch: the least SNR of a signal within its own bins, in dB.

    Optional outputs, a vector of `bins` per window from the lowest frequency on: 0 power in dB,
    1 azimuth and 2 elevation. The ports `doa` and `emitters` are those of its `tracker`.
    """

    def __init__(
        self,
        model: Model,
        sample_rate: float | None = None,
        bins: int = 1024,
        snapshots: int = 64,
        settling: float = SETTLING,
        *,
        frequency: float | None = None,
        remove_dc: bool = True,
        calibration: AnyCalibration = None,
        message_rate: float = 1.0,
        squelch: float | None = None,
        background: AnyBackground = None,
        logs_faults: bool = True,
    ) -> None:
        self.estimator = estimator = band_estimator(require_model(model), bins)
        selector = channel_selector(
            model.elements, 0, None, sample_rate, frequency, settling, remove_dc
        )
        selector.assume_frequency(model.frequency)
        super().__init__("band_scanner", [bins * gr.sizeof_float] * 3, selector, calibration)
        self.covariances = bin_covariance_estimator(
            model.elements, bins, snapshots, self._fused_selector()
        )
        self.tracker = tracker(message_rate)
        self._judge_by(model, squelch, background, logs_faults)
        self._feed(self.covariances)
        self.connect(self.covariances, estimator, self.tracker)
        for port in range(3):
            self.connect((estimator, port + 1), (self, port))
        fill_gaps(self, estimator, [1, 2])
        self._expose(self.tracker, "doa")
        self._expose(self.tracker, "emitters")

    def set_model(self, model: Model) -> None:
        """As `direction_finder.set_model`. Bins at which it cannot work get no bearings."""
        self.estimator.set_model(model)
        self.selector.assume_frequency(model.frequency)

    def model(self) -> Model:
        return self.estimator.model()

    def emitters(self) -> np.ndarray:
        """A record for each since the start of the run or `clear()`, by frequency."""
        return self.tracker.emitters()

    def clear(self) -> None:
        self.tracker.clear()
