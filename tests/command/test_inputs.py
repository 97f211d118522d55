"""Recordings in every form, radios, and recording them."""

import json
import resource
import signal
import subprocess
import sys
import tarfile
from contextlib import closing

import numpy as np
import pytest
import sigmf

import reference
import wire
from busy_band import BusyBand
from flowgraphs import wait_until
from gnuradio import svrdoa

GEOMETRY = {"spatial:element_geometry": [{"point": [x, y, 0]} for x, y in wire.POSITIONS]}
TYPED = ["--array", "kraken:0.2"]


def write_sigmf(path, samples, capture=(), **header):
    header |= {
        "core:datatype": "cf32_le",
        "core:sample_rate": wire.RATE,
        "core:num_channels": len(samples),
    }
    captures = [{"core:sample_start": 0, "core:frequency": wire.FREQUENCY, **dict(capture)}]
    path.with_suffix(".sigmf-meta").write_text(json.dumps({"global": header, "captures": captures}))
    samples.T.astype(np.complex64).tofile(path.with_suffix(".sigmf-data"))


def write_collection(folder, samples, old_entries=False, **more):
    folder.mkdir()
    names = [f"antenna{9 - n}" for n in range(5)]
    for name, row in zip(names, samples, strict=True):
        write_sigmf(folder / name, row[None])
    streams = [[name, ""] if old_entries else {"name": name, "hash": ""} for name in names]
    collection = {"core:streams": streams, **GEOMETRY, **more}
    (folder / "all.sigmf-collection").write_text(json.dumps({"collection": collection}))


def test_one_scene_gives_the_same_bearings_in_every_form(table, tmp_path, rng):
    samples = wire.antennas(rng, 12_000)
    write_sigmf(tmp_path / "one", samples, GEOMETRY)
    write_collection(tmp_path / "new", samples)
    write_collection(tmp_path / "old", samples, old_entries=True)
    with tarfile.open(tmp_path / "all.sigmf", "w", format=tarfile.PAX_FORMAT) as archive:
        archive.add(tmp_path / "new", "new")
    (tmp_path / "frames").mkdir()
    for index, piece in enumerate(np.split(samples, 12, axis=1), 1):
        (tmp_path / f"frames/VEGAM_{index}.iqf").write_bytes(
            wire.frame(piece, index) + bytes(262_144)
        )
    (tmp_path / "frames/VEGAM_0.iqf").write_bytes(
        wire.frame(wire.antennas(rng, 5000, 300), 0, synced=(1, 0))
    )
    for channel, row in enumerate(samples):
        row.astype(np.complex64).tofile(tmp_path / f"ch{channel}.cf32")

    forms = [
        ["new/all.sigmf-collection"],
        ["old"],
        ["all.sigmf"],
        [*sorted(tmp_path.glob("frames/*")), *TYPED],
        [*sorted(tmp_path.glob("ch*")), *TYPED, "--frequency", "433.92M", "--rate", "2.4M"],
    ]
    first = table("estimate", "one.sigmf-meta", "--method", "music")
    np.testing.assert_allclose(first["azimuth_deg"], [60] * 11, atol=0.3)
    for form in forms:
        rows = table("estimate", *form, "--method", "music")
        np.testing.assert_allclose(rows["azimuth_deg"], first["azimuth_deg"], atol=2e-3)
        np.testing.assert_array_equal(rows["sample"], first["sample"])


def test_a_track_gives_each_row_the_pose_at_its_windows_middle(table, tmp_path, rng):
    track = [[0, 70.0, 179.9, 350], [0.005, 70.5, -179.9, 10]]
    write_collection(tmp_path / "drive", wire.antennas(rng, 12_000), **{"krakensdr:track": track})
    rows = table("estimate", "drive", "--method", "music", "--snapshots", 3000)
    np.testing.assert_allclose(rows["lat"], 70.0625 + np.arange(4) / 8)
    np.testing.assert_allclose(
        reference.wrap(rows["lon"] - 180), [-0.075, -0.025, 0.025, 0.075], atol=1e-6
    )
    np.testing.assert_allclose(rows["bearing_deg"], [292.5, 297.5, 302.5, 307.5], atol=0.2)


def test_an_archive_that_leads_outside_itself_is_refused(command, tmp_path, rng):
    write_sigmf(tmp_path / "one", wire.antennas(rng, 10))
    with tarfile.open(tmp_path / "bad.sigmf", "w") as archive:
        archive.add(tmp_path / "one.sigmf-meta", "../one.sigmf-meta")
    assert "leads outside" in command("estimate", "bad.sigmf", fails=True).stderr


@pytest.fixture(params=["kraken", "heimdall"])
def server(request):
    scene = svrdoa.Simulator(svrdoa.Array.kraken(0.2), 433.92e6, azimuth=60, sample_rate=wire.RATE)
    address = f"{request.param}://127.0.0.1:0"
    with closing(svrdoa.SimulatedServer(address, scene, 433.92e6, count=16384)) as serving:
        yield serving


def test_a_radio_gives_bearings_for_its_duration(table, server):
    rows = table("estimate", server.address, *TYPED, "--duration", 0.2, "--heading", 100)
    assert 400 < len(rows) <= 468
    np.testing.assert_allclose(rows["bearing_deg"], 40, atol=0.5)


def test_a_recording_of_a_retune_validates_and_plays_back(command, table, server, tmp_path):
    options = [
        "--frequency",
        "450M",
        "--duration",
        1,
        "--datatype",
        "ci16_le",
        "--place",
        "51.5,-0.1",
    ]
    command("record", server.address, *TYPED, *options, "-o", "r")
    written = sigmf.fromfile(str(tmp_path / "r"))
    written.validate()
    assert written.sample_count == wire.RATE
    rows = table("estimate", "r", "--snapshots", 8192)
    np.testing.assert_allclose(rows["azimuth_deg"], 60, atol=0.3)
    assert (rows["frequency_hz"][-1], rows["lat"][-1]) == (450e6, 51.5)
    assert "never overwritten" in command("record", server.address, "-o", "r", fails=True).stderr


@pytest.mark.parametrize("ending", ["kill", "interrupt", "full disk"])
def test_a_recording_stays_readable_however_it_ends(server, tmp_path, ending):
    def limit_file_size():
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        if ending == "full disk":
            resource.setrlimit(resource.RLIMIT_FSIZE, (3_000_001, 3_000_001))

    arguments = [
        sys.executable,
        "-m",
        "gnuradio.svrdoa.cli",
        "record",
        server.address,
        *TYPED,
        "-o",
        "r",
    ]
    with subprocess.Popen(
        arguments, cwd=tmp_path, stderr=subprocess.PIPE, preexec_fn=limit_file_size
    ) as recorder:
        data = tmp_path / "r.sigmf-data"
        wait_until(lambda: data.exists() and data.stat().st_size > 2_000_000)
        if ending != "full disk":
            recorder.send_signal(signal.SIGKILL if ending == "kill" else signal.SIGINT)
        messages = recorder.communicate(timeout=60)[1].decode()
    assert recorder.returncode == {"kill": -9, "interrupt": 0, "full disk": 1}[ending], messages
    samples = svrdoa.open_recording(tmp_path / "r").read()
    found = svrdoa.Music(svrdoa.Array.kraken(0.2), 433.92e6).estimate(
        svrdoa.covariance(samples), 50_000
    )
    assert found.azimuth == pytest.approx(60, abs=0.1)
    if ending != "kill":
        assert sigmf.fromfile(str(tmp_path / "r")).sample_count == samples.shape[1]


def test_a_calibration_corrects_later_recordings_near_its_own_frequency(command, table):
    faults = ["--phase-error", 90, "--gain-error", 2]
    command("simulate", "known", "--azimuth", 100, *faults)
    command("simulate", "later", "--azimuth", 250, "--seed", 1, "--frequency", "436M", *faults)
    command("simulate", "elsewhere", "--frequency", "500M", *faults)
    assert len(table("calibrate", "known", "--azimuth", 100, "-o", "c.json")) == 5
    np.testing.assert_allclose(
        table("estimate", "later", "--calibration", "c.json")["azimuth_deg"], 250, atol=0.3
    )
    assert "stale" in command("estimate", "elsewhere", "--calibration", "c.json", fails=True).stderr
    rows = table("estimate", "later", "--calibrate-from", 10)
    np.testing.assert_allclose(rows["azimuth_deg"][rows["valid"] == 1], 10, atol=0.3)


def test_a_scan_lists_the_emitters_and_draws_them(table, tmp_path):
    band = BusyBand(9)
    write_sigmf(tmp_path / "band", band.samples)
    rows = table("scan", "band", "--array", "kraken:0.25", "--heading", 0, "--plot", "band.png")
    np.testing.assert_allclose(
        rows["frequency_hz"], wire.FREQUENCY + band.emitters["offset"], atol=1500
    )
    assert np.abs(reference.wrap(rows["bearing_deg"] + band.emitters["azimuth"])).max() < 1
    assert np.all((rows["bandwidth_hz"] > 3e3) & (rows["last_time_s"] > rows["time_s"]))
    assert (tmp_path / "band.png").read_bytes().startswith(b"\x89PNG")
