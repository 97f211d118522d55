"""Reads tables as people and spreadsheets save them. Every CSV input comes through here."""

from __future__ import annotations

import contextlib
import csv
import itertools
import math
import os
import re
import sys
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TextIO

import numpy as np

from .input_files import naming

MAX_BYTES = 1_000_000_000
HEADER_WITHIN = 50  # lines
LONGEST_LINE = 100_000  # characters, in those
BATCH = 5000  # rows
DELIMITERS = (",", ";", "\t", "|")
# A first cell that marks a row as no data. #REF! and its kin are cells gone wrong.
COMMENT = re.compile(r"```|#(?![A-Z/0]+[!?]|N/A)|(Grand )?(Total|TOTAL|Average|Sum):?$")
# Only where it cannot be a decimal mark: two or more groups, or spaces.
THOUSANDS = re.compile(r"-?\d{1,3}(?:([,.])\d{3}(?:\1\d{3})+|([ '])\d{3}(?:\2\d{3})*)")
MISSING = ("", "na", "n/a", "#n/a", "nan", "null", "none", "-")

DEGREES = {"deg": 1.0, "degrees": 1.0, "rad": 180 / math.pi}
HERTZ = {"hz": 1.0, "khz": 1e3, "mhz": 1e6, "ghz": 1e9}

#: A line's number, and its cells.
Row = tuple[int, list[str]]


@dataclass(frozen=True)
class Column:
    """A column to look for.

    names: its spellings, the usual one first. Case, spaces and punctuation do not count.
    units: the suffixes that a name may have, and what turns each into our unit.
    required: the header must have it. complete: so must every row.
    """

    names: tuple[str, ...]
    units: Mapping[str, float] = field(default_factory=dict)
    required: bool = True
    complete: bool = True
    text: bool = False

    def scale_for(self, heading: str) -> float | None:
        """None if the heading is not this column's."""
        return self._spellings.get(_plain(heading))

    @cached_property
    def _spellings(self) -> dict[str, float]:
        return {_plain(name): 1.0 for name in self.names} | {
            _plain(name + link + unit): scale
            for name, link in itertools.product(self.names, ("", "in"))
            for unit, scale in self.units.items()
        }


def read_table(
    path: str | os.PathLike[str],
    columns: Sequence[Column],
    headerless: Callable[[Iterator[Row]], Iterator[Row] | None] = lambda rows: None,
) -> dict[str, np.ndarray]:
    """The columns that the file has, by their usual names. A missing number is NaN.

    headerless: is offered the rows of a file without a header. If it knows the format, it
    returns them again, with a header first.
    """
    # Names and numbers are ASCII, so a title in another encoding does no harm.
    with (
        naming(path, MAX_BYTES),
        open(path, encoding="utf-8-sig", errors="surrogateescape") as file,
    ):
        return _parse(_from_header_on(file, columns, headerless), columns)


def _plain(text: str) -> str:
    return re.sub(r"[^a-z0-9]", "", unicodedata.normalize("NFKC", text).lower())


def _rows(lines: Iterable[str], delimiter: str, first: int = 1) -> Iterator[Row]:
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    return ((first - 1 + reader.line_num, cells) for cells in reader)


def _from_header_on(
    file: TextIO,
    columns: Sequence[Column],
    headerless: Callable[[Iterator[Row]], Iterator[Row] | None],
) -> Iterator[Row]:
    """The header is the first line that names what is required."""
    top = list(itertools.islice(iter(lambda: file.readline(LONGEST_LINE), ""), HEADER_WITHIN))
    if any("\0" in line for line in top):
        raise ValueError("it is not UTF-8 text; save it as CSV UTF-8")
    required, lines = [column for column in columns if column.required], list(enumerate(top, 1))
    # Spaces come last, and from the bottom up, since a title may have the names as words.
    tries = [*itertools.product(lines, DELIMITERS), *((line, " ") for line in reversed(lines))]
    for (number, line), delimiter in tries:
        cells = next(_rows([line.lstrip("# ") + "\n"], delimiter))[1]
        if all(any(column.scale_for(cell) for cell in cells) for column in required):
            body = _rows(itertools.chain(top[number:], file), delimiter, number + 1)
            return itertools.chain([(number, cells)], body)
    # A file with decimal commas has as many of those as of its delimiter.
    commonest = max(DELIMITERS, key=lambda each: "".join(top).count(each) * (1 + (each != ",")))
    if known := headerless(_rows(itertools.chain(top, file), commonest)):
        return known
    wanted = ", ".join(column.names[0] for column in required)
    raise ValueError(f"no header line with the columns {wanted} was found")


def _body(rows: Iterator[Row], header: list[str]) -> Iterator[Row]:
    width = max(index for index, cell in enumerate(header) if cell.strip()) + 1
    for number, cells in rows:
        if not "".join(cells).strip() or COMMENT.match(cells[0]) or cells == header:
            continue
        if "".join(cells[len(header) :]).strip():
            raise ValueError(
                f"line {number} has more cells than the header's {width}; "
                "with decimal commas, separate the cells by semicolons"
            )
        yield number, cells if len(cells) >= width else cells + [""] * (width - len(cells))


def _parse(rows: Iterator[Row], columns: Sequence[Column]) -> dict[str, np.ndarray]:
    _, header = next(rows)
    body = _body(rows, header)
    first = list(itertools.islice(body, 1))
    if first and _is_row_of_units(header, first[0][1], columns):
        header = [_with_unit(*pair) for pair in zip(header, first.pop()[1], strict=False)]

    readers = {}
    for column in columns:
        found = [(i, scale) for i, cell in enumerate(header) if (scale := column.scale_for(cell))]
        if len(found) > 1:
            same = " and ".join(repr(header[index].strip()) for index, _ in found)
            raise ValueError(f"the columns {same} both mean {column.names[0]}; keep one")
        if found:
            readers[column.names[0]] = _ColumnReader(column, *found[0])

    body = itertools.chain(first, body)
    while batch := list(itertools.islice(body, BATCH)):
        for reader in readers.values():
            reader.add(batch)
    return {name: np.concatenate(reader.batches) for name, reader in readers.items()}


def _with_unit(name: str, unit: str) -> str:
    words = re.findall(r"[a-z]+", name.lower())
    return name if words[1:][-1:] == [_plain(unit)] else name + unit


def _is_row_of_units(header: list[str], cells: list[str], columns: Sequence[Column]) -> bool:
    known = [
        (column, name, cell)
        for column, (name, cell) in itertools.product(columns, zip(header, cells, strict=False))
        if column.scale_for(name) and not column.text
    ]
    return any(cell.strip() for _, _, cell in known) and all(
        column.scale_for(_with_unit(name, cell)) for column, name, cell in known
    )


class _ColumnReader:
    """Turns one column's cells into values, a batch at a time to spare memory."""

    def __init__(self, column: Column, index: int, scale: float) -> None:
        self._column, self._index, self._scale = column, index, scale
        self._has_point, self._with_comma = False, ""
        self.batches = [np.empty(0, object if column.text else float)]

    def add(self, rows: list[Row]) -> None:
        cells, name = [row[self._index].strip() for _, row in rows], self._column.names[0]
        if self._column.text:
            values = np.array([*map(sys.intern, cells)], dtype=object)
            missing = np.array([cell.lower() in MISSING for cell in cells])
        else:
            values = self._scale * self._numbers(rows, cells)
            missing = np.isnan(values)
        if self._column.complete and missing.any():
            raise ValueError(f"line {rows[np.argmax(missing)][0]} has no {name}")
        self.batches.append(values)

    def _numbers(self, rows: list[Row], cells: list[str]) -> np.ndarray:
        try:  # most files hold plain numbers, which this reads ten times faster
            values = np.array([float(cell or "nan") for cell in cells])
            self._has_point |= any("." in cell for cell in cells)
        except ValueError:
            values = np.full(len(cells), np.inf)
        for k in np.flatnonzero(np.isinf(values)):
            values[k] = self._number(rows[k][0], cells[k])
        if self._has_point and self._with_comma:
            raise ValueError(
                f"{self._with_comma}, and the column has both commas and points; "
                "write numbers without thousands separators"
            )
        return values

    def _number(self, line: int, cell: str) -> float:
        if cell.lower() in MISSING:
            return math.nan
        where = f"line {line}: {self._column.names[0]} is {cell!r:.40}"
        text = plain_number(cell)
        self._has_point |= "." in text
        self._with_comma = self._with_comma or (where if "," in text else "")
        with contextlib.suppress(ValueError):
            if math.isfinite(value := float(text.replace(",", "."))):
                return value
        raise ValueError(f"{where}, which is not a number")


def plain_number(cell: str) -> str:
    """Without typographic signs and thousands separators. A decimal comma stays."""
    text = unicodedata.normalize("NFKC", cell)
    text = text.replace("\N{MINUS SIGN}", "-").removesuffix("\N{DEGREE SIGN}")
    grouped = THOUSANDS.fullmatch(text)
    return text.replace(grouped[1] or grouped[2], "") if grouped else text
