"""Finds each channel's cable delay from its phases at several frequencies.

Evenly spaced frequencies cannot tell a delay from one that adds a whole turn per step. Two facts
about real arrays choose among those: cables are of much the same length, and where the receiver's
own phases are matched, every channel's phase extrapolates to the same value at 0 Hz.
"""

from __future__ import annotations

import numpy as np
from scipy import signal, special

LONGEST, STEP = 120.0, 0.04  # wavelengths of delay that are searched
#: The RMS differences between cables, in wavelengths, with their prior probabilities.
SPREADS = {0.1: 0.2, 0.3: 0.2, 1.0: 0.3, 2.0: 0.2, 4.0: 0.07, 8.0: 0.02, 30.0: 0.01}
LEAST_SCATTER = 0.05  # radians by which a channel's phases are taken to miss their line
MATCHED_SHARE, MATCHED_PHASE = 0.3, 0.4  # of receivers that are matched; how well, in radians
INTERCEPTS = 12


def find_delays(offsets: np.ndarray, phasors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each channel's delay in wavelengths, (N,), and the probability that it misses whole turns.

    offsets: (F,) rising, as shares of the frequency whose wavelength is meant.
    phasors: (F, N) of size 1, against any one channel. They turn as exp(-2 pi j delay offset).
    """
    if len(offsets) == 1:
        return np.zeros(phasors.shape[1]), np.zeros(phasors.shape[1])
    delays = np.arange(-LONGEST, LONGEST, STEP)
    parts = np.array_split(delays, 1 + len(offsets) // 64)
    means = np.vstack([np.exp(2j * np.pi * np.outer(p, offsets)) @ phasors for p in parts])
    means /= len(offsets)
    misfit = 1 - np.abs(means)
    scatter = max(6 * np.median(misfit.min(axis=0)), LEAST_SCATTER**2)
    likelihood = np.exp(-min(len(offsets), 10) * (misfit - misfit.min(axis=0)) / scatter)

    at_zero = np.angle(means) + 2 * np.pi * delays[:, None]
    sharpness = MATCHED_PHASE**-2
    receivers = [(1 - MATCHED_SHARE, likelihood)]
    for intercept in np.arange(INTERCEPTS) * 2 * np.pi / INTERCEPTS:
        density = np.exp(sharpness * np.cos(at_zero - intercept)) / special.i0(sharpness)
        receivers.append((MATCHED_SHARE / INTERCEPTS, likelihood * density))

    hypotheses = []
    for spread, probability in SPREADS.items():
        bell = _bell(np.arange(-4 * spread, 4 * spread + STEP / 2, STEP), spread)
        for share, weights in receivers:
            about_each = signal.fftconvolve(weights, bell[:, None], "same", axes=0)
            logs = np.log(np.maximum(about_each, 1e-12)).sum(axis=1)
            evidence = special.logsumexp(logs) + np.log(probability * share)
            # Of equally good centres, the one nearest to the reference channel.
            centre = delays[np.argmax(logs - 1e-2 * np.abs(delays))]
            hypotheses.append((evidence, spread, centre, weights))
    _, spread, centre, weights = max(hypotheses, key=lambda each: each[0])
    best = delays[np.argmax(weights * _bell(delays - centre, spread)[:, None], axis=0)]

    posterior = weights * _bell(delays - centre, 1.5 * spread)[:, None]
    elsewhere = np.abs(delays[:, None] - best) * np.diff(offsets).max() > 0.5
    return best - centre, np.sum(posterior * elsewhere, axis=0) / posterior.sum(axis=0)


def _bell(values: np.ndarray, spread: float) -> np.ndarray:
    return np.exp(-((values / spread) ** 2) / 2) / spread
