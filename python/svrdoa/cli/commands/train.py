"""svrdoa train"""

import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import click

from .. import options, values

NOTABLE_LABEL_ERROR = 0.5  # degrees


@click.command()
@click.argument("inputs", nargs=-1, metavar="[INPUT]...")
@options.recording_options
@options.channel_options
@options.calibration_options
@click.option(
    "--pattern",
    "patterns",
    type=options.FILE,
    multiple=True,
    help="In place of INPUT: element patterns as CSV, .mat or NEC output.",
)
@click.option(
    "--transmitter", type=values.Place(), help="INPUT is a drive, and its transmitter was here."
)
@click.option("--solver", type=click.Choice(["sklearn", "cvxpy"]), default="sklearn")
@click.option("-o", "--output", type=options.FILE, default="model.json", help="The model's file.")
@click.option("--plot", type=options.FILE, help="The errors' picture.  [default: beside the model]")
def train(solver: str, output: Path, plot: Path | None, **given: Any) -> None:
    """Learn an array from measurements at known directions, and save the model.

    INPUT is a SigMF recording annotated with true angles, or a CSV table with the columns
    recording,azimuth and optionally elevation, frequency and place. Without any, --array and
    --pattern learn from element patterns, and --array and --frequency give the ideal model.

    With --transmitter, INPUT is a drive: 100 seconds of figures of eight in view of it, or some
    minutes of streets. The positions are the recording's own, or --track's. The model then also
    holds the GPS's lag and the mount's angle, and its azimuths count from the car's nose.

    Prints each kind of model's error at places or directions that it was not trained on.
    """
    from ...library.learning.training import SweepWarning

    plot = plot or output.with_suffix(".png")
    learn, read = _learner(**given)
    options.protect(output, read)
    options.protect(plot, read)
    if plot.resolve() == output.resolve():
        raise ValueError("the model and the plot need different names")

    with warnings.catch_warnings():
        warnings.simplefilter("ignore", SweepWarning)
        model = learn(solver=solver)
    model.save(output)
    if model.mount is not None:
        _show_drive(model, plot)
    elif model.report is not None:
        _show_report(model.report, plot)
    covered = model.frequency_range
    where = f", for {covered[0] / 1e6:.6g} to {covered[1] / 1e6:.6g} MHz" if covered else ""
    options.say(f"Saved the {model.kind} model in {output}{where}")
    if covered:
        options.say("Its error bars grow with the distance from the measured frequencies")


def _learner(
    inputs: tuple[str, ...], patterns: tuple[Path, ...], transmitter: Any, **given: Any
) -> tuple[Callable[..., Any], list[Any]]:
    """What trains the model, and the files that were read for it."""
    from ...formats.patterns import read_pattern
    from ...library.learning import training
    from ...library.learning.from_pattern import train_on_pattern
    from ...station.labelled import open_labelled, sweep_of

    settings = options.pop_settings(given)
    if transmitter or given["track"]:
        if not (transmitter and inputs) or patterns:
            raise click.UsageError("a drive needs its recording, and --transmitter LAT,LON")
        return _drive_learner(inputs, transmitter, settings, given)
    if inputs and not patterns:
        sources = open_labelled(inputs, model=None, **given)
        array: Any = sources[0].layout
        sweep: Any = sweep_of(sources, settings, options.notices())
        read = [settings.calibration, *(file for source in sources for file in source.files)]
        return partial(training.train, array, float(sweep.frequency[0]), sweep), read
    if not (given["array"] and (patterns or given["frequency"])):
        raise click.UsageError(
            "give an INPUT, --array and --pattern, or --array and --frequency for the ideal model"
        )
    geometry, array = given["array"], options.pop_array(given)
    frequency = given["frequency"] and given["frequency"] + (settings.offset or 0)
    if not patterns:
        return partial(training.train, array, frequency), [geometry]
    files: list[Any] = [*patterns, *inputs]  # as a shell makes them of --pattern *.out
    fit = partial(train_on_pattern, array, frequency, read_pattern(files))
    return fit, [*files, geometry]


def _drive_learner(
    inputs: tuple[str, ...], transmitter: Any, settings: Any, given: dict[str, Any]
) -> tuple[Callable[..., Any], list[Any]]:
    from ...library.learning.drive.training import train_on_drive
    from ...station.drive_windows import drive_windows
    from ...station.inputs import open_input

    if "://" in inputs[0]:
        raise ValueError(f"{inputs[0]} is a radio, and this needs a recording: use svrdoa record")
    source, settings = open_input(inputs, **given).settle(settings)
    array: Any = source.layout
    track = source.stored.gps_track()
    if track is None:
        raise ValueError(f"{source.name} has no positions: give --track, or record with --gpsd")

    def learn(solver: str) -> Any:
        windows = drive_windows(source, settings, options.notices())
        return train_on_drive(array, *windows, track, transmitter, solver=solver)

    return learn, [settings.calibration, *source.files]


def _show_drive(model: Any, plot: Path) -> None:
    from ...plots.drive import plot_drive

    report, mount = model.report, model.mount
    click.echo("model,rmse_deg,kept")
    for kind, error in report.rmse.items():
        click.echo(f"{kind},{error:.3f},{int(kind == model.kind)}")
    options.say(f"The GPS lag is {mount.lag_s:.2f} +- {report.lag_std:.2f} s")
    options.say(
        f"The mount angle is {abs(mount.angle_deg):.1f} +- {report.mount_std:.1f} degrees to the "
        f"{'left' if mount.angle_deg > 0 else 'right'} of the car's nose"
    )
    for note in report.notes:
        options.say(f"Note: {note}")
    if not report.gaps:
        options.say("No directions are missing")
    plot_drive(plot, report)
    options.say(
        f"The azimuth error goes from {report.rmse['ideal']:.1f} to about "
        f"{report.rmse['learned']:.1f} degrees RMS; the plot is in {plot}"
    )


def _show_report(report: Any, plot: Path) -> None:
    from ...library.angles import rms
    from ...plots.figures import plot_training

    tilts = {kind: f",{rms(errors):.3f}" for kind, errors in report.elevation_errors.items()}
    click.echo("model,rmse_deg,kept" + ",elevation_rmse_deg" * bool(tilts))
    for kind, error in report.rmse.items():
        click.echo(f"{kind},{error:.3f},{int(kind == report.kept)}{tilts.get(kind, '')}")
    for note in report.notes:
        options.say(f"Note: {note}")
    plot_training(plot, report)
    options.say(
        f"The {report.angle} error goes from {report.rmse['ideal']:.2f} to "
        f"{report.rmse[report.kept]:.2f} degrees RMS; the plot is in {plot}"
    )
    if report.label_error > max(NOTABLE_LABEL_ERROR, report.rmse[report.kept] / 2):
        options.say(f"The labels themselves seem to be off by {report.label_error:.1f} degrees RMS")
    for hertz, error in report.frequency_rmse.items():
        options.say(f"With {hertz / 1e6:.6g} MHz left out, the error there is {error:.2f} degrees")
    if report.places > 1:
        options.say(f"The errors are at {report.places} places, each left out of the training")
