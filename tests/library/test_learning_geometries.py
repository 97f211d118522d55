"""Training on pairs, lines, panels and solid arrays, and within a field of view."""

import numpy as np
import pytest

import reference
from distortion import DistortedArray
from gnuradio import svrdoa
from gnuradio.svrdoa import Array
from gnuradio.svrdoa.library.models.report import ONE_PLACE

SECTOR, AROUND = np.arange(-72, 73, 16), np.arange(0, 360, 36)
LINE, PANEL = Array.ula(4, 0.45), Array.ura(2, 3, 0.45)
TILTED = Array(PANEL.points @ [[0.8, 0, 0.6], [0, 1, 0], [-0.6, 0, 0.8]])
SOLID = Array(0.2 * np.array([[1, 1, 1], [1, -1, -1], [-1, 1, -1], [-1, -1, 1], [0, 0, 0]]))
MAST = Array([[0, 0, 0.45 * n] for n in range(4)], elevation_range=(-60, 60))


def trained(rng, real, azimuths, elevations):
    azimuth, elevation = np.meshgrid(azimuths, elevations)
    matrices = reference.covariance(reference.received(rng, real(azimuth, elevation), 30, 200))
    return svrdoa.train(real.array, reference.FREQUENCY, svrdoa.Sweep(matrices, azimuth, elevation))


def errors_of(model, real, azimuth, elevation):
    """The RMSE of both angles, where a source is in front of the array."""
    matrices = reference.exact_covariance(real(azimuth, elevation), 30)
    found = svrdoa.SvrCfa(model).estimate(matrices, 1000)
    turns = reference.wrap(found.azimuth - azimuth)
    return reference.rms(turns), reference.rms(found.elevation - elevation)


@pytest.mark.parametrize(
    ("array", "azimuths", "elevations"),
    [
        (Array.ula(2, 0.4), SECTOR, [0]),
        (LINE, SECTOR, [0]),
        (Array.ula(5, 0.7, azimuth_range=(-25, 25)), SECTOR / 3, [0]),
        (PANEL, SECTOR, [-30, -5, 20]),
        (TILTED, SECTOR, [0, 25, 50]),
        (SOLID, AROUND, [-40, -5, 30]),
    ],
    ids=["pair", "line", "grating lobes", "panel", "tilted", "solid"],
)
def test_every_geometry_is_learned(rng, tmp_path, array, azimuths, elevations):
    real = DistortedArray(array, 1)
    model = trained(rng, real, azimuths, elevations)
    model.save(tmp_path / "m.json")
    between = 0.8 * azimuths + 1, np.mean(elevations[:2])
    assert (model.kind, model.report.notes) == ("learned", [ONE_PLACE])
    assert max(errors_of(svrdoa.Model.load(tmp_path / "m.json"), real, *between)) < 0.4
    assert errors_of(svrdoa.train(array, reference.FREQUENCY), real, *between)[0] > 1


def test_a_mast_learns_and_reports_the_elevation(rng):
    real, elevations = DistortedArray(MAST, 1), np.arange(-55, 56, 10)
    model = trained(rng, real, [30], elevations)
    assert errors_of(model, real, 30, 0.9 * elevations)[1] < 0.2
    assert (model.report.angle, model.report.notes) == ("elevation", [ONE_PLACE])
    assert model.report.rmse["ideal"] > 2


def test_a_line_is_scored_on_both_sides_and_above_the_horizon(rng):
    model = trained(rng, DistortedArray(LINE, 1, size=0), np.r_[SECTOR, SECTOR + 180], [0, 30])
    assert model.kind == "ideal"
    assert model.validation_error < 0.1


@pytest.mark.parametrize(
    ("array", "elevations", "wiring", "note"),
    [
        (LINE, [0], [3, 2, 1, 0], "mirrored"),
        (LINE, [0], [0, 2, 1, 3], "channels 1 and 2 are swapped"),
        (PANEL, [-30, 20], [3, 4, 5, 0, 1, 2], "upside down"),
        (PANEL, [-30, 20], [0, 3, 1, 4, 2, 5], "rows and columns"),
    ],
)
def test_wrong_wiring_is_named_and_learned(rng, array, elevations, wiring, note):
    real = DistortedArray(array, 1, wiring=wiring)
    with pytest.warns(svrdoa.SweepWarning, match=note):
        model = trained(rng, real, SECTOR, elevations)
    assert max(errors_of(model, real, 0.8 * SECTOR, elevations[0])) < 0.5


def test_gaps_and_what_lies_behind_are_judged_by_the_field_of_view(rng):
    array = PANEL.viewing(azimuth_range=(-60, 60), elevation_range=(-10, 50))
    with pytest.warns(svrdoa.SweepWarning) as caught:
        trained(rng, DistortedArray(array, 1), [*range(-50, 21, 10), 170], [0])
    assert [str(each.message) for each in caught] == [
        "1 of the measurements came from behind the field of view, and were left out",
        "a gap in coverage: no azimuth from 20 to 60 degrees",
        "a gap in coverage: no elevation from 0 to 50 degrees",
    ]
    with pytest.raises(ValueError, match="behind the array"):
        trained(rng, DistortedArray(array, 1), SECTOR + 180, [0])


def test_a_panels_pattern_is_learned_from_its_front(rng):
    real = DistortedArray(PANEL, 1)
    azimuth, elevation = (each.ravel() for each in np.meshgrid(range(0, 360, 20), [-30, 0, 30]))
    behind = np.abs(reference.wrap(azimuth))[:, None] > 90
    responses = np.where(behind, 0.2 * reference.gaussian(rng, 54, 6), real(azimuth, elevation))
    pattern = responses, azimuth, elevation, None
    model = svrdoa.train_on_pattern(PANEL, reference.FREQUENCY, pattern)
    assert max(errors_of(model, real, 0.8 * SECTOR, -18)) < 0.3
