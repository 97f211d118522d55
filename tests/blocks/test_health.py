"""What is wrong with the receiver is said, and only then."""

import numpy as np
import pmt
import pytest

import reference
from distortion import DistortedRing
from flowgraphs import listen, run, tag, take
from gnuradio import gr, svrdoa
from street import ARRAY, CENTRE, COUNT, MODEL, clipped, find, misses, noise, scan, wave


def warning_for(samples, **settings):
    _, finder, messages = find(samples, **settings)
    assert messages[-1]["warning"] == "; ".join(finder.faults())
    return messages[-1]["warning"]


def quantised(samples, steps):
    return (
        np.floor(steps * samples.real) + 1j * np.floor(steps * samples.imag) + 0.5 + 0.5j
    ) / 127.5


@pytest.mark.parametrize(("limit", "scale"), [(2, 1), (8, 1), (8, 1 / 16), (5, 2047)])
@pytest.mark.parametrize("channel", [{}, {"offset": -4e5, "bandwidth": 25e3}])
def test_clipping_is_named_at_any_full_scale_and_outside_the_channel(rng, limit, scale, channel):
    samples = scale * clipped(wave(rng, 60, 1e5, 20) + noise(rng), limit)
    assert "lower the gain" in warning_for(samples, **channel)


def test_a_radios_overload_flag_is_named(rng):
    assert "lower the gain" in warning_for(noise(rng), tags=[tag(5000, "overload", pmt.PMT_T)])


@pytest.mark.parametrize("steps", [2, 10, 30, 126])
@pytest.mark.parametrize("offset", [3e5, 123_456])
def test_a_clean_tone_is_not_clipped_however_coarse_or_pure(rng, steps, offset):
    tone = wave(rng, 60, offset, 0, "tone")
    assert not warning_for(quantised(tone + 0.001 * noise(rng), steps))
    assert not warning_for(tone)


@pytest.mark.parametrize("snr_db", [0, 30])
@pytest.mark.parametrize(
    ("gains", "noisy"), [([1, 0, 1, 1, 1], 1), ([1, 1, 1, 1, 0], 0), ([0.02, 1, 1, 1, 1], 1)]
)
def test_deaf_channels_are_named_and_the_rest_stay_sharp(rng, snr_db, gains, noisy):
    deaf = np.c_[gains] < 1
    samples = np.c_[gains] * wave(rng, 60, 1e5, snr_db) + np.where(deaf, noisy, 1) * noise(rng)
    rows, finder, _ = find(samples)
    assert [fault[:9] for fault in finder.faults()] == [
        f"channel {n}" for n in np.flatnonzero(deaf)
    ]
    error = reference.rms(misses(rows, 60))
    assert error < 1.2 * 10 ** (-snr_db / 20)
    assert np.median(rows["azimuth_std_deg"]) == pytest.approx(error, rel=0.3)


def test_a_learned_array_carries_on_without_a_channel_that_dies(rng):
    ring, stops = DistortedRing(6, 3), np.arange(0, 360, 10)
    sweep = svrdoa.Sweep(ring.measure(rng, stops, 0, 30, 1000), stops)
    finder = svrdoa.SvrCfa(svrdoa.train(ring.array, reference.FREQUENCY, sweep))
    azimuth = rng.uniform(0, 360, 200)
    samples = reference.received(rng, ring(azimuth, 0) * (np.arange(6) != 4), 20, 500)
    found = finder.estimate(svrdoa.covariance(samples), 500)
    assert np.mean(found.deaf == 1 << 4) > 0.95
    assert np.median(np.abs(reference.wrap(found.azimuth - azimuth))) < 0.3


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("snapshots", [30, 1024, 40_000])
def test_a_strong_signal_that_never_fits_asks_for_a_calibration(seed, snapshots):
    rng = np.random.default_rng(seed)
    samples = np.exp(2j * np.pi * rng.random((5, 1))) * wave(rng, 60, 1e5, 20) + noise(rng)
    assert "calibrate" in warning_for(samples, snapshots=snapshots)


def test_an_echo_that_passes_is_no_fault(rng):
    echo = 0.8 * wave(np.random.default_rng(3), 170, 1e5, 20) * (np.arange(COUNT) > COUNT / 2)
    assert not warning_for(wave(np.random.default_rng(3), 60, 1e5, 20) + echo + noise(rng))


def test_a_scanners_messages_name_faults_too(rng):
    samples = np.c_[[1, 1, 0, 1, 1]] * wave(rng, 60, 1e5, 20) + noise(rng)
    assert scan(samples)[1][-1]["warning"].startswith("channel 2 hears nothing")


def test_a_flowgraph_logs_a_fault_once_and_says_what_three_elements_cannot_show(capfd):
    graph, finder = gr.top_block(), svrdoa.direction_finder(MODEL, spectrum=False)
    source = svrdoa.uca_source(ARRAY, CENTRE, faults=svrdoa.Faults(dead=[3]))
    take(graph, source, finder, 5, 10**6)
    messages = listen(graph, finder)
    run(graph)
    svrdoa.direction_finder(svrdoa.train(svrdoa.Array.uca(3, 0.15), CENTRE))
    logged = "".join(capfd.readouterr())
    assert logged.count("channel 3 hears nothing") == logged.count("so few elements cannot") == 1
    assert all("channel 3" in each["warning"] for each in messages())


def test_an_echo_that_cancels_on_one_element_is_no_deaf_channel():
    direct, echo = (wave(np.random.default_rng(3), each, 1e5, 30) for each in (60, 170))
    samples = direct - direct[1, 0] / echo[1, 0] * echo + noise(np.random.default_rng(4))
    assert "hears nothing" not in warning_for(samples)
