"""GPS tracks: GPX, NMEA and tables."""

from __future__ import annotations

import os
import re

from ...library.driving.gps_track import GpsTrack
from ..input_files import naming
from .table import read_track_table

MAX_BYTES = 500_000_000
GPX = re.compile(rb"<(\w+:)?gpx[\s>]")
NMEA = re.compile(rb"\$[A-Z]{2}(RMC|GGA|GLL|GNS|HD[TG]),")


def read_gps_track(path: str | os.PathLike[str], near: float | None = None) -> GpsTrack:
    """The format is known by the content.

    near: a Unix time on the drive, which gives the day to a log that has only times of day.
    """
    with naming(path, MAX_BYTES):
        with open(path, "rb") as file:
            top = file.read(1 << 16).replace(b"\0", b"")
        if GPX.search(top):
            from .gpx import read_gpx

            track = read_gpx(path)
        elif NMEA.search(top):
            from .nmea import read_nmea

            track = read_nmea(path, near)
        else:
            track = read_track_table(path, near)
        if not len(track):
            raise ValueError("it holds no fix with a time")
        return track
