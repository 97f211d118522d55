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

VELOCITY_COLUMNS = ("east_mps", "north_mps")
LIVE_COLUMNS = (
    *("lat", "lon", "radius95_m", "time_s", "frequency_hz", "stations", "transmitter"),
    *VELOCITY_COLUMNS,
)
CANDIDATE_COLUMNS = ("chance", "local_radius95_m")
SILENCE = 5.0  # seconds


@click.command()
@options.signal_option
@click.option(
    "--transmitters", type=click.IntRange(1, 8), help="On each signal.  [default: counted]"
)
@click.option(
    "--bearing-error",
    "error_deg",
    type=values.Positive(),
    metavar="DEGREES",
    help="The standard deviation of a bearing.  [default: measured, or as the log states; 20 for "
    "a few bearings that state none]",
)
@click.option(
    "--window",
    type=float,
    help="Live: cross bearings this many seconds apart; 0 all.  [default: all of a drive, and two "
    "minutes of fixed stations]",
)
@options.picture_options
@options.output_option
@options.finder_options
@options.pool_option
@options.gpsd_option
@click.option("--log", type=options.FILE, help="Append the samples' bearings to this survey.")
def locate(
    error_deg: float | None, window: float | None, output: Path | None, **given: Any
) -> None:
    """Print each transmitter's place, and the radius that holds it with a chance of 95%.

    INPUT is a table with lat, lon and bearing_deg, rss_db or both, or the KrakenSDR app's CSV.
    Give one drive, or several stations. Where several places fit one transmitter, each gets a row
    with its chance. One that moves gets its latest place and its velocity.

    INPUT may also be the recording of a drive, with its --track, or a radio with --gpsd. The
    options from --array on are for those, and are as for `svrdoa estimate`.

    If each INPUT is tcp://HOST:PORT, it follows stations that run `svrdoa serve --publish`. For
    those and for a radio it prints a row for each new fix, or two where a second place fits.
    """
    pictures = options.take(given, "plot", "geojson", "html")
    chosen, transmitters = given.pop("tx_id"), given.pop("transmitters")
    inputs, outputs = given["inputs"], [output, *pictures.values()]
    for path in outputs:
        options.protect(path, [*inputs, given["log"]])
    if not any("://" in name for name in inputs):
        _locate(_signals(given, outputs, chosen), output, error_deg, transmitters, **pictures)
        return
    kept: Any = "auto" if window is None else window or None
    duration, stations = given["duration"], [name.startswith("tcp://") for name in inputs]
    of_files = chosen or transmitters or any(pictures.values())
    if any(stations) and (of_files or _typed(given) or not all(stations)):
        raise click.UsageError(
            "live stations are each tcp://HOST:PORT, and take only --bearing-error, --window, "
            "--duration and -o"
        )
    if of_files:
        raise click.UsageError(
            "for pictures, --tx-id or --transmitters, keep a --log and locate that"
        )
    from ...station.following import following
    from ..hunting import radio_fixes

    if any(stations):
        _print_live(following(inputs, kept, error_deg), duration, output)
    else:
        _print_live(radio_fixes(given, output, kept, error_deg), duration, output)


def _typed(given: dict[str, Any]) -> list[str]:
    """The options about samples that the user gave."""
    context = click.get_current_context()
    return [
        each.opts[0]
        for each in context.command.params
        if each.name in given.keys() - {"inputs", "duration"}
        and context.get_parameter_source(each.name) is click.core.ParameterSource.COMMANDLINE
    ]


def _signals(given: dict[str, Any], outputs: list[Any], chosen: tuple[str, ...]) -> dict[str, Any]:
    from ...formats.opening import holds_samples
    from ..surveys import read_signals

    paths, typed = [Path(name) for name in given["inputs"]], _typed(given)
    may_be_raw = typed and len(paths) > 1 and paths[0].suffix.lower() not in (".csv", ".txt")
    if may_be_raw or any(map(holds_samples, paths)):
        from ..hunting import recorded_signals

        return recorded_signals(given, outputs, chosen)
    if typed and paths[0].exists():
        raise click.UsageError(
            f"{typed[0]} is for a recording or a radio, and {paths[0]} is a table"
        )
    return read_signals(paths, chosen)


def _print_live(source: Any, duration: float | None, output: Path | None) -> None:
    from ...formats.estimate_table import format_header, format_row

    statuses: dict[str, str] = {}
    with (
        source as fixes,
        options.table_file(output, live=True) as file,
        contextlib.suppress(KeyboardInterrupt),
    ):
        file.write(format_header(LIVE_COLUMNS))
        file.flush()
        end = time.monotonic() + (duration or float("inf"))
        while (left := end - time.monotonic()) > 0:
            try:
                fix = fixes.get(timeout=min(left, SILENCE))
                if "error" in fix:
                    raise fix["error"]
                about, status = f"{fix['frequency_hz'] / 1e6:.4f} MHz", fix["status"]
                about += f", transmitter {fix['transmitter']}" * (fix["transmitter"] > 1)
                if fix["valid"]:
                    status += f" by {fix['stations']} station" + "s" * (fix["stations"] > 1)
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


def _locate(
    signals: dict[str, Any],
    output: Path | None,
    error_deg: float | None,
    transmitters: int | None,
    **pictures: Any,
) -> None:
    from ...maps import NoFixError, locate
    from ...maps.sheet import Marker, Sheet
    from ...maps.spectral_fix import heat_map
    from ..surveys import write_pictures, write_table

    rows, markers, located = [], [], []
    for name, survey in signals.items():
        prefix = f"{name}: " if name else ""
        try:
            fixes = locate(survey, transmitters, error_deg=error_deg)
        except NoFixError as reason:
            if len(signals) == 1:
                raise
            options.say(f"{prefix}{reason}")
            continue
        located.append((survey, fixes))
        for number, fix in enumerate(fixes, 1):
            about = prefix + f"transmitter {number}: " * (len(fixes) > 1)
            options.say(about + _describe(fix))
            for place in fix.candidates or [fix]:
                facts = _facts(fix, place)
                own = dict(zip(CANDIDATE_COLUMNS, (place.chance, place.radius95_m), strict=True))
                row = {"lat": place.lat, "lon": place.lon, "radius95_m": facts["radius95_m"]}
                rows.append(row | {"tx_id": name} | own | {"transmitter": number} | facts)
                label = f"{about}within {place.radius95_m:.0f} m"
                if fix.candidates:
                    label, facts = f"{label}, if here ({place.chance:.0%})", facts | own
                if place.velocity_mps:
                    label += f", {_motion(place)}"
                markers.append(Marker(label, place.lat, place.lon, place.region, facts))
    if not rows:
        raise NoFixError("no signal could be located")
    rows = _without_idle_columns(rows)
    write_table(output, rows)
    heat = heat_map(*located[0]) if any(pictures.values()) else None
    title = "Where the transmitter is, with a chance of 95%"
    write_pictures(Sheet(title, located[0][0], markers, [heat] if heat else []), **pictures)


def _facts(fix: Any, place: Any) -> dict[str, float]:
    velocity = zip(VELOCITY_COLUMNS, place.velocity_mps or (math.nan, math.nan), strict=True)
    return {"radius95_m": fix.radius_from(place), **dict(velocity)}


def _without_idle_columns(rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
    rivals = any(row["chance"] < 1 for row in rows)
    moving = any(math.isfinite(row["east_mps"]) for row in rows)
    needed = dict.fromkeys(CANDIDATE_COLUMNS, rivals) | dict.fromkeys(VELOCITY_COLUMNS, moving)
    needed["tx_id"] = any(row["tx_id"] for row in rows)
    needed["transmitter"] = rivals and any(row["transmitter"] > 1 for row in rows)
    return [{name: row[name] for name in row if needed.get(name, True)} for row in rows]


def _motion(fix: Any) -> str:
    east, north = fix.velocity_mps
    course = round(math.degrees(math.atan2(east, north))) % 360
    return f"moving at {math.hypot(east, north):.1f} m/s towards {course} degrees"


def _describe(fix: Any) -> str:
    if not fix.reflected >= 0:
        return f"from signal strengths at {fix.places} places"
    text = f"from bearings at {fix.places} places, {fix.reflected:.0%} of them set aside"
    if fix.spectra:
        text = (
            f"from {fix.spectra} spectra; echoes were strongest on {fix.reflected:.0%} of the road"
        )
    elif fix.error_deg > 0:
        text += f"; assuming an error of {fix.error_deg:.1f} degrees (--bearing-error sets it)"
    if abs(fix.heading_error_deg) >= 2:
        text += f"; the heading seems {fix.heading_error_deg:+.0f} degrees off"
    if fix.velocity_mps:
        text += f"; it is {_motion(fix)}, give or take {fix.velocity95_mps:.1f} m/s, and this is "
        text += "its latest place"
    if fix.candidates:
        text += f"; {len(fix.candidates)} places fit"
    return f"{text}. {fix.caution}" if fix.caution else text
