"""Recordings with true directions, for training and for scoring."""

from __future__ import annotations

import itertools
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ..blocks.direction_finder import METHODS
from ..formats.recording import Label
from ..formats.sweep_table import SUFFIXES, read_sweep_table
from ..library.angles import azimuth_error
from ..library.arrays.array import Array
from ..library.estimators.records import RECORD_DTYPE
from ..library.learning.sweep import Sweep
from ..library.models.model import Model
from .inputs import Input, open_input
from .notices import Notices
from .settings import Settings
from .station import Station

SAME_SIGNAL = 20e3  # hertz that a transmitter may drift by during a sweep
STEADY = 2.0  # degrees that the truth may move within one window
#: In the channel's samples. Beyond it the channel filter's response is 30 dB down.
FILTER_REACH = 6


def open_labelled(inputs: tuple[str, ...], **given: Any) -> list[Input]:
    """Each input is an annotated recording, or a table of recordings and angles."""
    opened = []
    for name in inputs:
        if not name.lower().endswith(SUFFIXES):
            if "://" in name:
                raise ValueError(
                    f"{name} is a radio, and this needs a recording: use svrdoa record"
                )
            opened.append(open_input((name,), **given))
            continue
        for row in read_sweep_table(Path(name)):
            tuned: dict[str, Any] = given | {"frequency": row.frequency or given["frequency"]}
            own = open_input((str(row.path),), **tuned)
            elevation = None if row.elevation is None else abs(row.elevation)
            labels = [Label(s.sample, s.count, row.azimuth, elevation) for s in own.stored.segments]
            recording = replace(own.stored, labels=labels)
            opened.append(replace(own, recording=recording, files=[*own.files, name]))
    for each in opened:
        if not each.stored.labels:
            raise ValueError(
                f"{each.stored.name} has no true angles: annotate it with "
                "spatial:signal_azimuth, or list it in a table with the columns recording,azimuth"
            )
        if each.array != opened[0].array:
            raise ValueError(f"{each.stored.name} is of another array than {opened[0].name}")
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
    matrices, azimuth, elevation, frequency, offset = map(np.array, zip(*rows, strict=True))
    for tuning in [frequency == each for each in np.unique(frequency)]:
        frequency[tuning] += _shared_offset(offset[tuning])
    return Sweep(matrices, azimuth, elevation, frequency)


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


def _measure_labels(station: Station) -> list[tuple[np.ndarray, float, float, float, float]]:
    """The mean of each label's windows, with its angles, its tuning and its signal's offset."""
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
    labels: list[Label], first: np.ndarray, snapshots: int, guess: np.ndarray
) -> np.ndarray:
    """Azimuth and elevation, (2, windows), for windows that start at the rising samples `first`.

    NaN unless the window lies within labels of about one direction. Of several sources at once,
    it is the nearest to `guess`.
    """
    truth = np.full((3, 2, len(first)), np.nan)
    guess = np.nan_to_num(guess)
    for known, samples in zip(
        truth, (first + snapshots // 2, first, first + snapshots - 1), strict=True
    ):
        for label in labels:
            span = slice(*np.searchsorted(samples, [label.sample, label.sample + label.count]))
            distance = np.abs(azimuth_error(guess[span], label.azimuth))
            nearer = ~(np.abs(azimuth_error(guess[span], known[0, span])) < distance)
            known[:, span][:, nearer] = np.array([[label.azimuth], [label.elevation]], float)
    steady = np.all(np.abs(azimuth_error(truth[1:, 0], truth[0, 0])) <= STEADY, axis=0)
    return np.where(steady, truth[0], np.nan)
