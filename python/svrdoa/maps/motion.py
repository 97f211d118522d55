"""Follows a transmitter that moves, either steadily or with turns and stops."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import logsumexp, softmax

from .bearings import HEADING_STDS, Bearings, likelihoods, single
from .fix import Fix, fix_from, spanning
from .frame import LocalFrame
from .grouping import SAME_PLACE
from .posterior import TAKEN, Posterior
from .rivals import clumps
from .sampler import QUICK, THOROUGH, PlacePrior, resampled
from .sightings import Sightings, wrapped

#: Metres per second. Speeds are log-normal, from a stroll to a car on the open road.
SPEED, SPEED_LOG_STD = 4.0, 1.0
#: Seconds between changes of velocity: in streets, and across country.
LEGS = (25.0, 150.0)
#: The evidence, in log likelihood, that it takes to report motion. Chosen on simulated towns.
MOTION = 6.0
FEW_REFLECTED = 0.05  # a share, below which half of that will do for a steady track
#: More for each independent bearing of a drive, if the track turns: it can then follow walls.
FOR_WALLS = 0.08
CHANGE = 2.0  # what it costs the places that stand, each time that another of them is heard
ALWAYS_SEEN = 0.4  # the share of each quarter of the time in which a still place must be seen
#: A fixed station gives so many independent bearings, at least so many seconds apart.
LOOKS, LEAST_LOOK = 32, 1.0
#: Its bearing must sweep so many degrees, mostly in steps below this share of the whole.
LEAST_SWEEP, JUMP = 5.0, 0.25
WIDENING = 1.15
STEPS = 60
PARTICLES, FIRST_PARTICLES = 2500, 20_000
#: Resampled particles are spread by this share of their cloud's own deviation.
ROUGHENING = 0.1
#: The share of reflections is one of these, for each particle.
SHARES = (0.05, 0.4)


class Steady(Bearings):
    """A term for the sampler, whose place is that at the last sighting.

    Its last two parameters are the velocity, east and north.
    """

    def __init__(self, sightings: Sightings) -> None:
        super().__init__(sightings)
        self._ages = (sightings.times.max() - sightings.times).astype(np.float32)

    def draw(self, rng: np.random.Generator, count: int) -> np.ndarray:
        velocity = _speeds(rng, count) * np.exp(2j * np.pi * rng.random(count))
        return np.column_stack([super().draw(rng, count), velocity.real, velocity.imag])

    def log_prior(self, own: np.ndarray) -> np.ndarray:
        level = np.log(np.hypot(*own[:, -2:].T) / SPEED + 1e-9)
        return super().log_prior(own) - 0.5 * (level / SPEED_LOG_STD) ** 2 - 2 * level

    def offsets(self, places: np.ndarray, own: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        east, north = super().offsets(places, own)
        gone = own[:, -2:].T.astype(np.float32)[..., None] * self._ages
        return east - gone[0], north - gone[1]


def _speeds(rng: np.random.Generator, count: int) -> np.ndarray:
    return SPEED * np.exp(SPEED_LOG_STD * rng.normal(size=count))


@dataclass(frozen=True)
class Track:
    """Draws of the latest place and velocity, as east + j north, and their evidence.

    reflected: the share of the sightings that do not point at the track.
    """

    places: np.ndarray
    velocities: np.ndarray
    evidence: float
    reflected: float


def steady_track(found: Posterior) -> Track:
    return Track(
        found.cloud @ [1, 1j], found.own[:, -2:] @ [1, 1j], found.evidence, found.reflected
    )


def turning_track(sightings: Sightings, prior: PlacePrior) -> Track:
    """By a particle filter, in which the velocity changes at random times.

    A particle also has a cruising speed, a mean time
    between changes, a share of reflections, and a heading error for the stations that move.
    """
    rng, count = np.random.default_rng(0), FIRST_PARTICLES
    place, cruise = prior.draw(rng, count) @ [1, 1j], _speeds(rng, count)
    velocity = cruise * np.exp(2j * np.pi * rng.random(count))
    heading = np.radians(rng.normal(0, HEADING_STDS[0], count))
    traits = np.array([cruise, rng.choice(LEGS, count), rng.choice(SHARES, count)])
    rays = 1j * np.exp(-1j * np.radians(sightings.answers))
    now, scores, evidence = sightings.times[0], np.zeros(count), 0.0
    reflected = np.zeros(len(sightings), bool)

    for step in np.array_split(np.arange(len(sightings)), min(STEPS, len(sightings))):
        elapsed, now = sightings.times[step[-1]] - now, sightings.times[step[-1]]
        place = place + velocity * elapsed
        turned = np.flatnonzero(rng.random(len(place)) > np.exp(-elapsed / traits[1]))
        since, pace, way = rng.random((3, len(turned)))
        fresh = (
            traits[0, turned] * np.minimum(2 * pace, 0.8 + 0.4 * pace) * np.exp(2j * np.pi * way)
        )
        place[turned] += (fresh - velocity[turned]) * elapsed * since
        velocity[turned] = fresh

        away = place - sightings.points[step, None] - velocity * (now - sightings.times[step, None])
        away = np.where(
            sightings.drive[step, None], away * (1 - 0.5 * heading**2 - 1j * heading), away
        )
        seen = [(single(ray.real), single(ray.imag)) for ray in rays[:, step, None]]
        east, north, share = single(away.real), single(away.imag), single(traits[2])
        fits = likelihoods(east, north, seen, single(sightings.error[step, None]), share)
        scores += sightings.weight[step] @ np.log(fits)

        weights = np.exp(scores - scores.max())
        reflected[step] = (fits < 2 * share) @ weights > weights.sum() / 2
        if (
            weights.sum() ** 2 < PARTICLES / 2 * (weights @ weights)
            or step[-1] == len(sightings) - 1
        ):
            evidence += scores.max() + np.log(weights.mean())
            kept, scores = resampled(weights / weights.sum(), PARTICLES, rng), np.zeros(PARTICLES)
            traits, state = traits[:, kept], [each[kept] for each in (place, velocity, heading)]
            place, velocity, heading = _roughened(state, rng)
    return Track(
        place, velocity, float(evidence), float(np.average(reflected, weights=sightings.share))
    )


def _roughened(state: list[np.ndarray], rng: np.random.Generator) -> list[np.ndarray]:
    """Each particle moves by a part of the difference of two others, which keeps ridges thin."""
    first, second = rng.integers(PARTICLES, size=(2, PARTICLES))
    return [each + ROUGHENING * (each[first] - each[second]) for each in state]


def pooled(tracks: list[Track]) -> Track:
    """The draws of several accounts of the motion, in proportion to their evidence."""
    evidence = np.array([each.evidence for each in tracks])
    sizes = [len(each.places) for each in tracks]
    kept = resampled(
        np.repeat(softmax(evidence) / sizes, sizes), PARTICLES, np.random.default_rng(0)
    )
    return Track(
        np.concatenate([each.places for each in tracks])[kept],
        np.concatenate([each.velocities for each in tracks])[kept],
        float(logsumexp(evidence) - np.log(len(tracks))),
        tracks[np.argmax(evidence)].reflected,
    )


def follow(
    sightings: Sightings, owners: np.ndarray, links: list[Posterior], frame: LocalFrame
) -> Fix | None:
    """The latest place and velocity, or None unless motion explains the sightings much better.

    links: the places that explain them otherwise, one after another.
    owners: a label for each sighting's link, or -1 where it has none.
    """
    duration = np.ptp(sightings.times)
    if not duration > 0:
        return None
    if sightings.drives:
        sightings = sightings.by_stretch()
        if len(links) == 1 and _plainly_still(sightings, links[0]):
            return None
    elif not (_simultaneous(sightings) and _sweep(sightings)):
        return None
    else:
        sightings = sightings.weighted(SAME_PLACE, max(duration / LOOKS, LEAST_LOOK))
    prior = links[0].prior
    turning = turning_track(sightings, prior)
    peaks = turning.places[:: PARTICLES // 8]
    steady = Posterior.of(Steady(sightings), prior, QUICK, peaks=peaks)
    allowance = FOR_WALLS * sightings.weight.sum() * bool(sightings.drives)
    tidy = sightings.drives and steady.reflected < FEW_REFLECTED
    moving = max(steady.evidence + tidy * MOTION / 2, turning.evidence - allowance) - MOTION
    if len(links) == 1 and len(links[0].sightings) == len(sightings) and moving < links[0].evidence:
        return None
    # Free noise, since a track can follow errors that were taken to be smaller than they are.
    spells = (Bearings(sightings[part], searching=False) for part in _spells(owners))
    changes = np.count_nonzero(np.diff(owners[owners >= 0])) * sightings.weight.mean()
    if (
        moving
        < sum(Posterior.of(spell, prior, QUICK).evidence for spell in spells) - CHANGE * changes
    ):
        return None
    if steady.evidence > turning.evidence - MOTION:
        steady = Posterior.of(Steady(sightings), prior, THOROUGH._replace(clouds=2), peaks=peaks)
    return _fix_of(pooled([steady_track(steady), turning]), steady, frame)


def _fix_of(track: Track, steady: Posterior, frame: LocalFrame) -> Fix:
    sightings, cloud = steady.sightings, np.column_stack([track.places.real, track.places.imag])
    if not sightings.drives:
        cloud += _from_biases(sightings, np.median(cloud, axis=0), len(cloud))
    parts, fixes = clumps(cloud), []
    for draws in parts:
        velocities = track.velocities[draws]
        velocity = complex(np.median(velocities.real), np.median(velocities.imag))
        fixes.append(
            replace(
                fix_from(
                    frame, cloud[draws], sightings.places, np.median(cloud[draws], 0), WIDENING
                ),
                velocity_mps=(velocity.real, velocity.imag),
                velocity95_mps=float(np.quantile(np.abs(velocities - velocity), 0.95)),
                reflected=track.reflected,
                error_deg=steady.error_deg,
            )
        )
    return spanning(frame, fixes, [len(part) for part in parts])


def _plainly_still(sightings: Sightings, place: Posterior) -> bool:
    """Whether the place is seen at all times, and no velocity would lessen the errors by much.

    This is a score test by linear least squares, which spares most drives the search for a track.
    """
    errors = place.errors_of(sightings) / place.error_deg
    weight = sightings.weight * (np.abs(errors) < TAKEN)
    ages = (sightings.times.max() - sightings.times) / np.ptp(sightings.times)
    quarters = np.minimum(4 * ages, 3).astype(int)
    if np.any(
        np.bincount(quarters, weight) < ALWAYS_SEEN * np.bincount(quarters, sightings.weight)
    ):
        return False
    turn = 1j / np.conj(complex(*place.centre) - sightings.points + 1e-3)
    slopes = np.array([turn.real, turn.imag, turn.real * ages, turn.imag * ages]) * np.sqrt(weight)
    slopes, errors = np.vstack([np.sqrt(weight), slopes]).T, errors * np.sqrt(weight)
    still, moving = (
        each @ np.linalg.lstsq(each, errors, None)[0] for each in (slopes[:, :3], slopes)
    )
    return bool(moving @ moving - still @ still < MOTION)


def _simultaneous(sightings: Sightings) -> bool:
    """Whether most sightings have one from another place at about the same time."""
    near = np.abs(sightings.times - sightings.times[:, None]) < 2 * np.ptp(sightings.times) / LOOKS
    seen = np.any(near & (sightings.place != sightings.place[:, None]), axis=1)
    return len(sightings) >= LOOKS / 2 and seen.mean() > 0.8


def _sweep(sightings: Sightings) -> bool:
    """Whether some station's bearing changes gradually. A jump is another source, or an echo."""
    for place in np.unique(sightings.place):
        bearings = sightings.answers[0, sightings.place == place]
        turns = np.sort(wrapped(bearings - bearings[len(bearings) // 2]))
        gaps = np.diff(turns)
        if gaps[gaps < JUMP * np.ptp(turns)].sum() > max(np.ptp(turns) / 2, LEAST_SWEEP):
            return True
    return False


def _spells(owners: np.ndarray) -> list[np.ndarray]:
    """A mask for each owner, which also gets the sightings without one that follow its own."""
    owned = np.flatnonzero(owners >= 0)
    if not owned.size:
        return [owners < 0]
    filled = owners[owned[np.maximum(np.cumsum(owners >= 0) - 1, 0)]]
    return [filled == each for each in np.unique(filled)]


def _from_biases(sightings: Sightings, place: np.ndarray, count: int) -> np.ndarray:
    """Draws of the shift that fixed stations' own errors give, which no number of looks removes."""
    first = np.unique(sightings.place, return_index=True)[1]
    turn = 1j / np.conj(complex(*place) - sightings.points[first] + 1e-3)
    slopes = np.column_stack([turn.real, turn.imag])  # radians per metre
    errors = np.random.default_rng(0).normal(
        0, np.radians(sightings.error[first]), (count, len(first))
    )
    return errors @ np.linalg.pinv(slopes, 0.03).T
