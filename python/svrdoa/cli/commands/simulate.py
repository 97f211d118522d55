"""svrdoa simulate"""

from __future__ import annotations

import math
import shutil
import threading
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

import click

from .. import options, values

PIECE = 1 << 16  # samples
LABEL_DEGREES = 0.1  # a moving source gets a new label after this much
MAX_LABELS = 50_000


def _per_source(name: str, default: Any, help: str, **more: Any) -> options.Decorator:
    declarations = name.split()
    return click.option(*declarations, multiple=True, default=[default], help=help, **more)


@click.command()
@click.argument("name", required=False)
@click.option("-o", "--output", type=options.FILE, help="The same as NAME.")
@options.array_options("kraken:0.2")
@click.option("--frequency", type=values.Hertz(), default="433.92M")
@click.option(
    "--rate", type=values.Hertz(), help="The sample rate.  [default: 1M; a server's 2.4M]"
)
@click.option("--duration", type=values.Positive(), default=0.1, help="Seconds.")
@_per_source("--azimuth", 60.0, "Degrees. Repeat it for more sources.")
@_per_source("--elevation", 0.0, "Degrees up from the horizon.")
@_per_source("--snr --snr-db snr_db", 20.0, "Per element, in dB.")
@_per_source("--signal", "noise", "What a source sends.", type=click.Choice(["noise", "tone"]))
@click.option("--tone-offset", multiple=True, type=values.Hertz(positive=False), help="Of a tone.")
@_per_source("--azimuth-rate", 0.0, "Degrees per second.")
@_per_source("--elevation-rate", 0.0, "Degrees per second.")
@_per_source("--echo", 0.0, "The amplitude of the first source's echo, over that source's.")
@_per_source("--echo-azimuth", 150.0, "Degrees. Repeat it for more echoes.")
@_per_source("--echo-elevation", 0.0, "Degrees.")
@_per_source("--echo-phase", 0.0, "Degrees by which the echo leads.")
@click.option("--sweep", type=click.IntRange(1, 3600), help="Dwell at this many azimuths in turn.")
@options.fault_options
@click.option("--datatype", default="cf32_le", help="A complex SigMF datatype, such as cu8.")
@click.option("--seed", type=click.IntRange(0), default=0)
def simulate(
    name: str | None,
    output: Path | None,
    frequency: float,
    rate: float | None,
    duration: float,
    datatype: str,
    tone_offset: tuple[float, ...],
    sweep: int | None,
    **scene: Any,
) -> None:
    """Write a simulated SigMF recording, NAME, with its true angles as annotations.

    Give each source option once for all the sources, or once for each. With --sweep there is one
    source, which goes round from --azimuth, or across the --azimuth-range, at each --elevation,
    for --duration at every stop.

    If NAME is kraken://127.0.0.1 or heimdall://127.0.0.1, it stands in for that server instead.
    """
    from ...formats.datatype import Datatype
    from ...formats.sigmf_writer import Capture, SigmfWriter
    from ...library.simulation.simulator import Simulator

    path = Path(name) if name else output
    if path is None or (name and output):
        raise click.UsageError("give the recording's name, once")
    layout, stored = options.pop_array(scene), Datatype.named(datatype)
    if layout.aperture * frequency / layout.wave_speed < 1e-4:
        raise ValueError(f"the array is a speck at {frequency:g} Hz: give hertz, as in 433.92M")
    serving = name is not None and "://" in name
    rate = rate or (2.4e6 if serving else 1e6)
    faults = options.pop_faults(scene)
    stops: list[dict[str, Any]] = [{}]
    if sweep:
        turns = _sweep_azimuths(layout, scene["azimuth"][0], sweep)
        stops = [{"azimuth": a, "elevation": e} for e in scene["elevation"] for a in turns]
    settings = {"sample_rate": rate, "tone_offset": tone_offset or None, "faults": faults}
    simulator = Simulator(layout, frequency, **scene | stops[0] | settings)
    sources = len(simulator.angles()[0])
    echoes = max(len(value) for name, value in scene.items() if name.startswith("echo"))
    paths = sources - 1 + (1 + echoes * max(scene["echo"])) ** 2
    # Integers keep five deviations of headroom.
    level = 0.2 / math.sqrt((1 + paths * 10 ** (max(scene["snr_db"]) / 10)) / 2)
    if serving:
        _serve(str(name), simulator, frequency, rate, level)
        return

    size = len(stops) * duration * rate * layout.elements * stored.sample_bytes
    if size > (free := shutil.disk_usage(path.resolve().parent).free):
        raise ValueError(f"that is {size / 1e9:.3g} GB, and the disk has {free / 1e9:.3g} GB free")
    count = max(round(duration * rate), 1)

    speed = max(map(abs, scene["azimuth_rate"] + scene["elevation_rate"])) / rate
    steps = (
        min(math.ceil(speed * count / LABEL_DEGREES), MAX_LABELS // (sources * len(stops)), count)
        or 1
    )
    gain = 1.0 if stored.component.kind == "f" else level

    writer = SigmfWriter(path, layout.elements, rate, None, datatype, "Simulated")
    writer.set_array(layout)
    with closing(writer):
        writer.start_capture(Capture(frequency))
        for stop in stops:
            simulator.update(**stop)
            for step in range(steps):
                _write_labelled(writer, simulator, (count + step) // steps, gain)
    options.say(f"wrote {writer.meta_path}: {layout.elements} channels of {writer.count} samples")


def _sweep_azimuths(array: Any, start: float, count: int) -> list[float]:
    """Evenly round the circle from `start`, or else from edge to edge of the field of view."""
    first, last = array.frame.azimuth
    if last - first == 360:
        return [start + 360 * k / count for k in range(count)]
    return [first + (last - first) * k / max(count - 1, 1) for k in range(count)]


def _serve(address: str, *arguments: Any) -> None:
    from ...radios.simulated import SimulatedServer

    with closing(SimulatedServer(address, *arguments)) as server, suppress(KeyboardInterrupt):
        options.say(f"serving at {server.address} until Ctrl-C")
        threading.Event().wait()


def _write_labelled(writer: Any, simulator: Any, count: int, gain: float) -> None:
    """Write `count` samples, labelled with each source's angles at their middle."""
    from ...formats.recording import Label

    def write_up_to(end: int) -> None:
        while writer.count < end:
            writer.write(gain * simulator.generate(min(PIECE, end - writer.count)))

    first = writer.count
    write_up_to(first + count // 2)
    angles = zip(*simulator.angles(), strict=True)
    write_up_to(first + count)
    writer.labels += [
        Label(first, count, float(azimuth), float(elevation), f"source {number}")
        for number, (azimuth, elevation) in enumerate(angles)
    ]
