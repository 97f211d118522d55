"""The commands on untidy recordings, with default settings."""

import json

import numpy as np
import pytest

import reference
import wire
from gnuradio import svrdoa
from gnuradio.svrdoa.formats.datatype import Datatype
from gnuradio.svrdoa.formats.geometry import read_array
from gnuradio.svrdoa.formats.plausibility import USUAL, wrong_datatype
from gnuradio.svrdoa.formats.recording import Label
from gnuradio.svrdoa.formats.sigmf_writer import Capture, SigmfWriter
from street import ARRAY, CENTRE, COUNT, RATE, clipped, noise, wave

RAW = ("--array", "kraken:0.2", "--frequency", CENTRE)


@pytest.fixture
def save(tmp_path):
    """Writes samples as a recording, with a capture for each of its equal parts."""

    def write(name, samples, array=ARRAY, captures=({},), labels=()):
        writer = SigmfWriter(tmp_path / name, len(samples), RATE, array.positions)
        for fields, part in zip(captures, np.split(samples, len(captures), axis=1), strict=True):
            writer.start_capture(Capture(CENTRE, **fields))
            writer.write(part)
        writer.labels += labels
        writer.close()

    return write


def save_raw(folder, samples, datatype, suffix):
    paths = [folder / f"raw{n}.{suffix}" for n in range(len(samples))]
    for path, row in zip(paths, samples, strict=True):
        Datatype.named(datatype).encode(row[None]).tofile(path)
    return paths


def test_a_clean_recording_gets_no_remark_and_a_busy_one_a_word_on_channels(command, save, rng):
    alone = wave(rng, 60, 0, 6) + noise(rng)
    save("alone", alone)
    save("busy", alone + wave(rng, 200, -400e3, 26))
    assert command("estimate", "alone").stderr == "120 windows, 120 with a signal\n"
    result = command("estimate", "busy")
    assert result.stderr.count("--offset and --bandwidth") == 1
    last = result.stdout.splitlines()[-1].split(",")
    assert (round(float(last[2]), -4), round(float(last[3]))) == (CENTRE - 400e3, 200)


@pytest.mark.parametrize("name", ["estimate", "scan"])
def test_each_fault_is_said_once(command, save, rng, name):
    save("r", clipped(np.c_[[1, 1, 0, 1, 1]] * wave(rng, 60, 2e5, 30) + noise(rng), 20))
    said = command(name, "r").stderr
    assert said.count("lower the gain") == said.count("channel 2 hears nothing") == 1


@pytest.mark.parametrize("arguments", [("record", "-o", "copy"), ("calibrate", "--azimuth", 60)])
def test_recording_and_calibrating_warn_of_clipping_too(command, save, rng, arguments):
    save("r", clipped(wave(rng, 60, 2e5, 30) + noise(rng), 20))
    assert command(*arguments, "r").stderr.count("lower the gain") == 1


def test_heimdalls_overdrive_flag_is_said(command, tmp_path, rng):
    frames = [bytearray(wire.frame(wire.antennas(rng, 4096), index)) for index in range(3)]
    frames[1][104] = 0b100
    (tmp_path / "a.iqf").write_bytes(b"".join(frames))
    assert "lower the gain" in command("estimate", "a.iqf", "--array", "kraken:0.2").stderr
    with wire.scripted("heimdall", [*map(bytes, frames), None]) as address:
        live = command("estimate", address, "--array", "kraken:0.2", "--duration", 0.005)
    assert "lower the gain" in live.stderr


def test_three_uncalibrated_channels_are_remarked_on(command, save, rng):
    array = svrdoa.Array.uca(3, 0.15)
    save("r", wave(rng, 60, 2e5, 20, array=array) + noise(rng, elements=3), array)
    assert command("estimate", "r").stderr.count("so few elements cannot reveal") == 1
    assert "three" not in command("estimate", "r", "--calibrate-from", 60).stderr


def test_steady_offsets_without_a_sample_rate_are_no_source(table, tmp_path, rng):
    offsets = wave(rng, 345, 0, 0, "tone")
    paths = save_raw(tmp_path, 0.02 * (offsets + noise(rng)), "cu8", "cu8")
    assert not table("estimate", *paths, *RAW)["valid"].any()


@pytest.mark.parametrize("level", [0.01, 0.1])
@pytest.mark.parametrize("stored", USUAL)
def test_samples_of_another_type_are_told_from_the_right_one(tmp_path, rng, stored, level):
    samples = level * (wave(rng, 60, 2e5, 10, count=9000) + noise(rng, 9000))
    paths = save_raw(tmp_path, samples, stored, "bin")
    for stated in USUAL:
        wrong = wrong_datatype(svrdoa.open_recording(paths, stated))
        # Two floats make a plausible double.
        if (stated, stored) != ("cf64_le", "cf32_le"):
            assert (wrong is None) == (stated == stored), stated


@pytest.mark.parametrize("stored", ["cu8", "ci8", "ci16_le"])
@pytest.mark.parametrize("limit", [0.5, 2, 5, 9])
def test_clipped_samples_are_not_taken_for_another_type(tmp_path, rng, stored, limit):
    samples = clipped(wave(rng, 60, 2e5, 20, count=9000) + noise(rng, 9000), limit)
    paths = save_raw(tmp_path, samples, stored, "bin")
    assert wrong_datatype(svrdoa.open_recording(paths, stored)) is None


def test_bytes_that_are_taken_for_floats_are_refused(command, table, tmp_path, rng):
    paths = save_raw(tmp_path, 0.01 * (wave(rng, 60, 2e5, 30) + noise(rng)), "cu8", "bin")
    assert "look like cu8: give the right --raw-datatype" in (
        command("estimate", *paths, *RAW, fails=True).stderr
    )
    rows = table("estimate", *paths, *RAW, "--raw-datatype", "cu8")
    np.testing.assert_allclose(rows["azimuth_deg"], 60, atol=0.5)


def test_the_squelch_and_a_background_each_silence_a_spur(command, table, save, rng):
    spur = 0.5 * np.exp(2j * np.pi * (rng.random((5, 1)) + np.arange(COUNT) / 8))
    save("quiet", spur + noise(rng))
    save("r", spur + wave(rng, 60, 1e5, 25) * (np.arange(COUNT) < 12 * 1024) + noise(rng))
    for option in ("--squelch", 3), ("--background", "quiet"):
        rows = table("estimate", "r", *option)
        assert rows["valid"].tolist() == [1] * 12 + [0] * 108
    refusal = command("estimate", "r", "--background", "quiet", "--frequency", "500M", fails=True)
    assert "the background is for 433.92 MHz" in refusal.stderr


def test_a_signal_off_the_air_is_not_taken_for_a_splitters(command, save, tmp_path, rng):
    cables = np.exp(0.1j * rng.normal(size=(5, 1)))
    save("air", cables * wave(rng, 130, 1e5, 20, "noise") + noise(rng))
    assert "--azimuth" in command("calibrate", "air", fails=True).stderr
    assert not (tmp_path / "calibration.json").exists()
    command("calibrate", "air", "--splitter")
    save("split", cables * wave(rng, 0, 1e5, 20, "noise")[:1] + noise(rng))
    assert "assumes a splitter" in command("calibrate", "split").stderr


@pytest.mark.parametrize("share", [1, 0.5])
def test_a_sweep_under_a_stronger_signal_needs_a_channel(command, save, tmp_path, rng, share):
    stops, size = np.arange(0, 360, 30), 8192
    sweep = np.hstack([wave(rng, stop, 1e5, 20, count=size) for stop in stops])
    count = sweep.shape[1]
    sweep += wave(rng, 200, -3e5, 26, count=count) * (np.arange(count) < share * count)
    labels = [Label(size * k, size, float(stop)) for k, stop in enumerate(stops)]
    save("sweep", sweep + noise(rng, count), labels=labels)
    assert "--offset and --bandwidth" in command("train", "sweep", fails=True).stderr
    assert not (tmp_path / "model.json").exists()
    command("train", "sweep", "--offset", "100k", "--bandwidth", "25k")
    assert svrdoa.Model.load(tmp_path / "model.json").kind == "ideal"


@pytest.mark.parametrize("name", ["ch", "Chan", "RX", "antenna"])
def test_a_geometrys_channel_column_gives_the_order(table, save, tmp_path, rng, name):
    rows = [f"{n},{x},{y}" for n, (x, y) in enumerate(ARRAY.positions)]
    (tmp_path / "ring.csv").write_text("\n".join([f"{name},x,y", *rows[::-1]]))
    save("r", wave(rng, 60, 2e5, 20, count=4096) + noise(rng, 4096))
    azimuths = table("estimate", "r", "--array", "ring.csv")["azimuth_deg"]
    np.testing.assert_allclose(azimuths, 60, atol=0.5)


@pytest.mark.parametrize("header", ["antenna,x,y,note", "antenna,x,y,channel"])
def test_a_column_of_antenna_types_does_not_change_the_order(tmp_path, header):
    rows = [f"whip 70cm,{x},{y},{n}" for n, (x, y) in enumerate(ARRAY.positions)]
    (tmp_path / "ring.csv").write_text("\n".join([header, *rows]))
    assert read_array(tmp_path / "ring.csv") == ARRAY


def test_a_copy_keeps_each_captures_place_and_a_track(command, save, tmp_path, rng):
    poses = [{"heading": 0.0, "place": (48.1, 11.6)}, {"heading": 90.0, "place": (48.1, 11.7)}]
    save("r", noise(rng, 4096), captures=poses)
    command("record", "r", "-o", "copy")
    segments = svrdoa.open_recording(tmp_path / "copy").segments
    assert [{"heading": each.heading, "place": each.place} for each in segments] == poses

    document = json.loads((tmp_path / "r.sigmf-meta").read_text())
    track = document["global"]["krakensdr:track"] = [[0, 48, 11, 10], [1, 48.001, 11, 20]]
    (tmp_path / "r.sigmf-meta").write_text(json.dumps(document))
    command("record", "r", "-o", "drive")
    copied = json.loads((tmp_path / "drive.sigmf-meta").read_text())
    assert copied["global"]["krakensdr:track"] == track


@pytest.mark.parametrize("scheme", ["kraken", "heimdall"])
def test_a_radio_is_tuned_to_one_side_of_the_channel(table, scheme):
    simulator = svrdoa.Simulator(ARRAY, CENTRE, sample_rate=RATE)
    server = svrdoa.SimulatedServer(f"{scheme}://127.0.0.1:0", simulator, CENTRE, RATE, 0.02)
    try:
        channel = ("--frequency", "440M", "--bandwidth", "25k", "--duration", 2)
        rows = table("estimate", server.address, "--array", "kraken:0.2", *channel)
    finally:
        server.close()
    assert rows["frequency_hz"][-1] == 440e6
    assert 25e3 < 440e6 - simulator.frequency() < 200e3
    assert abs(reference.wrap(rows["azimuth_deg"][-1] - 60)) < 1
