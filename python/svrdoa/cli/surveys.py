"""What locate, map and relay share: reading logs, and writing tables and pictures."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np

from ..formats.estimate_table import format_header, format_row
from ..formats.survey_table import read_survey, signals_in
from ..maps import RadioMap, Survey
from ..maps.sheet import Sheet
from ..maps.survey import has_fix
from . import options

MOST_SIGNALS = 200


def _with_fix(number: int, path: Path) -> dict[str, np.ndarray]:
    table = read_survey(path)
    fixed = has_fix(table["lat"], table["lon"])
    if not fixed.size:
        raise ValueError(f"too few rows: {path} has a header and nothing else")
    if not fixed.any():
        raise ValueError(f"no row of {path} has a GPS fix: every place is 0, 0 or empty")
    if not fixed.all():
        options.say(f"{path}: left out {np.sum(~fixed)} rows without a GPS fix (0, 0 or empty)")
    table["station"] = f"{number} " + table["station"]
    return {name: values[fixed] for name, values in table.items()}


def read_signals(paths: Sequence[Path], chosen: Sequence[str] = ()) -> dict[str, Survey]:
    """A survey for each signal in the logs, or for the chosen ones, by tx_id or frequency."""
    tables = [_with_fix(number, path) for number, path in enumerate(paths)]
    table = {name: np.concatenate([each[name] for each in tables]) for name in tables[0]}
    return split_signals(table, chosen)


def split_signals(table: dict[str, np.ndarray], chosen: Sequence[str]) -> dict[str, Survey]:
    """From columns such as `read_survey` gives."""
    signals = signals_in(table)
    for name in chosen:
        if name not in signals:
            raise ValueError(f"there is no signal {name!r}; the logs have {_listed(signals)}")
    if len(chosen or signals) > MOST_SIGNALS:
        raise ValueError(f"the logs hold over {MOST_SIGNALS} signals: choose with --tx-id")
    return {
        name: Survey(**{each.name: table[each.name][signals[name]] for each in fields(Survey)})
        for name in chosen or signals
    }


def _listed(signals: Mapping[str, Any]) -> str:
    return ", ".join(list(signals)[:30]) or "one, without a name"


def exactly(count: int, signals: dict[str, Survey], path: Path) -> list[Survey]:
    if len(signals) != count:
        raise ValueError(
            f"this needs {count} signal{'s' * (count > 1)} from {path}, which has "
            f"{_listed(signals)}" + ": choose with --tx-id" * (len(signals) > count)
        )
    return list(signals.values())


def describe(radio_map: RadioMap) -> str:
    errors = " and ".join(f"{name} {error:.1f}" for name, error in radio_map.validation.items())
    return (
        f"{len(radio_map.survey)} rows, method {radio_map.method}"
        + (f" (dB RMS on held-out blocks: {errors})" if errors else "")
        + "; the transmitter fits at {:.6f},{:.6f}".format(*radio_map.transmitter)
    )


def write_table(output: Path | None, rows: list[dict[str, Any]]) -> None:
    with options.table_file(output) as file:
        file.write(format_header(rows[0]) + b"".join(map(format_row, rows)))


def write_pictures(
    sheet: Sheet, plot: Path | None, geojson: Path | None, html: Path | None
) -> None:
    if plot:
        from ..maps.drawing import draw_sheet

        draw_sheet(sheet, plot)
    if geojson:
        from ..maps.geojson import write_geojson

        write_geojson(sheet, geojson)
    if html:
        from ..maps.web_map import write_web_map

        write_web_map(sheet, html)
