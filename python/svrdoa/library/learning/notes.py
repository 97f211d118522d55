"""What a sweep shows to be wrong or missing, in words."""

from __future__ import annotations

import numpy as np

from ..angles import rms
from ..models.report import ONE_PLACE
from .candidates import Candidate, Candidates
from .gains import DEAD_GAIN
from .response_fit import ResponseFit
from .view import gaps

#: RMS sizes that suggest echoes: of the patterns, of their harmonics from the fourth up, and of
#: the coupling that is not reciprocal. Few simulated antennas reach any of them, and most do
#: with an echo that is 10 dB down.
ECHO_LIKE = (0.25, 0.035, 0.25)
MOST_NAMED = 12


def dead_channel_notes(levels: np.ndarray) -> list[str]:
    """levels: each channel's magnitude, on any scale."""
    dead = np.flatnonzero(levels < DEAD_GAIN * rms(levels))
    return [f"channel {n} hears almost nothing: is it dead?" for n in dead]


def sweep_notes(candidates: Candidates, kept: Candidate) -> list[str]:
    fit, everything = candidates.fit, candidates.measured
    notes = dead_channel_notes(candidates.levels)
    labels = fit.measured.elevation if fit.array.frame.mast else fit.measured.azimuth
    if len(rejected := np.unique(np.delete(labels, fit.rows))):
        named = [f"{angle:.4g}" for angle in rejected[:MOST_NAMED]]
        named += ["..."] * (len(rejected) > MOST_NAMED)
        notes.append(
            f"the measurements labelled {', '.join(named)} degrees contradict the rest, and were "
            "left out: a wrong label, or an echo"
        )
    covered = everything[candidates.rows_with(fit.rows)]
    notes += [
        f"a gap in coverage: no {angle} from {start:.4g} to {end:.4g} degrees"
        for angle, start, end in gaps(candidates.declared, covered.azimuth, covered.elevation)
    ]
    if kept.band is not None and kept.band.curve.may_miss_turns:
        notes.append(
            "the cables differ so much that whole turns of phase may be missed between the "
            "frequencies: add a sweep at a frequency close to one of them"
        )
    return notes


def echo_notes(fit: ResponseFit) -> list[str]:
    """For a response that was learned at one place."""
    coupling = fit.shape.at(np.median(fit.measured.frequency, keepdims=True))[0][0]
    one_way = np.linalg.norm(coupling - coupling.T) / np.sqrt(2 * len(coupling))
    sizes = [*(fit.shape.pattern_size(fit.measured, harmonic) for harmonic in (0, 4)), one_way]
    bent = (
        "the response is bent as echoes in a room would bend it, and one place cannot show "
        "whether they did: sweep at a second place too"
    )
    return [bent if np.any(np.greater(sizes, ECHO_LIKE)) else ONE_PLACE]
