"""Recordings with true directions, for training and for scoring."""

from __future__ import annotations

import itertools
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..blocks.direction_finder import METHODS
from ..formats.recording import Label
from ..formats.sweep_table import SUFFIXES, read_sweep_table
from ..library.angles import azimuth_error
from ..library.arrays.array import Array
from ..library.estimators.estimates import Estimates
from ..library.estimators.records import RECORD_DTYPE
from ..library.learning.sweep import Sweep
from ..library.models.model import Model
from .inputs import Input, open_input
from .notices import Notices
from .places import UNSTATED, Places
from .settings import Settings
from .station import Station

SAME_SIGNAL = 20e3  # hertz that a transmitter may drift by during a sweep
STEADY = 2.0  # degrees that the truth may move within one window
#: In the channel's samples. Beyond it the channel filter's response is 30 dB down.
FILTER_REACH = 6
GUESSED_PLACES = (
    "the inputs repeat each other, so they are taken to be from {} places. If they are from one, "
    "the errors below do not include its echoes"
)


def open_labelled(inputs: tuple[str, ...], **given: Any) -> list[Input]:
    """Each input is an annotated recording, or a table of recordings and angles.

    The labels are named after their places.
    """
    places = Places()
    opened = [source for name in inputs for source in places.named(_open(name, given))]
    for each in opened:
        if not each.stored.labels:
            raise ValueError(
                f"{each.stored.name} has no true angles: annotate it with "
                "spatial:signal_azimuth, or list it in a table with the columns recording,azimuth"
            )
        if each.array != opened[0].array:
            raise ValueError(f"{each.stored.name} is of another array than {opened[0].name}")
    return opened


def _open(name: str, given: dict[str, Any]) -> list[Input]:
    if not name.lower().endswith(SUFFIXES):
        if "://" in name:
            raise ValueError(f"{name} is a radio, and this needs a recording: use svrdoa record")
        return [open_input((name,), **given)]
    opened = []
    for row in read_sweep_table(Path(name)):
        tuned: dict[str, Any] = given | {"frequency": row.frequency or given["frequency"]}
        own = open_input((str(row.path),), **tuned)
        known = row.azimuth, row.elevation, row.place and "place: " + re.sub("[,;]", " ", row.place)
        labels = [Label(each.sample, each.count, *known) for each in own.stored.segments]
        recording = replace(own.stored, labels=labels)
        opened.append(replace(own, recording=recording, files=[*own.files, name]))
    return opened


def in_turn(sources: list[Input], settings: Settings, notices: Notices) -> Iterator[Station]:
    """A station for each, to be run before the next is asked for.

    A calibration that the first one measures serves them all, since they have other directions.
    """
    for source in sources:
        station = Station(source, settings, notices=notices)
        yield station
        if settings.calibrate_from is not None:
            measured = station.calibrators[0].calibration
            settings = replace(settings, calibration=measured, calibrate_from=None)


def sweep_of(sources: list[Input], settings: Settings, notices: Notices) -> Sweep:
    """A covariance per label and frequency. Overlapping labels, two sources, are left out."""
    stations = in_turn(sources, settings, notices)
    rows = [row for station in stations for row in _measure_labels(station)]
    if not rows:
        raise ValueError("no label marks a whole window of one source alone")
    matrices, azimuth, elevation, frequency, offset, place = map(np.array, zip(*rows, strict=True))
    for tuning in [frequency == each for each in np.unique(frequency)]:
        frequency[tuning] += _shared_offset(offset[tuning])
    if (guessed := sum(name.startswith(UNSTATED) for name in set(place))) > 1:
        notices.begin([GUESSED_PLACES.format(guessed)])
    return Sweep(matrices, azimuth, elevation, frequency, place)


def _shared_offset(offsets: np.ndarray) -> float:
    """Of the signal that the labels of one tuning are about, from the centre."""
    known = np.sort(offsets[np.isfinite(offsets)])
    if 2 * len(known) < len(offsets):
        return 0.0
    typical = known[len(known) // 2]
    if np.mean(np.abs(known - typical) > SAME_SIGNAL) > 0.2:
        raise ValueError(
            "the strongest signal has another frequency at some stops than at the others: "
            "choose your transmitter with --offset and --bandwidth"
        )
    return float(typical)


def _alone(labels: list[Label]) -> list[Label]:
    ordered = sorted(labels, key=lambda label: label.sample)
    starts = np.array([label.sample for label in ordered])
    ends = starts + [label.count for label in ordered]
    after_others = starts >= np.maximum.accumulate(np.r_[0, ends[:-1]])
    return list(itertools.compress(ordered, after_others & (ends <= np.r_[starts[1:], np.inf])))


def _measure_labels(station: Station) -> list[tuple[np.ndarray, float, float, float, float, str]]:
    """The mean of each label's windows, with its angles, tuning, signal's offset and place."""
    labels = _alone(station.input.stored.labels)
    if not labels:
        return []
    decimation = station.decimation()
    guard = FILTER_REACH * decimation if station.settings.bandwidth else 0
    starts = np.array([label.sample for label in labels]) + guard
    ends = np.array([label.sample + label.count for label in labels]) - guard
    usual = np.median(ends - starts) / decimation
    sums: dict[tuple[int, float], Any] = defaultdict(int)
    counts: Counter[tuple[int, float]] = Counter()

    offsets: dict[tuple[int, float], Counter[float]] = defaultdict(Counter)  # with their energies

    def receive(matrices: np.ndarray, windows: np.ndarray) -> None:
        owner = np.searchsorted(starts, windows["sample"], side="right") - 1
        # A calibrator gives zeros while it measures.
        used = (
            (owner >= 0)
            & (windows["sample"] + windows["count"] <= ends[owner])
            & matrices.any(axis=(1, 2))
        )
        for index in np.unique(owner[used]):
            own, key = matrices[used & (owner == index)], (index, windows["frequency"][0])
            sums[key] += own.sum(axis=0, dtype=complex)
            counts[key] += len(own)
            offsets[key][np.nan_to_num(windows["offset"][0], nan=np.inf)] += np.abs(own).sum()

    # Windows much shorter than a label lose little at its ends.
    station.collect(station.settings.snapshots or int(np.clip(usual / 16, 1, 1024)), receive)
    station.run()
    return [
        (
            total / counts[index, hertz],
            labels[index].azimuth,
            labels[index].elevation or 0.0,
            hertz,
            offsets[index, hertz].most_common(1)[0][0],
            labels[index].name,
        )
        for (index, hertz), total in sums.items()
    ]


def records_by_method(
    station: Station, layouts: dict[str, Model | Array]
) -> dict[tuple[str, str], np.ndarray]:
    """Runs every method on each named layout, and returns their records."""
    batches = {
        (method, name): [np.empty(0, RECORD_DTYPE)] for name in layouts for method in METHODS
    }
    for (method, name), kept in batches.items():
        station.find(method, layouts[name], lambda records, kept=kept: kept.append(records.copy()))  # type: ignore[misc]
    station.run()
    return {key: np.concatenate(kept) for key, kept in batches.items()}


def truth_for(
    labels: list[Label], first: np.ndarray, snapshots: int, found: Estimates
) -> np.ndarray:
    """Azimuth and elevation, (2, windows), for windows that start at the rising samples `first`.

    NaN unless the window lies within labels of about one direction. Of several sources at once,
    it is the nearest to what was found, or to its mirror.
    """
    truth = np.full((3, 2, len(first)), np.nan)
    guesses = np.array([np.nan_to_num(found.azimuth), found.mirror_azimuth])

    def distance(span: slice, azimuth: ArrayLike) -> np.ndarray:
        return np.fmin(*np.abs(azimuth_error(guesses[:, span], azimuth)))

    for known, samples in zip(
        truth, (first + snapshots // 2, first, first + snapshots - 1), strict=True
    ):
        for label in labels:
            span = slice(*np.searchsorted(samples, [label.sample, label.sample + label.count]))
            nearer = ~(distance(span, known[0, span]) < distance(span, label.azimuth))
            known[:, span][:, nearer] = np.array([[label.azimuth], [label.elevation]], float)
    turn, tilt = np.abs(azimuth_error(truth[1:], truth[0])).max(axis=0)
    return np.where((turn <= STEADY) & ~(tilt > STEADY), truth[0], np.nan)
