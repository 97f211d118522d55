import numpy as np
import pytest
import soundfile

import reference
from flowgraphs import collect, run
from gnuradio import blocks, gr, svrdoa

RATE = 16000
MICROPHONES = svrdoa.Array.uca(4, 0.04)


def written(path, channels, subtype="FLOAT", kind=None, rate=RATE):
    soundfile.write(path, np.transpose(channels), rate, subtype, format=kind)
    return path


def paired(samples):
    return np.stack([samples.real, samples.imag], axis=1).reshape(-1, samples.shape[1])


@pytest.mark.parametrize("kind", ["WAV", "WAVEX", "RF64"])
@pytest.mark.parametrize(
    ("subtype", "bits"),
    [("PCM_U8", 8), ("PCM_16", 16), ("PCM_24", 24), ("PCM_32", 24), ("FLOAT", 24), ("DOUBLE", 24)],
)
def test_pairs_of_any_width_are_read_at_full_scale_1(rng, tmp_path, kind, subtype, bits):
    samples = 0.15 * reference.gaussian(rng, 3, 20_001)
    path = written(tmp_path / "pairs.WAV", paired(samples), subtype, kind)
    recording = svrdoa.open_recording(path, elements=3)
    assert (recording.is_real, recording.sample_rate) == (False, RATE)
    np.testing.assert_allclose(recording.read(), samples, atol=3 * 2.0**-bits)


def test_real_tones_keep_their_size_phase_and_time_and_leave_no_image(tmp_path):
    hertz = np.r_[40, 7960, np.linspace(123, 7877, 14)][:, None]
    seconds = np.arange(100_001) / RATE
    path = written(tmp_path / "a.wav", 0.5 * np.cos(2 * np.pi * hertz * seconds + 1) + 0.3)
    recording = svrdoa.open_recording(path)
    assert (recording.is_real, recording.sample_rate, recording.count) == (True, 8000, 50_001)
    assert recording.segments[0].frequency == 4000
    expected = 0.5 * np.exp(2j * np.pi * (hertz - 4000) * seconds[::2] + 1j)
    assert np.abs(recording.read() - expected)[:, 640:-640].max() < 0.5 * 10 ** (-70 / 20)


@pytest.mark.parametrize("elements", [4, 2])
def test_any_stretch_and_the_block_give_the_samples_of_the_whole(rng, tmp_path, elements):
    path = written(tmp_path / "a.wav", rng.normal(0, 0.1, (4, 70_000)))
    recording = svrdoa.open_recording(path, elements=elements)
    whole = recording.read()
    for first, end in (1, 2), (15_103, 31_000), (15_104, 10**6):
        np.testing.assert_array_equal(recording.between(first, end).read(), whole[:, first:end])
    graph, source = gr.top_block(), svrdoa.recording_source(path, elements)
    sinks = [collect(graph, source, n, kind=blocks.vector_sink_c) for n in range(elements)]
    run(graph, 999)
    np.testing.assert_array_equal([sink.data() for sink in sinks], whole)


def test_a_file_for_each_element_is_one_recording(rng, tmp_path):
    samples = 0.1 * reference.gaussian(rng, 3, 500)
    paths = [written(tmp_path / f"{n}.wav", paired(samples[[n], : 500 - n])) for n in range(3)]
    found = svrdoa.open_recording(paths, elements=3).read()
    np.testing.assert_allclose(found, samples[:, :498], atol=1e-7)
    written(paths[1], paired(samples[:1]), rate=8000)
    with pytest.raises(ValueError, match="different sample rates"):
        svrdoa.open_recording(paths, elements=3)


def test_a_file_that_was_cut_short_ends_at_its_last_whole_sample(rng, tmp_path):
    path = written(tmp_path / "a.wav", rng.normal(0, 0.1, (4, 1000)), "PCM_16")
    recording = svrdoa.open_recording(path, elements=2)
    whole = recording.read()
    path.write_bytes(path.read_bytes()[:-803])
    np.testing.assert_array_equal(svrdoa.open_recording(path, elements=2).read(), whole[:, :899])
    with pytest.raises(OSError, match="cut short"):
        recording.read()


def test_files_that_cannot_give_a_direction_are_refused(tmp_path):
    with pytest.raises(ValueError, match="6 channels, and 4 elements need 4 real channels or 8"):
        svrdoa.open_recording(written(tmp_path / "a.wav", np.zeros((6, 9))), elements=4)
    with pytest.raises(ValueError, match="spoils its phases"):
        svrdoa.open_recording(written(tmp_path / "a.wav", np.zeros((2, 9)), "IMA_ADPCM"))
    (tmp_path / "a.wav").write_text("x,y\n")
    with pytest.raises(ValueError, match="no WAV file"):
        svrdoa.open_recording(tmp_path / "a.wav")


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"array": "uca:8:0.04"}, "give --wave-speed"),
        ({"array": "uca:4:0.2"}, "4 pairs of I and Q.*give --frequency"),
        ({"array": "uca:8:0.2", "frequency": 433e6}, "8 real channels, which hold 0 to 8000 Hz"),
    ],
)
def test_a_missing_or_wrong_option_is_named(rng, tmp_path, given, cause):
    with pytest.raises(ValueError, match=cause):
        svrdoa.open_input(written(tmp_path / "a.wav", rng.normal(0, 0.1, (8, 99))), **given)


@pytest.mark.parametrize(
    ("given", "settings", "channel"),
    [
        ({}, {}, (4000, None)),
        ({"frequency": 1500}, {}, (1500, 150)),
        ({"frequency": 7900}, {}, (7900, 200)),
        ({"frequency": 1500}, {"bandwidth": 600}, (1500, 600)),
        ({}, {"offset": 1500, "bandwidth": 600}, (1500, 600)),
        ({}, {"bandwidth": 3000}, (1500, 3000)),
        ({"frequency": 9000, "rate": 48000}, {}, (9000, 900)),
    ],
)
def test_a_real_files_channel_counts_from_0_hz(tmp_path, given, settings, channel):
    source = svrdoa.open_input(written(tmp_path / "a.wav", np.zeros((4, 99))), **given)
    source, settled = source.settle(svrdoa.Settings(**settings))
    assert (source.frequency + (settled.offset or 0), settled.bandwidth) == channel
    assert source.settle(settled)[1] == settled


def test_the_command_finds_the_sound_at_a_frequency_and_so_does_a_copy(rng, tmp_path, command):
    seconds = np.arange(2 * RATE) / RATE
    sound = rng.normal(0, 0.003, (4, len(seconds)))
    for hertz, azimuth in (1500, 70), (2500, 200):
        response = reference.steering(MICROPHONES.positions, azimuth, 20, 343 / hertz)
        sound += 0.2 * (response[:, None] * np.exp(2j * np.pi * hertz * seconds)).real
    array = "--array", "uca:4:0.04", "--wave-speed", 343
    command("record", written(tmp_path / "a.wav", sound, "PCM_16"), *array, "-o", "copy")
    for arguments, azimuth in (
        (("a.wav", *array, "--frequency", 1500), 70),
        (("copy", "--frequency", "2.5k"), 200),
    ):
        text = command("estimate", *arguments).stdout
        rows = np.genfromtxt(text.splitlines(), delimiter=",", names=True)
        np.testing.assert_allclose(rows["azimuth_deg"], azimuth, atol=1)
        np.testing.assert_allclose(rows["elevation_deg"], 20, atol=2)
        assert 1 < rows["time_s"][-1] < 2
