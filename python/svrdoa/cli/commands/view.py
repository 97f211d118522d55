"""svrdoa view"""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import click

from .. import options


@click.command()
@options.finder_options
@options.gpsd_option
def view(**given: Any) -> None:
    """Show the bearing and the band in a window. A click on the waterfall tunes to that signal.

    INPUT is as for `svrdoa estimate`; a recording plays in real time, again and again.
    """
    options.require_display("svrdoa view", "svrdoa estimate prints a table instead")
    graph, window = open_view(**given)
    graph.run(pump=window.pump)


def open_view(method: str, gpsd: str | None = None, **given: Any) -> tuple[Any, Any]:
    """The flowgraph, which is not yet running, and its window."""
    from ...blocks.band_scanner import band_scanner
    from ...blocks.displays import bearing_display, waterfall_display
    from ...blocks.geotagger import geotagger
    from ...display.window import Window, application
    from ...library.learning.training import train
    from ...station.inputs import open_input
    from ...station.station import Flowgraph

    application()
    settings = options.take(given, *options.CHANNEL_SETTINGS)
    calibrating = options.take(given, *options.CALIBRATION_SETTINGS)
    source = replace(open_input(**given), duration=given["duration"])
    graph = Flowgraph(source, **calibrating, live=True, loop=True)
    layout: Any = source.layout
    model = source.model or train(layout, source.frequency)

    finder = graph.finder(model, method, spectrum=True, **settings)
    tagger = geotagger(source.whereabouts(), gpsd=gpsd)
    display = bearing_display(given["heading"], spectrum=True, status=graph.status)
    graph.connect((finder, 2), display)
    graph.send(finder, tagger)
    graph.send(tagger, display)

    scanner = band_scanner(model.at(source.frequency), source.sample_rate, settling=graph.settling)
    waterfall = waterfall_display(bandwidth=settings["bandwidth"] or 25e3, heading=given["heading"])
    waterfall.widget.show_channel(settings["offset"], settings["bandwidth"])
    graph.attach(scanner, waterfall, outputs=2)
    graph.send(waterfall, finder, "retune", "retune")
    return graph, Window(f"svrdoa: {source.name}", [display.widget, waterfall.widget], [680, 640])
