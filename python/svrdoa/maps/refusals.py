"""Bearings that are wrong as a whole. Those that only say little get a wide region instead."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from .fix import NoFixError
from .posterior import Posterior, prior_for
from .sampler import QUICK
from .sightings import sightings_of
from .survey import SWAPPED, Survey

#: Independent bearings on a drive. Among fewer, echoes alone may hide the transmitter.
AMPLE = 30.0
#: The least evidence, in log likelihood: of an ample drive, and of fixed stations.
LEAST_EVIDENCE, LEAST_FROM_STATIONS = 1.0, -6.0


def refuse_if_no_place(found: Posterior) -> None:
    sightings = found.sightings
    if sightings.drives:
        refused = sightings.weight.sum() >= AMPLE and found.evidence < LEAST_EVIDENCE
    else:
        refused = not sightings.by_hand and found.evidence < LEAST_FROM_STATIONS
    if refused:
        raise NoFixError(
            "the bearings agree on no place: they may all be echoes or noise, the transmitter may "
            "move fast, or else the heading or the order of the array's cables is wrong"
        )


def refuse_if_swapped(survey: Survey, found: Posterior, error_deg: float | None) -> None:
    """Swapped columns are a mirror image, in which bearings that crossed no longer do."""
    askew = abs(found.heading_error_deg) > 15
    if (
        not found.sightings.drives
        or np.abs(survey.lon).max() > 90
        or not (askew or found.reflected > 0.4)
    ):
        return
    sightings = sightings_of(replace(survey, lat=survey.lon, lon=survey.lat), error_deg)[0]
    mirrored = Posterior.along(sightings, prior_for(sightings), QUICK)
    if mirrored.reflected > 0.5 or not abs(mirrored.heading_error_deg) < 10:
        return
    ours, theirs = (each.evidence / each.sightings.weight.sum() for each in (found, mirrored))
    # On a straight road they still cross, if the heading is taken to be far off.
    if mirrored.evidence > 20 and theirs - ours > (
        -0.1 if abs(found.heading_error_deg) > 20 else 0.5
    ):
        raise ValueError(f"{SWAPPED}: the bearings fit better the other way round")
