"""Reduces a sweep to one response per direction, frequency and place."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, fields

import numpy as np
from scipy import sparse

from ..angles import azimuth_error
from ..arrays.array import Array
from .sweep import Sweep
from .view import as_seen, behind

MAX_FITTED = 600  # measurements in one fit, whose time grows with the cube of this
MAX_FREQUENCIES = 2048
#: Frequencies closer than this share are one. Over it, 100 wavelengths of cable turn 2 degrees.
SAME_FREQUENCY = 5e-5
CELL_SIZES = (0.01, 0.5, 1.0, 2.0, 3.0)  # degrees; merging wider cells would blur the response


@dataclass(frozen=True)
class Measurements:
    """L measurements, in order of frequency. Each field's first axis is L.

    matrices: (L, N, N). vectors: their principal ones, (L, N), of mean power 1.
    variance: what receiver noise would add to each entry of a vector in one snapshot.
    """

    frequency: np.ndarray
    azimuth: np.ndarray
    elevation: np.ndarray
    place: np.ndarray
    variance: np.ndarray
    matrices: np.ndarray
    vectors: np.ndarray

    def __len__(self) -> int:
        return len(self.azimuth)

    def __getitem__(self, which: np.ndarray) -> Measurements:
        return Measurements(*(getattr(self, field.name)[which] for field in fields(self)))

    def by_frequency(self) -> Iterator[tuple[float, np.ndarray]]:
        """Each frequency, with its rows."""
        distinct, starts = np.unique(self.frequency, return_index=True)
        return zip(distinct.tolist(), np.split(np.arange(len(self)), starts[1:]), strict=False)

    def ideal(self, array: Array) -> np.ndarray:
        """The ideal array's responses in these directions, (L, N)."""
        parts = [
            array.response(frequency, self.azimuth[rows], self.elevation[rows])
            for frequency, rows in self.by_frequency()
        ]
        return np.concatenate(parts, dtype=complex)


def variety(vectors: np.ndarray) -> float:
    """How much responses (L, N) differ from each other: from 0, if all are alike, towards 1."""
    unit = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    return float(1 - np.sum(np.abs(unit.T @ unit.conj()) ** 2) / len(unit) ** 2)


def measure(array: Array, sweep: Sweep, frequency: float) -> tuple[Measurements, list[str]]:
    """The measurements, and notes on the matrices that were left out."""
    if sweep.covariances.shape[-1] != array.elements:
        raise ValueError(
            f"the sweep has {sweep.covariances.shape[-1]} channels, but the array has "
            f"{array.elements} elements"
        )
    hertz = np.full(len(sweep.azimuth), frequency) if sweep.frequency is None else sweep.frequency
    power = np.einsum("lnn->l", sweep.covariances).real
    hidden = behind(array, sweep.azimuth, sweep.elevation)
    if hidden.all():
        raise ValueError("the whole sweep lies behind the array, outside its field of view")
    finite = np.isfinite(sweep.covariances).all(axis=(1, 2))
    usable = np.flatnonzero(finite & (power > 0) & ~hidden)
    groups = _frequency_groups(hertz, usable)
    parts = [_merge(array, sweep, rows, float(np.median(hertz[rows]))) for rows in groups]
    if not any(len(merged) for merged, _ in parts):
        raise ValueError("no matrix of the sweep holds a signal")
    columns = ([getattr(merged, each.name) for merged, _ in parts] for each in fields(Measurements))
    left_out = {
        "held no clear single signal": np.sum(~hidden) - sum(used for _, used in parts),
        "came from behind the field of view": hidden.sum(),
    }
    notes = [
        f"{n} of the measurements {why}, and were left out" for why, n in left_out.items() if n
    ]
    return Measurements(*map(np.concatenate, columns)), notes


def _frequency_groups(hertz: np.ndarray, rows: np.ndarray) -> list[np.ndarray]:
    rows = rows[np.argsort(hertz[rows], kind="stable")]
    rising, groups, start = hertz[rows], [], 0
    while start < len(rows):
        end = int(np.searchsorted(rising, rising[start] * (1 + SAME_FREQUENCY), side="right"))
        groups.append(rows[start:end])
        start = end
        if len(groups) > MAX_FREQUENCIES:
            raise ValueError(f"a sweep can have at most {MAX_FREQUENCIES} frequencies")
    return groups


def _cells(azimuth: np.ndarray, elevation: np.ndarray, place: np.ndarray) -> np.ndarray:
    """Numbers the directions at each place, on the finest grid that keeps them few enough."""
    for step in CELL_SIZES:
        column = np.round(azimuth / step) % (360 / step)
        key = (place * 1e5 + column) * 1e5 + np.round(elevation / step)
        cells = np.unique(key, return_inverse=True)[1]
        if cells.max() < MAX_FITTED:
            break
    return cells


def _merge(
    array: Array, sweep: Sweep, rows: np.ndarray, frequency: float
) -> tuple[Measurements, int]:
    """Averages the matrices in each cell, once they are turned to the cell's mean direction.

    Returns the cells that hold a signal, and how many matrices went into them.
    """
    around, up = as_seen(array, sweep.azimuth[rows], sweep.elevation[rows])
    elements = array.elements
    cells = _cells(around, up, sweep.place[rows])
    _, first, sizes = np.unique(cells, return_index=True, return_counts=True)
    beside = np.bincount(cells, azimuth_error(around, around[first][cells])) / sizes
    azimuth, elevation = (around[first] + beside) % 360, np.bincount(cells, up) / sizes
    centres = array.response(frequency, azimuth, elevation)

    total = np.zeros((len(sizes), elements**2), complex)
    for part in np.array_split(np.arange(len(rows)), 1 + len(rows) * elements**2 // 2**21):
        turn = centres[cells[part]] * array.response(frequency, around[part], up[part]).conj()
        own = sweep.covariances[rows[part]].astype(complex)
        own /= np.einsum("lnn->l", own).real[:, None, None]
        turned = (turn[:, :, None] * own * turn[:, None].conj()).reshape(len(part), -1)
        entries = (pooling_weights(own), (cells[part], np.arange(len(part))))
        total += sparse.csr_matrix(entries, (len(sizes), len(part))) @ turned
    matrices = total.reshape(-1, elements, elements)
    matrices /= np.einsum("lnn->l", matrices).real[:, None, None]

    vectors = np.linalg.eigh(matrices)[1][..., -1] * np.sqrt(elements)
    # A signal worth learning from stands well clear of the rest, with the channels equalised.
    powers = np.einsum("lnn->ln", matrices).real
    scale = 1 / np.sqrt(np.maximum(powers, 1e-2 / elements))
    values = np.linalg.eigvalsh(matrices * scale[:, :, None] * scale[:, None, :])
    clear = values[:, -1] > 1.5 * values[:, -2]
    noise = np.maximum(values[:, :-1].mean(axis=1), 0)
    ratio = elements * noise / np.maximum(values[:, -1] - noise, 1e-9)
    variance = ratio * (1 + ratio / elements) / sizes
    columns = (azimuth, elevation, sweep.place[rows][first], variance, matrices, vectors)
    return Measurements(np.full(len(sizes), frequency), *columns)[clear], int(sizes[clear].sum())


def signal_share(matrices: np.ndarray) -> np.ndarray:
    """The part of their power that one source would have, for matrices (L, N, N) of trace 1."""
    least = 1 / matrices.shape[-1]
    purity = np.sum(np.abs(matrices) ** 2, axis=(1, 2))
    return np.sqrt(np.clip((purity - least) / (1 - least), 1e-6, 1))


def pooling_weights(matrices: np.ndarray) -> np.ndarray:
    """Of matrices of trace 1 that are averaged: their SNR, up to about 13 dB."""
    share = signal_share(matrices)
    return share / (1.05 - share)


def spread_out(array: Array, measured: Measurements) -> np.ndarray:
    """At most MAX_FITTED rows, which cover the band and the directions evenly."""
    if len(measured) <= MAX_FITTED:
        return np.arange(len(measured))
    groups = [rows for _, rows in measured.by_frequency()]
    # Coupling and patterns change little within 4% of the frequency.
    needed = np.clip(np.log(measured.frequency[-1] / measured.frequency[0]) / 0.04, 5, 20)
    count = int(max(needed, min(MAX_FITTED * len(groups) / len(measured), 100)))
    chosen = evenly(len(groups), count)
    chooser, kept = np.random.default_rng(0), []
    for index in chosen:
        rows = chooser.permutation(groups[index])
        points = array.cosines(measured.azimuth[rows], measured.elevation[rows])
        kept.append(rows[farthest_points(points, MAX_FITTED // len(chosen))])
    return np.sort(np.concatenate(kept))


def evenly(total: int, count: int) -> np.ndarray:
    """Up to `count` evenly spaced indices below `total`, with the first and the last."""
    return np.unique(np.linspace(0, total - 1, count).round().astype(int))


def farthest_points(points: np.ndarray, count: int) -> np.ndarray:
    """Indices of up to `count` points, each the farthest from those before it."""
    distance, chosen = np.full(len(points), np.inf), []
    for _ in range(min(count, len(points))):
        chosen.append(int(np.argmax(distance)))
        distance = np.minimum(distance, np.sum((points - points[chosen[-1]]) ** 2, axis=1))
        distance[chosen[-1]] = -1
    return np.array(chosen)
