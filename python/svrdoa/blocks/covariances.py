"""The blocks from samples to covariance matrices."""

# mypy: disable-error-code="name-defined"

from __future__ import annotations

from ..library.kernels import native_blocks
from .background import AnyBackground, has_background
from .channel_selector import channel_selector

LEAST_FRAMES, USUAL_FRAMES = 4, 32


def _whole(name: str, value: float | None) -> int | None:
    """Lets 1e6 stand for a million."""
    if value is not None and not (abs(value) < 2**63 and value == int(value)):
        raise ValueError(f"{name} must be a whole number, not {value}")
    return None if value is None else int(value)


class covariance_estimator(native_blocks.covariance_estimator, has_background):
    """N complex streams to one matrix per window: item i N + j is the mean of x_i conj(x_j).

    snapshots: samples per window. None is 1,024, or about 10 ms of a narrow channel.
    overlap: the samples that each window shares with the one before.
    selector: a `channel_selector` to run within this block instead of before it, which saves
        copying the samples. This block then has its port `retune`.
    isolate: on a whole band, filter out the signals that are beside the strongest.
    background: a recording without the signal, by which the estimators then whiten.
    """

    def __init__(
        self,
        channels: int,
        snapshots: float | None = None,
        overlap: int = 0,
        selector: channel_selector | None = None,
        *,
        isolate: bool = False,
        background: AnyBackground = None,
    ) -> None:
        window = _whole("snapshots", snapshots), _whole("overlap", overlap)
        super().__init__(channels, *window, selector)
        self.set_isolate(isolate)
        self.set_background(background)

    def set_window(self, snapshots: int | None, overlap: int) -> None:
        """A change drops the window under way."""
        self._set_window(_whole("snapshots", snapshots), _whole("overlap", overlap))

    def window(self) -> tuple[int, int]:
        return self.snapshots(), self.overlap()

    def set_snapshots(self, snapshots: int | None) -> None:
        self._set_snapshots(_whole("snapshots", snapshots))

    def set_overlap(self, overlap: int) -> None:
        self._set_overlap(_whole("overlap", overlap))


class bin_covariance_estimator(native_blocks.bin_covariance_estimator, has_background):
    """N complex streams to bins x N x N values per window, from the lowest frequency on.

    bins: of the transform, a power of two. snapshots: transforms per window.
    selector, background: as for `covariance_estimator`.
    """

    def __init__(
        self,
        channels: int,
        bins: int = 1024,
        snapshots: int = 64,
        selector: channel_selector | None = None,
        *,
        background: AnyBackground = None,
    ) -> None:
        super().__init__(channels, bins, snapshots, selector, False)
        self.set_background(background)

    def set_snapshots(self, snapshots: int) -> None:
        """A change drops the window under way."""
        self._set_snapshots(_whole("snapshots", snapshots))


class wideband_covariances(native_blocks.bin_covariance_estimator, has_background):
    """As `bin_covariance_estimator`, on frames that overlap, for a `wideband_estimator`.

    snapshots: samples per window, rounded down to whole frames of `bins`. None is 32 frames.
    """

    def __init__(
        self,
        channels: int,
        bins: int = 64,
        snapshots: float | None = None,
        selector: channel_selector | None = None,
        *,
        background: AnyBackground = None,
    ) -> None:
        super().__init__(channels, bins, USUAL_FRAMES, selector, True)
        self._bins = bins
        self.set_snapshots(snapshots)
        self.set_background(background)

    def set_snapshots(self, snapshots: float | None) -> None:
        """A change drops the window under way."""
        samples = _whole("snapshots", snapshots)
        if samples is not None and samples < LEAST_FRAMES * self._bins:
            raise ValueError(
                f"a wide signal needs {LEAST_FRAMES * self._bins} snapshots or more, not {samples}"
            )
        self._set_snapshots(USUAL_FRAMES if samples is None else samples // self._bins)

    def snapshots(self) -> int:
        return super().snapshots() * self._bins
