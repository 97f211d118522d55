"""Capon's spectrum round the horizon, for a covariance that was pooled along a road."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..arrays.array import Array, respond
from ..estimators.music import Music
from ..models.model import Model, native_tuning

AZIMUTHS = np.arange(360.0)
#: Diagonal loading, as a share of the trace, and the RMS error of a bearing in degrees. An array
#: that was never measured needs more loading, or Capon's method nulls the signal itself. The
#: loadings gave the least median error in simulated towns.
LEARNED_LOADING, IDEAL_LOADING = 0.01, 0.1
LEARNED_ERROR, IDEAL_ERROR = 1.5, 4.5
DEAF = 0.03  # of the median element's power
UNEXPLAINED = 0.02  # the share of a lone signal that even a good model leaves


class Horizon(NamedTuple):
    """level_db, share: at each of AZIMUTHS, the spectrum, and the share of the signal's power that
    one wave from there explains. sky_lead: the log of the ratio of the power that the best of
    those leaves unexplained, to what a rival direction leaves.
    """

    level_db: np.ndarray
    share: np.ndarray
    sky_lead: float


def array_of(layout: Model | Array) -> Array:
    return layout.array if isinstance(layout, Model) else layout


def sees_the_horizon(layout: Model | Array) -> bool:
    array = array_of(layout)
    return not array.frame.mast and bool(array.sees(AZIMUTHS).any())


class HorizonSpectrum:
    """For one array at one frequency, in hertz."""

    def __init__(self, layout: Model | Array, frequency: float) -> None:
        array, self._tuning = array_of(layout), native_tuning(layout, frequency)
        self.frequency, self.wavelength = frequency, array.wave_speed / frequency
        self._loading, self.error_deg = IDEAL_LOADING, IDEAL_ERROR
        if isinstance(layout, Model) and layout.learned is not None:
            self._loading, self.error_deg = LEARNED_LOADING, max(LEARNED_ERROR, layout.error_floor)
        self.in_view = array.sees(AZIMUTHS)
        self._responses = respond(*self._tuning, np.r_[AZIMUTHS, 0], 0.0).conj()  # and the rival's
        self._music = Music(layout, frequency) if array.has_mirror else None

    def of(self, covariance: np.ndarray, rival: tuple[float, float]) -> Horizon:
        """rival: an azimuth and an elevation.

        The spectrum is 1 / (a^H (R + loading I)^-1 a), where the response a has unit length, and
        R has lost its noise floor and has a trace of 1. Elements that hear nothing are left out.
        """
        self._responses[-1] = respond(*self._tuning, *rival).conj()
        power, responses = covariance.diagonal().real, self._responses
        hears = power > DEAF * np.sort(power)[len(power) // 2]
        if 2 <= hears.sum() < len(hears):
            covariance, responses = covariance[np.ix_(hears, hears)], responses[:, hears]
        values, vectors = np.linalg.eigh(covariance)
        values = np.maximum(values - max(values[0], 0), 0)
        values /= values.sum() + 1e-30
        parts = np.abs(responses @ vectors) ** 2
        weights = np.array([np.ones(len(values)), values, 1 / (values + self._loading)])
        length, explained, inverse = weights @ parts.T + 1e-30
        level, share = 10 * np.log10(length / inverse)[:-1], explained / length
        left = 1 + UNEXPLAINED - np.array([share[:-1][self.in_view].max(), share[-1]])
        return Horizon(
            np.where(self.in_view, level, level.min()), share[:-1], float(np.log(left[0] / left[1]))
        )

    def answers(self, azimuth: float) -> tuple[float, float]:
        """The azimuth and its mirror or NaN, in the order in which the estimators give them."""
        if self._music is None:
            return azimuth, np.nan
        response = respond(*self._tuning, azimuth, 0.0)
        found = self._music.estimate(np.outer(response, response.conj()), 1e6)
        if not np.isfinite(found.mirror_azimuth):
            return azimuth, np.nan
        return float(found.azimuth), float(found.mirror_azimuth)
