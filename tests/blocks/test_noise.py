"""Noise that is not white, spurs, the squelch and the background."""

import numpy as np
import pytest

import reference
from flowgraphs import collect, each_through, estimator, run, take
from gnuradio import filter, gr, svrdoa
from street import CENTRE, COUNT, MODEL, RATE, band_limited, find, misses, noise, scan, wave

SPUR = np.exp(1j * np.radians([[0], [50], [120], [100], [20]]))


def spur(count=COUNT):
    return SPUR * np.exp(2j * np.pi * 300e3 / RATE * np.arange(count))


@pytest.mark.parametrize(
    ("elements", "snapshots", "cutoff"), [(5, 32, 0.05), (5, 16, 0.3), (3, 32, 0.1), (8, 16, None)]
)
def test_noise_after_a_stock_low_pass_is_valid_less_than_once_in_10000(elements, snapshots, cutoff):
    """At 1 in 10,000 there would be 20 of these windows, and fewer than 9 once in 500 runs."""
    model, windows = svrdoa.train(svrdoa.Array.uca(elements, 0.04 * elements), CENTRE), 200_000
    graph, matrices = gr.top_block(), svrdoa.covariance_estimator(elements, snapshots)
    front = matrices
    if cutoff:
        taps = filter.firdes.low_pass(1, 1, cutoff, 0.4 * cutoff)
        front = each_through(graph, lambda: filter.fft_filter_ccf(1, taps), matrices, elements)
    source = svrdoa.uca_source(model.array, CENTRE, snr_db=-np.inf)
    take(graph, source, front, elements, (windows + 100) * snapshots)
    azimuths = collect(graph, estimator(graph, matrices, model, "svr-cfa")[1])
    run(graph)
    assert len(azimuths.data()) >= windows
    assert np.isfinite(azimuths.data()).sum() < 9


@pytest.mark.parametrize("width", [0.01, 0.1, 0.5])
def test_narrow_noise_is_no_signal_and_a_signal_in_it_gets_an_honest_error_bar(rng, width):
    hiss = band_limited(rng, width, 5, 4 * COUNT) + 0.01 * noise(rng, 4 * COUNT)
    assert not find(hiss)[0]["valid"].any()
    rows = find(hiss + wave(rng, 60, 3e3, 10, "tone", 4 * COUNT))[0]
    assert rows["valid"].all()
    assert 0.9 < np.mean(misses(rows, 60) <= 1.96 * rows["azimuth_std_deg"]) < 0.995


def test_a_filter_that_comes_on_later_is_noticed(rng):
    samples = np.hstack([noise(rng, 10 * COUNT), band_limited(rng, 0.05, 5, COUNT)])
    assert not find(samples)[0]["valid"].any()


@pytest.mark.parametrize("method", ["svr-cfa", "music"])
def test_the_squelch_leaves_only_the_windows_above_it(rng, method):
    samples = 0.5 * spur() + wave(rng, 60, 1e5, 25) * (np.arange(COUNT) < 20 * 1024) + noise(rng)
    rows, finder, messages = find(samples, squelch=3, method=method)
    assert rows["valid"].tolist() == [1] * 20 + [0] * 100
    assert (finder.squelch(), round(messages[0]["azimuth_deg"])) == (3, 60)
    with pytest.raises(ValueError, match="squelch"):
        finder.set_squelch(np.nan)


@pytest.mark.parametrize("level", [0.5, 30])
@pytest.mark.parametrize("channel", [{}, {"offset": 300e3, "bandwidth": 25e3}])
def test_a_background_takes_a_spur_out_and_leaves_a_weaker_signal(rng, level, channel):
    settings = {"background": level * spur(2 * COUNT) + noise(rng, 2 * COUNT), **channel}
    for since in 1, 0, 1.4:
        assert not find(since * level * spur() + noise(rng), **settings)[0]["valid"].any()
    offset = 303e3 if channel else 100e3
    rows = find(level * spur() + wave(rng, 60, offset, -5) + noise(rng), **settings)[0]
    assert np.all(misses(rows, 60) < np.minimum(5 * rows["azimuth_std_deg"], 5))
    assert np.median(rows["frequency_hz"]) == pytest.approx(CENTRE + offset, abs=3e3)


@pytest.mark.parametrize("method", ["svr-cfa", "music"])
@pytest.mark.parametrize("level", [0.23, 2])
def test_a_background_of_shared_noise_gives_an_error_bar_near_the_error(rng, method, level):
    quiet, hiss = (level * noise(rng, 4 * COUNT, 1) + noise(rng, 4 * COUNT) for _ in range(2))
    samples = hiss + wave(rng, 60, 1e5, 0, count=4 * COUNT)
    rows = find(samples, background=quiet, method=method)[0]
    error = reference.rms(misses(rows, 60))
    assert error < 0.7
    assert np.median(rows["azimuth_std_deg"]) == pytest.approx(error, rel=0.25)


def test_a_background_is_corrected_by_the_same_calibration(rng):
    phases = rng.uniform(-180, 180, 5)
    calibration = svrdoa.Calibration(np.zeros(5), phases, np.zeros(5))
    quiet, idle = (calibration.gains[:, None] * (3 * spur() + noise(rng)) for _ in range(2))
    assert not find(idle, background=quiet, calibration=calibration)[0]["valid"].any()


def test_numpy_callers_can_whiten_too(rng):
    quiet = svrdoa.covariance(spur() + noise(rng)), COUNT
    idle, busy = (
        svrdoa.covariance((spur() + noise(rng) + each).reshape(5, -1, 1024).swapaxes(0, 1))
        for each in (0, wave(rng, 60, 0, -3))
    )
    for finder in svrdoa.SvrCfa(MODEL, background=quiet), svrdoa.Music(MODEL, background=quiet):
        assert not finder.estimate(idle, 1024).valid.any()
        np.testing.assert_allclose(finder.estimate(busy, 1024).azimuth, 60, atol=3)


@pytest.mark.parametrize(
    ("background", "cause"), [(np.ones((4, 5000)), "4 channels"), (np.zeros((5, 5000)), "all 0")]
)
def test_a_background_that_cannot_serve_is_refused(background, cause):
    with pytest.raises(ValueError, match=cause):
        svrdoa.direction_finder(MODEL, background=background)


def test_a_scan_leaves_out_the_backgrounds_spurs_and_what_is_below_the_squelch(rng):
    count = 3 * 65536
    samples = wave(rng, 60, 1e5, 10, count=count) + wave(rng, 200, -5e5, -10, count=count)
    samples += spur(count) + noise(rng, count)
    assert len(scan(samples)[0]["valid"]) == 3
    emitters = scan(samples, background=spur(count) + noise(rng, count), squelch=20)[0]
    assert emitters["azimuth_deg"] == pytest.approx([60], abs=0.5)
