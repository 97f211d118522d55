"""The C++ blocks from matrices to directions, taking an Array or a Model.

Their setters refuse a model that cannot work at the stream's frequency. With `strict=False` they
take it, log why, and give no bearings until it can.
"""

# mypy: disable-error-code="name-defined"

from __future__ import annotations

import math
from numbers import Integral
from typing import Any, Literal

from ..library.arrays.array import Array
from ..library.estimators.music import spectrum_kind
from ..library.kernels import kernel, native_blocks
from ..library.models.model import Model, native_tuning, require_model

# Few enough that a stream without the tag gets no false alarms and wide error bars.
UNTAGGED_SNAPSHOTS = 8
Sources = int | Literal["auto"]


def _native_parts(model: Model) -> tuple[Any, Any, float]:
    return require_model(model).native_array(), model.regression.native(), model.frequency


class _has_model:
    _model: Model

    def model(self) -> Model:
        return self._model


class _judging:
    """For the blocks that decide what is a signal."""

    def set_squelch(self: Any, snr_db: float | None) -> None:
        """A signal with a lower SNR counts as none. None takes every signal."""
        self._set_squelch(-math.inf if snr_db is None else snr_db)

    def squelch(self: Any) -> float | None:
        return None if self._squelch() == -math.inf else float(self._squelch())

    def faults(self: Any) -> list[str]:
        """A sentence for each fault of the receiver that this run has shown."""
        return list(kernel.describe_faults(*self._notices()))

    def heard_others(self: Any) -> bool:
        """Whether a whole band has held other signals beside the one that was estimated."""
        return bool(self._notices()[0] & kernel.other_signals)


class _has_sources:
    def set_sources(self: Any, sources: Sources) -> None:
        """How many to find in each window, or "auto" to count them.

        With any but 1, there is a record for each source and a `doa` message for each track. The
        streams of angles carry the strongest.
        """
        if sources != "auto" and not (isinstance(sources, Integral) and int(sources) >= 1):
            raise ValueError(f"the sources must be a number from 1 on, or 'auto', not {sources!r}")
        self._set_sources(0 if sources == "auto" else sources)

    def sources(self: Any) -> Sources:
        return self._sources() or "auto"


class phase_features(native_blocks.phase_features, _has_model):
    """Matrices to vectors of `model.feature_size` floats. Follows the rx_freq tag.

    snapshots: per matrix, for a stream that has no snapshots tag.
    """

    def __init__(self, model: Model, snapshots: float = UNTAGGED_SNAPSHOTS) -> None:
        super().__init__(require_model(model).native_array(), model.frequency, snapshots)
        self._model = model

    def set_model(self, model: Model, strict: bool = True) -> None:
        self._set_array(require_model(model).native_array(), model.frequency, strict)
        self._model = model


class svr_cfa_sink(native_blocks.svr_cfa_sink, _has_model, _judging):
    """Feature vectors to directions: optional streams 0 azimuth and 1 elevation, and `doa`.

    message_rate: `doa` messages per second. records: one stream of RECORD_DTYPE instead.
    squelch: the least SNR of a valid window, in dB.
    """

    def __init__(
        self,
        model: Model,
        message_rate: float = 10.0,
        records: bool = False,
        squelch: float | None = None,
    ) -> None:
        super().__init__(require_model(model).native(), message_rate, records)
        self.set_squelch(squelch)
        self._model = model

    def set_model(self, model: Model) -> None:
        self._set_model(require_model(model).native())
        self._model = model


class svr_cfa_doa(native_blocks.svr_cfa_doa, _has_model, _judging, _has_sources):
    """Matrices to directions: `phase_features` and `svr_cfa_sink` in one block."""

    def __init__(
        self,
        model: Model,
        message_rate: float = 10.0,
        snapshots: float = UNTAGGED_SNAPSHOTS,
        records: bool = False,
        squelch: float | None = None,
        sources: Sources = 1,
    ) -> None:
        super().__init__(*_native_parts(model), message_rate, snapshots, records)
        self.set_sources(sources)
        self.set_squelch(squelch)
        self._model = model

    def set_model(self, model: Model, strict: bool = True) -> None:
        self._set_model(*_native_parts(model), strict)
        self._model = model


class music_doa(native_blocks.music_doa, _judging, _has_sources):
    """Matrices to directions by MUSIC, with the outputs of `svr_cfa_sink`.

    The optional output 2 is the spectrum round the azimuth, in dB below its peak.
    """

    def __init__(
        self,
        array: Array | Model,
        frequency: float | None = None,
        spectrum_points: int = 360,
        message_rate: float = 10.0,
        snapshots: float = UNTAGGED_SNAPSHOTS,
        records: bool = False,
        squelch: float | None = None,
        sources: Sources = 1,
    ) -> None:
        super().__init__(
            *native_tuning(array, frequency), spectrum_points, message_rate, snapshots, records
        )
        self.set_sources(sources)
        self.set_squelch(squelch)
        self._array, self._spectrum = array, ("music", 1)

    def set_array(
        self, array: Array | Model, frequency: float | None = None, strict: bool = True
    ) -> None:
        """Without a frequency it stays where it is."""
        self._set_array(*native_tuning(array, math.nan if frequency is None else frequency), strict)
        self._array = array

    def array(self) -> Array | Model:
        return self._array

    def set_spectrum(self, method: str = "music", sources: int = 1) -> None:
        """What output 2 shows; see `Music.spectrum`."""
        self._set_spectrum(spectrum_kind(method), sources)
        self._spectrum = method, sources

    def spectrum(self) -> tuple[str, int]:
        """The method and the number of sources."""
        return self._spectrum


class wideband_estimator(native_blocks.wideband_estimator, _judging, _has_sources):
    """The matrices of `wideband_covariances` to directions, with the outputs of `music_doa`.

    It combines the bins, each at its own wavelength. frequency: the centre, where no tag gives it.
    """

    def __init__(
        self,
        array: Array | Model,
        frequency: float | None = None,
        bins: int = 64,
        spectrum_points: int = 360,
        message_rate: float = 10.0,
        records: bool = False,
        squelch: float | None = None,
        sources: Sources = 1,
    ) -> None:
        super().__init__(
            *native_tuning(array, frequency), bins, spectrum_points, message_rate, records
        )
        self.set_squelch(squelch)
        self.set_sources(sources)
        self._array = array

    def set_array(self, array: Array | Model, frequency: float | None = None) -> None:
        """Without a frequency it stays where it is. Bins where a model does not hold are unused."""
        self._set_array(*native_tuning(array, math.nan if frequency is None else frequency))
        self._array = array

    def array(self) -> Array | Model:
        return self._array


class band_estimator(native_blocks.band_estimator, _has_model, _judging):
    """The matrices of a `bin_covariance_estimator` to a record for each signal in the band.

    The optional outputs 1 to 3 give each bin's power in dB, azimuth and elevation.
    squelch: the least SNR of a signal within its own bins, in dB.
    """

    def __init__(self, model: Model, bins: int = 1024, squelch: float | None = None) -> None:
        super().__init__(*_native_parts(model), bins)
        self.set_squelch(squelch)
        self._model = model

    def set_model(self, model: Model) -> None:
        """Bins at which it cannot work get no bearings."""
        self._set_model(*_native_parts(model))
        self._model = model
