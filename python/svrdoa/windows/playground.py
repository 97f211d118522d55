"""The window of `svrdoa demo`: a faulty array, a model that learns it, and MUSIC that does not."""

from __future__ import annotations

import math
import threading
import warnings

import numpy as np

from ..blocks.displays import bearing_display
from ..blocks.uca_source import uca_source
from ..display.field_of_view import elevations_of, tells_elevation
from ..display.window import Sliders, Window, application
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
FAULTS = {
    "phase_deg": ("cable phase error: {:.0f}\N{DEGREE SIGN}", 0, 25, 60, 1),
    "gain_db": ("gain error: {:.1f} dB", 0, 1, 4, 0.1),
    "coupling": ("coupling: {:.2f}", 0, 0.25, 0.5, 0.01),
    "pattern": ("pattern ripple: {:.2f}", 0, 0.1, 0.3, 0.01),
}
NOTE = (
    "The white line is the truth. SVR-CFA has learned this array from a turntable sweep. MUSIC, "
    "with its spectrum in blue, takes it to be ideal."
)


def _turntable_directions(array: Array) -> tuple[np.ndarray, ...]:
    """A grid of azimuths and elevations over the field of view, which stays off the poles."""
    (first, last), (low, high) = array.frame.azimuth, np.clip(array.frame.elevation, -70, 70)
    azimuths = np.linspace(first, last, 36, endpoint=last - first < 360)
    return tuple(np.meshgrid(azimuths, np.linspace(low, high, 1 + math.ceil((high - low) / 25))))


class Playground:
    def __init__(
        self, array: Array, frequency: float, elevation: float, snr_db: float, snapshots: int
    ) -> None:
        application()
        self._array, self._frequency = array, frequency
        self._faults = {name: float(own[2]) for name, own in FAULTS.items()}
        self._learned: dict[str, float] = {}
        self._learner = threading.Thread()

        (first, last), (low, high) = array.frame.azimuth, elevations_of(array)
        azimuth = FIRST_AZIMUTH if array.sees(FIRST_AZIMUTH, low) else round((first + last) / 2)
        # An array that assumes an elevation would look wrong at any other.
        elevation = elevation if tells_elevation(array) else array.frame.elevation[0]
        elevation = min(max(elevation, low), high)

        rate = WINDOWS_PER_SECOND * snapshots
        self._source = uca_source(
            array,
            frequency,
            elevation=elevation,
            snr_db=snr_db,
            sample_rate=rate,
            faults=self._now(),
        )
        source = Input(
            "the simulator", len(array), array, None, frequency, rate, radio=self._source
        )
        self.station = Station(source, Settings(snapshots=snapshots), live=True)
        self._finder = self.station.find("svr-cfa")
        music = self.station.find("music", spectrum=True)
        self.display = bearing_display(
            spectrum=True, names=("learned SVR-CFA", "ideal MUSIC"), array=array
        )
        self.station.connect(music, self.display, first=2)
        self.station.send(self._finder, self.display)
        self.station.send(music, self.display, "compare")

        ranges = {
            "azimuth": (
                "azimuth: {:.0f}\N{DEGREE SIGN}",
                first,
                first + (azimuth - first) % 360,
                min(last, first + 359),
                1,
            ),
            "elevation": ("elevation: {:.0f}\N{DEGREE SIGN}", low, elevation, high, 1),
            "snr_db": ("SNR: {:.0f} dB", -20, snr_db, 40, 1),
        }
        self.controls = Sliders(ranges | FAULTS, self._change, self._note)
        self._change("azimuth", azimuth)
        self.window = Window("svrdoa demo", [self.display.widget, self.controls], [800, 280])

    def _now(self) -> Faults:
        return Faults(**self._faults)  # type: ignore[arg-type]

    def _change(self, name: str, value: float) -> None:
        if name in FAULTS:
            self._faults = self._faults | {name: value}
            self._source.set_faults(self._now())
            return
        getattr(self._source, f"set_{name}")(value)
        if name == "azimuth":
            self.display.widget.compass.show_truth(-value)

    def _note(self) -> str:
        """Also starts learning, if the faults have changed since."""
        if self._learned == self._faults:
            return NOTE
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
