"""svrdoa estimate"""

from pathlib import Path
from typing import Any

import click

from .. import options
from ..running import run_table


@click.command()
@options.finder_options
@options.sources_option()
@options.pool_option
@options.overlap_option
@options.output_option
def estimate(method: str, output: Path | None, **given: Any) -> None:
    """Print the direction in each window of a recording or a radio, as CSV.

    INPUT is a SigMF recording, collection or archive; .iqf frames; WAV; a raw file per channel;
    kraken://HOST[:PORT], heimdall://HOST[:PORT] or uhd://ARGS. Where a window holds no signal,
    valid is 0 and the angles are empty. A line or a panel that has no --azimuth-range cannot tell
    front from back, and gives the other answer in the mirror columns.

    With --sources a window has a row for each source, and the column source ranks them from 0.
    On a drive, a row has the direction that the last few metres of road show together.
    """
    from ...formats.estimate_table import EstimateTable
    from ...station.station import Station
    from ...station.tuning import open_tuned

    extra = ["source"] if given["sources"] else []
    source, settings = open_tuned(options.pop_settings(given), given)
    options.protect(output, [*source.files, settings.calibration])

    station = Station(source, settings, notices=options.notices())
    station.find(method, receive=lambda records: table.write(records), driving=True)
    with options.table_file(output, live=source.recording is None) as file:
        table = EstimateTable(file, source.poses(), extra, source.has_mirror)
        finished = run_table(station, table, output)
    found = f"{table.valid_rows} {'signals in them' if extra else 'with a signal'}"
    options.say(f"{table.windows} windows, {found}")
    if not finished:
        raise click.exceptions.Exit(130)
