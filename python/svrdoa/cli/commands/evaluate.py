"""svrdoa evaluate"""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from .. import options

if TYPE_CHECKING:
    import numpy as np

    from ...library.estimators.estimates import Estimates

COLUMNS = (
    "method,model,windows,valid_share,median_deg,rmse_deg,p90_deg,covered_share,elevation_rmse_deg"
)
MOST_PLOTTED = 20_000


@click.command()
@options.inputs_argument
@options.input_options
@options.channel_options
@options.calibration_options
@options.judging_options
@click.option(
    "--plot", type=options.FILE, default="svrdoa-evaluate.png", help="The picture's file."
)
@options.output_option
def evaluate(plot: Path, output: Path | None, **given: Any) -> None:
    """Score both estimators against a recording's true angles.

    INPUT is as for `svrdoa train`. With --model, the ideal array is scored beside it. Azimuth
    errors are over the valid windows; covered_share is how many lie in their 95% interval.
    Where a line or a panel gives two answers, the one nearer to the truth is scored.
    """
    import numpy as np

    from ...library.estimators.estimates import Estimates
    from ...library.learning.view import as_seen, finds_elevation
    from ...plots.figures import plot_errors
    from ...station.labelled import in_turn, open_labelled, records_by_method, truth_for

    settings = options.pop_settings(given)
    sources = open_labelled(**given)
    for path in (plot, output):
        options.protect(
            path, [settings.calibration, *(file for each in sources for file in each.files)]
        )

    records: dict[tuple[str, str], list[np.ndarray]] = {}
    truths = []
    for station in in_turn(sources, settings, options.notices()):
        source = station.input
        learned = {source.model.kind: source.model} if source.model else {}
        own = records_by_method(station, {"ideal": source.array or source.layout} | learned)
        guide = list(own.values())[-1]
        starts = guide["sample"].astype(np.int64)
        length = max(2 * int((guide["middle_sample"] - guide["sample"]).max(initial=0)), 1)
        truth = truth_for(source.stored.labels, starts, length, Estimates(guide["found"]))
        labelled = np.isfinite(truth[0])
        truths.append(truth[:, labelled])
        for name, each in own.items():
            records.setdefault(name, []).append(each["found"][labelled])
    azimuth, elevation = np.hstack(truths)
    if not len(azimuth):
        raise ValueError("no window lies within a label: lower --snapshots")
    array: Any = sources[0].array
    if array.is_level:
        azimuth, elevation = as_seen(array, azimuth, elevation)
    if not finds_elevation(array):
        elevation = np.full_like(elevation, np.nan)

    found = {name: Estimates(np.concatenate(parts)) for name, parts in records.items()}
    lines = [",".join([*name, *_scores(each, azimuth, elevation)]) for name, each in found.items()]
    with options.table_file(output) as file:
        file.write("\n".join([COLUMNS, *lines, ""]).encode())
    some = slice(None, None, 1 + len(azimuth) // MOST_PLOTTED)
    shown = {f"{method.upper()}, {kind}": each[some] for (method, kind), each in found.items()}
    title = f"{len(azimuth)} labelled windows"
    plot_errors(plot, title, azimuth[some], elevation[some], shown)
    options.say(f"The plot is in {plot}")


def _scores(found: Estimates, azimuth: np.ndarray, elevation: np.ndarray) -> list[str]:
    import numpy as np

    from ...library.angles import azimuth_error, rms
    from ...library.learning.scoring import nearer_answer

    around, up = nearer_answer(found, azimuth, elevation)
    errors = np.abs(azimuth_error(around, azimuth))[found.has_azimuth]
    tilts = (up - elevation)[found.valid & np.isfinite(elevation)]
    scores = [""] * 4
    if len(errors):
        covered = np.mean(errors <= 1.96 * found.azimuth_std[found.has_azimuth])
        numbers = (np.median(errors), rms(errors), np.percentile(errors, 90), covered)
        scores = [f"{number:.3f}" for number in numbers]
    tilt = f"{rms(tilts):.3f}" if len(tilts) else ""
    return [str(len(azimuth)), f"{found.valid.mean():.4f}", *scores, tilt]
