"""svrdoa calibrate"""

from pathlib import Path
from typing import Any

import click

from .. import options


@click.command()
@options.inputs_argument
@options.recording_options
@options.radio_options
@options.selection_options
@options.saved_calibration_options
@click.option(
    "--azimuth",
    "--calibrate-from",
    type=float,
    help="Of the source.  [default: it is on a splitter]",
)
@click.option("--splitter", is_flag=True, help="It is on one, even if it looks like a wave.")
@click.option("--elevation", type=click.FloatRange(-90, 90), default=0.0, help="Of the source.")
@click.option("--samples", type=click.IntRange(512, 1 << 22), default=1 << 18, help="At most.")
@click.option(
    "--snapshots", type=click.IntRange(512, 1 << 22), help="Instead, at the channel's rate."
)
@click.option("-o", "--output", type=options.FILE, default="calibration.json")
def calibrate(
    azimuth: float | None,
    splitter: bool,
    elevation: float,
    samples: int,
    output: Path,
    **given: Any,
) -> None:
    """Measure each channel's gain, phase and delay, and save them for --calibration.

    INPUT is as for `svrdoa estimate`, with one signal fed to every channel through a splitter,
    or with one source at a known --azimuth. With --calibration, it measures and prints what that
    one leaves uncorrected, and saves the two together.

    INPUT may also be the cables' Touchstone files, in the channels' order, with --frequency.
    """
    from ...formats.touchstone import is_touchstone

    if splitter and azimuth is not None:
        raise click.UsageError("give --azimuth or --splitter, not both")
    settings = options.pop_settings(given)
    if all(map(is_touchstone, given["inputs"])):
        found, whole = _from_cables(settings, given, output)
    else:
        found, whole = _measured(settings, given, output, samples, azimuth, elevation, splitter)
    whole.save(output)
    click.echo("channel,gain_db,phase_deg,delay_samples")
    for channel, row in enumerate(zip(found.gain_db, found.phase_deg, found.delay, strict=True)):
        click.echo("{},{:.3f},{:.2f},{:.4f}".format(channel, *row))
    where = f", for {whole.scope()}" if whole.frequency else ""
    options.say(f"Saved {output}{where}")


def _from_cables(settings: Any, given: dict[str, Any], output: Path) -> tuple[Any, Any]:
    """The cables' calibration, and that together with the receiver's."""
    from ...formats.touchstone import read_cables
    from ...library.arrays.calibration import Calibration

    options.protect(output, list(given["inputs"]))
    earlier = Calibration.load(settings.calibration) if settings.calibration else None
    frequency = given["frequency"] or (earlier and earlier.frequency)
    if not frequency:
        raise ValueError("Touchstone files need the --frequency that the receiver is tuned to")
    cables = read_cables(given["inputs"], frequency, given["rate"])
    if earlier is None:
        return cables, cables
    if len(earlier.delay) != len(cables.delay):
        raise ValueError(
            f"{settings.calibration} has {len(earlier.delay)} channels, not {len(cables.delay)}"
        )
    if earlier.frequency is None:
        raise ValueError(f"{settings.calibration} does not say which frequency it is for")
    return cables, earlier.at(frequency).after(cables)


def _measured(
    settings: Any,
    given: dict[str, Any],
    output: Path,
    samples: int,
    azimuth: float | None,
    elevation: float,
    splitter: bool,
) -> tuple[Any, Any]:
    """What the samples show, and that together with any earlier calibration."""
    from ...station.station import Station
    from ...station.tuning import open_tuned

    source, settings = open_tuned(settings, given)
    options.protect(output, source.files)
    if azimuth is not None and source.array is None:
        raise ValueError("--azimuth needs to know where the elements are: give --array")
    station = Station(source, settings, notices=options.notices())
    if settings.snapshots:
        samples = min(round(settings.snapshots * station.decimation()), 1 << 22)
    calibrator = station.calibrate(samples, azimuth, elevation, splitter)
    station.run(until=lambda: calibrator.status() != "calibrating")
    station.check_calibration()
    found = calibrator.calibration
    if found is None:
        raise ValueError(calibrator.failure or f"{source.name} gave too few samples in a row")
    if azimuth is None and not splitter:
        options.say(
            "This assumes a splitter. The samples cannot prove that, and if the signal came off "
            "the air, every bearing will be wrong: then give its --azimuth"
        )
    earlier = station.calibrators[0].calibration if station.calibrators else None
    return found, found.after(earlier) if earlier else found
