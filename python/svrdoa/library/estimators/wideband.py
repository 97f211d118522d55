"""Directions of signals that are too wide for one wavelength."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from ..arrays.array import Array
from ..kernels import kernel
from ..models.model import Model, native_tuning
from .estimates import Estimates, source_counts


class Wideband:
    """Splits samples into bins, and combines the bins, each at its own wavelength.

    It maximises the likelihood of a source and of noise whose spectra are both unknown: see
    wideband.h. The array may be ambiguous in every single bin.

    frequency: of the centre of complex samples, in hertz. Real samples need none.
    band: the lowest and the highest frequency to use; by default all.
    """

    def __init__(
        self,
        array: Array | Model,
        sample_rate: float,
        frequency: float | None = None,
        band: tuple[float, float] = (0.0, np.inf),
    ) -> None:
        if not 0 < sample_rate < np.inf:
            raise ValueError(f"the sample rate must be a positive number, not {sample_rate}")
        self._native = native_tuning(array, np.nan)[0]
        self._elements, self._rate, self._frequency = array.elements, sample_rate, frequency
        self._band = band

    def estimate(self, samples: ArrayLike) -> Estimates:
        """One direction for each window of (..., N, samples)."""
        return self.estimate_all(samples, 1)[..., 0]

    def estimate_all(self, samples: ArrayLike, sources: int | None = None) -> Estimates:
        """Several sources for each window, as `Music.estimate_all` gives them."""
        from scipy import fft, signal

        samples = np.asarray(samples)
        if samples.shape[-2:-1] != (self._elements,):
            raise ValueError(
                f"expected samples of the shape (..., {self._elements}, count), not {samples.shape}"
            )
        is_real = not np.iscomplexobj(samples)
        if is_real != (self._frequency is None):
            raise ValueError("give a frequency for complex samples, and none for real ones")
        rate = self._rate / (1 + is_real)
        bins = kernel.wideband_bins(self._native, rate)
        size = bins * (1 + is_real)
        if samples.shape[-1] < 4 * size:
            raise ValueError(f"a window needs {4 * size} samples, not {samples.shape[-1]}")

        frames = np.lib.stride_tricks.sliding_window_view(samples, size, -1)[..., :: size // 2, :]
        taper = signal.get_window("hann", size) / np.sqrt(0.375 * size * bins * frames.shape[-2])
        tapered = np.multiply(frames, taper, dtype=np.float32 if is_real else np.complex64)
        spectra = fft.rfft(tapered)[..., :-1] if is_real else fft.fftshift(fft.fft(tapered), -1)
        spectra = np.ascontiguousarray(np.moveaxis(spectra, -1, -3))
        matrices = spectra @ spectra.conj().swapaxes(-1, -2)

        hertz = np.array(kernel.bin_frequencies(self._frequency or rate / 2, rate, rate, bins))
        hertz[(hertz < self._band[0]) | (hertz > self._band[1])] = np.nan
        estimator = kernel.wideband(self._native, hertz, kernel.hann_snapshots(frames.shape[-2]))
        return Estimates(estimator.estimate_all(matrices, *source_counts(sources, self._native)))
