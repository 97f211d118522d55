import csv
import io
import json

import numpy as np
import pytest

import reference
from distortion import DistortedArray, DistortedRing
from gnuradio import svrdoa
from gnuradio.svrdoa.formats.recording import Label, Recording, Segment
from gnuradio.svrdoa.station.inputs import Input
from gnuradio.svrdoa.station.places import Places

FAULTS = ["--phase-error", 30, "--coupling", 0.25, "--pattern", 0.1, "--duration", 0.002]


def rows_of(result):
    return list(csv.DictReader(io.StringIO(result.stdout)))


def test_from_an_annotated_sweep_to_a_scored_model(command, tmp_path):
    command("simulate", "sweep", "--sweep", 24, "--elevation", 0, "--elevation", 30, *FAULTS)
    command("simulate", "check", "--sweep", 17, "--elevation", 15, "--seed", 1, *FAULTS)

    kinds = {row["model"]: row for row in rows_of(command("train", "sweep", "-o", "m.json"))}
    scores = rows_of(command("evaluate", "check", "--model", "m.json", "--snapshots", 1000))

    assert [row["kept"] for row in kinds.values()] == ["0", "0", "1"]
    assert float(kinds["learned"]["rmse_deg"]) < 0.2 < 3 < float(kinds["ideal"]["rmse_deg"])
    rmse = {(row["method"], row["model"]): float(row["rmse_deg"]) for row in scores}
    assert (
        max(rmse["svr-cfa", "learned"], rmse["music", "learned"]) < 0.2 < 3 < rmse["music", "ideal"]
    )
    assert {(row["windows"], row["valid_share"]) for row in scores} == {("34", "1.0000")}
    assert (tmp_path / "m.png").exists()
    assert (tmp_path / "svrdoa-evaluate.png").exists()
    outside = command("estimate", "check", "--model", "m.json", "--frequency", "600M", fails=True)
    assert "outside the range" in outside.stderr


def test_a_table_of_recordings_trains_and_its_faults_are_named(command, tmp_path, rng):
    ring = DistortedRing(5, 0, wiring=[0, 4, 3, 2, 1])
    (tmp_path / "walk").mkdir()
    lines = ["Garden walk", "File;Azimuth (deg);Frequency (MHz)"]
    for azimuth in range(0, 290, 20):
        samples = reference.received(rng, ring(azimuth + 0.5, 0), 25, 300)
        samples.T.astype(np.complex64).tofile(tmp_path / f"walk/{azimuth}.sigmf-data")
        header = {"core:datatype": "cf32_le", "core:num_channels": 5}
        (tmp_path / f"walk/{azimuth}.sigmf-meta").write_text(json.dumps({"global": header}))
        lines.append(f"walk\\{azimuth}.sigmf-meta;{azimuth},5;299,792458")
    (tmp_path / "walk.csv").write_text("\n".join(lines))

    result = command("train", "walk.csv", "--array", "uca:5:0.425")

    assert "mirrored" in result.stderr
    assert "no azimuth from 280.5 to 0.5" in result.stderr
    model = svrdoa.Model.load(tmp_path / "model.json")
    found = svrdoa.SvrCfa(model).estimate(ring.measure(rng, 130, 0, 30, 300), 300)
    assert found.azimuth == pytest.approx(130, abs=0.3)
    assert (
        "no true angles"
        in command("train", "walk/0", "--array", "uca:5:0.4", "--frequency", 3e8, fails=True).stderr
    )


def test_a_panel_is_trained_at_two_places_and_scored_from_behind(command, tmp_path, rng):
    real = DistortedArray(svrdoa.Array.ura(2, 2, 0.45), 1, size=0.5)
    stops = [(a, e) for a in range(-60, 61, 20) for e in (-25, 15)]
    tables = {"sweep": [(*k, place) for k in stops for place in ("north field", "north lot")]}
    tables["check"] = [(150, -10, ""), (20, 5, "")]
    for name, rows in tables.items():
        lines = ["recording,azimuth,elevation,place"]
        for number, (azimuth, elevation, place) in enumerate(rows):
            samples = reference.received(rng, real(azimuth, elevation), 30, 100)
            samples.T.astype(np.complex64).tofile(tmp_path / f"{name}{number}.sigmf-data")
            header = {"global": {"core:datatype": "cf32_le", "core:num_channels": 4}}
            (tmp_path / f"{name}{number}.sigmf-meta").write_text(json.dumps(header))
            lines.append(f"{name}{number}.sigmf-meta,{azimuth},{elevation},{place}")
        (tmp_path / f"{name}.csv").write_text("\n".join(lines))

    tuned = ["--frequency", reference.FREQUENCY]
    result = command("train", "sweep.csv", "--array", "ura:2:2:0.45", *tuned)
    check = command("evaluate", "check.csv", "--model", "model.json", "--snapshots", 100, *tuned)

    assert "at 2 places" in result.stderr
    assert float(rows_of(result)[-1]["elevation_rmse_deg"]) < 0.2
    assert max(float(rows_of(check)[-1][k]) for k in ("rmse_deg", "elevation_rmse_deg")) < 1.5


@pytest.mark.parametrize(
    ("inputs", "count"),
    [
        ([{}, {}], 2),
        ([{}, {"hertz": 446e6}], 1),
        ([{}, {"elevation": 30}], 1),
        ([{"azimuths": [10]}, {"azimuths": [15]}], 1),
        ([{"name": "Place 3 beacon 1"}, {"name": "place 3 beacon 2"}], 1),
        ([{"name": "site: north field"}, {"name": "site: north lot", "hertz": 446e6}], 2),
        ([{"at": (51.0, 0.5)}, {"at": (51.00005, 0.5)}, {"at": (51.01, 0.5)}], 2),
    ],
)
def test_places_come_from_names_positions_or_repeated_sweeps(inputs, count):
    def source(hertz=434e6, elevation=0, azimuths=range(0, 360, 30), name="", at=None):
        labels = [Label(n, 1, azimuth, elevation, name) for n, azimuth in enumerate(azimuths)]
        recording = Recording("r", 5, [Segment(0, 12, (), hertz, place=at)], labels=labels)
        return Input("r", 5, None, None, hertz, None, recording=recording)

    places = Places()
    named = [places.named([source(**each)])[0] for each in inputs]
    assert len({label.name for each in named for label in each.stored.labels}) == count


def test_scores_are_those_of_the_estimate_table(command, table):
    command("simulate", "s", "--azimuth", 359, "--snr", -8, "--duration", 0.03)
    rows = table("estimate", "s", "--snapshots", 100)
    errors = np.abs(reference.wrap(rows["azimuth_deg"] - 359))
    errors = errors[np.isfinite(errors)]
    score = rows_of(command("evaluate", "s", "--snapshots", 100))[0]
    expected = [
        rows["valid"].mean(),
        np.median(errors),
        reference.rms(errors),
        np.percentile(errors, 90),
    ]
    names = ("valid_share", "median_deg", "rmse_deg", "p90_deg")
    assert [float(score[name]) for name in names] == pytest.approx(expected, abs=2e-3)
    assert 0.1 < rows["valid"].mean() < 1


def test_the_papers_numbers_come_out(command, tmp_path):
    result = command("paper", "-o", "out", "--trials", 1810)
    gains = {row["elements"]: row["gain_db"] for row in rows_of(result)}
    assert (gains["3"], gains["10"]) == ("11.24", "21.76")
    assert "C = 247.18" in result.stderr
    assert len(list((tmp_path / "out").glob("figure[2-6].png"))) == 5
    rmse = {
        row["method"]: (float(row["azimuth_rmse_deg"]), float(row["elevation_rmse_deg"]))
        for row in csv.DictReader(io.StringIO((tmp_path / "out/rmse.csv").read_text()))
        if (row["elements"], row["snr_db"]) == ("3", "10")
    }
    assert rmse["bound"] == pytest.approx((1.23, 2.17), abs=0.01)
    for method in ("paper_svr_cfa", "paper_music", "default_svr_cfa"):
        assert rmse[method] == pytest.approx(rmse["bound"], rel=0.12)


def test_training_scoring_and_calibrating_take_a_channel_and_a_calibration(
    command, table, tmp_path, rng
):
    """A tone turns round the array beside a stronger one that stays, through uneven cables."""
    ring, cables = (
        svrdoa.Array.kraken(0.3),
        np.exp(1j * np.radians([[0], [140], [-100], [170], [55]])),
    )
    stops, steps = np.arange(30, 390, 30), np.arange(12 * 16384)
    wanted = reference.steering(ring.positions, stops, 0).T.repeat(16384, axis=1)
    other = 3 * reference.steering(ring.positions, 200, 0)[:, None]
    samples = wanted * np.exp(0.2j * np.pi * steps) + other * np.exp(-0.6j * np.pi * steps)
    samples = cables * samples + 0.05 * reference.gaussian(rng, 5, len(steps))
    samples.T.astype(np.complex64).tofile(tmp_path / "s.sigmf-data")
    header = {"core:datatype": "cf32_le", "core:num_channels": 5, "core:sample_rate": 1e6}
    labels = [
        {
            "core:sample_start": 16384 * k,
            "core:sample_count": 16384,
            "spatial:signal_azimuth": -stop % 360,
        }
        for k, stop in enumerate(stops.tolist())
    ]
    (tmp_path / "s.sigmf-meta").write_text(json.dumps({"global": header, "annotations": labels}))
    scene = [
        "s",
        "--array",
        "kraken:0.3",
        "--frequency",
        299_692_458,
        "--offset",
        "100k",
        "--bandwidth",
        "50k",
    ]
    first_stop = [*scene, "--azimuth", 30, "--samples", 15_000]

    measured = table("calibrate", *first_stop, "-o", "c.json")
    left = table("calibrate", *first_stop, "--calibration", "c.json", "-o", "d.json")
    command("train", *scene, "-o", "cables.json")
    command("train", *scene, "--calibration", "d.json", "-o", "ideal.json")
    scores = rows_of(command("evaluate", *scene, "--calibration", "d.json", "--snapshots", 100))

    np.testing.assert_allclose(measured["phase_deg"], np.angle(cables[:, 0], deg=True), atol=1)
    np.testing.assert_allclose(left["phase_deg"], 0, atol=0.2)
    models = [svrdoa.Model.load(tmp_path / name) for name in ("cables.json", "ideal.json")]
    assert (models[0].kind, models[0].frequency) == ("offset", reference.FREQUENCY)
    for model, errors in zip(models, (cables, 1), strict=True):
        matrix = reference.exact_covariance((errors * other)[:, 0], 20)
        assert svrdoa.SvrCfa(model).estimate(matrix, 100).azimuth == pytest.approx(200, abs=0.3)
    assert all(float(row["rmse_deg"]) < 0.3 for row in scores)
