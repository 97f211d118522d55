"""Scenes of a hunt, and by brute force what one more bearing would gain anywhere within reach.

The posterior is on a grid, and is worked out again for every bearing that might be measured at
every candidate. It knows each scene's true error, and shares no code with the product.
Places are complex: east + j north of the transmitter, in metres.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import i0e

from drives import HOME, offset, towards

OUTLIERS = 0.05
HALF_SIDE = 4000.0  # of the square round the path in which the transmitter may be anywhere
CORNERS = np.array([1 + 1j, 1 - 1j, -1 + 1j, -1 - 1j]) / 4
MEASURES = ("entropy", "area", "radius")


@dataclass
class Scene:
    """error: degrees. axis: of a line with a mirror, in radians.

    heading_std: degrees, of an unknown error that all the bearings share, the next one too.
    """

    path: np.ndarray
    bearings: np.ndarray
    error: float
    reach: float
    axis: float | None = None
    heading_std: float = 0.0

    def columns(self):
        lat, lon = offset(HOME, self.path.real, self.path.imag)
        columns = {"lat": lat, "lon": lon, "bearing_deg": np.degrees(self.bearings) % 360}
        if self.axis is not None:
            columns["mirror_bearing_deg"] = np.degrees(2 * self.axis - self.bearings) % 360
        return columns | {"bearing_std_deg": self.error}


def compass(way):
    return np.arctan2(way.real, way.imag)


def _line(rng, rows, length, angle=None):
    """A straight road that ends 0.7 to 1.5 km from the transmitter."""
    angle = rng.uniform(0.6, 2.5) * rng.choice([-1, 1]) if angle is None else angle
    return rng.uniform(700, 1500) + length * np.linspace(1, 0, rows) * np.exp(1j * angle)


def _round_it(rng):
    turns = np.cumsum(rng.uniform(0.5, 1.3, rng.integers(3, 6)))
    return rng.uniform(300, 700, len(turns)) * np.exp(1j * turns)


#: The path, the error in degrees, and the reach as a share of the last range.
KINDS = {
    "one bearing": lambda rng: (_line(rng, 1, 0), rng.choice([5, 20]), rng.uniform(0.2, 0.8)),
    "a few by hand": lambda rng: (_round_it(rng), 20, rng.uniform(0.3, 0.8)),
    "a drive": lambda rng: (_line(rng, 40, 1200), 4, rng.uniform(0.3, 0.8)),
    "a drive, heading off": lambda rng: (_line(rng, 40, 1200), 4, rng.uniform(0.3, 0.8)),
    "a wide region": lambda rng: (_line(rng, 4, 400), 6, rng.uniform(0.3, 0.8)),
    "head-on": lambda rng: (_line(rng, 12, 400, 0.03), 4, rng.uniform(0.2, 0.6)),
    "a narrow region": lambda rng: (
        900 * np.exp(2j * np.linspace(0, 1, 60)),
        3,
        rng.uniform(0.3, 0.8),
    ),
    "rival places": lambda rng: (_round_it(rng)[:3] * 2, 3, rng.uniform(0.3, 0.8)),
    "a mirror": lambda rng: (_line(rng, 30, 1200), 3, rng.uniform(0.3, 0.8)),
    "within reach": lambda rng: (_line(rng, 6, 900), 6, rng.uniform(1.3, 3)),
}


def scene(kind, seed):
    rng = np.random.default_rng([seed, list(KINDS).index(kind)])
    path, error, share = KINDS[kind](rng)
    path = path * np.exp(2j * np.pi * rng.random())
    bearings, axis = rng.normal(compass(-path), np.radians(error)), None
    if kind == "a mirror":  # a line along the road
        axis = compass(path[-1] - path[0])
    if kind == "rival places":  # one bearing of three is a reflection, which crosses the others
        bearings[1] = compass(0.45 * path[0] - path[1])
    heading_std = 4.0 * (kind == "a drive, heading off")
    bearings += np.radians(rng.normal(0, heading_std))
    return Scene(path, bearings, float(error), share * abs(path[-1]), axis, heading_std)


def _density(turn, error):
    """Von Mises with outliers, as a multiple of the uniform density."""
    kappa = np.float32(np.radians(error) ** -2)
    return OUTLIERS + np.float32((1 - OUTLIERS) / i0e(kappa)) * np.exp(
        np.maximum(kappa * (np.cos(turn) - 1), -30)
    )


def _likelihoods(scene, centres, headings):
    """Logs, (heading errors, cells)."""
    true = compass(centres[:, None] - scene.path).astype(np.float32) + headings[:, None, None]
    density = _density(true - scene.bearings.astype(np.float32), scene.error)
    if scene.axis is not None:
        density += _density(2 * scene.axis - true - scene.bearings, scene.error)
    return np.log(density).sum(axis=-1, dtype=float)


def posterior(scene, cells):
    """Cells' centres, chances, areas and mean heading errors. Likely cells are split in four."""
    side = 2 * HALF_SIDE / 100
    axis = np.arange(-49.5, 50) * side
    centres = (scene.path.mean() + axis + 1j * axis[:, None]).ravel()
    sides = np.full(len(centres), side)
    deviations = np.linspace(-3, 3, 41) if scene.heading_std else np.zeros(1)
    headings = np.radians(deviations * scene.heading_std, dtype=np.float32)
    logs = _likelihoods(scene, centres, headings)
    for depth in range(10):
        joint = np.exp(logs - logs.max() - deviations[:, None] ** 2 / 2) * sides**2 + 1e-300
        chances = joint.sum(axis=0) / joint.sum()
        # The first rounds go by rank, since a narrow peak can lie between coarse centres.
        split = chances > min(3 / cells, np.sort(chances)[-40] if depth < 3 else 1)
        if depth == 9 or not split.any():
            break
        corners = (centres[split, None] + sides[split, None] * CORNERS).ravel()
        centres = np.append(centres[~split], corners)
        sides = np.append(sides[~split], np.repeat(sides[split] / 2, 4))
        logs = np.hstack([logs[:, ~split], _likelihoods(scene, corners, headings)])
    # Thin the faint cells, and let each that is kept stand for those that are not.
    odds = np.minimum(chances * cells, 1)
    kept = np.random.default_rng(0).random(len(odds)) < odds
    weights, leans = chances[kept] / odds[kept], headings @ joint / joint.sum(axis=0)
    return centres[kept], weights / weights.sum(), sides[kept] ** 2 / odds[kept], leans[kept]


def _sizes(centres, chances, areas):
    """Of posteriors (k, cells): the entropy, the error ellipse's area, and the RMS radius."""
    away = centres - (chances @ centres)[:, None]
    spread, flatness = (np.abs(np.sum(chances * each, 1)) for each in (abs(away) ** 2, away**2))
    entropy = -np.sum(chances * np.log(chances / areas), axis=1)
    return np.array([entropy, np.sqrt(np.abs(spread**2 - flatness**2)), np.sqrt(spread)])


def gains(scene, belief, places):
    """The expected fall in each of MEASURES after a bearing from each place: (places, 3)."""
    centres, chances, areas, leans = belief
    outcomes = np.linspace(0, 2 * np.pi, max(int(360 / scene.error), 36), False, dtype=np.float32)[
        :, None
    ]
    before, found = _sizes(centres, chances[None], areas)[:, 0], []
    for place in places:
        expected = (compass(centres - place) + leans).astype(np.float32)
        joint = chances * _density(outcomes - expected, scene.error)
        likely = joint.sum(axis=1)
        tells = np.ptp(joint / chances, axis=1) > 1e-4  # the others leave the posterior as it is
        after = _sizes(centres, joint[tells] / likely[tells, None], areas)
        found.append((before[:, None] - after) @ likely[tells] / likely.sum())
    return np.array(found)


def shares_of_the_best(scene, advice, cells=1500):
    """For the advice, and for heading straight for the fix: each measure's gain over the best's."""
    belief, start = posterior(scene, cells), scene.path[-1]
    centres, chances, areas, _ = belief

    def within(places):
        away = np.asarray(places) - start
        return start + away * np.minimum(1, scene.reach / (np.abs(away) + 1e-9))

    bearing, distance = towards(*HOME, (advice.lat, advice.lon))
    advised = distance[0] * 1j * np.exp(-1j * np.radians(bearing[0]))
    fix = chances @ centres if len(scene.path) == 1 else centres[np.argmax(chances / areas)]
    rings = [r * np.exp(2j * np.pi * np.arange(n) / n) for r, n in ((1, 36), (0.7, 16), (0.35, 8))]
    among = np.random.default_rng(0).choice(centres, 12, p=chances)
    places = within([advised, fix, *(start + scene.reach * np.concatenate(rings)), *among])
    found = gains(scene, belief, places)
    for step in (0.08, 0.03):
        leaders = np.unique(places[found.argmax(axis=0)])
        more = within((leaders[:, None] + step * scene.reach * 1j ** np.arange(4)).ravel())
        places, found = np.append(places, more), np.vstack([found, gains(scene, belief, more)])
    return found[:2] / found.max(axis=0)
