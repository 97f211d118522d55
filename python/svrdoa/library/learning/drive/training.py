"""Training on a drive past a transmitter whose place is known."""

from __future__ import annotations

import warnings
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from ...angles import azimuth_error, rms
from ...arrays.array import Array
from ...driving.gps_track import GpsTrack
from ...driving.mount import Mount
from ...estimators.music import Music
from ...models.ideal import ideal_model
from ...models.model import Model
from ...models.report import DriveReport
from ...poses import Pose
from ..band import Band
from ..candidates import SNAPSHOTS
from ..gains import GainCurve, Gains
from ..measurements import measure
from ..notes import dead_channel_notes
from ..scoring import nearer_answer
from ..sweep import Sweep
from ..training import SweepWarning
from ..view import behind, gaps
from . import start, verdict
from .horizon import HorizonResponse
from .joint_fit import JointFit
from .paths import Paths
from .stretches import Stretches, cut

#: Of an array of five. A larger one has more to fit in each, and gets fewer.
MOST_STRETCHES, FEWEST_STRETCHES = 400, 100
MOST_ELEMENTS = 16  # the time grows with the fourth power of their number
UNLABELLED_ROUNDS = 5
SCORED = slice(None, None, 6)  # of the response's table


def train_on_drive(
    array: Array,
    frequency: float,
    time_s: ArrayLike,
    covariances: ArrayLike,
    track: GpsTrack,
    transmitter: tuple[float, float],
    *,
    solver: str = "sklearn",
) -> Model:
    """A model whose azimuths count from the car's nose, with the GPS's lag in `model.mount`.

    covariances: (K, N, N), of windows of up to 0.1 s. time_s: (K,), of their middles, on the
    track's clock. transmitter: latitude and longitude; it is taken to be on the horizon.

    A drive that cannot give a model raises ValueError. `model.report` is a DriveReport, and each
    of its notes is also a SweepWarning.
    """
    from threadpoolctl import threadpool_limits

    times, matrices = np.asarray(time_s, float), np.asarray(covariances)
    if times.ndim != 1 or matrices.shape != (len(times), array.elements, array.elements):
        raise ValueError(
            f"{times.size} times and {array.elements} elements need covariances of the shape "
            f"({times.size}, {array.elements}, {array.elements}), not {matrices.shape}"
        )
    if array.frame.mast:
        raise ValueError("an upright line tells only the elevation, which a drive does not change")
    if array.elements > MOST_ELEMENTS:
        raise ValueError(f"a drive can train up to {MOST_ELEMENTS} elements: use a sweep")
    Pose.of(transmitter, None)  # refuses what is no place
    ideal = ideal_model(array, frequency, solver)
    order = np.argsort(times, kind="stable")
    with threadpool_limits(1):  # threads only slow matrices this small
        stretches = cut(times[order], matrices[order], track.poses(), transmitter)
        fit, notes = _fitted(array, frequency, stretches, track.heading_source == "compass")
        verdict.check_fit(fit)
        model = _model_of(fit, ideal, solver)
    report = _report_of(fit, ideal, model)
    notes += dead_channel_notes(np.abs(fit.response.gains * stretches.levels))
    report = replace(report, notes=notes + verdict.drive_notes(fit, report))
    for note in report.notes:
        warnings.warn(note, SweepWarning, stacklevel=2)
    error = report.rmse["learned"]
    mount = Mount(fit.mount, fit.lag, track.heading_source)
    return replace(model, validation_error=error, error_floor=error, report=report, mount=mount)


def _fitted(
    array: Array, frequency: float, stretches: Stretches, is_compass: bool
) -> tuple[JointFit, list[str]]:
    """The fit, and notes on the wiring."""
    verdict.check_length(stretches)
    most = np.clip(MOST_STRETCHES * (5 / array.elements) ** 2, FEWEST_STRETCHES, MOST_STRETCHES)
    stretches = stretches.thinned(int(most))
    verdict.check_turns(stretches.turn_rate(0))
    lag = start.first_lag(stretches)
    azimuth = stretches.azimuth(lag)
    seen = np.isfinite(azimuth) & ~behind(array, np.nan_to_num(azimuth), np.zeros(len(azimuth)))
    stretches, azimuth = stretches[np.flatnonzero(seen)], azimuth[seen]
    verdict.check_length(stretches)

    wired, notes = start.checked_wiring(array, frequency, stretches.matrices, azimuth)
    gains = start.first_gains(wired, frequency, stretches.matrices, azimuth)
    paths = Paths(
        HorizonResponse(wired, frequency, gains), stretches.matrices, stretches.spread(lag)
    )
    paths.settle(2)
    fit = JointFit(stretches, paths, stretches.label_error(is_compass), lag)
    fit.run(labelled=False, rounds=UNLABELLED_ROUNDS)
    start.vote_on_mount(fit)
    fit.run()
    return fit, notes


def _model_of(fit: JointFit, ideal: Model, solver: str) -> Model:
    """The response, turned by the mount, over as wide a band as one frequency can vouch for."""
    response, frequency = fit.response, ideal.frequency
    shape, gains = response.turned(fit.mount)
    gains = gains * fit.stretches.levels
    curve = GainCurve.through(
        Gains(np.array([frequency]), gains[None] / rms(abs(gains)), np.zeros(1))
    )
    sweep = Sweep(_matrices_of(response.table[SCORED]), response.azimuth[SCORED] + fit.mount)
    band = Band(shape, curve, measure(shape.array, sweep, frequency)[0])
    regression = ideal_model(shape.array, frequency, solver).regression
    return replace(ideal, regression=regression, learned=band.response(band.knots(), True))


def _matrices_of(vectors: np.ndarray) -> np.ndarray:
    return vectors[:, :, None] * vectors[:, None].conj() + 1e-3 * np.eye(vectors.shape[1])


def _report_of(fit: JointFit, ideal: Model, model: Model) -> DriveReport:
    array, around = ideal.array, fit.response.azimuth[SCORED]
    seen = array.sees(around, array.frame.elevation[0] * (array.shape == "line"))
    seen = seen if seen.any() else ~seen
    azimuth = (around[seen] + fit.mount) % 360
    found = Music(ideal).estimate(_matrices_of(model.response(azimuth)), SNAPSHOTS)
    untrained = azimuth_error(nearer_answer(found, azimuth, 0)[0], azimuth)

    label, heard = fit.stretches.azimuth(fit.lag), fit.direct.sum(axis=1) > 0.5
    missing = gaps(array, label[heard] % 360, np.zeros(heard.sum()))
    # The error of the positions changes too slowly to average out.
    doubt = np.hypot(fit.azimuth_doubt()[SCORED][seen], np.median(fit.stretches.parallax()))
    return DriveReport(
        azimuth=azimuth,
        errors={"ideal": np.nan_to_num(untrained, nan=90), "learned": doubt},
        gaps=[(first, last) for angle, first, last in missing if angle == "azimuth"],
        notes=[],
        lag_std=fit.lag_doubt,
        mount_std=float(np.hypot(fit.mount_doubt, fit.response.placement_turn)),
        direct_share=fit.direct_share,
        time_s=fit.stretches.windows @ fit.stretches.time_s,
        path_angles=np.where(np.isnan(label[:, None]), np.nan, fit.residuals()),
        path_shares=fit.paths.shares,
    )
