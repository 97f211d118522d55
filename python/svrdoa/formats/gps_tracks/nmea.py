"""Logs of NMEA 0183 sentences, through pynmea2."""

from __future__ import annotations

import contextlib
import math
import os
import re
from collections.abc import Iterator
from datetime import datetime, time
from typing import Any

import numpy as np
import pynmea2

from ...library.driving.gps_track import GpsTrack
from .times import dated, time_of_day, unix_time

KNOT = 1852 / 3600  # metres per second
#: Loggers put a time or a tag before a sentence, and some put one after it.
SENTENCE = re.compile(r"\$[A-Z]{2}(?:RMC|GGA|GLL|GNS|VTG|ZDA|HD[TG]),[^$*\r\n]*(?:\*\w\w)?")
NAMES = ("lat", "lon", "alt_m", "speed", "course_deg")
Fix = dict[str, Any]


def read_nmea(path: str | os.PathLike[str], near: float | None) -> GpsTrack:
    """A sentence without a time belongs to the last one that had a time."""
    fixes: list[Fix] = []
    for sentence in _sentences(path):
        with contextlib.suppress(ValueError, TypeError, AttributeError, OverflowError):
            if isinstance(clock := getattr(sentence, "timestamp", None), time):
                if not fixes or fixes[-1]["clock"] != time_of_day(clock):
                    fixes.append({"clock": time_of_day(clock), "compass": []})
            elif not fixes or sentence.sentence_type not in ("VTG", "HDT", "HDG"):
                continue
            _complete(fixes[-1], sentence)
    if not fixes:
        return GpsTrack([])

    times = _times(fixes, near)
    rows = np.array([[fix.get(name) for name in NAMES] for fix in fixes], float)
    # A compass's readings are spread evenly up to the next fix, or over a second before a gap.
    spans = np.clip(np.diff(times, append=times[-1] + 1), 0, 1)
    readings = [
        (start + span * k / len(fix["compass"]), degrees)
        for start, span, fix in zip(times, spans, fixes, strict=True)
        for k, degrees in enumerate(fix["compass"])
    ]
    moments, compass = np.reshape(readings, (-1, 2)).T
    columns = np.pad(rows, ((0, len(moments)), (0, 0)), constant_values=np.nan).T
    return GpsTrack(
        np.r_[times, moments],
        compass_deg=np.r_[np.full(len(times), np.nan), compass],
        **dict(zip(NAMES, columns, strict=True)),
    )


def _sentences(path: str | os.PathLike[str]) -> Iterator[Any]:
    """A serial line garbles some. Those fail their checksum, or lack one while most have it."""
    with open(path, "rb") as file:
        found = SENTENCE.findall(file.read().replace(b"\0", b"").decode("ascii", "replace"))
    checked = 2 * sum("*" in text for text in found) > len(found)
    for text in found:
        with contextlib.suppress(pynmea2.ParseError):
            yield pynmea2.parse(text, check=checked)


def _number(value: Any) -> float:
    return math.nan if value in (None, "") else float(value)


def _complete(fix: Fix, sentence: Any) -> None:
    kind = sentence.sentence_type
    if kind == "HDT":
        fix["compass"].append(_number(sentence.heading))
    elif kind == "HDG":  # magnetic, so of no use without the variation
        deviation = np.nan_to_num(_number(sentence.deviation)) * _sign(sentence.dev_dir)
        variation = _number(sentence.variation) * _sign(sentence.var_dir)
        variation = fix.get("variation", math.nan) if math.isnan(variation) else variation
        fix["compass"].append((_number(sentence.heading) + deviation + variation) % 360)
    elif kind == "VTG":
        fix.setdefault("course_deg", _number(sentence.true_track))
        fix.setdefault("speed", KNOT * _number(sentence.spd_over_grnd_kts))
    elif kind == "ZDA":
        fix["day"] = sentence.datestamp
    elif _has_fix(sentence):
        if not (abs(sentence.latitude) <= 90 and abs(sentence.longitude) <= 180):
            return
        fix.update(lat=sentence.latitude, lon=sentence.longitude)
        if kind == "RMC":
            fix["day"] = sentence.datestamp
            fix["speed"] = KNOT * _number(sentence.spd_over_grnd)
            fix["course_deg"] = _number(sentence.true_course)
            fix["variation"] = _number(sentence.mag_variation) * _sign(sentence.mag_var_dir)
        elif kind != "GLL":
            fix["alt_m"] = _number(sentence.altitude)


def _sign(direction: str) -> int:
    return -1 if direction == "W" else 1


def _has_fix(sentence: Any) -> bool:
    if sentence.sentence_type == "GGA":
        return bool(sentence.gps_qual and sentence.lat)
    if sentence.sentence_type == "GNS":
        return bool(sentence.mode_indicator.strip("N") and sentence.lat)
    return bool(sentence.status == "A" and sentence.lat)


def _times(fixes: list[Fix], near: float | None) -> np.ndarray:
    """Each fix takes its day from the last one that stated it, or else from the first."""
    clocks = np.array([fix["clock"] for fix in fixes])
    stated = [k for k, fix in enumerate(fixes) if hasattr(fix.get("day"), "year")]
    if not stated:
        return dated(clocks, near)
    running = dated(clocks, None)
    midnights = np.array([unix_time(datetime.combine(fixes[k]["day"], time())) for k in stated])
    offsets = midnights + clocks[stated] - running[stated]
    return running + offsets[np.maximum(np.searchsorted(stated, range(len(fixes)), "right") - 1, 0)]
