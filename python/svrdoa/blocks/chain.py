"""What the blocks that wrap a whole chain share."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import Any

from gnuradio import blocks, gr

from ..library.arrays.array import Array
from ..library.arrays.calibration import Calibration
from ..library.kernels import native_blocks
from ..library.models.model import Model
from .background import AnyBackground
from .channel_selector import channel_selector
from .phase_calibrator import phase_calibrator

AnyCalibration = Calibration | str | os.PathLike[str] | phase_calibrator | None
SELECTOR_SETTINGS = (
    "channel",
    "offset",
    "bandwidth",
    "frequency",
    "sample_rate",
    "settling",
    "remove_dc",
)


UNCHECKED = (
    "so few elements cannot reveal a wrong phase, so the error bars assume that there is none: "
    "calibrate or train, or check a source at a known direction"
)


def is_unchecked(model: Array | Model, calibration: AnyCalibration) -> bool:
    """Whether any phases at all would fit some direction, and nothing has measured them."""
    measured = calibration is not None or (isinstance(model, Model) and model.learned is not None)
    array = model.array if isinstance(model, Model) else model
    return array.elements - 1 <= array.frame.unknowns() and not measured


def connect_channels(graph: Any, source: Any, target: Any, channels: int) -> None:
    for channel in range(channels):
        graph.connect((source, channel), (target, channel))


def fill_gaps(graph: Any, block: Any, ports: Sequence[int]) -> None:
    """Gives outputs a null sink, since GNU Radio refuses an unused port before a used one."""
    for port in ports:
        size = block.output_signature().sizeof_stream_item(port)
        graph.connect((block, port), blocks.null_sink(size))


def forward(owner: str, *settings: str) -> Any:
    """A class decorator: each setting's setter and getter become those of the attribute `owner`."""

    def method(name: str) -> property:
        return property(lambda self: getattr(vars(self)[owner], name))

    def decorate(wrapper: type) -> type:
        for name in (*settings, *(f"set_{each}" for each in settings)):
            setattr(wrapper, name, method(name))
        return wrapper

    return decorate


@forward("selector", *SELECTOR_SETTINGS)
@forward("estimator", "squelch")
class selecting_chain(gr.hier_block2):
    """N complex streams through a `channel_selector`, and then a calibration if there is one.

    It has the selector's settings, and its port `retune`. A subclass adds the other two parts.
    """

    covariances: Any
    estimator: Any
    model: Any

    def __init__(
        self,
        name: str,
        output_sizes: Sequence[int],
        selector: channel_selector,
        calibration: AnyCalibration,
    ) -> None:
        self._channels = channels = selector.input_signature().max_streams()
        outputs = len(output_sizes)
        super().__init__(
            name,
            gr.io_signature(channels, channels, gr.sizeof_gr_complex),
            gr.io_signature.makev(outputs, outputs, list(output_sizes) or [0]),
        )
        if not (calibration is None or isinstance(calibration, phase_calibrator)):
            calibration = phase_calibrator(channels, calibration)
        self.selector, self.calibrator = selector, calibration

    def set_background(self, background: AnyBackground) -> None:
        """A recording of the receiver as it is before the calibration, or None."""
        calibration = self.calibrator.calibration if self.calibrator else None
        if background is not None and self.calibrator and calibration is None:
            raise ValueError("a background needs a saved calibration, not one yet to be measured")
        self.covariances.set_background(background, calibration)

    def background(self) -> AnyBackground:
        return self.covariances.background()

    def faults(self) -> list[str]:
        """A sentence for each fault of the receiver that this run has shown."""
        return list(self.estimator.faults())

    def _judge_by(
        self,
        model: Array | Model,
        squelch: float | None,
        background: AnyBackground,
        logs_faults: bool,
    ) -> None:
        self.estimator.set_logs_faults(logs_faults)
        self.estimator.set_squelch(squelch)
        self.set_background(background)
        if logs_faults and is_unchecked(model, self.calibrator):
            gr.logger(self.name()).info(UNCHECKED)

    def _fused_selector(self) -> channel_selector | None:
        """The selector, if the block that takes the samples can run it and so save a copy."""
        return self.selector if self.calibrator is None else None

    def _feed(self, block: Any) -> None:
        """Connects the inputs to a block that was made with `_fused_selector()`."""
        path = [block] if self.calibrator is None else [self.selector, self.calibrator, block]
        for source, target in zip([self, *path], path, strict=False):
            connect_channels(self, source, target, self._channels)
        self._expose(path[0], "retune", is_input=True)

    def _expose(self, block: Any, port: str, is_input: bool = False) -> None:
        native_blocks.expose_message_port(self._impl, block.to_basic_block(), port, is_input)
