import json
import subprocess
import sys

import numpy as np
import pytest
import sigmf

import reference
from gnuradio import svrdoa

COLUMNS = (
    "time_s,sample,frequency_hz,azimuth_deg,elevation_deg,azimuth_std_deg,elevation_std_deg,"
    "snr_db,power_db,fit,valid"
)
KRAKEN = 0.3 * reference.cosines(-72 * np.arange(5), 0)


@pytest.fixture
def recording(tmp_path, rng):
    """Writes 4 windows of 1,024 from 60 degrees, of which the third is noise alone."""

    def write(**changes):
        levels = np.array([20, 20, -100, 20])[:, None, None]
        samples = reference.received(rng, reference.steering(KRAKEN, [60] * 4, 20), levels, 1024)
        np.hstack(samples).T.astype(np.complex64).tofile(tmp_path / "r.sigmf-data")
        capture = {
            "core:sample_start": 0,
            "core:frequency": reference.FREQUENCY,
            "spatial:element_geometry": [{"point": [x, y, 0]} for x, y in KRAKEN],
        }
        capture = {key: value for key, value in (capture | changes).items() if value is not None}
        header = {"core:datatype": "cf32_le", "core:num_channels": 5, "core:sample_rate": 1024}
        (tmp_path / "r.sigmf-meta").write_text(
            json.dumps({"global": header, "captures": [capture]})
        )
        return "r.sigmf-meta"

    return write


@pytest.mark.parametrize("method", ["svr-cfa", "music"])
def test_gives_a_row_per_window(table, recording, method):
    rows = table("estimate", recording(), "--method", method)
    assert ",".join(rows.dtype.names) == COLUMNS
    assert rows["sample"].tolist() == [0, 1024, 2048, 3072]
    assert rows["time_s"].tolist() == [0, 1, 2, 3]
    assert rows["valid"].tolist() == [1, 1, 0, 1]
    np.testing.assert_allclose(rows["azimuth_deg"], [60, 60, np.nan, 60], atol=0.3)
    np.testing.assert_allclose(rows["elevation_deg"], [20, 20, np.nan, 20], atol=0.7)


def test_a_heading_a_place_and_a_date_reach_the_table(table, recording):
    known = {
        "spatial:aperture_azimuth": 10,
        "core:geolocation": {"type": "Point", "coordinates": [-0.5, 51.25]},
        "core:datetime": "2024-01-01T00:00:00Z",
    }
    row = table("estimate", recording(**known), "--method", "music")[1]
    assert row["bearing_deg"] == pytest.approx(310, abs=0.3)
    assert (row["lat"], row["lon"], row["time_s"]) == (51.25, -0.5, 1704067201)


def test_options_supply_what_the_recording_lacks(command, table, recording, tmp_path):
    bare = recording(**{"core:frequency": None, "spatial:element_geometry": None})
    assert "--frequency" in command("estimate", bare, fails=True).stderr
    assert "--array" in command("estimate", bare, "--frequency", "3e8", fails=True).stderr
    svrdoa.train(svrdoa.Array.kraken(0.3), reference.FREQUENCY).save(tmp_path / "m.json")
    for options in (["--array", "kraken:0.3", "--frequency", "299.8MHz"], ["--model", "m.json"]):
        rows = table("estimate", bare, *options, "--duration", 2, "--overlap", 512)
        np.testing.assert_allclose(rows["azimuth_deg"], [60] * 3, atol=0.3)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--array", "uca:4:0.3"], "5 channels, but the array has 4 elements"),
        (["--array", "kraken:300"], "metres"),
        (["--frequency", "433.92"], "hertz"),
        (["--model", "mirrored.json"], "another array"),
        (["--model", "r.sigmf-data"], "damaged"),
        (["--model", "absent.json"], "absent.json: No such file"),
        (["--snapshots", "5000"], "--snapshots"),
        (["-o", "r.sigmf-data"], "never overwritten"),
        (["-o", "r.sigmf-meta"], "never overwritten"),
    ],
)
def test_a_mistake_gets_one_line_and_no_table(command, recording, tmp_path, options, cause):
    svrdoa.train(svrdoa.Array.uca(5, 0.3), reference.FREQUENCY).save(tmp_path / "mirrored.json")
    result = command("estimate", recording(), *options, fails=True)
    assert cause in result.stderr
    assert (result.stderr.count("\n"), result.stdout) == (1, "")


def test_a_simulated_recording_carries_its_moving_truth(command, tmp_path):
    moving = ["--azimuth", 350, "--azimuth-rate", 200, "--elevation", 15, "--datatype", "ci16_le"]
    command("simulate", "s", *moving)
    command("estimate", "s.sigmf-meta", "-o", "out.csv")
    rows = np.genfromtxt(tmp_path / "out.csv", delimiter=",", names=True)
    truth = 350 + 200e-6 * (rows["sample"] + 512)
    assert np.abs(reference.wrap(rows["azimuth_deg"] - truth)).max() < 0.4

    written = sigmf.fromfile(str(tmp_path / "s"))
    written.validate()
    for note in written.get_annotations():
        middle = note["core:sample_start"] + note["core:sample_count"] / 2
        assert abs(reference.wrap(note["spatial:signal_azimuth"] + 350 + 200e-6 * middle)) < 1e-3
    assert "never overwritten" in command("simulate", "s", fails=True).stderr


def test_the_demo_needs_no_display(table, tmp_path):
    rows = table("demo")
    assert len(rows) == 12
    for column in ("svr_cfa_azimuth", "music_azimuth"):
        assert np.abs(reference.wrap(rows[column] - rows["true_azimuth"])).max() < 2.5
    assert (tmp_path / "svrdoa-demo.png").read_bytes().startswith(b"\x89PNG")


def test_help_imports_nothing_heavy():
    code = "import sys, gnuradio.svrdoa.cli; print({'numpy', 'gnuradio.gr'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


@pytest.mark.parametrize("method", ["svr-cfa", "music"])
def test_real_bluetooth_packets_are_found(table, real_data, method):
    path = real_data("ble_uca8.sigmf-meta")
    notes = json.loads(path.read_text())["annotations"]
    truth = np.concatenate(
        [[-n["spatial:signal_azimuth"]] * (n["core:sample_count"] // 8) for n in notes]
    )
    rows = table("estimate", path, "--snapshots", 8, "--method", method)
    assert rows["valid"].mean() >= 0.85
    assert np.nanmedian(np.abs(reference.wrap(rows["azimuth_deg"] - truth))) <= 5.7
    rows, truth = (each[np.isfinite(rows["azimuth_deg"])] for each in (rows, truth))
    misses = np.abs(reference.wrap(rows["azimuth_deg"] - truth))
    assert 0.85 <= np.mean(misses <= 1.96 * rows["azimuth_std_deg"]) <= 0.95
