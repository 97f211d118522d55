"""Finds the places at which sightings meet, one after another."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from .bearings import Bearings
from .pairs import split
from .posterior import TAKEN, Posterior, prior_for
from .sampler import QUICK, THOROUGH, USUAL
from .sightings import DRIVE, LEAST_SHARE, Sightings, sightings_of
from .strengths import MOST_SOURCES
from .survey import Survey
from .walls import share_of_walls

#: The evidence, in log likelihood, that it takes to report another transmitter on a drive. This and
#: the next three were chosen on simulated towns.
ANOTHER = 3.0
SHARED = 50.0  # metres of road that count as one bearing in that evidence
#: Degrees from an earlier place within which sightings may be its errors, and their discount.
SHOULDER, SHOULDER_DISCOUNT = 20.0, 0.7
#: Another transmitter is at most so many times as noisy as the first, and so many degrees.
NOISIER, MOST_NOISE = 2.0, 30.0
#: Of a fixed station's rows: in all, and in one epoch, for a bearing to count as heard.
LEAST_HEARD, HEARD_IN_EPOCH = 0.02, 0.25


def search_drive(sightings: Sightings, count: int | None) -> list[Posterior]:
    """count: how many to find, or None for as many as the sightings call for."""
    prior = prior_for(sightings)
    places = [Posterior.along(sightings, prior, THOROUGH if sightings.has_mirrors else USUAL)]
    if count != 1 and not sightings.has_mirrors:
        places = split(places[0])
    while len(places) < (count or MOST_SOURCES):
        errors = np.abs([each.errors_of(sightings) for each in places])
        left = np.all([TAKEN * each.error_deg for each in places] < errors.T, axis=1)
        apart, runs = errors.min(axis=0)[left], np.cumsum(~left)[left]
        if sightings[left].places < (2 if count else DRIVE):
            break
        bearings = Bearings(sightings[left].weighted(SHARED), searching=False)
        another = Posterior.of(bearings, prior, QUICK)
        if not count:
            if another.error_deg > min(NOISIER * places[0].error_deg, MOST_NOISE):
                break
            shoulder = another.support @ (apart < SHOULDER) / (another.support.sum() + 1e-9)
            doubt = max(share_of_walls(another, runs), SHOULDER_DISCOUNT * shoulder)
            if another.evidence * (1 - doubt) < ANOTHER * len(sightings.answers) ** 2:
                break
        places.append(another)
    return places


def search_stations(survey: Survey, error_deg: float | None, count: int | None) -> list[Posterior]:
    """For a few fixed places, whose rays to two transmitters also cross where there is none.

    Rays are paired by when they were heard, and by how many of them meet.
    """
    rays, labels = sightings_of(survey, error_deg, periods=1, least_share=LEAST_HEARD)
    rays, prior = replace(rays, weight=np.ones(len(rays))), prior_for(rays)
    same_place = rays.place == rays.place[:, None]
    if same_place.sum() == len(rays):
        return [Posterior.of(Bearings(rays), prior, THOROUGH)]

    together, timed = _heard_together(rays, labels, survey.time_s)
    places: list[Posterior] = []
    taken, divided = np.zeros(len(rays), bool), same_place.sum(axis=1) > 1
    largest = rays.share == (rays.share * same_place).max(axis=1)
    # One ray may be of two transmitters in line, so the station that tells most apart leads.
    major = rays.share > LEAST_SHARE
    order = np.lexsort([-rays.share, -(1 * same_place @ major) * major])
    for lead in order[divided[order]]:
        if taken[lead] or len(places) == (count or MOST_SOURCES):
            continue
        best = (together[lead] * same_place).max(axis=1)
        paired = (together[lead] > 0) & (together[lead] >= best / 2) & ~same_place[lead]
        paired |= ~divided & (not places)
        paired[lead] = True
        if places and (paired & ~taken).sum() < 2:
            continue
        if paired.sum() < 2:  # no station was heard with it, so time says nothing
            paired = largest
        # Where there is a choice, a ray that an earlier place has would only lead back to it.
        paired &= ~(taken & (same_place @ (paired & ~taken)))
        found = Posterior.of(Bearings(rays[paired]), prior, THOROUGH)
        met = paired & (np.abs(found.errors_of(rays)) < TAKEN * found.error_deg)
        # Any two rays cross, so two prove nothing unless their stations both hear something else.
        fresh = met & ~taken
        if not places or count or fresh.sum() >= 3 or (timed and (fresh & divided).sum() >= 2):
            places.append(found)
            taken |= met
    return places


def _heard_together(
    rays: Sightings, labels: np.ndarray, times: np.ndarray
) -> tuple[np.ndarray, bool]:
    """For each pair of rays the share of their epochs that they have in common, if times tell."""
    usual = np.outer(*[rays.share > LEAST_SHARE] * 2) * np.sqrt(np.outer(rays.share, rays.share))
    if not (np.isfinite(times).all() and np.ptp(times) > 0):
        return usual, False
    times, labels = times[labels >= 0], labels[labels >= 0]
    gaps = [np.diff(np.unique(times[rays.place[labels] == k])) for k in set(rays.place)]
    epoch = max([1.0, *(np.median(each) for each in gaps if each.size)])
    epochs = np.unique((times - times.min()) // epoch, return_inverse=True)[1].ravel()
    rows = np.zeros((len(rays), epochs.max() + 1))
    np.add.at(rows, (labels, epochs), 1)
    at_place = (rays.place == rays.place[:, None]) @ rows
    heard, listening = 1.0 * (rows > HEARD_IN_EPOCH * at_place), 1.0 * (at_place > 0)
    common, each = heard @ heard.T, np.maximum(heard.sum(axis=1), 1)
    share = common / np.sqrt(np.outer(each, each))
    overlap = listening @ listening.T >= 3
    timed = bool(np.any(overlap & (rays.place != rays.place[:, None])))
    return np.where(overlap, share * (common >= 2) * (share > 0.4), usual), timed
