"""Pairs, lines, panels and solid arrays through the command, which runs in this process."""

import json
from contextlib import closing

import numpy as np
import pytest
import sigmf

import reference
from gnuradio import svrdoa
from gnuradio.svrdoa.cli import svrdoa as group
from gnuradio.svrdoa.radios.simulated import SimulatedServer

RATE, COUNT = 1e6, 1 << 14
FRONT, SECTOR = ["--azimuth-range=-90,90"], ["--azimuth-range=-35,35", "--elevation-range=-30,30"]


def grid(rows, columns, spacing):
    return spacing * np.array([(0, y, z) for z in range(rows) for y in range(columns)], float)


LEAN = np.array([(0.8, 0, 0.6), (0, 1, 0), (-0.6, 0, 0.8)])  # its first row is where it faces
#: The points in wavelengths, a source's elevation, and a field of view that leaves one answer.
ARRAYS = {
    "pair": (grid(1, 2, 0.45), 0, FRONT),
    "line": (grid(1, 4, 0.45), 0, FRONT),
    "wide panel": (grid(3, 4, 0.8), -12, SECTOR),
    "tilted panel": (grid(3, 3, 0.45) @ LEAN + (1, 2, 3), -12, SECTOR),
    "cube": (0.4 * np.array(list(np.ndindex(2, 2, 2))), -37, []),
}
every_array = pytest.mark.parametrize(("points", "elevation", "view"), ARRAYS.values(), ids=ARRAYS)


def towards(azimuth, elevation):
    return np.r_[reference.cosines(azimuth, elevation), np.sin(np.radians(elevation))]


def response(points, azimuth, elevation):
    return np.exp(2j * np.pi * points @ towards(azimuth, elevation))


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Returns the table by column name, unless the command is given an output of its own."""
    monkeypatch.chdir(tmp_path)

    def invoke(*arguments):
        if "-o" in arguments:
            return group.main([*map(str, arguments)], standalone_mode=False)
        invoke(*arguments, "-o", "out.csv")
        return np.atleast_1d(np.genfromtxt("out.csv", delimiter=",", names=True))

    return invoke


@pytest.fixture
def recording(tmp_path, rng):
    """Writes a source 100 kHz wide at 20 dB, with a DC offset on every channel."""

    def write(name, points, azimuth, elevation, gains=1):
        spectrum = reference.gaussian(rng, COUNT) * (abs(np.fft.fftfreq(COUNT) - 0.2) < 0.05)
        samples = np.outer(response(points, azimuth, elevation), np.fft.ifft(spectrum))
        samples = 10 * samples / samples.std() + reference.gaussian(rng, len(points), COUNT) + 2
        (0.01 * gains * samples.T).astype(np.complex64).tofile(tmp_path / f"{name}.sigmf-data")
        header = {"core:datatype": "cf32_le", "core:num_channels": len(points)}
        capture = {
            "core:frequency": reference.FREQUENCY - 0.2 * RATE,
            "spatial:element_geometry": [{"point": point} for point in points.tolist()],
        }
        document = {"global": header | {"core:sample_rate": RATE}, "captures": [capture]}
        (tmp_path / f"{name}.sigmf-meta").write_text(json.dumps(document))
        return name

    return write


def assert_finds(rows, azimuth, elevation, side=""):
    assert len(rows)
    np.testing.assert_allclose(rows[f"{side}azimuth_deg"], azimuth, atol=0.7)
    np.testing.assert_allclose(rows[f"{side}elevation_deg"], elevation, atol=0.7)


@every_array
def test_a_source_is_estimated_and_scanned(run, recording, points, elevation, view):
    name = recording("r", points, 337, elevation)
    for command in (["estimate"], ["estimate", "--method", "music"], ["scan", "--bins", 64]):
        rows = run(*command, name, *view)
        assert_finds(rows, 337, elevation)
        assert "mirror_azimuth_deg" not in rows.dtype.names


@every_array
def test_a_known_source_calibrates_it(run, recording, rng, points, elevation, view):
    gains = rng.uniform(0.7, 1.3, len(points)) * np.exp(7j * rng.uniform(size=len(points)))
    known = recording("known", points, 345, elevation, gains)
    run("calibrate", known, "--azimuth", 345, "--elevation", elevation, "-o", "c.json")
    other = recording("r", points, 23, elevation, gains)
    assert_finds(run("estimate", other, "--calibration", "c.json", *view), 23, elevation)


@every_array
def test_a_simulation_and_its_copy_keep_the_array(run, tmp_path, points, elevation, view):
    np.savetxt(tmp_path / "a.csv", points, delimiter=",", header="x,y,z")
    scene = "--frequency", reference.FREQUENCY, "--azimuth", 23, "--elevation", elevation
    run("simulate", "-o", "s", "--array", "a.csv", *scene, "--duration", 0.004, *view)
    written = sigmf.fromfile(str(tmp_path / "s"))
    written.validate()
    assert written.get_annotations()[0]["spatial:signal_bearing"]["elevation"] == elevation
    heard = np.linalg.eigh(reference.covariance(written.read_samples().T))[1][:, -1]
    assert abs(np.vdot(heard, response(points, 23, elevation))) ** 2 > 0.999 * len(points)

    run("record", "s", "-o", "copy")
    rows = run("estimate", "copy")
    assert_finds(rows, 23, elevation)
    assert "mirror_azimuth_deg" not in rows.dtype.names


@pytest.mark.parametrize("command", [["estimate"], ["scan", "--bins", 64]])
@pytest.mark.parametrize(("name", "normal"), [("pair", (1, 0, 0)), ("tilted panel", LEAN[0])])
def test_without_a_field_of_view_the_mirror_is_given(run, recording, command, name, normal):
    points, elevation, _ = ARRAYS[name]
    rows = run(*command, recording("r", points, 23, elevation), "--heading", 100)
    source = towards(23, elevation)
    x, y, z = source - 2 * np.dot(source, normal) * np.array(normal)
    azimuth = np.degrees(np.arctan2(y, x))
    assert_finds(rows, 23, elevation)
    assert_finds(rows, azimuth, np.degrees(np.arcsin(z)), "mirror_")
    np.testing.assert_allclose(rows["mirror_bearing_deg"], (100 - azimuth) % 360, atol=0.7)


def test_grating_lobes_are_refused_unless_they_are_allowed(run, recording):
    name = recording("r", grid(1, 4, 1), 30, 0)
    with pytest.raises(ValueError, match="ambiguous"):
        run("estimate", name, *FRONT)
    rows = run("estimate", name, *FRONT, "--allow-ambiguous")
    answers = np.sort([rows["azimuth_deg"], rows["mirror_azimuth_deg"]], axis=0)
    np.testing.assert_allclose(answers.T, [(30, 330)] * len(rows), atol=0.3)


def test_an_option_replaces_a_models_field_of_view(run, recording):
    name, array = recording("r", grid(1, 4, 0.45), 23, 0), svrdoa.Array.ula(4, 0.45)
    svrdoa.train(array.viewing(azimuth_range=(90, 270)), reference.FREQUENCY).save("m.json")
    assert_finds(run("estimate", name, "--model", "m.json"), 157, 0)
    assert_finds(run("estimate", name, "--model", "m.json", *FRONT), 23, 0)


def test_a_sweep_crosses_the_field_of_view(run):
    sweep = "--sweep", 3, "--elevation", -20, "--duration", 0.001
    run("simulate", "-o", "s", "--array", "ura:2:3:0.3", "--azimuth-range=300,60", *sweep)
    stops = [(label.azimuth, label.elevation) for label in svrdoa.open_recording("s").labels]
    assert stops == [(300, -20), (0, -20), (60, -20)]


def test_the_demo_of_a_line_shows_the_answer_on_the_sources_side(run):
    rows = run("demo", "--array", "ula:6:0.3", "--snr", 20)
    assert np.abs(reference.wrap(rows["svr_cfa_azimuth"] - rows["true_azimuth"])).max() < 1


def test_an_upright_line_gives_elevations_and_no_bearing_to_serve(run, recording):
    name = recording("r", grid(4, 1, 0.45), 23, -12)
    assert_finds(run("estimate", name), np.nan, -12)
    with pytest.raises(ValueError, match="only the elevation"):
        group.main(["serve", name, "--port", "0"], standalone_mode=False)


def test_a_radio_may_have_two_channels(run):
    simulator = svrdoa.Simulator(svrdoa.Array.ula(2, 0.3), 434e6, azimuth=23, sample_rate=2.4e6)
    with closing(SimulatedServer("heimdall://127.0.0.1:0", simulator, 434e6, count=4096)) as radio:
        rows = run("estimate", radio.address, "--array", "ula:2:0.3", *FRONT, "--duration", 0.01)
    assert_finds(rows, 23, 0)


@pytest.mark.parametrize("number", [1, 2, 3])
def test_a_real_line_opens_with_its_geometry_and_its_true_angles(real_data, number):
    source = svrdoa.open_input(real_data(f"usrp_line{number}.sigmf-meta"), azimuth_range=(0, 180))
    assert (source.array.shape, source.has_mirror) == ("line", False)
    assert source.array.sees([label.azimuth for label in source.recording.labels]).all()
