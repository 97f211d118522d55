from dataclasses import replace

import numpy as np
import pytest

from gnuradio import svrdoa
from gnuradio.svrdoa.library.simulation.drive import Transmitter
from gnuradio.svrdoa.library.simulation.routes import Route, loops
from gnuradio.svrdoa.library.simulation.town import Town
from reference import wrap

EIGHTS, STREETS = svrdoa.SimulatedDrive.in_eights, svrdoa.SimulatedDrive.in_town
pytestmark = pytest.mark.filterwarnings("ignore::gnuradio.svrdoa.SweepWarning")


def trained(drive, array=None, transmitter=None, track=None):
    return svrdoa.train_on_drive(
        array or drive.array,
        drive.frequency,
        *drive.covariances(0.1),
        track or drive.gps_track(),
        transmitter or drive.transmitter_place(),
    )


def open_field_rmse(model, drive, widest=180):
    azimuth = np.arange(1.0 - widest, widest, 7)
    waves = drive.response(azimuth)
    matrices = waves[:, :, None] * waves[:, None].conj() + 0.01 * np.eye(waves.shape[1])
    found = svrdoa.SvrCfa(model).estimate(matrices, 1000).azimuth
    return np.sqrt(np.mean(wrap(found - azimuth) ** 2))


def test_figures_of_eight_give_the_response_the_lag_and_the_mount():
    errors = []
    for seed in (31, 32, 33):
        drive = EIGHTS(100, seed)
        model = trained(drive)
        before = open_field_rmse(svrdoa.train(drive.array, drive.frequency), drive)
        errors.append(open_field_rmse(model, drive))
        assert errors[-1] < min(before / 2, 2.5 * model.error_floor)
        assert model.report.rmse["ideal"] == pytest.approx(before, abs=1)
        assert model.mount.lag_s == pytest.approx(drive.gps_lag, abs=0.1)
        assert model.mount.angle_deg == pytest.approx(
            drive.mount_deg, abs=3 * model.report.mount_std
        )
        assert not model.report.notes
    assert np.median(errors) < 1.0


@pytest.mark.parametrize(
    "changes",
    [
        {"town": Town(34)},
        {"transmitters": [Transmitter((0, 0), on_s=0.02, period_s=1.003)]},
        {"faults": svrdoa.Faults(2, [0, 140, -75, 20, -160], 0.01, 0.1)},
        {"gps_lag": 1.7, "mount_deg": -40},
        {"array": svrdoa.Array.uca(4, 0.5), "frequency": 145e6},
    ],
    ids=["among houses", "pulses", "uncalibrated", "late and askew", "another ring"],
)
def test_untidy_eights_do_too(changes):
    drive = EIGHTS(100, 34, **changes)
    model = trained(drive)
    assert open_field_rmse(model, drive) < 1.5
    assert model.mount.lag_s == pytest.approx(drive.gps_lag, abs=0.15)


def test_a_line_across_the_roof_is_learned():
    drive = EIGHTS(70, 35, array=svrdoa.Array.ula(4, 0.3, azimuth_range=(-80, 80)))
    assert open_field_rmse(trained(drive), drive, widest=60) < 1.5


def test_a_short_way_through_the_streets_names_the_directions_that_it_lacks():
    drive = STREETS(120, 1)
    model = trained(drive)
    assert open_field_rmse(model, drive) < 3
    times = np.arange(120)
    towards = (drive.transmitters[0].route.place(times) - drive.route.place(times)) @ [1j, 1]
    driven = drive.route.heading(times) - np.angle(towards, deg=True)
    first, last = max(model.report.gaps, key=lambda gap: (gap[1] - gap[0]) % 360)
    assert (last - first) % 360 > 120
    assert np.mean((driven - first - 5) % 360 < (last - first - 10) % 360) < 0.05
    assert any(f"from {first:.0f} to {last:.0f}" in note for note in model.report.notes)


def test_mirrored_wiring_is_named_and_allowed_for():
    drive = EIGHTS(60, 36)
    with pytest.warns(svrdoa.SweepWarning, match="mirrored"):
        model = trained(drive, svrdoa.Array.uca(5, 0.2))
    assert open_field_rmse(model, drive) < 1.5


STRAIGHT = Route(np.array([-9.0, 109.0]), np.array([[-900, -700], [280, -700]]), np.full(2, 90.0))


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        (
            {"route": loops(100, (-700, -700), eights=False)},
            "cannot separate.*circles to the right",
        ),
        ({"route": STRAIGHT}, "cannot separate.*hardly a turn"),
        ({"route": loops(100, speed=0.3), "velocity_error": 0.05}, "does not move"),
        ({"snr_db": -30}, "no signal"),
        ({"gps_lag": 9}, "clock"),
        ({"transmitters": [Transmitter((0, 0), 5, 200)]}, "only . short stretches"),
    ],
)
def test_a_useless_drive_is_refused_with_its_cause(changes, cause):
    with pytest.raises(ValueError, match=cause):
        trained(EIGHTS(100, 37, **changes))


def test_a_wrong_place_of_the_transmitter_is_refused():
    drive = STREETS(300, 1)
    with pytest.raises(ValueError, match="check --transmitter"):
        trained(drive, transmitter=tuple(map(float, drive.lat_lon((-2200, 2200)))))
    with pytest.raises(ValueError, match="swapped"):
        trained(drive, transmitter=drive.transmitter_place()[::-1])


def test_the_mount_is_saved_and_its_lag_taken_out_of_a_later_drive(tmp_path):
    trained(EIGHTS(60, 38)).save(tmp_path / "model.json")
    model = svrdoa.Model.load(tmp_path / "model.json")
    later = replace(EIGHTS(40, 39, roof=38), velocity_error=0.01)
    times = np.arange(1, 15, 0.3)  # within the first loop
    for mount, error in ((model.mount, 0), (None, -20 * later.gps_lag)):
        heading = later.gps_track().poses(mount).at(times).heading_deg
        assert np.mean(wrap(heading - later.route.heading(times))) == pytest.approx(error, abs=1.5)
