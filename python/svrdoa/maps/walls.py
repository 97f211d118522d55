"""Whether bearings meet at a transmitter or at a wall.

Where a building blocks the direct path, the bearings point at whatever reflects best, and they
meet there as well as they would at a transmitter. A wall differs only in that it is seen from
nearby, and from one stretch of road. The constants were chosen on simulated towns.
"""

from __future__ import annotations

import numpy as np
from scipy.special import expit

from .bearings import Bearings
from .posterior import Posterior
from .sampler import USUAL
from .sightings import DRIVE

WALL_RANGE = 350.0  # metres, within which a wall can outshine the transmitter
#: Metres each way along a road from which a wall further off can, and if nothing else is heard.
STRETCH, RUN = 150.0, 500.0
CROSSING_WALLS = 3
FURTHEST_WALL = 500.0  # metres, from which the strongest walls are still seen
UNHEARD = 0.25  # what is left of the belief in a place that is not heard from further off
NEAR_DOUBT = 0.85  # under 1, or a short walk could never show a second transmitter
WALLS = 3e-5  # for each square metre, that take the bearings at some place
#: The chance that one wall takes them all falls by e with every so many metres of road, and
#: with every so many degrees that the road goes round behind it.
PERSISTENCE, BEHIND = 130.0, 30.0
#: With this much support from beyond a wall's range, in log likelihood, there is no doubt.
BEYOND_DOUBT = 25.0


def share_of_walls(found: Posterior, runs: np.ndarray) -> float:
    """Of the place's support, the most that walls could have given.

    That is one wall, near the place or seen from one stretch of road, or else a few walls whose
    rays cross there by chance, each seen for an unbroken run.

    runs: a label for each sighting, which changes whenever another transmitter is heard.
    """
    sightings, support = found.sightings, found.support + 1e-9
    near, driven = found.ranges < FURTHEST_WALL, sightings.odometer()
    along = np.where(runs == runs[:, None], np.abs(driven - driven[:, None]), np.inf)
    stretches = (np.abs(sightings.points - sightings.points[:, None]) < STRETCH) | (along < RUN)
    one = max(NEAR_DOUBT * support @ near, (stretches @ support).max())
    left, spans = support, along < RUN / 2
    for _ in range(CROSSING_WALLS):
        left = left * ~spans[np.argmax(spans @ left)]
    share = float(max(one, support.sum() - left.sum()) / support.sum())
    far = sightings.weight * ~near * (found.ranges > np.median(found.ranges))
    return 1 - (1 - share) * (UNHEARD if far.sum() >= DRIVE and far @ found.fits < 0 else 1)


def if_a_wall(found: Posterior) -> tuple[float, Posterior | None]:
    """The chance that the place is a wall, and where the transmitter then is, unless that is 0.

    A wall and a transmitter explain the nearby sightings equally well. So the odds are the density
    of such walls times the evidence of the other sightings, against the transmitter's prior density
    times the likelihood of the other sightings at this place.
    """
    sightings = found.sightings
    near = (found.ranges < WALL_RANGE) & (sightings.drive > 0) & found.direct
    if (near & (sightings.weight > 0)).sum() < DRIVE / 2 or sightings.by_hand:
        return 0.0, None
    others = found.fits[~near] @ sightings.weight[~near]
    if others > BEYOND_DOUBT:
        return 0.0, None
    rest = Posterior.of(Bearings(sightings.without(near)), found.prior, USUAL)
    sides = np.sort(np.angle(sightings.points[near] - complex(*found.centre), deg=True))
    behind = max(180 - np.diff(sides, append=sides[0] + 360).max(), 0)
    wall = np.log(WALLS) - sightings[near].length() / PERSISTENCE - behind / BEHIND + rest.evidence
    transmitter = found.prior.log_density(found.centre[None])[0] + others
    return float(expit(wall - transmitter)), rest
