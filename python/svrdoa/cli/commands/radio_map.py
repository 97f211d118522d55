"""svrdoa map"""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

from .. import options, values


@click.command("map")
@click.argument("survey", type=options.FILE)
@click.option("--transmitter", type=values.Place(altitude=True), help="Its place, if known.")
@options.signal_option
@options.map_method_option
@click.option("--at", type=options.FILE, help="A table of lat, lon.  [default: a grid]")
@click.option(
    "--cells", type=click.IntRange(2, 500), default=100, help="Along the grid's longer side."
)
@options.picture_options
@options.output_option
def radio_map(
    survey: Path,
    transmitter: tuple[float, ...] | None,
    tx_id: tuple[str, ...],
    method: str,
    at: Path | None,
    cells: int,
    output: Path | None,
    **pictures: Any,
) -> None:
    """Print a transmitter's strength everywhere, with its uncertainty, from a survey.

    SURVEY is a table with lat, lon, rss_db and optionally alt_m.
    """
    import numpy as np

    from ...formats.estimate_table import DECIMALS, format_header, write_rows
    from ...formats.survey_table import read_places
    from ...maps import RadioMap
    from ...maps.sheet import Layer, Marker, Sheet
    from ..surveys import describe, exactly, read_signals, write_pictures

    for path in (output, *pictures.values()):
        options.protect(path, [survey, at])
    points = read_places(at) if at else None
    if points and not len(points["lat"]):
        raise ValueError(f"too few rows: {at} lists no places")
    learned = RadioMap(exactly(1, read_signals([survey], tx_id), survey)[0], transmitter, method)
    options.say(describe(learned))

    lat, lon = learned.grid(cells)
    places = points or {"lat": lat.ravel(), "lon": lon.ravel()}
    found = learned.predict(**places)
    columns = {"lat": places["lat"], "lon": places["lon"], "rss_db": found.rss_db}
    columns |= {"rss_std_db": found.std_db, "line_of_sight": found.line_of_sight}
    with options.table_file(output) as file:
        file.write(format_header(columns))
        write_rows(file, columns, [DECIMALS[name] for name in columns])

    if any(pictures.values()):
        found = learned.predict(lat, lon) if points else found
        layers = [
            Layer("rss_db", "strength (dB)", lat, lon, np.reshape(found.rss_db, lat.shape)),
            Layer("rss_std_db", "uncertainty (dB)", lat, lon, np.reshape(found.std_db, lat.shape)),
        ]
        title = f"Radio map from {len(learned.survey)} samples, method {learned.method}"
        markers = [Marker("transmitter", *learned.transmitter)]
        write_pictures(Sheet(title, learned.survey, markers, layers), **pictures)
