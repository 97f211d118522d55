"""Whether a drive can be learned from, and what it lacks, in words."""

from __future__ import annotations

import numpy as np

from ...driving.ground import towards
from ...models.report import DriveReport
from .joint_fit import JointFit
from .start import BY_EYE, LONGEST_LAG
from .stretches import TURN_SECONDS, Stretches

LEAST_STRETCHES = 12
#: Rates of turn count as different from this many degrees per second on, and from this many times
#: their noise. So many stretches must differ from the usual rate.
OTHER_RATE, OTHER_RATE_IN_NOISE, LEAST_OTHERS = 4.0, 3.5, 3
#: Degrees by which the mount may be in doubt: through the lag, and in all.
MOST_CONFUSION, MOST_DOUBT = 1.0, 3.0
#: The least share of the stretches that have a path from the transmitter, and the most that their
#: labels may be off, in degrees and in expected errors.
LEAST_FOUND, WORST_LABELS, WORST_SCALE = 0.3, 12.0, 3.0
#: Of the signal: what the direct path has where the view is clear, and where it is poor.
CLEAR_VIEW, POOR_VIEW = 0.7, 0.45
#: Metres. Along a drive of this size, no echo keeps one angle to the transmitter.
WIDE_DRIVE = 300.0
#: No receiver's course is later than this, in seconds, or earlier than that.
LATEST, EARLIEST = 2.0, -0.3

OTHER_CAUSES = (
    "check --transmitter, that --offset and --bandwidth choose its signal, and that the track's "
    f"clock is within {LONGEST_LAG:g} s of the recording's"
)
INSEPARABLE = (
    "this drive cannot separate the GPS's lag from the mount's angle, since it {}. Drive figures "
    "of eight, which turn both left and right"
)


def check_length(stretches: Stretches) -> None:
    if len(stretches) < LEAST_STRETCHES:
        raise ValueError(
            f"the signal was heard in only {len(stretches)} short stretches of the drive, and at "
            f"least {LEAST_STRETCHES} are needed. Figures of eight for 100 seconds are enough"
        )


def _has_turns(rates: np.ndarray, label_error: np.ndarray | float) -> bool:
    noise = np.sqrt(2) * label_error / TURN_SECONDS
    usual = np.median(rates) if len(rates) else 0.0
    others = np.abs(rates - usual) > np.maximum(OTHER_RATE, OTHER_RATE_IN_NOISE * noise)
    return bool(others.sum() >= max(LEAST_OTHERS, 0.02 * len(rates)))


def check_turns(rates: np.ndarray, label_error: np.ndarray | float = 0.0) -> None:
    """At a steady rate of turn, a late heading is a constant angle, as a turned array is."""
    if not _has_turns(rates, label_error):
        usual = np.median(rates)
        way = f"circles to the {'right' if usual > 0 else 'left'} at one rate"
        raise ValueError(INSEPARABLE.format(way if abs(usual) > 2 else "has hardly a turn"))


def check_fit(fit: JointFit) -> None:
    found, rates = fit.direct.sum(axis=1), fit.stretches.turn_rate(fit.lag)
    heard = rates[found > 0.5], fit.label_error[found > 0.5]
    scattered = fit.scale > WORST_SCALE and (
        np.median(fit.label_error) > WORST_LABELS or not _has_turns(*heard)
    )
    if np.mean(found > 0.5) < LEAST_FOUND or scattered or abs(fit.lag) > LONGEST_LAG:
        raise ValueError(
            "the signal does not come from the transmitter's direction. Drive where it is in view, "
            f"and {OTHER_CAUSES}"
        )
    if abs(fit.mount) > BY_EYE and fit.direct_share < CLEAR_VIEW and not _is_wide(fit.stretches):
        raise ValueError(
            f"the strongest path is {abs(fit.mount):.0f} degrees away from the transmitter, among "
            f"other echoes, so it may be a wall's. Drive where it is in view, and {OTHER_CAUSES}"
        )
    check_turns(*heard)
    if fit.lag_doubt * abs(np.average(rates, weights=found)) > MOST_CONFUSION:
        raise ValueError(INSEPARABLE.format("turns too much one way"))
    if fit.mount_doubt > MOST_DOUBT:
        raise ValueError(
            f"this drive leaves the mount's angle in doubt by {fit.mount_doubt:.0f} degrees. Drive "
            "for longer, with the transmitter on every side in turn"
        )


def _is_wide(stretches: Stretches) -> bool:
    place = stretches.poses.at(stretches.time_s)[:2]
    return bool(towards((place[0][0], place[1][0]), place)[1].max() > WIDE_DRIVE)


def drive_notes(fit: JointFit, report: DriveReport) -> list[str]:
    notes = [
        f"a gap in coverage: the transmitter was never at azimuths from {start:.0f} to {end:.0f} "
        f"degrees, which is {_side(start + (end - start) % 360 / 2)} the car"
        for start, end in report.gaps
    ]
    if abs(fit.mount) > BY_EYE:
        notes.append(
            f"the array is turned {abs(fit.mount):.0f} degrees to the "
            f"{'left' if fit.mount > 0 else 'right'} of the car's nose. If it is not, then the "
            "transmitter's position is wrong or a wall was heard, and this model is wrong too"
        )
    if fit.direct_share < POOR_VIEW and not _is_wide(fit.stretches):
        notes.append(
            "echoes were stronger than the direct path, so the errors may be larger than they "
            "seem. A place in view of the transmitter gives a better model"
        )
    if not EARLIEST <= fit.lag <= LATEST:
        notes.append(
            f"a lag of {fit.lag:.1f} s is not a GPS receiver's, so the recording's clock was "
            "wrong. The model suits other drives only while that clock stays as wrong"
        )
    return notes


def _side(azimuth: float) -> str:
    return ("ahead of", "to the left of", "behind", "to the right of")[round(azimuth / 90) % 4]
