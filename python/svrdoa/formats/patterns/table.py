"""A pattern as a table: a row per element and direction, or columns for each element."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from ..geometry import CHANNEL_NAMES
from ..recording import MAX_CHANNELS
from ..table_reader import Column, read_table
from .entries import AXES, PARTS, Entries, complex_values, elevation_of

NUMBERS = ["", *map(str, range(MAX_CHANNELS + 1))]  # none, or an element's in the heading


def _column(part: str, number: str) -> Column:
    """With the element's number after the name, before its unit, or before it all."""
    spellings = [
        spelling
        for name in PARTS[part].names
        for spelling in (
            name + number,
            name.replace("_", number),
            *(f"{prefix}{number}{name}" for prefix in ("ch", "ant", "element") if number),
        )
        if number in spelling
    ]
    return Column((part + number, *spellings), PARTS[part].units, required=False)


def read_pattern_table(path: Path) -> Entries:
    numbered = [Column((name,), required=False, text=True) for name in CHANNEL_NAMES]
    values = [_column(part, number) for number in NUMBERS for part in PARTS]
    table = read_table(path, [*AXES.values(), *numbered, *values])
    responses = {}
    for number in NUMBERS:
        parts = {part: table[part + number] for part in PARTS if part + number in table}
        if len(table["azimuth"]) and (value := complex_values(parts)) is not None:
            responses[number] = value
    if not responses:
        raise ValueError("it has no rows with gain_db and phase_deg, or with real and imag")
    element = np.c_[[int(number or 0) for number in responses]]
    if "" in responses and (names := [table[name] for name in CHANNEL_NAMES if name in table]):
        digits = ["".join(filter(str.isdecimal, cell)) for cell in names[0]]
        if not all(digits):
            raise ValueError("each element needs a number, which gives its channel's place")
        element = np.array(digits, float)
    frequency = table.get("frequency", np.array(np.nan))
    stacked = np.array(list(responses.values()))
    return Entries(element, table["azimuth"], elevation_of(table), frequency, stacked)
