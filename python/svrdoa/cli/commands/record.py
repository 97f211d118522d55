"""svrdoa record"""

from pathlib import Path
from typing import Any

import click

from .. import options
from ..running import run


@click.command()
@options.inputs_argument
@options.recording_options
@options.radio_options
@options.whereabouts_options
@options.gpsd_option
@click.option("--datatype", default="cf32_le", help="A complex SigMF datatype, such as ci16_le.")
@click.option("-o", "--output", type=options.FILE, required=True, help="The recording's name.")
def record(output: Path, datatype: str, **given: Any) -> None:
    """Save a radio's channels as a SigMF recording, until --duration or Ctrl-C.

    INPUT is as for `svrdoa estimate`. The recording stays readable if the program is killed or
    the disk fills up. An existing one is never replaced. With --gpsd it holds the track of
    the drive, and needs no --track later.
    """
    from ...blocks.recording_sink import recording_sink
    from ...formats.sigmf_writer import SigmfWriter
    from ...library.arrays.array import SPEED_OF_LIGHT
    from ...station.flowgraph import Flowgraph
    from ...station.inputs import open_input

    SigmfWriter(output, 1, datatype=datatype)  # refuses a bad name before the radio is touched
    source = open_input(**given, keep_fixes=True).whole_band("a copy")
    if source.track:
        raise ValueError(
            "a radio's track comes from --gpsd; give --track when you use the recording"
        )
    sink = recording_sink(
        output,
        source.array or source.channels,
        source.sample_rate,
        datatype=datatype,
        heading=source.heading,
        place=source.place,
        poses=source.recording.poses() if source.recording else None,
        gpsd=source.gpsd,
    )
    stated = given["wave_speed"] or (source.recording and source.recording.wave_speed)
    sink.writer.set_waves(stated or SPEED_OF_LIGHT, source.is_real)
    if source.recording and (track := source.recording.track):
        first = source.recording.timeline()[0][0]
        sink.writer.set_track(track.shifted(-first).stating(source.recording.stated_pose))
    graph = Flowgraph(source, live=bool(source.gpsd), notices=options.notices())
    graph.attach(sink)
    graph.watch_for_clipping()
    run(graph, progress=True)
    options.say(
        f"wrote {sink.writer.meta_path}: {source.channels} channels of {sink.writer.count} samples"
    )
    if sink.track_log and sink.track_log.count:
        options.say(f"It holds {sink.track_log.count} fixes")
    elif sink.track_log:
        options.say("Warning: gpsd gave no track, so the recording needs --track to have bearings")
