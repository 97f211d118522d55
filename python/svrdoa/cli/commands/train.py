"""svrdoa train"""

import warnings
from pathlib import Path
from typing import Any

import click

from .. import options


@click.command()
@click.argument("inputs", nargs=-1, metavar="[INPUT]...")
@options.recording_options
@options.channel_options
@options.calibration_options
@click.option("--solver", type=click.Choice(["sklearn", "cvxpy"]), default="sklearn")
@click.option("-o", "--output", type=options.FILE, default="model.json", help="The model's file.")
@click.option("--plot", type=options.FILE, help="The errors' picture.  [default: beside the model]")
def train(
    inputs: tuple[str, ...], solver: str, output: Path, plot: Path | None, **given: Any
) -> None:
    """Learn an array from measurements at known directions, and save the model.

    INPUT is a SigMF recording annotated with true angles, or a CSV table with the columns
    recording,azimuth and optionally elevation and frequency. Without any, --array and
    --frequency give the ideal model.

    Prints each kind of model's error at directions that it was not trained on.
    """
    from ...formats.geometry import parse_array
    from ...library.arrays.array import SPEED_OF_LIGHT
    from ...library.learning import training
    from ...station.labelled import open_labelled, sweep_of

    settings = options.pop_settings(given)
    plot = plot or output.with_suffix(".png")
    if inputs:
        sources = open_labelled(inputs, model=None, **given)
        array: Any = sources[0].layout
        sweep: Any = sweep_of(sources, settings, options.notices())
        frequency = float(sweep.frequency[0])
        read = [file for source in sources for file in source.files]
    elif given["array"] and given["frequency"]:
        array = parse_array(given["array"], given["wave_speed"] or SPEED_OF_LIGHT)
        frequency, sweep, read = given["frequency"] + (settings.offset or 0), None, [given["array"]]
    else:
        raise click.UsageError("give an INPUT, or --array and --frequency for the ideal model")
    read.append(settings.calibration)
    options.protect(output, read)
    options.protect(plot, read)
    if plot.resolve() == output.resolve():
        raise ValueError("the model and the plot need different names")

    with warnings.catch_warnings():
        warnings.simplefilter("ignore", training.SweepWarning)
        model = training.train(array, frequency, sweep, solver=solver)
    model.save(output)
    if (report := model.report) is not None:
        from ...plots.figures import plot_training

        click.echo("model,rmse_deg,kept")
        for kind, error in report.rmse.items():
            click.echo(f"{kind},{error:.3f},{int(kind == report.kept)}")
        for note in report.notes:
            options.say(f"Note: {note}")
        plot_training(plot, report)
        options.say(
            f"The azimuth error goes from {report.rmse['ideal']:.2f} to "
            f"{model.validation_error:.2f} degrees RMS; the plot is in {plot}"
        )
    covered = model.frequency_range
    where = f", for {covered[0] / 1e6:.6g} to {covered[1] / 1e6:.6g} MHz" if covered else ""
    options.say(f"Saved the {model.kind} model in {output}{where}")
