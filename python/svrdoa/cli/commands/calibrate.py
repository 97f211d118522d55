"""svrdoa calibrate"""

from pathlib import Path
from typing import Any

import click

from .. import options


@click.command()
@options.inputs_argument
@options.recording_options
@options.radio_options
@click.option("--azimuth", type=float, help="Of the source.  [default: it is on a splitter]")
@click.option("--elevation", type=click.FloatRange(0, 90), default=0.0, help="Of the source.")
@click.option("--samples", type=click.IntRange(512, 1 << 22), default=1 << 18, help="At most.")
@click.option("-o", "--output", type=options.FILE, default="calibration.json")
def calibrate(
    azimuth: float | None, elevation: float, samples: int, output: Path, **given: Any
) -> None:
    """Measure each channel's gain, phase and delay, and save them for --calibration.

    INPUT is as for `svrdoa estimate`, with one signal fed to every channel through a splitter,
    or with one source at a known --azimuth.
    """
    from gnuradio import blocks, gr

    from ...blocks.phase_calibrator import phase_calibrator
    from ...station.inputs import open_input
    from ...station.station import Flowgraph

    source = open_input(**given)
    options.protect(output, source.files)
    if azimuth is not None and source.array is None:
        raise ValueError("--azimuth needs to know where the elements are: give --array")
    if source.recording:
        samples = min(samples, source.recording.longest_run)
    calibrator = phase_calibrator(
        source.channels, array=source.array, azimuth=azimuth, elevation=elevation, samples=samples
    )
    graph = Flowgraph(source)
    graph.attach(calibrator, blocks.null_sink(gr.sizeof_gr_complex), source.channels)
    if not graph.run(until=lambda: calibrator.status() != "calibrating"):
        raise click.Abort
    found = calibrator.calibration
    if found is None:
        raise ValueError(
            calibrator.failure or f"{source.name} gave fewer than {samples} samples in a row"
        )
    found.save(output)
    click.echo("channel,gain_db,phase_deg,delay_samples")
    for channel, row in enumerate(zip(found.gain_db, found.phase_deg, found.delay, strict=True)):
        click.echo("{},{:.3f},{:.2f},{:.4f}".format(channel, *row))
    options.say(f"Saved {output}, for {source.frequency / 1e6:.9g} MHz")
