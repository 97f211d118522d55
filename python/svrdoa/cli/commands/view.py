"""svrdoa view"""

from __future__ import annotations

from typing import Any

import click

from .. import options
from ..running import run


@click.command()
@options.finder_options
@options.sources_option()
@options.gpsd_option
def view(method: str, gpsd: str | None, **given: Any) -> None:
    """Show the bearing and the band in a window. A click on the waterfall tunes to that signal.

    INPUT is as for `svrdoa estimate`; a recording plays in real time, again and again.
    """
    options.require_display("svrdoa view", "svrdoa estimate prints a table instead")
    from ...station.station import Station
    from ...station.tuning import open_tuned
    from ...windows.view import open_view

    source, settings = open_tuned(options.pop_settings(given), given)
    station = Station(source, settings, live=True, loop=True, gpsd=gpsd, notices=options.notices())
    run(station, window=open_view(station, method))
