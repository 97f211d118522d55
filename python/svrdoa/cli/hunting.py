"""How `svrdoa locate` works on samples: those of a recording, or of a radio."""

from __future__ import annotations

import contextlib
from pathlib import Path
from typing import Any

import numpy as np

from ..blocks.survey_sink import survey_sink
from ..maps import NoFixError, Survey
from ..maps.live import Window
from ..maps.survey import has_fix
from ..station.following import Fixes, hunting
from ..station.station import Station
from ..station.surveying import Surveyor
from ..station.tuning import open_tuned
from . import options
from .running import run
from .surveys import split_signals


def _station(given: dict[str, Any], outputs: list[Path | None]) -> Station:
    gpsd = given.pop("gpsd")
    source, settings = open_tuned(options.pop_settings(given), given)
    for path in outputs:
        options.protect(path, [*source.files, settings.calibration])
    if gpsd and source.is_stored:
        raise ValueError("--gpsd is for a radio: a recording needs the --track of its own drive")
    return Station(source, settings, gpsd=gpsd, notices=options.notices())


def recorded_signals(
    given: dict[str, Any], outputs: list[Path | None], chosen: tuple[str, ...]
) -> dict[str, Survey]:
    """A survey for each signal in a recording. given: the options that are about its samples."""
    method, log = given.pop("method"), given.pop("log")
    station = _station(given, outputs)
    surveyor, sink = Surveyor(station, method), log and survey_sink(log)
    if not run(station, progress=True):
        raise KeyboardInterrupt
    columns = surveyor.columns()
    if sink:
        for row in zip(*(each.tolist() for each in columns.values()), strict=True):
            sink.receive(dict(zip(columns, row, strict=True)))
        if sink.error:
            raise sink.error
    placed = has_fix(columns["lat"], columns["lon"]) & np.isfinite(columns["bearing_deg"])
    if not placed.any():
        lack = "no place and heading for its signal" if len(placed) else "no signal"
        raise NoFixError(f"{station.input.name} has {lack}")
    nameless = np.full(len(placed), "", object)
    renamed = {
        "frequency": "frequency_hz",
        "rss_db": "power_db",
        "bearing_std_deg": "azimuth_std_deg",
    }
    columns |= {new: columns[old] for new, old in renamed.items()}
    columns |= {"station": nameless, "tx_id": nameless}
    return split_signals({name: each[placed] for name, each in columns.items()}, chosen)


def radio_fixes(
    given: dict[str, Any], output: Path | None, window: Window, error_deg: float | None
) -> contextlib.AbstractContextManager[Fixes]:
    """As `following`, for a radio on this computer's own drive."""
    method, log = given.pop("method"), given.pop("log")
    if not (given["gpsd"] or given["track"]):
        raise ValueError("a radio must move to locate anything: give --gpsd")
    station = _station(given, [output])
    tagger = station.geotag(station.find(method, driving=True))
    if log:
        station.send(tagger, survey_sink(log, every_track=False))
    return hunting(station, tagger, window, error_deg)
