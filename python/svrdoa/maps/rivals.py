"""The separate places in a cloud of draws, and the odds between a place and its mirror image."""

from __future__ import annotations

import itertools
from collections.abc import Sequence

import numpy as np
from scipy.spatial import cKDTree

from .grouping import some_of
from .posterior import Posterior
from .sightings import DRIVE

MOST_PLACES = 4  # as many as two stations' four rays can make
#: A place with less chance is not shown. A 95% region omits as much.
LEAST_CHANCE = 0.05
SAMPLE, NEIGHBOURS = 500, 12  # draws, from which the density is estimated
TAIL = 2.5  # of its own radii, within which a small, wide clump is the tail of a larger one
VALLEY = 2.5  # in log density, below the lower of two peaks
AS_MANY = 0.15  # of the sightings, which a mirror image may lack
#: A sighting's lead in log likelihood counts as luck up to this. More means that one place misses.
LUCK = 2.0
#: For what that limit cuts off. Without it, leads on simulated straight drives were 1.3 RMS.
CAUTION = 1.4


def _peaks(points: np.ndarray) -> np.ndarray:
    """For each point, the densest one of its hill. Hills merge unless a deep valley parts them.

    This is persistence-based clustering (Chazal, Guibas, Oudot and Skraba, 2013).
    """
    distances, neighbours = cKDTree(points).query(points, min(NEIGHBOURS, len(points)))
    height = (-2 * np.log(distances[:, -1] + 1e-9)).tolist()
    parent = [-1] * len(points)

    def top(point: int) -> int:
        while parent[point] != point:
            point = parent[point]
        return point

    for point in np.argsort(height)[::-1].tolist():
        tops = [top(each) for each in neighbours[point].tolist() if parent[each] >= 0]
        parent[point] = tops[0] if tops else point
        highest = max(tops, key=height.__getitem__, default=point)
        for each in tops:
            if height[each] < height[point] + VALLEY:
                parent[each] = highest
    return np.array([top(point) for point in range(len(points))])


def clumps(cloud: np.ndarray, least: float = LEAST_CHANCE) -> list[np.ndarray]:
    """The indices of the draws (n, 2) at each separate place, the largest first.

    least: a place with a smaller share of the draws joins its neighbours.
    """
    distinct = np.unique(cloud @ [1, 1j]).view(float).reshape(-1, 2)
    if len(distinct) < 2 * NEIGHBOURS:
        return [np.arange(len(cloud))]
    points = distinct[some_of(len(distinct), SAMPLE)]
    labels = _peaks(points)
    sizes = np.bincount(labels)
    largest = np.argsort(-sizes, kind="stable")[:MOST_PLACES]
    kept = np.isin(labels, largest[sizes[largest] >= min(least * len(points), sizes.max())])
    labels = labels[kept][cKDTree(points[kept]).query(cloud)[1]]
    found = sorted((np.flatnonzero(labels == k) for k in np.unique(labels)), key=len, reverse=True)
    return _joined(cloud, found)


def _joined(cloud: np.ndarray, found: list[np.ndarray]) -> list[np.ndarray]:
    """Clumps that reach each other are one place, cut in two by chance. So is a thin tail."""
    centres = [np.median(cloud[each], axis=0) for each in found]
    spreads = [np.linalg.norm(cloud[k] - at, axis=1) for k, at in zip(found, centres, strict=True)]
    for a, b in itertools.combinations(range(len(found)), 2):
        radii = [np.quantile(spreads[k], 0.8) for k in (a, b)]
        reach = 2 * np.sqrt(np.prod(radii)) + max(radii) / 2
        if radii[1] > radii[0] and len(found[b]) < len(found[a]) / 4:
            reach = max(reach, TAIL * np.quantile(spreads[b], 0.95))
        if np.linalg.norm(centres[a] - centres[b]) < reach:
            rest = [each for k, each in enumerate(found) if k not in (a, b)]
            both = np.concatenate([found[a], found[b]])
            return _joined(cloud, sorted([both, *rest], key=len, reverse=True))
    return found


class _Outside:
    """A term for the sampler that keeps it out of a circle."""

    def __init__(self, centre: np.ndarray, radius: float) -> None:
        self._centre, self._radius = centre, radius

    def draw(self, rng: np.random.Generator, count: int) -> np.ndarray:
        return np.empty((count, 0))

    def log_prior(self, own: np.ndarray) -> np.ndarray:
        return np.zeros(len(own))

    def log_likelihood(self, places: np.ndarray, own: np.ndarray) -> np.ndarray:
        return -1e6 * (np.linalg.norm(places[:, 0] - self._centre, axis=1) < self._radius)


def lost_image(found: Posterior) -> list[Posterior]:
    """The best place elsewhere, if as many bearings point at it. Luck may have left it no draws."""
    radius = max(2 * found.radius, 0.2 * float(np.median(found.ranges)))
    other = Posterior.of(found.bearings, found.prior, others=[_Outside(found.centre, radius)])
    other = other[clumps(other.cloud)[0]]
    apart = np.linalg.norm(other.centre - found.centre) > 1.5 * radius
    return [other] if apart and other.reflected < found.reflected + AS_MANY else []


def mirror_odds(places: Sequence[Posterior]) -> np.ndarray:
    """Of each place against the best, by how well it fits, and over how wide an area.

    Noise in the heading turns a bearing and its mirror the same way, and noise in the array turns
    them opposite ways. So over hundreds of places one side fits far better by luck alone. As in
    Vuong's test, a lead is therefore measured in standard deviations of the sum that it is.
    """
    sightings, fits = places[0].sightings, np.array([each.fits for each in places])
    evidence = fits @ sightings.weight + [
        each.prior.log_share(each.cloud) + each.bearings.log_prior(each.own).mean()
        for each in places
    ]
    best = int(np.argmax(evidence))
    leads = CAUTION * np.clip(fits - fits[best], -LUCK, LUCK) * (sightings.places >= DRIVE)
    return np.exp((evidence - evidence[best]) / np.sqrt(1 + leads**2 @ sightings.weight**2))
