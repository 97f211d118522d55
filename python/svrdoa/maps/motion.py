"""Decides whether a transmitter moves, and gives its fix if it does."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from .bearings import HEADING_STDS, Bearings
from .fix import Fix, fix_from, spanning
from .frame import LocalFrame
from .grouping import SAME_PLACE
from .posterior import TAKEN, Posterior
from .rivals import clumps
from .sampler import QUICK, THOROUGH
from .sightings import Sightings, wrapped
from .trajectories import PARTICLES, Steady, Track, pooled, steady_track, turning_track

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
MAY_MOVE = "It may be moving, and the region allows for that."


class Motion(NamedTuple):
    """fix: the latest place and velocity. is_sure: false if it is only somewhat likelier."""

    fix: Fix
    is_sure: bool


def follow(
    sightings: Sightings, owners: np.ndarray, links: list[Posterior], frame: LocalFrame
) -> Motion | None:
    """None unless motion explains the sightings better.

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
    # Without reflections the peak is narrow, and too few moves would understate its evidence.
    effort = QUICK._replace(moves=9) if links[0].reflected < 2 * FEW_REFLECTED else QUICK
    steady = Posterior.of(Steady(sightings), prior, effort, peaks=peaks)
    allowance = FOR_WALLS * sightings.weight.sum() * bool(sightings.drives)
    tidy = sightings.drives and steady.reflected < FEW_REFLECTED
    moving = max(steady.evidence + tidy * MOTION / 2, turning.evidence - allowance) - MOTION
    alone = len(links) == 1 and len(links[0].sightings) == len(sightings)

    def in_doubt() -> Motion | None:
        likelier = alone and sightings.drives and turning.evidence - allowance > links[0].evidence
        return Motion(_fix_of(turning, steady, frame), False) if likelier else None

    if alone and moving < links[0].evidence:
        return in_doubt()
    # Free noise, since a track can follow errors that were taken to be smaller than they are.
    spells = (Bearings(sightings[part], searching=False) for part in _spells(owners))
    changes = np.count_nonzero(np.diff(owners[owners >= 0])) * sightings.weight.mean()
    standing = sum(Posterior.of(spell, prior, QUICK).evidence for spell in spells)
    lead = moving - standing + CHANGE * changes
    if lead < 0:
        return in_doubt()
    if steady.evidence > turning.evidence - MOTION:
        steady = Posterior.of(Steady(sightings), prior, THOROUGH._replace(clouds=2), peaks=peaks)
    track = pooled([steady_track(steady), turning])
    # A track that wanders about one place can follow the errors of an untrained array.
    goes_nowhere = abs(track.velocities.mean()) < 0.5 * track.velocities.std()
    return Motion(_fix_of(track, steady, frame), not goes_nowhere or lead > 2 * MOTION)


def allowing_for(motion: Fix, standing: Fix, frame: LocalFrame) -> Fix:
    """The place of a transmitter that stands, with a region that also holds it if it moves."""
    both = spanning(frame, [standing, motion], [1, 1])
    return replace(
        standing,
        radius95_m=max(both.radius95_m, standing.radius95_m),
        region=both.region,
        draws=both.draws,
        caution=f"{standing.caution} {MAY_MOVE}".strip(),
    )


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
    if abs(place.heading_error_deg) > 2 * HEADING_STDS[0]:  # that may be motion in disguise
        return False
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
