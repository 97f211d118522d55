"""The command with its defaults, on public recordings."""

import csv

import numpy as np
import pytest


def columns(result, *names):
    rows = [row for row in csv.DictReader(result.stdout.splitlines()) if row["azimuth_deg"]]
    return np.array([[float(row[name]) for row in rows] for name in names])


def test_a_talker_is_found_from_a_wav_file(command, real_data, tmp_path):
    (tmp_path / "mics.csv").write_text(
        "x,y\n.02285,.02285\n-.02285,.02285\n-.02285,-.02285\n.02285,-.02285"
    )
    result = command(
        "estimate", real_data("talkers1.wav"), "--array", "mics.csv", "--wave-speed", 343
    )
    azimuth, elevation = np.median(columns(result, "azimuth_deg", "elevation_deg"), axis=1)
    assert azimuth == pytest.approx(180, abs=1)
    assert elevation == pytest.approx(20, abs=5)


def test_bursts_that_are_stored_end_to_end_are_all_signals(command, real_data):
    result = command("estimate", real_data("usrp_line3.sigmf-meta"), "--snapshots", 256)
    assert columns(result, "valid").sum() == 90
