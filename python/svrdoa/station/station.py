"""The station: the chains on one input, their state and their settings."""

from __future__ import annotations

import math
import threading
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from gnuradio import blocks, gr

from ..blocks.band_scanner import band_scanner
from ..blocks.beamformer import beamformer
from ..blocks.channel_selector import SETTLING, channel_selector
from ..blocks.covariances import covariance_estimator
from ..blocks.direction_finder import direction_finder, is_wide
from ..blocks.driving import driving_bearings
from ..blocks.geotagger import geotagger
from ..blocks.messages import message_block
from ..blocks.phase_calibrator import phase_calibrator
from ..blocks.record_sink import matrix_sink, record_sink, window_sink
from ..library.arrays.array import Array
from ..library.arrays.calibration import LEAST_SAMPLES
from ..library.driving.horizon_spectrum import sees_the_horizon
from ..library.estimators.records import record_columns
from ..library.learning.training import train
from ..library.models.model import Model
from . import changes
from .flowgraph import Flowgraph
from .inputs import Input
from .notices import Notices
from .settings import Settings

CALIBRATION_SAMPLES = 1 << 16


def _for_json(fields: Mapping[str, Any]) -> dict[str, Any]:
    """With None for NaN."""
    return {
        name: None if isinstance(value, float) and not math.isfinite(value) else value
        for name, value in fields.items()
    }


class _latest(message_block):
    def __init__(self) -> None:
        super().__init__("latest")
        self.fields: dict[str, Any] | None = None

    def receive(self, fields: dict[str, Any]) -> None:
        self.fields = _for_json({name: fields[name] for name in fields if name != "spectrum"})


class Station(Flowgraph):
    """Builds the chains that work on one input. `state` and `apply` may be called while it runs.

    gpsd, name: for the `geotagger` that `geotag` puts after each chain.
    """

    def __init__(
        self,
        source: Input,
        settings: Settings | None = None,
        *,
        live: bool = False,
        loop: bool = False,
        gpsd: str | None = None,
        name: str = "",
        notices: Notices | None = None,
    ) -> None:
        super().__init__(source, live, loop, notices)
        self.settings = settings or Settings()
        self._background = source.background(self.settings.background)
        if self.settings.bandwidth:
            source.rate_for("--bandwidth")
        self.finders: list[direction_finder] = []
        self.scanner: band_scanner | None = None
        self.calibrators: list[phase_calibrator] = []
        self._gpsd, self._name = gpsd, name
        self._place, self._heading = source.place, source.heading
        self._taggers: list[geotagger] = []
        self._heard: dict[int, _latest] = {}  # by the id of the chain
        self._drivers: dict[int, driving_bearings] = {}  # likewise
        self._lock = threading.Lock()
        self._settling = SETTLING
        if source.recording and source.sample_rate:  # short captures must keep most samples
            self._settling = min(SETTLING, 0.1 * source.recording.longest_run / source.sample_rate)

    def find(
        self,
        method: str = "svr-cfa",
        layout: Model | Array | None = None,
        receive: Callable[..., object] | None = None,
        spectrum: bool = False,
        driving: bool = False,
    ) -> direction_finder:
        """Add a `direction_finder` on the channel. With `receive`, it hands that its records.

        driving: where the station `can_pool`, `receive` also gets the records' matrices, for a
            `PooledRecords`. Without `receive`, the messages of `geotag` get driving bearings.
        """
        settings, layout = self.settings, layout or self.input.layout
        wideband, pools = self._is_wide(), driving and self.can_pool()
        by_geometry = (method == "music" or wideband) and isinstance(layout, Array)
        finder = direction_finder(
            layout if by_geometry else self._model(layout, settings.offset or 0),
            settings.snapshots,
            method=method,
            frequency=self.input.frequency if by_geometry else None,
            overlap=settings.overlap,
            calibration=self._calibrator(),
            records=pools or receive is not None,
            matrices=pools,
            spectrum=spectrum,
            sources=settings.sources,
            wideband=wideband,
            squelch=settings.squelch,
            logs_faults=False,
            background=self._background,
            **self._selection(),
        )
        self.attach(finder)
        if pools:
            self.notices.expect_echoes()
            if not receive:
                self._drivers[id(finder)] = driver = driving_bearings(layout)
            self.connect(finder, window_sink(self.input.channels, receive or driver.add), 2)
        elif receive:
            self.connect(finder, record_sink(receive))
        self.finders.append(finder)
        return finder

    def can_pool(self) -> bool:
        """Whether the array may move, and seeks one narrow signal that may be on the ground."""
        source, settings = self.input, self.settings
        track = source.recording.track if source.recording else source.track
        may_move = source.place is None and bool(self._gpsd or source.gpsd or len(track or ()) > 1)
        suits = settings.pool and settings.sources == 1 and not self._is_wide()
        return may_move and suits and bool(source.sample_rate) and sees_the_horizon(source.layout)

    def _is_wide(self) -> bool:
        settings, source = self.settings, self.input
        if settings.wideband is not None:
            return settings.wideband
        if source.is_real and not settings.bandwidth:
            return True
        frequency = source.frequency + (settings.offset or 0)
        width = settings.bandwidth or source.sample_rate
        return is_wide(frequency, width, settings.snapshots, settings.overlap)

    def scan(self, bins: int = 1024, snapshots: int = 64) -> band_scanner:
        """Add the `band_scanner`, on the whole band."""
        self.scanner = band_scanner(
            self._model(self.input.layout, 0),
            self.input.rate_for("a scan"),
            bins,
            snapshots,
            self._settling,
            remove_dc=self._removes_dc(),
            calibration=self._calibrator(),
            squelch=self.settings.squelch,
            logs_faults=False,
            background=self._background,
        )
        self.attach(self.scanner)
        return self.scanner

    def geotag(self, chain: direction_finder | band_scanner) -> message_block:
        """Add a block whose `doa` port has the chain's messages with the station's pose."""
        poses = self.input.poses() if self.input.recording or self.input.track else None
        tagger = geotagger(
            self._place, self._heading, self._gpsd, self._name, poses, self.input.model
        )
        self.send(chain, tagger)
        self._taggers.append(tagger)
        last: message_block = self._drivers.get(id(chain), tagger)
        if last is not tagger:
            self.send(tagger, last)
        self.send(last, self._heard.setdefault(id(chain), _latest()))
        return last

    @property
    def expects_heading(self) -> bool:
        """Whether its messages will have one, sooner or later."""
        return bool(self._gpsd or self.input.poses().known.heading_deg)

    def collect(self, snapshots: int, receive: Callable[[np.ndarray, np.ndarray], object]) -> None:
        """Hand `receive` the channel's covariances, as a `matrix_sink` does."""
        matrices = covariance_estimator(self.input.channels, snapshots, isolate=True)
        self.connect(self._corrected(), matrices, self.input.channels)
        self.connect(matrices, matrix_sink(self.input.channels, receive))

    def calibrate(
        self, samples: int, azimuth: float | None, elevation: float, splitter: bool = False
    ) -> phase_calibrator:
        """Add a calibrator that measures the channel, after any calibration of the settings."""
        channels = self.input.channels
        calibrator = phase_calibrator(
            channels,
            array=self.input.array,
            azimuth=azimuth,
            elevation=elevation,
            samples=self._at_most(samples),
            splitter=splitter,
        )
        self.connect(self._corrected(), calibrator, channels)
        self.connect(calibrator, blocks.null_sink(gr.sizeof_gr_complex), channels)
        return calibrator

    def beam(
        self, offset: float, bandwidth: float | None, keep_dc: bool, **aim: Any
    ) -> tuple[beamformer, float | None]:
        """Add a `beamformer` on a channel of its own. Returns it, and its sample rate."""
        channel: dict[str, Any] = {
            "offset": offset,
            "bandwidth": bandwidth,
            "remove_dc": not keep_dc,
        }
        selector = channel_selector(self.input.channels, **self._selection() | channel)
        layout, tuned = self.input.layout, self.input.frequency + offset
        if isinstance(layout, Model):
            block = beamformer(layout.at(tuned), **aim)
        else:
            block = beamformer(layout, frequency=tuned, **aim)
        self.connect(self._corrected(selector), block, self.input.channels)
        return block, selector.output_rate()

    def decimation(self) -> float:
        """The input's samples for each of the channel's."""
        return (self.input.sample_rate or 1) / (self._selector().output_rate() or 1)

    def _selector(self) -> channel_selector:
        return channel_selector(self.input.channels, **self._selection())

    def _selection(self) -> dict[str, Any]:
        # The frequency is left to the tags: a radio's first samples may be from before its tuning.
        return {
            "offset": self.settings.offset or 0.0,
            "bandwidth": self.settings.bandwidth,
            "sample_rate": self.input.sample_rate,
            "settling": self._settling,
            "remove_dc": self._removes_dc(),
        }

    def _removes_dc(self) -> bool:
        """The centre of real samples is a frequency like any other."""
        return not (self.settings.keep_dc or self.input.is_real)

    def _corrected(self, selector: channel_selector | None = None) -> Any:
        selector, calibrator = selector or self._selector(), self._calibrator()
        self.attach(selector)
        if calibrator is not None:
            self.connect(selector, calibrator, self.input.channels)
        return calibrator or selector

    def _model(self, layout: Model | Array, offset: float) -> Model:
        """For the input's centre, though it need work only where the signal is."""
        centre, reach = self.input.frequency, (self.input.sample_rate or 0) / 2
        if (
            isinstance(layout, Model)
            and abs(layout.frequency - centre) < reach
            and not self.settings.bandwidth
        ):
            return layout
        model = train(layout, centre + offset) if isinstance(layout, Array) else layout
        return replace(model, frequency=centre)

    def _calibrator(self) -> phase_calibrator | None:
        settings = self.settings
        if not settings.calibration and settings.calibrate_from is None:
            return None
        self.calibrators.append(
            phase_calibrator(
                self.input.channels,
                settings.calibration,
                array=self.input.array,
                azimuth=settings.calibrate_from,
                samples=self._at_most(CALIBRATION_SAMPLES),
                repeatable=settings.repeatable,
            )
        )
        return self.calibrators[-1]

    def _at_most(self, samples: int) -> int:
        """What a recording has in a row, less what settling and the channel filter take."""
        recording = self.input.recording
        return (
            min(samples, max(int(0.8 * recording.longest_run), LEAST_SAMPLES))
            if recording
            else samples
        )

    def run(self, until: Callable[[], object] = lambda: False, pause: float = 0.1) -> bool:
        """As `Flowgraph.run`. A calibration that does not hold at the end is an error."""
        finished = super().run(until, pause)
        if finished:
            self.check_calibration()
        return finished

    def check_calibration(self) -> None:
        if trouble := self._uncalibrated():
            raise ValueError(trouble)

    def _uncalibrated(self) -> str:
        statuses = ((each.status(), each.failure) for each in self.calibrators)
        return next(
            (failure or status for status, failure in statuses if status != "calibrated"), ""
        )

    def status(self) -> str:
        """Why no samples reach the estimators, for when none do."""
        radio = self.source.status() if hasattr(self.source, "status") else "no samples"
        return self._uncalibrated() or str(radio)

    def state(self) -> dict[str, Any]:
        """The settings and the latest results, ready for JSON. `apply` takes the settings back."""
        emitters = record_columns(self.scanner.emitters()) if self.scanner else {}
        return {
            "input": self.input.name,
            "calibration": self._uncalibrated() or ("calibrated" if self.calibrators else None),
            "warnings": self.notices.faults(),
            "frequency_hz": self._centre(),
            "sample_rate_hz": self.input.sample_rate,
            "gain_db": self.source.gain() if hasattr(self.source, "gain") else None,
            "place": self._place and list(self._place),
            "heading_deg": self._heading,
            "channels": [self._channel_state(finder) for finder in self.finders],
            "emitters": [
                _for_json(dict(zip(emitters, map(float, row), strict=True)))
                for row in zip(*emitters.values(), strict=True)
            ],
        }

    def _centre(self) -> float:
        chain = self.finders[0] if self.finders else self.scanner
        return (chain.selector.frequency() if chain else None) or self.input.frequency

    def _channel_state(self, finder: direction_finder) -> dict[str, Any]:
        (offset, bandwidth), heard = finder.selector.channel(), self._heard.get(id(finder))
        return {
            "frequency_hz": self._centre() + offset,
            "bandwidth_hz": bandwidth,
            "snapshots": finder.covariances.snapshots(),
            "latest": heard and heard.fields,
        }

    def apply(self, settings: Mapping[str, Any]) -> None:
        """Change all of these settings or, with a ValueError, none.

        frequency_hz, gain_db: of the radio. place, heading_deg: or None, to leave them to gpsd.
        channels: for each finder its frequency_hz, bandwidth_hz and snapshots, or some of them.
        """
        changes.checked(settings, "frequency_hz", "gain_db", "place", "heading_deg", "channels")
        with self._lock:
            centre = changes.number("frequency_hz", settings.get("frequency_hz", self._centre()))
            wanted = settings.get("channels", [{}] * len(self.finders))
            if not isinstance(wanted, list) or len(wanted) != len(self.finders):
                raise ValueError(f"channels must be a list of {len(self.finders)}")
            channels = [
                changes.channel_for(self.input, *each, centre)
                for each in zip(self.finders, wanted, strict=True)
            ]
            place, heading = changes.pose_for(
                settings.get("place", self._place), settings.get("heading_deg", self._heading)
            )
            # The last step that may refuse.
            moved = centre if centre != self._centre() else None
            changes.tune(self.input, self.source, moved, settings.get("gain_db"))

            for finder, own, channel in zip(self.finders, wanted, channels, strict=True):
                finder.selector.set_channel(*channel)
                if "snapshots" in own:
                    finder.covariances.set_snapshots(own["snapshots"])
            self._place, self._heading = place, heading
            for tagger in self._taggers:
                tagger.set_place(place)
                tagger.set_heading(heading)
