import json

import numpy as np
import pytest
from numpy.lib.recfunctions import structured_to_unstructured as numbers

import reference
from gnuradio import svrdoa


@pytest.fixture(scope="module")
def model():
    return svrdoa.train(svrdoa.Array.kraken(0.3), reference.FREQUENCY)


@pytest.fixture
def saved(model, tmp_path):
    model.save(tmp_path / "model.json")
    return tmp_path / "model.json"


def matrices_for(array, rng, wavelength=1.0):
    responses = reference.steering(array.positions, np.arange(0, 360, 7), 30, wavelength)
    return svrdoa.covariance(reference.received(rng, responses, 10, 30))


@pytest.mark.parametrize(
    "array", [svrdoa.Array.uca(5, 0.4), svrdoa.Array([(0, 0), (0.4, 0), (0.9, 0.1), (0.1, 0.3)])]
)
def test_the_two_solvers_agree(array, rng):
    matrices = matrices_for(array, rng)
    models = [svrdoa.train(array, reference.FREQUENCY, solver=s) for s in ("sklearn", "cvxpy")]
    first, second = (svrdoa.SvrCfa(each).estimate(matrices, 30).azimuth for each in models)
    assert np.abs(reference.wrap(first - second)).max() < 1e-3
    assert max(each.validation_error for each in models) < 1e-3


def test_an_unknown_solver_is_named(model):
    with pytest.raises(ValueError, match="solver"):
        svrdoa.train(model.array, model.frequency, solver="libsvm")


def test_one_ideal_model_serves_every_frequency(model, rng):
    matrices = matrices_for(model.array, rng, wavelength=0.8)
    found = svrdoa.SvrCfa(model.at(model.frequency / 0.8)).estimate(matrices, 30)
    assert reference.rms(reference.wrap(found.azimuth - np.arange(0, 360, 7))) < 1
    assert found.elevation.mean() == pytest.approx(30, abs=0.6)


def test_a_saved_model_gives_the_same_results(model, saved, rng):
    loaded, matrices = svrdoa.Model.load(saved), matrices_for(model.array, rng)
    assert (loaded.array, loaded.frequency) == (model.array, model.frequency)
    np.testing.assert_array_equal(
        numbers(svrdoa.SvrCfa(loaded).estimate(matrices, 30).records),
        numbers(svrdoa.SvrCfa(model).estimate(matrices, 30).records),
    )
    assert [path.name for path in saved.parent.iterdir()] == ["model.json"]


def test_a_model_that_an_editor_reformatted_still_opens(model, saved):
    text = json.dumps(json.loads(saved.read_text()), indent=4, sort_keys=True)
    saved.write_text(text.replace("299792458.0", "299792458"), "utf-8-sig", newline="\r\n")
    assert svrdoa.Model.load(saved).array == model.array


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda d: d.pop("weights"), "weights is missing"),
        (lambda d: d["weights"].pop(), "weights has the shape"),
        (lambda d: d["support_vectors"][2].pop(), "support_vectors is not an array"),
        (lambda d: d["positions_m"].pop(), "support_vectors has the shape"),
        (lambda d: d.update(bias=[0, None]), "bias .* not a finite"),
        (lambda d: d.update(kernel_width=-1), "width"),
        (lambda d: d.update(bias=[0.1, 0]), "checksum"),
        (lambda d: d.update(version=99), "version 99"),
        (lambda d: d.clear(), "not a model"),
    ],
)
def test_damage_is_named(saved, damage, cause):
    document = json.loads(saved.read_text())
    damage(document)
    saved.write_text(json.dumps(document))
    with pytest.raises(ValueError, match=cause):
        svrdoa.Model.load(saved)


@pytest.mark.parametrize("content", [b"", b'{"format": "gr-svr', b"\x80\x04\x95", b"[" * 10**5])
def test_a_file_that_is_not_json_is_named(saved, content):
    saved.write_bytes(content)
    with pytest.raises(ValueError, match="not JSON"):
        svrdoa.Model.load(saved)
