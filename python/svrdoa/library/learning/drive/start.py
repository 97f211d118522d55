"""First guesses of the lag, the wiring, the gains and the mount, which need no learned response."""

from __future__ import annotations

import numpy as np

from ...angles import azimuth_error
from ...arrays.array import Array
from ..measurements import measure
from ..sweep import Sweep
from ..wiring import find_wiring, is_turn
from .joint_fit import USUAL_LAG, JointFit
from .stretches import Stretches

LONGEST_LAG, LAG_STEP = 5.0, 0.25  # seconds
ALIKE = 12.0  # degrees, within which two stretches should have much the same covariance
#: An array that was put on by eye is within this many degrees of the nose.
BY_EYE = 15.0
#: A mount by eye is preferred to any other if it has this share of the best one's votes.
ENOUGH_VOTES = 0.4


def first_lag(stretches: Stretches) -> float:
    """The one at which stretches with the same label have the most similar covariances.

    It holds for any wiring and any gains.
    """
    flat = stretches.matrices.reshape(len(stretches), -1)
    flat = flat - flat.mean(axis=0)
    similar = (flat @ flat.conj().T).real
    times = stretches.windows @ stretches.time_s
    # Neighbours in time are alike at any lag.
    apart = np.abs(times[:, None] - times) > 3

    def score(lag: float) -> float:
        azimuth = stretches.azimuth(lag)
        near = np.nan_to_num(np.exp(-((azimuth_error(azimuth[:, None], azimuth) / ALIKE) ** 2)))
        mean = np.sum(near * apart * similar) / (np.sum(near * apart) + 1e-9)
        return float(mean * (1 - 1e-3 * abs(lag - USUAL_LAG)))

    return float(max(np.arange(-LONGEST_LAG, LONGEST_LAG + 1e-9, LAG_STEP), key=score))


def checked_wiring(
    array: Array, frequency: float, matrices: np.ndarray, azimuth: np.ndarray
) -> tuple[Array, list[str]]:
    """As `find_wiring`, except that a turn alone is left to the mount."""
    measured, _ = measure(array, Sweep(matrices, azimuth), frequency)
    wired, notes = find_wiring(array, measured)
    return (array, []) if all(map(is_turn, notes)) else (wired, notes)


def first_gains(
    array: Array, frequency: float, matrices: np.ndarray, azimuth: np.ndarray
) -> np.ndarray:
    """(N,), from the strongest path that keeps one angle to the labels. It may be an echo."""
    turns = np.arange(-180, 180, 3)
    ideal = array.response(frequency, azimuth - turns[:, None])
    aligned = np.einsum("tlm,lmn,tln->tmn", ideal.conj(), matrices, ideal, optimize=True)
    values, vectors = np.linalg.eigh(aligned)
    # With few directions, wild gains can stand in for any turn.
    best = np.argmax(values[:, -1] * np.where(np.abs(turns) <= BY_EYE, 1.05, 1))
    return np.exp(1j * np.angle(vectors[best, :, -1]))


def vote_on_mount(fit: JointFit) -> None:
    """Moves the fit to the mount and the lag at which most power comes from the transmitter."""
    mounts = np.arange(-180.0, 180.0, 2)
    lags = fit.lag + np.arange(-4, 5) * LAG_STEP
    width = np.hypot(fit.label_error / fit.scale, 3)[:, None, None]
    weights, votes = np.sqrt(fit.paths.shares)[..., None], []
    for lag in lags:
        label = fit.stretches.azimuth(lag)[:, None, None] - mounts
        away = azimuth_error(fit.paths.azimuth[..., None], label) / width
        votes.append(np.nansum(np.max(weights * np.exp(-(away**2) / 2), axis=1), axis=0))
    table = np.array(votes)
    best = table.max(axis=0)
    peaks = (best >= np.roll(best, 1)) & (best >= np.roll(best, -1))
    likely = peaks & (np.abs(mounts) <= BY_EYE) & (best > ENOUGH_VOTES * best.max())
    column = np.argmax(best * likely if likely.any() else best)
    fit.mount, fit.lag = float(mounts[column]), float(lags[np.argmax(table[:, column])])
