"""Finds out whether the channels are where the array says they are."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ..angles import unit_vectors
from ..arrays.array import Array
from .measurements import Measurements, evenly

# Each further step of explanation must leave at most this much of the misfit.
WORTHWHILE = 0.7
#: What no wiring is expected to explain. Within a sector, coupling can look much like a turn.
USUAL_MISFIT, USUAL_MISFIT_OF_SECTOR = 0.01, 0.1
SUSPECTS, MOST_ROWS = 4, 200
LEAST_TURN = 5  # degrees

MIRRORED = (
    "the wiring is mirrored: the elements are numbered the other way round, or the sweep's "
    "angles run clockwise"
)
UPSIDE_DOWN = "the array is upside down, or the sweep's elevations have the wrong sign"
TURNED = "the array is turned by"
BACKWARDS = "the array points backwards, or I and Q are swapped"
BY_COLUMNS = "the panel's rows and columns are exchanged in the numbering of its elements"


@dataclass(frozen=True)
class Wiring:
    """points: (N, 3), where each channel's element is. notes: each step that took it there."""

    points: np.ndarray
    notes: tuple[str, ...] = ()

    def then(self, points: np.ndarray, note: str) -> Wiring:
        return Wiring(points, (*self.notes, note))

    def turned(self, degrees: int) -> Wiring:
        """About the vertical."""
        level = (self.points[:, :2] @ [1, 1j]) * np.exp(1j * np.radians(degrees))
        note = f"{TURNED} {degrees} degrees, or its cables are shifted"
        points = np.c_[level.real, level.imag, self.points[:, 2]]
        return self.then(points, BACKWARDS if abs(degrees) > 170 else note)

    def swapped(self, first: int, second: int) -> Wiring:
        points, pair = self.points.copy(), sorted([first, second])
        points[pair] = points[pair[::-1]]
        return self.then(points, f"the cables of channels {pair[0]} and {pair[1]} are swapped")


def is_turn(note: str) -> bool:
    """Whether a note of `find_wiring` is about the whole array's direction."""
    return note.startswith((TURNED, BACKWARDS))


def find_wiring(array: Array, measured: Measurements) -> tuple[Array, list[str]]:
    """The array as it is really wired, and what differs, in words. measured: at one frequency."""
    measured = measured[evenly(len(measured), MOST_ROWS)]
    phases = measured.vectors / np.maximum(np.abs(measured.vectors), 0.5)
    wavenumber = 2 * np.pi * measured.frequency[0] / array.wave_speed
    waves = wavenumber * unit_vectors(measured.azimuth, measured.elevation).T
    possible = np.abs(phases).T @ np.abs(phases)
    np.fill_diagonal(possible, 0)

    all_round = array.is_level or array.shape == "solid"
    usual = USUAL_MISFIT if all_round else USUAL_MISFIT_OF_SECTOR

    def coherence(wiring: Wiring) -> np.ndarray:
        """Per channel: how constant its phase error is against the others', up to 1."""
        errors = phases * np.exp(-1j * waves @ wiring.points.T)
        reached = np.abs(errors.conj().T @ errors) * (possible > 0)
        return (reached.sum(axis=0) + 1e-9) / (possible.sum(axis=0) + 1e-9)

    def cost(wiring: Wiring) -> float:
        return (1 + usual - coherence(wiring).mean()) / WORTHWHILE ** len(wiring.notes)

    def with_swaps(wiring: Wiring) -> Wiring:
        steps = [wiring]
        for _ in range(min(array.elements // 2, 4)):
            suspects = np.argsort(coherence(steps[-1]))[:SUSPECTS].tolist()
            pairs = ((a, b) for a in suspects for b in range(array.elements) if a != b)
            steps.append(min((steps[-1].swapped(*pair) for pair in pairs), key=cost))
        return min(steps, key=cost)

    # A line or a panel that is turned further is the same as a mirrored one.
    reach = 180 if all_round else 90
    turns = [turn for turn in range(1 - reach, reach + 1) if abs(turn) >= LEAST_TURN]
    starts = list(_numberings(array))
    starts += [min(map(each.turned, turns), key=cost) for each in starts]
    best = min(map(with_swaps, sorted(starts, key=cost)[:SUSPECTS]), key=cost)
    if not best.notes:
        return array, []
    return array.moved(best.points[:, : array.positions.shape[1]]), list(best.notes)


def _numberings(array: Array) -> Iterator[Wiring]:
    """The array as it was declared, and then with the usual mistakes in its numbering."""
    declared = Wiring(array.centred_points)
    bases = [declared]
    across, up = np.array(array.frame.axes)[:2]
    if array.is_level or array.shape == "solid":
        across, up = np.eye(3)[1:]
    elif array.shape == "flat":
        u, v = np.round(declared.points @ np.c_[across, up] / array.aperture, 2).T
        by_rows, by_columns = np.lexsort((u, v)), np.lexsort((v, u))
        for old, new in ((by_rows, by_columns), (by_columns, by_rows)):
            bases.append(declared.then(declared.points[new][np.argsort(old)], BY_COLUMNS))

    def reflected(points: np.ndarray, axis: np.ndarray) -> np.ndarray:
        return points - 2 * np.outer(points @ axis, axis)

    for base in bases:
        yield base
        yield base.then(reflected(base.points, across), MIRRORED)
        if not array.is_level and array.shape != "line":
            yield base.then(reflected(base.points, up), UPSIDE_DOWN)
            yield base.then(-base.points, BACKWARDS)
