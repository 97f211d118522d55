"""Lines a GPS track up with the samples that were taken along it."""

from __future__ import annotations

import os
from dataclasses import replace

import numpy as np

from ..formats.gps_tracks import read_gps_track
from ..formats.recording import Recording

#: Times before this, which is 1973, count from the start of the recording.
FIRST_DATE = 1e8
#: The user is told if the track misses more of the recording than this share, and these seconds.
NOTABLE_SHARE, NOTABLE_SECONDS = 0.1, 3.0
#: Seconds of the track that are kept before and after the recording. The heading of a car that
#: stands when the recording starts is in there.
BEFORE, AFTER = 3600.0, 120.0


def with_gps_track(
    recording: Recording, path: str | os.PathLike[str]
) -> tuple[Recording, tuple[str, ...]]:
    """The recording with that track in place of its own, and what the user should be told."""
    if recording.sample_rate is None:
        raise ValueError(f"--track needs a sample rate, and {recording.name} has none: give --rate")
    start, doubts = recording.start_time, []
    track = read_gps_track(path, start if start > FIRST_DATE else None)
    if track.time_s[0] < FIRST_DATE:
        start = 0.0
    elif start < FIRST_DATE:
        start = track.time_s[0]
        doubts.append(f"{recording.name} has no date, so it is taken to start when {path} does")
    track = track.shifted(-start)
    if len(track) == 1:
        return replace(recording, track=track), ()

    seconds = recording.timeline()[0]
    first, last = seconds.min(), seconds.max()
    covered = min(last, track.time_s[-1]) - max(first, track.time_s[0])
    if covered <= 0:
        raise ValueError(
            f"{path} runs {_span(track.time_s + start)}, and {recording.name} runs "
            f"{_span(np.array([first, last]) + start)}. They must overlap: is a clock or a time "
            "zone wrong? Times without a zone are read as UTC"
        )
    if (missed := last - first - covered) > max(NOTABLE_SHARE * (last - first), NOTABLE_SECONDS):
        doubts.append(f"{path} misses {missed:.0f} of the recording's {last - first:.0f} seconds")
    near = track.between(first - BEFORE, last + AFTER)
    return replace(recording, track=near if len(near) > 1 else track), tuple(doubts)


def _span(times: np.ndarray) -> str:
    if not FIRST_DATE < times[0] < 1e11:
        return f"from {times[0]:.6g} to {times[-1]:.6g} s"
    return f"from {np.datetime64(int(times[0]), 's')}Z to {np.datetime64(int(times[-1]), 's')}Z"
