"""svrdoa demo"""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

from .. import options, values
from ..running import run

WINDOWS = 720
ROWS = 12
USUAL_ELEVATION = 30.0


@click.command()
@options.array_options("kraken:0.25")
@click.option("--frequency", type=values.Hertz(), default="433.92M")
@click.option("--elevation", type=values.Finite(), help="Of the source.  [default: 30, if in view]")
@click.option("--snr", default=10.0, help="Per element, in dB.")
@click.option(
    "--snapshots", type=click.IntRange(2, 100_000), default=64, help="Samples per window."
)
@click.option("--plot", type=options.FILE, help="The picture's file.  [default: svrdoa-demo.png]")
@click.option("--window/--no-window", default=None, help="[default: with a display, and no file]")
@options.output_option
def demo(
    frequency: float,
    elevation: float | None,
    snr: float,
    snapshots: int,
    plot: Path | None,
    window: bool | None,
    output: Path | None,
    **given: Any,
) -> None:
    """Try SVR-CFA and MUSIC on a simulated source. It needs no radio.

    With a display it opens a window, where you can drag two sources and an echo about, and
    change the array's faults. Without one it follows a source once across the field of view,
    prints a table and saves a plot.
    """
    for path in (plot, output):
        options.protect(path, [given["array"]])
    layout = options.pop_array(given)
    if elevation is None:
        low, high = layout.frame.elevation
        elevation = USUAL_ELEVATION if low <= USUAL_ELEVATION < high else (low + high) / 2
    scene = layout, frequency, elevation, snr, snapshots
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
    from ...library.kernels import vector_target
    from ...plots.figures import plot_errors
    from ...station.inputs import Input
    from ...station.labelled import records_by_method
    from ...station.settings import Settings
    from ...station.station import Station

    first, last = layout.frame.azimuth
    source = uca_source(
        layout,
        frequency,
        azimuth=first,
        elevation=elevation,
        snr_db=snr,
        azimuth_rate=last - first,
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
    station = Station(one_turn, Settings(snapshots=snapshots), notices=options.notices())
    records = records_by_method(station, {"": layout})
    share = (np.arange(WINDOWS) + (snapshots - 1) / (2 * snapshots)) / WINDOWS
    azimuth = (first + (last - first) * share) % 360
    found = {
        method: _nearer_answers(each["found"], azimuth, elevation)
        for (method, _), each in records.items()
    }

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
    if layout.has_mirror:
        options.say("This array gives two answers, and the one nearer to the truth is shown")
    for method, each in found.items():
        errors = {
            "azimuth": azimuth_error(each.azimuth, azimuth)[each.has_azimuth],
            "elevation": (each.elevation - elevation)[each.valid],
        }
        scores = [f"{rms(own):.2f} deg in {angle}" for angle, own in errors.items() if len(own)]
        options.say(
            f"{method.upper():>8}: RMS error {', '.join(scores) or 'unknown'}; "
            f"{each.valid.mean():.0%} valid"
        )
    plot_errors(
        plot,
        f"A source moves round the array: {setting}",
        azimuth,
        elevation,
        {m.upper(): f for m, f in found.items()},
    )
    options.say(f"The plot is in {plot}")


def _nearer_answers(records: Any, azimuth: Any, elevation: float) -> Any:
    """As Estimates, with the mirror answer in place of the first where it is nearer the truth."""
    import numpy as np

    from ...library.angles import unit_vectors
    from ...library.estimators.estimates import Estimates

    truth, shown = unit_vectors(azimuth, elevation), records.copy()
    own, mirror = (
        np.sum(truth * unit_vectors(records[f"{side}azimuth"], records[f"{side}elevation"]), axis=0)
        for side in ("", "mirror_")
    )
    for angle in ("azimuth", "elevation"):
        shown[angle] = np.where(mirror > own, records[f"mirror_{angle}"], records[angle])
    return Estimates(shown)
