import json
import re
from pathlib import Path

import numpy as np
import pytest

import reference
from distortion import DistortedRing
from gnuradio import svrdoa
from gnuradio.svrdoa.library.models.report import ONE_PLACE


def train(ring, sweep, **options):
    return svrdoa.train(ring.array, reference.FREQUENCY, sweep=sweep, **options)


def errors_of(model, matrices, azimuth, snapshots=30):
    return reference.wrap(svrdoa.SvrCfa(model).estimate(matrices, snapshots).azimuth - azimuth)


def probe(ring, rng, highest=50, count=400, snr_db=10, wavelength=1.0):
    azimuth = rng.uniform(0, 360, count)
    return ring.measure(
        rng, azimuth, rng.uniform(0, highest, count), snr_db, 30, wavelength
    ), azimuth


def music_rmse(respond, matrices, azimuth):
    return reference.rms(reference.wrap(reference.music(respond, matrices, 4)[0] - azimuth))


@pytest.mark.parametrize("elements", [5, 8])
def test_a_learned_ring_beats_ideal_music_and_nears_the_true_response(rng, elements):
    ideal, learned = [], []
    for seed in range(3):
        ring = DistortedRing(elements, seed, cables_deg=20)
        model, (matrices, azimuth) = train(ring, ring.sweep(rng)), probe(ring, rng)
        found = svrdoa.SvrCfa(model).estimate(matrices, 30)
        errors = reference.wrap(found.azimuth - azimuth)
        assert (model.kind, model.report.notes) == ("learned", [ONE_PLACE])
        assert reference.rms(errors) <= 1.05 * music_rmse(ring, matrices, azimuth)
        assert 0.9 <= np.mean(np.abs(errors) <= 1.96 * found.azimuth_std) <= 0.98
        learned.append(errors)
        ideal.append(
            svrdoa.Music(ring.array, model.frequency).estimate(matrices, 30).azimuth - azimuth
        )
    assert reference.rms(reference.wrap(ideal)) >= 5 * reference.rms(learned)


def test_twelve_azimuths_at_the_horizon_beat_phase_calibration(rng):
    calibrated, learned = [], []
    for seed in range(4):
        ring = DistortedRing(5, seed, cables_deg=120)
        sweep, (matrices, azimuth) = ring.sweep(rng, 12, [0]), probe(ring, rng, highest=0)
        ideal = reference.steering(ring.array.positions, sweep.azimuth, 0)
        offsets = np.sum(sweep.covariances * ideal.conj()[:, :, None] * ideal[:, None, :], axis=0)
        turn = np.exp(1j * np.angle(np.linalg.eigh(offsets)[1][:, -1]))

        def respond(*angles, ring=ring, turn=turn):
            return turn * reference.steering(ring.array.positions, *angles)

        calibrated.append(music_rmse(respond, matrices, azimuth))
        learned.append(reference.rms(errors_of(train(ring, sweep), matrices, azimuth)))
    assert reference.rms(calibrated) >= 2.5 * reference.rms(learned)


@pytest.mark.parametrize("elements", [5, 6, 8])
@pytest.mark.parametrize("seed", range(3))
def test_strong_coupling_causes_no_wrong_lobe(rng, elements, seed):
    ring = DistortedRing(elements, seed, coupling=0.5, cables_deg=90)
    assert np.abs(errors_of(train(ring, ring.sweep(rng)), *probe(ring, rng, count=1000))).max() < 6


@pytest.mark.parametrize(("phase_deg", "kind"), [(0, "ideal"), (40, "offset")])
def test_the_simplest_model_that_fits_is_kept(rng, phase_deg, kind):
    array, azimuth = svrdoa.Array.uca(5, 0.4), np.arange(0, 360, 10)
    cables = np.exp(1j * np.radians(phase_deg) * np.array([0, 1, -1, 2, 0.5]))
    responses = cables * reference.steering(array.positions, azimuth, 0)
    sweep = svrdoa.Sweep(svrdoa.covariance(reference.received(rng, responses, 15, 100)), azimuth)
    model = svrdoa.train(array, reference.FREQUENCY, sweep=sweep)
    assert (model.kind, list(model.report.rmse)) == (kind, ["ideal", "offset", "learned"])
    assert model.validation_error < 0.3


def test_wrong_labels_in_an_uneven_sweep_are_named_and_do_no_harm(rng):
    ring, azimuth = DistortedRing(5, 1), np.sort(rng.uniform(0, 360, 60))
    matrices, labels = ring.measure(rng, azimuth, 0, 25, 200), azimuth.copy()
    labels[[5, 20, 21, 47]] += [180, 12, -40, 90]
    with pytest.warns(svrdoa.SweepWarning, match="wrong label") as caught:
        model = train(ring, svrdoa.Sweep(matrices, labels))
    named = [float(number) for number in re.findall(r"[\d.]+", str(caught[0].message))]
    assert named == pytest.approx(np.sort(labels[[5, 20, 21, 47]] % 360), abs=0.3)
    assert reference.rms(errors_of(model, *probe(ring, rng, 0, snr_db=30))) < 0.25


def test_a_gap_in_coverage_is_named(rng):
    ring, azimuth = DistortedRing(5, 1), np.arange(40, 301, 10)
    with pytest.warns(svrdoa.SweepWarning, match="gap in coverage: no azimuth from 300 to 40"):
        train(ring, svrdoa.Sweep(ring.measure(rng, azimuth, 0, 25, 200), azimuth))


@pytest.mark.parametrize(
    ("wiring", "note"),
    [
        ([0, 4, 3, 2, 1], "mirrored"),
        ([0, 3, 2, 1, 4], "channels 1 and 3 are swapped"),
        ([0, 1, 2, 3, 4, 6, 5, 7], "channels 5 and 6 are swapped"),
        ([1, 2, 3, 4, 5, 6, 7, 0], r"turned by 4\d degrees"),
    ],
)
def test_wrong_wiring_is_named_and_learned(rng, wiring, note):
    ring = DistortedRing(len(wiring), 3, cables_deg=90, wiring=wiring)
    with pytest.warns(svrdoa.SweepWarning, match=note):
        model = train(ring, ring.sweep(rng))
    assert reference.rms(errors_of(model, *probe(ring, rng))) < 1


def test_a_dead_channel_is_named_and_done_without(rng):
    ring = DistortedRing(8, 0)
    ring.gains[0] = 0
    with pytest.warns(svrdoa.SweepWarning, match="channel 0 .* dead"):
        model = train(ring, ring.sweep(rng))
    assert reference.rms(errors_of(model, *probe(ring, rng))) < 0.6


def test_the_learned_kernels_match_the_documented_formula(vector_target):
    model = svrdoa.Model.load(Path(__file__).parent / "learned_model_v1.json")
    learned, azimuth = model.learned, np.arange(3, 360, 17)
    point = reference.cosines(azimuth, 25) @ [1, 1j]
    turns = (point / np.hypot(np.abs(point), 0.15))[:, None] ** np.arange(
        1, learned.pattern.shape[-1] // 2 + 1
    )
    harmonics = np.c_[np.ones(len(point)), turns.view(float)]
    basis = np.sin(np.radians(25)) ** (2 * np.arange(4))[:, None] * harmonics[:, None]
    ideal = reference.steering(learned.wired.centred_positions, azimuth, 25)
    pattern = np.einsum("nlb,dlb->dn", learned.pattern[0], basis)
    expected = np.exp(1j * learned.phase[0]) * (ideal @ learned.coupling[0].T + ideal * pattern)
    np.testing.assert_allclose(model.response(azimuth, 25), expected, atol=1e-5)
    matrices = reference.exact_covariance(DistortedRing(3, 0)(azimuth, 25), 20)
    assert np.abs(errors_of(model, matrices, azimuth)).max() < 0.5


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((np.ones((9, 4, 4)), np.arange(9) * 40), "4 channels, but the array has 5"),
        ((np.ones((9, 5, 30)), np.arange(9)), "covariance"),
        ((np.ones((9, 5, 5)), np.arange(8)), "azimuth has the shape"),
        ((np.ones((9, 5, 5)), [np.nan] * 9), "not finite"),
        ((np.ones((9, 5, 5)), 0, 120), "elevation"),
        ((np.ones((9, 5, 5)), 10), "only 1 azimuths"),
        ((np.tile(np.eye(5), (9, 1, 1)), np.arange(9) * 40), "holds a signal"),
    ],
)
def test_a_wrong_sweep_is_named(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        train(DistortedRing(5, 0), svrdoa.Sweep(*arguments))


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_real_microphone_array_is_learned(real_data):
    data = np.load(real_data("pyramic24.npz"))
    array = svrdoa.Array(data["positions_m"], wave_speed=data["wave_speed"])
    matrices, azimuth = svrdoa.covariance(data["response"][..., None]), data["azimuth_deg"]
    known = azimuth % 10 == 0
    sweep = svrdoa.Sweep(matrices[known], azimuth[known], data["elevation_deg"][known])
    model = svrdoa.train(array, float(data["frequency_hz"]), sweep=sweep)
    assert reference.rms(errors_of(model, matrices[~known], azimuth[~known])) <= 0.2


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("seed", range(4))
def test_noisy_real_labels_leave_it_no_worse_at_other_places(real_data, seed):
    notes = json.loads(real_data("ble_uca8.sigmf-meta").read_text())["annotations"]
    samples = np.fromfile(real_data("ble_uca8.sigmf-data"), np.complex64)
    matrices = svrdoa.covariance(samples.reshape(-1, 8, 8).swapaxes(1, 2))
    packets = [note["core:sample_count"] // 8 for note in notes]
    azimuth = np.repeat([-note["spatial:signal_azimuth"] for note in notes], packets)
    place = np.repeat([int(note["core:label"].split()[1]) for note in notes], packets)
    places = np.random.default_rng(seed).permutation(np.unique(place))
    known = np.isin(place, places[::2])

    array = svrdoa.Array.uca(8, 0.059579, clockwise=True)
    trained, ideal = (
        np.median(
            np.abs(errors_of(svrdoa.train(array, 2.44e9, sweep), matrices, azimuth, 8)[~known])
        )
        for sweep in (svrdoa.Sweep(matrices[known], azimuth[known]), None)
    )
    assert trained <= ideal
