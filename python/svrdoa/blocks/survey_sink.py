"""Logs `doa` messages for `svrdoa locate` and `svrdoa map`."""

from __future__ import annotations

import math
import os
from typing import Any

from gnuradio import gr

from ..formats.estimate_table import format_header, format_row
from .messages import message_block

COLUMNS = (
    *("time_s", "frequency_hz", "lat", "lon", "alt_m", "heading_deg", "bearing_deg"),
    *("azimuth_deg", "elevation_deg", "azimuth_std_deg", "snr_db", "power_db", "valid"),
)
HEADER = format_header([*COLUMNS, "station", "warning"])
FIRST_HEADER = format_header([*COLUMNS, "station"])  # of format version 1


class survey_sink(message_block):
    """A CSV row per message from a `geotagger`, written at once.

    A message's warning is written in the first row that has it.

    It appends to an earlier log, and refuses any other file. A failure is kept in `error`.
    """

    def __init__(self, path: str | os.PathLike[str]) -> None:
        super().__init__("survey_sink")
        self._path, self.rows = path, 0
        self.error: Exception | None = None
        with open(path, "a+b") as log:
            log.seek(0)
            if (start := log.readline(len(HEADER))) not in (b"", HEADER, FIRST_HEADER):
                raise FileExistsError(f"{path} is not a survey log, and is never overwritten")
            if not start:
                log.write(HEADER)
        self._has_warnings, self._warning = start != FIRST_HEADER, ""

    def receive(self, fields: dict[str, Any]) -> None:
        row = {name: fields.get(name, math.nan) for name in COLUMNS}
        row["station"], warning = fields.get("station", ""), fields.get("warning", "")
        if self._has_warnings:
            row["warning"] = "" if warning == self._warning else warning
        self._warning, line = warning, format_row(row)
        try:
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
