"""svrdoa listen"""

from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from .. import options
from ..running import run
from ..values import Finite


@click.command()
@options.inputs_argument
@click.option(
    "--mode",
    type=click.Choice(["nfm", "wfm", "am", "usb", "lsb", "iq"], case_sensitive=False),
    default="nfm",
)
@click.option("--azimuth", type=Finite(), help="To listen to.  [default: the strongest source]")
@click.option("--elevation", type=Finite(), help="With --azimuth.  [default: the source's own]")
@click.option("--method", type=click.Choice(["mvdr", "delay-and-sum"]), default="mvdr")
@click.option("--deemphasis", type=click.IntRange(0, 1000), default=75, help="Of FM, in µs.")
@options.input_options
@options.radio_options
@options.selection_options
@click.option(
    "--snapshots", type=click.IntRange(1), help="Samples per window.  [default: about 20 ms]"
)
@options.calibration_options
@click.option(
    "-o",
    "--output",
    type=options.FILE,
    help="A WAV file; for iq also a SigMF recording; or - for raw samples.  [default: the speaker]",
)
def listen(mode: str, deemphasis: int, output: Path | None, **given: Any) -> None:
    """Demodulate the signal from one direction, with nulls on the others.

    INPUT is as for `svrdoa estimate`. --offset, or a radio's --frequency, gives the carrier. The
    bandwidth is by default 16 kHz for nfm, 200 kHz for wfm, 10 kHz for am and 2.7 kHz for usb and
    lsb. The mode iq writes the beam itself, for any decoder: the whole band, or 25 kHz at an
    offset. An existing file is never replaced.
    """
    from ...station.listening import Listener, usual_bandwidth
    from ...station.sound import check_destination, sound_sink
    from ...station.station import Station
    from ...station.tuning import open_tuned

    aim = options.take(given, "azimuth", "elevation", "method", "snapshots")
    if aim["elevation"] is not None and aim["azimuth"] is None:
        raise ValueError("--elevation needs an --azimuth")
    check_destination(output, mode == "iq")
    asked = options.pop_settings(given)
    width = asked.bandwidth or usual_bandwidth(mode, asked.offset)
    source, settings = open_tuned(replace(asked, bandwidth=width), given)

    station = Station(source, replace(settings, bandwidth=None), notices=options.notices())
    width = settings.bandwidth if source.is_real else asked.bandwidth
    listener = Listener(station, mode, settings.offset or 0.0, width, deemphasis * 1e-6, **aim)
    finished, failure = False, None
    with sound_sink(output, listener.rate, mode == "iq") as sink:
        listener.send_to(sink)
        try:
            finished = run(station, progress=True)
        except (OSError, ValueError) as error:
            # What a radio has given cannot be had again, so it is kept.
            if source.is_stored or not listener.beam.weights().size:
                raise
            failure = error
        if not listener.beam.weights().size:
            raise ValueError(f"{source.name} gave no samples that a beam could be made of")
    if failure:
        raise failure
    if direction := listener.beam.direction():
        options.say("the beam ended at azimuth {:.1f}, elevation {:.1f}".format(*direction))
    else:
        options.say("no source was found, so this is channel 0 alone: give --azimuth")
    if not finished and source.is_stored:
        raise click.exceptions.Exit(130)
