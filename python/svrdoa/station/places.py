"""Decides at which place each label of a sweep was recorded."""

from __future__ import annotations

import bisect
import re
from dataclasses import replace

import numpy as np

from ..formats.recording import Label, Recording, Segment
from .inputs import Input

#: In a label's name: "place 3 beacon 1", or "place: north field, beacon 1".
NAMED = re.compile(r"\b(?:place|site|location)(?:\s*[:=]\s*([^,;]+)|[\s_-]+([^\s,;]+))", re.I)
UNSTATED = "sweep"
SAME_PLACE = 2e-4  # degrees of latitude, or 22 m: more than a GPS fix wanders
SECTOR, BAND, STOREY = 45, 0.01, 5  # degrees, a share of the frequency, and degrees of elevation
Cell = tuple[int, int, int]  # counted in those


class Places:
    """Takes the place that a label names, or else its capture's position, or else its input.

    An input counts as a new place only if it is a sweep that repeats an earlier one. Inputs that
    add other frequencies, elevations or sectors are parts of one sweep.
    """

    def __init__(self) -> None:
        self._positions: list[complex] = []
        self._covered: list[set[Cell]] = []

    def named(self, sources: list[Input]) -> list[Input]:
        """The recordings of one input, with each label's name replaced by that of its place."""
        cells, directions = set(), set()
        for source in sources:
            for label, segment in _with_segments(source.stored):
                up, hertz = label.elevation or 0, segment.frequency or source.frequency
                band = round(np.log(hertz) / BAND)
                cells.add((int(label.azimuth // SECTOR), round(up / STOREY), band))
                directions.add((round(label.azimuth), round(up)))
        otherwise = f"{UNSTATED} {self._number_of(cells) if len(directions) >= 3 else 0}"

        def renamed(recording: Recording) -> Recording:
            labels = [
                replace(label, name=self._stated(label, segment.place) or otherwise)
                for label, segment in _with_segments(recording)
            ]
            return replace(recording, labels=labels)

        return [replace(source, recording=renamed(source.stored)) for source in sources]

    def _stated(self, label: Label, position: tuple[float, float] | None) -> str:
        if named := NAMED.search(label.name):
            return " ".join(["place", *(named[1] or named[2]).casefold().split()])
        if position is None:
            return ""
        point = complex(position[0], position[1] * np.cos(np.radians(position[0])))
        near = np.flatnonzero(np.abs(np.array(self._positions) - point) < SAME_PLACE)
        if not len(near):
            self._positions.append(point)
        return f"position {near[0] if len(near) else len(self._positions) - 1}"

    def _number_of(self, cells: set[Cell]) -> int:
        for number, covered in enumerate(self._covered):
            if 2 * len(cells & covered) <= len(cells):
                covered |= cells
                return number
        self._covered.append(cells)
        return len(self._covered) - 1


def _with_segments(recording: Recording) -> list[tuple[Label, Segment]]:
    starts = [segment.sample for segment in recording.segments[1:]]
    return [(k, recording.segments[bisect.bisect(starts, k.sample)]) for k in recording.labels]
