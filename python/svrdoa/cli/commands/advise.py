"""svrdoa advise"""

from __future__ import annotations

import math
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from .. import options, values

if TYPE_CHECKING:
    from ...maps import Advice, Survey
    from ...maps.sheet import Marker

COLUMNS = ("lat", "lon", "distance_m", "course_deg", "shrink", "axis_deg", "expected_gain_db")


@click.command()
@click.argument("logs", nargs=-1, required=True, type=options.FILE, metavar="LOG...")
@click.option(
    "--reach", type=values.Positive(), required=True, metavar="METRES", help="How far you can go."
)
@click.option(
    "--from", "start", type=values.Place(), help="Where you are.  [default: the log's last row]"
)
@click.option(
    "--goal",
    type=click.Choice(["fix", "map", "relay"]),
    help="What to improve.  [default: fix from bearings; else map, or relay for two surveys]",
)
@click.option(
    "--bearing-error",
    "error_deg",
    type=values.Positive(),
    metavar="DEGREES",
    help="Fix: the standard deviation of a bearing.  [default: as for locate]",
)
@click.option("--count", type=click.IntRange(1, 100), default=1, help="Map, relay: places to list.")
@click.option(
    "--transmitter",
    type=values.Place(altitude=True),
    multiple=True,
    help="Map, relay: its place if known, or each end's in order.",
)
@options.signal_option
@options.map_method_option
@options.picture_options
@options.output_option
def advise(
    logs: tuple[Path, ...],
    reach: float,
    start: tuple[float, float] | None,
    goal: str | None,
    error_deg: float | None,
    count: int,
    transmitter: tuple[tuple[float, ...], ...],
    tx_id: tuple[str, ...],
    method: str,
    output: Path | None,
    **pictures: Any,
) -> None:
    """Print the best place to measure next, within reach of the last one.

    For a log of bearings, it is where one more is expected to shrink the transmitter's region
    most. One bearing is enough. For a survey of strengths, it is where a measurement most improves
    the map, or with a survey of each end, the relay's position.
    """
    import numpy as np

    from ...maps.sheet import Marker, Sheet
    from ..surveys import exactly, read_signals, write_pictures, write_table

    for path in (output, *pictures.values()):
        options.protect(path, list(logs))
    signals = read_signals(logs, tx_id)
    if goal is None:
        has_bearings = any(np.isfinite(each.bearing_deg).any() for each in signals.values())
        goal = "fix" if has_bearings else "relay" if 2 in (len(signals), len(logs)) else "map"
    if goal == "relay" and len(logs) == 2 and len(signals) < 2:  # a file for each end
        surveys = [exactly(1, read_signals([path], tx_id), path)[0] for path in logs]
    else:
        surveys = exactly(1 + (goal == "relay"), signals, logs[0])

    if goal == "fix":
        if count > 1 or transmitter or method != "auto":
            raise click.UsageError("--count, --transmitter and --method need --goal map or relay")
        advice, markers = _for_a_fix(surveys[0], reach, start, error_deg)
    else:
        if error_deg:
            raise click.UsageError("--bearing-error needs --goal fix")
        advice, markers = _for_strengths(surveys, transmitter, method, reach, count, start)

    columns = [name for name in COLUMNS if math.isfinite(getattr(advice[0], name))]
    rows = [{name: getattr(each, name) for name in columns} for each in advice]
    write_table(output, rows)
    for number, row in enumerate(rows, 1):
        label = "measure here" if len(rows) == 1 else str(number)
        markers.append(Marker(label, row.pop("lat"), row.pop("lon"), facts=row))
    here = start or (surveys[0].lat[-1], surveys[0].lon[-1])
    markers.append(Marker("you", float(here[0]), float(here[1])))
    write_pictures(Sheet(f"Where to measure next, for the {goal}", surveys[0], markers), **pictures)


def _way_to(advice: Advice) -> str:
    return f"go {advice.distance_m:.0f} m on a course of {round(advice.course_deg) % 360} degrees"


def _for_a_fix(
    survey: Survey, reach: float, start: tuple[float, float] | None, error_deg: float | None
) -> tuple[list[Advice], list[Marker]]:
    from ... import maps
    from ...maps.sheet import Marker

    advice = maps.advise(survey, reach, start=start, error_deg=error_deg)
    share = f"{advice.shrink:.0%}" if advice.shrink >= 0.01 else "under 1%"
    text = f"{_way_to(advice)}: a bearing there should shrink the region by {share}"
    if math.isfinite(advice.axis_deg):
        text += f", with the array's line along {advice.axis_deg:.0f} degrees"
    options.say(text)
    places = [place for fix in advice.fixes for place in fix.candidates or [fix]]
    return [advice], [Marker("transmitter", each.lat, each.lon, each.region) for each in places]


def _for_strengths(
    surveys: list[Survey],
    transmitters: tuple[tuple[float, ...], ...],
    method: str,
    reach: float,
    count: int,
    start: tuple[float, float] | None,
) -> tuple[list[Advice], list[Marker]]:
    from ...maps import RadioMap, advise_map, advise_relay
    from ...maps.sheet import Marker
    from ..surveys import describe

    if len(transmitters) not in (0, len(surveys)):
        raise click.UsageError("give --transmitter once for a map, and twice for a relay")
    places = transmitters or [None] * len(surveys)
    ends = [RadioMap(*end, method) for end in zip(surveys, places, strict=True)]
    for end in ends:
        options.say(describe(end))
    if len(ends) == 1:
        advice = advise_map(ends[0], reach, count, start)
        gain = "lower the map's RMS error"
    else:
        advice = advise_relay(ends[0], ends[1], reach, count, start)
        gain = "raise the relay's weaker link"
    where = "there" if len(advice) == 1 else f"at all {len(advice)} places"
    options.say(
        f"{_way_to(advice[0])}: measuring {where} should {gain} by "
        f"{advice[-1].expected_gain_db:.2f} dB"
    )
    return advice, [Marker("transmitter", *end.transmitter) for end in ends]
