"""Joins the files of a pattern into the array's response in each direction."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..input_files import naming
from ..recording import MAX_CHANNELS
from ..table_reader import MAX_BYTES
from .entries import Entries
from .matlab import read_matlab_pattern
from .nec import is_nec_output, read_nec_pattern
from .table import read_pattern_table

MAX_FREQUENCIES = 1024


class Pattern(NamedTuple):
    """responses: (count, N), complex. The others are (count,), in degrees and hertz.

    elevation: negative below the horizon. frequency: None where the files give none.
    """

    responses: np.ndarray
    azimuth: np.ndarray
    elevation: np.ndarray
    frequency: np.ndarray | None


def read_pattern(names: str | os.PathLike[str] | Sequence[str | os.PathLike[str]]) -> Pattern:
    """CSV tables, MATLAB files or NEC output. Several files hold the elements in their order."""
    paths = [Path(each) for each in ([names] if isinstance(names, str | os.PathLike) else names)]
    files = [_entries_of(path) for path in paths]
    numbers, elements = [], 0
    for each in files:
        own, ranks = np.unique(each.element, return_inverse=True)
        numbers.append(elements + ranks)
        elements += len(own)
    entries = Entries(*map(np.concatenate, zip(*files, strict=True)))
    if elements > MAX_CHANNELS:
        raise ValueError(
            f"{paths[0]}: the pattern has {elements} elements, and the limit is {MAX_CHANNELS}"
        )
    with naming(paths[0], MAX_BYTES):
        return _assembled(np.concatenate(numbers), elements, entries)


def _entries_of(path: Path) -> Entries:
    """Flat arrays of one length."""
    with naming(path, MAX_BYTES):
        if path.suffix.lower() == ".mat":
            entries = read_matlab_pattern(path)
        else:
            entries = read_nec_pattern(path) if is_nec_output(path) else read_pattern_table(path)
        entries = Entries(*map(np.ravel, np.broadcast_arrays(*entries)))
        if not np.isfinite(entries.value + entries.azimuth + entries.elevation).all():
            raise ValueError("it holds an angle or a response that is not finite")
        if len(np.unique(entries.azimuth)) > 2 and np.ptp(entries.azimuth) < 6.3:
            raise ValueError("its azimuths span under 7 degrees: are they in radians?")
    return entries


def _assembled(element: np.ndarray, elements: int, entries: Entries) -> Pattern:
    if (count := len(np.unique(entries.frequency))) > MAX_FREQUENCIES:
        raise ValueError(f"the pattern has {count} frequencies, and the limit is {MAX_FREQUENCIES}")
    # A cut through the zenith goes on down the other side.
    elevation = (entries.elevation + 180) % 360 - 180
    beyond = np.abs(elevation) > 90
    elevation = np.where(beyond, np.copysign(180, elevation) - elevation, elevation)
    azimuth = (entries.azimuth + 180 * beyond).round(3) % 360
    keys = np.c_[np.nan_to_num(entries.frequency), elevation.round(3), azimuth]
    directions, row = np.unique(keys, axis=0, return_inverse=True)
    row = row.ravel()

    def describe(row: int, element: int) -> str:
        _, up, around = directions[row]
        return f"element {element} at azimuth {around:g} and elevation {up:g}"

    if len(directions) * elements > 2 * len(row):
        raise ValueError("the elements were not measured at the same angles and frequencies")
    responses = np.full((len(directions), elements), np.nan, complex)
    responses[row, element] = entries.value
    if np.isnan(responses).any():
        raise ValueError(
            f"there is no response of {describe(*np.argwhere(np.isnan(responses))[0])}"
        )
    # Azimuths 0 and 360 were measured apart, so they may differ a little.
    clash = np.abs(responses[row, element] - entries.value) > 0.2 * np.abs(entries.value).max()
    if clash.any():
        first = np.argmax(clash)
        raise ValueError(
            f"there are two responses of {describe(row[first], element[first])}: keep one "
            "polarisation, and give each element and frequency in a column"
        )
    frequency = directions[:, 0] if directions[:, 0].all() else None
    return Pattern(responses, directions[:, 2], directions[:, 1], frequency)
