"""Capon's spectrum round the horizon, for a covariance that was pooled along a road."""

from __future__ import annotations

import numpy as np

from ..arrays.array import Array, respond
from ..models.model import Model, native_tuning
from .music import Music

AZIMUTHS = np.arange(360.0)
SKY = np.meshgrid(np.arange(0.0, 360, 5), [25.0, 35, 45, 55, 65, 75, 85])
#: Diagonal loading, as a share of the trace, and the RMS error of a bearing in degrees. An array
#: that was never measured needs more loading, or Capon nulls the signal itself. The loadings gave
#: the least median error in simulated towns.
LEARNED_LOADING, IDEAL_LOADING = 0.01, 0.1
LEARNED_ERROR, IDEAL_ERROR = 1.5, 4.5
DEAF = 0.03  # of the median element's power
UNEXPLAINED = 0.02  # the share of a lone signal that even a good model leaves


def array_of(layout: Model | Array) -> Array:
    return layout.array if isinstance(layout, Model) else layout


def sees_the_horizon(layout: Model | Array) -> bool:
    array = array_of(layout)
    return not array.frame.mast and bool(array.sees(AZIMUTHS).any())


class HorizonSpectrum:
    """For one array at one frequency, in hertz."""

    def __init__(self, layout: Model | Array, frequency: float) -> None:
        array, tuning = array_of(layout), native_tuning(layout, frequency)
        self.frequency, self.wavelength = frequency, array.wave_speed / frequency
        self._loading, self.error_deg = IDEAL_LOADING, IDEAL_ERROR
        if isinstance(layout, Model) and layout.learned is not None:
            self._loading, self.error_deg = LEARNED_LOADING, max(LEARNED_ERROR, layout.error_floor)
        self.in_view = array.sees(AZIMUTHS)
        self._ground = respond(*tuning, AZIMUTHS, 0.0)
        self._sky = respond(*tuning, *SKY)[array.sees(*SKY)]
        self._music = Music(layout, frequency) if array.has_mirror else None
        self._unit = self._normalised(np.ones(array.elements, bool))

    def _normalised(self, hears: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        ground, sky = (
            each[:, hears] / np.linalg.norm(each[:, hears], axis=1, keepdims=True)
            for each in (self._ground, self._sky)
        )
        return ground.conj(), sky.conj()

    def of(self, covariance: np.ndarray) -> tuple[np.ndarray, float]:
        """The level in dB at each of AZIMUTHS, and how much better the sky explains the matrix.

        The level is 1 / (a^H (R + loading I)^-1 a), where R has lost its noise floor and has a
        trace of 1. The second result is the log of the ratio of the power that the best direction
        on the horizon leaves unexplained, to what the best one above it leaves.
        """
        power, (ground, sky) = covariance.diagonal().real, self._unit
        hears = power > DEAF * np.sort(power)[len(power) // 2]
        if 2 <= hears.sum() < len(hears):
            covariance, (ground, sky) = covariance[np.ix_(hears, hears)], self._normalised(hears)
        values, vectors = np.linalg.eigh(covariance)
        values = np.maximum(values - max(values[0], 0), 0)
        values /= values.sum() + 1e-30
        shares = np.abs(ground @ vectors) ** 2
        level = -10 * np.log10(shares @ (1 / (values + self._loading)))
        on_ground = (shares @ values)[self.in_view].max()
        in_sky = (np.abs(sky @ vectors) ** 2 @ values).max(initial=0)
        lead = np.log((1 + UNEXPLAINED - on_ground) / (1 + UNEXPLAINED - in_sky))
        return np.where(self.in_view, level, level.min()), float(lead)

    def answers(self, azimuth: float) -> tuple[float, float]:
        """The azimuth and its mirror or NaN, in the order in which the estimators give them."""
        if self._music is None:
            return azimuth, np.nan
        nearest = round(azimuth)
        response = self._ground[nearest % 360]
        found = self._music.estimate(np.outer(response, response.conj()), 1e6)
        return float(found.azimuth), float(found.mirror_azimuth)
