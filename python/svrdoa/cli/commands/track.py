"""svrdoa track"""

from pathlib import Path
from typing import Any

import click

from .. import options, values
from ..running import run_table


@click.command()
@options.finder_options
@options.sources_option("auto")
@options.overlap_option
@click.option("--interval", type=values.Positive(), default=0.1, help="Seconds between rows.")
@click.option(
    "--memory", type=values.Positive(), default=60.0, help="Seconds for which a silent track lasts."
)
@options.output_option
def track(method: str, interval: float, memory: float, output: Path | None, **given: Any) -> None:
    """Follow each emitter, and print a row per track and interval, as CSV.

    INPUT is as for `svrdoa estimate`. A track keeps its number while it moves, passes another or
    pauses, and a silent one has no rows. Its direction is smoothed, and has an error and a rate.
    With a heading, a turn of the array is not taken for a move of the source.
    """
    from ...formats.estimate_table import EstimateTable, with_headings
    from ...library.estimators.tracker import Tracker
    from ...station.station import Station
    from ...station.tuning import open_tuned

    source, settings = open_tuned(options.pop_settings(given), given)
    options.protect(output, [*source.files, settings.calibration])
    source.rate_for("tracking")
    tracker, poses, numbers = Tracker(interval, memory), source.poses(), set()

    def write(reports: Any) -> None:
        if len(reports):
            tracked = reports[reports["track"] > 0]
            numbers.update(tracked["track"].tolist())
            table.write(tracked)

    station = Station(source, settings, notices=options.notices())
    station.find(method, receive=lambda records: write(tracker.add(with_headings(records, poses))))
    extra = ["track", "azimuth_rate_deg_s", "azimuth_rate_std_deg_s", "elevation_rate_deg_s"]
    extra += ["bearing_rate_deg_s"] * int(poses.known.heading_deg) + ["count"]
    with options.table_file(output, live=source.recording is None) as file:
        table = EstimateTable(file, poses, extra, source.has_mirror)
        finished = run_table(station, table, output, lambda: write(tracker.flush()))
    options.say(f"{len(numbers)} track{'s' * (len(numbers) != 1)} in {table.rows} rows")
    if not finished:
        raise click.exceptions.Exit(130)
