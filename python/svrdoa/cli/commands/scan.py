"""svrdoa scan"""

from pathlib import Path
from typing import Any

import click

from .. import options
from ..running import run


@click.command()
@options.inputs_argument
@options.input_options
@options.radio_options
@options.whereabouts_options
@click.option("--bins", default=1024, help="Of the transform: a power of two.")
@click.option("--snapshots", default=64, help="Transforms per window.")
@options.calibration_options
@options.judging_options
@click.option("--plot", type=options.FILE, help="Draw the spectrum and the waterfall in this file.")
@options.output_option
def scan(bins: int, snapshots: int, plot: Path | None, output: Path | None, **given: Any) -> None:
    """Print every emitter in the band with its direction, as CSV.

    INPUT is as for `svrdoa estimate`; a radio is scanned until --duration or Ctrl-C. An emitter
    that hops has one row, whose bandwidth spans its frequencies.
    """
    from ...blocks.waterfall_sink import waterfall_sink
    from ...formats.estimate_table import EstimateTable
    from ...station.inputs import open_input
    from ...station.station import Station

    settings = options.pop_settings(given)
    source = open_input(**given).whole_band("a scan")
    for path in (plot, output):
        options.protect(path, [*source.files, settings.calibration])
    rate = source.rate_for("a scan")
    if source.recording:
        snapshots = min(snapshots, max(source.recording.longest_run // max(bins, 1) - 1, 4))
        if source.recording.longest_run < bins * snapshots:
            raise ValueError(f"{source.name} has too few samples in a row for a scan: lower --bins")

    station = Station(source, settings, notices=options.notices())
    scanner = station.scan(bins, snapshots)
    waterfall = waterfall_sink(bins) if plot else None
    if waterfall:
        station.connect(scanner, waterfall, ports=2)
    run(station, progress=True)

    emitters = scanner.emitters()
    with options.table_file(output) as file:
        extra = ["bandwidth_hz", "last_time_s", "hops"]
        EstimateTable(file, source.poses(), extra, source.has_mirror).write(emitters)
    options.say(f"{len(emitters)} emitters")
    if plot and waterfall:
        from ...plots.figures import plot_scan

        seconds = waterfall.windows * bins * snapshots / rate
        plot_scan(plot, waterfall.rows(), source.frequency, rate, seconds, emitters)
        options.say(f"The plot is in {plot}")
