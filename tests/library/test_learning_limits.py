"""Training on exact data, on noisy labels, in rooms, and on a real line."""

import json

import numpy as np
import pytest

import reference
from distortion import DistortedRing
from gnuradio import svrdoa

AZIMUTH, BETWEEN = np.arange(0, 360, 15.0), np.arange(3, 360, 7.0)


def errors_of(model, ring, elevation=0):
    matrices = reference.exact_covariance(ring(BETWEEN, elevation), 30)
    found = svrdoa.SvrCfa(model).estimate(matrices, 1000)
    turns = reference.wrap(found.azimuth - BETWEEN)
    return reference.rms(turns), reference.rms(found.elevation - elevation)


def train(ring, *sweep, **more):
    return svrdoa.train(ring.array, reference.FREQUENCY, svrdoa.Sweep(*sweep, **more))


def test_matrices_without_noise_are_the_best_case(rng):
    ring = DistortedRing(5, 1)
    exact = train(ring, reference.covariance(ring(AZIMUTH, 20)[..., None]), AZIMUTH, 20)
    noisy = train(ring, ring.measure(rng, AZIMUTH, 20, 25, 200), AZIMUTH, 20)
    assert max(errors_of(exact, ring, 20)) < min(0.02, *errors_of(noisy, ring, 20))
    assert errors_of(exact, ring, 40)[1] < 1.2 * errors_of(noisy, ring, 40)[1]


def test_labels_that_are_worse_than_the_ideal_model_still_teach(rng):
    ring, azimuth = DistortedRing(5, 0), np.arange(0, 360, 6.0)
    model = train(ring, ring.measure(rng, azimuth, 0, 20, 200), azimuth + rng.normal(0, 6, 60))
    ideal = svrdoa.train(ring.array, reference.FREQUENCY)
    assert errors_of(model, ring)[0] < errors_of(ideal, ring)[0] / 3
    assert model.report.label_error == pytest.approx(6, rel=0.25)
    assert model.error_floor < model.validation_error / 2


def test_noisy_labels_leave_a_sound_array_ideal(rng):
    array = svrdoa.Array.uca(5, 0.4)
    samples = reference.received(rng, reference.steering(array.positions, AZIMUTH, 0), 20, 200)
    sweep = svrdoa.Sweep(reference.covariance(samples), AZIMUTH + rng.normal(0, 5, 24))
    assert svrdoa.train(array, reference.FREQUENCY, sweep).kind == "ideal"


def test_weak_measurements_do_not_spoil_strong_ones(rng):
    ring = DistortedRing(5, 0)
    strong, weak = (ring.measure(rng, AZIMUTH + a, 0, snr, 200) for a, snr in ((0, 30), (7, -3)))
    model = train(ring, [strong, weak], [AZIMUTH, AZIMUTH + 7])
    assert errors_of(model, ring)[0] < 0.1


@pytest.mark.filterwarnings("ignore:the measurements labelled")
def test_only_a_second_room_shows_a_rooms_echoes(rng):
    ring = DistortedRing(5, 0)
    rooms = [
        reference.exact_covariance(ring(AZIMUTH, 0) + echo * ring(AZIMUTH + turn, 10), 30)
        for echo, turn in ((0.3, 70), (0.3j, 200), (-0.3, 300))
    ]
    with pytest.warns(svrdoa.SweepWarning, match="one place cannot show"):
        one = train(ring, rooms[0], AZIMUTH)
    three = train(ring, rooms, AZIMUTH, place=[["hall"], ["lab"], ["garage"]])
    assert (one.report.places, three.report.places) == (1, 3)
    assert errors_of(one, ring)[0] > 3 * one.validation_error
    assert errors_of(three, ring)[0] < three.validation_error


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_real_line_is_no_worse_at_other_places_and_better_overall(real_data):
    ratios = []
    for name in ("usrp_line1", "usrp_line2", "usrp_line3"):
        meta = json.loads(real_data(f"{name}.sigmf-meta").read_text())
        points = np.array([k["point"] for k in meta["captures"][0]["spatial:element_geometry"]])
        azimuth = np.array([-k["spatial:signal_azimuth"] % 360 for k in meta["annotations"]])
        samples = np.fromfile(real_data(f"{name}.sigmf-data"), np.complex64)
        matrices = reference.covariance(samples.reshape(-1, 256, 4).swapaxes(1, 2))
        array = svrdoa.Array(points, azimuth_range=(0, 180))

        grid = np.arange(0, 180, 0.05)
        steering = reference.steering(points[:, :2], grid, 0, reference.C / 916e6)
        textbook = grid[[np.argmax(reference.music_spectrum(r, steering)) for r in matrices]]
        ideal = svrdoa.SvrCfa(svrdoa.train(array, 916e6)).estimate(matrices, 256).azimuth
        trained, third = ideal.copy(), np.cumsum(np.diff(azimuth, prepend=0) != 0) % 3
        for out in third == np.arange(3)[:, None]:
            model = svrdoa.train(array, 916e6, svrdoa.Sweep(matrices[~out], azimuth[~out]))
            trained[out] = svrdoa.SvrCfa(model).estimate(matrices[out], 256).azimuth

        errors = np.abs([textbook, ideal, trained] - azimuth)
        scores = np.array([np.median(errors, axis=1), np.sqrt(np.mean(errors**2, axis=1))])
        assert np.all(np.diff(scores) <= 0.01)
        ratios.append(scores[:, 2] / scores[:, 1])
    assert np.all(np.mean(ratios, axis=0) <= 0.85)
