"""svrdoa estimate"""

import contextlib
from pathlib import Path
from typing import Any

import click

from .. import options
from ..running import run_table


@click.command()
@options.finder_options
@options.gpsd_option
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
    With --track or --gpsd each row has its place and its compass bearing. While the array
    moves, that is the direction which the road behind it shows, and not the window's alone.
    """
    from ...formats.estimate_table import EstimateTable
    from ...library.driving.pooled_records import PooledRecords
    from ...station.posed import once_posed
    from ...station.station import Station
    from ...station.tuning import open_tuned

    extra = ["source"] if given["sources"] else []
    source, settings = open_tuned(options.pop_settings(given), given)
    options.protect(output, [*source.files, settings.calibration])

    poses = source.poses()
    station = Station(source, settings, live=bool(source.gpsd), notices=options.notices())
    station.find(method, receive=lambda *batch: receive(*batch), driving=True)
    with options.table_file(output, live=source.recording is None) as file:
        table = EstimateTable(file, poses, extra, source.has_mirror)
        with contextlib.ExitStack() as waiting:
            pooled = PooledRecords(source.layout, poses, table.write)
            waiting.callback(pooled.flush)
            receive = waiting.enter_context(once_posed(poses, pooled.add))
            finished = run_table(station, table, output, waiting.close)
    found = f"{table.valid_rows} {'signals in them' if extra else 'with a signal'}"
    options.say(f"{table.windows} windows, {found}")
    if not finished:
        raise click.exceptions.Exit(130)
