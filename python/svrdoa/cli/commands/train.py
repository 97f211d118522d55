"""svrdoa train"""

import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import click

from .. import options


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
@click.option("--solver", type=click.Choice(["sklearn", "cvxpy"]), default="sklearn")
@click.option("-o", "--output", type=options.FILE, default="model.json", help="The model's file.")
@click.option("--plot", type=options.FILE, help="The errors' picture.  [default: beside the model]")
def train(solver: str, output: Path, plot: Path | None, **given: Any) -> None:
    """Learn an array from measurements at known directions, and save the model.

    INPUT is a SigMF recording annotated with true angles, or a CSV table with the columns
    recording,azimuth and optionally elevation and frequency. Without any, --array and
    --pattern learn from element patterns, and --array and --frequency give the ideal model.

    Prints each kind of model's error at directions that it was not trained on.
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
    if model.report is not None:
        _show_report(model, plot)
    covered = model.frequency_range
    where = f", for {covered[0] / 1e6:.6g} to {covered[1] / 1e6:.6g} MHz" if covered else ""
    options.say(f"Saved the {model.kind} model in {output}{where}")


def _learner(
    inputs: tuple[str, ...], patterns: tuple[Path, ...], **given: Any
) -> tuple[Callable[..., Any], list[Any]]:
    """What trains the model, and the files that were read for it."""
    from ...formats.geometry import parse_array
    from ...formats.patterns import read_pattern
    from ...library.arrays.array import SPEED_OF_LIGHT
    from ...library.learning import training
    from ...library.learning.from_pattern import train_on_pattern
    from ...station.labelled import open_labelled, sweep_of

    settings = options.pop_settings(given)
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
    array = parse_array(given["array"], given["wave_speed"] or SPEED_OF_LIGHT)
    frequency = given["frequency"] and given["frequency"] + (settings.offset or 0)
    if not patterns:
        return partial(training.train, array, frequency), [given["array"]]
    files: list[Any] = [*patterns, *inputs]  # as a shell makes them of --pattern *.out
    fit = partial(train_on_pattern, array, frequency, read_pattern(files))
    return fit, [*files, given["array"]]


def _show_report(model: Any, plot: Path) -> None:
    from ...plots.figures import plot_training

    report = model.report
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
