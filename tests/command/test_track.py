import json

import numpy as np
import pytest
from scipy import signal
from scipy.io import wavfile

import moving
import reference
from gnuradio import svrdoa

TIME = moving.times(4)


@pytest.fixture
def recording(tmp_path):
    """Writes (windows, N, snapshots) as SigMF, with a window every 20 ms."""

    def write(samples, headings=()):
        samples.transpose(0, 2, 1).astype(np.complex64).tofile(tmp_path / "r.sigmf-data")
        capture = {
            "core:sample_start": 0,
            "core:frequency": reference.FREQUENCY,
            "spatial:element_geometry": [{"point": [*own[:2], 0]} for own in moving.RING.positions],
        }
        captures = [
            capture | {"core:sample_start": 1280 * k, "spatial:aperture_azimuth": heading}
            for k, heading in enumerate(headings)
        ]
        header = {"core:datatype": "cf32_le", "core:num_channels": 5, "core:sample_rate": 12800}
        (tmp_path / "r.sigmf-meta").write_text(
            json.dumps({"global": header, "captures": captures or [capture]})
        )
        return "r.sigmf-meta", "--snapshots", 256

    return write


def test_two_that_pass_have_a_row_each_in_every_interval(table, recording, rng):
    truth = 100 + np.outer([15, -15], TIME - 2)
    rows = table("track", *recording(moving.samples(rng, truth)), "--heading", 30)
    assert set(rows["track"]) == {1, 2}
    assert len(rows) == 80
    assert np.abs(moving.errors(rows, TIME, truth)).max() < 4
    assert np.abs(moving.errors(rows, TIME, 30 - truth, "bearing_deg")).max() < 4
    ends = np.sort(rows[-2:], order="azimuth_deg")
    np.testing.assert_allclose(ends["azimuth_rate_deg_s"], [-15, 15], atol=1.5)
    np.testing.assert_equal(rows["bearing_rate_deg_s"], -rows["azimuth_rate_deg_s"])


def test_the_recordings_heading_takes_a_turn_out(table, recording, rng):
    heading = (320 + 40 * TIME) % 360
    levels = np.where(np.abs(TIME - 2) < 1, moving.SILENT, 10)
    arguments = recording(moving.samples(rng, heading - 75, levels), heading[2::5])
    rows = table("track", *arguments, "--interval", 0.5)
    assert rows["track"].tolist() == [1] * 4
    np.testing.assert_allclose(rows["bearing_deg"], 75, atol=1)
    np.testing.assert_allclose(rows["bearing_rate_deg_s"], 0, atol=2)


def test_two_talkers_in_a_wav_file_pass_and_pause_and_stay_two(table, tmp_path, rng):
    rate, time = 8000, np.arange(32_000) / 8000
    truth, positions = 80 + np.outer([15, -15], time - 2), svrdoa.Array.uca(6, 0.1).positions
    voices = rng.standard_normal(truth.shape) * (1 + 0.8 * np.sin(np.outer([25, 19], time)))
    voices[1, (time > 0.6) & (time < 1.2)] = 0
    hertz, frames, spectra = signal.stft(voices, rate)
    towards = reference.cosines(np.array([np.interp(frames, time, own) for own in truth]), 0)
    leads = np.einsum("nx,stx->snt", positions[:, :2], towards) / 343
    heard = spectra[:, None] * np.exp(2j * np.pi * hertz[:, None] * leads[:, :, None])
    sound = signal.istft(heard.sum(axis=0), rate)[1][:, : len(time)]
    sound += 0.1 * rng.standard_normal(sound.shape)
    wavfile.write(tmp_path / "room.wav", rate, (2000 * sound.T).astype(np.int16))

    options = "--array uca:6:0.1 --wave-speed 343 --snapshots 1024"
    rows = table("track", "room.wav", *options.split())
    assert set(rows["track"]) == {1, 2}
    assert np.abs(moving.errors(rows, time, truth)).max() < 4


def test_noise_gives_a_header_and_no_tracks(command, recording, rng):
    result = command("track", *recording(moving.samples(rng, TIME, moving.SILENT)))
    assert result.stdout.startswith("time_s,")
    assert result.stdout.count("\n") == 1
    assert "0 tracks" in result.stderr


def test_estimate_gives_a_row_per_source_only_when_asked(table, recording, rng):
    levels = [[15, 15, moving.SILENT], [8, moving.SILENT, moving.SILENT]]
    arguments = recording(moving.samples(rng, [[70], [200]], levels))
    rows = table("estimate", *arguments, "--sources", "auto")
    assert rows["source"].tolist() == [0, 1, 0, 0]
    np.testing.assert_allclose(rows["azimuth_deg"], [70, 200, 70, np.nan], atol=1.5)
    rows = table("estimate", *arguments)
    assert (len(rows), "source" in rows.dtype.names) == (3, False)


def test_sources_at_different_frequencies_are_all_tracked(command, table):
    tones = "--signal tone --tone-offset 100k --tone-offset=-230k --snr 20 --snr 12"
    command("simulate", "tones", "--azimuth", 60, "--azimuth", 200, *tones.split())
    rows = table("track", "tones.sigmf-meta")
    np.testing.assert_allclose(rows["azimuth_deg"], [60, 200], atol=0.3)
    np.testing.assert_allclose(rows["snr_db"], [20, 12], atol=1)


@pytest.mark.parametrize(("sources", "cause"), [("many", "neither auto"), (7, "not 7")])
def test_an_impossible_number_of_sources_is_refused(command, recording, rng, sources, cause):
    arguments = recording(moving.samples(rng, TIME[:2]))
    assert cause in command("estimate", *arguments, "--sources", sources, fails=True).stderr
