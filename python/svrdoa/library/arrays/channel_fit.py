"""Fits each channel's gain, phase and delay against channel 0, from one signal that all share."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from .. import kernels

BINS = 1024  # delays up to a quarter of this are found
#: A Hann window makes neighbouring bins alike, which raises a sum's variance by this factor.
HANN_OVERLAP = 1.94
#: A tone with its image, or two tones, fit any delay exactly, and so prove nothing about it.
LEAST_BINS = 8


class ChannelFit(NamedTuple):
    """gains: (N,), complex, at `centre`: the signal's mean frequency, in cycles per sample.

    delay, delay_std: (N,), in samples. Where the signal shows none, they are 0 and infinite.
    """

    gains: np.ndarray
    delay: np.ndarray
    delay_std: np.ndarray
    centre: float


def fit_channels(channels: np.ndarray) -> ChannelFit:
    """From (N, count) samples, by the slope of each cross-spectrum's phase."""
    from scipy import fft

    bins = min(BINS, 2 ** int(np.log2(channels.shape[1] / 16)))
    frames = channels.shape[1] // bins
    cut = channels[:, : frames * bins].reshape(len(channels), frames, bins)
    spectra = fft.fft(cut * np.hanning(bins).astype("f"))
    matrices = kernels.covariance(spectra.transpose(2, 0, 1)).astype(complex)
    powers = np.einsum("bnn->bn", matrices).real + 1e-30
    coherence = np.minimum(np.abs(matrices[:, :, 0]) ** 2 / powers / powers[:, :1], 1 - 1e-6)
    cycles = fft.fftfreq(bins)

    # Noise alone passes this in one bin of a million.
    heard = (coherence > 1 - 1e-6 ** (1 / (frames - 1))) & (powers > 1e-7 * powers.max(axis=0))
    if not heard.any(axis=0).all():
        raise ValueError(
            f"channels {np.flatnonzero(~heard[:, 1:].any(axis=0)) + 1} share no signal with "
            "channel 0: is the calibration source on, and off the centre frequency?"
        )
    weights = 2 * frames * heard * coherence / (1 - coherence)  # each bin's inverse phase variance
    ratios = np.exp(1j * np.angle(matrices[:, :, 0])) * np.sqrt(powers / powers[:, :1])
    slopes = [_slope(ratios[:, n], weights[:, n]) for n in range(1, len(channels))]
    delay, noise, tilt = np.transpose([(0, 0, 0), *slopes])
    # An echo or a mismatch tilts the gain as much as the phase, where it passes for a delay.
    delay_std = np.maximum(noise, np.sqrt(np.mean(tilt[1:] ** 2)))

    used = heard[:, 1:].any(axis=1)
    centre = float(np.average(cycles[used], weights=powers[used, 0]))
    turn = np.exp(2j * np.pi * np.outer(cycles[used] - centre, delay))
    total = np.einsum("bi,bij,bj->ij", turn, matrices[used], turn.conj())
    return ChannelFit(_relative_gains(total), delay, delay_std, centre)


def _slope(ratios: np.ndarray, weights: np.ndarray) -> tuple[float, float, float]:
    """From a channel over channel 0 in each bin: the delay, its standard error, the gain's tilt.

    All are in samples: the tilt is the slope of the gain's logarithm, over 2 pi.
    """
    from scipy import fft, optimize

    bins = len(ratios)
    cycles = fft.fftfreq(bins)
    centre = np.average(cycles, weights=weights)
    apart = cycles - centre
    variance = np.average(apart**2, weights=weights)
    if variance < (2 / bins) ** 2:
        return 0, np.inf, 0  # a tone

    phasors = weights * np.exp(1j * np.angle(ratios))
    lags = fft.fftfreq(8 * bins) * bins
    matches = np.abs(fft.ifft(np.insert(phasors, bins // 2, np.zeros(7 * bins))))
    coarse = lags[np.argmax(matches * (1 - abs(lags) / bins / 10))]
    delay = optimize.minimize_scalar(
        lambda lag: -abs(phasors @ np.exp(2j * np.pi * cycles * lag)),
        bounds=(coarse - 0.2, coarse + 0.2),
        method="bounded",
        options={"xatol": 1e-7},
    ).x

    aligned = phasors * np.exp(2j * np.pi * cycles * delay)
    misfit = weights @ np.angle(aligned / aligned.sum()) ** 2 / np.count_nonzero(weights)
    std = np.sqrt(HANN_OVERLAP * max(misfit, 1) / (variance * weights.sum())) / (2 * np.pi)
    # A delay within its own error would only spoil the phase at a centre outside the signal.
    if abs(delay) < 3 * std and centre**2 > variance:
        delay, std = 0, np.hypot(std, delay)
    tilt = np.average(apart * np.log(np.abs(ratios)), weights=weights) / variance / (2 * np.pi)
    is_wide = weights.sum() ** 2 >= LEAST_BINS * np.sum(weights**2)
    return delay, std if is_wide else np.inf, tilt


def _relative_gains(matrix: np.ndarray) -> np.ndarray:
    """g / g[0] where the matrix is g g^H plus each channel's own noise."""
    matrix = matrix.copy()
    for _ in range(30 if len(matrix) > 2 else 1):
        values, vectors = np.linalg.eigh(matrix)
        np.fill_diagonal(matrix, values[-1] * np.abs(vectors[:, -1]) ** 2)
    return vectors[:, -1] / vectors[0, -1]
