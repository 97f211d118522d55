"""The open-field error of models that were trained on simulated drives, for docs/driving.md."""

import time
import warnings
from collections.abc import Callable

import numpy as np

from gnuradio import svrdoa
from gnuradio.svrdoa.library.angles import azimuth_error, rms
from gnuradio.svrdoa.library.simulation.drive import SimulatedDrive
from gnuradio.svrdoa.library.simulation.town import Town

SEEDS = range(101, 111)  # none of them was used to choose a constant
AZIMUTH = np.arange(1.0, 360, 3)
EIGHTS, STREETS = SimulatedDrive.in_eights, SimulatedDrive.in_town
DRIVES: dict[str, Callable[[int], SimulatedDrive]] = {
    "100 s of eights in the open": lambda seed: EIGHTS(100, seed),
    "the same, from positions alone": lambda seed: EIGHTS(100, seed),
    "100 s of eights among houses": lambda seed: EIGHTS(100, seed, town=Town(seed)),
    "3 minutes of streets": lambda seed: STREETS(180, seed),
    "12 minutes of streets": lambda seed: STREETS(720, seed),
}


def open_field_rmse(model: svrdoa.Model, drive: SimulatedDrive) -> float:
    waves = drive.response(AZIMUTH)
    matrices = waves[:, :, None] * waves[:, None].conj() + 0.01 * np.eye(waves.shape[1])
    return rms(azimuth_error(svrdoa.SvrCfa(model).estimate(matrices, 1000).azimuth, AZIMUTH))


def trial(drive: SimulatedDrive, has_course: bool) -> list[float]:
    """Untrained, trained and claimed degrees RMS, the lag's error, and the training's seconds."""
    untrained = open_field_rmse(svrdoa.train(drive.array, drive.frequency), drive)
    windows, track = drive.covariances(), drive.gps_track()
    if not has_course:
        track = svrdoa.GpsTrack(track.time_s, lat=track.columns["lat"], lon=track.columns["lon"])
    began = time.process_time()
    try:
        model = svrdoa.train_on_drive(
            drive.array, drive.frequency, *windows, track, drive.transmitter_place()
        )
    except ValueError:
        return [untrained, *[np.nan] * 4]
    seconds, lag = time.process_time() - began, model.mount.lag_s - drive.gps_lag * has_course
    return [untrained, open_field_rmse(model, drive), model.error_floor, abs(lag), seconds]


def main() -> None:
    warnings.simplefilter("ignore", svrdoa.SweepWarning)
    print("drive,untrained_deg,trained_deg,claimed_deg,lag_error_s,seconds,worst_deg,refused")
    for name, make in DRIVES.items():
        rows = np.array([trial(make(seed), "alone" not in name) for seed in SEEDS])
        figures = [*np.nanmedian(rows, axis=0), np.nanmax(rows[:, 1])]
        print(f'"{name}"', *np.round(figures, 2), np.isnan(rows[:, 1]).sum(), sep=",", flush=True)


if __name__ == "__main__":
    main()
