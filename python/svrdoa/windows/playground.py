"""The window of `svrdoa demo`: a faulty array, a model that learns it, and MUSIC that does not."""

from __future__ import annotations

import functools
import math
import threading
import warnings
from typing import Any

import numpy as np

from ..blocks.displays import bearing_display
from ..blocks.uca_source import uca_source
from ..display.field_of_view import elevations_of, tells_elevation
from ..display.window import Range, Sliders, Window, application
from ..library.angles import azimuth_error
from ..library.arrays.array import Array
from ..library.kernels import covariance
from ..library.learning.sweep import Sweep
from ..library.learning.training import train
from ..library.simulation.faults import Faults
from ..library.simulation.simulator import Simulator
from ..station.inputs import Input
from ..station.settings import Settings
from ..station.station import Station

WINDOWS_PER_SECOND = 50
FIRST_AZIMUTH = 20
DEGREES = "{:.0f}\N{DEGREE SIGN}"
FAULTS = {
    "phase_deg": (f"cable phase error: {DEGREES}", 0, 25, 60, 1),
    "gain_db": ("gain error: {:.1f} dB", 0, 1, 4, 0.1),
    "coupling": ("coupling: {:.2f}", 0, 0.25, 0.5, 0.01),
    "pattern": ("pattern ripple: {:.2f}", 0, 0.1, 0.3, 0.01),
}
SILENT = -21  # dB; the left end of the second source's slider
#: The rings on the compass: the setting that each drags, and the one that makes it heard.
HANDLES = {
    "A": ("azimuth", "snr_db"),
    "B": ("second_azimuth", "second_snr_db"),
    "E": ("echo_azimuth", "echo"),
}
FIRST_ECHO = 0.5
NOTE = (
    "The rings are the truth: two sources, A and B, and E, an echo of A. Drag them round.\n\n"
    "SVR-CFA has learned this array from a turntable sweep. MUSIC takes it to be ideal, and so "
    "does the blue spectrum."
)
RAISED_ECHO = "\n\nSo few elements see through an echo only near the horizon. Lower the elevation."


def _turntable_directions(array: Array) -> tuple[np.ndarray, ...]:
    """A grid of azimuths and elevations over the field of view, which stays off the poles."""
    (first, last), (low, high) = array.frame.azimuth, np.clip(array.frame.elevation, -70, 70)
    azimuths = np.linspace(first, last, 36, endpoint=last - first < 360)
    return tuple(np.meshgrid(azimuths, np.linspace(low, high, 1 + math.ceil((high - low) / 25))))


def _scene_ranges(array: Array, elevation: float, snr_db: float) -> dict[str, Range]:
    """The sliders of the sources and the echo, which keep to the field of view."""
    (first, last), (low, high) = array.frame.azimuth, elevations_of(array)
    azimuth = FIRST_AZIMUTH if array.sees(FIRST_AZIMUTH, low) else round((first + last) / 2)
    # An array that assumes an elevation would look wrong at any other.
    elevation = elevation if tells_elevation(array) else array.frame.elevation[0]

    def around(name: str, share: float) -> Range:
        """It starts this share of the view on from the first source."""
        start = round(
            first + ((azimuth - first) % 360 + share * (last - first)) % (last - first + 1)
        )
        return f"azimuth of {name}: {DEGREES}", first, start, min(last, first + 359), 1

    return {
        "elevation": (f"elevation: {DEGREES}", low, min(max(elevation, low), high), high, 1),
        "azimuth": around("A", 0),
        "snr_db": ("SNR of A: {:.0f} dB", -20, snr_db, 40, 1),
        "second_azimuth": around("B", 2 / 3),
        "second_snr_db": ("SNR of B: {:.0f} dB", SILENT, SILENT, 40, 1),
        "echo_azimuth": around("E", 1 / 4),
        "echo": ("amplitude of E: {:.2f}", 0, 0, 0.95, 0.05),
        "echo_phase": (f"phase of E: {DEGREES}", 0, 0, 360, 5),
    }


class Playground:
    def __init__(
        self, array: Array, frequency: float, elevation: float, snr_db: float, snapshots: int
    ) -> None:
        application()
        self._array, self._frequency = array, frequency
        self._faults = {name: float(own[2]) for name, own in FAULTS.items()}
        self._learned: dict[str, float] = {}
        self._learner = threading.Thread()

        scene = _scene_ranges(array, elevation, snr_db)
        self._values = {name: own[2] for name, own in scene.items()}
        rate = WINDOWS_PER_SECOND * snapshots
        self._source = uca_source(
            array, frequency, sample_rate=rate, faults=self._now(), **self._sources()
        )
        # The usual buffer holds seconds of so slow a stream, and a drag would show that late.
        self._source.set_max_output_buffer(max(4 * snapshots, 512))
        source = Input(
            "the simulator", len(array), array, None, frequency, rate, radio=self._source
        )
        self.station = Station(source, Settings(snapshots=snapshots, sources="auto"), live=True)
        self._finder = self.station.find("svr-cfa")
        music = self.station.find("music", spectrum=True)
        self.display = bearing_display(
            spectrum=True, names=("learned SVR-CFA", "ideal MUSIC"), array=array
        )
        self.station.connect(music, self.display, first=2)
        self.station.send(self._finder, self.display)
        self.station.send(music, self.display, "compare")

        self.controls = Sliders(
            scene | FAULTS, self._change, self._note, {"second_snr_db": "B is off"}
        )
        self.handles = {
            name: self.display.widget.compass.add_handle(name, functools.partial(self._drag, name))
            for name in HANDLES
        }
        self._place_handles()
        self.window = Window("svrdoa demo", [self.display.widget, self.controls], [860, 380])

    def _now(self) -> Faults:
        return Faults(**self._faults)  # type: ignore[arg-type]

    def _change(self, name: str, value: float) -> None:
        if name in FAULTS:
            self._faults = self._faults | {name: value}
            self._source.set_faults(self._now())
            return
        self._values[name] = value
        self._source.update(**self._sources())
        self._place_handles()

    def _is_heard(self, handle: str) -> bool:
        return {"B": self._values["second_snr_db"] > SILENT, "E": self._values["echo"] > 0}.get(
            handle, True
        )

    def _sources(self) -> dict[str, Any]:
        """The simulator's settings. Every path has the same elevation."""
        own = self._values
        return {
            "azimuth": [own["azimuth"], own["second_azimuth"]],
            "snr_db": [own["snr_db"], own["second_snr_db"] if self._is_heard("B") else -math.inf],
            "echo_elevation": own["elevation"],
        } | {name: own[name] for name in ("elevation", "echo", "echo_azimuth", "echo_phase")}

    def _place_handles(self) -> None:
        for name, (azimuth, _) in HANDLES.items():
            self.handles[name].place(-self._values[azimuth], self._is_heard(name))

    def _drag(self, handle: str, clockwise: float) -> None:
        """Moves its slider, as near as the field of view allows, and switches its path on."""
        azimuth, level = HANDLES[handle]
        middle = sum(self._array.frame.azimuth) / 2
        self.controls.move_to(azimuth, middle + azimuth_error(-clockwise, middle))
        if not self._is_heard(handle):
            self.controls.move_to(level, FIRST_ECHO if handle == "E" else self._values["snr_db"])

    def _note(self) -> str:
        """Also starts learning, if the faults have changed since."""
        if self._learned == self._faults:
            is_raised = self._values["elevation"] > 10 and tells_elevation(self._array)
            return NOTE + RAISED_ECHO * (self._is_heard("E") and is_raised and len(self._array) < 7)
        if not self._learner.is_alive():
            self._learner = threading.Thread(target=self._learn, args=[self._faults, self._now()])
            self._learner.start()
        return "Learning the array..."

    def _learn(self, settings: dict[str, float], faults: Faults) -> None:
        turntable = Simulator(self._array, self._frequency, snr_db=30, faults=faults)
        azimuths, elevations = _turntable_directions(self._array)
        matrices = []
        for azimuth, elevation in zip(azimuths.flat, elevations.flat, strict=True):
            turntable.update(azimuth=azimuth, elevation=elevation)
            matrices.append(covariance(turntable.generate(1000)))
        sweep = Sweep(matrices, azimuths.ravel(), elevations.ravel())
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            self._finder.set_model(train(self._array, self._frequency, sweep=sweep))
        self._learned = settings
