"""What a sweep shows to be wrong or missing, in words."""

from __future__ import annotations

import numpy as np

from .candidates import Candidate, Candidates
from .gains import DEAD_GAIN
from .view import gaps

#: From each of these harmonics up, patterns of this RMS size suggest echoes. Simulated antennas
#: stayed below both, and two echoes that were 16 dB down together exceeded the second.
ECHO_LIKE = {0: 0.3, 4: 0.035}
MOST_NAMED = 12


def sweep_notes(candidates: Candidates, kept: Candidate, places: int) -> list[str]:
    fit, everything = candidates.fit, candidates.measured
    notes = [
        f"channel {n} hears almost nothing: is it dead?"
        for n in np.flatnonzero(candidates.levels < DEAD_GAIN)
    ]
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
    if kept.band is None:
        return notes
    if kept.band.curve.may_miss_turns:
        notes.append(
            "the cables differ so much that whole turns of phase may be missed between the "
            "frequencies: add a sweep at a frequency close to one of them"
        )
    bent = (fit.shape.pattern_size(fit.measured, m) > size for m, size in ECHO_LIKE.items())
    if places == 1 and any(bent):
        notes.append(
            "the response is bent as much as echoes in a room would bend it, and a sweep from one "
            "place cannot show whether they did: sweep at a second place too"
        )
    return notes
