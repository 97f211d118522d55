"""svrdoa demo"""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

from .. import options, values
from ..running import run

WINDOWS = 720
ROWS = 12


@click.command()
@options.array_options("kraken:0.25")
@click.option("--frequency", type=values.Hertz(), default="433.92M")
@click.option("--elevation", default=30.0, help="Of the source, in degrees.")
@click.option("--snr", default=10.0, help="Per element, in dB.")
@click.option(
    "--snapshots", type=click.IntRange(2, 100_000), default=64, help="Samples per window."
)
@click.option("--plot", type=options.FILE, help="The picture's file.  [default: svrdoa-demo.png]")
@click.option("--window/--no-window", default=None, help="[default: with a display, and no file]")
@options.output_option
def demo(
    frequency: float,
    elevation: float,
    snr: float,
    snapshots: int,
    plot: Path | None,
    window: bool | None,
    output: Path | None,
    **given: Any,
) -> None:
    """Try SVR-CFA and MUSIC on a simulated source. It needs no radio.

    With a display it opens a window, with sliders for the source and for the array's faults.
    Without one it follows the source once round the array, prints a table and saves a plot.
    """
    for path in (plot, output):
        options.protect(path, [given["array"]])
    scene = options.pop_array(given), frequency, elevation, snr, snapshots
    if window or (window is None and options.has_display() and not (plot or output)):
        options.require_display("--window", "without it, the demo prints a table")
        from ...windows.playground import Playground

        playground = Playground(*scene)
        run(playground.station, window=playground.window)
    else:
        _one_turn(*scene, plot or Path("svrdoa-demo.png"), output)


def _one_turn(
    layout: Any,
    frequency: float,
    elevation: float,
    snr: float,
    snapshots: int,
    plot: Path,
    output: Path | None,
) -> None:
    import numpy as np

    from ...blocks.uca_source import uca_source
    from ...formats.estimate_table import format_header, write_rows
    from ...library.angles import azimuth_error, rms
    from ...library.estimators.estimates import Estimates
    from ...library.kernels import vector_target
    from ...plots.figures import plot_errors
    from ...station.inputs import Input
    from ...station.labelled import records_by_method
    from ...station.settings import Settings
    from ...station.station import Station

    source = uca_source(
        layout,
        frequency,
        azimuth=0,
        elevation=elevation,
        snr_db=snr,
        azimuth_rate=360,
        sample_rate=WINDOWS * snapshots,
    )
    one_turn = Input(
        "the simulator",
        len(layout),
        layout,
        None,
        frequency,
        WINDOWS * snapshots,
        radio=source,
        duration=1,
    )
    records = records_by_method(Station(one_turn, Settings(snapshots=snapshots)), {"": layout})
    found = {method: Estimates(each["found"]) for (method, _), each in records.items()}
    azimuth = 360 * (np.arange(WINDOWS) + (snapshots - 1) / (2 * snapshots)) / WINDOWS

    columns = {"true_azimuth": azimuth}
    columns |= {
        f"{m}_azimuth": np.where(f.has_azimuth, f.azimuth, np.nan) for m, f in found.items()
    }
    columns["true_elevation"] = np.full(WINDOWS, elevation)
    columns |= {f"{m}_elevation": np.where(f.valid, f.elevation, np.nan) for m, f in found.items()}
    shown = slice(WINDOWS // ROWS // 2, None, WINDOWS // ROWS)
    with options.table_file(output) as file:
        file.write(format_header(name.replace("-", "_") for name in columns))
        write_rows(file, {name: values[shown] for name, values in columns.items()}, [2] * 6)

    setting = f"{layout.elements} elements, {snr:g} dB, {snapshots} snapshots"
    options.say(f"\n{WINDOWS} windows; {setting}; kernels on {vector_target()}")
    for method, each in found.items():
        options.say(
            f"{method.upper():>8}: RMS error {rms(azimuth_error(each.azimuth, azimuth)):.2f} deg "
            f"in azimuth, {rms(each.elevation - elevation):.2f} in elevation; "
            f"{each.valid.mean():.0%} valid"
        )
    plot_errors(
        plot,
        f"A source circles the array: {setting}",
        azimuth,
        elevation,
        {m.upper(): f for m, f in found.items()},
    )
    options.say(f"The plot is in {plot}")
