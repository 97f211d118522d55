"""svrdoa serve"""

from __future__ import annotations

import contextlib
import socket
import threading
from pathlib import Path
from typing import Any

import click

from .. import options
from ..running import run

PORT = click.IntRange(0, 65535)


@click.command()
@options.finder_options
@options.sources_option()
@options.pool_option
@options.gpsd_option
@click.option("--station", "name", default="NOCALL", help="This station's name.")
@click.option("--host", default="127.0.0.1", help="To listen on; 0.0.0.0 lets anyone nearby in.")
@click.option("--port", type=PORT, default=8081, help="Of the web server.")
@click.option("--publish", type=PORT, metavar="PORT", help="Also send bearings over ZeroMQ.")
@click.option("--log", type=options.FILE, help="Also append them to this survey.")
@click.option("--loop", is_flag=True, help="Play a recording again and again.")
def serve(
    method: str,
    gpsd: str | None,
    name: str,
    host: str,
    port: int,
    publish: int | None,
    log: Path | None,
    loop: bool,
    **given: Any,
) -> None:
    """Run a station: serve bearings to the KrakenSDR phone app, DF-Aggregator and others.

    INPUT is as for `svrdoa estimate`; a recording plays in real time. It runs until --duration
    or Ctrl-C. With --sources it serves and logs the best track, and publishes every one.
    """
    from ...blocks.bearing_server import bearing_server
    from ...blocks.survey_sink import survey_sink
    from ...station.station import Station
    from ...station.tuning import open_tuned

    settings = options.pop_settings(given)
    # First of all, so that clients get whole replies while a radio is still calibrating.
    with contextlib.closing(bearing_server(port, name, host)) as server:
        _announce(server.web)
        source, settings = open_tuned(settings, given)
        if source.array and source.array.frame.mast:
            raise ValueError(
                "an upright line tells only the elevation, so it has no bearing to serve: "
                "svrdoa estimate prints its elevations"
            )
        if not (gpsd or source.poses().known.heading_deg):
            options.say("There is no --heading or --gpsd, so angles are from the array's +x axis")
        station = Station(
            source, settings, live=True, loop=loop, gpsd=gpsd, name=name, notices=options.notices()
        )
        tagger = station.geotag(station.find(method, driving=True))
        station.send(tagger, server)
        if log:
            station.send(tagger, survey_sink(log, every_track=False))
        if publish is not None:
            station.send(tagger, _publisher(server.web.host, publish), "in")
        if run(station) and not source.duration:
            options.say(f"{source.name} has ended; its last bearing is served until Ctrl-C")
            with contextlib.suppress(KeyboardInterrupt):
                threading.Event().wait()


def _announce(web: Any) -> None:
    host = f"{socket.gethostname()}.local" if web.host in ("0.0.0.0", "::") else web.host
    base = f"http://{f'[{host}]' if ':' in host else host}:{web.port}"
    options.say(f"serving {base}/DOA_value.html, /doa.xml and /doa.json")
    options.say(
        "Only this computer can reach it. For a phone, add --host 0.0.0.0"
        if web.is_private
        else "On a phone in the same network, give the app this computer's address, which "
        "`hostname -I` prints. There is no password"
    )


def _publisher(host: str, port: int) -> Any:
    from gnuradio import zeromq

    try:
        sink = zeromq.pub_msg_sink(f"tcp://{host}:{port or '*'}", 100, True)
    except RuntimeError as error:
        raise OSError(f"cannot publish on port {port} of {host}: {error}") from None
    options.say(f"publishing at {sink.last_endpoint()}")
    return sink
