"""The C++ blocks from samples to directions, taking an Array or a Model."""

# mypy: disable-error-code="name-defined"

from ..library.arrays.array import Array
from ..library.estimators.music import spectrum_kind
from ..library.kernels import native_blocks
from ..library.models.model import Model, native_tuning, require_model

#: The items of an estimator made with records=True.
RECORD_DTYPE = native_blocks.record_dtype

# Few enough that a stream without the tag gets no false alarms and wide error bars.
UNTAGGED_SNAPSHOTS = 8


def _whole(name: str, value: float) -> int:
    """Lets 1e6 stand for a million."""
    if not (abs(value) < 2**63 and value == int(value)):
        raise ValueError(f"{name} must be a whole number, not {value}")
    return int(value)


class covariance_estimator(native_blocks.covariance_estimator):
    """N complex streams to one matrix per window: item i N + j is the mean of x_i conj(x_j).

    overlap: the samples that each window shares with the one before.
    """

    def __init__(self, channels: int, snapshots: int, overlap: int = 0) -> None:
        super().__init__(channels, _whole("snapshots", snapshots), _whole("overlap", overlap))

    def set_window(self, snapshots: int, overlap: int) -> None:
        """A change drops the window under way."""
        self._set_window(_whole("snapshots", snapshots), _whole("overlap", overlap))

    def set_channel(self, offset: float, bandwidth: float | None) -> None:
        """Use only this channel of the band, in hertz; a bandwidth of None or 0 is all of it."""
        self._set_channel(offset, bandwidth or 0.0)

    def set_snapshots(self, snapshots: int) -> None:
        self.set_window(snapshots, self.overlap())

    def set_overlap(self, overlap: int) -> None:
        self.set_window(self.snapshots(), overlap)


class phase_features(native_blocks.phase_features):
    """Matrices to vectors of `model.feature_size` floats. Follows the rx_freq tag.

    snapshots: per matrix, for a stream that has no snapshots tag.
    """

    def __init__(self, model: Model, snapshots: float = UNTAGGED_SNAPSHOTS) -> None:
        super().__init__(require_model(model).native_array(), model.frequency, snapshots)

    def set_model(self, model: Model) -> None:
        self._set_array(require_model(model).native_array(), model.frequency)


class svr_cfa_sink(native_blocks.svr_cfa_sink):
    """Feature vectors to directions: optional streams 0 azimuth and 1 elevation, and `doa`.

    message_rate: `doa` messages per second. records: one stream of RECORD_DTYPE instead.
    """

    def __init__(self, model: Model, message_rate: float = 10.0, records: bool = False) -> None:
        super().__init__(require_model(model).native(), message_rate, records)

    def set_model(self, model: Model) -> None:
        self._set_model(require_model(model).native())


class music_doa(native_blocks.music_doa):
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
    ) -> None:
        super().__init__(
            *native_tuning(array, frequency), spectrum_points, message_rate, snapshots, records
        )

    def set_array(self, array: Array | Model, frequency: float | None = None) -> None:
        self._set_array(*native_tuning(array, self.frequency() if frequency is None else frequency))

    def set_spectrum(self, method: str = "music", sources: int = 1) -> None:
        """What output 2 shows; see `Music.spectrum`."""
        self._set_spectrum(spectrum_kind(method), sources)
