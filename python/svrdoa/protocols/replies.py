"""A bearing as the KrakenSDR software words it for its phone app and for DF-Aggregator."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any
from xml.etree import ElementTree

import numpy as np

from ..formats.estimate_table import printable, text_cell
from ..library.estimators.records import FIELDS

LEAST_LOBE = 5.0  # degrees from the peak to half power
#: In dB. A reader that takes the spectrum's peak must find the angle that is stated.
MIRROR_LOSS = 0.1
JSON_NAMES = (*(name for name in FIELDS if name != "valid"), "lat", "lon")


class Replies:
    """bearing: a `doa` message with `time_s` in Unix seconds, or as much of one as is known."""

    def __init__(self, station: str, bearing: Mapping[str, Any]) -> None:
        self._station = printable(station)
        self._warning = str(bearing.get("warning", ""))
        self._known = {
            name: value
            for name, value in bearing.items()
            if isinstance(value, int | float) and abs(value) < 1e18
        }
        self._milliseconds = round(1000 * self._get("time_s"))
        self._azimuth = round(self._get("azimuth_deg"), 1) % 360
        self._power = min(max(self._known.get("power_db", -100.0), -100.0), 0.0)
        # With a place and no heading, a map would draw a wrong line; 0, 0 says "no fix".
        placed = self._known.keys() >= {"lat", "lon", "heading_deg"}
        self._lat, self._lon = (self._get(name) if placed else 0.0 for name in ("lat", "lon"))

        self._spectrum = np.zeros(360)
        if "azimuth_deg" in self._known:
            width = np.radians(min(max(2 * self._get("azimuth_std_deg"), LEAST_LOBE), 90))
            # The replies have room for one angle, so only the spectrum can show a mirror.
            peaks = [[self._azimuth], [self._known.get("mirror_azimuth_deg", self._azimuth)]]
            chords = 2 * np.sin(np.radians(np.arange(360) - peaks) / 2)
            loss = np.min(10 * np.log10(1 + (chords / width) ** 2) + [[0], [MIRROR_LOSS]], axis=0)
            self._spectrum = loss.max() - loss
        linear = 10 ** (self._spectrum / 10)
        self._confidence = float(10 * np.log10(linear.max() / linear.mean()))

    def _get(self, name: str) -> float:
        return float(self._known.get(name, 0.0))

    def csv(self) -> bytes:
        """377 fields. The angle is clockwise, and the spectrum runs counter-clockwise."""
        heading = f"{self._get('heading_deg'):.1f}"
        fields = [
            self._milliseconds,
            f"{360 - self._azimuth:.1f}",
            f"{self._confidence:.2f}",
            f"{self._power:.1f}",
            round(self._get("frequency_hz")),
            "UCA",
            0,
            text_cell(self._station.translate(str.maketrans(',;"', "  '"))),  # it has no quoting
            f"{self._lat:.7f}",
            f"{self._lon:.7f}",
            heading,
            heading,
            "GPS",
            *"RRRR",
            *(f"{level:.2f}" for level in self._spectrum),
        ]
        return (", ".join(map(str, fields)) + " \n").encode()

    def xml(self) -> bytes:
        """The angle is counter-clockwise."""
        fields = {
            "STATION_ID": self._station,
            "TIME": self._milliseconds,
            "GPS_TIME": 0,
            "FREQUENCY": round(self._get("frequency_hz")) / 1e6,
            "LOCATION": {
                "LATITUDE": f"{self._lat:.7f}",
                "LONGITUDE": f"{self._lon:.7f}",
                "HEADING": f"{self._get('heading_deg'):.1f}",
                "SPEED": f"{self._get('speed'):.1f}",
            },
            "DOA": f"{self._azimuth:.1f}",
            "PWR": f"{self._power + 100:.1f}",
            "CONF": int(100 * self._confidence),
            "LATENCY": 0,
            "PROCESSING_TIME": 0,
            "ADC_OVERDRIVE": int("overloaded" in self._warning),
            "NUM_CORRELATED_SOURCES": 0,
            "SNR_DB": f"{self._get('snr_db'):.1f}",
        }
        return ElementTree.tostring(_element("DATA", fields))

    def json(self, status: str, now: float) -> bytes:
        """The message's own names, with null for what is unknown."""

        valid = "azimuth_deg" in self._known
        own: dict[str, Any] = {"station": self._station, "status": status, "valid": valid}
        own["warning"] = self._warning
        own["age_s"] = round(now - self._get("time_s"), 3) if valid else None
        return json.dumps(own | {name: self._known.get(name) for name in JSON_NAMES}).encode()


def _element(tag: str, content: Any) -> ElementTree.Element:
    element = ElementTree.Element(tag)
    if isinstance(content, dict):
        element.extend([_element(*child) for child in content.items()])
    else:
        element.text = str(content)
    return element
