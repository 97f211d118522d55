import json
import os
import subprocess

import numpy as np
import pytest
import soundfile
from click.testing import CliRunner

from broadcasts import babbling_fm, carrier, fm, on_array, sinad, sinr
from flowgraphs import run as run_graph
from gnuradio import svrdoa
from gnuradio.svrdoa.cli import svrdoa as group
from processes import SVRDOA
from reference import FREQUENCY

RING = svrdoa.Array.uca(5, 0.35).positions
RATE, COUNT = 96e3, 48_000


@pytest.fixture
def listen(tmp_path, monkeypatch):
    """Saves (5, count) samples, and runs the command on them in this process, which is quick."""
    monkeypatch.chdir(tmp_path)

    def run(samples, *arguments, rate=RATE):
        samples.T.astype("<c8").tofile("in.sigmf-data")
        header = {"core:datatype": "cf32_le", "core:sample_rate": rate, "core:num_channels": 5}
        captures = [{"core:sample_start": 0, "core:frequency": FREQUENCY}]
        document = {"global": header | {"core:version": "1.2.0"}, "captures": captures}
        (tmp_path / "in.sigmf-meta").write_text(json.dumps(document))
        words = ["listen", "in.sigmf-meta", "--array", "uca:5:0.35", *map(str, arguments)]
        result = CliRunner().invoke(group, words, catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.output

    return run


def audio_of(name="out.wav"):
    """From 50 ms on, when the filters have settled."""
    audio, rate = soundfile.read(name)
    assert rate == 48_000
    return audio[2400:]


def two_stations(rng, wanted, other, offset=0.0, snr_db=20, rate=RATE):
    shift = carrier(len(wanted), rate, offset)
    return on_array(rng, RING, [(70, shift * wanted), (200, 10**0.5 * shift * other)], snr_db, 3)


@pytest.mark.parametrize(("offset", "snr_db"), [(0, 40), (-20e3, 2)])
def test_a_stronger_fm_station_on_the_channel_is_gone(listen, rng, offset, snr_db):
    samples = two_stations(rng, fm(COUNT, RATE, 1000), fm(COUNT, RATE, 1700), offset, snr_db)
    channel = "--mode", "nfm", "--offset", offset
    listen(samples, *channel, "--azimuth", 73, "-o", "out.wav")
    assert sinad(audio_of(), 48e3, 1000) > 20
    assert len(audio_of()) == pytest.approx(COUNT / 2 - 2400, abs=300)
    listen(samples, *channel, "--azimuth", 73, "--method", "delay-and-sum", "-o", "plain.wav")
    assert sinad(audio_of("plain.wav"), 48e3, 1000) < 12


def test_broadcast_fm_has_its_level_and_its_deemphasis(listen, rng):
    wanted, other = fm(200_000, 1e6, 3183, 75e3), babbling_fm(rng, 200_000, 1e6, 25e3, 15e3)
    samples = two_stations(rng, wanted, other, 150e3, rate=1e6)
    channel = "--mode", "wfm", "--offset", "150k", "--deemphasis", 50
    listen(samples, *channel, "--azimuth", 70, "-o", "out.wav", rate=1e6)
    assert sinad(audio_of(), 48e3, 3183) > 30
    assert audio_of().std() == pytest.approx(0.5 / np.sqrt(2) / np.sqrt(2), rel=0.05)


@pytest.mark.parametrize("scale", [1e-5, 1e4])
@pytest.mark.parametrize("mode", ["am", "usb", "lsb"])
def test_am_and_sidebands_come_at_one_loudness(listen, rng, mode, scale):
    tone = carrier(COUNT, RATE, 800)
    wanted = {"am": 1 + 0.8 * tone.real, "usb": tone + carrier(COUNT, RATE, -1300)}
    wanted["lsb"] = wanted["usb"].conj()
    samples = two_stations(rng, wanted[mode], babbling_fm(rng, COUNT, RATE), 10e3)
    listen(scale * samples, "--mode", mode, "--offset", "10k", "--azimuth", 70, "-o", "out.wav")
    assert sinad(audio_of(), 48e3, 800) > 20
    assert audio_of().std() == pytest.approx(0.3, rel=0.2)


def test_without_an_azimuth_the_strongest_is_heard_from_the_start_and_alike_each_time(listen, rng):
    samples = two_stations(rng, fm(COUNT, RATE, 1000), fm(COUNT, RATE, 1700))
    said = listen(samples, "-o", "out.wav")
    assert float(said.split("azimuth ")[1].split(",")[0]) == pytest.approx(200, abs=4)
    first = soundfile.read("out.wav")[0]
    assert sinad(first[300:1500], 48e3, 1700) > 20
    listen(samples, "-o", "again.wav")
    assert np.abs(soundfile.read("again.wav")[0] - first).max() < 1e-4


def test_i_and_q_are_written_as_sigmf_or_wav_after_a_calibration(listen, rng, tmp_path):
    wanted, cables = fm(COUNT, RATE, 1000), np.exp(2j * np.pi * rng.random(5))
    svrdoa.Calibration(np.zeros(5), np.angle(cables, True), np.zeros(5), FREQUENCY, RATE).save(
        "cables.json"
    )
    samples = cables[:, None] * two_stations(rng, wanted, babbling_fm(rng, COUNT, RATE))
    for name in ("beam", "beam.wav"):
        listen(samples, "--mode", "iq", "--azimuth", 70, "--calibration", "cables.json", "-o", name)
    beam, meta = np.fromfile("beam.sigmf-data", "<c8"), tmp_path / "beam.sigmf-meta"
    assert sinr(beam, wanted) > 22
    assert np.array_equal(soundfile.read("beam.wav", dtype="float32")[0].ravel(), beam.view("f4"))
    document = json.loads(meta.read_text())
    assert document["global"]["core:sample_rate"] == RATE
    assert document["captures"][0]["core:frequency"] == FREQUENCY
    assert not list(tmp_path.glob(".*"))


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ("-o old.wav", "never overwritten"),
        ("--mode iq -o in", "never overwritten"),
        ("--mode iq", "cannot be played"),
        ("-o out.mp3", r"must end in \.wav"),
        ("--elevation 10 -o out.wav", "needs an --azimuth"),
        ("--offset 60k -o out.wav", "channel"),
        ("--mode usb --bandwidth 40k -o out.wav", "too wide"),
        ("--calibrate-from 10 -o out.wav", "calibrat"),
    ],
)
def test_a_mistake_is_named_and_leaves_no_file(listen, rng, tmp_path, arguments, reason):
    (tmp_path / "old.wav").write_text("kept")
    with pytest.raises((ValueError, OSError), match=reason):
        listen(on_array(rng, RING, [(0, np.zeros(9000))], 0), *arguments.split())
    assert sorted(os.listdir()) == ["in.sigmf-data", "in.sigmf-meta", "old.wav"]
    assert (tmp_path / "old.wav").read_text() == "kept"


def test_microphones_need_a_channel_picked(command, rng, tmp_path):
    tones = [(70, carrier(16_000, 16e3, 1000)), (200, 3 * carrier(16_000, 16e3, 1040))]
    sound = 0.1 * on_array(rng, RING, tones, 30).real
    soundfile.write(tmp_path / "room.wav", sound.T, 16_000)
    words = "listen room.wav --array uca:5:0.35 --wave-speed 1000 --mode iq --azimuth 70 -o beam"
    assert "--frequency and a --bandwidth" in command(*words.split(), fails=True).stderr
    command(*words.split(), "--frequency", 1000, "--bandwidth", 160)
    beam = np.fromfile(tmp_path / "beam.sigmf-data", "<c8")[20:]
    assert sinr(beam, np.ones(len(beam))) > 20


def test_the_speaker_and_a_pipe_get_what_a_file_does(listen, rng, tmp_path):
    listen(on_array(rng, RING, [(70, fm(COUNT, RATE, 1000))], 30), "-o", "out.wav")

    def run(alsa, *arguments):
        (tmp_path / "alsa.conf").write_text(alsa)
        devices = {"ALSA_CONFIG_PATH": "alsa.conf", "GR_CONF_AUDIO_AUDIO_MODULE": "alsa"}
        words = [*SVRDOA, "listen", "in", "--array", "uca:5:0.35", *arguments]
        return subprocess.run(words, env=os.environ | devices, capture_output=True, timeout=60)

    piped = np.frombuffer(run("", "-o", "-").stdout, "<i2")
    assert np.abs(piped - soundfile.read("out.wav", dtype="int16")[0]).max() <= 1
    assert b"no speaker" in run("").stderr.splitlines()[-1]
    assert run('pcm.default { type file; slave.pcm { type null } file "played" }').returncode == 0
    played = np.fromfile("played", "<i4")
    assert sinad(played[2400:20_000].astype(float), 48e3, 1000) > 30


def test_the_example_hears_the_weaker_source_until_it_is_turned(compiled):
    graph = compiled("beam")
    run_graph(graph)
    assert np.median(graph.hertz.data()) == pytest.approx(1000, abs=20)
    graph.set_azimuth(200)
    graph.one_second.reset()
    graph.hertz.reset()
    run_graph(graph)
    assert np.median(graph.hertz.data()) == pytest.approx(-2000, abs=20)
