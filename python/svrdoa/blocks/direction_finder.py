"""The whole chain for one channel, in one block."""

from __future__ import annotations

import math
from dataclasses import replace

from gnuradio import blocks, gr

from ..library.arrays.array import Array
from ..library.estimators.records import RECORD_DTYPE
from ..library.kernels import kernel
from ..library.models.model import Model, native_tuning, require_model
from .background import AnyBackground
from .chain import AnyCalibration, connect_channels, fill_gaps, forward, selecting_chain
from .channel_selector import SETTLING, channel_selector
from .covariances import LEAST_FRAMES, covariance_estimator, wideband_covariances
from .estimators import Sources, music_doa, svr_cfa_doa, wideband_estimator

METHODS = ("svr-cfa", "music")
SPECTRUM_POINTS = 360
#: A spectrum is costly, and a display needs no more than one for this many samples.
SAMPLES_PER_SPECTRUM = 256
#: A channel that is wider than this share of its frequency has no one wavelength.
WIDE = 0.2


def is_wide(frequency: float, width: float | None, snapshots: int | None, overlap: int) -> bool:
    """Whether a channel needs splitting into bins, and its windows allow that."""
    splits = not overlap and (snapshots is None or snapshots >= 64 * LEAST_FRAMES)
    # A band that reaches below 0 Hz is more likely a frequency that was typed in megahertz.
    return splits and WIDE * frequency < (width or 0) <= 2 * frequency


@forward("covariances", "snapshots", "overlap")
@forward("estimator", "message_rate")
class direction_finder(selecting_chain):
    """N complex streams to directions: optional streams 0 azimuth and 1 elevation, and `doa`.

    model: a Model. MUSIC also takes an Array, and `frequency` then stands for the model's.
    snapshots, overlap: per window, at the channel's own rate.
    offset, bandwidth, sample_rate, frequency, settling, remove_dc: as for `channel_selector`.
        Without a frequency or a tag, the centre is taken to be at the model's.
    calibration: a Calibration, its file, or a `phase_calibrator` block.
    squelch: the least SNR of a valid window, in dB.
    background: a recording without the signal, whose noise and spurs are then no sources.
    isolate: on a whole band, filter out the signals that are beside the strongest. It holds
        only while one source is sought.
    logs_faults: false leaves the receiver's faults to `faults()` and to the `doa` message.
    records: one stream of RECORD_DTYPE instead of the angles.
    sources: how many to find in each window, or "auto".
    wideband: combine bins, each at its own wavelength, whatever the method. By default it does so
        where `bandwidth` or `sample_rate` is over a fifth of the frequency. It takes an Array too.
    spectrum: add output 2, the MUSIC spectrum, for a display. Very short windows are sampled.
        Where the sources are counted, it is Capon's.
    matrices: add a last output, each window's covariance matrix.

    Its parts are `selector`, `calibrator`, `covariances` and `estimator`, and each setter and
    getter is that of the part that owns the setting.
    """

    def __init__(
        self,
        model: Model | Array,
        snapshots: int | None = None,
        *,
        method: str = "svr-cfa",
        offset: float = 0.0,
        bandwidth: float | None = None,
        sample_rate: float | None = None,
        frequency: float | None = None,
        calibration: AnyCalibration = None,
        overlap: int = 0,
        settling: float = SETTLING,
        remove_dc: bool = True,
        message_rate: float = 10.0,
        records: bool = False,
        spectrum: bool = False,
        squelch: float | None = None,
        background: AnyBackground = None,
        isolate: bool = True,
        logs_faults: bool = True,
        sources: Sources = 1,
        wideband: bool | None = None,
        matrices: bool = False,
    ) -> None:
        if method not in METHODS:
            raise ValueError(f"the method must be one of {METHODS}, not {method!r}")
        if (method == "music" or wideband) and isinstance(model, Array) and frequency is not None:
            assumed, frequency = frequency, None
        else:
            assumed = require_model(model).frequency
        selector = channel_selector(
            model.elements, offset, bandwidth, sample_rate, frequency, settling, remove_dc
        )
        selector.assume_frequency(assumed)
        sizes = [RECORD_DTYPE.itemsize] if records else [gr.sizeof_float] * 2
        extra = [SPECTRUM_POINTS * gr.sizeof_float] * spectrum
        extra += [model.elements**2 * gr.sizeof_gr_complex] * matrices
        super().__init__("direction_finder", sizes + extra, selector, calibration)

        self._model, tuned = model, (frequency or assumed) + offset
        if wideband is None:
            wideband = is_wide(tuned, bandwidth or sample_rate, snapshots, overlap)
        if wideband and overlap:
            raise ValueError("the windows of a wide signal cannot overlap")
        if wideband and matrices:
            raise ValueError("a wide signal has no one covariance matrix to give")
        if wideband:
            bins = kernel.wideband_bins(native_tuning(model, tuned)[0], selector.output_rate() or 0)
            while bins > 64 and LEAST_FRAMES * bins > (snapshots or math.inf):
                bins //= 2
            self.covariances = wideband_covariances(
                model.elements, bins, snapshots, self._fused_selector()
            )
            self.estimator = wideband_estimator(
                model, tuned, bins, message_rate=message_rate, records=records
            )
        else:
            self.covariances = covariance_estimator(
                model.elements, snapshots, overlap, self._fused_selector()
            )
            self.estimator = (
                music_doa(model, tuned, message_rate=message_rate, records=records)
                if method == "music"
                else svr_cfa_doa(require_model(model).at(tuned), message_rate, records=records)
            )
        self._isolates = isolate
        self._judge_by(model, squelch, background, logs_faults)
        self._feed(self.covariances)
        self.connect(self.covariances, self.estimator)
        connect_channels(self, self.estimator, self, len(sizes))
        fill_gaps(self, self.estimator, range(len(sizes) - 1))
        self._expose(self.estimator, "doa")
        if matrices:
            self.connect(self.covariances, (self, len(sizes + extra) - 1))
        self._estimators = [self.estimator]
        if spectrum and wideband:
            self._add_spectrum(wideband_estimator(model, tuned, bins, SPECTRUM_POINTS), len(sizes))
        elif spectrum:
            self._add_spectrum(music_doa(model, tuned, SPECTRUM_POINTS), len(sizes))
        self.set_sources(sources)

    def _add_spectrum(self, music: music_doa | wideband_estimator, port: int) -> None:
        some = blocks.keep_one_in_n(
            self.covariances.output_signature().sizeof_stream_item(0),
            max(SAMPLES_PER_SPECTRUM // self.covariances.snapshots(), 1),
        )
        some.set_min_output_buffer(0, 512)  # whole pages, whatever the matrices' size
        music.set_logs_faults(False)
        self.connect(self.covariances, some, music)
        fill_gaps(self, music, [0, 1])
        self.connect((music, 2), (self, port))
        self._estimators.append(music)

    def set_sources(self, sources: Sources) -> None:
        self.estimator.set_sources(sources)
        self.set_isolate(self._isolates)
        for block in self._estimators[1:]:
            if isinstance(block, music_doa):  # Capon's spectrum needs no count
                block.set_spectrum(*(("capon", 1) if sources == "auto" else ("music", sources)))

    def sources(self) -> Sources:
        return self.estimator.sources()

    def set_isolate(self, isolate: bool) -> None:
        self._isolates = isolate
        if isinstance(self.covariances, covariance_estimator):
            self.covariances.set_isolate(isolate and self.sources() == 1)

    def isolate(self) -> bool:
        return self._isolates

    def set_model(self, model: Model, strict: bool = True) -> None:
        """The frequency stays the stream's; where nothing gives that, it is the new model's.

        strict: refuse a model that cannot work there; or else give no bearings until it can.
        """
        moves = self.selector.frequency_is_assumed()
        channel = require_model(model).frequency + self.selector.channel()[0]
        tuned = replace(model, frequency=channel if moves else math.nan)
        for block in self._estimators:
            if isinstance(block, music_doa):
                block.set_array(tuned, tuned.frequency, strict)
            elif isinstance(block, wideband_estimator):
                block.set_array(tuned, tuned.frequency)
            else:
                block.set_model(tuned, strict)
        self.selector.assume_frequency(model.frequency)
        self._model = model

    def model(self) -> Model | Array:
        return self._model
