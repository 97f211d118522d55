"""A calibration at other centre frequencies than its own."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pmt
import pytest

import reference
from flowgraphs import collect_records, feed, number_tag, run, tag
from gnuradio import gr, svrdoa
from gnuradio.svrdoa.formats.sigmf_writer import Capture, SigmfWriter

ARRAY, CENTRE, RATE = svrdoa.Array.uca(5, 0.2), 434e6, 2.4e6
CABLES = np.array([0, 4e-9, -7e-9, 21e-9, 11e-9])
GAINS = np.exp(1j * np.radians([0, 171, -95, 40, 10])) * [1, 1.2, 0.8, 1, 0.9]


def received(rng, centre, azimuth=None, count=65536, band=(-0.4, 0.4), snr_db=20, path=None):
    """Every bin at its own wavelength. path: a further response, (N, bins), of the hertz."""
    cycles = np.fft.fftfreq(count)
    hertz = centre + RATE * cycles
    response = GAINS[:, None] * np.exp(-2j * np.pi * np.outer(CABLES, hertz))
    if azimuth is not None:
        response *= reference.steering(ARRAY.positions, azimuth, 0, reference.C / hertz[:, None]).T
    spectrum = reference.gaussian(rng, count) * ((cycles >= band[0]) & (cycles <= band[1]))
    signal = np.fft.ifft(spectrum * response * (path(hertz) if path else 1))
    return signal * 10 ** (snr_db / 20) / signal[0].std() + reference.gaussian(rng, 5, count)


def measured(rng, azimuth=None, **signal):
    samples = received(rng, CENTRE, azimuth, **signal)
    return svrdoa.Calibration.measure(
        samples, CENTRE, RATE, array=ARRAY, azimuth=azimuth, splitter=True
    )


def phase_errors(calibration, frequency):
    truth = GAINS * np.exp(-2j * np.pi * CABLES * frequency)
    return np.abs(np.angle(calibration.at(frequency).gains / truth, deg=True))


@pytest.mark.parametrize("azimuth", [None, 70])
@pytest.mark.parametrize(
    ("band", "snr_db", "least"),
    [((-0.4, 0.4), 20, 20e6), ((-0.5, 0.5), 0, 1e6), ((0.1, 0.12), 20, 2e5)],
)
def test_the_phases_hold_to_the_ends_of_the_range(rng, azimuth, band, snr_db, least):
    found = measured(rng, azimuth, band=band, snr_db=snr_db)
    assert np.ptp(found.usable_range) > 2 * least
    assert max(phase_errors(found, end).max() for end in found.usable_range) < 5
    with pytest.raises(ValueError, match="is for 434 MHz, and by its delays for"):
        found.at(found.usable_range[1] + 1e4)


def test_an_echo_is_not_carried_off_as_a_delay(rng):
    turns = rng.uniform(0, 1, (5, 1))
    found = measured(rng, path=lambda hertz: 1 + 0.02 * np.exp(2j * np.pi * (turns - 9e-8 * hertz)))
    assert max(phase_errors(found, end).max() for end in found.usable_range) < 7


def test_a_tone_holds_only_where_it_was_made_even_with_its_image(rng):
    samples = received(rng, CENTRE, band=(0.1, 0.10002), snr_db=30)
    for each in samples, samples + 0.01 * samples.conj():
        found = svrdoa.Calibration.measure(each, CENTRE, RATE)
        assert found.holds_at(CENTRE + 900)
        assert not any(found.holds_at(CENTRE + step) for step in (-5e3, 5e3))


def test_a_slip_of_whole_samples_is_not_taken_for_a_cable(rng):
    samples = received(rng, CENTRE)
    samples[2] = np.roll(samples[2], 3)
    found = svrdoa.Calibration.measure(samples, CENTRE, RATE)
    assert found.delay[2] == pytest.approx(3, abs=0.03)
    assert not found.holds_at(CENTRE + 1e4)


def azimuths(samples, calibration, tags, frequency=None, **channel):
    """With a `frequency`, only the finder after the calibrator knows it."""
    graph = gr.top_block()
    finder = svrdoa.direction_finder(
        svrdoa.train(ARRAY, frequency or CENTRE),
        4096,
        calibration=None if frequency else calibration,
        sample_rate=RATE,
        settling=0,
        records=True,
        **channel,
    )
    feed(graph, samples, calibration if frequency else finder, tags)
    for port in range(5) if frequency else ():
        graph.connect((calibration, port), (finder, port))
    records = collect_records(graph, finder)
    run(graph)
    return np.where(records()["found"]["valid"], records()["found"]["azimuth"], np.nan)


@pytest.mark.parametrize(
    ("epochs", "change", "repeatable", "holds"),
    [
        ("", {}, False, [1, 0, 0]),
        ("", {}, True, [1, 1, 0]),
        ("", {"passive": True}, False, [1, 1, 0]),
        ("aaa", {"phase_epoch": "a"}, False, [1, 1, 0]),
        ("abc", {"phase_epoch": "a"}, False, [1, 0, 0]),
        ("abc", {"passive": True}, False, [1, 1, 0]),
        ("", {"phase_epoch": "a"}, False, [0, 0, 0]),
    ],
)
def test_after_a_retune_it_holds_if_the_receivers_phases_do(rng, epochs, change, repeatable, holds):
    centres = [446e6, 420e6, 500e6]
    samples = np.hstack([received(rng, centre, 250, 4096) for centre in centres])
    tags = [number_tag(4096 * k, "rx_freq", centre) for k, centre in enumerate(centres)]
    tags += [tag(4096 * k, "phase_epoch", pmt.intern(name)) for k, name in enumerate(epochs)]
    block = svrdoa.phase_calibrator(5, replace(measured(rng), **change), repeatable=repeatable)
    found = azimuths(samples, block, sorted(tags, key=lambda each: each.offset))
    np.testing.assert_allclose(found, np.where(holds, 250, np.nan), atol=0.7)
    assert "the stream is at 500 MHz. Its delays carry it only from" in block.status()


def test_a_channel_and_a_background_are_corrected_at_another_centre(rng, tmp_path):
    def spur():
        return received(rng, 446e6, 30, snr_db=25)

    writer = SigmfWriter(tmp_path / "quiet", 5, RATE)
    writer.start_capture(Capture(446e6))
    writer.write(spur())
    writer.close()
    channel = {"offset": -6e5, "bandwidth": 5e5, "background": tmp_path / "quiet"}
    samples = spur() + received(rng, 446e6, 250)
    found = azimuths(samples, measured(rng), [number_tag(0, "rx_freq", 446e6)], **channel)
    np.testing.assert_allclose(found, [250] * max(len(found), 1), atol=1)


@pytest.mark.parametrize(("frequency", "azimuth"), [(434.2e6, 250), (446e6, np.nan)])
def test_on_a_stream_without_a_frequency_it_holds_while_the_phases_need_not_move(
    rng, frequency, azimuth
):
    block = svrdoa.phase_calibrator(5, measured(rng))
    found = azimuths(received(rng, frequency, 250, 8192), block, [], frequency)
    np.testing.assert_allclose(found, [azimuth] * 2, atol=1)


def test_the_range_is_saved_and_a_version_1_file_opens_whole(rng, tmp_path):
    saved = replace(measured(rng), passive=True)
    saved.save(tmp_path / "c.json")
    loaded = svrdoa.Calibration.load(tmp_path / "c.json")
    assert (loaded.frequency_range, loaded.passive) == (saved.frequency_range, True)

    old = svrdoa.Calibration.load(Path(__file__).with_name("calibration_v1.json"))
    assert (old.frequency, old.sample_rate, old.phase_epoch) == (400e6, 1e6, "a")
    np.testing.assert_allclose(old.gain_db, [0, 2, -3, 1], atol=0.1)
    np.testing.assert_allclose(old.phase_deg, [0, 171, -95, 40], atol=0.1)
    np.testing.assert_allclose(old.delay, [0, 0.3, -2.6, 37.25], atol=1e-3)
    assert old.usable_range == (399.5e6, 400.5e6)
