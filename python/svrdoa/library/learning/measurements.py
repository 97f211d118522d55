"""Reduces a sweep to one response per direction and frequency."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..angles import azimuth_error, direction_cosines
from ..arrays.array import Array
from .sweep import Sweep

MAX_DIRECTIONS = 600  # per frequency; the fit's time grows with the cube of this
MAX_FREQUENCIES = 64


@dataclass(frozen=True)
class Measurements:
    """L directions at one frequency. matrices: (L, N, N). vectors: (L, N), of mean power 1."""

    frequency: float
    azimuth: np.ndarray
    elevation: np.ndarray
    matrices: np.ndarray
    vectors: np.ndarray

    def __len__(self) -> int:
        return len(self.azimuth)

    def __getitem__(self, which: np.ndarray) -> Measurements:
        per_direction = ("azimuth", "elevation", "matrices", "vectors")
        return replace(self, **{name: getattr(self, name)[which] for name in per_direction})

    @property
    def cosines(self) -> np.ndarray:
        return direction_cosines(self.azimuth, self.elevation)

    def ideal(self, array: Array) -> np.ndarray:
        """The ideal array's responses in these directions, (L, N)."""
        return array.response(self.frequency, self.azimuth, self.elevation).astype(complex)


def variety(vectors: np.ndarray) -> float:
    """How much responses (L, N) differ from each other: from 0, if all are alike, towards 1."""
    unit = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    return float(1 - np.sum(np.abs(unit.T @ unit.conj()) ** 2) / len(unit) ** 2)


def measure(array: Array, sweep: Sweep, frequency: float) -> tuple[list[Measurements], int]:
    """One set per frequency, rising, and the number of matrices that held no signal."""
    if sweep.covariances.shape[-1] != array.elements:
        raise ValueError(
            f"the sweep has {sweep.covariances.shape[-1]} channels, but the array has "
            f"{array.elements} elements"
        )
    frequencies = np.full(len(sweep.azimuth), frequency)
    if sweep.frequency is not None:
        frequencies = sweep.frequency
    # Frequencies within a thousandth of the one below are one.
    distinct = np.unique(frequencies)
    firsts = distinct[np.r_[True, np.diff(distinct) > 1e-3 * distinct[:-1]]]
    if len(firsts) > MAX_FREQUENCIES:
        raise ValueError(f"the sweep has {len(firsts)} frequencies; the limit is {MAX_FREQUENCIES}")
    band = np.searchsorted(firsts, frequencies, side="right") - 1
    power = np.einsum("lnn->l", sweep.covariances).real
    usable = np.isfinite(sweep.covariances).all(axis=(1, 2)) & (power > 0)

    sets, empty = [], int(np.count_nonzero(~usable))
    for index in np.unique(band[usable]):
        rows = np.flatnonzero(usable & (band == index))
        merged, without_signal = _merge(array, sweep, rows, float(np.median(frequencies[rows])))
        empty += without_signal
        sets += [merged] if len(merged) else []
    if not sets:
        raise ValueError("no matrix of the sweep holds a signal")
    return sets, empty


def _cells(azimuth: np.ndarray, elevation: np.ndarray) -> np.ndarray:
    """Numbers the directions, on the finest grid that keeps them few enough."""
    step = 0.5
    while True:
        column = np.round(azimuth / step) % np.ceil(360 / step)
        cells = np.unique(column * 1000 + np.round(elevation / (3 * step)), return_inverse=True)[1]
        if cells.max() < MAX_DIRECTIONS:
            return cells
        step *= 1.5


def _merge(
    array: Array, sweep: Sweep, rows: np.ndarray, frequency: float
) -> tuple[Measurements, int]:
    """Averages the matrices in each cell, once they are turned to the cell's mean direction."""
    cells = _cells(sweep.azimuth[rows], sweep.elevation[rows])
    sizes = np.bincount(cells)
    groups = np.split(rows[np.argsort(cells, kind="stable")], np.cumsum(sizes)[:-1])
    azimuth, elevation = np.empty((2, len(groups)))
    matrices = np.empty((len(groups), array.elements, array.elements), complex)
    for cell, own in enumerate(groups):
        around, up = sweep.azimuth[own], sweep.elevation[own]
        azimuth[cell] = (around[0] + azimuth_error(around, around[0]).mean()) % 360
        elevation[cell] = up.mean()
        turn = array.response(frequency, around, up).conj()
        turn *= array.response(frequency, azimuth[cell], elevation[cell])
        total = np.einsum("li,lij,lj->ij", turn, sweep.covariances[own], turn.conj(), dtype=complex)
        matrices[cell] = total / np.trace(total).real

    vectors = np.linalg.eigh(matrices)[1][..., -1] * np.sqrt(array.elements)
    # A signal worth learning from stands well clear of the rest, with the channels equalised.
    scale = 1 / np.sqrt(np.einsum("lnn->ln", matrices).real + 1e-30)
    values = np.linalg.eigvalsh(matrices * scale[:, :, None] * scale[:, None, :])
    clear = values[:, -1] > 1.5 * values[:, -2]
    merged = Measurements(frequency, azimuth, elevation, matrices, vectors)
    return merged[clear], int(sizes[~clear].sum())
