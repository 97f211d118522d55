"""svrdoa relay"""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

from .. import options, values


@click.command()
@click.argument("surveys", nargs=-1, required=True, type=options.FILE, metavar="SURVEY [SURVEY]")
@click.option(
    "--transmitter",
    type=values.Place(altitude=True),
    multiple=True,
    help="Each end's place, if known: twice, in the surveys' order.",
)
@options.signal_option
@options.map_method_option
@click.option("--altitude", type=values.Finite(), help="Of the relay.  [default: the survey's]")
@options.picture_options
@options.output_option
def relay(
    surveys: tuple[Path, ...],
    transmitter: tuple[tuple[float, ...], ...],
    tx_id: tuple[str, ...],
    method: str,
    altitude: float | None,
    output: Path | None,
    **pictures: Any,
) -> None:
    """Print the drone position at which the weaker of two links is strongest.

    Give a survey of each end, as for `svrdoa map`, or one with both under two values of tx_id.
    gain_db is over the position halfway between the ends.
    """
    from ...maps import RadioMap, place_relay
    from ...maps.sheet import Layer, Marker, Sheet
    from ..surveys import describe, exactly, read_signals, write_pictures, write_table

    if len(surveys) > 2 or {len(transmitter), len(tx_id)} - {0, 2}:
        raise click.UsageError("a relay has two ends: give each option for both, or for neither")
    for path in (output, *pictures.values()):
        options.protect(path, list(surveys))
    each = 2 // len(surveys)
    ends = [
        survey
        for k, path in enumerate(surveys)
        for survey in exactly(each, read_signals([path], tx_id[k : k + each]), path)
    ]
    maps = [RadioMap(*end, method) for end in zip(ends, transmitter or (None, None), strict=True)]
    names = ("first end", "second end")
    for name, learned in zip(names, maps, strict=True):
        options.say(f"{name}: {describe(learned)}")

    best = place_relay(maps[0], maps[1], altitude)
    facts = {"alt_m": best.alt_m, "rss_db": best.rss_db, "gain_db": best.gain_db}
    facts |= dict(zip(("first_rss_db", "second_rss_db"), best.links_db, strict=True))
    write_table(output, [{"lat": best.lat, "lon": best.lon} | facts])

    markers = [Marker(name, *end.transmitter) for name, end in zip(names, maps, strict=True)]
    markers.append(Marker("relay", best.lat, best.lon, facts=facts))
    title = f"The relay gains {best.gain_db:.1f} dB over the midpoint"
    layer = Layer("rss_db", "the weaker link (dB)", *best.grid)
    write_pictures(Sheet(title, maps[0].survey, markers, [layer]), **pictures)
