"""The window of `svrdoa view`: a compass beside a waterfall."""

from __future__ import annotations

from ..blocks.displays import bearing_display, waterfall_display
from ..display.window import Window, application
from ..station.station import Station

CLICKED_BANDWIDTH = 25e3


def open_view(station: Station, method: str = "svr-cfa") -> Window:
    """Adds its chains to a station that is not yet running."""
    application()
    heading, array, settings = station.input.heading, station.input.layout, station.settings

    finder = station.find(method, spectrum=True)
    display = bearing_display(heading, spectrum=True, status=station.status, array=array)
    display.widget.expects_heading = station.expects_heading
    station.connect(finder, display, first=2)
    station.send(station.geotag(finder), display)

    waterfall = waterfall_display(
        bandwidth=settings.bandwidth or CLICKED_BANDWIDTH, heading=heading, array=array
    )
    waterfall.widget.show_channel(settings.offset or 0.0, settings.bandwidth)
    station.connect(station.scan(), waterfall, ports=2)
    station.send(waterfall, finder, "retune", "retune")
    return Window(f"svrdoa: {station.input.name}", [display.widget, waterfall.widget], [680, 640])
