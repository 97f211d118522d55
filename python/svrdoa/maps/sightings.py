"""Reduces a survey's rows to a few hundred sightings, each the mean of bearings that agree.

A receiver's rows are cut into visits, by place and by time. Each visit gives up to four
sightings, so that a second transmitter is kept apart from the first, and an echo from both.
"""

from __future__ import annotations

from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np
from scipy.ndimage import gaussian_filter1d

from .grouping import SAME_PLACE, group_by_place, group_means, some_of
from .survey import Survey

MOST_PLACES, MOST_STATIONS = 160, 200
MOST_SIGHTINGS = 400
DRIVE = 8  # places, from which a heading error and reflections can be told from noise
PERIODS = 32  # into which the survey's time is cut
PER_VISIT, LEAST_SHARE = 4, 0.2
AGREEING = 3.0  # degrees, beyond their noise, within half of which bearings agree
BINS = 90
SHARED = 80.0  # metres; chosen on simulated towns
ROAD = 60.0  # metres. Places further apart have a gap between them.
#: The share of a sighting's rows that must agree on a mirror. Fewer do if the array turned there.
STEADY = 0.75
#: Degrees: the error that is expected of an array, and of a bearing taken by hand. Hand bearings to
#: radio collars err by 19 to 25 degrees, and a few of them are too few to show it.
ARRAY_ERROR, HAND_ERROR = 3.0, 20.0
MOST_BY_HAND = 40  # rows
MOST_SCATTER = 30.0  # degrees
MOST_AVERAGED = 4  # rows of a sighting that count as independent


def wrapped(degrees: Any) -> Any:
    return degrees - 360 * np.rint(degrees / 360)


def nearer(turns: np.ndarray) -> np.ndarray:
    """Of each answer's turn, (1 or 2, ...), the smaller."""
    return np.where(np.abs(turns[-1]) < np.abs(turns[0]), turns[-1], turns[0])


@dataclass(frozen=True)
class Sightings:
    """In order of time. The last axis of every array counts the sightings.

    points: east + j north, in metres. times: seconds from the first row, or all NaN.
    answers: (1 or 2, n) degrees clockwise from +y. Among mirrors, a bearing without one is twice.
    error: the standard deviation that is expected, in degrees.
    station: 0, 1, ... drive: 1, 2, ... for the stations that move, and 0 for the others.
    place: a label for each station's distinct places.
    share: of its visit's rows. weight: what it counts for, of an independent bearing.
    by_hand: they are few and rough. error_is_set: by the user, so it is not to be measured.
    """

    points: np.ndarray
    times: np.ndarray
    answers: np.ndarray
    error: np.ndarray
    station: np.ndarray
    drive: np.ndarray
    place: np.ndarray
    share: np.ndarray
    weight: np.ndarray
    drives: int
    by_hand: bool
    error_is_set: bool

    def __len__(self) -> int:
        return len(self.points)

    def __getitem__(self, kept: np.ndarray) -> Sightings:
        arrays = (getattr(self, each.name)[..., kept] for each in fields(self)[:-3])
        return Sightings(*arrays, self.drives, self.by_hand, self.error_is_set)  # type: ignore[call-arg]

    @property
    def places(self) -> int:
        return len(np.unique(self.place))

    @property
    def has_mirrors(self) -> bool:
        return len(self.answers) > 1

    def by_stretch(self) -> Sightings:
        """Weighted as if errors were shared over SHARED metres, or over a sixth of a short walk."""
        return self.weighted(float(np.clip(self.length() / 6, SAME_PLACE, SHARED)))

    def length(self) -> float:
        """Metres of road along which they were taken, without repeats and gaps."""
        return ROAD * float(self.weighted(ROAD).weight.sum())

    def odometer(self) -> np.ndarray:
        """Metres from sighting to sighting, through one station's and then the next's."""
        order, metres = np.argsort(self.station, kind="stable"), np.zeros(len(self))
        metres[order[1:]] = np.cumsum(np.abs(np.diff(self.points[order])))
        return metres

    def without(self, dropped: np.ndarray) -> Sightings:
        """They keep their numbers, and count for nothing."""
        return replace(self, weight=self.weight * ~dropped)

    def weighted(self, metres: float, seconds: float = np.inf) -> Sightings:
        """A station's sightings within so many metres and seconds together count as one."""
        times = np.nan_to_num(self.times)
        apart = np.abs(self.points - self.points[:, None]) / metres
        apart = np.hypot(
            apart * (self.place != self.place[:, None]), (times - times[:, None]) / seconds
        )
        near = np.exp(-np.pi * apart**2) * (self.station == self.station[:, None])
        return replace(self, weight=self.share / np.maximum(near @ self.share, 1))


def _agreeing(
    labels: np.ndarray, answers: np.ndarray, count: int, width: float
) -> tuple[np.ndarray, np.ndarray]:
    """For each label the mean of the bearings that agree best, and which rows those are."""
    bins = np.rint(answers * (BINS / 360)).astype(int) % BINS
    votes = np.bincount((labels * BINS + bins).ravel(), minlength=count * BINS).reshape(-1, BINS)
    smooth = gaussian_filter1d(votes.astype(float), width * BINS / 360, mode="wrap")
    centre = smooth.argmax(axis=1) * (360 / BINS)
    for _ in range(2):
        turns = nearer(wrapped(answers - centre[labels]))
        near = np.abs(turns) <= 2 * width
        rows = np.bincount(labels, near, count)
        centre += np.bincount(labels, near * turns, count) / np.maximum(rows, 1)
    return centre, near


def _clusters(
    visits: np.ndarray, answers: np.ndarray, width: float, least_share: float
) -> tuple[np.ndarray, np.ndarray]:
    """Each row's sighting or else -1, and the sightings' answers."""
    totals = np.bincount(visits)
    labels, centres = np.full(len(visits), -1), np.empty(0)
    for rank in range(PER_VISIT):
        left = np.flatnonzero(labels < 0)
        centre, near = _agreeing(visits[left], answers[:, left], len(totals), width)
        rows = left[near]
        kept = np.bincount(visits[rows], minlength=len(totals)) > least_share * totals * (rank > 0)
        rows = rows[kept[visits[rows]]]
        labels[rows] = len(centres) + np.cumsum(kept)[visits[rows]] - 1
        centres = np.append(centres, centre[kept])
    if len(answers) == 1:
        return labels, centres[None]
    used, answers = labels[labels >= 0], answers[:, labels >= 0]
    further = np.argmax(np.abs(wrapped(answers - centres[used])), axis=0)
    other, near = _agreeing(
        used, np.take_along_axis(answers, further[None], 0), len(centres), width
    )
    return labels, np.array([centres, np.where(group_means(used, near) >= STEADY, other, centres)])


def _scatter(answers: np.ndarray, station: np.ndarray) -> float:
    """The noise in degrees, from the least differences between rows that are near in the log.

    The lower quartile and the choice of lags pass over reflections and other transmitters.
    """
    answers = answers[:, np.argsort(station, kind="stable")]
    steps = (nearer(wrapped(answers[:, lag:] - answers[0, :-lag])) for lag in (1, 2, 3))
    quartile = min(np.quantile(np.abs(step), 0.25) for step in steps if step.size)
    return min(quartile / 0.45, MOST_SCATTER)


def _places(points: np.ndarray, station: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's place and drive."""
    place, drive = np.zeros((2, len(station)), int)
    stations = station.max() + 1
    if stations > MOST_STATIONS:
        raise ValueError(f"there are {stations} stations, and the limit is {MOST_STATIONS}")
    for k in range(stations):
        rows = station == k
        labels = group_by_place(points[rows], max(MOST_PLACES // stations, 2 * DRIVE))
        place[rows] = place.max() + 1 + labels
        drive[rows] = (drive.max() + 1) * (labels.max() + 1 >= DRIVE)
    return place, drive


def _row_errors(
    survey: Survey, error_deg: float | None, place: np.ndarray, scatter: np.ndarray
) -> tuple[np.ndarray, bool]:
    """Each row's error in degrees or else 0, and whether the rows seem to be taken by hand.

    scatter: the measured noise in the rows of a drive, and 0 in the others.
    """
    stated = np.where(survey.bearing_std_deg > 0, np.minimum(survey.bearing_std_deg, 90), 0)
    if len(survey) > MOST_BY_HAND:
        # A long drive shows its own noise, and what it states only ranks the rows.
        ranks = np.sqrt((stated + ARRAY_ERROR) / (np.median(stated) + ARRAY_ERROR))
        return np.where(scatter > 0, scatter * ranks, stated), False
    if len(survey) > 3 * place.max() or np.isfinite(survey.mirror_bearing_deg).any():
        return stated, False
    stated = np.where(stated > 0, stated, HAND_ERROR)
    return stated, bool((error_deg or np.median(stated)) >= HAND_ERROR / 2)


def sightings_of(
    survey: Survey,
    error_deg: float | None,
    periods: int = PERIODS,
    least_share: float = LEAST_SHARE,
) -> tuple[Sightings, np.ndarray]:
    """Of a survey that has a bearing in every row. Also each row's sighting, or else -1."""
    points, answers = survey.points[:, :2], survey.answers_on_plane()
    has_mirrors = bool(np.isfinite(answers[1]).any())
    answers = np.where(np.isfinite(answers), answers, answers[0])[: 1 + has_mirrors] % 360
    station = np.unique(survey.station, return_inverse=True)[1].ravel()
    place, drive = _places(points, station)

    times, timed = survey.time_s, np.flatnonzero(np.isfinite(survey.time_s))
    if len(timed) > 0.75 * len(times):
        times = np.interp(np.arange(len(times)), timed, times[timed])
    times = times - times.min() if np.isfinite(times).all() else np.full(len(times), np.nan)
    periods = max(min(periods, 2 * MOST_PLACES // (station.max() + 1)), 1)
    period = np.nan_to_num(times / (times.max() + 1e-6) * periods).astype(int)
    visits = np.unique(place * periods + period, return_inverse=True)[1].ravel()
    scatter = _scatter(answers, station)
    labels, centres = _clusters(visits, answers, AGREEING + scatter, least_share)
    if centres.shape[1] > (most := max(MOST_SIGHTINGS, 2 * place.max())):  # a route driven often
        kept, renamed = some_of(centres.shape[1], most), np.full(centres.shape[1] + 1, -1)
        renamed[kept] = np.arange(most)
        labels, centres = renamed[labels], centres[:, kept]

    stated, by_hand = _row_errors(survey, error_deg, place, scatter * (drive > 0))
    columns = np.column_stack([points, times, stated, 1 / np.bincount(visits)[visits]])
    used = np.flatnonzero(labels >= 0)
    east, north, times, error, share = group_means(labels[used], columns[used]).T
    rows = np.bincount(labels[used])
    share = share * rows
    first = used[np.unique(labels[used], return_index=True)[1]]
    # The rows of a station that stands share their error, and those of a drive share some of it.
    averaged = np.hypot(ARRAY_ERROR, error / np.sqrt(np.minimum(rows, MOST_AVERAGED)))
    error = np.where(drive[first] > 0, averaged, np.maximum(error, ARRAY_ERROR))
    found = Sightings(
        *(east + 1j * north, times, centres),
        np.full(len(error), error_deg) if error_deg else error,
        *(station[first], drive[first], place[first], share, share),
        int(drive.max()),
        by_hand,
        bool(error_deg),
    )
    order = np.lexsort([first, np.nan_to_num(times)])
    labels[used] = np.argsort(order)[labels[used]]
    return found[order].weighted(SAME_PLACE), labels
