"""svrdoa estimate"""

import sys
from pathlib import Path
from typing import Any

import click

from .. import options
from ..running import run


@click.command()
@options.finder_options
@click.option("--overlap", type=click.IntRange(0), default=0, help="Samples that windows share.")
@options.output_option
def estimate(method: str, output: Path | None, **given: Any) -> None:
    """Print the direction in each window of a recording or a radio, as CSV.

    INPUT is a SigMF recording, collection or archive; .iqf frames; WAV; a raw file per channel;
    kraken://HOST[:PORT], heimdall://HOST[:PORT] or uhd://ARGS. Where a window holds no signal,
    valid is 0 and the angles are empty. A line or a panel that has no --azimuth-range cannot tell
    front from back, and gives the other answer in the mirror columns.
    """
    from ...formats.estimate_table import EstimateTable
    from ...station.station import Station
    from ...station.tuning import open_tuned

    source, settings = open_tuned(options.pop_settings(given), given)
    options.protect(output, [*source.files, settings.calibration])

    station = Station(source, settings, notices=options.notices())
    station.find(method, receive=lambda records: table.write(records))
    with options.table_file(output, live=source.recording is None) as file:
        table = EstimateTable(file, source.poses(), mirror=source.has_mirror)
        finished = run(station, progress=output is not None or not sys.stdout.isatty())
        if finished and not table.rows:
            raise ValueError(
                f"{source.name} has too few samples in a row for a window: lower --snapshots"
            )
    options.say(f"{table.rows} windows, {table.valid_rows} with a signal")
    if not finished:
        raise click.exceptions.Exit(130)
