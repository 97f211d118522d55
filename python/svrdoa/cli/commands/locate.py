"""svrdoa locate"""

from __future__ import annotations

import contextlib
import math
import queue
import time
from pathlib import Path
from typing import Any

import click

from .. import options, values

LIVE_COLUMNS = ("lat", "lon", "radius95_m", "time_s", "frequency_hz", "stations")
CANDIDATE_COLUMNS = ("chance", "local_radius95_m")
SILENCE = 5.0  # seconds


@click.command()
@click.argument("logs", nargs=-1, required=True, metavar="LOG...")
@options.signal_option
@click.option(
    "--transmitters",
    type=click.IntRange(1, 8),
    help="On each signal; several need strengths.  [default: 1 from bearings, else counted]",
)
@click.option("--window", default=3.0, help="Live: cross bearings this many seconds apart; 0 all.")
@click.option("--duration", type=values.Positive(), help="Live: stop after this many seconds.")
@options.picture_options
@options.output_option
def locate(
    logs: tuple[str, ...], window: float, duration: float | None, output: Path | None, **given: Any
) -> None:
    """Print each transmitter's place, and the radius that holds it with a chance of 95%.

    LOG is a table with lat, lon and bearing_deg, rss_db or both, or the KrakenSDR app's CSV.
    Give one drive, or several stations. Where the mirror bearings of a line or a panel leave
    several places open, each gets a row with its chance.

    If each LOG is tcp://HOST:PORT, it follows stations that run `svrdoa serve --publish`, and
    prints a row for each new fix, or two rows where mirrors leave it open.
    """
    if not any("://" in log for log in logs):
        _locate_in_files([Path(log) for log in logs], output, **given)
    elif any(given.values()) or not all(log.startswith("tcp://") for log in logs):
        raise click.UsageError(
            "live stations are each tcp://HOST:PORT, and take only --window, --duration and -o"
        )
    else:
        _follow_stations(logs, window or None, duration, output)


def _follow_stations(
    addresses: tuple[str, ...], window: float | None, duration: float | None, output: Path | None
) -> None:
    from ...formats.estimate_table import format_header, format_row
    from ...station.following import following

    options.protect(output, [])
    statuses: dict[str, str] = {}
    with (
        following(addresses, window) as fixes,
        options.table_file(output, live=True) as file,
        contextlib.suppress(KeyboardInterrupt),
    ):
        file.write(format_header(LIVE_COLUMNS))
        file.flush()
        end = time.monotonic() + (duration or float("inf"))
        while (left := end - time.monotonic()) > 0:
            try:
                fix = fixes.get(timeout=min(left, SILENCE))
                about, status = f"{fix['frequency_hz'] / 1e6:.4f} MHz", fix["status"]
                status += f" by {fix['stations']} stations" * fix["valid"]
            except queue.Empty:
                fix, about, status = {}, "waiting", "no station sends a bearing with its place"
            if statuses.get(about) != status and time.monotonic() < end:
                options.say(f"{about}: {status}")
            statuses.pop("waiting", None)
            statuses[about] = status
            for answer in ("", "mirror_"):
                if math.isfinite(fix.get(f"{answer}lat", math.nan)):
                    row = {name: fix.get(answer + name, fix[name]) for name in LIVE_COLUMNS}
                    file.write(format_row(row))
            file.flush()


def _locate_in_files(
    paths: list[Path],
    output: Path | None,
    tx_id: tuple[str, ...],
    transmitters: int | None,
    **pictures: Any,
) -> None:
    from ...maps import NoFixError, locate
    from ...maps.sheet import Marker, Sheet
    from ..surveys import read_signals, write_pictures, write_table

    for path in (output, *pictures.values()):
        options.protect(path, paths)
    signals, rows, markers, surveys = read_signals(paths, tx_id), [], [], []
    for name, survey in signals.items():
        prefix = f"{name}: " if name else ""
        try:
            fixes = locate(survey, transmitters)
        except NoFixError as reason:
            if len(signals) == 1:
                raise
            options.say(f"{prefix}{reason}")
            continue
        surveys.append(survey)
        for fix in fixes:
            options.say(prefix + _describe(fix))
            for place in fix.candidates or [fix]:
                facts = {"radius95_m": fix.radius_from(place)}
                own = dict(zip(CANDIDATE_COLUMNS, (place.chance, place.radius95_m), strict=True))
                signal = {"tx_id": name} if any(signals) else {}
                rows.append({"lat": place.lat, "lon": place.lon} | facts | signal | own)
                label = f"{prefix}within {place.radius95_m:.0f} m"
                if fix.candidates:
                    label, facts = f"{label}, if here ({place.chance:.0%})", facts | own
                markers.append(Marker(label, place.lat, place.lon, place.region, facts))
    if not rows:
        raise NoFixError("no signal could be located")
    if all(row["chance"] == 1 for row in rows):
        rows = [{name: row[name] for name in row if name not in CANDIDATE_COLUMNS} for row in rows]
    write_table(output, rows)
    write_pictures(
        Sheet("Where the transmitter is, with a chance of 95%", surveys[0], markers), **pictures
    )


def _describe(fix: Any) -> str:
    if not fix.reflected >= 0:
        return f"from signal strengths at {fix.places} places"
    text = f"from bearings at {fix.places} places, {fix.reflected:.0%} of them set aside"
    if abs(fix.heading_error_deg) >= 2:
        text += f"; the heading seems {fix.heading_error_deg:+.0f} degrees off"
    if fix.candidates:
        text += (
            f"; {len(fix.candidates)} places fit, because each bearing has a mirror. To tell "
            "them apart, measure with the array facing another way"
        )
    return text
