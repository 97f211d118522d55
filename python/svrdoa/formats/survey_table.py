"""Logs of bearings and signal strengths with their places, and lists of places."""

from __future__ import annotations

import contextlib
import os
from datetime import datetime, timezone

import numpy as np

from .kraken_log import kraken_rows
from .table_reader import DEGREES, HERTZ, Column, plain_number, read_table

DECIBELS = {"db": 1.0, "dbm": 1.0, "dbfs": 1.0}
HEIGHTS = {"m": 1.0, "metres": 1.0, "meters": 1.0, "ft": 0.3048, "feet": 0.3048}
CHANNEL_GAP = 3000.0  # hertz, between two signals
#: The first that holds times is used. Others may hold anything, so all are read as text.
TIMES = ("time_s", "timestamp", "datetime", "time")


def _optional(*names: str, units: dict[str, float] | None = None, text: bool = False) -> Column:
    return Column(names, units or {}, required=False, complete=False, text=text)


PLACE = [
    Column(("lat", "latitude", "gps_lat", "gps_latitude"), DEGREES, complete=False),
    Column(
        ("lon", "longitude", "long", "lng", "gps_lon", "gps_longitude"), DEGREES, complete=False
    ),
    _optional("alt_m", "alt", "altitude", "height", units=HEIGHTS),
]
MEASURED = [
    _optional(
        "rss_db", "rss", "rssi", "rsrp", "signal", "signal_strength", "level", units=DECIBELS
    ),
    _optional("power_db", "power", "rx_power", "gain", units=DECIBELS),
    _optional("bearing_deg", "bearing", "true_bearing", "lob", units=DEGREES),
    _optional("bearing_std_deg", "bearing_std", "azimuth_std", units=DEGREES),
    _optional("azimuth", units=DEGREES),
    _optional("mirror_bearing_deg", "mirror_bearing", units=DEGREES),
    _optional("mirror_azimuth", units=DEGREES),
    _optional("heading", units=DEGREES),
    _optional("frequency", "freq", units=HERTZ),
    *(_optional(name, text=True) for name in TIMES),
    _optional("valid", text=True),
    _optional("spectrum", text=True),
    _optional("station", "station_id", "station_name", "receiver", "rx_id", text=True),
    _optional("tx_id", "transmitter", "transmitter_id", "tx", text=True),
]


def read_places(path: str | os.PathLike[str]) -> dict[str, np.ndarray]:
    """lat, lon and, where the file has it, alt_m."""
    return read_table(path, PLACE)


def read_survey(path: str | os.PathLike[str]) -> dict[str, np.ndarray]:
    """The columns of a `maps.Survey`, frequency and tx_id.

    What the file does not have is NaN or empty. A bearing may come from a heading and an azimuth,
    and so may its mirror.
    """
    table = read_table(path, PLACE + MEASURED, kraken_rows)
    if not table.keys() & {"rss_db", "power_db", "bearing_deg", "heading"}:
        raise ValueError(
            f"{path} has no column of bearings or signal strengths: name it bearing_deg or rss_db"
        )
    count = len(table["lat"])
    blank = {
        column.names[0]: np.full(count, "", object) if column.text else np.full(count, np.nan)
        for column in PLACE + MEASURED
    }
    full = blank | table
    full["rss_db"] = table.get("rss_db", full["power_db"])
    bearing = table.get("bearing_deg", full["heading"] - full["azimuth"])
    refused = np.isin(np.char.lower(full["valid"].astype(str)), ["0", "0.0", "0,0", "false", "no"])
    full["bearing_deg"] = np.where(refused, np.nan, bearing % 360)
    heading = np.where(np.isnan(full["heading"]), bearing + full["azimuth"], full["heading"])
    stated = full["mirror_bearing_deg"]
    mirror = np.where(np.isnan(stated), heading - full["mirror_azimuth"], stated)
    full["mirror_bearing_deg"] = np.where(refused, np.nan, mirror % 360)
    times = (_seconds(table[name], name == "time_s") for name in TIMES if name in table)
    full["time_s"] = next((t for t in times if np.isfinite(t).any()), np.full(count, np.nan))
    used = {"power_db", "azimuth", "mirror_azimuth", "heading", "valid", *TIMES[1:]}
    return {name: full[name] for name in full.keys() - used}


def _seconds(cells: np.ndarray, from_any_start: bool) -> np.ndarray:
    """From ISO 8601, or Unix time in seconds or milliseconds. Anything else is NaN.

    from_any_start: small numbers are seconds too. Under another heading, 900 may mean 9 o'clock.
    """
    seconds = np.full(len(cells), np.nan)
    for k, cell in enumerate(cells):
        try:
            value = float(plain_number(cell.removesuffix("s").strip()).replace(",", "."))
        except ValueError:
            with contextlib.suppress(ValueError):
                moment = datetime.fromisoformat(cell.replace("Z", "+00:00"))
                seconds[k] = moment.replace(tzinfo=moment.tzinfo or timezone.utc).timestamp()
        else:
            if value > 1e9 or from_any_start:
                seconds[k] = value / 1e3 if value > 1e11 else value
    return np.where(np.isfinite(seconds), seconds, np.nan)


def signals_in(table: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Each signal's rows, by its tx_id, or else by its frequency in hertz, in order."""
    if any(table["tx_id"]):
        names, first, labels = np.unique(
            table["tx_id"].astype(str), return_index=True, return_inverse=True
        )
        return {str(names[k]): np.flatnonzero(labels == k) for k in np.argsort(first)}
    known = np.unique(table["frequency"][np.isfinite(table["frequency"])])
    starts = known[1:][np.diff(known) > CHANNEL_GAP]
    if not starts.size:
        return {"": np.arange(len(table["lat"]))}
    labels = np.where(np.isfinite(table["frequency"]), np.digitize(table["frequency"], starts), -1)
    groups = (np.flatnonzero(labels == k) for k in range(len(starts) + 1))
    return {f"{np.median(table['frequency'][rows]):.0f}": rows for rows in groups}
