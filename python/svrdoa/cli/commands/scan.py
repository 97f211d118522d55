"""svrdoa scan"""

from pathlib import Path
from typing import Any

import click

from .. import options


@click.command()
@options.inputs_argument
@options.input_options
@options.radio_options
@options.whereabouts_options
@click.option("--bins", default=1024, help="Of the transform: a power of two.")
@click.option("--snapshots", default=64, help="Transforms per window.")
@options.calibration_options
@click.option("--plot", type=options.FILE, help="Draw the spectrum and the waterfall in this file.")
@options.output_option
def scan(bins: int, snapshots: int, plot: Path | None, output: Path | None, **given: Any) -> None:
    """Print every emitter in the band with its direction, as CSV.

    INPUT is as for `svrdoa estimate`; a radio is scanned until --duration or Ctrl-C. An emitter
    that hops has a row for each of its frequencies.
    """
    from ...blocks.band_scanner import band_scanner
    from ...blocks.waterfall_sink import waterfall_sink
    from ...formats.estimate_table import EstimateTable
    from ...library.learning.training import train
    from ...station.inputs import open_input
    from ...station.station import Flowgraph

    calibrating = options.take(given, *options.CALIBRATION_SETTINGS)
    source = open_input(**given)
    for path in (plot, output):
        options.protect(path, [*source.files, calibrating["calibration"]])
    rate = source.rate_for("a scan")
    if source.recording:
        snapshots = min(snapshots, max(source.recording.longest_run // max(bins, 1) - 1, 4))
        if source.recording.longest_run < bins * snapshots:
            raise ValueError(f"{source.name} has too few samples in a row for a scan: lower --bins")

    layout: Any = source.layout
    model = (source.model or train(layout, source.frequency)).at(source.frequency)
    graph = Flowgraph(source, **calibrating)
    scanner = band_scanner(model, rate, bins, snapshots, graph.settling)
    waterfall = waterfall_sink(bins) if plot else None
    graph.attach(scanner, waterfall, outputs=2)
    graph.run(progress=True)

    emitters = scanner.emitters()
    with options.table_file(output) as file:
        EstimateTable(file, source.whereabouts()).write_emitters(emitters)
    options.say(f"{len(emitters)} emitters")
    if plot and waterfall:
        from ...plots.figures import plot_scan

        seconds = waterfall.windows * bins * snapshots / rate
        plot_scan(plot, waterfall.rows(), source.frequency, rate, seconds, emitters)
        options.say(f"The plot is in {plot}")
