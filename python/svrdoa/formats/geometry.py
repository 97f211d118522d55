"""Arrays as they are typed on the command line, or listed in a table."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from ..library.arrays.array import SPEED_OF_LIGHT, Array
from .recording import without_common_height
from .table_reader import Column, read_table

LENGTHS = {"m": 1.0, "metres": 1.0, "meters": 1.0, "cm": 1e-2, "mm": 1e-3}
#: Columns that number the channels. The first that a table has counts.
CHANNEL_NAMES = (
    "channel",
    "ch",
    "chan",
    "channel_number",
    "rx",
    "port",
    "element",
    "antenna",
    "ant",
)
FORMS = (
    "uca:N:RADIUS, ula:N:SPACING, ura:ROWS:COLUMNS:SPACING, kraken:RADIUS, kerberos:RADIUS, or a "
    "CSV file with the columns x,y and optionally z, all in metres"
)
#: By name: how many whole numbers come before the length, and what makes the array of them.
LAYOUTS: dict[str, tuple[int, Callable[..., Array]]] = {
    "uca": (1, Array.uca),
    "ula": (1, Array.ula),
    "ura": (2, Array.ura),
    "kraken": (0, partial(Array.uca, 5, clockwise=True)),
    "kerberos": (0, partial(Array.uca, 4, clockwise=True)),
}
TYPED = re.compile(r"([a-z]+)((?::\d+)*):([-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?) ?([cm]?m)?")


def parse_array(text: str, wave_speed: float = SPEED_OF_LIGHT) -> Array:
    """One of the `FORMS`."""
    typed = TYPED.fullmatch(text.strip().lower())
    if typed and typed[1] in LAYOUTS:
        counts, (wanted, make) = typed[2].split(":")[1:], LAYOUTS[typed[1]]
        if len(counts) == wanted:
            length = float(typed[3]) * LENGTHS[typed[4] or "m"]
            return make(*map(int, counts), length, wave_speed=wave_speed)
    if not Path(text).exists():
        raise ValueError(f"the array {text!r} is not understood; give {FORMS}")
    return read_array(text, wave_speed)


def read_array(path: str, wave_speed: float = SPEED_OF_LIGHT) -> Array:
    """A row per element, in the channels' order unless a column numbers them."""
    table = read_table(
        path,
        [
            Column(("x", "x_position", "position_x", "pos_x"), LENGTHS),
            Column(("y", "y_position", "position_y", "pos_y"), LENGTHS),
            Column(
                ("z", "z_position", "position_z", "pos_z"), LENGTHS, required=False, complete=False
            ),
            *(Column((name,), required=False, complete=False, text=True) for name in CHANNEL_NAMES),
        ],
    )
    unknown = np.isnan(heights := table.get("z", 0 * table["x"]))
    points = np.column_stack([table["x"], table["y"], np.nan_to_num(heights)])
    try:
        if unknown.any() and not unknown.all():
            raise ValueError(f"row {np.argmax(unknown) + 1} has no z, and other rows have one")
        if numbered := [name for name in CHANNEL_NAMES if name in table]:
            points = points[_channel_order(numbered[0], table[numbered[0]])]
        return Array(without_common_height(points), wave_speed)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


def _channel_order(column: str, names: np.ndarray) -> np.ndarray:
    numbers = [int(re.sub(r"\D", "", name) or -1) for name in names]
    if len(set(numbers)) != len(numbers):
        if column in ("antenna", "ant", "element"):  # its type or its name, such as whip or front
            return np.arange(len(names))
        raise ValueError(f"the {column} column must give each row a number of its own")
    return np.argsort(numbers)
