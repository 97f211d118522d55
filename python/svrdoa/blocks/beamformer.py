"""The block that listens in one direction."""

from __future__ import annotations

import math

import numpy as np

from ..library.arrays.array import Array
from ..library.estimators.beamformer import METHODS, beam_angles, beam_method, with_every_azimuth
from ..library.kernels import native_blocks
from ..library.models.model import Model, native_tuning


class beamformer(native_blocks.beamformer):  # type: ignore[name-defined]
    """N complex streams, and optionally the port `doa`, to the signal from one direction.

    model: a Model, whose learned response it uses, or an Array with a `frequency`.
    azimuth, elevation: a set direction, in degrees. Without an elevation MVDR takes that of a
        source at the azimuth, and delay-and-sum takes 0.
    track: without an azimuth, the number of the track to follow in the `doa` messages. With
        neither it follows the strongest track or, while there are none, the strongest source.
    method: "mvdr", which puts nulls on the other sources, or "delay-and-sum".
    snapshots: the samples from one set of weights to the next; by default about 20 ms.
    frequency: of the stream. Beside a Model it wins over the first tag, which a stock filter
        leaves stale. Beside an Array it stands for the model's.

    It gives a sample for each one that it takes, and the tags of channel 0.
    """

    def __init__(
        self,
        model: Model | Array,
        azimuth: float | None = None,
        elevation: float | None = None,
        *,
        track: int | None = None,
        method: str = "mvdr",
        snapshots: int | None = None,
        frequency: float | None = None,
    ) -> None:
        stated = frequency is not None and isinstance(model, Model)
        super().__init__(*native_tuning(with_every_azimuth(model, frequency), frequency), stated)
        self._model = model
        self.set_target(azimuth, elevation, track)
        self.set_method(method)
        self.set_snapshots(snapshots)

    def set_target(
        self, azimuth: float | None = None, elevation: float | None = None, track: int | None = None
    ) -> None:
        """All three at once. An azimuth wins over a track."""
        around, up = beam_angles(azimuth or 0.0, elevation)
        self._set_target(math.nan if azimuth is None else around, up, track or 0)

    def set_azimuth(self, azimuth: float | None) -> None:
        """None goes back to following."""
        self.set_target(azimuth, self.elevation(), self.track())

    def azimuth(self) -> float | None:
        azimuth = self._target()[0]
        return None if math.isnan(azimuth) else azimuth

    def set_elevation(self, elevation: float | None) -> None:
        self.set_target(self.azimuth(), elevation, self.track())

    def elevation(self) -> float | None:
        elevation = self._target()[1]
        return None if math.isnan(elevation) else elevation

    def set_track(self, track: int | None) -> None:
        """Follow this track, or with None the strongest, in place of any set azimuth."""
        self.set_target(None, self.elevation(), track)

    def track(self) -> int | None:
        return self._target()[2] or None

    def set_method(self, method: str) -> None:
        self._set_method(beam_method(method))

    def method(self) -> str:
        return {native: name for name, native in METHODS.items()}[self._method()]

    def set_snapshots(self, snapshots: int | None) -> None:
        self._set_snapshots(snapshots or 0)

    def set_model(self, model: Model | Array, strict: bool = True) -> None:
        """strict: refuse one that cannot work at the stream's frequency; or else give zeros."""
        frequency = None if isinstance(model, Model) else math.nan
        wider = with_every_azimuth(model, self.frequency())
        self._set_array(*native_tuning(wider, frequency), strict)
        self._model = model

    def model(self) -> Model | Array:
        return self._model

    def weights(self) -> np.ndarray:
        """The latest N weights, or none: the beam is `weights.conj() @ samples`."""
        return np.array(self._weights(), np.complex64)

    def direction(self) -> tuple[float, float] | None:
        """The azimuth and the elevation that it last pointed at."""
        if (unit := self._direction()) is None:
            return None
        x, y, z = unit
        return math.degrees(math.atan2(y, x)) % 360, math.degrees(math.atan2(z, math.hypot(x, y)))
