"""Real samples as complex ones: the analytic signal, centred, at half the rate.

A cosine of amplitude a at f hertz, in samples at the rate r, becomes a exp(j 2 pi (f - r / 4) t).
The filter has no delay, so complex sample k is at the time of real sample 2 k. It is applied by
overlap-save, in which dropping the negative frequencies is also the decimation.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cache

import numpy as np

SIZE = 1 << 15  # real samples in a transform
REACH = 1280  # of the filter, to either side; a multiple of 4, so that blocks join in phase
STEP = SIZE - 2 * REACH
#: Of the real rate, at each end of the band. The stopband begins at 0 Hz, so that a converter's
#: DC offset goes with the images.
TRANSITION = 0.0021
KAISER_BETA = 8.3  # for 84 dB, which with this transition needs the reach above


@cache
def _response() -> np.ndarray:
    """From 0 Hz up to half the real rate."""
    lags, width = np.arange(-REACH, REACH + 1), 0.5 - TRANSITION
    taps = np.zeros(SIZE)
    taps[lags] = width * np.sinc(width * lags) * np.kaiser(len(lags), KAISER_BETA)
    return np.roll(np.fft.fft(taps).real, SIZE // 4)[: SIZE // 2].astype(np.float32)


def analytic_blocks(
    read: Callable[[int, int], np.ndarray], length: int, first: int
) -> Iterator[np.ndarray]:
    """(N, count) blocks of complex64, from complex sample `first` on.

    read(start, end): those of the `length` real samples, as (count, N) float32.
    """
    from scipy import fft

    # On a fixed grid, so that a sample does not depend on where the reading began.
    for start in range(2 * first // STEP * STEP, length, STEP):
        begin, end = start - REACH, start - REACH + SIZE
        real = np.ascontiguousarray(read(max(begin, 0), min(end, length)).T)
        # Zeros would turn a DC offset into a click.
        real = np.pad(real, ((0, 0), (max(-begin, 0), max(end - length, 0))), "mean")
        spectra = fft.fftshift(fft.rfft(real)[:, :-1] * _response(), axes=1)
        skipped = max(first - start // 2, 0)
        yield fft.ifft(spectra, overwrite_x=True)[:, REACH // 2 + skipped : -REACH // 2]
