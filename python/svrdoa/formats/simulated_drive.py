"""Saves a simulated drive as a recording."""

from __future__ import annotations

import contextlib
import os
from pathlib import Path

from ..library.simulation.drive import SimulatedDrive
from .sigmf_writer import Capture, SigmfWriter

START = 1_750_000_000  # Unix time


def write_drive(
    path: str | os.PathLike[str], drive: SimulatedDrive, rate: float = 8000.0, track: bool = True
) -> Path:
    """Writes SigMF that starts at START, and returns the metadata's file.

    track: whether the recording holds the GPS fixes.
    """
    places = [drive.transmitter_place(k) for k in range(len(drive.transmitters))]
    about = "; ".join(f"a transmitter at {lat:.6f},{lon:.6f}" for lat, lon in places)
    writer = SigmfWriter(path, drive.array.elements, rate, None, "ci16_le", f"simulated: {about}")
    with contextlib.closing(writer):
        writer.set_array(drive.array)
        if track:
            writer.set_track(drive.gps_track())
        writer.start_capture(Capture(drive.frequency, START * 10**9))
        for samples in drive.pieces(rate):
            writer.write(samples)
    return writer.meta_path
