"""Options that several subcommands share."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import click

from ..library.files import atomic_write
from .values import Angles, Finite, Hertz, Place, Positive, Sources

RECORDING_SUFFIXES = (".sigmf", ".sigmf-meta", ".sigmf-data", ".sigmf-collection", ".iqf", ".wav")
FILE = click.Path(dir_okay=False, path_type=Path)
Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]


def take(given: dict[str, Any], *names: str) -> dict[str, Any]:
    """Move some of a command's arguments into a dictionary of their own."""
    return {name: given.pop(name) for name in names}


def together(*options: Decorator) -> Decorator:
    """One decorator from several."""

    def decorate(command: Callable[..., Any]) -> Callable[..., Any]:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def array_options(default: str | None = None) -> Decorator:
    """The array and its field of view."""
    return together(
        click.option(
            "--array",
            default=default,
            metavar="ARRAY",
            help="uca:N:RADIUS, ula:N:SPACING, ura:ROWS:COLUMNS:SPACING, kraken:RADIUS, "
            "kerberos:RADIUS, or a CSV file with the columns x,y and optionally z."
            + ("" if default else "  [default: the recording's own geometry]"),
        ),
        click.option(
            "--azimuth-range",
            type=Angles(),
            help="Where sources can be, counter-clockwise from A to B.  [default: all round]",
        ),
        click.option(
            "--elevation-range",
            type=Angles(),
            help="Likewise; 0,0 is on the ground.  [default: 0,90 if level, or else -90,90]",
        ),
        click.option(
            "--allow-ambiguous", is_flag=True, help="Run even if two directions look alike."
        ),
    )


def pop_array(given: dict[str, Any]) -> Any:
    """Take `array_options` and any --wave-speed out of a command's arguments, as an Array."""
    from ..formats.geometry import parse_array
    from ..library.arrays.array import SPEED_OF_LIGHT

    array = parse_array(given.pop("array"), given.pop("wave_speed", None) or SPEED_OF_LIGHT)
    return array.viewing(**take(given, *array.view))


inputs_argument = click.argument("inputs", nargs=-1, required=True, metavar="INPUT...")

recording_options = together(
    array_options(),
    click.option(
        "--frequency",
        type=Hertz(),
        help="To tune to, in place of the file's, or to pick from real WAV.",
    ),
    click.option("--rate", type=Hertz(), help="The sample rate, in place of the file's."),
    click.option("--wave-speed", type=Positive(), help="In m/s: about 343 for sound."),
    click.option("--duration", type=Positive(), help="Stop after this many seconds of input."),
    click.option("--raw-datatype", help="Of raw files.  [default: by suffix, or cf32_le]"),
    click.option("--track", type=FILE, help="Where the array went: GPX, NMEA or a table."),
)


input_options = together(
    recording_options,
    click.option("--model", type=FILE, help="A saved model, in place of the ideal array."),
)


radio_options = together(
    click.option("--gain", metavar="DB", help="Of a radio; a KrakenSDR also takes auto."),
    click.option(
        "--channels", type=click.IntRange(2, 64), help="Of a radio or of WAV, without --array."
    ),
)
whereabouts_options = together(
    click.option("--heading", type=Finite(), help="Of +x, in degrees clockwise from true north."),
    click.option("--place", type=Place(), help="Where the array is."),
)
gpsd_option = click.option("--gpsd", metavar="HOST[:PORT]", help="For the place and the heading.")
picture_options = together(
    click.option("--plot", type=FILE, help="Draw it in this PNG file."),
    click.option("--geojson", type=FILE, help="Write it as GeoJSON."),
    click.option("--html", type=FILE, help="Write it as a web map."),
)
signal_option = click.option(
    "--tx-id", multiple=True, help="Of several signals, the one with this tx_id or these hertz."
)
map_method_option = click.option(
    "--method", type=click.Choice(["auto", "segmented", "gp"]), default="auto"
)

selection_options = together(
    click.option(
        "--offset",
        type=Hertz(positive=False),
        help="Of the channel.  [default: 0, or a radio is tuned to one side]",
    ),
    click.option("--bandwidth", type=Hertz(), help="Of the channel.  [default: the whole band]"),
    click.option("--keep-dc", is_flag=True, help="For a steady carrier exactly at the centre."),
)
channel_options = together(
    click.option(
        "--snapshots",
        type=click.IntRange(1),
        help="Samples per window.  [default: 1024, or about 10 ms of a narrow channel]",
    ),
    selection_options,
)
judging_options = together(
    click.option("--squelch", type=Finite(), metavar="DB", help="The least SNR of a signal."),
    click.option("--background", metavar="RECORDING", help="The band without the signal."),
)
method_option = click.option("--method", type=click.Choice(["svr-cfa", "music"]), default="svr-cfa")
overlap_option = click.option(
    "--overlap", type=click.IntRange(0), default=0, help="Samples that windows share."
)
pool_option = click.option(
    "--pool/--no-pool",
    default=True,
    help="On a drive, pool the windows along the road, which separates echoes.",
)
output_option = click.option("-o", "--output", type=FILE, help="Write the table to this file.")


def sources_option(default: str | None = None) -> Decorator:
    return click.option(
        "--sources",
        type=Sources(),
        default=default,
        help="How many to find in each window; auto counts them."
        + ("" if default else "  [default: the strongest alone]"),
    )


def say(message: str) -> None:
    """Messages go to standard error, so that tables stay clean."""
    click.echo(message, err=True)


def notices() -> Any:
    """For a station, so that what it finds wrong is said here."""
    from ..station.notices import Notices

    return Notices(say)


def has_display() -> bool:
    return sys.platform != "linux" or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY")))


def require_display(name: str, otherwise: str) -> None:
    if not (has_display() or os.environ.get("QT_QPA_PLATFORM")):
        raise click.ClickException(f"{name} needs a display; {otherwise}")


def protect(output: Path | None, inputs: list[Any]) -> None:
    """Refuse an output that would replace a recording, or any of the inputs."""
    if output is None or not output.exists():
        return
    is_input = any(path and Path(path).exists() and output.samefile(path) for path in inputs)
    if is_input or output.resolve().suffix in RECORDING_SUFFIXES:
        raise ValueError(f"{output} is an input or a recording, and is never overwritten")


@contextmanager
def table_file(output: Path | None, live: bool = False) -> Iterator[BinaryIO]:
    """A radio's table is written in place, since it cannot be made again after a kill."""
    if output is None or output == Path("-"):
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
    elif live:
        with output.open("wb") as log:
            yield log
    else:
        with atomic_write(output) as file:
            yield file


fault_options = together(
    click.option("--gain-error", "gain_db", default=0.0, help="Of each channel, in dB RMS."),
    click.option("--phase-error", "phase_deg", default=0.0, help="Of each channel, degrees RMS."),
    click.option("--position-error", "position_m", default=0.0, help="In metres RMS."),
    click.option("--coupling", default=0.0, help="Its magnitude between neighbours."),
    click.option("--pattern", default=0.0, help="The RMS ripple of each element's gain."),
    click.option("--dead", type=int, multiple=True, help="A channel that has noise alone."),
    click.option("--fault-seed", type=click.IntRange(0), default=0, help="Which array they make."),
)


def pop_faults(given: dict[str, Any]) -> Any:
    """Take the values of `fault_options` out of a command's arguments, as Faults."""
    from ..library.simulation.faults import Faults

    names = ("gain_db", "phase_deg", "position_m", "coupling", "pattern", "dead", "fault_seed")
    return Faults(*take(given, *names).values())


saved_calibration_options = together(
    click.option("--calibration", type=FILE, help="A file from svrdoa calibrate."),
    click.option("--repeatable", is_flag=True, help="Trust the calibration after a restart."),
)
calibration_options = together(
    saved_calibration_options,
    click.option(
        "--calibrate-from",
        type=float,
        metavar="AZIMUTH",
        help="Calibrate on the first samples, from a source at this azimuth.",
    ),
)


def pop_settings(given: dict[str, Any]) -> Any:
    """Take the channel's and the calibration's options out of a command's arguments."""
    from dataclasses import fields

    from ..station.settings import Settings

    own = take(given, *(each.name for each in fields(Settings) if each.name in given))
    return Settings(**{name: value for name, value in own.items() if value is not None})


#: Of the commands that run a direction finder on any input.
finder_options = together(
    inputs_argument,
    input_options,
    radio_options,
    whereabouts_options,
    channel_options,
    calibration_options,
    judging_options,
    method_option,
    click.option(
        "--wideband/--narrowband",
        default=None,
        help="Combine frequency bins, each at its own wavelength.  [default: if the channel is "
        "wider than a fifth of its frequency]",
    ),
)
