"""The survey that a station would log, straight from a recording."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..formats.estimate_table import with_headings
from ..library.driving.pooled_records import STEP, PooledRecords
from ..library.driving.spectra import RoadSpectrum
from ..library.estimators.records import RECORD_DTYPE, record_columns
from ..library.poses import Pose
from .station import Station


class Surveyor:
    """Adds a finder to a station, and keeps one bearing for each step of the recording."""

    def __init__(self, station: Station, method: str) -> None:
        self._poses, name = station.input.poses(), station.input.name
        if not self._poses.known.lat:
            raise ValueError(f"{name} does not say where it was recorded: give --track")
        if not self._poses.known.heading_deg:
            raise ValueError(
                f"{name} does not say which way the array faced: give --heading, or a --track "
                "that moves"
            )
        self._kept, self._step = [np.empty(0, RECORD_DTYPE)], np.nan
        self._spectra: dict[int, str] = {}  # by the first sample of the row that carries each
        layout = station.input.layout
        self._pooled = PooledRecords(layout, self._poses, self._keep, self._keep_spectrum)
        station.find(method, receive=self._pooled.add, driving=True)

    def _keep(self, records: np.ndarray) -> None:
        heard = records[records["found"]["has_azimuth"]]
        steps = np.r_[self._step, heard["time"] // STEP]
        self._kept.append(heard[np.diff(steps) != 0])
        self._step = steps[-1]

    def _keep_spectrum(self, records: np.ndarray, _: Pose, spectrum: RoadSpectrum | None) -> None:
        if spectrum:
            first = records["sample"][np.argmax(records["found"]["has_azimuth"])]
            self._spectra[int(first)] = spectrum.text()

    def columns(self) -> dict[str, Any]:
        """After the run: the fields of a station's `doa` messages, with a row for each bearing."""
        self._pooled.flush()
        records = np.concatenate(self._kept)
        columns = record_columns(with_headings(records, self._poses))
        spectra = [self._spectra.get(first, "") for first in records["sample"].tolist()]
        pose = self._poses.at(columns[self._poses.clock])
        return columns | pose._asdict() | {"spectrum": np.array(spectra, object)}
