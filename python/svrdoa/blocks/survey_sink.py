"""Logs `doa` messages for `svrdoa locate` and `svrdoa map`."""

from __future__ import annotations

import math
import os
from typing import Any

from gnuradio import gr

from ..formats.estimate_table import format_header, format_row
from ..library.files import atomic_write
from .messages import TEXTS, is_best, message_block

#: Later formats only add columns at the end, so a log is known by how many of them it has.
COLUMNS = (
    *("time_s", "frequency_hz", "lat", "lon", "alt_m", "heading_deg", "bearing_deg"),
    *("azimuth_deg", "elevation_deg", "azimuth_std_deg", "snr_db", "power_db", "valid", "station"),
    *("warning", "mirror_bearing_deg", "mirror_azimuth_deg", "mirror_elevation_deg", "spectrum"),
)
HEADER = format_header(COLUMNS)
WIDTHS = {format_header(COLUMNS[:width]): width for width in (14, 15, 18, len(COLUMNS))}


class survey_sink(message_block):
    """A CSV row per message from a `geotagger`, written at once.

    A message's warning is written in the first row that has it.

    every_track: or else only each interval's best, since a log tells emitters apart by frequency.

    It appends to an earlier log, and refuses any other file. A log of an older format keeps its
    columns until a mirror answer or a driving spectrum comes, and then gains the rest. A
    failure is kept in `error`.
    """

    def __init__(self, path: str | os.PathLike[str], every_track: bool = True) -> None:
        super().__init__("survey_sink")
        self._path, self.rows, self._warning = path, 0, ""
        self._every_track = every_track
        self.error: Exception | None = None
        with open(path, "a+b") as log:
            log.seek(0)
            if not (start := log.readline(len(HEADER))):
                log.write(HEADER)
        if start and start not in WIDTHS:
            raise FileExistsError(f"{path} is not a survey log, and is never overwritten")
        self._width = WIDTHS[start or HEADER]

    def _add_columns(self) -> None:
        with open(self._path, "rb") as old, atomic_write(self._path) as new:
            empty = b"," * (len(COLUMNS) - WIDTHS.get(old.readline(), self._width))
            new.write(HEADER)
            new.writelines(line.rstrip(b"\r\n") + empty + b"\n" for line in old)
            os.fchmod(new.fileno(), os.fstat(old.fileno()).st_mode)  # places are private
        self._width = len(COLUMNS)

    def receive(self, fields: dict[str, Any]) -> None:
        if not (self._every_track or is_best(fields)):
            return
        row = {name: fields.get(name, "" if name in TEXTS else math.nan) for name in COLUMNS}
        warning = row["warning"]
        row["warning"], self._warning = "" if warning == self._warning else warning, warning
        try:
            has_mirror = math.isfinite(row["mirror_azimuth_deg"]) or math.isfinite(
                row["mirror_bearing_deg"]
            )
            lost = "spectrum" if row["spectrum"] else "mirror_azimuth_deg" * has_mirror
            if lost in COLUMNS[self._width :]:
                self._add_columns()
            line = format_row({name: row[name] for name in COLUMNS[: self._width]})
            with open(self._path, "a+b", buffering=0) as log:
                end = log.seek(-1, os.SEEK_END) + 1
                line = b"\n" * (log.read(1) != b"\n") + line  # after a loss of power
                if log.write(line) != len(line):
                    log.truncate(end)
                    raise OSError(f"{self._path}: the disk is full")
            self.rows += 1
        except OSError as error:
            if self.error is None:
                gr.logger("survey_sink").error(f"rows are being lost: {error}")
            self.error = error
