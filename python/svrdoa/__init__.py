"""Direction finding on any array: SVR-CFA, with MUSIC as the reference.

Azimuth is counter-clockwise from +x and elevation is up from the plane of x and y, both in
degrees. Names are imported on first use, so that the command starts quickly.
"""

from importlib import import_module as _import_module
from typing import Any as _Any

# import any pure python here

__version__ = "0.1.0"

_HOMES = {
    "Array": "library.arrays.array",
    "Beamformer": "library.estimators.beamformer",
    "Calibration": "library.arrays.calibration",
    "Estimates": "library.estimators.estimates",
    "Faults": "library.simulation.faults",
    "Model": "library.models.model",
    "Music": "library.estimators.music",
    "SimulatedDrive": "library.simulation.drive",
    "Simulator": "library.simulation.simulator",
    "SvrCfa": "library.estimators.svr_cfa",
    "Sweep": "library.learning.sweep",
    "SweepWarning": "library.learning.training",
    "Wideband": "library.estimators.wideband",
    "covariance": "library.kernels",
    "cramer_rao_bound": "library.arrays.bound",
    "set_vector_target": "library.kernels",
    "train": "library.learning.training",
    "train_on_drive": "library.learning.drive.training",
    "train_on_pattern": "library.learning.from_pattern",
    "read_pattern": "formats.patterns",
    "read_cables": "formats.touchstone",
    "vector_target": "library.kernels",
    "vector_targets": "library.kernels",
    "remove_dc": "library.kernels",
    "RECORD_DTYPE": "library.estimators.records",
    "record_columns": "library.estimators.records",
    "Tracker": "library.estimators.tracker",
    "records_of": "library.estimators.tracker",
    "GpsTrack": "library.driving.gps_track",
    "read_gps_track": "formats.gps_tracks",
    "Pose": "library.poses",
    "Poses": "library.poses",
    "Station": "station.station",
    "open_input": "station.inputs",
    "Settings": "station.settings",
    "channel_selector": "blocks.channel_selector",
    "covariance_estimator": "blocks.covariances",
    "bin_covariance_estimator": "blocks.covariances",
    "band_estimator": "blocks.estimators",
    "music_doa": "blocks.estimators",
    "phase_features": "blocks.estimators",
    "svr_cfa_doa": "blocks.estimators",
    "svr_cfa_sink": "blocks.estimators",
    "wideband_estimator": "blocks.estimators",
    "wideband_covariances": "blocks.covariances",
    "tracker": "blocks.tracker",
    "beamformer": "blocks.beamformer",
    "band_scanner": "blocks.band_scanner",
    "bearing_display": "blocks.displays",
    "waterfall_display": "blocks.displays",
    "bearing_server": "blocks.bearing_server",
    "geotagger": "blocks.geotagger",
    "live_locator": "blocks.live_locator",
    "survey_sink": "blocks.survey_sink",
    "direction_finder": "blocks.direction_finder",
    "kraken_source": "blocks.kraken_source",
    "phase_calibrator": "blocks.phase_calibrator",
    "recording_sink": "blocks.recording_sink",
    "recording_source": "blocks.recording_source",
    "usrp_source": "blocks.usrp_source",
    "open_recording": "formats.opening",
    "SimulatedServer": "radios.simulated",
    "uca_source": "blocks.uca_source",
}
_MODULES = {"maps": ".maps", "companion": ".blocks.companion"}
# The displays are left out, so that `import *` needs no Qt.
__all__ = sorted(name for name, home in _HOMES.items() if home != "blocks.displays")


def __getattr__(name: str) -> _Any:
    if name in _MODULES:
        return _import_module(_MODULES[name], __name__)
    # A C++ block that gr_modtool added lives in the bindings themselves.
    home = _import_module("." + _HOMES.get(name, "svrdoa_python"), __name__)
    if name not in _HOMES and (name.startswith("_") or not hasattr(home, name)):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    globals()[name] = getattr(home, name)
    return globals()[name]


def __dir__() -> list[str]:
    return __all__
