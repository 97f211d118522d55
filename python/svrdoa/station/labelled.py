"""Recordings with true directions, for training and for scoring."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ..formats.recording import Label
from ..formats.sweep_table import SUFFIXES, read_sweep_table
from ..library.angles import azimuth_error
from ..library.kernels import covariance
from ..library.learning.sweep import Sweep
from .inputs import Input, open_input

STEADY = 2.0  # degrees that the truth may move within one window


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


def sweep_of(sources: list[Input]) -> Sweep:
    """A covariance per label and frequency. Overlapping labels, two sources, are left out."""
    rows = []
    for source in sources:
        labels = sorted(source.stored.labels, key=lambda label: label.sample)
        starts = np.array([label.sample for label in labels])
        ends = starts + [label.count for label in labels]
        alone = (starts >= np.maximum.accumulate(np.r_[0, ends[:-1]])) & (
            ends <= np.r_[starts[1:], np.inf]
        )
        for label in np.array(labels)[alone]:
            sums: dict[float | None, np.ndarray] = {}
            stretch = source.stored.between(label.sample, label.sample + label.count)
            for segment, samples in stretch.pieces():
                if source.sample_rate is not None:  # as in `svrdoa estimate`
                    samples -= samples.mean(axis=1, keepdims=True)
                part = covariance(samples).astype(complex) * samples.shape[1] / stretch.count
                sums[segment.frequency] = sums.get(segment.frequency, 0) + part
            rows += [(r, label.azimuth, label.elevation or 0.0, f) for f, r in sums.items()]
    if not rows:
        raise ValueError("no label marks samples of one source alone")
    return Sweep(*map(np.array, zip(*rows, strict=True)))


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
