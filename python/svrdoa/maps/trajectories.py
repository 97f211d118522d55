"""Draws the latest place and velocity of a transmitter that moves steadily, or turns and stops."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.special import logsumexp, softmax

from .bearings import HEADING_STDS, Bearings, likelihoods, single
from .posterior import Posterior
from .sampler import PlacePrior, resampled
from .sightings import Sightings

#: Metres per second. Speeds are log-normal, from a stroll to a car on the open road.
SPEED, SPEED_LOG_STD = 4.0, 1.0
#: Seconds between changes of velocity: in streets, and across country.
LEGS = (25.0, 150.0)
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
