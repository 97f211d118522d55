"""How many transmitters a survey's bearings show, and whether they move.

The best place is found, its sightings are set aside, and the rest are searched again. Transmitters
that share a frequency are heard in turns. One that moves leaves a chain of places instead, each
heard for a while, so every such chain is weighed against a moving transmitter.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from .crossing import cross_bearings
from .fix import Fix, NoFixError
from .grouping import SAME_PLACE
from .motion import follow
from .posterior import TAKEN, Posterior
from .refusals import refuse_if_no_place, refuse_if_swapped
from .search import search_drive, search_stations
from .sightings import Sightings, sightings_of
from .survey import Survey

#: Two places are heard in turns if one receiver's sightings change between them this often, each
#: time within this share of the survey's duration.
TURNS, SUDDEN = 6, 0.03


@dataclass(frozen=True)
class Transmitter:
    """rows: a mask of the survey's rows, without those that belong to another transmitter.

    fix: works out its place from their bearings.
    if_moving: where it would be, if motion is likelier than standing but not certain.
    """

    rows: np.ndarray
    moves: bool
    fix: Callable[[], Fix]
    if_moving: Fix | None = None


def find_transmitters(
    survey: Survey, count: int | None, check_swapped: bool, error_deg: float | None
) -> list[Transmitter]:
    """The best supported first. count: how many there are, if that is known."""
    rows = np.flatnonzero(np.isfinite(survey.bearing_deg))
    if len(rows) < 2:
        raise NoFixError("too few rows: a fix needs at least 2 bearings, and there is 1")
    measured = survey if len(rows) == len(survey) else survey[rows]
    sightings, labels = sightings_of(measured, error_deg)
    if np.abs(sightings.points - sightings.points.mean()).max() < SAME_PLACE / 2:
        raise NoFixError(
            "the geometry fixes nothing: every bearing is from the same place, so move "
            "sideways or add a station"
        )
    if sightings.drives:
        places = search_drive(sightings, count)
    else:
        places = search_stations(measured, error_deg, count)
    # Only our own logs hold spectra, and their columns are right.
    if check_swapped and not any(survey.spectrum):
        refuse_if_swapped(measured, places[0], error_deg)
    if len(places) < (count or 1):
        raise NoFixError(f"the bearings are too few for {count} transmitters")

    errors = np.array([np.abs(each.errors_of(sightings)) / each.error_deg for each in places])
    owners = np.where(errors.min(axis=0) < TAKEN, errors.argmin(axis=0), -1)
    sure_owners = np.where(np.sum(errors < TAKEN, axis=0) > 1, -1, owners)
    row_owners = np.full(len(survey), -1)
    row_owners[rows] = np.where(labels < 0, -1, owners[labels])

    def rows_of(chain: list[int]) -> tuple[np.ndarray, float]:
        """And when it was last heard."""
        heard = np.isin(row_owners, chain)
        own = heard | (row_owners < 0)
        return own, float(
            np.fmax.reduce(survey.time_s[heard if heard.any() and not own.all() else own])
        )

    def standing(k: int) -> Fix:
        place, (own, last) = places[k], rows_of([k])
        if len(places) > 1 and sightings.drives:  # now without the others' sightings
            place = Posterior.along(sightings[np.isin(owners, (-1, k))], place.prior)
        return replace(cross_bearings(place, survey, own, measured.frame), time_s=last)

    found = []
    for chain in [[k] for k in range(count)] if count else _chains(sightings, errors):
        kept, (own, last) = np.isin(owners, [-1, *chain]), rows_of(chain)
        links = [places[k] for k in chain]
        motion = follow(sightings[kept], sure_owners[kept], links, measured.frame)
        if motion and motion.is_sure:
            found.append(Transmitter(own, True, partial(replace, motion.fix, time_s=last)))
        else:
            doubt = motion.fix if motion else None
            found += [
                Transmitter(rows_of([k])[0], False, partial(standing, k), doubt) for k in chain
            ]
    if len(found) == 1 and not (found[0].moves or found[0].if_moving):
        refuse_if_no_place(places[0])
    return found


def _chains(sightings: Sightings, errors: np.ndarray) -> list[list[int]]:
    """Groups of places of which no two are heard in turns, so that they may be one transmitter.

    errors: (places, sightings), in standard deviations.
    """
    receivers = sightings.station if sightings.drives else sightings.place
    times = np.nan_to_num(sightings.times)

    def in_turns(a: int, b: int) -> bool:
        nearer, further = np.sort(errors[[a, b]], axis=0)
        clear = (nearer < TAKEN / 2) & (further > 1.5 * TAKEN)
        for own in (clear & (receivers == k) for k in set(receivers)):
            sudden = np.diff(times[own]) <= SUDDEN * np.ptp(times)
            if np.count_nonzero(np.diff(errors[a, own] < errors[b, own]) & sudden) >= TURNS:
                return True
        return False

    chains: list[list[int]] = []
    for place in range(len(errors)):
        free = (chain for chain in chains if not any(in_turns(place, each) for each in chain))
        if (chain := next(free, None)) is None:
            chains.append([place])
        else:
            chain.append(place)
    return chains
