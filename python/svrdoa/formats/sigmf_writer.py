"""Writes an interleaved SigMF recording."""

from __future__ import annotations

import contextlib
import json
import os
from typing import Any, NamedTuple

import numpy as np

from .. import __version__
from ..library.arrays.array import SPEED_OF_LIGHT, Array
from ..library.driving.gps_track import GpsTrack
from ..library.files import atomic_write
from .datatype import Datatype
from .recording import Label
from .sigmf_fields import RANGES, annotation
from .sigmf_reader import sigmf_paths


class Capture(NamedTuple):
    """What holds from some sample on; the fields are those of `Segment`."""

    frequency: float | None = None
    time_ns: int | None = None
    heading: float | None = None
    place: tuple[float, float] | None = None
    phase_epoch: str | None = None


class SigmfWriter:
    """A new recording. It never replaces one, and is readable whenever it stops.

    The metadata is replaced whole, before the samples that it describes are written. The files
    appear with the first capture. positions: (N, 2) or (N, 3) in metres. sample_rate: hertz.
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        channels: int,
        sample_rate: float | None = None,
        positions: np.ndarray | None = None,
        datatype: str = "cf32_le",
        description: str = "",
    ) -> None:
        self.meta_path, self.data_path = sigmf_paths(path)
        self.sample_rate = sample_rate
        self.count = 0
        self.labels: list[Label] = []
        self._datatype = Datatype.named(datatype)
        self._step_bytes = channels * self._datatype.sample_bytes
        self._positions = positions
        self._captures: list[dict[str, Any]] = []
        self._lost = 0
        self._file: Any = None
        self._header: dict[str, Any] = {
            "core:version": "1.2.0",
            "core:datatype": datatype,
            "core:num_channels": channels,
            "core:recorder": f"gr-svrdoa {__version__}",
            "core:description": description,
            "core:extensions": [
                {"name": "spatial", "version": "1.1.0", "optional": True},
                {"name": "svrdoa", "version": "1.0.0", "optional": True},
            ],
            "spatial:num_elements": channels,
            "spatial:channel_index": 0,
        }
        for existing in (self.meta_path, self.data_path):
            if existing.exists():
                raise FileExistsError(f"{existing} exists, and a recording is never overwritten")
        if not self.meta_path.parent.is_dir():
            raise FileNotFoundError(f"there is no folder {self.meta_path.parent}")

    def set_array(self, array: Array) -> None:
        """Its positions, wave speed and field of view. Ambiguity is for each reader to allow."""
        self._positions = array.positions
        self.set_waves(array.wave_speed)
        self._header |= {f"svrdoa:{name}": array.view[name] for name in RANGES if array.view[name]}

    def set_waves(self, speed: float, from_real: bool = False) -> None:
        """speed: metres per second. from_real: as `Recording.is_real`."""
        if speed != SPEED_OF_LIGHT:
            self._header["svrdoa:wave_speed"] = speed
        if from_real:
            self._header["svrdoa:from_real"] = True

    def set_track(self, track: GpsTrack) -> None:
        """Its times are seconds from the first sample. It may be set again while it grows.

        svrdoa:track keeps the fixes as they are. krakensdr:track, which other programs read too,
        has those with a heading.
        """
        self._header["svrdoa:track"] = {
            name: np.where(np.isnan(values), None, values.round(9)).tolist()  # type: ignore[call-overload]
            for name, values in track.columns.items()
            if np.isfinite(values).any()
        }
        times = track.time_s[np.isfinite(track.columns["lat"])]
        rows = np.column_stack([times, *track.poses().at(times)[:3]]).round(9)
        self._header["krakensdr:track"] = rows[np.isfinite(rows).all(axis=1)].tolist()
        extension = {"name": "krakensdr", "version": "1.0.0", "optional": True}
        if extension not in self._header["core:extensions"]:
            self._header["core:extensions"].append(extension)
        if self._file:
            self._write_metadata()

    def start_capture(self, capture: Capture, lost: int = 0) -> None:
        """lost: the samples that are missing before it."""
        self._file = self._file or self.data_path.open("xb", buffering=0)
        self._lost += lost
        fields: dict[str, Any] = {
            "core:sample_start": self.count,
            "core:global_index": self.count + self._lost,
            "core:frequency": capture.frequency,
            "spatial:aperture_azimuth": capture.heading,
            "svrdoa:phase_epoch": capture.phase_epoch,
        }
        if capture.time_ns is not None:
            fields["core:datetime"] = f"{np.datetime64(capture.time_ns // 1000, 'us')}Z"
        if capture.place is not None:
            fields["core:geolocation"] = {"type": "Point", "coordinates": list(capture.place[::-1])}
        if self._positions is not None:
            points = [{"point": [*point, 0.0][:3]} for point in self._positions.tolist()]
            fields["spatial:element_geometry"] = points
        self._captures.append({key: value for key, value in fields.items() if value is not None})
        self._write_metadata()

    def write(self, samples: np.ndarray) -> None:
        """Append (N, count) samples."""
        stored = self._datatype.encode(samples).reshape(-1).view(np.uint8)
        try:
            while len(stored):
                stored = stored[self._file.write(stored.data) :]
        except OSError as error:
            # Other readers refuse a file that ends within a sample.
            self.count = self._file.tell() // self._step_bytes
            self._file.truncate(self.count * self._step_bytes)
            raise OSError(error.errno, error.strerror, str(self.data_path)) from None
        self.count += samples.shape[1]

    def flush(self) -> None:
        with contextlib.suppress(OSError):  # a failure to write has been reported already
            if self._file:
                os.fsync(self._file.fileno())

    def close(self) -> None:
        if self._file:
            self._file.close()
        if self._file and self.labels:
            self._write_metadata()

    def _write_metadata(self) -> None:
        rate = {} if self.sample_rate is None else {"core:sample_rate": self.sample_rate}
        document = {
            "global": self._header | rate,
            "captures": self._captures,
            "annotations": [annotation(k) for k in sorted(self.labels, key=lambda k: k.sample)],
        }
        with atomic_write(self.meta_path) as file:
            file.write(json.dumps(document, indent=1).encode() + b"\n")
