"""Finds out whether the channels are where the array says they are."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays.array import Array
from .measurements import Measurements

# Each further step of explanation must leave at most this much of the misfit.
WORTHWHILE = 0.7
SUSPECTS = 4


@dataclass(frozen=True)
class Wiring:
    """The array's positions as complex numbers, mirrored in x, turned, and then swapped."""

    places: np.ndarray
    misfit: float
    mirrored: bool = False
    turn: float = 0.0
    swaps: tuple[tuple[int, int], ...] = ()

    @property
    def cost(self) -> float:
        steps = self.mirrored + (self.turn != 0) + len(self.swaps)
        return (self.misfit + 0.01) / WORTHWHILE**steps

    def notes(self) -> list[str]:
        notes = [f"the cables of channels {a} and {b} are swapped" for a, b in self.swaps]
        if self.mirrored:
            notes.append(
                "the wiring is mirrored: the elements are numbered the other way round, or the "
                "sweep's angles run clockwise"
            )
        if abs(self.turn) > 170:
            notes.append("the array points backwards, or I and Q are swapped")
        elif self.turn:
            notes.append(f"the array is turned by {self.turn:g} degrees, or its cables are shifted")
        return notes


def find_wiring(array: Array, measured: Measurements) -> tuple[Array, list[str]]:
    """The array as it is really wired, and what differs, in words."""
    phases = measured.vectors / np.maximum(np.abs(measured.vectors), 0.5)
    waves = 2 * np.pi * measured.frequency / array.wave_speed * (measured.cosines @ [1, 1j])

    def coherence(places: np.ndarray) -> np.ndarray:
        """Per channel: how constant its phase error is against the others', up to 1."""
        errors = phases * np.exp(-1j * (waves[:, None].conj() * places).real)
        possible = np.abs(phases).T @ np.abs(phases)
        np.fill_diagonal(possible, 0)
        reached = np.abs(errors.conj().T @ errors) * (possible > 0)
        return (reached.sum(axis=0) + 1e-9) / (possible.sum(axis=0) + 1e-9)

    def judged(places: np.ndarray, *how: object) -> Wiring:
        return Wiring(places, 1 - coherence(places).mean(), *how)  # type: ignore[arg-type]

    def with_swaps(wiring: Wiring) -> Wiring:
        best = wiring
        for _ in range(min(array.elements // 2, 4)):
            tries = []
            for first in np.argsort(coherence(wiring.places))[:SUSPECTS].tolist():
                for second in set(range(array.elements)) - {first}:
                    places = wiring.places.copy()
                    places[[first, second]] = places[[second, first]]
                    swaps = (*wiring.swaps, (min(first, second), max(first, second)))
                    tries.append(judged(places, wiring.mirrored, wiring.turn, swaps))
            wiring = min(tries, key=lambda each: each.misfit)
            best = min(best, wiring, key=lambda each: each.cost)
        return best

    declared = array.centred_positions @ [1, 1j]
    starts = []
    for mirrored, places in ((False, declared), (True, declared.conj())):
        turned = [
            judged(places * np.exp(1j * np.radians(turn)), mirrored, turn)
            for turn in range(-179, 181)
            if abs(turn) >= 5
        ]
        starts += [judged(places, mirrored), min(turned, key=lambda each: each.misfit)]
    best = min(map(with_swaps, starts), key=lambda each: each.cost)
    if not best.notes():
        return array, []
    return Array(
        np.column_stack([best.places.real, best.places.imag]), array.wave_speed
    ), best.notes()
