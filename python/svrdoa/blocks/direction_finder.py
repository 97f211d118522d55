"""The whole chain in one block."""

from __future__ import annotations

import os
from typing import Any

from gnuradio import blocks, gr

from ..library.arrays.array import Array
from ..library.arrays.calibration import Calibration
from ..library.models.model import Model, require_model
from .chain import RECORD_DTYPE, covariance_estimator, music_doa, phase_features, svr_cfa_sink
from .phase_calibrator import phase_calibrator

METHODS = ("svr-cfa", "music")
SETTLING = 0.005  # seconds
SPECTRUM_POINTS = 360


def default_snapshots(bandwidth: float | None) -> int:
    """1,024, or about 10 ms of a narrow channel, so that a burst fills some windows."""
    return min(max(round(bandwidth / 100), 32), 1024) if bandwidth else 1024


def connect_channels(graph: Any, source: Any, target: Any, channels: int) -> None:
    for channel in range(channels):
        graph.connect((source, channel), (target, channel))


class direction_finder(gr.hier_block2):
    """N complex streams to directions: optional streams 0 azimuth and 1 elevation, and `doa`.

    model: a Model. MUSIC also takes an Array, with `frequency`.
    snapshots, overlap: per window, at the channel's own rate.
    offset, bandwidth: the channel, in hertz from the centre; by default the whole band.
    sample_rate, frequency: for a stream without tags. The frequency is the model's by default.
    calibration: a Calibration, its file, or a `phase_calibrator` block.
    settling: the seconds to drop after a retune or a gap.
    remove_dc: take each window's mean out, so that a DC spike is no source.
    records: one stream of RECORD_DTYPE instead of the angles.
    spectrum: add output 2, the MUSIC spectrum, for a display. Very short windows are sampled.

    The port `retune` takes a frequency, or a dictionary with any of freq, offset and bandwidth.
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
        calibration: Calibration | str | os.PathLike[str] | phase_calibrator | None = None,
        overlap: int = 0,
        settling: float = SETTLING,
        remove_dc: bool = True,
        message_rate: float = 10.0,
        records: bool = False,
        spectrum: bool = False,
    ) -> None:
        if method not in METHODS:
            raise ValueError(f"the method must be one of {METHODS}, not {method!r}")
        if method != "music" or frequency is None:
            frequency = frequency or require_model(model).frequency
        channels = model.elements
        sizes = [RECORD_DTYPE.itemsize] if records else [gr.sizeof_float] * 2
        outputs = sizes + [SPECTRUM_POINTS * gr.sizeof_float] * spectrum
        super().__init__(
            "direction_finder",
            gr.io_signature(channels, channels, gr.sizeof_gr_complex),
            gr.io_signature.makev(len(outputs), len(outputs), outputs),
        )

        self._given_snapshots = snapshots
        self._offset, self._bandwidth = offset, bandwidth
        self._matrices = covariance_estimator(channels, self._snapshots(), overlap)
        self._matrices.set_frequency(frequency)
        if sample_rate is not None:
            self._matrices.set_sample_rate(sample_rate)
        self._matrices.set_channel(offset, bandwidth)
        self._matrices.set_settling(settling)
        self._matrices.set_remove_dc(remove_dc)

        self._estimator: list[Any]
        if method == "music":
            self._estimator = [
                music_doa(model, frequency + offset, message_rate=message_rate, records=records)
            ]
        else:
            tuned = require_model(model).at(frequency + offset)
            self._estimator = [phase_features(tuned), svr_cfa_sink(tuned, message_rate, records)]

        if not (calibration is None or isinstance(calibration, phase_calibrator)):
            calibration = phase_calibrator(channels, calibration)
        self.calibrator = calibration
        self._wire(channels, len(sizes))
        if spectrum:
            self._add_spectrum(music_doa(model, frequency + offset, SPECTRUM_POINTS), len(sizes))

    def _add_spectrum(self, music: music_doa, port: int) -> None:
        skipped = default_snapshots(self._bandwidth) // self._matrices.snapshots()
        some = blocks.keep_one_in_n(
            self._matrices.output_signature().sizeof_stream_item(0), max(skipped, 1)
        )
        some.set_min_output_buffer(0, 512)  # whole pages, whatever the matrices' size
        self.connect(self._matrices, some, music)
        connect_channels(self, music, blocks.null_sink(gr.sizeof_float), 2)
        self.connect((music, 2), (self, port))
        self._estimator.insert(0, music)

    def _wire(self, channels: int, outputs: int) -> None:
        if self.calibrator is not None:
            connect_channels(self, self, self.calibrator, channels)
        connect_channels(self, self.calibrator or self, self._matrices, channels)
        self.connect(self._matrices, *self._estimator)
        last = self._estimator[-1]
        connect_channels(self, last, self, outputs)
        self.message_port_register_hier_in("retune")
        self.message_port_register_hier_out("doa")
        self.msg_connect(self, "retune", self._matrices, "retune")
        self.msg_connect(last, "doa", self, "doa")

    def _snapshots(self) -> int:
        given = self._given_snapshots
        return default_snapshots(self._bandwidth) if given is None else given

    def set_channel(self, offset: float, bandwidth: float | None) -> None:
        self._matrices.set_channel(offset, bandwidth)
        self._offset, self._bandwidth = offset, bandwidth
        self._matrices.set_snapshots(self._snapshots())

    def set_offset(self, offset: float) -> None:
        self.set_channel(offset, self._bandwidth)

    def set_bandwidth(self, bandwidth: float | None) -> None:
        self.set_channel(self._offset, bandwidth)

    def set_snapshots(self, snapshots: int | None) -> None:
        self._matrices.set_snapshots(
            default_snapshots(self._bandwidth) if snapshots is None else snapshots
        )
        self._given_snapshots = snapshots

    def set_frequency(self, frequency: float) -> None:
        """The receiver's centre frequency, where it sends no tags."""
        self._matrices.set_frequency(frequency)

    def set_sample_rate(self, sample_rate: float) -> None:
        self._matrices.set_sample_rate(sample_rate)

    def set_message_rate(self, rate: float) -> None:
        self._estimator[-1].set_message_rate(rate)

    def set_model(self, model: Model) -> None:
        """The frequency stays the stream's."""
        first = self._estimator[0]
        tuned = require_model(model).at(first.frequency())
        for block in self._estimator:
            (block.set_array if isinstance(block, music_doa) else block.set_model)(tuned)
